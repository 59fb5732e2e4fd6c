"""Cells that their column's heading gives away, in a table or in a text that holds one."""

import re
from collections.abc import Iterator

from .cue_words import EXPIRY, LAST_DIGITS, MEMBER, NAME, NICKNAME, ROLE, heading_cue
from .id_numbers import GUESSED, SHAPED, Hit
from .person_names import has_surname, may_be_name
from .value_shapes import DATE

_DIGITS = r"(?:\D*\d){4}"
# What a cell must hold for its heading to be believed: 휴대폰 may head a column of models.
_CONTENT = {
    NAME: r"[\W\d_]*[^\W\d_]",
    ROLE: r"[가-힣]{2,4}(?<![팀부과실])$",
    "SECRET": r"\W*\w|[!-~]{4}",
    "ID": r"\W*\w",
    MEMBER: r"\D*\d",
    NICKNAME: r"\W*\w",
    "EMAIL": r"[^@]+@",
    "ADDRESS": r"\W*\w{2}",
    EXPIRY: r"\d\d ?/ ?\d\d$",
}
_HOLDS = {cue: re.compile(pattern) for cue, pattern in _CONTENT.items()}
_HOLDS_DIGITS = re.compile(_DIGITS)
_LABELS = {ROLE: NAME, EXPIRY: "SECRET", LAST_DIGITS: "PHONE", NICKNAME: "ID", MEMBER: "ID"}
_NO_VALUE = re.compile(
    "(?:해당 ?)?없음|미(?:상|확인|입력|등록|기재)|모름|상동|익명|비공개|(?i:n/?a|null|none|nan|true|false)"
)
_SERIAL = re.compile(r"[A-Za-z]{0,4}[-_]?\d+|[\da-f-]{32,36}")
_SEPARATOR = re.compile("[\t,;|]")
_CELLS = {mark: re.compile(rf'(?:^|[{mark}])( *"(?:[^"]|"")*+" *|[^{mark}]*)') for mark in "\t,;|"}
_LONGEST_HEADER, _LONGEST_HEADING = 1000, 20
_BORN_BESIDE = re.compile(
    rf"[ ,;|/(\"]{{1,4}}(?:[남여][ ,;|/]{{1,3}})?(?!20[1-9]\d\D|[12]\d\D)({DATE})(?! ?[가-힣]{{2}})"
)


def cell_label(heading: str, cue: str | None, cell: str) -> str | None:
    """The label of a whole cell, given the `heading_cue` of its heading, or None if that tells nothing."""
    if cue is None or _NO_VALUE.fullmatch(cell) or not _HOLDS.get(cue, _HOLDS_DIGITS).match(cell):
        return None
    if cue == ROLE and not (may_be_name(cell) or has_surname(cell)):
        return None
    if heading.strip().lower() == "id" and _SERIAL.fullmatch(cell):  # the row's own number
        return None
    return _LABELS.get(cue, cue)


def cells_in_text(typed: str) -> Iterator[Hit]:
    """The personal cells of CSV, TSV or Markdown tables that were pasted into a text."""
    columns: list[tuple[str, str | None]] = []
    separator, at = ",", 0
    lines = typed.splitlines(keepends=True)
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        cells = _cells(line, separator) if columns else []
        is_row = len(cells) == len(columns) > 0
        if header := _header(line, following, 2 if is_row else 1):
            separator, columns = header
        elif is_row:
            for (heading, cue), (start, end) in zip(columns, cells, strict=True):
                if label := cell_label(heading, cue, line[start:end]):
                    yield at + start, at + end, label, SHAPED
        elif len(cells) == 1 and line.strip():
            columns = []
        at += len(line)


def _cells(line: str, separator: str) -> list[tuple[int, int]]:
    """The span of each cell, without its padding and quotation marks."""
    padded = separator + line  # so that an empty first cell counts
    return [
        (start := cell.end(1) - len(cell[1].lstrip(' "')) - 1, start + len(cell[1].strip(' "\r\n')))
        for cell in _CELLS[separator].finditer(padded, 0)
    ][1:]


def _header(line: str, following: str, least_cues: int) -> tuple[str, list[tuple[str, str | None]]] | None:
    """The separator and the (heading, cue) pairs of a line of short headings, some of which are cues."""
    if len(line) > _LONGEST_HEADER or not (mark := _SEPARATOR.search(line, 0, _LONGEST_HEADING + 2)):
        return None
    if following.count(mark[0]) < line.count(mark[0]) and following.strip():
        return None
    headings = [heading.strip(' "\r\n\ufeff') for heading in line.split(mark[0])]
    if _NO_HEADER.search(line) or any(
        len(each) > _LONGEST_HEADING or each.count(" ") > 2 for each in headings
    ):
        return None
    columns = [(heading, heading_cue(heading)) for heading in headings]
    return (mark[0], columns) if sum(cue is not None for _, cue in columns) >= least_cues else None


_NO_HEADER = re.compile(r"\d{3}|[:@?!]|[요다][.\s]*$")


def birth_beside(text: str, end: int) -> Hit | None:
    """An old date right after a name or a phone number, as lists of people have it, even with no heading."""
    match = _BORN_BESIDE.match(text, end)
    return (*match.span(1), "BIRTH", GUESSED) if match else None
