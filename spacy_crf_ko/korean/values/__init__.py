"""What a quantity, date or time says, as numbers and ISO strings. These are rules over plain text."""

import datetime

from .clock_times import read_time
from .dates import read_date, read_offset
from .days import read_day
from .durations import is_length, is_regnal, read_duration
from .passage import Passage, Value
from .quantities import TIME_UNITS, UNITS, read_quantity

__all__ = ["VALUED_LABELS", "Value", "read_day", "read_value"]

VALUED_LABELS = ("QT", "DT", "TI")
_NOT_OF_TIME = UNITS - TIME_UNITS - {"주"}
_LONGEST = 60  # characters; no value is written in more


def read_value(
    text: str, start: int, end: int, label: str, date: datetime.date | None = None
) -> Value | None:
    """The value of the entity `text[start:end]`, or None where it is not certain.

    The words around the entity count too, such as 지난 before a day. `label` is QT, DT, TI or one of
    their kinds. `date` is when the text was written, without which a relative date has no value.
    """
    family = label.partition("_")[0]
    if family not in VALUED_LABELS or end - start > _LONGEST:
        return None
    passage = Passage.of(text, start, end)
    if is_regnal(passage):
        return None
    if family == "QT":
        value = read_quantity(passage)
        is_time = value is None or value.get("unit") in TIME_UNITS
        return _read_temporal(passage, date) if is_time and passage.says_time() else value
    if value := _read_temporal(passage, date):
        return value
    value = read_quantity(passage)  # 10주년, or a quantity with the wrong label
    return value if value and value.get("unit") in _NOT_OF_TIME else None


def _read_temporal(passage: Passage, date: datetime.date | None) -> Value | None:
    passage = passage.with_time_units()
    if clock := read_time(passage):
        time, day = clock
        known_day = time and day and read_date(day, date)
        return {"date": known_day["date"], **time} if time and known_day and len(known_day) == 1 else time
    if (length := read_duration(passage)) and is_length(length):
        return read_offset(length, date)
    return read_date(passage, date)
