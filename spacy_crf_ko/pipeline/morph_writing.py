"""Between crf_morph and Docs: the boundaries that a Doc requires, and writing tokens to it."""

import struct
from collections.abc import Sequence

import numpy as np
from spacy import attrs
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..extensions import GUESSES, TOKENS, span_key
from ..features.units import Units
from ..kernels.compiling import kernel
from ..korean.analysis import START, Table
from ..korean.tokens import Bounds
from ..morphology.nodes import FIXED_EDGE, GUESSED_EDGE, Edges
from ..morphology.tokens import SENTENCE_START, Longs, Tokens, places_of_none
from .entities import marked_spans
from .recut import (
    BEGINS,
    DEP,
    ENT_IOB,
    IDX,
    INSIDE,
    LEMMA,
    LENGTH,
    ORTH,
    POS,
    SENT_START,
    TAG,
    TokenTable,
    read_tokens,
    recut,
    write_tokens,
)
from .user_entities import drop_guesses, mark_user_words

_EDGE_COLUMNS = [attrs.IDX, attrs.ENT_IOB, attrs.SENT_START, attrs.DEP]
_PACKED = struct.Struct("3Q")
_CACHED = 50_000


def required_edges(units: Units, has_user_words: bool) -> Edges:
    """(N,) where entities, spans, sentences or a parse need a token to begin."""
    edges = np.zeros(len(units) + 1, np.uint8)
    offsets = units.offsets.tolist()
    for index, doc in enumerate(units.docs):
        first, last = offsets[index], offsets[index + 1]
        tokens = doc.to_array(_EDGE_COLUMNS).view(np.int64)
        guesses = doc.user_data.get(GUESSES, ()) if has_user_words else ()
        entities = _mark_edges(
            tokens, units.values, first, last, GUESSED_EDGE if guesses else FIXED_EDGE, edges
        )
        fixed = [(span.start_char, span.end_char) for group in doc.spans.data.values() for span in group]
        if guesses and len(guesses) != entities:
            fixed += [span[:2] for span in marked_spans(doc) if span_key(*span) not in guesses]
        for start, end in fixed:
            edges[list(units.covering(index, start, end))] = FIXED_EDGE
    return edges[:-1]


@kernel
def _is_entity_edge(before: int, iob: int) -> bool:
    return iob == BEGINS or (iob != INSIDE and (before == BEGINS or before == INSIDE))


@kernel
def _mark_edges(tokens: Longs, table: Table, unit: int, last: int, entity_edge: int, edges: Edges) -> int:
    """Returns the number of entities."""
    entities = int(len(tokens) > 0 and tokens[0, 1] == BEGINS)
    for t in range(1, len(tokens)):
        start, iob, sentence_start, dep = tokens[t, 0], tokens[t, 1], tokens[t, 2], tokens[t, 3]
        while unit < last and table[unit, START] < start:
            unit += 1
        if dep or sentence_start == 1:
            edges[unit] = FIXED_EDGE
        elif _is_entity_edge(tokens[t - 1, 1], iob):
            edges[unit] = entity_edge
        entities += iob == BEGINS
    return entities


class TokenWriter:
    def __init__(self) -> None:
        self._vocab: Vocab | None = None
        self._in_zone = False
        self._packed: dict[int, bytes] = {}  # a reading's key to its string hashes

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return TokenWriter, ()

    def hashes(self, vocab: Vocab, tokens: Tokens) -> Longs:
        """(T, 3) tag, part of speech and lemma, with 0 for a lemma that is the token's text."""
        # Strings that are added in a memory zone die with it: there, each batch adds its own again.
        in_zone, add = vocab.in_memory_zone, vocab.strings.add  # type: ignore[attr-defined]
        if vocab is not self._vocab or in_zone != self._in_zone or len(self._packed) > _CACHED:
            self._vocab, self._in_zone, self._packed = vocab, in_zone, {}
        if in_zone:
            for reading in dict(zip(tokens.keys, tokens.readings, strict=True)).values():
                add(reading.tag)
                add(reading.lemma)
        known = self._packed
        packed = list(map(known.get, tokens.keys))
        for t in places_of_none(packed):
            key, reading = tokens.keys[t], tokens.readings[t]
            if key not in known:
                known[key] = _PACKED.pack(add(reading.tag), POS_IDS[reading.pos], add(reading.lemma))
            packed[t] = known[key]
        return np.frombuffer(bytearray().join(packed), np.int64).reshape(-1, 3)  # type: ignore[arg-type]

    def write(self, docs: Sequence[Doc], texts: Sequence[str], tokens: Tokens, has_user_words: bool) -> None:
        hashes, offsets = self.hashes(docs[0].vocab, tokens), tokens.offsets.tolist()
        for doc, text, first, last in zip(docs, texts, offsets, offsets[1:]):  # noqa: B905
            if first == last:
                continue
            table, bounds = read_tokens(doc), tokens.rows[:2, first:last].copy()
            if not _fill(table, tokens.rows, hashes, first, last):
                if has_user_words and not _entities_fit(table, bounds):
                    drop_guesses(doc, bounds)
                    table = read_tokens(doc)
                table = recut(doc, text, bounds, table)
                _fill(table, tokens.rows, hashes, first, last)
            write_tokens(doc, table)
            doc.user_data[TOKENS] = tokens.packed(first, last)
            if has_user_words:
                mark_user_words(doc, tokens, first, last)


@kernel
def _fill(tokens: TokenTable, rows: Longs, hashes: Longs, first: int, last: int) -> bool:
    """Annotate a Doc's tokens as the batch's first:last; False if they have other bounds."""
    if len(tokens) != last - first:
        return False
    for t in range(len(tokens)):
        if tokens[t, IDX] != rows[0, first + t] or tokens[t, IDX] + tokens[t, LENGTH] != rows[1, first + t]:
            return False
    for t in range(len(tokens)):
        lemma = hashes[first + t, 2]
        tokens[t, TAG], tokens[t, POS] = hashes[first + t, 0], hashes[first + t, 1]
        tokens[t, LEMMA] = lemma if lemma else tokens[t, ORTH]
        if tokens[t, SENT_START] == 0:
            inside = tokens[t, ENT_IOB] == INSIDE or tokens[t, DEP] != 0
            tokens[t, SENT_START] = -1 if inside else rows[SENTENCE_START, first + t]
    return True


@kernel
def _entities_fit(tokens: TokenTable, bounds: Bounds) -> bool:
    """Whether a new token begins at every edge of an entity."""
    new = 0
    for t in range(1, len(tokens)):
        while new + 1 < bounds.shape[1] and bounds[0, new] < tokens[t, IDX]:
            new += 1
        if _is_entity_edge(tokens[t - 1, ENT_IOB], tokens[t, ENT_IOB]) and bounds[0, new] != tokens[t, IDX]:
            return False
    return True
