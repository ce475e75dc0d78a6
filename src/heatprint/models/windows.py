"""Windows in time on a fleet's meters, as a fleet of their own."""

from functools import cached_property

import numpy as np

from heatprint.models.compiled import Integers
from heatprint.models.layout import NO_HOURS, Fleet, offsets_of, ranges

_METER_STRIDE = 1 << 20  # More days than any meter has, so that one sorted key holds both meter and day.


class Windows:
    """Finds spans by date. Each search gives a place in the fleet's span arrays, within or just past the meter's."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self._starts = fleet.by_span(np.arange(fleet.size) * _METER_STRIDE) + fleet.start

    def starting(self, meter: Integers, day: Integers | int) -> Integers:
        """The first span that starts on or after a day number."""
        return self._find(self._starts, meter, day)

    def centred(self, meter: Integers, day: Integers | int) -> Integers:
        """The first span whose middle is on or after it."""
        return self._find(self._starts + self.fleet.length // 2, meter, day)

    def ending(self, meter: Integers, day: Integers | int) -> Integers:
        """The first span whose last day is on or after it."""
        return self._find(self._lasts, meter, day)

    def cut(self, meter: Integers, first: Integers, stop: Integers) -> tuple[Fleet, Integers]:
        """A fleet whose meters have the spans `first:stop` and their days, and the places of those spans."""
        fleet, counts = self.fleet, np.maximum(stop - first, 0)
        spans, offsets, some = ranges(first, counts), offsets_of(counts), counts > 0
        start, length = fleet.start[spans], fleet.length[spans]
        lead, days = np.zeros(len(meter), np.int64), np.zeros(len(meter), np.int64)
        lead[some] = fleet.start[first[some]]
        days[some] = np.maximum.reduceat(start + length, offsets[:-1][some]) - lead[some]
        taken = ranges(fleet.day_offsets[meter] + lead, days)
        windows = Fleet(
            offsets_of(days),
            fleet.first_day[meter] + lead,
            fleet.temperature[taken],
            fleet.closed[taken],
            fleet.drivers.take(taken, axis=0),
            offsets,
            start - np.repeat(lead.astype(np.int32), counts),
            length,
            fleet.energy[spans],
            fleet.train[spans],
            fleet.hours[taken] if fleet.is_hourly else fleet.hours,
            fleet.swing[taken] if len(fleet.swing) else fleet.swing,
        )
        return windows, spans

    @cached_property
    def _lasts(self) -> Integers:
        return np.asarray(self._starts + self.fleet.length - 1)

    def _find(self, keys: Integers, meter: Integers, day: Integers | int) -> Integers:
        own_day = np.clip(day - self.fleet.first_day[meter], 0, _METER_STRIDE - 1)
        return np.searchsorted(keys, meter * _METER_STRIDE + own_day)


def meters_of(fleet: Fleet, meters: Integers) -> tuple[Fleet, Integers]:
    """A copy of some of a fleet's meters, and the places of their spans in it."""
    day_counts, span_counts = np.diff(fleet.day_offsets)[meters], np.diff(fleet.span_offsets)[meters]
    days, spans = ranges(fleet.day_offsets[meters], day_counts), ranges(fleet.span_offsets[meters], span_counts)
    taken = fleet._replace(
        day_offsets=offsets_of(day_counts),
        first_day=fleet.first_day[meters],
        span_offsets=offsets_of(span_counts),
        hours=fleet.hours[days] if fleet.is_hourly else NO_HOURS,
        swing=fleet.swing[days] if len(fleet.swing) else fleet.swing,
        **{name: getattr(fleet, name)[days] for name in ("temperature", "closed", "drivers")},
        **{name: getattr(fleet, name)[spans] for name in ("start", "length", "energy", "train")},
    )
    return taken, spans
