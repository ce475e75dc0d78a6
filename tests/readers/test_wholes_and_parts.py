"""Columns that hold, restate or accompany each other's energy are counted once."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from heatprint import InputError

HOURS = pl.datetime_range(dt.datetime(2024, 5, 1), dt.datetime(2024, 5, 10, 23), "1h", eager=True)
DAYS = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 4, 29), eager=True)
GYM, KITCHEN, REST = np.random.default_rng(0).uniform(0.5, 1.5, (3, len(HOURS))).round(2)
WHOLE = (GYM + KITCHEN + REST).round(2)
SUN = (6 * np.cos(((HOURS.dt.hour().to_numpy() - 12.5) / 6.5).clip(-1, 1) * np.pi / 2) * REST).round(2)


def csv(columns):
    return pl.DataFrame(columns).fill_nan(None).write_csv()


def totals(result, by="meter_id"):
    return dict(result.table.group_by(by).agg(pl.sum("energy_kwh")).rows())


@pytest.mark.parametrize("whole", ["Main (kWh)", "Main meter (kWh)", "Total (kWh)", "Totalt (kWh)"])
def test_a_whole_beside_some_of_its_parts_is_asked_about(look, whole):
    text = csv({"Time": HOURS, whole: WHOLE, "Gym (kWh)": GYM, "Kitchen (kWh)": KITCHEN})
    with pytest.raises(InputError, match="whole use"):
        look(text)
    assert totals(look(text, column={"energy": whole})) == pytest.approx({"meter": WHOLE.sum()})
    assert totals(look(text, column={"meters": whole}))["Gym"] == pytest.approx(GYM.sum())


def test_a_main_building_is_one_meter_among_others(look):
    result = look(csv({"Time": HOURS, "Main building (kWh)": WHOLE, "Gym (kWh)": GYM}))
    assert totals(result) == pytest.approx({"Main building": WHOLE.sum(), "Gym": GYM.sum()})


def test_circuits_beside_two_mains_are_left_out(look, said):
    legs = {"Mains 1 (kWh)": GYM + 1.3 * REST, "Mains 2 (kWh)": KITCHEN**2}
    result = look(csv({"Time": HOURS, **legs, "Gym (kWh)": GYM}))
    assert result.table["energy_kwh"].sum() == pytest.approx(sum(map(sum, legs.values())))
    assert "Gym" in said(result, "submeters")


def test_consumption_has_its_flow_though_generation_is_empty_before_the_panels_came(look):
    use, made = 10 * GYM[: len(DAYS)], np.where(np.arange(len(DAYS)) < 40, np.nan, 4 * REST[: len(DAYS)])
    result = look(csv({"Date": DAYS, "Consumption (kWh)": use, "Generation (kWh)": made}))
    assert totals(result, "flow") == pytest.approx({"consumption": use.sum(), "generation": np.nansum(made)})


def test_a_grid_meter_that_has_both_flows_in_faint_sun_has_import_and_export(look):
    bought = np.where(SUN < 4.5, GYM, 0)
    result = look(csv({"Time": HOURS, "Consumption (kWh)": bought, "Production (kWh)": SUN}))
    assert totals(result, "flow") == pytest.approx({"import": bought.sum(), "export": SUN.sum()})


def test_the_phases_of_use_and_of_production_add_up(look):
    use = {f"Kulutus vaihe {n} kWh": each for n, each in enumerate((GYM, KITCHEN, REST), 1)}
    made = {f"Tuotanto vaihe {n} kWh": SUN * each for n, each in enumerate((GYM, KITCHEN, REST), 1)}
    result = look(csv({"Aika": HOURS, **use, **made}))
    assert totals(result, "flow") == pytest.approx({None: WHOLE.sum(), "generation": (SUN * WHOLE).sum()})


def test_power_by_phase_beside_its_total_is_one_meter(look):
    phases = {f"P - Fase {name} (kW)": each for name, each in zip("ABC", (GYM, KITCHEN, REST), strict=True)}
    assert totals(look(csv({"Data": HOURS, "P - Total (kW)": WHOLE, **phases}))) == pytest.approx(
        {"meter": WHOLE.sum()}
    )


def test_a_column_that_keeps_step_with_generation_generates(look):
    east = 10 * GYM[: len(DAYS)]
    west = 2 * east + KITCHEN[: len(DAYS)]
    text = csv({"Date": DAYS, "SB 30 [kWh]": east, "STP 70 [kWh]": west, "Barn [kWh]": REST[: len(DAYS)]})
    result = look(text, column={"generation": "SB 30 [kWh]"})
    assert totals(result, "flow") == pytest.approx({"generation": (east + west).sum(), None: REST[: len(DAYS)].sum()})


def test_a_sum_within_each_day_is_left_out_beside_its_hours(look):
    sold = np.where(SUN > 5, SUN, 0)
    columns = {"Import (kWh)": GYM, "Export (kWh)": sold, "Export da (kWh)": sold.reshape(-1, 24).cumsum(1).ravel()}
    result = look(csv({"Time": HOURS, **columns}))
    assert totals(result, "flow") == pytest.approx({"import": GYM.sum(), "export": sold.sum()})


def test_a_heat_pump_keeps_its_electricity_beside_the_heat_that_it_is_part_of(look):
    columns = {"Electricity (kWh)": GYM, "Heat generated (kWh)": GYM + 3 * REST, "Ambient energy (kWh)": 3 * REST}
    result = look(csv({"Time": HOURS, **columns}))
    assert totals(result, "fuel") == pytest.approx({"electricity": GYM.sum(), "heat": (GYM + 3 * REST).sum()})


def test_columns_of_one_title_that_never_share_a_row_are_one(look):
    result = look("Date,kWh,kWh\n2024-01-01,5,\n2024-01-02,3,\n2024-01-03,,7\n2024-01-04,,2\n")
    assert result.table["energy_kwh"].to_list() == [5, 3, 7, 2]


def test_a_tank_level_and_a_discount_are_no_deliveries(look):
    text = """
        Date,Liters Added,Liters Before Fill,Discount 2¢/L
        2024-10-20,500,410,10
        2025-02-11,400,380,8
        2025-09-03,800,150,16
    """
    result = look(text, unit={"oil": "L"}, heat_content={"oil": "10 kWh/L"})
    assert result.table["energy_kwh"].to_list() == pytest.approx([4000, 8000])


def test_a_count_and_a_daily_rate_beside_their_use_are_no_meters(look):
    hall, shed = (100 * GYM[:30]).round(), (30 * REST[:30]).round()
    columns = {"Saal": hall.cumsum(), "Verbrauch Saal": hall, "Verbrauch Hof": shed, "Verbrauch Saal pro Tag": hall / 4}
    text = csv({"Datum": DAYS.gather_every(4), **columns})
    expected = {"Verbrauch Saal": hall.sum(), "Verbrauch Hof": shed.sum()}
    assert totals(look(text, unit={"energy": "kWh"})) == expected
    assert totals(look(text, unit={"energy": "kWh"}, column={"meters": "Verbrauch Saal"})) == expected
