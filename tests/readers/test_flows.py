"""Which way energy flows, and which columns or rows only restate others."""

import numpy as np
import polars as pl
import pytest
from columns import BOUGHT, DAYS, FLOWS, HOURS, MADE, SOLD, USED, csv, noise, totals

import heatprint
from heatprint import InputError


@pytest.mark.parametrize(
    ("columns", "flows"),
    [
        ({"fwd_kWh": BOUGHT, "net_kWh": BOUGHT - SOLD, "rev_kWh": SOLD, "kWh": BOUGHT - SOLD}, ["import", "export"]),
        ({"A (kWh)": BOUGHT - SOLD, "B (kWh)": SOLD, "C (kWh)": BOUGHT}, ["import", "export"]),
        ({"Osto (kWh)": BOUGHT, "Export (kWh)": SOLD, "Saldo (kWh)": BOUGHT - SOLD}, ["import", "export"]),
        ({"Produced (kWh)": MADE, "Consumed (kWh)": USED, "Exported (kWh)": SOLD, "Imported (kWh)": BOUGHT}, FLOWS),
        ({"PV (kWh)": MADE, "Kulutus (kWh)": USED, "Export (kWh)": SOLD, "Import (kWh)": BOUGHT}, FLOWS),
        (
            {"PV (kWh)": MADE, "Own (kWh)": MADE - SOLD, "Export (kWh)": SOLD, "Import (kWh)": BOUGHT},
            ["import", "export", "generation"],
        ),
        ({"Consumption (kWh)": BOUGHT, "Generation (kWh)": SOLD}, ["import", "export"]),
        ({"Consumption (kWh)": USED, "Generation (kWh)": MADE}, ["consumption", "generation"]),
    ],
    ids=lambda value: "+".join(value),
)
def test_flows_are_told_apart_and_counted_once_by_their_arithmetic(look, columns, flows):
    assert totals(look(csv({"Time": HOURS, **columns})), "flow") == pytest.approx({flow: FLOWS[flow] for flow in flows})


@pytest.mark.parametrize("multiplier", [1, 40])
@pytest.mark.parametrize("newest_first", [False, True])
def test_a_count_beside_its_own_use_is_left_out(look, multiplier, newest_first):
    columns = {"Time": HOURS, "Lukema (kWh)": 5000 + USED.cumsum(), "Kulutus (kWh)": multiplier * USED}
    result = look(csv(pl.DataFrame(columns).sort("Time", descending=newest_first)))
    assert totals(result) == pytest.approx({"meter": multiplier * USED.sum()})


@pytest.mark.parametrize("count", [3, 30])
def test_a_total_under_any_name_is_not_added_to_its_parts(look, count):
    parts = {f"Talo {n} (kWh)": noise(20, n) for n in range(count)}
    result = look(csv({"Date": DAYS, "Yhteensä (kWh)": sum(parts.values()), **parts}))
    assert len(totals(result)) == count
    assert result.table["energy_kwh"].sum() == pytest.approx(sum(parts.values()).sum())


@pytest.mark.parametrize("seed", range(20))
def test_meters_that_are_only_alike_all_stay(look, seed):
    base = noise(20, seed, 80, 120)
    alike = {
        f"{name} (kWh)": (share * base * noise(20, seed + 50 + n, 0.97, 1.03))
        for n, (name, share) in enumerate({"a": 1, "b": 1, "c": 2, "d": 3, "e": 0.01}.items())
    }
    assert len(totals(look(csv({"Date": DAYS, **alike})))) == 5


@pytest.mark.parametrize("sign", [1, -1])
def test_rows_whose_labels_say_nothing_are_counted_once_too(look, sign):
    series = {"K1": BOUGHT, "K2": sign * SOLD, "K3": BOUGHT - SOLD}
    rows = pl.concat(
        pl.DataFrame({"Time": HOURS, "kWh": each}).with_columns(Kanava=pl.lit(name)) for name, each in series.items()
    )
    assert totals(look(csv(rows)), "flow") == pytest.approx({"import": BOUGHT.sum(), "export": sign * SOLD.sum()})


