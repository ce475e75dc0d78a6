"""What a verifier asks of the model: its autocorrelation, Guideline 14's uncertainty, and the weather that it lacks."""

import numpy as np
import polars as pl

from heatprint.core.errors import bad_option
from heatprint.core.wording import Option
from heatprint.jobs.savings.steps.ledger import counted_spans
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.zeros import fuel_kinds
from heatprint.models.compiled import Floats, Records
from heatprint.models.intervals import t_quantile
from heatprint.models.layout import WHOLE_YEAR, sum_by_meter
from heatprint.models.residuals import correlations
from heatprint.models.zeros import BURNT

_A_WINTER = 0.25  # Of the counted days. Our choice.
_GUIDELINE_FACTOR = 1.26  # ASHRAE Guideline 14's empirical one, as open implementations give it.


def diagnose(baseline: Fitted) -> pl.DataFrame:
    """A row for each meter. Both figures need the training readings, which a loaded model may come without."""
    fleet, models = baseline.fleet, baseline.saved.models
    fitted = fleet._replace(train=fleet.train & np.isfinite(baseline.predicted))
    has_training = models.fitted & (sum_by_meter(fitted.train, fleet.span_offsets) > 0)
    correlation = np.where(has_training, correlations(fitted, baseline.predicted), np.nan)
    scores, readings = models.scores.copy(), sum_by_meter(counted_spans(baseline), fleet.span_offsets)
    if models.own is not None:  # A family counts as one parameter, and may fit its training readings exactly.
        scores["cv_rmse"] = np.where(scores["parameters"] == 1, scores["held_out_cv_rmse"], scores["cv_rmse"])
    share = guideline_14(scores, correlation, readings, baseline.confidence)
    return pl.DataFrame({"autocorrelation": correlation, "guideline_14_share": share}, nan_to_null=True)


def unseen_days(baseline: Fitted) -> pl.DataFrame:
    """The counted days with weather that a short training period lacks, and whether that is a heating fuel's winter."""
    fleet, scores = baseline.fleet, baseline.saved.models.scores
    is_short = (scores["year_covered"] < WHOLE_YEAR) & baseline.saved.models.fitted
    counted = fleet.length * counted_spans(baseline)
    unseen = counted * baseline.band.extrapolated * fleet.by_span(is_short)
    is_cold = fleet.span_means(fleet.temperature) < fleet.by_span(scores["coldest"])
    days, cold, whole = (sum_by_meter(each, fleet.span_offsets) for each in (unseen, unseen * is_cold, counted))
    lacks_winter = (fuel_kinds(baseline.saved.roster) == BURNT) & (cold > _A_WINTER * whole)
    return pl.DataFrame({"unseen_days": days, "lacks_winter": lacks_winter})


def refuse_without_winter(facts: pl.LazyFrame) -> None:
    """Summer's use says nothing of the heating. Among many meters, the report opens with the days that are guessed."""
    if facts.select((pl.len() == 1) & pl.col("lacks_winter").any()).collect().item():
        why = (
            "it has no weather as cold as much of the reporting period, so the heating is not known. Train on a winter "
        )
        raise bad_option("train", why, "too, or shorten ", Option("reporting"), ".", code="no_usable_data")


def guideline_14(scores: Records, correlation: Floats, readings: Floats, confidence: float) -> Floats:
    """ASHRAE Guideline 14's half-width, as a part of predicted use: 1.26·t·CV(RMSE)·√((n/n′)·(1 + 2/n′)/m).

    n readings were trained on and m are reported; n′ = n·(1 - ρ)/(1 + ρ), and t has n - p degrees of freedom.
    """
    rows = np.where((scores["rows"] > 0) & (readings > 0), scores["rows"], np.nan)
    independent = np.maximum(rows * (1 - correlation) / (1 + correlation), 1)
    quantile = t_quantile(np.maximum(rows - scores["parameters"], 1), confidence)
    return np.asarray(
        _GUIDELINE_FACTOR
        * quantile
        * scores["cv_rmse"]
        * np.sqrt(rows / independent * (1 + 2 / independent) / readings)
    )
