"""A source as the kind of table that a job needs, or that it looks like."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Final

import numpy as np
import polars as pl

from heatprint.core.columns import METER
from heatprint.core.errors import InputError, bad_option
from heatprint.core.findings import Finding
from heatprint.core.fuels import HEAT_CONTENTS
from heatprint.core.units import CELSIUS, FAHRENHEIT
from heatprint.core.wording import Advice, Names, Option, Text, listed
from heatprint.readers.dataset import Dataset, ReadOptions, Wanted
from heatprint.readers.joining import join
from heatprint.readers.kinds.heat_flux import Plates, heat_flux, nameless_fluxes
from heatprint.readers.kinds.lists import calendar, meter_list
from heatprint.readers.kinds.meters import meters, meters_in_one_table
from heatprint.readers.kinds.meters.channel import channel_of
from heatprint.readers.kinds.meters.evidence import values_of
from heatprint.readers.kinds.table import any_table
from heatprint.readers.kinds.thermostat import cycle_kinds, is_duration, is_switch, thermostat
from heatprint.readers.kinds.weather import driver_table, weather
from heatprint.readers.parsing.answers import check_scopes, split_scope
from heatprint.readers.parsing.choices import checked
from heatprint.readers.parsing.columns import its_columns
from heatprint.readers.parsing.date_parts import dated_quarters
from heatprint.readers.parsing.numbers import holds_numbers
from heatprint.readers.parsing.parser import Parser, likely_unit
from heatprint.readers.parsing.time_of_day import is_clock
from heatprint.readers.parsing.times import nameless_dates
from heatprint.readers.parsing.vocabulary import ENERGY_ROLES, METERED, OUTDOOR_ROLES, TIME_ROLES
from heatprint.readers.parsing.words import any_word, compact, words
from heatprint.readers.sheet import Sheet
from heatprint.readers.sources.opening import data_files, open_sheets

OF_METERS = Wanted(ENERGY_ROLES)
KINDS: Final[dict[str, tuple[Callable[[Sequence[Parser]], Dataset], Wanted]]] = {
    "energy": (meters_in_one_table, OF_METERS),
    "weather": (weather, Wanted(OUTDOOR_ROLES, unlike=ENERGY_ROLES)),
    "thermostat": (thermostat, Wanted(("indoor_temperature",))),
    "heat-flux": (heat_flux, Wanted(("heat_flux",))),
    "meters": (meter_list, Wanted(("meter_id", "site_id"), timed=False)),
    "calendar": (calendar, Wanted(("label",), unlike=ENERGY_ROLES + OUTDOOR_ROLES)),
    "drivers": (driver_table, Wanted()),
}
"""What builds each kind of table, and what marks it among a workbook's worksheets."""

_METERED = (*ENERGY_ROLES, "supply_temperature")
_CONTROLS = ("heat_setpoint", "cool_setpoint", "setpoint", "hvac_state", "heating", "cooling")
_MONTH = any_word(
    "jan(uary)? feb(ruary)? mar(ch)? apr(il)? may june? july? aug(ust)? sept?(ember)? "
    "oct(ober)? nov(ember)? dec(ember)?"
)
_FEWEST_MONTHS = 3
# Our own choices: a room's log has so many rows, this share of them in this range, and half below this. [°C]
_LOGGED_ROWS, _MOSTLY, _LIVED_IN, _WARM_ROOM = 200, 0.98, (15.0, 32.0), 26.0
_DAY_OF_ROWS, _MAY_BE_INDOORS = 24, (12.0, 45.0)  # So many rows in this range are asked about. [°C]
_STILL_ROWS, _STILL = 8, 1.0  # So are these few, within this range of each other. [K]


def parsers_of(source: Any, options: ReadOptions, wanted: Wanted) -> list[Parser]:
    options = checked(options)
    sheets = list(open_sheets(source, options, wanted))
    options = replace(options, among_others=options.among_others or len({sheet.file for sheet in sheets}) > 1)
    parsers = [Parser(sheet, options) for sheet in sheets]
    if not any(parser.cells.height for parser in parsers):
        raise parsers[0].error("there are no rows of data.", code="no_usable_data")
    return [parser for parser in parsers if parser.cells.height]


def _read(kind: str, source: Any, options: ReadOptions) -> Dataset:
    build, wanted = KINDS[kind]
    return build(parsers_of(source, options, wanted))


