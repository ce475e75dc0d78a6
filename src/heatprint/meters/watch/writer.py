"""A run's dealings with the store. Workers read and walk the meters, and only this process touches it."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER, PRICE, UNNAMED
from heatprint.core.errors import InputError, bad_option
from heatprint.core.findings import Finding, worst_first
from heatprint.core.periods import day_number
from heatprint.core.wording import Option, counted, listed
from heatprint.meters.history import prices
from heatprint.meters.history.days import stored_terms
from heatprint.meters.history.inherited import with_inherited
from heatprint.meters.history.notes import moved_acknowledgements
from heatprint.meters.history.numbers import give_numbers
from heatprint.meters.history.parts import days_made, in_force
from heatprint.meters.inputs import MeterData
from heatprint.meters.screening.account import Screened
from heatprint.meters.screening.outcome import Screening
from heatprint.meters.watch import due, revisions, screening, settings
from heatprint.meters.watch.batch import Shared, Stored, Taken, Update
from heatprint.meters.watch.checks import CHECKS, READING_COUNTS
from heatprint.meters.watch.preparing import DETAILS, METERS, Prepared
from heatprint.meters.watch.recording import Brought, record_run
from heatprint.meters.watch.request import Request
from heatprint.meters.watch.surroundings import Surroundings
from heatprint.models.compiled import Integers
from heatprint.models.sequential.records import NEVER
from heatprint.readers.known import STEP_MS
from heatprint.store.history import History, schema


@dataclass(frozen=True, repr=False, eq=False)
class Outcome:
    """What this run did."""

    raised: pl.Series
    """The ids of the alerts that are new."""
    changes: pl.DataFrame
    readings: int
    """The number of days and bills that were new."""
    findings: tuple[Finding, ...]
    screening: Screening
    """Its account is of this run's files, and its marks are of the whole store."""
    run: int | None
    """Its number in the store, unless it changed nothing."""


class Saved(NamedTuple):
    meters: pl.DataFrame
    raised: pl.Series
    changes: pl.DataFrame
    accounts: list[Screened]
    taken: list[Taken]


@dataclass(frozen=True)
class HistoryWriter:
    """What each batch needs from the store, and what then goes into it."""

    store: History
    shared: Shared
    known: pl.DataFrame
    roster: pl.DataFrame
    """The meters to walk, in order of id. What a run does not say of one stays."""
    notes: pl.DataFrame
    first_day: int | None = None
    """That from which stored parts of days may go with a run's readings."""

    @classmethod
    def of(
        cls,
        store: History,
        shared: Shared,
        given: pl.DataFrame | None = None,
        first_day: int | None = None,
        new_prices: Mapping[str, Any] | None = None,
    ) -> Self:
        """The store's prices, with any `new_prices`, are those of each meter that has none of its own."""
        known, notes = store.read(schema.meters), store.read(schema.notes)
        own = known.with_columns(prices.own_price(stored := store.settings()))
        rows = pl.concat(each.select(METER, *DETAILS, STEP_MS) for each in (own, given) if each is not None)
        roster = rows.group_by(METER).agg(col(*DETAILS, STEP_MS).drop_nulls().last()).sort(METER)
        roster = roster.with_columns(col(PRICE).fill_null(prices.usual_price({**stored, **(new_prices or {})})))
        return cls(store, shared, known, roster, notes, first_day)

    def stored(self, ids: pl.Series) -> Stored:
        """What is stored of some meters, whose ids are in order."""
        roster, store = self.roster[self.roster[METER].search_sorted(ids)], self.store
        since = schema.parts.c.day >= (self.first_day or 0)
        parts = store.read(schema.parts, ids.clear() if self.first_day is None else ids, where=since)
        return Stored(roster, (), store.blocks(ids), store.checkpoints(ids), self.notes, parts)

    def save(self, updates: Iterable[Update]) -> Saved:
        parts, accounts, taken = [], [], []
        for update in updates:
            parts.append(_save(update, self))
            accounts.append(update.screened)
            taken.append(update.taken)
        meters, named, changes = (pl.concat(frames) for frames in zip(*parts, strict=True))
        give_numbers(self.store, named)
        raised = named.filter(col("was").is_null(), col("status") != "accepted")["alert_id"]
        meters = meters.join(self.roster.drop(STEP_MS), on=METER).sort(METER)
        state = meters.select(self.known.columns)
        self.store.put(schema.meters, state.join(self.known, on=state.columns, how="anti", nulls_equal=True))
        self.store.add(schema.changes, changes := changes.sort(METER, maintain_order=True))
        return Saved(meters, raised, changes, accounts, taken)


