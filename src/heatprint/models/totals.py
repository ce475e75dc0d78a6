"""How far a baseline's total over later months may be out, given that buildings drift from year to year.

Daily noise all but cancels in a total. What remains is drift, and a building shows how prone to it it is in training:
by how its level moved, and by how far its months were missed when they were held out. Nothing after training counts, so
a measure cannot change the interval. The method and its constants are our own.
"""

from typing import NamedTuple

import numpy as np

from heatprint.models import auto
from heatprint.models.compiled import Floats, Records
from heatprint.models.intervals import t_quantile
from heatprint.models.layout import YEAR, Fleet

_MONTH = YEAR / 12
_TAIL_FREEDOM = 4  # Totals' errors follow Student's t far better than the normal curve.
_LEAST_ERROR = 0.12  # Of mean use, in new weather: a close fit in summer says nothing of winter.
_LARGEST_SCALE = 0.4  # Of the error, as a part of expected use,
_LEAST_USE = 0.1  # which counts as at least this part of mean use.


class Drift(NamedTuple):
    """The parts of the error's scale. `benchmarks/savings_intervals.py --calibrate` finds them."""

    floor: float
    """Of mean use: the steadiest building may still change."""
    lasting: float
    """Of the standard deviation of its level in training."""
    passing: float
    """Of its held-out months' error, which lasts a month and so averages out."""
    growth: float
    """The lasting variance grows by this part a year."""
    missing_season: float
    """Of mean use, times the part of the year that training lacks."""
    extrapolation: float
    """Of the held-out error, for each kelvin by which the days lie outside the trained temperatures."""


DRIFT = Drift(floor=0.0363, lasting=0.797, passing=1.26, growth=2.77, missing_season=0.0619, extrapolation=0.744)
# Meters of one estate drift together. Their errors are taken to have this correlation.
METER_CORRELATION = 0.1
# Sums of heavy-tailed errors have a wider middle than their root sum of squares.
_SUMMED_TAILS = 1.3


def note_drift(scores: Records, fleet: Fleet) -> None:
    """Give the scores of models that follow no level the drift that `auto` would have followed."""
    scores["followed_drift"] = auto.fit(fleet).drift_sd * (scores["rows"] > 0)


def kelvins_outside(fleet: Fleet, scores: Records) -> Floats:
    """How far each span's days lie outside the trained temperatures, in sum. [K·day]"""
    coldest, warmest = (np.repeat(scores[name], np.diff(fleet.day_offsets)) for name in ("coldest", "warmest"))
    beyond = np.fmax(np.fmax(coldest - fleet.temperature, fleet.temperature - warmest), 0.0)
    return np.asarray(fleet.span_means(beyond) * fleet.length)


def half_width(
    scores: Records,
    predicted: Floats,
    days: Floats,
    middle: Floats,
    confidence: float,
    outside: Floats | float = 0.0,
    drift: Drift = DRIFT,
) -> Floats:
    """Half the interval of some predicted totals. [kWh]

        t·D·√(((floor·m)² + (lasting·l)²)·(1 + growth·Y) + (passing·s)²·month/D
              + (missing_season·m·(1 − c))² + (extrapolation·e·K)²)

    for a total of D days that lies Y years from training and K outside its temperatures, and the part c of the year
    that training covers. m is mean use, l the level's standard deviation, s the held-out months' error and e that of
    single readings. [kWh/day]

    Parameters
    ----------
    scores
        Those of each total's meter.
    predicted, days, middle
        Each total [kWh], the number of its days, and their mean day number.
    outside
        The sum of its `kelvins_outside`.
    """
    mean = scores["magnitude"]
    residual_sd = scores["block_cv_rmse"] * mean
    years = np.maximum(np.maximum(middle - scores["last_day"], scores["first_day"] - middle), 0) / YEAR
    lasting = (drift.floor * mean) ** 2 + (drift.lasting * scores["followed_drift"]) ** 2
    season_variance = (drift.missing_season * mean * (1 - scores["year_covered"])) ** 2
    variance = (
        lasting * (1 + drift.growth * years) + (drift.passing * residual_sd) ** 2 * _MONTH / days + season_variance
    )
    # A meter that only consumes cannot be out by much more than was expected of it, as a gas meter in July shows.
    use = np.maximum(predicted, _LEAST_USE * mean * days)
    most = np.where(scores["mean"] < mean, np.inf, _LARGEST_SCALE * use)
    unseen = drift.extrapolation * np.maximum(scores["held_out_cv_rmse"], _LEAST_ERROR) * mean * outside
    return np.asarray(
        t_quantile(_TAIL_FREEDOM, confidence) * np.hypot(np.minimum(np.sqrt(variance) * days, most), unseen)
    )


def half_width_of_sum(total: Floats, squares: Floats, correlation: float = METER_CORRELATION) -> Floats:
    """The half-width of a sum over meters, from the sum of their half-widths and the sum of their squares.

    √(1.3²·(1 − ρ)·Σh² + ρ·(Σh)²) for the correlation ρ between meters, and at most Σh.
    """
    return np.minimum(np.sqrt(_SUMMED_TAILS**2 * (1 - correlation) * squares + correlation * total**2), total)
