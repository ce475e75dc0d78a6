"""Ranking, folding and grouping alerts, their charts, and the digest that tells of them."""

import datetime as dt
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import hours
import polars as pl
import pytest
from buildings import codes, fleet, on, weather, with_energy
from watching import ENERGY, LAST, monitor, risen, steady, until

import heatprint


def two_rises():
    """m000 has wasted more in all, and m001 wastes more a week."""
    return until(fleet([risen("2024-02-05", by=40), risen("2024-04-08", by=90, seed=1)]), "2024-04-28")


def test_alerts_rank_by_what_they_cost_a_week():
    result = monitor(two_rises(), price=0.2)
    assert result.table["cost_a_week"].to_list() == pytest.approx([0.2 * 7 * 40, 0.2 * 7 * 90], rel=0.1)
    assert result.table["excess_kwh"].arg_max() == 0
    assert 'Look at "m001" first' in str(result)


def two_fuels():
    """Gas rises by 80 kWh a day, and electricity by 40."""
    rows = until(fleet([risen("2024-02-05", by=80), risen("2024-02-05")]), "2024-03-31")
    return rows.with_columns(fuel=pl.col("meter_id").replace({"m000": "gas", "m001": "electricity"}))


def test_each_fuel_is_costed_at_its_own_price_which_the_store_remembers(tmp_path):
    rows, store = two_fuels(), tmp_path / "h.db"
    result = monitor(rows, store, price=["gas=0.05", "electricity=0.30"])
    assert result.table["cost_a_week"].to_list() == pytest.approx([7 * 80 * 0.05, 7 * 40 * 0.30], rel=0.08)
    words = " ".join(repr(result).split())
    assert 'Look at "m001" first' in words
    assert "Costs are at 0.3 per kWh for electricity and 0.05 per kWh for gas." in words
    joiner = rows.tail(5).with_columns(meter_id=pl.lit("new"))
    assert monitor(joiner, store, price="gas=0.07").meters["price_per_kwh"].to_list() == [0.07, 0.3, 0.3]
    assert heatprint.history(store, undo=2).meters["price_per_kwh"].to_list() == [0.05, 0.3]
    assert "one_price" in codes(monitor(rows, price=0.2)) - codes(result)


@pytest.mark.parametrize(("title", "unit", "kwh"), [("gas_therms", "therm", 29.3071), ("energy_mwh", "MWh", 1000)])
def test_a_bare_price_beside_another_unit_is_a_question(title, unit, kwh):
    rows = until(risen("2024-02-05"), "2024-03-31").with_columns(ENERGY / kwh).rename({"energy_kwh": title})
    with pytest.raises(heatprint.InputError, match="Say what it is for") as refusal:
        monitor(rows, price=1.1)
    assert refusal.value.questions
    result = monitor(rows, price=f"1.1/{unit}")
    assert result.table["cost_a_week"].item() == pytest.approx(7 * 40 / kwh * 1.1, rel=0.08)
    assert f"Costs are at 1.1 per {unit}" in " ".join(repr(result).split())


def test_a_price_for_a_volume_is_that_of_its_energy():
    rows = until(risen("2024-02-05"), "2024-03-31").rename({"energy_kwh": "gas_m3"})
    result = monitor(rows, price="0.8/m3", heat_content="10.5kWh/m3")
    assert result.table["cost_a_week"].item() == pytest.approx(7 * 40 * 0.8, rel=0.08)


def test_a_fault_that_is_half_mended_ranks_by_what_it_costs_now():
    eased = risen("2024-02-05", by=200).with_columns(pl.col("energy_kwh") - 140 * on("2024-05-01", "2024-12-31"))
    result = monitor(until(fleet([eased, risen("2024-06-03", by=90, seed=1)]), "2024-06-30"))
    weekly = result.table.filter(status="open")["excess_kwh_a_week"]
    assert weekly.to_list() == pytest.approx([7 * 60, 7 * 90], rel=0.1)


@pytest.mark.parametrize("floor", [100, "500 kWh"])
def test_a_floor_folds_small_alerts_away_and_is_remembered(tmp_path, floor):
    monitor(two_rises(), store := tmp_path / "h.db", price=0.2, floor=floor)
    later = heatprint.history(store)
    assert later.table["trivial"].to_list() == [True, False]
    assert "One alert is open" in str(later) and "Not shown: 1 alert" in str(later)
    assert not heatprint.history(store, floor=0).table["trivial"].any()


