"""Cumulative registers as energy, and tariff registers as one meter."""

import polars as pl
import polars.selectors as cs

from heatprint.core.columns import COST, DEMAND, END, ENERGY, ESTIMATED, READ_LATE, TIMESTAMP, UTC_OFFSET
from heatprint.core.wording import Count, Text
from heatprint.readers.dataset import Anywhere
from heatprint.readers.kinds.meters.counts import LEVEL, SIGNED, TO_DATE, counting_series
from heatprint.readers.kinds.meters.periods import WITHIN_DAY, nearest_day
from heatprint.readers.kinds.meters.series import MODE, SCALE, SIDE, SIDES, STORED, is_stored, marked
from heatprint.readers.notes import Notes, earliest
from heatprint.readers.steps import (
    DAY,
    GAP_STEPS,
    HOUR,
    LENGTH,
    MINUTE,
    ON_STEP,
    PART,
    STEP,
    TIMING,
    in_series,
    occurrence,
    series_keys,
    spread,
    with_lengths,
)

# The thresholds here are our own choices.
_NEARLY_FULL = 0.8  # Of the dials' highest number, before a rollover.
_RUN_BACK = 0.1  # A count that runs both ways was replaced if it loses a larger share of itself in a step.
_ROLLOVER_RISES = 2  # The use across a rollover is at most this many of the largest rise,
_DIAL_RISES = 20  # and the dials hold more than this many.
_ON_OWN_STEP = 0.7  # With a smaller share of its readings on one step, a register is shared out by hours.
_LONGEST_GAP = 2 * DAY  # Use shared out over a longer gap would pass for days that were measured.
_VALUE, _GAP = pl.col(ENERGY), "\0gap"


