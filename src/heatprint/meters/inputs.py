"""What a job on meters is given."""

from dataclasses import dataclass

import polars as pl

from heatprint.core.columns import START
from heatprint.core.drivers import Driver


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
    holidays: str | None = None
    timezone: str | None = None
    area: float | None = None
    """For meters whose floor area `meters` does not give. [m²]"""
    excluded: pl.DataFrame | None = None
    """Periods, laid out like a calendar, whose readings are not to be used."""
    hourly: bool = False
    is_part: bool = False
    """Whether these meters are one batch of more."""
    lenient: bool = False
    """Whether to go on where nothing can be done for any of them, as that may not hold for the other batches."""
    own_weather_first: bool = False
    """Whether `weather` only fills in where the readings hold none, as a forecast does."""

    @property
    def is_bills(self) -> bool:
        return START in self.readings.columns
