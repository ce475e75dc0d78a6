"""Reading everything that a job on meters takes."""

import datetime as dt
from collections import ChainMap
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from heatprint.api.options import Source, Sources
from heatprint.core.columns import END, METER, START, TIMESTAMP, UNNAMED
from heatprint.core.drivers import Driver
from heatprint.core.errors import InputError
from heatprint.core.findings import Finding
from heatprint.meters.inputs import MeterData
from heatprint.present.display import Display, Units
from heatprint.readers import (
    Dataset,
    ReadOptions,
    check_columns_read,
    download_weather,
    read_calendar,
    read_drivers,
    read_meter_list,
    read_meters,
    read_meters_by_kind,
    read_weather,
    square_metres,
)


@dataclass(frozen=True)
class MeterInputs:
    data: MeterData
    normal_weather: pl.DataFrame | None
    display: Display
    findings: tuple[Finding, ...]
    sources: tuple[str, ...]
    """The names of the files."""
    comparison: pl.DataFrame | None
    bills: pl.DataFrame | None
    """Those that came `mixed` with readings."""


def read_meter_inputs(
    readings: Sources,
    options: ReadOptions,
    drivers: tuple[Driver, ...],
    *,
    weather: Sources | None,
    location: str | None,
    normal_weather: Source | None = None,
    meters: Source | None = None,
    calendar: Source | None,
    driver_table: Source | None,
    holidays: str | None,
    area: float | str | None = None,
    units: Units | None,
    comparison: Sources | None = None,
    mixed: bool = False,
    hourly: bool = False,
) -> MeterInputs:
    """Read each source that was given. Every `--column` must have found its column in one of them."""
    if weather is not None and location is not None:
        raise InputError("--weather and --location both give the weather. Keep one.")
    if driver_table is not None and not drivers:
        raise InputError("--drivers: name the columns to use from it, with --driver COLUMN for each.")
    floor_area = None if area is None else square_metres(area)
    amounts = tuple(driver.name for driver in drivers if driver.is_amount)
    options = replace(options, drivers=tuple(driver.name for driver in drivers), amounts=amounts, by_hour=hourly)

    def read(reader: Any, source: Sources | None) -> Dataset | None:
        return None if source is None else reader(source, options)

    of_meters = replace(options, weather_elsewhere=weather is not None or location is not None)
    main, *bills = read_meters_by_kind(readings, of_meters) if mixed else [read_meters(readings, of_meters)]
    if bills and all(UNNAMED in each.table[METER] for each in (main, *bills)):
        raise InputError(f"Neither {main.name} nor {bills[0].name} names its meter. Give one a meter_id column.")
    others = {
        "weather": read(read_weather, weather)
        if location is None
        else download_weather(location, *_dates(main, *bills), options),
        "meters": read(read_meter_list, meters),
        "calendar": read(read_calendar, calendar),
        "driver_table": read(read_drivers, driver_table),
        "normal_weather": read(read_weather, normal_weather),
        "comparison": None if comparison is None else read_meters(comparison, of_meters),
    }
    datasets = [main, *bills, *filter(None, others.values())]
    check_columns_read(datasets, options)

    tables: dict[str, Any] = {name: dataset and dataset.table for name, dataset in others.items()}
    normal, untreated = tables.pop("normal_weather"), tables.pop("comparison")
    return MeterInputs(
        MeterData(
            main.table,
            drivers=drivers,
            holidays=holidays,
            timezone=options.timezone,
            area=floor_area,
            hourly=hourly,
            **tables,
        ),
        normal,
        Display.of(ChainMap(*(dict(dataset.units) for dataset in datasets)), main.meter_units, units),
        tuple(finding for dataset in datasets for finding in dataset.findings),
        tuple(dict.fromkeys(dataset.name for dataset in datasets)),
        untreated,
        bills[0].table if bills else None,
    )


def _dates(*readings: Dataset) -> tuple[dt.date, dt.date]:
    columns = (
        each.table[name] for each in readings for name in ((START, END) if each.kind == "bills" else (TIMESTAMP,))
    )
    days = pl.concat(column.cast(pl.Date).unique() for column in columns).drop_nulls().sort()
    return days[0], days[-1]
