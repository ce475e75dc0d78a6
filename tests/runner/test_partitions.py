"""Any partition and order of the same rows, in batches of any size, gives the tables and findings of one frame."""

import tempfile
from pathlib import Path

import hours
import numpy as np
import polars as pl
import pytest
from buildings import YEAR, bills, fleet, meter, on, weather, with_energy
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars import col
from polars.testing import assert_frame_equal
from watching import risen, steady, until

import heatprint
from heatprint.runner import batches

AFTER = {"train": YEAR, "reporting": "2024-01-01.."}
USE, NO_WEATHER = col("energy_kwh"), pl.exclude("outdoor_temperature_c")
TABLES = {
    heatprint.baseline: ("table", "predictions", "sites", "rolling"),
    heatprint.savings: ("table", "months", "total", "total_months", "hours", "set_aside"),
    heatprint.forecast: ("table", "meters", "by_lead", "days"),
    heatprint.monitor: ("table", "new", "meters", "changes", "schemes"),
}


def uneven():
    """Meters that end in different months, one that has no training year, and one that is read every 30 days."""
    ends = ["2024-08-31", "2024-03-10", "2024-06-30", "2024-08-31", "2024-01-20"]
    meters = [until(risen("2024-02-05", by=-20, seed=seed), end) for seed, end in enumerate(ends)]
    billed = until(steady(), "2024-06-30").gather_every(30)
    return fleet([*meters, steady().filter(on("2024-01-01", "2024-05-01")), billed])


def faulty():
    """An absurd day, months at a wrong scale, a scale that changes for good, and a day on which all jump."""
    faults = (on("2023-05-05"), 5000), (on("2023-02-01", "2023-04-30"), 30), (on("2024-01-01", "2024-12-31"), 100)
    meters = [with_energy(steady(seed=seed), days, USE * factor) for seed, (days, factor) in enumerate(faults)]
    return with_energy(fleet([*meters, steady()]), on("2023-08-08"), USE * 3)


def with_flows():
    """Three sites that each have an import, an export and a net meter, whose ids say nothing of their site."""
    rows = []
    for site in range(3):
        bought = until(risen("2024-01-01", by=-25, seed=site), f"2024-0{site + 3}-15")
        for flow, use in {"import": USE, "export": 0.1 * USE, "net": 0.9 * USE}.items():
            labels = {"meter_id": f"{flow[0]}{7 * site}", "site_id": f"s{site}", "flow": flow, "fuel": "electricity"}
            rows.append(bought.with_columns(energy_kwh=use, **{name: pl.lit(each) for name, each in labels.items()}))
    return pl.concat(rows)


def two_fuels():
    """Only one id has two fuels, which makes every id a site."""
    rows = fleet([meter(seed=seed) for seed in range(5)]).with_columns(fuel=pl.lit("electricity"))
    return pl.concat([rows, rows.filter(meter_id="m002").with_columns(USE * 3, fuel=pl.lit("gas"))])


def hourly(days):
    """The last meter has only daily readings."""
    offices = [hours.readings(hours.office(days - 9 * seed, seed=seed)) for seed in range(3)]
    daily = offices[0].group_by(col("timestamp").dt.truncate("1d")).agg(col("outdoor_temperature_c").mean(), USE.sum())
    return fleet([*offices, daily.sort("timestamp")])


def by_station():
    """The weather names one station. The meters of the other have none, even in a batch of their own."""
    listed = pl.DataFrame({"meter_id": [f"m{n:03}" for n in range(7)], "station_id": ["north"] * 2 + ["south"] * 5})
    return {"meters": listed, "weather": weather(731).with_columns(station_id=pl.lit("north"))}


def listed_flows():
    return with_flows().select("meter_id", "site_id", "fuel", "flow").unique()


def untreated():
    return fleet([risen("2024-01-01", by=5, seed=seed) for seed in (20, 21)]).with_columns(
        meter_id="u" + col("meter_id")
    )


