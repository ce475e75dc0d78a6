"""What raises an alert, and what does not."""

import datetime as dt
import json

import numpy as np
import polars as pl
import pytest
from buildings import YEAR, bills, codes, fleet, on, signature, weather, with_energy
from scipy.signal import lfilter
from watching import ENERGY, LAST, days_after, monitor, only, risen, steady, until

from heatprint import InputError


@pytest.mark.parametrize("model", ["auto", "changepoint"])
def test_a_lasting_rise_is_one_open_alert_with_its_onset_excess_and_cost(model):
    alert = only(monitor(risen(), price=0.25, model=model))
    assert (alert["kind"], alert["status"], alert["end"], alert["cause"]) == ("rise", "open", None, "base load")
    assert 0 <= days_after(alert["raised"], "2024-05-06") <= 10
    assert abs(days_after(alert["estimated_onset"], "2024-05-06")) <= 1
    assert alert["excess_kwh"] == pytest.approx(40 * 240, rel=0.1)
    assert alert["cost"] == pytest.approx(0.25 * alert["excess_kwh"])


@pytest.mark.parametrize(("by", "kind"), [(40, "rise"), (-40, "fall"), (400, "rise")])
def test_a_change_that_is_put_right_ends_and_its_return_is_no_alert(by, kind):
    alert = only(monitor(risen(last="2024-07-31", by=by)))
    assert (alert["kind"], alert["status"]) == (kind, "ended")
    assert abs(days_after(alert["end"], "2024-07-31")) <= 2


@pytest.mark.parametrize(("step", "rows"), [("2024-05-13", 1), ("2024-05-27", 2)])
def test_a_rise_that_deepens_is_one_episode_and_at_once_one_row(step, rows):
    table = monitor(with_energy(risen(), on(step, LAST), ENERGY + 60)).table
    assert table.select("number", pl.col("first_onset").cast(pl.String)).rows() == [(1, "2024-05-06")] * rows
    excess = 40 * 240 + 60 * (1 - days_after(dt.date.fromisoformat(step), LAST))
    assert (table["status"][-1], table["excess_in_all_kwh"][-1]) == ("open", pytest.approx(excess, rel=0.05))


def test_a_fall_that_deepens_is_one_alert_however_late():
    assert only(monitor(with_energy(risen(by=-30), on("2024-09-02", LAST), ENERGY - 30)))["status"] == "open"


def test_a_fall_of_a_fifth_is_caught_within_three_weeks():
    alert = only(monitor(with_energy(steady(), on("2024-05-06", LAST), 0.8 * ENERGY)))
    assert alert["kind"] == "fall"
    assert days_after(alert["raised"], "2024-05-06") <= 21


@pytest.mark.parametrize("window", ["guarded", "static", "sliding"])
@pytest.mark.parametrize("rule", ["cusum", "cvrmse"])
def test_no_rise_or_fall_has_an_excess_of_the_other_sign_however_use_wanders(window, rule):
    rng = np.random.default_rng(0)
    steps = (rng.normal(0, 0.02, 731) + rng.normal(0, 0.3, 731) * (rng.random(731) < 0.03) for _ in range(30))
    levels = (pl.Series(np.exp(lfilter([1], [1, -0.99], each * (np.arange(731) > 365)))) for each in steps)
    meters = fleet(steady(signature() * level, seed=seed) for seed, level in enumerate(levels))
    changes = monitor(meters, window=window, rule=rule).table.filter(pl.col("kind").is_in(["rise", "fall"]))
    assert changes.height > 60
    assert changes["excess_kwh"].sign().to_list() == changes["kind"].replace_strict({"rise": 1, "fall": -1}).to_list()


@pytest.mark.parametrize(("last_weekday", "cause"), [(5, "working days"), (7, "base load")])
def test_the_type_of_day_that_changed_is_named(last_weekday, cause):
    extra = 90 * (pl.col("timestamp").dt.weekday() <= last_weekday)
    assert only(monitor(with_energy(steady(), on("2024-03-04", LAST), ENERGY + extra)))["cause"] == cause


