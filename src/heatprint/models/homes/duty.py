"""How a day's run time follows the weather: the energy signature, with the equipment's power as its unit."""

from dataclasses import dataclass

import numpy as np

from heatprint.models.compiled import Flags, Floats
from heatprint.models.homes.record import Facts, Series
from heatprint.models.homes.regression import fit

LEAST_DAYS = 5
SEASON_DAYS = 25  # Enough to tell sun and wind from temperature.
_IN_USE = 0.02  # Half an hour a day.
_FREE_HEAT, _FREE_HEAT_ERROR = 4.0, 2.5  # Assumed: how far sun, people and appliances warm a home. [K]


@dataclass(frozen=True)
class Signature:
    """duty = slope × (balance − outdoor), with the sign turned for cooling."""

    sign: int
    slope: float
    """[1/K]"""
    spread: float
    balance: float
    """[°C]"""
    balance_error: float
    in_use: Flags
    facts: Facts

    def duty(self, outdoor: Floats) -> Floats:
        return np.asarray(np.clip(self.sign * self.slope * (self.balance - outdoor), 0, 1))


def signature(days: Series, duty: Floats, other: Floats, sign: int) -> Signature | None:
    """Fit the days on which equipment was in use and the `other` hardly was. `sign` is 1 to heat and −1 to cool.

    A short log cannot tell slope from intercept. For heating, the slope is therefore averaged, by precision, with the
    one that an assumed amount of free heat gives.
    """
    in_use = (duty > _IN_USE) & ~(other > 0.15 * duty) & np.isfinite(days.difference + days.storing)
    if (count := int(in_use.sum())) < LEAST_DAYS:
        return None
    columns = [sign * days.difference, np.ones(len(duty)), days.storing]
    if count >= SEASON_DAYS:
        yesterday = np.nan_to_num(np.roll(days.difference, 1) - days.difference)
        columns += [np.nan_to_num(days.sun), np.nan_to_num(days.wind * days.difference), yesterday]
    found = fit(columns, duty, in_use, LEAST_DAYS)
    mean, difference = float(duty[in_use].mean()), float(days.difference[in_use].mean())
    slopes = [] if found is None else [(float(found.values[0]), max(found.error(0), 1e-3 * mean / 20))]
    if sign > 0 and (driving := difference - _FREE_HEAT) > 2 * _FREE_HEAT_ERROR:
        slopes.append((mean / driving, mean / driving * _FREE_HEAT_ERROR / driving))
    if not slopes:
        return None
    weights = np.array([error**-2 for _, error in slopes])
    slope, error = float(weights @ [value for value, _ in slopes] / weights.sum()), float(weights.sum() ** -0.5)
    if not slope > 2 * error:
        return None
    reach = mean / slope
    facts: Facts = {"days": count}
    if found is not None and count >= SEASON_DAYS:
        terms = ("free_heat", "storage", "sun", "wind", "lag")
        facts |= {"daily_slope": slope} | {
            f"daily_{term}": value / slope for term, value in zip(terms, found.values[1:], strict=True) if value
        }
    balance = float(days.outdoor[in_use].mean()) + sign * reach
    return Signature(sign, slope, error / slope, balance, float(np.hypot(reach * error / slope, 0.5)), in_use, facts)


def coldest_days(days: Series, duty: Floats, in_use: Flags) -> Facts:
    """Means over the colder half of the heating days, where free heat matters least."""
    cold = in_use & (days.difference >= np.median(days.difference[in_use]))
    return {
        "cold_duty": float(duty[cold].mean()),
        "cold_difference": float(days.difference[cold].mean()),
        "cold_sun": float(np.nan_to_num(days.sun[cold]).mean()),
        "cold_days": int(cold.sum()),
    }


def setback_saving(below_balance: Floats, time_constant: float, depth: float, hours: float) -> float:
    """Degree-days of heating that a nightly setback avoids, on days that lie so far below the balance point. [K·day]

    The house cools freely, as `1 − exp(−t / τ)`, until it reaches the lower setpoint or the night ends.
    """
    drive = below_balance[below_balance > 0]
    reached = -time_constant * np.log(np.maximum(1 - depth / drive, 1e-9))
    falling = np.minimum(reached, hours)
    kelvin_hours = drive * (falling + time_constant * np.expm1(-falling / time_constant)) + depth * (hours - falling)
    return float(kelvin_hours.sum() / 24)
