"""Tokens of any language as units."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.tokens import Doc

from ..kernels.compiling import kernel
from ..korean.hashing import Codes, hash_codes, to_codes
from .units import Schema, Units

# docs/tagger.md describes each attribute.
_LEXICAL = {"lower": attrs.LOWER, "norm": attrs.NORM, "shape": attrs.SHAPE, "space": attrs.SPACY}
_LEXICAL |= {"tag": attrs.TAG, "pos": attrs.POS}  # from an earlier component
_AFFIXES = tuple(f"{side}{size}" for size in range(1, 5) for side in ("prefix", "suffix"))
_ATTRIBUTES = (*_LEXICAL, "form", *_AFFIXES)
TOKENS = Schema.of((*_ATTRIBUTES, "token_back", "token_ahead", "start", "end"), {"token": _ATTRIBUTES})
_FORM, _BACK, _AHEAD, _START, _END = map(
    TOKENS.columns.index, ("form", "token_back", "token_ahead", "start", "end")
)


def token_units(docs: Sequence[Doc]) -> Units:
    return Units.stack(docs, TOKENS, [_table(doc) for doc in docs])


def _table(doc: Doc) -> NDArray[np.uint32]:
    read = doc.to_array([*_LEXICAL.values(), attrs.IDX, attrs.LENGTH]).astype(np.uint32)
    table = np.ones((len(doc), len(TOKENS.columns)), np.uint32)
    table[:, :_FORM] = read[:, :-2]
    table[:, _START], table[:, _END] = read[:, -2], read[:, -2] + read[:, -1]
    table[:1, _BACK] = table[-1:, _AHEAD] = 0
    _hash_spellings(table, to_codes(doc.text))
    return table


@kernel
def _hash_spellings(table: NDArray[np.uint32], codes: Codes) -> None:
    for row in table:
        start, end = row[_START : _END + 1].astype(np.int64)
        row[_FORM] = hash_codes(codes, start, end)
        for size in range(1, 5):
            row[_FORM + 2 * size - 1] = hash_codes(codes, start, min(start + size, end))
            row[_FORM + 2 * size] = hash_codes(codes, max(end - size, start), end)
