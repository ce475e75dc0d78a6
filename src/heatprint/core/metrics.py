"""Errors of predictions against measurements."""

import numpy as np
from numpy.typing import ArrayLike


def error_metrics(measured: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """The review's metrics, with RMSLE and R², over the pairs that are both known. NaN where one is not defined.

    Ratios are fractions. Bias is measured less predicted. CV(RMSE) and NMBE divide by the mean magnitude, and the
    percentage errors leave out measurements of zero. RMSLE needs measurements that are not negative.
    """
    y, estimate = np.asarray(measured, float), np.asarray(predicted, float)
    known = np.isfinite(y + estimate)
    y, estimate = y[known], estimate[known]
    error = y - estimate
    relative = error[y != 0] / y[y != 0]
    mse, size = _mean(error**2), _mean(np.abs(y)) or np.nan
    logs = np.log1p(y) - np.log1p(estimate.clip(0)) if (y >= 0).all() else y[:0]
    return {
        "cv_rmse": mse**0.5 / size,
        "mbe": _mean(error),
        "nmbe": _mean(error) / size,
        "mse": mse,
        "rmse": mse**0.5,
        "mspe": _mean(relative**2),
        "mape": _mean(np.abs(relative)),
        "mae": _mean(np.abs(error)),
        "rmsle": _mean(logs**2) ** 0.5,
        "r2": 1 - mse / (_mean((y - _mean(y)) ** 2) or np.nan),
    }


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
