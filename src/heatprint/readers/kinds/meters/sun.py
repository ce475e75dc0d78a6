"""Energy of no stated flow that may be generation or export: it follows the sun, or its file hints so."""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import PurePath

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heatprint.core.columns import ENERGY, FLOW, FUEL, LEAVING, METER, TIMESTAMP, UTC_OFFSET
from heatprint.core.wording import Option, listed
from heatprint.readers.kinds.meters.channel import Channel
from heatprint.readers.kinds.meters.doubts import FIRST_ROWS, with_changes
from heatprint.readers.kinds.meters.evidence import MOST_SEARCHED, RISES_A_RESTART, Table
from heatprint.readers.parsing.answers import DAYTIME
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.vocabulary import FLOWS_NAMED
from heatprint.readers.parsing.words import DAYTIME_LOADS, FEEDING_IN, FLOWS, SOLAR_PLANT, any_word, words

# Our own choices:
_DARK, _FAINT = 0.02, 0.5  # Of the highest hour's mean: nothing but standby, and the sun's morning and evening.
_SUNNY_HOURS = range(6, 19)  # How many hours of an average day may have sun.
_FAINT_SHARE = 0.25  # Of those hours. A sine has a third, and opening hours next to none.
_NOON = range(9, 16)  # The hours that may be highest, on a local clock.
_TITLE_WORDS = 8  # A longer line above the table is small print.
_SPREAD = 997  # Rows so far apart show that a table has many series, without a look at all.
_MADE = any_word("produ[ckz]+t?(ion|ione|ie|ja|ao) generation yield ertrag erzeugung opbrengst")


def with_sun(parser: Parser, channel: Channel, rows: pl.DataFrame, channels: Sequence[Channel]) -> pl.DataFrame:
    """A column's rows, with the flow that the user gave to what follows the sun. Without one, that is asked for."""
    if channel.flow or channel.fuel not in (None, "electricity") or channel.is_amount or channel.tariff:
        return rows
    burns = FUEL in rows.columns and (rows[FUEL] != "electricity").any()
    if re.search(DAYTIME_LOADS, channel.label) or parser.anywhere(f"has fuels in {channel.title}", burns):
        return rows
    has_flows = parser.anywhere(f"has flows in {channel.title}", FLOW in rows.columns and rows[FLOW].count() > 0)
    if not channel.own_meter:
        rows = _with_daytime_series(parser, channel, rows)
    if has_flows:
        return rows
    is_sunny = not parser.anywhere(f"has more than sun in {channel.title}", not _follows_sun(rows))
    if said := [flow for flow in FLOWS_NAMED if flow in parser.chosen]:
        leaving = [flow for flow in said if flow in LEAVING]
        return rows.with_columns(pl.lit(leaving[0]).alias(FLOW)) if leaving and is_sunny else rows
    if is_sunny:
        _ask_flow(parser, channel, "its values follow the sun")
    elif not (channel.says_use or any(each.flow or each.says_use for each in channels)) and (hint := _hint(parser)):
        _ask_flow(parser, channel, f'the file speaks of "{hint}"')
    return rows


def _with_daytime_series(parser: Parser, channel: Channel, rows: pl.DataFrame) -> pl.DataFrame:
    """Among a site's few series, those that follow the sun while others do not."""
    if not (keys := [key for key in (METER, FLOW) if key in rows.columns]):
        return rows
    is_fleet = rows[::_SPREAD, keys].n_unique() > MOST_SEARCHED
    series = [] if is_fleet else _each_series(rows, keys)
    if parser.anywhere("has many series", is_fleet or len(series) > MOST_SEARCHED):
        return rows
    name = pl.concat_str(keys, separator="/", ignore_nulls=True).replace("", channel.title)
    flow = pl.col(FLOW) if FLOW in rows.columns else pl.lit(None, pl.String)
    found = (some.head(1).select(name.alias("name"), flow).row(0) for some in series if _follows_sun(some))
    sunny = sorted(each for each, its in found if its not in FLOWS_NAMED and not re.search(DAYTIME_LOADS, words(each)))
    has_others = parser.anywhere("has series by night", len(sunny) < len(series))
    said = parser.options.units.get(DAYTIME)
    has_net = len(series) > 2 and (rows[ENERGY] < 0).any()  # Then their arithmetic will give the flows.
    if not (sunny and has_others) or said == "use" or (has_net and said is None):
        return rows
    if said is None:
        choices = (Option("unit", each, DAYTIME) for each in ("generation", "export", "use"))
        why = f"the values of {listed(sunny)} follow the sun, so they may be what is generated or exported, and no use."
        parser.doubt(parser.either(why, *choices, column=channel.title, key=DAYTIME))
    return rows.with_columns(pl.when(name.is_in(sunny)).then(pl.lit(said, pl.String)).otherwise(flow).alias(FLOW))


