"""Gaussian process regression that stays usable on many rows, and allows for uncertain inputs.

scikit-learn's is exact only: a year of hours would need 600 MB for one matrix, and as much again for each input.
Equation numbers are those of Rasmussen and Williams (2006).
"""

from typing import Any, Self

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from heatprint.models.compiled import Floats, Integers

_BLOCK = 2048  # Rows whose covariances are in memory at once.
_JITTER = 1e-7  # Of the signal's variance.
_PRIOR = 3.0  # The standard deviation of each log hyperparameter about its starting value.
_STEP = 1e-3  # For slopes, in standard deviations of an input.
_MOST_LEVELS, _ROWS_A_LEVEL = 24, 8


def _matern(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The Matérn 5/2 correlation between scaled points (4.17), and minus its derivative over the distance."""
    s = np.sqrt(5 * cdist(a, b, "sqeuclidean"))
    decay = np.exp(-s)
    linear = (1 + s) * decay
    return linear + s * s * decay / 3, 5 / 3 * linear


def _evidence(logs: Floats, start: Floats, x: Floats, owners: Integers, y: Floats) -> tuple[float, Floats]:
    """Minus the log posterior of the hyperparameters, and its gradient (5.8 and 5.9).

    `logs` has each component's length scales and variance, then the noise. `owners` gives each column's length scale.
    """
    components, noise = np.exp(logs[:-1]).reshape(-1, owners[-1] + 2), np.exp(logs[-1])
    covariance, parts = np.eye(len(y)) * (noise + _JITTER * components[:, -1].sum()), []
    for component in components:
        scaled = x / component[owners]
        correlation, slope = _matern(scaled, scaled)
        covariance += component[-1] * correlation
        parts.append((scaled, correlation, slope, component[-1]))
    factor = linalg.cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
    alpha = linalg.cho_solve((factor, True), y, check_finite=False)
    half = linalg.lapack.dpotri(factor, lower=True)[0]
    weights, gradient = np.outer(alpha, alpha) - half - half.T + np.diag(half.diagonal()), []
    for scaled, correlation, slope, variance in parts:
        pull = weights * slope
        by_column = pull.sum(axis=1) @ scaled**2 - np.einsum("ij,ij->j", scaled, pull @ scaled)
        gradient += [*np.bincount(owners, variance * by_column), variance * np.vdot(weights, correlation) / 2]
    away = (logs - start) / _PRIOR
    value = y @ alpha / 2 + np.log(factor.diagonal()).sum() + away @ away / 2
    return value / len(y), (away / _PRIOR - np.array([*gradient, noise * weights.trace() / 2])) / len(y)


class GaussianProcess(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A sum of Matérn processes, each with a length scale for every input, chosen by marginal likelihood.

    Parameters
    ----------
    components
        How many processes: the first takes the broad trend, and the others finer effects of a few inputs.
    levels
        Whether an input with few distinct values may also act as a category, as a coded orientation does.
    inducing
        With more rows than this, the process is projected onto so many of them (section 8.3.4).
    tuning_rows
        The most rows on which the length scales and variances are chosen.
    input_uncertainty
        The standard uncertainty of the inputs in their own units: one for all, or one each. It adds slope² × variance
        to each row's noise in training and to the variance of predictions (McHutchon and Rasmussen 2011).
    """

    def __init__(
        self,
        components: int = 1,
        levels: bool = True,
        inducing: int = 1000,
        tuning_rows: int = 400,
        input_uncertainty: Any = 0.0,
        random_state: int = 0,
    ) -> None:
        self.components = components
        self.levels = levels
        self.inducing = inducing
        self.tuning_rows = tuning_rows
        self.input_uncertainty = input_uncertainty
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        self.centre_, self.spread_ = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        self.level_, self.size_ = y.mean(), y.std() or 1.0
        most = min(_MOST_LEVELS, len(y) // _ROWS_A_LEVEL) * self.levels
        exact = np.flatnonzero(np.broadcast_to(self.input_uncertainty, X.shape[1]) == 0)
        self.levels_ = {column: found for column in exact if 2 < len(found := np.unique(X[:, column])) <= most}
        x, y = self._expanded(X), (y - self.level_) / self.size_
        order = np.random.default_rng(self.random_state).permutation(len(y))
        self._tune(x[order[: self.tuning_rows]], y[order[: self.tuning_rows]])

        self.points_ = x[order[: self.inducing]]
        jitter = _JITTER * self.variances_.sum() * np.eye(len(self.points_))
        self.prior_factor_ = linalg.cholesky(self._covariance(self.points_) + jitter, lower=True)
        self._condition(x, y, np.full(len(y), self.noise_))
        if np.any(self.input_uncertainty):
            # The fitted noise holds the inputs' share already, which is now given to the rows that have the slopes.
            share = self._input_variance(x)
            self.noise_: float = max(self.noise_ - share.mean(), self.noise_ / 10)
            self._condition(x, y, self.noise_ + share)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The mean and, if asked, the standard deviation of a new measurement."""
        check_is_fitted(self)
        x = self._expanded(validate_data(self, X, reset=False, dtype=np.float64))
        mean = self.level_ + self.size_ * self._mean(x)
        if not return_std:
            return mean
        variance = self.variances_.sum() + self.noise_ + self._input_variance(x)
        for rows in _blocks(len(x)):
            whitened = self._whitened(x[rows])
            left = linalg.solve_triangular(self.posterior_factor_, whitened, lower=True, check_finite=False)
            variance[rows] += (left**2).sum(axis=0) - (whitened**2).sum(axis=0)
        return mean, self.size_ * np.sqrt(variance.clip(0))

    def predict_interval(self, X: Any, confidence: float = 0.9) -> tuple[Floats, Floats]:
        """The bounds of a new measurement."""
        mean, deviation = self.predict(X, return_std=True)
        reach = norm.ppf((1 + confidence) / 2) * deviation
        return mean - reach, mean + reach

    def _expanded(self, X: Floats) -> Floats:
        marks = (X[:, [column]] == levels for column, levels in self.levels_.items())
        return np.hstack([(X - self.centre_) / self.spread_, *marks])

    def _tune(self, x: Floats, y: Floats) -> None:
        widths = [1] * self.n_features_in_ + [len(levels) for levels in self.levels_.values()]
        owners, count = np.repeat(np.arange(len(widths)), widths), len(widths)
        starts = ([1.5 * np.sqrt(count) / 2**k] * count + [10.0**-k] for k in range(self.components))
        start = np.log(np.concatenate([*starts, [0.02]]))
        bounds = ([(-4, 8)] * count + [(-12, 6)]) * self.components + [(-12, 1)]
        options = {"maxiter": 20 + 10 * self.components, "ftol": 2e-4}
        best = optimize.minimize(_evidence, start, (start, x, owners, y), jac=True, bounds=bounds, options=options)
        found = np.exp(best.x[:-1]).reshape(self.components, -1)
        self.length_scales_, self.variances_, self.noise_ = found[:, owners], found[:, -1], np.exp(best.x[-1])

    def _covariance(self, x: Floats) -> Floats:
        parts = zip(self.length_scales_, self.variances_, strict=True)
        return np.asarray(sum(variance * _matern(self.points_ / scales, x / scales)[0] for scales, variance in parts))

    def _whitened(self, x: Floats) -> Floats:
        return np.asarray(linalg.solve_triangular(self.prior_factor_, self._covariance(x), lower=True))

    def _condition(self, x: Floats, y: Floats, noise: Floats) -> None:
        precision, pull = np.eye(len(self.points_)), np.zeros(len(self.points_))
        for rows in _blocks(len(y)):
            whitened = self._whitened(x[rows]) / np.sqrt(noise[rows])
            precision += whitened @ whitened.T
            pull += whitened @ (y[rows] / np.sqrt(noise[rows]))
        self.posterior_factor_ = linalg.cholesky(precision, lower=True)
        whitened_weights = linalg.cho_solve((self.posterior_factor_, True), pull)
        self.weights_ = linalg.solve_triangular(self.prior_factor_, whitened_weights, lower=True, trans="T")

    def _mean(self, x: Floats) -> Floats:
        return np.concatenate([self.weights_ @ self._covariance(x[rows]) for rows in _blocks(len(x))])

    def _input_variance(self, x: Floats) -> Floats:
        deviations, variance = self.input_uncertainty / self.spread_, np.zeros(len(x))
        for column in np.flatnonzero(deviations):
            step = _STEP * np.eye(x.shape[1])[column]
            variance += ((self._mean(x + step) - self._mean(x - step)) / (2 * _STEP) * deviations[column]) ** 2
        return variance


def _blocks(count: int) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]
