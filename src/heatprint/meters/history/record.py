"""What a store holds, as tables for people, and the notes that they add to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl
from polars import col

from heatprint.core.columns import FUEL, METER, PRICE, SITE
from heatprint.core.errors import bad_option
from heatprint.meters.history.episodes import IS_LAST_STEP, with_episodes
from heatprint.meters.history.fuels import with_other_fuels
from heatprint.meters.history.notes import EVENT, with_acknowledgements
from heatprint.meters.history.stored_use import RECENT_DAYS, recent_excess, watched
from heatprint.meters.history.triage import TRIVIAL, Floor, beginning_together, by_waste, triaged
from heatprint.store.history import History, schema

BASE, WEATHER, BOTH = "base load", "weather sensitivity", "both"  # The causes of an alert, with those of `fuels`.
SCHEDULE, WORKING_DAYS, RESTING_DAYS = "schedule", "working days", "resting days"
SET_ASIDE = "readings set aside"  # That of a gap which screening made.
_FEATURED, _CHARTED = 6, 20  # So many meters' whole histories are charted, and so many alerts.


@dataclass(frozen=True, repr=False, eq=False)
class Record:
    table: pl.DataFrame
    """A row for each alert, by meter and date."""
    meters: pl.DataFrame
    notes: pl.DataFrame
    featured: pl.DataFrame
    """The watched readings of the few meters that matter most, with what was expected of each."""
    featured_hours: pl.DataFrame
    """Their use in each hour, at hourly resolution."""
    featured_models: pl.DataFrame
    """Those of the first few of them."""
    charted: pl.DataFrame
    """The alerts that have charts of their own."""
    floor: Floor

    @classmethod
    def of(cls, store: History, only: pl.Series | None = None) -> Self:
        meters, notes = store.read(schema.meters, only).sort(METER), store.read(schema.notes).sort("id")
        if only is not None:
            notes = notes.filter(col(METER).is_null() | col(METER).is_in(only.implode()))
        every = with_other_fuels(store.read(schema.alerts), meters if only is None else store.read(schema.meters))
        alerts = with_acknowledgements(every.join(meters, on=METER, how="semi"), notes)
        alerts = alerts.join(store.read(schema.numbers).drop("told"), on="alert_id", how="left")
        alerts, floor = _with_recent_excess(alerts, meters, notes, store), Floor.stored_in(store)
        groups = beginning_together(every, store.count(schema.meters))
        table = (
            triaged(alerts.join(meters.select(METER, SITE, FUEL, PRICE), on=METER), floor, groups)
            .with_columns(cost=col("excess_kwh") * col(PRICE))
            .select(METER, "raised", "kind", pl.exclude(METER, "raised", "kind", PRICE, "alert_id"), "alert_id")
            .sort(METER, "raised", "kind")
            .pipe(with_episodes)
        )
        worst = pl.concat([by_waste(table)[METER], meters[METER]]).unique(maintain_order=True).head(_FEATURED)
        charted = _to_chart(table, with_past=meters.height == 1)
        shown = pl.concat([worst, charted[METER]]).unique(maintain_order=True)
        return cls(table, meters, notes, *watched(store, shown), models_in(store, worst), charted, floor)


def _with_recent_excess(
    alerts: pl.DataFrame, meters: pl.DataFrame, notes: pl.DataFrame, store: History
) -> pl.DataFrame:
    """A half-mended fault costs what it costs now. The days tell that for a meter's only alert."""
    is_open = (col("status") == "open") & col("kind").is_in(["rise", "fall"])
    is_old = is_open & (is_open.sum().over(METER) == 1) & (col("days") > RECENT_DAYS)
    old = alerts.filter(is_old, ~col("cause").str.starts_with(SCHEDULE).fill_null(False)).select("alert_id", METER)
    own, events = (
        meters.join(old, on=METER, how="semi"),
        notes.filter(kind=EVENT).select(METER, "first_day", "last_day"),
    )
    skipped = [
        alerts.filter(col("kind").is_in(["stuck", "spike"])).select(METER, first_day="estimated_onset", last_day="end"),
        events.drop_nulls(METER),
        own.select(METER).join(events.filter(col(METER).is_null()).drop(METER), how="cross"),
    ]
    recent = old.join(recent_excess(store, own, pl.concat(skipped)), on=METER).drop(METER)
    return alerts.join(recent, on="alert_id", how="left", maintain_order="left")


def models_in(store: History, only: pl.Series | None) -> pl.DataFrame:
    return _with_succession(store.read(schema.models, only), store.settings().get("window", ""))


def meters_named(store: History, names: Sequence[str]) -> pl.Series:
    """The meters with these ids, and those of these sites."""
    meters = store.read(schema.meters)
    for name in names:
        if name not in meters[METER] and name not in meters[SITE]:
            raise bad_option("meter", f'the store has no meter or site "{name}". Without it, the history lists them.')
    return meters.filter(col(METER).is_in(list(names)) | col(SITE).is_in(list(names)))[METER]


def changes_in(store: History, only: pl.Series | None) -> pl.DataFrame:
    """The latest first."""
    return store.read(schema.changes, only).sort("id", descending=True).drop("id")


def _to_chart(alerts: pl.DataFrame, *, with_past: bool) -> pl.DataFrame:
    """The open alerts that matter most, and then any that are over, the latest first."""
    is_open = col("status") == "open"
    past = alerts.filter(~is_open, IS_LAST_STEP, with_past).sort("raised", descending=True, maintain_order=True)
    return pl.concat([by_waste(alerts.filter(is_open)), past]).filter(~col(TRIVIAL)).head(_CHARTED)


def _with_succession(models: pl.DataFrame, window: str) -> pl.DataFrame:
    """The store's rows, with when and why each was replaced."""

    def following(name: str) -> pl.Expr:
        return col(name).shift(-1).over(METER)

    def percent(name: str) -> pl.Expr:
        return (100 * following(name)).round(1)

    why = "A newer model did at least as well" if window == "guarded" else f"The {window} window moved on"
    scores = pl.format(
        ": CV(RMSE) {}% against {}% on recent unseen days", percent("test_cv_rmse"), percent("previous_test_cv_rmse")
    )
    return models.sort(METER, "in_use_from").with_columns(
        replaced_on=following("in_use_from"),
        why_replaced=pl.when(following("in_use_from").is_not_null()).then(pl.lit(why) + scores.fill_null("") + "."),
    )
