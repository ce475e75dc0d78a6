"""A run's tables of weather and drivers, for all of a store's meters.

Their rows need not come with the readings that they go with, and a file may end in the middle of a day. So the store
keeps the rows at the two ends of each run's table, and the next are joined to them.
"""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs
from polars import col

from heatprint.core.columns import END, HUMIDITY, METER, OUTDOOR, SITE, STATION, SUN, TIMESTAMP, TIMEZONE, UTC_OFFSET
from heatprint.meters.assembly import Terms
from heatprint.meters.history import days as layout
from heatprint.meters.history import runs
from heatprint.meters.history.days import LEAD_DAYS, Days
from heatprint.meters.inputs import MeterData
from heatprint.meters.lookup import Lookup
from heatprint.meters.roster import roster_of
from heatprint.meters.timeline import grid_of
from heatprint.models.compiled import Flags, Floats
from heatprint.models.days import Grid
from heatprint.models.hourly.gridding import fill_days
from heatprint.models.layout import ranges
from heatprint.models.sequential.records import NEVER
from heatprint.store.history import History

PLACE = (STATION, TIMEZONE)
"""With a meter's id and site, they say which rows are its own."""
_LONGEST_DAY = dt.timedelta(hours=25)
_KEPT_AT_THE_END = dt.timedelta(7)  # An export's latest days are the ones that the next revises. Our choice.
_LONGEST_ROW = 366  # [days]
_IS_NEW, _CAME_WITH = "_is_new", "_came_with"
_TIME, _KEY = col(TIMESTAMP), cs.by_name(METER, TIMESTAMP, UTC_OFFSET, require_all=False)
_DAY = _TIME.cast(pl.Date).cast(pl.Int64)


@dataclass(frozen=True)
class _Answers:
    """Those that all meters together gave, which then hold for each batch."""

    given: dict[str, bool] = field(default_factory=dict)

    def __call__(self, question: str, holds_here: bool) -> bool:
        return self.given.setdefault(question, holds_here)


@dataclass(frozen=True)
class _Table:
    option: str
    names: Sequence[str]
    """The columns that models take from it."""
    rows: pl.DataFrame
    earlier: pl.DataFrame
    """Those of earlier runs, about the same time."""
    answers: _Answers


@dataclass(frozen=True)
class Surroundings:
    places: pl.DataFrame
    """A row for each meter, in order of id."""
    tables: Sequence[_Table]
    to_remember: Mapping[str, pl.DataFrame]
    """The ends of each table, and below them the ids of the run's meters."""
    is_news: bool
    """Whether those may hold a new part of a day, which changes no stored day yet."""

    @classmethod
    def of(cls, store: History, data: MeterData, terms: Terms, given: pl.DataFrame, known: pl.DataFrame) -> Self:
        """`data` has the run's tables and the columns of its readings, and `given` its meters."""
        absent = known.join(given, on=METER, how="anti").select(METER, SITE).sort(METER)
        listed = roster_of(replace(data, readings=absent, anywhere=lambda *_: True), absent[METER])
        places = pl.concat(each.select(METER, SITE, *PLACE) for each in (given, listed)).sort(METER)
        tables, to_remember, is_news = [], {}, False
        for option, rows, names in _sources(data, terms):
            Lookup(rows, places, option, answers := _Answers())
            earlier = _earlier_rows(runs.all_remembered(store, option), rows, given[METER])
            tables.append(_Table(option, names, rows, earlier, answers))
            if END not in rows.columns:
                ends = _ends(rows)
                to_remember[option] = pl.concat([ends, given[METER].to_frame(_CAME_WITH)], how="diagonal")
                is_news |= _is_sub_daily(rows) and ends.join(earlier, ends.columns, "anti", nulls_equal=True).height > 0
        return cls(places, tables, to_remember, is_news)

    @property
    def stop_day(self) -> int:
        """The day number after the tables' last row."""
        return max((table.rows.select(_DAY.max()).item() + 1 for table in self.tables), default=-NEVER)

    def lay_on(self, days: Days, ids: pl.Series, is_in_run: Flags, terms: Terms) -> None:
        """Fill what some meters' days lack, and mend what they had from rows that have now been added to or revised.

        Nothing else is overwritten: a meter that is not in the run may get its weather from other files.
        """
        places = self.places[self.places[METER].search_sorted(ids)]
        for table in self.tables:
            rows, earlier = (_rows_for(places, each, table.rows) for each in (table.rows, table.earlier))
            if rows.is_empty():
                continue
            grid = _days_about(rows, days)
            at = ranges(days.grid.offsets[:-1] + grid.first_day - days.grid.first_day, np.diff(grid.offsets))
            others = earlier.join(rows, on=rows.select(_KEY).columns, how="anti", nulls_equal=True)
            joined = pl.concat(
                each.with_columns(pl.lit(1.0 * (each is rows)).alias(_IS_NEW)) for each in (others, rows)
            )
            now = Lookup(joined, places, table.option, table.answers)
            new_part = now.daily(_IS_NEW, grid, total=False) if others.height else np.ones(len(at))
            was_split = np.repeat(is_in_run, np.diff(grid.offsets)) & (new_part < 1)
            before = {}
            if earlier.height:
                before = dict(_columns(Lookup(earlier, places, table.option, table.answers), table, grid, days, terms))
            for column, values in _columns(now, table, grid, days, terms):
                stored = days.values[:, column][at]
                is_open = np.isnan(stored) | was_split | (stored == before.get(column, np.nan))
                is_open &= (new_part > 0) & (stored != values)
                days.update(at[is_open], column, values[is_open])


