"""Bringing the days before an accepted change to the new normal, so that they still teach the other seasons.

The change is what the days since then used beyond a model of the days before:

    change = a + b·(use that the weather drives) + c·(1 on a resting day) + d·(1 on a working day)    [kWh/day]

A few weeks seldom tell the terms apart, so this is a ridge regression in which each is as likely as any other to have
made the whole change. Every retraining estimates it again, from more days. The method is our own.
"""

import numpy as np

from heatprint.core.models import Model
from heatprint.meters.watch import candidates
from heatprint.models.compiled import Flags, Floats, Integers, Records
from heatprint.models.layout import Fleet, sum_by_meter
from heatprint.models.sequential.records import NONE

_CORRELATED = 2.0  # Days whose errors follow one another say as much as this many times fewer that do not.
_FEWEST_DAYS = 14
_LEAST_ERROR = 0.01  # Of mean use.


def as_accepted(fleet: Fleet, accepted: Integers, model: Model) -> Fleet:
    """`accepted` is, for each span, the latest day from which a change was accepted. The earliest is taken first."""
    meter = fleet.by_span(np.arange(fleet.size))
    is_first = np.r_[False, (np.diff(accepted) > 0) & (np.diff(meter) == 0)][: len(meter)]
    count = np.cumsum(is_first)
    era = count - count[fleet.span_offsets[meter]]
    for number in range(1, era.max(initial=0) + 1):
        since = era == number
        fleet = _moved(fleet, (era < number) & fleet.by_span(sum_by_meter(since, fleet.span_offsets) > 0), since, model)
    return fleet


def since_accepted(training: Fleet, accepted: Integers, latest: Integers) -> Flags:
    """The training spans from each meter's `latest` accepted change on, if they are enough to learn it from."""
    since = training.train & (accepted == training.by_span(latest))
    days = sum_by_meter(since * training.length, training.span_offsets)
    return np.asarray(since & training.by_span(days >= _FEWEST_DAYS))


def mark_learnt(tests: Records, training: Fleet, since: Flags, adopted: Flags) -> None:
    """Tell the tests in which weather the `adopted` models have seen an accepted change."""
    for meter in np.flatnonzero(adopted & (tests["accepted_share"] > 0)).tolist():
        days, state = training.part(meter, meter + 1), tests[meter]
        seen = days.span_means(days.temperature)[since[slice(*training.span_offsets[meter : meter + 2])]]
        if not len(seen):
            continue
        if not state["is_learnt"] and state["change"]["kind"] == NONE:  # The old model's level is none of this one's.
            state["level"] = state["yearly_level"] = state["base"] = state["type_base"] = 0.0
        state["is_learnt"], state["coldest"], state["warmest"] = True, seen.min(), seen.max()


def _moved(fleet: Fleet, before: Flags, since: Flags, model: Model) -> Fleet:
    """With the spans `before` a change moved by it. They are dropped if they give no model to measure it against."""
    models, predicted = candidates.fit(fleet._replace(train=fleet.train & before), model)
    excess = (fleet.energy - predicted) / fleet.length
    weather, resting = candidates.for_weather(fleet, models) / fleet.length, candidates.is_resting(fleet)
    energy, train = fleet.energy.copy(), fleet.train.copy()
    for meter in np.flatnonzero(sum_by_meter(fleet.train & since, fleet.span_offsets)):
        spans, score = np.arange(*fleet.span_offsets[meter : meter + 2]), models.scores[meter]
        old, new = spans[before[spans]], spans[(fleet.train & since)[spans] & np.isfinite(excess[spans])]
        if not models.fitted[meter]:
            train[old] = False
        elif len(new):
            error = max(score["held_out_cv_rmse"], _LEAST_ERROR) * score["magnitude"]
            load = max(np.abs(weather[new]).mean(), score["magnitude"])
            is_day = fleet.length[spans] == 1
            terms = np.c_[np.ones(len(spans)), weather[spans] / load, resting[spans], is_day & ~resting[spans]]
            change = terms[old - spans[0]] @ _ridge(terms[new - spans[0]], excess[new], error)
            # A meter that did not export does not begin to.
            floor = np.where(energy[old] < 0, -np.inf, score["floor"])
            energy[old] = np.maximum(energy[old] + np.nan_to_num(change) * fleet.length[old], floor)
    return fleet._replace(energy=energy, train=train)


def _ridge(terms: Floats, excess: Floats, error: float) -> Floats:
    """The coefficients' posterior mean, where each has the excess's mean square as its prior variance."""
    prior = np.mean(excess**2)
    normal = prior * terms.T @ terms + _CORRELATED * error**2 * np.eye(terms.shape[1])
    return np.asarray(np.linalg.solve(normal, prior * terms.T @ excess), np.float64)
