"""Differences between the levels of one feature, once the others are allowed for."""

import numpy as np
from scipy.stats import t

from heatprint.models.compiled import Floats, Integers

_LEAST_LEFT = 0.05  # Of a level's variance. With less, the other features all but decide the level.


def contrasts(errors: Floats, surprises: Floats, levels: Floats, buildings: Integers, confidence: float) -> Floats:
    """Each level's difference from the first, with its bounds: a row a level, NaN where it cannot be told.

    Robinson's partialling out. `errors` is the part of the log intensity that the other features do not predict, and
    `surprises` that part of the indicators `levels`. The sandwich variance keeps each building's years together.
    """
    found = np.full((levels.shape[1], 3), np.nan)
    fair = (levels.sum(axis=0) >= 3) & (surprises.var(axis=0) > _LEAST_LEFT * levels.var(axis=0))
    _, owners = np.unique(buildings, return_inverse=True)
    freedom = owners.max() - fair.sum()
    if freedom < 3 or (1 - levels.sum(axis=1)).sum() < 3:
        return found
    design = np.column_stack([surprises[:, fair], np.ones(len(errors))])
    bread = np.linalg.pinv(design.T @ design)
    slopes = bread @ design.T @ errors
    pulls = np.array([np.bincount(owners, column) for column in design.T * (errors - design @ slopes)])
    spread = np.sqrt(((bread @ pulls) ** 2).sum(axis=1) * (owners.max() + 1) / freedom)
    found[fair] = (slopes[:, None] + np.outer(spread, (0, -1, 1)) * t.ppf((1 + confidence) / 2, freedom))[:-1]
    return found
