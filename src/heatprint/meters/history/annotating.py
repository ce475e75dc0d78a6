"""Adding users' notes to a store. The meters that a note bears on lose their checkpoints, and are then walked again."""

import datetime as dt
from collections.abc import Sequence

import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.core.errors import bad_option
from heatprint.core.findings import Finding
from heatprint.core.periods import Period
from heatprint.core.wording import Option
from heatprint.meters.history.episodes import episode_of
from heatprint.meters.history.inherited import revise
from heatprint.meters.history.notes import (
    ACCEPTANCE,
    ACKNOWLEDGEMENT,
    EVENT,
    RETIREMENT,
    SETTLING_DAYS,
    acknowledged_days,
)
from heatprint.meters.history.record import Record
from heatprint.store.history import History, schema

_DAY = dt.timedelta(1)
_FURTHEST_AHEAD = dt.timedelta(366)  # A change accepted from later than this has a mistyped year. Our choice.


def acknowledge(store: History, names: Sequence[str], text: str | None) -> None:
    """Alerts are named by their ids or their numbers. Each of an episode's stands for its latest step."""
    wanted, number = [str(name).strip().removeprefix("#") for name in names], col("number").cast(pl.String)
    alerts = store.read(schema.alerts).join(store.read(schema.numbers), on="alert_id", how="left").with_columns(number)
    steps = alerts.sort(METER, "raised", "kind")
    steps = steps.with_columns(episode_of(steps))
    alerts = steps.filter(col("alert_id").is_in(wanted) | col("number").is_in(wanted))
    for name in wanted:
        if name not in alerts["alert_id"] and name not in alerts["number"]:
            raise bad_option("acknowledge", f'the store has no alert "{name}". Its history lists their numbers.')
    latest = steps.join(alerts, on="episode", how="semi", maintain_order="left").group_by(
        "episode", maintain_order=True
    )
    _add(store, latest.last().select(METER, **acknowledged_days(), alert_kind="kind"), ACKNOWLEDGEMENT, text)


def accept(store: History, day: dt.date, meters: pl.Series | None, text: str | None) -> list[Finding]:
    """The note's last day is that from which use is normal: for an open episode that has worsened, its last step."""
    known = store.read(schema.meters, meters)
    if meters is None and known.height > 1:
        why = "say which meter or site has changed, with "
        raise bad_option("accept", why, Option("meter"), ".", code="missing_input")
    findings = _against_readings("accept", Period(day, day), known, _FURTHEST_AHEAD)
    begun = col("first_onset") < pl.lit(day) + pl.duration(days=SETTLING_DAYS)
    alerts = Record.of(store, known[METER]).table.filter(begun, status="open")
    rows = known.join(alerts.group_by(METER).agg(col("estimated_onset").max()), on=METER, how="left").sort(METER)
    last_step = pl.max_horizontal("estimated_onset", pl.lit(day))
    _amend(store, rows.select(METER, first_day=day, last_day=last_step, read_to="last_reading"), ACCEPTANCE, text)
    return findings


def note_event(store: History, period: Period, meters: pl.Series | None, text: str | None) -> list[Finding]:
    findings = _against_readings("event", period, store.read(schema.meters, meters), None)
    rows = (pl.Series(METER, [None], pl.String) if meters is None else meters).to_frame()
    _amend(store, rows.with_columns(first_day=period.first, last_day=period.last), EVENT, text)
    return findings


def retire(store: History, meters: pl.Series, text: str | None) -> None:
    """From the day after each one's last reading, nothing is due from it, and nothing is tested."""
    retired = store.read(schema.notes).filter(kind=RETIREMENT)
    known = store.read(schema.meters, meters).join(retired, on=METER, how="anti").sort(METER)
    first_day = col("last_reading").dt.offset_by("1d").fill_null(dt.date.today())
    _amend(store, known.select(METER, first_day=first_day, last_day=dt.date.max), RETIREMENT, text)


def forget(store: History, number: int, meters: pl.Series | None) -> None:
    """With `meters`, the note must be one of theirs, or one for all."""
    notes = store.read(schema.notes).filter(id=number)
    if notes.is_empty():
        why = f"the store has no note {number}, or it was taken back already. Its history lists their numbers."
        raise bad_option("forget", why)
    if meters is not None and (owner := notes[METER].item()) is not None and owner not in meters:
        raise bad_option("forget", f'note {number} is on another meter, "{owner}", and was left.', code="ambiguous")
    store.drop(schema.notes, notes["id"])
    revise(store, notes.filter(col("kind") != ACKNOWLEDGEMENT).select(METER, "first_day"))
    _walk_again(store, notes.filter(col("kind") != ACKNOWLEDGEMENT)[METER])


def _against_readings(option: str, period: Period, meters: pl.DataFrame, ahead: dt.timedelta | None) -> list[Finding]:
    """Days before the readings can never matter. Those after them may be planned."""
    first, last = meters.select(col("first_reading").min(), col("last_reading").max()).row(0)
    if first is None:
        return []
    when = str(period.first if period.first == period.last else period)
    if period.last < first or (ahead and period.first - last > ahead):
        raise bad_option(option, f"{when} lies outside the readings, which are from {first} to {last}. Check the year.")
    if period.last - last <= _DAY:
        return []
    text = f"{when} is after the last reading, of {last}. The note is kept, and changes nothing before that day."
    if period.first - last <= _DAY:
        text = f"{when} ends after the last reading, of {last}. The note is kept, and nothing is tested until it ends."
    return [Finding("after_the_readings", "warning", text, values={"last_reading": str(last)})]


def _amend(store: History, rows: pl.DataFrame, kind: str, text: str | None) -> None:
    if kind == EVENT:
        revise(store, rows.select(METER, "first_day"))
    _walk_again(store, _add(store, rows.with_columns(alert_kind=pl.lit(None, pl.String)), kind, text))


def _add(store: History, rows: pl.DataFrame, kind: str, text: str | None) -> pl.Series:
    """Add the notes that are not there yet, and give their meters."""
    rows = rows.with_columns(kind=pl.lit(kind), text=pl.lit(text, pl.String))
    # An acceptance that has ended its alert would otherwise be added again, with another last day.
    same = [name for name in rows.columns if kind != ACCEPTANCE or name not in ("last_day", "read_to")]
    stored = store.read(schema.notes).rename({"last_day": "stored_last_day"}).with_columns(last_day="stored_last_day")
    repeats = rows.join(stored, on=same, nulls_equal=True).filter(col("last_day") <= col("stored_last_day"))
    rows = rows.join(repeats, on=rows.columns, how="anti", nulls_equal=True)
    store.add(schema.notes, rows.with_columns(id=store.next_numbers(schema.notes, rows.height)))
    return rows[METER]


def _walk_again(store: History, meters: pl.Series) -> None:
    store.drop(schema.checkpoints, store.read(schema.meters)[METER] if meters.has_nulls() else meters)
