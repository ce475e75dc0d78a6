"""The default model's constants. `benchmarks/tune.py` finds them; docs/accuracy.md says on what."""

from typing import NamedTuple


class Settings(NamedTuple):
    """Penalties are relative to one training row's squared error, so they do not depend on the meter's size."""

    fast_share: float
    slow_share: float
    extrapolation_range: float
    proportionality: float
    festival_rest: float
    level_memory: float
    """These six go into the model; see `terms.MODEL`."""
    level_ahead: float
    """The level ahead is an average of past levels that forgets in this many days."""

    curve_slope: float
    curve_bend: float
    degree_days: float
    rest: float
    rest_slope: float
    weekday: float
    fast_lag: float
    slow_lag: float
    christmas: float
    around_christmas: float
    easter: float
    daylight: float
    daylight_in_part: float  # When training covers only part of the year.
    daylight_on_rest: float
    half_year: float
    season: float
    season_slope: float
    season_bend: float
    level: float
    level_slope: float
    """The penalties, on a term's coefficients or on their first (slope) or second (bend) differences."""

    huber_threshold: float
    """A residual of this many mean absolute residuals starts to lose weight."""
    step: float
    """A move of the level of this many starts to lose its penalty, which lets the level follow a step."""
    step_penalty: float
    """What multiplies the level's slope penalty once steps are allowed."""
    adaptivity: float
    season_adaptivity: float
    """How much a term's penalty falls when the term stands clear of the noise."""

    least_dip: float
    deepest_dip: float
    """The part of a working day's shortfall between these, in mean absolute residuals, may be a holiday."""
    recurs_by_date: float
    recurs_by_weekday: float
    recurs_on_monday: float
    recurs_at_easter: float
    """How much of such a dip returns on the same date, the same weekday of the month, or the same day of Easter."""
    residual_recurs: float
    """How much of any residual returns on the same weekday of the month."""


DAILY = Settings(
    fast_share=0.148,
    slow_share=0.08,
    extrapolation_range=16.5,
    proportionality=0.15,
    festival_rest=0.702,
    level_memory=73.7,
    level_ahead=60.8,
    curve_slope=0.108,
    curve_bend=2.53,
    degree_days=7.39,
    rest=0.0156,
    rest_slope=0.284,
    weekday=3.48,
    fast_lag=19.3,
    slow_lag=75.2,
    christmas=0.181,
    around_christmas=0.796,
    easter=0.365,
    daylight=7.29,
    daylight_in_part=4.74,
    daylight_on_rest=2.29,
    half_year=191.0,
    season=4.57,
    season_slope=8.42,
    season_bend=3.76,
    level=0.0193,
    level_slope=14.0,
    huber_threshold=1.06,
    step=0.939,
    step_penalty=1.69,
    adaptivity=0.403,
    season_adaptivity=0.63,
    least_dip=0.154,
    deepest_dip=14.6,
    recurs_by_date=0.14,
    recurs_by_weekday=0.0607,
    recurs_on_monday=0.441,
    recurs_at_easter=0.54,
    residual_recurs=0.05,
)
BILLS = Settings(
    fast_share=0.0566,
    slow_share=0.0265,
    extrapolation_range=1.91,
    proportionality=0.02,
    festival_rest=0.102,
    level_memory=43.7,
    level_ahead=65.3,
    curve_slope=0.0136,
    curve_bend=0.0967,
    degree_days=0.0815,
    rest=0.00699,
    rest_slope=0.852,
    weekday=941.0,
    fast_lag=100.0,
    slow_lag=97.9,
    christmas=0.0199,
    around_christmas=0.0466,
    easter=0.0204,
    daylight=0.221,
    daylight_in_part=3.26,
    daylight_on_rest=90.7,
    half_year=5.73,
    season=0.227,
    season_slope=0.0903,
    season_bend=0.344,
    level=0.000366,
    level_slope=0.342,
    huber_threshold=6.08,
    step=2.35,
    step_penalty=5.22,
    adaptivity=0.8,
    season_adaptivity=0.101,
    least_dip=0.0,
    deepest_dip=0.0,
    recurs_by_date=0.0,
    recurs_by_weekday=0.0,
    recurs_on_monday=0.0,
    recurs_at_easter=0.0,
    residual_recurs=0.0,
)

EXCLUDED = 1e9
"""A penalty that holds a term at zero."""
_STEADY_SEASON = (
    10.0  # Without a level, the season is so much stiffer, or it would take in one-off changes. Our choice.
)


def steady(settings: Settings) -> Settings:
    """With one level for all of training and after it, and nothing that sets later days apart from trained ones."""
    return settings._replace(
        level=EXCLUDED,
        season=_STEADY_SEASON * settings.season,
        recurs_by_date=0.0,
        recurs_by_weekday=0.0,
        recurs_on_monday=0.0,
        recurs_at_easter=0.0,
        residual_recurs=0.0,
    )