@dataclass(frozen=True)
class Upload:
    """A run that brings readings."""

    writer: HistoryWriter
    request: Request
    given: pl.DataFrame
    """Its meters."""
    parts: Sequence[Prepared]
    latest_day: int
    """That of the estate's readings, with this run's."""
    surroundings: Surroundings
    new_prices: Mapping[str, Any]

    @classmethod
    def of(cls, store: History, request: Request, parts: Sequence[Prepared], data: MeterData) -> Self:
        """`data` has the tables that the run's meters share."""
        stored, options, terms = store.settings(), parts[0].settings, parts[0].terms
        if any(part.settings != options for part in parts):
            why = "Some files have weather that others lack. Give them the same columns, or add "
            raise InputError(why, Option("weather", blank="FILE"), ".")
        if not request.rebuild:
            settings.refuse_if_changed(stored, options)
        known, given = store.read(schema.meters), pl.concat(part.roster for part in parts)
        _refuse_a_phantom(given[METER], known[METER])
        is_alike = stored_terms(stored or options) == stored_terms(options)
        was_due, was_stated = stored.get(settings.DUE, (NEVER, False))
        # A day that the user stated vouches for no reading's date.
        ahead, read_to = due.stored_dates(store, None if was_stated and not request.today else was_due)
        made = _days_completed(store, parts, read_to) if is_alike else np.empty(0, np.int64)
        dates = np.vstack([ahead, *(part.dates for part in parts), np.column_stack([made, made + 1])])
        last = due.latest_day(dates, read_to)
        today = day_number(request.today) if request.today else min(last, day_number(dt.date.today()))
        columns = pl.DataFrame(schema=list({name for part in parts for name in part.columns}))
        data = replace(data, readings=columns, meters={**request.tables, **parts[0].tables}.get(METERS))
        around = Surroundings.of(store, data, terms, given, known)
        shared = Shared(request.plan, terms, stored_terms(stored or options), today, request.rebuild, data.keep, around)
        first_day = min(part.first_day for part in parts) if is_alike else None
        new_prices = prices.as_settings(request.price, pl.concat(part.price_uses for part in parts), known, stored)
        writer = HistoryWriter.of(store, shared, given, first_day, new_prices)
        return cls(writer, request, given, parts, last, around, new_prices)

    def write(self, updates: Iterable[Update], findings: Sequence[Finding], name: str, marks: pl.DataFrame) -> Outcome:
        """Keep the updates of all meters. `findings`, `name` and `marks` are those of the files."""
        writer, request, store = self.writer, self.request, self.writer.store
        saved = writer.save(updates)
        _refuse_if_nothing_trains(store, saved.meters, writer.known, request)
        what = f"Rebuilt, with {name}" if request.rebuild else name
        options = {**self.parts[0].settings, **request.changeable, **self.new_prices}
        brought = Brought(what, options, self.parts[0].tables, self.surroundings, marks)
        number = record_run(store, brought, saved.taken, writer.known, saved.meters)
        settings.keep_due_day(store, writer.shared.today, is_stated=request.today is not None)

        screened = Screening.of_batch(
            screening.of_run([each for part in self.parts for each in part.screened], saved.accounts)
        )
        facts = saved.meters.join(
            self.given.select(METER, *READING_COUNTS), on=METER, how="left", maintain_order="left"
        )
        facts = facts.with_columns(is_new=~col(METER).is_in(writer.known[METER].implode()) & (writer.known.height > 0))
        doubts = due.lone_dates(saved.meters, self.latest_day) + prices.one_price_for_all(facts, store.settings())
        found = worst_first([*CHECKS.summarise(facts.lazy()), *doubts, *screened.findings, *findings])
        return Outcome(saved.raised, saved.changes, int(facts["added"].sum()), found, screened, number)


