"""Non-routine changes in either period: steps, passing events and drift."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.jobs.savings.steps.ledger import INDEX, counted_spans
from heatprint.meters.baseline.fitted import Fitted
from heatprint.models.changes import KINDS, NONE, changes
from heatprint.models.compiled import Floats, Records
from heatprint.models.layout import YEAR

PERIODS = TRAIN, REPORTING = "train", "reporting"
_SAME_TIME = 31  # Two changes are one if they start within so many days, give or take whole years. Our choice.
_LONGEST_CHRISTMAS = 28  # An event of fewer days that touches 25 December to 2 January is routine.


def training_changes(baseline: Fitted, *, is_frozen: bool) -> tuple[pl.DataFrame, Floats]:
    """Those of training, and what each span would have used more had its steps and drift come first. [kWh]

    They are sought against the energy signature, as a model with a season takes part of them in.
    """
    fleet, signature = baseline.fleet, baseline.saved.models.predict_signature(baseline.fleet)
    trained = fleet._replace(train=fleet.train & np.isfinite(signature) & (not is_frozen))
    found, to_latest = changes(trained, signature, is_training=True)
    return _rows(found), to_latest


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
