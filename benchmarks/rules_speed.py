"""RIPPER beside Weka's JRip and wittgenstein, on Friedman's first function cut into thirds.

    apt-get install weka
    uv run --group benchmarks python benchmarks/rules_speed.py

Times are CPU time in a warm process. Weka's is the lesser of its process's CPU time and the fit's time that it prints.
wittgenstein knows two classes only, so it learns the top third against the rest, and so does ours beside it.
"""

import time
import tracemalloc
import warnings

import pandas as pd
import wittgenstein
from rule_peers import thirds, weka
from sklearn.datasets import make_friedman1

from heatprint import C45Classifier, RipperClassifier


def timed(model, x, y):
    started = time.process_time()
    model.fit(x, y)
    return time.process_time() - started


def main():
    x, load = make_friedman1(220_000, noise=1.0, random_state=0)
    y = thirds(load, equal_width=False)
    train, test = (x[:20_000], y[:20_000]), (x[200_000:], y[200_000:])
    RipperClassifier().fit(x[:500], y[:500])
    for ours, peer in ((RipperClassifier(), "rules.JRip"), (C45Classifier(), "trees.J48")):
        seconds, (accuracy, _, *times) = timed(ours, *train), weka(peer, *train, *test)
        print(f"{peer}: {min(times):.2f} s, {accuracy:.1%} right")
        print(f"{ours}: {seconds:.2f} s, {ours.score(*test):.1%} right, {len(ours.rules_)} rules,", end=" ")
        print(f"{min(times) / seconds:.1f} times as fast")
    first = None
    for rows in (20_000, 200_000):
        model = RipperClassifier()
        seconds = min(timed(model, x[:rows], y[:rows]) for _ in range(3))
        first = first or seconds
        tracemalloc.start()
        model.fit(x[:rows], y[:rows])
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{rows:,} rows: {seconds:.2f} s ({seconds / first:.1f} times), {peak:.0f} MB, {model.score(*test):.1%}")
    warnings.simplefilter("ignore")
    frame, unseen = (pd.DataFrame(part).add_prefix("x") for part in (x[:5000], test[0][:5000]))
    for model in (wittgenstein.RIPPER(random_state=0), RipperClassifier()):
        seconds = timed(model, frame, y[:5000] == 2)
        accuracy = (model.predict(unseen) == (test[1][:5000] == 2)).mean()
        print(f"{type(model).__name__}, 5,000 rows, two classes: {seconds:.2f} s, {accuracy:.1%} right")


if __name__ == "__main__":
    main()
