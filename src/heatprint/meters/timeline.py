"""Rows in time as series of local days."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from heatprint.core.clock import to_zone
from heatprint.core.columns import TIMESTAMP, UTC_OFFSET
from heatprint.core.periods import EPOCH
from heatprint.models.compiled import Floats, Integers, Records
from heatprint.models.days import DAY, HOUR, ClockChanges, Grid, Timestamps, time_order, to_days
from heatprint.models.hourly.gridding import to_hours
from heatprint.models.layout import offsets_of, ranges

# Without a zone, a day may be a clock change if it is one in North America, Europe or Australia.
_LIKELY_ZONES = ("America/New_York", "Europe/Berlin", "Australia/Sydney")


@dataclass(frozen=True)
class Timeline:
    """The rows of several series, sorted by series and by the local clock."""

    table: pl.DataFrame
    order: Integers | None
    """What sorts the table's rows, or None where they are in order."""
    stamps: Timestamps
    zones: pl.Series
    """Each series' time zone, or null."""

    @classmethod
    def of(cls, table: pl.DataFrame, series: Integers, zones: pl.Series) -> Self:
        """`series` gives each row's series, as a place in `zones`."""
        clock = _local_clock(table, series, zones) if UTC_OFFSET in table.columns else table.select(TIMESTAMP)
        wall = _writable(clock[TIMESTAMP].dt.epoch("ms"))
        order, offsets = time_order(series, wall, len(zones))
        moved = order if np.any(order[1:] < order[:-1]) else None
        stated = _writable(clock[UTC_OFFSET].fill_null(0))[order] if clock.width > 1 else np.empty(0, np.int16)
        return cls(table, moved, Timestamps(offsets, wall if moved is None else wall[order], stated), zones)

    @cached_property
    def extent(self) -> tuple[Integers, Integers]:
        """Each series' first day and the day after its last, as day numbers."""
        offsets, wall = self.stamps.offsets, self.stamps.wall
        return wall[offsets[:-1]] // DAY, wall[offsets[1:] - 1] // DAY + 1

    def column(self, name: str) -> Floats:
        """A copy of a column, in sorted order."""
        values = _writable(self.table[name])
        return values if self.order is None else values[self.order]

    def daily(self, values: Floats, grid: Grid, *, total: bool) -> tuple[Floats, Floats, Records]:
        """Sorted values as each day's total or mean, on a grid that covers each series or leaves it out."""
        return to_days(self.stamps, values, grid, self._clock_changes, total=total)

    @property
    def is_within_days(self) -> bool:
        """Whether any series has two rows on one day."""
        days = self.stamps.wall // DAY
        return bool((days[1:] == days[:-1]).any())

    def swing(self, values: Floats, grid: Grid) -> Floats:
        """The standard deviation of each day's values, to a hundredth."""
        mean, square = (self.daily(each, grid, total=False)[0] for each in (values, values**2))
        return np.asarray(np.sqrt((square - mean**2).clip(0)).round(2))

    def hourly(self, values: Floats, grid: Grid, *, total: bool) -> Floats:
        """The same by day and hour."""
        return to_hours(self.stamps, values, grid, self._clock_changes, total=total)

    @cached_property
    def _clock_changes(self) -> ClockChanges:
        first, stop = int(self.extent[0].min()), int(self.extent[1].max())
        names = self.zones.unique(maintain_order=True).to_list()
        shifts = np.zeros((len(names), stop - first), np.int8)
        if (self.stamps.wall % DAY).any():
            for row, name in enumerate(names):
                for zone in [name] if name else _LIKELY_ZONES:
                    shifts[row] |= _shifts(zone, first, stop)
        return ClockChanges(np.array([names.index(zone) for zone in self.zones], np.int64), first, shifts)


def grid_of(first: Integers, stop: Integers) -> Grid:
    return Grid(offsets_of(stop - first), first)


def day_numbers(grid: Grid) -> Integers:
    return ranges(grid.first_day, np.diff(grid.offsets))


def transfer(values: Floats, source: Grid, series: Integers, target: Grid, out: Floats) -> None:
    """Copy into each of the target's series the days that it shares with its series of the source (-1 for none)."""
    first = np.maximum(source.first_day[series], target.first_day)
    stop = np.minimum((source.first_day + np.diff(source.offsets))[series], target.first_day + np.diff(target.offsets))
    counts = np.maximum(stop - first, 0) * (series >= 0)
    taken = ranges(source.offsets[:-1][series] + first - source.first_day[series], counts)
    out[ranges(target.offsets[:-1] + first - target.first_day, counts)] = values[taken]


def _writable(column: pl.Series) -> np.ndarray:
    """numba would compile each kernel a second time for read-only arrays."""
    return column.to_numpy(writable=True)


def _local_clock(table: pl.DataFrame, series: Integers, zones: pl.Series) -> pl.DataFrame:
    clock = table.select(TIMESTAMP, UTC_OFFSET, series=pl.Series(series), zone=zones.gather(series)).with_row_index()
    parts = clock.partition_by("zone", as_dict=True)
    clock = pl.concat(to_zone(part, str(zone)) if zone else part for (zone,), part in parts.items()).sort("index")
    # A day's reading that starts at 23:00, as local midnight does in UTC, belongs to the date that it mostly covers.
    is_daily = pl.col(TIMESTAMP).unique().sort().diff().median().over("series") >= dt.timedelta(hours=20)
    middle = (pl.col(TIMESTAMP) + pl.duration(milliseconds=12 * HOUR - 1, time_unit="ms")).dt.truncate("1d")
    stamps = pl.when(is_daily & pl.col(UTC_OFFSET).is_not_null()).then(middle).otherwise(TIMESTAMP)
    return clock.select(stamps.alias(TIMESTAMP), UTC_OFFSET)


def _shifts(zone: str, first: int, stop: int) -> np.ndarray:
    """1 on each day that a zone's clocks go forward, and -1 where they go back."""
    midnight, clock = dt.datetime.combine(EPOCH, dt.time()), ZoneInfo(zone)
    offsets = [clock.utcoffset(midnight + dt.timedelta(day)) for day in range(first, stop + 1)]
    return np.sign(np.diff(np.array(offsets, "timedelta64[s]").astype(np.int64))).astype(np.int8)