def test_parts_of_a_flow_that_begin_later_are_not_added_to_it(look):
    share = np.where(np.arange(len(HOURS)) < 24, np.nan, noise(len(HOURS), 3, 0.1, 0.9))
    rows = pl.DataFrame(
        {"Time": HOURS, "Einspeisung (kWh)": SOLD, "Rest (kWh)": SOLD * share, "Members (kWh)": SOLD * (1 - share)}
    )
    assert totals(look(csv(rows.fill_nan(None))), "flow") == pytest.approx({"export": SOLD.sum()})


@pytest.mark.parametrize("title", ["L{} (kWh)", "Phase {} active power (kW)", "Energy L{} (kWh)"])
def test_phases_add_up_to_one_meter(look, title):
    phases = {title.format(n): noise(len(HOURS), n) for n in (1, 2, 3)}
    whole = sum(each.sum() for each in phases.values())
    assert totals(look(csv({"Time": HOURS, **phases}))) == pytest.approx({"meter": whole})


@pytest.mark.parametrize(
    ("series", "flows"),
    [
        ({"Consumption": USED, "Generation": MADE, "Net": USED - MADE}, ["consumption", "generation", "net"]),
        ({"Usage": BOUGHT, "Export": SOLD, "Net": USED - MADE}, ["import", "export", "net"]),
    ],
)
def test_rows_of_use_take_their_flow_from_the_others(look, series, flows):
    rows = pl.DataFrame({"Time": HOURS, **series}).unpivot(index="Time", variable_name="Type", value_name="kWh")
    truth = FLOWS | {"net": (USED - MADE).sum()}
    assert totals(look(csv(rows)), "flow") == pytest.approx({flow: truth[flow] for flow in flows})


def test_use_with_a_minus_sign_is_use_if_its_title_or_the_user_says_so(look):
    assert totals(look(csv({"Time": HOURS, "Consumption (kWh)": -USED}))) == pytest.approx({"meter": USED.sum()})
    text = csv({"Time": HOURS, "kWh": -USED})
    with pytest.raises(InputError, match="no number is above zero"):
        look(text)
    assert totals(look(text, unit={"negative": "use"})) == pytest.approx({"meter": USED.sum()})
    assert totals(look(text, unit={"negative": "export"}), "flow") == pytest.approx({"export": USED.sum()})


def test_a_total_that_is_split_in_two_ways_is_counted_once(look):
    whole = USED[:20] + (cheap := noise(20, 1))
    winter = (whole * noise(20, 2, 0.1, 0.9)).round(3)
    uses = {
        "F1": USED[:20],
        "F2": cheap,
        "D1": winter,
        "D2": whole - winter,
        "T": whole,
    }
    counts = {f"Index {name} (kWh)": 900 * (1 + (name == "T")) + use.cumsum() for name, use in uses.items()}
    assert sum(totals(look(csv({"Date": DAYS, **counts}))).values()) == pytest.approx(whole[1:].sum())


def test_steady_counts_that_nearly_add_up_are_still_three_meters(look):
    uses = {name: noise(20, seed) for seed, name in enumerate("ABC")}
    counts = {f"Hall {name} (kWh)": 50_000 * (1 + (name == "C")) + use.cumsum() for name, use in uses.items()}
    expected = {f"Hall {name}": use[1:].sum() for name, use in uses.items()}
    assert totals(look(csv({"Date": DAYS, **counts}))) == pytest.approx(expected)


def test_long_rows_that_restate_the_hours_are_no_second_meter(look, said):
    rows = {"From": HOURS, "To": HOURS.dt.offset_by("1h"), "kWh": USED, "Type": "Tidsserier"}
    result = look(csv(rows) + f"2024-06-01 00:00,2024-06-05 00:00,{USED.sum():.3f},Måling\n")
    assert sum(totals(result).values()) == pytest.approx(USED.sum())
    assert "1 row" in said(result, "mixed_steps")


