"""What the sequential tests remember of a meter, and the episodes that they find."""

from typing import NamedTuple

import numpy as np

from heatprint.models.compiled import Record, kernel

KINDS = ("none", "rise", "fall", "stuck", "spike", "gap")
NONE, RISE, FALL, STUCK, SPIKE, GAP = range(len(KINDS))
STATUSES = ("open", "ended", "worsened", "accepted")
OPEN, ENDED, WORSENED, ACCEPTED = range(len(STATUSES))
NEVER = 1 << 30  # A day number after every date.
SETTLED_DAYS = 28  # A rise that begins this long after another was raised is a fault of its own. Our choice.

# Each test has a *run*: the readings since it last had no evidence. They date an episode, and give its sums.
# The last two are those of working and of resting days.
RISING, FALLING, DRIFTING, RETURNING, BY_TYPE, _ = _RUNS = range(6)
WORKING, RESTING, ALL_DAYS = range(3)
TERMS = 4  # Of an accepted change.
_SPREAD_DAYS = 7  # A rise that reaches the other type of day this soon after it was raised is the same. Our choice.

_SUMS = [("days", "<i8"), ("expected", "<f8"), ("excess", "<f8")]  # Over the readings that were tested. [days, kWh]
RUN = np.dtype([("since", "<i8"), *_SUMS])
EPISODE = np.dtype(
    [
        # Days are day numbers. `stop` is the one after the last.
        *((name, "<i8") for name in ("kind", "status", "onset", "raised", "stop")),
        *_SUMS,
        # For a change of schedule, a bit for each hour of working days and then of resting days. Then one for each day
        # of the week, likewise twice.
        ("slots", "<i8"),
    ]
)
STATE = np.dtype(
    [
        ("change", EPISODE),  # The open rise or fall, if any.
        ("stuck", EPISODE),  # The open run of equal readings, if any.
        ("runs", RUN, (len(_RUNS),)),
        ("level", "<f8"),  # Where the residuals of a day of mean size have drifted to. [kWh/day]
        ("yearly_level", "<f8"),  # The level's yearly average.
        ("shift", "<f8"),  # How far an open change lies beyond the level, and the expected use when it did. [kWh/day]
        ("shift_use", "<f8"),
        ("first_size", "<f8"),  # How far it lay beyond both the level and the model when it was raised. [kWh/day]
        ("return_cusum", "<f8"),  # The evidence that it is over.
        ("noise", "<f8"),  # Recent mean absolute residuals, as a multiple of the model's own.
        ("weekly_residual", "<f8"),  # The residuals' weekly average, and its mean magnitude. [kWh/day]
        ("weekly_scale", "<f8"),
        # For a rise and a fall: the cumulative sum, and the level and shift when it was last zero.
        *((name, "<f8", (2,)) for name in ("cusum", "base", "base_shift")),
        ("day_type", "<i8"),  # The days that the open change is on.
        # For each type of day: its sum, the level when that was last zero, its own days of the run since then, and
        # how far it is known to have risen beyond the others. [kWh/day]
        *((name, "<f8", (2,)) for name in ("type_cusum", "type_base", "type_shift")),
        ("type_runs", RUN, (2,)),
        # An accepted change as a part of the use expected then, and that use. Whether the model in use was trained on
        # days since then, and their extremes. [°C]
        *((name, "<f8") for name in ("accepted_share", "accepted_use", "coldest", "warmest")),
        ("is_learnt", "<i8"),
        ("accepted_terms", "<f8", (TERMS,)),  # Those of the changes that the model in use lacks. [kWh/day]
        ("accepted_covariance", "<f8", (TERMS, TERMS)),
        ("value", "<f8"),  # The last reading, the day since which it has been the same, and how many of those count.
        ("run_since", "<i8"),
        ("run_length", "<i8"),
        ("repeat_rate", "<f8"),  # The part of training's readings that equalled the one before.
        ("extreme_since", "<i8"),  # The first of the latest extreme days, and their number.
        ("extreme_days", "<i8"),
        *((name, "<f8") for name in ("week_rows", "week_use", "week_squares")),
    ]
)


