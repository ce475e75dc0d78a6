"""The savings of all batches together: the totals, the findings, and what only the whole can refuse."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl
from polars import col

from heatprint.core.columns import FUEL, METER, UNNAMED
from heatprint.core.errors import InputError, bad_option
from heatprint.core.findings import Finding, worst_first
from heatprint.core.periods import Period
from heatprint.core.wording import Option, Text, listed
from heatprint.jobs.savings.steps import estimates
from heatprint.jobs.savings.steps.adjustments import TRAINING, Adjustment, is_named
from heatprint.jobs.savings.steps.batch import Request
from heatprint.jobs.savings.steps.checks import CHECKS
from heatprint.jobs.savings.steps.diagnostics import refuse_without_winter
from heatprint.jobs.savings.steps.ledger import DAYS, MONTH
from heatprint.jobs.savings.steps.project import with_project
from heatprint.jobs.savings.steps.solar import refuse_if_counted_twice, refuse_unclear_use
from heatprint.jobs.savings.steps.zeros import refuse_if_doubtful
from heatprint.meters.baseline import checks as baseline_checks
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.baseline.fitting import refuse_if_idle
from heatprint.meters.checks import CODES, without_workings
from heatprint.meters.run import Origin
from heatprint.meters.screening.outcome import Screening
from heatprint.meters.training import OK
from heatprint.reports.tables import EXCEL_ROWS
from heatprint.runner.parts import Parts


@dataclass(frozen=True, eq=False)
class Portfolio:
    """Of one meter or many. A table with rows for each meter comes into memory only when it is asked for."""

    parts: Parts[Fitted]
    request: Request
    origin: Origin
    excluded: pl.DataFrame | None
    reporting: Period
    """With an open end set to the last counted day of any meter."""
    total: pl.DataFrame
    """One row, for all the meters that have a saving."""
    total_months: pl.DataFrame
    adjustments: tuple[tuple[Adjustment, float], ...]
    """Each with what it added to the baseline. [kWh]"""

    fingerprint: str | None = None
    """That of the file that the baseline was loaded from, or saved to."""

    @classmethod
    def of(cls, parts: Parts[Fitted], request: Request, origin: Origin, excluded: pl.DataFrame | None) -> Self:
        refuse_if_idle(baselines := parts.scan("baselines"), request.baseline)
        if not request.beside_solar:
            refuse_unclear_use(parts.scan("uses in doubt"))
        refuse_if_counted_twice(parts.scan("facts"))
        refuse_if_doubtful(parts.scan("facts"), request.zeros)
        refuse_without_winter(parts.scan("facts"))
        for rates in (request.price, request.carbon):
            rates.refuse_if_unclear(parts.scan(rates.option))
        last, period = parts.scan("facts").select(col("last_counted").max()).collect().item(), request.reporting
        if last is None and baselines.select((col("status") == OK).any()).collect().item():
            why = "no reading lies wholly in it and has its weather."
            raise bad_option(Option("reporting", str(period)), why, code="no_usable_data")
        adjusted = parts.scan("adjusted").group_by("number").sum().sort("number").collect()
        _refuse_idle_amendments(baselines, excluded, request.adjustments, adjusted)
        if request.comparison:
            _refuse_unfit_comparison(baselines, request.comparison.ids, parts.scan("uncompared"))
        total, size = estimates.of_portfolio(parts.scan("sums").collect()), baselines.select(pl.len()).collect().item()
        months = estimates.of_portfolio(parts.scan("monthly sums").collect(), MONTH)
        return cls(
            parts,
            request,
            origin,
            excluded,
            replace(period, last=last or period.first) if period.last == Period().last else period,
            with_project(total.with_columns(meters_lacking=size - col("meters")), months, request.project),
            months,
            tuple(zip(request.adjustments, adjusted["added"], strict=True)),
        )

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        found = [
            *CHECKS.summarise(self.facts),
            *baseline_checks.CHECKS.summarise(self.baselines),
            *self.origin.findings,
        ]
        for finding in self.untreated.findings if self.untreated else ():
            found.append(replace(finding, text=Text("Among the comparison meters: ", finding.text)))
        if odd := self.request.comparison and self.request.comparison.odd:
            why = f"Left out of the comparison, as use changed far more than that of the others: {listed(odd)}."
            found.append(Finding("odd_comparison_meters", "warning", why, odd))
        if self.request.with_equations and not self.has_workbook:
            why = "The workbook has values and no formulas, as the counted days would not fit in a sheet."
            found.append(Finding("no_formulas", "warning", why))
        return worst_first(found)

    @cached_property
    def fuels(self) -> pl.DataFrame:
        return estimates.of_portfolio(self.parts.scan("fuel sums").collect(), FUEL)

    @cached_property
    def untreated(self) -> Screening | None:
        """That of the comparison meters."""
        return Screening.of_batch(self.request.comparison.screened) if self.request.comparison else None

    @property
    def facts(self) -> pl.LazyFrame:
        """A row for each meter, in no order."""
        return self._finished(self.parts.scan("facts"))

    @property
    def baselines(self) -> pl.LazyFrame:
        return self.parts.scan("baselines")

    @cached_property
    def size(self) -> int:
        return int(self.baselines.select(pl.len()).collect().item())

    @property
    def compared_with(self) -> int:
        """The number of untreated meters."""
        return self.request.comparison.meters if self.request.comparison else 0

    @property
    def has_workbook(self) -> bool:
        return self.request.with_equations and self.total[DAYS][0] <= EXCEL_ROWS

    def table(self) -> pl.LazyFrame:
        return without_workings(self._finished(self.parts.stream("facts", METER)))

    def months(self) -> pl.LazyFrame:
        return self.parts.stream("months", METER)

    def hours(self) -> pl.LazyFrame | None:
        return self.parts.stream("hours", METER) if self.parts.having("hours") else None

    def _finished(self, facts: pl.LazyFrame) -> pl.LazyFrame:
        days = (self.reporting.last - self.reporting.first).days + 1
        codes = (col(CODES) + " " + CHECKS.codes).str.strip_chars()
        return facts.with_columns(uncounted_days=days - col(DAYS)).with_columns(codes)


def _refuse_idle_amendments(
    meters: pl.LazyFrame, excluded: pl.DataFrame | None, adjustments: tuple[Adjustment, ...], effects: pl.DataFrame
) -> None:
    """One that touches nothing has a mistake in it."""
    of_exclusions = [] if excluded is None else excluded[METER].drop_nulls().unique(maintain_order=True).to_list()
    named = {"exclude": of_exclusions, "adjust": [each.meter for each in adjustments if each.meter is not None]}
    for option, names in named.items():
        found = meters.select(is_named(name).any().alias(str(at)) for at, name in enumerate(names)).collect()
        if unknown := [name for name, column in zip(names, found, strict=True) if not column[0]]:
            why = f"there is no meter or site {listed(unknown)}. Inspect the readings to list their meters."
            raise InputError(Option(option), ": ", why, code="bad_option", subjects=unknown)
    for each, (count, days) in zip(adjustments, effects.select("meters", "days").rows(), strict=True):
        if each.basis == TRAINING and not days:
            why = "no step or drift was found in the baseline period. If you know of one, train on the time after it, "
            raise bad_option(Option("adjust", TRAINING), why, "or state its amount.")
        if not days:
            raise bad_option(Option("adjust", str(each.period)), "no counted day of the reporting period lies in it.")
        if each.meter and count > 1 and each.basis in ("total", "day"):
            why = f'"{each.meter}" has {count} meters, and each would gain the whole amount. Name one of them.'
            raise bad_option("adjust", why, code="ambiguous")


def _refuse_unfit_comparison(meters: pl.LazyFrame, untreated: tuple[str, ...], uncompared: pl.LazyFrame) -> None:
    both = meters.filter(col(METER).is_in(untreated), col(METER) != UNNAMED).select(METER).sort(METER).collect()[METER]
    if len(both):
        why = f'"{both[0]}" is also one of the treated meters. Take it out of one file.'
        raise InputError(Option("comparison"), ": ", why, code="bad_option", subjects=both)
    for fuel, month in uncompared.sort(MONTH, pl.all().exclude(MONTH)).head(1).collect().rows():
        why = f"no {fuel or 'such'} meter has both a baseline and readings for {month:%B %Y}. Add some, or shorten "
        raise bad_option("comparison", Text(why, Option("reporting"), "."), code="no_usable_data")
