"""What a home's hours show that its days do not: how late the weather arrives indoors, and how fast it cools."""

import numpy as np

from heatprint.models.compiled import Flags, Floats, kernel
from heatprint.models.homes.hours import smoothed
from heatprint.models.homes.record import Facts, Series
from heatprint.models.homes.regression import fit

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


@kernel
def _three_hours(values: Floats, out: Floats) -> None:
    """Sums over three hours, in which it no longer matters just when a cycle began."""
    for block in range(len(out)):
        out[block] = values[3 * block] + values[3 * block + 1] + values[3 * block + 2]


def _blocks(columns: list[Floats]) -> Floats:
    out = np.empty((len(columns), len(columns[0]) // 3))
    for values, row in zip(columns, out, strict=True):
        _three_hours(values, row)
    return out


def drivers(hours: Series) -> Floats:
    """The indoor-outdoor difference and each of `TERMS`, by three hours.

    Windows and leaks pass the weather at once, a light roof within hours and walls later, and the sun falls mostly on
    the roof. So the weights of these lags tell the parts of the envelope apart.
    """
    sun = smoothed(hours.sun, 2.0)
    return _blocks(
        [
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
        ]
    )


def response(columns: Floats, duty: Floats, days_in_use: Flags) -> Facts:
    """The weight of each of `drivers` in the duty, as a multiple of the first. Cooling duty is negative."""
    found = fit(columns, _blocks([duty])[0], np.repeat(days_in_use, 8), 160)
    if found is None or not (slope := float(found.values[0])) > 3 * found.error(0):
        return {}
    terms = zip(TERMS, found.values[1:], strict=True)
    return {"hourly_slope": slope} | {f"hourly_{term}": value / slope for term, value in terms if value}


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
