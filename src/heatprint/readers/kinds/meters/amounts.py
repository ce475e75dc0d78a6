"""A column's values as energy: their unit, their fuel, and the heat in a volume or a weight of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from heatprint.core import units
from heatprint.core.columns import END, ENERGY, FUEL
from heatprint.core.errors import InputError
from heatprint.core.fuels import HEAT_CONTENTS
from heatprint.core.units import KWH, Unit
from heatprint.core.wording import Advice, Option, Text, listed
from heatprint.readers.kinds.meters.channel import Channel, metered
from heatprint.readers.kinds.meters.series import RANK, SCALE, UNIT, in_mode
from heatprint.readers.parsing.answers import OTHER_UNITS, SKIP, VALUES
from heatprint.readers.parsing.choices import ANY_FUEL, chosen_unit, heat_content, quantities_of
from heatprint.readers.parsing.parser import Parser, typed
from heatprint.readers.parsing.unit_names import unit_named, units_of
from heatprint.readers.parsing.vocabulary import AMOUNTS, METERED, is_other_quantity
from heatprint.readers.parsing.words import FUELS, meaning, words

# What a bare "gallons" or "tons" may also be, where the user says so.
_NAMESAKES = {units.US_GALLON: units.UK_GALLON, units.SHORT_TON: units.TONNE}
_PER_HOUR = r"(?i)(wh|j|3|³|cf)\s*/\s*(h|hr|hour)\b"
_ELECTRICAL = ("V", "kV", "A", "PF")
_GIVEN_AS = {"volume": "kWh/m3", "liquid": "kWh/L", "mass": "kWh/kg"}


class _Measure(NamedTuple):
    """What some of a column's values are in."""

    unit: Unit
    fuel: str | None


def as_energy(parser: Parser, channel: Channel, rows: pl.DataFrame) -> pl.DataFrame:
    """A column's rows in kWh or kW. Of several units or fuels, those whose energy is not known are set aside."""
    unit = channel.unit
    if unit and channel.is_stated and not channel.unit_column and unit.quantity not in AMOUNTS:
        return _converted(parser, channel, rows, _Measure(unit, None))
    blank = pl.repeat("", rows.height, eager=True)
    names = parser.text("unit", channel.unit_column).fill_null("") if channel.unit_column else blank
    names = _with_unit_given(parser, names)
    kinds = pl.DataFrame({"name": names, FUEL: rows.get_column(FUEL, default=blank).fill_null("")})
    valued, pieces = rows[ENERGY].is_not_null(), list[pl.DataFrame]()
    foreign, refusals = pl.repeat(False, rows.height, eager=True), list[InputError]()
    doubted: list[tuple[str, InputError]] = []
    for name, fuel in kinds.unique(maintain_order=True).rows():
        these = (kinds["name"] == name) & (kinds[FUEL] == fuel)
        if fuel == "water" or not (these & valued).any():
            pieces += [rows.filter(these)] * (fuel == "water" or name in ("", "-") or bool(metered(name)))
            continue
        try:
            measure = _measure(parser, channel, name, fuel or None)
        except InputError as refusal:
            foreign, refusals = foreign | these, [*refusals, refusal]
            doubted += [(name, refusal)] * (not _is_no_energy(name))
            continue
        piece = rows.filter(these)
        if measure:
            rank = pl.lit(METERED.index(measure.unit.quantity), pl.Int8).alias(RANK)
            piece = _converted(parser, channel, piece, measure).with_columns([rank] * bool(channel.unit_column))
        pieces.append(piece)
    if refusals:
        if not parser.anywhere(f"has energy in {channel.title}", (valued & ~foreign).any()):
            raise refusals[0]
        title = channel.unit_column or channel.title
        if doubted and parser.options.units.get(OTHER_UNITS) != SKIP:
            parser.doubt(_some_rows_unknown(parser, title, *doubted[0]))
        parser.set_aside(foreign & valued, "other_units", "warning", title, "their energy is not known")
    return pl.concat(pieces or [rows.clear()], how="diagonal")


