"""Non-routine changes in either period, and the baseline of the building as it was at the end of training."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.core.models import SIGNATURES
from heatprint.jobs.savings.steps.ledger import INDEX, counted_spans
from heatprint.meters.baseline.fitted import Fitted, MeterModels
from heatprint.models import baselines, totals
from heatprint.models.changes import KINDS, NONE, changes
from heatprint.models.compiled import Floats, Records
from heatprint.models.layout import NO_HOURS, YEAR, sum_by_meter
from heatprint.models.windows import meters_of

PERIODS = TRAIN, REPORTING = "train", "reporting"
_SAME_TIME = 31  # Two changes are one if they start within so many days, give or take whole years. Our choice.
_LONGEST_CHRISTMAS = 28  # An event of fewer days that touches 25 December to 2 January is routine.


class TrainingChanges(NamedTuple):
    rows: pl.DataFrame
    to_latest: Floats
    """What each span's baseline would gain, had the steps and drift come before training. [kWh]"""
    latest: MeterModels | None
    """The models that the meters with any would then have, if those were asked for."""


def training_changes(baseline: Fitted, *, with_models: bool, is_frozen: bool) -> TrainingChanges:
    """They are sought against the energy signature, as a model with a season takes part of them in."""
    fleet, models = baseline.fleet, baseline.saved.models
    signature = models.predict_signature(fleet)
    trained = fleet._replace(train=fleet.train & np.isfinite(signature) & (not is_frozen))
    (found, to_latest), gain = changes(trained, signature, is_training=True), np.zeros(len(signature))
    if not len(meters := np.flatnonzero(sum_by_meter(to_latest != 0, fleet.span_offsets))):
        return TrainingChanges(_rows(found), gain, None)
    some, spans = meters_of(fleet._replace(hours=NO_HOURS), meters)
    name = models.name if models.name in SIGNATURES else "auto"
    mended = some._replace(energy=some.energy + to_latest[spans])
    before = baseline.predicted[spans] if models.own is None else baselines.fit(some, name, for_savings=True)[1]
    latest, after = baselines.fit(mended, name, for_savings=True)
    gain[spans] = np.nan_to_num(after - before)
    if not with_models:
        return TrainingChanges(_rows(found), gain, None)
    totals.note_drift(latest.scores, mended)
    return TrainingChanges(_rows(found), gain, replace(baseline.saved.take(meters), models=latest))


def all_changes(baseline: Fitted, in_training: pl.DataFrame, added: Floats) -> pl.DataFrame:
    """A row for each change of each meter. `added` is each span's adjustment, so that a change once stated is none.

    One of the reporting period must show against both the model and the signature: the first repeats what happened in
    training, and the second knows no season. An event of training that comes back a year later is routine.
    """
    fleet = baseline.fleet._replace(train=counted_spans(baseline))
    signature = np.nan_to_num(baseline.saved.models.predict_signature(fleet))
    by_model = _rows(changes(fleet, baseline.predicted + added, is_training=False)[0])
    has_any = np.isin(np.arange(fleet.size), pl.concat([by_model, in_training.filter(kind="event")])[INDEX].to_numpy())
    some = fleet._replace(train=fleet.train & fleet.by_span(has_any))
    by_signature = _rows(changes(some, signature, is_training=False)[0])
    is_short = (col("last") - col("first")).dt.total_days() < _LONGEST_CHRISTMAS
    is_christmas = is_short & (col("last").dt.offset_by("7d").dt.year() > col("first").dt.offset_by("-2d").dt.year())
    is_routine = (col("kind") == "event") & (is_christmas | _has_like(in_training, by_signature))
    found = pl.concat(
        [
            in_training.filter(~is_routine).with_columns(period=pl.lit(TRAIN)),
            by_model.filter(_has_like(by_model, by_signature)).with_columns(period=pl.lit(REPORTING)),
        ]
    ).sort(INDEX, "first", "kind")
    return found.select(baseline.facts[METER].gather(found[INDEX]), "period", pl.exclude(INDEX, "period"))


def by_meter(found: pl.DataFrame, ids: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The largest step of each period, for the result's table, and the list of changes behind each finding."""
    largest = [
        col(name).filter(kind="step", period=period).last().alias(title)
        for period in PERIODS
        for name, title in (("first", f"{period}_step_date"), ("kwh_day", f"{period}_step_kwh_day"))
    ]
    listed = pl.struct(pl.exclude(METER)).sort_by("first", "kind")
    own = found.sort(col("kwh_day").abs()).group_by(METER).agg(*largest, changes=listed)
    own = ids.to_frame().join(own, on=METER, how="left", maintain_order="left")
    return own.drop(METER, "changes"), own.select("changes")


def _rows(found: Records) -> pl.DataFrame:
    meters, places = np.nonzero(found["kind"] != NONE)
    some = found[meters, places]
    return pl.DataFrame(
        {
            INDEX: meters,
            "kind": pl.Series(KINDS).gather(some["kind"].copy()),
            "first": pl.Series(some["first"].copy()).cast(pl.Date),
            "last": pl.Series(some["stop"] - 1).cast(pl.Date),
            "kwh_day": some["size"].copy(),
            "fraction": some["share"].copy(),
        }
    )


def _has_like(these: pl.DataFrame, others: pl.DataFrame) -> pl.Expr:
    """Whether each of these has one of the others in the same direction, at the same time of year."""
    apart = ((col("first") - col("first_right")).dt.total_days() + _SAME_TIME) % YEAR
    pairs = these.with_row_index("row").join(others, on=INDEX)
    alike = pairs.filter(apart <= 2 * _SAME_TIME, col("kwh_day") * col("kwh_day_right") > 0)
    return pl.int_range(pl.len(), dtype=pl.UInt32).is_in(alike["row"].implode())
