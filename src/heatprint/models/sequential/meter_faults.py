"""Readings that say more of the meter than of the building: stuck values and spikes."""

import numpy as np

from heatprint.models.compiled import Record, kernel
from heatprint.models.sequential.records import ENDED, NONE, SPIKE, STUCK, Reading, begin, finish, reset_sums

# The rules and their constants are our own.
ZERO_DAYS, SAME_DAYS, SAME_BILLS = 4, 5, 3  # So many readings in a row are stuck.
_RUN_PROBABILITY = 1e-4  # A meter with a coarse dial repeats itself, and needs a run that is this unlikely.
IN_USE, _CLEAR = 0.25, 2.0  # A zero is suspect where this part of mean use, and so many errors, were expected.
_LATE_START = 10  # Heating that has been off for the summer may stay off for so many more cold days.
_OFF_MODEL = 0.01  # A repeat is suspect where it is this part of mean use away from the model.
_SPIKE_SHARE, _SPIKE_ERRORS = 1.5, 12.0  # A spike's excess is over so many times mean use, and the usual error.
_SPIKE_DAYS = 2


@kernel
def check_stuck(state: Record, reading: Reading, out: Record) -> bool:
    """Take in one reading, and say whether it is not to be believed."""
    stuck, is_bill = state.stuck, reading.stop - reading.day > 1
    if reading.use != state.value:
        if stuck.kind != NONE:
            finish(stuck, ENDED, reading.day, out)
        state.value, state.run_length = reading.use, 0
    if reading.use == 0:
        expected = reading.expected + state.level * reading.size + state.shift
        suspect = expected > max(IN_USE * reading.mean, _CLEAR * reading.noise)
        needed = 1.0 if is_bill else ZERO_DAYS
    else:
        suspect = abs(reading.use - reading.expected) > _OFF_MODEL * reading.mean
        unlikely_run = 1 + np.log(_RUN_PROBABILITY) / np.log(state.repeat_rate)
        needed = max(SAME_BILLS if is_bill else SAME_DAYS, unlikely_run)
    if reading.heating_off:
        suspect, state.run_length = False, 0 if is_bill else -_LATE_START
    if state.run_length <= 0:
        state.run_since = reading.day
    state.run_length += suspect
    if stuck.kind == NONE and state.run_length >= needed:
        begin(stuck, STUCK, state.run_since, reading)
        reset_sums(state)
    return bool(stuck.kind != NONE or (suspect and reading.use == 0))


@kernel
def check_spike(state: Record, reading: Reading, out: Record) -> None:
    """A spike is one or two extreme days. It is known on the day after, as until then it might be a rise."""
    excess = reading.use - reading.expected - state.level * reading.size - state.shift
    limit = max(_SPIKE_SHARE * max(reading.mean, abs(state.shift)), _SPIKE_ERRORS * reading.noise * state.noise)
    if reading.stop - reading.day == 1 and excess > (limit / 2 if state.extreme_days else limit):
        state.extreme_since = state.extreme_since if state.extreme_days else reading.day
        state.extreme_days += 1
        return
    if 0 < state.extreme_days <= _SPIKE_DAYS:
        begin(out, SPIKE, state.extreme_since, reading)
        out.status, out.stop = ENDED, state.extreme_since + state.extreme_days
        reset_sums(state)
    state.extreme_days = 0
