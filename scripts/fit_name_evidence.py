"""Fit the weights with which `redact` combines its judge, the entity model and a word's surroundings.

Both models are too sure of their training text, so the weights are fitted on text that neither has seen:
the validation part of KLUE-NER, and the development files of corpus/.
"""

import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from fill_chat_templates import CORPUS
from known_names import lines
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from sklearn.linear_model import LogisticRegression

from spacy_crf_ko.batching import batches
from spacy_crf_ko.formats import Record, read_records
from spacy_crf_ko.formats.inline import parse_markup
from spacy_crf_ko.korean.analysis import END, FIRST, FORM, KIND, ONLY, PLACE, START, Table, analyse_all
from spacy_crf_ko.korean.cleaning import SYLLABLE
from spacy_crf_ko.privacy import name_evidence, name_judge
from spacy_crf_ko.privacy.finder import Finder, name_chances
from spacy_crf_ko.privacy.name_evidence import EVIDENCE, HOLDS, TOPIC_SLOTS, TOPIC_STEP, evidence
from spacy_crf_ko.privacy.person_names import is_ordinary
from spacy_crf_ko.training.corpora import read_corpus

TOPIC_STRENGTH = 0.3  # of the fit against the penalty on weights


class Stakes(NamedTuple):
    """What each kind of mistake weighs in a genre."""

    missed_name: float
    wrong_mask: float
    plain_word_masked: float  # an ordinary word or a lone syllable


NEWS = Stakes(4, 0.1, 1)  # there a wrong mask mostly falls on some other name, and does little harm
DOCUMENTS = Stakes(2, 1.5, 6)
REVIEWS = Stakes(1, 10, 10)  # users have far more text without names than these files do


def topics_of(texts: list[str]) -> NDArray[np.int8]:
    """Learn from a sentence's other morphemes whether the entity model finds a name in it."""
    bags, has_name = [], []
    for batch in batches(texts, 50_000):
        analysis = analyse_all(batch)
        table, in_name = analysis.table, name_chances(analysis)[:, HOLDS]
        has_name += [in_name[first:last].max(initial=0) > 0.8 for first, last in pairwise(analysis.offsets)]
        rows = np.repeat(np.arange(len(batch)), np.diff(analysis.offsets))
        counted = np.isin(table[:, PLACE], (FIRST, ONLY)) & (table[:, KIND] == SYLLABLE) & (in_name < 0.3)
        places = rows[counted], table[counted, FORM] % TOPIC_SLOTS
        bags.append(csr_matrix((np.ones(counted.sum()), places), (len(batch), TOPIC_SLOTS)))
    model = LogisticRegression(C=TOPIC_STRENGTH, solver="liblinear", dual=True, max_iter=30, random_state=0)
    weights = model.fit(vstack(bags), has_name).coef_[0]
    return np.clip(np.round(weights / TOPIC_STEP), -127, 127).astype(np.int8)


class Listener(Finder):
    """Keeps the evidence on the last text's spans, and takes none of them for a name."""

    topics: NDArray[np.int8]

    def weighed(self, table: Table, *others: Any) -> Any:
        spans, self.rows = evidence(table, *others, self.topics)  # type: ignore[call-arg]
        self.spans = np.stack([table[spans[:, 0], START], table[spans[:, 1] - 1, END]], 1).tolist()
        return spans[:0, :2], np.zeros(0, np.float32)


def development_text(valid: Path) -> list[tuple[Record, Stakes]]:
    """Each text with its people and identifiers, and the stakes of its genre."""
    records = [*read_corpus([valid]), *read_records(CORPUS / "names-dev.txt")]
    texts = [(Record(r.text, [e for e in r.entities or () if e.label == "PS"]), NEWS) for r in records]
    texts += [(record, DOCUMENTS) for record in read_records(CORPUS / "chat-dev.txt")]
    for block in re.split("(?m)^# ", (CORPUS / "privacy-dev.txt").read_text("utf-8"))[1:]:
        genre, _, text = block.strip().partition("\n")
        if genre == "reviews":
            texts += [(Record(line, []), REVIEWS) for line in text.splitlines()]
        else:
            texts.append((Record(*parse_markup(text)), DOCUMENTS))
    return texts


def fitted(texts: list[tuple[Record, Stakes]], topics: NDArray[np.int8]) -> NDArray[np.float32]:
    """Each word of a name is an answer. Spans that rules find are masked anyway, and teach nothing."""
    listener, examples = Listener(), []
    listener.topics = topics
    for record, stakes in texts:
        words: set[tuple[int, int]] = set()
        others = {i for found in listener([record.text])[0] for i in range(found.start, found.end)}
        for start, end, label in record.entities or ():
            if label == "PS":
                words.update(word.span() for word in re.compile(r"\S+").finditer(record.text, start, end))
            else:
                others.update(range(start, end))
        for (start, end), row in zip(listener.spans, listener.rows, strict=True):
            is_name, word = (start, end) in words, record.text[start:end]
            cost = stakes.plain_word_masked if len(word) == 1 or is_ordinary(word) else stakes.wrong_mask
            if start not in others:
                examples.append((row, is_name, stakes.missed_name if is_name else cost))
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    return model.fit(*map(np.array, zip(*examples, strict=True))).coef_[0].astype(np.float32)


def main(
    data: Annotated[Path, typer.Option(help="The corpus folder.")],
    raw: Annotated[Path, typer.Option(help="Sentences from sample_raw.py.")],
    valid: Annotated[
        Path, typer.Option(help="The sentences of KLUE-NER that the entity model has not seen.")
    ],
    judge: Annotated[Path, typer.Option(help="A judge that has not seen them either.")],
    output: Path = name_evidence.WEIGHTS,
) -> None:
    name_judge.WEIGHTS = judge
    texts = development_text(valid)
    held_out = {record.text for record, _ in texts}
    news = [r.text for r in read_records(data / "klue-ner/train.tsv") if r.text not in held_out]
    examples = [line.split("\t")[3] for line in lines(data / "krdict/train.tsv.gz")[1::6]]
    topics = topics_of(raw.read_text("utf-8").splitlines()[:150_000] + news + examples)
    weights = fitted(texts, topics)
    for name, weight in zip(EVIDENCE, weights, strict=True):
        print(f"{weight:6.2f}  {name}")
    np.savez_compressed(output, weights=weights, topics=topics)


if __name__ == "__main__":
    typer.run(main)