HOURS = {"train": "2023-01-02..2023-02-28", "resolution": "hourly"}
AHEAD = hours.office(70).select("timestamp", "outdoor_temperature_c")
CASES = {
    "baseline, uneven ends": (heatprint.baseline, uneven, lambda: {"train": YEAR, "normal_weather": weather(seed=5)}),
    "baseline, one id with two fuels": (heatprint.baseline, two_fuels, dict),
    "baseline, weather for some": (heatprint.baseline, lambda: uneven().select(NO_WEATHER), by_station),
    "baseline, hourly": (heatprint.baseline, lambda: hourly(80), lambda: HOURS),
    "baseline, bills": (
        heatprint.baseline,
        lambda: fleet([bills(meter(seed=seed, days=365 + 60 * seed)) for seed in range(4)]),
        lambda: {"weather": weather(731), "train": YEAR},
    ),
    "savings, uneven ends": (
        heatprint.savings,
        uneven,
        lambda: AFTER | {"adjust": "m001@2024-02=+3%", "exclude": "m003@2024-04", "price": 0.2},
    ),
    "savings, faulty readings": (heatprint.savings, faulty, lambda: AFTER),
    "savings, flows in the files": (heatprint.savings, with_flows, lambda: AFTER),
    "savings, flows in a list": (
        heatprint.savings,
        lambda: with_flows().drop("site_id", "fuel", "flow"),
        lambda: AFTER | {"meters": listed_flows()},
    ),
    "savings, comparison group": (heatprint.savings, uneven, lambda: AFTER | {"comparison": untreated()}),
    "savings, hourly": (heatprint.savings, lambda: hourly(90), lambda: HOURS | {"reporting": "2023-03-01.."}),
    "forecast, hourly among daily": (heatprint.forecast, lambda: hourly(60), lambda: {"weather": AHEAD}),
    "monitor, uneven ends": (heatprint.monitor, uneven, lambda: {"train": YEAR}),
    "monitor, hourly": (heatprint.monitor, lambda: hourly(90), lambda: HOURS),
    "backtest": (heatprint.monitor, uneven, lambda: {"train": YEAR, "backtest": True, "model": "2p"}),
}


