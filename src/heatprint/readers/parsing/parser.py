"""A sheet's columns as text, numbers and measurements in canonical units."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Final, NamedTuple

import polars as pl

from heatprint.core.errors import InputError, Question
from heatprint.core.fuels import HEAT_CONTENTS
from heatprint.core.units import CUBIC_DECIMETRE, Unit
from heatprint.core.wording import Advice, Option, Text, counted, listed
from heatprint.readers.dataset import Dataset, Kind, ReadOptions
from heatprint.readers.parsing import numbers
from heatprint.readers.parsing.answers import DECIMAL
from heatprint.readers.parsing.choices import MARKS, chosen_mark, chosen_unit, quantities_of
from heatprint.readers.parsing.columns import Columns
from heatprint.readers.parsing.numbers import Mark
from heatprint.readers.parsing.unit_names import split_unit, symbols, unit_named, units_of
from heatprint.readers.parsing.vocabulary import BY_NAME
from heatprint.readers.parsing.words import translate
from heatprint.readers.sheet import Sheet

_USUAL_UNIT = {
    "temperature": "C",
    "energy": "kWh",
    "power": "W",
    "flux": "W/m2",
    "duration": "min",
    "area": "m2",
    "water flow": "L/s",
    "volume": "m3",
    "liquid": "L",
    "mass": "kg",
}
_MARK_ROWS = 200  # Those in which the other columns may show the decimal mark.
_STRAY = 0.01  # The share of impossible values that a faulty sensor explains better than a wrong unit does.
_NEAR_HIGHEST = 0.8  # No whole column of temperatures lies above this share of the highest possible.
_AIR = (-90.0, 60.0)  # The records are −89.2 and 56.7 °C.
_ROOM = (-5.0, 55.0)
_SETPOINT = (0.0, 45.0)
_OF_AIR = ("indoor_temperature", "outdoor_temperature")
_WATER = (-30.0, 150.0)

RANGES: Final = {
    **dict.fromkeys(("outdoor_temperature", "max_temperature", "min_temperature"), _AIR),
    **dict.fromkeys(("heat_setpoint", "cool_setpoint", "setpoint"), _SETPOINT),
    **dict.fromkeys(("supply_temperature", "return_temperature"), _WATER),
    "indoor_temperature": _ROOM,
    "heat_flux": (-2000.0, 2000.0),
    "solar": (-50.0, 1600.0),
    "wind_speed": (0.0, 115.0),
    "floor_area": (0.0, 1e8),
}
"""The values that each role can physically take, in canonical units. All but those of the air are our own choices."""
NO_READING: Final = (-99999, -9999, -7999, -6999, -999.9, -999, -99.9, -99, 99.9, 999, 999.9, 9999, 9999.9, 99999)
"""What loggers and weather services write in place of a reading."""


class _Unstated(NamedTuple):
    """A column whose unit neither the file nor the user has given."""

    title: str
    likely: str


class Parser(Columns):
    """One sheet on its way to a canonical table. Every series that it gives has a value for each row of `cells`."""

    def __init__(self, sheet: Sheet, options: ReadOptions) -> None:
        super().__init__(sheet, options)
        self.units: dict[str, Unit] = {}
        self.shared_unit: dict[str | None, str] = {}
        """The fuels that took the unit which was given for any energy, each with a column that holds it."""
        self.names_fuels = False
        """Whether any of its columns or rows says which fuel it is of."""
        self._suffixes: dict[str, pl.Series] = {}
        self._unstated: dict[str, _Unstated] = {}

    def text(self, role: str, title: str) -> pl.Series:
        """A column of names or keywords."""
        self.use(role, title)
        return self.as_text(self.cells[title])

    def numbers(self, role: str, title: str) -> pl.Series:
        """A column of numbers. What cannot be read is left empty and reported, or refused if that is most of it."""
        self.use(role, title)
        cells = self.cells[title]
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            values = cells.cast(pl.Float64)
        else:
            cells = cells.cast(pl.String)
            values, suffixes = numbers.parse(cells, self._mark(title, cells))
            if suffixes is not None:
                values = self._keep_suffixed(title, values, suffixes)
        if not values.is_finite().all():
            cells = cells.set(values.is_nan(), None)
            values = values.set(~values.is_finite(), None)
        if values.null_count() > cells.null_count():
            rest = (values.is_null() & cells.is_not_null()).arg_true()
            unread = rest.filter(~numbers.is_blank(cells.gather(rest)))
            if len(unread) > values.count():
                why = f"most values are not numbers, {self.example(title, unread)}. Check the column."
                raise self.error(why, column=title)
            self.report("unreadable_values", "warning", title, unread, "could not be read and left empty")
        return values

    def _keep_suffixed(self, title: str, values: pl.Series, suffixes: pl.Series) -> pl.Series:
        """A unit may follow a number. Other text after it, as in "12 to 15", makes it unreadable."""
        known = translate(suffixes, lambda text: bool(unit_named(text)) or text in "%$€£", pl.Boolean)
        self._suffixes[title] = suffixes.set(~known, None)
        return values.set(~known.fill_null(True), None)

    def _mark(self, title: str, cells: pl.Series) -> Mark:
        has_commas = self.anywhere(f"has commas in {title}", cells.str.contains(",", literal=True).any())
        points_only = self.sheet.separator in (",", "", None) and not has_commas
        if points_only and not (self.sheet.separator and chosen_mark(self.options)):
            return "."
        if mark := self._agreed(f"proves in {title}", numbers.proven_mark(cells)) or chosen_mark(self.options):
            return mark
        mark = self._agreed("proves", self._sheet_mark) or numbers.likely_mark(
            cells, self.sheet.separator, lambda question, holds: self.anywhere(f"{question} in {title}", holds)
        )
        if mark:
            return mark
        example = cells.filter(cells.str.contains("[.,]"))[0].strip()
        point, comma = (Option("unit", name, DECIMAL) for name in MARKS)
        refusal = self.error(
            f"in {example}, the mark could part thousands or decimals.",
            Advice("Say which mark the decimals have: add ", point, " or ", comma, "."),
            code="ambiguous",
            column=title,
            questions=[self.question(point, comma, key=DECIMAL, column=title)],
        )
        self.doubt(refusal)
        return "," if "," in example else "."

    def _agreed(self, question: str, own: Mark | None) -> Mark | None:
        """The mark that these rows show, or else the one that the sheet's other rows do."""
        shown = [mark for mark in MARKS.values() if self.anywhere(f"{question} {mark}", mark == own)]
        return own or (shown[0] if len(shown) == 1 else None)

    @cached_property
    def _sheet_mark(self) -> Mark | None:
        texts = [cells for cells in self.cells.head(_MARK_ROWS) if cells.dtype == pl.String]
        return numbers.proven_mark(pl.concat(texts)) if texts else None

    def stated_unit(self, title: str, quantities: Sequence[str]) -> Unit | None:
        """The unit that the file gives a column: in its title, below it, or after each of its numbers."""
        texts = [self.sheet.units.get(title, "")]
        if title in self._suffixes:
            texts += self._suffixes[title].unique().drop_nulls().to_list()
        units = {unit for text in texts if (unit := unit_named(text)) and unit.quantity in quantities}
        units |= {unit} if (unit := split_unit(title, quantities)[1]) else set()
        if len(units) > 1:
            stated = " and ".join(sorted(unit.symbol for unit in units))
            raise self.error(f"it is in {stated}. Use one unit.", column=title)
        return next(iter(units), None)

    def unit(self, role: str, title: str) -> Unit | None:
        """A column's unit. The file's word stands, unless the user names both the column and its unit."""
        stated, given = self.stated_unit(title, BY_NAME[role].quantities), chosen_unit(self.options, role)
        if role in _OF_AIR and "temperature" in self.options.units:  # It was asked for before its place was known.
            given = given or chosen_unit(self.options, "temperature")
        given = given if given and given.quantity in BY_NAME[role].quantities else None
        if not (stated and given) or stated == given or self.chosen.get(role) == title:
            return given or stated
        self.note(
            "unit_stated",
            "warning",
            f'"{title}" is read in {stated.symbol}, as the file says, and not in {given.symbol}.',
            Advice("If the file is wrong, also add ", Option("column", title, role), "."),
            about=[title],
        )
        return stated

    def measure(self, role: str, title: str, *, like: str | None = None, span: str | None = None) -> pl.Series:
        """A column in its canonical unit. One without a unit has that of the role `like`, or waits in `ask_units`.

        Its values must be possible for its role, or for the role `span`.
        """
        values = self.numbers(role, title)
        unit = self.unit(role, title) or self.units.get(like or "")
        if unit is None:
            if values.count() and like not in self._unstated:
                self.lacks_unit(role, title, likely_unit(values, role))
            return values
        self.units.setdefault(role, unit)
        converted = values if (unit.size, unit.zero) == (1, 0) else unit.to_canonical(values)
        return self._possible(role, title, unit, values, converted, span or role) if role in RANGES else converted

    def _possible(
        self, role: str, title: str, unit: Unit, values: pl.Series, converted: pl.Series, span: str
    ) -> pl.Series:
        low, high = RANGES[span]
        if pl.Series([converted.min(), converted.max()], dtype=pl.Float64).is_between(low, high).all():
            return converted
        outside = ~converted.is_between(low, high).fill_null(True)
        real = is_reading(values)
        impossible = (outside & real).arg_true()
        hot = (converted.filter(real) > high / 2).sum() > real.sum() / 2  # A cold season in °F has few above 60.
        if len(impossible) > max(1, _STRAY * int(real.sum())) or (len(impossible) and hot and unit.zero == 0):
            raise self._wrong_unit(role, title, unit, impossible, likely_unit(values, role))
        self.report("impossible_values", "warning", title, outside.arg_true(), "impossible and left empty")
        return converted.set(outside, None)

    def _wrong_unit(self, role: str, title: str, unit: Unit, impossible: pl.Series, likely: Unit | None) -> InputError:
        count = counted(len(impossible), "value is", "values are")
        fault = f"{count} impossible in {unit.symbol}, {self.example(title, impossible)}."
        if not likely:
            return self.error(f"{fault} Check the column and its unit.", column=title)
        fix = Text(Option("column", title, role), " and ", Option("unit", typed(likely), role))
        return self.error(
            f"{fault} It is probably in {likely.symbol}.",
            Advice("If so, give ", fix, "."),
            column=title,
            questions=[self.which_unit(role, title), self.which_column(role, [title])],
        )

    def which_unit(self, role: str, title: str) -> Question:
        """A column that was taken for energy may turn out to be power."""
        choices = (
            Option("unit", unit.symbol, "power" if (role, quantity) == ("energy", "power") else role)
            for quantity in self._asked_in(role)
            for unit in units_of([quantity])
            if unit != CUBIC_DECIMETRE or role in HEAT_CONTENTS
        )
        return self.question(*choices, key=role, column=title)

    def lacks_unit(self, role: str, title: str, likely: Unit | None = None) -> None:
        """Note that the unit of a role, or of a fuel, must be asked for."""
        usual = _USUAL_UNIT[next(iter(HEAT_CONTENTS.get(role, ())), self._asked_in(role)[0])]
        self._unstated.setdefault(role, _Unstated(title, typed(likely) if likely else usual))

    def _asked_in(self, key: str) -> tuple[str, ...]:
        """The quantities that a question offers. A litre or a kg says nothing without its fuel."""
        if key in HEAT_CONTENTS and key in BY_NAME:  # "cooling" is a thermostat's run time, and a meter's fuel.
            return BY_NAME[key].quantities if key in self.used else ("energy", "power")
        return tuple(each for each in quantities_of(key) if key in HEAT_CONTENTS or each not in ("liquid", "mass"))

    def likely_units(self) -> list[Option]:
        return [self.for_this_file(Option("unit", each.likely, role)) for role, each in self._unstated.items()]

    def missing_units(self) -> InputError | None:
        """The refusal that names all the units which are missing, if any are."""
        if not self._unstated:
            return None
        titles = [each.title for each in self._unstated.values()]
        asked = ([each for each in self._asked_in(role) if each != "power"] or ["power"] for role in self._unstated)
        known = "; ".join(dict.fromkeys(map(symbols, asked)))
        as_power = Text(" If the values are power, add ", Option("unit", "kW", "power"), " instead, or the same in W.")
        advice = Text("Add ", Text.joined(" and ", self.likely_units()), f", or whichever is right of: {known}.")
        return InputError(
            f"{self.name}: no unit is stated for {listed(titles)}.",
            Advice(
                advice,
                f' Without "{self.scope}@", it is for all such files.' * self.options.among_others,
                as_power.with_options(self.for_this_file) if "energy" in self._unstated else "",
            ),
            code="missing_input",
            file=self.file,
            column=titles[0],
            subjects=titles,
            questions=[self.which_unit(role, each.title) for role, each in self._unstated.items()],
        )

    def ask_units(self) -> None:
        if refusal := self.missing_units():
            raise refusal

    @contextmanager
    def asking_once(self) -> Iterator[None]:
        """Gathers doubts, and ends in one refusal with all their questions, so that one round settles them."""
        doubts = self.doubts = list[InputError]()
        try:
            yield
        except InputError as refusal:
            if not doubts:
                raise
            doubts += [refusal] * bool(refusal.questions)  # Any other may come of a reading that was only tried.
        finally:
            self.doubts = None
        if doubts:
            raise _together([*doubts, *filter(None, [self.missing_units()])])

    def dataset(self, kind: Kind, table: pl.DataFrame) -> Dataset:
        """The finished table, with the account of how it was read."""
        self.ask_units()
        read = {title for titles in self.used.values() for title in titles}
        return Dataset(
            kind,
            self.sheet.name,
            table,
            columns={role: ", ".join(titles) for role, titles in self.used.items()},
            units=self.units,
            findings=tuple(dict.fromkeys(self.findings)),
            format=self.sheet.format,
            chosen=frozenset(role for role, title in self.chosen.items() if title in read),
            unused=tuple(title for title in self.sheet.titles if title not in read),
            file=None if self.options.several_files else self.file,
        )


