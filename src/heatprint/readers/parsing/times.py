"""When each row is: from one column, from a date and a time of day, or from year, month, day and hour."""

import datetime as dt
import re

import polars as pl

from heatprint.core.clock import to_zone
from heatprint.core.columns import END, TIMESTAMP, UTC_OFFSET
from heatprint.core.errors import InputError
from heatprint.core.wording import Advice, Option, counted
from heatprint.readers.parsing import dates
from heatprint.readers.parsing.date_order import settle
from heatprint.readers.parsing.date_parts import dated_quarters, from_parts, no_dates
from heatprint.readers.parsing.numbers import holds_numbers
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.time_of_day import is_dated, sample, with_times_of_day
from heatprint.readers.parsing.words import TOTAL, translate, words

_SIDES = ("start", "timestamp", "read_date", "end")
_RANGE = r"^(.*\d.*?)\s+(?:to|-|–|bis|tot|au|a|through)\s+(.*(?:\d[-/. ]+\w+[-/., ]+\d|\pL\W+\d\d?\W+\d{4}).*)$"
_FIRST_ROWS = 50  # Those that show whether a column holds ids.
_ROWS_OF_DAYS = 1000  # Those that show a few midnights.
_STEP_ROWS = 100_000  # Those that show the time step.
_CHAINED = 0.65  # The share of periods that another must follow, which two of three bills reach. Our choice.
_SHORTEST_STEP, _HOUR = dt.timedelta(minutes=5), dt.timedelta(hours=1)  # That of a utility's meter.
_MANY_UNDATED = 0.1  # So large a share of the rows is not set aside while another column dates them.
_MANY_TIMES = 20  # Beside so many, a start that never changes is that of the whole export.
_FEWEST_MONTHS, _MOST_YEARS, _CENTURY = 4, 15, 2000  # Of months whose years were taken for days.
_AROUND, _MOST_DAYS = 31, 20_000  # The days that show where a date belongs, and those of one series.
_BARE_DASH = r"([/.]\d+)[-–](\d+[/.])"


def read_times(parser: Parser, *, of_intervals: bool = False) -> tuple[pl.DataFrame, str]:
    """Each row's `timestamp`, with `end` and `utc_offset_minutes` where the sheet has them.

    Rows without a time are set aside, from the parser's cells too. Also gives what `timestamp` is in the file: a
    start, an end, a read_date, or just a timestamp. Times `of_intervals` may show by themselves that they are ends.
    """
    if not dated_quarters(parser) and (cells := _dated_cells(parser)):
        times = with_times_of_day(parser, _with_unnamed_ends(parser, cells) or _parse(parser, cells))
    elif END in (parts := from_parts(parser)).columns:
        times = {"start": parts.select(TIMESTAMP), "end": parts.select(pl.col(END).alias(TIMESTAMP))}
    else:
        times = with_times_of_day(parser, {"timestamp": parts})
    times = {side: _with_closing_midnights(table) for side, table in times.items()}
    if list(times) == ["timestamp"]:
        times["timestamp"] = _with_years_for_days(parser, times["timestamp"])
        times["timestamp"] = _with_swaps_undone(parser, times["timestamp"])
    if of_intervals and list(times) == ["timestamp"] and _are_ends(parser, closed := _closed(times["timestamp"])):
        times = {"end": closed}
    side = next(side for side in _SIDES if side in times)
    if title := parser.one("utc_offset"):
        minutes = parser.numbers("utc_offset", title).cast(pl.Int16, strict=False).alias(UTC_OFFSET)
        times = {name: table.with_columns(minutes) for name, table in times.items()}
    if zone := parser.options.timezone:
        times = {name: to_zone(table, zone) for name, table in times.items()}
    table = times[side]
    if ends := [name for name in ("end", "read_date") if side == "start" and name in times]:
        table = table.with_columns(times[ends[0]][TIMESTAMP].alias(END))
    elif side != "start" and "end" in times:
        table, side = times["end"], "end"
    if UTC_OFFSET in table.columns and not table[UTC_OFFSET].count():
        table = table.drop(UTC_OFFSET)
    title = next(parser.used[name][0] for name in (side, *_SIDES) if name in parser.used)
    table = _dated_rows(parser, table, title)
    _doubt_ids(parser, table[TIMESTAMP])
    return table, side


