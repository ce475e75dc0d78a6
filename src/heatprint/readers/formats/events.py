"""A thermostat's history in words: a row for each event, such as "New temperature 68" or "Set to Heating"."""

from dataclasses import replace

import polars as pl

from heatprint.readers.parsing.time_of_day import sample
from heatprint.readers.parsing.vocabulary import TIME_ROLES, role_of
from heatprint.readers.sheet import ROW, Sheet

_NUMBER = r"\D{0,20}?(-?\d+(?:[.,]\d+)?(?: ?°? ?[CF]\b)?)\W*$"
# Each column's title and role, with the events that give its value.
_EVENTS = {
    "temperature": (
        "indoor_temperature",
        rf"^(?:(?:new|current|indoor|inside|room) )?temperature\W*(?:\w+ )?(?:to |is )?{_NUMBER}",
    ),
    "heat setpoint": ("heat_setpoint", rf"\bheat(?:ing)? set ?point{_NUMBER}"),
    "cool setpoint": ("cool_setpoint", rf"\bcool(?:ing)? set ?point{_NUMBER}"),
    "state": ("hvac_state", r"\b(?:to|is|now) (?:system )?(heating|cooling|idle|off)\W*$"),
}
_OF_SETTINGS = r"(?i)\b(mode|fan|schedule|deadband|offset|differential|swing|calibration)\b"
_TELLING = 0.2  # The share of its first rows that such a log has of these events. Our choice.


def thermostat_events(sheet: Sheet) -> Sheet | None:
    """Each kind of event gets a column, whose value holds until the next. Other events are left out."""
    times = [title for title in sheet.titles if role_of(title) in TIME_ROLES]
    texts = [title for title in sheet.titles if role_of(title) in ("label", "estimated", None)]
    texts = [title for title in texts if sheet.cells[title].dtype == pl.String and _tells_events(sheet.cells[title])]
    if not (times and texts):
        return None
    ids = [title for title in sheet.titles if role_of(title) in ("site_id", "id")]
    cells = sheet.cells.select(ROW, *times, *ids, *_values(pl.col(texts[0])))
    found = [title for title in _EVENTS if cells[title].count()]
    cells = cells.select(ROW, *times, *ids, *found).filter(pl.any_horizontal(pl.col(found).is_not_null()))
    roles = {title: _EVENTS[title][0] for title in found}
    return replace(sheet, cells=cells, format="thermostat events", roles=roles, sparse=True, held=True)


def _values(events: pl.Expr) -> list[pl.Expr]:
    events = pl.when(~events.str.contains(_OF_SETTINGS)).then(events.str.replace_all(r"\s+", " ").str.strip_chars())
    return [events.str.extract(f"(?i){pattern}").alias(title) for title, (_, pattern) in _EVENTS.items()]


def _tells_events(cells: pl.Series) -> bool:
    first = sample(cells)
    if not first.str.contains(r"\pL \pL").any():
        return False
    values = first.to_frame("event").select(_values(pl.col("event")))
    return sum(column.count() for column in values) > _TELLING * len(first)
