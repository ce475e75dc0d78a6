"""Fuels in their own units, deliveries, a bill's charges, and answers that hold for one fuel or one file."""

import datetime as dt

import polars as pl
import pytest
from buildings import bills, meter, weather

import heatprint
from heatprint import InputError

KBTU = 0.29307107  # [kWh]


def one_bill(title, value=100):
    return f"Start,End,{title}\n2024-01-01,2024-02-01,{value}\n2024-02-01,2024-03-01,0\n"


def total(result):
    return result.table["energy_kwh"].sum()


# The kBtu in each are those that ENERGY STAR Portfolio Manager gives.
@pytest.mark.parametrize(
    ("title", "fuel", "kbtu"),
    [
        ("Heating oil (gallons)", "oil", 138),
        ("Fuel oil (UK gallons)", "oil", 165.73),
        ("Heizöl (Liter)", "oil", 36.46),
        ("Oil (dm³)", "oil", 36.46),
        ("Fuel Oil No. 6 (gal)", "heavy_oil", 150),
        ("Kerosene (L)", "kerosene", 35.66),
        ("Propane (gal)", "propane", 92),
        ("LPG litres", "propane", 24.30),
        ("Propane (ccf)", "propane", 251.6),
        ("Steam (klb)", "steam", 1194),
        ("Steam (kg)", "steam", 2.63),
        ("Chilled water (ton-hours)", "cooling", 12),
        ("Pellets (tons)", "pellets", 16_000),
        ("Gas (Dth)", "gas", 1000),
        ("Gas (kcm)", "gas", 36_620),
        ("District heat (GJ)", "heat", 947.82),
    ],
)
def test_each_fuel_has_its_own_heat_content(look, title, fuel, kbtu):
    result = look(one_bill(title))
    assert (result.table["fuel"][0], total(result)) == (fuel, pytest.approx(100 * kbtu * KBTU, rel=2e-3))


@pytest.mark.parametrize("title", ["Litres", "Quantity (dm³)", "Usage (gal)", "Gas (kg)"])
def test_an_amount_of_no_known_fuel_is_a_question(look, title):
    with pytest.raises(InputError, match="which fuel") as refusal:
        look(one_bill(title))
    for choice in refusal.value.questions[0].choices:
        assert look(one_bill(title), unit={choice.key: choice.value}).table["fuel"][0] == choice.key


def test_a_files_name_may_say_the_fuel(save):
    assert total(heatprint.inspect(save(one_bill("Litres"), "heating oil.csv"))) == pytest.approx(1068.4, abs=0.1)
    with pytest.raises(InputError, match="Water is not energy"):
        heatprint.inspect(save(one_bill("Usage (m3)"), "water.csv"))


def test_the_user_may_say_which_gallon_and_what_it_holds(look):
    assert total(look(one_bill("Oil (gal)"), unit="oil=UKgal")) == pytest.approx(100 * 165.73 * KBTU, rel=1e-3)
    assert total(look(one_bill("Oil (gal)"), heat_content="140,000 Btu/gal")) == pytest.approx(14_000 * KBTU)
    both = one_bill("Oil (L),Gas (m3)", "100,10").replace(",0\n", ",0,0\n")
    assert total(look(both, heat_content=["oil=10 kWh/L", "11 kWh/m3"])) == pytest.approx(1110)


def test_rows_of_an_unknown_fuel_are_not_taken_for_gas(look, said):
    result = look(
        """
        Type,Start,End,Usage,Unit
        Natural gas,2024-01-01,2024-02-01,100,m3
        Compressed air,2024-01-01,2024-02-01,900,m3
    """,
        heat_content="10 kWh/m3",
        unit="other_units=skip",
    )
    assert total(result) == 1000
    assert "1 row set aside" in said(result, "other_units")


def test_a_delivery_replaces_what_was_used_since_the_last(look, said):
    result = look(
        """
        Delivery date,Heating oil (L),Cost
        2023-10-01,900,800
        2023-12-01,1000,950
        2024-02-01,700,600
        2024-02-01,500,450
    """,
        heat_content="10 kWh/L",
    )
    assert result.table.select("start", "end", "energy_kwh", "cost").rows() == [
        (dt.date(2023, 10, 1), dt.date(2023, 12, 1), 10_000, 950),
        (dt.date(2023, 12, 1), dt.date(2024, 2, 1), 12_000, 1050),
    ]
    assert "1 first delivery set aside" in said(result, "deliveries")


def test_a_bill_keeps_its_cost_and_demand(look):
    table = look("""
        Start,End,Usage (kWh),Peak demand (kW),Supply charge,Total cost,Estimated
        2024-01-01,2024-02-01,1000,12,$80.00,"$1,150.50",yes
        2024-02-01,2024-03-01,900,15,$70.00,$140.00,no
        2024-03-01,2024-04-01,800,11,$60.00,$130.00,no
    """).table
    assert table.select("energy_kwh", "cost", "demand_kw").rows() == [(1900, 1290.5, 15), (800, 130, 11)]


@pytest.mark.parametrize(("title", "symbol", "kwh"), [("Gas (ccf)", "ccf", 30.39), ("Oil (litres)", "L", 10.684)])
def test_a_report_speaks_in_the_bills_own_unit(title, symbol, kwh):
    rows = bills(meter(noise=0)).select("start", "end", (pl.col("energy_kwh") / kwh).alias(title))
    result = heatprint.baseline(rows, weather=weather(), model="3ph")
    assert f"{100 / kwh:.2f} {symbol} a day" in " ".join(str(result).split())


