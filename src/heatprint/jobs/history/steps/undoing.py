"""Undoing a run, which need not be the latest: what later runs gave stays."""

import json
from typing import Any

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER, TIMESTAMP
from heatprint.core.errors import bad_option
from heatprint.core.wording import Option
from heatprint.jobs.history.steps import days as stored_days
from heatprint.meters.history import journal, parts, runs
from heatprint.meters.history.days import DRIVERS, Days, stored_terms
from heatprint.meters.history.journal import Entry
from heatprint.meters.watch.settings import terms_in
from heatprint.models.days import DAY
from heatprint.models.sequential.records import NEVER
from heatprint.readers.known import SERIES
from heatprint.store.history import History, schema


def undo(store: History, number: int) -> None:
    run, later = _undoable(store, number)
    ids = store.read(schema.undo, where=schema.undo.c.run_id == number)[METER]
    rises = _later_rises(runs.marks_in(store), number)
    for some in stored_days.in_batches(ids):
        _undo_days(store, some, number, rises)
    runs.forget_inputs(store, number)
    before = json.loads(run["settings_before"].item())
    _undo_settings(store, before.get("settings", {}), later)
    if merge := before.get("merge"):
        store.drop(schema.aliases, pl.Series("name", [merge["meter"]]))
        for table, key in ((schema.notes, "id"), (schema.aliases, "name")):
            moved = store.read(table).filter(col(key).is_in(merge[table.name]))
            store.put(table, moved.with_columns(pl.lit(merge["meter"]).alias(METER)))
        numbers = store.read(schema.numbers).filter(col("number").is_in(merge["numbers"]))
        alerts = store.read(schema.alerts, ids).join(numbers, on="alert_id", how="semi")
        store.put(schema.alerts, alerts.with_columns(pl.lit(merge["meter"]).alias(METER)))
    for table in (schema.undo, schema.parts):
        store.drop(table, pl.Series("run_id", [number]))
    store.put(schema.runs, run.with_columns(status=pl.lit(runs.UNDONE)))


