"""A fuel's bills, split between the equipment and everything else, such as hot water."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from heatprint.models.compiled import Floats
from heatprint.models.homes.record import YEAR_DAYS, Facts, Record, Spans
from heatprint.models.homes.regression import fit_with_priors

UNKNOWN = (0.0, 100.0)  # A prior that says nothing of a power. [kW]
_LEAST_SHARE = 0.3  # Of a bill's days, for which run time must be logged or follow from the weather.


@dataclass(frozen=True)
class BaseUse:
    """What is assumed of a fuel's other uses."""

    power: float
    """Where no summer bill shows it. [kW]"""
    winter_rise: float
    """How much higher it is in mid-winter than on average: the mains are colder, and the lights are on for longer."""
    daily_scatter: float


@dataclass(frozen=True)
class Use:
    """One piece of equipment."""

    duty: Floats
    """By day, with the signature's value where the log has a gap."""
    logged: Floats
    """By day: 1 where the duty was logged, and else 0."""
    prior: tuple[float, float] = UNKNOWN
    """Its power and the error of that. [kW]"""


def split(record: Record, spans: Spans, uses: Mapping[str, Use], base: BaseUse) -> Facts:
    """The power of each use, from `bill = base × (1 + rise × season) + Σ power × duty`. [kW]

    A bill counts for less as more of its run time is filled in, and for far less where days have no weather either.
    """
    means = [record.over(spans, use.duty) for use in uses.values()]
    known = np.min([share for _, share in means], axis=0)
    logged = np.min([np.nan_to_num(record.over(spans, use.logged)[0]) for use in uses.values()], axis=0)
    inside = record.over(spans, np.ones(len(record.season)))[1]
    if not (kept := known >= _LEAST_SHARE).any():
        return {}
    floor = lowest(spans)
    level = max(base.power if np.isnan(floor) else floor, 0.05)
    x = np.column_stack([np.ones(len(known)), record.over(spans, record.season)[0], *(mean for mean, _ in means)])[kept]
    y, days = spans.power[kept], spans.days[kept]
    doubt = np.sqrt(
        0.015**2 + 0.05**2 / days + (0.08 * (1 - logged * inside)[kept]) ** 2 + (0.4 * (1 - known[kept])) ** 2
    )
    noise = np.hypot(level * np.sqrt(0.045**2 + base.daily_scatter**2 / days), doubt * np.maximum(y - level, 0))
    priors = [(level, 0.5 * level), (base.winter_rise * level, 0.6 * base.winter_rise * level)]
    found = fit_with_priors(x, y, noise, *np.transpose([*priors, *(use.prior for use in uses.values())]))
    facts: Facts = {"base": float(found.values[0]), "bills": int(kept.sum())}
    facts["mismatch"] = float(np.abs(y - x @ found.values) @ days / max(y @ days, 1e-9)) if days.mean() > 7 else 0.0
    for index, name in enumerate(uses, 2):
        facts |= {name: float(found.values[index]), f"{name}_error": found.error(index)}
    return facts


def lowest(spans: Spans) -> float:
    """The mean power of the lowest sixth of the days, if the bills must include a summer. [kW]"""
    if spans.days.sum() < 290:
        return np.nan
    order = np.argsort(spans.power, kind="stable")
    low = order[: np.searchsorted(np.cumsum(spans.days[order]), spans.days.sum() / 6) + 1]
    return float(np.average(spans.power[low], weights=spans.days[low]))


def yearly_total(spans: Spans) -> float:
    """A year's energy, with each day of the year counted once, if the bills cover one. [kWh]"""
    days = np.repeat(spans.start - np.cumsum(spans.days) + spans.days, spans.days) + np.arange(spans.days.sum())
    place = (days % 365.25).astype(np.int64).clip(max=364)
    count = np.bincount(place, minlength=365)
    if np.count_nonzero(count) < YEAR_DAYS:
        return np.nan
    sums = np.bincount(place, np.repeat(spans.power, spans.days), minlength=365)
    return float(8760 * (sums[count > 0] / count[count > 0]).mean())


def by_degree_days(record: Record, spans: Spans, sign: int) -> Facts:
    """What bills say with no thermostat: `power = base + slope × degree-days`, at the balance point that fits best."""
    kept = record.over(spans, record.days.outdoor)[1] >= 0.9
    if kept.sum() < 6 or spans.days[kept].sum() < 150:
        return {}
    points = np.arange(8.0, 25.0)
    degrees = np.maximum(sign * (points[:, None] - record.days.outdoor), 0)
    x = np.array([record.over(spans, each)[0] for each in degrees])[:, kept]
    y = spans.power[kept]
    centred = x - x.mean(axis=1, keepdims=True)
    variance = np.maximum((centred**2).sum(axis=1), 1e-9)
    slopes = centred @ y / variance
    best = int(np.argmax(np.where(slopes > 0, slopes**2 * variance, 0)))
    slope = float(slopes[best])
    residual = y - y.mean() - slope * centred[best]
    error = float(np.sqrt(residual @ residual / (len(y) - 3) / variance[best]))
    if not slope > 2 * error:
        return {}
    return {
        "slope": slope,
        "slope_spread": error / slope,
        "balance": float(points[best]),
        "base": float(y.mean() - slope * x[best].mean()),
        "yearly": 24 * slope * record.yearly(degrees[best]),
    }
