"""Entering a run of `monitor` in the store's record. One that changed nothing leaves no trace."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.meters.history import runs
from heatprint.meters.history.days import stored_terms
from heatprint.meters.watch.batch import Taken
from heatprint.meters.watch.preparing import DETAILS
from heatprint.meters.watch.surroundings import Surroundings
from heatprint.readers.known import STEP_MS
from heatprint.store.history import History

RESTORED = (*DETAILS, STEP_MS)
"""What undoing a run gives back to a meter, beside its days."""


@dataclass(frozen=True)
class Brought:
    """What a run came with, beside its readings."""

    what: str
    settings: Mapping[str, Any]
    tables: Mapping[str, pl.DataFrame]
    """Its calendar and its list of meters."""
    surroundings: Surroundings
    marks: pl.DataFrame


def record_run(
    store: History, brought: Brought, taken: Sequence[Taken], before: pl.DataFrame, after: pl.DataFrame
) -> int | None:
    """Gives its number. The meters' rows are as they were `before` it, and `after` it with their counts."""
    stored, kept_marks = store.settings(), runs.marks_in(store)
    settings = {name: stored.get(name) for name, value in brought.settings.items() if stored.get(name) != value}
    tables = {name: table for name, table in brought.tables.items() if not _is_remembered(store, name, table)}
    columns = [METER, *RESTORED]
    details = before.select(columns).join(after, on=columns, how="anti", nulls_equal=True)
    marks = runs.latest_marks(brought.marks)
    latest = runs.known_of(store).marks if marks.height else marks
    all_marks = pl.concat([latest, marks]).pipe(runs.latest_marks)
    has_marks = all_marks.join(latest, on=latest.columns, how="anti", nulls_equal=True).height
    is_news = brought.surroundings.is_news or any(each.is_news for each in taken)
    if not (is_news or settings or tables or details.height or has_marks):
        return None

    entries = pl.concat(each.entries for each in taken).join(with_details(details), on=METER, how="full", coalesce=True)
    counts = {"meters": entries.height, "added": int((after["added"] + after["late"]).sum()), "removed": 0}
    counts["corrected"] = int(after["corrected"].sum())
    parts = pl.concat(each.parts for each in taken)
    number = runs.record(store, runs.Change(brought.what, entries, parts, counts, {"settings": settings}))
    if stored and stored_terms(stored) != stored_terms(brought.settings):  # The journal has the earlier columns.
        runs.make_final(store, number)
    store.set_settings({name: brought.settings[name] for name in settings})
    for name, table in {**tables, **brought.surroundings.to_remember}.items():
        runs.remember(store, name, number, table)
    if marks.height:
        runs.keep_marks(store, pl.concat([kept_marks, marks.with_columns(run_id=pl.lit(number, pl.Int64))]))
    return number


def with_details(meters: pl.DataFrame) -> pl.DataFrame:
    """Each one's id, and its details as the journal keeps them."""
    details = [json.dumps(row) for row in meters.select(col(RESTORED)).iter_rows(named=True)]
    return meters.select(METER, details_before=pl.Series(details, dtype=pl.String))


def _is_remembered(store: History, name: str, table: pl.DataFrame) -> bool:
    return (kept := runs.remembered(store, name)) is not None and kept.equals(table)