@pytest.mark.parametrize(("floor", "why"), [(20, "no meter has a price"), ("20 kg", "no amount a week")])
def test_a_floor_that_cannot_be_applied_is_refused(floor, why):
    with pytest.raises(heatprint.InputError, match=why):
        monitor(two_rises(), floor=floor)


def test_alerts_that_begin_in_one_week_are_grouped():
    onsets = ["2024-03-18", "2024-03-19", "2024-03-21", "2024-02-05"]
    result = monitor(until(fleet([risen(day, by=-80, seed=n) for n, day in enumerate(onsets)]), "2024-04-30"))
    assert result.table["began_together"].to_list() == [dt.date(2024, 3, 18)] * 3 + [None]
    assert "Alerts that began together" in str(result)


def test_an_alerts_chart_has_measured_and_expected_use():
    rows = monitor(two_rises()).charts["alert 2/use"].spec["data"]["values"]
    assert rows[-1]["Measured"] - rows[-1]["Expected"] == pytest.approx(90, abs=20)
    assert rows[0]["Measured"] - rows[0]["Expected"] == pytest.approx(0, abs=20)


def test_an_hourly_alert_shows_the_load_shape_before_and_during_it():
    rows = hours.readings(hours.office(112))
    extra = rows["energy_kwh"].mean()
    is_evening = on("2023-04-03", "2023-12-31") & (pl.col("timestamp").dt.hour() >= 18)
    rows = rows.with_columns(pl.col("energy_kwh") + 2 * extra * is_evening)
    charts = monitor(rows, train="2023-01-02..2023-03-12", resolution="hourly").charts
    shapes = pl.DataFrame(next(each for name, each in charts.items() if name.endswith("shape")).spec["data"]["values"])
    before, during = (shapes.filter(period=each, rests=False).sort("hour")["kw"] for each in ("Before", "During"))
    assert (during - before)[[3, 20]].to_list() == pytest.approx([0, 2 * extra], abs=0.4 * extra)


