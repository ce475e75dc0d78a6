"""Whether a meter's rows are readings or bills, and the time that each covers."""

from typing import Final, Literal

import numpy as np
import polars as pl

from heatprint.core.columns import COST, DEMAND, END, ENERGY, ESTIMATED, METER, READ_LATE, START, TIMESTAMP, UTC_OFFSET
from heatprint.core.units import MWH
from heatprint.core.wording import Advice, Count, Names, Option, Text
from heatprint.readers.dataset import Anywhere, Dataset
from heatprint.readers.kinds.meters.bills import between_dates, tidy_bills
from heatprint.readers.kinds.meters.series import SIDE, marked
from heatprint.readers.notes import Notes, ids_in
from heatprint.readers.parsing.vocabulary import ENERGY_ROLES
from heatprint.readers.steps import DAY, HOUR, to_starts

_TIME = pl.col(TIMESTAMP)
# Our own choices:
_LONG = 3 * DAY // 2  # A row that covers more is a bill.
_BILLS_SHARE = 0.1  # With this share of long rows, and none within a day, all are bills.
_SHORT_STEPS = 0.2  # The quantile of a meter's steps that is judged, so that gaps do not make bills of readings.
_RHYTHM = 2.2  # Bills' long steps are within this many of their short ones, which allows for two-monthly bills.
_FEWEST_BILLS = 4
_APART = "\0apart"
_GIGAWATT = 1e6  # [kW]
WITHIN_DAY: Final = 20 * HOUR
"""A longer step is a day's, though the meter is not always read at the same hour."""


def nearest_day(time: pl.Expr) -> pl.Expr:
    """The midnight nearest to a time, so that 23:59 ends its day and a gas day from 06:00 keeps its date."""
    return (time + pl.duration(hours=11, minutes=59, time_unit="ms")).dt.truncate("1d")


def as_intervals(
    rows: pl.DataFrame, notes: Notes, anywhere: Anywhere, settled: pl.DataFrame | None = None
) -> dict[Literal["readings", "bills"], pl.DataFrame]:
    """Readings with `timestamp` at the start of their interval, and bills with `start` and `end`.

    `settled` says of some meters whose rows have no ends whether they have `bills`.
    """
    if END in rows.columns and rows[END].count():
        length = (pl.col(END) - _TIME).dt.total_milliseconds()
        long, within_day = length > _LONG, length.is_between(1, WITHIN_DAY)
        judged = ((long.sum() >= _BILLS_SHARE * pl.len()) & ~within_day.any()).alias("billed")
        rows = _earlier_bills_apart(rows, long, within_day)
        ended = rows.group_by(METER).agg(judged, has_ends=pl.col(END).count() > 0)
        with_ends = ended.filter("billed")[METER]
        dated = _slow_meters(rows.join(ended.filter(~pl.col("has_ends")), on=METER, how="semi"))
    else:
        long, with_ends, dated = pl.lit(False), rows[METER].clear(), _slow_meters(rows)
    daily = known_bills = dated.clear()
    if settled is not None:
        daily, known_bills = (settled.filter(bills=each)[METER] for each in (False, True))
        dated = dated.filter(~dated.is_in(settled[METER].implode()))
    if not anywhere("there are bills", len(with_ends) + len(dated) + len(known_bills) > 0):
        anywhere("there are readings", _has_repeats(rows[METER]))
        return {"readings": _readings(rows, long, notes)}
    is_billed = pl.col(METER).is_in(pl.concat([with_ends, dated, known_bills]).implode())
    # A meter with a single row could be either.
    if not anywhere("there are readings", _has_repeats(rows.filter(~is_billed)[METER])):
        is_billed = ~pl.col(METER).is_in(daily.implode())
    elif len(dated):
        is_billed &= ~pl.col(METER).is_in(_scattered_days(rows, dated, notes).implode())
    billed, rest = rows.filter(is_billed), rows.filter(~is_billed)
    has_ends = (pl.col(END).count() > 0).over(METER) if END in rows.columns else pl.lit(False)
    periods = [billed.filter(has_ends)] * (END in rows.columns)
    periods += [between_dates(some, notes)] if (some := billed.filter(~has_ends)).height else []
    kinds: dict[Literal["readings", "bills"], pl.DataFrame] = {}
    if rest.height or not billed.height:
        kinds["readings"] = _readings(rest, long, notes)
    if billed.height:
        kinds["bills"] = _bills(pl.concat(periods, how="diagonal"), notes)
    return kinds


def _earlier_bills_apart(rows: pl.DataFrame, long: pl.Expr, within_day: pl.Expr) -> pl.DataFrame:
    """A meter's bills from before or after its interval readings are a series of their own, if there are enough."""
    if not rows.select(long.any() & within_day.any()).item():
        return rows
    first, last = (each.over(METER) for each in (_TIME.filter(within_day).min(), _TIME.filter(within_day).max()))
    outside = (long & ((pl.col(END) <= first) | (last < _TIME))).fill_null(False)
    rows = rows.with_columns(outside.alias(_APART))
    apart = pl.col(_APART) & (pl.col(_APART).sum().over(METER) >= _FEWEST_BILLS)
    return rows.with_columns(pl.when(apart).then(pl.col(METER) + "/bills").otherwise(METER).alias(METER)).drop(_APART)


