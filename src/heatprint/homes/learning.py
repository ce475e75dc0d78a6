"""The default method: ridge regression on physical inputs, with a model for each set of inputs that homes have.

A home with no summer, no bills or no log is estimated by a model that was trained and validated without them, so its
interval is as wide as its data deserves.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from heatprint.homes.estimates import Estimates, Skill, bounded, guesses, unlike_training
from heatprint.homes.inputs import LEADING, PHYSICAL, SPECTRAL, audited_group, describes_house, group_of
from heatprint.homes.names import LEAST_AUDITS, TARGETS
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.selection.conformal import conformal_reach
from heatprint.models.selection.folds import Fold, folds_of
from heatprint.models.selection.pipelines import FittedModel, Inputs
from heatprint.models.selection.running import single_threaded
from heatprint.models.selection.validation import importance

_FOLDS = 8
_PRESENT = 0.5  # The share of a group's inputs that a home needs to have it. The rest take the median.


@dataclass(frozen=True)
class _Model:
    title: str
    columns: Integers
    by_fold: list[FittedModel]
    held_out: Floats


def _ridge(x: Floats, y: Floats) -> FittedModel:
    return FittedModel("linear", {"penalised": True}, Inputs(), x, y)


def learn(target: str, training: pl.DataFrame, applied: pl.DataFrame, wanted: Flags, confidence: float) -> Estimates:
    """Estimate a target for the `wanted` rows of `applied`, from the rows of `training` that have it.

    Both are tables of inputs. The skill is that of the model that estimates most homes.
    """
    training = training.drop_nulls(target)
    if training.height < LEAST_AUDITS:
        return Estimates.none(applied.height)
    y, own = training[target].to_numpy(), audited_group(target)
    names = [name for name in training.columns if name in applied.columns and group_of(name) != own]
    names = [name for name in names if training[name].count() >= LEAST_AUDITS // 2]
    groups = np.array([group_of(name) for name in names], str)
    x, new = (
        np.column_stack([np.empty((table.height, 0)), *(table[name].to_numpy() for name in names)])
        for table in (training, applied)
    )
    every = list(dict.fromkeys(groups))
    had, has = (_groups_present(rows, groups, every) for rows in (x, new))
    for index, group in enumerate(every):
        if describes_house(group):  # Used for all homes or for none, so that patchy columns do not multiply models.
            has[:, index] = had[:, index].mean() >= 0.5 and (not wanted.any() or has[wanted, index].mean() >= 0.5)
            had[:, index] = True
        elif not wanted.any():
            has[:, index] = had[:, index].mean() >= 0.5 and group not in map(audited_group, TARGETS)

    result, skill = Estimates.none(applied.height), None
    rows = np.flatnonzero(wanted) if wanted.any() else np.arange(1)
    patterns, which = np.unique(np.array([_trainable(had, p) for p in has[rows]]), axis=0, return_inverse=True)
    with single_threaded():
        for index in np.argsort(-np.bincount(which), kind="stable"):
            homes, pattern = rows[which == index], patterns[index]
            taught, used = had[:, pattern].all(axis=1), np.isin(groups, np.array(every, str)[pattern])
            seen, fresh = _tamed(x[taught][:, used], new[homes][:, used])
            folds = folds_of(len(seen), _FOLDS)
            models = _candidates(target, seen, y[taught], groups[used], folds)
            best, held_out = _chosen(models, y[taught], folds)
            skill = skill or _skill(best, held_out, seen, y[taught], groups[used], folds)
            if wanted.any():
                odd = unlike_training(x[taught][:, used], new[homes][:, used])
                predicted = _ridge(_take(seen, best.columns), y[taught]).predict(_take(fresh, best.columns))
                reach = conformal_reach(y[taught] - held_out, confidence)
                result.bounded[:, homes], result.unlike[homes] = bounded(predicted, reach, y, odd), odd
    return Estimates(result.bounded, result.unlike, skill)


def _groups_present(rows: Floats, groups: np.ndarray, every: Sequence[str]) -> Flags:
    shares = [np.isfinite(rows[:, groups == group]).mean(axis=1) for group in every]
    return np.asarray(np.array(shares).reshape(len(every), len(rows)).T >= _PRESENT)


def _trainable(had: Flags, pattern: Flags) -> Flags:
    """A home's groups, less the rarest, until three in four of the audited homes have them all."""
    pattern = pattern.copy()
    while pattern.any() and had[:, pattern].all(axis=1).sum() < max(LEAST_AUDITS, 0.75 * len(had)):
        pattern[np.argmin(np.where(pattern, had.sum(axis=0), np.inf))] = False
    return pattern


