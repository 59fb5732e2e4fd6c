"""Add to a lexicon the kinds of names, and what vectors from web text and news say of forms."""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import spacy
import srsly
from build_lexicon import CLUSTERS, clustered, leanings
from known_names import NOUNS, articles, common_words, lines, listed_companies, well_known
from sklearn.preprocessing import normalize
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_crf_ko.emitters.features import read_lexicon
from spacy_crf_ko.features.lexicon import LONGEST_NAME, Lexicon
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.training.corpora import read_corpus

RAW = ("kowiki.txt.gz", "kowiki-leads.tsv.gz", "nsmc.txt.gz", "comments.txt.gz", "chat.txt.gz")
LEAST_COUNT = 2
KINDS = (*(kind for kind in NOUNS if kind not in ("work", "event")), "surname")
# Where a name has several meanings and no usual one, the earliest of these is the likeliest in the news.
LIKELIEST = ("country", "company", "media", "team", "office", "band", "school", "brand", "person", "place")
COMMON_WORD, ONE_OF_SEVERAL, PLAIN, OLD_ARTICLE, FAMOUS, FAMOUS_COMMON_WORD = range(1, 7)  # trusts
OLD = 60_000  # the first so many articles
LEGAL_FORM = re.compile(r"^주식회사 | 주식회사$|(?<=...) (?:코퍼레이션|홀딩스|그룹|FC|CF)$")


def count_forms(data: Path) -> Counter[str]:
    parse, counts = parser(DEFAULT_BINDING), Counter()
    for name in RAW:
        for line in lines(data / "raw" / name):
            counts.update(re.findall(r"(?m)^(\S+)\t", parse(line)))
    return counts


def web_forms(counts: Counter[str], vocab: Vocab, train: Path) -> dict[str, list[int]]:
    """Each form's attributes, of which only the web cluster and the web leaning are set."""
    forms = [form for form, count in counts.most_common() if count >= LEAST_COUNT and form.isalpha()]
    vectors = np.concatenate([vocab.vectors.get_batch(part) for part in minibatch(forms, 10_000)])
    vectors = normalize(vectors - vectors.mean(axis=0), copy=False)
    rows = {form: row for row, form in enumerate(forms)}
    columns = clustered(vectors, CLUSTERS), leanings(vectors * 8, rows, read_corpus([train]))
    return dict(zip(forms, np.pad(np.stack(columns, axis=1), ((0, 0), (3, 0))).tolist(), strict=True))


def kinds_of_names(data: Path) -> dict[str, list[int]]:
    """Each name's numbers, of which only the kind and the trust are set."""
    meanings: dict[str, list[tuple[str, bool, int]]] = defaultdict(list)  # kind, is_main, age
    for age, (name, is_main, _, kind) in enumerate(articles(data)):
        meanings[name.replace(" ", "")].append((kind, is_main, age))
        if kind in ("company", "team") and (short := LEGAL_FORM.sub("", name)) != name:
            meanings[short.replace(" ", "")].append((kind, False, age))
        if kind == "person" and " " in name:
            meanings[name.split()[-1]].append(("surname", False, age))
    found = {}
    order = {kind: rank for rank, kind in enumerate(dict.fromkeys(LIKELIEST + KINDS))}
    for name, senses in meanings.items():
        if named := [sense for sense in senses if sense[0] in order]:
            kind, is_main, age = min(named, key=lambda sense: (not sense[1], order[sense[0]]))
            has_rival = not is_main and any(other[1] for other in senses)
            found[name] = kind, ONE_OF_SEVERAL if has_rival else OLD_ARTICLE if age < OLD else PLAIN
    for name in listed_companies(data):
        kind, _ = found.get(name.replace(" ", ""), ("company", 0))
        found[name.replace(" ", "")] = "company", OLD_ARTICLE if kind == "company" else ONE_OF_SEVERAL
    for kind, names in well_known().items():
        found |= {name.replace(" ", ""): (kind, FAMOUS) for name in names}
    for name in common_words(data) & found.keys():
        kind, trust = found[name]
        found[name] = kind, FAMOUS_COMMON_WORD if trust == FAMOUS or kind == "country" else COMMON_WORD
    return {
        name: [0, 0, KINDS.index(kind) + 1, trust]
        for name, (kind, trust) in found.items()
        if 2 <= len(name) <= LONGEST_NAME and (trust == FAMOUS or not name[0].isdigit())
    }


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("lexicon", help='what build_lexicon.py wrote, or "bundled"')
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--vectors", required=True, help="a spaCy pipeline with floret vectors")
    options.add_argument("--train", type=Path, required=True, help="a corpus of entities")
    options.add_argument("--output", type=Path, required=True)
    args = options.parse_args()

    forms = web_forms(count_forms(args.data), spacy.load(args.vectors, enable=[]).vocab, args.train)
    grown = read_lexicon(args.lexicon).merged(Lexicon.of(forms, kinds_of_names(args.data)))
    srsly.write_msgpack(args.output, grown.to_dict())


if __name__ == "__main__":
    main()
