"""What a home's hours show that its days do not: how late the weather arrives indoors, and how fast it cools."""

import numpy as np

from heatprint.models.compiled import Flags, Floats, kernel
from heatprint.models.homes.hours import smoothed
from heatprint.models.homes.record import Facts, Series
from heatprint.models.homes.regression import inverse_of

TERMS = (
    "outdoor_2h",
    "outdoor_8h",
    "outdoor_30h",
    "storage_1h",
    "storage_4h",
    "storage_16h",
    "storage_now",
    "sun_now",
    "sun_2h",
    "sun_8h",
    "wind",
    "wind_and_sun",
    "free_heat",
)
_NIGHT = (np.arange(24) >= 22) | (np.arange(24) < 6)
_LEAST_NIGHT_HOURS = 6
_LEAST_HOURS = 480


@kernel
def _over_three_hours(columns: Floats) -> Floats:
    """Running sums, in which it no longer matters just when a cycle began. An hour with any gap becomes all zeros."""
    out = np.zeros((columns.shape[1], columns.shape[0]))
    for hour in range(1, len(out) - 1):
        total = 0.0
        for index in range(len(columns)):
            out[hour, index] = columns[index, hour - 1] + columns[index, hour] + columns[index, hour + 1]
            total += out[hour, index]
        if total != total:
            out[hour] = 0.0
    return out


def responses(hours: Series, heating_days: Flags | None, cooling_days: Flags | None) -> Facts:
    """The weight of each of `TERMS` in the duty, as a multiple of that of the indoor-outdoor difference.

    Windows and leaks pass the weather at once, a light roof within hours and walls later, and the sun falls mostly on
    the roof. So the weights of these lags tell the parts of the envelope apart. There is a fit for heating days, one
    for cooling days, and one for all hours, in which cooling is one more term.
    """
    sun = smoothed(hours.sun, 2.0)
    columns = [
        hours.difference,
        *(smoothed(hours.outdoor, lag) - hours.outdoor for lag in (2.0, 8.0, 30.0)),
        *(hours.indoor - smoothed(hours.indoor, lag) for lag in (1.0, 4.0, 16.0)),
        hours.storing,
        hours.sun,
        sun,
        smoothed(hours.sun, 8.0),
        hours.difference * hours.wind,
        sun * hours.wind,
        np.ones(len(sun)),
        np.zeros(len(sun)) if cooling_days is None else -hours.cooling,
        np.zeros(len(sun)) if heating_days is None else hours.heating,
    ]
    rows, count = _over_three_hours(np.array(columns)), len(TERMS) + 1
    fits = [("heating", heating_days, count, count + 1), ("cooling", cooling_days, count, count)]
    if heating_days is not None and cooling_days is not None:
        fits.append(("joint", np.ones(len(heating_days), bool), count + 1, count + 1))
    facts: Facts = {}
    for name, days, width, target in fits:
        if days is None:
            continue
        part = rows.reshape(len(days), -1)[days].reshape(-1, len(columns))
        gram = part.T @ part
        values = inverse_of(gram[:width, :width]) @ gram[:width, target]
        if gram[count - 1, count - 1] >= 9 * _LEAST_HOURS and values[0] > 0:
            terms = zip(TERMS, values[1:count] / values[0], strict=True)
            facts |= {f"{name}_hourly_{term}": value for term, value in terms if value}
            facts[f"{name}_hourly_slope"] = values[0]
            if name == "joint":
                facts["cooling_over_heating"] = -values[count]
    return facts


def night_decay(hours: Series, free_heat: float) -> Facts:
    """The time constant τ in dT/dt = −(indoor − outdoor − free heat) / τ, on nights with the equipment off. [h]

    The hours before and after must be idle too, which leaves out the quick fall of the air after a cycle.
    """
    running = hours.heating + np.nan_to_num(hours.cooling) + hours.auxiliary
    driving = hours.difference - free_heat
    still = (running + np.roll(running, 1) + np.roll(running, -1) == 0) & (driving > 3) & np.isfinite(hours.storing)
    rows = np.flatnonzero(still & np.tile(_NIGHT, len(still) // 24))
    night = np.unique((rows + 12) // 24, return_inverse=True)[1]
    drives, falls = (np.bincount(night, values[rows]) for values in (driving, -hours.storing))
    if len(rows) < _LEAST_NIGHT_HOURS or len(drives) < 3 or falls.sum() <= 0:
        return {}
    rate = falls.sum() / drives.sum()
    scatter = np.sqrt(((falls - rate * drives) ** 2).sum() * len(drives) / (len(drives) - 1)) / falls.sum()
    spread = float(np.linalg.norm([scatter, 2.0 / driving[rows].mean(), 0.1]))  # Free heat is known to about 2 K.
    return {"time_constant": float(1 / rate), "time_constant_spread": spread} if spread < 0.6 else {}


def setpoints(hourly: Floats, days_in_use: Flags) -> Facts:
    """The usual setpoint, and how far apart the highest and lowest hours of a usual day are."""
    days = hourly.reshape(-1, 24)[days_in_use]
    days = days[np.isfinite(days.sum(axis=1))]
    if not len(days):
        return {}
    profile = days.mean(axis=0)
    return {"setpoint": float(profile.mean()), "setback": float(np.ptp(profile))}
