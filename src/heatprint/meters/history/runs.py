"""The record of the runs that changed a history, and what it remembers of their inputs."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final

import polars as pl
from polars import col

from heatprint.core.columns import METER, TIMESTAMP, UNNAMED
from heatprint.readers.known import MARK, SERIES, STEP_MS, USUAL, Known
from heatprint.store.history import History, reading, schema

KEPT, UNDONE, FINAL = "kept", "undone", "final"
UNDOABLE_RUNS: Final = 100
"""What undoes a run, and its parts of days, are kept for so many later ones."""
ENTRY: Final[dict[str, Any]] = {METER: pl.String, "first_day": pl.Int64, "content": pl.Binary}
MARKS: Final = "marks"
WEATHER, DRIVERS = "weather", "drivers"  # A run's rows of these are kept as long as its parts of days.
_LATEST_MARKS, _VERSIONS = 64, 3  # So many times of each series are kept, and so many runs' values for each.


@dataclass(frozen=True)
class Change:
    """What a run did, and all that it takes to undo that."""

    what: str
    entries: pl.DataFrame
    """A meter's entry in the journal, with its `details_before` as JSON if they changed."""
    parts: pl.DataFrame
    counts: Mapping[str, int]
    """Of the meters concerned, and the readings that were added, corrected or removed."""
    before: Mapping[str, Any] = field(default_factory=dict)
    """The earlier value of each setting that changed."""


def record(store: History, change: Change) -> int:
    """Gives the run's number."""
    number = store.next_numbers(schema.runs, 1).item()
    row = {"id": number, "what": change.what, "status": KEPT, "settings_before": json.dumps(change.before)}
    store.add(schema.runs, pl.DataFrame([row | dict(change.counts)]))
    store.add(schema.undo, change.entries.with_columns(run_id=number))
    store.add(schema.parts, change.parts.with_columns(run_id=number))
    make_final(store, number - UNDOABLE_RUNS)
    return int(number)


def make_final(store: History, last: int) -> None:
    """The runs up to a number can no longer be undone."""
    old = store.read(schema.runs).filter(col("id") <= last, status=KEPT)
    store.put(schema.runs, old.with_columns(status=pl.lit(FINAL)))
    for table in (schema.undo, schema.parts):
        store.drop(table, old["id"].alias("run_id"))
    names = [f"{name} {run:09}" for run in old["id"] for name in (WEATHER, DRIVERS)]
    store.drop(schema.inputs, pl.Series("name", names, pl.String))


def runs_in(store: History) -> pl.DataFrame:
    """The latest first."""
    return store.read(schema.runs).sort("id", descending=True).drop("settings_before")


def known_of(store: History | None) -> Known:
    if store is None:
        none = pl.DataFrame(schema={METER: pl.String, STEP_MS: pl.Int64, USUAL: pl.Float64})
        return Known(none, {}, pl.DataFrame(schema=MARK))
    marks = marks_in(store).sort("run_id").unique([METER, SERIES, TIMESTAMP], keep="last", maintain_order=True)
    meters = store.read(schema.meters).select(METER, STEP_MS, USUAL).sort(METER)
    aliases = store.read(schema.aliases).filter((col("name") != UNNAMED) | (meters.height == 1))
    return Known(meters, dict(aliases.rows()), marks.drop("run_id"))


def marks_in(store: History) -> pl.DataFrame:
    found = remembered(store, MARKS)
    return pl.DataFrame(schema=MARK | {"run_id": pl.Int64}) if found is None else found


def latest_marks(marks: pl.DataFrame) -> pl.DataFrame:
    return marks.filter(col(TIMESTAMP).rank("dense", descending=True).over(METER, SERIES) <= _LATEST_MARKS)


def keep_marks(store: History, marks: pl.DataFrame) -> None:
    is_recent = col("run_id").rank("dense", descending=True).over(METER, SERIES, TIMESTAMP) <= _VERSIONS
    _keep(store, MARKS, latest_marks(marks).filter(is_recent))


def remembered(store: History, name: str) -> pl.DataFrame | None:
    """The latest table of that name, such as the calendar or the list of meters that a run was given."""
    return next(iter(all_remembered(store, name, latest=1)), None)


def remember(store: History, name: str, run: int, table: pl.DataFrame) -> None:
    _keep(store, f"{name} {run:09}", table)


def forget_inputs(store: History, run: int) -> None:
    names = store.read(schema.inputs)["name"]
    store.drop(schema.inputs, names.filter(names.str.ends_with(f" {run:09}")))
    if (marks := marks_in(store)).height:
        keep_marks(store, marks.filter(col("run_id") != run))


@reading()
def all_remembered(store: History, name: str, latest: int = UNDOABLE_RUNS) -> list[pl.DataFrame]:
    """In the order of their runs."""
    rows = store.read(schema.inputs, where=schema.inputs.c.name.startswith(name)).sort("name").tail(latest)
    return [pl.read_parquet(content) for content in rows["content"]]


def _keep(store: History, name: str, table: pl.DataFrame) -> None:
    table.write_parquet(file := io.BytesIO())
    store.put(schema.inputs, pl.DataFrame({"name": [name], "content": [file.getvalue()]}))
