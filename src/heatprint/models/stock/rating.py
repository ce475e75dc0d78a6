"""From errors on unseen buildings to intervals, scores and classes. An error is log(intensity / expected)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.cluster import KMeans

from heatprint.core.stock import Rating
from heatprint.models.compiled import Floats, Integers
from heatprint.models.selection.conformal import conformal_reach
from heatprint.models.stock.sampling import some_of

CLASSES = "ABCDE"
_PRIOR = 10  # Buildings' worth of weight that a spread gives to that of the wider set.


@dataclass(frozen=True)
class Scale:
    medians: tuple[float, ...]
    """This and the next two are of each group's errors."""
    best_quartiles: tuple[float, ...]
    spreads: tuple[float, ...]
    percentiles: tuple[float, ...]
    """The 99 standings that part the scores."""
    bounds: tuple[float, ...]
    """The four that part the classes."""

    @classmethod
    def fit(cls, errors: Floats, groups: Integers, rating: Rating) -> Self:
        quartiles, medians = np.transpose([np.quantile(errors[groups == g], (0.25, 0.5)) for g in np.unique(groups)])
        sizes = np.abs(errors - medians[groups])
        spreads = (np.bincount(groups, sizes) + _PRIOR * sizes.mean()) / (np.bincount(groups) + _PRIOR) + 1e-9
        standings = (errors - medians[groups]) / spreads[groups]
        percentiles = np.quantile(standings, np.arange(1, 100) / 100)
        bounds = percentiles[19::20]
        # Left as they are, a few wild readings would be classes of their own.
        tamed = np.sort(standings[some_of(len(errors), 20_000)]).clip(percentiles[1], percentiles[-2])
        if rating == "clustering" and len(np.unique(tamed.round(6))) >= len(CLASSES):
            centres = np.sort(KMeans(len(CLASSES), n_init=5, random_state=0).fit(tamed[:, None]).cluster_centers_[:, 0])
            bounds = (centres[1:] + centres[:-1]) / 2
        return cls(*(tuple(each.tolist()) for each in (medians, quartiles, spreads, percentiles, bounds)))

    def judge(self, errors: Floats, groups: Integers) -> tuple[Integers, Integers]:
        """Scores, of which 100 is best, and the places of the classes."""
        standings = (errors - np.take(self.medians, groups)) / np.take(self.spreads, groups)
        below = (np.searchsorted(self.percentiles, standings, side) for side in ("left", "right"))
        classes = (np.searchsorted(self.bounds, standings, side) for side in ("left", "right"))
        return 100 - np.add(*below) // 2, np.add(*classes) // 2  # Equal standings share the middle.


def reach(
    errors: Floats, kinds: Integers, usual: Floats, asked_kinds: Integers, asked_usual: Floats, confidence: float
) -> Floats:
    """Half of each asked building's conformal interval, which is wider for the kinds of building that vary more.

    `usual` is the spread of a building's group, on which that of a rare kind leans.
    """
    width, sizes = max(kinds.max(), asked_kinds.max()) + 1, np.abs(errors)
    totals, counts = np.bincount(kinds, sizes, width), np.bincount(kinds, minlength=width)
    without_own = (totals[kinds] - sizes + _PRIOR * usual) / (counts[kinds] - 1 + _PRIOR)
    spreads = (totals[asked_kinds] + _PRIOR * asked_usual) / (counts[asked_kinds] + _PRIOR)
    return np.asarray(conformal_reach(errors / without_own, confidence) * spreads)
