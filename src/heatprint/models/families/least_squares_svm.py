"""The least-squares support-vector machine."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.validation import check_is_fitted, validate_data

from heatprint.models.compiled import Floats


class LeastSquaresSVM(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Kernel ridge regression with a free bias (Suykens and Vandewalle 1999), on standardised inputs.

    It solves (K + I / C)·α + b = y with Σα = 0, where K is exp(-gamma × the mean squared difference of the inputs).
    """

    def __init__(self, C: float = 10.0, gamma: float = 0.5) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: Any, y: Any) -> Self:
        self.support_, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        system = self._kernel(self.support_)
        system.flat[:: len(y) + 1] += 1 / self.C
        factor = linalg.cho_factor(system, overwrite_a=True)
        of_ones, of_target = linalg.cho_solve(factor, np.column_stack([np.ones(len(y)), y])).T
        self.intercept_ = of_target.sum() / of_ones.sum()
        self.dual_coef_ = of_target - self.intercept_ * of_ones
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        blocks = np.array_split(X, len(X) // 4096 + 1)
        return np.asarray(np.concatenate([self._kernel(rows) @ self.dual_coef_ for rows in blocks]) + self.intercept_)

    def _kernel(self, X: Floats) -> Floats:
        return np.asarray(rbf_kernel(X, self.support_, self.gamma / X.shape[1]))
