"""Spans of whole days, and the hours of a working week, as users write them."""

import calendar
import datetime as dt
import re
from dataclasses import dataclass
from typing import Self

from heatprint.core.errors import bad_option
from heatprint.core.options import When

EPOCH = dt.date(1970, 1, 1)
USUAL_HOURS = "Mon-Fri 08-18"

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = f"({'|'.join(_WEEKDAYS)})[a-z]*"


def day_number(day: dt.date) -> int:
    """Days since 1 January 1970, which is how kernels and polars hold a date."""
    return (day - EPOCH).days


@dataclass(frozen=True)
class Period:
    """From `first` to `last`, both included. The defaults leave an end open."""

    first: dt.date = dt.date.min
    last: dt.date = dt.date.max

    @classmethod
    def parse(cls, given: When, option: str) -> Self:
        """A year, a month or a day, or two of those as a pair or as `FIRST..LAST`. `option` names it in an error."""
        ends = given if isinstance(given, tuple | list) else given.split("..") if isinstance(given, str) else [given]
        try:
            if len(ends) == 1 and not isinstance(given, tuple | list) and str(given).strip():
                ends = [*ends, *ends]
            opening, closing = ends
            period = cls(cls._of(opening).first, cls._of(closing).last)
        except ValueError:
            how = "Write 2023, 2023-01..2023-06 or 2023-01-01..2023-12-31; either end may be left out."
            raise bad_option(option, f'"{given}" is not a period. {how}') from None
        if period.last < period.first:
            raise bad_option(option, f"{period} ends before it starts. Put the earlier date first.")
        return period

    @classmethod
    def _of(cls, given: object) -> Self:
        """The days of one year, month or date. Nothing stands for all time."""
        if isinstance(given, dt.date) and given != given:  # pandas's NaT, the one date that differs from itself.
            return cls()
        if isinstance(given, dt.date):
            day = dt.date(given.year, given.month, given.day)
            return cls(day, day)
        if given is None or not (text := str(given).strip()):
            return cls()
        if whole := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
            year, first, last = int(whole[1]), int(whole[2] or 1), int(whole[2] or 12)
            return cls(dt.date(year, first, 1), dt.date(year, last, calendar.monthrange(year, last)[1]))
        return cls._of(dt.date.fromisoformat(text))

    @property
    def day_numbers(self) -> tuple[int, int]:
        """The first day, and the one after the last."""
        return day_number(self.first), day_number(self.last) + 1

    @property
    def rest(self) -> Period:
        """All the time before it, or after it if it has no start."""
        if self.first > dt.date.min:
            return Period(last=self.first - dt.timedelta(1))
        return self if self.last == dt.date.max else Period(self.last + dt.timedelta(1))

    def __str__(self) -> str:
        return f"{'' if self.first == dt.date.min else self.first}..{'' if self.last == dt.date.max else self.last}"


@dataclass(frozen=True)
class WorkingHours:
    """When a building is meant to be in use."""

    weekdays: tuple[int, ...]
    """0 is Monday."""
    first: int
    stop: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `Mon-Fri 08-18`, `Sun-Thu 7:00-16:00`, or hours alone for Monday to Friday."""
        pattern = rf"(?:{_WEEKDAY} ?- ?{_WEEKDAY},? +)?(\d\d?)(?::00)? ?- ?(\d\d?)(?::00)?"
        found = re.fullmatch(pattern, text.strip().lower())
        if not found or not int(found[3]) < int(found[4]) <= 24:
            why = f'"{text}" is not days and whole hours within a day, as in "{USUAL_HOURS}".'
            raise bad_option("working_hours", why)
        first, last = _WEEKDAYS.index(found[1] or "mon"), _WEEKDAYS.index(found[2] or "fri")
        return cls(tuple((first + k) % 7 for k in range((last - first) % 7 + 1)), int(found[3]), int(found[4]))

    def __str__(self) -> str:
        first, last = (_WEEKDAYS[self.weekdays[end]].title() for end in (0, -1))
        return f"{first} to {last}, {self.first:02}:00 to {self.stop:02}:00"
