"""Files with a record on each line: plain text and JSONL."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from ...errors import InputError
from ..text import SURROGATE
from .batches import NOT_TEXT, Item, Row

LINE_LIMIT = 10_000_000  # characters
TOO_LONG = f"the line is longer than {LINE_LIMIT:,} characters"
_DEPTH_LIMIT = 100  # of JSON; deeper values overflow the stack on their way to a worker
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def limited_lines(file: TextIO) -> Iterator[str | None]:
    """Yield each line with its end, or None for a line past the limit, which is never held whole."""
    while line := file.readline(LINE_LIMIT + 1):
        if len(line) <= LINE_LIMIT or line.endswith("\n"):
            yield line
        else:
            while (rest := file.readline(LINE_LIMIT)) and not rest.endswith("\n"):
                pass
            yield None


def text_items(lines: Iterable[str | None], column: str) -> Iterator[Item]:
    for number, line in enumerate(lines, 1):
        if line is None or SURROGATE.search(line):
            yield number, NOT_TEXT if line else TOO_LONG
        else:
            yield number, {column: line.removesuffix("\n")}


def json_items(lines: Iterable[str | None], name: str) -> Iterator[Item]:
    for number, line in enumerate(lines, 1):
        if line is None:
            yield number, TOO_LONG
        elif number == 1 and line.lstrip().startswith(("[", "{\n")):
            raise InputError(f"{name}: JSON, but not one object a line. `jq -c '.[]'` makes that of a list.")
        elif not line.isspace():
            yield number, _json_row(line)


def _json_row(line: str) -> Row | str:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        return f"not JSON ({getattr(error, 'msg', 'nested too deeply, or a number too long')})"
    if not isinstance(row, dict):
        return f"expected an object, found {line.strip()[:60]!r}"
    if SURROGATE.search(line):
        return NOT_TEXT
    if line.count("[") + line.count("{") > _DEPTH_LIMIT and _is_too_deep(row):
        return f"nested more than {_DEPTH_LIMIT} deep"
    if _ESCAPED_SURROGATE.search(line) and SURROGATE.search(json.dumps(row, ensure_ascii=False)):
        return "half of a surrogate pair, which is no character"
    return row


def _is_too_deep(row: Row) -> bool:
    level: list[Any] = [row]
    for _ in range(_DEPTH_LIMIT):
        items = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in level)
        level = [item for item in items if isinstance(item, dict | list)]
    return bool(level)
