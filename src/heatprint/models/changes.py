"""Changes of use inside a period that weather and calendar do not explain: steps, passing events and drift.

    use = a + b·expected + weekday terms + Σ size·shape(time)·[1, or expected]

Changes are added one at a time, each where it removes most squared error, and the least clear are then dropped.
Errors are weighted as if they grew with expected use, so that a winter's bills do not outweigh a summer's. The method
and its constants are our own.
"""

import numpy as np

from heatprint.core.threads import over_meters
from heatprint.models.compiled import Floats, Integers, Record, Records, kernel
from heatprint.models.gram_schmidt import COLLINEAR, dot, orthogonalise
from heatprint.models.layout import SOLSTICE, YEAR, Fleet, Training, meter_of, training_of
from heatprint.models.residuals import effective_rows

KINDS = ("step", "event", "drift")
NONE, STEP, EVENT, DRIFT = range(-1, 3)
MOST_CHANGES = 4
_ROWS_A_CHANGE = 5
_SHORTEST_SIDE, _SHORTEST_EVENT, _SHORTEST_DRIFT = 28, 14, 180  # A step has a side before it and after it. [days]
_NOTABLE = 0.1  # Of mean use.
_CLEAR = 5.0  # The t-statistic, which is high as every day was a candidate.
_EVENT_HANDICAP = 0.9  # An event has two dates to fit, so its gain counts for this part.
_STEADY_NOISE = 0.4  # The part of the noise at mean use that does not grow with expected use.
_LEAST_NOISE = 0.03  # Of a month's mean, as a part of its use: no model knows a month's weather better.
_MONTH, _WEEK = 30, 7  # [days]

CHANGE = np.dtype(
    [
        ("kind", np.int64),
        ("is_share", np.bool_),  # Whether it is in proportion to expected use.
        ("first", np.int64),  # Its rows, while the search goes on, and then its day numbers.
        ("stop", np.int64),
        ("size", np.float64),  # While an event lasts, after a step, or over all of a drift. [kWh/day]
        ("share", np.float64),  # The same as a part of what would have been used without it.
    ],
    align=True,
)


def changes(fleet: Fleet, predicted: Floats, *, is_training: bool) -> tuple[Records, Floats]:
    """Each meter's changes among the spans that `fleet.train` marks, in `MOST_CHANGES` columns.

    Only a period that `is_training` is searched for drift. Also gives what each span would have used more, had the
    steps and drift come before it. [kWh]
    """
    found, to_latest = np.zeros((fleet.size, MOST_CHANGES), CHANGE), np.zeros(len(predicted))
    found["kind"] = NONE
    over_meters(_changes, fleet.size, fleet, predicted, is_training, found, to_latest)
    return found, to_latest


