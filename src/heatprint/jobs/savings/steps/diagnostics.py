"""What a verifier asks of the model: its residuals' autocorrelation, and Guideline 14's uncertainty."""

import numpy as np
import polars as pl

from heatprint.jobs.savings.steps.ledger import counted_spans
from heatprint.meters.baseline.fitted import Fitted
from heatprint.models.compiled import Floats, Records
from heatprint.models.intervals import t_quantile
from heatprint.models.layout import sum_by_meter
from heatprint.models.residuals import correlations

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