def on_one_type_of_day(by, cause, last=LAST):
    days = (pl.col("timestamp").dt.weekday() > 5) == (cause == "resting days")
    return with_energy(steady(), on("2024-04-01", last), ENERGY + by * days)


@pytest.mark.parametrize(
    ("by", "cause", "days"), [(50, "resting days", 78), (150, "resting days", 78), (50, "working days", 197)]
)
def test_a_rise_on_one_type_of_day_is_one_alert_within_three_weeks(by, cause, days):
    alert = only(monitor(on_one_type_of_day(by, cause)))
    assert (alert["kind"], alert["status"], alert["cause"]) == ("rise", "open", cause)
    assert 0 <= days_after(alert["raised"], "2024-04-01") <= 21
    assert alert["excess_kwh"] == pytest.approx(by * days, rel=0.1)


def test_a_spike_that_comes_back_every_weekend_is_a_rise():
    table = monitor(on_one_type_of_day(600, "resting days")).table
    assert table["kind"].to_list() == ["spike", "rise"]
    assert table["excess_kwh"].sum() == pytest.approx(600 * 78, rel=0.02)


@pytest.mark.parametrize(("cause", "last"), [("resting days", "2024-06-30"), ("working days", "2024-06-28")])
def test_a_rise_on_one_type_of_day_ends_on_the_last_of_them(cause, last):
    alert = only(monitor(on_one_type_of_day(60, cause, "2024-06-30")))
    assert (alert["status"], str(alert["end"])) == ("ended", last)


def test_a_rise_at_weekends_hides_no_later_one_on_all_days():
    rows = with_energy(on_one_type_of_day(60, "resting days"), on("2024-05-08", LAST), ENERGY + 40)
    table = monitor(rows).table.sort("raised")
    assert table["status"].to_list() == ["worsened", "open"]
    assert 0 <= days_after(table["raised"][1], "2024-05-08") <= 14


def test_a_rise_as_the_sites_other_fuel_falls_is_a_switch_of_fuel():
    meters = fleet([risen(), risen(by=-40, seed=1), risen(seed=2)])
    details = {
        "meter_id": ["m000", "m001", "m002"],
        "site_id": ["a", "a", "b"],
        "fuel": ["electricity", "gas", "electricity"],
    }
    causes = monitor(meters, meters=pl.DataFrame(details)).table["cause"]
    assert causes.to_list() == ["fuel switch", "fuel switch", "base load"]


def test_a_further_rise_months_later_is_a_new_alert_that_counts_from_the_old_normal():
    table = monitor(with_energy(risen(), on("2024-09-02", LAST), ENERGY + 60)).table
    assert table["status"].to_list() == ["worsened", "open"]
    assert table["excess_kwh"][1] == pytest.approx(100 * 121, rel=0.1)
    assert table["excess_in_all_kwh"][1] == pytest.approx(table["excess_kwh"].sum())


@pytest.mark.parametrize(("by", "kind"), [(1, "rise"), (-1, "fall")])
def test_a_fifth_that_comes_over_four_months_is_not_learnt_before_it_is_told(by, kind):
    ramp = ((pl.int_range(731) - 400) / 120).clip(0, 1)
    alert = only(monitor(steady(signature() + by * 28 * ramp)))
    assert (alert["kind"], alert["status"]) == (kind, "open")


def test_a_creep_too_slow_for_any_week_to_show_is_not_learnt_as_normal():
    alert = monitor(steady(signature() + (pl.int_range(731) - 365).clip(0) * 0.12)).table.row(0, named=True)
    assert alert["kind"] == "rise"
    assert alert["estimated_onset"] < alert["raised"] < dt.date(2024, 10, 1)


@pytest.mark.parametrize("fault", [1.4 * ENERGY, 6 * ENERGY, ENERGY + 90 * (pl.col("timestamp").dt.weekday() < 6)])
def test_a_fault_that_varies_with_the_season_or_the_weekday_is_still_one_alert(fault):
    assert only(monitor(with_energy(steady(), on("2024-03-04", LAST), fault)))["status"] == "open"


