import datetime as dt
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from buildings import bills, meter
from hours import LATER, OPEN, TIME, TRAIN, office, readings, rmse
from polars import col
from polars.testing import assert_frame_equal

import heatprint

SAVED = Path(__file__).with_name("saved")


def hourly(rows, **options):
    return heatprint.baseline(readings(rows), resolution="hourly", **options)


@pytest.mark.parametrize(("model", "most"), [("auto", 1.9), ("towt", 1.0), ("rbf", 4.5)])
def test_unseen_hours_are_predicted_near_the_truth_within_their_intervals(model, most):
    rows = office(noise=2)
    later = hourly(rows, train=TRAIN, model=model).predictions.hstack(rows.select("true")).filter(LATER)
    assert rmse(later["predicted"], later["true"]) < most
    assert 0.85 < later["energy_kwh"].is_between(later["predicted_lower"], later["predicted_upper"]).mean() < 0.995


def test_towt_recovers_a_building_of_its_own_form():
    bend = (col("outdoor_temperature_c") - (55 - 32) / 1.8).clip(0)
    rows = office().with_columns(energy_kwh=20 + TIME.hour() / 10 + OPEN * (60 + bend))
    found = heatprint.baseline(readings(rows), model="towt", train=TRAIN).predictions
    assert rmse(found["predicted"], rows["energy_kwh"]) < 0.02


def test_later_readings_change_no_prediction():
    rows = office()
    doubled = rows.with_columns(col("energy_kwh") * (1 + LATER))
    assert (
        hourly(rows, train=TRAIN).predictions["predicted"].equals(hourly(doubled, train=TRAIN).predictions["predicted"])
    )


def test_quarter_hours_in_any_order_give_the_same_as_hours():
    rows = office(60)
    quarters = rows.join(pl.DataFrame({"minutes": [0, 15, 30, 45]}), how="cross").with_columns(
        col("timestamp") + pl.duration(minutes="minutes", time_unit="ms"), col("energy_kwh") / 4
    )
    shuffled = quarters.drop("minutes").sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(hourly(shuffled).predictions, hourly(rows).predictions, rel_tol=1e-6)


@pytest.mark.parametrize("title", ["Solar", "Relative humidity (%)"])
def test_sun_and_humidity_are_used_where_given(title):
    rows = office()
    cause = (
        np.random.default_rng(1).uniform(0, 80, 420).repeat(24)
        * rows.select(TIME.hour().is_between(9, 15)).to_series().to_numpy()
    )
    rows = rows.with_columns(col("energy_kwh") + 0.2 * cause, pl.Series(title, cause))
    errors = [
        rmse(*hourly(each, train=TRAIN).predictions.filter(LATER).select("predicted", "energy_kwh"))
        for each in (rows, rows.drop(title))
    ]
    assert errors[0] < 0.75 * errors[1]


def test_peak_and_out_of_hours_use_match_a_hand_count():
    spike = col("timestamp") == dt.datetime(2023, 1, 10, 14)
    rows = office(28).with_columns(energy_kwh=10.0 + 20 * OPEN + 15 * spike)
    row = hourly(rows).table.row(0, named=True)
    assert (row["peak_kw"], row["base_kw"]) == pytest.approx((45, 10))
    assert row["peak_at"] == dt.datetime(2023, 1, 10, 14)
    assert row["out_of_hours_kwh"] == pytest.approx(4 * 118 * 10)  # A week has 50 working hours.
    assert hourly(rows, working_hours="Mon-Sun 0-24").table["out_of_hours_share"][0] == 0


def test_demand_is_that_of_the_reporting_period_and_has_its_dates():
    rows = office(56).with_columns(
        energy_kwh=10.0 + 20 * OPEN + 15 * (col("timestamp") == dt.datetime(2023, 1, 10, 14))
    )
    row = hourly(rows, reporting="2023-02-06..2023-02-12").table.row(0, named=True)
    assert (row["peak_kw"], row["out_of_hours_kwh"]) == pytest.approx((30, 118 * 10))
    assert (row["demand_start"], row["demand_end"]) == (dt.date(2023, 2, 6), dt.date(2023, 2, 12))


def test_clock_changes_leave_no_false_peak():
    rows = office(365).with_columns(TIME.replace_time_zone("UTC"), energy_kwh=10.0 + TIME.weekday() / 10)
    result = hourly(rows, timezone="Europe/Berlin")
    assert result.table["peak_kw"][0] == pytest.approx(10.7)
    assert result.predictions.filter(timestamp=dt.datetime(2023, 3, 26, 2))["energy_kwh"].to_list() == [None]


