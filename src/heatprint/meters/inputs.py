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
    own_weather_first: bool = False
    """Whether `weather` only fills in where the readings hold none, as a forecast does."""

    @property
    def is_bills(self) -> bool:
        return START in self.readings.columns
