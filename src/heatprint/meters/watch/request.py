"""What a run is asked to do, with what its readers of files need of the store."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from heatprint.meters.prices import Rates
from heatprint.meters.watch.plan import Plan


@dataclass(frozen=True)
class Request:
    plan: Plan
    price: Rates
    today: dt.date | None
    rebuild: bool
    changeable: Mapping[str, Any]
    """The options that the store is to remember, beside those that it holds later runs to."""
    tables: Mapping[str, pl.DataFrame]
    """The calendar and the list of meters that it remembers."""
    known: pl.DataFrame
    """Each of its meters' step and last reading."""
