"""The days of the week that an equation needs a term for, such as an office's Saturday and Sunday."""

import numpy as np

from heatprint.meters.calendar import WEEKDAYS
from heatprint.models import changepoint
from heatprint.models.compiled import Flags, Records
from heatprint.models.layout import EPOCH_WEEKDAY, Fleet, ranges, sum_by_meter

# A weekday gets a term if it differs from the median one by so many standard errors, and this part of mean use.
# It must have been seen so often. These are our own choices.
_STANDARD_ERRORS, _LEAST_SHARE, _FEWEST = 3.0, 0.02, 4
_WEEK = len(WEEKDAYS)


def distinct_weekdays(fleet: Fleet) -> Flags:
    """By meter and weekday, from the training days' residuals about the energy signature. Bills show none."""
    expected = changepoint.predict(fleet, changepoint.fit(fleet).models, np.full(fleet.size, -np.inf))
    is_day = fleet.train & (fleet.length == 1) & np.isfinite(expected)
    cell = (fleet.by_span(_WEEK * np.arange(fleet.size)) + (fleet.span_day() + EPOCH_WEEKDAY) % _WEEK)[is_day]
    residual = (fleet.energy - expected)[is_day]
    counts, sums, squares = (
        np.bincount(cell, weights, _WEEK * fleet.size).reshape(-1, _WEEK) for weights in (None, residual, residual**2)
    )
    days, means = counts.sum(axis=1).clip(1)[:, None], sums / counts.clip(1)
    variance = (squares - sums * means).sum(axis=1).clip(0)[:, None] / days
    mean_use = sum_by_meter(np.where(is_day, np.abs(fleet.energy), 0), fleet.span_offsets)[:, None] / days
    least = np.maximum(_STANDARD_ERRORS * np.sqrt(2 * variance / counts.clip(1)), _LEAST_SHARE * mean_use)
    difference = np.abs(means - np.median(means, axis=1, keepdims=True))
    return np.asarray((difference > least) & (counts.min(axis=1, keepdims=True) >= _FEWEST))


def weekdays_with_terms(scores: Records, first_column: int) -> Flags:
    """The same of models that were fitted with the weekdays as drivers, from that column on."""
    return np.asarray(scores["driver_highest"][:, first_column : first_column + _WEEK] > 0)


def with_day_types(fleet: Fleet, distinct: Flags) -> Fleet:
    """With a driver for each weekday, which stays zero for a meter on which it is not `distinct`."""
    days = np.diff(fleet.day_offsets)
    weekday = (ranges(fleet.first_day, days) + EPOCH_WEEKDAY) % _WEEK
    marks = (weekday[:, None] == np.arange(_WEEK)) & np.repeat(distinct, days, axis=0)
    return fleet._replace(drivers=np.hstack([fleet.drivers, marks]))
