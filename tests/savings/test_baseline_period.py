"""The baseline is the baseline period, whatever happened in it or after it, and can be frozen."""

import datetime as dt
import hashlib

import polars as pl
import pytest
from buildings import YEAR, bills, codes, fleet, meter, on, row_of, signature, weather, with_energy
from retrofits import AFTER, ENERGY, NEXT, retrofitted, savings

import heatprint
from heatprint.reports.result import summary_of

DAY, TIME = pl.int_range(pl.len()), pl.col("timestamp")
WEEKEND = TIME.dt.weekday() > 5
SHAPES = {
    "a step": signature() + 50 * (DAY > 240),
    "a drift": signature() * (1 + DAY / 900),
    "summers near zero": (signature(0, 20) - 30).clip(0),
}


def billed(days):
    return {"readings": bills(days.head(730)), "weather": weather(731)}


@pytest.mark.parametrize("model", ["auto", "changepoint"])
@pytest.mark.parametrize("use", SHAPES.values(), ids=SHAPES)
def test_a_year_that_repeats_its_baseline_year_saved_nothing(use, model):
    year = meter(use, days=364).with_columns(ENERGY.clip(0))
    twice = pl.concat([year, year.with_columns(TIME.dt.offset_by("364d"))])
    row = row_of(savings(twice, train="..2023-12-30", reporting="2023-12-31..", model=model))
    assert row["savings_fraction"] == pytest.approx(0, abs=0.004)


def test_the_shape_of_a_measure_leaves_the_interval_as_it_is():
    summer = with_energy(retrofitted(0), on("2024-06-01", "2024-08-31"), ENERGY * 0.3)
    plain, shut = (row_of(savings(rows)) for rows in (retrofitted(0), summer))
    assert shut["savings_upper"] - shut["savings_lower"] == pytest.approx(
        plain["savings_upper"] - plain["savings_lower"]
    )


@pytest.mark.parametrize("reporting", [NEXT, "2024-01-01..2024-03-31"])
def test_a_step_in_training_is_dated_and_sized_and_the_saving_is_shown_both_ways(reporting):
    rows = with_energy(meter(days=731), on("2023-09-01", "2024-12-31"), ENERGY + 45)
    rows = with_energy(rows, AFTER, ENERGY - 30)
    plain, adjusted = savings(rows, reporting=reporting), savings(rows, reporting=reporting, adjust="training")
    row, (change,) = row_of(plain), plain.changes.to_dicts()
    assert (change["period"], change["kind"], change["kwh_day"]) == ("train", "step", pytest.approx(45, rel=0.15))
    assert abs(row["train_step_date"] - dt.date(2023, 9, 1)).days <= 2
    assert row_of(adjusted)["savings"] == pytest.approx(30 * row["days"], rel=0.15)
    for each in (row, row_of(adjusted)):
        both = each["savings_at_mean_level"], each["savings_at_latest_level"]
        assert both == pytest.approx((row["savings"], row_of(adjusted)["savings"]))
    assert "against the level at its end" in " ".join(summary_of(plain).conclusion)


def test_a_drift_in_training_is_named_and_can_be_applied():
    rows = retrofitted(0.2, signature() * (1 + 0.3 * DAY.clip(0, 365) / 365))
    result = savings(rows, adjust="training")
    assert "train_drift" in codes(result)
    assert row_of(result)["savings_fraction"] == pytest.approx(0.2, abs=0.025)


def test_a_closure_and_a_new_load_are_both_found():
    rows = with_energy(retrofitted(), on("2024-09-02", "2024-09-29"), ENERGY * 0.3)
    step, event = savings(with_energy(rows, on("2024-04-01", "2024-12-31"), ENERGY + 30)).changes.to_dicts()
    assert (step["kind"], step["first"], step["kwh_day"]) == ("step", dt.date(2024, 4, 1), pytest.approx(30, rel=0.15))
    assert (event["kind"], event["first"], event["last"]) == ("event", dt.date(2024, 9, 2), dt.date(2024, 9, 29))


def test_a_closure_in_training_is_no_change_of_the_next_year():
    result = savings(with_energy(retrofitted(), on("2023-03-01", "2023-03-31"), ENERGY * 0.3))
    assert result.changes["period", "kind"].rows() == [("train", "event")]
    assert result.changes["fraction"].item() == pytest.approx(-0.7, abs=0.05)


def test_a_closure_of_every_summer_is_routine():
    assert (
        savings(with_energy(retrofitted(), TIME.dt.month() == 8, ENERGY * 0.4))
        .changes.filter(period="train")
        .is_empty()
    )


@pytest.mark.parametrize("seed", range(4))
def test_seasonal_bills_show_no_change(seed):
    assert savings(**billed(retrofitted(0.3, signature(10, 25), seed=seed))).changes.is_empty()


