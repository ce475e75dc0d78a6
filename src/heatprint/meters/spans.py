"""Readings or bills as spans of days with one usable energy each, and a count of what that took."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from heatprint.core.columns import END, ENERGY, FLOW, METER, OUTDOOR, READ_LATE, START, TIMEZONE
from heatprint.core.findings import Finding
from heatprint.core.periods import day_number
from heatprint.meters.screening.account import CATCH_UP, Account, energy_by_meter
from heatprint.meters.screening.rows import Silence, screen_within_days, spread_late_reads, stray_rows, without_rows
from heatprint.meters.screening.weather import blank_false_temperatures
from heatprint.meters.timeline import Timeline
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.days import COUNTS, DAY, Grid, Timestamps
from heatprint.models.layout import NO_SWING, offsets_of, ranges, sum_by_meter

# Negative readings are real if a meter has this many different ones, making up this part of all its readings.
_NET_VALUES, _NET_SHARE = 3, 0.02
_SPARSE_DAYS = 5  # A meter whose readings are never closer than this has no daily readings.
# A run that adds to a store may bring any day of a long history, so only the store can tell nearer strays. [days]
_STORED_APART = 20 * 365


@dataclass(frozen=True)
class Spans:
    """The span fields of a `Fleet`, and each meter's counts of what was set aside or mended."""

    offsets: Integers
    start: np.ndarray
    length: np.ndarray
    energy: Floats
    given: Flags
    """Whether the input had a row for the span."""
    counts: Mapping[str, np.ndarray]
    in_file: Floats
    """The energy of the span's rows that are still in use. `energy` may be scaled up from it, or blank."""
    silences: Sequence[Silence] = ()


class Source(Protocol):
    """Readings or bills, without the rows whose dates are stray."""

    undated: Flags
    """The meters that have no other rows."""
    findings: Sequence[Finding]
    """Of the other columns that have been asked for."""

    @property
    def extent(self) -> tuple[Integers, Integers]:
        """Each meter's first day and the day after its last."""

    def spans(self, grid: Grid) -> Spans: ...

    def daily(self, name: str, grid: Grid, *, total: bool) -> Floats:
        """Another of the table's columns by the day."""


