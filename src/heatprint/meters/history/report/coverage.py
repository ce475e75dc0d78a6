"""How far a history's meters were really tested. That no alert is open says nothing of the other days."""

import datetime as dt

import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.core.wording import counted
from heatprint.meters.history.notes import RETIREMENT
from heatprint.meters.history.record import Record
from heatprint.reports.display import day

_LONG_SPELL = 14  # Archives of weather are some days behind, and a rise takes a week to show. Our choice. [days]


def coverage(record: Record) -> str:
    meters = record.meters
    return f"{counted(meters.height, 'meter')}, {extent(meters)}."


def extent(meters: pl.DataFrame) -> str:
    last, tested, skipped = meters.select(col("last_reading", "tested_to").max(), col("untested").sum()).row(0)
    if last is None:
        return "with no readings"
    if tested is None:
        return f"read up to {day(last)} and not tested yet"
    if tested < last:
        return f"read up to {day(last)} and tested up to {day(tested)}"
    exception = f", but for {counted(skipped, 'reading')}" if skipped else ""
    return f"read and tested up to {day(last)}{exception}"


def _in_use(record: Record) -> pl.DataFrame:
    return record.meters.join(record.notes.filter(kind=RETIREMENT), on=METER, how="anti")


def long_untested(record: Record, start: dt.date, due: dt.date) -> pl.DataFrame:
    """The meters whose readings have long gone untested, `since` a day. They are watched from `start` to `due`.

    One that has sent none since then has a gap instead.
    """
    since = pl.max_horizontal(col("tested_to").dt.offset_by("1d"), "first_reading", pl.lit(start))
    days = (pl.min_horizontal("last_reading", pl.lit(due)) - since).dt.total_days() + 1
    silent = record.table.filter(kind="gap", status="open").select(METER, since="estimated_onset")
    behind = _in_use(record).filter(days >= _LONG_SPELL, col("untested") > 0).with_columns(since=since)
    return behind.join(silent, on=[METER, "since"], how="anti").sort("since", METER)


def untested(record: Record) -> list[str]:
    """A sentence on the meters whose latest readings could raise no alert, if there are any."""
    meters = _in_use(record)
    behind = meters.filter(col("tested_to").is_null() | (col("tested_to") < col("last_reading")))
    if behind.is_empty():
        return []
    name, tested = behind.sort("tested_to", METER).select(METER, "tested_to").row(0)
    since = f"has not been tested since {day(tested)}" if tested else "has not been tested yet"
    if meters.height == 1:
        return [f"The meter {since}."]
    if behind.height == 1:
        return [f'"{name}" {since}.']
    return [f'The latest readings of {behind.height:,} of {meters.height:,} meters are not tested: "{name}" {since}.']
