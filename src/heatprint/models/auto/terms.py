"""The terms of the default model: what it stores of a meter, and the row of the design matrix for a day.

Curves are piecewise linear between knots, so a day touches two coefficients of each. Use is counted in units of the
meter's mean. Everything that a prediction depends on is in `MODEL` or is a constant of this file and
`recurring_days`: changing one of those changes the format of saved models. The terms and constants are our own choice.
"""

import numpy as np

from heatprint.models.compiled import Floats, Integers, Record, kernel
from heatprint.models.layout import EPOCH_WEEKDAY, MOST_DRIVERS, SOLSTICE, YEAR, Meter
from heatprint.models.least_squares import Rows
from heatprint.models.recurring_days import DATE_KEYS, NO_FESTIVAL, WEEKDAY_KEYS, DayKeys

CURVE_KNOTS, BAND_KNOTS, SEASON_KNOTS, MOST_LEVEL_KNOTS = 10, 3, 26, 40
LEVEL_SPACING = 28.0  # [days]
FAST_RATE, SLOW_RATE = 0.4, 0.1  # Exponential averages of temperature that remember about 3 and 10 days.
HEATING_BELOW, COOLING_ABOVE = 15.0, 18.0  # Usual balance points, which carry the curve beyond the data. [°C]

# The first column of each term.
CURVE = 0
DEGREE_DAYS = CURVE + CURVE_KNOTS
REST = DEGREE_DAYS + 2
WEEKDAY = REST + BAND_KNOTS
FAST_LAG = WEEKDAY + 7
SLOW_LAG = FAST_LAG + BAND_KNOTS
FESTIVAL = SLOW_LAG + BAND_KNOTS
DAYLIGHT = FESTIVAL + 3  # For any day and for a day of rest, then a wave of half a year.
SEASON = DAYLIGHT + 4
DRIVERS = SEASON + SEASON_KNOTS  # After the drivers come the level ahead and the level's knots, newest first.
DRIVER_COLUMNS = 4  # A slope, and its change on days of rest, with the weather's demand, and with both.
_DRIVER_ENTRY, _LEVEL_ENTRIES = 17, 2  # A row's entries before those of the drivers, and after them.

MODEL = np.dtype(
    [
        ("mean", np.float64),  # [kWh/day]
        ("first_day", np.int64),  # Of training, as day numbers.
        ("last_day", np.int64),
        ("coldest", np.float64),  # Of the effective temperature in training. [°C]
        ("warmest", np.float64),
        ("fast_share", np.float64),  # The averages' parts of the effective temperature.
        ("slow_share", np.float64),
        ("fast", np.float64),  # The averages on the last day of training. [°C]
        ("slow", np.float64),
        ("extrapolation_range", np.float64),  # The curve levels off at most this far beyond its ends. [K]
        ("typical_use", np.float64, (CURVE_KNOTS,)),  # Mean use at each knot of the curve,
        ("weekday_use", np.float64, (7,)),  # and on each day of the week from Monday.
        ("proportionality", np.float64),  # How far calendar terms grow with typical use, 0 to 1.
        ("rest", np.float64, (7,)),  # 0 for a working day, 1 for a day of rest.
        ("rest_day", np.int64),  # The weekday that a closed day is taken for.
        ("festival_rest", np.float64),  # How far a day of rest is spared a festival's effect.
        ("level_knots", np.int64),
        ("level_memory", np.float64),  # How soon the last level gives way to the level ahead. [days]
        ("driver_mean", np.float64, (MOST_DRIVERS,)),
        ("driver_scale", np.float64, (MOST_DRIVERS,)),
        ("coefficients", np.float64, (DRIVERS + DRIVER_COLUMNS * MOST_DRIVERS + 1 + MOST_LEVEL_KNOTS,)),
        ("recurring_day_unit", np.float64),  # Effects of recurring days are in steps of this part of mean use.
        ("recurring_by_date", np.int8, (DATE_KEYS,)),
        ("recurring_by_weekday", np.int8, (WEEKDAY_KEYS,)),
    ],
    align=True,
)


@kernel
def level_column(meter: Meter) -> int:
    """The column of the level's newest knot."""
    return int(DRIVERS + DRIVER_COLUMNS * meter.drivers.shape[1] + 1)


@kernel
def level_spacing(model: Record) -> tuple[float, float]:
    """Knot k is `a·k + b·k²` days before the end of training: evenly spaced, or wider apart in a long past."""
    days, gaps = model.last_day - model.first_day, model.level_knots - 1
    spacing = min(days / gaps, LEVEL_SPACING)
    return spacing, (days - spacing * gaps) / gaps**2


@kernel
def lagged_temperatures(meter: Meter, model: Record) -> tuple[Floats, Floats]:
    """The fast and slow averages. Days that follow straight on from training continue its averages."""
    fasts, slows = np.empty(len(meter.temperature)), np.empty(len(meter.temperature))
    fast, slow = (model.fast, model.slow) if meter.first_day == model.last_day + 1 else (np.nan, np.nan)
    for day, temperature in enumerate(meter.temperature):
        if np.isnan(fast):
            fast = slow = temperature
        elif not np.isnan(temperature):
            fast += FAST_RATE * (temperature - fast)
            slow += SLOW_RATE * (temperature - slow)
        fasts[day], slows[day] = fast, slow
    return fasts, slows


