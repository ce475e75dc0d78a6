"""Savings on simulated meters whose truth is known."""

import datetime as dt
import json

import numpy as np
import polars as pl
import pytest
from buildings import YEAR, bills, codes, fleet, meter, on, row_of, signature, weather, with_energy
from retrofits import AFTER, ENERGY, NEXT, retrofitted, savings
from sklearn.neighbors import KNeighborsRegressor

import heatprint
from heatprint import InputError
from heatprint.jobs.savings.steps.diagnostics import guideline_14
from heatprint.models.scores import SCORES
from heatprint.reports.result import summary_of


def half_width(row):
    return (row["savings_upper"] - row["savings"]) / row["predicted"]


@pytest.mark.parametrize("model", ["auto", "changepoint"])
@pytest.mark.parametrize("billed", [False, True])
def test_a_known_saving_is_found_inside_its_interval(model, billed):
    days = retrofitted()
    given = {"readings": bills(days.head(730)), "weather": weather(731)} if billed else {"readings": days}
    result = savings(**given, model=model)
    row = row_of(result)
    assert row["savings_fraction"] == pytest.approx(0.2, abs=0.015)
    assert row["savings_lower"] < 0.25 * row["energy_kwh"] < row["savings_upper"]
    assert row["savings"] == pytest.approx(row["predicted"] - row["energy_kwh"])
    assert result.months["savings"].sum() == pytest.approx(row["savings"])
    assert result.months.height == 12
    assert not {"train_step", "reporting_step"} & codes(result)


def test_a_saving_within_the_drift_is_said_to_be_no_different_from_zero():
    result = savings(retrofitted(0.01))
    assert not row_of(result)["differs_from_zero"]
    assert summary_of(result).conclusion[0] == "The saving cannot be told from zero."


def test_a_steadier_building_gets_a_narrower_interval_whatever_the_size_of_its_saving():
    wandering = retrofitted().with_columns(ENERGY * (1 + 0.2 * (pl.int_range(731) / 110).cos()))
    steady, deep = (half_width(row_of(savings(retrofitted(cut)))) for cut in (0.05, 0.4))
    assert deep == pytest.approx(steady)
    assert half_width(row_of(savings(wandering))) > 1.5 * steady


def test_days_without_a_reading_count_on_neither_side():
    days = retrofitted()
    result = savings(days.filter(~on("2024-02-01", "2024-02-29")))
    assert row_of(result)["days"] == 366 - 29
    assert row_of(result)["energy_kwh"] == pytest.approx(
        days.filter(AFTER, ~on("2024-02-01", "2024-02-29"))["energy_kwh"].sum()
    )
    assert row_of(result)["savings_fraction"] == pytest.approx(0.2, abs=0.015)
    assert "uncounted_days" in codes(result)


def test_an_excluded_period_is_as_if_it_had_no_readings():
    odd = on("2023-05-01", "2023-05-20") | on("2024-08-01", "2024-08-14")
    listed = pl.DataFrame({"start": [dt.date(2023, 5, 1)], "end": [dt.date(2023, 5, 20)], "label": ["flood"]})
    result = savings(with_energy(retrofitted(), odd, 900), exclude="2024-08-01..2024-08-14:works", exclusions=listed)
    without, of_the_file = savings(with_energy(retrofitted(), odd, None)), ("file_kwh", "set_aside_kwh")
    assert result.table.drop(of_the_file).equals(without.table.drop(of_the_file))
    assert result.set_aside["reason", "kwh"].rows() == [("excluded", 34 * 900)]


