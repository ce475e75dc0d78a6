"""The default hourly model: how a day's use, as a daily model gives it, is spread over its hours.

Each hour's departure from the day's mean is a ridge regression on terms of the day, which all 24 hours share, plus
terms in that hour's weather. The hourly weather also corrects the day's total for what its mean temperature misses.
Saved models depend on the terms and on the constants before `Penalties`.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from heatprint.models.compiled import Flags, Floats, Integers, kernel
from heatprint.models.hourly.training import Lessons, day_numbers_of, resting, weekdays_of
from heatprint.models.layout import TEMPERATURE, YEAR, Fleet

_STEADY = 0.3  # The part of a day's swing that does not grow with its use.
_LAG_HOURS = 9.0  # Of the temperature as the building feels it.
_TREND_KNOTS, _TREND_DAYS = 9, 45  # The shape may drift between knots so far apart, up to the end of training.
_TREND_KEPT, _TREND_FADES = 0.42, 1000.0  # The part of the latest drift that outlasts training, and its life [days].
_TEMPERATURE_KNOTS, _HARMONICS = 6, np.arange(1, 7)
_APART = (np.arange(24)[:, None] - np.arange(24) + 12) % 24 - 12  # [h]
_NEARBY = np.exp(-((_APART / 2) ** 2) / 2)


class Penalties(NamedTuple):
    """Ridge penalties, in days of data. docs/hourly.md says how they were found."""

    weekday: float = 9.0
    rest: float = 0.1
    level: float = 0.3
    level_by_weekday: float = 30.0
    temperature: float = 45.0
    working_temperature: float = 30.0
    season: float = 500.0
    working_season: float = 60.0
    trend: float = 10.0
    working_trend: float = 30.0
    summer_time: float = 10.0
    driver: float = 10.0
    weather: float = 4.0
    weather_by_hour: float = 4.0
    total: float = 33.0
    memory: float = 300.0
    """The age at which a day's weight has fallen to 37 %. [days]"""
    odd_day: float = 1.3
    """A day's weight is halved where its squared error is this many times the mean."""
    expected: float = 0.2
    """The part of a training day's level that is taken from the daily model, and not from its reading."""
    blur: float = 0.075
    """The part of each hour's departure that goes to either neighbour, as schedules shift."""


PENALTIES = Penalties()


@dataclass(frozen=True)
class Shape:
    last_day: float
    level: Floats
    """The mean, mean magnitude and standard deviation of the training days' mean hourly use. [kWh]"""
    temperatures: Floats
    """Cold and warm daily means, then the hours' quartiles. [°C]"""
    channels: Floats
    """The mean and standard deviation of each kind of hourly weather, and then of each driver."""
    by_day: Floats
    by_hour: Floats
    usual: Floats
    """What the day's temperature and season lead one to expect of its weather terms."""
    by_total: Floats

    def predict(self, meter: Fleet, daily: Floats, floor: float) -> Floats:
        """Every day's hours, from its use by the daily model. [kWh]"""
        weather = _Weather.of(self, meter)
        level = daily / 24
        return self._hours(_day_terms(self, meter, level, np.arange(len(daily)))[0], weather, level, floor)

    def _hours(self, terms: Floats, weather: "_Weather", level: Floats, floor: float) -> Floats:
        swing = terms @ self.by_day + np.einsum("hkd,hk->dh", weather.by_hour, self.by_hour)
        level = np.maximum(level + (weather.whole - weather.known @ self.usual) @ self.by_total, floor)[:, None]
        hours = np.maximum(level + swing - swing.mean(axis=1, keepdims=True), floor)
        return np.asarray(hours * level / hours.mean(axis=1, keepdims=True).clip(1e-300) if floor == 0 else hours)


