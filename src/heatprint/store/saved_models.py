"""What is kept of fitted baselines. `model_file` writes and reads it, and is imported only then."""

from dataclasses import dataclass

import polars as pl

from heatprint.core.drivers import Driver
from heatprint.core.periods import Period
from heatprint.models.baselines import Baselines


@dataclass(frozen=True)
class SavedBaselines:
    """Models, with everything that gave their inputs a meaning."""

    roster: pl.DataFrame
    """A row for each model: `meter_id`, and what else was known of the meter."""
    models: Baselines
    weather: bool
    drivers: tuple[Driver, ...]
    kinds_of_day: tuple[str, ...]
    holidays: str | None
    calendar: pl.DataFrame | None
    train: Period
    trimmed: bool
    by_hour: tuple[str, ...] = ()