def test_a_net_meter_keeps_its_midday_export():
    rows = office(60).with_columns(col("energy_kwh") - 60 * TIME.hour().is_between(11, 13))
    found = hourly(rows).predictions.filter(TIME.weekday() == 7, TIME.hour() == 12)
    assert found["predicted"].mean() == pytest.approx(-40, abs=5)


def test_each_meter_of_a_fleet_gets_its_own_fit_or_a_reason():
    rows = readings(office(60))
    kinds = {
        "daily": rows.filter(TIME.hour() == 0),
        "flat": rows.with_columns(energy_kwh=5.0),
        "good": rows,
        "off": rows.with_columns(energy_kwh=0.0),
        "short": rows.head(100),
    }
    fleet = pl.concat(part.with_columns(meter_id=pl.lit(name)) for name, part in kinds.items())
    result = heatprint.baseline(fleet, resolution="hourly")
    assert result.table["status"].to_list() == ["not_hourly", "ok", "ok", "no_use", "too_few_readings"]
    assert result.predictions_of("good")["predicted"].equals(hourly(office(60)).predictions["predicted"])
    assert result.predictions_of("flat")["predicted"].to_numpy() == pytest.approx(5)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (meter(), {"resolution": "hourly"}, "further apart"),
        (bills(meter()), {"model": "towt", "weather": meter().drop("energy_kwh")}, "bills"),
        (meter(), {"model": "towt", "resolution": "daily"}, "model of hours"),
        (meter(), {"working_hours": "18-8"}, "`working_hours`"),
    ],
)
def test_what_cannot_be_hourly_is_refused(source, options, cause):
    with pytest.raises(heatprint.InputError, match=cause):
        heatprint.baseline(source, **options)


@pytest.mark.parametrize("model", ["auto", "towt", "linear"])
def test_a_saved_model_predicts_the_same_hours(tmp_path, model):
    rows = office(40)
    fitted = hourly(rows, model=model, save=tmp_path / "m.json").predictions
    assert_frame_equal(heatprint.baseline(readings(rows), load=tmp_path / "m.json").predictions, fitted)


@pytest.mark.parametrize("name", ["hourly-auto", "hourly-towt", "daily-svr"])
def test_version_2_files_still_predict_the_same(name):
    expected = pl.read_csv(SAVED / f"version-2-{name}.csv")
    found = heatprint.baseline(readings(office(45)), load=SAVED / f"version-2-{name}.json").predictions
    assert_frame_equal(found.select(expected.columns).tail(expected.height), expected, rel_tol=1e-5)


def test_a_damaged_hourly_model_is_refused(tmp_path):
    content = json.loads((SAVED / "version-2-hourly-auto.json").read_text())
    content["meters"][0]["own"]["by_day"].pop()
    (tmp_path / "m.json").write_text(json.dumps(content))
    with pytest.raises(heatprint.InputError, match="damaged"):
        heatprint.baseline(readings(office(45)), load=tmp_path / "m.json")


def test_the_weeks_pattern_does_not_hide_the_weather():
    rows = office(365).with_columns(energy_kwh=20 + 100 * OPEN + 0.5 * (12 - col("outdoor_temperature_c")).clip(0))
    assert heatprint.baseline(readings(rows)).table["heating_slope_kwh_day_k"][0] == pytest.approx(12, rel=0.3)


def test_the_report_adds_load_shapes_and_a_map_of_the_hours(page, tmp_path):
    hourly(office(30), report=tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("figure", has_text="Load shapes").locator(".mark-line path").count() == 6
    assert page.locator("figure", has_text="Every hour").locator(".mark-rect.role-mark path").count() == 720
    assert "Peak demand" in page.inner_text("body")


@pytest.mark.parametrize("model", ["auto", "towt"])
def test_every_real_meter_gets_finite_hours_or_a_reason(shared_data, model):
    rows = pl.read_parquet(shared_data / "meters/hourly.parquet")
    result = heatprint.baseline(rows.filter(col("meter_id").rank("dense") % 4 == 1), resolution="hourly", model=model)
    assert (result.table["status"] == "ok").mean() > 0.9
    assert (
        result.predictions.filter("trained").select(col("^predicted.*$").is_finite().all(ignore_nulls=False)).row(0)
        == (True,) * 3
    )
