"""Lines split into columns, however an editor or a spreadsheet saved them."""

import csv
import re
from collections.abc import Callable, Sequence
from itertools import filterfalse, islice

SEPARATORS = ("\t", ",", ";", "|", " ")

# The tags of Sejong's files, such as <p> and <title>...</title>.
SGML_LINE = re.compile(r"<[!?/]?[A-Za-z][\w.]*(?: [^<>:]*)?/?>(?:.*</[\w.]+>)?[\s,;|]*$")
_NOT_DATA = re.compile(rf'"?#|[\s,;|]*$|{SGML_LINE.pattern}')
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def split_tabs(line: str, whole_rows: bool = True) -> list[str]:
    """Split a line of TSV, which may hold bare quotation marks.

    A field is unquoted only if it needed quoting or, with `whole_rows`, if all its row is quoted.
    """
    fields = line.split("\t")
    if '"' not in line:
        return fields
    quoted = [bool(_QUOTED.fullmatch(field)) for field in fields]
    all_quoted = whole_rows and all(quoted)
    return [
        field[1:-1].replace('""', '"') if is_quoted and (all_quoted or '""' in field[1:-1]) else field
        for field, is_quoted in zip(fields, quoted, strict=True)
    ]


def split_row(line: str, separator: str) -> list[str]:
    """Split a line into fields, without padding or empty fields at its end. An empty row gives none."""
    if separator == " ":
        return line.split()
    if separator == "\t":
        fields = split_tabs(line)
    else:
        try:
            fields = next(
                csv.reader([line.rstrip()], delimiter=separator, skipinitialspace=True, strict=True)
            )
        except csv.Error:
            fields = line.split(separator)
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def whole_line(line: str, separator: str) -> str:
    """Undo the quoting and padding that a spreadsheet gives a line of text, such as a comment."""
    return (
        separator.join(split_row(line, separator)) if line.startswith('"') else line.rstrip(separator + " ")
    )


def best_separator(
    lines: Sequence[str], is_row: Callable[[list[str]], bool], separators: Sequence[str] = SEPARATORS
) -> tuple[int, str]:
    """Find the separator that makes rows of the most lines. Returns their number and the separator."""
    counts = {s: sum(is_row(split_row(line, s)) for line in lines) for s in separators}
    separator = max(counts, key=counts.__getitem__)
    return counts[separator], separator


def sample_lines(text: str) -> list[str]:
    """List the starts of the first lines that are not empty, comments or tags such as <p>."""
    lines = (match[0][:2000] for match in re.finditer(".+", text))
    return list(islice(filterfalse(_NOT_DATA.match, lines), 200))


def align(pieces: Sequence[str], text: str) -> list[int] | None:
    """Find where each piece starts, or return None unless the text is these pieces and whitespace."""
    starts, at = [], 0
    for piece in pieces:
        while not text.startswith(piece, at) and text[at : at + 1].isspace():
            at += 1
        if not text.startswith(piece, at):
            return None
        starts.append(at)
        at += len(piece)
    return None if text[at:].strip() else starts


def join(pieces: Sequence[str], spaces_before: Sequence[bool]) -> tuple[str, list[int]]:
    """Join the pieces into a text, and find where each starts in it."""
    parts: list[str] = []
    starts, at = [], 0
    for piece, space in zip(pieces, spaces_before, strict=True):
        gap = " " if space and parts else ""
        parts.append(gap + piece)
        starts.append(at + len(gap))
        at += len(gap) + len(piece)
    return "".join(parts), starts


def one_line(text: str) -> str:
    """Turn every kind of whitespace into a space, so that offsets still hold."""
    return re.sub(r"\s", " ", text)
