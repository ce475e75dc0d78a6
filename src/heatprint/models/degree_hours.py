"""Daily use that follows the hours' temperatures, and not only their mean: degree hours in place of degree days.

A day with the mean T and the standard deviation s of its hourly temperatures is taken as a sine wave, whose parts of
equal length have the temperatures T + s·z. The change-point search runs over those parts as it does over a bill's days.
Where that fits clearly better, the parts' degree days become two drivers of `auto`. The method is our own.
"""

import numpy as np

from heatprint.models import changepoint
from heatprint.models.changepoint.forms import BENT, BOTH, COOLING, HEATING
from heatprint.models.compiled import Floats, Records
from heatprint.models.layout import MOST_DRIVERS, NO_SWING, Fleet, sum_by_meter

_PARTS = 6
_SINE = np.sqrt(2) * np.cos(np.pi * (np.arange(_PARTS) + 0.5) / _PARTS)  # z, with a standard deviation of 1.
_DECIMALS = 1  # The search takes longer with each distinct temperature.
_LEAST_SWING = 0.5  # [K]
_BETTER = 0.97  # Degree hours must leave under this part of the degree days' squared error.
SIDES = 2  # The drivers that are added.


def usual_swing(fleet: Fleet) -> Floats:
    """Each meter's mean over its training days, or 0 where degree hours cannot be told from degree days. [K]"""
    if not len(fleet.swing) or fleet.drivers.shape[1] + SIDES > MOST_DRIVERS or fleet.length.max(initial=1) > 1:
        return np.zeros(fleet.size)
    swing = np.nan_to_num(fleet.span_means(fleet.swing)) * fleet.train
    mean = sum_by_meter(swing, fleet.span_offsets) / sum_by_meter(fleet.train, fleet.span_offsets).clip(1)
    return np.where(mean > _LEAST_SWING, mean, 0.0)


def fit(fleet: Fleet, by_days: Records, swing: Floats) -> tuple[Records, Floats]:
    """Each meter's signature, by hours where that fits clearly better than `by_days`, and `swing` for those alone."""
    parts = _in_parts(fleet._replace(train=fleet.train & fleet.by_span(swing > 0)), swing)
    by_hours, no_floor = changepoint.fit(parts).models, np.full(fleet.size, -np.inf)
    hourly_error, daily_error = (
        sum_by_meter(np.where(fleet.train, (fleet.energy - expected) ** 2, 0), fleet.span_offsets)
        for expected in (predict(fleet, by_hours, no_floor, swing), changepoint.predict(fleet, by_days, no_floor))
    )
    follows = np.isin(by_hours["form"], (HEATING, COOLING, BENT, BOTH)) & (hourly_error < _BETTER * daily_error)
    signatures = by_days.copy()
    signatures[follows] = by_hours[follows]
    return signatures, swing * follows


def predict(fleet: Fleet, signatures: Records, floors: Floats, swing: Floats) -> Floats:
    """As `changepoint.predict`. A meter whose usual `swing` is 0 goes by its days' means."""
    return changepoint.predict(_in_parts(fleet, swing), signatures, floors) / _PARTS


def around(temperatures: Floats, swing: Floats | float) -> Floats:
    """The temperatures of each day's parts. [°C]"""
    return np.asarray(temperatures[:, None] + np.multiply.outer(swing, _SINE))


def as_drivers(fleet: Fleet, signatures: Records, swing: Floats) -> Fleet:
    """With two more drivers: each day's heating and cooling degree hours, over 24. [K]"""
    days, parts = np.diff(fleet.day_offsets), _temperatures(fleet, swing)
    columns = (
        (sign * (np.repeat(signatures[f"{side}_point"], days)[:, None] - parts)).clip(0).mean(axis=1)
        * np.repeat(signatures[f"{side}_slope"] != 0, days)
        for side, sign in (("heating", 1), ("cooling", -1))
    )
    return fleet._replace(drivers=np.column_stack([fleet.drivers, *columns]))


def _temperatures(fleet: Fleet, swing: Floats) -> Floats:
    """A day whose hours are not known has its meter's usual swing."""
    usual = np.repeat(swing, np.diff(fleet.day_offsets))
    own = np.where((fleet.swing > 0) & (usual > 0), fleet.swing, usual) if len(fleet.swing) else usual
    parts = around(fleet.temperature, own)
    return np.where(usual[:, None] > 0, parts.round(_DECIMALS), parts)


def _in_parts(fleet: Fleet, swing: Floats) -> Fleet:
    """A fleet whose days are the parts of days, at the same daily rate of use."""
    return fleet._replace(
        day_offsets=fleet.day_offsets * _PARTS,
        temperature=_temperatures(fleet, swing).ravel(),
        closed=fleet.closed.repeat(_PARTS),
        drivers=fleet.drivers.repeat(_PARTS, axis=0),
        start=fleet.start * np.int32(_PARTS),
        length=fleet.length * np.int32(_PARTS),
        energy=fleet.energy * _PARTS,
        swing=NO_SWING,
    )
