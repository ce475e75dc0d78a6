"""Screening rows before they are summed to days: their dates, and readings within a day."""

import datetime as dt
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from heatprint.core.columns import METER, TIMESTAMP
from heatprint.core.findings import Finding
from heatprint.core.periods import day_number
from heatprint.core.wording import Count, Text
from heatprint.meters.roster import codes_of
from heatprint.meters.screening.account import ABSURD, STRAY_DATES, Account, as_times
from heatprint.meters.timeline import Timeline
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.days import DAY, Timestamps, steps_by_day
from heatprint.models.layout import offsets_of, sum_by_meter
from heatprint.models.screening import peaks
from heatprint.models.screening.dates import series_to_check, stray_dates
from heatprint.readers import Dataset
from heatprint.readers.formats.climate import TYPICAL_YEARS

_ONE_EPISODE = 1.5  # Rows up to so many steps apart are named together.


class Silence(NamedTuple):
    """A gap or a run of zeros, with the reading that caught up on it."""

    meter: int
    rows: slice
    first_day: int
    last_day: int
    energy: float
    """That reading's. [kWh]"""


def stray_rows(
    start: Integers, stop: Integers | None, energy: Floats, offsets: Integers, account: Account, beyond: int = 0
) -> Flags:
    """Set aside the rows with stray dates that are over `beyond` days from the rest.

    Bills start and stop on day numbers. Readings start at times, and have no `stop`.
    """
    stray, day = np.zeros(len(start), np.bool_), DAY if stop is None else 1
    for meter in series_to_check(start, start if stop is None else stop, offsets, day).tolist():
        rows = slice(offsets[meter], offsets[meter + 1])
        first = start[rows] // day
        last = first if stop is None else stop[rows] - 1
        days, own = np.unique([first, last + 1], axis=1, return_inverse=True) if stop is not None else _days_of(first)
        stray[rows] = stray_dates(days[0], days[1], beyond)[own] & ~account.kept(meter, first, last + 1)
        for some in episodes(np.flatnonzero(stray[rows]), first):
            amounts = energy[rows][some]
            account.mark(
                STRAY_DATES, meter, as_times(np.r_[first[some], last[some]]), amounts, None, np.nansum(amounts)
            )
    return stray


def without_rows(timeline: Timeline, stray: Flags) -> tuple[Timeline, Flags]:
    """The timeline of the other rows, and the series that have none. Each of those keeps one, dated today."""
    offsets, wall, utc_offset = timeline.stamps
    is_emptied, kept, wall = sum_by_meter(~stray, offsets) == 0, ~stray, wall.copy()
    kept[offsets[:-1][is_emptied]], wall[offsets[:-1][is_emptied]] = True, day_number(dt.date.today()) * DAY
    stated = utc_offset[kept] if len(utc_offset) else utc_offset
    order = np.flatnonzero(kept) if timeline.order is None else timeline.order[kept]
    stamps = Timestamps(offsets_of(sum_by_meter(kept, offsets)), wall[kept], stated)
    return replace(timeline, order=order, stamps=stamps), is_emptied


