"""Undoing runs, removing readings, and retiring, renaming and merging meters."""

import datetime as dt

import polars as pl
import pytest
from buildings import bills, codes, fleet, on, weather, with_energy
from watching import ENERGY, LAST, assert_same_history, by_hour, monitor, risen, steady, until

import heatprint
from heatprint import InputError
from heatprint.meters.history import runs

TIME, METER = pl.col("timestamp"), pl.col("meter_id")
ROWS = until(fleet([risen("2024-02-05"), steady(seed=1)]), "2024-03-31")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "h.db"


@pytest.fixture
def assert_as_one_run(store, tmp_path):
    def check(rows, **options):
        (once := tmp_path / "once.db").unlink(missing_ok=True)
        monitor(rows, once, **options)
        assert_same_history(store, once)

    return check


@pytest.mark.parametrize("mend", [{"undo": 2}, {"remove": "2024-06-01.."}])
def test_a_mistyped_date_is_named_and_opens_no_gap(mend, store, assert_as_one_run):
    monitor(ROWS, store)
    mistyped = monitor(ROWS.head(1).with_columns(timestamp=dt.date(2024, 11, 1)), store)
    assert mistyped.new.is_empty()
    assert '"m000" has a reading dated 2024-11-01' in " ".join(repr(mistyped).split())
    assert "This run, number 2," in repr(mistyped)
    heatprint.history(store, **mend)
    assert_as_one_run(ROWS)


@pytest.mark.parametrize("typo", [dt.date(2024, 4, 1), dt.date(2024, 10, 1)])
def test_a_mistyped_month_hides_no_real_gap(typo, store):
    monitor(until(ROWS, "2024-02-29"), store)
    monitor(ROWS.filter(on("2024-03-01")).with_columns(timestamp=pl.Series([typo, dt.date(2024, 3, 1)])), store)
    assert monitor(ROWS.filter(on("2024-03-01", "2024-03-10")), store).new.is_empty()
    silent = monitor(ROWS.filter(on("2024-03-11", "2024-03-20"), METER == "m000"), store)
    assert silent.new.select(METER, "kind", "estimated_onset").rows() == [("m001", "gap", dt.date(2024, 3, 11))]


@pytest.mark.parametrize("first", ["2023-04-20", "2023-06-01", "2024-03-01"])
@pytest.mark.parametrize("meters", [["m000"], ["m000", "m001"]])
def test_adjacent_dates_with_a_mistyped_year_open_no_gap(first, meters, store):
    rows = ROWS.filter(METER.is_in(meters), on(first, LAST)).group_by(METER).head(5).select(ROWS.columns)
    files = ROWS, rows.with_columns(TIME.dt.offset_by("1y"))
    for result in ([monitor(each, store) for each in files][-1], monitor(pl.concat(files))):
        assert result.table["kind"].to_list() == ["rise"]


@pytest.mark.parametrize("late", ["1mo", "4mo", "1y"])
def test_a_bills_mistyped_end_opens_no_gap(late, store):
    rows, options = fleet([bills(steady(seed=seed)).head(15) for seed in range(3)]), {"weather": weather(731)}
    is_last = pl.col("end") == pl.col("end").max()
    wrong = rows.with_columns(
        end=pl.when(is_last, METER == "m000").then(pl.col("end").dt.offset_by(late)).otherwise("end")
    )
    monitor(rows.filter(~is_last), store, **options)
    monitor(rows.filter(is_last, METER != "m000"), store, **options)
    own = wrong.filter(is_last)
    for file, kept in ((own, store), (own, store), (wrong, None)):
        result = monitor(file, kept, **options)
        assert "gap" not in result.table["kind"]
        assert codes(result) & {"lone_date", "stray_dates"}


def test_dates_after_a_silence_count_once_they_cover_half_of_it(store):
    monitor(until(ROWS, "2024-02-29"), store)
    assert monitor(ROWS.filter(on("2024-03-10", "2024-03-13")), store).new.is_empty()
    resumed = monitor(ROWS.filter(on("2024-03-14")), store)
    assert resumed.new.select("kind", "end").rows() == [("gap", dt.date(2024, 3, 9))] * 2
    assert "lone_date" not in codes(resumed)


