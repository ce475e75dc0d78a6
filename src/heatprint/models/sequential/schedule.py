"""Finding plant that runs in hours when it used to rest, which may add too little to the day for its total to show.

Each hour's residual is split into the day's median residual and the hour's *contrast* with that:

    departure(d, h) = residual(d, h) − median(d) − usual contrast(h)    [kWh]

Working and resting days are kept apart, which makes 48 *slots*. There is an alarm when three hours in a row depart by
more than an allowance on nearly all of the latest days of their type. The usual contrast is a running average of the
days before those, and stands still in the slots of an open change. Each day of the week is also tested alone, against
what is usual for it. The method and its constants are our own.
"""

from typing import NamedTuple

import numpy as np

from heatprint.models.compiled import Floats, Integers, Record, Records, kernel
from heatprint.models.layout import EPOCH_WEEKDAY
from heatprint.models.sequential.records import (
    ENDED,
    EPISODE,
    NONE,
    RESTING,
    RISE,
    RISING,
    RUN,
    SETTLED_DAYS,
    WORKING,
    WORSENED,
    Reading,
    add,
    begin,
    clear,
    finish,
    reset_sums,
)

_KEPT = 12, 6  # The most days of each type that a test may look back on.
_IN_A_WEEK = 5, 2
_WEEKS, _WEEKS_MEMORY = 3, 6.0  # A day of the week must have risen so many times in a row, against so many before.
_EVERY_DAY = 0b1111111  # A bit for each day of the week, from Monday.
_RETURN_WAIT = 14  # A change on some days of the week is over once it has not shown for this long. [days]
_WAIT = 2, 5  # A change may have begun so many days before the first day of each type that shows it.
_MOST_HOURS = 18  # With more changed hours, the rest are too few for a median.
_WINDOW = 3  # [h]
_OUTLIER, _LEAST_NOISE = 3.0, 0.02  # Departures are winsorised at so many times the noise, plus this part of mean use.
_FALLEN = 0.5  # This part of a fall of the whole day is held against its hours.
_RECOVERY = 5.0  # Hours count for at most so many times their contrast, as a return to the model is no rise.
_PART = 0.5  # An hour beside a window is part of its change if it departs by this part as much.
_EXPLAINS = 0.6  # A rise of the whole day is one of schedule if some hours hold this part of it.

SCHEDULE = np.dtype(
    [
        ("change", EPISODE),  # The open one, if any, and the latest day that showed it.
        ("shown", "<i8"),
        # All the rest is by type of day. The latest days, newest first: their numbers, median residuals and hours.
        ("count", "<i8", (2,)),
        ("day", "<i8", (2, max(_KEPT))),
        ("median", "<f8", (2, max(_KEPT))),
        *((name, "<f8", (2, max(_KEPT), 24)) for name in ("contrast", "use")),
        # Running averages of the days before those. The noise is the mean absolute departure. [kWh]
        ("usual_median", "<f8", (2,)),
        *((name, "<f8", (2, 24)) for name in ("usual", "noise")),
        ("weekday", "<f8", (2, 7, 24)),  # The usual departure of each day of the week.
        # The days of the week on which each hour is still changed, and how far. Their mean departure when found, and
        # their part of the sums.
        ("changed", "<i8", (2, 24)),
        ("shift", "<f8", (2, 24)),
        ("first_size", "<f8", (2,)),
        ("part", RUN, (2,)),
        ("returning", RUN, (2,)),
    ]
)


class ScheduleTest(NamedTuple):
    """The test's constants, in pairs for working and resting days. docs/monitor.md says how they were found."""

    days: tuple[int, int] = (9, 3)
    needed: tuple[int, int] = (7, 3)
    """A window must be over its allowance on so many of so many latest days."""
    memory: tuple[float, float] = (40.0, 5.0)
    """That of the running averages, in days of the type."""
    allowance: float = 0.14
    allowance_noise: float = 1.5
    allowance_load: float = 0.3
    """The allowance is the root sum of squares of these parts of mean use, noise and, on working days, the use that is
    expected above base load: occupied hours vary with the occupants."""
    allowance_heating: float = 4.0
    """And of the model's daily error on a heating meter, whose hours follow the weather loosely."""
    allowance_resting: float = 0.2
    """A resting day has risen as a whole if its median is this part of mean use above that of working days."""
    weekday_factor: float = 2.5
    """One day of the week needs this many times the allowance, as it has fewer days to go by."""
    return_days: tuple[int, int] = (5, 3)
    return_size: float = 0.4
    """A change is over after so many days in a row under this part of its first size."""

    def at(self, sensitivity: float) -> ScheduleTest:
        root = sensitivity**0.5
        allowances = {name: value / root for name, value in self._asdict().items() if name.startswith("allowance")}
        return self._replace(**allowances)