def _is_no_energy(name: str) -> bool:
    """Whether a unit is known to be of something else, as °C, kvarh and money are."""
    return bool(name) and not metered(name) and bool(unit_named(name) or is_other_quantity(name) or name in _ELECTRICAL)


def _with_unit_given(parser: Parser, names: pl.Series) -> pl.Series:
    """The user's unit in place of the one that is not known. It cannot stand for several."""
    given = parser.options.units.get(OTHER_UNITS, SKIP)
    if given == SKIP:
        return names
    unknown = sorted(name for name in names.unique() if name and not metered(name) and not _is_no_energy(name))
    if len(unknown) > 1:
        why = f"one unit was given for {listed(unknown)}. Write each row's unit in the file."
        raise parser.either(why, Option("unit", SKIP, OTHER_UNITS), column=names.name, key=OTHER_UNITS)
    return names.replace(unknown, given)


def _some_rows_unknown(parser: Parser, title: str, name: str, refusal: InputError) -> InputError:
    """Asks for the fuel or the unit of rows whose energy is not known, among others' that is."""
    if name and not metered(name):
        why = f'"{name}" is not a unit that is known, and its rows may hold energy.'
        choices = [Option("unit", typed(unit), OTHER_UNITS) for unit in units_of(METERED)]
    else:
        why = f"the energy of the rows in {name or 'its unit'} is not known, as their fuel is not."
        choices = [choice for question in refusal.questions for choice in question.choices]
    skip = Option("unit", SKIP, OTHER_UNITS)
    fix = Text("Say which it is, as in ", choices[0], ". ") if choices else ""
    advice = Advice(fix, "To leave those rows out, add ", skip, ".")
    question = parser.question(*choices, skip, key=OTHER_UNITS, column=title)
    return parser.error(why, advice, code="missing_input", column=title, questions=[question])


def fuel_in_name(parser: Parser) -> str | None:
    """The fuel that a worksheet or a file is named for. It settles only what nothing in the file does."""
    page = parser.sheet.name.removeprefix(parser.sheet.file)
    above = {meaning(cell, FUELS) for row in parser.sheet.preamble for cell in row} - {None}
    water = "water" if above == {"water"} else None  # Its m³ must not pass for gas.
    return meaning(page, FUELS) or meaning(PurePath(parser.sheet.file).stem, FUELS) or water


def _measure(parser: Parser, channel: Channel, name: str, fuel: str | None) -> _Measure | None:
    """For the rows that have some unit's name, or none, and some fuel. None while a question about it is open."""
    if name and not metered(name):
        raise _unknown_unit(parser, channel, name)
    stated = unit_named(name) if name else channel.unit if channel.is_stated else None
    if stated and stated.quantity not in AMOUNTS:
        return _Measure(stated, None)
    measure = _of_amount(parser, stated, fuel) if stated else _answered(parser, channel, fuel)
    if measure is None or measure.unit.quantity not in AMOUNTS:
        return measure
    unit, fuel = measure
    if fuel == "cooling" and unit == units.SHORT_TON:
        return _Measure(units.REFRIGERATION_TON, fuel)
    if unit.quantity not in HEAT_CONTENTS.get(fuel or ("gas" if _is_usual_for_gas(unit) else ""), {}):
        raise _unknown_fuel(parser, channel, unit, fuel)
    return measure


def _is_usual_for_gas(unit: Unit) -> bool:
    return unit.quantity == "volume" and unit != units.CUBIC_DECIMETRE


def _fuel_units(parser: Parser) -> dict[str, Unit]:
    given = {fuel: unit for fuel in HEAT_CONTENTS if (unit := chosen_unit(parser.options, fuel))}
    return {fuel: unit for fuel, unit in given.items() if unit.quantity in METERED}


def _of_amount(parser: Parser, stated: Unit, fuel: str | None) -> _Measure:
    """The fuel of a volume or a weight: the file's, else the one that the user gave such a unit, else its name's."""
    alike = {name: unit for name, unit in _fuel_units(parser).items() if unit in (stated, _NAMESAKES.get(stated))}
    own = [name for name in alike if name in parser.options.own_units]
    if fuel is None or (fuel == "gas" and stated.quantity != "volume"):  # Gas by the litre or the kg is bottled.
        hint = None if fuel else fuel_in_name(parser)
        if hint == "gas" and not own and _is_usual_for_gas(stated):
            return _Measure(stated, None)
        fuel = own[0] if len(own) == 1 else hint or (next(iter(alike)) if len(alike) == 1 else fuel)
    return _Measure(alike.get(fuel or "", stated), fuel)