def _undoable(store: History, number: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The run's row, and those of the later ones that stand."""
    every = store.read(schema.runs).sort("id")
    if (run := every.filter(id=number)).is_empty():
        raise bad_option("undo", f"the store has no run {number}. Its history lists their numbers.")
    if run["status"].item() == runs.UNDONE:
        raise bad_option("undo", f"run {number} was undone already. To have its readings back, give its files again.")
    if run["status"].item() == runs.FINAL:
        why = (
            f"run {number} is over {runs.UNDOABLE_RUNS} runs old, or the store's drivers, calendar or resolution have "
            "changed with it or since. Give corrected readings, or take some out with "
        )
        raise bad_option("undo", why, Option("remove", blank="PERIOD"), ".")
    later = every.filter(col("id") > number, status=runs.KEPT)
    own = store.read(schema.undo, where=schema.undo.c.run_id == number)[METER]
    for other, before in later.select("id", "settings_before").iter_rows():
        if (merge := json.loads(before).get("merge")) and merge["meter"] in own:
            why = f'"{merge["meter"]}" has since been merged into another meter. Undo run {other} first.'
            raise bad_option("undo", why)
    return run, later


def _undo_days(store: History, ids: pl.Series, number: int, rises: pl.DataFrame) -> None:
    settings = store.settings()
    width = DRIVERS + len(stored_terms(settings))
    rows = store.read(schema.undo, ids, where=schema.undo.c.run_id >= number).sort("run_id").to_dicts()
    by_meter: dict[str, list[dict[str, Any]]] = {name: [] for name in ids}
    first, stop = np.full(len(ids), NEVER), np.full(len(ids), -NEVER)
    places = {name: place for place, name in enumerate(ids)}
    for row in rows:
        by_meter[row[METER]].append(row)
        if row["content"] is not None:
            entry = row["entry"] = Entry.decode(row["first_day"], row["content"], width)
            at = places[row[METER]]
            first[at], stop[at] = min(first[at], entry.first_day), max(stop[at], entry.stop_day)
    days = Days.stored_in(store, ids, (first, stop))

    # A day that other runs have parts of is put together again from those, unless a later one gave it whole.
    every = store.read(schema.parts, ids)
    last_whole = col("run_id").filter(col("content").is_null()).max().over(METER, "day").fill_null(0)
    was_given = [
        "entry" in by_meter[name][0] and by_meter[name][0]["entry"].gave_reading(day)
        for name, day in every.select(METER, "day").iter_rows()
    ]
    is_shared = (col("run_id") == number) | pl.Series(was_given, dtype=pl.Boolean)
    shared = every.filter(is_shared, last_whole <= number).select(METER, "day").unique()
    for name, day in shared.iter_rows():
        for row in reversed(by_meter[name][1:]):
            if "entry" in row:
                journal.take_back_places(row["entry"], day, days.reading_columns, days, places[name])
    details = {}
    for name, (own, *later) in by_meter.items():
        if "entry" in own:
            journal.take_back(own["entry"], [row["entry"] for row in later if "entry" in row], days, places[name])
        if own["details_before"] and (heirs := [row for row in later if row["details_before"]]):
            heirs[0]["details_before"] = own["details_before"]
        elif own["details_before"]:
            details[name] = own["details_before"]
    left = parts.in_force(every.filter(col("run_id") != number)).join(shared, on=[METER, "day"], how="semi")
    if left.height:
        parts.put_together(left.sort("run_id"), days, ids, terms_in(settings), days.values)
    _blank(days, ids, rises.filter(col(METER).is_in(ids.implode())))

    revised = [row | {"content": row["entry"].encode()} if "entry" in row else row for row in rows]
    names = store.read(schema.undo, ids.clear()).schema
    store.put(schema.undo, pl.DataFrame([{name: row[name] for name in names} for row in revised], names))
    store.drop(schema.parts, ids)
    store.add(schema.parts, every.filter(col("run_id") != number))
    stored_days.save(store, ids, days, details)


def _later_rises(marks: pl.DataFrame, number: int) -> pl.DataFrame:
    """The days, `first` to `stop`, whose use a later run worked out from a dial's reading that only this one gave."""
    series, day = [METER, SERIES], (col(TIMESTAMP).dt.epoch("ms") + DAY // 2) // DAY
    marks = marks.filter(col(SERIES).is_not_null()).sort("run_id").unique([*series, TIMESTAMP], keep="last")
    marks = marks.sort(*series, TIMESTAMP).with_columns(day=day)
    ends = []
    for side in (-1, 1):
        other, is_later = col("day").shift(side).over(series), col("run_id").shift(side).over(series) > number
        span = {"first": pl.min_horizontal("day", other), "stop": pl.max_horizontal("day", other)}
        ends.append(marks.with_columns(**span).filter(is_later, run_id=number).select(METER, *span))
    return pl.concat(ends)


def _blank(days: Days, ids: pl.Series, spans: pl.DataFrame) -> None:
    for name, first, stop in spans.iter_rows():
        meter = ids.search_sorted(name)
        own = days.values[days.grid.offsets[meter] : days.grid.offsets[meter + 1]]
        own[slice(*np.maximum(np.array([first, stop]) - days.grid.first_day[meter], 0)), days.reading_columns] = np.nan


def _undo_settings(store: History, before: dict[str, Any], later: pl.DataFrame) -> None:
    """A setting that a later run changed stays. So do the first run's, as long as others have followed it."""
    if "train" in before and before["train"] is None:
        if later.is_empty() and not store.count(schema.meters):
            store.drop(schema.settings, pl.Series("name", list(store.settings())))
        return
    for row in later.iter_rows(named=True):
        theirs = json.loads(row["settings_before"])
        if handed_on := {name: before.pop(name) for name in theirs.get("settings", ()) if name in before}:
            theirs["settings"] |= handed_on
            store.put(schema.runs, later.filter(id=row["id"]).with_columns(settings_before=pl.lit(json.dumps(theirs))))
    if before:
        store.set_settings(before)
        store.drop(schema.checkpoints, store.read(schema.meters)[METER])
