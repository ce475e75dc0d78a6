"""Finding the table among rows of cells: its header, a row of units, and further tables below it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise, takewhile
from statistics import median_low
from typing import NamedTuple

import polars as pl

from heatprint.core.errors import InputError
from heatprint.readers import limits
from heatprint.readers.dataset import ReadOptions
from heatprint.readers.parsing.answers import split_scope
from heatprint.readers.parsing.dates import LOOKS_DATED
from heatprint.readers.parsing.unit_names import split_unit, unit_named
from heatprint.readers.parsing.vocabulary import BY_NAME, TIME_ROLES, role_of
from heatprint.readers.parsing.words import compact, tidy
from heatprint.readers.sheet import ROW, Sheet, distinct_titles

Row = Sequence[str]
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)
_JUDGED = 60  # The cells of a row that are looked at.
_UNIT_ROWS = 3  # Campbell loggers write a row of units and one of statistics.
_CHANNEL_ROWS = 10  # Those below the header that may describe its channels.
_LONGEST_TITLE = 100  # A longer cell is prose. [characters]
_DATA_ROWS = 5  # The rows with numbers that show how wide the table below a row is.
_NARROWEST = 0.6  # A header has at least this share of their cells.
_YEARS_ROW = 10  # How far down a header of years may stand.


class _Merit(NamedTuple):
    """How like a header a row is, with what counts most first."""

    is_as_wide_as_data: bool
    """As a sentence with a comma or two is not."""
    names_a_time: bool
    has_several_cells: bool
    dates_below: int
    """Up to two, in the first run of them."""
    roles: int
    width: int
    is_just_above_a_date: bool


def roles_in(row: Row, options: ReadOptions) -> set[str]:
    """The roles that a row would give its columns, if it were the header."""
    chosen = {compact(name): split_scope(key)[1] for key, name in options.columns.items()}
    cells = (cell for cell in row[:_JUDGED] if 0 < len(cell) < _LONGEST_TITLE and not _NUMBER.fullmatch(cell))
    return {role for cell in cells if (role := chosen.get(compact(cell)) or role_of(cell))}


def _is_dated(row: Row) -> bool:
    return any(LOOKS_DATED.search(cell) for cell in row[:_JUDGED] if len(cell) < _LONGEST_TITLE)


def _dates_across(rows: Sequence[Row]) -> int | None:
    """The index of a header of dates: the only dated row, with three or more, that is not under their titles."""
    dated = [index for index, row in enumerate(rows) if _is_dated(row)]
    if len(dated) != 1 or sum(_is_dated([cell]) for cell in rows[dated[0]][:_JUDGED]) < 3:
        return None
    titled = any(sum(role_of(cell) in TIME_ROLES for cell in row[:_JUDGED]) > 1 for row in rows[: dated[0]])
    return None if titled else dated[0]


def find_header(rows: Sequence[Row], options: ReadOptions, name: str) -> int:
    """The index of the row that names a time, stands above a run of dates, and gives the most roles."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{name} is empty.", code="no_usable_data", file=name)
    if options.any_table:
        return _header_by_shape(rows, filled, name)
    if (across := _dates_across(rows)) is not None:
        return across
    for index in filled[:_YEARS_ROW]:  # Years across, with nothing over the months.
        years = "".join(cell or "," for cell in rows[index][:3])
        if re.fullmatch(r",(20\d\d){2}", years) and int(rows[index][2]) - int(rows[index][1]) == 1:
            return index
    # A letter for each row that is not empty, "d" if it has a date.
    dated = "".join("d" if _is_dated(rows[index]) else "-" for index in filled)
    below = {index: dated[place + 1 :] for place, index in enumerate(filled) if dated[place] == "-"}

    widths = {
        index: sum(map(bool, rows[index])) for index in filled if any(map(_NUMBER.fullmatch, rows[index][:_JUDGED]))
    }

    def merit(index: int) -> _Merit:
        roles, width = roles_in(rows[index], options), sum(map(bool, rows[index]))
        untitled = not rows[index][0] and bool(roles) and _is_dated(next(filter(_is_dated, rows[index:]), ())[:1])
        timed = width > 1 and (untitled or not roles.isdisjoint(TIME_ROLES))
        run = len(below[index].lstrip("-")[:2].partition("-")[0])
        data = [widths[each] for each in islice((each for each in widths if each > index), _DATA_ROWS)]
        is_wide = not data or len(rows[index]) - _blanks_at_end(rows[index]) >= _NARROWEST * median_low(data)
        return _Merit(is_wide, timed, width > 1, run * timed, len(roles), width, below[index].startswith("d"))

    def begins_data(index: int) -> bool:
        measures = any(BY_NAME[role].quantities for role in roles_in(rows[index], options))
        return below[index].startswith("dd") and measures and merit(index).names_a_time

    last = next(filter(begins_data, below), len(rows))
    candidates = [index for index in below if index <= last]
    best = max(candidates, key=merit, default=None)
    if best is None or all(_NUMBER.fullmatch(cell) for cell in rows[best] if cell):
        raise _no_header(name)
    return best