def write(rows, folder, split, files, order, suffix, seed):
    """The rows in some files, each of which has rows of every kind that its split allows."""
    rng, time = np.random.default_rng(seed), "timestamp" if "timestamp" in rows.columns else "start"
    keys = {
        "by meter": rows["meter_id"].hash(seed).to_numpy(),
        "by time": (rows[time].rank("dense") * files // (rows[time].n_unique() + 1)).to_numpy(),
        "at random": rng.integers(files, size=rows.height),
    }
    for (number,), some in rows.with_columns(file=keys[split] % files).partition_by("file", as_dict=True).items():
        some = some.drop("file")
        some = some.sample(fraction=1, shuffle=True, seed=seed) if order == "shuffled" else some.sort(order, time)
        getattr(some, f"write_{suffix}")(folder / f"{number}.{suffix}")


def essence(finding):
    """All but the name of its file, which a frame has none of."""
    return (
        finding.code,
        finding.severity,
        finding.subjects,
        finding.count,
        finding.values,
        finding.sentence.split(": ")[-1].lower(),
    )


@pytest.mark.parametrize("case", CASES)
def test_any_partition_and_order_gives_the_answer_of_one_frame(case):
    job, make_rows, make_options = CASES[case]
    rows, options = make_rows(), make_options()
    whole = job(rows, **options)

    @settings(max_examples=3, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
    @given(
        split=st.sampled_from(["by meter", "by time", "at random"]),
        files=st.integers(1, 4),
        order=st.sampled_from(["meter_id", "energy_kwh", "shuffled"]),
        suffix=st.sampled_from(["parquet", "csv"]),
        count=st.integers(3, 9),
        seed=st.integers(0, 99),
    )
    def check(split, files, order, suffix, count, seed):
        with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
            patch.setattr(batches, "ROWS", rows.height // count)
            patch.setattr("heatprint.meters.run.ONE_BATCH", 0)
            write(rows, Path(folder), split, files, order, suffix, seed)
            found = job(folder, **options)
        assert type(found) is type(whole)
        for name in TABLES[job]:  # The files are gone by now.
            if (expected := getattr(whole, name)) is None:
                assert getattr(found, name) is None
            else:
                assert_frame_equal(getattr(found, name), expected, rel_tol=1e-9, abs_tol=1e-9)
        assert sorted(map(essence, found.findings), key=str) == sorted(map(essence, whole.findings), key=str)
        assert found.to_dict()["conclusion"] == whole.to_dict()["conclusion"]

    check()


def test_a_sites_flows_in_separate_files_are_counted_once(tmp_path):
    rows = with_flows()
    for (flow,), some in rows.group_by("flow"):
        some.drop("site_id", "fuel", "flow").write_parquet(tmp_path / f"{flow}.parquet")
    result = heatprint.savings(tmp_path, meters=listed_flows(), **AFTER)
    # Each site buys 25 kWh a day less, and exports a tenth of that less.
    days = rows.filter(on("2024-01-01", "2024-12-31"), flow="import").height
    assert result.total["savings"][0] == pytest.approx(0.9 * 25 * days, rel=0.1)
    assert next(each for each in result.findings if each.code == "net_left_out").subjects == ("n0", "n14", "n7")


def test_an_open_period_ends_on_the_last_day_of_any_batch(tmp_path):
    uneven().write_parquet(tmp_path / "all.parquet")
    short = next(each for each in heatprint.savings(tmp_path, **AFTER).findings if each.code == "uncounted_days")
    assert short.subjects == ("m001", "m002", "m004", "m006")


def test_a_file_with_a_fault_in_one_batch_is_left_out_of_all(tmp_path):
    rows = until(fleet([steady(seed=seed) for seed in range(6)]), "2024-06-30")
    rows.filter(on("2023-01-01", "2023-12-31")).write_parquet(tmp_path / "2023.parquet")
    later = rows.filter(on("2024-01-01", "2024-12-31"))
    units = pl.when(col("meter_id") == "m004", on("2024-03-01")).then(pl.lit("therms")).otherwise(pl.lit("kWh"))
    later.with_columns(pl.format("{} {}", USE, units).alias("energy_kwh")).write_csv(tmp_path / "2024.csv")
    found = heatprint.baseline(tmp_path, train=YEAR)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "ROWS", 10**6)
        whole = heatprint.baseline(tmp_path, train=YEAR)
    assert [each.file for each in found.findings if each.code == "unreadable_file"] == ["2024.csv"]
    assert_frame_equal(found.table, whole.table)


def days_of(meters, days):
    """Lines of use for some meters, each of which is given as its id and a function from a date to its row."""
    dates = weather(days)["timestamp"]
    return [f"{name};{row}" for name, row_of in meters.items() for day in dates if (row := row_of(day))]


SHOWN_BY_ANOTHER_METER = {
    "day first": {"a": lambda day: f"{day:%d/%m/%Y};7", "b": lambda day: day.day <= 12 and f"{day:%d/%m/%Y};5"},
    "a lone date": {
        "a": lambda day: f"{day:%d/%m/%Y};7",
        "b": lambda day: day.day == day.month + 1 and f"{day:%d/%m/%Y};5",
    },
    "decimal comma": {"a": lambda day: f"{day};7,5", "b": lambda day: f"{day};1.25{day.day % 10}"},
    "decimal point": {"a": lambda day: f"{day};7.5", "b": lambda day: f"{day};1,25{day.day % 10}"},
    "a still register": {"a": lambda day: f"{day};{day.toordinal() % 1000 * 7}", "b": lambda day: f"{day};500"},
    "a row of totals": {"a": lambda day: f"{day};7", "Total": lambda day: f"{day};7"},
}


@pytest.mark.parametrize("case", SHOWN_BY_ANOTHER_METER)
def test_what_one_meters_rows_show_of_a_file_holds_for_the_others_batch(case, tmp_path, monkeypatch):
    lines = days_of(SHOWN_BY_ANOTHER_METER[case], 300)
    (file := tmp_path / "use.csv").write_text("\n".join(["Meter;Date;kWh", *lines]))
    options = {"weather": weather(), "model": "2p"}
    whole = heatprint.baseline(file, **options)
    monkeypatch.setattr(batches, "ROWS", 40)
    monkeypatch.setattr("heatprint.meters.run.ONE_BATCH", 0)
    found = heatprint.baseline(file, **options)
    assert_frame_equal(found.predictions, whole.predictions)
    assert sorted(map(essence, found.findings), key=str) == sorted(map(essence, whole.findings), key=str)
