"""Long records as short ones, so that a few documents teach as much as their sentences would."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..formats import Record

_LONG = 300  # characters
_BREAK = re.compile(r"(?:[\n\r]|(?<=[가-힣][.?!])\s)\s*+(?=.)")  # no feature looks across one


def cut_records(records: Iterable[Record]) -> Iterator[Record]:
    return (part for record in records for part in cut_record(record))


def cut_record(record: Record) -> Iterator[Record]:
    """Cut a long record after each line or sentence end that is not inside something marked."""
    if len(record.text) <= _LONG:
        yield record
        return
    inside = bytearray(len(record.text))
    for start, end, *_ in (*(record.entities or ()), *(record.words or ())):
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    cuts = [match.end() for match in _BREAK.finditer(record.text) if not inside[match.end()]]
    outside = sorted(record.outside)
    for start, end in zip([0, *cuts], [*cuts, len(record.text)], strict=True):
        near = outside[max(bisect_left(outside, (start,)) - 1, 0) : bisect_left(outside, (end,))]
        yield replace(
            record,
            text=record.text[start:end],
            entities=record.entities and _moved(record.entities, start, end),
            words=record.words and _moved(record.words, start, end),
            outside=tuple((max(a, start) - start, min(b, end) - start) for a, b in near if b > start),
        )


def _moved(spans: Sequence[Any], start: int, end: int) -> list[Any]:
    """Those of the sorted spans that begin in start:end, counted from `start`."""
    own = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
    return [span._replace(start=span.start - start, end=span.end - start) for span in own]
