"""Peer groups: four ways to cluster, the number of groups, their stability, and the classifier that places the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from heatprint.core.stock import Clustering
from heatprint.models.compiled import Floats, Integers
from heatprint.models.selection.folds import folds_of
from heatprint.models.stock.sampling import some_of

CLUSTERED = 3000  # Buildings. The classifier places any others, so that no step is quadratic in them.
_COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20)
_ENOUGH = 0.98  # Of the most variance that any number of groups explains.
_RESAMPLES, _RESAMPLED = 6, 0.7
_FUZZINESS = 1.5  # At the customary 2, centres fall together when there are many dimensions.
_VOTERS = 5


@dataclass(frozen=True)
class Grouping:
    labels: Integers
    """From 0, largest group first."""
    tried: list[tuple[int, int, float]]
    """The groups asked for, those large enough to stand, and the share of variance that they explain."""
    stability: Floats
    """Each group's mean Jaccard overlap with its best match, when resamples are clustered anew."""
    agreement: float
    """The mean adjusted Rand index of those resamples."""
    silhouette: float
    accuracy: float
    """The classifier's, on buildings that it did not see."""


def fuzzy_c_means(points: Floats, centres: Floats, fuzziness: float = _FUZZINESS) -> tuple[Floats, Floats]:
    """Centres and memberships, by Bezdek's alternating updates from some first centres."""
    for _ in range(200):
        distances = cdist(points, centres, "sqeuclidean") + 1e-12
        nearness = (distances / distances.min(axis=1, keepdims=True)) ** (-1 / (fuzziness - 1))
        membership = nearness / nearness.sum(axis=1, keepdims=True)
        pull = membership.T**fuzziness
        before, centres = centres, pull @ points / pull.sum(axis=1, keepdims=True)
        if np.abs(centres - before).max() <= 1e-4 * points.std():
            break
    return centres, membership


def partitions(points: Floats, method: Clustering, counts: Sequence[int]) -> Iterator[Integers]:
    """The points' labels for each number of clusters."""
    distinct = len(np.unique((points @ np.sqrt(np.arange(2, points.shape[1] + 2))).round(6)))
    tree = ward(points) if method == "hierarchical" else None
    for count in (min(count, distinct) for count in counts):
        if count < 2:
            yield np.zeros(len(points), np.int64)
        elif tree is not None:
            yield fcluster(tree, count, "maxclust") - 1
        elif method == "mixture":
            floor = 0.02 * points.var(axis=0).sum()  # A category has no variance inside a group of one kind.
            yield GaussianMixture(count, covariance_type="diag", reg_covar=floor, random_state=0).fit_predict(points)
        else:
            means = KMeans(count, n_init=2, random_state=0).fit(points)
            yield fuzzy_c_means(points, means.cluster_centers_)[1].argmax(1) if method == "fuzzy" else means.labels_


def centres_of(points: Floats, labels: Integers) -> Floats:
    return np.array([points[labels == label].mean(axis=0) for label in np.unique(labels)])


def dissolve_small(points: Floats, labels: Integers, least: float) -> Integers:
    """The smallest group's members go to the nearest other centres, until none is under `least`. Largest first."""
    while True:
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if sizes.min() >= least or len(sizes) == 1:
            return np.argsort(np.argsort(-sizes, kind="stable"))[labels]
        leaving = labels == sizes.argmin()
        distances = cdist(points[leaving], centres_of(points, labels))
        distances[:, sizes.argmin()] = np.inf
        labels[leaving] = distances.argmin(axis=1)


def place(points: Floats, labels: Integers, new: Floats) -> Integers:
    """The group of each new point, by the vote of its nearest grouped ones."""
    if not len(new) or not np.ptp(labels):
        return np.full(len(new), labels[0])
    rows = some_of(len(points), CLUSTERED)
    voters = KNeighborsClassifier(min(_VOTERS, len(rows)), weights="distance", algorithm="brute")
    return np.asarray(voters.fit(points[rows], labels[rows]).predict(new))


def group(points: Floats, y: Floats, method: Clustering, count: int | None, least: int) -> Grouping:
    """Groups of `least` or more. Without `count`, the fewest whose means of `y` explain nearly as much as any."""
    rows = some_of(len(points), CLUSTERED)
    sample, y, floor = points[rows], y[rows], least * len(rows) / len(points)
    counts = [count] if count else [k for k in _COUNTS if k * least <= len(points)] or [1]
    found = [dissolve_small(sample, labels, floor) for labels in partitions(sample, method, counts)]
    shares = np.array([_explained(y, labels) for labels in found])
    best = int(np.argmax(shares >= shares.max() - (1 - _ENOUGH) * abs(shares.max())))
    labels = found[best]
    if len(rows) < len(points):
        labels = dissolve_small(points, place(sample, labels, points), least)
    own, groups = labels[rows], int(labels.max()) + 1

    overlaps, agreements = [], []
    for seed in range(1, _RESAMPLES + 1):
        part = some_of(len(rows), int(_RESAMPLED * len(rows)), seed)
        again = dissolve_small(sample[part], next(partitions(sample[part], method, [counts[best]])), _RESAMPLED * floor)
        shared = np.zeros((groups, again.max() + 1))
        np.add.at(shared, (own[part], again), 1)
        overlaps.append((shared / (shared.sum(1, keepdims=True) + shared.sum(0) - shared)).max(axis=1))
        agreements.append(adjusted_rand_score(own[part], again))
    right = [place(sample[train], own[train], sample[test]) == own[test] for train, test in folds_of(len(rows), 5)]
    few = some_of(len(rows), 1000)
    silhouette = silhouette_score(sample[few], own[few]) if 1 < len(np.unique(own[few])) < len(few) else np.nan
    tried = [(k, int(each.max()) + 1, float(share)) for k, each, share in zip(counts, found, shares, strict=True)]
    quality = float(np.mean(agreements)), float(silhouette), float(np.concatenate(right).mean())
    return Grouping(labels, tried, np.mean(overlaps, axis=0), *quality)


def _explained(y: Floats, labels: Integers) -> float:
    """R² when each value is predicted by the mean of the others of its group."""
    others = (np.bincount(labels, y)[labels] - y) / np.maximum(np.bincount(labels)[labels] - 1, 1)
    return float(1 - np.mean((y - others) ** 2) / (y.var() or 1))
