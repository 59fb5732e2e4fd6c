"""Everyday Korean, which shows a new label what it is not."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..bundled import load
from ..emitters.features import BUNDLED, read_lexicon
from ..features.units import Units
from ..formats import Record, read_records
from ..korean.analysis import analyse_all
from ..pipeline.draft import Draft
from .cutting import cut_record

NAMELESS_TEXT, MARKED_TEXT = (Path(__file__).with_name(f"{kind}-text.txt") for kind in ("ordinary", "marked"))
_LONG_WORD = re.compile("[가-힣]{3,}")
_READ = 2000  # of the user's sentences
_ALIKE = 0.4  # the share at which a cluster or a label is taken to overlap with one of the user's


def _clusters(records: Sequence[Record]) -> Iterator[dict[int, int]]:
    """For each record, the lexicon's cluster at each character that has one."""
    units = read_lexicon(BUNDLED).describe(Units.of(analyse_all([record.text for record in records])))
    pairs = list(zip(units.starts.tolist(), units.column("cluster").tolist(), strict=True))
    for first, last in zip(units.offsets[:-1], units.offsets[1:], strict=True):
        yield {start: cluster for start, cluster in pairs[first:last] if cluster}


def _alike_clusters(records: Sequence[Record]) -> set[int]:
    """The clusters whose words the user often marks."""
    seen, marked = Counter[int](), Counter[int]()
    for record, clusters in zip(records, _clusters(records), strict=True):
        seen.update(clusters.values())
        marked.update(clusters.get(i, 0) for e in record.entities or () for i in range(e.start, e.end))
    return {cluster for cluster, count in seen.items() if marked[cluster] >= _ALIKE * count}


def _alike_labels(records: Sequence[Record]) -> set[str]:
    """The labels that the bundled model often gives to the entities of one of the user's labels."""
    draft = Draft([record.text for record in records])
    load(exclude=["crf_morph"]).get_pipe("crf_ner").annotate(draft)  # type: ignore[attr-defined]
    own, pairs = Counter[str](), Counter[tuple[str, str]]()
    for record, guesses in zip(records, draft.entities, strict=True):
        guessed_at = {i: guess.label for guess in guesses for i in range(guess.start, guess.end)}
        for start, end, label in record.entities or ():
            own[label] += 1
            pairs.update({(label, guessed_at[i]) for i in range(start, end) if i in guessed_at})
    return {guessed for (label, guessed), count in pairs.items() if count >= _ALIKE * own[label]}


def weak_negatives(records: Sequence[Record]) -> list[Record]:
    """The package's texts as being outside the records' labels. Words that resemble those stay unknown."""
    sample = list(islice((part for record in records for part in cut_record(record)), _READ))
    clusters, labels = _alike_clusters(sample), _alike_labels(sample)
    texts, negatives = read_records(NAMELESS_TEXT) + read_records(MARKED_TEXT), []
    for record, own in zip(texts, _clusters(texts), strict=True):
        unknown = {i for i, cluster in own.items() if cluster in clusters}
        for start, end, label in record.entities or ():
            (unknown.update if label in labels else unknown.difference_update)(range(start, end))
        words = (word.span() for word in re.finditer(r"\S+ ?", record.text))
        outside = tuple(span for span in words if unknown.isdisjoint(range(*span)))
        negatives.append(Record(record.text, [], complete_labels=(), outside=outside))
    return negatives + list(_with_unknown_words(negatives[::2]))


def _with_unknown_words(records: list[Record]) -> Iterator[Record]:
    """Copies with one word garbled. Without them, a new label takes every unknown word for its own."""
    chance, words = random.Random(0), [word for record in records for word in _LONG_WORD.findall(record.text)]
    for record in records:
        if own := list(_LONG_WORD.finditer(record.text)):
            start, text = chance.choice(own).start(), record.text
            garbled = chance.choice(words)[:2] + chance.choice(words)[1]
            yield replace(record, text=text[:start] + garbled + text[start + 3 :])
