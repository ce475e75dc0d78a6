"""Outdoor temperatures that are possible, but not at their place in a series: excursions, and a stuck sensor.

A front or a chinook can bring one jump as large as a fault's, but weather does not jump straight back. Both rules
scale with the series' own habits, so they serve hours and days, a steady climate and a rough one.
"""

import numpy as np

from heatprint.models.compiled import Flags, Floats, Integers, kernel
from heatprint.models.days import DAY

_LEAST_JUMP = 15.0  # [K]
_USUAL_STEPS = 7.0  # A jump is also so many times the median change between readings, nearby and in the whole series.
_NEARBY = 15  # Readings on each side.
_AT_AN_END = 2.0  # An excursion that starts or ends the series has one jump, which must be so many times as large.
_ADJOINS = 3.0  # A change over more than so many of the usual time steps is no jump.
_LONGEST_EXCURSION, _SHORTEST_STUCK = 7 * DAY, 5 * DAY
# A gap that was filled with the last reading stays for bills if it is shorter than half a season, and its value is
# within `_HELD_BEYOND` of the range on either side. To set it aside would cost every bill that it touches.
_LONGEST_HELD, _BESIDE_HELD = 42 * DAY, 14 * DAY
_HELD_BEYOND = 3.0  # [K]
_RUN_PROBABILITY = 1e-9  # Of a stuck run, at the rate at which the rest repeats itself, as whole degrees often do.


@kernel
def false_temperatures(times: Integers, celsius: Floats, offsets: Integers) -> Flags:
    """Of several series, each in order of time. [ms]"""
    found = np.zeros(len(celsius), np.bool_)
    for series in range(len(offsets) - 1):
        first, stop = offsets[series], offsets[series + 1]
        if _may_have_any(times[first:stop], celsius[first:stop]):
            rows = first + np.flatnonzero(np.isfinite(celsius[first:stop]))
            found[rows[_stuck(times[rows], celsius[rows], spares_held=True)]] = True
            rows = rows[~found[rows]]
            found[rows[_excursions(times[rows], celsius[rows])]] = True
    return found


@kernel
def held_days(celsius: Floats, offsets: Integers) -> Flags:
    """Of several meters' daily means, the runs of one value that `false_temperatures` leaves for the sake of bills."""
    found, times = np.zeros(len(celsius), np.bool_), np.arange(np.diff(offsets).max()) * DAY
    for meter in range(len(offsets) - 1):
        first, stop = offsets[meter], offsets[meter + 1]
        if _may_have_any(times, celsius[first:stop]):
            days = np.flatnonzero(np.isfinite(celsius[first:stop]))
            found[first + days[_stuck(times[days], celsius[first + days], spares_held=False)]] = True
    return found


@kernel
def _may_have_any(times: Integers, celsius: Floats) -> bool:
    last, since = np.nan, 0
    for row, value in enumerate(celsius):
        if abs(value - last) > _LEAST_JUMP or (value == last and times[row] - since >= _SHORTEST_STUCK):
            return True
        if not (np.isnan(value) or value == last):
            last, since = value, times[row]
    return False


@kernel
def _stuck(times: Integers, celsius: Floats, spares_held: bool) -> Flags:
    found, first = np.zeros(len(celsius), np.bool_), 0
    repeats = (celsius[1:] == celsius[:-1]).sum()
    for stop in range(1, len(celsius) + 1):
        if stop == len(celsius) or celsius[stop] != celsius[first]:
            own = stop - first - 1
            is_long = times[stop - 1] - times[first] >= _SHORTEST_STUCK
            if is_long and not (spares_held and _is_held(times, celsius, first, stop)):
                found[first:stop] = ((repeats - own + 1) / (len(celsius) - own)) ** own < _RUN_PROBABILITY
            first = stop
    return found


@kernel
def _is_held(times: Integers, celsius: Floats, first: int, stop: int) -> bool:
    """Whether a run of one value is short, and likely weather for its time."""
    since, until = times[first] - _BESIDE_HELD, times[stop - 1] + _BESIDE_HELD
    beside = np.concatenate(
        (celsius[np.searchsorted(times, since) : first], celsius[stop : np.searchsorted(times, until)])
    )
    if times[stop - 1] - times[first] > _LONGEST_HELD or not len(beside):
        return False
    return bool(beside.min() - _HELD_BEYOND <= celsius[first] <= beside.max() + _HELD_BEYOND)


@kernel
def _excursions(times: Integers, celsius: Floats) -> Flags:
    """Runs that are entered and left by a jump, and stay half a jump away from the readings on both sides."""
    size, found = len(celsius), np.zeros(len(celsius), np.bool_)
    if size <= _NEARBY:
        return found
    changes, steps = celsius[1:] - celsius[:-1], times[1:] - times[:-1]
    jumps = np.zeros(size + 1)  # Into each reading, as a multiple of the least that counts.
    least = max(_LEAST_JUMP, _USUAL_STEPS * np.median(np.abs(changes)))
    for at in np.flatnonzero(np.abs(changes) > least):
        nearby = slice(max(at - _NEARBY, 0), at + _NEARBY + 1)
        if steps[at] <= min(_ADJOINS * np.median(steps[nearby]), _LONGEST_EXCURSION):
            jumps[at + 1] = changes[at] / max(least, _USUAL_STEPS * np.median(np.abs(changes[nearby])))
    edges = np.flatnonzero(np.abs(jumps) > 1)
    for first, stop in zip(edges[:-1], edges[1:]):  # noqa: B905, RUF007 (numba has neither)
        sign = np.sign(jumps[first])
        if sign * jumps[stop] < 0 and times[stop] - times[first] <= _LONGEST_EXCURSION and not found[first - 1]:
            beside = max(sign * celsius[first - 1], sign * celsius[stop])
            found[first:stop] = (sign * celsius[first:stop]).min() > beside + _LEAST_JUMP / 2
    for edge in np.flatnonzero(np.abs(jumps) > _AT_AN_END):
        if not (found[edge - 1] or found[edge]):
            is_early = 2 * edge < size
            if (times[edge] - times[0] if is_early else times[-1] - times[edge - 1]) <= _LONGEST_EXCURSION:
                found[(0 if is_early else edge) : (edge if is_early else size)] = True
    return found
