"""Bringing one batch of meters up to date. Plain data goes in and comes out, so a batch can run anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from heatprint.core.columns import METER, UNNAMED
from heatprint.core.errors import InputError
from heatprint.core.wording import Option, Text
from heatprint.meters.assembly import LONGEST_HISTORY_YEARS, Terms, hour_columns
from heatprint.meters.history.days import Block, Days
from heatprint.meters.history.journal import entries_of
from heatprint.meters.history.notes import Notes
from heatprint.meters.history.parts import PART
from heatprint.meters.history.runs import ENTRY
from heatprint.meters.screening.account import Account, Screened
from heatprint.meters.screening.keep import Keep
from heatprint.meters.watch import model_rows
from heatprint.meters.watch.accepting import as_noted
from heatprint.meters.watch.alerts import alerts_of
from heatprint.meters.watch.checkpoints import Checkpoints
from heatprint.meters.watch.gaps import GAP_DAYS, gaps
from heatprint.meters.watch.misdated import misdated, without
from heatprint.meters.watch.plan import Plan
from heatprint.meters.watch.screening import Given, screen
from heatprint.meters.watch.splitting import join_parts
from heatprint.meters.watch.surroundings import Surroundings
from heatprint.meters.watch.walk import walk
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.days import DAY
from heatprint.models.layout import Fleet, sum_by_meter
from heatprint.models.sequential.records import NEVER
from heatprint.models.windows import Windows
from heatprint.readers.known import STEP_MS, USUAL


@dataclass(frozen=True)
class Stored:
    """What the store has of some meters, and what this run brings."""

    roster: pl.DataFrame
    given: Sequence[Given]
    blocks: Sequence[Block]
    checkpoints: Sequence[bytes | None]
    notes: pl.DataFrame
    parts: pl.DataFrame
    """Of days, as far back as the run's readings go."""


@dataclass(frozen=True)
class Shared:
    """What all batches share."""

    plan: Plan
    terms: Terms
    stored_terms: Sequence[str]
    """The names of the stored driver columns."""
    today: int
    rebuild: bool
    keep: Keep
    surroundings: Surroundings | None = None


@dataclass(frozen=True)
class Taken:
    """What the store's record needs of a run's readings."""

    entries: pl.DataFrame
    parts: pl.DataFrame
    is_news: bool


@dataclass(frozen=True)
class Update:
    meters: pl.DataFrame
    """A row each: its state, the counts of what was taken up, and whether it was `replayed` from the start."""
    blocks: list[Block]
    checkpoints: dict[int, bytes]
    """This and the blocks are only those that changed."""
    alerts: pl.DataFrame
    models: pl.DataFrame | None
    """Those that are new: all of a replayed meter's."""
    screened: Screened
    taken: Taken


def update(batch: Stored, run: Shared) -> Update:
    ids, plan = batch.roster[METER], run.plan
    days, account = _days(batch, run), Account(batch.roster, run.keep)
    given, left_out = _take_up(days, batch.given, account, rebuild=run.rebuild)
    own = pl.concat([pl.DataFrame(schema=PART), *(each.parts for each in batch.given)])
    joined = join_parts(days, ids, own, batch.parts, run.terms)
    if run.surroundings:
        in_run = np.concatenate([np.empty(0, np.int64), *(each.meters for each in batch.given)])
        run.surroundings.lay_on(days, ids, np.isin(np.arange(len(ids)), in_run), run.terms)
    entries = [(ids[meter], entry.first_day, entry.encode()) for meter, entry in entries_of(days)]
    is_news = joined.is_news or bool(days.changed.any())
    taken = Taken(pl.DataFrame(entries, ENTRY, orient="row"), joined.parts, is_news)
    watched = screen(days, given, np.union1d(joined.waiting, joined.refused), account, run.terms, plan)
    fleet, expected = watched.fleet, watched.expected
    ahead = watched.rows[fleet.span_day() > run.today + GAP_DAYS]
    revisions = days.revisions(np.r_[watched.stray_rows, ahead])
    if not run.rebuild:
        _refuse_another_meter(batch, revisions)
    checkpoints = Checkpoints.decode(plan.model, batch.checkpoints, watched.set_aside)
    states = checkpoints.states
    replayed = run.rebuild | (states["started"] == 0) | (revisions["first_affected"].to_numpy() < states["day"])
    checkpoints.discard(replayed)
    reached = states["day"].copy()

    for values in expected:
        values[fleet.by_span(replayed)] = np.nan
    windows, notes = Windows(fleet), Notes.of(batch.notes, ids)
    usable, is_noted = fleet.train.copy(), np.zeros(len(fleet.start), np.bool_)
    is_noted[notes.spans_in_events(windows)] = True
    walked = walk(windows, expected, checkpoints, notes, watched.exports, plan)
    days.keep(expected, watched.rows, watched.set_aside_rows)
    silent, spells = gaps(watched.arrived, notes.events, plan.first_day, run.today)

    owners, episodes = as_noted(np.r_[walked.owners, silent], np.concatenate([walked.episodes, spells]), notes)

    set_aside = watched.set_aside.with_spans(watched.set_aside.span_day() <= run.today)
    meters = revisions.with_columns(
        ids,
        *_extent(fleet, usable & np.isfinite(expected.use), is_noted, plan),
        *_habits(fleet, batch.roster[STEP_MS]),
        pl.col("first_affected").replace(NEVER, None).cast(pl.Int32).cast(pl.Date),
        has_model=pl.Series(states["scores"]["rows"] > 0),
        replayed=pl.Series(replayed),
        misdated=pl.Series(left_out, nan_to_null=True).cast(pl.Int32).cast(pl.Date),
        partial_days=pl.Series(np.diff(np.searchsorted(joined.waiting, days.grid.offsets))),
        parts_of_stored_days=pl.Series(np.diff(np.searchsorted(joined.refused, days.grid.offsets))),
        is_retired=pl.Series(np.isin(np.arange(len(ids)), notes.retirements["meter"].to_numpy())),
    )
    return Update(
        meters,
        list(days.blocks(only_changed=not run.rebuild)),
        {meter: checkpoints.encode(meter) for meter in np.flatnonzero(replayed | (states["day"] != reached)).tolist()},
        alerts_of(windows, expected, ids, owners, episodes, set_aside, notes),
        model_rows.adopted(walked.adoptions, ids, run.terms) if walked.adoptions else None,
        watched.screened,
        taken,
    )


