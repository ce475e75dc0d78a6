"""The store stays whole: through kills, runs at the same time, and files that are not its own."""

import datetime as dt
import lzma
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from buildings import YEAR, fleet, on
from sqlalchemy import MetaData
from watching import assert_same_history, monitor, only, risen, steady, until

import heatprint
from heatprint import InputError
from heatprint.meters.history.record import Record
from heatprint.meters.watch import checkpoints
from heatprint.store.history import database, engines, schema


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def engine_of(store):
    return (engines.Postgres(store) if isinstance(store, str) else engines.Sqlite(store, create=True)).engine(1)


@pytest.fixture(scope="module")
def estate(tmp_path_factory):
    """A folder with readings of more meters than a batch has, a store of part of them, and a store of them all."""
    folder = tmp_path_factory.mktemp("estate")
    rows = until(fleet([risen("2024-01-20", seed=seed) for seed in range(3)] * 170), "2024-02-20")
    rows.write_parquet(folder / "m.parquet")
    monitor(until(rows, "2024-01-10"), folder / "part.db")
    monitor(rows, folder / "whole.db")
    return folder


def launch(estate, store):
    arguments = ["monitor", estate / "m.parquet", "--train", YEAR, "--store", store, "--fail-on-alert"]
    return subprocess.Popen([sys.executable, "-m", "heatprint", *arguments], stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("existing", [False, True])
def test_a_run_killed_while_it_writes_leaves_the_store_whole_and_the_next_completes_it(existing, estate, tmp_path):
    store, log = tmp_path / "h.db", tmp_path / "h.db-wal"
    if existing:
        shutil.copy(estate / "part.db", store)
    with launch(estate, store) as run:
        while run.poll() is None and not (log.exists() and log.stat().st_size > 200_000):
            time.sleep(0.001)
        run.kill()
    assert run.returncode not in (0, 2, 3)
    assert sql(store, "PRAGMA integrity_check") == [("ok",)]
    if existing:
        assert_same_history(store, estate / "part.db")
    assert monitor(estate / "m.parquet", store).new.height == 510
    assert_same_history(store, estate / "whole.db")


def test_two_runs_at_once_raise_each_alert_once(estate, store):
    runs = [launch(estate, store) for _ in range(2)]
    assert sorted(run.wait() for run in runs) == [0, 3]
    assert_same_history(store, estate / "whole.db")
    assert isinstance(store, str) or sql(store, "PRAGMA journal_mode") == [("wal",)]


def test_nightly_runs_and_notes_give_the_same_history_in_any_database(store, tmp_path):
    rows = fleet([risen(), risen("2024-03-04", "2024-04-30", seed=1)]).with_columns(pl.col("meter_id") + "'; --é")
    for each in (store, tmp_path / "other.db"):
        alert = monitor(until(rows, "2024-06-30"), each).table["alert_id"][0]
        heatprint.history(each, acknowledge=alert, event="2024-08-01..2024-08-09", note="Shut")
        monitor(rows.filter(on("2024-07-01", "2024-12-31")), each)
    assert_same_history(store, tmp_path / "other.db")
    assert heatprint.history(store, forget=2).notes["text"].to_list() == ["Shut"]


def test_a_run_that_fails_leaves_nothing_in_the_store(store, monkeypatch):
    monitor(until(risen(), "2024-03-31"), store)
    monkeypatch.setattr(Record, "of", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        monitor(risen(), store)
    monkeypatch.undo()
    assert monitor(risen(), store).new.height == 1


def test_a_writer_keeps_out_other_writers_but_no_reader(store, monkeypatch):
    monitor(risen(), store)
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    with database.open_history(store, write=True):
        assert heatprint.history(store).table.height == 1
        with pytest.raises(InputError, match="lock"):
            monitor(risen(), store)


def test_the_wait_for_a_turn_is_announced_and_ctrl_c_stops_it(store):
    monitor(risen(), store)
    arguments = [sys.executable, "-m", "heatprint", "history", store, "--event", "2024-01-01"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore it.
    with (
        database.open_history(store, write=True),
        subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as run,
    ):
        assert "Another run is writing" in run.stderr.readline()
        time.sleep(0.1)
        run.send_signal(signal.SIGINT)
        try:
            assert run.wait(20) == 130
        finally:
            run.kill()
    assert heatprint.history(store).notes.is_empty()


def newer(path):
    monitor(risen(), path)
    sql(path, "UPDATE heatprint_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (newer, "a newer heatprint"),
        (lambda path: sql(path, "CREATE TABLE recipes (name)"), "not a heatprint store"),
        (lambda path: path.write_text("date,kwh\n" * 99), "not a database"),
        (lambda path: path.write_text("\n"), "not a database"),
    ],
)
def test_a_file_that_is_not_this_versions_store_is_refused_untouched(make, message, tmp_path):
    make(path := tmp_path / "h.db")
    before = path.read_bytes()
    for use in (lambda: monitor(risen(), path), lambda: heatprint.history(path, event="2024-01-01")):
        with pytest.raises(InputError, match=message):
            use()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_history_makes_no_store(tmp_path):
    with pytest.raises(InputError, match="no such store"):
        heatprint.history(tmp_path / "h.db")
    assert not list(tmp_path.iterdir())


def test_a_damaged_checkpoint_is_worked_out_again(tmp_path):
    first = monitor(risen(), tmp_path / "h.db")
    sql(tmp_path / "h.db", "UPDATE checkpoints SET content = substr(content, 1, 900)")
    again = monitor(risen().tail(1), tmp_path / "h.db")
    assert again.table.equals(first.table)
    assert again.changes.is_empty()


def test_the_migrations_make_the_schema(store):
    monitor(risen(), store)
    engine = engine_of(store)
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": database.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
    engine.dispose()


def test_a_store_of_version_1_opens_whole_and_goes_on(tmp_path):
    # It watched `risen(last="2024-07-31")` up to August 2024. Never make this file again: add one for each version.
    store = tmp_path / "h.db"
    store.write_bytes(lzma.decompress(Path(__file__).with_name("version-1.db.xz").read_bytes()))
    kept = heatprint.history(store)
    assert (str(only(kept)["estimated_onset"]), only(kept)["acknowledged"]) == ("2024-05-06", True)
    assert kept.notes["text"].to_list() == ["Valve replaced"]
    assert kept.models["base_kwh_day"][0] == pytest.approx(100, abs=2)
    result = monitor(risen("2024-10-07").filter(on("2024-09-01", "2024-12-31")), store)
    assert result.table.select("status", "acknowledged").rows() == [("ended", True), ("open", False)]


def test_a_store_of_version_1_migrates_with_every_reading_alert_and_note(store, tmp_path):
    # Release 0.1.0 made it: three daily meters up to June 2024, with weather up to the 20th, and one with bills.
    old = tmp_path / "old.db"
    old.write_bytes(lzma.decompress(Path(__file__).with_name("version-1-estate.db.xz").read_bytes()))
    source, target, tables = engine_of(old), engine_of(store), MetaData()
    with source.connect() as connection:
        tables.reflect(connection)
        rows = {table: connection.execute(table.select()).mappings().all() for table in tables.sorted_tables}
    with target.begin() as connection:
        database.migrate(connection, "0001")
        del rows[tables.tables[database.VERSION_TABLE]]
        for table, its in rows.items():
            values = [{name: value for name, value in row.items() if name != "id"} for row in its]  # As 0.1.0 did.
            connection.execute(schema.metadata.tables[table.name].insert(), values)

    kept = heatprint.history(store)
    with target.connect() as connection:
        for table, its in rows.items():
            assert its, table
            assert sorted(map(str, connection.execute(table.select()).mappings())) == sorted(map(str, its))
    assert kept.table.select("meter_id", "number", "status", "acknowledged").rows() == [
        ("m000", 1, "ended", True),
        ("m001", 3, "accepted", False),
        ("m002", 2, "ended", False),
    ]
    assert kept.meters.filter(meter_id="m000").select("tested_to", "untested").row(0) == (dt.date(2024, 6, 20), 10)
    with database.open_history(store, write=False) as history:
        assert history.read(schema.numbers)["told"].all()

    # It goes on: notes take effect, numbers are new, and scattered days are no bills.
    assert heatprint.history(store, forget=3).table["status"].to_list() == ["ended", "open", "ended"]
    assert heatprint.history(store, acknowledge=3).notes["id"].to_list() == [1, 2, 4]
    late = fleet([steady()] * 3).filter(on("2024-03-04") | on("2024-03-15"), meter_id="m002")
    gap = heatprint.monitor(late, store=store).table.row(2, named=True)
    assert (gap["number"], str(gap["estimated_onset"]), str(gap["end"])) == (2, "2024-03-05", "2024-03-14")


def test_the_records_of_a_checkpoint_do_not_change_unnoticed():
    # Unless fields were only renamed, give `_LAYOUT` a new value too, or stored checkpoints will be misread.
    fields = repr((checkpoints._HOURLY.descr, checkpoints.EPISODE.descr))
    assert (zlib.crc32(fields.encode()), checkpoints._LAYOUT) == (0x40CE4626, 0x49D07F62)