def for_command(options: ReadOptions, paths: Sequence[Path]) -> ReadOptions:
    """The options of a command that reads some files, folders or patterns, checked against those."""
    options = checked(options)
    if any("@" in key for key in (*options.columns, *options.units, *options.heat_contents)):
        check_scopes(options, [file for path in paths for file in data_files(path)])
    return replace(options, names_files=len(set(paths)) > 1)


def read_meters(source: Any, options: ReadOptions) -> Dataset:
    """Readings or bills, from a path, a list of paths, a folder or a frame. The other readers take the same."""
    first, *bills = meters(parsers_of(source, options, OF_METERS))
    return replace(first, findings=(*first.findings, *map(bills_left_out, bills)))


def bills_left_out(bills: Dataset) -> Finding:
    """For a job that has no use for bills beside readings."""
    ids = tuple(sorted(bills.table[METER].unique()))
    text = Text("Left out, as they have bills and this needs readings: ", Names(ids), ".")
    return Finding("bills_left_out", "warning", text, ids)


def read_meters_by_kind(source: Any, options: ReadOptions) -> list[Dataset]:
    """The same, where some files may hold readings and others bills: a dataset for each kind, with bills last."""
    return by_kind(parsers_of(source, options, OF_METERS))


def by_kind(parsers: Sequence[Parser]) -> list[Dataset]:
    groups: dict[str, list[Parser]] = {"readings": [], "bills": []}
    for parser in parsers:
        is_one_of_several = len(parsers) > 1 or parser.options.several_files
        kind = "bills" if is_one_of_several and _holds_bills(_among(parser, parser.name)) else "readings"
        groups[kind].append(_among(parser, kind))
    datasets = [each for group in groups.values() if group for each in meters(group)]
    kinds = ([each for each in datasets if each.kind == kind] for kind in groups)
    return [join(alike) for alike in kinds if alike]


def _among(parser: Parser, scope: str) -> Parser:
    """A new parser of the sheet, which asks what holds anywhere only of one file or one kind of files."""

    def anywhere(question: str, holds: bool) -> bool:
        return parser.options.anywhere(f"{question} in {scope}", holds)

    return Parser(parser.sheet, replace(parser.options, anywhere=anywhere))


def _holds_bills(parser: Parser) -> bool:
    """A batch may have only some of a file's meters, and the file must be of one kind in all."""
    try:
        has_readings = meters([parser])[0].kind != "bills"
    except InputError:  # It may make sense only with the other files, as a single reading of a dial does.
        return False
    return not parser.options.anywhere("a meter has readings", has_readings)


def read_weather(source: Any, options: ReadOptions) -> Dataset:
    """Weather at its own time step. `meter_id` holds a meter, a site or a station, where the weather has several."""
    return weather(parsers_of(source, options, KINDS["weather"][1]), names_station=True)


def read_meter_list(source: Any, options: ReadOptions) -> Dataset:
    """A row for each meter, with what is known of it."""
    return _read("meters", source, options)


def read_calendar(source: Any, options: ReadOptions) -> Dataset:
    """Labelled periods. The file includes each one's last day; `end` is the day after."""
    return _read("calendar", source, options)


def read_thermostat(source: Any, options: ReadOptions) -> Dataset:
    """Indoor temperature, setpoints and run times, at the log's own times."""
    return _read("thermostat", source, options)


def read_heat_flux(source: Any, options: ReadOptions, plates: Plates) -> Dataset:
    """Heat flux through walls, in every channel, with the temperatures on both sides. Rows keep their order."""
    return heat_flux(parsers_of(source, options, Wanted(("heat_flux",), titles=plates.channels)), plates)


def read_table(source: Any, options: ReadOptions) -> Dataset:
    """Any table, under its own titles. A column is numbers (Float64) or text, and null where a value is missing."""
    return any_table(parsers_of(source, replace(options, any_table=True), Wanted(titles=options.text, timed=False)))


def column_of(dataset: Dataset, name: str, option: str | Option) -> str:
    """The title in such a table that a user means by a name, which may differ in case, punctuation and unit.

    `option` is the argument that gave the name.
    """
    sheet = Sheet(dataset.name, dataset.table)
    if title := name if name in sheet.titles else sheet.find(compact(name)):
        return title
    option = Option(option) if isinstance(option, str) else option
    why = f': {dataset.name} has no column "{name}". {its_columns(sheet)}'
    raise InputError(option, why, code="bad_option", file=dataset.file, column=name)


