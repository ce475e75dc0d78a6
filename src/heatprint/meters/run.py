"""A run on meters: planning its batches, reading what they share, and adding up what their reading showed."""

from collections import ChainMap, Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from heatprint.core.columns import END, METER, SITE, START, TIMESTAMP
from heatprint.core.errors import InputError, bad_option
from heatprint.core.findings import Finding
from heatprint.core.options import paths_in
from heatprint.core.units import KWH, Unit
from heatprint.core.wording import Option, counted, listed
from heatprint.meters.inputs import SEVERAL_METERS, BillsAmongReadings, MeterData, MeterSources
from heatprint.meters.reading import Read, read_batch
from heatprint.meters.screening.account import TOTALS
from heatprint.meters.screening.areas import checked_area, without_impossible_areas
from heatprint.meters.screening.keep import Keep
from heatprint.meters.screening.outcome import Screening
from heatprint.meters.screening.rows import stray_in, without_stray_dates
from heatprint.meters.screening.weather import without_false_weather
from heatprint.meters.zeros import ZeroAnswers
from heatprint.readers import (
    Dataset,
    ReadOptions,
    check_columns_read,
    download_weather,
    for_command,
    read_calendar,
    read_drivers,
    read_meter_list,
    read_meters,
    read_weather,
    square_metres,
)
from heatprint.readers.dataset import Anywhere, only_here
from heatprint.readers.kinds.meters.labels import ID_ROLES
from heatprint.readers.kinds.meters.series import usual_unit
from heatprint.readers.known import with_present_ids
from heatprint.readers.reading import OF_METERS, bills_left_out
from heatprint.reports.display import Display
from heatprint.runner.batches import Batch, Series, plan, size_in_batches, sources_of
from heatprint.runner.faults import refuse_if_unread
from heatprint.runner.parts import Part, Parts
from heatprint.runner.run import Run

ONE_BATCH = 2  # Files of up to so many batches' rows are not worth surveying and splitting.
_IDS = "ids"
_SCREENS = {"weather": without_false_weather, "driver_table": without_stray_dates, "meters": without_impossible_areas}


@dataclass(frozen=True)
class Loader:
    """All that a worker needs to turn a batch into data."""

    options: ReadOptions
    bills: BillsAmongReadings
    shared: MeterData
    """Everything but the readings."""

    def read(self, batch: Batch | Read, anywhere: Anywhere) -> Read:
        if isinstance(batch, Read):
            return batch
        return read_batch(batch, self.options, anywhere, mixed=self.bills == "together")

    def data(self, read: Read, anywhere: Anywhere) -> list[MeterData]:
        """That of any bills, and then that of the readings."""
        return [
            replace(
                self.shared,
                readings=each.table,
                energy_unit=each.units.get("energy", KWH),
                meter_units=each.meter_units,
                anywhere=anywhere,
            )
            for each in reversed(read.datasets)
        ]


@dataclass(frozen=True)
class Origin:
    """What reading a run's inputs showed, for its result."""

    findings: tuple[Finding, ...]
    display: Display
    sources: tuple[str, ...]
    """The names of the files."""
    _screening: Screening | None = None

    @property
    def screening(self) -> Screening:
        """Of a job whose batches give their closed accounts."""
        assert self._screening
        return self._screening

    @property
    def credit(self) -> str:
        return ", ".join(self.sources)


