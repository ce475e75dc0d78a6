"""A family's estimator with the preparation of its inputs, so that both are fitted inside each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from heatprint.models.compiled import Floats
from heatprint.models.families import FAMILIES

_MOST_CATEGORIES = 24  # Of one input. The rarest share a column.


@dataclass(frozen=True)
class Inputs:
    """What is known of the columns, and how they are reduced. `AutoRegressor` describes each field."""

    categorical: Sequence[int] = ()
    temperature: int | None = None
    history: Sequence[int] = ()
    input_uncertainty: Sequence[float] | None = None
    pca: float | None = None
    select: int | None = None


def preparation(columns: int, categorical: Sequence[int]) -> Any:
    """A transformer that fills in and standardises the numbers, and then gives each category a column."""
    numeric = [column for column in range(columns) if column not in categorical]
    steps = [SimpleImputer(strategy="median", keep_empty_features=True)] if numeric else []
    scaling = make_pipeline(*steps, StandardScaler())
    if not categorical:
        return scaling
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False)
    return make_column_transformer((scaling, numeric), (encoder, list(categorical)))


class FittedModel:
    """One family with one choice of settings, fitted to some rows."""

    def __init__(self, family: str, settings: Mapping[str, Any], inputs: Inputs, x: Floats, y: Floats) -> None:
        numeric = [column for column in range(x.shape[1]) if column not in inputs.categorical]
        self._preparation = preparation(x.shape[1], inputs.categorical)
        prepared = self._preparation.fit_transform(x)

        # Settings that point at columns, which must then stay as they are.
        placed: dict[str, Any] = {}
        if family == "changepoint" and inputs.temperature is not None:
            placed["temperature"] = numeric.index(inputs.temperature)
        elif family == "esn" and inputs.history:
            placed["history"] = [numeric.index(column) for column in inputs.history]
        elif family == "gp" and inputs.input_uncertainty is not None:
            spread = np.nanstd(x[:, numeric], axis=0)
            stated = np.take(inputs.input_uncertainty, numeric) / np.where(spread > 0, spread, 1)
            placed["input_uncertainty"] = np.pad(stated, (0, prepared.shape[1] - len(numeric)))
        self._reductions = []
        if inputs.select is not None and not placed:
            self._reductions.append(SelectKBest(f_regression, k=min(inputs.select, prepared.shape[1])))
        if inputs.pca is not None and not placed:
            self._reductions.append(PCA(inputs.pca, svd_solver="full"))
        for reduction in self._reductions:
            prepared = reduction.fit_transform(prepared, y)

        self._level, self._size = y.mean(), y.std() or 1.0
        self.estimator = FAMILIES[family].build(**settings, **placed).fit(prepared, (y - self._level) / self._size)

    def predict(self, x: Floats) -> Floats:
        return np.asarray(self._level + self._size * self.estimator.predict(self._prepared(x)))

    def own_interval(self, x: Floats, confidence: float) -> tuple[Floats, Floats] | None:
        """The interval of a Gaussian model."""
        if not hasattr(self.estimator, "predict_interval"):
            return None
        lower, upper = self.estimator.predict_interval(self._prepared(x), confidence)
        return self._level + self._size * lower, self._level + self._size * upper

    def _prepared(self, x: Floats) -> Floats:
        for step in (self._preparation, *self._reductions):
            x = step.transform(x)
        return x
