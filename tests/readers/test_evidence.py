"""What the values show where titles say nothing: ids, figures that are no use, clashes and kinds of table."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from columns import DAYS, HOURS, USED, across, csv, noise, totals

from heatprint import InputError


def test_numbers_that_measure_nothing_are_no_meters(look, said):
    others = {"Tunnus": [2200012345678] * 20, "Rivi": range(7, 27), "Paiva": DAYS.dt.weekday(), "Kerroin": [40] * 20}
    result = look(
        csv({"Date": DAYS, **others, "Sahko": noise(20), "Voltage": noise(20, 1, 228, 232)}), unit="energy=kWh"
    )
    assert totals(result) == pytest.approx({"meter": noise(20).sum()})
    assert all(title in said(result, "not_measurements") for title in others)


def test_use_beyond_any_buildings_is_a_question(look):
    text = csv({"Date": DAYS, "kWh": noise(20, 0, 1e12, 3e12)})
    with pytest.raises(InputError, match="gigawatts"):
        look(text)
    assert look(text, column="energy=kWh").table.height == 20


def test_unknown_columns_in_proportion_are_a_question(look):
    text = csv({"Date": DAYS, "Maara": 100 * noise(20), "Maksu": 23 * noise(20)})
    with pytest.raises(InputError, match="in proportion"):
        look(text, unit="energy=kWh")
    assert len(totals(look(text, unit="energy=kWh", column="meters=Maara"))) == 2


@pytest.mark.parametrize("ids", [[1000000000011, 1000000000012, 1000000000013], [1, 2, 3], ["north", "south", "east"]])
@pytest.mark.parametrize("lengths", [(20, 20, 20), (20, 2, 2)])
def test_an_id_under_an_unknown_name_is_found_where_times_repeat(look, ids, lengths):
    meters = [
        pl.DataFrame({"Date": DAYS[:n], "kWh": noise(n, seed)}).with_columns(Tunnus=pl.lit(name))
        for seed, (name, n) in enumerate(zip(ids, lengths, strict=True))
    ]
    expected = {str(name): rows["kWh"].sum() for name, rows in zip(ids, meters, strict=True)}
    assert totals(look(csv(pl.concat(meters)))) == pytest.approx(expected)


def test_values_that_clash_with_nothing_to_part_them_are_refused(look):
    with pytest.raises(InputError, match="96 rows share their time"):
        look(csv({"Time": HOURS.dt.strftime("%Y-%m-%d %I:%M"), "kWh": USED}))


def test_a_file_that_is_there_twice_is_no_clash(look):
    rows = pl.DataFrame({"Date": DAYS, "kWh": noise(20)})
    assert totals(look(csv(pl.concat([rows, rows])))) == pytest.approx({"meter": noise(20).sum()})


def test_flags_and_reactive_energy_across_are_not_read(look):
    more = {f"kVArh_{n}": [9.5] * 3 for n in range(1, 49)} | {f"Flag_{n}": ["A"] * 3 for n in range(1, 49)}
    text, values = across([f"kWh_{number}" for number in range(1, 49)], **more)
    assert look(text).table["energy_kwh"].to_numpy() == pytest.approx(values)


def test_a_sentence_with_commas_is_no_header(look):
    table = look("""
        Source: the national service, by date, with the mean temperature
        TG = mean temperature (in 0.1 degrees Celsius)
        Q = radiation (in J/cm2)
        # STN,YYYYMMDD,   FG,   TG,    Q,   RH,   UG
          260,20240615,   41,  182, 2011,    0,   71
          260,20240616,   35,  -15, 1500,   12,   80
    """).table
    assert table["outdoor_temperature_c"].to_list() == pytest.approx([18.2, -1.5])


def test_the_user_may_say_what_kind_of_table_it_is(look):
    text = "Date,Value\n2024-01-01,5\n2024-01-02,4\n"
    assert look(text, kind="weather", unit="outdoor_temperature=C").table["outdoor_temperature_c"].to_list() == [5, 4]
    text = "Date,Heating,Inside temp (C)\n2024-01-01,5,20\n2024-01-02,4,21\n"
    with pytest.raises(InputError, match="no table of thermostat, say what it is with `kind"):
        look(text)
    assert look(text, kind="energy", unit="energy=kWh").table["energy_kwh"].to_list() == [5, 4]


@pytest.mark.parametrize(
    "others", [["Average (kWh)", "Min (kWh)", "Max (kWh)"], ["Similar homes (kWh)", "Efficient homes (kWh)"]]
)
def test_figures_for_comparison_are_no_meters(look, others):
    columns = {title: noise(len(HOURS), seed) for seed, title in enumerate(others, 1)}
    assert totals(look(csv({"Time": HOURS, "Usage (kWh)": USED, **columns}))) == pytest.approx({"meter": USED.sum()})


def test_a_mean_is_read_where_only_extremes_stand_beside_it(look):
    columns = {"Min power (kW)": USED / 2, "Mean power (kW)": USED, "Max power (kW)": USED + noise(len(HOURS), 1)}
    assert totals(look(csv({"Time": HOURS, **columns}))) == pytest.approx({"meter": USED.sum()})


def test_an_unknown_column_with_frost_is_asked_about(look):
    text = csv({"Time": HOURS, "Fogyasztas": USED, "Kint": noise(len(HOURS), 1, -8, 12)})
    with pytest.raises(InputError, match="may be a temperature"):
        look(text, unit={"energy": "kWh"})
    result = look(text, unit={"energy": "kWh", "outdoor_temperature": "C"}, column={"outdoor_temperature": "Kint"})
    assert sum(totals(result).values()) == pytest.approx(USED.sum())


def test_a_falling_level_gives_the_use_between_refills(look):
    days, burnt = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 2, 9), eager=True), noise(40, 0, 5, 15)
    level = 990 - burnt.cumsum() + 200 * (np.arange(40) >= 30)
    result = look(csv({"Date": days, "Oil (kWh)": level}))
    assert totals(result) == pytest.approx({"meter": burnt[1:].sum() - burnt[30]})


def test_ids_in_two_letter_cases_are_one_meter_unless_they_share_times(look):
    retyped = csv({"Meter": ["Hall"] * 12 + ["HALL"] * 8, "Date": DAYS, "kWh": USED[:20]})
    assert totals(look(retyped)) == pytest.approx({"Hall": USED[:20].sum()})
    both = csv({"Meter": ["aB"] * 20 + ["Ab"] * 20, "Date": pl.concat([DAYS, DAYS]), "kWh": USED[:40]})
    assert totals(look(both)) == pytest.approx({"aB": USED[:20].sum(), "Ab": USED[20:40].sum()})


def test_what_stands_beside_a_fuels_use_on_a_bill_is_no_meter(look):
    columns = {"Date": DAYS, "Carried forward": noise(20, 1), "Gas consumption": USED[:20], "Levy": noise(20, 2)}
    assert totals(look(csv(columns), unit={"gas": "kWh"})) == pytest.approx({"meter": USED[:20].sum()})


def test_a_circuit_is_read_whatever_its_name_suggests(look):
    circuits = {name: noise(20, seed) for seed, name in enumerate(["Stove", "Lights kitchen", "Kitchen counter"])}
    result = look(csv({"Date": DAYS, **{f"{name} (kWh)": use for name, use in circuits.items()}}))
    assert totals(result) == pytest.approx({name: use.sum() for name, use in circuits.items()})


def test_times_of_use_in_a_meters_id_do_not_split_it(look):
    ids = [f"Meter #7 - {'On' if 15 <= hour < 19 else 'Off'}-Peak" for hour in HOURS.dt.hour()]
    assert totals(look(csv({"Time": HOURS, "Meter": ids, "kWh": USED}))) == pytest.approx({"Meter #7": USED.sum()})


def test_a_table_without_a_header_needs_only_its_unit(look):
    text = pl.DataFrame({"a": HOURS, "b": USED}).write_csv(include_header=False, separator=";", decimal_comma=True)
    with pytest.raises(InputError, match="no unit is stated"):
        look(text)
    assert look(text, unit={"energy": "kWh"}).table["energy_kwh"].to_list() == list(USED)


@pytest.mark.parametrize(("low", "high", "column"), [(19, 23, "indoor"), (8, 23, "outdoor")])
def test_a_temperature_that_names_no_place_is_placed_by_its_range(look, low, high, column):
    times = pl.datetime_range(HOURS[0], HOURS[-1], "15m", eager=True)
    rows = {"Date": times.dt.date(), "Timestamp": times, "Temperature (C)": noise(len(times), 0, low, high)}
    assert f"{column}_temperature_c" in look(csv(rows)).table.columns


def test_a_log_that_is_only_on_or_off_is_asked_about(look):
    text = csv({"action": ["On", "Off"] * (len(HOURS) // 2), "date": HOURS})
    with pytest.raises(InputError, match="only on or off"):
        look(text)
    assert look(text, column={"heating": "action"}).table["heating_hours"].sum() == pytest.approx(len(HOURS) / 2)


@pytest.mark.parametrize(("title", "hours"), [("Power (kW)", 0.25), ("kWh", 1)])
def test_empty_cells_between_a_points_own_times_are_no_gaps(look, title, hours):
    times = pl.datetime_range(HOURS[0], HOURS[24], "5m", closed="left", eager=True)
    rows = pl.DataFrame({"Time": times}).filter(pl.col("Time").dt.minute().is_in([0, 10, 15, 20, 30, 40, 45, 50]))
    values = iter(USED)
    cells = [None if minute % 15 else next(values) for minute in rows["Time"].dt.minute()]
    table = look(csv(rows.with_columns(pl.Series(title, cells)))).table
    assert table["energy_kwh"].to_list() == pytest.approx(list(hours * USED))


def test_a_column_of_fuels_is_known_by_its_values(look):
    rows = [f"Hall,{fuel},2024-0{n}-01,2024-0{n + 1}-01,{n}\n" for fuel in ("Electricity", "Gas") for n in (1, 2, 3)]
    assert totals(look("Site,Measure,Start,End,kWh\n" + "".join(rows)), "fuel") == {"electricity": 6, "gas": 6}


def test_many_rows_are_not_dropped_for_dates_that_another_column_has(look):
    rows = [f"2024-0{n}-01,{f'2024-0{n}-08,2024-0{n + 1}-08' if n > 2 else ','},{n % 4 + 1}\n" for n in range(1, 9)]
    with pytest.raises(InputError, match="2 rows have no readable date"):
        look(text := "Month,Start,End,kWh\n" + "".join(rows))
    assert totals(look(text, column={"timestamp": "Month"})) == {"meter": 20}


def test_a_log_of_events_is_no_calendar(look):
    with pytest.raises(InputError, match="no column of numbers"):
        look(csv({"Date": HOURS.dt.date(), "Time": HOURS.dt.strftime("%I:%M %p"), "Event": "Door opened"}))


def test_a_switch_beside_a_rooms_temperature_is_asked_about(look):
    text = csv({"Time": HOURS, "Indoor (C)": 19 + USED, "relay": [0, 1] * (len(HOURS) // 2)})
    with pytest.raises(InputError, match="only on or off"):
        look(text)
    assert look(text, column="heating=relay").table["heating_hours"].sum() == pytest.approx(len(HOURS) / 2)
    assert "heating_hours" not in look(text, column="ignore=relay").table.columns
