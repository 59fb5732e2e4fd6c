"""A batch of texts and what is known of them, as flat arrays, until each Doc is built in one step."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..extensions import TOKENS, parse_span_key, span_key
from ..features.units import Units
from ..kernels.compiling import lean_kernel
from ..korean.analysis import END, START, Analysis, Offsets, Table
from ..korean.hashing import Codes
from ..korean.tokens import mecab_tokens
from ..morphology.nodes import AT_USER_WORD, FREE, Edges
from ..morphology.tokens import SENTENCE_START, Longs, Tokens
from .entities import Found
from .recut import BEGINS, INSIDE, OUTSIDE

Hashes = NDArray[np.uint64]
# The T tokens' texts; where each text's tokens begin and end; the tokens' hashes; whether a space
# follows each; and as many of their `COLUMNS` as are known.
Words = tuple[list[str], list[int], list[Any], list[bool], Any]

COLUMNS = [attrs.ENT_IOB, attrs.ENT_TYPE, attrs.TAG, attrs.POS, attrs.LEMMA, attrs.SENT_START]
_NO_TAGS = np.empty((0, 3), np.int64)
_BETWEEN_WORDS = 0xD800  # a surrogate, which no text holds


class Draft:
    """B texts of N units. Components add to it in their `sketch`."""

    def __init__(self, vocab: Vocab, analysis: Analysis) -> None:
        self.vocab, self.analysis = vocab, analysis
        self.units = Units.of(analysis)
        self.edges: Edges = np.zeros(len(analysis.table), np.uint8)
        self.entity_labels: Hashes = np.zeros(len(analysis.table), np.uint64)  # 0 outside entities
        self.has_all_entities = False  # else a token outside them is of unknown status
        self.tokens: Tokens | None = None  # else MeCab's
        self.tags: Longs = _NO_TAGS  # (T, 3) tag, part of speech and lemma, where 0 is the token's text
        self.user_data: list[dict[Any, Any]] = [{} for _ in analysis.texts]
        self.finish: Callable[[Doc, int], None] | None = None  # is given each Doc and its number

    def add_entities(self, found: Iterable[tuple[int, list[Found]]], store: str, edge: int) -> None:
        """Add each numbered text's entities, which are sorted and overlap none that it has."""
        add = self.vocab.strings.add
        spans: list[int] = []
        for text, entities in found:
            confidences = self.user_data[text][store] = {}
            for start, end, label, confidence in entities:
                confidences[span_key(start, end, label)] = confidence
                spans += text, start, end, add(label)
        if spans:
            table, offsets = self.analysis.table, self.analysis.offsets
            _mark_units(table, offsets, np.array(spans, np.uint64), edge, self.entity_labels, self.edges)

    def entities(self, text: int) -> list[Found]:
        """One text's, in order."""
        stores = self.user_data[text].values()
        return sorted((*parse_span_key(key), store[key]) for store in stores for key in store)

    def words(self) -> Words:
        """The tokens as a Doc holds them. Their strings are added to the vocab."""
        analysis, tokens = self.analysis, self.tokens
        offsets, rows = mecab_tokens(analysis, self.edges) if tokens is None else tokens[:2]
        count = rows.shape[1]
        spelled, spaces = np.empty(len(analysis.typed) + count, np.uint32), np.empty(count, np.bool_)
        size = _spell_words(analysis.typed, analysis.bases, offsets, rows, spelled, spaces)
        texts = np.ndarray((), (np.str_, size), spelled).item().split(chr(_BETWEEN_WORDS))[:-1]
        orths = list(map(self.vocab.strings.add, texts))
        columns = np.empty((count, 2 if tokens is None else len(COLUMNS)), np.uint64)
        entities = (self.entity_labels, self.edges, OUTSIDE if self.has_all_entities else 0)
        tags = (self.tags, np.array(orths, np.uint64))
        is_annotated = _annotate(analysis.table, analysis.offsets, offsets, rows, *entities, *tags, columns)
        return texts, offsets.tolist(), orths, spaces.tolist(), columns if is_annotated else None

    def docs(self) -> Iterator[Doc]:
        """They don't keep the draft, which for a long text takes more memory than they do."""
        return _build(self.vocab, self.user_data, self.tokens, self.finish, *self.words()[1:])


def _build(
    vocab: Vocab,
    user_data: list[dict[Any, Any]],
    tokens: Tokens | None,
    finish: Callable[[Doc, int], None] | None,
    offsets: list[int],
    orths: list[Any],
    spaces: list[bool],
    columns: Any,
) -> Iterator[Doc]:
    """Each is built only when it is asked for, so the garbage collector seldom meets one."""
    for text, (first, last) in enumerate(pairwise(offsets)):
        doc = Doc(vocab, orths[first:last], spaces[first:last], user_data=user_data[text])
        if columns is not None:
            doc.from_array(COLUMNS[: columns.shape[1]], columns[first:last])
        if tokens is not None and first < last:
            doc.user_data[TOKENS] = tokens.packed(first, last)
        if finish:
            finish(doc, text)
        yield doc


@lean_kernel
def _mark_units(
    table: Table, offsets: Offsets, spans: Hashes, edge: int, labels: Hashes, edges: Edges
) -> None:
    """`spans` is flat: the text, first character, end character and label of each in turn."""
    unit = 0
    for s in range(0, len(spans), 4):
        unit, last = max(unit, offsets[spans[s]]), offsets[np.int64(spans[s]) + 1]
        while table[unit, START] < spans[s + 1]:
            unit += 1
        edges[unit] = max(edges[unit], edge)
        while unit < last and table[unit, END] <= spans[s + 2]:
            labels[unit] = spans[s + 3]
            unit += 1
        if unit < last:
            edges[unit] = max(edges[unit], edge)


@lean_kernel
def _spell_words(
    typed: Codes, bases: Offsets, offsets: Offsets, rows: Longs, spelled: Codes, spaces: NDArray[np.bool_]
) -> int:
    """Write each token's characters and `_BETWEEN_WORDS`, and if a space follows. Returns how many codes."""
    size = 0
    for text in range(len(offsets) - 1):
        base, last = bases[text], offsets[text + 1]
        for t in range(offsets[text], last):
            for i in range(base + rows[0, t], base + rows[1, t]):
                spelled[size] = typed[i]
                size += 1
            spelled[size] = _BETWEEN_WORDS
            size += 1
            spaces[t] = rows[1, t] < (rows[0, t + 1] if t + 1 < last else bases[text + 1] - base)
    return size


@lean_kernel
def _annotate(
    table: Table,
    units: Offsets,
    offsets: Offsets,
    rows: Longs,
    labels: Hashes,
    edges: Edges,
    outside: int,
    tags: Longs,
    orths: Hashes,
    columns: Hashes,
) -> bool:
    """Fill the tokens' `COLUMNS`, or without tags the first two. Returns whether any is not 0."""
    is_annotated = len(tags) > 0
    for text in range(len(offsets) - 1):
        unit = units[text]
        for t in range(offsets[text], offsets[text + 1]):
            while table[unit, END] <= rows[0, t]:
                unit += 1
            iob = outside if labels[unit] == 0 else INSIDE if edges[unit] % AT_USER_WORD == FREE else BEGINS
            columns[t, 0], columns[t, 1] = iob, labels[unit]
            is_annotated |= iob != 0
            if len(tags):
                columns[t, 2], columns[t, 3] = tags[t, 0], tags[t, 1]
                columns[t, 4] = np.uint64(tags[t, 2]) if tags[t, 2] else orths[t]
                columns[t, 5] = -1 if iob == INSIDE else rows[SENTENCE_START, t]
    return is_annotated
