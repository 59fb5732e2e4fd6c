"""Cells that their column's heading gives away, in a table or in a text that holds one."""

import re
import unicodedata
from collections.abc import Iterator

from .cue_words import EXPIRY, LAST_DIGITS, MEMBER, NAME, NICKNAME, NO_VALUE, ROLE, ROOM, heading_cue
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
    ROOM: r"\D*\d{3}|\d+\D+\d",
    EXPIRY: r"\d\d ?/ ?\d\d$",
}
_HOLDS = {cue: re.compile(pattern) for cue, pattern in _CONTENT.items()}
_HOLDS_DIGITS = re.compile(_DIGITS)
_LABELS = {ROLE: NAME, EXPIRY: "SECRET", LAST_DIGITS: "PHONE", NICKNAME: "ID", MEMBER: "ID", ROOM: "ADDRESS"}
HEADER = "header"  # the label of a line of headings
_SERIAL = re.compile(r"[A-Za-z]{0,4}[-_]?\d+|[\da-f-]{32,36}")
_SEPARATOR = re.compile("[\t,;|]")
_MAY_BE_HEADER = re.compile(
    r"[\n\r][^\n\t,;|:]{0,21}+[\t,;|](?>(?:[^\n\r:@?!\d]++|\d{1,2}+(?!\d))*)(?:[\n\r]|$)"
)
_CELLS = {mark: re.compile(rf'(?:^|[{mark}])( *"(?>(?:[^"]++|"")*)" *|[^{mark}]*)') for mark in "\t,;|"}
# A key and its value, in JSON or in a log. The search is for the sign between them.
_KEYED = re.compile(
    r'": ?(?:"([^"\n]{1,200})"|(\d+))|=(?<=[A-Za-z]=)(?:"([^"\n]{1,200})"|([^\s&;,"]{1,200}))'
)
_KEY = re.compile(r"\w+$")
_PERSONAL, _BETWEEN = (  # headings, also in the separate letters that macOS writes
    "|".join(f"{words} {unicodedata.normalize('NFD', words)}".split())
    for words in (
        "성명 이름 학번 사번 생년월일 생일 출생연월일 연락처 주민번호 주민등록번호 아이디 비밀번호",
        "성별 소속 부서 학과 직위 직급 관계",
    )
)
_SPACED_HEADER = re.compile(f"(?:{_PERSONAL})(?: +(?:{_BETWEEN})){{0,4}} +(?:{_PERSONAL}).*")
_SPACED_CELL, _DATE = re.compile(r"\S+"), re.compile(DATE)
_LONGEST_HEADER, _LONGEST_HEADING = 1000, 20


def cell_label(heading: str, cue: str | None, cell: str) -> str | None:
    """The label of a whole cell, given the `heading_cue` of its heading, or None if that tells nothing."""
    if cue is None or NO_VALUE.fullmatch(cell) or not _HOLDS.get(cue, _HOLDS_DIGITS).match(cell):
        return None
    if cue == ROLE and not (may_be_name(cell) or has_surname(cell)):
        return None
    if heading.strip().lower() == "id" and _SERIAL.fullmatch(cell):  # the row's own number
        return None
    return _LABELS.get(cue, cue)


def cells_in_text(typed: str) -> Iterator[Hit]:
    """The personal cells of CSV, TSV or Markdown tables that were pasted into a text, and keyed values.

    The line of a table's headings is yielded too, as `HEADER`.
    """
    yield from _spaced_cells(typed)
    for field in _KEYED.finditer(typed):
        key, value = _KEY.search(typed, max(field.start() - 40, 0), field.start()), field.lastindex or 0
        if key and (label := cell_label(key[0], heading_cue(key[0]), field[value])):
            yield *field.span(value), label, SHAPED
    if not _MAY_BE_HEADER.search("\n" + typed):
        return
    columns: list[tuple[str, str | None]] = []
    separator, at = ",", 0
    lines = typed.splitlines(keepends=True)
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        cells = _cells(line, separator) if columns else []
        is_row = len(cells) == len(columns) > 0
        if header := _header(line, following, 2 if is_row else 1):
            separator, columns = header
            yield at, at + len(line), HEADER, GUESSED
        elif is_row:
            for (heading, cue), (start, end) in zip(columns, cells, strict=True):
                if label := cell_label(heading, cue, line[start:end]):
                    yield at + start, at + end, label, SHAPED
        elif len(cells) == 1 and line.strip():
            columns = []
        at += len(line)


def _spaced_cells(typed: str) -> Iterator[Hit]:
    """Those of tables with only spaces between their columns, as in text from a PDF."""
    end = 0
    while header := _SPACED_HEADER.search(typed, end):
        start, end = typed.rfind("\n", 0, header.start()) + 1, header.end()
        if end - start > _LONGEST_HEADER or _NO_HEADER.search(typed, start, end):
            continue
        columns = [(heading, heading_cue(heading)) for heading in typed[start:end].split()]
        while end < len(typed):
            start, end = end + 1, (typed.find("\n", end + 1) + 1 or len(typed) + 1) - 1
            cells = list(_SPACED_CELL.finditer(typed, start, end))
            if len(cells) < len(columns) - 2 or not _HOLDS_DIGITS.match(typed, start, end):
                end = start
                break
            if len(cells) == len(columns):
                for (heading, cue), cell in zip(columns, cells, strict=True):
                    if label := cell_label(heading, cue, cell[0]):
                        yield *cell.span(), label, GUESSED
            # A value with spaces shifts the columns, but a date still shows.
            elif any(cue == "BIRTH" for _, cue in columns) and (date := _DATE.search(typed, start, end)):
                yield *date.span(), "BIRTH", GUESSED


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
