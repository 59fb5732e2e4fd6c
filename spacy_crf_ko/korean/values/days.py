"""The day on which a text was written, from whatever a table or a program holds."""

import datetime
import re
from email.utils import parsedate_to_datetime
from unicodedata import normalize

_EMPTY = (
    "",
    "None",
    "nan",
    "NaT",
    "<NA>",
    "NA",
    "NaN",
    "NULL",
    "null",
)  # as Python, pandas, R and SQL print a missing value
_DAY = re.compile(r"(\d{4})(?:(\d\d)(\d\d)| ?[-./년] ?(\d\d?) ?[-./월] ?(\d\d?)(?!\d))")
_MAIL_DATE = re.compile(
    r"(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d"
)  # Tue, 05 Mar 2024 14:00:00 +0900


def read_day(given: object) -> datetime.date | None:
    """A date or datetime, text that begins with year, month and day, or the date of a mail or news feed.

    An empty cell gives None.
    """
    text = normalize("NFKC", str(given)).strip()
    if text in _EMPTY:
        return None
    try:
        if _MAIL_DATE.match(text):
            return parsedate_to_datetime(text).date()
        year, month, day = (int(part) for part in _DAY.match(text).groups() if part)  # type: ignore[union-attr]
        return datetime.date(year, month, day)
    except (AttributeError, ValueError):
        raise ValueError(
            f"{text[:40]!r} is not a date: write year, month and day, as in 2024-03-05"
        ) from None
