"""A night's few rows mean what they would among all the others."""

import datetime as dt

import polars as pl
import pytest
from buildings import bills, codes, fleet, on, weather, with_energy
from watching import ENERGY, assert_same_history, by_hour, monitor, risen, steady, until

import heatprint
from heatprint import InputError
from heatprint.runner import batches

TIME, WEATHER = pl.col("timestamp"), weather(731)


@pytest.fixture
def same(tmp_path):
    """Checks that files taken up one by one leave what the whole would. Gives the last run's result."""

    def check(files, whole, **options):
        results = [monitor(rows, tmp_path / "h.db", **options) for rows in files]
        monitor(whole, tmp_path / "once.db", **options)
        assert_same_history(tmp_path / "h.db", tmp_path / "once.db")
        return results[-1]

    return check


def at(*times):
    return [dt.datetime.fromisoformat(time) for time in times]


def cut(rows, *times):
    edges = at("2000-01-01", *times, "2100-01-01")
    return [rows.filter(TIME.is_between(*edges[n : n + 2], "left")) for n in range(len(times) + 1)]


def test_dates_that_are_not_adjacent_are_days_and_no_bills(same):
    rows = until(fleet([risen(), steady()]), "2024-06-30")
    late, mondays = (
        on("2024-03-10") & (pl.col("meter_id") == "m000"),
        on("2024-04-01", "2024-05-01") & (TIME.dt.weekday() == 1),
    )
    wrong = with_energy(rows, mondays, ENERGY * 1.5).filter(~late, ~on("2024-06-30"))
    files = [
        wrong,
        rows.filter(late | on("2024-06-30")),
        rows.filter(mondays),
        rows.filter(on("2024-01-01") | on("2024-02-01")),
    ]
    assert same(files, rows).changes.is_empty()


@pytest.mark.parametrize("resolution", ["daily", "hourly"])
def test_a_day_split_between_files_is_whole_in_whatever_order_they_come(resolution, same):
    hours = by_hour(until(risen("2024-01-08"), "2024-01-20"))
    a, b, c, d, e = cut(hours, "2024-01-16T05", "2024-01-17T23", "2024-01-18T00", "2024-01-19T13")
    last = same([a, e, c, b, d], hours, resolution=resolution, model="3ph")
    assert not codes(last) & {"partial_days", "parts_of_stored_days"}
    assert last.set_aside.is_empty()


def test_a_few_hours_never_take_the_place_of_a_whole_day(same):
    hours = by_hour(until(steady(), "2024-01-20"))
    stray = hours.filter(TIME.is_in(at("2024-01-03T00", "2024-01-07T03", "2024-01-11T12")))
    most = hours.filter(on("2024-01-15"), TIME.dt.hour() > 0)
    assert "parts_of_stored_days" in codes(same([hours, stray, most], hours))


def test_a_missing_hour_that_comes_late_is_taken_up(same):
    hours, late = by_hour(until(steady(), "2024-01-20")), TIME.is_in(at("2024-01-07T12"))
    same([hours.filter(~late), hours.filter(late)], hours)


@pytest.mark.parametrize("title", ["Meter reading (kWh)", "kWh"])
def test_a_dial_read_once_a_night_loses_no_day(title, same):
    dial = until(risen("2024-01-08"), "2024-01-20").select(TIME, (5000 + ENERGY.cum_sum()).alias(title))
    misread = dial.with_columns(pl.col(title) + pl.when(on("2024-01-17")).then(30).otherwise(0))
    files = [misread.head(-5), *misread.tail(5).iter_slices(1), dial.filter(on("2024-01-17"))]
    same(files, dial, weather=WEATHER)


def test_a_dial_reading_with_a_mistyped_month_does_not_spoil_those_after_it(same):
    dial = until(steady(), "2024-01-20").select(TIME, reading_kwh=500 + ENERGY.cum_sum())
    mistyped = dial[-3].with_columns(TIME.dt.offset_by("1mo"))
    same([dial.head(-3), mistyped, *dial.tail(3).iter_slices(1)], dial, weather=WEATHER)


