"""What the user says of columns, units, heat contents and floor area, checked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from heatprint.core.clock import check_zone
from heatprint.core.errors import InputError, bad_option
from heatprint.core.fuels import HEAT_CONTENTS
from heatprint.core.units import SQUARE_METRE, Unit
from heatprint.core.wording import Option
from heatprint.readers.dataset import ReadOptions
from heatprint.readers.parsing.answers import (
    DATES,
    DAYTIME,
    DECIMAL,
    FISCAL_YEAR,
    NEGATIVE,
    OTHER_UNITS,
    SKIP,
    VALUES,
    split_scope,
)
from heatprint.readers.parsing.fiscal import FiscalYear
from heatprint.readers.parsing.numbers import Mark
from heatprint.readers.parsing.unit_names import symbols, unit_named
from heatprint.readers.parsing.vocabulary import AMOUNTS, BY_NAME

MARKS: dict[str, Mark] = {"point": ".", "comma": ","}
ANY_FUEL = "fuel"
"""The key of a heat content that names none."""
_SAME_ROLE = {"house_id": "site_id", "date": "timestamp"}
_NOTATIONS = {
    DECIMAL: tuple(MARKS),
    DATES: ("dmy", "mdy"),
    NEGATIVE: ("use", "export"),
    VALUES: ("use", "count", "power"),
    DAYTIME: ("generation", "export", "use"),
}
_NOTATION_NAMES = {
    DECIMAL: "a decimal mark",
    DATES: "an order of day and month",
    NEGATIVE: "a meaning of the sign",
    VALUES: "a kind of values",
    DAYTIME: "a flow",
}
_POSSIBLE = {
    "volume": (1.0, 40.0, "m³"),  # From blast furnace gas to butane.
    "liquid": (4.0, 13.0, "L"),  # From methanol to heavy oil.
    "mass": (0.5, 16.0, "kg"),  # From steam to methane.
}


class HeatContent(NamedTuple):
    quantity: str
    kwh: float
    """In the quantity's canonical unit."""


def quantities_of(key: str) -> tuple[str, ...]:
    """What the unit of a role or a fuel may measure."""
    if key in HEAT_CONTENTS:
        return ("energy", *HEAT_CONTENTS[key], "power", *(BY_NAME[key].quantities if key in BY_NAME else ()))
    return BY_NAME[key].quantities


def checked(options: ReadOptions) -> ReadOptions:
    """The options with each role under its own name, or an error for the first that makes no sense."""
    with_unit = [name for name, role in BY_NAME.items() if role.quantities]
    options = replace(
        options,
        columns=_by_role(options.columns, list(BY_NAME), "column"),
        units=_by_role(options.units, [*with_unit, *HEAT_CONTENTS, *_NOTATIONS, FISCAL_YEAR, OTHER_UNITS], "unit"),
        heat_contents=_by_role(options.heat_contents, [*HEAT_CONTENTS, ANY_FUEL], "heat_content"),
    )
    for key, name in options.units.items():
        _check_unit(key, name)
    for text in options.heat_contents.values():
        heat_content(text)
    if options.timezone is not None:
        try:
            check_zone(options.timezone)
        except InputError as error:
            raise bad_option("timezone", error.text) from None
    if options.date_order not in (None, *_NOTATIONS[DATES]):
        raise bad_option("date_order", f'"{options.date_order}" is not an order. Give dmy or mdy.')
    return options


def _by_role(pairs: Mapping[str, str], valid: Sequence[str], option: str) -> dict[str, str]:
    named = {}
    for key, value in pairs.items():
        scope, name = split_scope(key)
        role = _SAME_ROLE.get(name.lower(), name.lower())
        if role not in valid:
            raise bad_option(option, f'"{name}" is not a role. The roles are {", ".join(sorted(set(valid)))}.')
        named[f"{scope}@{role}" if scope else role] = value.lower() if role in _NOTATIONS else value
    return named


def _check_unit(key: str, name: str) -> None:
    _, role = split_scope(key)
    if role in _NOTATIONS:
        if name not in _NOTATIONS[role]:
            why = f"that is not {_NOTATION_NAMES[role]}. Give {' or '.join(_NOTATIONS[role])}."
            raise bad_option(Option("unit", name, key), why)
    elif role == FISCAL_YEAR:
        FiscalYear.parse(name)
    elif role == OTHER_UNITS:
        if name != SKIP:
            _check_unit("energy", name)
    elif not ((unit := unit_named(name)) and unit.quantity in quantities_of(role)):
        raise bad_option("unit", f'"{name}" is not one of the units of {role}: {symbols(quantities_of(role))}.')


def heat_content(text: str) -> HeatContent:
    """One such as "10.9 kWh/m3" or "138,000 Btu/gal"."""
    found = re.fullmatch(r"\s*(\d[\d.,]*)\s*(.+?)\s*(?:/|\bper\b)\s*(.+)", str(text))
    energy, amount = (unit_named(found[2]), unit_named(found[3])) if found else (None, None)
    number = found and (re.sub(r"(?<=\d),(?=\d{3})", "", found[1]) if "btu" in found[2].lower() else found[1])
    is_number = number and re.fullmatch(r"\d+([.,]\d+)?", number)
    if not (number and is_number and energy and amount and energy.quantity == "energy" and amount.quantity in AMOUNTS):
        why = f'"{text}" is not an energy per volume or weight, such as "10.9 kWh/m3" or "1.037 therms/ccf".'
        raise bad_option("heat_content", why)
    kwh = float(number.replace(",", ".")) * energy.size / amount.size
    least, most, symbol = _POSSIBLE[amount.quantity]
    if not least <= kwh <= most:
        why = f'"{text}" is {kwh:.3g} kWh/{symbol}, but fuels have from {least:g} to {most:g}. Check the units.'
        raise bad_option("heat_content", why)
    return HeatContent(amount.quantity, kwh)


def square_metres(area: float | str) -> float:
    """A floor area as the argument `area` gives it. [m²]"""
    parts = re.fullmatch(r"\s*(\d+(?:\.\d*)?)\s*([a-zA-Z].*)?", str(area))
    unit = parts and (unit_named(parts[2]) if parts[2] else SQUARE_METRE)
    if not parts or not unit or unit.quantity != "area" or not float(parts[1]):
        raise bad_option(
            "area", f'"{area}" is not a floor area. Write square metres, as in 120, or add a unit, as in 1300ft2.'
        )
    return unit.to_canonical(float(parts[1]))


def chosen_unit(options: ReadOptions, key: str) -> Unit | None:
    """That of a role or a fuel. "cooling" is both a run time and a fuel, so callers check its quantity."""
    return unit_named(options.units[key]) if key in options.units else None


def chosen_mark(options: ReadOptions) -> Mark | None:
    return MARKS.get(options.units.get(DECIMAL, ""))
