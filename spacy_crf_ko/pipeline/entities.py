"""Read and write a Doc's entities by character offsets."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.tokens import Doc

from ..extensions import CONFIDENCES, span_key
from ..kernels.compiling import kernel
from .recut import BEGINS, INSIDE, OUTSIDE, cut_at

Found = tuple[int, int, str, float]  # start, end, label, confidence
_READ = [attrs.ENT_IOB, attrs.ENT_TYPE, attrs.IDX, attrs.LENGTH]
_WRITTEN = _READ[:2]
# What tagged a Doc before it had entities, and tags it again if one of them cuts a token.
taggers: WeakKeyDictionary[Doc, Callable[[Doc], Doc]] = WeakKeyDictionary()


def entity_table(doc: Doc) -> Any:
    """(tokens, 4) uint64: ENT_IOB, ENT_TYPE, first character and length."""
    return doc.to_array(_READ)


def marked_spans(doc: Doc) -> list[tuple[int, int, str]]:
    """The entities, and with the label "" the tokens that are blocked from being one."""
    spans: list[tuple[int, int, str]] = []
    for iob, label, start, length in entity_table(doc).tolist():
        if iob == BEGINS:
            spans.append((start, start + length, doc.vocab.strings[label]))
        elif iob == INSIDE and spans:
            spans[-1] = (spans[-1][0], start + length, spans[-1][2])
    return spans


def add_entities(
    doc: Doc, text: str, found: Sequence[Found], rest_outside: bool = False, store: str = CONFIDENCES
) -> bool:
    """Add entities, sorted and overlapping none that the Doc has, and cut tokens to fit them.

    With `rest_outside`, tokens of unknown status become "outside". `text` is `doc.text`.
    Returns whether the Doc had entities already.
    """
    strings = doc.vocab.strings
    spans = np.array([(start, end, strings.add(label)) for start, end, label, _ in found], np.uint64)
    spans = spans.reshape(-1, 3)
    tokens = entity_table(doc)
    had_entities = bool(np.count_nonzero(tokens[:, 1]))
    fits = _mark(tokens, spans, rest_outside)
    if not fits:
        cut_at(doc, text, spans[:, :2].ravel().tolist())
        tokens = entity_table(doc)
        _mark(tokens, spans, rest_outside)
    doc.from_array(_WRITTEN, tokens[:, :2])
    confidences = doc.user_data.setdefault(store, {})
    for start, end, label, confidence in found:
        confidences[span_key(start, end, label)] = confidence
    if not fits and doc in taggers:
        taggers[doc](doc)
    return had_entities


@kernel
def _mark(tokens: NDArray[np.uint64], spans: NDArray[np.uint64], rest_outside: bool) -> bool:
    """Write spans into an `entity_table`; False if one has an edge inside a token."""
    s, previous = 0, -1
    for t in range(len(tokens)):
        start, end = tokens[t, 2], tokens[t, 2] + tokens[t, 3]
        while s < len(spans) and spans[s, 1] <= start:
            s += 1
        if s < len(spans) and spans[s, 0] < end:
            if start < spans[s, 0] or spans[s, 1] < end:
                return False
            tokens[t, 0], tokens[t, 1], previous = INSIDE if previous == s else BEGINS, spans[s, 2], s
        elif rest_outside and tokens[t, 0] == 0:
            tokens[t, 0] = OUTSIDE
    return True
