"""Sequential tests of readings against a baseline. They take one reading at a time, and so never look ahead."""

from typing import NamedTuple

import numpy as np

from heatprint.core.threads import over_meters
from heatprint.models.baselines import Baselines
from heatprint.models.changepoint.forms import signature
from heatprint.models.compiled import Flags, Floats, Integers, Record, Records, kernel
from heatprint.models.layout import EPOCH_WEEKDAY, SATURDAY, USE, Fleet, Meter, meter_of, ranges, sum_by_meter
from heatprint.models.sequential.accepted import BY_TYPE_TERMS, accept, as_accepted, is_accepted, overlooked, refine
from heatprint.models.sequential.control_limits import check_cv_rmse, check_drift
from heatprint.models.sequential.cusum import BILLS, DAILY, Cusum, check_shift
from heatprint.models.sequential.day_types import check_day_type, explained_by_type
from heatprint.models.sequential.meter_faults import check_spike, check_stuck
from heatprint.models.sequential.records import ACCEPTED, EPISODE, NONE, STATE, Reading, finish, take_in, with_expected
from heatprint.models.sequential.schedule import SCHEDULE, ScheduleTest, check_schedule, drop, follow, join, remember

# These are our own choices.
_FIRST_WEEKLY_SCALE = 1.2  # Times the error of held-out months, as weeks vary more.
_MOST_LEARNT = 0.6  # Of the limit on drift. What is left of that is enough of an excess to raise the alarm.
_LEAST_NOISE = 0.005  # Of mean use.
_PRIOR_REPEATS = 0.01  # Keeps the chance of a repeated reading above zero.
# Heating that is switched off in mild weather is no fault. Parts are of mean use.
_SUMMER_C, _HEATING_METER = 20.0, 0.6  # A heating meter uses under this part on a day this warm.
_MILD_C, _MILD_USE = 13.0, 0.75  # It may be off on a day warmer than this, or when under this part is expected.
# It is off if it uses no more than so many times its summer use, nor than this part, give or take the margin.
_OFF_OVER_SUMMER, _OFF_SHARE, _OFF_MARGIN = 1.3, 0.35, 0.03


class Rule(NamedTuple):
    daily: Cusum = DAILY
    bills: Cusum = BILLS
    drift_limit: float = 0.13
    """The part of mean use by which the level may drift."""
    cv_limit: float = 0.0
    """Above zero, the limit on weekly CV(RMSE) of Bezyan and Zmeureanu (2020) replaces all the other tests."""
    schedule: ScheduleTest = ScheduleTest()

    @classmethod
    def at(cls, sensitivity: float, cv_limit: float = 0.0) -> Rule:
        drift_limit, schedule = cls().drift_limit / sensitivity**0.5, cls().schedule.at(sensitivity)
        return cls(DAILY.at(sensitivity), BILLS.at(sensitivity), drift_limit, cv_limit / sensitivity, schedule)


class Hours(NamedTuple):
    """What the test of schedules needs. All is empty at daily resolution."""

    states: Records = np.zeros(0, SCHEDULE)
    expected: Floats = np.zeros((0, 24))
    """By day and hour. Days that have it but are not tested show what is usual. [kWh]"""


DAYS_ONLY = Hours()


def start(fleet: Fleet, models: Baselines) -> Records:
    """Each meter's `STATE` once its first model has been fitted to the fleet's training spans."""
    states, scores = np.zeros(fleet.size, STATE), models.scores
    repeated = fleet.train & (fleet.energy == np.roll(fleet.energy, 1)) & (fleet.energy != 0) & (fleet.start > 0)
    states["repeat_rate"] = (sum_by_meter(repeated, fleet.span_offsets) + _PRIOR_REPEATS) / (scores["rows"] + 1)
    states["noise"], states["value"] = 1.0, np.nan
    states["weekly_scale"] = _FIRST_WEEKLY_SCALE * scores["block_cv_rmse"] * scores["magnitude"]
    return states


def carry_over(states: Records, difference: Floats) -> None:
    """Go on with new models, which expect `difference` less on recent days than the old. [kWh/day]

    A new model may have learnt the level's drift, or an open change. Its own errors must not become a level.
    """
    is_open, largest = states["change"]["kind"] != NONE, np.abs(states["level"])
    moved = np.clip(states["level"] + difference * ~is_open, -largest, largest) - states["level"]
    states["level"] += moved
    states["yearly_level"] += difference * ~is_open
    states["base"] += moved[:, None]
    states["shift"] += difference * is_open


def is_drifting(states: Records, mean: Floats, rule: Rule) -> Flags:
    """Whether each level is so far on its way to a drift's alarm that a new model would hide it. [kWh/day]"""
    drift = np.abs(states["level"] - states["yearly_level"])
    return np.asarray((drift > _MOST_LEARNT * rule.drift_limit * mean) & (not rule.cv_limit) & (mean > 0))


