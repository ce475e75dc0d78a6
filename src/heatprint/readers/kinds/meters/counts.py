"""Which series are a meter's count and not each row's use, and how they count."""

from collections.abc import Sequence
from typing import Final

import polars as pl

from heatprint.core.clock import instant
from heatprint.core.columns import ENERGY, FLOW, FUEL, TIMESTAMP
from heatprint.core.errors import InputError
from heatprint.core.fuels import STORED
from heatprint.core.wording import Advice, Option
from heatprint.readers.dataset import Anywhere
from heatprint.readers.kinds.meters.evidence import RISES_A_RESTART, SMOOTH
from heatprint.readers.kinds.meters.series import MODE, marked
from heatprint.readers.notes import Notes
from heatprint.readers.parsing.answers import VALUES
from heatprint.readers.steps import series_keys

LEVEL: Final = "\0level"
"""Whether a series counts down, as the level in a tank does."""
SIGNED: Final = "\0runs both ways"
"""Whether its falls are energy too, as a net meter's are."""
TO_DATE: Final = "\0starts again"
"""Whether it counts from zero with each day, month or year."""
# The thresholds here are our own choices.
_ENOUGH, _RISES_A_FALL = 20, 9  # No building's use rises on nine in ten of this many steps.
_ENOUGH_FALLS = 30
_RISES_A_FALL_IF_NAMED = 3  # Where the title says that the values are readings.
_SUSPICIOUS = 4  # So many rises without a fall may be either.
_PLAIN_TURNS = 8  # So many rises and falls, in like numbers, are no count's.
_STEADY_LONG, _STEADY_SHORT = 0.05, 0.005  # No use that only rises stays so near itself, for long or at all.
_AT_NEW_PERIOD = 0.9  # The share of its falls that a count to date has where the next period begins.
_VALUE, _TIME = pl.col(ENERGY), pl.col(TIMESTAMP)
_RISES, _FALLS, _LEANING = pl.col("rises"), pl.col("falls"), pl.col("leaning")


def counting_series(rows: pl.DataFrame, notes: Notes, title: str, anywhere: Anywhere) -> pl.DataFrame:
    """The keys of the series that are registers, with `LEVEL`, `SIGNED` and `TO_DATE`."""
    keys = series_keys(rows) or [MODE]
    change = _VALUE.sort_by(instant(rows)).drop_nulls().diff()
    series = rows.group_by(keys).agg(
        rises=(change > 0).sum(),
        falls=(change < 0).sum(),
        leaning=pl.col(MODE).first(),
        steady=(_VALUE.max() - _VALUE.min())
        < _VALUE.min() * pl.when(_VALUE.count() > _ENOUGH).then(_STEADY_LONG).otherwise(_STEADY_SHORT),
        smooth=change.abs().mean() < SMOOTH * _VALUE.abs().min(),
        sinks=(change.sum() < 0) & (_TIME.max() - _TIME.min() >= pl.duration(days=1)),
    )
    series = _with_restarts(series, rows, keys)
    rises, falls, leaning = _RISES, _FALLS, _LEANING
    clear = ((rises >= _ENOUGH) & (_RISES_A_FALL * falls <= rises)) | (pl.col("steady") & (rises >= 2) & (falls == 0))
    # A register that hardly moved, such as an unused tariff's, goes with the others.
    has_others = anywhere("a series plainly counts up", series.select(clear.any()).item())
    # Where "Reading" is plainly the use of some meters and the count of none, a few rises in a row are chance.
    is_use = (
        (pl.min_horizontal(rises, falls) >= _PLAIN_TURNS)
        & (_RISES_A_FALL_IF_NAMED * falls > 2 * rises)
        & ~pl.col("smooth")
    )
    has_use = anywhere("a series is plainly use", series.select((is_use & (leaning == "register or use")).any()).item())
    leans = (leaning == "register or use") & (has_others or not has_use)
    named = (leaning == "register") | (leans & (_RISES_A_FALL_IF_NAMED * falls <= rises + 1))
    is_named = (leaning == "register") | leans
    # Use may well fall for three weeks of a spring, so a level needs more steps than a count does.
    is_level = (falls >= _ENOUGH_FALLS) & (_RISES_A_FALL * rises <= falls) & (leaning != "use or register")
    is_level |= is_named & (falls >= _RISES_A_FALL_IF_NAMED * (rises + 1))
    # A net meter runs back, and so does an inverter's by night. A whole day's fall is generation with a minus sign.
    generates, is_net = marked(series, FLOW, "generation"), marked(series, FLOW, "net")
    turns = (falls >= _ENOUGH) & ~clear & ~is_level & ~marked(series, FUEL, *STORED)
    signed = generates | (is_net & (has_others | pl.col("steady") | is_named)) | (is_named & turns)
    signed &= pl.col("smooth").fill_null(False) & (falls >= _SUSPICIOUS) & ~pl.col(TO_DATE)
    series = series.with_columns(
        pl.when(signed).then(generates & pl.col("sinks")).otherwise(is_level).alias(LEVEL),
        signed.alias(SIGNED),
        register=clear | named | is_level | signed | pl.col(TO_DATE) | (has_others & (falls == 0)),
    )
    unclear = series.filter(~pl.col("register"), leaning == "either", falls == 0, rises >= _SUSPICIOUS)
    if unclear.height:
        raise few_rises(notes, title, sorted(notes.ids_in(unclear)))
    return series.filter("register").select(*keys, LEVEL, SIGNED, TO_DATE)