@pytest.mark.parametrize("amount", ["+40kWh/day", "7360 kWh", "0.144GJ/day:new servers"])
def test_an_adjustment_gives_back_the_saving_that_a_new_load_hid(amount):
    loaded = with_energy(retrofitted(), on("2024-07-01", "2024-12-31"), ENERGY + 40)
    unadjusted, adjusted = savings(loaded), savings(loaded, adjust=f"2024-07-01..={amount}")
    assert row_of(adjusted)["savings"] == pytest.approx(row_of(savings(retrofitted()))["savings"])
    assert abs(row_of(unadjusted)["reporting_step_date"] - dt.date(2024, 7, 1)).days <= 2
    assert row_of(unadjusted)["reporting_step_kwh_day"] == pytest.approx(40, rel=0.1)
    assert "reporting_step" in codes(unadjusted) - codes(adjusted)


def test_an_adjustment_can_be_a_share_of_one_meters_baseline():
    table = savings(fleet([retrofitted()] * 2), adjust=f"m001@{NEXT}=+10%").table
    assert table["predicted"][1] == pytest.approx(1.1 * table["predicted"][0])


def test_cost_and_emissions_follow_the_factors_and_the_list_of_meters_comes_first():
    listed = pl.DataFrame({"meter_id": ["m000"], "price_per_kwh": [0.5]})
    result = savings(fleet([retrofitted()] * 2), price="200/MWh", carbon=0.1, meters=listed)
    saved = result.table["savings"][0]
    assert result.table["cost_savings"].to_list() == pytest.approx([0.5 * saved, 0.2 * saved])
    assert result.total["cost_savings"][0] == pytest.approx(0.7 * saved)
    assert result.table["carbon_savings_kg_lower"][1] == pytest.approx(0.1 * result.table["savings_lower"][1])


def test_normalised_savings_are_those_of_the_typical_year_and_not_of_the_mild_one_measured():
    typical = weather(365, seed=5).with_columns(pl.col("outdoor_temperature_c") - 4)
    insulated = pl.when(AFTER).then(signature(heating=3)).otherwise(signature())
    row = row_of(savings(meter(insulated, days=731), normal_weather=typical, model="changepoint"))
    truth = typical.select((signature() - signature(heating=3)).sum()).item()
    assert row["normalised_savings"] == pytest.approx(truth, rel=0.05)
    assert row["normalised_savings_lower"] < truth < row["normalised_savings_upper"]
    assert row["savings"] < 0.8 * truth


def test_a_portfolio_adds_up_and_is_surer_than_its_meters_and_goes_on_without_a_broken_one():
    result = savings(fleet([*(retrofitted(seed=seed) for seed in range(12)), meter()]))
    total = result.total.row(0, named=True)
    assert result.table["status"][-1] == "no_reporting_readings"
    assert (total["meters"], total["savings"]) == (12, pytest.approx(result.table["savings"].sum()))
    assert 1 / 12**0.5 < half_width(total) / half_width(row_of(result)) < 0.7


def test_comparison_meters_take_out_a_change_that_all_buildings_shared():
    treated = fleet(retrofitted(1 - 0.9 * 0.8, seed=seed) for seed in range(3))
    untreated = fleet(retrofitted(0.1, seed=seed) for seed in range(10, 18)).with_columns(
        meter_id="c" + pl.col("meter_id")
    )
    assert savings(treated).total["savings_fraction"][0] == pytest.approx(0.28, abs=0.01)
    assert savings(treated, comparison=untreated).total["savings_fraction"][0] == pytest.approx(0.2, abs=0.01)
    with pytest.raises(InputError, match="July 2024"):
        savings(treated, comparison=untreated.filter(~on("2024-07-01", "2024-07-31")))
    with pytest.raises(InputError, match="also one of the treated"):
        savings(treated, comparison=treated.filter(meter_id="m001"))


def test_a_comparison_meter_that_was_vacated_is_named_and_left_out():
    untreated = fleet(retrofitted(0.6 * (seed == 1), seed=seed) for seed in range(1, 6))
    result = savings(retrofitted(), comparison=untreated)
    assert row_of(result)["savings_fraction"] == pytest.approx(0.2, abs=0.01)
    assert [each.subjects for each in result.findings if each.code == "odd_comparison_meters"] == [("m000",)]


