"""The monitor job: take new readings into the store, walk each meter forward, and keep what was found."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import FLOW, FUEL, METER, PRICE, SITE
from heatprint.core.errors import InputError
from heatprint.core.findings import Finding, worst_first
from heatprint.core.periods import EPOCH, day_number
from heatprint.meters.assembly import Assembly, Terms, assemble
from heatprint.meters.baseline.checks import of_inputs
from heatprint.meters.inputs import MeterData
from heatprint.meters.monitor import revisions, settings
from heatprint.meters.monitor.batch import Batch, Run, Update, update
from heatprint.meters.monitor.candidates import LEAD_DAYS
from heatprint.meters.monitor.checks import CHECKS, READING_COUNTS
from heatprint.meters.monitor.nights import IS_NIGHT, SUFFIX, nights_of
from heatprint.meters.monitor.notes import EVENT
from heatprint.meters.monitor.plan import Plan
from heatprint.meters.roster import factor_of
from heatprint.meters.training import NOT_HOURLY
from heatprint.models.compiled import Integers
from heatprint.models.hourly.training import has_hours
from heatprint.models.layout import Fleet
from heatprint.store.history import History, schema

_BATCH = 500  # Meters. It bounds the memory.
_DETAILS = (SITE, FUEL, FLOW, PRICE)


@dataclass(frozen=True)
class Request:
    plan: Plan
    price: float | None = None
    today: dt.date | None = None
    rebuild: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class Outcome:
    """What this run did."""

    raised: pl.Series
    """The ids of the alerts that are new."""
    changes: pl.DataFrame
    readings: int
    """The number of days and bills that were new."""
    findings: tuple[Finding, ...]


def run(sources: Sequence[MeterData], request: Request, store: History, findings: tuple[Finding, ...] = ()) -> Outcome:
    """`sources` are the bills and the interval readings, which share everything else."""
    plan, terms = request.plan, Terms.of(sources[0])
    terms.check(plan.model)
    stored, given = store.settings(), settings.settings_of(plan, terms, sources[0].holidays, sources[0].timezone)
    if not request.rebuild:
        settings.refuse_if_changed(stored, given)
    assemblies = [assemble(data, terms, None, as_known=LEAD_DAYS) for data in sources]
    fleet = assemblies[0].fleet
    if fleet.is_hourly and np.isfinite(fleet.energy).any() and not has_hours(fleet).any():
        raise InputError(NOT_HOURLY)
    known = store.read(schema.meters)
    rosters = [
        each.roster.with_columns(factor_of(data, each.roster, PRICE, request.price))
        for data, each in zip(sources, assemblies, strict=True)
    ]
    remarks = [finding for data, each in zip(sources, assemblies, strict=True) for finding in of_inputs(data, each)]
    notes, parts = store.read(schema.notes), []
    if terms.by_hour:
        nights, order = nights_of(assemblies[0])
        assemblies, rosters = [*assemblies, nights], [*rosters, nights.roster.with_columns(rosters[0][PRICE][order])]
        events = notes.filter(col(METER).is_not_null(), kind=EVENT)
        notes = pl.concat([notes, events.with_columns(col(METER) + SUFFIX)])
    roster = _roster(known, rosters)
    shared = Run(
        plan, terms, settings.stored_terms(stored or given), _today(request, known, assemblies), request.rebuild
    )

    for meters in roster.iter_slices(_BATCH):
        ids = meters[METER]
        batch = Batch(
            meters, [_part(each, ids) for each in assemblies], store.blocks(ids), store.checkpoints(ids), notes
        )
        parts.append(_save(update(batch, shared), store, request.rebuild))
    meters, raised, changes = (pl.concat(frames) for frames in zip(*parts, strict=True))
    _refuse_if_nothing_trains(meters, plan)

    state = roster.select(METER, *_DETAILS).hstack(meters.select("last_reading", "has_model"))
    store.put(schema.meters, state.join(known, on=state.columns, how="anti", nulls_equal=True))
    store.add(schema.changes, changes)
    if given != stored:
        store.set_settings(given)
    counts = pl.concat(
        each.counts.select(each.roster[METER], col(READING_COUNTS).cast(pl.Int64)) for each in assemblies
    )
    facts = meters.join(counts.group_by(METER).sum(), on=METER, how="left", maintain_order="left")
    facts = facts.filter(~IS_NIGHT) if terms.by_hour else facts
    found = worst_first([*CHECKS.summarise(facts), *findings, *remarks])
    return Outcome(raised.to_series(), changes, int(facts["added"].sum()), found)


def _roster(known: pl.DataFrame, rosters: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Every meter of the store and of this run, in order of id. What this run does not say of one stays."""
    rows = pl.concat(each.select(METER, *_DETAILS) for each in (known, *rosters))
    return rows.group_by(METER).agg(col(_DETAILS).drop_nulls().last()).sort(METER)


def _today(request: Request, known: pl.DataFrame, assemblies: Sequence[Assembly]) -> int:
    """The day up to which readings are due: that of the latest from any meter, unless it is dated in the future."""
    if request.today is not None:
        return day_number(request.today)
    ends = (
        (fleet.span_day() + fleet.length - 1)[np.isfinite(fleet.energy)].max(initial=0)
        for fleet in (each.fleet for each in assemblies)
    )
    stored = known.select(col("last_reading").max()).item() or EPOCH
    return int(min(max(day_number(stored), *ends), day_number(dt.date.today())))


def _part(assembly: Assembly, ids: pl.Series) -> tuple[Fleet, Integers]:
    """The assembly's meters among some consecutive ids, and their places there."""
    own = assembly.roster[METER]
    first, stop = own.search_sorted(ids[0]), own.search_sorted(ids[-1], side="right")
    return assembly.fleet.part(first, stop), ids.search_sorted(own[first:stop]).cast(pl.Int64).to_numpy()


def _save(found: Update, store: History, rebuild: bool) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Write what changed. Gives the meters' rows, the ids of new alerts, and the sentences on revised pasts."""
    ids = found.meters[METER]
    if rebuild:
        store.drop(schema.days, ids)
    store.put_blocks(ids, found.blocks)
    store.put_checkpoints(ids, found.checkpoints)

    replayed = found.meters.filter("replayed")[METER]
    past = store.read(schema.models, replayed)
    models = past.clear() if found.models is None else found.models
    store.drop(schema.models, replayed)
    store.add(schema.models, models)
    changed = past.join(models, on=past.columns, how="anti", nulls_equal=True).group_by(METER).len("models_changed")
    meters = found.meters.join(changed, on=METER, how="left", maintain_order="left")

    old, new = store.read(schema.alerts, ids), found.alerts
    store.drop(schema.alerts, old.join(new, on="alert_id", how="anti")["alert_id"])
    store.put(schema.alerts, new.join(old, on=old.columns, how="anti", nulls_equal=True))
    pairs = revisions.compare(old, new)
    raised = pairs.filter(col("alert_id").is_null(), col("status_now") != "accepted").select("alert_id_now")
    sentences = list(revisions.describe(meters.with_columns(col("models_changed").fill_null(0)), pairs))
    return meters, raised, pl.DataFrame(sentences, {METER: pl.String, "sentence": pl.String}, orient="row")


def _refuse_if_nothing_trains(meters: pl.DataFrame, plan: Plan) -> None:
    """Until training is over, readings are only gathered."""
    if not meters["has_model"].any() and (meters["last_reading"] >= plan.start).any():
        raise InputError(
            f"--train {plan.train}: no meter has enough readings with weather in that period. The first run needs the "
            "whole history; later ones need only what is new."
        )