def test_an_equation_has_terms_for_the_days_that_differ():
    office, home = (meter(signature() - lower * WEEKEND, days=731) for lower in (60, 0))
    table = heatprint.baseline(fleet([office, home]), train=YEAR, model="changepoint", for_savings=True).table
    assert table["kwh_on_Sunday"].to_list() == [pytest.approx(-60, abs=2), None]
    assert table["kwh_on_Monday"].to_list() == [None, None]
    row = row_of(savings(office, model="changepoint", reporting="2024-01-06..2024-01-14"))  # Two weekends.
    assert (row["savings_fraction"], row["r2"] > 0.95) == (pytest.approx(0, abs=0.03), True)


@pytest.mark.parametrize("model", ["auto", "changepoint"])
@pytest.mark.parametrize("command", ["savings", "baseline"])
def test_an_agreed_baseline_gives_the_same_saving_without_its_readings(command, model, tmp_path):
    rows, path = retrofitted(0.2, signature() - 40 * WEEKEND), tmp_path / "agreed.json"
    fitted = savings(rows, model=model, save=path)
    if command == "baseline":
        heatprint.baseline(rows.filter(~AFTER), model=model, for_savings=True, save=path)
    loaded = heatprint.savings(rows.filter(AFTER), load=path, reporting=NEXT, report=tmp_path / "r.html")
    assert loaded.total.row(0) == pytest.approx(fitted.total.row(0))
    assert loaded.fingerprint == hashlib.sha256(path.read_bytes()).hexdigest()
    assert loaded.fingerprint in (tmp_path / "r.html").read_text("utf-8")


def test_an_agreed_baseline_stays_though_its_readings_are_revised(tmp_path):
    fitted = savings(retrofitted(), save=tmp_path / "agreed.json")
    revised = with_energy(retrofitted(), ~AFTER, ENERGY * 1.3)
    assert row_of(savings(revised, load=tmp_path / "agreed.json"))["savings"] == row_of(fitted)["savings"]


def test_a_model_that_follows_its_last_months_is_no_agreed_baseline(tmp_path):
    heatprint.baseline(meter(), save=tmp_path / "model.json")
    with pytest.raises(heatprint.InputError, match="need not reproduce"):
        heatprint.savings(retrofitted(), load=tmp_path / "model.json", reporting=NEXT)


def test_an_agreed_baseline_keeps_its_adjustment_for_a_step(tmp_path):
    rows, path = with_energy(retrofitted(), on("2023-12-01", "2024-12-31"), ENERGY * 1.25), tmp_path / "agreed.json"
    fitted = savings(rows, adjust="training", save=path)
    assert row_of(fitted)["savings_fraction"] == pytest.approx(0.2, abs=0.025)
    assert row_of(savings(rows, load=path))["savings_upper"] == pytest.approx(row_of(fitted)["savings_upper"])
    with pytest.raises(heatprint.InputError, match="frozen"):
        savings(rows, load=path, adjust="training")


def test_an_adjustment_for_a_change_that_was_not_found_is_refused():
    with pytest.raises(heatprint.InputError, match="no step or drift was found"):
        savings(retrofitted(), adjust="training")


def test_the_baseline_of_another_fuel_is_refused(tmp_path):
    savings(retrofitted().rename({"energy_kwh": "electricity_kwh"}), save=tmp_path / "agreed.json")
    with pytest.raises(heatprint.InputError, match="is of electricity, and the readings are of gas"):
        savings(retrofitted().rename({"energy_kwh": "gas_kwh"}), load=tmp_path / "agreed.json")


def test_a_baseline_of_summer_alone_says_so_first_and_is_refused_for_a_heating_fuel():
    year, summer = (savings(retrofitted(), train=each) for each in (YEAR, "2023-05..2023-09"))
    assert summary_of(summer).conclusion[0].startswith("The baseline is a guess on")
    assert row_of(summer)["savings_lower"] < row_of(year)["savings"] < row_of(summer)["savings_upper"]
    with pytest.raises(heatprint.InputError, match="Train on a winter"):
        savings(retrofitted().rename({"energy_kwh": "gas_kwh"}), train="2023-05..2023-09")


def test_an_agreed_baseline_needs_its_calendar_for_the_later_period(tmp_path):
    closed = pl.DataFrame({"start": [dt.date(2023, 8, 1)], "end": [dt.date(2023, 8, 20)], "label": "closed"})
    fitted = savings(retrofitted(), calendar=closed, save=tmp_path / "agreed.json")
    with pytest.raises(heatprint.InputError, match="its calendar ends before"):
        savings(retrofitted(), load=tmp_path / "agreed.json")
    assert savings(retrofitted(), load=tmp_path / "agreed.json", calendar=closed).total.equals(fitted.total)
