"""A batch's models and predictions, and what only those can say of readings of zero."""

from typing import NamedTuple

import numpy as np
import polars as pl

from heatprint.core.columns import FLOW, LEAVING, SITE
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


def with_zero_baselines(run: Modelled, roster: pl.DataFrame, train: Period, answers: ZeroAnswers) -> Modelled:
    """Export that begins after training has a baseline of zero, and so has a meter that read zero all through it.

    Unless that meter exports, joins others of its site or is vouched for, it may only have been out.
    """
    fleet, leaves = run.fleet, roster[FLOW].is_in(LEAVING).fill_null(False).to_numpy()
    is_early = ~fleet.within(train.day_numbers[1], Period().day_numbers[1])
    read, vouched = (
        sum_by_meter(spans & is_early, fleet.span_offsets)
        for spans in (np.isfinite(fleet.energy), answers.of(fleet, roster)[0])
    )
    is_new = np.isin(run.status, ("no_readings", "not_in_model")) & (read == 0)
    joins = (roster[SITE].is_not_null() & roster[SITE].is_duplicated()).to_numpy()
    is_zero = (is_new & leaves) | ((run.status == "no_use") & (leaves | joins | (vouched > 0)))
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