def fit(
    meter: Fleet, daily: Floats, unseen: Floats, floor: float, penalties: Penalties = PENALTIES
) -> tuple[Shape, Floats]:
    """One meter's shape, and its training days' held-out hours.

    `daily` is each day's use by the daily model, and `unseen` each training day's by a fit that did not see it. [kWh]
    """
    lessons = Lessons.of(meter)
    days, measured, expected = lessons.days, np.nanmean(lessons.use, axis=1), daily[lessons.days] / 24
    blank = _scaled_to(meter, days, measured)
    level = measured + penalties.expected * (expected - measured)
    terms, names = _day_terms(blank, meter, level, days)
    ridge = np.array([getattr(penalties, name) if name else 1e-3 for name in names])
    weather, swing = _Weather.of(blank, meter).on(days), np.nan_to_num(lessons.use - measured[:, None])

    # A first fit finds the odd days, and how noisy the meter is.
    weight = np.exp((days - days[-1]) / penalties.memory).clip(1e-6)
    squares = ((swing - terms @ (_smoother(terms, weight / weight.mean(), ridge) @ swing)) ** 2).mean(axis=1)
    noise = squares.mean() + 1e-300
    ridge *= (2.5 * noise / (np.mean(swing**2) + noise * 1e-3) + 1e-3) ** 0.3
    weight /= 1 + squares / (noise * penalties.odd_day)
    weight /= weight.mean()

    def solved(rows: Flags) -> Shape:
        some = weather.on(np.flatnonzero(rows))
        by_day, by_hour = _swing(terms[rows], some.by_hour, swing[rows], weight[rows], ridge, penalties)
        usual = _smoother(some.known, np.ones(len(some.known)), np.full(some.known.shape[1], 1e-3)) @ some.whole
        surprise = some.whole - some.known @ usual
        smoother = _smoother(surprise, np.ones(len(surprise)), np.full(surprise.shape[1], penalties.total))
        return replace(
            blank, by_day=by_day, by_hour=by_hour, usual=usual, by_total=smoother @ (measured - expected)[rows]
        )

    ahead = _day_terms(blank, meter, unseen / 24, days)[0]
    held_out = lessons.held_out(
        lambda fold: solved(~fold)._hours(ahead[fold], weather.on(np.flatnonzero(fold)), unseen[fold] / 24, floor)
    )
    return solved(np.ones(len(days), np.bool_)), held_out


def _scaled_to(meter: Fleet, days: Integers, level: Floats) -> Shape:
    """A shape with the scales of its terms, and no coefficients yet."""
    size, hours = np.abs(level).mean() + 1e-300, meter.hours[days, TEMPERATURE:]
    known = (values[np.isfinite(values)] for values in (*hours.swapaxes(0, 1), *meter.drivers[days].T))
    moments = [(values.mean(), values.std()) if len(values) and np.ptp(values) else (0, 0) for values in known]
    temperatures = np.r_[
        np.quantile(meter.temperature[days], [0.02, 0.98]), np.quantile(hours[:, 0], [0.25, 0.5, 0.75])
    ]
    levels = np.array([level.mean(), size, max(level.std(), 0.01 * size)])
    return Shape(
        float(meter.first_day[0] + days[-1]), levels, temperatures, np.array(moments, float), *np.zeros((4, 0))
    )


def _smoother(terms: Floats, weight: Floats, ridge: Floats) -> Floats:
    """What turns targets into the coefficients of a weighted ridge regression."""
    weighted = terms.T * weight
    return np.asarray(linalg.inv(weighted @ terms + np.diag(ridge), check_finite=False, assume_a="pos") @ weighted)


def _swing(
    terms: Floats, weather: Floats, swing: Floats, weight: Floats, ridge: Floats, penalties: Penalties
) -> tuple[Floats, Floats]:
    """The coefficients of the day's terms and of the hour's. Each hour's weather slopes lean on those nearby."""
    smoother, flat = _smoother(terms, weight, ridge), weather.reshape(-1, len(weight))
    left = ((flat - flat @ smoother.T @ terms.T) * weight).reshape(weather.shape)
    grams, pulls, one = left @ weather.swapaxes(1, 2), np.einsum("hkd,dh->hk", left, swing), np.eye(weather.shape[1])
    common = np.linalg.solve(grams.sum(axis=0) + penalties.weather * one, pulls.sum(axis=0))
    nearby = (_NEARBY @ grams.reshape(24, -1)).reshape(grams.shape) + penalties.weather_by_hour * one
    by_hour = common + np.linalg.solve(nearby, (_NEARBY @ (pulls - grams @ common))[..., None])[..., 0]
    blur = np.where(_APART == 0, 1 - 2 * penalties.blur, penalties.blur * (np.abs(_APART) == 1))
    return smoother @ (swing - np.einsum("hkd,hk->dh", weather, by_hour)) @ blur, by_hour


def _hats(place: Floats, count: int) -> Floats:
    return np.asarray(np.maximum(1 - np.abs(place.clip(0, count - 1)[:, None] - np.arange(count)), 0))


def _temperature_and_season(shape: Shape, meter: Fleet, days: Integers) -> tuple[Floats, Floats]:
    cold, warm = shape.temperatures[:2]
    place = (meter.temperature[days] - cold) / max(warm - cold, 1) * (_TEMPERATURE_KNOTS - 1)
    angle = 2 * np.pi / YEAR * day_numbers_of(meter)[days, None] * _HARMONICS
    waves = np.stack([np.sin(angle), np.cos(angle)], axis=2) / _HARMONICS[:, None] ** 0.7
    return _hats(place, _TEMPERATURE_KNOTS), waves.reshape(len(days), -1)