def test_a_whole_month_with_a_mistyped_year_opens_no_gap(store):
    monitor(until(ROWS, "2024-02-29"), store)
    month = ROWS.filter(on("2024-03-01", "2024-03-31"))
    mistyped = monitor(month.with_columns(TIME.dt.offset_by("1y")), store)
    assert (mistyped.new.height, "stray_dates" in codes(mistyped)) == (0, True)
    assert monitor(month, store).table["kind"].to_list() == ["rise"]


def test_undoing_a_run_restores_what_it_overwrote_and_keeps_what_later_ones_gave(store, assert_as_one_run):
    monitor(until(ROWS, "2024-03-20"), store, price=0.2)
    wrong = ROWS.filter(on("2024-03-10", "2024-03-25")).with_columns(ENERGY * 2, pl.col("outdoor_temperature_c") + 9)
    monitor(pl.concat([wrong, wrong.with_columns(meter_id=pl.lit("typo")).head(5)]), store, price=20)
    monitor(ROWS.filter(on("2024-03-23", "2024-03-31")), store)
    kept = heatprint.history(store, undo=2)
    assert kept.runs.select("id", "status").rows() == [(3, "kept"), (2, "undone"), (1, "kept")]
    assert_as_one_run(ROWS.filter(~on("2024-03-21", "2024-03-22")), price=0.2)
    for number, why in ((2, "undone already"), (9, "no run 9")):
        with pytest.raises(InputError, match=why):
            heatprint.history(store, undo=number)


def test_a_rebuild_is_undone_and_so_is_a_first_run(store, assert_as_one_run):
    monitor(ROWS, store)
    monitor(ROWS, store, model="2p", rebuild=True)
    heatprint.history(store, undo=2)
    assert_as_one_run(ROWS)
    assert heatprint.history(store, undo=1).meters.is_empty()
    monitor(ROWS, store, train="2023-02..2023-11")
    assert_as_one_run(ROWS, train="2023-02..2023-11")


def test_an_old_run_is_final(store, monkeypatch):
    monkeypatch.setattr(runs, "UNDOABLE_RUNS", 1)
    for last in ("2024-01-10", "2024-01-11"):
        monitor(until(ROWS, last), store)
    with pytest.raises(InputError, match="runs old"):
        heatprint.history(store, undo=1)


def test_undoing_one_part_of_a_day_leaves_the_other_for_the_corrected_file(store, assert_as_one_run):
    hours = by_hour(until(steady(), "2024-01-20"))
    middle = TIME.is_between(dt.datetime(2024, 1, 15, 5), dt.datetime(2024, 1, 17, 4))
    early = dt.datetime(2024, 1, 16) > TIME
    for rows in (
        hours.filter(~middle, early),
        hours.filter(middle).with_columns(ENERGY * 3),
        hours.filter(~middle, ~early),
    ):
        monitor(rows, store, weather=weather(731))
    heatprint.history(store, undo=2)
    assert_as_one_run(hours.filter(~middle), weather=weather(731))
    monitor(hours.filter(middle), store, weather=weather(731))
    assert_as_one_run(hours, weather=weather(731))


def test_undoing_a_dials_reading_takes_both_its_days_until_the_right_one_comes(store, assert_as_one_run):
    dial = until(steady(), "2024-01-20").select(TIME, reading_kwh=5000 + ENERGY.cum_sum())
    for rows in (dial.head(-2), dial[-2].with_columns(pl.col("reading_kwh") + 60), dial[-1]):
        monitor(rows, store, weather=weather(731))
    assert heatprint.history(store, undo=2).meters["last_reading"].item() == dt.date(2024, 1, 17)
    monitor(dial[-2], store, weather=weather(731))
    assert_as_one_run(dial, weather=weather(731))


def test_readings_and_whole_meters_are_removed_and_brought_back(store, assert_as_one_run):
    monitor(ROWS, store)
    heatprint.history(store, meter="m001", remove="2024-02")
    assert_as_one_run(with_energy(ROWS, (METER == "m001") & on("2024-02-01", "2024-02-29"), None))
    heatprint.history(store, meter="m001", remove="all")
    assert_as_one_run(ROWS.filter(METER == "m000"))
    for number in (2, 3):
        heatprint.history(store, undo=number)
    assert_as_one_run(ROWS)
    for asked, why in (({"remove": "all"}, "say which meter"), ({"remove": "2030"}, "no reading in")):
        with pytest.raises(InputError, match=why):
            heatprint.history(store, **asked)