def _days_completed(store: History, prepared: Sequence[Prepared], after: int | None) -> Integers:
    """The days after a day number that the files' parts make whole, with those that the store has."""
    own = pl.concat(each.parts for each in prepared).filter(col("day") > (after or 0))
    earlier = in_force(store.read(schema.parts, own[METER].unique(), where=schema.parts.c.day > (after or 0)))
    return days_made(
        pl.concat([earlier.select(own.columns), own.join(earlier, on=[METER, "day"], how="semi")]), prepared[0].terms
    )


def _save(found: Update, writer: HistoryWriter) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Write what changed. Gives the meters' rows, the alerts with new ids, and the sentences on revised pasts."""
    ids, store, rebuild = found.meters[METER], writer.store, writer.shared.rebuild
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

    old = store.read(schema.alerts, ids)
    new = with_inherited(store, old, found.alerts, found.meters, rebuild=rebuild)
    store.drop(schema.alerts, old.join(new, on="alert_id", how="anti")["alert_id"])
    store.put(schema.alerts, new.join(old, on=old.columns, how="anti", nulls_equal=True))
    pairs = revisions.compare(old, new, writer.known)
    store.put(schema.notes, moved_acknowledgements(writer.notes, pairs))
    now = (col(f"{name}_now").alias(name) for name in ("alert_id", METER, "raised", "status"))
    named = pairs.filter(col("alert_id").ne_missing(col("alert_id_now"))).select(*now, was="alert_id")
    sentences = list(revisions.describe(meters.with_columns(col("models_changed").fill_null(0)), pairs))
    return (
        meters,
        named.drop_nulls("alert_id"),
        pl.DataFrame(sentences, {METER: pl.String, "sentence": pl.String}, orient="row"),
    )


def _refuse_a_phantom(given: pl.Series, known: pl.Series) -> None:
    """Readings without an id are some known meter's far more often than a new one's."""
    nameless = given.filter(_is_nameless(given) & ~given.is_in(known.implode()))
    if len(nameless) and len(named := known.filter(~_is_nameless(known)).sort()):
        raise InputError(
            f"The readings name no meter, and the store has {counted(len(named), 'named meter')} "
            f"({listed(named.head(3).to_list())}{', …' * (len(named) > 3)}). Give the file a meter_id column, or name "
            "the column that has its ids with ",
            Option("column", key="meter_id", blank="NAME"),
            ".",
            code="ambiguous",
        )


def _is_nameless(ids: pl.Series) -> pl.Series:
    return (ids == UNNAMED) | ids.str.starts_with(f"{UNNAMED}/")


def _refuse_if_nothing_trains(store: History, meters: pl.DataFrame, known: pl.DataFrame, request: Request) -> None:
    """Until training is over, readings are only gathered. A history that has models must not lose them for none."""
    train, start = Option("train", str(request.plan.train)), request.plan.start
    why = "no meter has enough readings with weather in that period. "
    is_first = schema.models.c.in_use_from == start
    if request.rebuild and known["has_model"].any() and store.read(schema.models, where=is_first).is_empty():
        first, last = meters.select(col("first_reading").min(), col("last_reading").max()).row(0)
        kept = f"The readings are from {first} to {last}. The store was left as it was."
        raise bad_option(train, why, kept, code="no_usable_data")
    if not meters["has_model"].any() and (meters["last_reading"] >= start).any():
        whole = "The first run needs the whole history; later ones need only what is new."
        raise bad_option(train, why, whole, code="no_usable_data")