class MeterRun:
    """The plan of a run. With `by_site`, the meters of a site share a batch."""

    def __init__(self, sources: MeterSources, run: Run, *, by_site: bool = False) -> None:
        if sources.driver_table is not None and not sources.drivers:
            each = Option("driver", blank="COLUMN")
            raise bad_option("drivers", "name the columns to use from it, with ", each, ".", code="missing_input")
        self.run, self._sources, self._files = run, sources, sources_of(sources.readings)
        self._faults, self._findings, self._others = list[InputError](), list[Finding](), dict[str, Dataset]()
        self._options = for_command(
            sources.options.with_drivers(sources.drivers, by_hour=sources.hourly), sources.paths
        )
        of_meters = replace(self._options, weather_elsewhere=sources.weather is not None or bool(sources.location))
        of_meters = replace(of_meters, among_others=len(self._files) > 1)
        area = None if sources.area is None else checked_area(square_metres(sources.area))
        shared = MeterData(pl.DataFrame(), drivers=sources.drivers, holidays=sources.holidays, area=area)
        shared = replace(shared, keep=Keep.parse(sources.keep), zeros=ZeroAnswers.parse(sources.zeros))
        self.loader = Loader(
            of_meters,
            "never" if sources.hourly and sources.bills == "apart" else sources.bills,
            replace(shared, timezone=of_meters.timezone, hourly=sources.hourly),
        )

        self.batches: Sequence[Batch | Read] = []
        if self._is_one_batch():
            self.batches = [read := self.loader.read(tuple(self._files), only_here)]
            self._refuse_if_unread([read])
        self._read_others()
        if not self.batches:
            self.loader = replace(self.loader, options=replace(of_meters, several_files=len(self._files) > 1))
            self.batches = self._split(by_site)
        if len(self.batches) > 1:
            run.affirmed.add(SEVERAL_METERS)
        if sources.location is not None:
            days = self.map(_dates, None, stage="dates").scan("dates").collect()
            dates = days.filter(~stray_in(days)).to_series()
            self._others["weather"] = download_weather(sources.location, dates.min(), dates.max(), self._options)  # type: ignore[arg-type]
        tables: dict[str, Any] = {name: each.table for name, each in self._others.items() if name != "comparison"}
        self.loader = replace(self.loader, shared=replace(self.loader.shared, **tables))
        if isinstance(first := self.batches[0], Read):
            self._refuse_unused_columns([first])

    @property
    def comparison(self) -> MeterData | None:
        """The untreated meters, with the same weather and calendar."""
        untreated = self._others.get("comparison")
        return replace(self.loader.shared, readings=untreated.table) if untreated else None

    @property
    def is_in_memory(self) -> bool:
        """Whether it is one batch, which has been read."""
        return isinstance(self.batches[0], Read)

    def batch(self, number: int) -> Batch:
        batch = self.batches[number]
        assert not isinstance(batch, Read)
        return batch

    def exclude(self, periods: pl.DataFrame | None) -> None:
        """Use no reading of these periods, in place of those of the sources."""
        self.loader = replace(self.loader, shared=replace(self.loader.shared, excluded=periods))

    def given(self, *more: object) -> object:
        """What the batches' work depends on, with the readings' files as they are now."""
        return self._files, self.loader, self.comparison, more

    def map[Detail](self, step: Callable[..., Part[Detail]], request: object, stage: str = "job") -> Parts[Detail]:
        """The parts that `step(*data)` makes of the batches. `request` is all else that they depend on."""
        work, count = partial(_on_batch, self.loader, step), len(self.batches)

        def task_of(number: int) -> tuple[Batch | Read, bool]:
            return self.batches[number % count], number >= count

        parts = self.run.map(stage, work, task_of, count, partial(self.given, request))
        self._refuse_if_unread(parts.notes())
        return parts

    def origin(self, parts: Parts[Any]) -> Origin:
        """What all batches' reading comes to. It refuses inputs that only the whole shows to be at fault."""
        reads: list[Read] = parts.notes()
        self._refuse_unused_columns(reads)
        if len(reads) > 1 and len(twice := _repeated(parts.scan(_IDS))):
            why = "named both in a column of ids and by a file or a column without one. Keep one of the two."
            raise InputError(f"{listed(twice.to_list())}: {why}", code="ambiguous", subjects=twice)
        own = [dataset for read in sorted(reads, key=lambda read: read.names) for dataset in read.datasets]
        usual, by_meter = _energy_units(parts)
        units = ChainMap({"energy": usual}, *(dict(dataset.units) for dataset in (*own, *self._others.values())))
        first, *rest = sorted({name for read in reads for name in read.names})
        names = [f"{first} and {counted(len(rest), 'other')}" if rest else first]
        names += [dataset.name for dataset in self._others.values()]
        of_others = [finding for dataset in self._others.values() for finding in dataset.findings]
        if screening := Screening.of(parts.scan) if parts.having(TOTALS) else None:
            screening.refuse_if_unclear()
        return Origin(
            (*(screening.findings if screening else ()), *parts.findings(self._findings), *of_others),
            Display.of(units, by_meter, self._sources.units),
            tuple(dict.fromkeys(names)),
            screening,
        )

    def _is_one_batch(self) -> bool:
        """So it is for a data frame, which is in memory already, and for a missing file, whose error comes first."""
        are_files = all(isinstance(source.content, Path) and source.content.is_file() for source in self._files)
        if self.run.on_cluster and len(paths_in(self._sources.readings)) == 0:
            raise bad_option("scheduler", "workers read their own files. Write the table to one, and give its path.")
        return not are_files or not (self.run.on_cluster or size_in_batches(self._files) > ONE_BATCH)

    def _read_others(self) -> None:
        sources = self._sources
        for name, reader, source, options in (
            ("weather", read_weather, sources.weather, self._options),
            ("meters", read_meter_list, sources.meters, self._options),
            ("calendar", read_calendar, sources.calendar, self._options),
            ("driver_table", read_drivers, sources.driver_table, self._options),
            ("normal_weather", read_weather, sources.normal_weather, self._options),
            ("excluded", read_calendar, sources.exclusions, self._options),
            ("comparison", read_meters, sources.comparison, self.loader.options),
        ):
            if source is not None:
                dataset = reader(source, options)
                if options.known:
                    dataset = replace(dataset, table=with_present_ids(dataset.table, options.known.aliases))
                self._others[name] = _SCREENS[name](dataset) if name in _SCREENS else dataset

    def _split(self, by_site: bool) -> list[Batch]:
        sites = pl.DataFrame(schema={METER: pl.String, SITE: pl.String})
        if (meters := self._others.get("meters")) and SITE in meters.table.columns:
            sites = meters.table.select(METER, SITE).drop_nulls().cast(pl.String)
        found = plan(
            self._files, Series(ID_ROLES, self.loader.options, OF_METERS, sites if by_site else None), self.run
        )
        self._faults, self._findings = found.faults, found.findings
        # Only their contents can tell whether files without ids are of one meter or of several.
        batches = found.batches + [tuple(found.nameless)] * bool(found.nameless)
        if not batches:
            self._refuse_if_unread([])
        return batches

    def _refuse_if_unread(self, reads: Sequence[Read]) -> None:
        faults = [*self._faults, *(fault for read in reads for fault in read.faults)]
        refuse_if_unread(self._files, faults, has_rows=any(read.datasets for read in reads))

    def _refuse_unused_columns(self, reads: Sequence[Read]) -> None:
        check_columns_read([*(each for read in reads for each in read.datasets), *self._others.values()], self._options)


