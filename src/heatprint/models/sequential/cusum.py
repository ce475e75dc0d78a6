"""Finding lasting rises and falls: a two-sided cumulative sum (CUSUM) about a level that may drift.

    S = max(0, S + (±departure − allowance) / scale),    with an alarm when S > threshold

This is the scheme of Page (1954, Biometrika 41, 100-115), with the departure, allowance and scale in kWh/day. The rest
is our own. Residuals of real buildings follow one another, so the allowance and the scale hold both the daily noise and
the *weekly scale*, the mean magnitude of the residuals' weekly average. Increments are capped both ways. A rise must
also lie above the model itself, which its excess is reported against, and a fall below it. After an alarm a third sum
looks for the return. A further step is part of the same episode.
"""

from typing import NamedTuple

import numpy as np

from heatprint.models.compiled import Record, kernel
from heatprint.models.sequential.records import (
    ALL_DAYS,
    ENDED,
    FALL,
    FALLING,
    NONE,
    RETURNING,
    RISE,
    RISING,
    WORSENED,
    Reading,
    clear,
    close_change,
    open_change,
    sign_of,
    widen_change,
)

_WEEK = 7.0
_GROSS_SHARE, _GROSS_SCALES, _GROSS_DAYS = 0.75, 6.0, 3  # A departure this large is an alarm in so many days.
_LEAST_NOISE = 0.3  # Of the model's own noise: a quiet spell must not make the test jumpy.
_OUTLIER = 3.0  # Beyond this many scales, a residual is winsorised for the running averages.
_LARGE, _FURTHER = 0.4, 0.3  # Above this part of mean use, this part of an open rise is its own ups and downs.
_LEAST_USE, _LARGEST_RATIO = 0.05, 3.0  # These bound how an open rise scales with use. The first is of mean use.
_REBOUND = 0.6  # On the way back from a change, this part of the allowance is waived, and no more.
_SETTLING_DAYS = 14  # For this long after a rise was raised, its size is not known well enough to see a further step.
_PART_BILL = 1.5  # The bill that opened a rise may have held only a part of it, so a further one needs this much more.
_RESTING_DECREMENT = 0.1  # A resting day says little against a fall, which may be a closure on working days.
_JUST_OVER = 1.001  # So that the gross days' increments add up to more than the threshold.


class Cusum(NamedTuple):
    """The test's constants. docs/monitor.md says how they were found."""

    threshold: float
    allowance: float
    allowance_noise: float
    allowance_weekly: float
    allowance_use: float
    """The allowance is the root sum of squares of these parts of mean use, noise, weekly scale and expected use."""
    scale: float
    scale_noise: float
    scale_weekly: float
    """The scale is made up likewise."""
    tail: float
    """An increment x above 1 counts as 1 + tail·ln(x), so that lasting matters more than size."""
    largest_decrement: float
    """The most that one reading can take away."""
    level_days: float
    shift_days: float
    noise_days: float
    weekly_days: float
    """The memories of the running averages."""
    outlier: float
    """Beyond this many times the noise, a residual is winsorised for the noise's average."""
    fall_threshold: float
    """A fall needs this many times the threshold of a rise: it wastes nothing, and most are holidays."""
    fall_allowance: float
    """And this many times the allowance."""
    recovery: float
    """Use that has lain below the model counts as rising from at most this part of the allowance below it."""
    return_threshold: float
    return_size: float
    return_allowance: float
    """Use has returned when it stays under this part of the change's first size, and this part of the allowance."""

    def at(self, sensitivity: float) -> Cusum:
        """Above 1, smaller and shorter departures raise an alarm."""
        root = sensitivity**0.5
        allowances = {name: value / root for name, value in self._asdict().items() if name.startswith("allowance")}
        return self._replace(threshold=self.threshold / sensitivity, **allowances)


