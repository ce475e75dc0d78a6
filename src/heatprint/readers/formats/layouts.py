"""Tables laid out otherwise than a row for each time and a column for each quantity."""

import re
from dataclasses import replace

import polars as pl

from heatprint.core.errors import InputError
from heatprint.core.wording import Count
from heatprint.readers import limits
from heatprint.readers.dataset import ReadOptions
from heatprint.readers.parsing.dates import LOOKS_DATED, MONTH_NAME
from heatprint.readers.parsing.numbers import holds_numbers
from heatprint.readers.parsing.time_of_day import is_clock, is_dated
from heatprint.readers.parsing.unit_names import unit_named
from heatprint.readers.parsing.vocabulary import ENERGY_ROLES, TIME_ROLES, role_of
from heatprint.readers.parsing.words import FUELS, compact, fold, meaning, tidy, translate, without_brackets, words
from heatprint.readers.sheet import ROW, Sheet
from heatprint.readers.sources.delimited import split_cells

_YEAR = re.compile(r"(fy ?'?(19|20)?\d\d|(19|20)\d\d)( ?[/–-] ?(19|20)?\d\d)?")
_RECORD_NUMBERS = r"(storage|speicher|sp|tariff?|sub ?unit|module?)( ?(nr|no|number|nummer))?"
_DAY = re.compile(r"\b\d{1,4}([-/.])\d\d?\1\d{2,4}\b")
_OF_DOWNLOAD = r"export|generat|creat|print|download|erstellt|version|firmware"
_DWELLING = re.compile(r"\b(flat|apartment|apt|dwelling|house|home|wohnung|woning|logement|vivienda) ?(\d+|[a-z])\b")


def a_row_a_point(sheet: Sheet) -> Sheet | None:
    """A log that names a sensor in each row, as Home Assistant's history does. Each sensor gets a column."""
    roles = {role_of(title): title for title in reversed(sheet.titles)}
    times = [title for title in sheet.titles if role_of(title) in TIME_ROLES]
    if not (times and "point" in roles and "value" in roles):
        return None
    points = translate(sheet.cells[roles["point"]], tidy)
    if points.n_unique() > limits.POINTS:
        raise InputError(
            f"{sheet.name} logs {points.n_unique():,} points, and the limit is {limits.POINTS:,}.",
            code="too_large",
            file=sheet.file,
        )
    keys = [*times, *(roles[role] for role in ("meter_id", "site_id") if role in roles)]
    value = sheet.text(roles["value"]).fill_null("") if sheet.separator is not None else sheet.cells[roles["value"]]
    log = sheet.cells.select(ROW, *keys, points.alias("\0point"), value.alias("\0value")).drop_nulls("\0point")
    log = log.with_columns(pl.int_range(pl.len()).over(*keys, "\0point").alias("\0repeat"))
    log = log.with_columns(pl.col(ROW).min().over(*keys, "\0repeat"))
    cells = log.drop("\0repeat").pivot("\0point", index=[ROW, *keys], values="\0value")
    units = dict(zip(points, sheet.text(roles["unit"]).fill_null(""), strict=True)) if "unit" in roles else {}
    held = bool(sheet.find("entityid") and sheet.find("lastchanged"))
    format = "Home Assistant history" if held else sheet.format
    return replace(sheet, cells=cells, format=format, units=units, sparse=True, held=held)


def a_row_a_quantity(sheet: Sheet) -> Sheet | None:
    """A heat meter's records, as an M-Bus logger lists them: a row for each value, with its unit.

    Beside its energy, a meter that has temperatures gives the volume of its water. A stored value, a tariff's or a
    subunit's has a number other than 0.
    """
    roles = {role_of(title): title for title in reversed(sheet.titles)}
    if not {"unit", "value"} <= roles.keys():
        return None
    names = sheet.text(roles["unit"])
    quantity = translate(names, lambda text: unit.quantity if (unit := unit_named(text)) else None)
    if not {"energy", "temperature"} <= set(quantity.unique()):
        return None
    is_kept = (quantity == "energy").fill_null(False)
    if "fuel" in roles:  # Other meters on the bus may be of gas.
        is_kept |= translate(sheet.cells[roles["fuel"]], lambda text: meaning(text, FUELS) == "gas", pl.Boolean) & (
            quantity == "volume"
        )
    cells = sheet.cells.filter(is_kept)
    for title in (title for title in sheet.titles if re.fullmatch(_RECORD_NUMBERS, words(title))):
        is_present = cells[title].cast(pl.String).str.contains(r"^\s*0([.,]0+)?\s*$")
        cells = cells.filter(is_present) if is_present.any() else cells
    count = Count(sheet.cells.height - cells.height, "row")
    why = " set aside: no present reading of energy, but a volume, a temperature, a stored value or the like."
    return replace(sheet, cells=cells).noting("other_quantities", "info", count, why)


