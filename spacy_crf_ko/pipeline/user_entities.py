"""Settle user words against the entities that the model guessed."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span

from ..extensions import CONFIDENCES, GUESSES, parse_span_key, span_key
from ..kernels.compiling import kernel
from ..korean.analysis import START, Offsets, Table
from ..korean.tokens import Bounds
from ..morphology.nodes import AT_USER_WORD, FREE, Edges
from ..morphology.tokens import Longs, Tokens
from .draft import Draft
from .recut import BEGINS, INSIDE

_LABEL, _ID = attrgetter("label"), attrgetter("id")


def _cutting_guesses(guesses: Iterable[str], bounds: Bounds) -> list[tuple[int, int, str]]:
    """Those of a text's guesses that have an edge inside a token, which is then a user word."""
    starts, ends = map(set, bounds.tolist())
    return [span for span in map(parse_span_key, guesses) if span[0] not in starts or span[1] not in ends]


def drop_guesses(doc: Doc, bounds: Bounds) -> None:
    """Remove the model's entities that would cut a user word."""
    cutting = [doc.char_span(*span) for span in _cutting_guesses(doc.user_data.get(GUESSES, ()), bounds)]
    _remove(doc, [span for span in cutting if span is not None])


def drop_drafted_guesses(draft: Draft, tokens: Tokens) -> None:
    """The same, before there are Docs."""
    units = draft.units
    is_cut = _cut_texts(units.values, units.offsets, draft.edges, tokens.offsets, tokens.rows)
    for text in is_cut.nonzero()[0].tolist():
        guesses = draft.user_data[text].get(GUESSES, {})
        bounds = tokens.rows[:2, tokens.offsets[text] : tokens.offsets[text + 1]]
        for start, end, label in _cutting_guesses(guesses, bounds):
            del guesses[span_key(start, end, label)]
            draft.entity_labels[slice(*units.covering(text, start, end))] = 0


@kernel
def _cut_texts(
    table: Table, units: Offsets, edges: Edges, offsets: Offsets, rows: Longs
) -> NDArray[np.bool_]:
    """(B,) whether a text has an entity's edge inside a token."""
    is_cut = np.zeros(len(offsets) - 1, np.bool_)
    for text in range(len(is_cut)):
        t = offsets[text]
        for unit in range(units[text], units[text + 1]):
            if edges[unit] % AT_USER_WORD != FREE:
                while t + 1 < offsets[text + 1] and rows[0, t + 1] <= table[unit, START]:
                    t += 1
                is_cut[text] |= rows[0, t] < table[unit, START] < rows[1, t]
    return is_cut


def _remove(doc: Doc, entities: Sequence[Span]) -> None:
    guesses = doc.user_data.get(GUESSES, {})
    guessed = [
        e for e in entities if guesses.pop(span_key(e.start_char, e.end_char, e.label_), None) is not None
    ]
    if guessed:
        doc.set_ents([], outside=guessed, default="unmodified")


def mark_user_words(doc: Doc, tokens: Tokens, first: int, last: int) -> None:
    """A word with a label becomes an entity, in place of the model's but not of a rule's.

    The Doc's tokens are first:last of `tokens`.
    """
    readings = tokens.readings[first:last]
    if not any(map(_LABEL, readings)) and not any(map(_ID, readings)):
        return
    labelled = [t for t, reading in enumerate(readings) if reading.label]
    chosen = set(labelled)
    _remove(doc, [entity for entity in doc.ents if not chosen.isdisjoint(range(entity.start, entity.end))])
    free = [t for t in labelled if doc[t].ent_iob not in (BEGINS, INSIDE)]
    entities = [Span(doc, t, t + 1, readings[t].label, kb_id=readings[t].id) for t in free]
    doc.set_ents(entities, default="unmodified")
    for entity in entities:
        key = span_key(entity.start_char, entity.end_char, entity.label_)
        doc.user_data.setdefault(CONFIDENCES, {})[key] = float(tokens.confidences[first + entity.start])
    for t, reading in enumerate(readings):
        if reading.id:
            doc[t].ent_id_ = doc[t].ent_id_ or reading.id