def screen_within_days(stamps: Timestamps, energy: Floats, account: Account) -> list[Silence]:
    """Blank the absurd ones among readings of less than a day. Gives the silences that such readings catch up on."""
    offsets, wall, silences = stamps.offsets, stamps.wall, []
    if not may_be_within_days(wall):
        return []
    high = peaks.meters_to_check(energy, peaks.EQUAL_LENGTHS, offsets, peaks.WITHIN_DAYS, marks_gaps=False)
    for meter in np.union1d(high, np.flatnonzero(peaks.lone_peaks(energy, peaks.EQUAL_LENGTHS, offsets) >= 0)).tolist():
        times, amounts = wall[offsets[meter] : offsets[meter + 1]], energy[offsets[meter] : offsets[meter + 1]]
        distinct, own = np.unique(times, return_inverse=True)
        starts, steps = steps_by_day(distinct)
        step = np.repeat(steps, np.diff(starts))[own]
        found = peaks.peaks_of(times / DAY, step / DAY, amounts, peaks.WITHIN_DAYS)
        is_open = (step < DAY) & ~account.kept(meter, times // DAY, times // DAY + 1)
        absurd = peaks.with_lone_peak(times / DAY, amounts / step, found)
        for rows in episodes(np.flatnonzero(absurd & is_open), times / step):
            factor = (np.abs(amounts[rows]) * DAY / step[rows]).max() / found.high
            account.mark(ABSURD, meter, times[rows], amounts[rows], factor, amounts[rows].sum())
            amounts[rows] = np.nan
        for first, row in found.catch_ups:
            if is_open[row]:
                since, own_rows = (
                    times[first - 1] + step[first - 1],
                    slice(offsets[meter] + first, offsets[meter] + row + 1),
                )
                silences.append(Silence(meter, own_rows, since // DAY, times[row] // DAY, amounts[row]))
    return silences


def spread_late_reads(stamps: Timestamps, energy: Floats, is_late: Flags) -> list[Silence]:
    """Give the rows of each gap in a register an even share of the energy that its last row holds."""
    rows = np.flatnonzero(is_late)
    meter = np.searchsorted(stamps.offsets, rows, side="right") - 1
    ends = (np.diff(rows) > 1) | (np.diff(meter) > 0) | (np.abs(energy[rows[:-1]]) > 0)
    silences = []
    for run in np.split(np.arange(len(rows)), np.flatnonzero(ends) + 1) if len(rows) else ():
        own = slice(rows[run[0]], rows[run[-1]] + 1)
        if np.isfinite(energy[own]).any():
            total, days = float(np.nansum(energy[own])), stamps.wall[own] // DAY
            energy[own] = total / len(run)
            silences.append(Silence(int(meter[run[0]]), own, days[0], days[-1], total))
    return silences


def may_be_within_days(wall: Integers) -> bool:
    return bool((wall != wall // DAY * DAY).any())


def episodes(rows: Integers, position: np.ndarray) -> list[Integers]:
    """Some rows, split where their positions, in steps, leave a gap."""
    return np.split(rows, np.flatnonzero(np.diff(position[rows]) > _ONE_EPISODE) + 1) if len(rows) else []


def stray_in(table: pl.DataFrame) -> pl.Series:
    """Which rows of weather or of drivers have stray dates."""
    series = codes_of(table[METER])[1] if METER in table.columns else np.zeros(table.height, np.int64)
    rows = pl.DataFrame({"series": series, "day": table[TIMESTAMP].cast(pl.Date).to_physical().cast(pl.Int64)})
    distinct = rows.filter((pl.all() != pl.all().shift()).fill_null(True).pipe(pl.any_horizontal))
    distinct = distinct.unique().sort("series", "day")
    days, offsets = distinct["day"].to_numpy(), offsets_of(np.bincount(distinct["series"].to_numpy()))
    stray = np.zeros(len(days), np.bool_)
    for each in series_to_check(days, days, offsets):
        own = slice(offsets[each], offsets[each + 1])
        stray[own] = stray_dates(days[own], days[own] + 1)
    if not stray.any():
        return pl.repeat(False, table.height, eager=True)
    return rows.join(distinct.with_columns(stray=stray), on=rows.columns, how="left", maintain_order="left")["stray"]


def without_stray_dates(dataset: Dataset) -> Dataset:
    """Of weather or drivers, with a finding if there were any."""
    table = dataset.table
    if TIMESTAMP not in table.columns or dataset.format in TYPICAL_YEARS or not (stray := stray_in(table)).any():
        return dataset
    rows = table.filter(stray)
    dates = rows[TIMESTAMP].cast(pl.Date).unique().sort().cast(pl.String)
    text = Text(
        f"{dataset.name}: ",
        Count(rows.height, "row"),
        f" set aside as dated far from all the rest, on {', '.join(dates.head(5))}{' and later' * (len(dates) > 5)}.",
    )
    subjects = tuple(rows[METER].unique().sort()) if METER in rows.columns else ()
    finding = Finding(STRAY_DATES, "warning", text, subjects, {"first": dates[0], "last": dates[-1]}, dataset.file)
    return replace(dataset, table=table.filter(~stray), findings=(*dataset.findings, finding))


def _days_of(day: Integers) -> tuple[Integers, Integers]:
    """The starts and stops of the distinct days among some in order, and each one's place among them."""
    is_new = np.r_[True, np.diff(day) > 0]
    return np.array([day[is_new], day[is_new] + 1]), np.cumsum(is_new) - 1
