"""Sites with panels or a heat pump, whose meters are labelled loosely or cover different days."""

import polars as pl
import pytest
from buildings import bills, fleet, meter, on, signature, weather
from retrofits import AFTER, ENERGY, offered, retrofitted, savings

import heatprint

SUN = AFTER * (10 + 8 * (pl.int_range(pl.len()) * 7 % 11))
SOLAR = meter(pl.lit(100.0), days=731, noise=2).with_columns(generation=SUN, export=(SUN - 50).clip(0))
SOLAR = SOLAR.with_columns(bought=ENERGY - pl.col("generation") + pl.col("export"), consumed=ENERGY)
GENERATED, EXPORTED = SOLAR["generation"].sum(), SOLAR["export"].sum()
BOILER = meter(signature(20, 8), days=731, noise=1)


def site(*, site_id="S", **meters):
    """The readings and the list of meters, from each one's column of SOLAR and its flow."""
    rows = (SOLAR.select("timestamp", meter_id=pl.lit(name), energy_kwh=name) for name in meters)
    listed = pl.DataFrame({"meter_id": list(meters), "flow": list(meters.values()), "site_id": site_id})
    return {
        "readings": pl.concat(each.cast({"energy_kwh": pl.Float64}) for each in rows),
        "meters": listed,
        "weather": weather(731),
    }


def saved(**given):
    return savings(**given).total["savings"].item()


@pytest.mark.parametrize(("use", "true"), [("bought", GENERATED - EXPORTED), ("consumed", GENERATED)])
def test_plain_use_beside_generation_is_a_question(use, true):
    given = site(**{use: None}, generation="generation")
    assert {"beside_solar": use} in offered(**given)
    assert saved(**given, beside_solar=use) == pytest.approx(true, rel=0.02)


@pytest.mark.parametrize(("title", "column"), [("Usage", "bought"), ("Import", "consumed")])
def test_a_title_that_the_readings_contradict_is_a_question(title, column):
    titles = {f"{title} (kWh)": column, "Generation (kWh)": "generation"}
    assert len(offered(SOLAR.select("timestamp", "outdoor_temperature_c", **titles))) == 2


def test_generation_of_no_site_is_not_added_to_what_was_bought():
    with pytest.raises(heatprint.InputError, match="Give each its site_id"):
        savings(**site(site_id=None, bought="import", generation="generation"))


def test_generation_is_worth_what_it_saves_and_what_it_earns():
    prices, flows = {"electricity": 0.28, "export": 0.1}, {"consumed": "consumption", "generation": "generation"}
    given = site(**flows, export="export")
    given["meters"] = given["meters"].with_columns(fuel=pl.lit("electricity"))
    money = 0.28 * (GENERATED - EXPORTED) + 0.1 * EXPORTED
    assert savings(**given, price=prices).total["cost_savings"].item() == pytest.approx(money, rel=0.02)
    with pytest.raises(heatprint.InputError, match="That of generation is the mean"):
        savings(**site(**flows), price=0.28)


def test_a_sites_adjustment_counts_once():
    given = site(bought="import", export="export")
    assert saved(**given, adjust="S@2024=+5000kWh") == pytest.approx(saved(**given) + 5000)


def test_weeks_without_export_are_a_question():
    given = site(bought="import", export="export")
    is_out = on("2024-06-01", "2024-07-31") & (pl.col("meter_id") == "export")
    given["readings"] = given["readings"].with_columns((ENERGY + AFTER) * ~is_out)
    assert offered(**given)[1] == {"zeros": "export@2024-06-01..2024-07-31=missing"}


@pytest.mark.parametrize("is_billed", [False, True])
def test_a_gas_meter_that_was_taken_out_is_a_question_and_never_counted_over_other_days(is_billed):
    gas = BOILER.select("timestamp", ENERGY * ~AFTER).head(365 + 31)
    power = BOILER.select("timestamp", energy_kwh=10 + pl.int_range(731) % 3 + AFTER * ENERGY / 3)
    parts = (
        each.with_columns(meter_id=pl.lit(name))
        for name, each in {
            "G": bills(gas) if is_billed else gas,
            "E": bills(power.head(730)) if is_billed else power,
        }.items()
    )
    listed = pl.DataFrame({"meter_id": ["G", "E"], "site_id": "S", "fuel": ["gas", "electricity"]})
    given = {"readings": pl.concat(parts), "meters": listed, "weather": weather(731)}
    removed, lacking = (savings(**given, **answer) for answer in offered(**given))
    assert removed.total["savings"].item() == pytest.approx(BOILER.filter(AFTER)["energy_kwh"].sum() * 2 / 3, rel=0.03)
    assert lacking.table["days"].to_list() == [31, 31]
    assert lacking.total["savings"].item() == pytest.approx(BOILER[365:396]["energy_kwh"].sum() * 2 / 3, rel=0.05)


def test_zeros_called_real_add_no_days_after_the_readings_end():
    rows = BOILER.head(600).with_columns(meter_id=pl.lit("G"))
    assert savings(rows, weather=weather(731), zeros="G@2024=real").total["days"].item() == 600 - 365


def test_a_site_whose_gas_has_no_readings_is_not_counted_by_its_heat_pump_alone():
    power = BOILER.with_columns(energy_kwh=10 + pl.int_range(731) % 3 + AFTER * ENERGY / 3)
    listed = pl.DataFrame({"meter_id": ["m000", "m001", "m002"], "site_id": ["S", "S", "T"]})
    result = savings(fleet([BOILER.head(365), power, retrofitted()]), meters=listed)
    assert result.total["savings_fraction", "meters_lacking"].row(0) == (pytest.approx(0.2, abs=0.01), 2)
