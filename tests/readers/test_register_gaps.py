"""A register knows the energy of the days on which it was not read."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import heatprint

DAYS = np.arange(730)
AIR = (10 - 10 * np.cos(2 * np.pi * DAYS / 365) + 3 * np.sin(DAYS * 1.3)).round(1)
USE = (10 + 4 * np.maximum(15 - AIR, 0) + DAYS * 7 % 5) * np.where(DAYS < 365, 1, 0.8)
UNREAD = [*range(20, 40), 180, 181, *range(380, 400), 560, 561, 562]
START = dt.datetime(2022, 1, 1)
WEATHER = pl.DataFrame({"timestamp": [START + dt.timedelta(int(day)) for day in DAYS], "outdoor_temperature_c": AIR})


def register(rows_a_day=1):
    counts = np.r_[0, np.repeat(USE / rows_a_day, rows_a_day).cumsum()] + 5000
    rows = [(START + dt.timedelta(n / rows_a_day), count) for n, count in enumerate(counts)]
    read = [row for n, row in enumerate(rows) if n // rows_a_day not in UNREAD]
    return pl.DataFrame(read, schema=["time", "Meter reading (kWh)"], orient="row")


def test_the_energy_of_a_long_gap_stands_in_its_last_row():
    table = heatprint.inspect(register()).table
    assert table["energy_kwh"].sum() == pytest.approx(USE.sum())
    assert table["energy_kwh"][178:183].to_list() == pytest.approx([USE[178], None, None, USE[179:182].sum(), USE[182]])
    assert table["read_late"][178:183].to_list() == [False, True, True, True, False]


@pytest.mark.parametrize("rows_a_day", [1, 24])
def test_savings_count_the_energy_of_gaps(rows_a_day):
    result = heatprint.savings(register(rows_a_day), weather=WEATHER, train="2022", reporting="2023")
    assert result.table["energy_kwh"][0] == pytest.approx(USE[365:].sum())
    assert result.table["savings"][0] == pytest.approx(USE[365:].sum() / 4, rel=0.01)


def test_no_model_learns_from_a_gap_also_after_the_table_is_saved(tmp_path):
    heatprint.inspect(register()).table.write_csv(saved := tmp_path / "clean.csv")
    result = heatprint.baseline(saved, weather=WEATHER, train="2022")
    assert result.table["train_days"][0] == 365 - 21 - 3
    assert result.to_dict()["energy"]["set_aside_kwh"]["catch_up"] == pytest.approx(USE[np.r_[19:40, 179:182]].sum())


def test_a_watch_takes_a_late_reading_for_a_gap_and_no_spike():
    alerts = heatprint.monitor(register(), weather=WEATHER, train="2022").table
    assert set(alerts["kind"]) == {"gap", "fall"}
