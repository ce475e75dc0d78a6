"""Answers for one file alone, as in `gas.csv@energy=m3`, and advice that is worded so."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Final

from heatprint.core.errors import bad_option
from heatprint.core.wording import Option, listed
from heatprint.readers.dataset import ReadOptions

DECIMAL: Final = "decimal"
DATES: Final = "dates"
FISCAL_YEAR: Final = "fiscal_year"
NEGATIVE: Final = "negative"
"""These four are keys of `unit` that say how a file writes its numbers, dates, years and signs."""
VALUES: Final = "values"
"""The key that says whether a meter's values are each row's "use", a "count" that runs on, or "power"."""
DAYTIME: Final = "daytime"
"""The key that gives the flow of those among a table's series that follow the sun."""
OTHER_UNITS: Final = "other_units"
"""The key that gives the unit of rows whose own is not known, or says to `SKIP` them."""
SKIP: Final = "skip"


def split_scope(key: str) -> tuple[str, str]:
    """The files that a key is for, which is empty for all, and the rest of it."""
    scope, _, rest = key.rpartition("@")
    return scope, rest


def covers(scope: str, name: str) -> bool:
    """Whether a file's name, its path or a pattern stands for a source. A path's folders count only where both have."""
    if PurePath(name).name != name and PurePath(scope).name != scope:
        scope, name = (str(Path(each).expanduser().absolute()) for each in (scope, name))
    else:
        scope, name = PurePath(scope).name, PurePath(name).name
    return scope == name or fnmatchcase(name, scope)


def for_sheet(options: ReadOptions, file: str, sheet: str) -> ReadOptions:
    """The options as they hold for one table. An answer for its name overrules a pattern's, and that one for all."""

    def own(pairs: Mapping[str, str]) -> dict[str, str]:
        scoped = [(*split_scope(key), value) for key, value in pairs.items()]
        ranked = sorted(scoped, key=lambda each: (each[0] == sheet, "*" not in each[0]))
        return {key: value for scope, key, value in ranked if scope and (covers(scope, file) or scope == sheet)}

    def resolved(pairs: Mapping[str, str]) -> dict[str, str]:
        return {key: value for key, value in pairs.items() if "@" not in key} | own(pairs)

    units = resolved(options.units)
    return replace(
        options,
        columns=resolved(options.columns),
        units=units,
        heat_contents=resolved(options.heat_contents),
        date_order="dmy" if units.get(DATES) == "dmy" else "mdy" if DATES in units else options.date_order,
        own_units=options.own_units | frozenset(own(options.units)),
    )


def check_scopes(options: ReadOptions, files: Sequence[Path]) -> None:
    """Refuse an answer for a file that the command does not read."""
    for option, pairs in (
        ("column", options.columns),
        ("unit", options.units),
        ("heat_content", options.heat_contents),
    ):
        for key, value in pairs.items():
            scope, _ = split_scope(key)
            if scope and not any(covers(scope, str(file)) or scope.startswith(f"{file.name}, ") for file in files):
                names = listed([file.name for file in files])
                raise bad_option(Option(option, value, key), f'"{scope}" is none of the files, which are {names}.')


def scoped(option: Option, scope: str) -> Option:
    """An option that says how to read, as it is given for one file or worksheet."""
    if option.name == "date_order":
        return Option("unit", option.value, f"{scope}@{DATES}")
    if option.name in ("column", "unit", "heat_content") and option.key and "@" not in option.key:
        return replace(option, key=f"{scope}@{option.key}")
    return option
