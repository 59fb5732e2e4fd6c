"""The day on which a text was written, from whatever a table or a program holds."""

import datetime
import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from unicodedata import normalize

# As Python, pandas, R and SQL print a missing value.
_EMPTY = ("", "None", "nan", "NaT", "<NA>", "NA", "NaN", "NULL", "null")
_DAY = re.compile(r"(\d{4})(?:(\d\d)(\d\d)| ?[-./년] ?(\d\d?) ?[-./월] ?(\d\d?)(?!\d))")
_MAIL_DATE = re.compile(r"(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d")  # Tue, 05 Mar 2024 14:00


def read_day(given: object) -> datetime.date | None:
    """Read a date, a datetime, text that begins with year, month and day, or a mail's or news feed's date.

    An empty cell gives None.
    """
    text = normalize("NFKC", str(given)).strip()
    if text in _EMPTY:
        return None
    with suppress(ValueError):
        if _MAIL_DATE.match(text):
            return parsedate_to_datetime(text).date()
        if day := _DAY.match(text):
            return datetime.date(*(int(part) for part in day.groups() if part))
    raise ValueError(f"{text[:40]!r} is not a date: write year, month and day, as in 2024-03-05")
