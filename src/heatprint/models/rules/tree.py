"""C4.5 (Quinlan 1993, with release 8's correction for thresholds): growing, pessimistic pruning, and rules."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from scipy.special import xlogy

from heatprint.models.compiled import Floats, Integers
from heatprint.models.rules.lists import Condition, Rule, labels_of, merged, threshold_between

_DEEPEST = 100
_SLACK = 0.1  # Estimated errors that a simpler tree may add.


@dataclass
class Node:
    counts: Floats
    """The weight of each class among the rows that come here."""
    branches: list[tuple[Condition, "Node"]] = field(default_factory=list)
    """Lightest first. The last also takes the rows that meet no condition, for a missing value or a new category."""

    @property
    def label(self) -> int:
        return int(self.counts.argmax())

    def leaves(self, in_order: bool, path: tuple[Condition, ...] = ()) -> Iterator[Rule]:
        """A rule for each leaf. Rules that are tried `in_order` need no condition for a last branch."""
        if not self.branches:
            yield Rule(self.label, merged(path))
        for condition, child in self.branches:
            implied = in_order and child is self.branches[-1][1]
            yield from child.leaves(in_order, path if implied else (*path, condition))


def pessimistic_errors(rows: float, errors: float, confidence: float) -> float:
    """The errors at the upper confidence limit of their rate: exact for none, else by the normal approximation."""
    if rows <= 0 or errors + 0.5 >= rows:
        return max(rows, 0)
    if errors < 1:
        none = rows * (1 - confidence ** (1 / rows))
        return float(none + errors * (pessimistic_errors(rows, 1, confidence) - none))
    z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / rows
    spread = z * (rate * (1 - rate) / rows + z * z / (4 * rows * rows)) ** 0.5
    return float(rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows))


def _information(counts: Floats) -> Floats:
    """Entropy times weight, in bits, over the first axis."""
    total = counts.sum(axis=0).clip(0)
    return np.asarray(xlogy(total, total) - xlogy(counts, counts.clip(1e-300)).sum(axis=0)) / np.log(2)


@dataclass
class Grower:
    x: Floats
    y: Integers
    categorical: Collection[int]
    by_ratio: bool
    least: int
    confidence: float | None

    def tree(self) -> Node:
        self.classes, rows, weights = int(self.y.max()) + 1, np.arange(len(self.y)), np.ones(len(self.y))
        root = self._grown(rows, weights, 0)
        return root if self.confidence is None else self._pruned(root, rows, weights, self.confidence)[0]

    def _counts(self, rows: Integers, weights: Floats) -> Floats:
        return np.asarray(np.bincount(self.y[rows], weights, self.classes), float)

    def _grown(self, rows: Integers, weights: Floats, depth: int) -> Node:
        node = Node(self._counts(rows, weights))
        if node.counts.sum() < 2 * self.least or node.counts.max() > node.counts.sum() - 1e-9 or depth == _DEEPEST:
            return node
        if splits := [split for column in range(self.x.shape[1]) if (split := self._split(column, rows, weights))]:
            # The ratio alone would favour a split that parts off a few rows and tells little.
            average = np.mean([gain for gain, _, _ in splits]) - 1e-9
            best = max(splits, key=lambda split: (split[0] >= average, split[1]) if self.by_ratio else split[0])[2]
            parts = self._divided(best, rows, weights)
            node.branches = [(test, self._grown(*part, depth + 1)) for test, part in zip(best, parts, strict=True)]
            node.branches.sort(key=lambda branch: branch[1].counts.sum())
        return node

    def _split(self, column: int, rows: Integers, weights: Floats) -> tuple[float, float, list[Condition]] | None:
        """A column's gain, gain ratio and tests."""
        values, total = self.x[rows, column], weights.sum()
        known = ~np.isnan(values)
        levels, codes = np.unique(values[known], return_inverse=True)
        if len(levels) < 2:
            return None
        cells = self.y[rows[known]] * len(levels) + codes
        table = np.bincount(cells, weights[known], self.classes * len(levels)).reshape(self.classes, -1)
        whole, cost = table.sum(axis=1), 0.0
        if column in self.categorical:
            if np.sum(table.sum(axis=0) >= self.least) < 2:
                return None
            tests = [Condition(column, "==", level) for level in levels.tolist()]
        else:
            below, least = table.cumsum(axis=1)[:, :-1], max(self.least, min(25, whole.sum() / 10 / self.classes))
            sizes = below.sum(axis=0)
            if not len(cuts := np.flatnonzero((sizes >= least) & (whole.sum() - sizes >= least))):
                return None
            cut = cuts[np.argmin(_information(below[:, cuts]) + _information(whole[:, None] - below[:, cuts]))]
            table, cost = np.column_stack([below[:, cut], whole - below[:, cut]]), np.log2(len(cuts))
            threshold = threshold_between(levels[cut], levels[cut + 1])
            tests = [Condition(column, "<=", threshold), Condition(column, ">", threshold)]
        gain = float(_information(whole) - _information(table).sum() - cost)
        spread = _information(np.append(table.sum(axis=0), weights[~known].sum()))
        return (gain / total, gain / float(spread), tests) if gain > 1e-9 else None

    def _divided(self, tests: list[Condition], rows: Integers, weights: Floats) -> list[tuple[Integers, Floats]]:
        """A row that meets no test goes down every branch, with a share of its weight."""
        x = self.x[rows]
        met = np.array([test.holds(x) for test in tests])
        sizes, unknown = met @ weights + 1e-12, ~met.any(axis=0)
        shares = np.where(unknown, (sizes / sizes.sum())[:, None], met) * weights
        return [(rows[share > 1e-6], share[share > 1e-6]) for share in shares]

    def _pruned(
        self, node: Node, rows: Integers, weights: Floats, confidence: float, change: bool = True
    ) -> tuple[Node, float]:
        """The subtree on these rows and its estimated errors. With `change`, a leaf or its main branch may replace it."""
        counts = self._counts(rows, weights)
        as_leaf = pessimistic_errors(counts.sum(), counts.sum() - counts.max(), confidence)
        if not node.branches or not len(rows):
            return Node(counts if len(rows) else 1e-9 * node.counts), as_leaf
        tests, children = zip(*node.branches, strict=True)
        parts = zip(children, self._divided(list(tests), rows, weights), strict=True)
        below = [self._pruned(child, *part, confidence, change) for child, part in parts]
        branches = [(test, child) for test, (child, _) in zip(tests, below, strict=True)]
        node = Node(counts, sorted(branches, key=lambda branch: branch[1].counts.sum()))
        as_tree = sum(errors for _, errors in below)
        if change:
            raised, as_raised = self._pruned(node.branches[-1][1], rows, weights, confidence, False)
            if as_leaf <= min(as_tree, as_raised) + _SLACK:
                return Node(counts), as_leaf
            if as_raised <= as_tree + _SLACK:
                return self._pruned(raised, rows, weights, confidence)
        return node, as_tree


