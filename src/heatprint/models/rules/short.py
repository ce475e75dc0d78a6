"""The most accurate short list: a length from RIPPER, more rows from a smooth model, and a search."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from heatprint.models.compiled import Floats, Integers
from heatprint.models.rules.annealing import FIRST, LABEL, SIZE, annealed
from heatprint.models.rules.bits import condition_of, indexed, packed
from heatprint.models.rules.lists import Rule, labels_of, length, merged
from heatprint.models.rules.ripper import ripper
from heatprint.models.rules.ties import tied
from heatprint.models.selection.pipelines import preparation
from heatprint.models.selection.running import single_threaded

_SEARCHED_ROWS = 6000
_TAUGHT_ROWS = 4000
_FEWEST_TO_TEACH = 60
_SHARE_OF_RIPPER = 0.9
_SHORTEST, _LONGEST = 4, 100
_MOST_CODES = 12
_PRICE = 1.25  # Training errors that a condition must put right.
_RESTARTS = 4
_STEPS = 600  # For each condition allowed, in each restart.
_HEAT = 0.004


def short_list(
    x: Floats, y: Integers, categorical: Collection[int], limit: int | None, effort: float, rng: np.random.Generator
) -> list[Rule]:
    """The list for classes numbered from 0, with `limit` conditions at most. Rows must be in random order."""
    x, y = x[:_SEARCHED_ROWS], y[:_SEARCHED_ROWS]
    if limit is None:
        usual = np.mean([length(ripper(x, y, categorical, 2, 2, rng)) for _ in range(5)])
        limit = int(np.clip(_SHARE_OF_RIPPER * usual, max(_SHORTEST, y.max()), max(_LONGEST, y.max())))
    coded, real = [column for column in range(x.shape[1]) if _is_code(x[:, column])], len(y)
    x, y = _taught(x, y, categorical, int(_TAUGHT_ROWS * min(effort, 1)), rng)
    index = indexed(x, categorical, coded)
    classes = packed(np.vstack([y == np.arange(y.max() + 1)[:, None], np.ones(len(y), bool)]))
    price = min(_PRICE, real / 20) * np.sqrt(len(y) / real)
    steps, heat = int(effort * _STEPS * min(limit, real / 10)) + 50, max(_HEAT * len(y), price)
    runs = (annealed(index, y, classes, limit, price, steps, heat, seed) for seed in rng.integers(2**31, size=_RESTARTS))
    return [
        Rule(int(rule[LABEL]), merged(condition_of(index, test) for test in rule[FIRST : FIRST + rule[SIZE]]))
        for rule in min(runs, key=lambda run: run[1])[0]
    ]


def _is_code(column: Floats) -> bool:
    """Whether the values are a few successive whole numbers, so that nothing lies between them."""
    levels = np.unique(column[~np.isnan(column)])
    return bool(2 < len(levels) <= _MOST_CODES and levels[0] % 1 == 0 and (np.diff(levels) == 1).all())


def _taught(
    x: Floats, y: Integers, categorical: Collection[int], total: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """The rows, and new combinations of their inputs as a small network classes them, if it beats rules on unseen rows.

    Thresholds fitted to a few hundred rows follow their accidents. A table that fills its grid has nothing to add.
    """
    if not _FEWEST_TO_TEACH <= len(y) <= total / 2:
        return x, y
    sets = tied(x, categorical)
    if sum(np.log(len(np.unique(np.nan_to_num(x[:, each]), axis=0))) for each in sets) < np.log(1.5 * len(y)):
        return x, y
    prepare, part = preparation(x.shape[1], list(categorical)).fit(x), len(y) * 2 // 3

    def network(rows: slice) -> Any:
        model = MLPClassifier(hidden_layer_sizes=12, activation="tanh", solver="lbfgs", alpha=1.0, max_iter=120, random_state=0)
        return model.fit(prepare.transform(x[rows]), y[rows])

    with single_threaded():
        by_rules = labels_of(ripper(x[:part], y[:part], categorical, 2, 2, rng), x[part:])
        by_network = network(slice(part)).predict(prepare.transform(x[part:]))
        if np.mean(by_network != y[part:]) >= 0.85 * np.mean(by_rules != y[part:]):
            return x, y
        new = np.empty((total - len(y), x.shape[1]))
        for columns in sets:
            new[:, columns] = x[:, columns][rng.integers(len(y), size=len(new))]
        return np.vstack([x, new]), np.append(y, network(slice(None)).predict(prepare.transform(new)))
