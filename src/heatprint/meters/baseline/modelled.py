"""A batch's models and predictions, and what only those can say of readings of zero."""

from typing import NamedTuple

import numpy as np
import polars as pl

from heatprint.core.columns import FLOW, LEAVING
from heatprint.core.periods import Period
from heatprint.meters.training import ZERO_BASELINE
from heatprint.meters.zeros import ZeroAnswers, explained_by_site, fuel_kinds
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats
from heatprint.models.layout import USE, Fleet, sum_by_meter
from heatprint.models.zeros import false_zeros


class Modelled(NamedTuple):
    fleet: Fleet
    models: Baselines
    predicted: Floats
    status: np.ndarray
    doubtful_zeros: Flags


def with_zeros_by_model(run: Modelled, roster: pl.DataFrame, answers: ZeroAnswers) -> Modelled:
    """A loaded model's meters may come without their training readings, against which zeros are held."""
    fleet = run.fleet
    is_unjudged = fleet.by_span(sum_by_meter(fleet.train, fleet.span_offsets) == 0) & ~answers.of(fleet, roster)[0]
    false = is_unjudged & false_zeros(fleet, fuel_kinds(roster), run.predicted)
    return run._replace(fleet=_with_energy(fleet, false, np.nan), doubtful_zeros=run.doubtful_zeros | false)


def with_zero_baselines(run: Modelled, roster: pl.DataFrame, train: Period) -> Modelled:
    """A meter that read zero all through training is expected to go on so, as is export that begins after it."""
    fleet = run.fleet
    is_read = np.isfinite(fleet.energy) & ~fleet.within(train.day_numbers[1], Period().day_numbers[1])
    is_new = np.isin(run.status, ("no_readings", "not_in_model")) & (sum_by_meter(is_read, fleet.span_offsets) == 0)
    is_zero = (run.status == "no_use") | (is_new & roster[FLOW].is_in(LEAVING).fill_null(False).to_numpy())
    return run._replace(
        predicted=np.where(fleet.by_span(is_zero), 0.0, run.predicted),
        status=np.where(is_zero, ZERO_BASELINE, run.status),
    )


def with_zeros_of_sites(run: Modelled, roster: pl.DataFrame) -> Modelled:
    """Zeros after training are real where the site's other meters explain them."""
    later = run.fleet.within(run.models.scores["last_day"] + 1, Period().day_numbers[1]) & np.isfinite(run.predicted)
    real = explained_by_site(run.fleet, roster, run.predicted, run.doubtful_zeros, later)
    return run._replace(fleet=_with_energy(run.fleet, real, 0.0), doubtful_zeros=run.doubtful_zeros & ~real)


def _with_energy(fleet: Fleet, spans: Flags, energy: float) -> Fleet:
    if fleet.is_hourly:
        fleet.hours[spans, USE] = energy
    return fleet._replace(energy=np.where(spans, energy, fleet.energy))
