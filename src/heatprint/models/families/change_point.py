"""The change-point models as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import r_regression
from sklearn.utils.validation import check_is_fitted, validate_data

from heatprint.models import changepoint
from heatprint.models.compiled import Floats
from heatprint.models.layout import MOST_DRIVERS, Fleet


class ChangePointRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Straight segments in one input, plus a slope for each of the 16 others that follow the target most closely.

    Parameters
    ----------
    form
        One of 2p, 3ph, 3pc, 4p and 5p, or None for the best.
    temperature
        The column that has the change points. Without it, the one with over two values that follows the target best.
    """

    def __init__(self, form: str | None = None, temperature: int | None = None) -> None:
        self.form = form
        self.temperature = temperature

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64, ensure_min_samples=2)
        with np.errstate(invalid="ignore"):
            ranked = [int(column) for column in np.argsort(-np.abs(r_regression(X, y)), kind="stable")]
        graded = (column for column in ranked if len(np.unique(X[:, column])) > 2)
        self.temperature_ = next(graded, ranked[0]) if self.temperature is None else self.temperature
        self.drivers_ = [column for column in ranked if column != self.temperature_][: min(MOST_DRIVERS, len(y) // 3)]
        self.models_ = changepoint.fit(self._fleet(X, y), self.form).models
        self.form_ = changepoint.FORMS[self.models_["form"][0]]
        if self.form_ == "none":
            raise ValueError(f"Column {self.temperature_} has too few distinct values for the form {self.form}.")
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        return changepoint.predict(self._fleet(X, np.zeros(len(X))), self.models_.copy(), np.array([-np.inf]))

    def _fleet(self, X: Floats, y: Floats) -> Fleet:
        """The rows as one meter's days."""
        ends, rows, every = np.array([0, len(y)]), np.arange(len(y), dtype=np.int32), np.ones(len(y), np.bool_)
        temperature, drivers = X[:, self.temperature_].copy(), np.ascontiguousarray(X[:, self.drivers_])
        days = (ends, ends[:1], temperature, ~every, drivers)
        return Fleet(*days, ends, rows, np.ones_like(rows), np.array(y, np.float64), every)
