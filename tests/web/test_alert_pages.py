"""The monitoring pages, in Chromium."""

import datetime as dt
import shutil

import polars as pl
import pytest
import requests
from buildings import fleet
from watching import LAST, risen, until

import heatprint
from heatprint.store.history import open_history, schema
from heatprint.web import watched
from heatprint.web.alert_routes import PAGE_ROWS
from heatprint.web.server import running

NAME = "<script>alert(1)</script>/a&b #1"


@pytest.fixture(scope="module")
def readings(demo, tmp_path_factory):
    """Three meters. From July 2024 one uses 40 % more and another 80 %."""
    office = pl.read_csv(demo.index.parent / "meter.csv")
    day, use = office.columns[:2]
    late = pl.col(day) >= "2024-07-01"
    parts = [
        office.with_columns(pl.col(use) * pl.when(late).then(factor).otherwise(1), meter_id=pl.lit(name))
        for name, factor in (("calm", 1.0), ("annex", 1.4), (NAME, 1.8))
    ]
    pl.concat(parts).write_csv(path := tmp_path_factory.mktemp("readings") / "three.csv")
    return path


@pytest.fixture(scope="module")
def monitor(readings, demo):
    weather = demo.index.parent / "weather.csv"
    return lambda store: heatprint.monitor(readings, weather=weather, train="2023-01-01..2023-12-31", store=store)


@pytest.fixture(scope="module")
def original(monitor, tmp_path_factory):
    monitor(path := tmp_path_factory.mktemp("store") / "history.db")
    return path


@pytest.fixture
def store(app, original):
    yield shutil.copy(original, app.store)
    app.store.unlink()


def listed(tab):
    return tab.locator("tbody th a").all_inner_texts()


def test_a_first_run_from_the_page_makes_the_history(tab, app, readings, demo):
    tab.goto(f"{app.address}alerts")
    tab.get_by_role("link", name="Check my meters").click()
    tab.set_input_files("[name=readings]", readings)
    tab.set_input_files("[name=weather]", demo.index.parent / "weather.csv")
    tab.get_by_label("First day").fill("2023-01-01")
    tab.get_by_label("Last day").fill("2023-12-31")
    tab.get_by_label("Keep in the history").check()
    tab.click("#run")
    tab.frame_locator("iframe").get_by_role("heading", name="Open alerts").wait_for()
    assert f"--store {app.store}" in tab.text_content("#command")
    tab.get_by_role("link", name="Monitoring").click()
    tab.locator("table.list").wait_for()
    assert listed(tab)[:2] == [NAME, "annex"]

    tab.get_by_role("link", name="Add readings").click()  # The store has the options.
    tab.set_input_files("[name=readings]", readings)
    tab.set_input_files("[name=weather]", demo.index.parent / "weather.csv")
    tab.get_by_label("Keep in the history").check()
    tab.click("#run")
    tab.frame_locator("iframe").get_by_text("took up 0 new readings").wait_for(timeout=60_000)
    app.store.unlink()


def test_an_alert_is_acknowledged_and_a_new_normal_accepted_and_taken_back(tab, app, store):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(f"{app.address}alerts")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_role("button", name="Acknowledge the rise of annex").click()
    tab.get_by_text("✓ Acknowledged").wait_for()
    assert (
        heatprint.history(store).table.filter("acknowledged")["meter_id"].to_list() == ["annex"] * 2
    )  # Both its steps.
    tab.goto(f"{app.address}alerts?unseen=on")
    assert "annex" not in listed(tab)

    tab.get_by_role("link", name=NAME).click()
    tab.get_by_role("heading", name="Models").wait_for()
    assert (tab.inner_text("h1"), tab.locator("figure svg").count()) == (NAME, 3)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_label("Normal from").fill("2024-07-01")
    tab.get_by_label("Why").fill("<b>new wing</b>")
    tab.get_by_role("button", name="Accept the new normal").click()
    tab.get_by_text("<b>new wing</b>").wait_for()
    tab.get_by_role("heading", name="No alert is open").wait_for()
    tab.get_by_role("button", name="Take back").click()
    tab.get_by_text("<b>new wing</b>").wait_for(state="detached")
    tab.get_by_role("button", name="Acknowledge").wait_for()
    app.http.post(f"{app.address}accept", {"meter": "annex", "since": "2024-07-01"})
    for number, why in ((2, "taken back already"), (3, "is on another meter")):  # As an old tab would.
        assert why in app.http.post(f"{app.address}forget", {"meter": NAME, "number": number}).text
    assert heatprint.history(store).notes["id"].to_list() == [1, 3]