class Readings:
    """Interval readings, summed to local days. Every day of the grid is a span."""

    findings: Sequence[Finding]

    def __init__(self, table: pl.DataFrame, meter: Integers, account: Account, *, as_known: bool) -> None:
        if READ_LATE in table.columns:
            table = table.with_columns(pl.col(READ_LATE).fill_null(False))
        timeline, self._account = Timeline.of(table, meter, account.roster[TIMEZONE]), account
        energy, self.undated = timeline.column(ENERGY), np.zeros(account.roster.height, np.bool_)
        offsets, wall, _ = timeline.stamps
        account.in_file = energy_by_meter(energy, offsets)
        if (stray := stray_rows(wall, None, energy, offsets, account, _STORED_APART * as_known)).any():
            timeline, self.undated = without_rows(timeline, stray)
            energy = timeline.column(ENERGY)
            energy[timeline.stamps.offsets[:-1][self.undated]] = np.nan
        self._timeline, self._energy = timeline, energy
        self._negatives = np.zeros_like(self.undated, np.int64)
        self._silences, self.findings = [], ()
        is_late = timeline.column(READ_LATE) > 0 if READ_LATE in table.columns else np.zeros(0, np.bool_)
        if as_known and is_late.any():  # In a watch, no energy moves to an earlier day.
            account.add(CATCH_UP, energy_by_meter(energy * is_late, timeline.stamps.offsets))
            energy[is_late] = np.nan
        self.last_times = _last_times(timeline.stamps, energy)
        if not as_known:
            self._negatives = _set_aside_negatives(energy, timeline.stamps.offsets, account)
            self._silences = spread_late_reads(timeline.stamps, energy, is_late)
            self._silences += screen_within_days(timeline.stamps, energy, account)

    @property
    def extent(self) -> tuple[Integers, Integers]:
        return self._timeline.extent

    def spans(self, grid: Grid) -> Spans:
        offsets, wall, _ = self._timeline.stamps
        energy, in_file, tally = self._timeline.daily(self._energy, grid, total=True)
        days, rows = np.diff(grid.offsets), np.diff(offsets)
        self._account.add("repeats", tally["repeated"])
        for reason, meters in (("conflicts", tally["conflicts"] > 0), ("no_model", days == 0)):
            if meters.any():
                rest = energy_by_meter(self._energy, offsets) - sum_by_meter(in_file, grid.offsets) - tally["repeated"]
                self._account.add(reason, rest * meters)

        day = wall // DAY + np.repeat(grid.offsets[:-1] - grid.first_day, rows)
        given = np.zeros(len(energy), np.bool_)
        given[day if days.all() else day[np.repeat(days > 0, rows)]] = True
        close = np.zeros(len(energy), np.bool_)
        for lag in range(1, _SPARSE_DAYS):
            close[:-lag] |= given[:-lag] & given[lag:]
        close[
            ranges(np.maximum(grid.offsets[1:] - _SPARSE_DAYS, grid.offsets[:-1]), np.minimum(days, _SPARSE_DAYS))
        ] = False
        sparse = (sum_by_meter(close, grid.offsets) == 0) & (sum_by_meter(given, grid.offsets) > _SPARSE_DAYS)

        counts = {name: tally[name] for name in COUNTS} | {"negatives": self._negatives, "sparse": sparse}
        start = ranges(np.zeros_like(days), days).astype(np.int32)
        return Spans(
            grid.offsets,
            start,
            np.ones_like(start),
            energy,
            given,
            counts,
            in_file,
            [each for each in self._silences if days[each.meter]],
        )

    def daily(self, name: str, grid: Grid, *, total: bool) -> Floats:
        return self._timeline.daily(self._column(name), grid, total=total)[0]

    def swing(self, grid: Grid) -> Floats:
        """That of a `Fleet`."""
        return self._timeline.swing(self._temperatures, grid) if self._timeline.is_within_days else NO_SWING

    def _column(self, name: str) -> Floats:
        return self._temperatures if name == OUTDOOR else self._timeline.column(name)

    @cached_property
    def _temperatures(self) -> Floats:
        values = self._timeline.column(OUTDOOR)
        _, self.findings = blank_false_temperatures(self._timeline, values, self._account.roster[METER])
        return values

    def hourly(self, name: str, grid: Grid) -> Floats:
        """The energy in each hour, or another column's mean."""
        values = self._energy.copy() if name == ENERGY else self._column(name)
        for silence in self._silences if name == ENERGY else ():
            values[silence.rows] = np.nan
        return self._timeline.hourly(values, grid, total=name == ENERGY)


