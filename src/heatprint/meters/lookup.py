"""Weather and drivers from tables of their own, laid on each meter's days."""

import datetime as dt
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from heatprint.core.columns import END, METER, OUTDOOR, STATION, TIMESTAMP, TIMEZONE, UTC_OFFSET
from heatprint.meters.roster import codes_of, match
from heatprint.meters.screening.rows import stray_in
from heatprint.meters.timeline import Timeline, grid_of, transfer
from heatprint.models.compiled import Floats, Integers
from heatprint.models.days import DAY, HOUR, Grid
from heatprint.models.layout import NO_SWING
from heatprint.readers.dataset import Anywhere

_A_ROW_MISSING = 1.5  # Of the usual step: a longer one has a gap in it.
_COARSE = dt.timedelta(days=6)  # Rows this far apart stand for weeks or months.


class Lookup:
    """A table in time that is shared by all meters, or keyed by meter, station or site."""

    def __init__(self, table: pl.DataFrame, roster: pl.DataFrame, option: str, anywhere: Anywhere) -> None:
        if METER not in table.columns:
            table = table.with_columns(pl.lit("").alias(METER))
        self.conflicts = 0
        """The most rows of any column so far that gave different values for one time."""
        self._table = table = _by_day_where_coarse(table)
        keys, codes = codes_of(table[METER])
        series = match(roster, keys, option, anywhere)
        if STATION in table.columns and table.height:
            is_its = roster[STATION] == table[STATION][0]
            if anywhere(f"a meter has the station of {option}", is_its.any()):
                series = np.where(is_its.fill_null(True).to_numpy(), series, -1)
        # A day is a different span of instants in each time zone, so the table is cut into days once for each.
        self._parts = [
            (
                Timeline.of(table, codes, pl.repeat(zone, len(keys), dtype=pl.String, eager=True)),
                np.where(roster[TIMEZONE].eq_missing(zone).to_numpy(), series, -1),
            )
            for zone in roster[TIMEZONE].unique()
        ]

    @property
    def is_coarse(self) -> bool:
        """Whether any row stood for more than a day."""
        return "_days" in self._table.columns

    def stop_days(self) -> Integers:
        """For each meter, the day after the table's last."""
        stops = [
            np.where(series >= 0, timeline.extent[1][series], np.iinfo(np.int32).min)
            for timeline, series in self._parts
        ]
        return np.asarray(np.max(stops, axis=0))

    def ends(self) -> Integers:
        """For each meter, the local time up to which the table's last row holds, at most a day. [ms since 1970]"""
        ends = []
        for timeline, series in self._parts:
            offsets, wall, _ = timeline.stamps
            last, before = wall[offsets[1:] - 1], wall[np.maximum(offsets[1:] - 2, offsets[:-1])]
            ends.append(
                np.where(series >= 0, (last + np.where(last > before, last - before, DAY).clip(HOUR, DAY))[series], 0)
            )
        return np.asarray(np.max(ends, axis=0))

    def daily(self, name: str, grid: Grid, *, total: bool) -> Floats:
        """A column's total or mean on each of the meters' days."""
        out = np.full(grid.offsets[-1], np.nan)
        for timeline, series in self._parts:
            source, values = grid_of(*timeline.extent), timeline.column(name)
            if total and self.is_coarse:
                values = values / timeline.column("_days")
            daily, _, tally = timeline.daily(values, source, total=total)
            self.conflicts = max(self.conflicts, int(tally["conflicts"].sum()))
            transfer(daily, source, series, grid, out)
        return out

    def swing(self, grid: Grid) -> Floats:
        """That of a `Fleet`."""
        if not self._parts[0][0].is_within_days:
            return NO_SWING
        out = np.full(grid.offsets[-1], np.nan)
        for timeline, series in self._parts:
            source = grid_of(*timeline.extent)
            transfer(timeline.swing(timeline.column(OUTDOOR), source), source, series, grid, out)
        return out

    def hourly(self, name: str, grid: Grid) -> Floats:
        """A column's mean in each hour of the meters' days."""
        out = np.full((grid.offsets[-1], 24), np.nan)
        for timeline, series in self._parts:
            source = grid_of(*timeline.extent)
            transfer(timeline.hourly(timeline.column(name), source, total=False), source, series, grid, out)
        return out


def days_covered(table: pl.DataFrame | None) -> pl.Series:
    """The midnights from a table's first day to its last, where a row may stand for a week or a month."""
    assert table is not None
    table = table.filter(~stray_in(table))
    keyed = table if METER in table.columns else table.with_columns(pl.lit("").alias(METER))
    day = pl.col(TIMESTAMP).dt.truncate("1d")
    return _by_day_where_coarse(keyed).select(pl.datetime_range(day.min(), day.max(), "1d", time_unit="ms")).to_series()


def _by_day_where_coarse(table: pl.DataFrame) -> pl.DataFrame:
    """Rows that stand for a week or a month, repeated on each of its days, with the number of those as `_days`."""
    first, last = pl.col(TIMESTAMP).min(), pl.col(TIMESTAMP).max()
    sparse = table.group_by(METER).agg(sparse=last - first > (pl.len() - 1) * _COARSE).filter("sparse")
    if END not in table.columns and sparse.is_empty():
        return table
    table = table.drop(UTC_OFFSET, strict=False).unique().sort(METER, TIMESTAMP)
    date = pl.col(TIMESTAMP).dt.date()
    if END in table.columns:
        start, stop = date, pl.max_horizontal(pl.col(END).cast(pl.Date), date + pl.duration(days=1))
    else:
        step = date.diff().dt.total_days().median().over(METER).fill_null(1).cast(pl.Int64)
        # Monthly figures dated on a month's first or last day are that month's, and a missing month stays missing.
        monthly = (step.is_between(28, 31) & ((date.dt.day() == 1) | (date == date.dt.month_end()))).all().over(METER)
        start = pl.when(monthly).then(date.dt.month_start()).otherwise(date)
        following = date.shift(-1).over(METER)
        stop = (
            pl.when(monthly)
            .then(date.dt.month_start().dt.offset_by("1mo"))
            .when(step < _COARSE.days)
            .then(date + pl.duration(days=1))
            .when((following - date).dt.total_days().is_between(1, _A_ROW_MISSING * step))
            .then(following)
            .otherwise(date + pl.duration(days=step))
        )
    table = table.with_columns(_start=start, _stop=stop).with_columns(
        _days=(pl.col("_stop") - pl.col("_start")).dt.total_days().cast(pl.Float64)
    )
    days = pl.datetime_ranges("_start", "_stop", "1d", closed="left", time_unit="ms")
    stamps = pl.when(pl.col("_days") > 1).then(days).otherwise(pl.concat_list(TIMESTAMP))
    return table.with_columns(stamps.alias(TIMESTAMP)).explode(TIMESTAMP).drop("_start", "_stop")


class Layered:
    """A column from the first of several tables that knows it at each time."""

    def __init__(self, *holders: Any) -> None:
        self._holders = holders

    def daily(self, name: str, grid: Grid, *, total: bool) -> Floats:
        return reduce(_or_else, (holder.daily(name, grid, total=total) for holder in self._holders))

    def hourly(self, name: str, grid: Grid) -> Floats:
        return reduce(_or_else, (holder.hourly(name, grid) for holder in self._holders))


def _or_else(first: Floats, second: Floats) -> Floats:
    return np.where(np.isnan(first), second, first)