def _tamed(training: Floats, applied: Floats) -> tuple[Floats, Floats]:
    """With wild values, which a poorly determined fit of one home can give, drawn in to 4 robust deviations."""
    known = np.where(np.isfinite(training).any(axis=0), training, 0)
    low, middle, high = np.nanquantile(known, (0.1, 0.5, 0.9), axis=0).reshape(3, -1)
    reach = np.where(high > low, 4 * (high - low) / 2.563, np.inf)
    return training.clip(middle - reach, middle + reach), applied.clip(middle - reach, middle + reach)


def _take(x: Floats, columns: Integers) -> Floats:
    """With no inputs, a constant, on which ridge regression gives the mean."""
    return x[:, columns] if len(columns) else np.zeros((len(x), 1))


def _validated(title: str, chosen: Flags, x: Floats, y: Floats, folds: Sequence[Fold]) -> _Model:
    columns, held_out = np.flatnonzero(chosen), np.empty(len(y))
    models = [_ridge(_take(x[train], columns), y[train]) for train, _ in folds]
    for model, (train, test) in zip(models, folds, strict=True):
        held_out[test] = model.predict(_take(x[test], columns)).clip(y[train].min(), y[train].max())
    return _Model(title, columns, models, held_out)


def _among(groups: np.ndarray, names: Collection[str]) -> Flags:
    return np.isin(groups, list(names))


def _candidates(target: str, x: Floats, y: Floats, groups: np.ndarray, folds: Sequence[Fold]) -> list[_Model]:
    sets = {
        "ridge regression on physical inputs": ~_among(groups, SPECTRAL),
        "ridge regression on the leading physical inputs": _among(groups, LEADING[target]),
        "ridge regression on physical and spectral inputs": np.ones(len(groups), bool),
    }
    distinct = {chosen.tobytes(): title for title, chosen in reversed(sets.items())}
    return [_validated(title, sets[title], x, y, folds) for title in sets if title in distinct.values()]


def _chosen(models: Sequence[_Model], y: Floats, folds: Sequence[Fold]) -> tuple[_Model, Floats]:
    """The best model, and each fold's predictions by the one that was best on the other folds."""
    squares, held_out = np.array([(model.held_out - y) ** 2 for model in models]), np.empty(len(y))
    for train, test in folds:
        held_out[test] = models[int(squares[:, train].sum(axis=1).argmin())].held_out[test]
    return models[int(squares.sum(axis=1).argmin())], held_out


def _skill(best: _Model, held_out: Floats, x: Floats, y: Floats, groups: np.ndarray, folds: Sequence[Fold]) -> Skill:
    control = _validated("", ~_among(groups, [*PHYSICAL, *SPECTRAL]), x, y, folds).held_out
    used = groups[best.columns]
    members = {str(group): np.flatnonzero(used == group).tolist() for group in dict.fromkeys(used)}
    predictors = [model.predict for model in best.by_fold]
    rises = importance(predictors, _take(x, best.columns), y, folds, list(members.values()))
    return Skill(best.title, y, held_out, control, guesses(y, folds), dict(zip(members, rises.tolist(), strict=True)))
