"""Kinds of table that portals, inverters and loggers save, each with invented values."""

import datetime as dt
import math
from itertools import accumulate

import pytest

from heatprint import InputError

START = dt.datetime(2024, 1, 1)
USE = [1 + n * 7 % 5 for n in range(48)]
SUN = [round(max(math.sin((n % 24 - 6) * math.pi / 12), 0) ** 2 * 5, 2) for n in range(48)]


def hourly(header, *columns):
    rows = zip((START + dt.timedelta(hours=n) for n in range(len(columns[0]))), *columns, strict=True)
    return f"time,{header}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def totals(result):
    return pytest.approx(dict(result.table.select("flow", "energy_kwh").group_by("flow").sum().rows()))


def test_a_column_that_says_it_has_no_values_is_no_meter(look):
    assert totals(look(hourly("Inflow (kWh),Outflow (kWh)", USE, ["N/A"] * 48))) == {"import": sum(USE)}


def test_german_participles_name_flows(look):
    result = look(hourly("Energie vom Netz bezogen (kWh),Energie ins Netz eingespeist (kWh)", USE, SUN))
    assert totals(result) == {"import": sum(USE), "export": sum(SUN)}


def test_delivered_less_received_is_no_export(look):
    title = "Active Energy Delivered-Received (kWh)"
    assert "flow" not in look(hourly(title, USE)).table.columns
    with pytest.raises(InputError, match="follow the sun"):
        look(hourly(title, SUN))


def test_flows_after_netting_restate_those_before(look):
    net = [round(use - sun, 2) for use, sun in zip(USE, SUN, strict=True)]
    header = "Import before (kWh),Export before (kWh),Import after (kWh),Export after (kWh)"
    result = look(hourly(header, USE, SUN, [max(each, 0) for each in net], [max(-each, 0) for each in net]))
    assert totals(result) == {"import": sum(USE), "export": sum(SUN)}


def test_a_rate_beside_its_flow_is_no_meter(look):
    result = look(hourly("Import,Import Rate,Export", USE, [0.2, 0.4] * 24, SUN), unit=["energy=kWh"])
    assert totals(result) == {"import": sum(USE), "export": sum(SUN)}


def test_one_named_use_among_other_quantities_is_asked_about(look):
    text = hourly(
        "El_forbruk,vind,sin,aoi", USE, SUN, [math.sin(n) for n in range(48)], [n * 11 % 90 - 45.5 for n in range(48)]
    )
    with pytest.raises(InputError, match="alone is named as energy"):
        look(text, unit=["energy=kWh"])
    assert look(text, unit=["energy=kWh"], column=["energy=El_forbruk"]).table["energy_kwh"].to_list() == USE


def test_a_few_readings_with_one_fall_are_asked_about(look):
    counts = accumulate([300, 250, 280, 200, 150, 100, 90, 60, 20, -9], initial=42_000)
    text = "date,kwh\n" + "".join(f"2024-{month:02}-15,{count}\n" for month, count in enumerate(counts, 1))
    with pytest.raises(InputError, match="creep up"):
        look(text)
    assert look(text, unit=["values=count"]).table["energy_kwh"].sum() == 1441


def test_a_day_that_closes_at_23_59_is_stamped_at_its_ends(look):
    times = [f"{n // 2:02}:{n % 2 * 30:02}" for n in range(1, 48)] + ["23:59"]
    table = look("site,time,kWh\n" + "".join(f"A,2024-01-01 {t},{u}\n" for t, u in zip(times, USE, strict=True))).table
    assert table["timestamp"].to_list() == [START + dt.timedelta(minutes=30 * n) for n in range(48)]


def test_days_that_a_spreadsheet_swapped_with_their_month_are_put_back(look, said):
    days = [dt.datetime(2024, 4, 13) + dt.timedelta(n) for n in range(48)]
    rows = (f"{day:{'%m/%d/%Y' if day.day < 13 else '%d/%m/%Y'}},{use}\n" for day, use in zip(days, USE, strict=True))
    result = look("date,kWh\n" + "".join(rows))
    assert result.table.select("timestamp", "energy_kwh").rows() == list(zip(days, USE, strict=True))
    assert "11 values" in said(result, "swapped_dates")


@pytest.mark.parametrize("layout", ['"Monday, 1/15/2024 - {0}:00am - {1}:00am"', "2024-01-15 {0:02}"])
def test_a_date_with_a_range_of_times_or_a_bare_hour(look, layout):
    table = look("Period,kWh\n" + "".join(f"{layout.format(n, n + 1)},{USE[n]}\n" for n in range(2, 6))).table
    assert table["timestamp"].to_list() == [dt.datetime(2024, 1, 15, n) for n in range(2, 6)]


def test_the_date_above_a_days_times_is_theirs_unless_it_is_the_downloads(look):
    rows = "\nTime,Usage (kWh)\n" + "".join(f"{n}:00,{USE[n]}\n" for n in range(24))
    assert look(f"Period: 15/01/2024{rows}").table["timestamp"][3] == dt.datetime(2024, 1, 15, 3)
    with pytest.raises(InputError, match="no dates"):
        look(f"Exported: 15/01/2024{rows}")


def test_tabs_that_only_line_columns_up(look):
    rows = "".join(f"  {n}\t\t2024-01-01 {n:02}:00:00\t\t{20 + n}\t\t \n" for n in range(3))
    table = look(f"No.\t\t\tTime\t\t Room temperature°C    Humidity%RH \t\n{rows}").table
    assert table["indoor_temperature_c"].to_list() == [20, 21, 22]


def test_row_numbers_without_a_title(look):
    text = '"date","kWh"\n' + "".join(f'"{140 + n}","2024-01-01 {n:02}:00",{USE[n]}\n' for n in range(6))
    assert look(text).table["energy_kwh"].to_list() == USE[:6]


def test_run_times_written_as_durations(look):
    text = "Date,time_delta\n2024-01-01,0 days 02:30:00.000\n2024-01-02,0 days 00:45:36.000\n"
    with pytest.raises(InputError, match="what ran"):
        look(text)
    assert look(text, column=["heating=time_delta"]).table["heating_hours"].to_list() == pytest.approx([2.5, 0.76])


def test_a_small_meter_of_zeros_and_ones_has_a_way_on(look):
    text = hourly("value", [0, 0, 1] * 8)
    with pytest.raises(InputError, match="kind="):
        look(text)
    assert look(text, kind="energy", unit=["energy=kWh"]).table["energy_kwh"].sum() == 8


def test_use_by_month_of_no_year_is_no_list_of_meters(look):
    with pytest.raises(InputError, match="no stated year"):
        look("Meter,JULY kWh,AUG kWh,SEPT kWh\nA,5,7,6\nB,3,1,2\n")
