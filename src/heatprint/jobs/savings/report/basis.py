"""What a verifier signs for: the periods, the model, what was left out or adjusted, and the uncertainty."""

import datetime as dt

from polars import col

from heatprint.core.columns import METER
from heatprint.core.models import EQUATIONS
from heatprint.core.periods import Period
from heatprint.core.wording import counted
from heatprint.jobs.savings.report.outcome import MOST_METERS
from heatprint.jobs.savings.report.view import SavingsView
from heatprint.jobs.savings.steps.adjustments import Adjustment
from heatprint.jobs.savings.steps.changes import TRAIN
from heatprint.jobs.savings.steps.checks import in_words
from heatprint.jobs.savings.steps.equation import Term, terms_of
from heatprint.jobs.savings.steps.ledger import DAYS
from heatprint.meters.baseline.report import charts, hourly, one_meter
from heatprint.meters.baseline.report.view import MeterView
from heatprint.meters.calendar import WEEKDAYS
from heatprint.reports.display import MISSING, Display, dates, percent
from heatprint.reports.document import Block, Cell, Facts, Section, Table

_ALL, _MOST_CHANGES = "All", 50
SIGNATURE = Section("Verification", [Facts([(name, "_" * 40) for name in ("Verified by", "Date", "Signature")])])


def periods(view: SavingsView) -> Section:
    first, last, trained = (
        view.result.baselines.select(col("train_start").min(), col("train_end").max(), col("train_days").sum())
        .collect(engine="streaming")
        .row(0)
    )
    noun, reporting = "meter-day" if view.is_portfolio else "day", view.result.reporting
    baseline = f"{dates(Period(first, last))}: {counted(trained, noun)} trained on" if first else "Nothing was read"
    facts: list[tuple[str, str | Cell]] = [
        ("Baseline", baseline),
        ("Reporting", f"{dates(reporting)}: {counted(view.row[DAYS], noun)} counted"),
    ]
    if view.result.fingerprint:
        facts.append(("Agreed baseline's file (SHA-256)", Cell(view.result.fingerprint, is_code=True)))
    return Section("Periods", [Facts(facts)])


def model(view: SavingsView) -> Section:
    if view.is_portfolio:
        fitted = (
            view.result.baselines.drop_nulls("train_days").sort(METER).head(MOST_METERS).collect(engine="streaming")
        )
        statistics = {"R²": "r2", "CV(RMSE)": "cv_rmse", "Bias": "nmbe", "CV(RMSE), unseen": "held_out_cv_rmse"}
        rows = [
            [
                row[METER],
                row["form"] if row["model"] in EQUATIONS else row["model"],
                Cell(f"{row['train_days']:,}", row["train_days"]),
                *(Cell(percent(row[name], 1), row[name] or 0.0) for name in statistics.values()),
            ]
            for row in fitted.iter_rows(named=True)
        ]
        return Section("The baseline models", [Table(["Meter", "Model", "Days", *statistics], rows, sortable=True)])
    baseline = next(view.result.parts.details())
    if not baseline.saved.models.fitted[0]:
        return Section("The baseline model", ["The baseline is zero."])
    meter = MeterView.of(baseline, view.display)
    blocks: list[Block] = [charts.over_time(meter)]
    if baseline.fleet.is_hourly:
        blocks.append(f"The model is {view.row['model']}, by the hour. The chart and the table show its days.")
        blocks += hourly.demand(meter)
    elif view.row["model"] == "auto":
        blocks.append(
            "The model is a smooth response to temperature, weekday and season. Over the baseline period it gives the "
            "measured total."
        )
    elif view.row["model"] in EQUATIONS:
        blocks += _equation(terms_of(baseline, 0), view.display, view.row["form"])
    else:
        blocks.append(
            f"The model is a {view.row['model']} of the analyst's choice, on temperature, weekday and season."
        )
    return Section("The baseline model", [*blocks, one_meter.errors(meter)])


def exclusions(view: SavingsView) -> Section:
    if (excluded := view.result.excluded) is None:
        return Section("Excluded periods", ["None."])
    rows = [
        (dates(Period(start, end - dt.timedelta(1))), meter or _ALL, reason or MISSING)
        for start, end, reason, meter in excluded.iter_rows()
    ]
    note = "A day or a bill that touches one of these is neither trained on nor counted."
    return Section("Excluded periods", [Table(("Period", "Meter", "Reason"), rows), note])


