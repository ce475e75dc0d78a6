"""Fuel switching, prices, claims and payback."""

import polars as pl
import pytest
from buildings import YEAR, meter, row_of, signature
from retrofits import AFTER, ENERGY, NEXT, offered, retrofitted, savings

import heatprint

GAS, POWER = meter(signature(20, 3), days=731, noise=1), meter(pl.lit(12.0), days=731, noise=1, seed=1)["energy_kwh"]
BURNT, COP = GAS.filter(AFTER)["energy_kwh"].sum(), 3.5
HEAT_PUMP = GAS.select(
    "timestamp", "outdoor_temperature_c", gas_kwh=ENERGY * ~AFTER, electricity_kwh=pl.lit(POWER) + AFTER * ENERGY / COP
)


def in_unit(title):
    return retrofitted().rename({"energy_kwh": title})


def test_a_heat_pump_is_reported_by_fuel_and_in_total_as_energy_money_and_carbon():
    result = savings(HEAT_PUMP, price=["gas=£0.07", "electricity=0.28"], carbon=["0.2", "gas=0.18"])
    assert dict(result.fuels["fuel", "savings"].rows()) == pytest.approx(
        {"gas": BURNT, "electricity": -BURNT / COP}, rel=0.02
    )
    total = result.total.row(0, named=True)
    assert total["savings"] == pytest.approx(BURNT * (1 - 1 / COP), rel=0.02)
    assert total["cost_savings"] == pytest.approx(BURNT * (0.07 - 0.28 / COP), abs=0.002 * BURNT)
    assert total["carbon_savings_kg"] == pytest.approx(BURNT * (0.18 - 0.2 / COP), rel=0.02)
    assert "£0.07 per kWh" in str(result) and "cost rose by £" in " ".join(str(result).split())


@pytest.mark.parametrize("option", ["price", "carbon"])
def test_one_figure_does_not_serve_two_fuels(option):
    with pytest.raises(heatprint.InputError, match="cannot serve electricity and gas"):
        savings(HEAT_PUMP, **{option: 0.2})


@pytest.mark.parametrize("title", ["Gas (therms)", "Gas (ccf)", "Oil (litres)"])
def test_a_bare_price_beside_another_unit_is_a_question(title):
    own, per_kwh = (row_of(savings(in_unit(title), **answer)) for answer in offered(in_unit(title), price=1.5))
    assert own["cost_savings"] == pytest.approx(1.5 * row_of(savings(retrofitted()))["savings"])
    assert per_kwh["cost_savings"] == pytest.approx(1.5 * per_kwh["savings"])


def test_a_price_for_another_volume_is_converted():
    ccf, mcf = (row_of(savings(in_unit("Gas (ccf)"), price=price))["cost_savings"] for price in ("1.5/ccf", "15/Mcf"))
    assert ccf == pytest.approx(mcf)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"price": "gas=0.07"}, "no meter is known to be of gas"),
        ({"price": "petrol=0.07"}, '"petrol" is none of'),
        ({"price": ["0.07", "0.28"]}, "two are given"),
        ({"price": "£0.2", "investment": "$5000"}, "Write them all in one"),
        ({"claimed": "5000kWh"}, "energy a year"),
        ({"investment": "5k"}, "plain digits"),
    ],
)
def test_faulty_amounts_are_named(options, message):
    with pytest.raises(heatprint.InputError, match=message):
        savings(retrofitted(), **options)


def test_the_claim_and_the_payback_are_those_of_a_year():
    options = {"price": "25p", "claimed": "12MWh/year", "investment": "£6.000"}
    total = savings(retrofitted(), **options).total.row(0, named=True)
    a_year = total["savings"] * 365 / 366
    assert total["realisation"] == pytest.approx(a_year / 12_000, rel=0.002)
    assert total["payback_years"] == pytest.approx(6000 / (0.25 * a_year), rel=0.002)
    assert total["payback_years_lower"] < total["payback_years"] < total["payback_years_upper"]
    short = savings(retrofitted(), reporting="2024-03..2024-12", **options).total
    assert short["realisation", "payback_years"].row(0) == (None, None)
    assert savings(retrofitted(), claimed="25%").total["realisation"].item() == pytest.approx(0.8, abs=0.05)


def test_a_second_winter_does_not_raise_the_saving_of_a_year():
    rows = meter(signature(20, 10), days=821).with_columns(ENERGY * (1 - 0.2 * (pl.int_range(821) >= 365)))
    year, longer = (savings(rows, reporting=each).total["annual_savings"].item() for each in (NEXT, "2024.."))
    assert longer == pytest.approx(year, rel=0.03)


def test_a_clients_report_has_the_project_and_prints_without_a_flag(command, page, tmp_path):
    retrofitted().write_csv("m.csv")
    told = "--project Hall --measure Insulation --boundary Boiler --claimed 25% --investment 6000 --currency GBP"
    options = f"--train {YEAR} --reporting {NEXT} --price 0.25 --carbon 0.2 --adjust 2024-10-01..=+40kWh/day"
    assert command(*f"savings m.csv {told} {options} --report r.html".split())[0] == 0
    page.goto((tmp_path / "r.html").as_uri())
    page.emulate_media(media="print")
    text = page.inner_text("body")
    for words in ("Insulation", "Boiler", "of the claim", "Simple payback", "0.25 GBP per kWh", "0.2 kg CO₂e per kWh"):
        assert words in text
    assert "Without adjustments" in text and "Non-routine adjustment" in text and "--" not in text
    page.set_viewport_size({"width": 720, "height": 1000})  # A4 within its margins.
    assert page.evaluate("document.documentElement.scrollWidth") <= 720