def _together(refusals: Sequence[InputError]) -> InputError:
    """One refusal for several, with each question once."""
    distinct: dict[object, InputError] = {}
    for refusal in refusals:
        distinct.setdefault(tuple(question.choices for question in refusal.questions), refusal)
    first, *_ = refusals = list(distinct.values())
    return InputError(
        Text.joined(" ", (each.text for each in refusals)),
        code=first.code,
        file=first.file,
        column=first.column,
        subjects=first.subjects,
        questions=[question for each in refusals for question in each.questions],
    )


def typed(unit: Unit) -> str:
    """Its symbol as any keyboard can write it."""
    return unit.symbol.replace("°", "").replace("³", "3").replace(" ", "")


def is_reading(values: pl.Series) -> pl.Series:
    return ~values.is_in(list(map(float, NO_READING))).fill_null(True)


def likely_unit(values: pl.Series, role: str) -> Unit | None:
    """The first unit in which a column of temperatures would be possible."""
    if role not in RANGES or BY_NAME[role].quantities != ("temperature",):
        return None
    values, units = values.filter(is_reading(values)), filter(None, map(unit_named, ("°C", "°F", "K", "0.1°C")))
    low, high = RANGES[role]
    fitting = (unit for unit in units if unit.to_canonical(values).is_between(low, high).all())
    return next((unit for unit in fitting if not (unit.to_canonical(values) > _NEAR_HIGHEST * high).all()), None)
