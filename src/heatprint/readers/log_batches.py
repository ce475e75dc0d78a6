"""Thermostat logs in batches of whole homes, so that memory does not grow with their number.

`plan_batches` finds where each home's rows are. A `LogBatch` holds only paths and row numbers, so it can be sent to
another process, where `read_batch` gives its canonical table.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl

from heatprint.core.columns import HOUSE
from heatprint.core.errors import InputError
from heatprint.core.findings import counted
from heatprint.readers import formats, limits
from heatprint.readers.dataset import Dataset, ReadOptions, Wanted
from heatprint.readers.kinds.shared import id_column
from heatprint.readers.kinds.thermostat import ID_ROLES, thermostat
from heatprint.readers.parsing.choices import checked
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.words import tidy
from heatprint.readers.sheet import ROW, Sheet
from heatprint.readers.sources.frames import typed_sheet
from heatprint.readers.sources.opening import data_files, open_sheets
from heatprint.readers.sources.pieces import parquet_rows, sheets_in_pieces

BATCH_ROWS = 1_000_000
_WHOLE_BYTES = 32 * 1024**2  # Text up to this size makes about one batch.
_WANTED = Wanted(("indoor_temperature",))


@dataclass(frozen=True)
class Stretch:
    """Consecutive rows of a Parquet file, with the sheet that they belong to, emptied of its cells."""

    sheet: Sheet
    path: Path
    first: int
    rows: int


@dataclass(frozen=True)
class LogBatch:
    """Either sources to read whole, or stretches of larger ones."""

    sources: tuple[Any, ...] = ()
    house: str | None = None
    """The home that the sources are named after."""
    stretches: tuple[Stretch, ...] = ()


def plan_batches(source: Any, options: ReadOptions, houses: Collection[str], scratch: Path) -> list[LogBatch]:
    """Split logs so that each home is in one batch.

    Parameters
    ----------
    source
        A path, a folder, a list of those, or a frame.
    houses
        The ids known from other tables. A file or folder that is named after one is that home's log.
    scratch
        A folder for copies of large files that cannot be read in place. It must outlast the batches.
    """
    options, named, rest = checked(options), dict[str, list[Path]](), list[Any]()
    for item in source if isinstance(source, list | tuple) else [source]:
        if not isinstance(item, str | os.PathLike):
            rest.append(item)
            continue
        root = Path(item).expanduser()
        for path in data_files(root):
            names = (_stem(path), *path.relative_to(root).parts[:-1])
            house = next((name for name in names if name in houses), None)
            (rest if house is None else named.setdefault(house, [])).append(path)
    batches = []
    if len(rest) == 1 and _size(rest) <= 1:
        batches.append(LogBatch(tuple(rest)))
    elif rest:
        stretches, nameless = _locate(rest, options, scratch) if len(houses) > 1 or _size(rest) > 1 else ({}, rest)
        batches += _fill(stretches)
        if len(houses) > 1 and len(nameless) + len(named) + len(stretches) > 1:
            for index, item in enumerate(nameless):
                named.setdefault(_stem(item) if isinstance(item, Path) else f"table {index + 1}", []).append(item)
        elif len(nameless) > 1 and _size(nameless) > limits.NAMELESS_BATCHES:
            raise InputError(
                f"{counted(len(nameless), 'log')} without a house_id are too much for one home. "
                "Name each file or folder after its home, and list the homes in a houses table."
            )
        elif nameless:
            batches.append(LogBatch(tuple(nameless)))
    return batches + [LogBatch(tuple(paths), house) for house, paths in sorted(named.items())]


def read_batch(batch: LogBatch, options: ReadOptions) -> Dataset:
    """The canonical thermostat table of a batch, each home's rows together and in order."""
    options = checked(options)
    sheets = open_sheets(batch.sources, options, _WANTED) if batch.sources else _sheets(batch.stretches)
    parsers = [Parser(sheet, options) for sheet in sheets]
    if not any(parser.cells.height for parser in parsers):
        raise parsers[0].error("there are no rows of data.")
    dataset = thermostat([parser for parser in parsers if parser.cells.height], in_full=True)
    if batch.house is None:
        return dataset
    several = HOUSE in dataset.table.columns and dataset.table[HOUSE].n_unique() > 1
    house = pl.format("{}/{}", pl.lit(batch.house), pl.col(HOUSE).fill_null("")) if several else pl.lit(batch.house)
    return replace(dataset, table=dataset.table.with_columns(house.alias(HOUSE)))


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _size(items: list[Any]) -> float:
    """About how many batches some sources make."""

    def size(item: Any) -> float:
        if not isinstance(item, Path):
            return len(item) / BATCH_ROWS if hasattr(item, "__len__") else 0
        if not item.is_file():
            return 0  # Reading it gives the error.
        rows = parquet_rows(item)
        packing = 10 if item.suffix.lower() == ".gz" else 1
        return packing * item.stat().st_size / _WHOLE_BYTES if rows is None else rows / BATCH_ROWS

    return sum(map(size, items))


