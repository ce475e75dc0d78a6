"""Removing readings, and renaming and merging meters. Removals and merges are runs, which can be undone."""

import json

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER, PRICE, TIMESTAMP, UNNAMED
from heatprint.core.errors import bad_option
from heatprint.core.findings import Finding
from heatprint.core.periods import EPOCH, Period
from heatprint.core.wording import Option, counted, listed
from heatprint.jobs.history.steps import days as stored_days
from heatprint.meters.history import parts, runs
from heatprint.meters.history.days import ENERGY, LENGTH, TEMPERATURE, Days
from heatprint.meters.history.inherited import revise
from heatprint.meters.history.journal import entries_of
from heatprint.meters.history.notes import RETIREMENT
from heatprint.meters.history.prices import own_price, usual_price
from heatprint.meters.timeline import day_numbers
from heatprint.meters.watch.preparing import DETAILS
from heatprint.meters.watch.recording import with_details
from heatprint.models.layout import ranges
from heatprint.store.history import History, schema

_NAMED = 3  # So many meters are named in the record of a run.


def remove(store: History, period: Period, meters: pl.Series | None) -> None:
    """The readings that lie in a period, wholly or in part."""
    known = store.read(schema.meters, meters)
    (first, stop), removed, entries, voided = period.day_numbers, 0, [], []
    for ids in stored_days.in_batches(known[METER]):
        days = Days.stored_in(store, ids)
        day = day_numbers(days.grid)
        is_gone = (day + days.values[:, LENGTH] > first) & (day < stop)
        days.values[np.ix_(np.flatnonzero(is_gone), days.reading_columns)] = np.nan
        removed += int(is_gone.sum())
        entries.append(_entries(days, ids))
        in_period = schema.parts.c.day.between(first, stop - 1)
        voided.append(_voiding(parts.in_force(store.read(schema.parts, ids, where=in_period))))
        if entries[-1].height:
            stored_days.keep_days(store, ids, days)
    if not removed and not sum(map(len, voided)):
        raise bad_option("remove", f"the store has no reading in {period} of {_who(meters)}.", code="no_usable_data")
    changed = pl.concat([*(each.select(METER) for each in (*entries, *voided))]).unique()
    journal = with_details(known.join(changed, on=METER, how="semi")).join(pl.concat(entries), on=METER, how="left")
    counts = {"meters": changed.height, "added": 0, "corrected": 0, "removed": removed}
    what = f"Removed {'all' if period == Period() else period} of {_who(meters)}"
    runs.record(store, runs.Change(what, journal, pl.concat(voided), counts))
    if (marks := runs.marks_in(store)).height:
        is_gone_too = col(METER).is_in(known[METER].implode()) & col(TIMESTAMP).dt.date().is_between(
            period.first, period.last
        )
        runs.keep_marks(store, marks.filter(~is_gone_too))
    revise(store, changed.with_columns(first_day=max(period.first, EPOCH)))
    for ids in stored_days.in_batches(changed[METER]):
        stored_days.save(store, ids, Days.stored_in(store, ids), {})


def rename(store: History, meter: str, name: str) -> None:
    """Files that still have the earlier id go to the same meter."""
    if not (name := name.strip()):
        raise bad_option("rename", "give the meter's new id.")
    if name in store.read(schema.meters)[METER]:
        why = f'the store has a meter "{name}" already. If the two are one, use '
        raise bad_option("rename", why, Option("merge", name), ".")
    named = pl.Series(METER, [name])
    if (earlier := store.read(schema.undo, named)).height:
        runs.make_final(store, earlier.select(col("run_id").max()).item())
    for table in (schema.days, schema.notes, schema.parts):  # What is left of a meter that once had that id.
        store.drop(table, named)
    store.rename(meter, name)
    store.drop(schema.aliases, named.alias("name"))
    store.drop(schema.checkpoints, named)
    _redirect(store, meter, name)
    if (marks := runs.marks_in(store)).height:
        runs.keep_marks(store, marks.with_columns(col(METER).replace(meter, name)))
    store.add(schema.changes, pl.DataFrame({METER: [name], "sentence": [f'Renamed from "{meter}".']}))