def _extent(fleet: Fleet, is_tested: Flags, is_noted: Flags, plan: Plan) -> list[pl.Series]:
    """How far each meter was read and tested, and how many of its watched readings no note excuses from a test."""
    first = fleet.span_day()
    last, meter = first + fleet.length - 1, fleet.by_span(np.arange(fleet.size))

    def dates(name: str, choose: np.ufunc, days: Integers, spans: Flags | slice = slice(None)) -> pl.Series:
        chosen = np.full(fleet.size, np.nan)
        choose.at(chosen, meter[spans], days[spans].astype(np.float64))
        return pl.Series(name, chosen, nan_to_null=True).cast(pl.Int32).cast(pl.Date)

    return [
        dates("first_reading", np.fmin, first),
        dates("last_reading", np.fmax, last),
        dates("tested_to", np.fmax, last, is_tested & ~is_noted),
        pl.Series("untested", sum_by_meter(~is_tested & ~is_noted & (last >= plan.first_day), fleet.span_offsets)),
    ]


def _habits(fleet: Fleet, step: pl.Series) -> list[pl.Series]:
    """Each meter's step, which is its latest bill's length if it has ended with bills, and its mean use. [kWh/day]"""
    offsets = fleet.span_offsets
    latest = np.where(np.diff(offsets) > 0, np.r_[1, fleet.length][offsets[1:]], 1).astype(np.int64)
    days, use = sum_by_meter(fleet.length, offsets), sum_by_meter(np.abs(np.nan_to_num(fleet.energy)), offsets)
    return [
        pl.Series(STEP_MS, np.where(latest > 1, latest * DAY, step.fill_null(DAY).clip(None, DAY).to_numpy())),
        pl.Series(USUAL, use / np.where(days > 0, days, np.nan), nan_to_null=True),
    ]


def _days(batch: Stored, run: Shared) -> Days:
    first, stop = np.full(batch.roster.height, NEVER), np.full(batch.roster.height, -NEVER)
    if run.surroundings:  # A meter that is late will need the weather of the days that are due.
        stop[:] = min(run.today + 1, run.surroundings.stop_day)
    for fleet, meters, *_ in batch.given:
        first[meters] = np.minimum(first[meters], fleet.first_day)
        stop[meters] = np.maximum(stop[meters], fleet.first_day + np.diff(fleet.day_offsets))
    stored = {name: place for place, name in enumerate(run.stored_terms)}
    columns = [stored.get(name, -1) for name in (*run.terms.names, *hour_columns(run.terms.by_hour))]
    days = replace(Days.of(batch.blocks, first, stop, columns, len(stored)), channels=len(run.terms.by_hour))
    # The blocks at the two ends, and the lead before the first reading, add up to a year.
    if len(too_long := np.flatnonzero(np.diff(days.grid.offsets) > (LONGEST_HISTORY_YEARS + 1) * 366)):
        raise InputError(
            f'With the stored ones, the dates of "{batch.roster[METER][int(too_long[0])]}" span over '
            f"{LONGEST_HISTORY_YEARS} years. Look for a mistyped one.",
            subjects=batch.roster[METER].gather(too_long),
        )
    return days


def _take_up(days: Days, given: Sequence[Given], account: Account, *, rebuild: bool) -> tuple[list[Given], Floats]:
    """Gives the readings that were taken up, and for each meter the day number of its first misdated one, or NaN."""
    taken, first = [], np.full(account.roster.height, np.nan)
    for each in given:
        spans = misdated(days, each) & (not rebuild)
        meters = each.fleet.by_span(each.meters)[spans]
        np.fmin.at(first, meters, each.fleet.span_day()[spans])
        account.add("misdated", np.bincount(meters, each.in_file[spans], len(first)).astype(np.float64))
        taken.append(without(each, spans))
        days.take_up(taken[-1].fleet, each.meters)
    return taken, first


def _refuse_another_meter(batch: Stored, revisions: pl.DataFrame) -> None:
    """Two buildings' files that name no meter would otherwise overwrite each other's history."""
    if (meter := batch.roster[METER].index_of(UNNAMED)) is None:
        return
    row = revisions.row(meter, named=True)
    if 2 * row["corrected"] > row["had"]:
        raise InputError(
            f"The file names no meter, and differs from {row['corrected']:,} of the stored readings. If it is another "
            "meter's, give it a meter_id column or its own ",
            Text(Option("store"), ". If it corrects them, add ", Option("rebuild", True), "."),
            code="ambiguous",
        )