@kernel
def effective_temperature(model: Record, today: float, fast: float, slow: float) -> float:
    """What a building with thermal mass responds to: a blend of today's mean and its two averages. [°C]"""
    return float(today + model.fast_share * (fast - today) + model.slow_share * (slow - today))


@kernel
def between_knots(position: float, knots: int) -> tuple[int, float]:
    """The knot below a position that runs from 0 to 1, and the next knot's share. Beyond the ends it extrapolates."""
    scaled = position * (knots - 1)
    knot = int(min(scaled, knots - 2)) if scaled > 0 else 0
    return knot, scaled - knot


@kernel
def weekday_of(meter: Meter, model: Record, day: int) -> int:
    return int(model.rest_day if meter.closed[day] else (meter.first_day + day + EPOCH_WEEKDAY) % 7)


@kernel
def design(meter: Meter, model: Record, keys: DayKeys, days: Integers) -> tuple[Rows, Floats]:
    """The rows of some of a meter's days, and the scale of each day's calendar terms relative to a mean day's."""
    drivers, level = meter.drivers.shape[1], level_column(meter)
    level_entry = _DRIVER_ENTRY + DRIVER_COLUMNS * drivers
    columns = np.empty((len(days), level_entry + _LEVEL_ENTRIES), np.uint16)
    values, scales = np.empty(columns.shape), np.empty(len(days))
    fasts, slows = lagged_temperatures(meter, model)
    spacing, widening = level_spacing(model)
    width = model.warmest - model.coldest
    mean_rest = model.rest.sum() / 7

    for row, day in enumerate(days):
        number, weekday = meter.first_day + day, weekday_of(meter, model, day)
        today, rest = meter.temperature[day], model.rest[weekday]
        effective = effective_temperature(model, today, fasts[day], slows[day])
        inside = min(max(effective, model.coldest), model.warmest)
        beyond = (effective - inside) / (1 + abs(effective - inside) / model.extrapolation_range)
        knot, share = between_knots((inside + beyond - model.coldest) / width, CURVE_KNOTS)
        band, band_share = between_knots((inside - model.coldest) / width, BAND_KNOTS)
        below, above = model.typical_use[knot], model.typical_use[knot + 1]
        typical_use = below + min(max(share, 0.0), 1.0) * (above - below)
        scale = scales[row] = 1 + model.proportionality * (max(typical_use * model.weekday_use[weekday], 0.0) - 1)
        festival = keys.festival[number - keys.first_day]
        phase = (number / YEAR - np.floor(number / YEAR)) * SEASON_KNOTS
        season = min(int(phase), SEASON_KNOTS - 1)

        def put(entry: int, column: int, value: float) -> None:
            columns[row, entry], values[row, entry] = column, value  # noqa: B023

        def put_pair(entry: int, column: int, share: float, value: float) -> None:
            put(entry, column, (1 - share) * value)
            put(entry + 1, column + 1, share * value)

        put_pair(0, CURVE + knot, share, 1.0)
        degree_days = max(HEATING_BELOW - effective, effective - COOLING_ABOVE, 0.0)
        put(2, DEGREE_DAYS + (effective > COOLING_ABOVE), degree_days)
        put_pair(3, REST + band, band_share, rest - mean_rest)
        put(5, WEEKDAY + weekday, scale)
        put_pair(6, FAST_LAG + band, band_share, today - fasts[day])
        put_pair(8, SLOW_LAG + band, band_share, fasts[day] - slows[day])
        put(10, FESTIVAL + max(festival, 0), (festival != NO_FESTIVAL) * scale * (1 - model.festival_rest * rest))
        angle = 2 * np.pi * (number - SOLSTICE) / YEAR  # Lighting and solar gain follow the sun.
        daylight = np.cos(angle)
        put(11, DAYLIGHT, daylight)
        put(12, DAYLIGHT + 1, daylight * (rest - mean_rest))
        put(13, DAYLIGHT + 2, 2 * daylight**2 - 1)  # cos(2·angle)
        put(14, DAYLIGHT + 3, np.sin(2 * angle))
        if season < SEASON_KNOTS - 1:
            put_pair(15, SEASON + season, phase - season, scale)
        else:
            put(15, SEASON, (phase - season) * scale)
            put(16, SEASON + season, (season + 1 - phase) * scale)
        for driver in range(drivers):
            value = (meter.drivers[day, driver] - model.driver_mean[driver]) * model.driver_scale[driver]
            on_rest, with_demand = rest - mean_rest, typical_use - 1
            for k, factor in enumerate((1.0, on_rest, with_demand, on_rest * with_demand)):
                place = DRIVER_COLUMNS * driver + k
                put(_DRIVER_ENTRY + place, DRIVERS + place, value * factor)
        age = model.last_day - max(number, model.first_day)
        if age < 0:
            put_pair(level_entry, level - 1, np.exp(age / model.level_memory), scale)
        else:  # The root k of age = a·k + b·k², as a part of all the knots.
            position = 2 * age / (spacing + np.sqrt(spacing**2 + 4 * widening * age)) / (model.level_knots - 1)
            knot, share = between_knots(position, model.level_knots)
            put_pair(level_entry, level + knot, share, scale)
    return Rows(columns, values), scales
