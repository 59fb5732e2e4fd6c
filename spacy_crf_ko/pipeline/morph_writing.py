"""Between crf_morph and Docs: the boundaries that a Doc requires, and writing tokens to it."""

import struct
from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..extensions import CONFIDENCES, GUESSES, TOKENS, parse_span_key, span_key
from ..features.units import Units
from ..jit import kernel
from ..korean.analysis import START, Table
from ..korean.tokens import Bounds
from ..morphology.nodes import FIXED_EDGE, GUESSED_EDGE, Edges
from ..morphology.tokens import Longs, Reading, Tokens, places_of_none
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

_EDGE_COLUMNS = [attrs.IDX, attrs.ENT_IOB, attrs.SENT_START, attrs.DEP]
_PACKED = struct.Struct("3Q")
_CACHED = 50_000


class Prediction(NamedTuple):
    tokens: Tokens
    confidences: NDArray[np.float32]  # (T,)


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

    def _hashes(self, vocab: Vocab, tokens: Tokens) -> Longs:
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

    def write(
        self, docs: Sequence[Doc], texts: Sequence[str], prediction: Prediction, has_user_words: bool
    ) -> None:
        tokens, confidences = prediction
        hashes = self._hashes(docs[0].vocab, tokens)
        morphemes = list(map(itemgetter(0), tokens.readings))
        offsets = tokens.offsets.tolist()
        has_named = has_user_words and any(
            any(map(attrgetter(name), tokens.readings)) for name in ("label", "id")
        )
        for doc, text, first, last in zip(docs, texts, offsets, offsets[1:]):  # noqa: B905
            if first == last:
                continue
            table, bounds = read_tokens(doc), tokens.bounds[:, first:last].copy()
            if not _fill(table, bounds, hashes, tokens.sentence_starts, first):
                if has_user_words and not _entities_fit(table, bounds):
                    _drop_guesses(doc, bounds)
                    table = read_tokens(doc)
                table = recut(doc, text, bounds, table)
                _fill(table, bounds, hashes, tokens.sentence_starts, first)
            write_tokens(doc, table)
            doc.user_data[TOKENS] = (
                bounds.tobytes(),
                confidences[first:last].tobytes(),
                morphemes[first:last],
            )
            if has_named:
                _mark_user_words(doc, tokens.readings[first:last], confidences[first:last])


@kernel
def _fill(tokens: TokenTable, bounds: Bounds, hashes: Longs, sentence_starts: Longs, first: int) -> bool:
    """Annotate a Doc's tokens from rows `first` onward; False if they have other bounds."""
    if len(tokens) != bounds.shape[1]:
        return False
    for t in range(len(tokens)):
        if tokens[t, IDX] != bounds[0, t] or tokens[t, LENGTH] != bounds[1, t] - bounds[0, t]:
            return False
    for t in range(len(tokens)):
        lemma = hashes[first + t, 2]
        tokens[t, TAG], tokens[t, POS] = hashes[first + t, 0], hashes[first + t, 1]
        tokens[t, LEMMA] = lemma if lemma else tokens[t, ORTH]
        if tokens[t, SENT_START] == 0:
            inside = tokens[t, ENT_IOB] == INSIDE or tokens[t, DEP] != 0
            tokens[t, SENT_START] = -1 if inside else sentence_starts[first + t]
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


def _drop_guesses(doc: Doc, bounds: Bounds) -> None:
    """Remove the model's entities that would cut a user word."""
    starts, ends = map(set, bounds.tolist())
    spans = [parse_span_key(key) for key in doc.user_data.get(GUESSES, ())]
    cutting = [doc.char_span(*span) for span in spans if span[0] not in starts or span[1] not in ends]
    _remove(doc, [span for span in cutting if span is not None])


def _remove(doc: Doc, entities: Sequence[Span]) -> None:
    guesses = doc.user_data.get(GUESSES, {})
    guessed = [
        e for e in entities if guesses.pop(span_key(e.start_char, e.end_char, e.label_), None) is not None
    ]
    if guessed:
        doc.set_ents([], outside=guessed, default="unmodified")


def _mark_user_words(doc: Doc, readings: Sequence[Reading], confidences: NDArray[np.float32]) -> None:
    """A word with a label becomes an entity, in place of the model's but not of a rule's."""
    named = [t for t, reading in enumerate(readings) if reading.label or reading.id]
    if not named:
        return
    labelled = [t for t in named if readings[t].label]
    chosen = set(labelled)
    _remove(doc, [entity for entity in doc.ents if not chosen.isdisjoint(range(entity.start, entity.end))])
    free = [t for t in labelled if doc[t].ent_iob not in (BEGINS, INSIDE)]
    entities = [Span(doc, t, t + 1, readings[t].label, kb_id=readings[t].id) for t in free]
    doc.set_ents(entities, default="unmodified")
    for entity in entities:
        key = span_key(entity.start_char, entity.end_char, entity.label_)
        doc.user_data.setdefault(CONFIDENCES, {})[key] = float(confidences[entity.start])
    for t in named:
        doc[t].ent_id_ = doc[t].ent_id_ or readings[t].id
