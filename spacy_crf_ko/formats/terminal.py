"""Text and tables for a terminal, where a user's text must not act as control codes."""

import re
import unicodedata
from collections.abc import Sequence

from rich.cells import cell_len

# Characters that would move a terminal's cursor or turn its text around.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WIDEST_CELL = 40  # one long URL must not pad every other row


def printable(text: str) -> str:
    """Return the text as one line, with control codes spelled out as in `\\x1b`."""
    shown = _CONTROL.sub(lambda found: " " if found[0].isspace() else ascii(found[0])[1:-1], text)
    return unicodedata.normalize("NFC", shown)


def table_lines(rows: Sequence[Sequence[str]], numbers: bool = False, rule: bool = False) -> list[str]:
    """Line up the rows' cells, counting Hangul as two columns wide.

    With `numbers`, every column but the first is flush right. With `rule`, the first row is underlined.
    """
    cells = [[(shown := printable(cell), cell_len(shown)) for cell in row] for row in rows]
    widths = [min(max(size for _, size in column), _WIDEST_CELL) for column in zip(*cells, strict=True)]
    if rule:
        cells.insert(1, [("-" * width, width) for width in widths])
    return [
        "  ".join(
            " " * (width - size) + cell if numbers and column else cell + " " * (width - size)
            for column, ((cell, size), width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]