@kernel
def remember(state: Record, rest: int, reading: Reading, use: Floats, expected: Floats, test: ScheduleTest) -> None:
    """Put a day first among the latest of its type. The one that makes way goes into the running averages."""
    last, count = test.days[rest] - 1, state.count[rest]
    if count > last:
        weight = 1 / min(count - last + 1.0, test.memory[rest])
        state.usual_median[rest] += weight * (state.median[rest, last] - state.usual_median[rest])
        for hour in range(24):
            limit = _OUTLIER * state.noise[rest, hour] + _LEAST_NOISE * reading.mean / 24
            departure = min(max(_departure(state, rest, last, hour), -limit), limit)
            state.noise[rest, hour] += weight * (abs(departure) - state.noise[rest, hour])
            if _is_changed(state, rest, last, hour):
                state.shift[rest, hour] += departure / test.days[rest]
            else:
                state.usual[rest, hour] += weight * departure
    oldest = _KEPT[rest] - 1
    if count > oldest:
        weight = 1 / min((count - oldest - 1) // _IN_A_WEEK[rest] + 1.0, _WEEKS_MEMORY)
        usual = state.weekday[rest, _weekday(state, rest, oldest)]
        for hour in range(24):
            usual[hour] += weight * (_departure(state, rest, oldest, hour) - usual[hour])
    for age in range(oldest, 0, -1):
        state.day[rest, age], state.median[rest, age] = state.day[rest, age - 1], state.median[rest, age - 1]
        for hour in range(24):
            state.contrast[rest, age, hour] = state.contrast[rest, age - 1, hour]
            state.use[rest, age, hour] = state.use[rest, age - 1, hour]
    state.day[rest, 0] = reading.day
    changed = _changed_today(state, rest)
    median = _median(use - expected - state.usual[rest], changed)
    if rest:  # Plant that runs for most of a resting day takes the median with it.
        working = state.median[WORKING, : _IN_A_WEEK[WORKING]].mean() - state.usual_median[WORKING]
        level = state.usual_median[RESTING] + max(working, 0.0)
        has_risen = median - level > test.allowance_resting * reading.mean / 24
        if has_risen or changed.sum() > _MOST_HOURS:
            median = level
    state.median[rest, 0], state.count[rest] = median, count + 1
    for hour in range(24):
        is_read = np.isfinite(use[hour])  # An hour without a reading is taken as usual.
        state.use[rest, 0, hour] = use[hour] if is_read else expected[hour] + median + state.usual[rest, hour]
        state.contrast[rest, 0, hour] = state.use[rest, 0, hour] - expected[hour] - median


@kernel
def _median(values: Floats, left_out: Integers) -> float:
    """By insertion, as numba takes seconds to compile its own."""
    ordered, count = np.zeros(len(values)), 0
    for hour, value in enumerate(values):
        if np.isfinite(value) and not left_out[hour]:
            at, count = count, count + 1
            while at and ordered[at - 1] > value:
                ordered[at], at = ordered[at - 1], at - 1
            ordered[at] = value
    return float(ordered[max(count - 1, 0) // 2] + ordered[count // 2]) / 2


@kernel
def _weekday(state: Record, rest: int, age: int) -> int:
    return int((state.day[rest, age] + EPOCH_WEEKDAY) % 7)


@kernel
def _is_changed(state: Record, rest: int, age: int, hour: int) -> int:
    return int(state.changed[rest, hour] >> _weekday(state, rest, age) & 1)


@kernel
def _changed_today(state: Record, rest: int) -> Integers:
    """1 for each hour of the latest day that is part of the open change."""
    hours = np.zeros(24, np.int64)
    for hour in range(24):
        hours[hour] = _is_changed(state, rest, 0, hour)
    return hours


@kernel
def _departure(state: Record, rest: int, age: int, hour: int) -> float:
    """Beyond what is usual, and beyond any open change. [kWh]"""
    shift = state.shift[rest, hour] * _is_changed(state, rest, age, hour)
    return float(state.contrast[rest, age, hour] - state.usual[rest, hour] - shift)


@kernel
def _evidence(state: Record, rest: int, age: int, first: int, stop: int) -> float:
    """The mean departure of some hours. They have not risen if it is the rest of the day that fell. [kWh]"""
    total = contrast = 0.0
    for hour in range(first, stop):
        contrast += state.contrast[rest, age, hour % 24]
        total += _departure(state, rest, age, hour % 24)
    fall = min(state.median[rest, age] - state.usual_median[rest], 0.0)
    return float(min(total / (stop - first) + _FALLEN * fall, _RECOVERY * contrast / (stop - first)))


@kernel
def follow(state: Record, rest: int, reading: Reading, test: ScheduleTest, out: Record) -> float:
    """Add the latest day to the open change, or end it. Gives the excess that it accounts for. [kWh]"""
    change, part, back, hours = state.change, state.part[rest], state.returning[rest], _changed_today(state, rest)
    if not hours.any():
        return 0.0
    expected = excess = 0.0
    for hour in range(24):
        over = state.contrast[rest, 0, hour] - state.usual[rest, hour]
        expected, excess = expected + hours[hour] * (state.use[rest, 0, hour] - over), excess + hours[hour] * over
    for sums in (part, back):
        add(sums, 1, expected, excess)
    add(change, 1, expected, excess)
    is_overdue = state.changed[rest].max() < _EVERY_DAY and back.days > 1 and reading.day - state.shown > _RETURN_WAIT
    if excess > test.return_size * state.first_size[rest] * hours.sum() and part.excess > 0:
        clear(back)
        state.shown = reading.day
    elif back.days >= test.return_days[rest] or is_overdue or part.excess <= 0:
        add(change, -back.days, -back.expected, -back.excess)
        state.changed[rest][:], state.shift[rest][:] = 0, 0.0
        if not state.changed.any():
            finish(change, ENDED, state.shown + 1, out)
    return excess


@kernel
def check_schedule(
    state: Record, daily: Record, rest: int, reading: Reading, expected: Floats, test: ScheduleTest, out: Record
) -> None:
    """Look for hours that have risen. `daily` is the state of the tests on whole days."""
    weekdays = _EVERY_DAY
    sizes, ages = _risen(state, rest, reading, expected, test, weekdays)
    if sizes.sum() <= 0 and daily.change.kind == NONE:
        weekdays = 1 << _weekday(state, rest, 0)
        sizes, ages = _risen(state, rest, reading, expected, test, weekdays)
    if sizes.sum() <= 0:
        return
    change, whole, onset = state.change, daily.change, state.day[rest, ages[-1]]
    is_known = whole.kind == RISE and onset - _WAIT[rest] <= whole.raised
    if is_known and (len(ages) * sizes.sum() < _EXPLAINS * whole.excess or change.kind != NONE):
        for hour in range(24):  # They are part of a larger rise, whose alert has their excess.
            (state.shift if _is_changed(state, rest, 0, hour) else state.usual)[rest, hour] += sizes[hour]
        return
    changed = _changed_today(state, rest)
    deepens = 2 * ((sizes > 0) * changed).sum() > changed.sum()  # In most of its hours.
    if change.kind != NONE and onset - change.raised > (SETTLED_DAYS if deepens else _WAIT[rest]):
        _hand_on(state, reading, out)
    if change.kind == NONE:
        begin(change, RISE, onset, reading)
        clear(change)
        change.slots = 0
    if is_known:
        change.raised, whole.kind, daily.shift = whole.raised, NONE, 0.0
        daily.type_shift[:] = 0.0
    if whole.kind == NONE and daily.cusum[RISING] > 0:  # The level has begun to learn the fault.
        daily.level = daily.base[RISING]
    daily.extreme_days, daily.type_cusum[rest] = 0, 0.0
    reset_sums(daily)
    _include(state, rest, sizes, ages, weekdays)


@kernel
def _include(state: Record, rest: int, sizes: Floats, ages: Integers, weekdays: int) -> None:
    """Make some hours' departures on some of the latest days part of the open change."""
    change, part, excess, use = state.change, state.part[rest], len(ages) * sizes.sum(), 0.0
    if not state.changed[rest].any():
        clear(part)
        state.first_size[rest] = sizes.sum() / (sizes > 0).sum()
    for hour in range(24):
        if sizes[hour] > 0:
            known = 0
            for age in ages:
                use, known = use + state.use[rest, age, hour], known + _is_changed(state, rest, age, hour)
            state.changed[rest, hour] |= weekdays
            state.shift[rest, hour] = state.shift[rest, hour] * known / len(ages) + sizes[hour]
    add(part, len(ages), use - excess, excess)
    add(change, len(ages), use - excess, excess)
    clear(state.returning[rest])
    change.onset, state.shown = min(change.onset, state.day[rest, ages[-1]]), state.day[rest, 0]
    for slot in range(48):
        days = state.changed[slot // 24, slot % 24]
        change.slots |= (days > 0) << slot | days << (48 + 7 * (slot // 24))


@kernel
def _hand_on(state: Record, reading: Reading, out: Record) -> None:
    """End the open change as worsened. Its hours go on in the next, with sums that start from nothing."""
    for rest in range(2):
        back = state.returning[rest]
        if state.changed[rest].any():
            add(state.change, -back.days, -back.expected, -back.excess)
        clear(back)
        clear(state.part[rest])
    finish(state.change, WORSENED, reading.stop, out)


@kernel
def _risen(
    state: Record, rest: int, reading: Reading, expected: Floats, test: ScheduleTest, weekdays: int
) -> tuple[Floats, Integers]:
    """Each newly risen hour's mean departure [kWh], and the ages of its days: on every day, or on today's weekday."""
    sizes, base, usual = np.zeros(24), expected.min(), np.zeros(24)
    most, needed, factor = test.days[rest], test.needed[rest], 1.0
    if weekdays != _EVERY_DAY:
        most, needed, factor = _WEEKS, _WEEKS, test.weekday_factor
        for hour in range(24):
            usual[hour] = max(state.weekday[rest, _weekday(state, rest, 0), hour], 0.0)
    ages, found = np.zeros(most, np.int64), 0
    for age in range(min(_KEPT[rest], state.count[rest])):
        if found < most and weekdays >> _weekday(state, rest, age) & 1:
            ages[found], found = age, found + 1
    best, days, size = 0, 0, 0.0
    least = np.hypot(test.allowance * reading.mean, test.allowance_heating * reading.noise * reading.heats) / 24
    for first in range(24):
        noise = load = habit = 0.0
        for hour in range(first, first + _WINDOW):
            noise += state.noise[rest, hour % 24] / _WINDOW
            shift = state.shift[rest, hour % 24] * _is_changed(state, rest, 0, hour % 24)
            load += (rest == WORKING) * (expected[hour % 24] + shift - base) / _WINDOW
            habit += usual[hour % 24] / _WINDOW
        squares = least**2 + (test.allowance_noise * noise) ** 2 + (test.allowance_load * load) ** 2
        allowance = factor * np.sqrt(squares)
        if _evidence(state, rest, 0, first, first + _WINDOW) - habit <= allowance:
            continue
        over, oldest, total = 0, 0, 0.0
        for at in range(found):
            evidence = _evidence(state, rest, ages[at], first, first + _WINDOW) - habit
            if evidence > allowance:
                over, oldest, total = over + 1, at, total + evidence
        if over >= needed and total / (oldest + 1) > size:
            best, days, size = first, oldest + 1, total / (oldest + 1)
    # The change spreads from the middle of the best window, as far as its hours depart.
    for step in (-1, 1):
        hour = (best + _WINDOW // 2) % 24
        for distance in range(24 if days else 0):
            departure = 0.0
            for age in ages[:days]:
                departure += _departure(state, rest, age, hour) / days
            if departure < _PART * size and distance:
                break
            sizes[hour], hour = max(departure, 0.0), (hour + step) % 24
    return sizes, ages[:days]


def still_running(states: Records, test: ScheduleTest) -> Records:
    """Each meter's open change, without the slots of any run of its hours that has been mended while others go on."""
    changes = states["change"].copy()
    for at in np.flatnonzero(changes["kind"] != NONE):
        state, slots = states[at], 0
        for rest in (WORKING, RESTING):
            changed, latest = state["changed"][rest], slice(test.days[rest])
            excess = state["contrast"][rest, latest].mean(axis=0) - state["usual"][rest]
            least = test.return_size * test.allowance * state["use"][rest, latest].mean()
            runs = np.cumsum((changed > 0) & (np.roll(changed, 1) == 0))
            runs = np.where(runs, runs, runs[-1])  # One may pass midnight.
            for run in np.unique(runs[changed > 0]):
                hours = np.flatnonzero((runs == run) & (changed > 0))
                if excess[hours].mean() > least or (changed[hours] != _EVERY_DAY).any():
                    slots |= int((1 << hours).sum()) << 24 * rest
        if slots:
            changes["slots"][at] &= slots | -1 << 48
    return changes


@kernel
def drop(state: Record) -> Floats:
    """Take the changed hours as usual from now on. Gives what they add to a mean day of each type. [kWh]"""
    daily = np.zeros(2)
    for rest in range(2):
        for hour in range(24):
            shift, weekdays = state.shift[rest, hour], state.changed[rest, hour]
            if weekdays == _EVERY_DAY:
                state.usual[rest, hour] += shift
                daily[rest] += shift
            else:
                for day in range(7):
                    state.weekday[rest, day, hour] += shift * (weekdays >> day & 1)
                    daily[rest] += shift * (weekdays >> day & 1) / _IN_A_WEEK[rest]
            state.shift[rest, hour], state.changed[rest, hour] = 0.0, 0
    return daily


@kernel
def join(state: Record, whole: Record) -> None:
    """A rise of whole days that comes soon after one of some hours is the same episode, and takes it over."""
    change = state.change
    if change.kind != NONE and whole.kind == RISE and whole.raised >= change.raised > whole.onset - SETTLED_DAYS:
        whole.excess += change.excess
        whole.onset, whole.raised, change.kind = min(whole.onset, change.onset), change.raised, NONE
        drop(state)