TWO_FUELS = "Date,Electricity,Gas\n2024-01-01,5,2\n2024-01-02,4,1\n"
BARE = "Date,Usage\n2024-01-{:02},5\n2024-01-{:02},4\n"


def by(result, key="meter_id"):
    return dict(result.table.group_by(key).agg(pl.sum("energy_kwh")).rows())


def test_one_unit_does_not_cover_two_fuels(look):
    for unit in ((), "energy=kWh", "gas=m3"):
        with pytest.raises(InputError, match="electricity"):
            look(TWO_FUELS, unit=unit)
    result = look(TWO_FUELS, unit=["gas=m3", "electricity=kWh"], heat_content="10 kWh/m3")
    assert by(result, "fuel") == {"electricity": 9, "gas": 30}


def test_an_answer_about_one_file_settles_no_other(save):
    files = [save(BARE.format(1, 2), "a.csv"), save(BARE.format(3, 4), "b.csv")]
    with pytest.raises(InputError, match=r"a\.csv@energy"):
        heatprint.inspect(files)
    for unit in ("a.csv@energy=kWh", "a.csv@gas=m3"):
        with pytest.raises(InputError, match=r"b\.csv@energy"):
            heatprint.inspect(files, unit=unit)
    with pytest.raises(InputError, match="no unit"):
        heatprint.inspect(files, unit="gas=m3")
    assert total(heatprint.inspect(files, unit=["a.csv@energy=kWh", f"{files[1]}@energy=MWh"])) == 9009
    assert total(heatprint.inspect(files, unit=["*.csv@energy=kWh", "b.csv@energy=Wh"])) == pytest.approx(9.009)
    assert total(heatprint.inspect(files, unit="energy=kWh")) == 18
    with pytest.raises(InputError, match="none of the files"):
        heatprint.inspect(files, unit="c.csv@energy=kWh")


def test_files_named_for_their_fuels_take_each_its_own_unit(save):
    files = [save(BARE.format(1, 2), "gas 2024.csv"), save(BARE.format(1, 2), "electricity.csv")]
    with pytest.raises(InputError, match="different fuels"):
        heatprint.inspect(files, unit="energy=kWh")
    result = heatprint.inspect(files, unit=["gas=m3", "electricity=kWh"], heat_content="10 kWh/m3")
    assert by(result, "fuel") == {"electricity": 9, "gas": 90}


def test_an_order_of_dates_may_be_for_one_file(save):
    files = [save("Date,kWh\n02/01/2024,1\n", "a.csv"), save("Date,kWh\n01/03/2024,2\n", "b.csv")]
    with pytest.raises(InputError, match=r"b\.csv@dates"):
        heatprint.inspect(files, unit="a.csv@dates=dmy")
    table = heatprint.inspect(files, unit=["a.csv@dates=dmy", "b.csv@dates=mdy"]).table
    assert table["timestamp"].dt.day().to_list() == [2, 3]


FILLS = "Delivery date,Oil (litres)\n2022-10-03,900\n2022-12-20,800\n2023-02-07,950\n2023-05-30,700\n2023-10-10,500\n"


def test_a_fill_in_two_loads_is_one_delivery(look):
    split = look(FILLS.replace("2023-02-07,950", "2023-02-06,600\n2023-02-07,350"))
    assert split.table.rows() == look(FILLS).table.rows()


@pytest.mark.parametrize("year", ["2013", "2032"])
def test_a_delivery_in_the_wrong_year_is_refused(look, year):
    with pytest.raises(InputError, match=f"{year}-02-07.* years away"):
        look(FILLS.replace("2023-02-07", f"{year}-02-07"))


@pytest.mark.parametrize(
    ("title", "kwh"),
    [
        ("Steam (1000 lb)", 1194 * 0.29307),
        ("Gas (100 cf)", 1.037 * 29.307),
        ("Oil (kL)", 10_684),
        ("Biogas (m3)", 6.44),
    ],
)
def test_multiples_of_units_and_biogas_have_their_own_energy(look, title, kwh):
    table = look(f"Start,End,{title}\n2024-01-01,2024-02-01,1\n").table
    assert table["energy_kwh"][0] == pytest.approx(kwh, rel=1e-3)


@pytest.mark.parametrize(("title", "unit"), [("Chilled water", "kWh"), ("Indoor (C),Cooling run time", "min")])
def test_cooling_is_asked_for_as_energy_or_as_time_by_its_table(look, title, unit):
    cells = "21," * title.count(",")
    with pytest.raises(InputError, match=f'"cooling": "{unit}"'):
        look(f"Time,{title}\n2024-07-01 10:00,{cells}12\n2024-07-01 11:00,{cells}30\n")


@pytest.mark.parametrize(
    ("title", "cause"), [("District heat (m3)", "energy in m³ of heat"), ("Chilled water (tons)", "such as ton-hours")]
)
def test_a_bill_that_gives_no_energy_is_refused_with_its_cause(look, title, cause):
    with pytest.raises(InputError, match=cause):
        look(f"Start,End,{title}\n2024-01-01,2024-02-01,100\n2024-02-01,2024-03-01,90\n")
