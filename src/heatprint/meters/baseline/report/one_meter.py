"""The summary and the report of a single meter."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from heatprint.core.columns import AREA, ENERGY, METER, UNNAMED
from heatprint.core.findings import Finding
from heatprint.core.models import EQUATIONS, SIGNATURES
from heatprint.core.wording import counted
from heatprint.meters.baseline.columns import DAILY_LIMIT, GUIDELINE, driver_columns
from heatprint.meters.baseline.report import charts, hourly
from heatprint.meters.baseline.report.conclusion import conclusion
from heatprint.meters.baseline.report.view import MeterView
from heatprint.meters.normal_year import NORMAL
from heatprint.reports.display import MISSING, day, number, percent
from heatprint.reports.document import Block, Cell, Document, Facts, Findings, Section, Table, cautions, listed_findings

_ROUND_STEPS, _MOST_STEPS = (1, 2, 5, 10, 20, 50), 9  # Between the temperatures of the look-up table.
_ROUNDING = 1e-9
_FORMS = {
    "constant": "the same use in any weather",
    "2p": "a straight line",
    "3ph": "a base load and heating",
    "3pc": "a base load and cooling",
    "4p": "two slopes that meet",
    "5p": "a base load, heating and cooling",
}


def summary(meter: MeterView, findings: Sequence[Finding], account: Section) -> Document:
    sections = []
    if meter.is_fitted:
        sections = [
            Section(f"Change-point reading ({meter.row['form']})", [_coefficients(meter)]),
            Section("Fit", [Facts([*_training(meter), *_totals(meter)]), errors(meter)]),
            Section("Hour by hour", hourly.demand(meter)),
        ]
    return Document(_title(meter), conclusion(meter), [*sections, account, listed_findings(findings)])


def report(meter: MeterView, findings: Sequence[Finding], account: Section, subtitle: str) -> Document:
    sections, notes = [cautions(findings)], [finding for finding in findings if finding.severity == "info"]
    quality: list[Block] = [Findings(notes) if notes else "Nothing else had to be mended or set aside."]
    if meter.is_fitted:
        measured = meter.spans[ENERGY].count() > 0  # A loaded model may be given the weather alone.
        residuals = [charts.residuals(meter)] if measured else []
        sections += [
            Section("Measured against expected", [charts.over_time(meter), *residuals]),
            Section("Hour by hour", [*hourly.demand(meter), *hourly.charts(meter)]),
            Section(
                "How use depends on the weather" if meter.terms.weather else "What use depends on",
                _reading(meter),
            ),
            Section("Totals", [Facts(_totals(meter)), *_rolling(meter)]),
            Section("How well it fits", [Facts(_training(meter)), errors(meter), _how_scored(meter)]),
        ]
        if measured:
            quality.insert(0, charts.coverage(meter))
    return Document(_title(meter), conclusion(meter), [*sections, account, Section("Data quality", quality)], subtitle)


def _title(meter: MeterView) -> str:
    return "Energy baseline" if meter.row[METER] == UNNAMED else f"Energy baseline of {meter.row[METER]}"


def _reading(meter: MeterView) -> list[Block]:
    form = meter.row["form"]
    role = (
        f"Expected use above comes from a fuller model ({meter.row['model']}) that also knows the day of the week. "
        f"This simpler reading of the same data ({form}: {_FORMS[form]}) is the one to interpret."
        if meter.row["model"] not in EQUATIONS
        else f"The model is {form}: {_FORMS[form]}."
    )
    if not meter.terms.weather:
        simple = "A simpler reading than the model's own, with one slope for each driver:"
        return [simple, _coefficients(meter)] if meter.row["model"] not in EQUATIONS else [_coefficients(meter)]
    return [
        charts.signature(meter),
        role,
        _coefficients(meter),
        "Its use on an average day, by mean outdoor temperature:",
        _lookup(meter),
    ]


def _coefficients(meter: MeterView) -> Table:
    row, display = meter.row, meter.display
    one_point, terms = row["form"] == "4p", meter.terms
    base = "Lowest use in training weather" if row["form"] == "2p" else "Base load"

    def daily(kwh: float) -> str:
        return display.energy(kwh, " a day")

    lines: list[tuple[str, str, Callable[[float], str]]] = [
        (f"{base}, with drivers at their means" if terms.drivers else base, "base_kwh_day", daily),
        ("Change point" if one_point else "Heating balance point", "heating_point_c", display.temperature),
        (
            "Slope below it, per degree colder" if one_point else "Heating slope",
            "heating_slope_kwh_day_k",
            display.slope,
        ),
        *([] if one_point else [("Cooling balance point", "cooling_point_c", display.temperature)]),
        (
            "Slope above it, per degree warmer" if one_point else "Cooling slope",
            "cooling_slope_kwh_day_k",
            display.slope,
        ),
        ("Slope a", "slope_kwh_day_k", display.slope),
        *([(f"Use b at {display.temperature(0)}", "intercept_kwh_day", daily)] if row["form"] == "2p" else []),
        ("a per floor area", "a_mj_m2_day_k", lambda value: f"{number(value)} MJ/(m²·°C·day)"),
        ("b per floor area", "b_mj_m2_day", lambda value: f"{number(value)} MJ/(m²·day)"),
    ]
    labels = [f"Each unit of {driver.name}" + ("" if driver.is_amount else ", a day") for driver in terms.drivers]
    labels += [f'A "{kind}" day, against others' for kind in terms.kinds_of_day]
    lines += [
        (label, name, display.energy)
        for label, name in zip(labels, driver_columns(terms.drivers, terms.kinds_of_day), strict=True)
    ]
    rows = [
        (label, *((MISSING, "The readings do not show one") if meter.is_unseen(name) else meter.estimate(name, show)))
        for label, name, show in lines
        if row.get(name) is not None
    ]
    return Table(("", "Estimate", f"{meter.level} interval"), rows)


def _lookup(meter: MeterView) -> Table:
    """Use at round temperatures within those trained on."""
    unit, energy = meter.display.temperature_unit, meter.display.energy_unit
    ends = unit.from_canonical(meter.fitted.signature()[0][[0, -1]])
    step = next(step for step in _ROUND_STEPS if ends[1] - ends[0] < _MOST_STEPS * step)
    marks = np.arange(np.ceil(ends[0] / step), ends[1] / step + _ROUNDING) * step
    use = energy.from_canonical(meter.fitted.signature(unit.to_canonical(marks))[1])
    header = [f"{mark:z.0f} {unit.symbol}".replace("-", "−") for mark in marks]
    return Table(["Outdoors", *header], [[f"{energy.symbol} a day", *(Cell(number(value), value) for value in use)]])


def _training(meter: MeterView) -> list[tuple[str, str]]:
    row = meter.row
    period = f"{counted(row['train_readings'], meter.noun)}, {day(row['train_start'])} to {day(row['train_end'])}"
    size = f", with {row['parameters']:.0f} parameters in effect" if row["model"] in SIGNATURES else ""
    return [("Model", row["model"] + size), ("Trained on", period)]


def _totals(meter: MeterView) -> list[tuple[str, str]]:
    row, display = meter.row, meter.display
    totals = [("Mean use in training", display.energy(row["mean_kwh_day"], " a day"))]
    if row.get(NORMAL) is not None:
        totals.append(("Normalised annual use", "{} ({})".format(*meter.estimate(NORMAL, display.energy))))
    if row[AREA] and (annual := row.get(NORMAL) or row["annual_kwh"]):
        totals.append(("A year, per floor area", display.intensity(annual / row[AREA])))
    if row["reporting_kwh"] is not None:
        measured, expected = display.energy(row["reporting_kwh"]), display.energy(row["reporting_predicted_kwh"])
        totals.append(
            (
                "Reporting period",
                f"{measured} measured and {expected} expected, over {counted(row['reporting_days'], 'day')}",
            )
        )
    if row["has_chosen_period"] and row["bin_estimate_kwh"] is not None and meter.spans["reporting"].any():
        binned = f"{display.energy(row['bin_estimate_kwh'])} over {counted(row['bin_days'], 'reporting day')}"
        totals.append(("By temperature bins", binned))
    return totals


def _rolling(meter: MeterView) -> list[Block]:
    windows = meter.fitted.rolling()
    return [charts.rolling(meter, windows)] if windows is not None and windows.height > 1 else []


def errors(meter: MeterView) -> Table:
    """A model that is no equation can fit a few bills exactly, so its figures in training are left out."""
    row, is_equation = meter.row, meter.row["model"] in EQUATIONS

    def line(label: str, name: str, limits: Mapping[str, float] = {}) -> tuple[str, Cell, str]:
        verdicts = (
            f"{'within' if row[name] <= limit else 'OUTSIDE'} {percent(limit)} ({source})"
            for source, limit in limits.items()
            if row[name] is not None
        )
        return label, Cell(percent(row[name], 1), row[name] or 0.0), "; ".join(verdicts)

    guideline, unseen = {GUIDELINE: row["guideline_14_limit"]}, f"on unseen {meter.noun}s"
    limits = ({} if meter.trained_on_bills else {"the usual daily limit": DAILY_LIMIT}) | (
        {} if is_equation else guideline
    )
    rows = [line(f"CV(RMSE) {unseen}", "held_out_cv_rmse", limits), line(f"Bias {unseen}", "held_out_nmbe")]
    if meter.trained_on_bills and not is_equation:
        rows.append(line(f"R² {unseen}", "held_out_r2"))
    else:
        rows += [line("CV(RMSE) of unseen blocks' totals", "monthly_cv_rmse")] * (not meter.trained_on_bills)
        rows += [
            line("CV(RMSE) in training, by n − p", "cv_rmse", guideline if is_equation else {}),
            line("CV(RMSE) in training, by n − 1", "cv_rmse_n1"),
            line("Bias (NMBE) in training", "nmbe"),
            line("R² in training", "r2"),
        ]
    return Table(("", "Value", "Limit"), rows)


def _how_scored(meter: MeterView) -> str:
    blocks = "each bill" if meter.trained_on_bills else "each block of up to four weeks"
    return (
        f"CV(RMSE) is the typical error as a part of mean use. For the unseen figures, {blocks} was predicted by a "
        "fit that left it out. Errors grow after training as a building drifts, and the interval widens to match."
    )
