"""What `heatprint.savings` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from heatprint.core.columns import METER, SITE
from heatprint.core.findings import Finding
from heatprint.jobs.savings import report
from heatprint.jobs.savings.steps.portfolio import Portfolio
from heatprint.reports.document import Document
from heatprint.reports.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class SavingsResult(Result):
    """The savings of one meter or a portfolio. A table of meters comes into memory when it is first asked for."""

    total: pl.DataFrame
    """One row, for all the meters that have a saving."""
    total_months: pl.DataFrame
    """The same for each calendar month."""
    findings: tuple[Finding, ...]
    confidence: float
    """How often an interval should hold the truth."""
    _found: Portfolio

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each meter, in order of id."""
        return self._found.table().sort(METER).collect()

    @cached_property
    def months(self) -> pl.DataFrame:
        """A row for each meter and calendar month."""
        return self._found.parts.collect("months", METER)

    @cached_property
    def hours(self) -> pl.DataFrame | None:
        """At hourly resolution, the mean saving of each meter by type of day and hour. Otherwise None."""
        return None if self._found.hours() is None else self._found.parts.collect("hours", METER)

    @property
    def fuels(self) -> pl.DataFrame:
        """The total of each fuel."""
        return self._found.fuels

    @cached_property
    def balance(self) -> pl.DataFrame:
        """For each site that generates, the expected and measured energy of each flow. [kWh]"""
        return self._found.parts.collect("balance", SITE)

    @cached_property
    def changes(self) -> pl.DataFrame:
        """A row for each step, passing event or drift that was found in either period."""
        return self._found.parts.collect("changes", METER)

    @property
    def fingerprint(self) -> str | None:
        """The SHA-256 of the baseline's file, if one was saved or loaded."""
        return self._found.fingerprint

    @cached_property
    def set_aside(self) -> pl.DataFrame:
        """The energy that each meter had set aside, by reason, with the dates of what screening found. [kWh]"""
        return self._found.origin.screening.table()

    def _summary(self) -> Document:
        return report.summary(self._found)

    def _report(self) -> Document:
        return report.report(self._found)

    def _content(self) -> dict[str, Any]:
        return {
            "confidence": self.confidence,
            "total": self.total.row(0, named=True),
            "currency": self._found.request.project.currency,
            "fingerprint": self.fingerprint,
            "fuels": self.fuels,
            "balance": self._found.parts.stream("balance", SITE),
            "changes": self._found.parts.stream("changes", METER),
            "energy": self._found.origin.screening.content(),
            "meters": self._found.table(),
            "months": self._found.months(),
        }
