"""CRF++ template files: `U01:%x[-1,0]/%x[0,1]` joins the cells at [row offset, column]."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from ..errors import InputError
from ..formats.text import read_text

_MACRO = re.compile(r"%x\[\s*([+-]?\d{1,2})\s*,\s*(\d{1,4})\s*\]")


class Unigram(NamedTuple):
    origin: str  # "file:line"
    pattern: str  # for str.format
    cells: tuple[tuple[int, int], ...]  # (row offset, column)


class CrfppTemplates:
    def __init__(self, text: str, name: str = "template") -> None:
        self.text, self.has_transitions = text, False
        self.unigrams: list[Unigram] = []
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            if not line or line.startswith("#"):
                continue
            origin = f"{name}:{number}"
            cells = tuple((int(row), int(column)) for row, column in _MACRO.findall(line))
            if line[0] not in "UB" or "%" in _MACRO.sub("", line):
                raise InputError(
                    f"{origin}: can't read {line!r:.60}. A template is like U01:%x[-1,0], or is B."
                )
            if line[0] == "U":
                self.unigrams.append(
                    Unigram(origin, _MACRO.sub("{}", line.replace("{", "{{").replace("}", "}}")), cells)
                )
            elif cells:
                raise InputError(
                    f"{origin}: transitions can't depend on the text. Make it a U, and keep a bare B."
                )
            else:
                self.has_transitions = True
        if not self.unigrams:
            raise InputError(f"{name}: it holds no template such as U01:%x[0,0].")

    @classmethod
    def read(cls, source: str | Path) -> Self:
        """From a file, or from a string that holds the templates themselves."""
        if isinstance(source, str) and ("%x[" in source or "\n" in source):
            return cls(source)
        return cls(read_text(source), str(source))

    def _require_columns(self, count: int) -> None:
        for origin, _, cells in self.unigrams:
            for _, column in cells:
                if column >= count:
                    raise InputError(f"{origin}: there is no column {column}, as only {count} are given.")

    def expand(self, rows: Sequence[Sequence[str] | str]) -> list[tuple[str, ...]]:
        """Each row's attribute names, as CRF++ spells them. A bare string is a row of one column."""
        if len(rows) == 0:
            return []
        if isinstance(rows[0], dict):
            raise InputError("With a template, each item of X is a row of columns, not a dict.")
        columns = list(zip(*((row,) if isinstance(row, str) else row for row in rows), strict=False))
        self._require_columns(len(columns))
        size = len(rows)
        reach = max((abs(row) for unigram in self.unigrams for row, _ in unigram.cells), default=0)
        before, after = [f"_B-{n}" for n in range(reach, 0, -1)], [f"_B+{n}" for n in range(1, reach + 1)]
        padded = [[*before, *column, *after] for column in columns]
        names = [
            map(pattern.format, *(padded[column][reach + row : reach + row + size] for row, column in cells))
            if cells
            else [pattern.format()] * size
            for _, pattern, cells in self.unigrams
        ]
        return list(zip(*names, strict=True))

    def in_attributes(self, columns: Sequence[str]) -> list[str]:
        """The same in the components' template language, given the attribute that each column stands for."""
        self._require_columns(len(columns))
        terms = (
            "+".join(f"{columns[column]}[{row}]" for row, column in unigram.cells)
            for unigram in self.unigrams
        )
        return list(dict.fromkeys(template or "bias" for template in terms))
