"""Plant that is switched off saves energy, and a meter that is out does not."""

import polars as pl
import pytest
from buildings import bills, fleet, meter, on, row_of, signature, weather, with_energy
from retrofits import AFTER, NEXT, offered, retrofitted, savings

import heatprint
from heatprint.reports.result import summary_of

BOILER = meter(signature(60, 20), days=731)
FEBRUARY = on("2024-02-01", "2024-02-29")


def used(rows, when):
    return rows.filter(when)["energy_kwh"].sum()


@pytest.mark.parametrize(
    "off",
    [AFTER & (pl.col("timestamp").dt.weekday() > 5), on("2024-06-01", "2024-09-15"), on("2024-07-01", "2024-07-10")],
    ids=["weekends", "summer", "ten days of summer"],
)
def test_a_boiler_that_is_switched_off_saves_what_it_used(off):
    gained = row_of(savings(with_energy(BOILER, off, 0)))["savings"] - row_of(savings(BOILER))["savings"]
    assert gained == pytest.approx(used(BOILER, off))


def test_electricity_is_never_off_for_the_summer():
    rows = with_energy(BOILER, on("2024-06-01", "2024-06-15"), 0).with_columns(fuel=pl.lit("electricity"))
    assert row_of(savings(rows))["days"] == 366 - 15


@pytest.mark.parametrize("off", [FEBRUARY, on("2024-04-01", "2024-12-31")], ids=["a month", "for good"])
@pytest.mark.parametrize("is_billed", [False, True])
def test_zeros_in_cold_weather_are_a_question_whose_answers_both_work(off, is_billed):
    rows = with_energy(BOILER, off, 0)
    given = {"readings": bills(rows.head(730)), "weather": weather(731)} if is_billed else {"readings": rows}
    real, missing = (row_of(savings(**given, **answer)) for answer in offered(**given))
    assert real["savings"] == pytest.approx(used(BOILER, off), rel=0.05)
    assert missing["savings_fraction"] == pytest.approx(0, abs=0.015)


def test_a_meter_that_has_died_is_a_question_for_an_agreed_baseline_too(tmp_path):
    savings(BOILER, save=tmp_path / "agreed.json")
    later = with_energy(BOILER, AFTER, 0).filter(AFTER)
    assert offered(later, load=tmp_path / "agreed.json")[0] == {"zeros": f"{NEXT}=real"}


def test_among_many_the_total_says_what_it_lacks_and_each_meter_can_be_answered():
    rows = fleet([retrofitted(), with_energy(BOILER, FEBRUARY, 0), with_energy(BOILER, AFTER, 0)])
    result = savings(rows)
    assert result.table["status"].to_list() == ["ok", "doubtful_zeros", "doubtful_zeros"]
    first, second = summary_of(result).conclusion[:2]
    assert 'lacks 1 meter without a saving: "m002"' in first and "395 days on which 2 meters read zero" in second
    answered = savings(rows, zeros=["m002@real", "missing"]).table
    assert answered["status"].to_list() == ["ok"] * 3
    assert answered["savings_fraction"].to_list() == pytest.approx([0.2, 0, 1], abs=0.015)


def test_an_outage_in_training_does_not_make_the_next_ones_real():
    twice = with_energy(BOILER, on("2023-02-02", "2023-03-01") | FEBRUARY, 0)
    assert len(offered(twice)) == 2


def test_an_answer_must_be_real_or_missing():
    with pytest.raises(heatprint.InputError, match="must end in real or missing"):
        savings(BOILER, zeros="2024-02")


def test_a_gas_meter_that_hardly_heats_is_not_off_for_the_summer():
    laundry = meter(signature(500, 5), days=731).with_columns(fuel=pl.lit("gas"))
    assert len(offered(with_energy(laundry, on("2024-05-01", "2024-09-30"), 0))) == 2


def test_a_summer_of_zeros_in_training_alone_is_a_question():
    rows = with_energy(retrofitted(0.2, signature(60, 20)), on("2023-06-01", "2023-08-31"), 0)
    real, missing = (row_of(savings(rows, **answer))["savings_fraction"] for answer in offered(rows))
    assert real < 0.15 and missing == pytest.approx(0.2, abs=0.02)


def test_another_meters_rise_of_all_the_year_explains_no_outage():
    site = with_energy(BOILER, FEBRUARY, 0).rename({"energy_kwh": "gas_kwh"})
    assert len(offered(site.with_columns(electricity_kwh=1000 + 200 * AFTER + pl.int_range(731) % 9))) == 2


def test_a_lone_meter_that_read_zero_all_through_training_was_only_out_unless_it_is_vouched_for():
    rows = with_energy(BOILER, ~AFTER, 0)
    assert row_of(savings(rows))["status"] == "no_use"
    assert row_of(savings(rows, zeros="real"))["savings"] == pytest.approx(-used(BOILER, AFTER))
