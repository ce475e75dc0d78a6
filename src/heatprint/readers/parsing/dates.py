"""Dates and times of day in their many spellings."""

import re
from collections.abc import Sequence
from typing import Final, Literal

import polars as pl

from heatprint.core.columns import TIMESTAMP, UTC_OFFSET
from heatprint.readers.parsing.words import translate

Order = Literal["dmy", "mdy", "ymd"]
MOMENT: Final = pl.Datetime("ms")

_MONTHS = (
    *("jan|ene", "fe[bv]", "mar|maa|mrt|mrz|maer", "a[pvb]r", "ma[yi]|mei", "jun|juin", "jul|juil", "a[uo]g|aou|ago"),
    *("sep", "o[ck]t", "nov", "de[cz]|desemb|dic"),
)
_ANY_MONTH = rf"\b(?:{'|'.join(_MONTHS)})[a-z]*"
_WEEKDAY = (
    r"^(?:mon|tue|wed|thu|fri|sat|sun|lun|mardi|martes|maandag|mer|jeu|ven|sam|dim|mo|di|mi|do|fr|sa|so)[a-z]*\W+"
)
_CLOCK = (
    r"(?:^|[\st,_])(?<hour>\d{1,2})(?:[:h](?<minute>\d\d?)(?::(?<second>\d\d(?:[.,]\d+)?))?\s*(?<half>[ap]\.?m\.?)?"
    r"|\s*(?<half2>[ap]\.?m\.?))\s*(?<zone>z|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?|[a-z]{2,4})?(?:\[.*\])?$"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_ZONE = re.compile(r"\s*(?:z|utc|gmt|(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?)", re.IGNORECASE)
_SERIAL_1970 = 25569  # Spreadsheets count days from 30 December 1899.
_DAYS_TO_1904 = 1462
# The plain numbers that are taken for times, by our own choice: a spreadsheet's days from 1980 to 2050, and Unix time
# from 1979 to 2128.
_SERIAL_DAYS, _UNIX_SECONDS, _UNIX_MILLISECONDS = (29_221, 54_789), (3e8, 5e9), (3e11, 5e12)
_IN_UTC_FROM = 1e8  # A number this large is Unix time, which has no zone but UTC.
_YEARS = (1800, 2200)  # Any other is a slip.

MONTH_NAME: Final = re.compile(rf"(?i){_ANY_MONTH}\.?")
LOOKS_DATED: Final = re.compile(
    rf"(?i)\b\d{{1,4}}([-/.])\d\d?\1\d{{2,4}}|\b\d{{4}}[-/]\d\d?[-/]\d|{_ANY_MONTH}\W+(\d\d?\W+)?\d{{4}}\b"
    rf"|^(?:{'|'.join(_MONTHS)})[-' ]+\d\d$|^(19|20)\d\d-[01]\d$|^[01]?\d/(19|20)\d\d$"
    r"|\d{4}\s?[年년]\s?\d"
)


def offset_minutes(zone: str) -> int | None:
    """What "Z" or "+01:00" says. An abbreviation such as CST names several zones, so it says nothing."""
    if not (found := _ZONE.fullmatch(zone)):
        return None
    sign, hours, minutes = found.groups(default="0")
    return (60 * int(hours) + int(minutes)) * (-1 if sign == "-" else 1)


def from_typed(cells: pl.Series) -> pl.DataFrame:
    """A column of dates or datetimes as `timestamp` and `utc_offset_minutes`."""
    if not (isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone):
        return cells.cast(MOMENT).to_frame(TIMESTAMP)
    ahead = (cells.dt.base_utc_offset() + cells.dt.dst_offset()).dt.total_minutes()
    return pl.DataFrame({TIMESTAMP: cells.dt.replace_time_zone(None).cast(MOMENT), UTC_OFFSET: ahead.cast(pl.Int16)})


def from_iso(cells: pl.Series) -> pl.DataFrame | None:
    """The quick way, for a column that is ISO 8601 throughout, but for cells that have no date at all."""
    first = cells.head(100).drop_nulls().first()
    if not (isinstance(first, str) and (found := _ISO.match(first))):
        return None
    between, seconds, fraction = found.groups()
    layout = "%Y-%m-%d" + (f"{between}%H:%M" if between else "") + (":%S" if seconds else "")
    if fraction:  # polars is much faster on a fixed number of digits.
        layout += f".%{len(fraction) - 1}f" if len(fraction) in (4, 7, 10) else "%.f"
    zoned = found.end() < len(first)
    wall = cells.str.head(found.end()) if zoned else cells
    table = wall.str.to_datetime(layout, time_unit="ms", strict=False, cache=False).to_frame(TIMESTAMP)
    if zoned:
        table = table.with_columns(translate(cells.str.slice(found.end()), offset_minutes, pl.Int16).alias(UTC_OFFSET))
    if any(table.null_count().row(0)):
        failed = table.select(pl.any_horizontal(pl.all().is_null())).to_series()
        if cells.filter(failed).str.contains(r"\d").any():
            return None
    return table


def _plain(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase().str.strip_chars(' \t"=')


def _time_of_day(clock: pl.Expr) -> pl.Expr:
    """Milliseconds since midnight from the groups of `_CLOCK`. 24:00 is the end of the day."""
    hour, minute, second = (
        clock.struct[name].str.replace(",", ".").cast(pl.Float64, strict=False) for name in ("hour", "minute", "second")
    )
    half = pl.coalesce(clock.struct["half"], clock.struct["half2"]).str.head(1)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    seconds = 3600 * hour + 60 * minute.fill_null(0) + second.fill_null(0)
    return pl.when(seconds <= 86_400, minute.fill_null(0) < 60).then((1000 * seconds).round().cast(pl.Int64))


def times_of_day(cells: pl.Series) -> pl.Series:
    """Cells such as "13:30" or "1:30 PM" as milliseconds since midnight, the first of a range."""
    text = _plain(pl.first().cast(pl.String)).str.replace_all(r"(^|[ –-])(\d\d?)\.(\d\d)\b", "$1$2:$3")
    text = text.str.replace(r"^(\d\d?:\d\d)\.(\d\d)$", "$1:$2").str.replace(
        r"(:\d\d(?:\s*[ap]m)?)\s*(?:-|–|to)\s*\d\d?:\d\d.*$", "$1"
    )
    text = text.str.replace(r"^(1899-12-3\d|1900-01-00) ", "").str.replace(r"^1900-01-01 00", "24")  # From Excel.
    clock = text.str.extract_groups("^" + _CLOCK)
    return cells.to_frame().select(_time_of_day(clock)).to_series()


def split(texts: pl.Series, *, days_from_1904: bool = False) -> pl.DataFrame:
    """Distinct texts taken apart: the date's numbers `a`, `b` and `c`, a `month` by name, `time` and `zone`."""
    text, day = pl.col("plain"), pl.col("day")
    packed = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)"
    spelled = (
        _plain(pl.col("text"))
        .str.replace(_WEEKDAY, "")
        .str.replace(r"^(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?),? +(\w+[-/. ]\w+[-/., ]+\d+)$", "$2 $1")  # The time first.
        .str.replace(r"(:\d\d) ?\(([a-z]{2,4}|(?:utc|gmt)?[+-][\d:]+)\)$", "$1 $2")  # A zone in brackets.
        .str.replace(r"(\d)\s?[年년]\s?(\d+)\s?[月월]\s?(?:(\d+)\s?[日일])?", "$1-$2-$3 ")
        .str.replace(r"(\d[-/.]\d+[-/.]\d+)(?:\s*\(\pL{1,3}\)|,? \pL{1,3}\.?,?( \d\d?:))", "$1$2")  # A weekday.
        .str.strip_chars_end(" -")
        .str.replace(r"(:\d\d(?: ?[ap]m)?) (?:-|–|to) \d\d?:\d\d(?: ?[ap]m)?$", "$1")  # An interval's end.
        .str.replace(r"^(\d{4}-\d\d-\d\d)[ t]([0-2]\d)$", "$1 $2:00")
        .str.replace(r"^(\d+[-/.]\d+[-/.]\d+) ?- ?(\d\d?:)", "$1 $2")
        .str.replace(r"(\d[-/.]\d+[-/.]\d+[ t]+\d\d?)\.(\d\d)\.(\d\d)\b", "$1:$2:$3")  # The Nordic 13.30.00.
        .str.replace(r"(\d[-/.]\d+[-/.]\d+[ t]+\d\d?)\.(\d\d)\b", "$1:$2")
        .str.replace(packed + r"[t :]?([0-2]\d)([0-5]\d)(?:[0-5]\d)?(z?)$", "$1-$2-$3 $4:$5$6")
        .str.replace(packed + r":?([0-2]\d)$", "$1-$2-$3 $4:00")
        .str.replace(packed + r"(\s|$)", "$1-$2-$3$4")
        .str.replace(r"^((?:19|20)\d\d)m?([01]\d)$", "$1-$2")
    )
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    named = day.str.extract(f"({_ANY_MONTH})")
    month = pl.coalesce(pl.when(named.str.contains(f"^(?:{name})")).then(n) for n, name in enumerate(_MONTHS, 1))
    digits = day.str.replace(_ANY_MONTH, " ").str.replace_all(r"(\d)(?:st|nd|rd|th|er)\b|\bde\b", "$1")
    numbers = digits.str.extract_groups(r"^\W*(?<a>\d{1,4})(?:\W+(?<b>\d{1,4}))?(?:\W+(?<c>\d{1,4}))?\W*$")
    clock = pl.col("clock")
    return (
        texts.to_frame("text")
        .with_columns(plain=spelled)
        .with_columns(clock=text.str.extract_groups(_CLOCK), day=text.str.replace(_CLOCK, ""))
        .select(
            "text",
            numbers.struct.unnest(),
            month=month,
            time=pl.when(clock.struct["hour"].is_null()).then(0).otherwise(_time_of_day(clock)),
            zone=pl.when(number >= _IN_UTC_FROM).then(pl.lit("z")).otherwise(clock.struct["zone"]),
            counted=pl.when(number.is_between(*_SERIAL_DAYS))
            .then(((number - _SERIAL_1970 + _DAYS_TO_1904 * days_from_1904) * 86_400).round() * 1000)
            .when(number.is_between(*_UNIX_SECONDS))
            .then(number * 1000)
            .when(number.is_between(*_UNIX_MILLISECONDS))
            .then(number)
            .cast(pl.Int64)
            .cast(MOMENT),
        )
        .with_columns(pl.col("a", "b", "c").cast(pl.Int32, strict=False))
    )


def assemble(parts: pl.DataFrame, order: Order) -> pl.Series:
    """The times that `split` texts stand for, taking `order` wherever their own spelling leaves it open."""
    a, b, c, named = pl.col("a"), pl.col("b"), pl.col("c"), pl.col("month")
    first = pl.lit(1)
    readings: Sequence[tuple[pl.Expr, tuple[pl.Expr, pl.Expr, pl.Expr]]] = (
        (named.is_not_null() & c.is_not_null(), (pl.lit(None), named, a)),
        (named.is_not_null() & b.is_null(), (a, named, first)),
        (named.is_not_null() & (a > 999), (a, named, b)),
        (named.is_not_null(), (b, named, a)),
        (a > 999, (a, b, c.fill_null(1))),
        (c.is_null(), (pl.when(b > 999).then(b), a, first)),
        (pl.lit(order == "ymd"), (pl.when(c < 100).then(a), b, c)),
        (pl.lit(True), (c, b, a) if order == "dmy" else (c, a, b)),
    )
    year, month, day = (
        pl.coalesce(pl.when(case).then(fields[index].fill_null(-1)) for case, fields in readings) for index in range(3)
    )
    year = pl.when(year.is_between(0, 99)).then((year + 31) % 100 + 1969).otherwise(year)  # POSIX's 1969 to 2068.
    time = calendar_date(year, month, day) + pl.duration(milliseconds="time", time_unit="ms")
    return parts.select(pl.coalesce("counted", time)).to_series()


def calendar_date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Midnight on a date, or null if there is no such date."""
    text = pl.format("{}-{}-{}", pl.when(year.is_between(*_YEARS)).then(year), month, day)
    return text.str.to_datetime("%Y-%m-%d", time_unit="ms", strict=False)
