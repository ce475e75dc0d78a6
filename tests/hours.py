"""A simulated office's hours, with a known truth."""

import datetime as dt

import numpy as np
import polars as pl

TRAIN = "2023-01-02..2023-12-31"
TIME = pl.col("timestamp").dt
LATER = TIME.year() > 2023
OPEN = (TIME.weekday() < 6) & TIME.hour().is_between(8, 17)


def office(days=420, noise=1.0, seed=0):
    """20 kW always, 30 more in working hours, and then 2 for each degree below 10 °C. `true` is without noise."""
    rng, hour = np.random.default_rng(seed), np.arange(24 * days)
    weather = np.interp(hour / 24, np.arange(days), rng.normal(0, 3, days))
    air = 11 - 9 * np.cos(2 * np.pi * hour / 8766) - 3 * np.cos(2 * np.pi * (hour - 3) / 24) + weather
    start = dt.datetime(2023, 1, 2)
    times = pl.datetime_range(start, start + dt.timedelta(days), "1h", closed="left", time_unit="ms", eager=True)
    rows = pl.DataFrame({"timestamp": times, "outdoor_temperature_c": air})
    rows = rows.with_columns(true=20 + OPEN * (30 + 2 * (10 - pl.col("outdoor_temperature_c")).clip(0)))
    return rows.with_columns(energy_kwh=pl.col("true") + rng.normal(0, noise, len(hour)))


def readings(rows):
    return rows.drop("true")


def rmse(a, b):
    return float(np.sqrt(((a - b) ** 2).mean()))
