"""A doubt that could change a total, a flow or a kind is a question, and its answers give the right value."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from heatprint import InputError

HOURS = pl.datetime_range(dt.datetime(2024, 5, 1), dt.datetime(2024, 5, 10, 23), "1h", eager=True)
DAYS = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 4, 29), eager=True)


def noise(count, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 1.5, count).round(3)


def sun(hours_to_dusk=6.5, seed=1):
    angle = ((HOURS.dt.hour().to_numpy() - 12.5) / hours_to_dusk).clip(-1, 1)
    return (3 * np.cos(angle * np.pi / 2) * noise(len(HOURS), seed)).round(3)


def today(values):
    return values.reshape(-1, 24).cumsum(axis=1).ravel().round(3)


USE, SUN, DAILY = noise(len(HOURS)), sun(), 10 * noise(len(DAYS))


def csv(columns):
    return pl.DataFrame(columns).write_csv(float_precision=3)


def totals(result, by="flow"):
    table = result.table.with_columns(pl.lit(None).alias(by)) if by not in result.table.columns else result.table
    return dict(table.group_by(by).agg(pl.sum("energy_kwh")).rows())


def asked(look, text, match, **options):
    with pytest.raises(InputError, match=match) as caught:
        look(text, **options)
    # A form has one field for each question.
    assert all(choice.name == each.option for each in caught.value.questions for choice in each.choices)
    return caught.value.questions


@pytest.mark.parametrize(
    ("title", "values"),
    [("Energy (kWh)", SUN), ("Consumption (kWh)", SUN), ("AC (W)", 1000 * SUN), ("kWh", today(SUN))],
)
def test_values_that_follow_the_sun_are_asked_about(look, title, values):
    asked(look, text := csv({"Time": HOURS, title: values}), "follow the sun")
    assert totals(look(text, column={"export": title})) == pytest.approx({"export": SUN.sum()})


@pytest.mark.parametrize(
    ("title", "values"), [("kWh", USE * HOURS.dt.hour().is_between(8, 17).to_numpy()), ("Chiller (kWh)", SUN)]
)
def test_opening_hours_and_a_chiller_are_use(look, title, values):
    assert totals(look(csv({"Time": HOURS, title: values}))) == pytest.approx({None: values.sum()})


@pytest.mark.parametrize(("names", "other"), [(["E1", "B1"], None), (["Osto", "Tuotto"], "import")])
def test_a_series_that_follows_the_sun_among_others_is_asked_about(look, names, other):
    text = csv({"Time": [*HOURS, *HOURS], "Register": np.repeat(names, len(HOURS)), "kWh": np.r_[USE, SUN]})
    asked(look, text, "follow the sun")
    assert totals(look(text, unit="daytime=export")) == pytest.approx({other: USE.sum(), "export": SUN.sum()})


@pytest.mark.parametrize(
    ("above", "beside"), [("Inverter 12345\n", {}), ("", {"kWh/kWp": DAILY / 4}), ("", {"Kind": "Production"})]
)
def test_a_file_that_hints_at_generation_is_asked_about(look, above, beside):
    asked(look, text := above + csv({"Date": DAYS, "Energy (kWh)": DAILY, **beside}), "the file speaks of")
    assert totals(look(text, column="generation=Energy")) == pytest.approx({"generation": DAILY.sum()})


def test_the_flow_of_one_inverter_is_that_of_all(look):
    text = csv({"Date": DAYS, "Inverter 1 (kWh)": DAILY, "Inverter 2 (kWh)": noise(len(DAYS), 3)})
    asked(look, text, "inverter")
    expected = {"generation": DAILY.sum() + noise(len(DAYS), 3).sum()}
    assert totals(look(text, column="generation=Inverter 1")) == pytest.approx(expected)


def test_rows_of_production_beside_consumption_are_generation(look):
    kinds, made = np.repeat(["Consumption", "Production"], len(DAYS)), noise(len(DAYS), 3)
    result = look(csv({"Date": [*DAYS, *DAYS], "Type": kinds, "kWh": np.r_[DAILY, made]}))
    assert totals(result) == pytest.approx({None: DAILY.sum(), "generation": made.sum()})


@pytest.mark.parametrize("made", [SUN, sun(hours_to_dusk=3.8)])
@pytest.mark.parametrize("has_lifetime", [False, True])
def test_a_count_of_each_day_gives_its_rises_once(look, made, has_lifetime):
    lifetime = {"Total yield (kWh)": 5000 + made.cumsum()} if has_lifetime else {}
    result = look(csv({"Time": HOURS, "Yield today (kWh)": today(made), **lifetime}))
    assert totals(result) == pytest.approx({"generation": made.sum()})


def test_a_count_of_each_month_loses_no_day_when_it_starts_again(look):
    counts = pl.DataFrame({"month": DAYS.dt.month(), "kWh": DAILY}).select(pl.col("kWh").cum_sum().over("month"))
    assert totals(look(csv({"Date": DAYS, "Month to date (kWh)": counts["kWh"]}))) == pytest.approx(
        {None: DAILY[1:].sum()}
    )


@pytest.mark.parametrize(("title", "unit"), [("Net (kWh)", ()), ("Reading (kWh)", ()), ("kWh", "values=count")])
def test_a_count_that_runs_both_ways_keeps_its_falls(look, title, unit):
    text = csv({"Time": HOURS, title: 9000 + (USE - SUN).cumsum()})
    if unit:
        asked(look, text, "up and down")
    assert look(text, unit=unit).table["energy_kwh"].to_list() == pytest.approx((USE - SUN)[1:], abs=2e-3)


def test_an_inverters_standby_is_no_generation_but_a_day_of_falls_is(look):
    minutes = pl.datetime_range(HOURS[0], HOURS[1], "1m", eager=True)
    night = csv({"Time": minutes, "PV (kWh)": 3000 - 0.001 * np.arange(61)})
    assert totals(look(night)) == pytest.approx({"generation": -0.06})
    assert totals(look(csv({"Time": HOURS, "PV (kWh)": -3000 - SUN.cumsum()}))) == pytest.approx(
        {"generation": SUN.sum()}
    )


@pytest.mark.parametrize(("title", "column"), [("energy_kwh", ()), ("kWh", "energy=kWh")])
def test_values_named_as_use_that_never_fall_are_asked_about(look, title, column):
    asked(look, text := csv({"Time": HOURS, title: 9000 + USE.cumsum()}), "never fall", column=column)
    assert totals(look(text, column=column, unit="values=count")) == pytest.approx({None: USE[1:].sum()})
    assert look(text, column=column, unit="values=use").table["energy_kwh"].min() > 9000


def test_a_days_use_in_kw_is_asked_about(look):
    asked(look, text := csv({"Date": DAYS, "Consumption (kW)": DAILY}), "unit of a power")
    assert totals(look(text, unit="values=use")) == pytest.approx({None: DAILY.sum()})
    assert totals(look(text, unit="values=power")) == pytest.approx({None: 24 * DAILY.sum()})


@pytest.mark.parametrize(("title", "unit", "by"), [("Gas", "gas=kWh", "fuel"), ("Export", "energy=kWh", "flow")])
def test_a_fuel_or_a_flow_without_a_unit_is_not_left_out_unasked(look, title, unit, by):
    other = noise(len(DAYS), 3)
    asked(look, text := csv({"Date": DAYS, "Electricity import (kWh)": DAILY, title: other}), "it has no unit")
    assert totals(look(text, unit=unit), by)[title.lower()] == pytest.approx(other.sum())
    assert totals(look(text, unit="other_units=skip")) == pytest.approx({"import": DAILY.sum()})


def test_rows_in_an_unknown_unit_are_asked_about(look):
    text = "Date,Usage,Unit\n2024-01-01,5,kWh\n2024-01-02,4000,Wattuur\n2024-01-02,7,kvarh\n2024-01-03,3,kWh\n"
    asked(look, text, "Wattuur")
    assert totals(look(text, unit="other_units=Wh")) == {None: 12}
    assert totals(look(text, unit="other_units=skip")) == {None: 8}


def test_plain_use_beside_other_figures_is_asked_about(look):
    other = 10 * noise(len(DAYS), 3)
    text = csv({"Date": DAYS, "Usage (kWh)": DAILY, "Modelled usage (kWh)": other, "COP": noise(len(DAYS), 4)})
    asked(look, text, "may be the whole use")
    assert totals(look(text, column="energy=Usage")) == pytest.approx({None: DAILY.sum()})
    assert totals(look(text, column="meters=Usage")) == pytest.approx({None: DAILY.sum() + other.sum()})


BLOCKS = "Start,End,usage_1_kwh,usage_2_kwh\n2024-01-01,2024-02-01,300,{}\n2024-02-01,2024-03-01,500,70\n"


def test_price_blocks_add_up_where_the_last_is_not_always_reached(look):
    assert totals(look(BLOCKS.format("")), "meter_id") == {"meter": 870}


def test_other_numbered_columns_of_a_bill_are_asked_about(look):
    asked(look, text := BLOCKS.format(30), "price blocks")
    assert totals(look(text, column="tariffs=usage_1_kwh"), "meter_id") == {"meter": 900}
    assert sorted(totals(look(text, column="meters=usage_1_kwh"), "meter_id").values()) == [100, 800]


def test_a_state_of_0_and_1_is_no_meter(look):
    text = csv({"Time": HOURS, "Ketel": USE, "Pomp": (USE > 1).astype(int)})
    assert totals(look(text, unit="energy=kWh"), "meter_id") == pytest.approx({"meter": USE.sum()})


def test_a_water_meters_volume_does_not_pass_for_gas(look):
    asked(look, "Water meter 1234\n" + csv({"Date": DAYS, "Volume (m3)": DAILY}), "Water is not energy")


def test_all_that_is_unknown_is_asked_in_one_round(look):
    text = "Date;Usage\n01/02/2024;1.234\n01/03/2024;2.345\n"
    assert [(each.option, each.key) for each in asked(look, text, "could be")] == [
        ("date_order", None),
        ("unit", "decimal"),
        ("unit", "energy"),
    ]
    result = look(text, date_order="mdy", unit=["decimal=comma", "energy=Wh"])
    assert totals(result) == pytest.approx({None: 3.579})


def test_unknown_columns_are_asked_about_with_their_unit(look):
    text = csv({"Date": DAYS, "Fogyasztas": DAILY, "Dij": 300 * noise(len(DAYS), 3)})
    assert [each.option for each in asked(look, text, "only one is energy")] == ["column", "unit"]
    assert totals(look(text, column="energy=Fogyasztas", unit="energy=kWh")) == pytest.approx({None: DAILY.sum()})


def test_a_log_that_is_never_cold_may_be_a_rooms(look):
    asked(look, text := csv({"Time": HOURS, "Temp (°C)": 27 + 2 * SUN}), "a room's or the weather's")
    assert look(text, column="indoor_temperature=Temp").kind == "thermostat"
    assert look(text, column="outdoor_temperature=Temp").kind == "weather"
    assert look(csv({"Time": HOURS, "Temp (°C)": 8 + 2 * SUN})).kind == "weather"


def test_rows_of_other_quantities_are_no_meters(look):
    kinds = np.repeat(["Active energy", "Reactive energy", "Forecast", "Voltage lab"], len(DAYS))
    values = np.concatenate([DAILY, *(noise(len(DAYS), seed) for seed in (1, 2, 3))])
    result = look(csv({"Date": [*DAYS] * 4, "Type": kinds, "kWh": values}))
    expected = {"Active energy": DAILY.sum(), "Voltage lab": noise(len(DAYS), 3).sum()}
    assert totals(result, "meter_id") == pytest.approx(expected)


def test_opening_and_closing_readings_are_one_meter_under_any_titles(look):
    counts = np.r_[900, 900 + DAILY.cumsum()]
    result = look(csv({"Date": DAYS, "Alt (kWh)": counts[:-1], "Neu (kWh)": counts[1:]}))
    assert totals(result, "meter_id") == pytest.approx({"meter": DAILY.sum()})


def test_an_amount_per_hour_is_a_rate(look):
    text = "Time,Gas (m3/h)\n" + "".join(f"2024-01-01 00:{minute:02},2\n" for minute in (0, 15, 30, 45))
    assert totals(look(text, heat_content="10 kWh/m3")) == pytest.approx({None: 20})


def test_use_that_is_logged_as_power_stays_beside_generation_as_energy(look):
    result = look(csv({"Time": HOURS, "Consumption (W)": 1000 * USE, "Production (kWh)": SUN}))
    assert totals(result) == pytest.approx({"consumption": USE.sum(), "generation": SUN.sum()})


def test_solar_beside_the_grid_is_generation(look):
    result = look(csv({"Time": HOURS, "Solar": SUN, "Grid": USE - SUN}), unit="energy=kWh")
    assert totals(result) == pytest.approx({"net": (USE - SUN).sum(), "generation": SUN.sum()})
