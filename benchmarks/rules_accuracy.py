"""`RuleClassifier` beside Weka's JRip and our RIPPER, on simulated tables cut into three classes of equal width.

    apt-get install weka
    uv run python benchmarks/rules_accuracy.py

Each figure is the mean of three draws of the training rows, scored on the table's other rows.
"""

import itertools
import time

import numpy as np
from rule_peers import thirds, weka
from sklearn.datasets import make_friedman1, make_friedman2

from heatprint import RipperClassifier, RuleClassifier
from heatprint.models.rules.lists import length


def loads(x):
    """Degree-day heating and cooling of a box, by floors, aspect, wall U, glazing, orientation and air changes."""
    floors, aspect, wall_u, glazing, facing, air = x.T
    walls = 6 * floors * np.sqrt(600 / floors) * (np.sqrt(aspect) + 1 / np.sqrt(aspect))
    loss = walls * (wall_u * (1 - glazing) + 1.8 * glazing) + 300 / floors + 600 * air
    sun = walls * glazing * np.array([40, 90, 150, 95])[facing.astype(int)]
    return 60 * loss - 0.8 * sun, sun**1.5 / np.sqrt(loss) + 4000 / floors


def tables(rng):
    """A name, inputs, a load and how many rows to train on."""
    levels = [1, 2, 4], [1, 2, 3], [0.15, 0.3, 0.6, 1.0], [0.1, 0.25, 0.4, 0.6], range(4), [0.3, 0.8]
    grid = np.array(list(itertools.product(*levels)), float)
    drawn = rng.uniform([1, 1, 0.15, 0.1, 0, 0.3], [5, 3, 1, 0.6, 4, 0.8], (6000, 6))
    drawn[:, [0, 4]] //= 1
    for name, x, rows in (("full grid", grid, 900), ("random sample", drawn, 700)):
        for kind, load in zip(("heating", "cooling"), loads(x), strict=True):
            yield f"{name}, {kind}", x, load, rows
    yield "small noisy sample", drawn, loads(drawn)[0] * rng.normal(1, 0.08, len(drawn)), 200
    yield "Friedman 1", *make_friedman1(6000, noise=1.0, random_state=1), 1000
    yield "Friedman 2", *make_friedman2(6000, noise=30, random_state=1), 3000


def main():
    rng = np.random.default_rng(0)
    for name, x, load, rows in tables(rng):
        y, scores = thirds(load), {"JRip": [], "RIPPER": [], "RuleClassifier": []}
        for _ in range(3):
            train, test = np.split(rng.permutation(len(y)), [rows])
            scores["JRip"].append(weka("rules.JRip", x[train], y[train], x[test], y[test])[:3])
            for title, model in (("RIPPER", RipperClassifier()), ("RuleClassifier", RuleClassifier())):
                started = time.process_time()
                model.fit(x[train], y[train])
                scores[title].append(
                    (model.score(x[test], y[test]), length(model.rules_), time.process_time() - started)
                )
        cells = ("{} {:.1%} with {:.0f} in {:.2f} s".format(key, *np.mean(each, 0)) for key, each in scores.items())
        print(f"{name} ({rows} rows):", ", ".join(cells), flush=True)


if __name__ == "__main__":
    main()
