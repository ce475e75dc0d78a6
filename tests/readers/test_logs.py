"""Logs with a row for each run, event or value, or a column for each home."""

import pytest


def test_a_table_of_cycles_gives_run_times_and_overlapping_stages_count_once(look):
    result = look("""
        Thermostat,Cycle,Start time,End time,kWh
        7,Heat,2024-01-01 06:03,2024-01-01 06:33,1
        7,Heat stage 2,2024-01-01 06:18,2024-01-01 06:48,1
        7,Heat,2024-01-01 09:11,2024-01-01 09:26,1
        7,Cool,2024-01-01 14:07,2024-01-01 14:19,2
        7,Cool,2024-01-01 14:19,2024-01-01 14:37,2
    """)
    assert result.kind == "thermostat"
    assert result.table.select("heating_hours", "cooling_hours").sum().row(0) == pytest.approx((1.0, 0.5))


def test_a_thermostats_events_in_words_give_its_temperatures_and_run_times(look):
    table = look(
        """
        Date,Time,Device,Event
        2024-01-15,06:00,Hall,New temperature 68
        2024-01-15,06:00,Hall,Heat setpoint set to 77
        2024-01-15,06:10,Hall,Set to Heating
        2024-01-15,06:15,Hall,Humidity 40%
        2024-01-15,06:20,Hall,Temperature deadband set to 1.5
        2024-01-15,06:25,Hall,Fan mode set to Off
        2024-01-15,06:33,Hall,New temperature 77
        2024-01-15,06:55,Hall,Set to System Idle
        """,
        unit="indoor_temperature=F",
    ).table
    assert table["heating_hours"].sum() == pytest.approx(0.75)
    assert table["indoor_temperature_c"].unique().sort().to_list() == pytest.approx([20, 25])
    assert table["heat_setpoint_c"].max() == pytest.approx(25)


def test_of_a_heat_meters_records_only_the_present_energy_is_read(look):
    records = (
        f"2024-01-{day:02},{meter},{record}\n"
        for day in range(1, 26)
        for meter in (1, 2)
        for record in (
            f"{1000 + 10 * meter * day},kWh,energy,0",
            "900,kWh,energy,1",
            f"{80 + day},m^3,volume,0",
            "55,°C,flow temperature,0",
            "3,kW,power,0",
        )
    )
    table = look("Date,Meter,Value,Unit,Description,Storage number\n" + "".join(records)).table
    assert dict(table.select("meter_id", "energy_kwh").group_by("meter_id").sum().rows()) == {"1": 240, "2": 480}


def test_each_flats_column_is_a_home(look):
    text = (
        "time,FlatA_Hum,FlatA_Temp,FlatB_Hum,FlatB_Temp\n2024-01-01 00:00,50,21,40,18\n2024-01-01 01:00,51,22,41,19\n"
    )
    table = look(text, unit="indoor_temperature=C").table
    assert table.select("house_id", "indoor_temperature_c").rows() == [
        ("Flat A", 21),
        ("Flat A", 22),
        ("Flat B", 18),
        ("Flat B", 19),
    ]