def a_column_a_home(sheet: Sheet, options: ReadOptions) -> Sheet | None:
    """Temperatures of several dwellings side by side, as "Flat A temp" and "Flat B temp". Each gets its rows."""
    homes: dict[str, dict[str, str]] = {}
    for title in sheet.titles:
        if found := _DWELLING.search(words(title)):
            homes.setdefault(found[0].title(), {})[words(title).replace(found[0], "").strip()] = title
    if len(homes) < 2 or any(role_of(title) in (*ENERGY_ROLES, "site_id") for title in sheet.titles):
        return None
    own = {title for titles in homes.values() for title in titles.values()}
    names = next(iter(homes.values())).keys()
    rooms = [name for name in names if role_of(name) in ("temperature", "indoor_temperature")]
    is_chosen = any(sheet.find(compact(name)) in own for name in options.columns.values())
    if len(rooms) != 1 or is_chosen or any(titles.keys() != names for titles in homes.values()):
        return None
    shared = [title for title in sheet.titles if title not in own and title not in names]
    cells = pl.concat(
        (sheet.cells.select(ROW, *shared, pl.lit(home).alias("dwelling"), **titles) for home, titles in homes.items()),
        how="vertical_relaxed",
    )
    units = {name: sheet.units.get(title, "") for name, title in next(iter(homes.values())).items()}
    roles = {"dwelling": "site_id", rooms[0]: "indoor_temperature"}
    return replace(sheet, cells=cells, roles=roles, units={**sheet.units, **units})


def months_by_years(sheet: Sheet) -> Sheet | None:
    """Months down and years across, or the reverse."""
    for role, other, pattern in (("year", "month", _YEAR), ("month", "year", MONTH_NAME)):
        across = [title for title in sheet.titles if pattern.fullmatch(fold(title))]
        down = next((title for title in sheet.titles if role_of(title) == other or title == "column 1"), None)
        if down and len(across) >= (2 if role == "year" else 12):
            first = across[0] if role == "month" else str(sheet.cells[down].first())
            if (MONTH_NAME.fullmatch(fold(first)) or re.fullmatch(r"\d\d?", first)) and sheet.cells.height:
                kept = [title for title in sheet.titles if title == down or not holds_numbers(sheet.cells[title])]
                kept = [title for title in kept if title not in across]
                cells = sheet.cells.unpivot(across, index=[ROW, *kept], variable_name="header", value_name="values")
                cells = cells.sort(ROW, maintain_order=True) if role == "month" else cells  # In order of time.
                return replace(
                    sheet, cells=cells.drop_nulls("values"), roles={down: other, "header": role, "values": "energy"}
                )
    return None


def a_row_a_meter(sheet: Sheet) -> Sheet | None:
    """A column for each month or day. The first column of text names the meter, whatever its title."""
    dates = [title for title in sheet.titles if LOOKS_DATED.match(title) and not re.search("[(:].*[a-z]", title)]
    if len(dates) < 3 or any(role_of(title) in TIME_ROLES for title in sheet.titles):
        return None
    kept = [title for title in sheet.titles if title not in dates and not holds_numbers(sheet.cells[title])]
    kept += [title for title in sheet.titles if title not in kept and role_of(title) in ("meter_id", "id")]
    cells = sheet.cells.filter(pl.any_horizontal(pl.col(dates).is_not_null()))
    cells = cells.unpivot(dates, index=[ROW, *kept], variable_name="dates in the header", value_name="values")
    named = any(role_of(title) in ("meter_id", "site_id", "id") for title in kept)
    ids = {} if named else {title: "meter_id" for title in kept[:1] if role_of(title) in (None, "label")}
    return replace(sheet, cells=cells, roles={"dates in the header": "timestamp", "values": "energy", **ids})


def a_column_a_day(sheet: Sheet) -> Sheet | None:
    """Times of day down, and dates across."""
    days = {title: without_brackets(title) for title in sheet.titles if LOOKS_DATED.match(title)}
    down = sheet.titles[0]
    if len(days) < 3 or down in days or not (role_of(down) == "hour" or is_clock(sheet.cells[down])):
        return None
    cells = sheet.cells.filter(pl.col(down).cast(pl.String).str.contains(r"\d")).rename(days)
    cells = cells.unpivot([*days.values()], index=[ROW, down], variable_name="date", value_name="values")
    units = {unit.symbol if (unit := unit_named(title)) else "" for title in days}
    roles = {"values": "energy", down: role_of(down) or "timestamp"}
    return replace(sheet, cells=cells, roles=roles, units={"values": units.pop()} if len(units) == 1 else {})


def a_day_above(sheet: Sheet) -> Sheet | None:
    """One day's times, with their date only in a line above the table. That of the download itself is not theirs."""
    lines = (" ".join(row) for row in sheet.preamble)
    days = {day[0] for line in lines if not re.search(_OF_DOWNLOAD, words(line)) for day in _DAY.finditer(line)}
    times = [title for title in sheet.titles if role_of(title) in TIME_ROLES]
    if len(days) != 1 or len(times) != 1 or not is_clock(clock := sheet.cells[times[0]]):
        return None
    if not clock.drop_nulls().is_unique().all() or any(is_dated(sheet.cells[each]) for each in sheet.titles[:1]):
        return None
    day, title = days.pop(), "date above the table"
    sheet = replace(sheet, cells=sheet.cells.with_columns(pl.lit(day).alias(title)), roles={title: "timestamp"})
    return sheet.noting("date_from_preamble", "info", f"the times are taken to be of {day}, which stands above them.")


def read_stacked_trends(text: bytes, name: str) -> Sheet:
    """A building automation report with one block of date, time and value under each "Point Name:"."""
    separator = re.search(rb'(?i)Point Name:"?([,;\t])', text)
    sheet = split_cells(text, name, separator[1].decode() if separator else ",", 3)
    point = pl.when(pl.col("0").str.contains("(?i)^point name")).then("1").forward_fill()
    cells = sheet.cells.select(ROW, point=point, date="0", time="1", value="2")
    return replace(sheet, cells=cells.filter(pl.col("date").str.contains(r"^\s*\d")), format="trend report")
