"""Mask the rows of a table. A row is its own conversation, and a column's heading is a cue."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import accumulate
from typing import Any, NamedTuple

from ..errors import InputError
from ..formats.tables.batches import Batch, Row, find_column
from ..pipeline.draft import Mention
from .cue_words import ROLE, THING, heading_cue
from .finder import LONGEST_TEXT, Finder
from .headings import cell_label
from .id_numbers import GUESSED, SHAPED
from .redaction import Found, Redactor, apart, blanked
from .repeats import repeats_of

_SHORTEST_NUMBER = 9  # digits; under a heading that is no cue, a shorter number is never personal
_MOMENTS = ("time", "_at", "date", "stamp", "ts", "시각", "일시", "시간")  # how headings of timestamps end


class Cell(NamedTuple):
    """A value of a row, however deeply it is nested."""

    heading: str  # the nearest key above it
    text: str
    is_text: bool  # else it is a number or a date, written out


def cell_text(value: Any) -> str | None:
    """A value as it would be typed, or None for one that can't be personal, such as True."""
    if isinstance(value, datetime) and value.time() == datetime.min.time():
        value = value.date()  # Excel has no dates without a time
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return (
        str(value) if isinstance(value, str | int | Decimal | date) and not isinstance(value, bool) else None
    )


def _walk(heading: str, value: Any, change: Callable[[Cell, Any], Any]) -> Any:
    """The value, with what `change` makes of each cell in it."""
    if isinstance(value, dict):
        return {key: _walk(_nested(heading, str(key)), item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_walk(heading, item, change) for item in value)
    text = cell_text(value)
    return change(Cell(heading, text, isinstance(value, str)), value) if text else value


def _nested(outer: str, key: str) -> str:
    """The heading of a nested value. product.name is no person's, and address.line1 is an address."""
    if heading_cue(key):
        owner = outer.lower().removesuffix("s")[-12:]
        return f"{owner} {key}" if THING.search(owner) else key
    return outer if heading_cue(outer) == "ADDRESS" else key


def chosen_columns(batch: Batch, wanted: Sequence[str]) -> set[str] | None:
    """The batch's own spellings of the wanted columns. None is every column."""
    if not wanted:
        return None
    names = {name: None for row in batch.records() for name in row}
    return {name for column in wanted for name in names if find_column([name], column)}


def changed_rows(batch: Batch, columns: set[str] | None, change: Callable[[Cell, Any], Any]) -> Iterator[Row]:
    for row in batch.records():
        yield {
            name: _walk(name, value, change) if columns is None or name in columns else value
            for name, value in row.items()
        }


def cells_of(batch: Batch, columns: set[str] | None) -> list[list[Cell]]:
    """Each row's cells, in the order in which `changed_rows` meets them."""
    rows: list[list[Cell]] = [[]]
    for line, _ in zip(
        batch.lines, changed_rows(batch, columns, lambda cell, _: rows[-1].append(cell)), strict=True
    ):
        if any(len(cell.text) > LONGEST_TEXT for cell in rows[-1]):
            raise InputError(f"{batch.name}:{line}: a cell is over {LONGEST_TEXT:,} characters.")
        rows.append([])
    return rows[:-1]


def spans_in_rows(finder: Finder, rows: Sequence[Sequence[Cell]]) -> list[Found]:
    """The spans in each cell of each row."""
    cues = {heading: heading_cue(heading) for heading in {cell.heading for row in rows for cell in row}}
    texts = [[blanked(cell.text, finder) for cell in row] for row in rows]
    whole = [
        [_whole(finder, *pair, cues) for pair in zip(*each, strict=True)]
        for each in zip(rows, texts, strict=True)
    ]
    # The other cells are read as the lines of a form, each after its heading.
    lines = [
        [_line(cell, text) if not mention else ("", "") for cell, text, mention in zip(*each, strict=True)]
        for each in zip(rows, texts, whole, strict=True)
    ]
    forms = finder(["".join(map("".join, row)) for row in lines])
    return [_row_spans(finder, *each) for each in zip(rows, texts, whole, lines, forms, strict=True)]


def _whole(finder: Finder, cell: Cell, text: str, cues: dict[str, str | None]) -> Mention | None:
    cue, content = cues[cell.heading], text.strip()
    label = cue and cell_label(cell.heading, cue, content)
    if not label or label not in finder.labels or text != cell.text:
        return None
    start = text.index(content)
    return Mention(start, start + len(content), label, GUESSED if cue == ROLE else SHAPED)


def _line(cell: Cell, text: str) -> tuple[str, str]:
    """The heading and the text of a cell's line in the form, or nothing for a plain number or date."""
    if not cell.is_text and (
        not text.isdigit() or len(text) < _SHORTEST_NUMBER or cell.heading.lower().endswith(_MOMENTS)
    ):
        return "", ""
    return f"\n{cell.heading[-20:]}: " if cell.heading.strip().lower() not in ("", "id") else "\n", text


def _row_spans(
    finder: Finder,
    row: Sequence[Cell],
    texts: list[str],
    whole: list[Mention | None],
    lines: list[tuple[str, str]],
    in_form: list[Mention],
) -> Found:
    starts = list(accumulate(len(part) for line in lines for part in line))[::2]
    found = apart(in_form, starts, [text for _, text in lines]) if in_form else [[] for _ in row]
    for cell, mentions, mention in zip(row, found, whole, strict=True):
        if not cell.is_text:  # a long number is more often a key or an amount than an account
            mentions[:] = [m for m in mentions if (m.confidence or 0.0) > GUESSED]
        if mention:
            mentions.append(mention)
    if any(found):
        starts = list(accumulate((len(text) + 1 for text in texts[:-1]), initial=0))
        mentions = [
            Mention(m.start + start, m.end + start, *m[2:])
            for start, each in zip(starts, found, strict=True)
            for m in each
        ]
        repeats = repeats_of("\n".join(texts), mentions, finder.threshold, {})
        for index, more in enumerate(apart(repeats, starts, texts) if repeats else ()):
            found[index] += more if row[index].is_text else ()
    return found


def mask_batch(redactor: Redactor, batch: Batch, columns: set[str] | None, found: list[Found]) -> None:
    """Replace the batch's rows with masked ones. `found` is the `spans_in_rows` of its `cells_of`."""
    cells = [
        (cell.text, mentions, f"{batch.name}:{line} {cell.heading}")
        for line, row, spans in zip(batch.lines, cells_of(batch, columns), found, strict=True)
        for cell, mentions in zip(row, spans, strict=True)
    ]
    masked = iter(redactor.cells(cells))

    def change(cell: Cell, value: Any) -> Any:
        text = next(masked)
        if text == cell.text:
            return value
        return text if cell.is_text or batch.table is None else None  # a Parquet column keeps its type

    batch.rows = list(changed_rows(batch, columns, change))


def with_text_columns(batch: Batch, columns: set[str] | None, finder: Finder) -> None:
    """Make text of the Parquet columns of numbers or dates whose heading is a cue, to hold replacements."""
    import pyarrow as pa

    for number, field in enumerate(batch.table.schema):
        is_chosen = columns is None or field.name in columns
        label = cell_label(field.name, heading_cue(field.name), "19990101")
        if is_chosen and label in finder.labels and not pa.types.is_nested(field.type):
            values = batch.table[number].to_pylist()
            if pa.types.is_primitive(field.type) or pa.types.is_decimal(field.type):
                texts = [None if value is None else cell_text(value) or str(value) for value in values]
                batch.table = batch.table.set_column(number, field.name, pa.array(texts, pa.string()))
