"""Any baseline model behind one interface: fit a fleet, then predict any other."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from heatprint.core.models import EQUATIONS, SIGNATURES, TRIALS, Model
from heatprint.core.threads import run_all
from heatprint.models import auto, changepoint, degree_hours
from heatprint.models.compiled import Flags, Floats, Integers, Records
from heatprint.models.hourly import shape, towt
from heatprint.models.hourly.scores import HOUR_SCORES, score_hours
from heatprint.models.layout import Fit, Fleet, sum_by_meter
from heatprint.models.scores import score
from heatprint.models.weekdays import without_weekdays
from heatprint.models.windows import meters_of
lazy from heatprint.models.families import meter_rows


class OwnModel(Protocol):
    """A model that is an object for each meter, where the daily kernels' are records."""

    def predict(self, meter: Fleet, daily: Floats, floor: float) -> Floats:
        """A row for each of the meter's days: its 24 hours, or its total. `daily` is its use by the kernels' model."""


@dataclass(frozen=True)
class Baselines:
    """A fitted model for each meter of a fleet. Records are all zeros for a meter that has none."""

    name: Model
    signatures: Records
    """The change-point model, which for most others is the reading that is shown beside them."""
    auto_models: Records | None
    """None unless the model is `auto`."""
    scores: Records
    own: NDArray[np.object_] | None = None
    """Each meter's `OwnModel` or None, for hourly models and the families."""
    hour_scores: Records | None = None
    swing: Floats | None = None
    """For daily `auto`: the usual swing of a meter that follows degree hours, and 0 for any other. [K]"""

    @property
    def fitted(self) -> Flags:
        return np.asarray(self.scores["rows"] > 0)

    def predict(self, fleet: Fleet) -> Floats:
        """Each span's expected use, for a fleet of the same meters. [kWh]"""
        if self.own is None or (self.name in SIGNATURES and not fleet.is_hourly):
            return self._by_kernel(fleet)
        return fleet.span_means(self.predict_days(fleet).sum(axis=1)) * fleet.length

    def predict_days(self, fleet: Fleet) -> Floats:
        """By the meters' own models, a row for each day: its hours, or its total. [kWh]"""
        daily = self._by_kernel(fleet.by_day())
        out = np.full((len(daily), 24 if fleet.is_hourly else 1), np.nan)

        def predict(index: int) -> None:
            days = slice(*fleet.day_offsets[index : index + 2])
            if self.own is not None and self.own[index] and days.stop > days.start:
                out[days] = self.own[index].predict(
                    fleet.part(index, index + 1), daily[days], self.scores["floor"][index]
                )

        run_all(predict, range(fleet.size))
        return out

    def predict_signature(self, fleet: Fleet) -> Floats:
        if self.swing is not None and self.swing.any():
            return degree_hours.predict(fleet, self.signatures, self.scores["floor"].copy(), self.swing)
        return changepoint.predict(fleet, self.signatures, self.scores["floor"].copy())

    def take(self, meters: Integers) -> Self:
        """Some of the meters, in a new order. -1 stands for one without a model."""

        def pick(records: Records) -> Records:
            picked = records[meters]
            picked[meters < 0] = None if records.dtype == object else np.zeros((), records.dtype)
            return picked

        parts: dict[str, Any] = {name: pick(part) for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, **parts)

    def _by_kernel(self, fleet: Fleet) -> Floats:
        if self.auto_models is None:
            return self.predict_signature(fleet)
        return _predict_auto(fleet, self.auto_models, self.signatures, self.swing, self.scores["floor"].copy())


