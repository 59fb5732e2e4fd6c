"""The report of a redaction, for a person to review."""

from collections import Counter
from typing import NamedTuple

from ..formats.terminal import table_lines
from ..pipeline.draft import Mention

_CONTEXT = 15  # characters on each side
_CHECKED = 0.9  # a span so certain needs no review


class Case(NamedTuple):
    """One decision to check."""

    confidence: float
    label: str
    text: str
    where: str
    context: str


class RedactionReport:
    """Counts what is masked, and keeps the `size` closest calls each way. `str` makes a page of it."""

    def __init__(self, size: int = 50) -> None:
        self.counts: Counter[str] = Counter()  # of masks, by label
        self._size = size
        self._masked: dict[str, Case] = {}
        self._left: dict[str, Case] = {}

    @property
    def least_certain(self) -> list[Case]:
        """The masked strings that are likeliest to be ordinary words."""
        return sorted(self._masked.values())[: self._size]

    @property
    def nearly_masked(self) -> list[Case]:
        """The strings left in the text that are likeliest to be personal."""
        return sorted(self._left.values(), reverse=True)[: self._size]

    def add(self, where: str, text: str, mention: Mention, is_masked: bool) -> None:
        start, end, label, confidence = *mention[:3], mention.confidence or 1.0
        self.counts[label] += is_masked
        cases, string = self._masked if is_masked else self._left, text[start:end]
        if confidence < _CHECKED and string not in cases:
            context = text[max(start - _CONTEXT, 0) : end + _CONTEXT].strip()
            cases[string] = Case(confidence, label, string, where, context)
            if len(cases) > 4 * self._size:
                self._masked = {case.text: case for case in self.least_certain}
                self._left = {case.text: case for case in self.nearly_masked}

    def __str__(self) -> str:
        counts = [(label, f"{count:,}") for label, count in (+self.counts).most_common()]
        lines = table_lines([("Type", "Masked"), *counts, ("All", f"{self.counts.total():,}")], True, True)
        for title, cases in (
            ("Masked, least certain", self.least_certain),
            ("Left, nearly masked", self.nearly_masked),
        ):
            if cases:
                rows = [(f"{case.confidence:.2f}", *case[1:]) for case in cases]
                heading = "Confidence", "Type", "Text", "Where", "Context"
                lines += ["", title, *table_lines([heading, *rows], rule=True)]
        return "\n".join(lines) + "\n"
