"""The default model: a penalised sum of smooth terms in temperature, weekday, season and time.

    E(d) = mean · Σⱼ xⱼ(d)·βⱼ,    β minimises Σᵢ wᵢ·(yᵢ − xᵢ·β)² + βᵀPβ

E is a day's use [kWh/day], and y each training span's use per day over its mean. The curves are linear B-splines with
penalties on differences of their coefficients: the P-splines of Eilers and Marx (1996, Statistical Science 11, 89-121).
The choice of terms x (`terms`), the penalty P (`penalties`) and the weights w (`fitting`) are our own.
"""

import numpy as np

from heatprint.core.threads import over_meters
from heatprint.models.auto.fitting import fit_meter
from heatprint.models.auto.settings import BILLS, DAILY, Settings, steady
from heatprint.models.auto.terms import MODEL, design, weekday_of
from heatprint.models.compiled import Floats, Records, kernel
from heatprint.models.layout import (
    Fit,
    Fleet,
    empty_fit,
    meter_of,
    store_held_out,
    sum_by_meter,
    sum_over_spans,
    training_of,
)
from heatprint.models.least_squares import multiply
from heatprint.models.recurring_days import DayKeys, day_keys

__all__ = ["MODEL", "fit", "fit_steady", "predict"]


def fit(fleet: Fleet, daily: Settings = DAILY, bills: Settings = BILLS) -> Fit:
    """Fit each meter that has training spans, of which it needs at least four."""
    result = empty_fit(fleet, MODEL)
    over_meters(_fit, fleet.size, fleet, daily, bills, _day_keys_of(fleet), result)
    return result


def fit_steady(fleet: Fleet, floors: Floats) -> Fit:
    """The building as it was over all of training: a period that repeats training's weather gets training's total."""
    result = fit(fleet, steady(DAILY), steady(BILLS))
    # Least squares has no bias, but a floor at zero would add some.
    used, expected = (
        sum_by_meter(np.where(fleet.train, energy, 0.0), fleet.span_offsets)
        for energy in (fleet.energy, predict(fleet, result.models, floors))
    )
    result.models["mean"] *= np.divide(used, expected, out=np.ones(fleet.size), where=(floors == 0) & (expected > 0))
    return result


def predict(fleet: Fleet, models: Records, floors: Floats) -> Floats:
    """Each span's use [kWh], with no day below its meter's floor. NaN where the model or an input is missing."""
    predicted = np.full(len(fleet.start), np.nan)
    over_meters(_predict, fleet.size, fleet, models, floors, _day_keys_of(fleet), predicted)
    return predicted


def _day_keys_of(fleet: Fleet) -> DayKeys:
    counts = np.diff(fleet.day_offsets)
    first, stop = fleet.first_day[counts > 0], (fleet.first_day + counts)[counts > 0]
    return day_keys(int(first.min()), int(stop.max())) if len(first) else day_keys(0, 0)


@kernel
def _fit(first: int, stop: int, fleet: Fleet, daily: Settings, bills: Settings, keys: DayKeys, result: Fit) -> None:
    for index in range(first, stop):
        meter = meter_of(fleet, index)
        training = training_of(meter)
        if training.days:
            settings = daily if training.days == len(training.use) else bills
            predictions, parameters, drift_sd = fit_meter(meter, training, settings, keys, result.models[index])
            result.parameters[index], result.drift_sd[index] = parameters, drift_sd
            store_held_out(result, fleet, index, training, predictions)


@kernel
def _predict(first: int, stop: int, fleet: Fleet, models: Records, floors: Floats, keys: DayKeys, out: Floats) -> None:
    for index in range(first, stop):
        meter, model = meter_of(fleet, index), models[index]
        if model.level_knots == 0:
            continue
        rows, scales = design(meter, model, keys, np.arange(len(meter.temperature)))
        daily = multiply(rows, model.coefficients.copy())
        for day in range(len(daily)):
            number = meter.first_day + day
            if not model.first_day <= number <= model.last_day:
                at = number - keys.first_day
                steps = model.recurring_by_date[keys.date_key[at]] + model.recurring_by_weekday[keys.weekday_key[at]]
                recurring_day_effect = steps * model.recurring_day_unit * scales[day]
                daily[day] += recurring_day_effect * (1 - model.rest[weekday_of(meter, model, day)])
            daily[day] *= model.mean
        sum_over_spans(meter, daily, floors[index], out[fleet.span_offsets[index] : fleet.span_offsets[index + 1]])
