"""Texts as word pieces, and pieces as windows that an encoder can take."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..korean.cleaning import LETTER, clean
from ..korean.hashing import to_text
from .alignment import Spans


@dataclass
class Pieces:
    ids: NDArray[np.int64]  # (P,), without special tokens
    spans: Spans  # (P, 2)


def _composed(text: str) -> tuple[str, NDArray[np.int64]]:
    """The text with its Hangul composed and its whitespace plain, and each offset's original place."""
    typed, codes, kinds, bounds = clean(text)
    replaced = kinds <= LETTER
    firsts = bounds[:-1][replaced]
    kept = np.repeat(~replaced, np.diff(bounds))
    kept[firsts] = True
    typed[firsts] = codes[replaced]
    return to_text(typed[kept]), np.append(np.flatnonzero(kept), len(text))


def split_pieces(tokenizer: Any, texts: list[str]) -> list[Pieces]:
    """Every text but the empty one gets at least one piece."""
    composed, origins = zip(*map(_composed, texts), strict=True)
    encoded = tokenizer(
        list(composed),
        add_special_tokens=False,
        split_special_tokens=True,  # "<pad>" in a text is just text
        return_offsets_mapping=True,
        verbose=False,
    )
    pieces = []
    for text, origin, ids, spans in zip(
        composed, origins, encoded["input_ids"], encoded["offset_mapping"], strict=True
    ):
        if text and not ids:
            ids, spans = [tokenizer.unk_token_id or 0], [(0, len(text))]
        in_order = np.maximum.accumulate(np.array(spans, dtype=np.int64).reshape(-1, 2))
        pieces.append(Pieces(np.array(ids, dtype=np.int64), origin[in_order]))
    return pieces


def special_ids(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that the encoder expects before and after a text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def windows(lengths: Iterable[int], size: int) -> Iterator[tuple[int, int, int, int]]:
    """Cover sequences, laid end to end, with windows of at most `size` pieces.

    Yields (start, stop, keep_start, keep_stop). The kept parts hold each piece once, with an eighth
    of a window or more to either side of it, unless its sequence ends sooner.
    """
    margin = size // 8
    first = 0
    for length in lengths:
        kept, last = first, first + length
        while kept < last:
            start = max(first, min(kept - margin, last - size))
            stop = min(start + size, last)
            keep_stop = stop if stop == last else stop - margin
            yield start, stop, kept, keep_stop
            kept = keep_stop
        first = last
