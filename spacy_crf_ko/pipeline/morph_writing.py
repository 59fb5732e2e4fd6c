"""Between crf_morph and Docs: the boundaries that a Doc requires, and writing tokens to it."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..extensions import CONFIDENCES, GUESSES, TOKENS, span_key
from ..features.units import Units
from ..jit import kernel
from ..korean.analysis import START, Table
from ..korean.tokens import Bounds
from ..morphology.nodes import FIXED_EDGE, GUESSED_EDGE, Edges
from ..morphology.tokens import Longs, Reading, Tokens
from .entities import marked_spans
from .recut import BEGINS, INSIDE, recut

_READ = [attrs.IDX, attrs.LENGTH, attrs.ORTH, attrs.SENT_START, attrs.ENT_IOB, attrs.DEP]
_IDX, _LENGTH, _ORTH, _SENT_START, _ENT_IOB, _DEP = range(6)
_WRITTEN = [attrs.TAG, attrs.POS, attrs.LEMMA, attrs.SENT_START]
_PACKED = struct.Struct("4Q")
_CACHED = 50_000


class Prediction(NamedTuple):
    tokens: Tokens
    confidences: NDArray[np.float32]  # (T,)
    present: list[Longs]  # each Doc's tokens as they were


def _read(doc: Doc) -> Longs:
    return doc.to_array(_READ).reshape(-1, len(_READ)).view(np.int64)


def required_edges(units: Units, has_user_words: bool) -> tuple[Edges, list[Longs]]:
    """(N,) where entities, spans, sentences or a parse need a token to begin; and the Docs' tokens."""
    edges = np.zeros(len(units) + 1, np.uint8)
    present = [_read(doc) for doc in units.docs]
    for index, doc in enumerate(units.docs):
        first, last = units.offsets[index], units.offsets[index + 1]
        guesses = doc.user_data.get(GUESSES, ()) if has_user_words else ()
        _mark_edges(present[index], units.values, first, last, GUESSED_EDGE if guesses else FIXED_EDGE, edges)
        fixed = (
            [(span.start_char, span.end_char) for group in doc.spans.values() for span in group]
            if doc.spans
            else []
        )
        if guesses and len(guesses) != np.count_nonzero(present[index][:, _ENT_IOB] == BEGINS):
            fixed += [span[:2] for span in marked_spans(doc) if span_key(*span) not in guesses]
        for start, end in fixed:
            edges[list(units.covering(index, start, end))] = FIXED_EDGE
    return edges[:-1], present


@kernel
def _mark_edges(tokens: Longs, table: Table, unit: int, last: int, entity_edge: int, edges: Edges) -> None:
    for t in range(1, len(tokens)):
        while unit < last and table[unit, START] < tokens[t, _IDX]:
            unit += 1
        iob, before = tokens[t, _ENT_IOB], tokens[t - 1, _ENT_IOB]
        if tokens[t, _DEP] or tokens[t, _SENT_START] == 1:
            edges[unit] = FIXED_EDGE
        elif iob == BEGINS or (iob != INSIDE and (before == BEGINS or before == INSIDE)):
            edges[unit] = entity_edge


class TokenWriter:
    def __init__(self) -> None:
        self._vocab: Vocab | None = None
        self._packed: dict[int, bytes] = {}  # a reading's key to its string hashes

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return TokenWriter, ()

    def _hashes(self, vocab: Vocab, tokens: Tokens) -> Longs:
        """(T, 4) the columns of `_WRITTEN`, with 0 for a lemma that is the token's text."""
        if vocab is not self._vocab or len(self._packed) > _CACHED:
            self._vocab, self._packed = vocab, {}
        packed = list(map(self._packed.get, tokens.keys))
        if not all(packed):
            # Strings that are added in a memory zone die with it, so their hashes are not kept.
            new = {} if vocab.in_memory_zone else self._packed
            add = vocab.strings.add
            for t in [t for t, hashes in enumerate(packed) if not hashes]:
                key, reading = tokens.keys[t], tokens.readings[t]
                if key not in new:
                    new[key] = _PACKED.pack(add(reading.tag), POS_IDS[reading.pos], add(reading.lemma), 0)
                packed[t] = new[key]
        hashes = np.frombuffer(bytearray().join(packed), np.int64).reshape(-1, 4)  # type: ignore[arg-type]
        hashes[:, 3] = tokens.sentence_starts
        return hashes

    def write(
        self, docs: Sequence[Doc], texts: Sequence[str], prediction: Prediction, has_user_words: bool
    ) -> None:
        tokens, confidences, present = prediction
        hashes = self._hashes(docs[0].vocab, tokens)
        morphemes = [reading.morphemes for reading in tokens.readings]
        offsets = tokens.offsets.tolist()
        for doc, text, old, first, last in zip(docs, texts, present, offsets, offsets[1:]):  # noqa: B905
            if first == last:
                continue
            bounds, columns = tokens.bounds[:, first:last], hashes[first:last]
            if not _fill(old, bounds, columns):
                if has_user_words:
                    _drop_guesses(doc, bounds)
                recut(doc, text, bounds)
                _fill(_read(doc), bounds, columns)
            width = 3 if old[0, _DEP] else 4  # a parse decides the sentences
            doc.from_array(_WRITTEN[:width], columns[:, :width].view(np.uint64))
            doc.user_data[TOKENS] = (
                bounds.tobytes(),
                confidences[first:last].tobytes(),
                morphemes[first:last],
            )
            if has_user_words:
                _mark_user_words(doc, tokens.readings[first:last], confidences[first:last])


@kernel
def _fill(tokens: Longs, bounds: Bounds, columns: Longs) -> bool:
    """Complete the columns from a Doc's tokens; False if those have other bounds."""
    if len(tokens) != bounds.shape[1]:
        return False
    for t in range(len(tokens)):
        if tokens[t, _IDX] != bounds[0, t] or tokens[t, _LENGTH] != bounds[1, t] - bounds[0, t]:
            return False
    for t in range(len(tokens)):
        if columns[t, 2] == 0:
            columns[t, 2] = tokens[t, _ORTH]
        if tokens[t, _SENT_START]:
            columns[t, 3] = tokens[t, _SENT_START]
        elif tokens[t, _ENT_IOB] == INSIDE:
            columns[t, 3] = -1
    return True


def _drop_guesses(doc: Doc, bounds: Bounds) -> None:
    """Remove the model's entities that would cut a user word."""
    if doc.user_data.get(GUESSES):
        starts, ends = map(set, bounds.tolist())
        spans = marked_spans(doc)
        _remove(doc, [doc.char_span(*span) for span in spans if span[0] not in starts or span[1] not in ends])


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