class Reading(NamedTuple):
    """A day or a bill, beside what its model knows. Amounts are in kWh/day."""

    day: int
    stop: int
    use: float
    expected: float
    mean: float
    noise: float
    """The model's mean absolute error on a day like this."""
    size: float
    """That error over the one on a mean day."""
    heats: bool
    """Whether most of the meter's use is for heating."""
    heating_off: bool
    """Whether it looks like a heating system that is off in mild weather."""
    resting: bool
    """Whether it is a Saturday, a Sunday or a closed day."""


@kernel
def with_expected(reading: Reading, expected: float) -> Reading:
    day, stop, use, _, mean, noise, size, heats, heating_off, resting = reading
    return Reading(day, stop, use, expected, mean, noise, size, heats, heating_off, resting)


@kernel
def begin(episode: Record, kind: int, onset: int, reading: Reading) -> None:
    """Open an episode, which becomes known on the reading's last day."""
    episode.kind, episode.status, episode.onset = kind, OPEN, onset
    episode.raised, episode.stop = reading.stop - 1, NEVER


@kernel
def finish(episode: Record, status: int, stop: int, out: Record) -> None:
    """Move an open episode to `out`."""
    out.kind, out.status, out.onset, out.raised = episode.kind, status, episode.onset, episode.raised
    out.stop = max(stop, episode.onset + 1)
    out.days, out.expected, out.excess, out.slots = episode.days, episode.expected, episode.excess, episode.slots
    episode.kind = NONE


@kernel
def sign_of(kind: int) -> int:
    return 1 if kind == RISE else -1


@kernel
def add(sums: Record, days: int, expected: float, excess: float) -> None:
    """Add to the sums of a run or an episode."""
    sums.days += days
    sums.expected += expected
    sums.excess += excess


@kernel
def clear(sums: Record) -> None:
    sums.days, sums.expected, sums.excess = 0, 0.0, 0.0


@kernel
def take_in(state: Record, reading: Reading) -> None:
    """Add a reading to every run, and to the open change."""
    days = reading.stop - reading.day
    expected, excess = days * reading.expected, days * (reading.use - reading.expected)
    for run in state.runs:
        run.since = run.since if run.days else reading.day
        add(run, days, expected, excess)
    add(state.change, days, expected, excess)


@kernel
def open_change(state: Record, kind: int, run: Record, reading: Reading) -> None:
    """Open a rise or a fall over a run, whose excess must have its sign."""
    begin(state.change, kind, run.since, reading)
    clear(state.change)
    add(state.change, run.days, run.expected, run.excess)
    state.return_cusum, state.day_type = 0.0, ALL_DAYS
    clear(state.runs[RETURNING])
    reset_sums(state)


@kernel
def widen_change(state: Record, run: Record, reading: Reading, out: Record) -> None:
    """A rise on one type of day has reached the other, over a run. If that began later, it is a fault of its own."""
    if run.since > state.change.raised + _SPREAD_DAYS:
        close_change(state, WORSENED, run, out)
        open_change(state, RISE, run, reading)
    else:
        state.return_cusum, state.day_type = 0.0, ALL_DAYS
        clear(state.runs[RETURNING])
        reset_sums(state)


@kernel
def close_change(state: Record, status: int, run: Record, out: Record) -> None:
    """End the open change before a run that began after it was raised.

    A change is closed at the latest by the reading that would turn its excess, so what is left of that has its sign.
    """
    add(state.change, -run.days, -run.expected, -run.excess)
    finish(state.change, status, run.since, out)
    clear(state.runs[DRIFTING])
    if status == ENDED:
        state.type_shift[:] = 0.0


@kernel
def reset_sums(state: Record) -> None:
    """Drop the cumulative sums for a rise or a fall.

    Those of a type of day lose only their runs, so that a spike that comes back the next weekend is a rise.
    """
    for side in (RISING, FALLING):
        state.cusum[side] = 0.0
        clear(state.runs[side])
    for rest in (WORKING, RESTING):
        clear(state.runs[BY_TYPE + rest])
        clear(state.type_runs[rest])