def advance(
    states: Records,
    fleet: Fleet,
    models: Baselines,
    predicted: Floats,
    tested: Flags,
    accepted: Integers,
    rule: Rule,
    hours: Hours = DAYS_ONLY,
) -> tuple[Integers, Records]:
    """Take the `tested` spans into each meter's state. Gives the episodes that ended, and their meters.

    `accepted` is, for each span, the day before which a change must have begun for the user to have accepted it.
    Accepted changes that the models lack are added to `predicted`.
    """
    # A reading ends at most so many episodes on average. Three may be open, and the next to end needs its place.
    each = 3 if len(hours.states) else 2
    room = each * fleet.span_offsets[:-1] + 4 * np.arange(fleet.size)
    ended, counts = np.zeros(each * len(predicted) + 4 * fleet.size, EPISODE), np.zeros(fleet.size, np.int64)
    arguments = (
        states,
        hours,
        fleet,
        models.scores,
        models.signatures,
        predicted,
        tested,
        accepted,
        rule,
        ended,
        room,
        counts,
    )
    over_meters(_advance, fleet.size, *arguments)
    return np.repeat(np.arange(fleet.size), counts), ended[ranges(room, counts)]


@kernel
def _advance(
    first: int,
    stop: int,
    states: Records,
    hours: Hours,
    fleet: Fleet,
    scores: Records,
    signatures: Records,
    predicted: Floats,
    tested: Flags,
    accepted: Integers,
    rule: Rule,
    ended: Records,
    room: Integers,
    counts: Integers,
) -> None:
    for index in range(first, stop):
        meter, state, score = meter_of(fleet, index), states[index], scores[index]
        summer, free = max(signature(signatures[index], _SUMMER_C), 0.0), room[index]
        for span, start in enumerate(meter.start):
            at, days = fleet.span_offsets[index] + span, meter.length[span]
            row = fleet.day_offsets[index] + start
            by_hour = len(hours.states) > 0 and days == 1 and not rule.cv_limit and np.isfinite(hours.expected[row, 0])
            if not (tested[at] or by_hour or state.accepted_terms.any()):
                continue
            modelled = _reading(score, meter, span, predicted[at] / days, summer)
            reading = with_expected(modelled, as_accepted(state, modelled, score.floor))
            predicted[at] += (reading.expected - modelled.expected) * days
            rest, explained = int(reading.resting), 0.0
            if not tested[at]:
                if by_hour:
                    use = fleet.hours[row, USE]
                    remember(hours.states[index], rest, reading, use, hours.expected[row], rule.schedule)
                continue
            is_valid = not check_stuck(state, reading, ended[free])
            free += ended[free].kind != NONE
            if not is_valid:
                continue
            if by_hour:
                slots = hours.states[index]
                remember(slots, rest, reading, fleet.hours[row, USE], hours.expected[row], rule.schedule)
                explained = follow(slots, rest, reading, rule.schedule, ended[free])
                free += ended[free].kind != NONE
                # So that no energy is in two alerts.
                reading = _reading(score, meter, span, reading.expected + explained, summer)
            celsius = meter.temperature[start + days // 2]
            in_doubt = overlooked(state, reading, modelled.expected, signatures[index], celsius)
            settled = with_expected(reading, reading.expected + in_doubt)
            by_type = explained_by_type(state, settled) if days == 1 else 0.0
            unexplained = _reading(score, meter, span, settled.expected + by_type, summer) if by_type else settled
            check_spike(state, unexplained, ended[free])
            free += ended[free].kind != NONE
            take_in(state, reading)
            if rule.cv_limit:
                check_cv_rmse(state, reading, rule.cv_limit, ended[free])
            else:
                check_shift(state, unexplained, rule.daily if days == 1 else rule.bills, ended[free])
                free += ended[free].kind != NONE
                check_day_type(state, settled, rule.daily, ended[free])
                check_drift(state, reading, rule.drift_limit)
            free += ended[free].kind != NONE
            if by_hour:
                join(slots, state.change)
                check_schedule(slots, state, rest, reading, hours.expected[row], rule.schedule, ended[free])
                free += ended[free].kind != NONE
                if slots.change.kind != NONE and slots.change.onset < accepted[at]:
                    finish(slots.change, ACCEPTED, reading.stop, ended[free])
                    # Its hours no longer explain any of the day's excess, which would otherwise be a new rise.
                    for each, daily in enumerate(drop(slots)):
                        state.accepted_terms[BY_TYPE_TERMS + each] += daily
                    explained, free = 0.0, free + 1
            refine(state, modelled, explained)
            if is_accepted(state, reading, accepted[at]):
                accept(state, reading, _reading(score, meter, span, state.shift_use, summer).size, ended[free])
                free += 1
        counts[index] = free - room[index]


@kernel
def _reading(score: Record, meter: Meter, span: int, expected: float, summer: float) -> Reading:
    start, days = meter.start[span], meter.length[span]
    day, use, celsius = meter.first_day + start, meter.energy[span] / days, meter.temperature[start + days // 2]
    resting = days == 1 and (meter.closed[start] or (day + EPOCH_WEEKDAY) % 7 >= SATURDAY)
    mean = score.magnitude
    floor, slope = max(score.noise, _LEAST_NOISE * mean), score.noise_slope
    noise, usual = floor + slope * abs(expected), floor + slope * mean
    mild = celsius > _MILD_C or expected < _MILD_USE * mean
    heats = summer < _HEATING_METER * mean
    most_when_off = min(_OFF_OVER_SUMMER * summer, _OFF_SHARE * mean) + _OFF_MARGIN * mean
    heating_off = heats and mild and 0 <= use <= most_when_off
    return Reading(day, day + days, use, expected, mean, noise, noise / usual, heats, heating_off, resting)
