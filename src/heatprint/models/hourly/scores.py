"""How well hours are predicted, and their intervals."""

import numpy as np

from heatprint.core.metrics import error_metrics
from heatprint.models.compiled import Floats, Record, Records
from heatprint.models.hourly.training import resting
from heatprint.models.intervals import Band, width_of
from heatprint.models.layout import USE, Fleet

_STEADY = 0.3  # The part of an hour's noise that does not grow with the day's use.
_AHEAD = 1.15  # How much noisier hours are outside training than in its held-out blocks, on real meters.

HOUR_SCORES = np.dtype(
    [
        *((name, np.float64) for name in ("cv_rmse", "nmbe", "held_out_r2", "held_out_cv_rmse", "held_out_nmbe")),
        # The mean absolute held-out error, less the day's, at mean use: by hour of working and then of resting days.
        ("noise", np.float64, (48,)),
    ]
)


def score_hours(meter: Fleet, fitted: Floats, held_out: Floats, out: Record) -> None:
    """Fill in one meter's `HOUR_SCORES` from its training days' hours, as fitted and as held out."""
    days = meter.start[meter.train]
    use, rest = meter.hours[days, USE], resting(meter)[days]
    for prefix, predicted in (("", fitted), ("held_out_", held_out)):
        for name, value in error_metrics(use, predicted).items():
            if prefix + name in HOUR_SCORES.fields:  # type: ignore[operator]
                out[prefix + name] = value
    errors, totals = use - held_out, meter.energy[meter.train]
    sizes = np.abs(errors - np.nanmean(errors, axis=1, keepdims=True)) / _scale(
        held_out.sum(axis=1), np.abs(totals).mean()
    )
    overall = np.nanmean(sizes)
    # Each kind of day and hour leans on the overall mean as on one more day.
    kinds = (sizes[rest == kind] for kind in (False, True))
    out["noise"] = np.concatenate([(np.nansum(some, 0) + overall) / (np.isfinite(some).sum(0) + 1) for some in kinds])


def hourly_band(
    meter: Fleet, scores: Records, noise: Floats, hours: Floats, daily: Band, confidence: float
) -> tuple[Floats, Floats]:
    """The bounds of the hours of a meter whose spans are its days: each one's share of the day's doubt, and its own."""
    total, size = hours.sum(axis=1), np.abs(hours) + scores["magnitude"] / 240
    shared = (daily.upper - total)[:, None] * size / size.sum(axis=1, keepdims=True)
    own = noise.reshape(2, 24)[resting(meter).astype(int)] * _scale(total, float(scores["magnitude"]))
    half = np.hypot(shared, own * width_of(confidence) * np.where(meter.train, 1, _AHEAD)[:, None])
    return np.maximum(hours - half, scores["floor"]), hours + half


def _scale(totals: Floats, magnitude: float) -> Floats:
    return np.asarray(_STEADY + (1 - _STEADY) * np.abs(totals[:, None]) / magnitude)