class Bills:
    """Bills, each a span. A repeat counts once, and bills that disagree or overlap are predicted but not used."""

    findings: Sequence[Finding] = ()

    def __init__(self, table: pl.DataFrame, meter: Integers, account: Account, *, as_known: bool) -> None:
        numbers = [name for name, kind in table.schema.items() if kind == pl.Float64 and name != ENERGY]
        energy, start, end = pl.col(ENERGY), pl.col(START), pl.col(END)
        self._account, self._as_known, size = account, as_known, account.roster.height
        bills = (
            table.select(pl.col(START, END).to_physical().cast(pl.Int64), ENERGY, *numbers, _meter=pl.Series(meter))
            .with_columns(pl.max_horizontal(end, start + 1).alias(END))
            .group_by("_meter", START, END)
            .agg(
                energy.min(),
                *(pl.col(name).min() for name in numbers),
                _copies=energy.count(),
                _sum=energy.sort().sum(),
                _differ=energy.min() < energy.max(),
            )
            .sort("_meter", START, END)
        )
        offsets = offsets_of(np.bincount(bills["_meter"].to_numpy(), minlength=size))
        first, stop, sums = (bills[name].to_numpy() for name in (START, END, "_sum"))
        account.in_file = sum_by_meter(sums, offsets)
        stray = stray_rows(first, stop, sums, offsets, account, _STORED_APART * as_known)
        self.undated = sum_by_meter(~stray, offsets) == 0
        if stray.any():  # A meter that is left without bills gets a blank one.
            today = day_number(dt.date.today())
            blank = {"_meter": np.flatnonzero(self.undated), START: today, END: today + 1, "_copies": 0, "_sum": 0.0}
            blanks = [pl.DataFrame(blank)] if self.undated.any() else []
            bills = pl.concat([bills.filter(~stray), *blanks], how="diagonal_relaxed").sort("_meter", START, END)
        self._bills = bills.with_columns(
            _overlaps=((start < end.cum_max().shift(1)) | (end > start.shift(-1))).over("_meter").fill_null(False)
        )
        self._meter = self._bills["_meter"].to_numpy()
        self._offsets = offsets_of(np.bincount(self._meter, minlength=size))

    @property
    def extent(self) -> tuple[Integers, Integers]:
        first = self._offsets[:-1]
        return self._bills[START].to_numpy()[first], np.maximum.reduceat(self._bills[END].to_numpy(), first)

    def spans(self, grid: Grid) -> Spans:
        differ, overlaps = self._bills["_differ"].fill_null(False).to_numpy(), self._bills["_overlaps"].to_numpy()
        copies = self._bills["_copies"].to_numpy().astype(np.int64)
        energy = np.where(differ | overlaps, np.nan, self._bills[ENERGY].to_numpy())
        kept, start, length = self._on(grid)
        sums, account = self._bills["_sum"].to_numpy(), self._account
        account.add("conflicts", sum_by_meter(sums * differ, self._offsets))
        account.add("overlaps", sum_by_meter(sums * (overlaps & ~differ), self._offsets))
        account.add("repeats", energy_by_meter(energy * (copies - 1), self._offsets))
        negatives = (
            np.zeros_like(self._offsets[1:]) if self._as_known else _set_aside_negatives(energy, self._offsets, account)
        )
        account.add("no_model", energy_by_meter(energy * ~kept, self._offsets))
        counts = {
            "negatives": negatives,
            "repeats": sum_by_meter(np.maximum(copies - 1, 0) * ~differ, self._offsets),
            "conflicts": sum_by_meter(copies * differ, self._offsets),
            "overlaps": sum_by_meter(overlaps, self._offsets),
        }
        offsets = offsets_of(sum_by_meter(kept, self._offsets))
        return Spans(
            offsets,
            start.astype(np.int32),
            length.astype(np.int32),
            energy[kept],
            kept[kept],
            counts,
            np.nan_to_num(energy[kept]),
        )

    def daily(self, name: str, grid: Grid, *, total: bool) -> Floats:
        kept, start, length = self._on(grid)
        values = self._bills[name].to_numpy()[kept] / (length if total else 1)
        out = np.full(grid.offsets[-1], np.nan)
        out[ranges(grid.offsets[self._meter[kept]] + start, length)] = np.repeat(values, length)
        return out

    def _on(self, grid: Grid) -> tuple[Flags, Integers, Integers]:
        """The bills of meters that the grid does not leave out, with their starts on it and their lengths."""
        kept = (np.diff(grid.offsets) > 0)[self._meter]
        start, end = self._bills[START].to_numpy()[kept], self._bills[END].to_numpy()[kept]
        return kept, start - grid.first_day[self._meter[kept]], end - start


def _last_times(stamps: Timestamps, energy: Floats) -> Integers:
    """The times of each meter's last two rows with energy, as read. [ms since 1970]"""
    first, last = stamps.offsets[:-1], stamps.offsets[1:] - 1
    for meter in np.flatnonzero(np.isnan(energy[last])):
        last[meter] = first[meter] + np.flatnonzero(np.isfinite(energy[first[meter] : last[meter]])).max(initial=0)
    return np.asarray(stamps.wall[np.array([np.maximum(last - 1, first), last])].T)


def net_meters(energy: Floats, offsets: Integers, roster: pl.DataFrame) -> Flags:
    """The meters whose negative readings are real: they are said to export, or often seem to."""
    rows = np.flatnonzero(energy < 0)
    meter = np.searchsorted(offsets, rows, side="right") - 1
    distinct = pl.DataFrame({"meter": meter, "value": energy[rows]}).unique()["meter"].to_numpy()
    looks_net = (np.bincount(distinct, minlength=roster.height) >= _NET_VALUES) & (
        np.bincount(meter, minlength=roster.height) >= _NET_SHARE * np.diff(offsets)
    )
    return np.asarray(looks_net | roster[FLOW].is_in(["net", "export"]).fill_null(False).to_numpy())


def _set_aside_negatives(energy: Floats, offsets: Integers, account: Account) -> Integers:
    """Blank the negative readings of meters that only consume: corrections and error codes. Gives their counts."""
    rows, roster = np.flatnonzero(energy < 0), account.roster
    meter = np.searchsorted(offsets, rows, side="right") - 1
    false = ~net_meters(energy, offsets, roster)[meter]
    account.add("negatives", np.bincount(meter[false], energy[rows[false]], roster.height).astype(np.float64))
    energy[rows[false]] = np.nan
    return np.bincount(meter[false], minlength=roster.height)