def test_therms_beside_kwh_are_the_same_gas_or_another_fuel_as_their_totals_show(look, said):
    therms = noise(20, 1)
    assert totals(look(csv({"Date": DAYS, "kWh": USED[:20], "Therms": therms})), "fuel") == pytest.approx(
        {"electricity": USED[:20].sum(), "gas": 29.3071 * therms.sum()}, rel=1e-5
    )
    same = look(csv({"Date": DAYS, "kWh": 29.3071 * therms, "Therms": therms}))
    assert totals(same) == pytest.approx({"meter": 29.3071 * therms.sum()}, rel=1e-4)
    with pytest.raises(InputError, match="may be water"):
        look(text := csv({"Date": DAYS, "kWh": USED[:20], "m3": therms}))
    assert "may be water" in said(look(text, unit="other_units=skip"), "energy_not_read")


@pytest.mark.parametrize("titles", [("消費電力量", "発電量"), ("Tarbimine", "Tootmine"), ("Verbrauch", "Produktion")])
def test_production_beside_consumption_is_generation(look, titles):
    result = look(csv({"Time": HOURS, f"{titles[0]} (kWh)": USED, f"{titles[1]} (kWh)": MADE}))
    assert totals(result, "flow") == pytest.approx({flow: FLOWS[flow] for flow in ("consumption", "generation")})


def test_use_is_no_part_of_generation_that_was_hardly_metered(look):
    made = [None] * (len(HOURS) - 1)
    result = look(csv({"Time": HOURS, "Kulutus (kWh)": [*USED[:-1], 0], "Tuotanto (kWh)": [*made, 0.0]}))
    assert sum(totals(result).values()) == pytest.approx(USED[:-1].sum())


def test_a_total_stands_where_its_parts_are_often_empty(look):
    share = (USED * noise(len(HOURS), 1, 0.1, 0.9)).round(3)
    parts = {"Rest (kWh)": USED - share, "Own share (kWh)": share}
    parts = {title: [*values[:40], *[None] * (len(HOURS) - 40)] for title, values in parts.items()}
    result = look(csv({"Time": HOURS, "Verbrauch (kWh)": USED, **parts}))
    assert sum(totals(result).values()) == pytest.approx(USED.sum())


def test_energy_of_no_stated_flow_beside_import_and_export_is_asked_about(look):
    text = csv({"Time": HOURS, "Energie (kWh)": MADE, "Bezug (kWh)": BOUGHT, "Einspeisung (kWh)": SOLD})
    with pytest.raises(InputError, match="which energy"):
        look(text)
    result = look(text, column={"generation": "Energie (kWh)"})
    assert totals(result, "flow") == pytest.approx({flow: FLOWS[flow] for flow in ("import", "export", "generation")})


@pytest.mark.parametrize(
    ("name", "title", "flow"),
    [("file.csv", "Produkcja (kWh)", "generation"), ("Einspeisung 2024.csv", "kWh", "export")],
)
def test_a_lone_column_may_be_of_energy_that_leaves(save, name, title, flow):
    result = heatprint.inspect(save(csv({"Time": HOURS, title: MADE}), name))
    assert totals(result, "flow") == pytest.approx({flow: MADE.sum()})


def test_obis_codes_in_rows_give_the_flows(look):
    rows = pl.DataFrame({"Time": HOURS, "1.8.0": BOUGHT, "2.8.0": SOLD})
    rows = rows.unpivot(index="Time", variable_name="OBIS", value_name="kWh")
    assert totals(look(csv(rows)), "flow") == pytest.approx({"import": BOUGHT.sum(), "export": SOLD.sum()})


def test_where_generation_went_is_not_added_to_it(look):
    columns = {"solar_generated_kwh": MADE, "solar_to_house_kwh": 0.9 * (MADE - SOLD), "solar_exported_kwh": SOLD / 2}
    result = look(csv({"Time": HOURS, **columns, "grid_export_kwh": SOLD, "grid_import_kwh": BOUGHT}))
    assert totals(result, "flow") == pytest.approx({flow: FLOWS[flow] for flow in ("import", "export", "generation")})


def test_meterings_signs_give_the_flows(look):
    columns = {"Energija A+": BOUGHT, "Energija A-": SOLD, "Energija R+": USED, "P+ moč": 4 * BOUGHT, "Blok": 5}
    result = look(csv({"Time": HOURS, **columns}), unit={"energy": "kWh"})
    assert totals(result, "flow") == pytest.approx({"import": BOUGHT.sum(), "export": SOLD.sum()})