def _with_closing_midnights(times: pl.DataFrame) -> pl.DataFrame:
    """Where 00:00 follows the last hour of the same date, and the next date follows it, it stands for 24:00."""
    if times[TIMESTAMP].head(_ROWS_OF_DAYS).is_sorted():
        return times
    time, before = pl.col(TIMESTAMP), pl.col(TIMESTAMP).shift()
    is_midnight = time.dt.truncate("1d") == time
    closes = is_midnight & (before - time).is_between(23 * _HOUR, 24 * _HOUR, "left")
    closes &= (time.shift(-1) - time > 24 * _HOUR).fill_null(True)
    first = times.head(_ROWS_OF_DAYS)
    if not first.select((closes.sum() > 1) & (2 * closes.sum() > is_midnight.sum())).item():
        return times
    return times.with_columns(pl.when(closes).then(time.dt.offset_by("1d")).otherwise(time).alias(TIMESTAMP))


def _with_years_for_days(parser: Parser, times: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet takes "Apr-24" for 24 April of this year. Such dates jump back where the day goes up by one."""
    first, last = (times[TIMESTAMP][0], times[TIMESTAMP][-1]) if times.height else (None, None)
    if not (first and last and first.year == last.year and 0 < last.day - first.day < _MOST_YEARS):
        return times
    if first.time() != dt.time() or last.time() != dt.time():
        return times
    time = pl.col(TIMESTAMP)
    distinct = times.select(time.drop_nulls().unique(maintain_order=True))
    follows = (12 * time.dt.day().cast(pl.Int32) + time.dt.month()).diff() == 1
    if (
        distinct.height < _FEWEST_MONTHS
        or not distinct.select(follows.all() & (time.dt.year() == first.year).all()).item()
    ):
        return times
    what = "each date's day is taken for its year: the dates are months that a spreadsheet misread."
    parser.note("years_for_days", "warning", what)
    return times.with_columns(
        dates.calendar_date(_CENTURY + time.dt.day().cast(pl.Int32), time.dt.month(), pl.lit(1)).alias(TIMESTAMP)
    )


def _with_swaps_undone(parser: Parser, times: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet swaps day and month wherever it can. Swapped back, such dates put one daily series in order."""
    if not _AROUND < times.height < _MOST_DAYS or parser.titles(*parser.id_roles) or times[TIMESTAMP].is_sorted():
        return times
    time = pl.col(TIMESTAMP)
    swapped = dates.calendar_date(time.dt.year(), time.dt.day(), time.dt.month())
    middle = time.dt.epoch("ms").rolling_median(_AROUND, center=True, min_samples=1)
    is_nearer = (swapped.dt.epoch("ms") - middle).abs() < (time.dt.epoch("ms") - middle).abs()
    mended = times.with_columns(pl.when(is_nearer).then(swapped).otherwise(time).alias(TIMESTAMP))
    steps = mended[TIMESTAMP].drop_nulls().diff()
    is_in_order = (steps >= -24 * _HOUR).all() and mended[TIMESTAMP].drop_nulls().is_unique().all()
    if not is_in_order or steps.median() != 24 * _HOUR:
        return times
    rows, title = (mended[TIMESTAMP] != times[TIMESTAMP]).arg_true(), parser.used["timestamp"][0]
    parser.report("swapped_dates", "warning", title, rows, "out of order, and read with day and month swapped")
    return mended


def _closed(times: pl.DataFrame) -> pl.DataFrame:
    """In a log from 00:15 to 23:59, that last minute stands for 24:00."""
    time = pl.col(TIMESTAMP)
    since_midnight = time - time.dt.truncate("1d")
    first, last = times.select(first=time.min(), last=time.max()).row(0)
    if not first or last.time() < dt.time(23, 59) or not dt.time(0, 5) <= first.time() <= dt.time(1):
        return times
    closes = since_midnight >= dt.timedelta(hours=23, minutes=59)
    midnight = time.dt.truncate("1d").dt.offset_by("1d")
    return times.with_columns(pl.when(closes).then(midnight).otherwise(time).alias(TIMESTAMP))


def _are_ends(parser: Parser, times: pl.DataFrame) -> bool:
    """Whole days from 00:15 to 00:00 are stamped at the end of each interval. UTC's days in Berlin only seem so.

    One meter's log seldom opens a short step past midnight by chance, so it may end at any time. Among many, one will.
    """
    first, last = times.select(first=pl.min(TIMESTAMP), last=pl.max(TIMESTAMP)).row(0)
    opening = first - dt.datetime.combine(first, dt.time()) if first else dt.timedelta()
    shown = dt.timedelta() < opening <= _HOUR and last.time() == dt.time()
    shown |= _SHORTEST_STEP <= opening < _HOUR and not parser.titles(*parser.id_roles)
    if shown:
        steps = times[TIMESTAMP].head(_STEP_ROWS).unique().sort().diff()
        ahead = times.get_column(UTC_OFFSET, default=pl.Series([0])).head(1).fill_null(0)[0]
        shown = steps.min() == steps.median() == opening != dt.timedelta(minutes=ahead)
    return parser.anywhere("runs from one step past midnight to midnight", shown)


def _doubt_ids(parser: Parser, times: pl.Series) -> None:
    """Numbers that change with every new time are no ids: under "ID" they count rows, under "House" they are use."""
    for title in parser.titles("meter_id", "site_id", "id"):
        first = parser.cells[title].head(_FIRST_ROWS)
        bare = (
            words(title) in ("id", "meter", "house", "home", "site", "building") and title not in parser.chosen.values()
        )
        if (
            bare
            and holds_numbers(first)
            and first.rle().len() > max(len(first) / 2, 3)
            and (times.head(_FIRST_ROWS).is_unique().all() or _never_repeats(parser.cells[title], times))
        ):
            parser.roles[title] = "other" if parser.roles[title] == "id" else None


def _never_repeats(ids: pl.Series, times: pl.Series) -> bool:
    """Whether each row has its own number, though the rows cover many times."""
    return times.head(_STEP_ROWS).n_unique() > _MANY_TIMES and bool(ids.head(_STEP_ROWS).is_unique().all())


def nameless_dates(parser: Parser) -> list[str]:
    """The columns that plainly hold dates, though their titles do not say so."""
    first = {title: sample(parser.cells[title]).first() for title, role in parser.roles.items() if role is None}
    return [title for title, cell in first.items() if dates.LOOKS_DATED.search(str(cell)[:100])]


def _dated_cells(parser: Parser) -> dict[str, pl.Series]:
    """The first column of dates for each side. A column of ranges is both start and end."""
    found: dict[str, pl.Series] = {}
    for side in _SIDES:
        candidates = parser.titles(side, "day", "month", "hour") if side == "timestamp" else parser.titles(side)
        if side in parser.chosen and is_dated(parser.cells[parser.chosen[side]]):
            candidates = [parser.chosen[side]]
        elif "timestamp" in parser.chosen:
            continue
        if dated := [title for title in candidates if is_dated(parser.cells[title])]:
            found[side] = _best_dates(parser, dated)
    own = found.pop("timestamp", None) if "start" in found else None
    if own is not None and sample(found["start"]).n_unique() == 1 and sample(own).n_unique() > _MANY_TIMES:
        found = {"timestamp": own}
    if not found and not (parser.titles("year") and parser.titles("month")) and (nameless := nameless_dates(parser)):
        found["timestamp"] = parser.cells[nameless[0]]
    for side, cells in list(found.items()):
        parser.use(side, cells.name)
        if cells.dtype == pl.String and sample(cells).str.contains(f"{_RANGE}|{_BARE_DASH}").mode().all():
            parser.use("start", cells.name)
            cells = cells.str.replace(_BARE_DASH, "$1 - $2")
            return {name: cells.str.extract(_RANGE, group) for group, name in enumerate(("start", "end"), 1)}
    return found


def _with_unnamed_ends(parser: Parser, cells: dict[str, pl.Series]) -> dict[str, pl.DataFrame] | None:
    """Two columns of dates bound each row's period, whatever their titles, if one row ends where another starts."""
    if list(cells) not in (["start"], ["timestamp"], ["end"]):
        return None
    (own,) = cells.values()
    for title in (title for title in nameless_dates(parser) if title != own.name):
        try:
            times = _parse(parser, {"start": own, "end": parser.cells[title]})
        except InputError:
            continue
        titles = {"start": own.name, "end": title}
        if (times["end"][TIMESTAMP] < times["start"][TIMESTAMP]).sum() > len(own) / 2:
            times, titles = {"start": times["end"], "end": times["start"]}, {"start": title, "end": own.name}
        start, end = (times[side][TIMESTAMP].head(_STEP_ROWS) for side in ("start", "end"))
        follows = end.is_in(start.implode()) | end.dt.offset_by("1d").is_in(start.implode())
        if (follows & (end > start)).sum() >= max(2, _CHAINED * len(start)):
            del parser.used[next(iter(cells))]
            parser.used |= {side: [each] for side, each in titles.items()}
            return times
    return None


def _best_dates(parser: Parser, titles: list[str]) -> pl.Series:
    """Of several columns of dates, the local one has the building's days, and a read comes before its invoice."""
    finest = max(sample(parser.cells[title]).n_unique() for title in titles)

    def demerit(title: str) -> tuple[bool, bool]:
        is_coarse = 2 * sample(parser.cells[title]).n_unique() <= finest
        return bool(re.search("utc|gmt|bill|invoice|statement", words(title))), is_coarse

    title = min(titles, key=demerit)
    _keep_to_one_table(parser, title)
    return parser.cells[title]


def _keep_to_one_table(parser: Parser, title: str) -> None:
    """Where tables with different dates stand side by side, the user's column of dates opens the one to read."""
    titles = parser.sheet.titles
    twins = [each for each in titles if re.sub(r" #\d+$", "", each) == re.sub(r" #\d+$", "", title)]
    others = (parser.cells[twin] for twin in twins if twin != title)
    if not any((cells != parser.cells[title]).any() for cells in others if is_dated(cells)):
        return
    if title not in parser.chosen.values():
        raise parser.error(
            "tables with different dates stand side by side. Give each its own file or worksheet.",
            Advice("Or read one, named by its dates, as in ", Option("column", title, "timestamp"), "."),
            column=title,
            questions=[parser.which_column("timestamp", twins)],
        )
    stop = next((titles.index(twin) for twin in twins[twins.index(title) + 1 :]), None)
    own = titles[titles.index(title) : stop]
    if strays := [each for each in (*parser.chosen.values(), *parser.drivers.values()) if each not in own]:
        raise parser.error(f'it is in another table than the dates of "{title}".', column=strays[0])
    parser.roles |= {each: "other" for each in titles if each not in own}
    parser.cells = parser.cells.filter(pl.col(title).is_not_null())


def _parse(parser: Parser, columns: dict[str, pl.Series]) -> dict[str, pl.DataFrame]:
    """Columns of dates as times. Those that leave the order of day and month open share one."""
    times, texts = {}, {}
    for side, cells in columns.items():
        if cells.dtype in (pl.Date, pl.Datetime):
            times[side] = dates.from_typed(cells)
        elif (table := dates.from_iso(cells.cast(pl.String))) is not None:
            times[side] = table
        else:
            texts[side] = cells.cast(pl.String)
    if texts:
        title = next(iter(texts.values())).name
        layout = f"{title} {parser.sheet.units.get(title, '')}".lower()
        stated: dates.Order | None = "mdy" if re.search(r"mm\Wdd\Wyy", layout) else parser.options.date_order
        stated = "dmy" if re.search(r"(dd|tt|jj)\Wmm\W(yy|jj|aa)", layout) else stated
        distinct = pl.concat(list(texts.values())).drop_nulls().unique(maintain_order=True)
        parts = dates.split(distinct, days_from_1904=parser.sheet.days_from_1904)
        others = (
            parser.cells[name]
            for name in parser.titles(*_SIDES, "hour", "intervals")
            if not is_dated(parser.cells[name])
        )
        within_days = any(cells.n_unique() > 2 for cells in others) and 2 * parts.height < parser.cells.height
        known = parts.select(
            "text",
            settle(parts, stated, parser, title, within_days=within_days).alias(TIMESTAMP),
            translate(parts["zone"], dates.offset_minutes, pl.Int16).alias(UTC_OFFSET),
        )
        for side, cells in texts.items():
            times[side] = cells.to_frame("text").join(known, on="text", how="left", maintain_order="left").drop("text")
    for side, cells in columns.items():
        if (
            re.search(r"\b(utc|gmt)$", words(cells.name))
            and not times[side].get_column(UTC_OFFSET, default=pl.Series()).count()
        ):
            times[side] = times[side].with_columns(pl.lit(0, pl.Int16).alias(UTC_OFFSET))
    return times


def _dated_rows(parser: Parser, table: pl.DataFrame, title: str) -> pl.DataFrame:
    """Set aside the rows that have no time, and a total at the foot that has the dates of the whole table."""
    foot = (cells for cells in parser.cells if cells.dtype == pl.String and len(cells) > 2)
    total = rf"(?i)^\W*{TOTAL}\W*$"
    if any(cells.tail(1).str.contains(total).any() and cells.str.contains(total).sum() == 1 for cells in foot):
        table = table.with_columns(pl.when(pl.int_range(pl.len()) < pl.len() - 1).then(TIMESTAMP))
    if not table[TIMESTAMP].has_nulls():
        return table
    undated, everything = table[TIMESTAMP].is_null(), parser.cells
    parser.cells = everything.filter(undated)
    texts = [pl.col(name).cast(pl.String).str.to_lowercase() for name in parser.sheet.titles]
    line = parser.cells.select(pl.concat_str(texts, separator=" ", ignore_nulls=True)).to_series()
    totals = line.str.contains(rf"\b({TOTAL}|average|mean)\b")
    lone = parser.cells.select(pl.sum_horizontal(text.str.contains(r"\w") for text in texts) == 1).to_series()
    unread = ~totals & line.str.contains(r"\d") & ~(lone & line.str.contains(r"^\W*\pL+\s+\pL"))
    remarks = ~totals & ~unread & line.str.contains(r"\w")
    others = (parser.cells[each] for each in parser.titles("timestamp", "month", "read_date") if each != title)
    is_dated_elsewhere = unread.sum() > _MANY_UNDATED * len(undated) and any(map(is_dated, others))
    if unread.sum() > (~undated).sum() or undated.all() or is_dated_elsewhere:
        first = parser.example(title, unread.arg_true() if unread.any() else pl.Series([0]))
        raise no_dates(parser, title, f"{counted(len(line), 'row has', 'rows have')} no readable date, {first}.")
    parser.set_aside(totals, "totals_rows", "info", title, "totals", are_data=False)
    parser.set_aside(remarks, "text_rows", "info", title, "text among the data", are_data=False)
    parser.set_aside(unread, "unreadable_dates", "warning", title, "no readable date")
    parser.cells = everything.filter(~undated)
    return table.filter(~undated)
