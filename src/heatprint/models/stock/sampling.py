"""Bounding the rows that a step looks at."""

import numpy as np

from heatprint.models.compiled import Integers


def some_of(rows: int, most: int, seed: int = 0) -> Integers:
    """The places of all rows, or of `most` drawn at random, in order."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
