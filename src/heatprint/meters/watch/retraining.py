"""Giving meters their first model, and replacing it as they go on."""

from dataclasses import dataclass, field

import numpy as np

from heatprint.meters.history.days import LEAD_DAYS
from heatprint.meters.watch import candidates
from heatprint.meters.watch.candidates import Errors
from heatprint.meters.watch.checkpoints import Checkpoints
from heatprint.meters.watch.new_normal import as_accepted, mark_learnt, since_accepted
from heatprint.meters.watch.plan import Plan
from heatprint.models import sequential
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.layout import sum_by_meter
from heatprint.models.sequential.accepted import hand_to_models
from heatprint.models.sequential.records import NONE
from heatprint.models.windows import Windows

# These are our own choices.
_NEWCOMER_DAYS = 56  # A meter that missed the training period gets its first model from this many.


@dataclass(frozen=True)
class Adoption:
    """Models that came into use."""

    meters: Integers
    day: Integers
    models: Baselines
    test_cv_rmse: Floats
    previous_cv_rmse: Floats
    """That of the model replaced, on the same days."""


@dataclass
class Trainer:
    windows: Windows
    """Its fleet's `train` marks the spans that may be learnt from."""
    accepted: Integers
    """For each span, the latest day from which a change was accepted as normal."""
    exports: Flags
    plan: Plan
    checkpoints: Checkpoints
    adoptions: list[Adoption] = field(default_factory=list)

    def begin(self, meters: Integers) -> None:
        """Fit the training period."""
        states, split = self.checkpoints.states, candidates.first_split(self.windows, meters, self.plan)
        states["started"][meters], states["day"][meters] = True, self.plan.first_day
        fleet, _ = self.windows.cut(meters, split.first, split.middle)
        models, _ = candidates.fit(fleet, self.plan.model)
        states["tests"][meters] = sequential.start(fleet, models)
        self._adopt(meters, models, models.fitted, *np.full((2, len(meters)), np.nan))

    def renew(self, meters: Integers) -> None:
        """Retrain on the day that each meter's checkpoint has reached."""
        states, plan = self.checkpoints.states, self.plan
        if plan.window == "guarded":  # A young model's drift is its own error in a new season, which it must learn.
            young = meters[candidates.is_young(states["scores"][meters])]
            states["tests"]["yearly_level"][young] = states["tests"]["level"][young]
        meters = meters[self._is_due(meters)]
        day = states["day"][meters]
        split = candidates.later_split(self.windows, meters, plan, day)
        fleet, spans = self.windows.cut(meters, split.first, split.stop)
        is_train = spans < fleet.by_span(split.middle)
        accepted = self.accepted[spans]
        training = as_accepted(fleet._replace(train=fleet.train & is_train), accepted, plan.model)
        models, predicted = candidates.fit(training, plan.model)
        new = Errors.of(fleet, predicted, fleet.train & ~is_train)

        current = self.checkpoints.models(meters)
        lead = self.windows.ending(meters, day - plan.test_days - LEAD_DAYS)
        recent, spans = self.windows.cut(meters, np.minimum(lead, split.middle), split.stop)
        old = Errors.of(recent, current.predict(recent), recent.train & (spans >= recent.by_span(split.middle)))
        better = (2 * new.days >= plan.test_days) & (new.squares <= old.squares) if plan.window == "guarded" else True
        adopted = models.fitted & np.where(current.fitted, better, models.scores["days"] >= _NEWCOMER_DAYS)

        latest = self.accepted[split.stop - 1]
        tests, since = states["tests"][meters], since_accepted(training, accepted, latest)
        if plan.window == "guarded":  # A model that has seen only a few days of an accepted change would misjudge it.
            is_pending = (tests["accepted_share"] > 0) & (tests["is_learnt"] == 0)
            adopted &= ~is_pending | (sum_by_meter(since, fleet.span_offsets) > 0)
        is_new_normal = training.train & (accepted == fleet.by_span(latest))
        days, mean = np.maximum(new.days, 1), current.scores["magnitude"]
        relative_use = np.abs(old.predicted) / days / np.where(mean > 0, mean, np.inf)
        added = hand_to_models(tests, relative_use, adopted & (sum_by_meter(is_new_normal, fleet.span_offsets) > 0))
        sequential.carry_over(tests, added + adopted * (old.predicted - new.predicted) / days)
        mark_learnt(tests, training, since, adopted)
        tests[~current.fitted] = sequential.start(training, models)[~current.fitted]
        states["tests"][meters] = tests
        self._adopt(meters, models, adopted, new.cv_rmse, old.cv_rmse)

    def _is_due(self, meters: Integers) -> Flags:
        """Those with a reading since the last time and, where training is guarded, no alert open or brewing."""
        states, plan = self.checkpoints.states, self.plan
        day, tests = states["day"][meters], states["tests"]
        read = self.windows.ending(meters, day) > self.windows.ending(meters, day - plan.step_days)
        no_alert = (tests["change"]["kind"][meters] == NONE) & (tests["stuck"]["kind"][meters] == NONE)
        no_alert &= ~sequential.is_drifting(tests[meters], states["scores"]["magnitude"][meters], plan.alarm)
        if self.windows.fleet.is_hourly:
            no_alert &= states["schedule"]["change"]["kind"][meters] == NONE
        return np.asarray(read & (no_alert if plan.window == "guarded" else plan.window != "static"))

    def _adopt(self, meters: Integers, models: Baselines, adopted: Flags, test: Floats, previous: Floats) -> None:
        meters, models = meters[adopted], models.take(np.flatnonzero(adopted))
        # A straight line goes below zero in summer, where a reading of zero would then look like a rise.
        models.scores["floor"] = np.where(self.exports[meters], -np.inf, 0.0)
        self.checkpoints.set_models(meters, models)
        # Only the reading and the scores are kept of past models.
        summary = Baselines(models.name, models.signatures, None, models.scores)
        day = self.checkpoints.states["day"][meters]
        self.adoptions.append(Adoption(meters, day, summary, test[adopted], previous[adopted]))
