"""What keeps the default model smooth: a quadratic penalty on its coefficients.

    βᵀPβ = Σ λ·‖Δᵏβ‖²

summed over the terms, for the differences Δᵏ of order k = 0, 1 or 2 of a term's coefficients. The strengths λ are in
`settings`. After the first pass, most are multiplied by ((λ·‖Δᵏβ‖² / noise² + 1) / 10)^−adaptivity, so that a term that
stands clear of the noise is held back less. That rule and this file's constants are our own.
"""

import numpy as np

from heatprint.models.auto.settings import EXCLUDED, Settings
from heatprint.models.auto.terms import (
    BAND_KNOTS,
    CURVE,
    CURVE_KNOTS,
    DAYLIGHT,
    DEGREE_DAYS,
    DRIVER_COLUMNS,
    DRIVERS,
    FAST_LAG,
    FESTIVAL,
    LEVEL_SPACING,
    REST,
    SEASON,
    SEASON_KNOTS,
    SLOW_LAG,
    WEEKDAY,
    level_spacing,
)
from heatprint.models.compiled import Floats, Record, kernel

_USUAL_KNOT_GAP = 3.0  # The curve's penalties are stated for knots this far apart. [K]
_DRIVER, _DRIVER_INTERPLAY = 0.02, 1.0  # The user named the driver, so its main effect is hardly held back.
_DIFFERENCES = np.array([[1.0, 0.0, 0.0], [1.0, -1.0, 0.0], [1.0, -2.0, 1.0]])
_USUAL_ROUGHNESS = 10.0  # A term's usual penalty, in squared mean absolute residuals.


@kernel
def penalty_matrix(
    model: Record, settings: Settings, level: int, seasonal: bool, coefficients: Floats, noise: float
) -> Floats:
    """The lower triangle of the penalty.

    Parameters
    ----------
    level
        The column of the level's newest knot.
    seasonal
        Whether training covers the year. If not, a yearly calendar would only take from the temperature curve.
    coefficients, noise
        The last pass's, with its mean absolute residual, which the penalty adapts to. `noise` is 0 at first.
    """
    size = level + model.level_knots
    matrix = np.zeros((size, size))
    gap = (model.warmest - model.coldest) / (CURVE_KNOTS - 1) / _USUAL_KNOT_GAP
    terms = (  # First column, columns, order of the differences, strength, and whether it adapts.
        (CURVE, CURVE_KNOTS, 1, settings.curve_slope / gap, True),
        (CURVE, CURVE_KNOTS, 2, settings.curve_bend / gap**3, True),
        (DEGREE_DAYS, 2, 0, settings.degree_days, True),
        (REST, BAND_KNOTS, 0, settings.rest, False),
        (REST, BAND_KNOTS, 1, settings.rest_slope / gap, True),
        (WEEKDAY, 7, 0, settings.weekday, True),
        (FAST_LAG, BAND_KNOTS, 0, settings.fast_lag, True),
        (SLOW_LAG, BAND_KNOTS, 0, settings.slow_lag, True),
        (FESTIVAL, 1, 0, settings.christmas, False),
        (FESTIVAL + 1, 1, 0, settings.around_christmas, False),
        (FESTIVAL + 2, 1, 0, settings.easter, False),
        (DAYLIGHT, 1, 0, settings.daylight if seasonal else settings.daylight_in_part, True),
        (DAYLIGHT + 1, 1, 0, settings.daylight_on_rest if seasonal else EXCLUDED, True),
        (DAYLIGHT + 2, 2, 0, settings.half_year if seasonal else EXCLUDED, True),
        (SEASON, SEASON_KNOTS, 0, settings.season if seasonal else EXCLUDED, False),
        (SEASON, SEASON_KNOTS, 1, settings.season_slope, True),
        (SEASON, SEASON_KNOTS, 2, settings.season_bend, False),
        (level - 1, model.level_knots + 1, 0, settings.level, False),
    )
    for first, count, order, strength, adapts in terms:
        differences = count if first == SEASON else count - order  # The year is a circle.
        if adapts and noise > 0:
            roughness = 0.0
            for at in range(differences):
                difference = 0.0
                for k in range(order + 1):
                    difference += _DIFFERENCES[order, k] * coefficients[first + (at + k) % count]
                roughness += strength * (difference / noise) ** 2
            adaptivity = settings.season_adaptivity if first == SEASON else settings.adaptivity
            strength *= ((roughness + 1) / _USUAL_ROUGHNESS) ** -adaptivity
        for at in range(differences):
            _add_difference(matrix, first, count, at, order, strength)

    for column in range(DRIVERS, level - 1):
        matrix[column, column] = _DRIVER_INTERPLAY if (column - DRIVERS) % DRIVER_COLUMNS else _DRIVER

    # The level is a random walk, whose variance grows with the time between knots.
    spacing, widening = level_spacing(model)
    for at in range(model.level_knots - 1):
        strength = settings.level_slope * LEVEL_SPACING / (spacing + widening * (2 * at + 1))
        if noise > 0:  # A large move is taken for a step, and loses its penalty.
            move = (coefficients[level + at + 1] - coefficients[level + at]) / (settings.step * noise)
            strength *= settings.step_penalty / (1 + move**2)
        _add_difference(matrix, level, model.level_knots, at, 1, strength)
    return matrix


@kernel
def _add_difference(matrix: Floats, first: int, count: int, at: int, order: int, strength: float) -> None:
    for a in range(order + 1):
        for b in range(order + 1):
            row, column = first + (at + a) % count, first + (at + b) % count
            if row >= column:
                matrix[row, column] += strength * _DIFFERENCES[order, a] * _DIFFERENCES[order, b]
