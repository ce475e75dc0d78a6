"""Plant that runs in hours when it used to rest."""

import datetime as dt

import pytest
from hours import TIME, TRAIN, office, readings
from polars import col
from watching import assert_same_history, only

import heatprint
from heatprint.meters.watch import candidates

FAULT, MENDED = dt.datetime(2024, 1, 22), dt.datetime(2024, 2, 26)
WORKING = TIME.weekday() < 6
EVENING, WEEKEND = WORKING & TIME.hour().is_between(18, 21), ~WORKING & TIME.hour().is_between(8, 17)


def added(kw, hours=True, first=FAULT, stop=dt.datetime(2030, 1, 1)):
    return kw * (col("timestamp").is_between(first, stop, "left") & hours)


def faulty(extra):
    return readings(office(450).with_columns(col("energy_kwh") + extra))


def total(extra):
    return office(450).select(extra.sum()).item()


def watch(rows, store=None, **options):
    return heatprint.monitor(rows, train=TRAIN, resolution="hourly", store=store, **options)


@pytest.mark.parametrize(
    ("kw", "hours", "named"),
    [
        (12, EVENING, "18:00 to 22:00 on working days"),
        (60, EVENING, "18:00 to 22:00 on working days"),  # The test on whole days sees this first.
        (12, WEEKEND, "08:00 to 18:00 on resting days"),
        (12, ~WORKING, "00:00 to 24:00 on resting days"),
        (7, (TIME.hour() < 4) | (TIME.hour() > 21), "22:00 to 04:00 on all days"),
        (20, EVENING | WEEKEND, "18:00 to 22:00 on working days and 08:00 to 18:00 on resting days"),
    ],
)
def test_a_schedule_fault_is_one_rise_of_the_meter_with_its_hours_and_their_excess(kw, hours, named):
    result = watch(faulty(added(kw, hours)))
    alert = only(result)
    assert (alert["meter_id"], alert["kind"], alert["status"]) == ("meter", "rise", "open")
    assert alert["cause"] == f"schedule, {named}"
    assert 0 <= (alert["estimated_onset"] - FAULT.date()).days <= 5
    assert (alert["raised"] - FAULT.date()).days <= 12
    assert alert["excess_kwh"] == pytest.approx(total(added(kw, hours)), rel=0.05)
    assert named in " ".join(repr(result).split())


@pytest.mark.parametrize(
    ("hours", "named"),
    [
        (TIME.weekday() == 7, "00:00 to 24:00 on Sundays"),
        (WEEKEND & (TIME.weekday() == 6), "08:00 to 18:00 on Saturdays"),
        (EVENING & (TIME.weekday() <= 3), "18:00 to 22:00 on Mondays, Tuesdays and Wednesdays"),
        (
            ((TIME.weekday() == 5) & (TIME.hour() >= 18)) | ((TIME.weekday() == 6) & (TIME.hour() < 8)),
            "18:00 to 00:00 on Fridays and 00:00 to 08:00 on Saturdays",
        ),
    ],
)
def test_a_schedule_fault_on_some_days_of_the_week_is_one_rise_that_names_them(hours, named):
    alert = only(watch(faulty(added(25, hours))))
    assert (alert["status"], alert["cause"]) == ("open", f"schedule, {named}")
    assert (alert["raised"] - FAULT.date()).days <= 21
    assert alert["excess_kwh"] == pytest.approx(total(added(25, hours)), rel=0.1)


def test_a_fault_on_one_day_of_the_week_ends_on_the_last_of_them():
    alert = only(watch(faulty(added(25, EVENING & (TIME.weekday() == 3), stop=MENDED))))
    assert (alert["status"], str(alert["end"])) == ("ended", "2024-02-21")


def test_a_small_fault_at_night_is_caught_only_by_the_hour():
    rows = faulty(added(6, TIME.hour() < 6))  # 4 % of the day's use.
    assert heatprint.monitor(rows, train=TRAIN).table.is_empty()
    assert only(watch(rows))["estimated_onset"] == FAULT.date()


def test_a_schedule_that_is_put_right_ends_on_its_last_day():
    extra = added(12, EVENING, stop=MENDED)
    alert = only(watch(faulty(extra)))
    assert (alert["status"], str(alert["end"])) == ("ended", "2024-02-23")
    assert alert["excess_kwh"] == pytest.approx(total(extra), rel=0.05)


def test_a_fault_that_spreads_to_the_whole_day_stays_one_alert():
    extra = added(12, EVENING) + added(15, first=dt.datetime(2024, 2, 8))
    alert = only(watch(faulty(extra)))
    assert alert["estimated_onset"] == FAULT.date()
    assert alert["excess_kwh"] == pytest.approx(total(extra), rel=0.05)


def test_a_later_fault_beside_an_open_rise_is_told_and_no_energy_is_counted_twice():
    base, evening = added(10), added(15, EVENING, MENDED)
    table = watch(faulty(base + evening)).table
    assert table["status"].to_list() == ["open", "open"]
    assert table["excess_in_all_kwh"].to_list() == pytest.approx([total(base), total(evening)], rel=0.07)


def test_a_large_weekend_fault_is_no_spike_every_week():
    assert watch(faulty(added(200, WEEKEND))).table["kind"].to_list() == ["spike", "rise"]


def test_a_closure_is_no_rise_of_the_nights():
    closed = added(-25, WORKING & TIME.hour().is_between(8, 17), stop=MENDED)
    assert only(watch(faulty(closed)))["kind"] == "fall"


@pytest.mark.parametrize("known", [dt.datetime(2024, 2, 1), MENDED])
@pytest.mark.parametrize("extra", [added(12, EVENING), added(25, (TIME.hour() < 4) | (TIME.hour() > 21))])
def test_an_accepted_schedule_is_the_new_normal(extra, known, tmp_path):
    rows, store = faulty(extra), tmp_path / "h.db"
    watch(rows.filter(col("timestamp") < known), store)
    heatprint.history(store, accept="2024-01-22")
    assert only(watch(rows, store))["status"] == "accepted"


@pytest.mark.parametrize("model", ["auto", "towt"])
def test_nightly_runs_by_the_hour_end_as_one_run_does_and_fit_no_past_model_again(model, tmp_path, monkeypatch):
    rows = faulty(added(12, EVENING | WEEKEND, dt.datetime(2024, 2, 6), dt.datetime(2024, 3, 9)))
    store, once = tmp_path / "h.db", tmp_path / "once.db"
    for first, stop in ((0, 380), (380, 404), (404, 409), (409, 440), (440, 449)):
        watch(rows[24 * first : 24 * stop], store, model=model)
    assert only(watch(rows, once, model=model))["status"] == "ended"
    monkeypatch.delattr(candidates, "fit")
    assert watch(rows.tail(24), store, model=model).changes.is_empty()
    assert_same_history(store, once)


def test_a_store_keeps_its_resolution(tmp_path):
    watch(faulty(added(0)), tmp_path / "h.db")
    with pytest.raises(heatprint.InputError, match="`resolution`"):
        heatprint.monitor(faulty(added(0)), resolution="daily", store=tmp_path / "h.db")


@pytest.mark.parametrize("hours", [WORKING & TIME.hour().is_between(2, 5), WEEKEND])
def test_an_open_alert_no_longer_names_hours_that_were_mended(hours):
    alert = only(watch(faulty(added(20, EVENING) + added(20, hours, stop=MENDED))))
    assert (alert["status"], alert["cause"]) == ("open", "schedule, 18:00 to 22:00 on working days")