DAILY = Cusum(
    threshold=7.0,
    allowance=0.085,
    allowance_noise=0.0852,
    allowance_weekly=0.137,
    allowance_use=0.0577,
    scale=0.0205,
    scale_noise=0.522,
    scale_weekly=0.22,
    tail=0.0647,
    largest_decrement=7.84,
    level_days=32.6,
    shift_days=5.09,
    noise_days=115.0,
    weekly_days=8.59,
    outlier=1.19,
    fall_threshold=1.67,
    fall_allowance=1.26,
    recovery=1.41,
    return_threshold=5.5,
    return_size=0.803,
    return_allowance=0.961,
)
BILLS = Cusum(
    threshold=0.848,
    allowance=0.0828,
    allowance_noise=0.29,
    allowance_weekly=0.381,
    allowance_use=0.0725,
    scale=0.026,
    scale_noise=0.478,
    scale_weekly=0.473,
    tail=0.613,
    largest_decrement=0.697,
    level_days=126.0,
    shift_days=18.6,
    noise_days=243.0,
    weekly_days=68.8,
    outlier=10.3,
    fall_threshold=1.56,
    fall_allowance=1.19,
    recovery=1.34,
    return_threshold=1.05,
    return_size=0.254,
    return_allowance=0.326,
)


@kernel
def check_shift(state: Record, reading: Reading, test: Cusum, out: Record) -> None:
    """Take in one reading. An episode that it ends goes to `out`."""
    days, change = reading.stop - reading.day, state.change
    noise, weekly_scale = reading.noise * state.noise, state.weekly_scale * reading.size
    scale, allowance = limits_of(state, reading, test)
    is_partial = change.kind != NONE and state.day_type != ALL_DAYS  # The test of its type of day follows it.
    if change.kind != NONE and not is_partial:
        _check_return(state, reading, test, scale, allowance, out)

    for side, kind in ((RISING, RISE), (FALLING, FALL)):
        sign, run = sign_of(kind), state.runs[side]
        if state.cusum[side] == 0:
            state.base[side], state.base_shift[side] = state.level, state.shift
        level = sign * state.base[side] * reading.size
        usual = max(level + max(sign * state.base_shift[side], -_REBOUND * allowance), -test.recovery * allowance)
        if change.kind == kind == RISE:
            usual = max(level + _explained(state, reading) * (1.0 if days == 1 else _PART_BILL), usual)
        beyond = sign * (reading.use - reading.expected) - usual
        threshold = test.threshold * (test.fall_threshold if kind == FALL else 1.0)
        increment = (beyond - allowance * (test.fall_allowance if kind == FALL else 1.0)) / scale
        decrement = _RESTING_DECREMENT if kind == FALL and reading.resting else test.largest_decrement
        increment = max(increment, -decrement) if increment < 1 else 1 + test.tail * np.log(increment)
        if days == 1:
            most = _JUST_OVER * threshold / _GROSS_DAYS
            increment = most if is_gross(state, reading, beyond) else min(increment, most)
        state.cusum[side] += increment
        is_same = (
            change.kind == kind and not is_partial and (kind == FALL or reading.day - change.raised < _SETTLING_DAYS)
        )
        is_idle = is_same or (kind == FALL and reading.heating_off)
        if is_idle or state.cusum[side] <= 0 or sign * run.excess <= 0:
            state.cusum[side] = 0.0
            clear(run)
        elif state.cusum[side] > threshold:
            widens = is_partial and kind == RISE
            if change.kind == kind and not widens:
                close_change(state, WORSENED, run, out)
            elif change.kind not in (NONE, kind):
                close_change(state, ENDED, state.runs[RETURNING], out)
            state.shift_use = abs(run.expected) / run.days
            state.level, state.shift = state.base[side], run.excess / run.days - sign * level
            state.first_size = max(sign * run.excess / run.days - max(level, 0.0), 0.0)
            state.weekly_residual, state.extreme_days = 0.0, 0
            if widens:
                widen_change(state, run, reading, out)
            else:
                open_change(state, kind, run, reading)
            return

    if not reading.heating_off:
        _update_averages(state, reading, test, _OUTLIER * _norm(noise, weekly_scale, allowance / _OUTLIER))


