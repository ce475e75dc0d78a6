"""The help and the parsing of the options that several commands take."""

import re
from collections.abc import Callable, Mapping
from inspect import cleandoc, signature
from typing import Any, get_args

from heatprint.core.errors import bad_option
from heatprint.core.models import Resolution
from heatprint.core.options import DateOrder, Names, Pairs, as_mapping, as_names, check_choice
from heatprint.core.regressors import check_regressor
from heatprint.core.wording import Option
lazy from heatprint.readers.dataset import ReadOptions
lazy from heatprint.readers.parsing.choices import ANY_FUEL

ARGUMENT = re.compile(r"`(\w+)`")
"""How help names an argument, which the terminal shows as a flag and a form as a label."""

_SHARED_HELP = {
    "weather": "Outdoor temperatures, if the readings lack them: for all meters, or by meter, site or station.",
    "location": "LAT,LON: download the weather there from Open-Meteo.",
    "meters": "A table that gives each meter its site, fuel, floor area, time zone or weather station.",
    "column": "ROLE=NAME: which column holds a role, where its name does not say, as in energy=Usage. For one file "
    "alone, write FILE@ROLE=NAME.",
    "unit": "ROLE=UNIT or FUEL=UNIT: a unit that the file does not state, as in outdoor_temperature=F or gas=m3. For "
    "one file alone, write FILE@ROLE=UNIT. decimal=point or decimal=comma settles numbers like 1.234.",
    "timezone": "The building's time zone, such as Europe/London. It sets where days begin and end.",
    "date_order": "Whether 02/01/2024 has the day or the month first, where the file leaves it in doubt.",
    "heat_content": "The energy in a volume or a weight of fuel, such as '10.9 kWh/m3' or 'oil=10.35 kWh/L'.",
    "resolution": "hourly models each hour, from readings of an hour or less. The model towt implies it.",
    "holidays": "A country's public holidays, as CC or CC-REGION: GB-ENG, US, DE-BY.",
    "calendar": "A table of the site's own terms and closures: start, end (included) and a label.",
    "driver": "A column that use also depends on, such as production. Repeat it for several.",
    "drivers": "A table with dates and the driver columns, where the readings do not hold them.",
    "keep": "[METER@]PERIOD, or all: readings that are real, which screening must not set aside. With not: "
    "before the period, they are wrong. Repeat it for several.",
    "zeros": "[METER@][PERIOD=]real or missing: whether readings of zero are real, as of plant that is switched off. "
    "Repeat it for several.",
    "set_aside": "Write the energy that each meter had set aside, by reason and with dates.",
    "price": "The price of energy, per kWh or with a unit, as in 1.10/therm. A `meters` table can give each its own.",
    "jobs": "How many cores a large input uses. Without it, all.",
    "scheduler": "The address of a Dask scheduler, whose workers see the same files under the same paths.",
    "resume": "Go on from the finished batches of the same command, after it was stopped.",
    "confidence": "How often an interval should hold the truth.",
    "units": "Show results in SI or US units, instead of those of the files. Table files are always canonical.",
    "report": "Write the result as a self-contained page (.html).",
}


def with_shared_help[Function: Callable[..., Any]](function: Function) -> Function:
    """Add the help of the shared arguments that a function takes to its docstring, which ends in "Parameters"."""
    own = cleandoc(function.__doc__ or "").splitlines()
    names = (name for name in signature(function).parameters if name in _SHARED_HELP and name not in own)
    shared = [f"{name}\n    {_SHARED_HELP[name]}" for name in names]
    function.__doc__ = "\n".join([*own, *shared])
    return function


def check_model(model: object, names: object) -> None:
    """Refuse what is neither one of a Literal's names nor a regressor."""
    check_regressor(model, "model")
    if isinstance(model, str):
        check_choice("model", model, get_args(names))


def is_hourly(resolution: str | None, model: object) -> bool:
    check_choice("resolution", resolution, (None, *get_args(Resolution)))
    if model == "towt" and resolution == "daily":
        raise bad_option(
            Option("model", "towt"),
            "that is a model of hours. Leave out ",
            Option("resolution", "daily"),
            ", or choose another model.",
        )
    return resolution == "hourly" or model == "towt"


def read_options(
    column: Pairs,
    unit: Pairs,
    timezone: str | None,
    date_order: DateOrder | None,
    heat_content: Pairs | None,
    driver: Names = (),
) -> ReadOptions:
    """The shared reading arguments, gathered for the readers."""
    columns, units = as_mapping(column, "column"), as_mapping(unit, "unit")
    if not isinstance(heat_content, Mapping):  # One that names no fuel may still name its file.
        plain = (str(each) for each in as_names(heat_content or ()))
        heat_content = [each if "=" in each else re.sub(r"^(.*@)?", rf"\1{ANY_FUEL}=", each) for each in plain]
    return ReadOptions(columns, units, as_mapping(heat_content, "heat_content"), timezone, date_order, as_names(driver))
