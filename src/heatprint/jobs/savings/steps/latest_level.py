"""The baseline of the building as it was at the end of training, where it had a step or a drift."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from heatprint.core.models import SIGNATURES
from heatprint.jobs.savings.steps.estimates import AT_LATEST_LEVEL, AT_MEAN_LEVEL
from heatprint.jobs.savings.steps.ledger import counted_spans
from heatprint.meters.baseline.fitted import Fitted, MeterModels
from heatprint.models import baselines, totals
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats, Integers, Records
from heatprint.models.layout import NO_HOURS, sum_by_meter
from heatprint.models.windows import meters_of


@dataclass(frozen=True)
class LatestLevel:
    baseline: Fitted
    gain: Floats
    """What each span's baseline gains at that level. [kWh]"""
    meters: Integers
    """The places of those with a step or a drift."""
    models: Baselines | None
    """Theirs at that level, by the day."""

    @classmethod
    def of(cls, baseline: Fitted, to_latest: Floats, *, with_drift: bool) -> Self:
        """By a fit to training with so much more use in each span. Only an interval needs the models' drift."""
        fleet, models, gain = baseline.fleet, baseline.saved.models, np.zeros(len(to_latest))
        if not len(meters := np.flatnonzero(sum_by_meter(to_latest != 0, fleet.span_offsets))):
            return cls(baseline, gain, meters, None)
        some, spans = meters_of(fleet._replace(hours=NO_HOURS), meters)
        name = models.name if models.name in SIGNATURES else "auto"
        mended = some._replace(energy=some.energy + to_latest[spans])
        before = baseline.predicted[spans] if models.own is None else baselines.fit(some, name, for_savings=True)[1]
        latest, after = baselines.fit(mended, name, for_savings=True)
        gain[spans] = np.nan_to_num(after - before)
        if with_drift:
            totals.note_drift(latest.scores, mended)
        return cls(baseline, gain, meters, latest)

    def applied(self, is_applied: Flags) -> MeterModels | None:
        """The models of the meters whose baseline was adjusted to it."""
        if self.models is None:
            return None
        places = np.flatnonzero(is_applied[self.meters])
        return replace(self.baseline.saved.take(self.meters[places]), models=self.models.take(places))

    def scores(self, is_applied: Flags) -> Records:
        """Those of the model that each meter's baseline rests on."""
        scores = self.baseline.saved.models.scores.copy()
        if applied := self.applied(is_applied):
            scores[self.meters[is_applied[self.meters]]] = applied.models.scores
        return scores

    def both_savings(self, saved: pl.Series, is_applied: Flags) -> pl.DataFrame:
        """The saving against training's mean level and against its latest, where those differ."""
        gain = sum_by_meter(self.gain * counted_spans(self.baseline), self.baseline.fleet.span_offsets)
        mean = saved - np.where(gain == 0, np.nan, gain * is_applied)
        return pl.DataFrame({AT_MEAN_LEVEL: mean, AT_LATEST_LEVEL: mean + gain}).fill_nan(None)
