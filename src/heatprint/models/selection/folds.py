"""Dividing rows into those to learn from and those to be judged on."""

from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from heatprint.models.compiled import Integers

Fold = tuple[Integers, Integers]
_FIRST_PART = 0.5  # Of a series, which is only ever learnt from.


def folds_of(rows: int, count: int, groups: Any = None, *, forward: bool = False, seed: int = 0) -> list[Fold]:
    """Up to `count` pairs of training and test rows. No group lies on both sides of a pair.

    With `forward`, rows are in order of time (or their groups are, when sorted), and each part of the later half is
    tested on all that came before it. Otherwise every row is tested once.
    """
    codes = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    distinct = int(codes.max()) + 1
    if distinct < 2:
        raise ValueError("Validation needs rows of two groups or more, and this is 1 sample or 1 group.")
    if not forward:
        return list(GroupKFold(min(count, distinct), shuffle=True, random_state=seed).split(codes, groups=codes))
    later = np.arange(int(np.ceil(_FIRST_PART * distinct)), distinct)
    parts = np.array_split(later, min(count, len(later)))
    return [
        (np.flatnonzero(codes < part[0]), np.flatnonzero((codes >= part[0]) & (codes <= part[-1]))) for part in parts
    ]