def test_a_meter_is_mended_and_the_runs_are_undone(tab, app, store):
    def on_its_page(name, button, **entries):
        tab.goto(f"{app.address}meter?id={name}")
        tab.get_by_text("Retire, rename or merge").click()
        for label, entry in entries.items():
            tab.get_by_label(label).fill(entry)
        with tab.expect_navigation():
            tab.get_by_role("button", name=button).click()

    on_its_page("annex", "Rename", **{"New id": "West wing"})
    assert tab.inner_text("h1") == "West wing"
    on_its_page("West wing", "Remove readings", **{"Remove from": "2024-07-01", "Up to": "2024-12-31"})
    assert "and tested up to 30 Jun 2024" in tab.inner_text(".lead")
    on_its_page("West wing", "Retire this meter")
    tab.get_by_role("heading", name="No alert is open").wait_for()
    on_its_page("calm", "Merge into that", **{"The same meter as": "West wing"})
    assert (tab.inner_text("h1"), heatprint.history(store).meters.height) == ("West wing", 2)
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.get_by_role("link", name="Runs").click()
    for number in (3, 2):
        tab.get_by_text(f"Undo run {number}", exact=True).click()
        with tab.expect_navigation():
            tab.get_by_role("button", name=f"Yes, undo run {number}").click()
    assert (tab.get_by_text("Undone").count(), tab.evaluate("document.documentElement.scrollWidth")) == (2, 360)
    assert heatprint.history(store).meters["last_reading"].to_list() == [dt.date(2024, 12, 31)] * 3


def test_while_a_run_writes_the_pages_answer_and_a_note_waits_its_turn(tab, app, store, monkeypatch):
    monkeypatch.setattr(watched, "_PATIENCE_SECONDS", 0.05)
    with open_history(store, write=True) as run:
        run.drop(schema.alerts, pl.Series("meter_id", [NAME]))
        tab.goto(f"{app.address}alerts")
        assert listed(tab)[0] == NAME
        tab.get_by_role("button", name="Acknowledge the rise of annex").click()
        tab.get_by_text("is waiting for a run").wait_for()
        tab.get_by_role("button", name=f"Acknowledge the rise of {NAME}").click()
        tab.get_by_text("is waiting for a run").nth(1).wait_for()
    for _ in range(200):
        if "is waiting" not in app.http.get(f"{app.address}alerts").text:
            break
    tab.reload()
    assert tab.get_by_text("✓ Acknowledged").count() == 1
    assert "the store has no alert" in tab.inner_text(".problem")
    app.http.post(f"{app.address}accept", {"meter": "annex", "since": "2024-07-01"})
    assert "was not saved" not in app.http.get(f"{app.address}alerts").text


def test_ten_thousand_meters_come_a_page_at_a_time_and_can_be_searched(tab, app, store):
    ids = pl.select(meter_id=pl.format("m{}", pl.int_range(10_000)), waste=pl.int_range(10_000) * 1e6)
    with open_history(store, write=True) as history:
        one = pl.Series("meter_id", ["annex"])
        history.add(schema.meters, history.read(schema.meters, one).drop("meter_id").join(ids[:, :1], how="cross"))
        alerts = history.read(schema.alerts, one).filter(status="open").head(1).drop("meter_id").join(ids, how="cross")
        alerts = alerts.with_columns(alert_id="meter_id", excess_kwh="waste", raised=dt.date(2024, 7, 9))
        history.add(schema.alerts, alerts.drop("waste"))
    tab.goto(f"{app.address}alerts")
    assert listed(tab) == [f"m{9999 - place}" for place in range(PAGE_ROWS)]
    with tab.expect_navigation():
        tab.get_by_role("link", name="Next").click()
    assert listed(tab)[0] == f"m{9999 - PAGE_ROWS}"
    tab.get_by_role("link", name="All meters").click()
    tab.get_by_text("10,003 meters").wait_for()
    tab.get_by_label("Meter or site").fill("CALM")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert listed(tab) == ["calm"]


def test_a_databases_password_is_on_no_page_and_in_no_command(tmp_path):
    # An empty folder for the socket: there is no server, so errors are shown too.
    address = f"postgresql://me:s3cret@/energy?host={tmp_path}"
    with running(address, None) as root, requests.Session() as http:
        http.trust_env = False
        form = {"train": ["2023-01-01", "2023-12-31"], "store": "on"}
        started = http.post(f"{root}ask/monitor/run", form, files={"readings": ("a.csv", "x")})
        texts = [started.text, *(http.get(root + page).text for page in ("alerts", "meters", "ask/monitor"))]
    assert all("postgresql://me:***@/energy" in text and "s3cret" not in text for text in texts)


def test_a_group_counts_its_alerts_that_are_over_too(tab, app):
    rows = fleet([risen("2024-02-05", last, seed=seed) for seed, last in enumerate(("2024-02-29", LAST, LAST))])
    heatprint.monitor(until(rows, "2024-03-31"), train="2023", store=app.store)
    try:
        tab.goto(f"{app.address}alerts")
        assert tab.get_by_role("row", name="A rise").inner_text().split("\t")[2:4] == ["3", "2"]
    finally:
        app.store.unlink()
