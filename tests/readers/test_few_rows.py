"""Short logs and tables kept by hand, whose few values must still decide or be asked about."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from heatprint import InputError

READS = [dt.date(2024, 1, 1) + dt.timedelta(days) for days in (0, 13, 29, 41, 60, 71, 90, 104)]
COUNT = np.array([100, 130, 170, 190, 240, 260, 300, 310])
HOURS = pl.datetime_range(dt.datetime(2024, 5, 1), dt.datetime(2024, 5, 1, 9), "1h", eager=True)


def csv(columns):
    return pl.DataFrame(columns).write_csv()


def totals(result, by="meter_id"):
    return dict(result.table.group_by(by).agg(pl.sum("energy_kwh")).rows())


def keys(refusal):
    return {choice.key for question in refusal.value.questions for choice in question.choices}


def test_one_answer_makes_counts_of_several_rising_columns(look):
    text = csv({"Date": READS, "Gas (kWh)": COUNT, "Electricity (kWh)": COUNT**2})
    with pytest.raises(InputError, match="only rise") as refusal:
        look(text)
    assert keys(refusal) == {"values"}
    assert totals(look(text, unit={"values": "count"}), "fuel") == {"gas": 210, "electricity": 310**2 - 100**2}


def test_that_answer_leaves_a_column_of_use_as_it_is(look):
    days = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 1, 8), eager=True)
    text = csv({"Date": days, "Gas (kWh)": COUNT, "Electricity (kWh)": [5, 9] * 4})
    assert totals(look(text, unit={"values": "count"}), "fuel") == {"gas": 210, "electricity": 56}


def test_rising_values_are_asked_about_with_their_unit(look):
    text = csv({"Date": READS, "Value": COUNT})
    with pytest.raises(InputError) as refusal:
        look(text)
    assert {"values", "energy"} <= keys(refusal)
    assert totals(look(text, unit={"values": "count", "energy": "kWh"})) == {"meter": 210}


def test_consumption_that_only_creeps_up_is_asked_about_and_that_of_an_autumn_is_not(look):
    text = csv({"Date": READS, "Consumption (kWh)": 4000 + COUNT})
    with pytest.raises(InputError, match="creep up"):
        look(text)
    assert totals(look(text, unit={"values": "count"})) == {"meter": 210}
    assert totals(look(csv({"Date": READS, "Consumption (kWh)": COUNT}))) == {"meter": COUNT[1:].sum()}


def test_a_reading_that_is_plainly_one_meters_use_is_so_for_one_with_few_bills(look):
    months = pl.date_range(dt.date(2022, 1, 1), dt.date(2023, 12, 1), "1mo", eager=True)
    long = csv({"Meter": "a", "Month": months, "Reading (kWh)": [500, 700] * 12})
    assert totals(look(long + "b,2023-01-01,40\nb,2023-02-01,60\nb,2023-03-01,90\n")) == {"a": 14_400, "b": 190}


def test_an_exchanged_meter_loses_nothing_if_both_were_read_that_day(look):
    columns = {"Date": [*READS[:4], *READS[3:]], "Reading (kWh)": [*(COUNT[:4] + 5000), *(COUNT[3:] - 190)]}
    assert look(csv(columns)).table["energy_kwh"].to_list() == np.diff(COUNT).tolist()


def test_a_register_beside_days_that_the_first_read_lacks(look):
    days = [None, *np.diff([each.toordinal() for each in READS]).tolist()]
    assert totals(look(csv({"Datum": READS, "Zählerstand (kWh)": COUNT, "Tage": days}))) == {"meter": 210}


@pytest.mark.parametrize(("factor", "kwh"), [(40, 8400), (0.95, 210)])
def test_a_whole_factor_multiplies_a_register(look, factor, kwh):
    assert totals(look(csv({"Datum": READS, "Zählerstand (kWh)": COUNT, "Faktor": factor}))) == {"meter": kwh}


def test_a_whole_factor_beside_cubic_metres_is_asked_about(look):
    text, content = csv({"Datum": READS, "Zählerstand (m³)": COUNT, "Faktor": 10}), {"gas": "11 kWh/m3"}
    with pytest.raises(InputError, match="multiplier"):
        look(text)
    for role, kwh in (("multiplier", 23_100), ("ignore", 2310)):
        assert totals(look(text, column={role: "Faktor"}, heat_content=content)) == pytest.approx({"meter": kwh})


def test_volumes_and_therms_of_no_named_fuel_are_gas(look):
    assert look("month,ccf\n2024-01,90\n2024-02,70\n2024-03,80\n").table["fuel"].to_list() == ["gas"] * 3
    text = "Meter,Date,Fuel,Usage,Unit\na,2024-01-01,Electricity,9,kWh\nb,2024-01-01,,3,therms\n"
    assert dict(look(text).table.select("meter_id", "fuel").rows()) == {"a": "electricity", "b": "gas"}


def test_months_whose_year_a_spreadsheet_took_for_the_day(look, said):
    result = look("Date,kWh\n2025-11-24,5\n2025-12-24,7\n2025-01-25,6\n2025-02-25,4\n")
    assert result.table["start"].to_list() == [
        dt.date(*each, 1) for each in ((2024, 11), (2024, 12), (2025, 1), (2025, 2))
    ]
    assert said(result, "years_for_days")


@pytest.mark.parametrize("layout", ["%H:%M:%S %d/%b/%Y", "%H:%M %Y-%m-%d", "%Y-%m-%d %H:%M (CET)"])
def test_a_time_before_its_date_or_a_zone_in_brackets(look, layout):
    result = look(csv({"Time": HOURS.dt.strftime(layout), "kWh": [2, 1] * 5}))
    assert result.table["timestamp"].to_list() == HOURS.to_list()


def test_december_in_norwegian(look):
    assert look("Year,Month,kWh\n2024,November,5\n2024,Desember,7\n2025,Januar,6\n").table["energy_kwh"].sum() == 18


def test_a_header_without_a_title_for_the_dates(look):
    result = look("Import (kWh),Export (kWh)\n2024-01-01,5,1\n2024-01-02,7,0\n2024-01-03,6,2\n")
    assert totals(result, "flow") == {"import": 18, "export": 3}


def test_a_short_still_log_of_numbered_channels_is_asked_about_with_its_unit(look):
    rows = "".join(f"{time},20.{place % 3},53\n" for place, time in enumerate(HOURS))
    text = "Time,1,2\nType,X-4,X-4\nProperty,Temperature,Humidity\n" + rows
    with pytest.raises(InputError, match="a room's or the weather's") as refusal:
        look(text)
    assert [question.option for question in refusal.value.questions] == ["column", "unit"]
    result = look(text, column={"indoor_temperature": "Temperature 1"}, unit={"indoor_temperature": "C"})
    assert result.table["indoor_temperature_c"].mean() == pytest.approx(20.09)


def test_a_short_log_of_weather_takes_the_unit_that_was_asked_for(look):
    text = csv({"Time": HOURS, "Temperature": 20.5})
    with pytest.raises(InputError) as refusal:
        look(text)
    unit = refusal.value.questions[-1].choices[0]
    result = look(text, column={"outdoor_temperature": "Temperature"}, unit={unit.key: unit.value})
    assert result.table["outdoor_temperature_c"].mean() == 20.5


def test_sensors_that_take_turns_are_separate_series(look):
    times = pl.datetime_range(dt.datetime(2024, 5, 1), dt.datetime(2024, 5, 1, 4, 55), "5m", eager=True)
    text = csv({"Time": times, "Place": ["hall", "attic"] * 30, "Indoor temperature (C)": [20.0, 14, 20.2, 14.2] * 15})
    means = look(text.replace("hall", "HALL.", 1)).table.group_by("house_id").agg(pl.mean("indoor_temperature_c"))
    assert dict(means.rows()) == pytest.approx({"hall": 20.1, "attic": 14.1})


def test_run_times_beside_an_appliances_energy_are_asked_about(look):
    text = "date,furnace_runtime_min,ac_runtime_min,dehumidifier_kwh\n2024-05-01,90,0,1\n2024-05-02,30,45,2\n"
    with pytest.raises(InputError, match="appliance"):
        look(text)
    assert look(text, column={"heating": "furnace_runtime_min"}).table.select(
        "heating_hours", "cooling_hours"
    ).sum().row(0) == (2, 0.75)
    assert look(text.replace("dehumidifier", "gas")).kind == "readings"
