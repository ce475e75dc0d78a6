"""Which columns of a meter file hold its energy, and which series each belongs to."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from heatprint.core.columns import LEAVING, TIMESTAMP
from heatprint.core.fuels import HEAT_CONTENTS
from heatprint.core.units import KWH, MWH, THERM
from heatprint.core.wording import Advice, Option, listed
from heatprint.readers.formats.days_across import columns_across
from heatprint.readers.kinds.meters.carriers import is_water_circuit
from heatprint.readers.kinds.meters.channel import Channel, channel_of
from heatprint.readers.kinds.meters.charges import may_be_bills
from heatprint.readers.kinds.meters.evidence import MOST_SEARCHED, measurements, values_of
from heatprint.readers.kinds.meters.flows import ask_if_flow, counted_once, with_flows, without_counters
from heatprint.readers.kinds.meters.wholes import a_meter_each, ask_if_parts, without_submeters
from heatprint.readers.parsing.numbers import holds_numbers, is_blank
from heatprint.readers.parsing.parser import Parser, typed
from heatprint.readers.parsing.vocabulary import BY_NAME, ENERGY_ROLES, FLOWS_NAMED, METERED
from heatprint.readers.parsing.words import (
    FLOWS,
    MAIN,
    MEAN,
    PRODUCTION,
    RATE,
    TANK_LEVEL,
    TOTAL,
    YARDSTICK,
    direction_of,
    meaning,
    words,
)

# How closely two columns' totals must agree to be one meter's: in other units or at other steps, and otherwise.
_RESTATED, _COPIED = 0.05, 1e-9
_HEAT_CONTENTS_DIFFER = 0.2  # From the usual one, among the gases that networks supply.
_BLOCK, _MOST_BLOCKS = r"(block ?)?\d", 5
_FROSTY, _WARMEST = 0.02, 50.0  # The least share of frost that is no stray reading, and the air's range. [°C]


def find_channels(parser: Parser, times: pl.Series) -> list[Channel]:
    """The columns to read: those that the user named, or else use before registers, and registers before power."""
    if chosen := [role for role in ENERGY_ROLES if role in parser.chosen]:
        return [channel_of(parser, parser.chosen[chosen[0]], chosen[0])]
    found = _candidates(parser, times)
    if "meters" in parser.chosen:
        parser.use("meters", parser.chosen["meters"])
        return a_meter_each(parser, without_counters(parser, _without_yardsticks(parser, found, (RATE,))))
    if blocks := _price_blocks(parser, found, times):
        return blocks
    found = with_flows(parser, without_counters(parser, _without_yardsticks(parser, found)))
    found = _with_two_fuels(parser, found)
    if any(c.fuel == "electricity" for c in found):
        found = [replace(c, fuel=c.fuel or "electricity") if c.is_part or c.flow else c for c in found]
    is_stated = any(c.is_stated or c.unit_column for c in found)
    if len(found) > 1 and any(c.label and not (c.flow or c.fuel or c.is_part) for c in found) and not is_stated:
        _ask_if_intervals(parser, found, times)
        _ask_if_temperature(parser, found)
        _ask_if_only_named(parser, found)
        meters = without_submeters(parser, counted_once(parser, a_meter_each(parser, found)))
        if len(meters) == len(found):
            _ask_if_meters(parser, meters)
        return meters

    def series(channel: Channel) -> tuple[str, str]:
        return channel.fuel or "", channel.flow or ""

    groups = (list(alike) for _, alike in groupby(sorted(found, key=series), series))
    found = counted_once(parser, [each for alike in groups for each in _resolve(parser, alike)])
    ask_if_flow(parser, found)
    found = without_submeters(parser, found)
    ask_if_parts(parser, found)
    # Beside flows, a column with a name of its own is no more the meter than they are.
    has_flows = any(c.flow for c in found)
    return [
        replace(c, own_meter=True) if has_flows and c.label and not (c.flow or c.fuel or c.tariff) else c for c in found
    ]


def _candidates(parser: Parser, times: pl.Series) -> list[Channel]:
    """The columns whose title or unit shows them to be metered. Failing those, any that hold measurements."""
    parser.roles |= dict.fromkeys(_bare_flows(parser), "energy")
    found = [
        channel_of(parser, title, role)
        for role in (*ENERGY_ROLES, "value")
        for title in parser.titles(role) or _counts_of_units(parser, role)
        if holds_numbers(parser.cells[title]) or not parser.cells[title].count() or parser.stated_unit(title, METERED)
    ]
    found = [channel for channel in found if _has_values(parser.cells[channel.title])] or found
    found = [channel for channel in found if channel.fuel != "water"] or found
    stated = [c for c in found if parser.stated_unit(c.title, METERED) or c.unit_column]
    # Litres of nothing in particular, beside energy, are water.
    stated = [c for c in stated if c.fuel or not c.unit or c.unit.quantity not in ("liquid", "mass")] or stated
    stated += [c for c in found if stated and c not in stated and _unit_key(c) in parser.options.units]
    nameless = parser.unclaimed()
    passed_over = [title for title in nameless if parser.stated_unit(title, ("energy",)) or "kwh" in words(title)]
    if passed_over:
        what = f"{listed(passed_over)} not read, as its name shows it to be no use."
        fix = Option("column", passed_over[0], "energy")
        parser.note("energy_not_read", "warning", what, Advice("If it is, add ", fix, "."), about=passed_over)
    if stated:
        _doubt_unitless(parser, [each for each in found if each not in stated], stated)
    found = _most_direct(_without_water(parser, stated or found))
    is_whole = (
        stated
        or parser.chosen.keys() & FLOWS_NAMED
        or is_water_circuit(parser)
        or any(not (c.label or c.fuel or c.flow) for c in found)
    )
    is_whole = is_whole or {"import", "export"} <= {c.flow for c in found if direction_of(c.title)}
    if is_whole and "meters" not in parser.chosen:
        return found
    titles = [
        title for title in (*nameless, *parser.titles("heating", "cooling", "meters")) if title not in passed_over
    ]
    if (named := parser.chosen.get("meters")) and parser.stated_unit(named, METERED):
        titles = [title for title in titles if parser.stated_unit(title, METERED)]
    others = (channel_of(parser, title, "value") for title in measurements(parser, titles, times))
    # Beside a fuel's use, as on a bill, a column that names no fuel is of money or of something else.
    is_bill = "meters" not in parser.chosen and any(c.fuel and c.says_use and not c.label for c in found)
    return found + [channel for channel in others if channel.fuel != "water" and (channel.fuel or not is_bill)]


def _has_values(cells: pl.Series) -> bool:
    return bool(cells.count()) and (holds_numbers(cells) or not is_blank(cells).all())


def _bare_flows(parser: Parser) -> list[str]:
    """Titles that are just a flow, such as "Feed-in". Beside "Grid", a bare "Solar" is generation and no sunshine."""
    bare = [title for title in parser.roles if any(re.fullmatch(FLOWS[flow], words(title)) for flow in LEAVING)]
    if not bare:
        return []
    has_grid = any(meaning(title, FLOWS) in ("import", "export", "net") for title in parser.roles)
    free = [*parser.unclaimed(), *(parser.titles("solar") if has_grid and not parser.drivers else ())]
    return [title for title in free if title in bare and not parser.unit("solar", title)]


def _unit_key(channel: Channel) -> str | None:
    """What the user gives the unit of, to have a fuel or a flow read that has none beside columns that do."""
    return channel.fuel or (channel.role if channel.flow else None)


def _doubt_unitless(parser: Parser, unitless: list[Channel], stated: list[Channel]) -> None:
    """A fuel or a flow that no other column has would be missing from the total."""
    fuels, flows = {each.fuel for each in stated}, {None, "net", *(each.flow for each in stated)}
    for each in unitless:
        is_new = each.flow not in flows or each.fuel not in {None, "water", *fuels}
        if is_new and (key := _unit_key(each)) and parser.cells[each.title].count():
            usual = {"gas": ("m3", "kWh", "therms", "ccf"), "power": ("kW", "W")}.get(key, ("kWh", "Wh", "MWh"))
            usual = ("L", "gal", "kWh") if "liquid" in HEAT_CONTENTS.get(key, ()) else usual
            choices = [Option("unit", unit, key) for unit in usual]
            parser.doubt_unread("energy_not_read", [each.title], "it has no unit.", choices)


def _price_blocks(parser: Parser, channels: list[Channel], times: pl.Series) -> list[Channel]:
    """Numbered columns of a bill's use add up if the last is at times empty beside the first. Otherwise, ask."""
    is_numbered = all(re.fullmatch(_BLOCK, each.label) for each in channels)
    is_alike = len({(each.fuel, each.flow, each.unit, each.says_use) for each in channels}) == 1
    if "tariffs" not in parser.chosen:
        if not (1 < len(channels) <= _MOST_BLOCKS and is_numbered and is_alike and channels[0].says_use):
            return []
        if (
            channels[0].role != "energy"
            or "meter" in words(channels[0].title)
            or not may_be_bills(times.to_frame(TIMESTAMP))
        ):
            return []
        in_order = sorted(channels, key=lambda each: each.label)
        first, *_, last = np.nan_to_num(values_of(parser, [each.title for each in in_order])).T
        if not first.all() or last.all():
            choices = (Option("column", channels[0].title, role) for role in ("tariffs", "meters"))
            why = f"{listed([each.title for each in channels])} may be one meter's price blocks, or a meter each."
            parser.doubt(parser.either(why, *choices, column=channels[0].title))
    else:
        parser.use("tariffs", parser.chosen["tariffs"])
    return _added_up(parser, channels)


