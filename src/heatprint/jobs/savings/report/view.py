"""A savings result as one subject to speak of: a lone meter, or the portfolio."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import polars as pl

from heatprint.core.columns import FUEL, METER, UNNAMED, with_interval
from heatprint.jobs.savings.steps.estimates import AT_LATEST_LEVEL, AT_MEAN_LEVEL, SAVINGS
from heatprint.jobs.savings.steps.portfolio import Portfolio
from heatprint.reports.display import Display, between

_WHOLE_MONEY = 100  # From here on, an amount is shown without its cents.


@dataclass(frozen=True)
class SavingsView:
    result: Portfolio
    row: Mapping[str, Any]
    months: pl.DataFrame
    display: Display

    @classmethod
    def of(cls, result: Portfolio) -> Self:
        display = result.origin.display
        if result.size > 1:
            return cls(result, result.total.row(0, named=True), result.total_months, display)
        row = result.total.row(0, named=True) | result.facts.collect().row(0, named=True)
        return cls(result, row, result.months().collect(), display.for_meter(row[METER], row[FUEL]))

    @property
    def is_portfolio(self) -> bool:
        return self.result.size > 1

    @property
    def has_saving(self) -> bool:
        return not self.months.is_empty()

    @property
    def title(self) -> str:
        if name := self.result.request.project.name:
            return f"Energy savings of {name}"
        if self.is_portfolio:
            return f"Energy savings of {self.result.size:,} meters"
        return "Energy savings" if self.row[METER] == UNNAMED else f"Energy savings of {self.row[METER]}"

    @cached_property
    def levels(self) -> tuple[float, float] | None:
        """The saving against training's mean level and against its latest, if those differ. [kWh]"""
        both = (pl.coalesce(name, SAVINGS).sum() for name in (AT_MEAN_LEVEL, AT_LATEST_LEVEL))
        mean, latest = self.result.facts.select(both).collect(engine="streaming").row(0)
        return None if mean == latest else (mean, latest)

    def money(self, amount: float, per: str = "") -> str:
        """With the currency, if one was named: a sign before the amount, or a code after it."""
        currency = self.result.request.project.currency or ""
        figure = f"{abs(amount):.4g}" if per else f"{abs(amount):,.{0 if abs(amount) >= _WHOLE_MONEY else 2}f}"
        written = f"{figure} {currency}".strip() if currency.isalpha() else f"{currency}{figure}"
        return f"{'−' * (amount < 0)}{written}{per}"

    @property
    def level(self) -> str:
        return f"{100 * self.result.request.baseline.confidence:g}%"


def interval(row: Mapping[str, Any], name: str, show: Callable[[float], str]) -> str:
    _, lower, upper = with_interval(name)
    return between(show(row[lower]), show(row[upper]))


def fuel_name(fuel: str | None) -> str:
    return fuel.replace("_", " ") if fuel else "other energy"