def _answered(parser: Parser, channel: Channel, fuel: str | None) -> _Measure | None:
    """What the user has said of values that have no unit. An answer for one fuel or file settles no other."""
    options, given, hint = parser.options, _fuel_units(parser), fuel or fuel_in_name(parser)
    own = [name for name in given if name in options.own_units]
    if fuel is None and len(own) == 1:
        return _Measure(given[own[0]], own[0])
    is_own = not options.own_units.isdisjoint((channel.role, "energy"))
    if hint in given and (hint in own or not (is_own and channel.unit)):
        return _Measure(given[hint], hint)
    if channel.unit:
        parser.shared_unit[hint] = channel.title
        return (
            _of_amount(parser, channel.unit, fuel) if channel.unit.quantity in AMOUNTS else _Measure(channel.unit, None)
        )
    if hint is None and len(given) == 1 and not options.among_others and not parser.names_fuels:
        ((hint, unit),) = given.items()
        return _Measure(unit, hint)
    parser.lacks_unit(hint if hint in HEAT_CONTENTS else channel.role, channel.title)
    return None


def refuse_shared_unit(parsers: Sequence[Parser]) -> None:
    """One answer for "energy" must not cover several fuels, nor files whose columns differ."""
    for parser in parsers:
        if _are_unlike(set(parser.shared_unit)):
            raise _one_unit_for_several([parser], parser.shared_unit)
    sharing = [parser for parser in parsers if parser.shared_unit and "energy" not in parser.options.own_units]
    sharing = [parser for parser in sharing if parser.options.own_units.isdisjoint(("power", "register"))]
    fuels = {fuel: title for parser in sharing for fuel, title in parser.shared_unit.items()}
    anywhere = parsers[0].options.anywhere
    everywhere = {fuel for fuel in (None, *FUELS) if anywhere(f"the shared unit is of {fuel}", fuel in fuels)}
    titles = {words(parser.shared_unit[None]) for parser in sharing if None in parser.shared_unit}
    if sharing and (_are_unlike(everywhere) or len(titles) > 1):
        raise _one_unit_for_several(sharing, fuels)


def _are_unlike(fuels: set[str | None]) -> bool:
    return len(fuels) > 1 and fuels != {None, "electricity"}


def _one_unit_for_several(parsers: Sequence[Parser], titles: dict[str | None, str]) -> InputError:
    """It asks for the unit of each fuel, or of each file's values."""
    for parser in parsers:
        for fuel, title in parser.shared_unit.items():
            if fuel in HEAT_CONTENTS or len(parser.shared_unit) == 1:
                parser.lacks_unit(fuel if fuel in HEAT_CONTENTS else "energy", title)
    asked = [refusal for parser in parsers if (refusal := parser.missing_units())]
    options = dict.fromkeys(each for parser in parsers for each in parser.likely_units())
    what = listed(sorted({parser.name for parser in parsers} if len(parsers) > 1 else titles.values()))
    return InputError(
        f"One unit was given for {what}, which may be of different fuels.",
        Advice("Give each its own, as in ", Text.joined(" and ", options), "."),
        code="ambiguous",
        file=parsers[0].file if len(parsers) == 1 else None,
        questions=[question for refusal in asked for question in refusal.questions],
    )


def _unknown_unit(parser: Parser, channel: Channel, name: str) -> InputError:
    fix = Text(Option("column", channel.title, "energy"), " and ", Option("unit", "kWh", "energy"))
    return parser.error(
        f'"{name}" is not a unit of energy or of a fuel.',
        Advice("Name the column and its unit, as in ", fix, "."),
        code="missing_input",
        column=channel.unit_column,
        questions=[parser.which_unit("energy", channel.title), parser.which_column("energy", [channel.title])],
    )


