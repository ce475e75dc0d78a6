"""Daily models of simulated meters whose use follows each hour's temperature, with 1 % of noise."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from buildings import YEAR, codes, fleet, row_of

import heatprint

AIR, DAYS = pl.col("outdoor_temperature_c"), 731
DAY = pl.col("timestamp").dt.truncate("1d")


def hours(felt=AIR):
    """12 kWh a day, and 12 more for each kelvin below 15 °C."""
    rng, hour = np.random.default_rng(0), np.arange(24 * DAYS)
    means, swings, noise = (
        each.repeat(24) for each in (rng.normal(14, 3, DAYS), rng.uniform(1, 9, DAYS), rng.normal(1, 0.01, DAYS))
    )
    air = means - 10 * np.cos(hour / 1395) + swings * np.sin(hour * np.pi / 12)
    times = pl.datetime_range(dt.datetime(2023, 1, 1), dt.datetime(2024, 12, 31, 23), "1h", eager=True)
    rows = pl.DataFrame({"timestamp": times, "outdoor_temperature_c": air})
    return rows.with_columns(energy_kwh=(0.5 + 0.5 * (15 - felt).clip(0)) * pl.Series(noise))


def later_error(result):
    rows = result.predictions.filter("reporting")
    return ((rows["energy_kwh"] - rows["predicted"]) ** 2).mean() ** 0.5 / rows["energy_kwh"].mean()


@pytest.mark.parametrize("is_apart", [False, True], ids=["beside hourly readings", "apart from daily readings"])
def test_hourly_temperatures_give_the_true_base_load_and_an_error_near_the_noise(is_apart):
    rows = hours()
    given = {"readings": rows.group_by(DAY).agg(pl.sum("energy_kwh")), "weather": rows.drop("energy_kwh")}
    result = heatprint.baseline(**given if is_apart else {"readings": rows}, train=YEAR)
    found = row_of(result)
    assert (found["base_kwh_day"], found["heating_point_c"]) == pytest.approx((12, 15), rel=0.02)
    assert later_error(result) < 0.02
    assert "degree_hours" in codes(result)


def test_a_meter_that_follows_the_days_mean_is_fitted_as_if_it_were_alone():
    heavy = hours(AIR.mean().over(DAY))
    both, alone = (heatprint.baseline(fleet(each), train=YEAR).table for each in ([heavy, hours()], [heavy]))
    assert both.head(1).equals(alone)
    assert ["degree_hours" in each for each in both["findings"]] == [False, True]


def test_a_saved_model_predicts_the_same_and_takes_the_usual_swing_for_daily_weather(tmp_path):
    rows = hours()
    fitted = heatprint.baseline(rows, train=YEAR, save=tmp_path / "m.json")
    assert heatprint.baseline(rows, load=tmp_path / "m.json").predictions.equals(fitted.predictions)
    days = rows.group_by(DAY).agg(pl.sum("energy_kwh"), AIR.mean())
    assert row_of(heatprint.baseline(days, load=tmp_path / "m.json"))["reporting_excess"] == pytest.approx(0, abs=0.02)