def _scattered_days(rows: pl.DataFrame, dated: pl.Series, notes: Notes) -> pl.Series:
    """Beside readings, dates that keep no rhythm are the days that a failing meter sent, and not the ends of bills."""
    steps = _TIME.unique().sort().diff().dt.total_milliseconds()
    has_rhythm = steps.quantile(1 - _SHORT_STEPS, "lower") <= _RHYTHM * steps.quantile(_SHORT_STEPS, "higher")
    is_billed = has_rhythm | marked(rows, SIDE, "read_date", "delivery").any()
    meters = rows.filter(pl.col(METER).is_in(dated.implode())).group_by(METER).agg(billed=is_billed)
    if (billed := meters.filter("billed")).height:
        what = ": each row is taken as the use between two dates, though other meters have readings of a day or less."
        notes.note("bills_among_readings", "info", "meters ", Names(tuple(sorted(billed[METER]))), what, about=billed)
    return meters.filter(~pl.col("billed"))[METER]


def _has_repeats(ids: pl.Series) -> bool:
    return len(ids) > 1 and (ids[0] == ids[1] or ids.n_unique() < len(ids))


def _plainly_daily(rows: pl.DataFrame) -> bool:
    """A quick look that spares a large table the grouping: every run of one meter's rows has steps of a day or less."""
    if rows.is_empty():
        return True
    lengths = rows[METER].rle().struct["len"].to_numpy().astype(np.int64)
    if (lengths < 2).any():
        return False
    fifths = (lengths.cumsum() - lengths)[:, None] + (lengths - 1)[:, None] * np.arange(5) // 5
    first, second = (rows[TIMESTAMP].gather(fifths.ravel() + each) for each in (0, 1))
    near = (second - first).dt.total_milliseconds().abs().is_between(1, DAY).fill_null(False)
    return bool((near.to_numpy().reshape(fifths.shape).sum(axis=1) >= 2).all())


def _slow_meters(rows: pl.DataFrame) -> pl.Series:
    """The meters whose rows are several days apart. Only those with few rows for their span are looked at closely."""
    if _plainly_daily(rows):
        return rows[METER].clear()
    span = (_TIME.max() - _TIME.min()).dt.total_milliseconds()
    sparse = (
        rows.group_by(METER).agg(span=span, rows=pl.len()).filter(pl.col("span") >= pl.col("rows").cast(pl.Int64) * DAY)
    )
    if sparse.is_empty():
        return sparse[METER]
    steps = _TIME.unique().sort().diff().dt.total_milliseconds()
    is_delivered = marked(rows, SIDE, "delivery").any()  # A fill may take two days.
    step = pl.when(is_delivered).then(steps.median()).otherwise(steps.quantile(_SHORT_STEPS, "lower")).alias(TIMESTAMP)
    return rows.join(sparse, on=METER, how="semi").group_by(METER).agg(step).filter(_TIME > _LONG)[METER]


def _readings(rows: pl.DataFrame, long: pl.Expr, notes: Notes) -> pl.DataFrame:
    if (bills := rows.filter(long)).height:
        notes.note(
            "mixed_steps",
            "warning",
            Text(Count(bills.height, "row"), " of ", Names(tuple(sorted(ids_in(bills)))), " set aside, with "),
            Text(Count(int(bills[ENERGY].round().sum()), "kWh", "kWh"), ": "),
            "they cover several days, among the same meter's readings of a day or less.",
            about=bills,
        )
        rows = rows.filter(~long.fill_null(False))
    at_end = marked(rows, SIDE, "end")
    if END not in rows.columns and rows.select(at_end.any()).item():
        rows = to_starts(rows, at_end)
        what = "each time is taken as the end of its interval, and each date as its day."
        notes.note("interval_ends", "info", what, about=rows.select(METER, SIDE).filter(at_end))
    if ESTIMATED in rows.columns and (estimates := rows.filter(ESTIMATED)).height:
        count = Count(estimates.height, "reading is", "readings are")
        notes.note("estimated_readings", "info", count, " marked as estimated.", about=estimates)
    return rows.drop(END, COST, DEMAND, strict=False)


def _bills(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    rows = rows.with_columns(nearest_day(_TIME).dt.date().alias(START), nearest_day(pl.col(END)).dt.date())
    return tidy_bills(rows.drop(TIMESTAMP, UTC_OFFSET, READ_LATE, strict=False), notes)


def check_size(rows: pl.DataFrame, source: Dataset, notes: Notes) -> None:
    """Refuse a meter whose usual use is beyond any building's, unless its column or its unit says that it is meant."""
    is_meant = source.chosen.intersection(ENERGY_ROLES) or source.columns.get("energy") == ENERGY
    if (
        is_meant
        or any(unit.size >= MWH.size for unit in source.units.values())
        or not (rows[ENERGY] > _GIGAWATT / 60).any()
    ):
        return
    hours = (pl.col(END) - pl.col(START) if START in rows.columns else _TIME.sort().diff()).dt.total_seconds() / 3600
    usual = rows.group_by(METER).agg(kw=pl.col(ENERGY).median() / hours.filter(hours > 0).median().fill_null(24))
    if (vast := usual.filter(pl.col("kw") > _GIGAWATT).sort(METER)).height:
        meter, kw = vast.row(0)
        titles = next(source.columns[role] for role in ENERGY_ROLES if role in source.columns).split(", ")
        title = next((each for each in titles if each in meter), titles[0])
        raise notes.error(
            f"read as use, its numbers are {kw / _GIGAWATT:,.0f} gigawatts, which no building draws. They may be ids, "
            "a register's count, or in another unit.",
            Advice(
                "Name the column of energy, this one if it is right, with ",
                Option("column", key="energy", blank="NAME"),
                ".",
            ),
            code="ambiguous",
            column=title,
            subjects=vast[METER],
        )
