"""Partial labels for raw text, from word lists and spaCy patterns.

A match is an entity. Text that resembles the matches may be one that the list lacks, and stays unknown.
The rest is outside: without that, nothing would stop a model from labelling everything.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc

from ..errors import InputError
from ..formats import Entity, Record
from ..formats.json_fields import json_values
from ..formats.rows import SEPARATORS, best_separator, split_row
from ..formats.text import read_text
from ..korean.analysis import SENSE, START, TAG
from ..korean.hashing import hash_text
from ..korean.mecab import DEFAULT_BINDING
from ..pipeline.docs import analysis_of
from ..pipeline.recut import bounds_of, read_tokens

_RESEMBLES = 0.1  # the share of a class of morphemes that must be matched for the rest to be in doubt
_NOUNS = ("NNG", "NNP", "SL", "SH", "SN", "XPN", "UNKNOWN")
_HEADINGS = {"label", "tag", "type", "레이블", "라벨", "태그", "유형"}


def _plain(text: str) -> str:
    return " ".join(normalize("NFC", text).split())


class Patterns:
    """Words and token patterns, each with its label."""

    def __init__(self, nlp: Language, paths: Iterable[Path]) -> None:
        self._matcher = Matcher(nlp.vocab, validate=True)
        self._words: dict[str, set[str]] = defaultdict(set)
        self.labels: set[str] = set()
        for path in paths:
            text = read_text(path)
            if path.suffix.lower() in (".json", ".jsonl"):
                self._read_patterns(text, path)
            else:
                self._read_words(text, path)
        self._sorted = sorted(self._words)

    def words_by_label(self) -> dict[str, list[str]]:
        return {
            label: [word for word in self._sorted if self._words[word] == {label}] for label in self.labels
        }

    def _add_word(self, word: str, label: str) -> None:
        self._words[_plain(word)].add(label)
        self.labels.add(label)

    def _read_words(self, text: str, path: Path) -> None:
        lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip() and line[0] != "#"}
        rows, separator = best_separator(list(lines.values()), lambda row: len(row) > 1, SEPARATORS[:-1])
        has_labels = 2 * rows >= len(lines)
        for i, (number, line) in enumerate(lines.items()):
            fields = split_row(line, separator) if has_labels else [line.strip(), path.stem.upper()]
            if not fields or (i == 0 and (len(fields) == 1 or fields[1].lower() in _HEADINGS)):
                continue
            if len(fields) != 2 or not fields[0] or "\t" in fields[0]:
                raise InputError(f"{path}:{number}: expected a word, a tab and a label, not {line[:60]!r}")
            self._add_word(*fields)

    def _read_patterns(self, text: str, path: Path) -> None:
        for number, item in json_values(text, str(path)):
            label, pattern = (
                item.get(key) if isinstance(item, dict) else None for key in ("label", "pattern")
            )
            if not (label and pattern and isinstance(label, str) and isinstance(pattern, str | list)):
                raise InputError(f'{path}:{number}: expected {{"label": ..., "pattern": ...}}')
            if isinstance(pattern, str):
                self._add_word(pattern, label)
                continue
            try:
                self._matcher.add(label, [pattern])
            except ValueError as error:
                raise InputError(f"{path}:{number}: {' '.join(str(error).split())}") from None
            self.labels.add(label)

    def find(self, doc: Doc, text: str, bounds: list[list[int]]) -> dict[tuple[int, int], set[str]]:
        """The labels of each matched range of tokens."""
        found: dict[tuple[int, int], set[str]] = defaultdict(set)
        starts, ends = bounds
        for first, start in enumerate(starts):
            for last in range(first, len(ends)):
                word = _plain(text[start : ends[last]])
                at = bisect_left(self._sorted, word)
                if not word or at == len(self._sorted) or not self._sorted[at].startswith(word):
                    break
                if word in self._words:
                    found[first, last + 1] |= self._words[word]
        try:
            spans = self._matcher(doc, as_spans=True) if len(self._matcher) else []
        except ValueError as error:
            raise InputError(f"A pattern reads what the pipeline does not set; try --base. {error}") from None
        for span in spans:
            found[span.start, span.end].add(span.label_)
        return found


class _Matched(NamedTuple):
    """One text's tokens."""

    entities: list[Entity]
    bounds: NDArray[np.int64]  # (2, T)
    classes: NDArray[np.int64]  # (T,) MeCab's tag and semantic class
    nouns: NDArray[np.bool_]
    matched: NDArray[np.bool_]
    doubtful: NDArray[np.bool_]


def _match(doc: Doc, patterns: Patterns, binding: str, noun_tags: list[int]) -> _Matched:
    analysis = analysis_of(doc, binding)
    starts, ends = bounds = np.array(bounds_of(read_tokens(doc)), np.int64)
    rows = analysis.table[np.searchsorted(analysis.table[:, START], starts, "right") - 1].astype(np.int64)
    nouns = np.isin(rows[:, TAG], noun_tags)
    joined = np.append(False, np.append(nouns[:-1] & nouns[1:] & (ends[:-1] == starts[1:]), False))
    matched, doubtful = np.zeros((2, len(doc)), np.bool_)
    for entity in doc.ents:  # a base model's
        doubtful[entity.start : entity.end] = True
    entities = []
    found = patterns.find(doc, analysis.text, bounds.tolist())
    for (first, last), labels in sorted(found.items(), key=lambda item: item[0][0] - item[0][1]):
        # Part of a compound, a listed word may or may not be an entity; a particle or verb is not one.
        if len(labels) > 1 or joined[first] or joined[last] or matched[first:last].any():
            doubtful[first:last] = True
        else:
            matched[first:last] = True
            entities.append(Entity(int(starts[first]), int(ends[last - 1]), *labels))
    return _Matched(sorted(entities), bounds, rows[:, TAG] << 31 ^ rows[:, SENSE], nouns, matched, doubtful)


def _outside(text: _Matched, resembling: list[int]) -> tuple[tuple[int, int], ...]:
    starts, ends = text.bounds
    suspect = text.matched | text.doubtful | np.isin(text.classes, resembling)
    # A name that the list lacks may run on over the nouns of its word.
    compounds = np.cumsum(np.append(True, ~(text.nouns[:-1] & text.nouns[1:] & (ends[:-1] == starts[1:]))))
    known = ~np.isin(compounds, compounds[suspect])
    runs = (list(run) for is_known, run in groupby(range(len(known)), known.__getitem__) if is_known)
    return tuple((int(starts[run[0]]), int(ends[run[-1]])) for run in runs)


def label_weakly(nlp: Language, records: Sequence[Record], patterns: Patterns) -> list[Record]:
    """Partly labelled copies of the records. Entities that `nlp` finds, if it is trained, stay unknown."""
    binding = getattr(nlp.tokenizer, "binding", DEFAULT_BINDING)
    noun_tags = [hash_text(tag) for tag in _NOUNS]
    texts = [_match(doc, patterns, binding, noun_tags) for doc in nlp.pipe(r.text for r in records)]
    seen: Counter[int] = Counter()
    hits: Counter[int] = Counter()
    for text in texts:
        seen.update(text.classes.tolist())
        hits.update(text.classes[text.matched].tolist())
    if not hits:
        raise InputError("No word or pattern matches the text, so there is nothing to learn from.")
    resembling = [kind for kind, count in hits.items() if count >= _RESEMBLES * seen[kind]]
    return [
        replace(record, entities=text.entities, complete_labels=(), outside=_outside(text, resembling))
        for record, text in zip(records, texts, strict=True)
    ]