def test_a_dial_read_each_hour_loses_none(same):
    dial = by_hour(until(steady(), "2024-01-20")).select(TIME, (5000 + ENERGY.cum_sum()).alias("Meter reading (kWh)"))
    same(cut(dial, "2024-01-17T05", "2024-01-18T00", "2024-01-19T05"), dial, weather=WEATHER)


@pytest.mark.parametrize("title", ["Read date", "Start date"])
def test_bills_with_one_date_may_come_one_at_a_time(title, same):
    rows = bills(risen()).select(pl.col("end" if title == "Read date" else "start").alias(title), ENERGY).head(18)
    same([rows.head(15), *rows.tail(3).iter_slices(1)], rows, weather=WEATHER)


def test_a_file_with_one_of_a_sites_fuels_goes_to_that_meter(same):
    rows = pl.concat(
        until(steady(seed=n), "2024-01-20").with_columns(meter_id=pl.lit("Hall"), fuel=pl.lit(fuel))
        for n, fuel in enumerate(("gas", "electricity"))
    )
    night = rows.filter(on("2024-01-20"))
    same([until(rows, "2024-01-19"), night.head(1), night.tail(1).with_columns(meter_id=pl.lit("Hall"))], rows)


def test_a_file_without_ids_is_refused_by_a_store_of_named_meters(tmp_path):
    monitor(fleet([steady()]), store := tmp_path / "h.db")
    with pytest.raises(InputError, match="name no meter"):
        monitor(steady().tail(3), store)
    assert heatprint.history(store).meters["meter_id"].to_list() == ["m000"]


def test_a_total_with_an_empty_id_is_no_new_meter(tmp_path):
    rows = until(fleet([steady(), steady(seed=1)]), "2024-01-20")
    monitor(until(rows, "2024-01-19"), store := tmp_path / "h.db")
    night = rows.filter(on("2024-01-20"))
    total = night.head(1).with_columns(meter_id=pl.lit(None, pl.String), energy_kwh=night["energy_kwh"].sum())
    result = monitor(pl.concat([night, total]), store)
    assert result.meters.select("meter_id", "last_reading").rows() == night.select("meter_id", "timestamp").rows()
    assert "rows_without_ids" in codes(result)


@pytest.mark.parametrize("has_store", [True, False])
def test_totals_with_empty_ids_are_no_meter_in_a_first_run_either(has_store, tmp_path):
    rows = until(fleet([steady(), steady(seed=1)]), "2024-01-20")
    totals = rows.group_by(TIME).agg(ENERGY.max() * 2.1)
    result = monitor(pl.concat([rows, totals], how="diagonal"), tmp_path / "h.db" if has_store else None)
    assert result.meters["meter_id"].to_list() == ["m000", "m001"]
    assert "rows_without_ids" in codes(result)


def test_a_later_run_needs_no_options(tmp_path):
    rows = risen().with_columns(shifts=TIME.dt.day() % 3)
    calendar = pl.DataFrame(
        {"start": ["2023-08-01", "2024-08-01"], "end": ["2023-08-20", "2024-08-20"], "label": "closed"}
    )
    options = {
        "model": "3ph",
        "window": "sliding",
        "sensitivity": 2,
        "holidays": "GB-ENG",
        "calendar": calendar,
        "driver": "shifts:mean",
    }
    monitor(until(rows, "2024-06-30"), store := tmp_path / "h.db", **options)
    heatprint.monitor(rows.filter(on("2024-07-01", "2024-12-31")), store=store)
    monitor(rows, once := tmp_path / "once.db", **options)
    assert_same_history(store, once)
    heatprint.monitor(rows.tail(1), store=store, sensitivity=1, rebuild=True)
    monitor(rows, once, **options | {"sensitivity": 1}, rebuild=True)
    assert_same_history(store, once)
    with pytest.raises(InputError, match="`train`: give the period"):
        heatprint.monitor(rows, store=tmp_path / "new.db")


