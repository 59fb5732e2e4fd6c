"""Build the lexicon of the entity features: clusters of word vectors, and Wikipedia's titles."""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import srsly
from known_names import lines
from sklearn.cluster import MiniBatchKMeans
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize

from spacy_crf_ko.features.lexicon import LONGEST_NAME, Lexicon
from spacy_crf_ko.formats import Record
from spacy_crf_ko.korean.analysis import analyse
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.korean.mecab_tokens import mecab_tokens
from spacy_crf_ko.training.corpora import read_corpus

CLUSTERS, GROUPS, NAME_CLASSES = 1500, 150, 100
SURE = (0.5, 0.7, 0.85, 0.95)  # the steps of a leaning's probability
LIFESPAN = re.compile(r"^[^(]{1,40}\([^)]*\d년[^)]*[~∼～–-]")
DEFINITION = re.compile(r"(\S+?)(?:이었|였|이|입니)?다\.?$")
QUALIFIER = re.compile(r" \(.*\)$")
PLACE = re.compile(
    r"(도시|마을|[시군구읍면동리주현촌정도섬강산역]|코무네|코뮌|자치체|구역|지역|국가|나라|수도|공원|호수|하천|공항)$"
)
BODY = re.compile(
    r"(기업|회사|기관|단체|법인|정당|학교|대학|구단|클럽|팀|그룹|밴드|조직|업체|은행|방송국|[문론송공판]사|기구|협회|연맹|부대)$"
)
PERSON, PART_OF_PERSON, LOCATION, ORGANISATION, WORK, OTHER = range(1, 7)


def clustered(vectors: np.ndarray, count: int) -> np.ndarray:
    """(forms,) from 1. The commoner forms, which come first, set the centres."""
    means = MiniBatchKMeans(count, batch_size=4096, n_init=1, max_iter=20, init="random", random_state=0)
    return means.fit(vectors[:100_000]).predict(vectors) + 1


def leanings(vectors: np.ndarray, rows: dict[str, int], records: list[Record]) -> np.ndarray:
    """(forms,) the label that forms with such a vector tend to have, and how surely."""
    seen: dict[int, Counter[str]] = defaultdict(Counter)
    for record in records:
        labels = {i: label for start, end, label in record.entities or () for i in range(start, end)}
        for start, end in mecab_tokens(analyse(record.text))[1].T.tolist():
            if (form := record.text[start:end]) in rows:
                seen[rows[form]][labels.get(start, "")] += 1
    known, labels = list(seen), [counts.most_common(1)[0][0] for counts in seen.values()]
    network = MLPClassifier((64,), alpha=0.02, learning_rate_init=0.005, max_iter=30, random_state=0)
    probabilities = network.fit(vectors[known], labels).predict_proba(vectors)
    # A form of the corpus must not know its own label, or the CRF would trust leanings too much.
    folds = KFold(5, shuffle=True, random_state=0)
    probabilities[known] = cross_val_predict(
        network, vectors[known], labels, cv=folds, method="predict_proba"
    )
    outside, best = probabilities[:, 0], probabilities[:, 1:].argmax(axis=1)
    steps = np.digitize(1 - outside, (0.01, 0.05, 0.15, 0.3, *SURE))
    return 1 + np.where(steps > 0, best * 10 + steps, 0)


def articles(path: Path) -> list[tuple[str, str, int]]:
    """(title, the word that its first sentence calls it, its type), for all but lists of meanings."""
    found = []
    for line in lines(path):
        title, _, sentence = line.partition("\t")
        if re.search("다음|다른 뜻|동명이인|목록", sentence[-30:]):
            continue
        called = match[1] if (match := DEFINITION.search(sentence[-20:])) else ""
        if sentence.startswith(("《", "〈", "<", '"', "“", "『")):
            kind = WORK
        elif BODY.search(called):
            kind = ORGANISATION
        elif LIFESPAN.search(sentence):
            kind = PERSON
        else:
            kind = LOCATION if PLACE.search(called) and re.search("있는|위치|의 \\S+$", sentence) else OTHER
        found.append((title, called, kind))
    return found


def names(path: Path, vectors: np.ndarray, rows: dict[str, int]) -> dict[str, tuple[int, int]]:
    """Each name's (class, type). The class is the cluster of the noun that defines it."""
    entries, parse = articles(path), parser(DEFAULT_BINDING)
    heads = {}
    for called in {called for _, called, _ in entries}:
        nouns = [form for form in re.findall(r"(?m)^(\S+)\tN", parse(called)) if form in rows]
        heads[called] = rows.get(called, rows[nouns[-1]] if nouns else 0)
    used = sorted(set(heads.values()))
    classes = dict(zip(used, clustered(vectors[used], NAME_CLASSES).tolist(), strict=True))

    main, others = {}, defaultdict(Counter)
    for title, called, kind in entries:
        name, noun_class = QUALIFIER.sub("", title), classes[heads[called]]
        if name == title:
            main[name.replace(" ", "")] = (noun_class, kind)
        else:
            others[name.replace(" ", "")][noun_class, kind] += 1
        if kind == PERSON and " " in name:
            for part in name.split():
                others[part][NAME_CLASSES + 1, PART_OF_PERSON] += 1
    merged = {name: counts.most_common(1)[0][0] for name, counts in others.items()} | main
    # A name that is also a common word says less.
    return {
        name: (noun_class, kind + OTHER * (rows.get(name, len(rows)) < 15_000))
        for name, (noun_class, kind) in merged.items()
        if 2 <= len(name) <= LONGEST_NAME and not name[0].isdigit()
    }


def main() -> None:
    from gensim.models import KeyedVectors  # grow_lexicon.py shares the rest, and needs no gensim

    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--vectors", type=Path, required=True, help="a file in word2vec's text format")
    options.add_argument("--train", type=Path, required=True, help="a corpus of entities")
    options.add_argument("--output", type=Path, required=True)
    args = options.parse_args()

    words = KeyedVectors.load_word2vec_format(args.vectors)
    rows, vectors = words.key_to_index, normalize(words.vectors - words.vectors.mean(axis=0))
    columns = clustered(vectors, CLUSTERS), clustered(vectors, GROUPS)
    described = np.stack([*columns, leanings(vectors * 8, rows, read_corpus([args.train]))], axis=1)
    forms = dict(zip(rows, described.tolist(), strict=True))
    lexicon = Lexicon.of(forms, names(args.data / "raw/kowiki-leads.tsv.gz", vectors, rows))
    srsly.write_msgpack(args.output, lexicon.to_dict())


if __name__ == "__main__":
    main()