def _added_up(parser: Parser, channels: list[Channel]) -> list[Channel]:
    titles = [channel.title for channel in channels]
    parser.note("tariffs", "info", f"{listed(titles)} are added up, as one meter's tariffs or phases.", about=titles)
    return [replace(channel, tariff=True) for channel in channels]


def _ask_if_meters(parser: Parser, channels: list[Channel]) -> None:
    """A few columns under titles that are neither known nor alike need not all be energy. Ask with their unit."""
    stems = {each.stem for each in channels}
    if parser.options.units.keys() & {*ENERGY_ROLES, *HEAT_CONTENTS} or any(c.fuel or c.flow for c in channels):
        return
    if len(stems) > 1 and len(channels) <= MOST_SEARCHED and not parser.doubts:
        titles = [each.title for each in channels]
        choices = [Option("column", titles[0], "meters"), *(Option("column", title, "energy") for title in titles)]
        why = f"nothing shows whether {listed(titles)} are a meter each, or only one is energy."
        parser.doubt(parser.either(why, *choices, column=titles[0]))


def _with_two_fuels(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """Therms or a volume beside kWh are the same gas, unless their totals disagree. Then the kWh are electricity."""
    plain = {each.unit: each for each in channels if each.unit and not (each.fuel or each.label or each.flow)}
    other = next((each for unit, each in plain.items() if unit == THERM or unit.quantity == "volume"), None)
    unit = next((unit for unit in (KWH, MWH) if unit in plain), None)
    if unit is None or other is None or other.unit is None:
        return channels
    table = values_of(parser, [plain[unit].title, other.title])
    kwh, amount = table[np.isfinite(table).all(axis=1)].sum(axis=0) * (unit.size, 1)
    gas = amount * other.unit.size * (HEAT_CONTENTS["gas"]["volume"] if other.is_amount else 1)
    if not gas or math.isclose(kwh, gas, rel_tol=_HEAT_CONTENTS_DIFFER):
        return channels
    if other.is_amount and "gas" not in parser.options.units:
        why = "it is not the kWh in another unit, and may be water or gas."
        parser.doubt_unread("energy_not_read", [other.title], why, [Option("unit", typed(other.unit), "gas")])
        return channels
    fuels = {plain[unit]: "electricity", other: "gas"}
    return [replace(each, fuel=fuels.get(each, each.fuel)) for each in channels]


def _without_yardsticks(
    parser: Parser, channels: list[Channel], patterns: Sequence[str] = (YARDSTICK, RATE, MEAN)
) -> list[Channel]:
    """An extreme, the neighbours' use or a tank's level is no meter. Nor is a mean, unless it is all that there is."""
    kept = [each for each in channels if not (each.is_amount and re.search(TANK_LEVEL, each.label))] or channels
    for pattern in patterns:
        plain = [each for each in kept if not re.search(pattern, each.label)]
        series = {(each.fuel, each.flow) for each in plain}
        # The mean power of one circuit is as good as that of another whose title does not say so.
        kept = [
            each
            for each in kept
            if each in plain
            or (pattern == MEAN and each.role == "power")
            or not series & {(each.fuel, each.flow), (None, each.flow), ("electricity", each.flow)}
        ]
    if titles := [each.title for each in channels if each not in kept]:
        what = f"{listed(titles)} not read: figures to compare the use with."
        parser.note("yardsticks", "info", what, about=titles)
    return kept


def _ask_if_temperature(parser: Parser, channels: list[Channel]) -> None:
    """Under a title that says nothing, small numbers on both sides of zero may be the weather."""
    if "outdoor_temperature" in parser.used:
        return
    table = values_of(parser, [each.title for each in channels])
    for each, values in zip(channels, table.T, strict=True):
        is_like_air = np.mean(values < 0) > _FROSTY and not (np.abs(values) > _WARMEST).any()
        if is_like_air and each.label and not (each.is_stated or each.fuel or each.flow):
            as_air, as_meter = (Option("column", each.title, key) for key in ("outdoor_temperature", "meters"))
            why = "it has numbers below zero, so it may be a temperature and no meter."
            parser.doubt(parser.either(why, as_air, as_meter, column=each.title))
            return


def _ask_if_only_named(parser: Parser, channels: list[Channel]) -> None:
    """Beside the one column that is named as energy, several that are often below zero show a log of many things."""
    named = [each.title for each in channels if parser.roles[each.title] == "energy"]
    others = [each.title for each in channels if parser.roles[each.title] is None]
    if len(named) == 1 and others and ((values_of(parser, others) < 0).mean(axis=0) > _FROSTY).sum() > 1:
        why = f"it alone is named as energy, and {listed(others)} may be other quantities or a meter each."
        choices = (Option("column", named[0], role) for role in ("energy", "meters"))
        parser.doubt(parser.either(why, *choices, column=named[0]))


def _ask_if_intervals(parser: Parser, channels: list[Channel], times: pl.Series) -> None:
    """Beside dates, 24 or 48 numbered columns under an unknown name may be meters or the intervals of each day."""
    groups = columns_across([each.title for each in channels])
    if groups and not groups[0].is_plain and times.dt.truncate("1d").equals(times):
        first, *_, last = groups[0].titles
        intervals, meters = Option("column", first, "intervals"), Option("column", first, "meters")
        refusal = parser.error(
            f'"{first}" to "{last}" may be the intervals of each day, or a meter each.',
            Advice("Add ", intervals, " or ", meters, "."),
            code="ambiguous",
            subjects=groups[0].titles,
            questions=[parser.question(intervals, meters, column=first)],
        )
        parser.doubt(refusal)


def _counts_of_units(parser: Parser, role: str) -> list[str]:
    """British bills call the energy itself "Units"."""
    titles = parser.titles("unit") if role == "value" else []
    return [title for title in titles if holds_numbers(parser.cells[title])]


def _without_water(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """A heat meter's volume is of water, not gas."""
    if not (is_water_circuit(parser) or any(channel.fuel == "heat" for channel in channels)):
        return channels
    kept = [c for c in channels if c.fuel not in (None, "heat", "cooling") or not c.is_amount]
    return kept if kept or is_water_circuit(parser) else channels  # Alone, it is refused with its cause.


def _most_direct(channels: list[Channel]) -> list[Channel]:
    """Those with the first role that any has, and those of a fuel that none of these can be."""
    first = [channel for channel in channels if channel.role == channels[0].role]
    fuels = {channel.fuel for channel in first}
    rest = [channel for channel in channels if channel.fuel and channel.fuel not in fuels and None not in fuels]
    # Among named circuits, "Kitchen counter" is one more.
    names = {channel.label for channel in first}
    circuits = [
        replace(each, role="energy")
        for each in channels
        if each.role == "register" and each not in (*first, *rest) and len(names) > 1 and "" not in names
        if re.sub(BY_NAME["register"].pattern, "", each.label).strip() not in {"", *names} and not each.is_part
    ]
    # An inverter's energy says nothing of the building's, which may be there only as power. Nor does a circuit's.
    if all(map(_leaves, first)):
        rest += [c for c in channels if c not in (*first, *rest) and not _leaves(c) and (c.says_use or c.flow)]
    elif all(each.label and not re.search(MAIN, each.label) for each in first):
        rest += [c for c in channels if c not in (*first, *rest) and re.fullmatch(MAIN, c.label)]
    return first + circuits + (_most_direct(rest) if rest else [])


def _leaves(channel: Channel) -> bool:
    return channel.flow in LEAVING or bool(re.fullmatch(PRODUCTION, channel.label))


def _resolve(parser: Parser, alike: list[Channel]) -> list[Channel]:
    """Columns of one fuel and flow may say the same twice, add up to one meter, or be a meter each."""
    in_energy = {channel.label for channel in alike if channel.unit and channel.unit.quantity == "energy"}
    alike = [c for c in alike if not (c.is_amount and c.label in in_energy)]
    if len(alike) == 1:
        return alike
    if len({channel.label for channel in alike}) == 1:
        return [_fullest(parser, alike)]
    whole = [channel for channel in alike if re.fullmatch(f"{TOTAL}|", channel.label)]
    if all(channel.is_part for channel in alike if channel not in whole):
        return whole[:1] or _added_up(parser, alike)
    return a_meter_each(parser, alike)


def _fullest(parser: Parser, same: list[Channel]) -> Channel:
    """Of columns that give one meter's energy at different steps or in different units, the one with most values."""
    values = {channel: parser.numbers("\0trial", channel.title) for channel in same}
    del parser.used["\0trial"]
    totals = [
        float(series.sum()) * (channel.unit.size if channel.unit else 1)
        for channel, series in values.items()
        if series.count()
    ]
    restated = len({(channel.unit, series.count()) for channel, series in values.items()}) == len(same)
    if totals and not math.isclose(min(totals), max(totals), rel_tol=_RESTATED if restated else _COPIED):
        parser.doubt(parser.rivals(same[0].role, [channel.title for channel in same], "the energy"))
    return max(same, key=lambda channel: values[channel].count())