def fit(fleet: Fleet, name: Model, *, for_savings: bool = False, trials: int = TRIALS) -> tuple[Baselines, Floats]:
    """Fit the named model to each meter's training spans. Also gives every span's prediction, which scoring needs.

    No model predicts negative use for a meter that showed none in training, unless it is a form asked for by name,
    which is its equation and nothing else. A model `for_savings` reproduces its training total: `auto` keeps one level,
    and plain least squares has no floor. `trials` is how many settings of a family are tried.
    """
    form = str(name) if name in changepoint.FORMS else None
    exports = sum_by_meter(fleet.train & (fleet.energy < 0), fleet.span_offsets) > 0
    if fleet.is_hourly:  # Panels may export at noon on days that are imports as a whole.
        exports |= sum_by_meter(fleet.train & fleet.exports_by_hour(), fleet.span_offsets) > 0
    is_bare = form is not None or (for_savings and name in (*EQUATIONS, "towt"))
    floors = np.where(exports | is_bare, -np.inf, 0.0)
    levelled = fleet if name in EQUATIONS else without_weekdays(fleet)
    result = changepoint.fit(levelled, form)
    signatures, auto_models, swing = result.models, None, None
    if name == "auto":
        if (swing := degree_hours.usual_swing(fleet)).any():
            signatures, swing = degree_hours.fit(levelled, signatures, swing)
        result = _fit_auto(fleet, signatures, swing, floors if for_savings else None)
        predicted = _predict_auto(fleet, auto_models := result.models, signatures, swing, floors)
    else:
        predicted = changepoint.predict(fleet, signatures, floors)
    models = Baselines(name, signatures, auto_models, score(fleet, result, predicted, floors), swing=swing)
    if fleet.is_hourly or name not in SIGNATURES:
        return _with_own_models(models, fleet, result, trials)
    return models, predicted


def _fit_auto(fleet: Fleet, signatures: Records, swing: Floats, steady_floors: Floats | None) -> Fit:
    """The meters that follow degree hours are fitted apart, as they have two more drivers."""

    def fit_of(some: Fleet, meters: Integers | slice) -> Fit:
        return auto.fit(some) if steady_floors is None else auto.fit_steady(some, steady_floors[meters])

    if not len(meters := np.flatnonzero(swing)):
        return fit_of(fleet, slice(None))
    result = fit_of(fleet._replace(train=fleet.train & fleet.by_span(swing == 0)), slice(None))
    some, spans = meters_of(fleet, meters)
    own = fit_of(degree_hours.as_drivers(some, signatures[meters], swing[meters]), meters)
    result.models[meters], result.held_out[spans] = own.models, own.held_out
    result.parameters[meters], result.drift_sd[meters] = own.parameters, own.drift_sd
    return result


def _predict_auto(fleet: Fleet, models: Records, signatures: Records, swing: Floats | None, floors: Floats) -> Floats:
    predicted = auto.predict(fleet, models, floors)
    if swing is not None and len(meters := np.flatnonzero(swing)):
        some, spans = meters_of(fleet, meters)
        some = degree_hours.as_drivers(some, signatures[meters], swing[meters])
        predicted[spans] = auto.predict(some, models[meters], floors[meters])
    return predicted


def _with_own_models(models: Baselines, fleet: Fleet, result: Fit, trials: int) -> tuple[Baselines, Floats]:
    """Fit each meter's own model after the kernels' one, whose `result` then takes its held-out predictions."""
    daily, floors = models.predict(fleet.by_day()), models.scores["floor"].copy()
    own, hour_scores = np.full(fleet.size, None), np.zeros(fleet.size, HOUR_SCORES)
    predicted = np.full(len(fleet.start), np.nan)

    def fit_one(index: int) -> None:
        meter, floor = fleet.part(index, index + 1), floors[index]
        days, spans = (slice(*offsets[index : index + 2]) for offsets in (fleet.day_offsets, fleet.span_offsets))
        out_of_fold = result.held_out[spans]
        found: tuple[OwnModel, Floats] | None
        if models.name in SIGNATURES:
            found = shape.fit(meter, daily[days], out_of_fold[meter.train].clip(floor), floor)
        elif models.name == "towt":
            found = fitted = towt.fit(meter, floor)
            result.parameters[index] = fitted[0].parameters
        else:
            found = meter_rows.fit(meter, models.name, trials, floor)
            result.parameters[index] = found is not None  # Those of a family cannot be counted.
        if found:
            own[index], held_out = found
            by_day = own[index].predict(meter, daily[days], floor)
            out_of_fold[meter.train] = held_out.sum(axis=1) * meter.length[meter.train]
            predicted[spans] = meter.span_means(by_day.sum(axis=1)) * meter.length
            if fleet.is_hourly:
                score_hours(meter, by_day[meter.start[meter.train]], held_out, hour_scores[index])

    run_all(fit_one, np.flatnonzero(models.fitted).tolist())
    scores = score(fleet, result, predicted, floors)
    return replace(models, scores=scores, own=own, hour_scores=hour_scores if fleet.is_hourly else None), predicted