@pytest.fixture
def webhook(monkeypatch):
    """A server on loopback that keeps what is posted to it, and fails while its `status` says so."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.received += [body] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HEATPRINT_NOTIFY", f"json://user:s3cret@127.0.0.1:{server.server_port}/hook")
        yield server
        server.shutdown()


def test_each_alert_is_told_once_and_no_secret_is_stored(webhook, tmp_path):
    store = tmp_path / "h.db"
    for day in ("2024-01-20", "2024-03-01", "2024-03-02", "2024-04-28"):
        monitor(until(two_rises(), day), store, notify=True)
    first, second = (each["message"] for each in webhook.received)
    assert first.startswith("Alert 1: a rise at m000") and second.startswith("Alert 2: a rise at m001")
    assert "m000" not in second
    assert b"s3cret" not in b"".join(file.read_bytes() for file in tmp_path.iterdir())


def test_an_alert_that_a_correction_withdraws_is_told_once_too(webhook, tmp_path):
    for rows in (risen("2024-02-05"), steady(), steady()):
        monitor(until(rows, "2024-03-01"), tmp_path / "h.db", notify=True)
    assert [each["title"] for each in webhook.received] == ["heatprint: 1 new alert", "heatprint: 1 alert withdrawn"]
    assert webhook.received[1]["message"].endswith("alert 1.")


def test_a_long_spell_without_weather_is_told_once_and_so_is_the_next(webhook, tmp_path):
    rows, outdoors = steady().drop("outdoor_temperature_c"), weather(731)
    nights = [("01-25", "01-20"), ("02-03", "01-20"), ("02-10", "01-25"), ("02-11", "02-11"), ("03-01", "02-11")]
    for read_to, weather_to in nights:
        files = until(rows, f"2024-{read_to}"), tmp_path / "h.db"
        monitor(*files, weather=until(outdoors, f"2024-{weather_to}"), notify=True)
    assert [each["title"] for each in webhook.received] == ["heatprint: 1 meter not tested"] * 2
    assert [each["message"].splitlines()[0] for each in webhook.received] == [
        f"The meter has not been tested from {day} 2024 on." for day in ("21 Jan", "12 Feb")
    ]


def stepping_up():
    return with_energy(risen("2024-02-05"), on("2024-04-08", LAST), ENERGY + 120)


def test_a_rise_that_steps_up_is_one_alert_with_one_number(webhook, tmp_path):
    result = monitor(until(stepping_up(), "2024-04-30"), store := tmp_path / "h.db", notify=True)
    assert result.table.select("number", "status").rows() == [(1, "worsened"), (1, "open")]
    (digest,) = webhook.received
    assert (digest["title"], digest["message"].count("Alert ")) == ("heatprint: 1 new alert", 1)
    for words in (digest["message"], " ".join(repr(result).split())):
        excess = re.search(r"used ([\d,]+) kWh more than expected since 5 Feb 2024. It worsened on 8 Apr 2024", words)
        assert float(excess[1].replace(",", "")) == pytest.approx(86 * 40 + 23 * 120, rel=0.05)
    assert "raised 1 alert." in " ".join(repr(result).split())
    assert heatprint.history(store, acknowledge=1).table["acknowledged"].all()
    assert heatprint.history(store, accept="2024-02-05").table["status"].to_list() == ["worsened", "accepted"]
    assert "The store has 1 alert " in " ".join(repr(heatprint.history(store)).split())


def test_an_acknowledged_rise_that_worsens_is_told_again_under_its_number(webhook, tmp_path):
    monitor(until(stepping_up(), "2024-03-31"), store := tmp_path / "h.db", notify=True)
    heatprint.history(store, acknowledge=1)
    result = monitor(until(stepping_up(), "2024-04-30"), store, notify=True)
    assert result.new.select("number", "acknowledged").rows() == [(1, False)]
    assert webhook.received[1]["title"] == "heatprint: 1 alert worsened"
    assert webhook.received[1]["message"].startswith("Alert 1: a rise has worsened")


def test_a_digest_that_fails_is_sent_by_the_next_run(webhook, command):
    two_rises().write_csv("m.csv")
    arguments = ["monitor", "m.csv", "--train", "2023", "--store", "h.db", "--notify"]
    webhook.status = 503
    status, out, error = command(*arguments)
    assert status == 2 and "tries again" in error and "s3cret" not in out + error
    webhook.status = 200
    assert command(*arguments)[0] == 0
    assert [each["title"] for each in webhook.received] == ["heatprint: 2 new alerts"]


def test_nothing_is_sent_unless_asked_for(webhook, tmp_path):
    monitor(two_rises(), tmp_path / "h.db")
    assert webhook.received == []


@pytest.mark.parametrize(("address", "why"), [("", "set the environment"), ("pigeon://s3cret@loft", "address 1")])
def test_a_bad_address_is_refused_before_any_work(monkeypatch, command, address, why):
    monkeypatch.setenv("HEATPRINT_NOTIFY", address)
    steady().write_csv("m.csv")
    status, _, error = command("monitor", "m.csv", "--train", "2023", "--store", "h.db", "--notify")
    assert status == 2 and why in error and "s3cret" not in error


@pytest.mark.parametrize(("first", "is_noted"), [("2024-04-10", False), ("2024-04-27", False), ("2024-04-10", True)])
def test_a_stuck_meter_or_a_shutdown_does_not_lower_the_weekly_cost_of_a_rise(first, is_noted, tmp_path):
    rows = with_energy(until(risen("2024-02-05", by=60), "2024-04-28"), on(first, LAST), ENERGY * 0.2 * is_noted)
    result = monitor(rows, store := tmp_path / "h.db")
    if is_noted:
        result = heatprint.history(store, event=f"{first}..2024-04-28")
    assert result.table.filter(kind="rise")["excess_kwh_a_week"].item() == pytest.approx(7 * 60, rel=0.1)


def test_a_tenfold_rise_may_be_a_wrong_unit():
    rows = until(steady(), "2024-03-31")
    for factor in (2, 10):
        words = " ".join(repr(monitor(with_energy(rows, on("2024-03-01", LAST), ENERGY * factor))).split())
        assert ("wrong unit or multiplier" in words) == (factor == 10)