def read_any(source: Any, options: ReadOptions, kind: str | None = None) -> Dataset:
    """A source as one of `KINDS`, or as the kind that it looks like. It must have every column that is named."""
    parsers = parsers_of(source, options, KINDS[kind][1] if kind else Wanted((*ENERGY_ROLES, "heat_flux")))
    for parser in parsers:
        for role in parser.options.columns:
            if not any(role in each.chosen for each in parsers):
                raise parser.missing(role, role)
    for name in options.drivers:
        if not any(name in parser.drivers for parser in parsers):
            raise parsers[0].no_such_column(name, Option("driver"))
    # Tables with the same titles are of one kind, which the longest shows best.
    longest = {tuple(each.sheet.titles): each for each in sorted(parsers, key=lambda each: each.cells.height)}
    kinds = {kind or _kind_of(parser): parser.name for parser in reversed(parsers) if parser in longest.values()}
    if len(kinds) > 1:
        names = listed(sorted(kinds.values()))
        raise InputError(f"{names} hold different kinds of data. Give one kind at a time.", file=parsers[0].file)
    build, _ = KINDS[taken_for := next(iter(kinds))]
    try:
        return build(parsers)
    except InputError as error:
        asked = [(question.option, question.key) for question in error.questions]
        is_of_temperature = error.code == "missing_input" and asked == [("unit", "outdoor_temperature")]
        is_of_switch = any(choice.key == "heating" for each in error.questions for choice in each.choices)
        if not kind and taken_for != "energy" and (error.code == "missing_input" or is_of_switch):
            other = Text(f"If this is no table of {taken_for.replace('-', ' ')}, say what it is with ")
            error.text = Text(error.text, Advice(other, Option("kind", blank="KIND"), "."))
        if taken_for != "energy" or not is_of_temperature:
            raise
        # A meter's readings are whole without the temperatures beside them.
        dataset = build([Parser(each.sheet, replace(each.options, weather_elsewhere=True)) for each in parsers])
        text = Text(error.text, " Without a unit it is left out.")
        unread = Finding("temperature_not_read", "warning", text, (error.column or "",), file=error.file)
        return replace(dataset, findings=(unread, *dataset.findings), questions=error.questions)


def check_columns_read(datasets: Sequence[Dataset], options: ReadOptions) -> None:
    """Refuse a column, named by the user, that none of a command's files had a use for."""
    for key, name in checked(options).columns.items():
        _, role = split_scope(key)
        if not any(role in dataset.chosen for dataset in datasets):
            raise bad_option(Option("column", name, key), f'no file has a column "{name}" that is read as {role}.')


def read_drivers(source: Any, options: ReadOptions) -> Dataset:
    """Those of `options.drivers` that the source has, by time."""
    return driver_table(parsers_of(source, options, Wanted(titles=options.drivers)))


def _kind_of(parser: Parser) -> str:
    """By the roles that its columns have, and for columns whose names say nothing, by the units that the user gave."""
    has, given = parser.titles, {*parser.options.units, *parser.chosen}
    timed = has(*(role for role in TIME_ROLES if role != "year")) or nameless_dates(parser) or dated_quarters(parser)
    if has("meter_id", "site_id") and not timed:
        _refuse_yearless_months(parser)
        return "meters"
    # Among weather, a bare "Q" is sunshine.
    fluxes = [each for each in has("heat_flux") if each != "Q" or has("indoor_temperature") or not has(*OUTDOOR_ROLES)]
    if fluxes or ((has("indoor_temperature") or not has(*OUTDOOR_ROLES)) and nameless_fluxes(parser)):
        return "heat-flux"
    if not given & set(_METERED) and cycle_kinds(parser):
        return "thermostat"
    if given & {*_METERED, *HEAT_CONTENTS, "meters", "intervals"} - {"cooling"}:
        return "energy"
    if parser.chosen.keys() & {"heating", "cooling"}:
        return "thermostat"
    if any(parser.stated_unit(title, METERED) for title in has(*_METERED)):
        _ask_if_thermostat(parser)
        return "energy"
    if has("indoor_temperature") or (has(*_CONTROLS) and has("temperature")) or has("hvac_state"):
        return "thermostat"
    if has(*_METERED):
        return "energy"
    if given & {"indoor_temperature", "heating"} or any(
        parser.unit("heating", title) for title in has("heating", "cooling")
    ):
        return "thermostat"
    if "outdoor_temperature" not in given and _is_of_a_room(parser):
        return "thermostat"
    if "outdoor_temperature" not in given:
        _ask_if_room(parser)
    if has(*OUTDOOR_ROLES) or "outdoor_temperature" in given:
        return "weather"
    if parser.drivers:
        return "drivers"
    if any(is_duration(parser.cells[title]) for title in has("heating", "cooling")):
        return "thermostat"
    numbers = has("value", "heating", "cooling") or parser.unclaimed()
    if numbers and all(is_duration(parser.cells[title]) for title in numbers):
        choices = (Option("column", numbers[0], role) for role in ("heating", "cooling"))
        raise parser.either("it holds lengths of time, and does not say what ran.", *choices, column=numbers[0])
    if any(parser.stated_unit(title, ("temperature",)) for title in numbers):
        return "weather"
    others = [title for title, role in parser.roles.items() if role is None]
    switches = [title for title in (*others, *has("label", "value")) if is_switch(parser.cells[title])]
    if switches and set(numbers) <= set(switches) and not has("end"):
        return "thermostat"
    is_log = any(is_clock(parser.cells[title]) for title in has("timestamp"))  # A calendar has whole days.
    return "energy" if is_log or numbers or any(holds_numbers(parser.cells[title]) for title in others) else "calendar"


