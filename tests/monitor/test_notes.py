"""Acknowledging, accepting and taking back."""

import polars as pl
import pytest
from buildings import codes, fleet, on, with_energy
from sklearn.tree import DecisionTreeRegressor
from watching import ENERGY, LAST, monitor, only, risen, steady, until

import heatprint
from heatprint import InputError


@pytest.fixture
def store(tmp_path):
    return tmp_path / "h.db"


def numbers(result):
    return dict(result.table.select("meter_id", "number").rows())


def test_alerts_are_numbered_as_raised_and_no_number_is_given_twice(store):
    rows = fleet([risen("2024-06-03"), risen(), steady()])
    assert numbers(monitor(rows, store)) == {"m001": 1, "m000": 2}
    assert numbers(monitor(fleet([steady(), risen("2024-05-03"), risen()]), store)) == {"m001": 1, "m002": 3}
    assert numbers(monitor(rows, store, rebuild=True)) == {"m001": 1, "m000": 2}
    for name in (2, "2", "#2"):
        assert heatprint.history(store, acknowledge=name).table["acknowledged"].to_list() == [True, False]
    with pytest.raises(InputError, match='no alert "3"'):
        heatprint.history(store, acknowledge="3")


TROUBLES = {
    "a rise": lambda: risen("2024-09-02"),
    "a worsened rise": lambda: with_energy(risen("2024-09-02"), on("2024-10-21", LAST), ENERGY + 120),
    "a gap": lambda: until(steady(), "2024-09-01"),
    "a stuck meter": lambda: with_energy(steady(), on("2024-09-02", LAST), 0.0),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_accepting_ends_any_open_alert_but_never_before_it_was_raised(trouble, store):
    rows = TROUBLES[trouble]()
    assert "open" in monitor(rows, store, today=LAST).table["status"]
    table = heatprint.history(store, accept="2024-09-02").table
    assert monitor(rows, store, today=LAST).table.equals(table)
    assert "open" not in table["status"]
    assert table.filter(status="accepted").select((pl.col("end") >= pl.col("raised")).min()).item()


def test_a_gap_that_begins_after_an_acceptance_is_news(store):
    monitor(until(steady(), "2024-09-03"), store)
    heatprint.history(store, accept="2024-09-02")
    assert only(monitor(until(steady(), "2024-09-08"), store, today="2024-09-20"))["status"] == "open"


def test_a_rise_that_begins_after_the_readings_known_at_an_acceptance_is_news(store):
    rows = with_energy(risen("2024-03-10"), on("2024-04-20", LAST), ENERGY + 80)
    monitor(until(rows, "2024-04-10"), store)
    heatprint.history(store, accept="2024-04-10")
    result = monitor(until(rows, "2024-05-19"), store)
    assert result.table["status"].to_list() == ["accepted", "open"]
    assert str(result.new["estimated_onset"].item()) == "2024-04-20"


def test_an_acknowledgement_follows_its_alert_off_its_first_days_but_not_to_another_fault(store):
    def marks(result):
        return result.table.select("number", "acknowledged").rows()

    monitor(until(risen("2024-03-04"), "2024-04-30"), store)
    heatprint.history(store, acknowledge=1)
    assert marks(monitor(until(risen("2024-03-10"), "2024-04-30"), store)) == [(1, True)]
    assert marks(heatprint.history(store, event="2024-03-01..2024-03-25")) == [(1, True)]
    assert marks(heatprint.history(store, forget=2)) == [(1, True)]
    assert marks(monitor(until(risen("2024-06-03"), "2024-06-30"), store)) == [(2, False)]


def test_notes_take_effect_at_once_and_so_does_taking_them_back(store):
    before = monitor(risen(), store).table
    assert only(heatprint.history(store, accept="2024-05-06"))["status"] == "accepted"
    assert heatprint.history(store, accept="2024-05-06").notes.height == 1
    assert heatprint.history(store, forget=1).table.equals(before)
    assert heatprint.history(store, event="2024-05-01..2024-12-31").table.is_empty()


def test_taking_back_twice_or_on_another_meter_deletes_no_other_note(store):
    monitor(fleet([steady(), steady()]), store)
    heatprint.history(store, meter="m000", event="2024-02-01")
    heatprint.history(store, forget=1)
    assert heatprint.history(store, meter="m001", event="2024-02-01").notes["id"].to_list() == [2]
    for asked, why in (({"forget": 1}, "taken back already"), ({"forget": 2, "meter": "m000"}, "another meter")):
        with pytest.raises(InputError, match=why):
            heatprint.history(store, **asked)


def test_dates_outside_the_readings_and_acceptances_that_end_nothing_are_spoken_of(store):
    monitor(risen(), store)
    for asked in ({"accept": "2014-05-06"}, {"accept": "2042-05-06"}, {"event": "2014"}):
        with pytest.raises(InputError, match="outside the readings, which are from 2023-01-01 to 2024-12-31"):
            heatprint.history(store, **asked)
    assert codes(heatprint.history(store, event="2025-08")) == {"after_the_readings"}
    assert "To end the rise since 2024-05-06" in " ".join(repr(heatprint.history(store, accept="2024-02-01")).split())


def test_a_note_walks_a_meter_with_all_the_options_of_its_store(store):
    rows = with_energy(until(risen("2024-02-05"), "2024-03-31"), on("2023-05-05"), 9000.0)
    rows = rows.with_columns(shifts=pl.col("timestamp").dt.day() % 3)
    options = {"driver": "shifts:mean", "holidays": "GB-ENG", "keep": "2023-05-05", "window": "sliding", "model": "3ph"}
    before = monitor(rows, store, **options).table
    heatprint.history(store, event="2024-02")
    assert heatprint.history(store, forget=1).table.equals(before)


def test_notes_wait_for_the_run_that_brings_a_regressor_of_the_users_own(store):
    rows, options = until(risen("2024-02-05"), "2024-02-29"), {"model": DecisionTreeRegressor(max_depth=4)}
    monitor(rows, store, **options)
    assert "take effect at the next run" in repr(heatprint.history(store, accept="2024-02-05"))
    with pytest.raises(InputError, match="Give it again"):
        heatprint.monitor(rows, store=store)
    assert "open" not in monitor(rows, store, **options).table["status"]


@pytest.mark.parametrize("window", ["guarded", "static"])
@pytest.mark.parametrize(
    "accepted", [ENERGY + 60, ENERGY * 1.4, ENERGY - 50, ENERGY + 70 * (pl.col("timestamp").dt.weekday() <= 5)]
)
def test_a_fault_soon_after_an_accepted_change_is_measured_from_the_accepted_level(accepted, window, store):
    rows = with_energy(steady(), on("2024-02-05", LAST), accepted)
    monitor(until(rows, "2024-02-25"), store, window=window)
    heatprint.history(store, accept="2024-02-05")
    fault = on("2024-03-02", "2024-06-09")
    alert = monitor(until(with_energy(rows, fault, ENERGY + 80), "2024-06-09"), store, window=window).new
    assert alert.select("kind", "status", "days").rows() == [("rise", "open", 100)]
    assert alert["excess_kwh"].item() == pytest.approx(100 * 80, rel=0.12)
    assert alert["excess_kwh_a_week"].item() == pytest.approx(7 * 80, rel=0.2)
    assert alert["expected_kwh"].item() == pytest.approx(rows.filter(fault)["energy_kwh"].sum(), rel=0.15)


def test_an_event_that_runs_on_is_no_all_clear(store):
    monitor(fleet([risen(), steady()]), store)
    kept = heatprint.history(store, meter="m001", event="2024-11-01..2025-11-05")
    words = " ".join(repr(kept).split())
    assert codes(kept) == {"after_the_readings"}
    assert "No alert is open. The meter has not been tested since 31 Oct 2024." in words
    assert "Not shown: 1 other meter, with 1 open alert." in words