def test_a_steeper_heating_slope_is_a_change_of_weather_sensitivity():
    use = pl.when(on("2024-11-01", LAST)).then(signature(heating=12)).otherwise(signature())
    assert only(monitor(steady(use)))["cause"] == "weather sensitivity"


@pytest.mark.parametrize(
    ("value", "last", "kind", "raised"),
    [
        (None, "2024-03-20", "gap", 2),
        (0.0, "2024-03-20", "stuck", 3),
        (77.0, "2024-03-20", "stuck", 4),
        (2000.0, "2024-03-04", "spike", 1),
    ],
)
def test_a_meters_own_faults_are_told_from_the_buildings(value, last, kind, raised):
    alert = only(monitor(with_energy(steady(), on("2024-03-04", last), value)))
    assert (alert["kind"], str(alert["estimated_onset"]), str(alert["end"])) == (kind, "2024-03-04", last)
    assert days_after(alert["raised"], "2024-03-04") == raised


def test_a_meter_that_falls_silent_has_an_open_gap_by_the_others_dates_or_by_today():
    silent = until(steady(), "2024-12-20")
    assert monitor(silent).table.is_empty()
    for result in (monitor(fleet([silent, steady()])), monitor(silent, today=LAST)):
        assert (only(result)["kind"], only(result)["status"], str(only(result)["raised"])) == (
            "gap",
            "open",
            "2024-12-23",
        )


@pytest.mark.parametrize(("model", "train"), [("auto", YEAR), ("changepoint", YEAR), ("2p", "2023-10-15..2024-03-31")])
def test_a_boiler_that_is_off_for_the_summer_is_no_alert_even_when_it_goes_off_earlier(model, train):
    gas = steady(signature(base=0, heating_point=17), noise=2).with_columns(ENERGY.clip(0))
    gas = with_energy(gas, on("2023-06-01", "2023-09-20") | on("2024-05-05", "2024-09-30"), 0.0)
    assert monitor(gas, model=model, train=train).table.is_empty()


def test_steady_meters_with_correlated_noise_have_under_one_false_alert_in_five_years():
    rng = np.random.default_rng(0)
    errors = (pl.Series(lfilter([0.8], [1, -0.6], rng.normal(0, 0.08, 731))) for _ in range(100))
    meters = fleet(steady(signature() * (1 + error), noise=0, seed=seed) for seed, error in enumerate(errors))
    assert monitor(meters).table.height <= 20


def test_sensitivity_trades_alerts_for_delay():
    low, usual, high = (only(monitor(risen(), sensitivity=each))["raised"] for each in (0.5, 1, 2))
    assert high < usual < low


def test_the_cv_rmse_rule_sees_only_what_takes_a_weeks_error_over_thirty_percent():
    # Summer use is 100, so a rise by x has a CV(RMSE) of √(7/6)·x/(100 + x): 22 % for 25, and 41 % for 60.
    options = {"rule": "cvrmse", "window": "static", "model": "changepoint"}
    assert monitor(risen("2024-07-01", "2024-07-28", 25), **options).table.is_empty()
    alert = only(monitor(risen("2024-07-01", "2024-07-28", 60), **options))
    assert (str(alert["raised"]), str(alert["end"])) == ("2024-07-07", "2024-07-28")


def test_bills_and_interval_meters_mix_and_a_high_bill_is_raised_when_it_ends(tmp_path):
    billed = bills(risen("2024-05-01", by=70)).with_columns(meter_id=pl.lit("billed"))
    billed.write_csv(tmp_path / "bills.csv")
    risen().select("timestamp", "energy_kwh", meter_id=pl.lit("smart")).write_csv(tmp_path / "days.csv")
    table = monitor([tmp_path / "bills.csv", tmp_path / "days.csv"], weather=weather(731)).table
    assert table.select("meter_id", "kind").rows() == [("billed", "rise"), ("smart", "rise")]
    assert table["raised"][0] == dt.date(2024, 5, 31)


