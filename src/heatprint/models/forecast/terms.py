"""What was known at each origin about each later reading. Nothing here looks past its origin, but for the weather."""

from typing import NamedTuple

import numpy as np

from heatprint.models.compiled import Floats, Integers, kernel

# How many days like it each running mean remembers, and how many hours each mean of recent surprises does.
_MEMORY, _SHORT, _LONG, _BY_WEEKDAY = 4.0, 1.5, 15.0, 4.0
_RECENT_HOURS = (1.0, 3.0, 14.0, 72.0)
_HEATING_C, _COOLING_C = (8.0, 15.0), (15.0, 22.0)


class Series(NamedTuple):
    use: Floats
    """NaN where unknown, as it is from the last origin on. [kWh]"""
    temperature: Floats
    others: list[Floats]
    """Further inputs that are known ahead."""
    weekday: Integers
    """A closed day counts as a Sunday."""


class Terms(NamedTuple):
    """Each by lead and origin."""

    x: Floats
    """With the terms between the two."""
    usual: Floats
    """The running mean of that time of day on such days, from which a forecast departs. [kWh]"""
    scale: Floats
    """The size of recent surprises, with which errors grow. [kWh]"""
    last_week: Floats
    """The latest reading at the same time of the week. [kWh]"""
    sequence: tuple[int, ...]
    """The terms that are surprises of the recent past, oldest first."""


def terms_of(series: Series, origins: Integers, leads: int) -> Terms:
    """`origins` are the places, in the flattened readings, of the first that each forecast is for."""
    use, slots = series.use, series.use.shape[1]
    target = origins + np.arange(leads)[:, None]
    day, slot = np.divmod(target, slots)
    latest = (origins - 1 - slot) // slots  # The last day whose reading at this time was known.
    rest, every = (series.weekday >= 5).astype(np.int64), np.zeros(len(use), np.int64)
    days = np.arange(len(use))

    def usual(values: Floats, kinds: Integers, memory: float) -> tuple[Floats, Floats]:
        """The running mean for each target, and every value's surprise at the one before it."""
        means = _running(values, kinds, memory)
        return means[latest + 1, kinds[day], slot], values - means[days, kinds]

    def recent(values: Floats, hours: float) -> Floats:
        flat = values.reshape(-1, 1)
        return np.broadcast_to(
            _running(flat, np.zeros(len(flat), np.int64), max(hours * slots / 24, 1))[origins, 0, 0], day.shape
        )

    base, surprise = usual(use, rest, _MEMORY)
    weekly, weekly_surprise = usual(use, series.weekday, _BY_WEEKDAY)
    size = np.abs(base) / (recent(np.abs(use), 24) + np.abs(base) + 1e-300)  # A half at the recent mean.
    alike, working = rest[day] == rest[latest], rest[day] == 0
    x = [recent(surprise, hours) for hours in _RECENT_HOURS[::-1]]
    sequence = tuple(range(len(x)))
    x += [
        weekly - base,
        *(
            usual(use, kinds, memory)[0] - base
            for kinds, memory in ((rest, _SHORT), (rest, _LONG), (series.weekday, 1))
        ),
        usual(use, every, 1)[0] - base,
        surprise[latest, slot],
        surprise[latest, slot] * alike,
        *(recent(surprise, hours) * (size - 0.5) for hours in _RECENT_HOURS[1:3]),
        *(recent(surprise, hours) * alike for hours in _RECENT_HOURS[1:3]),
        recent(weekly_surprise, _RECENT_HOURS[2]),
        recent(use, 1) - base,
    ]
    if slots > 1:  # Schedules shift, and the hour before tells of this one's level.
        before = np.append(np.nan, surprise)[:-1].reshape(surprise.shape)
        x.append(usual((before + surprise) / 2, rest, _SHORT)[0])
    air = series.temperature
    felt = _running(air.reshape(-1, 1), np.zeros(air.size, np.int64), max(slots / 2, 2))[1:].reshape(air.shape)
    for values in (
        *(np.maximum(knot - each, 0) for each in (air, felt) for knot in _HEATING_C),
        *(np.maximum(each - knot, 0) for each in (air, felt) for knot in _COOLING_C),
        *series.others,
    ):
        before, its_surprise = usual(values, rest, _MEMORY)
        change = values[day, slot] - before
        x += [change * size, change * working, recent(its_surprise, _RECENT_HOURS[2])]
    errors = np.abs(surprise)
    scale = usual(errors, rest, _LONG)[0] + recent(errors, 24) + recent(errors, 24 * 28) / 2
    floor = 1e-3 * recent(np.abs(use), 24 * 28) + 1e-12
    weeks = -(-(target - origins + 1) // (7 * slots))
    then = target - 7 * slots * weeks
    last_week = np.where(then >= 0, use.ravel()[then.clip(0)], np.nan)
    return Terms(np.nan_to_num(np.stack(x, axis=1), copy=False), base, np.fmax(scale, floor), last_week, sequence)


@kernel
def _running(values: Floats, kinds: Integers, memory: float) -> Floats:
    """Before each day and after the last: each kind's running mean in each slot, or any kind's until it has one."""
    out = np.full((len(values) + 1, kinds.max() + 1, values.shape[1]), np.nan)
    counts = np.zeros(out.shape[1:])
    for day, own in enumerate(kinds):
        for kind in range(out.shape[1]):
            for slot in range(values.shape[1]):
                mean, value = out[day, kind, slot], values[day, slot]
                if not np.isnan(value):
                    if not counts[kind, slot]:
                        mean = value
                    if kind == own:
                        counts[kind, slot] = min(counts[kind, slot] + 1, memory)
                        mean += (value - mean) / counts[kind, slot]
                out[day + 1, kind, slot] = mean
    return out
