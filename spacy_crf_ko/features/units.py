"""A batch of the things that a CRF labels, as flat arrays."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.arrays import offsets_of
from ..korean import analysis
from ..korean.cleaning import BREAK


class Attribute(NamedTuple):
    """Where an attribute is kept, and the link columns that its offsets in a template follow."""

    column: int
    back: int
    ahead: int


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns of `Units.values`. They include "start" and "end"."""

    columns: tuple[str, ...]
    attributes: Mapping[str, Attribute]

    @classmethod
    def of(cls, columns: Sequence[str], levels: Mapping[str, Sequence[str]]) -> "Schema":
        """`levels` lists the attributes that step along the columns `<level>_back` and `<level>_ahead`."""
        index = columns.index
        attributes = {
            name: Attribute(index(name), index(f"{level}_back"), index(f"{level}_ahead"))
            for level, names in levels.items()
            for name in names
        }
        return cls(tuple(columns), attributes)


KOREAN = Schema.of(
    analysis.COLUMNS,
    {
        "char": analysis.CHAR_ATTRIBUTES,
        "morpheme": analysis.MORPHEME_ATTRIBUTES,
        "word": analysis.WORD_ATTRIBUTES,
    },
)


@dataclass(slots=True)
class Units:
    """N units (characters or tokens) of B texts."""

    docs: Sequence[Any]  # the B Docs; empty where a caller works on strings alone
    schema: Schema
    values: NDArray[np.uint32]  # (N, len(schema.columns))
    offsets: NDArray[np.int64]  # (B + 1,) text b has units offsets[b]:offsets[b + 1]

    @classmethod
    def of(cls, analysed: analysis.Analysis, docs: Sequence[Any] = ()) -> "Units":
        return cls(docs, KOREAN, analysed.table, analysed.offsets)

    @classmethod
    def stack(cls, docs: Sequence[Any], schema: Schema, tables: Sequence[NDArray[np.uint32]]) -> "Units":
        offsets = offsets_of(map(len, tables))
        return cls(docs, schema, tables[0] if len(tables) == 1 else np.concatenate(tables), offsets)

    def __len__(self) -> int:
        return len(self.values)

    def column(self, name: str) -> NDArray[np.uint32]:
        return self.values[:, self.schema.columns.index(name)]

    @property
    def starts(self) -> NDArray[np.int64]:
        """(N,) character offsets, each in its own text."""
        return self.column("start").astype(np.int64)

    @property
    def ends(self) -> NDArray[np.int64]:
        return self.column("end").astype(np.int64)

    def covering(self, text: int, start: int, end: int) -> tuple[int, int]:
        """The range of units that characters start:end of one text touch."""
        first, last = self.offsets[text : text + 2].tolist()
        starts = self.column("start")
        return max(bisect_right(starts, start, first, last) - 1, first), bisect_left(starts, end, first, last)

    def windows(self) -> Iterator[tuple[int, int, "Units"]]:
        """(first text, first unit, units) of parts that fit in a cache, for Korean units.

        A part holds whole texts, or one stretch of a long text that no link leads out of.
        """
        offsets, first = self.offsets.tolist(), 0
        for text, (start, end) in enumerate(pairwise(offsets)):
            if end - start > analysis.WINDOW:
                if first < text:
                    yield first, offsets[first], self._part(offsets[first : text + 1])
                rows = self.values[start:end]
                free = np.flatnonzero((rows[:, analysis.CHAR_BACK] == 0) & (rows[:, analysis.KIND] > BREAK))
                chosen = np.append(free, len(rows))[
                    free.searchsorted(range(analysis.WINDOW, len(rows), analysis.WINDOW))
                ]
                for cuts in pairwise(sorted({start, *(start + chosen).tolist(), end})):
                    yield text, cuts[0], self._part(cuts)
                first = text + 1
            elif end - offsets[first] >= analysis.WINDOW // 2 or text == len(offsets) - 2:
                yield first, offsets[first], self._part(offsets[first : text + 2])
                first = text + 1

    def _part(self, offsets: Sequence[int]) -> "Units":
        return Units((), self.schema, self.values[offsets[0] : offsets[-1]], np.array(offsets) - offsets[0])