def _each_series(rows: pl.DataFrame, keys: Sequence[str]) -> list[pl.DataFrame]:
    """Where each series' rows stand together, as they mostly do, nothing is copied."""
    if len(keys) == 1 and len(runs := rows[keys[0]].rle()) <= MOST_SEARCHED:
        lengths, names = runs.struct.unnest().get_columns()
        if names.n_unique() == len(names):
            return [rows[end - length : end] for length, end in zip(lengths, accumulate(lengths), strict=True)]
    return rows.partition_by(*keys)


def _ask_flow(parser: Parser, channel: Channel, evidence: str) -> None:
    if not any(choice.key == "generation" for each in parser.doubts or () for choice in each.questions[0].choices):
        choices = (Option("column", channel.title, flow) for flow in ("generation", "export", "import"))
        why = f"{evidence}, so it may be what is generated or exported, and no use."
        parser.doubt(parser.either(why, *choices, column=channel.title))


def _hint(parser: Parser) -> str | None:
    """A word for generation or export in the file's name, above its table, or in the title of a column beside."""
    plant = f"{SOLAR_PLANT}|{FEEDING_IN}"
    lines = [cell for row in parser.sheet.preamble for cell in row if len(cell.split()) <= _TITLE_WORDS]
    above = [PurePath(parser.sheet.name).name, *lines]
    beside = [title for title, role in parser.roles.items() if role not in ("solar", "driver")]
    # Elsewhere, "export" is the download and "generated" its date.
    stated = [cell for row in parser.sheet.preamble for cell in row[1:]]
    texts = (cells.head(FIRST_ROWS) for cells in parser.cells if cells.dtype == pl.String)
    stated += [cells[0] for cells in texts if cells.count() and cells.n_unique() == 1]
    for some, pattern in (
        (above, f"{plant}|{_MADE}"),
        (beside, rf"(?:{plant})(?! (w|rad|irrad|gain))"),
        (stated, f"^(?:{FLOWS['export']}|{_MADE}|{plant})$"),
    ):
        if found := next(filter(None, (re.search(pattern, words(text)) for text in some)), None):
            return found[0]
    return None


def _follows_sun(rows: pl.DataFrame) -> bool:
    return _is_bell(rows.head(FIRST_ROWS)) and (rows.height <= FIRST_ROWS or _is_bell(rows))


def _is_never_dark(rows: pl.DataFrame) -> bool:
    """A quick look that spares most meters the rest: values that go up and down, with some use in every hour."""
    values, times = rows[ENERGY].to_numpy(), rows[TIMESTAMP].to_numpy()
    if len(values) < 2 or not (times[1:] > times[:-1]).all():
        return False
    change = np.diff(values)
    means = _hourly_means(times.astype("datetime64[h]").astype(np.int64) % 24, np.nan_to_num(values))
    return not _is_count(change) and bool((means > _DARK * means.max()).sum() > _SUNNY_HOURS[-1])


def _is_count(change: Table) -> bool:
    return bool((change > 0).sum() > RISES_A_RESTART * (change < 0).sum())


def _hourly_means(hours: NDArray[np.integer], amounts: Table) -> Table:
    return np.asarray(np.bincount(hours, amounts, minlength=24) / np.bincount(hours, minlength=24).clip(1))


def _is_bell(rows: pl.DataFrame) -> bool:
    """Whether the average day is nothing at night and a bell by day. Hours that have no rows count as night."""
    if _is_never_dark(rows):
        return False
    rows = with_changes(rows)
    change, hours = np.nan_to_num(rows["change"].to_numpy()), rows[TIMESTAMP].dt.hour().to_numpy()
    means = _hourly_means(hours, change.clip(0) if _is_count(change) else rows[ENERGY].to_numpy())
    peak = int(means.argmax())
    if not means[peak] > 0:
        return False
    shares = np.roll(means / means[peak], 12 - peak)  # The highest hour stands in the middle.
    lit = np.flatnonzero(np.abs(shares) > _DARK)
    is_in_utc = UTC_OFFSET in rows.columns and (rows[UTC_OFFSET] == 0).all()
    return bool(
        len(lit) in _SUNNY_HOURS
        and np.ptp(lit) < len(lit)
        and lit[0] < 11
        and lit[-1] > 13
        and np.mean(shares[lit] < _FAINT) >= _FAINT_SHARE
        and (peak in _NOON or is_in_utc)
    )