def adjustments(view: SavingsView) -> Section:
    energy = view.display.energy

    def stated(each: Adjustment) -> str:
        if each.basis == "training":
            return "The level at the end of the baseline period"
        if each.basis == "share":
            return f"{percent(each.amount, 1, '+')} of the model"
        return energy(each.amount, " a day" if each.basis == "day" else " over the period")

    rows = [
        (dates(each.period), each.meter or _ALL, stated(each), Cell(energy(added), added), each.reason or MISSING)
        for each, added in view.result.adjustments
    ]
    table = Table(("Period", "Meter", "Stated as", "Added to the baseline", "Reason"), rows)
    note = "They are taken as exact, and the charts' expected use includes them."
    return Section("Non-routine adjustments", [table, note] if rows else ["None."])


def changes(view: SavingsView) -> Section:
    largest = view.result.parts.scan("changes").sort(col("kwh_day").abs(), METER, "first", descending=True)
    found = largest.head(_MOST_CHANGES).sort(METER, "first", "kind").collect(engine="streaming")
    rows = [
        [
            *[row[METER]] * view.is_portfolio,
            "Baseline" if row["period"] == TRAIN else "Reporting",
            f"Use {in_words(row)}",
            Cell(view.display.energy(row["kwh_day"]), row["kwh_day"]),
        ]
        for row in found.iter_rows(named=True)
    ]
    table = Table([*["Meter"] * view.is_portfolio, "Period", "Change", "A day"], rows)
    note = "Weather and calendar do not explain these. They change the saving only where an adjustment above says so."
    return Section("Changes found in the readings", [table, note] if rows else [])


def uncertainty(view: SavingsView) -> Section:
    blocks = [
        f"The {view.level} interval allows for the way that buildings drift from year to year. It is narrower for a "
        "building that was steady in the baseline period, and does not depend on the measure. It does not cover errors "
        "of the meter itself."
    ]
    if view.is_portfolio:
        blocks.append("The total's interval also allows for drift that its meters share.")
    if view.result.compared_with:
        blocks.append(
            f"Each month's baseline is scaled by how {counted(view.result.compared_with, 'untreated meter')} ran "
            "against their own baselines (difference in differences), and the interval includes that factor's error."
        )
    correlation = "" if view.row.get("autocorrelation") is None else f" Here ρ is {view.row['autocorrelation']:.2f}."
    blocks.append(
        "ASHRAE Guideline 14's interval is ±1.26·t·CV(RMSE)·√((n/n′)·(1 + 2/n′)/m) of expected use, for n baseline and "
        f"m reporting readings, with n′ = n·(1 − ρ)/(1 + ρ) for the residuals' autocorrelation ρ.{correlation}"
    )
    return Section("Uncertainty", blocks)


def _equation(terms: list[Term], display: Display, form: str) -> list[Block]:
    """In canonical temperatures, so that it is the workbook's equation."""
    unit = display.energy_unit

    def factor(term: Term) -> str:
        return {
            "constant": "",
            "temperature": " × T",
            "heating": f" × max({term.origin:.6g} − T, 0)",
            "cooling": f" × max(T − {term.origin:.6g}, 0)",
            "driver": f" × ({term.name} − {term.origin:.6g})",
        }[term.kind]

    def figure(kwh: float) -> Cell:
        return Cell(f"{unit.from_canonical(kwh):.6g}", kwh)

    def t_statistic(term: Term) -> str | Cell:
        return MISSING if term.t_statistic is None else Cell(f"{term.t_statistic:.1f}", term.t_statistic)

    formula = " + ".join(f"{figure(term.coefficient)}{factor(term)}" for term in terms)
    rows = [(term.name, figure(term.coefficient), figure(term.error), t_statistic(term)) for term in terms]
    return [
        Facts([(f"{unit.symbol} a day ({form})", Cell(formula.replace("+ -", "− "), is_code=True))]),
        Table(("Term", "Coefficient", "Standard error", "t-statistic"), rows),
        "The standard errors allow for autocorrelation."
        + " A day's name is 1 on that day, and otherwise 0." * any(term.name in WEEKDAYS for term in terms)
        + (" T is the day's mean outdoor temperature in °C." if form != "constant" else ""),
    ]