def _summer_time(numbers: Integers) -> Floats:
    """By the North American and the European rule. A logger that keeps standard time sees the schedule shift."""
    dates = numbers.astype("datetime64[D]")
    years, which = np.unique(dates.astype("datetime64[Y]"), return_inverse=True)

    def sunday(month: int, count: int) -> np.ndarray:
        first = (years + np.timedelta64(month - 1, "M")).astype("datetime64[D]")
        return np.asarray(np.busday_offset(first, count, "forward", "Sun")[which])

    rules = (sunday(3, 1), sunday(11, 0)), (sunday(4, -1), sunday(11, -1))
    return np.column_stack([np.where((dates >= begins) & (dates < ends), 0.4, -0.6) for begins, ends in rules])


def _standardised(values: Floats, moments: Floats) -> Floats:
    """0 for what is unknown, or never varied in training."""
    return np.asarray(np.nan_to_num((values - moments[0]) / np.where(moments[1] > 0, moments[1], np.inf)))


def _day_terms(shape: Shape, meter: Fleet, level: Floats, days: Integers) -> tuple[Floats, list[str]]:
    """The terms of some days with these levels of use, and the name of each one's penalty."""
    (mean, size, spread), numbers = shape.level, day_numbers_of(meter)[days]
    scale, departure = (_STEADY + (1 - _STEADY) * np.abs(level) / size)[:, None], ((level - mean) / spread)[:, None]
    weekday, rest = weekdays_of(meter)[days, None] == np.arange(7), resting(meter)[days, None]
    working, (temperature, season) = scale * ~rest, _temperature_and_season(shape, meter, days)
    since, summer = numbers - shape.last_day, _summer_time(numbers)
    trend = _hats(_TREND_KNOTS - 1 + since / _TREND_DAYS, _TREND_KNOTS)
    trend[since > 0] *= _TREND_KEPT * np.exp(-since[since > 0, None] / _TREND_FADES)
    drivers = _standardised(meter.drivers[days], shape.channels[meter.hours.shape[1] - TEMPERATURE :].T)
    parts = {
        "": scale,
        "weekday": scale * weekday,
        "rest": scale * rest,
        "level": np.hstack([departure, departure * rest]),
        "level_by_weekday": departure * weekday,
        "temperature": scale * temperature,
        "working_temperature": working * temperature,
        "season": scale * season,
        "working_season": working * season,
        "trend": scale * trend,
        "working_trend": working * trend,
        "summer_time": np.hstack([scale * summer, working * summer]),
        "driver": scale * drivers,
    }
    return np.hstack(list(parts.values())), [name for name, part in parts.items() for _ in range(part.shape[1])]


class _Weather(NamedTuple):
    by_hour: Floats
    """By hour, term and day, less the day's mean."""
    whole: Floats
    """By day: the terms' means, and how the temperature swung."""
    known: Floats
    """By day: what the daily model knows already."""

    @classmethod
    def of(cls, shape: Shape, meter: Fleet) -> "_Weather":
        air = np.nan_to_num(meter.hours[:, TEMPERATURE], nan=shape.temperatures[3])
        spread = max(shape.channels[0, 1], 1.0)
        terms = [
            np.maximum(felt - knot, floor) / spread
            for felt in (air, lagged(air, _LAG_HOURS))
            for knot, floor in ((shape.temperatures[3], -np.inf), *((knot, 0) for knot in shape.temperatures[2:]))
        ]
        for channel in range(1, meter.hours.shape[1] - TEMPERATURE):
            values = _standardised(meter.hours[:, TEMPERATURE + channel], shape.channels[channel])
            # Damp air and sun add most to the cooling of a warm day.
            terms += [values, lagged(values, _LAG_HOURS / 3), values * terms[2]]
        by_hour = np.stack([term.T for term in terms], axis=1)
        means = by_hour.mean(axis=0)
        swings = (
            3 * values / spread for values in (air.std(axis=1), air[:, 6:18].mean(axis=1) - shape.temperatures[3])
        )
        temperature, season = _temperature_and_season(shape, meter, np.arange(len(air)))
        return cls(by_hour - means, np.column_stack([means.T, *swings]), np.hstack([temperature, season[:, :2]]))

    def on(self, days: Integers) -> "_Weather":
        return _Weather(self.by_hour.take(days, axis=2), self.whole[days], self.known[days])


@kernel
def lagged(hours: Floats, lag: float) -> Floats:
    """Consecutive days' hours through a first-order lag. [h]"""
    out, state = np.empty(hours.shape), hours[0, 0]
    for day in range(len(hours)):
        for hour in range(24):
            state += (hours[day, hour] - state) / (1 + lag)
            out[day, hour] = state
    return out
