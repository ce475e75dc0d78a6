"""Columns that are read as each row's use, while their values or their unit suggest a count or a power."""

import re

import polars as pl

from heatprint.core.columns import END, ENERGY, TIMESTAMP
from heatprint.core.wording import Option
from heatprint.readers.kinds.meters.amounts import mode_of
from heatprint.readers.kinds.meters.channel import Channel
from heatprint.readers.kinds.meters.counts import few_rises, only_a_few_rises
from heatprint.readers.kinds.meters.evidence import SMOOTH
from heatprint.readers.kinds.meters.periods import WITHIN_DAY
from heatprint.readers.parsing.answers import VALUES
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.words import MEAN, words
from heatprint.readers.steps import series_keys

# Our own choices:
FIRST_ROWS = 3000  # A look at these spares a large table the rest: two days of minutes.
_RISES, _RISES_IF_NAMED = 10, 20  # No use rises so often without a fall. The second is where the user named it.
_TURNS = 0.25  # The share of its steps at which a count that runs both ways turns, at most. Use does at over half.
_FEW_ROWS = 200
_CREEPING_RISES, _CREEP = 6, 0.1  # Use that rises so often in a row has a step of over this share of its lowest.
_RISES_BESIDE_A_FALL = 8
_VALUE = pl.col(ENERGY)


def doubt_values(parser: Parser, channel: Channel, rows: pl.DataFrame) -> None:
    if VALUES not in parser.options.units:
        _doubt_count(parser, channel, rows)
        _doubt_power(parser, channel, rows)


def with_changes(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that have a value and a time, in order of time, with its `change` from the last of its series."""
    rows = rows.drop_nulls([ENERGY, TIMESTAMP]) if rows[ENERGY].has_nulls() or rows[TIMESTAMP].has_nulls() else rows
    rows = rows if rows[TIMESTAMP].is_sorted() else rows.sort(TIMESTAMP)
    keys = [key for key in series_keys(rows) if rows[key].n_unique() > 1]
    return rows.with_columns(change=_VALUE.diff().over(keys) if keys else _VALUE.diff())


def _doubt_count(parser: Parser, channel: Channel, rows: pl.DataFrame) -> None:
    """A title, stated periods or the user's naming make a column use. Values that only rise are asked about."""
    if channel.is_use or channel.role == "power":
        return
    first, mode = with_changes(rows.head(FIRST_ROWS)), mode_of(parser, channel, has_ends=END in rows.columns)
    choices, change = [Option("unit", each, VALUES) for each in ("count", "use")], first["change"]
    if mode:
        if (
            mode == "either"
            and parser.likely_units()
            and _is_one_series(first)
            and first.select(only_a_few_rises(_VALUE)).item()
        ):
            parser.doubt(few_rises(parser, channel.title, is_alone=False))  # With the unit, to spare a round.
        if (mode == "use or register" and _creeps_up(first)) or (
            mode in ("either", "use or register") and _creeps_up_but_once(first)
        ):
            why = "its values only creep up, so they may be a meter's count and not each row's use."
            parser.doubt(parser.either(why, *choices, column=channel.title, key=VALUES))
        if mode == "either" and not channel.flow and _runs_both_ways(first):
            why = "its values move slowly up and down, so they may be a net meter's count and not each row's use."
            parser.doubt(parser.either(why, *choices, column=channel.title, key=VALUES))
        return
    falls = parser.anywhere(f"has falls in {channel.title}", (change < 0).any())
    rises = change.filter(change > 0)
    fewest = _RISES_IF_NAMED if "energy" in parser.chosen else _RISES
    if not falls and len(rises) >= fewest and rises.round(6).n_unique() > 2:
        why = "its values never fall, so they may be a meter's count and not each row's use."
        parser.doubt(parser.either(why, *choices, column=channel.title, key=VALUES))


def is_use_beside_counts(parser: Parser, channel: Channel, rows: pl.DataFrame) -> bool:
    """The answer that a table's values are counts is not for a column that goes up and down by much."""
    if parser.options.units.get(VALUES) != "count" or channel.role == "register":
        return False
    change = pl.col("change")
    turns = pl.min_horizontal((change > 0).sum(), (change < 0).sum())
    is_rough = (turns >= 2) & (turns > _TURNS * change.count()) & (change.abs().median() > SMOOTH * _VALUE.abs().min())
    is_use = with_changes(rows.head(FIRST_ROWS)).select(is_rough).item()
    return parser.anywhere(f"goes up and down in {channel.title}", bool(is_use))


def _is_one_series(rows: pl.DataFrame) -> bool:
    return not (keys := series_keys(rows)) or rows.select(keys).n_unique() == 1


def _creeps_up(rows: pl.DataFrame) -> bool:
    """Whether each of a few rows' series mostly rises, and one only does, by little beside its size."""
    if rows.height > _FEW_ROWS:
        return False
    change = pl.col("change")
    creeps = only_a_few_rises(_VALUE) & ((change > 0).sum() >= _CREEPING_RISES) & (change.max() < _CREEP * _VALUE.min())
    series = rows.group_by(series_keys(rows) or pl.lit(0)).agg(creeps=creeps, rises=(change < 0).sum() <= 1)
    return bool(series["creeps"].any() and series["rises"].all())


def _creeps_up_but_once(rows: pl.DataFrame) -> bool:
    """Whether a few rows of one series rise by little, but for one fall, as after a misreading or a sunny week."""
    if rows.height > _RISES_IF_NAMED + 1 or not _is_one_series(rows):
        return False
    change = pl.col("change")
    rises = ((change > 0).sum() >= _RISES_BESIDE_A_FALL) & ((change < 0).sum() == 1)
    return bool(rows.select(rises & (change.abs().max() < _CREEP * _VALUE.min())).item())


def _runs_both_ways(rows: pl.DataFrame) -> bool:
    """Whether one series rises and falls in long runs, by little beside its size."""
    if not _is_one_series(rows):
        return False
    change = pl.col("change")
    rises, falls, signs = (change > 0).sum(), (change < 0).sum(), change.filter(change != 0).sign()
    is_slow = (change.abs().max() < SMOOTH * _VALUE.abs().min()) & ((signs.diff() != 0).mean() < _TURNS)
    is_mixed = pl.min_horizontal(rises, falls) >= pl.max_horizontal(_RISES_IF_NAMED, (rises + falls) / 10)
    return bool(rows.select(is_slow & is_mixed).item())


def _doubt_power(parser: Parser, channel: Channel, rows: pl.DataFrame) -> None:
    """People write kW for kWh, which for a day's use is 24 times too much."""
    is_named_use = channel.says_use or "energ" in words(channel.title)
    is_power = channel.is_stated and channel.unit and channel.unit.quantity == "power"
    if not (is_power and is_named_use) or "power" in parser.chosen or re.search(f"{MEAN}|power", words(channel.title)):
        return
    steps = rows[TIMESTAMP].head(FIRST_ROWS).unique().sort().diff().dt.total_milliseconds()
    if steps.count() and (steps > WITHIN_DAY).all():
        choices = (Option("unit", each, VALUES) for each in ("use", "power"))
        why = "it is named as use and has the unit of a power, so it may be each row's energy or its mean power."
        parser.doubt(parser.either(why, *choices, column=channel.title, key=VALUES))