def difference_registers(
    rows: pl.DataFrame, notes: Notes, title: str, anywhere: Anywhere
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Replace the readings of the series that only count up by the energy between each and the next.

    Also gives the readings that were replaced.
    """
    candidate = marked(rows, MODE, "use or register", "either", "register or use", "register")
    if not rows.select(candidate.any()).item():
        return rows, rows.clear()
    series = counting_series(rows.filter(candidate), notes, title, anywhere)
    if series.is_empty():
        return rows, rows.clear()
    keys = series_keys(rows) or [MODE]
    registers, others = (rows.join(series, on=keys, how=how, nulls_equal=True) for how in ("inner", "anti"))
    for is_level, way in (
        (False, "count up, so they are read as a register"),
        (True, "fall, so they are read as a level"),
    ):
        if (some := series.filter(pl.col(LEVEL) == is_level)).height:
            notes.note("register", "info", f"the values only {way}, and their differences used.", about=some)
    if (some := series.filter(TO_DATE)).height:
        notes.note("register_restarts", "info", "the count starts again with each day, month or year.", about=some)
    rising = registers.with_columns(pl.when(LEVEL).then(-_VALUE).otherwise(_VALUE)).drop(
        LEVEL, MODE, SIDE, strict=False
    )
    rows = pl.concat([others, _differences(rising, notes, anywhere)], how="diagonal")
    return rows.drop(STORED, strict=False), registers


def _differences(rows: pl.DataFrame, notes: Notes, anywhere: Anywhere) -> pl.DataFrame:
    if END in rows.columns:
        rows = rows.with_columns(pl.coalesce(END, TIMESTAMP).alias(TIMESTAMP)).drop(END)
    rows = with_lengths(rows.drop_nulls(ENERGY).sort(ENERGY))
    by_day = pl.col(STEP) > WITHIN_DAY
    if not anywhere("a register is read within days", not rows.select(by_day.all()).item()):
        rows = rows.with_columns(nearest_day(pl.col(TIMESTAMP))).drop(UTC_OFFSET, strict=False)
    moment = [*series_keys(rows), TIMESTAMP, *{UTC_OFFSET} & set(rows.columns)]
    once = rows.unique(moment, keep="first", maintain_order=True)
    if once.height < rows.height:
        once = _across_exchanges(rows).unique(moment, keep="first", maintain_order=True)
    rows = once
    rows = _rises(with_lengths(_without_glitches(rows, notes)), notes)
    # A period is as good as the reading that ends it, and has that row's charges.
    rows = rows.with_columns(in_series(cs.by_name(ESTIMATED, COST, DEMAND, require_all=False).shift(-1), rows))
    gap = pl.col(LENGTH) > _LONGEST_GAP
    seldom = by_day & in_series(2 * pl.col(LENGTH).filter(gap).sum() > pl.col(LENGTH).sum(), rows)
    if STORED in rows.columns:
        rows, seldom = _of_the_file(rows), seldom & ~pl.col(STORED)
    rows = rows.drop_nulls(LENGTH)
    seldom |= pl.col(STEP) >= 2 * DAY
    periods = rows.filter(seldom).with_columns(
        (pl.col(TIMESTAMP) + pl.duration(milliseconds=LENGTH, time_unit="ms")).alias(END),
        pl.lit("end", SIDES).alias(SIDE),
    )
    rows = rows.filter(~seldom)
    if (gaps := rows.filter(gap & (_VALUE != 0))).height:
        kwh = Count(int(gaps[ENERGY].round().sum()), "kWh", "kWh")  # Whole numbers add up alike in any order.
        what = Text(" of over two days, with ", kwh, " used, the first from ", earliest(gaps[TIMESTAMP]), ".")
        how = " Such energy stands in the gap's last row, and no model learns from it."
        notes.note("register_gaps", "warning", Count(gaps.height, "gap"), what, how, about=gaps)
        rows = rows.with_columns(pl.when(gap & (_VALUE != 0)).then(pl.int_range(pl.len())).cast(pl.Float64).alias(_GAP))
    step = (
        pl.when(by_day)
        .then(DAY)
        .when((pl.col(ON_STEP) >= _ON_OWN_STEP) & (DAY % pl.col(STEP) == 0) & (pl.col(STEP) % MINUTE == 0))
        .then(STEP)
        .otherwise(HOUR)
    )
    rows = spread(rows.with_columns(step.alias(STEP)), [ENERGY], notes)
    return pl.concat([_read_late(rows) if gaps.height else rows, periods.drop(TIMING)], how="diagonal")


def _read_late(rows: pl.DataFrame) -> pl.DataFrame:
    """The energy of each numbered gap in its last row, with `READ_LATE` on all of them."""
    in_gap = pl.col(_GAP).is_not_null()
    whole = pl.when(pl.col(_GAP).is_last_distinct()).then(_VALUE.sum().over(_GAP))
    energy = pl.when(in_gap).then(whole).otherwise(_VALUE).alias(ENERGY)
    return rows.with_columns(energy, in_gap.alias(READ_LATE)).drop(_GAP)


def _across_exchanges(rows: pl.DataFrame) -> pl.DataFrame:
    """Where an old meter's last reading and a new one's first share a time, the count goes on from the old one's."""
    before, old, after = _VALUE.shift(), _VALUE.shift(-1), _VALUE.shift(-2)  # The lower reading stands first.
    is_exchanged = (pl.col(TIMESTAMP) == pl.col(TIMESTAMP).shift(-1)) & (before <= old) & (after < before)
    is_exchanged &= (after >= _VALUE) & ~pl.col(TO_DATE) & ~pl.col(SIGNED)
    lost = pl.when(is_exchanged).then(old - _VALUE).otherwise(0).cum_sum()
    return rows.with_columns(in_series(_VALUE + lost, rows))


def _of_the_file(rows: pl.DataFrame) -> pl.DataFrame:
    """The rises from or to a file's readings. `STORED` then says whether their series has a history.

    A history keeps only its latest readings, so within its time a long step from or to one is no measurement.
    """
    stored, time = is_stored(rows), pl.col(TIMESTAMP)
    ends_stored = in_series(stored.shift(-1, fill_value=False), rows)
    skips = (pl.col(LENGTH) > GAP_STEPS * pl.col(STEP)) & in_series(time < time.filter(stored).max(), rows)
    is_own = (~stored & ~ends_stored) | ((stored != ends_stored) & ~skips)
    rows = rows.with_columns(in_series(stored.any(), rows).alias(STORED), is_own.alias("\0own"))
    return rows.filter("\0own").drop("\0own")


def _without_glitches(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Drop readings that leave the count and come back to it: zeros while a logger is offline, and lone misreads."""
    every, nonzero = rows, pl.when(_VALUE != 0).then(_VALUE)
    offline = (_VALUE == 0) & (nonzero.backward_fill() >= nonzero.forward_fill()) & ~pl.col(TO_DATE)
    rows = rows.filter(~in_series(offline, rows).fill_null(False))
    only_rises = ~pl.col(SIGNED) & ~pl.col(TO_DATE)
    before, after = _VALUE.shift(), _VALUE.shift(-1)
    for stray in (after < _VALUE, before > _VALUE):
        rows = rows.filter(~in_series(stray & (before <= after) & only_rises, rows).fill_null(False))
    if count := every.height - rows.height:
        keys = [*series_keys(rows), TIMESTAMP, ENERGY]
        strays = every.join(rows, on=keys, how="anti", nulls_equal=True)
        why = " set aside: out of line with the count."
        notes.note("register_glitches", "warning", Count(count, "reading"), why, about=strays)
    return rows


def _rises(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """The rise to each next reading. A fall is a rollover if the dials were nearly full, and otherwise a reset."""
    rows = rows.with_columns(in_series(_VALUE.shift(-1), rows).alias("\0next"))
    after, scale = pl.col("\0next"), pl.col(SCALE).fill_null(1.0) if SCALE in rows.columns else pl.lit(1.0)
    rise, full = after - _VALUE, 10 ** (_VALUE / scale).log10().floor().add(1) * scale
    largest = in_series(rise.max(), rows)
    ran_back = pl.col(SIGNED) & (-rise < _RUN_BACK * _VALUE.abs())
    fell = (rise < 0) & ~ran_back & ~pl.col(TO_DATE)
    rolled = fell & (_NEARLY_FULL * full < _VALUE)
    rolled &= (rise + full <= _ROLLOVER_RISES * largest) & (full > _DIAL_RISES * largest)
    # A counter that restarts from zero loses little within an hour. Over longer, the use is not known.
    restarted = (rise < 0) & after.is_between(0, largest) & (pl.col(LENGTH) <= HOUR)
    restarted |= pl.col(TO_DATE)
    is_news = ~is_stored(rows).shift(-1, fill_value=False) if STORED in rows.columns else pl.lit(True)
    for code, found, what in (
        ("register_rollover", rolled, "passed its highest number"),
        ("register_reset", fell & ~rolled, "was reset, replaced or refilled"),
    ):
        if (falls := rows.filter(found, is_news)).height:
            when = Text(Count(falls.height, "time"), ", first after ", earliest(falls[TIMESTAMP]), ".")
            notes.note(code, "warning", f"the register {what} ", when, about=falls)
    energy = pl.when((rise >= 0) | ran_back).then(rise).when(rolled).then(rise + full).when(restarted).then(after)
    return rows.with_columns(energy.alias(ENERGY)).drop("\0next", SIGNED, TO_DATE)


def add_tariffs(rows: pl.DataFrame) -> pl.DataFrame:
    """Sum each meter's tariff registers."""
    if PART not in rows.columns:
        return rows
    keys = [key for key in series_keys(rows) if key != PART]
    times = [name for name in (TIMESTAMP, UTC_OFFSET) if name in rows.columns]
    cost = pl.col(COST)  # Each tariff has its own, or each row has the whole bill's.
    summed = rows.group_by(*keys, *times, occurrence(rows, *times), maintain_order=True).agg(
        pl.when(_VALUE.count() > 0).then(_VALUE.sum()),
        *[pl.when(cost.count() > 0).then(cost.drop_nulls().unique().sum())] * (COST in rows.columns),
        cs.by_name(READ_LATE, require_all=False).max(),
        cs.exclude(*keys, *times, ENERGY, COST, READ_LATE, PART).first(),
    )
    return summed.select(name for name in rows.columns if name != PART)