def simplified(tree: Node, x: Floats, y: Integers, confidence: float) -> list[Rule]:
    """The leaves' rules without the conditions that do not lower their pessimistic error, surest first.

    Rules that then put no more training rows right than wrong are dropped.
    """
    x = np.asfortranarray(x)

    def rate(rule: Rule) -> float:
        covered = y[rule.covers(x)]
        errors = int(np.sum(covered != rule.label))
        return pessimistic_errors(len(covered), errors, confidence) / len(covered) if len(covered) else 1.0

    rates: dict[Rule, float] = {}
    for rule in tree.leaves(in_order=False):
        while len(tests := rule.conditions) > 1:
            shorter = min((Rule(rule.label, tests[:at] + tests[at + 1 :]) for at in range(len(tests))), key=rate)
            if rate(shorter) > rate(rule):
                break
            rule = shorter
        if rule.conditions:
            rates[rule] = rate(rule)
    rules = sorted(rates, key=rates.__getitem__)
    left = y[labels_of([*rules, Rule(-1)], x) < 0]
    kept = [Rule(int(np.bincount(left if len(left) else y).argmax()))]
    given, covers = np.full(len(y), kept[0].label), [rule.covers(x) for rule in rules]
    earlier = np.sum(covers, axis=0)
    for rule, covered in zip(rules[::-1], covers[::-1], strict=True):
        earlier = earlier - covered
        own = covered & (earlier == 0)
        if np.sum(y[own] == rule.label) > np.sum(y[own] == given[own]):
            kept.insert(0, rule)
            given[covered] = rule.label
    return kept