def merge(store: History, meter: str, into: str) -> list[Finding]:
    """Move a meter's readings and notes to another. Where both have a reading, that other's stands."""
    known = store.read(schema.meters)
    if into == meter or into not in known[METER]:
        why = f'the store has no other meter "{into}". To give "{meter}" a new id, use '
        raise bad_option("merge", why, Option("rename", blank="ID"), ".")
    ids = pl.Series(METER, sorted((meter, into)))
    pair = known.filter(col(METER).is_in(ids.implode()))
    for name in ("fuel", "flow"):
        if pair[name].drop_nulls().n_unique() > 1:
            raise bad_option("merge", f"the two meters differ in {name}: {listed(sorted(pair[name]))}.")
    grid = Days.stored_in(store, ids).grid
    room = (
        np.full(2, grid.first_day.min()),
        np.full(2, (grid.first_day + np.diff(grid.offsets))[np.diff(grid.offsets) > 0].max()),
    )
    days = Days.stored_in(store, ids, room)
    source, target = np.split(days.values, 2)[:: 1 if meter < into else -1]

    had, read = (np.flatnonzero(each[:, LENGTH] > 0) for each in (target, source))
    covered = np.zeros(len(target) + 1, np.int64)
    covered[ranges(had, target[had, LENGTH].astype(np.int64)) + 1] = 1
    covered = covered.cumsum()
    is_free = covered[read + source[read, LENGTH].astype(np.int64)] == covered[read]
    differing = int((source[read, ENERGY] != target[read, ENERGY])[~is_free].sum())
    moved = np.ix_(read[is_free], days.reading_columns)
    inputs = np.setdiff1d(np.arange(TEMPERATURE, source.shape[1]), days.reading_columns)
    target[moved] = source[moved]
    target[:, inputs] = np.where(np.isnan(target[:, inputs]), source[:, inputs], target[:, inputs])
    # What both have is this run's too, so that undoing the one that gave it to `into` does not lose it.
    given, is_same = np.split(days.given, 2)[meter < into], source == target
    given[:, inputs] = is_same[:, inputs]
    given[:, days.reading_columns] = (is_same[:, ENERGY] & is_same[:, LENGTH])[:, None]
    source[:] = np.nan

    own = pl.Series(METER, [meter])
    notes, aliases = store.read(schema.notes, own).filter(col("kind") != RETIREMENT), store.read(schema.aliases, own)
    for table, rows in ((schema.notes, notes), (schema.aliases, aliases)):
        store.put(table, rows.with_columns(pl.lit(into).alias(METER)))
    # The next walk finds these alerts again under new ids, and hands their numbers on.
    alerts = store.read(schema.alerts, own)
    store.put(schema.alerts, alerts.with_columns(pl.lit(into).alias(METER)))
    numbers = store.read(schema.numbers).join(alerts, on="alert_id", how="semi")["number"]
    handed = {"notes": notes["id"].to_list(), "aliases": aliases["name"].to_list(), "numbers": numbers.to_list()}
    before = {"merge": {"meter": meter, **handed}}
    counts = {"meters": 2, "added": int(is_free.sum()), "corrected": 0, "removed": len(read)}
    journal = with_details(pair).join(_entries(days, ids), on=METER, how="left")
    voided = _voiding(parts.in_force(store.read(schema.parts, own)))
    runs.record(store, runs.Change(f'Merged "{meter}" into "{into}"', journal, voided, counts, before))
    store.drop(schema.inherited, ids)
    stored_days.save(store, ids, days, {into: _joint_details(store, pair, into)})
    _redirect(store, meter, into)
    text = f'Left out {counted(differing, "reading")} of "{meter}", as "{into}" has others for those days.'
    return [Finding("merged_readings_differ", "warning", text, (into,), {"readings": differing})] * (differing > 0)


def _joint_details(store: History, pair: pl.DataFrame, into: str) -> str:
    """Those of `into`, with the other's where it has none. A meter's own price goes before the store's."""
    own = pair.sort(col(METER) == into).with_columns(own_price(stored := store.settings()))
    joint = own.select(col(DETAILS).drop_nulls().last()).with_columns(col(PRICE).fill_null(usual_price(stored)))
    return json.dumps(joint.row(0, named=True))


def _redirect(store: History, name: str, meter: str) -> None:
    """Readings without an id are a meter's only as long as it is the store's only one."""
    if name != UNNAMED or store.count(schema.meters) == 1:
        store.put(schema.aliases, pl.DataFrame({"name": [name], METER: [meter]}))


def _entries(days: Days, ids: pl.Series) -> pl.DataFrame:
    rows = [(ids[meter], entry.first_day, entry.encode()) for meter, entry in entries_of(days)]
    return pl.DataFrame(rows, runs.ENTRY, orient="row")


def _voiding(stored: pl.DataFrame) -> pl.DataFrame:
    """What makes some parts of days no longer count."""
    return stored.select(METER, "day").unique().with_columns(over_whole=False, content=pl.lit(None, pl.Binary))


def _who(meters: pl.Series | None) -> str:
    if meters is None:
        return "all meters"
    return listed(meters.sort().to_list()) if len(meters) <= _NAMED else counted(len(meters), "meter")
