"""What is believed of a wall before its flux is seen, and a log laid out for the fit."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from heatprint.models.compiled import Floats
from heatprint.models.walls.posterior import CAPACITY, DAYS, PAST, RESISTANCE, SUN, SUN_HOUR, SURFACE, Problem
from heatprint.models.walls.ratios import INSIDE_RESISTANCE, OUTSIDE_RESISTANCE

# Typical resistances [m²·K/W] and capacities [kJ/(m²·K)] of four layers, from the inside. Each is only a centre.
CONSTRUCTIONS: Final = {
    "solid masonry": ((0.03, 0.15, 0.15, 0.15), (18, 170, 170, 170)),
    "mass inside the insulation": ((0.03, 0.2, 2.5, 0.03), (18, 330, 5, 18)),
    "mass on both sides of the insulation": ((0.03, 0.3, 1.2, 0.13), (18, 120, 2, 150)),
    "mass outside the insulation": ((0.06, 2.5, 0.1, 0.1), (11, 3, 200, 200)),
    "light frame": ((0.06, 1.8, 1.8, 0.15), (11, 5, 5, 22)),
    "glazing": ((0.005, 0.1, 0.1, 0.005), (8, 0.2, 0.2, 8)),
}
_LAYER_SPREAD = 0.7  # Of a logarithm: a factor of 4 either way is two standard deviations.
_SUN_PER_RANGE = 0.04  # The day's mean sol-air rise, per kelvin of the day's range of outdoor temperature.
_SUN_PER_IRRADIANCE = 0.012  # Half of absorptance 0.6 × 0.04 m²·K/W: the sensor may not face as the wall does.
_PAST_SPREAD = (2.2, 2.5, 2.5, 2.3, 0.4, 0.4, 0.4)  # [K]
_MOST_BLOCKS = 15


@dataclass(frozen=True)
class Series:
    """A log at even steps that divide a day. Temperatures are whole; flux is NaN where it was not measured."""

    flux: Floats
    indoor: Floats
    outdoor: Floats
    step: float
    """[h]"""
    first_hour: float = 0.0
    """The time of day of the first sample."""
    solar: Floats | None = None
    surface: bool = False
    """Whether the temperatures are of the wall's faces."""
    shaded: bool = False
    """Whether no sun reaches the wall, beyond what the outdoor sensor takes in."""

    @property
    def day(self) -> int:
        return round(24 / self.step)


def _with_day_before(values: Floats, day: int) -> Floats:
    """The first day, less its trend, stands in for the day before."""
    first = values[np.minimum(np.arange(day + 1), len(values) - 1)]
    return np.concatenate([first[:day] - (first[day] - first[0]) * np.arange(day) / day, values])


def _solar_hours(series: Series) -> Floats:
    """Each sample's time of day: by the clock, unless the outdoor air's daily swing shows that to be far out."""
    hours = series.first_hour + series.step * np.arange(-series.day, len(series.flux))
    whole = (len(series.flux) - 1) // series.day * series.day
    if whole < 2 * series.day or series.step > 3:
        return hours
    level = series.outdoor[:whole] - (series.outdoor[whole] - series.outdoor[0]) * np.arange(whole) / whole
    swing = 2 * np.mean(level * np.exp(1j * np.pi / 12 * (hours[series.day :][:whole] - 15)))  # Warmest at 15:00.
    late = np.angle(swing) * 12 / np.pi
    return hours - late if abs(swing) > 1.5 and abs(late) > 4 else hours


def lay_out(series: Series) -> Problem:
    day, hours = series.day, _solar_hours(series)
    indoor, outdoor = _with_day_before(series.indoor, day), _with_day_before(series.outdoor, day)
    date = (hours // 24 - hours[0] // 24).astype(np.int64)
    clock = np.empty(0)
    if series.surface or series.shaded:
        sun = np.zeros(len(hours))
    elif series.solar is not None:
        sun = _SUN_PER_IRRADIANCE * np.maximum(_with_day_before(series.solar, day), 0)
    elif series.step > 3:
        sun = np.full(len(hours), _SUN_PER_RANGE * 7)  # The log does not show the daily range: 7 K is usual.
    else:
        # Clear days have wide ranges. A day's rise is counted from its low so far, so a cold front is no sun.
        slot = np.arange(len(hours)) + int(hours[0] % 24 / series.step)
        table = np.full((slot[-1] // day + 1, day), np.nan)
        table.flat[slot] = outdoor
        rise = np.nanmax(table - np.fmin.accumulate(table, axis=1), axis=1)
        if len(rise) > 2:
            rise[0], rise[-1] = rise[1], max(rise[-1], rise[-2] * np.isnan(table[-1]).mean())
        sun = _SUN_PER_RANGE * (rise[slot // day] + 1)
        clock = np.concatenate([np.cos(hours * np.pi / 12), np.sin(hours * np.pi / 12)])
    block = date * min(date[-1] + 1, _MOST_BLOCKS) // (date[-1] + 1)
    outside = 0.002 if series.surface else OUTSIDE_RESISTANCE
    return Problem(series.flux, indoor, outdoor, sun, clock, block, float(series.step), outside)


def priors(series: Series, problem: Problem) -> Floats:
    """For each construction, the parameters' means and standard deviations."""
    prior = np.zeros((len(CONSTRUCTIONS), 2, DAYS + problem.block[-1] + 1))
    mean, spread = prior[:, 0], prior[:, 1]
    mean[:, SURFACE], spread[:, SURFACE] = (np.log(0.01), 1.0) if series.surface else (np.log(INSIDE_RESISTANCE), 0.3)
    layers = np.array(list(CONSTRUCTIONS.values()))
    mean[:, RESISTANCE:CAPACITY], mean[:, CAPACITY:SUN_HOUR] = np.log(layers[:, 0]), np.log(layers[:, 1] / 3.6)
    spread[:, RESISTANCE:SUN_HOUR] = _LAYER_SPREAD
    mean[:, SUN_HOUR], spread[:, SUN_HOUR], spread[:, SUN] = 12.0, 2.0, 0.8
    spread[:, PAST:DAYS], spread[:, DAYS:] = _PAST_SPREAD, 0.5 if series.solar is None else 0.2
    # Further back, temperatures are expected nearer the first day's mean, and then nearer the whole log's.
    day = series.day
    for at, values in ((PAST + 1, problem.outdoor), (PAST + 5, problem.indoor)):
        assumed, first, whole = values[:day].mean(), values[day : 2 * day].mean(), values[day:].mean()
        mean[:, at], mean[:, at + 1] = (first - assumed) / 2, (whole - first) / 2
    return prior
