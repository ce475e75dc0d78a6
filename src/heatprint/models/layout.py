"""A fleet of meters as concatenated arrays plus offsets.

Weather and drivers are known by the day. Energy is known by the *span*: a day for an interval meter, a billing period
for a bill. A model describes days, and its value for a span is the mean over the span's days.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heatprint.models.compiled import Flags, Floats, Integers, Records, kernel

MOST_DRIVERS = 16
YEAR = 365.2425  # [days]
EPOCH_WEEKDAY = 3  # Day number 0, 1 January 1970, was a Thursday.
SOLSTICE = -10  # The day number of one in December.
SATURDAY, SUNDAY = 5, 6  # Weekdays count from Monday.
# Training that covers this part of the year's fortnights, 22 of 26, has seen every season. Our choice.
WHOLE_YEAR = 0.84
_FORTNIGHTS = 26
FEWEST_DAYS, FEWEST_BILLS = 10, 4  # To train on. Our choice.
USE, TEMPERATURE = 0, 1  # The first channels of `Fleet.hours`.
NO_HOURS, NO_SWING = np.empty((0, 0, 24)), np.empty(0)


class Fleet(NamedTuple):
    day_offsets: Integers
    """Meter `m` has the consecutive days `day_offsets[m]:day_offsets[m + 1]`."""
    first_day: Integers
    """The day number of each meter's first day."""
    temperature: Floats
    """Daily mean outdoors, NaN where unknown. [°C]"""
    closed: Flags
    """Public holidays and the site's own closures."""
    drivers: Floats
    """A row a day and a column a driver, NaN where unknown."""
    span_offsets: Integers
    """Meter `m` has the spans `span_offsets[m]:span_offsets[m + 1]`, in order of time."""
    start: NDArray[np.int32]
    """A span's first day, counted from its meter's first."""
    length: NDArray[np.int32]
    """[days]"""
    energy: Floats
    """NaN where there is no usable reading. [kWh]"""
    train: Flags
    """Spans to learn from. Their energy, weather and drivers are all known."""
    hours: Floats = NO_HOURS
    """At hourly resolution, by day, channel and hour: use [kWh], temperature [°C], then any other weather."""
    swing: Floats = NO_SWING
    """The standard deviation of each day's hourly temperatures: 0 or NaN where unknown, and empty without any. [K]"""

    @property
    def is_hourly(self) -> bool:
        return bool(self.hours.shape[1])

    @property
    def size(self) -> int:
        return len(self.first_day)

    def part(self, first: int, stop: int) -> Fleet:
        """A range of the meters, as a view."""
        days, spans = self.day_offsets[first : stop + 1], self.span_offsets[first : stop + 1]
        by_day = (array[days[0] : days[-1]] for array in (self.temperature, self.closed, self.drivers))
        by_span = (array[spans[0] : spans[-1]] for array in (self.start, self.length, self.energy, self.train))
        optional = (array[days[0] : days[-1]] for array in (self.hours, self.swing))
        return Fleet._make((days - days[0], self.first_day[first:stop], *by_day, spans - spans[0], *by_span, *optional))

    def with_spans(self, kept: Flags) -> Fleet:
        """The same days, with only some of the spans."""
        by_span = {name: getattr(self, name)[kept] for name in ("start", "length", "energy", "train")}
        return self._replace(span_offsets=offsets_of(sum_by_meter(kept, self.span_offsets)), **by_span)

    def by_day(self) -> Fleet:
        """The same meters with a span for every day, and no readings."""
        start = ranges(0 * self.first_day, np.diff(self.day_offsets)).astype(np.int32)
        blank = {"energy": np.full(len(start), np.nan), "train": np.zeros(len(start), np.bool_)}
        return self._replace(span_offsets=self.day_offsets, start=start, length=np.ones_like(start), **blank)

    def span_days(self) -> Integers:
        """The places of every span's days in the daily arrays."""
        return ranges(self.by_span(self.day_offsets[:-1]) + self.start, self.length)

    def exports_by_hour(self) -> Flags:
        """The daily spans that have an hour of negative use."""
        return np.asarray((self.hours[self.span_days(), USE] < 0).any(axis=1))

    def by_span[Scalar: np.generic](self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """A value of each meter, repeated for each of its spans."""
        return np.repeat(values, np.diff(self.span_offsets))

    def span_day(self) -> Integers:
        """The day number on which each span starts."""
        return self.by_span(self.first_day) + self.start

    def within(self, first: Integers | int, stop: Integers | int) -> Flags:
        """The spans that lie wholly in a range of day numbers: one for all meters, or each meter's own."""
        low, high = (self.by_span((day - self.first_day).astype(np.int32)) for day in (first, stop))
        return (self.start >= low) & (self.start + self.length <= high)

    def span_means(self, daily: Floats) -> Floats:
        """The mean of a daily value over each span."""
        if len(self.start) == len(daily):
            return daily
        return np.asarray(sum_by_meter(daily[self.span_days()], offsets_of(self.length)) / self.length)


class Meter(NamedTuple):
    """One meter's part of a fleet."""

    first_day: int
    temperature: Floats
    closed: Flags
    drivers: Floats
    start: NDArray[np.int32]
    length: NDArray[np.int32]
    energy: Floats
    train: Flags


class Training(NamedTuple):
    """A meter's training spans."""

    span: Integers
    """Each one's place among the meter's spans."""
    start: NDArray[np.int32]
    length: NDArray[np.int32]
    use: Floats
    """[kWh/day]"""
    weight: Floats
    """Length over mean length."""
    days: int


class Fit(NamedTuple):
    """What fitting any model to a fleet gives."""

    models: Records
    """One a meter, all zeros where there was nothing to train on."""
    held_out: Floats
    """Each training span's prediction by a fit that did not see its block of time. [kWh]"""
    parameters: Floats
    """Each meter's effective number of parameters."""
    drift_sd: Floats
    """The standard deviation of any slow drift that the model followed, and its residuals so hide. [kWh/day]"""


def empty_fit(fleet: Fleet, model: np.dtype[np.void]) -> Fit:
    return Fit(np.zeros(fleet.size, model), np.full(len(fleet.start), np.nan), *np.zeros((2, fleet.size)))


@kernel
def meter_of(fleet: Fleet, index: int) -> Meter:
    a, b = fleet.day_offsets[index], fleet.day_offsets[index + 1]
    c, d = fleet.span_offsets[index], fleet.span_offsets[index + 1]
    return Meter(
        fleet.first_day[index],
        fleet.temperature[a:b],
        fleet.closed[a:b],
        fleet.drivers[a:b],
        fleet.start[c:d],
        fleet.length[c:d],
        fleet.energy[c:d],
        fleet.train[c:d],
    )


@kernel
def training_of(meter: Meter) -> Training:
    count = days = 0
    for span in range(len(meter.train)):
        if meter.train[span]:
            count += 1
            days += meter.length[span]
    spans, start, length = np.empty(count, np.int64), np.empty(count, np.int32), np.empty(count, np.int32)
    use, weight = np.empty(count), np.empty(count)
    row = 0
    for span in range(len(meter.train)):
        if meter.train[span]:
            spans[row], start[row], length[row] = span, meter.start[span], meter.length[span]
            use[row], weight[row] = meter.energy[span] / length[row], length[row] * count / days
            row += 1
    return Training(spans, start, length, use, weight, days)


@kernel
def training_days(training: Training) -> tuple[Integers, Integers]:
    """Every day of the training spans, and the training row that it belongs to."""
    days, rows = np.empty(training.days, np.int64), np.empty(training.days, np.int64)
    at = 0
    for row in range(len(training.start)):
        for day in range(training.start[row], training.start[row] + training.length[row]):
            days[at], rows[at] = day, row
            at += 1
    return days, rows


@kernel
def year_covered(meter: Meter, days: Integers) -> float:
    """The part of the year's fortnights that some days fall in."""
    seen = np.zeros(_FORTNIGHTS)
    for day in days:
        seen[int(np.floor((meter.first_day + day) / YEAR * _FORTNIGHTS)) % _FORTNIGHTS] = 1
    return float(seen.sum() / _FORTNIGHTS)


@kernel
def driver_moments(meter: Meter, days: Integers, driver: int) -> tuple[float, float]:
    """A driver's mean and standard deviation over some days: exactly its value and 0 if it never changes."""
    first = meter.drivers[days[0], driver]
    shift = squares = 0.0
    for day in days:
        shift += (meter.drivers[day, driver] - first) / len(days)
    for day in days:
        squares += (meter.drivers[day, driver] - first - shift) ** 2
    return first + shift, np.sqrt(squares / len(days))


@kernel
def store_held_out(fit: Fit, fleet: Fleet, index: int, training: Training, daily: Floats) -> None:
    """Keep a meter's held-out predictions of its training rows, given in kWh/day."""
    for row, span in enumerate(training.span):
        fit.held_out[fleet.span_offsets[index] + span] = daily[row] * training.length[row]


@kernel
def sum_over_spans(meter: Meter, daily: Floats, floor: float, totals: Floats) -> None:
    """Add up daily values, each no lower than `floor`. One unknown day makes its span unknown."""
    for span in range(len(meter.start)):
        total = 0.0
        for day in range(meter.start[span], meter.start[span] + meter.length[span]):
            total += floor if daily[day] < floor else daily[day]
        totals[span] = total


@kernel
def order_of(values: Floats) -> Integers:
    """The stable sorting order. Kernels share this one, as numba takes seconds to compile a sort."""
    return np.argsort(values, kind="mergesort")


def offsets_of(counts: NDArray[np.integer] | Flags) -> Integers:
    """Where each group starts, then the total."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def ranges(starts: NDArray[np.integer], counts: NDArray[np.integer]) -> Integers:
    """`arange(start, start + count)` for each pair, concatenated."""
    offsets = offsets_of(counts)
    indices: Integers = np.arange(offsets[-1])
    indices += np.repeat(starts - offsets[:-1], counts)
    return indices


def sum_by_meter(values: NDArray[Any], offsets: Integers) -> NDArray[Any]:
    """Each meter's sum of an array that `offsets` divides, 0 for a meter with no elements."""
    filled = np.flatnonzero(np.diff(offsets))
    sums = np.zeros(len(offsets) - 1, np.float64 if values.dtype.kind == "f" else np.int64)
    sums[filled] = np.add.reduceat(values, offsets[filled], dtype=sums.dtype)
    return sums
