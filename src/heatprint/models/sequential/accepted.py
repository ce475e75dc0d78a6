"""Going on after a change that the user has accepted.

Until a model has learnt it, it is added to what the model expects, so that later alerts are measured from it:

    change = a + b·(the model's use / mean use) + c·(1 on a working day) + d·(1 on a resting day)    [kWh/day]

At first each term is as likely as any other to have made it. A Kalman filter then refines them on each reading that no
test doubts. The change was seen in some weather only, so in other weather the tests also overlook a departure of up to

    (the change / the use expected then) · |the use expected now − that in the nearest weather seen|    [kWh/day]

until a model has learnt the new normal in such weather. The method and its constants are our own.
"""

import numpy as np

from heatprint.models.changepoint.forms import signature
from heatprint.models.compiled import Flags, Floats, Record, Records, kernel
from heatprint.models.sequential.records import (
    ACCEPTED,
    NONE,
    RESTING,
    RISE,
    RISING,
    TERMS,
    WORKING,
    Reading,
    finish,
    reset_sums,
)

_LEAST_USE = 0.05  # Of mean use.
_MOST_SHARE = 0.5  # A model that has begun to learn the change is not expected to be further off than this.
_ERRORS = 1.8  # A reading's standard error over its mean absolute one, allowing for errors that follow one another.
_RESTING_SHARE = 2 / 7
BY_TYPE_TERMS = 2  # The place of c, which d follows.

Terms = tuple[float, float, float, float]


@kernel
def _terms(relative_use: float, resting: float) -> Terms:
    return 1.0, relative_use, 1.0 - resting, resting


@kernel
def _terms_of(modelled: Reading) -> Terms:
    resting = 1.0 * modelled.resting if modelled.stop - modelled.day == 1 else _RESTING_SHARE
    return _terms(abs(modelled.expected) / modelled.mean, resting)


@kernel
def _change(state: Record, terms: Terms) -> float:
    change = 0.0
    for term in range(TERMS):
        change += state.accepted_terms[term] * terms[term]
    return change


@kernel
def as_accepted(state: Record, modelled: Reading, floor: float) -> float:
    """The use that the model alone expects of a reading, with the accepted changes that it lacks. [kWh/day]"""
    if not state.accepted_terms.any() or np.isnan(modelled.expected):
        return modelled.expected
    return max(modelled.expected + _change(state, _terms_of(modelled)), floor)


@kernel
def _observe(state: Record, terms: Terms, change: float, noise: float) -> None:
    """The filter's update: gain = P·x / (xᵀ·P·x + error²), with P the covariance of the terms."""
    covariance, shared = state.accepted_covariance, np.zeros(TERMS)
    variance, innovation = (_ERRORS * noise) ** 2, change - _change(state, terms)
    for row in range(TERMS):
        for column in range(TERMS):
            shared[row] += covariance[row, column] * terms[column]
        variance += terms[row] * shared[row]
    for row in range(TERMS):
        state.accepted_terms[row] += shared[row] * innovation / variance
        for column in range(TERMS):
            covariance[row, column] -= shared[row] * shared[column] / variance


@kernel
def is_accepted(state: Record, reading: Reading, covered_until: int) -> bool:
    """Whether to end the open change. A further step that is under way, and is covered too, is waited for."""
    is_stepping = state.change.kind == RISE and (state.cusum[RISING] > 0 or state.type_cusum.any())
    is_covered = state.change.kind != NONE and state.change.onset < covered_until
    return bool(is_covered and not (is_stepping and reading.stop < covered_until))


@kernel
def accept(state: Record, reading: Reading, size: float, out: Record) -> None:
    """End the open change, and expect it from now on. `size` is that of a reading on which it was measured."""
    finish(state.change, ACCEPTED, reading.stop, out)
    largest, use = abs(state.shift) + state.type_shift.max(), max(state.shift_use, _LEAST_USE * reading.mean)
    state.accepted_share = largest / use + (0.0 if state.is_learnt else state.accepted_share)
    state.accepted_use, state.is_learnt = state.shift_use, False
    working, resting = _terms(use / reading.mean, 0.0), _terms(use / reading.mean, 1.0)
    on_all = state.level * size + state.shift
    on_working = _change(state, working) + on_all + state.type_shift[WORKING]
    on_resting = _change(state, resting) + on_all + state.type_shift[RESTING]
    for row in range(TERMS):
        for column in range(TERMS):
            state.accepted_covariance[row, column] = (row == column) * (largest / max(working[row], resting[row])) ** 2
    _observe(state, working, on_working, reading.noise)
    _observe(state, resting, on_resting, reading.noise)
    state.level = state.yearly_level = state.shift = 0.0
    state.type_shift[:] = 0.0
    reset_sums(state)


@kernel
def refine(state: Record, modelled: Reading, explained: float) -> None:
    """Learn the accepted change from a reading, less what another alert has `explained`, unless a test doubts it."""
    is_doubted = state.change.kind != NONE or state.extreme_days or state.cusum.any() or state.type_cusum.any()
    if state.accepted_covariance[0, 0] and not is_doubted and not modelled.heating_off:
        _observe(state, _terms_of(modelled), modelled.use - modelled.expected - explained, modelled.noise)


def hand_to_models(states: Records, relative_use: Floats, learnt: Flags) -> Floats:
    """Stop adding the changes that new models have `learnt`. Gives what they added to a mean day. [kWh/day]"""
    terms = np.broadcast_arrays(1.0, relative_use, 1 - _RESTING_SHARE, _RESTING_SHARE)
    added = np.where(learnt, (states["accepted_terms"] * np.column_stack(terms)).sum(axis=1), 0.0)
    states["accepted_terms"][learnt] = states["accepted_covariance"][learnt] = 0.0
    return added


@kernel
def overlooked(state: Record, reading: Reading, modelled: float, model: Record, celsius: float) -> float:
    """The part of a reading's departure that an accepted change may account for. [kWh/day]"""
    if not state.accepted_share:
        return 0.0
    most = state.accepted_share * abs(abs(modelled) - state.accepted_use)
    if state.is_learnt:
        if not (celsius < state.coldest or celsius > state.warmest):  # Or there is no weather.
            return 0.0
        nearest = min(max(celsius, state.coldest), state.warmest)
        most = min(state.accepted_share, _MOST_SHARE) * abs(signature(model, celsius) - signature(model, nearest))
    departure = reading.use - reading.expected - state.level * reading.size - state.shift
    return float(min(max(departure, -most), most))