def test_a_retired_meter_keeps_its_past_and_raises_nothing(store):
    monitor(ROWS.filter((METER == "m001") | on("2023-01-01", "2024-03-10")), store)
    kept = heatprint.history(store, meter="m000", retire=True, note="Sold")
    assert kept.table.select("kind", "status", "end").rows() == [("rise", "ended", dt.date(2024, 3, 10))]
    assert "retired" in codes(monitor(ROWS, store))
    assert heatprint.history(store, forget=1).table.select("kind", "status").rows() == [("rise", "open")]


def test_a_renamed_meter_keeps_its_numbers_and_notes_and_takes_files_with_either_id(store, assert_as_one_run):
    renamed = ROWS.with_columns(METER.replace("m000", "Library"))
    monitor(until(ROWS, "2024-03-29"), store)
    heatprint.history(store, acknowledge=1)
    kept = heatprint.history(store, meter="m000", rename="Library")
    assert kept.table.select("meter_id", "number", "acknowledged").rows() == [("Library", 1, True)]
    assert monitor(ROWS.filter(on("2024-03-30")), store).new.is_empty()
    monitor(renamed.filter(on("2024-03-31")), store)
    heatprint.history(store, forget=1)
    assert_as_one_run(renamed)
    with pytest.raises(InputError, match="already"):
        heatprint.history(store, meter="Library", rename="m001")


def test_a_replaced_meter_is_merged_with_the_old_one_and_parted_again(store, assert_as_one_run):
    own = METER == "m000"
    newer = with_energy(ROWS.filter(own, on("2024-02-29", "2024-03-31")), on("2024-02-29"), 1.0)
    split = pl.concat([ROWS.filter(~own | on("2023-01-01", "2024-02-29")), newer.with_columns(meter_id=pl.lit("new"))])
    monitor(split, store)
    assert codes(heatprint.history(store, meter="new", merge="m000")) == {"merged_readings_differ"}
    assert_as_one_run(ROWS)
    with pytest.raises(InputError, match="Undo run 2 first"):
        heatprint.history(store, undo=1)
    heatprint.history(store, undo=2)
    assert_as_one_run(split)


def test_the_stores_price_is_that_of_every_meter_without_its_own(store):
    def prices(result):
        return result.meters["price_per_kwh"].to_list()

    listed = pl.DataFrame({"meter_id": ["m000"], "price_per_kwh": [0.05]})
    monitor(ROWS, store, price=0.2, meters=listed)
    joiner = ROWS.filter(METER == "m000").with_columns(meter_id=pl.lit("new"))
    assert prices(monitor(joiner, store)) == [0.05, 0.2, 0.2]
    assert prices(monitor(joiner, store, price=0.3)) == [0.05, 0.3, 0.3]
    assert prices(heatprint.history(store, undo=3)) == [0.05, 0.2, 0.2]


def test_a_merge_keeps_the_price_and_the_alerts_number_and_so_does_undoing_it(store):
    listed = pl.DataFrame({"meter_id": ["m000"], "price_per_kwh": [0.05]})
    monitor(until(ROWS, "2024-03-30"), store, price=0.2, meters=listed)
    monitor(ROWS.filter(on("2024-03-31")).with_columns(METER.replace("m000", "new")), store)
    for asked, name in (({"meter": "m000", "merge": "new"}, "new"), ({"undo": 3}, "m000")):
        table = heatprint.history(store, **asked).table
        assert table.select(METER, "number").rows() == [(name, 1)]
        assert table["cost"].item() == pytest.approx(0.05 * table["excess_kwh"].item())


def test_the_command_line_mends_and_lists_runs(command, store):
    ROWS.write_csv("all.csv")
    command("monitor", "all.csv", "--train", "2023", "--store", store)
    status, output, _ = command("history", store, "--meter", "m001", "--remove", "2024-03-01..2024-03-05")
    assert (status, "5 removed" in output, "all.csv" in output) == (0, True, True)
    assert command("history", store, "--undo", 2)[0] == 0
    assert command("history", store, "--meter", "m001", "--retire")[0] == 0
    for arguments in (["--rename", "x"], ["--undo", 1, "--meter", "m001"], ["--remove", "2024", "--forget", 1]):
        status, _, error = command("history", store, *arguments)
        assert (status, arguments[0] in error) == (2, True)


