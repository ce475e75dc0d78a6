"""The small linear fits of a home's days, hours and bills."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heatprint.models.compiled import Flags, Floats


@dataclass(frozen=True)
class Fit:
    values: Floats
    covariance: Floats

    def error(self, index: int) -> float:
        return float(np.sqrt(max(self.covariance[index, index], 0.0)))


def inverse_of(gram: Floats) -> Floats:
    """The inverse of XᵀX, also where a column is all zeros or repeats another."""
    return np.asarray(np.linalg.inv(gram + np.diag(1e-9 * gram.diagonal() + (gram.diagonal() == 0))))


def fit(columns: Sequence[Floats] | Floats, target: Floats, rows: Flags, least: int) -> Fit | None:
    """Least squares on the marked rows that have no gap, if there are at least so many.

    The covariance is widened by (1 + ρ) / (1 − ρ), for the correlation ρ of neighbouring residuals. A column of
    zeros gets a coefficient of zero.
    """
    x = np.asarray(columns)
    kept = np.flatnonzero(rows & np.isfinite(target + x.sum(axis=0)))
    if len(kept) < max(least, len(x) + 2):
        return None
    x, y = x.take(kept, axis=1), target[kept]
    inverse = inverse_of(x @ x.T)
    values = inverse @ (x @ y)
    residual = y - values @ x
    squares = max(float(residual @ residual), 1e-300)
    serial = min(max(float(residual[1:] @ residual[:-1]) / squares, 0.0), 0.9)
    return Fit(values, inverse * squares / (len(y) - len(x)) * (1 + serial) / (1 - serial))


def fit_with_priors(x: Floats, y: Floats, noise: Floats, means: Floats, spreads: Floats) -> Fit:
    """Bayesian least squares with normal priors, robust to a few wrong rows, such as bills that were estimated.

    Rows beyond 2.5 times their `noise` are weighed down, as with Huber's loss. Where the scatter is larger than
    `noise` says, the covariance grows with it.
    """
    weight, prior = 1 / noise**2, 1 / spreads**2
    for _ in range(6):
        covariance = np.linalg.inv((x.T * weight) @ x + np.diag(prior))
        values = covariance @ (x.T @ (weight * y) + prior * means)
        residual = (y - x @ values) / noise
        if np.abs(residual).max() <= 2.5:
            break
        weight = np.minimum(1, 2.5 / np.maximum(np.abs(residual), 1e-9)) / noise**2
    scatter = float((residual**2 * weight * noise**2).sum()) / max(len(y) - 2, 1)
    return Fit(values, covariance * max(scatter, 1.0))
