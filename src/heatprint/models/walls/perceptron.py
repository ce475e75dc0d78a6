"""The paper's network: two temperatures in, three ReLU units, a linear output, Adam on the squared error."""

import math

import numpy as np

from heatprint.models.compiled import Floats, Integers, kernel

UNITS = 3
_BATCH, _RATE = 32, 1e-3  # Keras's defaults, as are Adam's constants and the starting weights. The paper gives none.
_STEPS = 6000
_MOST_ROWS = 2048


@kernel
def train(inputs: Floats, target: Floats, order: Integers, steps: int, weights: Floats) -> None:
    """Adam on batches taken in `order`, over and over.

    `weights` has a row for each unit (two inputs, the bias, the output), then a row that begins with the output's bias.
    """
    first, second, slope = np.zeros((UNITS + 1, 4)), np.zeros((UNITS + 1, 4)), np.zeros((UNITS + 1, 4))
    hidden, at, kept_first, kept_second = np.empty(UNITS), 0, 1.0, 1.0
    for _ in range(steps):
        stop = min(at + _BATCH, len(order))
        for row in order[at:stop]:
            error, a, b = weights[UNITS, 0] - target[row], inputs[row, 0], inputs[row, 1]
            for unit in range(UNITS):
                hidden[unit] = max(weights[unit, 0] * a + weights[unit, 1] * b + weights[unit, 2], 0.0)
                error += weights[unit, 3] * hidden[unit]
            error /= stop - at
            slope[UNITS, 0] += error
            for unit in range(UNITS):
                back = error * weights[unit, 3] * (hidden[unit] > 0)
                slope[unit, 0] += back * a
                slope[unit, 1] += back * b
                slope[unit, 2] += back
                slope[unit, 3] += error * hidden[unit]
        at, kept_first, kept_second = stop % len(order), 0.9 * kept_first + 1e-30, 0.999 * kept_second
        rate = _RATE * math.sqrt(1 - kept_second) / (1 - kept_first)
        for i in range(UNITS + 1):
            for j in range(4):
                first[i, j] = 0.9 * first[i, j] + 0.1 * slope[i, j] + 1e-30  # Never subnormal, which is slow.
                second[i, j] = 0.999 * second[i, j] + 0.001 * slope[i, j] ** 2
                weights[i, j] -= rate * first[i, j] / (math.sqrt(second[i, j]) + 1e-7)
                slope[i, j] = 0.0


def forward(inputs: Floats, weights: Floats) -> Floats:
    hidden = np.maximum(inputs @ weights[:UNITS, :2].T + weights[:UNITS, 2], 0)
    return np.asarray(hidden @ weights[:UNITS, 3] + weights[UNITS, 0])


def predict_flux(flux: Floats, indoor: Floats, outdoor: Floats, seed: int) -> Floats:
    """Learn from the rows that have flux, standardised, and predict it for all. [W/m²]"""
    rng, rows = np.random.default_rng(seed), np.flatnonzero(~np.isnan(flux))
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    inputs = np.column_stack([indoor, outdoor])
    inputs = (inputs - inputs[rows].mean(axis=0)) / np.maximum(inputs[rows].std(axis=0), 0.1)
    centre, scale = flux[rows].mean(), max(flux[rows].std(), 1e-6)
    weights = np.zeros((UNITS + 1, 4))
    weights[:UNITS, :2] = rng.uniform(-1, 1, (UNITS, 2)) * math.sqrt(6 / (2 + UNITS))
    weights[:UNITS, 3] = rng.uniform(-1, 1, UNITS) * math.sqrt(6 / (UNITS + 1))
    order = rng.permuted(np.tile(rows, (8, 1)), axis=1).ravel()
    train(inputs, (flux - centre) / scale, order, _STEPS, weights)
    return np.asarray(centre + scale * forward(inputs, weights))