@pytest.mark.parametrize("train", ["2033", "2013", "2023-01-01..2023-01-03"])
def test_a_rebuild_that_trains_nothing_is_refused(train, tmp_path):
    monitor(risen(), store := tmp_path / "h.db")
    before = store.read_bytes()
    with pytest.raises(InputError, match="no meter has enough readings"):
        monitor(risen(), store, train=train, rebuild=True)
    assert store.read_bytes() == before


def test_days_without_weather_are_not_said_to_be_tested():
    result = monitor(risen("2024-11-04").drop("outdoor_temperature_c"), weather=until(WEATHER, "2024-10-31"))
    assert result.meters.select("tested_to", "untested").row(0) == (dt.date(2024, 10, 31), 61)
    assert "No alert is open. The meter has not been tested since 31 Oct 2024." in " ".join(repr(result).split())


@pytest.mark.parametrize("resolution", ["daily", "hourly"])
def test_weather_that_is_months_late_fills_the_days_that_lack_it_and_no_others(resolution, tmp_path):
    rows = by_hour(until(risen("2024-02-05", "2024-02-29"), "2024-06-01")).drop("outdoor_temperature_c")
    options = {"resolution": resolution, "model": "3ph"}
    monitor(until(rows, "2024-05-31"), store := tmp_path / "h.db", weather=until(WEATHER, "2024-01-20"), **options)
    late = WEATHER.with_columns(pl.col("outdoor_temperature_c") + on("2023-03-01", "2023-03-31").cast(pl.Float64))
    assert "rise" in monitor(rows.filter(on("2024-06-01")), store, weather=late, **options).new["kind"]
    monitor(rows, once := tmp_path / "once.db", weather=WEATHER, **options)
    assert_same_history(store, once)


@pytest.mark.parametrize("by_station", [False, True])
def test_weather_reaches_the_meters_that_are_not_in_its_run(by_station, tmp_path):
    rows = until(fleet([risen("2024-02-05"), risen("2024-02-05")]), "2024-03-02").drop("outdoor_temperature_c")
    outdoors, options, first = WEATHER, {}, pl.col("meter_id") == "m000"
    if by_station:
        warmer = WEATHER.with_columns(pl.col("outdoor_temperature_c") + 3, station_id=pl.lit("south"))
        outdoors = pl.concat([WEATHER.with_columns(station_id=pl.lit("north")), warmer])
        options = {"meters": pl.DataFrame({"meter_id": ["m000", "m001"], "station_id": ["north", "south"]})}
    monitor(until(rows, "2024-02-29"), store := tmp_path / "h.db", weather=until(outdoors, "2024-01-20"), **options)
    late = monitor(rows.filter(on("2024-03-01"), first), store, weather=until(outdoors, "2024-03-01"))
    assert late.new.select("meter_id", "kind").rows() == [("m000", "rise"), ("m001", "rise")]
    # The reading of 1 March comes a night after its weather.
    monitor(rows.filter(on("2024-03-01", "2024-03-02")), store, weather=outdoors.filter(on("2024-03-02")))
    monitor(rows, once := tmp_path / "once.db", weather=outdoors, **options)
    assert_same_history(store, once)


