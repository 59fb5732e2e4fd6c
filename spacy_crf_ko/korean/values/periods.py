"""Stretches of the calendar, and arithmetic on them."""

from calendar import monthrange
from datetime import date, timedelta
from typing import NamedTuple

YEAR, MONTH, WEEK, DAY = range(4)  # from coarse to fine


class Period(NamedTuple):
    """The days from `first` to `last`, which the text gives to the precision `unit`."""

    first: date
    last: date
    unit: int

    @classmethod
    def around(cls, day: date, unit: int, shift: int = 0) -> "Period":
        """The year, month, week or day that holds `day`, or the one `shift` later. Weeks begin on Monday."""
        if unit == YEAR:
            return cls.of_years(day.year + shift, 1)
        if unit == MONTH:
            year, month = divmod(day.year * 12 + day.month - 1 + shift, 12)
            return cls.of_months(year, month + 1, 1)
        first = day + timedelta(7 * shift - day.weekday() if unit == WEEK else shift)
        return cls(first, first + timedelta(6 if unit == WEEK else 0), unit)

    @classmethod
    def of_years(cls, year: int, count: int) -> "Period":
        return cls(date(year, 1, 1), date(year + count - 1, 12, 31), YEAR)

    @classmethod
    def of_months(cls, year: int, month: int, count: int) -> "Period":
        first, last = date(year, month, 1), month + count - 1
        return cls(first, date(year, last, monthrange(year, last)[1]), MONTH)

    def iso(self) -> tuple[str, str]:
        """Both ends, no more precise than `unit`."""
        length = {YEAR: 4, MONTH: 7}.get(self.unit)
        return self.first.isoformat()[:length], self.last.isoformat()[:length]

    def days_from(self, day: date) -> int:
        return max((self.first - day).days, (day - self.last).days, 0)