def test_later_readings_change_no_earlier_alert_even_across_holes_in_the_weather():
    rows = with_energy(risen(noise=15), on("2024-03-01", "2024-03-09"), 0.0)
    rows = rows.with_columns(pl.when(pl.int_range(731) % 9 > 1).then("outdoor_temperature_c"))
    whole = monitor(rows).table
    assert whole.height >= 2
    for raised in whole["raised"]:
        for day in (raised - dt.timedelta(1), raised):
            known = whole.filter(pl.col("raised") <= day)["alert_id"]
            assert monitor(until(rows, str(day))).table["alert_id"].equals(known)


def test_a_meter_without_a_model_is_named_and_gets_one_once_it_has_enough():
    late = risen("2024-10-07", by=80).filter(on("2024-02-01", LAST))
    assert "no_model" in codes(monitor(until(fleet([steady(), late]), "2024-03-01")))
    assert ("m001", "rise") in monitor(fleet([steady(), late])).table.select("meter_id", "kind").rows()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": "2023-01-01.."}, "give its last day"),
        ({"train": "2013-01-01..2013-12-31", "window": "static"}, "no meter has enough"),
        ({"start": "2023-06-01"}, "must be after"),
        ({"step_days": 0}, "`step_days`"),
        ({"sensitivity": 0}, "`sensitivity`"),
        ({"today": "yesterday"}, "not a date"),
    ],
)
def test_faulty_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        monitor(steady(), **options)


def test_the_command_fails_only_on_the_run_that_raises_an_alert(command):
    arguments = f"monitor m.csv --train {YEAR} --store h.db --fail-on-alert --out a.csv --json".split()
    until(risen(), "2024-04-30").write_csv("m.csv")
    assert command(*arguments)[0] == 0
    assert {"meter_id", "raised", "kind", "estimated_onset", "end", "excess_kwh", "cost"} <= set(
        pl.read_csv("a.csv").columns
    )
    risen().write_csv("m.csv")
    status, output, _ = command(*arguments)
    assert (status, json.loads(output)["new_alerts"]) == (3, pl.read_csv("a.csv")["alert_id"].to_list())
    assert command(*arguments)[0] == 0


def test_the_report_ranks_open_alerts_by_waste_and_keeps_text_as_text(page, tmp_path):
    hostile = "<img src=x onerror=alert(1)>"
    meters = fleet([risen(), risen(by=90), steady()]).with_columns(pl.col("meter_id").replace("m001", hostile))
    monitor(meters.with_columns(pl.col("meter_id").replace("m000", "!first")), report=tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("table").first.locator("td:first-child").all_inner_texts() == [hostile, "!first"]
    assert page.locator("h2").first.inner_text().endswith(f"a rise at {hostile}")
    assert page.locator("figure svg").count() == 2 + 6


def test_real_meters_show_building6s_retrofit_and_cambridges_lockdown(shared_data):
    readings = pl.read_parquet(shared_data / "meters/daily.parquet")
    alerts = monitor(readings.filter(meter_id="building6"), train="..2009-12-31").table
    assert alerts.filter(pl.col("raised").dt.year() == 2010, kind="fall")["excess_kwh"].sum() < 0

    electric = pl.read_csv(shared_data / "meters/meters.csv").filter(
        pl.col("meter_id").str.starts_with("cam"), fuel="electricity"
    )
    cambridge = readings.join(electric, on="meter_id", how="semi").filter(on("2019-01-01", "2020-05-31"))
    read = cambridge.filter(on("2020-04-15"), ENERGY > 0)["meter_id"]
    falls = monitor(cambridge, train="2019-01-01..2019-12-31").table.filter(kind="fall")
    locked_down = falls.filter(pl.col("estimated_onset").is_between(dt.date(2020, 3, 10), dt.date(2020, 4, 1)))[
        "meter_id"
    ]
    assert read.is_in(locked_down.implode()).mean() > 0.7
