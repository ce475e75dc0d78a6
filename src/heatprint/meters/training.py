"""Choosing what each meter is trained on, or giving the reason why it cannot be."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from heatprint.core.errors import InputError
from heatprint.core.models import Model
from heatprint.core.periods import Period
from heatprint.meters.assembly import Assembly
from heatprint.meters.screening.outcome import UNCLEAR_SCALE
from heatprint.meters.zeros import ZeroAnswers, fuel_kinds
from heatprint.models.changepoint.forms import FORMS, PARAMETERS
from heatprint.models.compiled import Flags
from heatprint.models.hourly.training import has_hours
from heatprint.models.layout import FEWEST_BILLS, FEWEST_DAYS, USE, Fleet, sum_by_meter
from heatprint.models.zeros import false_zeros

OK = "ok"
ZERO_BASELINE = "zero_baseline"
"""The status of a meter that is expected to use nothing, for savings: it came with the measure."""
_SPARE_ROWS = 2  # Beyond a model's parameters.


@dataclass(frozen=True)
class Selection:
    fleet: Fleet
    """With false zeros blanked, and `train` marking the spans to learn from."""
    counts: pl.DataFrame
    """For each meter, its status and what was left out."""
    outliers: Flags
    doubtful_zeros: Flags
    """The false zeros of which the user has said nothing."""


def select(
    assembly: Assembly,
    period: Period,
    model: Model,
    *,
    trim: bool,
    zeros: ZeroAnswers = ZeroAnswers(),  # noqa: B008 (it is frozen)
) -> Selection:
    """The usable spans that lie wholly in the period, less false zeros and, if `trim`, outliers."""
    fleet, offsets = assembly.fleet, assembly.fleet.span_offsets
    inside = fleet.within(*period.day_numbers)
    fleet = fleet._replace(train=fleet.train & inside)
    real, missing = zeros.of(fleet, assembly.roster)
    doubtful = false_zeros(fleet, fuel_kinds(assembly.roster)) & ~real & ~missing
    false = doubtful | missing
    if real.any():
        fleet = fleet._replace(energy=np.where(real, 0.0, fleet.energy))
        if fleet.is_hourly:
            fleet.hours[real, USE] = 0.0
    if false.any():
        fleet = fleet._replace(energy=np.where(false, np.nan, fleet.energy), train=fleet.train & ~false)
    coarse = np.zeros(fleet.size, np.bool_)
    if fleet.is_hourly:
        fleet.hours[false, USE], hourly = np.nan, fleet.train & has_hours(fleet)
        coarse = sum_by_meter(hourly, offsets) < np.minimum(sum_by_meter(fleet.train, offsets), 1)
        fleet = fleet._replace(train=hourly)
    outliers = _beyond_two_sigma(fleet) if trim else np.zeros_like(false)
    train = fleet.train & ~outliers

    rows = sum_by_meter(train, offsets)
    status = np.select(
        [
            assembly.counts["too_long"].to_numpy(),
            assembly.counts["is_unclear"].to_numpy(),
            assembly.counts["sparse"].to_numpy() > 0,
            sum_by_meter(np.isfinite(fleet.energy) & inside, offsets) == 0,
            coarse,
            rows == 0,
            rows < fewest_rows(fleet, model),
            sum_by_meter(train & (fleet.energy != 0), offsets) == 0,
        ],
        [
            "history_too_long",
            UNCLEAR_SCALE,
            "sparse_readings",
            "no_readings",
            "not_hourly",
            "no_weather",
            "too_few_readings",
            "no_use",
        ],
        OK,
    )
    counts = {
        "status": status,
        "usable": rows,
        "false_zeros": sum_by_meter(false, offsets),
        "true_zeros": sum_by_meter(train & (fleet.energy == 0), offsets),
        "outliers": sum_by_meter(outliers, offsets),
    }
    fleet = fleet._replace(train=train & fleet.by_span(status == OK))
    return Selection(fleet, pl.DataFrame(counts), outliers, doubtful)


def not_hourly() -> InputError:
    why = "An hourly model needs readings of an hour or less, and these are further apart."
    return InputError(why, code="no_usable_data")


def fewest_rows(fleet: Fleet, model: Model) -> int:
    """The training spans that a model needs."""
    parameters = (PARAMETERS[FORMS.index(str(model))] if model in FORMS else 1) + fleet.drivers.shape[1]
    return max(FEWEST_BILLS if fleet.length.max(initial=1) > 1 else FEWEST_DAYS, parameters + _SPARE_ROWS)


def _beyond_two_sigma(fleet: Fleet) -> Flags:
    """Daily use outside its mean ± 2 sample standard deviations, which Bezyan and Zmeureanu (2020) trim."""
    use = np.where(fleet.train, fleet.energy / fleet.length, 0.0)
    rows = sum_by_meter(fleet.train, fleet.span_offsets)
    deviation = (use - fleet.by_span(sum_by_meter(use, fleet.span_offsets) / np.maximum(rows, 1))) * fleet.train
    variance = sum_by_meter(deviation**2, fleet.span_offsets) / np.maximum(rows - 1, 1)
    return np.asarray(np.abs(deviation) > 2 * fleet.by_span(np.sqrt(variance)) + 1e-12 * np.abs(use))
