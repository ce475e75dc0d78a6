"""Walking forward through each meter's readings, from its checkpoint to its last day.

The walk goes a step at a time: it tests the step's readings against the model in use, and retrains once a later
reading shows that the step is over. What a step finds depends only on the days up to its end, and the unfinished last
step is walked again by the next run. So any series of runs ends as a single one would.
"""

from typing import NamedTuple

import numpy as np

from heatprint.meters.history.days import LEAD_DAYS, Expected
from heatprint.meters.history.notes import Notes
from heatprint.meters.watch import candidates
from heatprint.meters.watch.checkpoints import Checkpoints
from heatprint.meters.watch.plan import Plan
from heatprint.meters.watch.retraining import Adoption, Trainer
from heatprint.models import sequential
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats, Integers, Records
from heatprint.models.layout import Fleet, ranges
from heatprint.models.sequential.records import ACCEPTED, NONE
from heatprint.models.sequential.schedule import still_running
from heatprint.models.windows import Windows


class Walked(NamedTuple):
    owners: Integers
    episodes: Records
    """Every episode so far, ended or open, and each one's meter."""
    adoptions: list[Adoption]
    """The models that came into use since the checkpoints."""


def walk(
    windows: Windows, expected: Expected, checkpoints: Checkpoints, notes: Notes, exports: Flags, plan: Plan
) -> Walked:
    """Bring `checkpoints` and `expected` up to date. The fleet's `train` ends up without the days kept out of it."""
    fleet, states = windows.fleet, checkpoints.states
    fleet.train[notes.spans_in_events(windows)] = False
    testable, accepted = fleet.train.copy(), notes.covered_by_span(windows)
    trainer = Trainer(windows, notes.accepted_by_span(windows), exports, plan, checkpoints)

    def keep_out_of_training(owners: Integers, episodes: Records) -> None:
        if plan.window == "guarded":
            first, stop = (windows.ending(owners, episodes[day]) for day in ("onset", "stop"))
            spans, owner = ranges(first, stop - first), np.repeat(np.arange(len(episodes)), stop - first)
            # From the day of its acceptance, a change is the new normal.
            is_normal = (episodes["status"][owner] == ACCEPTED) & (accepted[spans] == accepted[stop[owner] - 1])
            fleet.train[spans[~is_normal]] = False

    if len(fresh := np.flatnonzero(states["started"] == 0)):
        trainer.begin(fresh)
    keep_out_of_training(checkpoints.owners, checkpoints.episodes)
    meters, unfinished = np.arange(fleet.size), []
    while len(meters):
        day, tests, models = states["day"][meters], states["tests"][meters], checkpoints.models(meters)
        until = plan.next_retraining(day)
        stop = windows.ending(meters, until)
        step, spans = windows.cut(meters, windows.ending(meters, day - LEAD_DAYS), stop)
        new, hours = spans >= step.by_span(windows.ending(meters, day)), sequential.DAYS_ONLY
        # Such days are learnt from, but a model that has to guess at them cannot test them.
        unseen = candidates.in_unseen_weather(step, models) & (plan.window == "guarded")
        if fleet.is_hourly:
            # The days before the first step show what is usual.
            shown = testable[spans] & ~unseen & (new | step.by_span(day == plan.first_day))
            predicted, hours = _by_hour(step, models, states["schedule"][meters], shown)
        else:
            predicted = models.predict(step)
        predicted[unseen] = np.nan
        tested = new & testable[spans] & np.isfinite(predicted)
        owners, ended = sequential.advance(tests, step, models, predicted, tested, accepted[spans], plan.alarm, hours)
        for_weather = candidates.for_weather(step, models)
        expected.use[spans[new]], expected.for_weather[spans[new]] = predicted[new], for_weather[new]

        over = stop < fleet.span_offsets[meters + 1]
        unfinished.append((meters[owners[~over[owners]]], ended[~over[owners]]))
        unfinished += [(meters[~over], tests[slot][~over]) for slot in ("change", "stuck")]
        if fleet.is_hourly:
            unfinished.append((meters[~over], still_running(hours.states[~over], plan.alarm.schedule)))
            states["schedule"][meters[over]] = hours.states[over]
        settled = meters[owners[over[owners]]], ended[over[owners]]
        checkpoints.add(*settled)
        keep_out_of_training(*settled)
        meters = meters[over]
        states["day"][meters], states["tests"][meters] = until[over], tests[over]
        if len(meters):
            trainer.renew(meters)

    owners, episodes = map(np.concatenate, zip((checkpoints.owners, checkpoints.episodes), *unfinished, strict=True))
    return Walked(owners[episodes["kind"] != NONE], episodes[episodes["kind"] != NONE], trainer.adoptions)


def _by_hour(step: Fleet, models: Baselines, states: Records, shown: Flags) -> tuple[Floats, sequential.Hours]:
    """Each span's expected use, and what the test of schedules needs of the spans that it is `shown`."""
    by_hour = models.predict_days(step)
    predicted, days = step.span_means(by_hour.sum(axis=1)) * step.length, step.with_spans(shown).span_days()
    expected = np.full_like(by_hour, np.nan)
    expected[days] = by_hour[days]
    return predicted, sequential.Hours(states, expected)