def _unknown_fuel(parser: Parser, channel: Channel, unit: Unit, fuel: str | None) -> InputError:
    if fuel not in (None, "gas") and not (fuel == "water" and fuel_in_name(parser) == fuel):
        return parser.error(f"the energy in {unit.symbol} of {fuel} is not known.", column=channel.title)
    fuels = [name for name in HEAT_CONTENTS if unit.quantity in quantities_of(name)]
    choices = [Option("unit", typed(unit), name) for name in fuels]
    likely = "propane" if fuel == "gas" else "pellets" if unit.quantity == "mass" else "oil"
    likely = "gas" if _is_usual_for_gas(unit) else likely
    asked = parser.for_this_file(Option("unit", typed(unit), likely), always=fuel == "water")
    return parser.error(
        f"it does not say which fuel the {unit.symbol} are of." + " Water is not energy." * (fuel == "water"),
        Advice("Add ", asked, f", or whichever is right of: {', '.join(fuels)}."),
        code="missing_input",
        column=channel.title,
        subjects=[channel.title],
        questions=[parser.question(*choices, column=channel.title)],
    )


def _with_heat_content(parser: Parser, title: str, amount: Unit, fuel: str) -> Unit:
    """A volume or a weight of a fuel as a unit of energy, under the same symbol."""
    contents, kwh = parser.options.heat_contents, HEAT_CONTENTS[fuel][amount.quantity]
    text = contents.get(fuel) or contents.get(ANY_FUEL)
    given = heat_content(text) if text else None
    if given and fuel not in contents:  # One that names no fuel is gas's if it is by volume, and otherwise no gas's.
        given = given if (fuel == "gas") == (given.quantity == "volume") and given.quantity == amount.quantity else None
    if given and given.quantity not in HEAT_CONTENTS[fuel]:
        raise parser.error(f'{fuel} is in {amount.symbol}, which "{text}" does not convert.', column=title)
    if given:  # The usual values give the density.
        kwh = given.kwh * (kwh / HEAT_CONTENTS[fuel][given.quantity])
    unit = replace(amount, quantity="energy", size=amount.size * kwh)
    exact = Option("heat_content", key=fuel, blank=f"VALUE {_GIVEN_AS[amount.quantity]}")
    what = f"{amount.symbol} are taken as {fuel.replace('_', ' ')} of {float(f'{unit.size:.4g}'):,.10g} kWh each."
    advice = "" if given else Advice("Your bill gives the exact figure, for ", exact, ".")
    parser.note("heat_content", "info", what, advice, about=[title])
    return unit


def _converted(parser: Parser, channel: Channel, rows: pl.DataFrame, measure: _Measure) -> pl.DataFrame:
    unit, fuel = measure
    parser.units.setdefault("power" if unit.quantity == "power" else channel.role, unit)
    if fuel:
        rows = rows.with_columns(pl.lit(fuel).alias(FUEL))
    if unit.quantity == "power":
        return rows.with_columns(pl.col(ENERGY) * unit.size, in_mode("held power" if parser.sheet.held else "power"))
    if unit.quantity in AMOUNTS:
        unit = _with_heat_content(parser, channel.title, unit, fuel or "gas")
    if unit != KWH:
        shown = pl.lit(unit.symbol, pl.Categorical).alias(UNIT)
        rows = rows.with_columns(pl.col(ENERGY) * unit.size, shown, pl.lit(unit.size).alias(SCALE))
    mode = mode_of(parser, channel, has_ends=END in rows.columns)
    return rows.with_columns(in_mode(mode)) if mode else rows


def mode_of(parser: Parser, channel: Channel, *, has_ends: bool) -> str | None:
    """What the values may be, if not each interval's use."""
    if channel.is_use:
        return None
    if (said := parser.options.units.get(VALUES)) in ("count", "use"):
        return "register" if said == "count" else None
    if re.search(_PER_HOUR, channel.title):
        return "power"
    if channel.role == "register":
        return "register" if "register" in parser.chosen else "register or use"
    if parser.sheet.held:
        return "register or use"
    if channel.title == ENERGY or "energy" in parser.chosen or has_ends:
        return None
    return "use or register" if channel.says_use else "either"
