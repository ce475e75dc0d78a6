"""One home's data as arrays. NaN is a value that is not known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heatprint.models.compiled import Floats, Integers
from heatprint.models.homes.hours import daily

Facts = dict[str, float]
"""What was found, by name. What could not be found is absent. `x_spread` is the relative standard error of `x`."""
YEAR_DAYS = 330  # Days of the year that weather or bills must cover to stand for a year.


@dataclass(frozen=True)
class Spans:
    """Bills, or the days of a meter. Days count from 1970, and `end` is exclusive."""

    start: Integers
    end: Integers
    power: Floats
    """The mean over each. [kW]"""

    @property
    def days(self) -> Integers:
        return self.end - self.start


@dataclass(frozen=True)
class Series:
    """Means over hours or days. `heating`, `cooling` and `auxiliary` are the share of the time at full power."""

    indoor: Floats
    outdoor: Floats
    sun: Floats
    """[kW/m²] Zero throughout if it is not known, and so is `wind`."""
    wind: Floats
    """Less its mean. [m/s]"""
    heating: Floats
    cooling: Floats
    auxiliary: Floats
    storing: Floats
    """How fast the indoor temperature rises. [K/h]"""

    @cached_property
    def difference(self) -> Floats:
        return self.indoor - self.outdoor


@dataclass(frozen=True)
class Record:
    """Whole days of hours, from `first_day` since 1970."""

    first_day: int
    hours: Series

    @cached_property
    def days(self) -> Series:
        return Series(*(daily(getattr(self.hours, name)) for name in Series.__dataclass_fields__))

    @cached_property
    def day_of_year(self) -> Integers:
        dates = (self.first_day + np.arange(len(self.days.outdoor))).astype("datetime64[D]")
        return np.asarray(np.minimum((dates - dates.astype("datetime64[Y]")).astype(np.int64), 364))

    @cached_property
    def year(self) -> Floats | None:
        """Weights that turn daily values into a yearly sum, if the weather covers a year."""
        known = np.isfinite(self.days.outdoor)
        count = np.bincount(self.day_of_year[known], minlength=365)
        if (covered := np.count_nonzero(count)) < YEAR_DAYS:
            return None
        return np.asarray(known / np.maximum(count[self.day_of_year], 1) * 365 / covered)

    @cached_property
    def season(self) -> Floats:
        """1 in mid-winter and −1 in mid-summer, in either hemisphere. 0 where the weather cannot tell which."""
        wave, known = np.cos(2 * np.pi * (self.day_of_year - 15) / 365), np.isfinite(self.days.outdoor)
        if known.sum() < 150:
            return np.zeros(len(wave))
        outdoor = self.days.outdoor[known]
        return np.asarray(-wave * np.sign(wave[known] @ (outdoor - outdoor.mean())))

    def yearly(self, per_day: Floats) -> float:
        return np.nan if self.year is None else float(np.nansum(self.year * per_day))

    def over(self, spans: Spans, per_day: Floats) -> tuple[Floats, Floats]:
        """The mean of daily values over each span, and the share of its days that have one."""
        known = np.isfinite(per_day)
        first, stop = (np.clip(day - self.first_day, 0, len(per_day)) for day in (spans.start, spans.end))
        sums, counts = (np.concatenate([[0], np.cumsum(each)]) for each in (np.where(known, per_day, 0), known))
        count = counts[stop] - counts[first]
        return (sums[stop] - sums[first]) / np.where(count > 0, count, np.nan), count / spans.days