@kernel
def _changes(
    first: int, stop: int, fleet: Fleet, predicted: Floats, is_training: bool, found: Records, to_latest: Floats
) -> None:
    for index in range(first, stop):
        meter, own = meter_of(fleet, index), found[index]
        rows, origin = training_of(meter), fleet.span_offsets[index]
        count = len(rows.use)
        expected = np.empty(count)
        for row in range(count):
            expected[row] = predicted[origin + rows.span[row]] / rows.length[row]
        mean = dot(np.abs(expected), rows.weight) / max(count, 1)
        if count < _ROWS_A_CHANGE or not mean > 0:
            continue
        weight = np.sqrt(rows.weight) / (_STEADY_NOISE + (1 - _STEADY_NOISE) * np.abs(expected) / mean)
        routine = _routine(rows, expected, weight, meter.first_day, not is_training)
        for at in range(min(MOST_CHANGES, count // _ROWS_A_CHANGE)):
            _place(rows, expected, weight, routine, own, at, is_training)
            if own[at].kind == NONE or abs(_fit(rows, expected, weight, routine, own, at)[1]) < _NOTABLE * mean:
                own[at].kind = NONE
                break
            for earlier in range(at):
                _place(rows, expected, weight, routine, own, earlier, is_training)
        while _drop_least_clear(rows, expected, weight, routine, own, mean):
            pass
        _describe(rows, expected, weight, routine, own, to_latest[origin:])
        for change in own:
            if change.kind != NONE:
                change.first = meter.first_day + rows.start[change.first]
                change.stop = meter.first_day + rows.start[change.stop - 1] + rows.length[change.stop - 1]


@kernel
def _without(values: Floats, basis: Floats) -> Floats:
    orthogonalise(values, basis, False)
    return values


@kernel
def _extend(basis: Floats, term: int, values: Floats) -> None:
    for row, value in enumerate(values):
        basis[term, row] = value
    orthogonalise(basis[term], basis[:term], True)


@kernel
def _routine(rows: Training, expected: Floats, weight: Floats, first_day: int, has_measure: bool) -> Floats:
    """A basis of what is no change: a steady saving, be it an amount or a share, and any weekly pattern.

    A measure may also follow the sun, as panels and lighting controls do.
    """
    groups = _WEEK if rows.days == len(expected) else 1
    basis = np.zeros((groups + 1 + has_measure, len(expected)))
    for group in range(groups):
        _extend(basis, group, weight * (rows.start % groups == group))
    _extend(basis, groups, weight * expected)
    if has_measure:
        _extend(
            basis, groups + 1, weight * np.cos(2 * np.pi * (first_day + rows.start + rows.length / 2 - SOLSTICE) / YEAR)
        )
    return basis


@kernel
def _term(change: Record, rows: Training, expected: Floats) -> Floats:
    """A change of size 1, by row."""
    values = np.zeros(len(expected))
    for row in range(change.first, change.stop):
        time = (rows.start[row] - rows.start[0]) / (rows.start[-1] - rows.start[0]) if change.kind == DRIFT else 1.0
        values[row] = time * (expected[row] if change.is_share else 1.0)
    return values


@kernel
def _others(rows: Training, expected: Floats, weight: Floats, routine: Floats, own: Records, at: int) -> Floats:
    """A basis of the routine and of every change but one."""
    basis, size = np.zeros((len(routine) + len(own), len(expected))), len(routine)
    for term in range(size):
        for row in range(len(expected)):
            basis[term, row] = routine[term, row]
    for other in range(len(own)):
        if other != at and own[other].kind != NONE:
            _extend(basis, size, weight * _term(own[other], rows, expected))
            size += 1
    return basis[:size]


@kernel
def _fit(
    rows: Training, expected: Floats, weight: Floats, routine: Floats, own: Records, at: int
) -> tuple[float, float, float]:
    """One change's coefficient beside the others, its size [kWh/day], and its t-statistic.

    t = √(error removed / error left · (n′ − p)), for the effective number of rows n′ and p terms and dates.
    """
    change, basis = own[at], _others(rows, expected, weight, routine, own, at)
    term, residuals = _without(weight * _term(change, rows, expected), basis), _without(weight * rows.use, basis)
    coefficient = dot(term, residuals) / dot(term, term)
    residuals -= coefficient * term
    effective = effective_rows(residuals, rows.start, rows.length)
    freedom = max(effective - 2 - 2 * (len(basis) - len(routine) + 1), 1.0)
    least = (_LEAST_NOISE * dot(np.abs(expected), rows.weight) / len(expected)) ** 2 * _MONTH * len(term) / rows.days
    t = np.sqrt(coefficient**2 * dot(term, term) / max(dot(residuals, residuals) / freedom, least))
    part = slice(change.first, change.stop)
    scale = dot(expected[part], rows.weight[part]) / rows.weight[part].sum() if change.is_share else 1.0
    return coefficient, coefficient * scale, t


@kernel
def _drop_least_clear(
    rows: Training, expected: Floats, weight: Floats, routine: Floats, own: Records, mean: float
) -> bool:
    worst, lowest = -1, 1.0
    for at in range(len(own)):
        if own[at].kind != NONE:
            _, size, t = _fit(rows, expected, weight, routine, own, at)
            clarity = min(t / _CLEAR, abs(size) / (_NOTABLE * mean))
            if not clarity >= lowest:
                worst, lowest = at, clarity
    if worst >= 0:
        own[worst].kind = NONE
    return worst >= 0


@kernel
def _describe(
    rows: Training, expected: Floats, weight: Floats, routine: Floats, own: Records, to_latest: Floats
) -> None:
    for at, change in enumerate(own):
        if change.kind == NONE:
            continue
        coefficient, change.size, _ = _fit(rows, expected, weight, routine, own, at)
        effect, part = coefficient * _term(change, rows, expected), slice(change.first, change.stop)
        change.share = change.size * rows.weight[part].sum() / dot(np.abs(rows.use - effect)[part], rows.weight[part])
        for row in range(len(effect) if change.kind != EVENT else 0):
            in_full = coefficient * (expected[row] if change.is_share else 1.0)
            to_latest[rows.span[row]] += (in_full - effect[row]) * rows.length[row]


@kernel
def _place(
    rows: Training, expected: Floats, weight: Floats, routine: Floats, own: Records, at: int, is_training: bool
) -> None:
    """Make one change the one that removes most error beside the others. Events are tried by weeks, then by days."""
    basis, count, change = _others(rows, expected, weight, routine, own, at), len(expected), own[at]
    residuals, best = _without(weight * rows.use, basis), 0.0
    stride = _WEEK if rows.days == count else 1
    days = np.zeros(count + 1, np.int64)
    for row in range(count):
        days[row + 1] = days[row] + rows.length[row]
    taken = np.zeros(count + 1, np.int64)  # Before each row, those that other events hold.
    for other in range(len(own)):
        if other != at and own[other].kind == EVENT:
            for row in range(own[other].first, count):
                taken[row + 1] += min(row + 1, own[other].stop) - own[other].first
    kind, best_is_share, best_first, best_stop = NONE, False, 0, count
    for is_share in (False, True):
        sums = _running_sums(weight * expected if is_share else weight.copy(), residuals, basis)
        for first in range(1, count):
            gain = _gain(sums, first, count)
            if gain > best and min(days[first], rows.days - days[first]) >= _SHORTEST_SIDE:
                best, kind, best_is_share, best_first, best_stop = gain, STEP, is_share, first, count
        first, stop, _ = _best_event(sums, days, taken, 0, count, 0, count, stride)
        first, stop, gain = _best_event(
            sums, days, taken, first - stride, first + stride, stop - stride, stop + stride, 1
        )
        if _EVENT_HANDICAP * gain > best:
            best, kind, best_is_share, best_first, best_stop = _EVENT_HANDICAP * gain, EVENT, is_share, first, stop
        if is_training and rows.days >= _SHORTEST_DRIFT:
            change.kind, change.is_share, change.first, change.stop = DRIFT, is_share, 0, count
            gain = _gain(_running_sums(weight * _term(change, rows, expected), residuals, basis), 0, count)
            if gain > best:
                best, kind, best_is_share, best_first, best_stop = gain, DRIFT, is_share, 0, count
    change.kind, change.is_share, change.first, change.stop = kind, best_is_share, best_first, best_stop


@kernel
def _best_event(
    sums: Floats,
    days: Integers,
    taken: Integers,
    earliest: int,
    latest: int,
    soonest_stop: int,
    last_stop: int,
    stride: int,
) -> tuple[int, int, float]:
    """Its first row and the one after its last, within limits, and its gain. One at an end is too short for a step."""
    count, best, best_first, best_stop = len(days) - 1, 0.0, 0, 0
    for first in range(max(earliest, 0), min(latest + 1, count), stride):
        for stop in range(min(last_stop, count), max(soonest_stop - 1, first), -stride):
            length = days[stop] - days[first]
            is_inside = (first > 0) & (stop < count) & (2 * length < days[-1])
            if (length >= _SHORTEST_EVENT) & (taken[stop] == taken[first]) & (is_inside | (length < _SHORTEST_SIDE)):
                gain = _gain(sums, first, stop)
                if gain > best:
                    best, best_first, best_stop = gain, first, stop
    return best_first, best_stop, best


@kernel
def _running_sums(term: Floats, residuals: Floats, basis: Floats) -> Floats:
    """Before each row: the sums of a term times the residuals, times itself, and times each row of the basis."""
    sums = np.zeros((len(term) + 1, 2 + len(basis)))
    for row, value in enumerate(term):
        sums[row + 1, 0], sums[row + 1, 1] = sums[row, 0] + value * residuals[row], sums[row, 1] + value**2
        for other in range(len(basis)):
            sums[row + 1, 2 + other] = sums[row, 2 + other] + value * basis[other, row]
    return sums


@kernel
def _gain(sums: Floats, first: int, stop: int) -> float:
    """The squared error that a term removes if it covers these rows."""
    whole = left = sums[stop, 1] - sums[first, 1]
    for other in range(2, sums.shape[1]):
        left -= (sums[stop, other] - sums[first, other]) ** 2
    return float((sums[stop, 0] - sums[first, 0]) ** 2 / left) if left > COLLINEAR * whole else 0.0
