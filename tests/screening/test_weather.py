"""Temperatures that are possible, but not where they stand, and a forecast whose last readings are set aside."""

import datetime as dt

import hours
import numpy as np
import polars as pl
import pytest
from buildings import codes, on, row_of, with_energy
from gas import TIME, WEATHER, days, monthly, savings

import heatprint

AIR = pl.col("outdoor_temperature_c")


def with_air(rows, where, value):
    return rows.with_columns(outdoor_temperature_c=pl.when(where).then(value).otherwise(AIR))


@pytest.mark.parametrize("is_beside", [False, True], ids=["in a table of its own", "beside the readings"])
@pytest.mark.parametrize(
    ("first", "last", "value"),
    [("2023-07-12", None, -40), ("2023-07-01", "2023-07-14", 0), ("2023-06-01", "2023-08-31", 0)],
)
def test_false_weather_is_named_and_moves_no_saving(first, last, value, is_beside):
    spoilt = with_air(WEATHER, on(first, last), value)
    result = (
        savings(days().join(spoilt, on="timestamp"), weather=None) if is_beside else savings(days(), weather=spoilt)
    )
    assert row_of(result)["savings_fraction"] == pytest.approx(0.2, abs=0.01)
    (finding,) = (each for each in result.findings if each.code == "false_weather")
    assert first in str(finding.text)


def test_a_cold_snap_is_real():
    snap = with_air(with_air(WEATHER, on("2023-01-20", "2023-01-24"), AIR - 22), on("2023-01-25"), AIR - 10)
    assert "false_weather" not in codes(savings(days(), weather=snap))


def test_ten_days_filled_with_the_last_reading_keep_their_bills():
    held = with_air(WEATHER, on("2023-12-22", "2023-12-31"), AIR.filter(on("2023-12-21")).first())
    assert savings(monthly(days()), weather=held).set_aside.is_empty()


def test_a_sensor_stuck_at_a_likely_temperature_moves_no_daily_saving():
    held = with_air(WEATHER, on("2024-03-01", "2024-03-31"), AIR.filter(on("2024-02-20", "2024-02-29")).min())
    result = savings(days(), weather=held, reporting="2024-02..2024-04")
    assert row_of(result)["savings_fraction"] == pytest.approx(0.2, abs=0.01)
    assert (row_of(result)["days"], "held_weather" in codes(result)) == (90 - 31, True)


def test_whole_degrees_in_a_steady_climate_are_no_stuck_sensor():
    tropics = WEATHER.with_columns(outdoor_temperature_c=np.random.default_rng(0).normal(27, 0.4, 731).round())
    assert "false_weather" not in codes(heatprint.baseline(days(heating=0), weather=tropics))


def test_one_false_hour_moves_no_forecast():
    rows = hours.readings(hours.office(days=72))
    air, is_false = rows.drop("energy_kwh"), pl.int_range(pl.len()) == pl.len() - 36
    clean, spoilt = (
        heatprint.forecast(rows.head(-48).drop(AIR), weather=each, horizon="24h")
        for each in (air, with_air(air, is_false, -40))
    )
    assert spoilt.table["predicted"].to_list() == pytest.approx(clean.table["predicted"].to_list(), rel=0.02)
    assert "false_weather" in codes(spoilt)


def test_a_daily_forecast_starts_after_the_file_though_its_last_days_are_set_aside():
    rows = days(later=1)
    past = with_energy(rows.filter(on("2023-01-01", "2024-11-30")), on("2024-11-28", "2024-11-30"), 999_999)
    table, week = heatprint.forecast(past, weather=WEATHER, horizon="7d").table, on("2024-12-01", "2024-12-07")
    assert table["timestamp"].cast(pl.Date).to_list() == rows.filter(week)["timestamp"].to_list()
    assert table["predicted"].sum() == pytest.approx(rows.filter(week)["energy_kwh"].sum(), rel=0.05)


def test_an_hourly_forecast_does_too():
    rows = hours.office(days=72)
    past = hours.readings(rows.head(-48))
    past = with_energy(past, TIME.max() - dt.timedelta(3) < TIME, 999_999)
    table = heatprint.forecast(past, weather=rows.select(TIME, AIR), horizon="48h").table
    assert table["timestamp"].to_list() == rows["timestamp"].tail(48).to_list()
    assert table["predicted"].sum() == pytest.approx(rows["true"].tail(48).sum(), rel=0.05)
