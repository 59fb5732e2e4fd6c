"""The `redact` command's work on files of any size, in this process or in several."""

import io
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from itertools import chain, tee
from typing import Any, NamedTuple, cast

from ..batching import batches
from ..errors import InputError
from ..formats.tables.batches import Batch, no_such_column
from ..formats.tables.sources import Source
from ..formats.text import STANDARD_INPUT, open_text
from ..privacy import table_rows
from ..privacy.finder import LONGEST_TEXT, Finder
from ..privacy.redaction import Found, Redactor, pages_of, restore
from ..processes import in_processes
from .workers import Result

_BLOCK = 1_000_000  # characters of text in which a later find also masks earlier occurrences


class Search:
    """The work that processes share. Each one opens the pipeline when it first needs it."""

    def __init__(self, labels: list[str] | None, threshold: float, model: str | None) -> None:
        self._settings = labels, threshold, model

    def __reduce__(self) -> tuple[Any, ...]:
        return Search, self._settings

    @cached_property
    def finder(self) -> Finder:
        labels, threshold, model = self._settings
        if model is None:
            return Finder(labels, threshold)
        from ..bundled import open_pipeline

        return Finder(labels, threshold, open_pipeline(model))

    def in_pages(self, pages: list[str]) -> Found:
        return self.finder(pages)

    def in_rows(self, rows: list[list[table_rows.Cell]]) -> list[Found]:
        return table_rows.spans_in_rows(self.finder, rows)


class Block(NamedTuple):
    """Consecutive lines of a text file, each with its own line end."""

    name: str
    first: int  # the number of its first line
    texts: list[str]
    done: float | None


def text_blocks(source: Source) -> Iterator[Block]:
    total, read = sum(path.stat().st_size for path in source.paths if path.is_file()), 0
    for path in source.paths:
        name, first = "<stdin>" if path == STANDARD_INPUT else str(path), 1
        with open_text(path, source.encoding) as file:
            cast(io.TextIOWrapper, file).reconfigure(newline="")
            for texts in batches(iter(partial(file.readline, LONGEST_TEXT + 1), ""), _BLOCK):
                if len(texts[-1]) > LONGEST_TEXT:
                    raise InputError(
                        f"{name}:{first + len(texts) - 1}: the line is over {LONGEST_TEXT:,} characters."
                    )
                if path != source.paths[-1] and not texts[-1].endswith(("\n", "\r")):
                    texts[-1] += "\n"
                yield Block(
                    name, first, texts, (read + file.buffer.tell()) / total if path.is_file() else None
                )
                first += len(texts)
        read += path.stat().st_size if path.is_file() else 0


def _result(block: Block, texts: list[str]) -> Result:
    return Result("".join(texts).encode(), list(range(block.first, block.first + len(texts))), [], block.done)


def masked_text(
    blocks: Iterable[Block], redactor: Redactor, search: Search, jobs: int
) -> Generator[Result, None, None]:
    """The blocks as one conversation, in UTF-8."""
    paged, ahead = tee((block, pages_of(block.texts, search.finder)) for block in blocks)
    with closing(
        in_processes(search.in_pages, ([page] for _, pages in ahead for page in pages.texts), jobs)
    ) as found:
        for block, pages in paged:
            spans = [next(found)[0] for _ in pages.texts]
            yield _result(
                block, redactor.conversation(block.texts, pages, spans, f"{block.name}:", block.first)
            )


def restored_text(blocks: Iterable[Block], mapping: dict[str, str]) -> Generator[Result, None, None]:
    for block in blocks:
        yield _result(block, [restore(text, mapping) for text in block.texts])


def _with_columns(source: Source, wanted: Sequence[str]) -> Iterator[tuple[Batch, set[str] | None]]:
    """A misspelled column would be left unmasked, so each one must turn up."""
    missing = set(wanted)
    names: dict[str, None] = {}
    for batch in source.batches():
        names.update(dict.fromkeys(chain.from_iterable(batch.records())) if missing else ())
        missing = {column for column in missing if not table_rows.chosen_columns(batch, [column])}
        yield batch, table_rows.chosen_columns(batch, wanted)
    if missing and names:
        raise InputError(f"{source.paths[0]}: {no_such_column(names, min(missing))}")


def _with_top(batch: Batch, change: Callable[[list[str]], list[str]], tops: dict[str, Any]) -> Result:
    """Titles and headings are changed too: a file with no header has a record in their place."""
    if batch.name not in tops:
        texts = [table_rows.cell_text(value) or "" for row in batch.layout.top for value in row]
        new = iter(zip(texts, change(texts), strict=True))
        tops[batch.name] = [
            [value if (pair := next(new))[0] == pair[1] else pair[1] for value in row]
            for row in batch.layout.top
        ]
    batch.layout = batch.layout._replace(top=tops[batch.name])
    return Result(
        batch, batch.lines, [f"{batch.name}:{line}: {cause}" for line, cause in batch.faults], batch.done
    )


def masked_tables(
    source: Source, wanted: Sequence[str], redactor: Redactor, search: Search, jobs: int
) -> Generator[Result, None, None]:
    """Results that each hold a masked batch."""
    waiting: deque[tuple[Batch, set[str] | None]] = deque()

    def cells() -> Iterator[list[list[table_rows.Cell]]]:
        for batch, columns in _with_columns(source, wanted):
            if batch.table is not None:
                table_rows.with_text_columns(batch, columns, search.finder)
            waiting.append((batch, columns))
            yield table_rows.cells_of(batch, columns)

    def mask_top(texts: list[str]) -> list[str]:
        (spans,) = search.in_rows([[table_rows.Cell("", text, True) for text in texts]])
        return redactor.cells([(text, found, "heading") for text, found in zip(texts, spans, strict=True)])

    tops: dict[str, Any] = {}
    with closing(in_processes(search.in_rows, cells(), jobs)) as results:
        for found in results:
            batch, columns = waiting.popleft()
            result = _with_top(batch, list if wanted else mask_top, tops)
            table_rows.mask_batch(redactor, batch, columns, found)
            yield result


def restored_tables(
    source: Source, wanted: Sequence[str], mapping: dict[str, str]
) -> Generator[Result, None, None]:
    tops: dict[str, Any] = {}
    for batch, columns in _with_columns(source, wanted):
        rows = table_rows.changed_rows(
            batch, columns, lambda cell, value: restore(value, mapping) if cell.is_text else value
        )
        batch.rows = list(rows)
        yield _with_top(batch, lambda texts: [restore(text, mapping) for text in texts], tops)
