"""One meter of a baseline result, ready to be put into words and charts."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import polars as pl

from heatprint.core.columns import FUEL, METER, with_interval
from heatprint.meters.assembly import Terms
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.training import OK
from heatprint.reports.display import Display, between


@dataclass(frozen=True)
class MeterView:
    fitted: Fitted
    """Of this meter alone."""
    row: Mapping[str, Any]
    """Its row of the result table."""
    display: Display

    @classmethod
    def of(cls, fitted: Fitted, display: Display) -> Self:
        row = fitted.facts.row(0, named=True)
        return cls(fitted, row, display.for_meter(row[METER], row[FUEL]))

    @cached_property
    def spans(self) -> pl.DataFrame:
        return self.fitted.spans()

    @property
    def terms(self) -> Terms:
        return self.fitted.saved.terms

    @property
    def is_fitted(self) -> bool:
        return bool(self.row["status"] == OK)

    @property
    def trained_on_bills(self) -> bool:
        return bool(self.row["train_days"] > self.row["train_readings"])

    @property
    def noun(self) -> str:
        """What a span of the training data is."""
        return "bill" if self.trained_on_bills else "day"

    @property
    def level(self) -> str:
        return f"{100 * self.fitted.confidence:g}%"

    def is_unseen(self, name: str) -> bool:
        """Whether a column is a change point that only the form which was asked for has."""
        signature = self.fitted.saved.models.signatures[0]
        return name.endswith("_point_c") and math.isinf(signature[name.removesuffix("_c") + "_error"])

    def estimate(self, name: str, show: Callable[[float], str]) -> tuple[str, str]:
        """An estimate and its interval, as text."""
        value, lower, upper = (show(self.row[column]) for column in with_interval(name))
        return value, between(lower, upper)
