"""Readings whose dates look mistyped, and which would take the place of good ones that the store has."""

import numpy as np
import polars as pl

from heatprint.meters.history.days import ENERGY, LENGTH, Days
from heatprint.meters.watch.gaps import BILL_OVERDUE
from heatprint.meters.watch.screening import Given
from heatprint.models.compiled import Flags, Integers
from heatprint.models.layout import YEAR, ranges

# These are our own choices.
_LEAST_RATE = 2 / 3  # A bill that replaces several has at least this part of their daily use. A mistyped one has half.
_MOST_DAYS = 7  # More days than these, a year back, are a correction.


def misdated(days: Days, given: Given) -> Flags:
    """By span."""
    fleet, stored = given.fleet, np.flatnonzero(days.stored[:, LENGTH] > 0)
    found = np.zeros(len(fleet.start), np.bool_)
    if len(stored):
        rows = fleet.by_span(days.origins(fleet, given.meters)) + fleet.start
        found[_stretched(days, given, rows, stored)] = True
        found[_a_year_early(days, given, rows, stored)] = True
    return found


def without(given: Given, spans: Flags) -> Given:
    """Any weather and drivers in their rows are misdated too."""
    if not spans.any():
        return given
    fleet, days = given.fleet, given.fleet.with_spans(spans).span_days()
    blanked = {name: getattr(fleet, name).copy() for name in ("temperature", "drivers", "hours")}
    for values in blanked.values():
        values[days if len(values) else []] = np.nan
    fleet = fleet._replace(energy=np.where(spans, np.nan, fleet.energy), **blanked)
    return given._replace(fleet=fleet, in_file=np.where(spans, 0.0, given.in_file))


def _stretched(days: Days, given: Given, rows: Integers, stored: Integers) -> list[int]:
    """The bills that lie over shorter readings, and have too little energy to replace them or last over a year."""
    fleet, length = given.fleet, days.stored[stored, LENGTH]
    bills = np.flatnonzero(np.isfinite(fleet.energy) & (fleet.length > 1))
    first, stop = np.searchsorted(stored + length // 2, [rows[bills], rows[bills] + fleet.length[bills]])
    is_long = (stop > first) & (fleet.length[bills] > BILL_OVERDUE * np.append(length, 0)[first])
    found = []
    for bill, low, high in zip(bills[is_long], first[is_long], stop[is_long], strict=True):
        energy, lengths = np.nansum(days.stored[stored[low:high], ENERGY]), length[low:high]
        is_redated = len(lengths) == 1 and np.isclose(energy, fleet.energy[bill])
        is_thin = abs(fleet.energy[bill]) / fleet.length[bill] < _LEAST_RATE * abs(energy) / lengths.sum()
        if (is_thin and not is_redated) or fleet.length[bill] > YEAR + lengths.max() / 2:
            found.append(int(bill))
    return found


def _a_year_early(days: Days, given: Given, rows: Integers, stored: Integers) -> Integers:
    """A lone bill or a few days that differ from the store, and with the next year's date would be those now due."""
    fleet, grid = given.fleet, days.grid
    last = stored[np.searchsorted(stored, grid.offsets[given.meters + 1]) - 1]
    due = grid.first_day[given.meters] + last + days.stored[last, LENGTH].astype(np.int64) - grid.offsets[given.meters]
    early = pl.Series(due).cast(pl.Int32).cast(pl.Date).dt.offset_by("-1y").to_physical().to_numpy()

    read = np.flatnonzero(np.isfinite(fleet.energy))
    meter, day, length = fleet.by_span(np.arange(fleet.size))[read], fleet.span_day()[read], fleet.length[read]
    breaks = np.flatnonzero((meter[1:] != meter[:-1]) | (day[1:] != day[:-1] + length[:-1])) + 1
    edges = np.r_[0, breaks, len(read)]
    is_early = (day == early[meter]) & ~np.isin(meter, meter[day == due[meter]])
    run = np.searchsorted(edges, np.flatnonzero(is_early), side="right") - 1
    first, count = edges[run], np.diff(edges)[run]
    is_few = count <= np.where(length[first] > 1, 1, _MOST_DAYS)
    spans = read[ranges(first[is_few], count[is_few])]
    before = stored[np.searchsorted(stored, rows[spans] + fleet.length[spans] // 2, side="right") - 1]
    is_taken = (before <= rows[spans] + fleet.length[spans] // 2) & (before + days.stored[before, LENGTH] > rows[spans])
    return np.asarray(spans[is_taken & ~np.isclose(days.stored[before, ENERGY], fleet.energy[spans])])