def _sources(data: MeterData, terms: Terms) -> Iterator[tuple[str, pl.DataFrame, list[str]]]:
    """A driver comes from the table of drivers, else from the readings, else from the weather."""
    drivers = [driver.name for driver in terms.drivers]
    if data.driver_table is not None:
        yield runs.DRIVERS, data.driver_table, [name for name in drivers if name in data.driver_table.columns]
        drivers = [name for name in drivers if name not in data.driver_table.columns]
    if data.weather is not None:
        wanted = [OUTDOOR, SUN, HUMIDITY, *(name for name in drivers if name not in data.readings.columns)]
        yield runs.WEATHER, data.weather, [name for name in dict.fromkeys(wanted) if name in data.weather.columns]


def _ends(rows: pl.DataFrame) -> pl.DataFrame:
    is_kept = (_TIME.min() + _LONGEST_DAY >= _TIME) | (_TIME.max() - _KEPT_AT_THE_END <= _TIME)
    return rows.filter(is_kept.over(METER) if METER in rows.columns else is_kept)


def _is_sub_daily(rows: pl.DataFrame) -> bool:
    return bool(rows.select((_TIME.dt.time() > dt.time()).any()).item())


def _earlier_rows(kept: Sequence[pl.DataFrame], rows: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """The latest for each time, from tables like these rows that came with any of these meters.

    A table that came with other meters may be of another town.
    """
    first, last = rows.select(_TIME.min() - _LONGEST_DAY, last=_TIME.max() + _LONGEST_DAY).row(0)
    found, form = [rows.clear()], (rows.schema, _is_sub_daily(rows))
    for table in kept:
        near = table.filter(_TIME.is_between(first, last)).drop(_CAME_WITH)
        if near.height and (near.schema, _is_sub_daily(table)) == form and table[_CAME_WITH].is_in(ids.implode()).any():
            found.append(near)
    return pl.concat(found).unique(_KEY, keep="last").sort(_KEY)


def _rows_for(places: pl.DataFrame, rows: pl.DataFrame, whole: pl.DataFrame) -> pl.DataFrame:
    """Without those of other batches' meters."""
    if METER not in rows.columns or whole[METER].n_unique() == 1:
        return rows
    return rows.filter(col(METER).is_in(pl.concat(places[name] for name in (METER, STATION, SITE)).implode()))


def _days_about(rows: pl.DataFrame, days: Days) -> Grid:
    """Each meter's stored days that the rows may cover, from the lead before its first reading."""
    first_row, last_row = rows.select(_DAY.min(), last=_DAY.max()).row(0)
    start, stop = days.grid.first_day, days.grid.first_day + np.diff(days.grid.offsets)
    read_from = start + days.first_rows(np.flatnonzero(days.values[:, layout.LENGTH] > 0)) - days.grid.offsets[:-1]
    first = np.minimum(np.maximum(np.maximum(read_from - LEAD_DAYS, first_row - _LONGEST_ROW), start), stop)
    return grid_of(first, np.clip(last_row + _LONGEST_ROW, first, stop))


def _columns(lookup: Lookup, table: _Table, grid: Grid, days: Days, terms: Terms) -> Iterator[tuple[int, Floats]]:
    """The columns of the stored days that a table gives."""
    temperature = unknown = np.full(grid.offsets[-1], np.nan)
    if table.option == runs.WEATHER and OUTDOOR in table.names:
        yield layout.TEMPERATURE, (temperature := lookup.daily(OUTDOOR, grid, total=False))
    for column, driver in enumerate(terms.drivers, layout.DRIVERS):
        if driver.name in table.names:
            yield column, lookup.daily(driver.name, grid, total=driver.is_amount)
    for channel, name in enumerate(terms.by_hour):
        if name in table.names:
            fill_days(hours := lookup.hourly(name, grid), temperature if name == OUTDOOR else unknown)
            yield from zip(days.hour_columns(channel).tolist(), hours.T, strict=True)