def test_guideline_14_matches_a_hand_calculation():
    # n = 365, p = 5, ρ = 0.5, so n′ = 121.67; t(360) = 1.6491; 1.26·1.6491·0.1·√(3·(1 + 2/121.67)/365) = 0.018992.
    scores = np.zeros(1, SCORES)
    scores["rows"], scores["parameters"], scores["cv_rmse"] = 365, 5, 0.1
    assert guideline_14(scores, np.array([0.5]), np.array([365]), 0.9)[0] == pytest.approx(0.018992, rel=1e-4)


def test_a_contracts_equation_has_no_bias_even_where_it_dips_below_zero():
    curved = 0.4 * (14 - pl.col("outdoor_temperature_c")).clip(0) ** 2
    year = meter(curved, noise=0)
    again = year.with_columns(pl.col("timestamp").dt.offset_by("365d"))
    assert row_of(savings(pl.concat([year, again]), model="changepoint"))["savings"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reporting": "2023-12-01.."}, "must start after"),
        ({"reporting": "2030-01-01.."}, 'reporting="2030'),
        ({"adjust": f"{NEXT}=12"}, "needs an amount"),
        ({"adjust": f"{YEAR}=12kWh"}, "must start after training"),
        ({"adjust": "2026-01-01..2026-02-01=12kWh"}, "no counted day"),
        ({"exclude": "August"}, "has no period"),
        ({"exclude": f"boiler@{NEXT}"}, 'no meter or site "boiler"'),
        ({"price": "3/day"}, "not an amount per unit of energy"),
        ({"price": "3/m3"}, "the readings are in kWh"),
    ],
)
def test_faulty_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        savings(retrofitted(), **options)


def test_the_command_writes_its_tables_and_json(command):
    retrofitted().write_csv("m.csv")
    status, output, _ = command(
        *f"savings m.csv --train {YEAR} --reporting 2024-01-01.. --out o.csv --monthly m.parquet --json".split()
    )
    assert status == 0
    assert json.loads(output)["total"]["savings"] == pytest.approx(pl.read_csv("o.csv")["savings"][0])
    assert pl.read_parquet("m.parquet").height == 12


@pytest.mark.parametrize("count", [1, 3])
def test_the_report_has_what_a_verifier_signs_for_and_keeps_text_as_text(count, page, tmp_path):
    hostile = "<img src=x onerror=alert(1)>"
    readings = fleet(retrofitted(seed=seed) for seed in range(count))
    amendments = {"exclude": f"2024-08-01:{hostile}", "adjust": f"{NEXT}=+2%:more staff"}
    savings(readings, model="changepoint", **amendments, report=tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    text = page.inner_text("body")
    for words in ("Periods", "CV(RMSE)", hostile, "more staff", "Guideline 14", "Signature"):
        assert words in text
    assert ("t-statistic" in text) == (count == 1)


def test_building6_shows_its_retrofit(shared_data):
    readings = pl.read_parquet(shared_data / "meters/daily.parquet").filter(meter_id="building6")
    periods = {"train": "..2009-12-31", "reporting": "2011-01-01.."}
    smooth, equation = (row_of(savings(readings, **periods, model=model)) for model in ("auto", "changepoint"))
    assert [smooth["savings"], equation["savings"]] == pytest.approx([70_000] * 2, rel=0.02)  # By least squares.
    assert equation["r2"] > 0.7


def test_guideline_14_takes_the_held_out_error_of_a_regressor_that_memorises():
    rows = meter(days=731, noise=5)
    exact, line = (
        heatprint.savings(rows, train="2023", reporting="2024", model=model).table.row(0, named=True)
        for model in (KNeighborsRegressor(weights="distance"), "changepoint")
    )
    width, true_form = (each["guideline_14_upper"] - each["guideline_14_lower"] for each in (exact, line))
    assert width > 0.5 * true_form
