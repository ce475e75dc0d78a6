"""Change-point models: the energy signature as straight segments, at its exact least-squares optimum."""

import numpy as np

from heatprint.core.threads import over_meters
from heatprint.models.changepoint.choice import find_form
from heatprint.models.changepoint.estimates import estimate
from heatprint.models.changepoint.forms import BENT, BOTH, CHOOSE, COOLING, FORMS, HEATING, MODEL, NONE, signature
from heatprint.models.compiled import Floats, Record, Records, kernel
from heatprint.models.layout import (
    Fit,
    Fleet,
    driver_moments,
    empty_fit,
    meter_of,
    store_held_out,
    sum_over_spans,
    training_days,
    training_of,
)

__all__ = ["FORMS", "MODEL", "curve", "doubt_unseen_points", "fit", "predict"]


def fit(fleet: Fleet, form: str | None = None) -> Fit:
    """Fit one of `FORMS`, or each meter's best. A meter whose temperatures allow no such form gets "none"."""
    result = empty_fit(fleet, MODEL)
    over_meters(_fit, fleet.size, fleet, CHOOSE if form is None else FORMS.index(form), result)
    return result


def doubt_unseen_points(fleet: Fleet, models: Records) -> None:
    """Of a form that was asked for, give an infinite error to each change point that the best form lacks."""
    best, form = fit(fleet).models["form"], models["form"]
    for side, own in (("heating", HEATING), ("cooling", COOLING)):
        is_seen = np.isin(best, (own, BENT, BOTH)) | ((form == BENT) & np.isin(best, (HEATING, COOLING)))
        models[f"{side}_point_error"][np.isin(form, (own, BENT, BOTH)) & ~is_seen] = np.inf


def predict(fleet: Fleet, models: Records, floors: Floats) -> Floats:
    """Each span's use [kWh], with no day below its meter's floor. NaN where the model or an input is missing."""
    predicted = np.full(len(fleet.start), np.nan)
    over_meters(_predict, fleet.size, fleet, models, floors, predicted)
    return predicted


def curve(model: Record, temperatures: Floats) -> Floats:
    """One model's daily use at a few temperatures, with drivers at their means. [kWh/day]"""
    return np.array([signature(model, float(temperature)) for temperature in temperatures])


@kernel
def _fit(first: int, stop: int, fleet: Fleet, form: int, result: Fit) -> None:
    for index in range(first, stop):
        meter, model = meter_of(fleet, index), result.models[index]
        training = training_of(meter)
        if not training.days:
            continue
        days, owners = training_days(training)
        for driver in range(meter.drivers.shape[1]):
            model.driver_mean[driver] = driver_moments(meter, days, driver)[0]
        find_form(meter, training, days, owners, form, model)
        if model.form != NONE:
            predictions, result.parameters[index] = estimate(meter, training, days, owners, model)
            store_held_out(result, fleet, index, training, predictions)


@kernel
def _predict(first: int, stop: int, fleet: Fleet, models: Records, floors: Floats, out: Floats) -> None:
    for index in range(first, stop):
        meter, model = meter_of(fleet, index), models[index]
        if model.form == NONE:
            continue
        daily = np.empty(len(meter.temperature))
        for day in range(len(daily)):
            daily[day] = signature(model, meter.temperature[day])
            for driver in range(meter.drivers.shape[1]):
                daily[day] += model.driver_slope[driver] * (meter.drivers[day, driver] - model.driver_mean[driver])
        sum_over_spans(meter, daily, floors[index], out[fleet.span_offsets[index] : fleet.span_offsets[index + 1]])
