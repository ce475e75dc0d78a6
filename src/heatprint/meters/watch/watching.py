"""A run of `monitor`, batch by batch."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.core.periods import day_number
from heatprint.meters.history.days import stored_terms
from heatprint.meters.history.runs import remembered
from heatprint.meters.inputs import MeterData
from heatprint.meters.run import Loader, MeterRun, Origin
from heatprint.meters.screening.keep import Keep
from heatprint.meters.watch import settings
from heatprint.meters.watch.batch import Shared, Stored, Update, update
from heatprint.meters.watch.due import latest_day, stored_dates
from heatprint.meters.watch.preparing import CALENDAR, METERS, Prepared, prepare, without_blank_ids
from heatprint.meters.watch.request import Request
from heatprint.meters.watch.writer import HistoryWriter, Outcome, Upload
from heatprint.readers.dataset import Anywhere
from heatprint.readers.known import STEP_MS, with_present_ids
from heatprint.runner.batches import Batch
from heatprint.runner.parts import Part, Parts
from heatprint.store.history import History, schema

_METERS_AT_ONCE = 500  # Of those whose readings are in memory already, or who have none. Their stored days are large.

Readings = Prepared | Batch | None
"""Laid out already, still to be read, or none in this run."""


def tables_in(store: History | None) -> dict[str, pl.DataFrame]:
    """The calendar and the list of meters that a store remembers, with the ids that its meters have now."""
    if store is None:
        return {}
    tables = {name: table for name in (CALENDAR, METERS) if (table := remembered(store, name)) is not None}
    aliases = dict(store.read(schema.aliases).rows())
    return {name: with_present_ids(table, aliases) for name, table in tables.items()}


def meters_in(store: History | None) -> pl.DataFrame:
    columns = {METER: pl.String(), STEP_MS: pl.Int64(), "last_reading": pl.Date()}
    return pl.DataFrame(schema=columns) if store is None else store.read(schema.meters).select(*columns).sort(METER)


def outline(plan: MeterRun, request: Request) -> Parts[Prepared]:
    """Every batch's meters and dates. Gaps are judged by the latest reading of any, so this comes before any walk."""
    return plan.map(partial(_outline, request, plan.is_in_memory), request, stage="outline")


def watch(plan: MeterRun, outlines: Parts[Prepared], origin: Origin, request: Request, store: History) -> Outcome:
    """Walk this run's meters, and bring the store's other meters up to the same day."""
    prepared = {number: found for number in sorted(outlines.outcomes) if (found := outlines.detail(number))}
    upload = Upload.of(store, request, list(prepared.values()), plan.loader.shared)
    writer = upload.writer
    tasks: list[tuple[Readings, pl.Series]]
    if plan.is_in_memory:
        tasks = [(prepared[0], ids) for ids in _sliced(writer.roster)]
    else:
        others = writer.roster.join(upload.given, on=METER, how="anti", maintain_order="left")
        tasks = [(plan.batch(number), found.roster[METER]) for number, found in prepared.items()]
        tasks += [(None, ids) for ids in _sliced(others)]

    def task_of(number: int) -> tuple[Readings, Stored]:
        readings, ids = tasks[number]
        return readings, writer.stored(ids)

    step = partial(_walk, plan.loader, request, writer.shared)
    walked = plan.run.map("walk", step, task_of, len(tasks), lambda: plan.given(request, writer.shared, store.state()))
    marks = pl.concat(dataset.marks for read in outlines.notes() for dataset in read.datasets)
    return upload.write(walked.details(), origin.findings, origin.sources[0], marks)


def walk_again(store: History, *, readings_changed: bool = False) -> pl.DataFrame:
    """Walk the meters that have no checkpoint from their start, as the last run would have. Gives what that changed.

    If `readings_changed`, others may be due up to another day, and then all meters are brought to that.
    """
    stored, meters = store.settings(), store.read(schema.meters)
    due, is_stated = stored.get(settings.DUE, (None, False))
    today = due
    if due is None or (readings_changed and not is_stated):
        today = min(latest_day(*stored_dates(store, None)), day_number(dt.date.today()))
    ids = meters.sort(METER).filter(col(METER).is_in(store.unwalked().implode()) | (due not in (None, today)))
    if ids.is_empty() or (plan := settings.plan_in(stored)) is None:
        return store.read(schema.changes, pl.Series(METER, [], pl.String)).select(METER, "sentence")
    keep = Keep.parse(stored.get("keep") or ())
    writer = HistoryWriter.of(store, Shared(plan, settings.terms_in(stored), stored_terms(stored), today, False, keep))
    settings.keep_due_day(store, today, is_stated=is_stated)
    return writer.save(update(writer.stored(some), writer.shared) for some in _sliced(ids)).changes


def _sliced(roster: pl.DataFrame) -> Sequence[pl.Series]:
    return [some[METER] for some in roster.iter_slices(_METERS_AT_ONCE)]


def _outline(request: Request, keeps_readings: bool, *data: MeterData) -> Part[Prepared]:
    named, findings = without_blank_ids(data, request)
    if not named:
        return Part(findings=findings)
    found = prepare(named, request)
    return Part({}, [*findings, *found.findings], found if keeps_readings else replace(found, assemblies=()))


def _walk(
    loader: Loader, request: Request, shared: Shared, task: tuple[Readings, Stored], anywhere: Anywhere
) -> Part[Update]:
    readings, stored = task
    if isinstance(readings, tuple):
        named, _ = without_blank_ids(loader.data(loader.read(readings, anywhere), anywhere), request)
        readings = prepare(named, request)
    return Part(detail=update(readings.given_to(stored) if readings else stored, shared))