def titles_for_bare(rows: Sequence[Row], options: ReadOptions) -> list[str] | None:
    """For a table without a header, whose rows all have a date. A lone column of numbers or decimals is its value."""
    filled = [row for row in rows if any(row)]
    if options.any_table or len(filled) < _DATA_ROWS or not all(map(_is_dated, filled)):
        return None
    first = filled[0]
    numbers = [place for place, cell in enumerate(first) if _NUMBER.fullmatch(cell) and not _is_dated([cell])]
    decimals = [place for place in numbers if any(re.search("[.,]", "".join(row[place : place + 1])) for row in filled)]
    lone = next((each[0] for each in (numbers, decimals) if len(each) == 1), None)
    return ["value" if place == lone else f"column {place + 1}" for place in range(len(first))] if numbers else None


def _blanks_at_end(row: Row) -> int:
    return next(place for place, cell in enumerate(reversed(row)) if cell)


def _header_by_shape(rows: Sequence[Row], filled: Sequence[int], name: str) -> int:
    """The widest row above the first run of rows with numbers. The run's first row will do if it is mostly words."""
    numbers = {index: sum(bool(_NUMBER.fullmatch(cell)) for cell in rows[index]) for index in filled}
    words = {index: sum(map(bool, rows[index])) - numbers[index] for index in filled}
    runs = (place for place in range(len(filled)) if all(numbers[index] for index in filled[place : place + 3]))
    begins = next(runs, len(filled))
    above = max(filled[:begins], key=lambda index: words[index], default=None)
    if above is not None and words[above] > 1:
        return above
    if begins < len(filled) and words[filled[begins]] > max(words[index] for index in filled[begins:][1:] or filled):
        return filled[begins]
    if above is None:
        raise _no_header(name)
    return above


def _no_header(name: str) -> InputError:
    return InputError(
        f"{name}: no header was found in the first {limits.HEADER_ROW} rows. Add a row that names the columns.",
        file=name,
    )


def tables_under(header: Row, body: Sheet) -> list[Sheet]:
    """The cells below a header, under its titles. Where a header with the same roles comes, another table begins."""
    if len(header) > limits.COLUMNS:
        raise InputError(
            f"{body.name} has {len(header):,} columns, and the limit is {limits.COLUMNS:,}.",
            code="too_large",
            file=body.file,
        )
    cells, place = body.cells.drop(ROW), next(place for place, text in enumerate(header) if text)
    headers, stop = {-1: header}, cells.height
    for index in cells[:, place].str.contains(header[place].split()[-1], literal=True).arg_true()[: limits.FILES]:
        row = [tidy(cell or "") or "" for cell in cells.row(index)]
        if row[place] == header[place] and [*filter(None, row)] != [*filter(None, header)]:
            sentence = f"another table, with other columns, begins in row {body.cells[ROW][index]:,} and is not read."
            body, stop = body.noting("other_table", "warning", sentence), index
            break
        if row[place] == header[place] or _is_renamed(row, header):
            headers[index] = row
    names = [f"{body.name}, table {n}" for n in range(1, len(headers) + 1)] if len(headers) > 1 else [body.name]
    return [
        _titled(headers[start], replace(body, name=name, cells=body.cells[start + 1 : end]))
        for name, (start, end) in zip(names, pairwise([*headers, stop]), strict=True)
    ]


