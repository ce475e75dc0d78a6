"""The arguments that commands share: their types, their help and their parsing."""

import datetime as dt
import os
import re
from collections.abc import Callable, Mapping, Sequence
from inspect import cleandoc, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, TypeAlias, TypeVar, get_args

from heatprint.core.errors import InputError
from heatprint.core.models import Resolution
from heatprint.core.patterns import matching

if TYPE_CHECKING:
    from heatprint.readers.dataset import ReadOptions


class Frame(Protocol):
    """A polars or pandas data frame."""

    @property
    def columns(self) -> Any: ...


File: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = File | Frame
Sources: TypeAlias = Source | Sequence[File]
Store: TypeAlias = Annotated[File, "or a postgresql:// address"]
Pairs: TypeAlias = Mapping[str, str] | Sequence[str]
Names: TypeAlias = str | Sequence[str]
Amounts: TypeAlias = float | str | Sequence[float | str]
DateOrder: TypeAlias = Literal["dmy", "mdy"]

_SHARED_HELP = {
    "weather": "Outdoor temperatures, if the readings lack them: for all meters, or by meter, site or station.",
    "location": "LAT,LON: download the weather there from Open-Meteo.",
    "meters": "A table that gives each meter its site, fuel, floor area, time zone or weather station.",
    "column": "ROLE=NAME: which column holds a role, where its name does not say, as in energy=Usage.",
    "unit": "ROLE=UNIT: the unit of a role, where the file does not state it, as in outdoor_temperature=F. "
    "decimal=point or decimal=comma settles numbers like 1.234.",
    "timezone": "The building's time zone, such as Europe/London. It sets where days begin and end.",
    "date_order": "Whether 02/01/2024 has the day or the month first, where the file leaves it in doubt.",
    "heat_content": "The energy in a volume of gas, such as '10.9 kWh/m3' or '1.03 therms/ccf'.",
    "resolution": "hourly models each hour, from readings of an hour or less. --model towt implies it.",
    "holidays": "A country's public holidays, as CC or CC-REGION: GB-ENG, US, DE-BY.",
    "calendar": "A table of the site's own terms and closures: start, end (included) and a label.",
    "driver": "A column that use also depends on, such as production. Repeat it for several.",
    "drivers": "A table with dates and the driver columns, where the readings do not hold them.",
    "price": "The price of energy, per kWh or with a unit, as in 1.10/therm. A --meters table can give each its own.",
    "jobs": "How many cores a large input uses. Without it, all.",
    "scheduler": "The address of a Dask scheduler, whose workers see the same files under the same paths.",
    "resume": "Go on from the finished batches of the same command, after it was stopped.",
    "confidence": "How often an interval should hold the truth.",
    "units": "Show results in SI or US units, instead of those of the files. Table files are always canonical.",
    "report": "Write the result as a self-contained page (.html).",
}

Function = TypeVar("Function", bound=Callable[..., Any])


def with_shared_help(function: Function) -> Function:
    """Add the help of the shared arguments that a function takes to its docstring, which ends in "Parameters"."""
    shared = [f"{name}\n    {_SHARED_HELP[name]}" for name in signature(function).parameters if name in _SHARED_HELP]
    function.__doc__ = "\n".join([cleandoc(function.__doc__ or ""), *shared])
    return function


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise InputError(f'{option}: "{value}" is none of {", ".join(str(choice) for choice in choices if choice)}.')


def is_hourly(resolution: str | None, model: str) -> bool:
    check_choice("--resolution", resolution, (None, *get_args(Resolution)))
    if model == "towt" and resolution == "daily":
        raise InputError("--model towt is a model of hours. Leave out --resolution daily, or choose another model.")
    return resolution == "hourly" or model == "towt"


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"--confidence: {confidence:g} is not between 0 and 1. For a 90% interval, write 0.9.")


def per_kwh(factor: float | str | None, option: str) -> float | None:
    """A price or an emission factor, written as `0.25` or `1.10/therm`."""
    if factor is None:
        return None
    from heatprint.readers.parsing.unit_names import unit_named

    parts = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(?:/(.+))?", str(factor))
    unit = parts and unit_named(parts[2] or "kWh")
    if not parts or not unit or unit.quantity != "energy":
        raise InputError(f'{option}: "{factor}" is not an amount per unit of energy. Write 0.25 or 1.10/therm.')
    return float(parts[1]) / unit.size


def as_date(text: str | None, option: str) -> dt.date | None:
    try:
        return None if text is None else dt.date.fromisoformat(str(text).strip())
    except ValueError:
        raise InputError(f'{option}: "{text}" is not a date. Write it as in 2024-03-01.') from None


def as_path(file: File | None) -> Path | None:
    return None if file is None else Path(file).expanduser()


def as_store(store: Store | None) -> Path | str | None:
    """A file's path, or a database's address."""
    return store if isinstance(store, str) and "://" in store else as_path(store)


def paths_in(*sources: Sources | None) -> list[Path]:
    """The files and folders among some sources."""
    flat = (item for source in sources for item in (source if isinstance(source, list | tuple) else [source]))
    return [path for item in flat if isinstance(item, str | os.PathLike) for path in matching(Path(item).expanduser())]


def as_names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def as_mapping(pairs: Pairs, option: str) -> dict[str, str]:
    """A mapping as it is, or `KEY=VALUE` texts as one."""
    if isinstance(pairs, Mapping):
        return dict(pairs)
    mapping: dict[str, str] = {}
    for pair in as_names(pairs):
        role, _, value = (part.strip() for part in pair.partition("="))
        if not (role and value):
            raise InputError(f'{option}: "{pair}" needs a role, an equals sign and a value, as in energy=kWh.')
        if mapping.setdefault(role, value) != value:
            raise InputError(f'{option}: {role} is given as both "{mapping[role]}" and "{value}". Keep one.')
    return mapping


def read_options(
    column: Pairs,
    unit: Pairs,
    timezone: str | None,
    date_order: DateOrder | None,
    heat_content: str | None,
    driver: Names = (),
) -> "ReadOptions":
    """The shared reading arguments, gathered for the readers."""
    from heatprint.readers.dataset import ReadOptions

    columns, units = as_mapping(column, "--column"), as_mapping(unit, "--unit")
    return ReadOptions(columns, units, timezone, date_order, heat_content, as_names(driver))