@pytest.mark.parametrize(("start", "end"), [("-1y", "0d"), ("-2mo", "0d"), ("-1y", "-1y")])
def test_a_bill_with_a_mistyped_date_overwrites_no_stored_one(start, end, store, assert_as_one_run):
    rows, options = bills(risen()).head(20), {"weather": weather(731)}
    monitor(rows.head(-1), store, **options)
    wrong = rows.tail(1).with_columns(pl.col("start").dt.offset_by(start), pl.col("end").dt.offset_by(end))
    result = monitor(wrong, store, **options)
    assert "misdated" in codes(result)
    assert f"dates that look mistyped {rows['energy_kwh'][-1]:,.0f} kWh" in " ".join(repr(result).split())
    monitor(rows.tail(1), store, **options)
    assert_as_one_run(rows, **options)


def test_a_longer_bill_mends_an_early_end_or_takes_the_place_of_three(store, assert_as_one_run):
    rows, options = bills(steady()).head(18), {"weather": weather(731)}
    monitor(rows.head(-1), store, **options)
    monitor(rows.tail(1).with_columns(pl.col("end").dt.offset_by("-20d")), store, **options)
    assert "misdated" not in codes(monitor(rows.tail(1), store, **options))
    rebilled = rows.tail(3).select(ENERGY.sum() * 0.9, pl.col("start").min(), pl.col("end").max())
    monitor(rebilled, store, **options)
    assert_as_one_run(pl.concat([rows.head(-3), rebilled]), **options)


def test_a_night_with_last_years_date_overwrites_nothing(store, assert_as_one_run):
    monitor(until(ROWS, "2024-03-29"), store)
    nights = ROWS.filter(on("2024-03-30", "2024-03-31"))
    assert "misdated" in codes(monitor(nights.with_columns(TIME.dt.offset_by("-1y")), store))
    monitor(nights, store)
    assert_as_one_run(ROWS)


def test_a_date_far_ahead_neither_becomes_due_by_a_stated_day_nor_makes_later_readings_late(store):
    monitor(until(ROWS, "2024-02-29"), store)
    monitor(ROWS.head(1).with_columns(timestamp=dt.date(2024, 4, 20)), store)
    assert monitor(ROWS.filter(on("2024-03-01")), store).changes.is_empty()
    monitor(ROWS.filter(on("2024-03-02")), store, today="2024-12-02")
    assert monitor(ROWS.filter(on("2024-03-03")), store).table["kind"].to_list() == ["rise"]
    with pytest.raises(InputError, match="has not come yet"):
        monitor(ROWS.tail(1), store, today=dt.date.today() + dt.timedelta(30))


def test_a_stray_date_is_not_the_cause_of_a_gap():
    stray = ROWS.tail(1).with_columns(TIME.dt.offset_by("3y"))
    table = monitor(pl.concat([ROWS.head(-10), stray])).table
    assert table.filter(kind="gap").select(METER, "cause").rows() == [("m001", None)]


def test_removing_a_meters_training_says_what_that_does(store):
    monitor(ROWS, store)
    assert not codes(heatprint.history(store, meter="m000", remove="2023-02"))
    assert codes(heatprint.history(store, meter="m000", remove="2023")) == {"training_lost"}


def test_undoing_the_run_that_brought_a_merged_meter_leaves_what_the_old_one_had(store, assert_as_one_run):
    rows, options = ROWS.filter(METER == "m000").drop("outdoor_temperature_c"), {"weather": weather(731)}
    monitor(until(rows, "2024-03-20"), store, **options)
    renamed = rows.with_columns(meter_id=pl.lit("new"))
    monitor(renamed.filter(on("2024-03-15", "2024-03-31")), store, **options)
    heatprint.history(store, meter="m000", merge="new")
    heatprint.history(store, undo=2)
    assert_as_one_run(until(renamed, "2024-03-20"), **options)