def _is_renamed(row: Row, header: Row) -> bool:
    """Whether a row is the header in other words, such as "received" for "delivered"."""
    alike = (bool(new) == bool(old) and role_of(new) == role_of(old) for new, old in zip(row, header, strict=True))
    return not (any(map(_NUMBER.fullmatch, row)) or _is_dated(row)) and all(alike)


def _titled(header: Row, body: Sheet) -> Sheet:
    titles = distinct_titles(_with_groups(header, body.preamble[-1] if body.preamble else ()))
    cells = body.cells.rename(dict(zip(body.titles, titles, strict=True)))
    cells = cells.drop(title for title, text in zip(titles, header, strict=True) if not (text or cells[title].count()))
    cells = _with_pieces_joined(cells)
    if all(cells[title].has_nulls() for title in cells.columns[1:]):
        cells = cells.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    return _with_legend(_with_units(_with_channels_named(replace(body, cells=cells))))


def _with_channels_named(sheet: Sheet) -> Sheet:
    """A logger may number its channels, and say in a row above the first date what each measures."""
    numbered = [title for title in sheet.titles if title.isdigit()]
    rows = sheet.cells.drop(ROW).head(_CHANNEL_ROWS).iter_rows(named=True) if numbered else ()
    about = list(takewhile(lambda row: not _is_dated([cell or "" for cell in row.values()]), rows))
    for row in about if len(about) < _CHANNEL_ROWS else ():
        names = {title: tidy(row[title] or "") or "" for title in numbered}
        if all(names.values()) and "temperature" in map(role_of, names.values()):
            cells = sheet.cells[len(about) :].rename({title: f"{name} {title}" for title, name in names.items()})
            return replace(sheet, cells=cells)
    return sheet


def _with_pieces_joined(cells: pl.DataFrame) -> pl.DataFrame:
    """Columns of one title that never share a row are one, as where each month's download was pasted to the right."""
    alike: dict[str, list[str]] = {}
    for title in cells.columns:
        alike.setdefault(re.sub(r" #\d+$", "", title), []).append(title)
    for name, (first, *others) in alike.items():
        if others and first == name and role_of(name) not in TIME_ROLES:
            filled = pl.sum_horizontal(pl.col(first, *others).is_not_null())
            if cells.select((filled <= 1).all()).item():
                cells = cells.with_columns(pl.coalesce(first, *others)).drop(others)
    return cells


def _with_groups(header: Row, above: Row) -> Row:
    """Titles that repeat, each after the name of its group in the row above, if that tells them all apart."""
    groups: Iterator[str] = accumulate([*above, *[""] * len(header)], lambda last, cell: cell or last)
    counts = Counter(filter(None, header))
    titles = [
        (f"{group} ({title})" if unit_named(title) else f"{group} {title}") if counts[title] > 1 else title
        for title, group in zip(header, groups, strict=False)
    ]
    return titles if len(set(filter(None, titles))) == counts.total() else header


def _with_units(sheet: Sheet) -> Sheet:
    """Take units from the rows of words between the header and the first date."""
    units: dict[str, str] = {}
    rows = [[tidy(cell or "") or "" for cell in row] for row in sheet.cells.drop(ROW).head(_UNIT_ROWS + 1).rows()]
    count = next((index for index, row in enumerate(rows) if _is_dated(row) or any(map(_NUMBER.fullmatch, row))), 0)
    for row in rows[:count]:
        units = {title: cell for title, cell in zip(sheet.titles, row, strict=True) if unit_named(cell)} | units
    return replace(sheet, cells=sheet.cells[count:], units=units) if units else sheet


def _with_legend(sheet: Sheet) -> Sheet:
    """Take units from lines above the table that explain a title, as in "TG = mean temperature (in 0.1 °C)"."""
    lines = (re.fullmatch(r"\W*(\w+)\s*[=:]\s*(.+)", " ".join(row)) for row in sheet.preamble)
    units = {
        line[1]: unit.symbol
        for line in lines
        if line and line[1] in sheet.titles and (role := role_of(line[1]))
        if (unit := split_unit(line[2], BY_NAME[role].quantities)[1])
    }
    return replace(sheet, units={**units, **sheet.units}) if units else sheet
