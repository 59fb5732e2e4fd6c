"""A text with its wrapped lines joined, so that a wrap changes no entity's value, kind or name."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # a process that only writes files needs no Numba
    from ..korean.analysis import Wrap


class Unwrapped(NamedTuple):
    """The joined text, and the way to its offsets from those of the text as it was typed."""

    text: str
    wrap_ends: Sequence[int] = ()  # in the typed text
    removed: Sequence[int] = (0,)  # the characters lost before each wrap, and after the last

    @classmethod
    def of(cls, typed: str, wraps: Iterable["Wrap"]) -> "Unwrapped":
        parts: list[str] = []
        ends, removed = [0], [0]
        for _, start, end, is_in_word in wraps:
            parts += typed[ends[-1] : start], "" if is_in_word else " "
            ends.append(end)
            removed.append(removed[-1] + end - start - len(parts[-1]))
        return cls("".join(parts) + typed[ends[-1] :], ends[1:], removed)

    def offset(self, typed: int) -> int:
        return typed - self.removed[bisect_right(self.wrap_ends, typed)]

    def place(self, start: int, end: int, label: str) -> tuple[str, int, int, str]:
        """The joined text, where a span of the typed text lies in it, and the span's label."""
        return self.text, self.offset(start), self.offset(end), label

    def moved(self, mentions: Iterable[Any]) -> list[Any]:
        """Copies of named tuples, with their `start` and `end` in the joined text."""
        return [m._replace(start=self.offset(m.start), end=self.offset(m.end)) for m in mentions]
