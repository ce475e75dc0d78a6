"""Totals by temperature bins, for a typical year and by site."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from buildings import YEAR, bills, codes, fleet, meter, on, row_of, signature, weather, with_energy

import heatprint

T = "outdoor_temperature_c"
# Bezyan and Zmeureanu (2020), Table 6: days in each bin, from -33 °C to -4 °C.
INUVIK = [2, 0, 3, 1, 1, 4, 4, 4, 3, 4, 1, 5, 7, 5, 3, 4, 4, 5, 3, 1, 2, 6, 0, 5, 2, 1, 0, 0, 1, 1]


@pytest.mark.parametrize(("a", "b", "total"), [(-0.069, 0.24, 130.91), (-0.070, 0.25, 133.34)])
def test_the_bin_method_gives_the_totals_of_the_published_bins(a, b, total):
    centres = [centre for centre, days in enumerate(INUVIK, -33) for _ in range(days)]
    # 21 days on their line train the model. The 82 after them lie off their bins' centres, and have no reading.
    temperatures = pl.Series(T, [*range(-30, -9), *(centre + 0.4 for centre in centres)], pl.Float64)
    rows = weather(21 + 82, first=dt.date(2014, 12, 11)).with_columns(temperatures)
    rows = rows.with_columns(energy_mj=pl.when(on("2014-12-11", "2014-12-31")).then(100 * (a * pl.col(T) + b)))
    found = row_of(heatprint.baseline(rows, model="2p", area=100))
    assert (found["a_mj_m2_day_k"], found["b_mj_m2_day"], found["bin_days"]) == pytest.approx((a, b, 82))
    assert found["bin_estimate_kwh"] * 3.6 / 100 == pytest.approx(total, abs=0.005)


def test_the_reporting_period_is_compared_on_the_days_that_have_readings():
    rows = meter(signature() * (1 + 0.2 * on("2024-01-01", "2024-12-31")), days=730, noise=2).filter(
        ~on("2024-02-01", "2024-02-10")
    )
    found = row_of(heatprint.baseline(rows, weather=weather(730), train=YEAR, reporting="2024-01-01..2024-03-31"))
    assert (found["reporting_days"], found["bin_days"], found["departure"]) == (81, 91, "above")
    assert found["reporting_excess"] == pytest.approx(0.2, abs=0.01)


def test_a_fault_of_the_last_weeks_is_not_lost_in_a_quiet_year():
    rows = meter(signature() * (1 + 0.25 * on("2024-12-01", "2024-12-31")), days=730)
    found = row_of(heatprint.baseline(rows, train=YEAR))
    assert found["reporting_excess"] < 0.04
    assert (found["recent_excess"], found["departure"]) == (pytest.approx(0.25, abs=0.03), "above")


def test_a_steady_building_does_not_depart():
    rows = fleet(meter(days=730, seed=seed) for seed in range(20))
    assert heatprint.baseline(rows, train=YEAR).table["departure"].count() == 0


@pytest.mark.parametrize("model", ["auto", "changepoint"])
@pytest.mark.parametrize("billed", [False, True])
def test_normalised_use_is_the_use_in_the_typical_year_and_its_interval_holds(model, billed):
    typical = weather(seed=999, first=dt.date(2001, 1, 1)).with_columns(pl.col(T) - 2)
    truth, meters = typical.select(signature().sum()).item(), [meter(seed=seed, noise=10) for seed in range(100)]
    readings = fleet(map(bills, meters) if billed else meters)
    table = heatprint.baseline(
        readings, weather=fleet(meters).drop("energy_kwh"), normal_weather=typical, model=model
    ).table
    assert table["normal_annual_kwh"].mean() == pytest.approx(truth, rel=0.005)
    assert ((table["normal_annual_kwh_lower"] < truth) & (truth < table["normal_annual_kwh_upper"])).mean() >= 0.83


@pytest.mark.parametrize("billed", [False, True])
def test_rolling_years_show_a_retrofit_and_not_a_mild_winter(billed):
    rows = weather(1096).with_columns(pl.col(T) + 3 * on("2024-01-01", "2024-12-31"))
    rows = rows.with_columns(energy_kwh=signature() * (1 - 0.25 * on("2025-01-01", "2025-12-31")))
    readings = bills(rows.head(1095)) if billed else rows
    rolling = heatprint.baseline(
        readings, weather=rows.drop("energy_kwh"), normal_weather=weather(seed=5), model="changepoint"
    ).rolling
    assert (rolling.height, rolling["start"][0], rolling["end"][-1]) == (25, dt.date(2023, 1, 1), dt.date(2026, 1, 1))
    use = rolling["normal_annual_kwh"]
    assert (use[12] / use[0], use[24] / use[0]) == pytest.approx((1, 0.75), abs=0.005)


def test_a_winter_of_training_gives_no_yearly_figure():
    result = heatprint.baseline(meter(days=90), normal_weather=weather())
    assert (row_of(result)["normal_annual_kwh"], row_of(result)["annual_kwh"]) == (None, None)
    assert "no_normal_year" in codes(result)


def test_a_typical_year_must_be_a_whole_one():
    with pytest.raises(heatprint.InputError, match="given for 200 days"):
        heatprint.baseline(meter(), normal_weather=weather(200))


def test_meters_roll_up_by_site_and_fuel_and_a_missing_meter_leaves_no_total():
    rows = fleet([weather().with_columns(energy_kwh=use) for use in (10.0, 20.0, 40.0, 80.0)] + [meter(days=3)])
    meters = pl.DataFrame(
        {
            "meter_id": ["m000", "m001", "m002", "m003", "m004"],
            "site_id": ["A", "A", "A", "B", "B"],
            "fuel": ["gas", "gas", "electricity", "gas", "gas"],
            "floor_area_m2": [100.0, 100.0, 100.0, 50.0, 50.0],
        }
    )
    sites = heatprint.baseline(rows, meters=meters).sites
    assert sites.select(
        "site_id", "fuel", "meters", "fitted", pl.col("annual_kwh", "annual_kwh_m2").round(6)
    ).rows() == [
        ("A", "electricity", 1, 1, 14600, 146),
        ("A", "gas", 2, 2, 10950, 109.5),
        ("B", "gas", 2, 1, None, None),
    ]


def test_a_reporting_period_alone_is_not_trained_on():
    rows = with_energy(meter(days=731), on("2024-01-01", "2024-12-31"), pl.col("energy_kwh") * 0.8)
    found = row_of(heatprint.baseline(rows, reporting="2024"))
    assert (str(found["train_end"]), found["departure"]) == ("2023-12-31", "below")
    assert found["reporting_excess"] == pytest.approx(-0.2, abs=0.015)


def test_bins_are_totalled_in_a_report_only_for_a_period_that_was_chosen():
    chosen, unchosen = (str(heatprint.baseline(meter(days=500), train=YEAR, reporting=each)) for each in ("2024", None))
    assert "By temperature bins" in chosen and "By temperature bins" not in unchosen


def test_a_fall_that_noisy_days_hide_shows_in_the_total():
    erratic = meter(days=731).with_columns(pl.col("energy_kwh") * np.random.default_rng(0).exponential(1, 731))
    rows = with_energy(erratic, on("2024-01-01", "2024-12-31"), pl.col("energy_kwh") * 0.27)
    assert row_of(heatprint.baseline(rows, train=YEAR))["departure"] == "below"


@pytest.mark.parametrize(("days", "limit"), [(365, 0.25), (500, 0.2), (731, 0.25), (2400, 0.3)])
def test_guideline_14s_limit_goes_by_the_length_of_reporting(days, limit):
    assert row_of(heatprint.baseline(meter(days=days), train=YEAR))["guideline_14_limit"] == limit


def test_twelve_bills_of_noise_pass_no_guideline_by_being_fitted_closely():
    noise = bills(meter()).with_columns(energy_kwh=pl.Series([9, 3, 8, 10, 4, 3, 9, 5, 10, 4, 8, 3]) * 1000.0)
    result = heatprint.baseline(noise, weather=weather())
    assert not row_of(result)["meets_guideline_14"]
    assert "R² in training" not in str(result)


@pytest.mark.parametrize(("point", "is_seen"), [(13, True), (60, False)])
def test_a_form_that_was_asked_for_claims_no_balance_point_that_the_readings_lack(point, is_seen):
    result = heatprint.baseline(meter(signature(heating_point=point)), model="3ph")
    found = row_of(result)
    assert ("unseen_change_point" not in codes(result)) == ("Below" in str(result)) == is_seen
    assert (found["heating_point_c_upper"] - found["heating_point_c_lower"] < 3) == is_seen
