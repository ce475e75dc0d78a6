"""CSV and other text with a row a line."""

import csv
import re
from dataclasses import replace
from functools import partial

import polars as pl

from heatprint.core.errors import InputError
from heatprint.readers import limits
from heatprint.readers.dataset import ReadOptions
from heatprint.readers.parsing.dates import LOOKS_DATED
from heatprint.readers.parsing.unit_names import unit_named
from heatprint.readers.parsing.vocabulary import TIME_ROLES, role_of
from heatprint.readers.parsing.words import tidy
from heatprint.readers.sheet import ROW, Sheet
from heatprint.readers.sources.header import find_header, roles_in, tables_under, titles_for_bare

_SEPARATORS = "\t;,| "  # A title may well hold a later one of these, but hardly an earlier one.
_ROWS_SEEN = 20
_HEAD_BYTES = 1 << 21
_WRAPPED_BYTES = 1 << 14


def _unwrapped(text: bytes) -> bytes:
    """Without the line breaks that a spreadsheet leaves inside the quoted cells near the top, such as long titles."""
    head = text[:_WRAPPED_BYTES]
    joined = re.sub(rb'(?<![^,;\t\n])"[^"]{0,500}"', lambda cell: cell[0].replace(b"\n", b" "), head)
    return text if joined == head else joined + text[_WRAPPED_BYTES:]


def _rough_cells(line: str) -> list[str]:
    """A line's cells whatever its separator, which is good enough to find the header by."""
    line = re.sub(r'(?<![^,;\t])"[^"]*\w, [^"]*"', lambda cell: cell[0].replace(", ", " "), line)
    return [
        cell.strip(' "#') for cell in re.split("[\t;,|]" if re.search("[\t;,|]", line) else " {2,}", line.strip(" "))
    ]


def read_delimited(text: bytes, name: str, options: ReadOptions) -> list[Sheet]:
    """The tables in UTF-8 text. The sniffer sees only the header, as preambles and decimal commas mislead it."""
    text = _unwrapped(text)
    lines = text[:_HEAD_BYTES].decode(errors="ignore").split("\n")[: limits.HEADER_ROW]
    rough = list(map(_rough_cells, lines))
    separator = next((each for each in _SEPARATORS.rstrip() if each in lines[0]), "\t")
    if titles := titles_for_bare([[cell.strip(' "') for cell in line.split(separator)] for line in lines], options):
        return tables_under(titles, split_cells(text, name, separator, len(titles)))
    index = find_header(rough, options, name)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        separator = sniffer.sniff(lines[index].replace('"', "") + " ", _SEPARATORS).delimiter
        line = lines[index]
        if separator == "\t" and _is_padded(line, lines[index + 1 : index + _ROWS_SEEN]):
            line, text = re.sub(r"\s*\t\s*| {2,}", "\t", line.strip()), re.sub(rb"\t+", b"\t", text)
        if separator == " ":
            separator, line = "\t", " ".join(line.split()).replace(" ", "\t")
            if index + 1 < len(lines) and (units := _units_in_line(lines[index], lines[index + 1])):
                text = text.replace(lines[index + 1].encode(), units.encode(), 1)
            text = re.sub(rb"(?m)^ +| +$", b"", text)
            text = re.sub(rb" +", b"\t", text) if "\t" in line else text
        header = [tidy(cell) or "" for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"{name} is not a table: {error}.", file=name) from error
    if _lacks_first_title(rough[index : index + _ROWS_SEEN], header, options):
        header = ["", *header]
    body = split_cells(text, name, separator, len(header) + 1, skip=index + 1)
    body = replace(body, preamble=tuple(tuple(row) for row in rough[:index] if any(row)))
    return [_without_overflow(sheet, f"column {len(header) + 1}") for sheet in tables_under([*header, ""], body)]


def _is_padded(header: str, below: list[str]) -> bool:
    """Whether runs of tabs only line columns up, so that the dates fall under no title and their own has none."""
    titles, rows = header.split("\t"), [line.split("\t") for line in below if line.strip()]
    if "\t\t" not in header or not rows or not all(map(LOOKS_DATED.search, map("\t".join, rows))):
        return False
    timed = [place for place, title in enumerate(titles) if role_of(title.strip()) in TIME_ROLES]
    return bool(timed) and not any("".join(row[timed[0] : timed[0] + 1]).strip() for row in rows)


def _lacks_first_title(rows: list[list[str]], header: list[str], options: ReadOptions) -> bool:
    """R and pandas write their index without a title: the header is one short, and its dates are out of place."""
    below = [row for row in rows[1:] if any(row)]
    if not (below and header[0] and all(len(row) == len(header) + 1 and row[-1] for row in below)):
        return False
    if roles_in(header[:1], options).isdisjoint(TIME_ROLES):
        return all(LOOKS_DATED.search(row[0]) for row in below)
    return all(row[0].isdigit() and LOOKS_DATED.search(row[1]) for row in below)


def _units_in_line(header: str, below: str) -> str | None:
    """A row of units that stand below only some titles, with a dash below each of the others."""
    titles, units = (list(re.finditer(r"\S+", line)) for line in (header, below))
    if len(units) >= len(titles) or not any(unit_named(unit[0]) for unit in units) or re.search(r"\b\d", below):
        return None

    def distance(title: re.Match[str], unit: re.Match[str]) -> int:
        return min(abs(title.start() - unit.start()), abs(title.end() - unit.end()))

    found = {min(titles, key=partial(distance, unit=unit)).start(): unit[0] for unit in units}
    return " ".join(found.get(title.start(), "-") for title in titles)


def _without_overflow(sheet: Sheet, beyond: str) -> Sheet:
    """A number beyond the last named column shows that a separator has split a value."""
    if beyond not in sheet.titles:
        return sheet
    if len(rows := sheet.cells.filter(pl.col(beyond).str.contains(r"^\s*\d[\d.]*\s*$"))[ROW]):
        raise InputError(
            f"{sheet.name}, row {rows[0]:,}: there are more values than the header has names. "
            "If numbers hold commas, export them in quotes or with another separator.",
            file=sheet.file,
        )
    return replace(sheet, cells=sheet.cells.drop(beyond))


def numbered_lines(text: bytes) -> pl.DataFrame:
    """Each `line` that is not blank, with its number."""
    lines = pl.DataFrame({"line": text.decode().split("\n")}).with_row_index(ROW, 1)
    return lines.filter(pl.col("line").str.contains(r"\S"))


def split_cells(text: bytes, name: str, separator: str, width: int, skip: int = 0) -> Sheet:
    """The first `width` cells of each line, under their positions."""
    if b'"' in text:
        text = text.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    try:
        cells = pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            skip_lines=skip,
            schema={str(position): pl.String for position in range(width)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{name} could not be split into cells. Look for a quote mark that is never closed.", file=name
        ) from error
    return replace(Sheet.of(name, cells, "delimited text", skip + 1), separator=separator)