@kernel
def limits_of(state: Record, reading: Reading, test: Cusum) -> tuple[float, float]:
    """The scale and the allowance. [kWh/day]"""
    noise, weekly_scale = reading.noise * state.noise, state.weekly_scale * reading.size
    scale = _norm(test.scale * reading.mean, test.scale_noise * noise, test.scale_weekly * weekly_scale)
    allowance = _norm(test.allowance * reading.mean, test.allowance_noise * noise, test.allowance_weekly * weekly_scale)
    return scale, float(np.hypot(allowance, test.allowance_use * reading.expected))


@kernel
def is_gross(state: Record, reading: Reading, departure: float) -> bool:
    noise = reading.noise * state.noise
    return bool(departure > max(_GROSS_SHARE * (reading.mean + abs(state.shift)), _GROSS_SCALES * noise))


@kernel
def _norm(a: float, b: float, c: float) -> float:
    """The root sum of squares."""
    return float(np.sqrt(a * a + b * b + c * c))


@kernel
def _explained(state: Record, reading: Reading) -> float:
    """The most that an open rise accounts for. It may be a fixed amount or a fixed share of use. [kWh/day]"""
    ratio = min(abs(reading.expected) / max(state.shift_use, _LEAST_USE * reading.mean), _LARGEST_RATIO)
    explained = max(state.base_shift[RISING], 0.0) * max(ratio, 1.0)
    return float(explained + _FURTHER * max(explained - _LARGE * reading.mean, 0.0))


@kernel
def _check_return(state: Record, reading: Reading, test: Cusum, scale: float, allowance: float, out: Record) -> None:
    """End the open change once use is back near its old level, or near the model."""
    sign, run = sign_of(state.change.kind), state.runs[RETURNING]
    level = sign * state.level * reading.size
    limit = max(level, 0.0) + min(test.return_size * state.first_size, test.return_allowance * allowance)
    increment = (limit - sign * (reading.use - reading.expected)) / scale
    state.return_cusum = max(state.return_cusum + min(max(increment, -test.largest_decrement), 1.0), 0.0)
    if state.return_cusum > test.return_threshold or sign * state.change.excess <= 0:
        left = sign * max(min(sign * run.excess / run.days, limit) - level, 0.0) / reading.size
        state.level, state.yearly_level, state.shift = state.level + left, state.yearly_level + left, 0.0
        close_change(state, ENDED, run, out)
    elif state.return_cusum == 0:
        clear(run)


@kernel
def _update_averages(state: Record, reading: Reading, test: Cusum, limit: float) -> None:
    """Update the running averages. The level stands still while a change is open."""
    days = reading.stop - reading.day
    residual = reading.use - reading.expected - state.level * reading.size - state.shift
    residual = min(max(residual, -limit), limit)
    if state.change.kind == NONE:
        state.level += _smoothing_factor(days, test.level_days) * residual / reading.size
    else:
        state.shift += _smoothing_factor(days, test.shift_days) * residual
        state.shift_use += _smoothing_factor(days, test.shift_days) * (abs(reading.expected) - state.shift_use)
    state.weekly_residual += _smoothing_factor(days, _WEEK) * (residual / reading.size - state.weekly_residual)
    state.weekly_scale += _smoothing_factor(days, test.weekly_days) * (abs(state.weekly_residual) - state.weekly_scale)
    state.noise = max(state.noise, _LEAST_NOISE)
    relative_error = min(abs(residual) / reading.noise, test.outlier * state.noise)
    state.noise += _smoothing_factor(days, test.noise_days) * (relative_error - state.noise)


@kernel
def _smoothing_factor(days: int, memory: float) -> float:
    """The weight of a reading of so many days in an exponential average."""
    return days / (days + memory)
