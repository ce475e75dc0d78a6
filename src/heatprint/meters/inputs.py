"""What a job on meters is given: first as the user's sources, then as one batch's canonical tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from heatprint.core.columns import START
from heatprint.core.drivers import Driver
from heatprint.core.errors import InputError
from heatprint.core.options import Names, Source, Sources, check_choice, paths_in
from heatprint.core.units import KWH, Unit
from heatprint.core.wording import Option
from heatprint.meters.screening.keep import Keep
from heatprint.meters.zeros import ZeroAnswers
from heatprint.readers.dataset import Anywhere, ReadOptions, only_here
from heatprint.reports.display import Units

# Questions that hold for a run if they hold for any of its batches.
SEVERAL_METERS, HOURLY_READINGS = "there are several meters", "a meter has hourly readings"

BillsAmongReadings = Literal["apart", "together", "never"]
"""Whether a job's step takes an input's bills after its readings, with them, or not at all."""


@dataclass(frozen=True, kw_only=True)
class MeterSources:
    """The options that say what to read, and how."""

    readings: Sources
    options: ReadOptions
    weather: Sources | None = None
    location: str | None = None
    meters: Source | None = None
    calendar: Source | None = None
    drivers: tuple[Driver, ...] = ()
    driver_table: Source | None = None
    normal_weather: Source | None = None
    exclusions: Source | None = None
    comparison: Sources | None = None
    holidays: str | None = None
    area: float | str | None = None
    units: Units | None = None
    keep: Names = ()
    zeros: Names = ()
    hourly: bool = False
    bills: BillsAmongReadings = "apart"

    def __post_init__(self) -> None:
        check_choice("units", self.units, (None, *get_args(Units)))
        if self.weather is not None and self.location is not None:
            both = Option("weather"), " and ", Option("location"), " both give the weather. Keep one."
            raise InputError(*both, code="bad_option")

    @property
    def paths(self) -> list[Path]:
        """The files and folders that are read."""
        tables = self.meters, self.calendar, self.driver_table, self.normal_weather, self.exclusions
        return paths_in(self.readings, self.weather, self.comparison, *tables)


@dataclass(frozen=True)
class MeterData:
    """Canonical tables, and what the user said of them."""

    readings: pl.DataFrame
    """Readings or bills."""
    weather: pl.DataFrame | None = None
    meters: pl.DataFrame | None = None
    calendar: pl.DataFrame | None = None
    driver_table: pl.DataFrame | None = None
    drivers: tuple[Driver, ...] = ()
    normal_weather: pl.DataFrame | None = None
    holidays: str | None = None
    timezone: str | None = None
    area: float | None = None
    """For meters whose floor area `meters` does not give. [m²]"""
    excluded: pl.DataFrame | None = None
    """Periods, laid out like a calendar, whose readings are not to be used."""
    keep: Keep = field(default_factory=Keep)
    zeros: ZeroAnswers = field(default_factory=ZeroAnswers)
    energy_unit: Unit = KWH
    meter_units: Mapping[str, Unit] = field(default_factory=dict)
    """The unit that the files have, and that of each meter which has another."""
    hourly: bool = False
    own_weather_first: bool = False
    """Whether `weather` only fills in where the readings hold none, as a forecast does."""
    anywhere: Anywhere = field(default=only_here, compare=False)
    """Whether something holds for any meter of the run, given whether it does for these."""

    @property
    def is_bills(self) -> bool:
        return START in self.readings.columns
