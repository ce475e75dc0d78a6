"""Gaussian mixture regression: the mixture of inputs and target, conditioned on the inputs."""

from typing import Any, Self

import numpy as np
from scipy.special import ndtr, softmax
from scipy.stats import multivariate_normal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from heatprint.models.compiled import Floats

_HALVINGS, _FARTHEST = 40, 8  # The search for a quantile, and its reach in standard deviations.


class GaussianMixtureRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Each component is a linear model with its own noise, weighted by how likely it makes the inputs.

    Parameters
    ----------
    components
        The most components. Each needs twice as many rows as there are columns.
    shrinkage
        Added to each variance of the standardised columns.
    """

    def __init__(self, components: int = 4, shrinkage: float = 1e-3, random_state: int = 0) -> None:
        self.components = components
        self.shrinkage = shrinkage
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        joint = np.column_stack(validate_data(self, X, y, y_numeric=True, dtype=np.float64))
        self.scaler_ = StandardScaler().fit(joint)
        count = max(1, min(self.components, len(joint) // (2 * joint.shape[1])))
        mixture = GaussianMixture(count, reg_covar=self.shrinkage, random_state=self.random_state)
        self.mixture_ = mixture.fit(self.scaler_.transform(joint))
        return self

    def predict(self, X: Any) -> Floats:
        shares, means, _ = self._conditional(X)
        return np.asarray((shares * means).sum(axis=1))

    def predict_interval(self, X: Any, confidence: float = 0.9) -> tuple[Floats, Floats]:
        """The central quantiles of the conditional mixture."""
        shares, means, deviations = self._conditional(X)

        def quantile(level: float) -> Floats:
            low, high = (means - _FARTHEST * deviations).min(axis=1), (means + _FARTHEST * deviations).max(axis=1)
            for _ in range(_HALVINGS):
                middle = (low + high) / 2
                below = (shares * ndtr((middle[:, None] - means) / deviations)).sum(axis=1) < level
                low, high = np.where(below, middle, low), np.where(below, high, middle)
            return np.asarray(low)

        return quantile((1 - confidence) / 2), quantile((1 + confidence) / 2)

    def _conditional(self, X: Any) -> tuple[Floats, Floats, Floats]:
        """By row and component, the shares and the target's means. By component, its standard deviations."""
        check_is_fitted(self)
        centre, scale = self.scaler_.mean_, self.scaler_.scale_
        x = (validate_data(self, X, reset=False, dtype=np.float64) - centre[:-1]) / scale[:-1]
        logs, means, variances = [], [], []
        for mean, covariance in zip(self.mixture_.means_, self.mixture_.covariances_, strict=True):
            slopes = np.linalg.solve(covariance[:-1, :-1], covariance[:-1, -1])
            logs.append(multivariate_normal(mean[:-1], covariance[:-1, :-1]).logpdf(x))
            means.append(mean[-1] + (x - mean[:-1]) @ slopes)
            variances.append(covariance[-1, -1] - slopes @ covariance[:-1, -1])
        shares = softmax(np.column_stack(logs) + np.log(self.mixture_.weights_), axis=1)
        return shares, centre[-1] + scale[-1] * np.column_stack(means), scale[-1] * np.sqrt(variances)
