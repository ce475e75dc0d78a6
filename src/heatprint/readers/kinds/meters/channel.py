"""One column of metered values, as its title, the file and the user describe it."""

import re
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from heatprint.core.units import Unit
from heatprint.readers.parsing.answers import VALUES
from heatprint.readers.parsing.choices import chosen_unit
from heatprint.readers.parsing.numbers import holds_numbers
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.unit_names import split_unit, unit_named
from heatprint.readers.parsing.vocabulary import AMOUNTS, ENERGY_ROLES, FLOWS_NAMED, METERED, role_of
from heatprint.readers.parsing.words import (
    BOTH_WAYS,
    FLOWS,
    FUELS,
    PHASE,
    TARIFF,
    USE_WORDS,
    any_word,
    direction_of,
    meaning,
    words,
)

_PLAIN = re.compile(
    rf"{any_word(USE_WORDS)}|\b(energ(y|ie?|ia)|conso\w*|volume|quantity|natural|of|in|de|d(?= )|p(?= \D)|"
    r"gas|gaz|elec\w*|elek\w*|strom|stroom|power|demand|read(ing)?|meter|values?|interval|grid|to|from)\b"
)
_TARIFF_LABEL = rf"(?:(?:{TARIFF}|{PHASE}|active|rate|tariff?|tarief|index|\w*stand|\d) ?)+"


@dataclass(frozen=True)
class Channel:
    title: str
    role: str
    unit: Unit | None
    is_stated: bool
    """Whether the unit is this column's own, and not one that the user gave for whatever has none."""
    unit_column: str | None
    """The column that gives each row's unit, if the title does not."""
    fuel: str | None
    flow: str | None
    label: str
    """What the title says beyond all this."""
    tariff: bool = False
    """Whether it adds up to one meter with the others of its fuel and flow."""
    own_meter: bool = False
    is_use: bool = False
    """Whether its values are known to be each row's own use."""

    @property
    def is_part(self) -> bool:
        """Whether its title is that of a tariff or of a phase."""
        says_tariff = re.search(r"\btari(ff?|ef)\b", self.label) and re.search(rf"{TARIFF}|\d", self.label)
        is_plain = re.fullmatch(r"(active|[\d ])*", self.label)
        return bool(says_tariff or re.fullmatch(_TARIFF_LABEL, self.label)) and not is_plain

    @property
    def stem(self) -> str:
        """What its title shares with those of a numbered or lettered set."""
        return " ".join(re.sub(r"\d+|\b\w\b", "", words(self.title)).split())

    @property
    def says_use(self) -> bool:
        return bool(re.search("us(e|age)|cons|verbr", words(self.title)))

    @property
    def is_amount(self) -> bool:
        """Whether it is a volume or a weight."""
        return self.unit is not None and self.unit.quantity in AMOUNTS


def channel_of(parser: Parser, title: str, role: str) -> Channel:
    name, options = split_unit(title, METERED)[0], parser.options
    stated, units = parser.stated_unit(title, METERED), _unit_column(parser, title)
    if not (stated or units) and role not in options.units and role not in parser.chosen:
        role = next((given for given in ENERGY_ROLES if given in options.units), role)
    role = "energy" if role == "value" else role
    is_overruled = role in parser.chosen and role in options.units
    if units and not stated and not is_overruled:
        unit = chosen_unit(options, role)
    else:
        above = _preamble_unit(parser)
        unit, units, stated = (
            parser.unit(role, title) or above,
            None,
            stated or (None if role in options.units else above),
        )
    if role == "register" and not (unit or units):
        unit = chosen_unit(options, "energy")
    if unit and unit.quantity == "power" and options.units.get(VALUES) == "use":
        role, unit = "energy", unit_named(f"{unit.symbol}h") or unit
    flow, fuel = meaning(name, FLOWS), meaning(name, FUELS)
    if flow == "export" and re.search(BOTH_WAYS, name):
        flow, name = None, re.sub(BOTH_WAYS, "", name)
    if fuel == "water" and unit and unit.quantity not in AMOUNTS:  # "Hot water (kWh)" is what heats it.
        fuel = None
    label = " ".join(_PLAIN.sub("", re.sub(FLOWS[flow], "", name) if flow else name).split())
    if said := next((each for each in FLOWS_NAMED if parser.chosen.get(each) == title), direction_of(title)):
        flow, label = said, label if said not in parser.chosen and re.search(rf"{TARIFF}|\d", label) else ""
    return Channel(title, role, unit, bool(stated or is_overruled), units, fuel, flow, label)


def _unit_column(parser: Parser, title: str) -> str | None:
    """The next column of units to the right, or failing that the last. So is any whose cells are like "Import (kW)"."""
    titles = parser.sheet.titles
    units = [
        each for each in parser.titles("unit") if parser.cells[each].count() and not holds_numbers(parser.cells[each])
    ]
    others = (each for each, role in parser.roles.items() if role in ("category", "estimated", None))
    texts = [] if units else [each for each in others if parser.cells[each].dtype == pl.String]
    firsts = parser.cells.select(texts).head(1).row(0) if texts and parser.cells.height else ()
    units += [each for each, first in zip(texts, firsts, strict=False) if first and first[1:] and metered(first)]
    return next((each for each in units if titles.index(each) > titles.index(title)), units[-1] if units else None)


def _preamble_unit(parser: Parser) -> Unit | None:
    """From a line such as "Unit of measure: kWh" above the table, or from "Unit" with "kWh" below it."""
    lines = ([cell for cell in re.split("[:\t]", "\t".join(row)) if cell.strip()] for row in parser.sheet.preamble)
    pairs = [(line[0], line[1]) for line in lines if len(line) == 2]
    pairs += [pair for above, below in pairwise(parser.sheet.preamble) for pair in zip(above, below, strict=False)]
    return next((unit for name, text in pairs if (unit := metered(text)) and role_of(name) == "unit"), None)


def metered(text: str) -> Unit | None:
    """The unit that a text names, if it is one of energy, power or fuel."""
    return unit if (unit := unit_named(text)) and unit.quantity in METERED else None
