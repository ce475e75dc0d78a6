"""Finding one meter's change points, and choosing its form."""

import numpy as np

from heatprint.models.changepoint.forms import BENT, BOTH, CHOOSE, CONSTANT, COOLING, HEATING, NONE, PARAMETERS
from heatprint.models.changepoint.hinges import hinges
from heatprint.models.changepoint.search import Optimum, one_point, two_points
from heatprint.models.compiled import Floats, Integers, Record, kernel
from heatprint.models.gram_schmidt import dot, orthogonalise
from heatprint.models.layout import Meter, Training, order_of
from heatprint.models.residuals import effective_rows

# In each segment of the curve, so that no slope rests on a few odd days. These are our own choices.
_FEWEST_DAYS, _FEWEST_SHARE, _FEWEST_BILLS = 5, 0.03, 1.5
_ROUNDING = 1e-6  # Residuals below this part of the use are no evidence for a further parameter.
_TINY = 1e-300  # Keeps the logarithm of a perfect fit's error finite.


@kernel
def find_form(meter: Meter, training: Training, days: Integers, owners: Integers, form: int, model: Record) -> None:
    """Set the model's form and change points: those asked for, or with `CHOOSE` the best. `NONE` if there is none.

    The best has the lowest m·ln(squared error) + `_size_penalty`, for m effective rows.
    """
    count, choosing = len(training.use), form == CHOOSE
    roots = np.sqrt(training.weight)
    shares = roots / training.length
    temperature = np.empty(len(days))
    vectors = np.zeros((meter.drivers.shape[1] + 3, count))  # The constant, the drivers, use, temperature.
    for at, day in enumerate(days):
        row = owners[at]
        temperature[at] = meter.temperature[day]
        vectors[0, row], vectors[-2, row] = roots[row], roots[row] * training.use[row]
        vectors[-1, row] += shares[row] * temperature[at]
        for driver in range(meter.drivers.shape[1]):
            vectors[1 + driver, row] += shares[row] * (meter.drivers[day, driver] - model.driver_mean[driver])
    basis, targets = vectors[:-2], vectors[-2:]
    floor = _ROUNDING**2 * dot(targets[0], targets[0]) + _TINY
    for k in range(len(basis)):
        orthogonalise(basis[k], basis[:k], True)
    orthogonalise(targets[0], basis, False)
    orthogonalise(targets[1], basis, True)
    total, line = dot(targets[0], targets[0]), dot(targets[0], targets[1])

    order = order_of(temperature)
    ascending, descending = np.empty(len(days)), np.empty(len(days))
    rows, reversed_rows = np.empty_like(order), np.empty_like(order)
    for at, day in enumerate(order):
        ascending[at], descending[-1 - at] = temperature[day], -temperature[day]
        rows[at] = reversed_rows[-1 - at] = owners[day]
    heating, cooling = (
        hinges(ascending, rows, shares, basis, targets),
        hinges(descending, reversed_rows, shares, basis, targets),
    )
    fewest = int(np.ceil(max(_FEWEST_DAYS, _FEWEST_SHARE * len(days), _FEWEST_BILLS * len(days) / count)))

    cools = one_point(cooling, len(days), fewest, choosing, np.nan)
    found = [  # For each of `FORMS` up to `4p`.
        Optimum(-1.0, np.nan, np.nan),
        Optimum(0.0, 0.0, 0.0),
        Optimum(line**2 if dot(targets[1], targets[1]) else -1.0, 0.0, 0.0),
        one_point(heating, len(days), fewest, choosing, np.nan),
        Optimum(cools.gain, -cools.heating_point, -cools.heating_point),
        one_point(heating, len(days), fewest, choosing, line),
    ]
    gain_to_beat = 0.0
    if choosing:
        residuals = _residuals(targets, basis, temperature, owners, shares, found[BENT])
        # The effective count suits a term as slow as the residuals. Temperature is half slow season and half fast
        # weather, so the evidence for a form lies between that count and the full one.
        effective_count = np.sqrt(count * effective_rows(residuals, training.start, training.length))
        lowest = np.inf
        for candidate in range(CONSTANT, BOTH):
            penalty = _size_penalty(effective_count, PARAMETERS[candidate] + len(basis) - 1)
            score = effective_count * np.log(max(total - found[candidate].gain, floor)) + penalty
            if candidate == CONSTANT or (found[candidate].gain >= 0 and score < lowest):
                form, lowest = candidate, score
        penalty = _size_penalty(effective_count, PARAMETERS[BOTH] + len(basis) - 1)
        error_to_win = np.exp((lowest - penalty) / effective_count)
        gain_to_beat = total - error_to_win if error_to_win > floor else np.inf
    best = found[NONE if form == BOTH else form]
    if (choosing or form == BOTH) and gain_to_beat < np.inf:
        pair = two_points(heating, cooling, len(days), fewest, choosing, len(basis), gain_to_beat)
        form, best = (BOTH, pair) if pair.gain >= 0 else (form, best)
    if best.gain >= 0:
        model.form = form
        model.heating_point = 0.0 if form == COOLING else best.heating_point
        model.cooling_point = 0.0 if form == HEATING else best.cooling_point


@kernel
def _size_penalty(rows: float, parameters: int) -> float:
    """k·ln(m) + 2k(k + 1) / (m − k − 1), for k parameters and m rows.

    The first term is that of the BIC (Schwarz 1978), and the second the small-sample correction of the AICc (Hurvich
    and Tsai 1989). Adding them is our choice: a year has only twelve bills.
    """
    spare = rows - parameters - 1
    return float(parameters * np.log(rows) + 2 * parameters * (parameters + 1) / spare) if spare > 0 else np.inf


@kernel
def _residuals(
    targets: Floats, basis: Floats, temperature: Floats, owners: Integers, shares: Floats, bent: Optimum
) -> Floats:
    """Those of the `4p` fit, or of the line where there is none."""
    terms = np.zeros((2, len(shares)))
    for row in range(len(shares)):
        terms[0, row] = targets[1, row]
    if bent.gain >= 0:
        for at, row in enumerate(owners):
            terms[1, row] += shares[row] * max(bent.heating_point - temperature[at], 0.0)
    orthogonalise(terms[1], basis, False)
    orthogonalise(terms[1], terms[:1], True)
    residuals: Floats = targets[0].copy()
    orthogonalise(residuals, terms, False)
    return residuals
