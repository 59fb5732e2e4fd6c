"""The day on which a text was written, from whatever a table or a program holds."""

import datetime
import re

_EMPTY = ("", "None", "nan", "NaT", "<NA>")  # as Python, NumPy and pandas print a missing value
_DAY = re.compile(r"(\d{4})(?:(\d\d)(\d\d)|[-./년] ?(\d\d?)[-./월] ?(\d\d?)(?!\d))")


def read_day(given: object) -> datetime.date | None:
    """A date or datetime as it is, or text that begins with year, month and day. None for an empty cell."""
    text = str(given).strip()
    if text in _EMPTY:
        return None
    try:
        year, month, day = (int(part) for part in _DAY.match(text).groups() if part)  # type: ignore[union-attr]
        return datetime.date(year, month, day)
    except (AttributeError, ValueError):
        raise ValueError(
            f"{text[:40]!r} is not a date: write year, month and day, as in 2024-03-05"
        ) from None