def _refuse_yearless_months(parser: Parser) -> None:
    """Such a table has its meters' use, and would pass for a mere list of them."""
    numbers = (title for title in parser.roles if holds_numbers(parser.cells[title]))
    if len(months := [title for title in numbers if re.match(_MONTH, words(title))]) >= _FEWEST_MONTHS:
        why = f'{listed(months)} are months of no stated year. Title each as in "Jul 2024".'
        raise parser.error(why, column=months[0])


def _is_of_a_room(parser: Parser) -> bool:
    """Whether a temperature that names no place keeps to what people live in, with no weather beside it."""
    return parser.cells.height >= _LOGGED_ROWS and any(
        values.is_between(*_LIVED_IN).sum() > _MOSTLY * len(values) and (values < _WARM_ROOM).sum() > len(values) / 2
        for values in _placeless(parser)
    )


def _ask_if_room(parser: Parser) -> None:
    """A log that is never cold may be a warm or an unheated room's, as well as a summer's weather."""
    if parser.titles("outdoor_temperature", "max_temperature") or not any(map(_may_be_indoors, _placeless(parser))):
        return
    title = parser.titles("temperature")[0]
    choices = (Option("column", title, role) for role in ("indoor_temperature", "outdoor_temperature"))
    with parser.asking_once():
        parser.doubt(parser.either("it does not say whether it is a room's or the weather's.", *choices, column=title))
        if not (parser.unit("indoor_temperature", title) or parser.unit("outdoor_temperature", title)):
            parser.lacks_unit(
                "temperature", title, likely_unit(parser.numbers("temperature", title), "indoor_temperature")
            )


def _may_be_indoors(values: pl.Series) -> bool:
    is_still = len(values) >= _STILL_ROWS and np.ptp(values.to_numpy()) < _STILL
    return (len(values) >= _DAY_OF_ROWS or is_still) and values.is_between(*_MAY_BE_INDOORS).sum() > _MOSTLY * len(
        values
    )


def _ask_if_thermostat(parser: Parser) -> None:
    """Beside the heating's run times, the energy of some appliance does not make a meter's file."""
    runs = [title for title in parser.titles("heating", "cooling") if parser.stated_unit(title, ("duration",))]
    channels = [channel_of(parser, title, "energy") for title in parser.titles(*ENERGY_ROLES)] if runs else []
    if channels and not parser.drivers and all(c.label and not (c.fuel or c.flow or c.says_use) for c in channels):
        why = f"it is a run time, and {listed([each.title for each in channels])} may be only an appliance's energy."
        choices = Option("column", runs[0], parser.roles[runs[0]]), Option("column", channels[0].title, "energy")
        raise parser.either(why, *choices, column=runs[0])


def _placeless(parser: Parser) -> list[pl.Series]:
    """A temperature that names no place and has no weather beside it, in each unit that it may have. [°C]"""
    titles = [title for title in parser.titles("temperature") if holds_numbers(parser.cells[title])]
    if not titles or parser.titles("wind_speed", "solar", "station_id"):
        return []
    values = pl.Series(values_of(parser, titles[:1])[:, 0]).drop_nans()
    stated = parser.stated_unit(titles[0], ("temperature",))
    return [unit.to_canonical(values) for unit in ([stated] if stated else [CELSIUS, FAHRENHEIT])]