@pytest.mark.parametrize("resolution", ["daily", "hourly"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 2, 1)])
def test_a_day_split_between_files_of_weather_is_joined(resolution, order, tmp_path):
    rows = by_hour(until(fleet([steady(), steady()]), "2024-01-14")).drop("outdoor_temperature_c")
    hours = by_hour(until(steady(), "2024-01-14")).select(
        TIME.dt.replace_time_zone("UTC"), pl.col("outdoor_temperature_c") + TIME.dt.hour() / 4
    )
    edges = pl.Series(at("2024-01-11T05", "2024-01-12T20", "2024-01-14T00")).dt.replace_time_zone("UTC")
    files = hours.with_columns(file=edges.search_sorted(hours["timestamp"], side="right"))
    options = {"resolution": resolution, "model": "3ph", "timezone": "Europe/Berlin"}
    for number in order:
        readings = rows.tail(24) if number else rows
        monitor(readings, store := tmp_path / "h.db", weather=files.filter(file=number).drop("file"), **options)
    monitor(rows, once := tmp_path / "once.db", weather=hours, **options)
    assert_same_history(store, once)


def test_late_drivers_reach_a_meter_that_is_not_in_their_run_until_that_is_undone(tmp_path):
    drivers = until(steady(), "2024-03-10").select(TIME, shifts=TIME.dt.day() % 3 * 1.0)
    rows = until(fleet([steady(), risen("2024-02-05")]), "2024-03-10").with_columns(ENERGY + TIME.dt.day() % 3 * 20)
    monitor(rows, store := tmp_path / "h.db", driver="shifts:mean", drivers=until(drivers, "2024-01-20"))
    assert monitor(rows.head(3), store, drivers=drivers).new.select("meter_id", "kind").rows() == [("m001", "rise")]
    assert heatprint.history(store, undo=2).meters["tested_to"].to_list() == [dt.date(2024, 1, 20)] * 2


def test_late_weather_reaches_the_meters_of_other_batches(tmp_path, monkeypatch):
    rows = until(fleet([risen("2024-02-05", seed=seed) for seed in range(6)]), "2024-03-10")
    outdoors, rows = rows.drop("energy_kwh"), rows.drop("outdoor_temperature_c")
    monitor(rows, once := tmp_path / "once.db", weather=outdoors)
    monkeypatch.setattr(batches, "ROWS", 400)
    rows.write_parquet(tmp_path / "a.parquet")
    rows.filter(pl.col("meter_id") < "m004").write_parquet(tmp_path / "b.parquet")
    monitor(tmp_path / "a.parquet", store := tmp_path / "h.db", weather=until(outdoors, "2024-01-20"))
    monitor(tmp_path / "b.parquet", store, weather=outdoors)
    assert_same_history(store, once)


def test_two_towns_that_share_a_store_keep_their_own_weather(tmp_path):
    towns = [until(each, "2024-01-20") for each in fleet([steady(), steady(seed=1)]).partition_by("meter_id")]
    for days in (on("2023-01-01", "2024-01-18"), on("2024-01-19", "2024-01-20")):
        for town in towns:
            outdoors = town.filter(days).select(TIME, "outdoor_temperature_c")
            monitor(town.filter(days).drop("outdoor_temperature_c"), store := tmp_path / "h.db", weather=outdoors)
    monitor(pl.concat(towns), once := tmp_path / "once.db")
    assert_same_history(store, once)


def test_files_cut_at_midnight_in_utc_make_local_days_across_the_changes_of_the_clocks(same):
    hours = by_hour(until(steady(), "2024-04-03")).drop("outdoor_temperature_c")
    pieces = cut(hours, "2023-10-29", "2023-10-29T01", "2024-03-31", "2024-04-01")
    files = [rows.with_columns(TIME.dt.replace_time_zone("UTC")) for rows in pieces]
    same(files, pl.concat(files), weather=WEATHER, timezone="Europe/Berlin")


@pytest.mark.parametrize("is_dial", [False, True])
def test_the_same_export_again_is_no_new_run(is_dial, tmp_path):
    rows = by_hour(until(steady(), "2024-01-20")).head(-7)
    rows = rows.select(TIME, reading_kwh=500 + ENERGY.cum_sum()) if is_dial else rows
    assert [monitor(rows, tmp_path / "h.db", weather=WEATHER).to_dict()["run"] for _ in range(2)] == [1, None]
