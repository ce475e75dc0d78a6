"""`heatprint history`: what `monitor` has kept, and what users have to say of it."""

from pathlib import Path
from typing import get_args

lazy import polars as pl

from heatprint.core.options import Day, File, Names, Store, When, as_date, as_names, as_store, check_choice
from heatprint.core.periods import Period
from heatprint.jobs.options import with_shared_help
from heatprint.reports.display import Display, Units
from heatprint.reports.outputs import Outputs
lazy from heatprint.core.columns import METER
lazy from heatprint.jobs.history.result import HistoryResult
lazy from heatprint.jobs.history.steps.amending import Amendment
lazy from heatprint.meters.history.record import Record, changes_in, meters_named, models_in
lazy from heatprint.meters.history.runs import runs_in
lazy from heatprint.meters.history.triage import Floor
lazy from heatprint.store.history import open_history, schema


@with_shared_help
def history(
    store: Store = "history.db",
    *,
    meter: Names = (),
    acknowledge: Names = (),
    accept: Day | None = None,
    event: When | None = None,
    note: str | None = None,
    forget: int | None = None,
    undo: int | None = None,
    remove: When | None = None,
    retire: bool = False,
    rename: str | None = None,
    merge: str | None = None,
    floor: float | str | None = None,
    report: File | None = None,
    out: File | None = None,
    models: File | None = None,
    units: Units | None = None,
) -> "HistoryResult":
    """List and export the alerts and models that monitor has kept, add what you know, and mend mistakes.

    For example:

        heatprint history history.db --event 2024-08-05..2024-08-16 --note "Summer shutdown"

    Parameters
    ----------
    store
        The history that monitor made: a .db file or a postgresql:// address.
    meter
        A meter or a site to list, to add a note to, or to change. Repeat it for several.
    acknowledge
        The number or id of an alert that has been seen. Repeat it for several.
    accept
        The date from which a change is the new normal. Its alert ends, and models learn it.
    event
        A day or a period, such as a shutdown, to be neither tested nor trained on. Without `meter`, it is for all.
    note
        Your words on what you acknowledge, accept, retire or note as an event.
    forget
        The number of a note to take back.
    undo
        The number of a run to undo. What other runs gave stays.
    remove
        A day or a period whose readings to take out, or all. Without `meter`, it is for every meter.
    retire
        The meter is out of use: its alerts end, no more readings are due, and its history stays.
    rename
        The meter's new id. Files may go on giving the old one.
    merge
        The id of another meter that this one is the same as, which takes over its readings and notes.
    floor
        Fold away alerts of under so much a week: money, as in 20, or energy, as in 100kWh. The store remembers it.
    out
        Write a row for each alert (.csv, .parquet or .xlsx).
    models
        Write a row for each model.
    """
    check_choice("units", units, (None, *get_args(Units)))
    amendment = Amendment(
        acknowledge=as_names(str(acknowledge) if isinstance(acknowledge, int) else acknowledge),
        accept=as_date(accept, "accept"),
        event=None if event is None else Period.parse(event, "event"),
        retire=retire,
        note=note,
        forget=forget,
        undo=undo,
        remove=None if remove is None else Period() if remove == "all" else Period.parse(remove, "remove"),
        rename=rename,
        merge=merge,
    )
    database, names = as_store(store), as_names(meter)
    outputs = Outputs([database] if isinstance(database, Path) else [], out=out, models=models, report=report)

    with open_history(database, write=amendment.writes or floor is not None) as kept:
        only = meters_named(kept, names) if names else None
        findings = amendment.make(kept, only) if amendment.writes else []
        if only is not None and (successor := rename or merge):
            only = pl.Series(METER, [successor.strip()])
        elif only is not None and kept.read(schema.meters, only).is_empty():
            only = None
        if floor is not None:
            Floor.parse(floor).keep_in(kept)
        record = Record.of(kept, only)
        tables = record.table, models_in(kept, only), record.meters, record.notes, changes_in(kept, only), runs_in(kept)
        elsewhere = kept.read(schema.alerts, where=schema.alerts.c.status == "open").join(
            record.meters, on=METER, how="anti"
        )
        others, display = (
            (kept.count(schema.meters) - record.meters.height, elsewhere.height),
            Display.of({}, {}, units),
        )
        result = HistoryResult(*tables, record, len(kept.unwalked()), others, display, tuple(findings))
        outputs.write(result, out=result.table, models=result.models)
    return result