def _on_batch[Detail](
    loader: Loader, step: Callable[..., Part[Detail]], task: tuple[Batch | Read, bool], anywhere: Anywhere
) -> Part[Detail]:
    """The step's part, with what reading showed. Its notes are the batch as it was read, without the rows.

    Unless the step takes readings and bills together, the bills of a batch that has both are its rest.
    """
    batch, is_rest = task
    read, has_rest = loader.read(batch, anywhere), False
    if loader.bills != "together":
        kinds = {each.kind: each for each in read.datasets}
        if loader.bills == "never" and anywhere("a batch has readings", "readings" in kinds) and "bills" in kinds:
            read = replace(read, findings=(*read.findings, bills_left_out(kinds.pop("bills"))))
        datasets, has_rest = tuple(kinds.values()), len(kinds) > 1 and not is_rest
        read = Read(datasets[1:], (), (), ()) if is_rest else replace(read, datasets=datasets[:1])
    emptied = tuple(replace(each, table=pl.DataFrame(), findings=()) for each in read.datasets)
    notes = replace(read, datasets=emptied, findings=())
    if not read.datasets:
        return Part(findings=read.findings, notes=notes)
    if has_rest:
        anywhere(SEVERAL_METERS, True)
    part = step(*loader.data(read, anywhere))
    ids = pl.concat(each.table[METER].rle().struct["value"] for each in read.datasets).unique().to_frame(METER)
    return Part({**part.tables, _IDS: ids}, [*read.findings, *part.findings], part.detail, notes, has_rest)


def _dates(*data: MeterData) -> Part[None]:
    columns = (each.readings[name] for each in data for name in ((START, END) if each.is_bills else (TIMESTAMP,)))
    return Part({"dates": pl.concat(column.cast(pl.Date).unique().alias(TIMESTAMP) for column in columns).to_frame()})


def _repeated(ids: pl.LazyFrame) -> pl.Series:
    return ids.filter(pl.col(METER).is_duplicated()).unique().sort(METER).collect().to_series()


def _energy_units(parts: Parts[Any]) -> tuple[Unit, dict[str, Unit]]:
    """The unit that most meters' files have, and that of each other meter."""

    def of_batch(number: int) -> tuple[Unit, dict[str, Unit], pl.Series]:
        first = parts.outcomes[number].part.notes.datasets[0]
        ids = parts.table_of(number, _IDS)
        assert ids is not None
        return first.units.get("energy", KWH), dict(first.meter_units), ids.to_series()

    numbers = [number for number, outcome in parts.outcomes.items() if outcome.part.notes.datasets]
    counts = Counter[Unit]()
    for usual, others, ids in map(of_batch, numbers):
        counts.update({usual: len(ids) - len(others)})
        counts.update(others.values())
    commonest, by_meter = usual_unit(counts), dict[str, Unit]()
    if len(counts) > 1:
        for usual, others, ids in map(of_batch, numbers):
            by_meter |= (dict.fromkeys(ids, usual) if usual != commonest else {}) | others
    return commonest, by_meter