def few_rises(notes: Notes, titles: str, subjects: Sequence[str] = (), *, is_alone: bool = True) -> InputError:
    """The question for values that may be a count. Naming one of several columns would leave the others out."""
    title, *others = titles.split(", ")
    as_use, as_readings = Option("column", title, "energy"), Option("column", title, "register")
    key = VALUES if others or not is_alone else None
    if key:
        as_use, as_readings = Option("unit", "use", key), Option("unit", "count", key)
    return notes.error(
        "the few values only rise, so they may be use or meter readings.",
        Advice("Add ", as_use, " for use, or ", as_readings, " for readings."),
        code="ambiguous",
        column=title,
        subjects=subjects,
        questions=[notes.question(as_use, as_readings, key=key, column=title)],
    )


def only_a_few_rises(values: pl.Expr) -> pl.Expr:
    """Whether a series' values, in order of time, only rise but would not be taken for a count by that alone."""
    is_steady = values.max() < (1 + _STEADY_SHORT) * values.min()
    return (values.diff() > 0).sum().is_between(_SUSPICIOUS, _ENOUGH, "left") & (values.diff() >= 0).all() & ~is_steady


def _with_restarts(series: pl.DataFrame, rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Only the series that mostly rise are looked at closely."""
    rising = series.filter(_FALLS >= 2, _RISES >= RISES_A_RESTART * _FALLS)
    if rising.is_empty():
        return series.with_columns(pl.lit(False).alias(TO_DATE))
    rows = rows.join(rising, on=keys, how="semi", nulls_equal=True).drop_nulls(ENERGY).sort(instant(rows))
    found = rows.group_by(keys).agg(pl.any_horizontal(map(_starts_again, ("1d", "1mo", "1y"))).alias(TO_DATE))
    return series.join(found, on=keys, how="left", nulls_equal=True).with_columns(pl.col(TO_DATE).fill_null(False))


def _starts_again(period: str) -> pl.Expr:
    """Whether a series falls only where a period begins, or just after, as the row of midnight may close the last."""
    begun, falls = _TIME.dt.truncate(period), _VALUE.diff() < 0
    is_new = begun != begun.shift()
    is_inside = ~is_new & (begun != _TIME).shift()
    is_usual = 2 * falls.sum() > is_new.sum()  # A register that is reset twice may be so at midnight.
    return is_usual & (is_inside.sum() > is_new.sum()) & ((falls & ~is_inside).sum() >= _AT_NEW_PERIOD * falls.sum())
