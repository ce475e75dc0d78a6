"""Times of day that stand in a column of their own, beside the dates."""

import datetime as dt
import re
from typing import Final
from zoneinfo import ZoneInfo

import polars as pl

from heatprint.core.columns import TIMESTAMP
from heatprint.readers.parsing import dates
from heatprint.readers.parsing.numbers import holds_numbers, is_blank
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.words import words

_HOUR_MS = 3_600_000
_SAMPLE = 50
INTERVALS_A_DAY: Final = (24, 25, 48, 50, 96, 100, 288)
"""With room for autumn's extra hour, or without."""
# Where no zone is given, the last of these whose clocks change on a day. Half hours are counted in Britain.
_LIKELY_ZONES = ("Europe/Madrid", "America/New_York", "Australia/Sydney", "Europe/London")


def sample(cells: pl.Series) -> pl.Series:
    """A column's first values."""
    first = cells.head(100 * _SAMPLE).drop_nulls().head(_SAMPLE)
    return first.filter(~is_blank(first))


def is_clock(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype == pl.Time
    first = sample(cells)
    opens_with_time = first.str.contains(r"^\W*(1899-12-3\d |\d\d?([:h]\d|\s*[aApP]\.?[mM]))")
    return (opens_with_time & ~first.str.contains(r" \w+[-/.]\w+[-/.]\d+\W*$")).sum() > len(first) / 2


def _is_dotted_clock(cells: pl.Series) -> bool:
    """13.30 is half past one, as the hours of 13.50 and 13.25 are not."""
    first = sample(cells).cast(pl.String)
    minutes = first.str.extract(r"^\s*[0-2]?\d\.([0-5]\d)(?:\.\d\d|\s*[-–].*)?\s*$")
    is_decimal = set(minutes.drop_nulls()) <= {"00", "25", "50"} and (minutes != "00").any()
    return cells.dtype == pl.String and 0 < minutes.count() == len(first) and not is_decimal


def is_dated(cells: pl.Series) -> bool:
    if cells.dtype in (pl.Date, pl.Datetime):
        return True
    first = sample(cells).cast(pl.String)
    months_and_numbers = first.str.contains(r"^\s*\pL{3,}\W*\d\d\s*$").sum()
    if 2 * months_and_numbers > len(first):  # "Jan 23" has a year, unless the numbers run like days.
        return first.str.extract(r"(\d+)").n_unique() <= first.str.extract(r"(\pL+)").n_unique()
    return (
        not is_clock(cells) and first.str.contains(r"\d{5}|\d[-/. ]+\w+[-/., ]+\d|\d{4}[\WM年년] ?\w|\w\W+\d{4}").any()
    )


def with_times_of_day(parser: Parser, times: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Add the time of day from a column of its own. A start or end time takes its date from the one date column."""
    days = next(iter(times.values()))
    added: dict[str, pl.DataFrame] = {}
    for side in ("start", "timestamp", "end"):
        table = times.get(side, days)
        if side not in times and side == "timestamp" and "read_date" in times:
            side = "read_date"
        titles = (
            parser.titles("intervals", "timestamp", "hour")
            if side in ("timestamp", "read_date")
            else parser.titles(side)
        )
        titles = [title for title in titles if not is_dated(parser.cells[title])]
        if not titles and not added and side == "timestamp":
            titles = [
                title for title, role in parser.roles.items() if role is None and _is_time_of_day(parser, title, table)
            ]
        if not titles or not (table[TIMESTAMP].dt.truncate("1d") == table[TIMESTAMP]).all():
            continue
        if (clock := _time_of_day(parser, side, titles, table[TIMESTAMP])) is not None:
            from_one = side == "timestamp" and clock.max() == 24 * _HOUR_MS and not (clock == 0).any()
            added["end" if from_one else side] = table.with_columns(pl.col(TIMESTAMP) + clock.cast(pl.Duration("ms")))
    if "start" in added and "end" in added and "end" not in times:
        overnight = (added["end"][TIMESTAMP] <= added["start"][TIMESTAMP]).cast(pl.Int64)
        added["end"] = added["end"].with_columns(
            pl.col(TIMESTAMP) + pl.duration(days=pl.lit(overnight), time_unit="ms")
        )
    if "start" in times and "start" not in added and "timestamp" in added:
        added["start"] = added["timestamp"]
    return times | added


def _is_time_of_day(parser: Parser, title: str, days: pl.DataFrame) -> bool:
    """A clock under an unknown name is the rows' time if their dates repeat. Otherwise it may be sunrise."""
    return is_clock(parser.cells[title]) and 2 * days[TIMESTAMP].n_unique() <= days.height


def _counted_intervals(cells: pl.Series) -> pl.Series | None:
    """The numbers of a day's hours, half hours or quarter hours, from 1. Other labels count in their own order."""
    text = cells.cast(pl.String).str.strip_chars()
    numbers = text.str.extract(r"^\D*(\d+)(?:\.0)?\D*$").cast(pl.Int64, strict=False)
    count = text.drop_nulls().n_unique()
    if numbers.count() and numbers.max() - numbers.min() + 1 == count:  # type: ignore[operator]
        return numbers + (1 - numbers.min()) if numbers.min() in (0, 1) else None  # type: ignore[operator]
    order = text.drop_nulls().unique(maintain_order=True)
    return text.replace_strict(order, range(1, count + 1), default=None) if count in INTERVALS_A_DAY else None


def _on_the_clock(parser: Parser, numbers: pl.Series, days: pl.Series, an_hour: int) -> pl.Series:
    """Where each numbered interval starts. They count time that has passed, so on two days the clock differs."""
    step, rows = _HOUR_MS // an_hour, pl.DataFrame({"day": days, "number": numbers})
    hours = rows.group_by("day").agg(hours=pl.max("number") / an_hour).filter(pl.col("hours").is_in([23.0, 25.0]))
    zones = [parser.options.timezone] if parser.options.timezone else _LIKELY_ZONES[: 3 + (an_hour == 2)]
    passed = (pl.col("number") - 1) * step
    clock: pl.Expr = pl.when(passed < 24 * _HOUR_MS).then(passed).when(passed < 25 * _HOUR_MS).then(passed - _HOUR_MS)
    for day, length in hours.drop_nulls().rows():
        if change := next(filter(None, (_clock_change(day, zone, length) for zone in reversed(zones))), None):
            later = (pl.col("day") == day) & (passed >= change * _HOUR_MS)
            clock = pl.when(later).then(passed + int(24 - length) * _HOUR_MS).otherwise(clock)
    return rows.select(clock).to_series()


def _clock_change(day: dt.datetime, zone: str, length: float) -> int | None:
    """How many hours after midnight a zone's clocks change, if that gives a day its length."""
    midnight = day.replace(tzinfo=ZoneInfo(zone)).astimezone(dt.UTC)
    walls = ((midnight + dt.timedelta(hours=hour)).astimezone(ZoneInfo(zone)) for hour in range(1, 6))
    return next((hour for hour, wall in enumerate(walls, 1) if wall.hour - hour == 24 - length), None)


def _time_of_day(parser: Parser, side: str, titles: list[str], days: pl.Series) -> pl.Series | None:
    """Milliseconds since midnight, from a clock, from a count of intervals or from a number of hours."""
    if clocks := [title for title in titles if is_clock(parser.cells[title]) or _is_dotted_clock(parser.cells[title])]:
        parser.use(side, clocks[0])
        return dates.times_of_day(parser.cells[clocks[0]])
    for title in titles:
        is_said = parser.roles[title] == "intervals"
        numbers = (
            _counted_intervals(parser.cells[title]) if is_said or re.search("period|interval", words(title)) else None
        )
        if numbers is not None and (most := int(numbers.max())) in (*INTERVALS_A_DAY, *(23, 46, 92) * is_said):  # type: ignore[arg-type]
            parser.use(side, title)
            return _on_the_clock(parser, numbers, days, round(most / 24))
        if is_said:
            raise parser.error("it does not count 24, 48, 96 or 288 intervals a day.", column=title)
    hourly = [title for title in titles if re.search(r"\b(hour|hr|hh|hora|heure|stunde|uur|time)\b", words(title))]
    if not (hourly := [title for title in hourly if holds_numbers(parser.cells[title])]):
        return None
    hours = parser.numbers(side, hourly[0])
    if (hours >= 100).any():  # 1330 for half past one.
        hours = hours // 100 + hours % 100 / 60
    elif (hours < 1).all() and (hours > 0).any():  # A spreadsheet's fraction of a day.
        hours = hours * 24
    elif _counts_hours(hours) and not parser.titles("minute"):  # Hour 1 ends at 01:00.
        an_hour = 2 if hours.max() in (48, 50) else 1
        clock = _on_the_clock(parser, hours.cast(pl.Int64), days, an_hour)
        return clock + _HOUR_MS // an_hour if side == "end" else clock
    elif side != "end" and (hours >= 24).any() and not (hours == 0).any():
        hours = hours - 1
    if minute := parser.one("minute"):
        hours = hours + parser.numbers(side, minute) / 60
    return (hours.set(~hours.is_between(0, 24), None) * _HOUR_MS / 1000).round().cast(pl.Int64) * 1000


def _counts_hours(hours: pl.Series) -> bool:
    """Whether they run from 1 to 24 or more."""
    return bool((hours % 1 == 0).all() and not (hours == 0).any() and (hours >= 24).any())
