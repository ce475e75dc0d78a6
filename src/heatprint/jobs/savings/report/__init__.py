"""The summary of `savings`, and its report to sign."""

from polars import col

from heatprint.jobs.savings.report import basis, outcome, project
from heatprint.jobs.savings.report.view import SavingsView
from heatprint.jobs.savings.steps.portfolio import Portfolio
from heatprint.meters.screening.report import accounted
from heatprint.reports.distributions import across_meters
from heatprint.reports.document import Document, Section, cautions, listed_findings, remarks

_METERS_IN_SUMMARY, _LEAST_SAVED = 10, 100


def summary(portfolio: Portfolio) -> Document:
    view, sections = SavingsView.of(portfolio), []
    if view.has_saving:
        sections = [
            outcome.totals(view),
            project.claim_and_payback(view),
            outcome.fuels(view),
            outcome.balance(view),
            outcome.time_of_day(view),
            outcome.meters(view, _METERS_IN_SUMMARY),
            project.factors(view),
        ]
    return Document(
        view.title,
        outcome.conclusion(view),
        [*sections, *_accounts(view, in_full=False), listed_findings(portfolio.findings)],
    )


def report(portfolio: Portfolio) -> Document:
    view = SavingsView.of(portfolio)
    sections = [project.described(view), cautions(portfolio.findings)]
    if view.has_saving:
        sections += [
            outcome.totals(view),
            project.claim_and_payback(view),
            outcome.fuels(view),
            outcome.balance(view),
            outcome.months(view),
            outcome.time_of_day(view),
            across_meters(portfolio.facts, {"savings": ("Saving", col("savings_fraction"))}),
            outcome.meters(view, outcome.MOST_METERS),
            outcome.meters(view, _LEAST_SAVED, least_first=True),
            basis.periods(view),
            basis.model(view),
            basis.exclusions(view),
            basis.adjustments(view),
            basis.changes(view),
            project.factors(view),
            basis.uncertainty(view),
            *_accounts(view, in_full=True),
            remarks(portfolio.findings, "Data quality"),
            basis.SIGNATURE,
        ]
    else:
        sections += _accounts(view, in_full=True)
    subtitle = f"Avoided energy of the whole facility (IPMVP Option C), from {portfolio.origin.credit}."
    return Document(view.title, outcome.conclusion(view), sections, subtitle)


def _accounts(view: SavingsView, *, in_full: bool) -> list[Section]:
    sections = [accounted(view.result.origin.screening, view.display, in_full=in_full)]
    if untreated := view.result.untreated:
        sections.append(accounted(untreated, view.display, in_full=in_full, title="Energy of the comparison meters"))
    return sections
