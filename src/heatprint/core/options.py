"""The types of the arguments that commands share, and their plain values."""

import datetime as dt
import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from heatprint.core.errors import bad_option


class Frame(Protocol):
    """A polars or pandas data frame."""

    @property
    def columns(self) -> Any: ...


File = str | os.PathLike[str]
Source = File | Frame
Sources = Source | Sequence[File]
Store = Annotated[File, "or a postgresql:// address"]
Pairs = Mapping[str, str] | Sequence[str]
Names = str | Sequence[str]
Amounts = float | str | Sequence[float | str]
Day = str | dt.date
When = str | int | dt.date | tuple[Day | None, Day | None]
"""A period: "2023", "2023-01..2023-06", "2023-01-01..2023-12-31", or a pair of dates. None leaves an end open."""
DateOrder = Literal["dmy", "mdy"]


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise bad_option(option, f'"{value}" is none of {", ".join(str(choice) for choice in choices if choice)}.')


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise bad_option("confidence", f"{confidence:g} is not between 0 and 1. For a 90% interval, write 0.9.")


def as_date(text: Day | None, option: str) -> dt.date | None:
    if isinstance(text, dt.date):
        return dt.date(text.year, text.month, text.day)
    try:
        return None if text is None else dt.date.fromisoformat(str(text).strip())
    except ValueError:
        raise bad_option(option, f'"{text}" is not a date. Write it as in 2024-03-01.') from None


def as_path(file: File | None) -> Path | None:
    return None if file is None else Path(file).expanduser()


def as_store(store: Store | None) -> Path | str | None:
    """A file's path, or a database's address."""
    return store if isinstance(store, str) and "://" in store else as_path(store)


def matching(path: Path) -> list[Path]:
    """The paths that a pattern such as `2024-*.csv` matches. One that exists or matches nothing stands for itself."""
    found = [] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return sorted(map(Path, found)) or [path]


def paths_in(*sources: Sources | None) -> list[Path]:
    """The files and folders among some sources."""
    flat = (item for source in sources for item in (source if isinstance(source, list | tuple) else [source]))
    return [path for item in flat if isinstance(item, str | os.PathLike) for path in matching(Path(item).expanduser())]


def as_names(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(() if names is None else names))


def as_mapping(pairs: Pairs, option: str) -> dict[str, str]:
    """A mapping as it is, or `KEY=VALUE` texts as one."""
    if isinstance(pairs, Mapping):
        return dict(pairs)
    mapping: dict[str, str] = {}
    for pair in as_names(pairs):
        of_file = re.match(r"(?!\w+=).*?@\w+(?==)", pair)  # A file's name may hold an equals sign.
        cut = of_file.end() if of_file else len(pair.partition("=")[0])
        role, value = pair[:cut].strip(), pair[cut + 1 :].strip()
        if not (role and value):
            raise bad_option(option, f'"{pair}" needs a role, an equals sign and a value, as in energy=kWh.')
        if mapping.setdefault(role, value) != value:
            raise bad_option(option, f'{role} is given as both "{mapping[role]}" and "{value}". Keep one.')
    return mapping