def _locate(items: list[Any], options: ReadOptions, scratch: Path) -> tuple[dict[str, list[Stretch]], list[Any]]:
    """Each home's stretches, and the sources that have no ids."""
    found: dict[str, list[Stretch]] = {}
    nameless = []
    for item in items:
        empty: Sheet | None = None
        for sheet in sheets_in_pieces(item, options, _WANTED, BATCH_ROWS):
            ids = id_column(Parser(sheet, options), *ID_ROLES)
            if ids is None:
                nameless.append(item)
                break
            if empty is None or (empty.name, empty.cells.schema) != (sheet.name, sheet.cells.schema):
                empty = replace(sheet, cells=sheet.cells.clear())
            if sheet.format == "Parquet" and (runs := _runs_in_place(item, ids.name)) is not None:
                for house, first, rows in runs.iter_rows():
                    found.setdefault(tidy(house) or "", []).append(Stretch(empty, item, first, rows))
                break
            if ids.has_nulls():
                row = sheet.cells[ROW].filter(ids.is_null())[0]
                raise InputError(f'{sheet.name}, row {row:,}: "{ids.name}" is empty. Give every row its home.')
            path = scratch / f"{uuid4().hex}.parquet"
            order = ids.to_frame("id").with_row_index("row").sort("id", maintain_order=True)
            sheet.cells[order["row"]].write_parquet(path, compression="lz4", row_group_size=BATCH_ROWS // 50)
            first = 0
            for rows, house in order["id"].rle().struct.unnest().iter_rows():
                found.setdefault(house, []).append(Stretch(empty, path, first, rows))
                first += rows
    return found, nameless


def _runs_in_place(path: Path, title: str) -> pl.DataFrame | None:
    """Each id with its first row and its count, if the file has each home's rows together."""
    rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    if title not in rows.collect_schema():
        return None
    runs = rows.select(pl.col(title).alias("id")).with_row_index("row").group_by("id")
    found = runs.agg(first=pl.min("row"), last=pl.max("row"), rows=pl.len()).collect(engine="streaming")
    if found["id"].has_nulls() or (found["last"] - found["first"] + 1 != found["rows"]).any():
        return None
    return found.sort("first").select(pl.col("id").cast(pl.String), "first", "rows")


def _fill(homes: dict[str, list[Stretch]]) -> Iterator[LogBatch]:
    held: list[Stretch] = []
    rows = 0
    for stretches in homes.values():
        more = sum(stretch.rows for stretch in stretches)
        if held and rows + more > BATCH_ROWS:
            yield LogBatch(stretches=_joined(held))
            held, rows = [], 0
        held, rows = held + stretches, rows + more
    if held:
        yield LogBatch(stretches=_joined(held))


def _joined(stretches: list[Stretch]) -> tuple[Stretch, ...]:
    """Stretches that touch as one, in the order of their sources."""
    order = {path: index for index, path in enumerate(dict.fromkeys(stretch.path for stretch in stretches))}
    joined: list[Stretch] = []
    for stretch in sorted(stretches, key=lambda each: (each.sheet.name, order[each.path], each.first)):
        last = joined[-1] if joined else None
        if last and last.path == stretch.path and last.first + last.rows == stretch.first:
            joined[-1] = replace(last, rows=last.rows + stretch.rows)
        else:
            joined.append(stretch)
    return tuple(joined)


def _sheets(stretches: tuple[Stretch, ...]) -> Iterator[Sheet]:
    def cells(stretch: Stretch) -> pl.DataFrame:
        scan = pl.scan_parquet(stretch.path, glob=False, hive_partitioning=False)
        rows = scan.slice(stretch.first, stretch.rows).collect()
        if ROW in rows.columns:
            return rows
        sheet = formats.recognise(typed_sheet(rows, stretch.sheet.name, "Parquet", stretch.first + 1))
        return sheet.cells

    for _, group in groupby(stretches, lambda stretch: id(stretch.sheet)):
        together = list(group)
        yield replace(together[0].sheet, cells=pl.concat(map(cells, together), rechunk=True))
