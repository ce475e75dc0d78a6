"""Intervals from errors on unseen rows."""

import numpy as np

from heatprint.models.compiled import Floats


def conformal_reach(errors: Floats, confidence: float) -> float:
    """The ⌈(n + 1)·confidence⌉-th smallest of n absolute errors, or the largest if they are too few. NaN is ignored."""
    sizes = np.sort(np.abs(errors[~np.isnan(errors)]))
    return float(sizes[min(int(np.ceil((len(sizes) + 1) * confidence - 1e-9)), len(sizes)) - 1])
