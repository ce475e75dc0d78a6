"""The savings of one batch of meters."""

from dataclasses import dataclass, replace

import polars as pl
from polars import col

from heatprint.core.columns import FLOW, FUEL, METER, SITE, with_interval
from heatprint.core.errors import InputError, bad_option
from heatprint.core.findings import Finding
from heatprint.core.periods import Period
from heatprint.jobs.savings.steps import changes, estimates, solar
from heatprint.jobs.savings.steps.adjustments import TO_LATEST, TRAINING, Adjustment, adjust
from heatprint.jobs.savings.steps.balance import balance_of
from heatprint.jobs.savings.steps.by_hour import savings_by_hour
from heatprint.jobs.savings.steps.checks import NOT_REPORTED
from heatprint.jobs.savings.steps.comparison import Comparison
from heatprint.jobs.savings.steps.diagnostics import diagnose, unseen_days
from heatprint.jobs.savings.steps.equation import daily_inputs, equations_of
from heatprint.jobs.savings.steps.estimates import NORMALISED, SAVINGS, around
from heatprint.jobs.savings.steps.latest_level import LatestLevel
from heatprint.jobs.savings.steps.ledger import (
    DAYS,
    INDEX,
    MODELLED,
    MONTH,
    PREDICTED,
    by_day,
    by_span,
    last_counted,
    ledger_of,
    sums_of,
)
from heatprint.jobs.savings.steps.normalised import normalised_savings
from heatprint.jobs.savings.steps.project import Project
from heatprint.jobs.savings.steps.sites import coverage_of
from heatprint.jobs.savings.steps.zeros import DOUBTFUL_ZEROS, ZERO_DAYS, ZERO_KWH, doubtful_zeros
from heatprint.meters.baseline import fitting
from heatprint.meters.baseline.fitted import Fitted, MeterModels
from heatprint.meters.baseline.fitting import fit_baselines, refuse_if_idle
from heatprint.meters.checks import CODES
from heatprint.meters.flows import restating_meters
from heatprint.meters.inputs import MeterData
from heatprint.meters.normal_year import normal_year
from heatprint.meters.prices import Rates
from heatprint.meters.screening.account import ASIDE, IN_FILE, USED, with_meters_left_out
from heatprint.meters.screening.outcome import Screening
from heatprint.meters.training import OK, ZERO_BASELINE
from heatprint.meters.zeros import ZeroAnswers
from heatprint.models.layout import sum_by_meter
from heatprint.runner.parts import Part
lazy from heatprint.meters.baseline.saved import as_rows

_IDENTITY = (METER, SITE, FUEL, FLOW, "model", "status")
_STATISTICS = ("form", "train_days", "mean_kwh_day", "r2", "cv_rmse", "nmbe", "held_out_cv_rmse")


@dataclass(frozen=True)
class Request:
    baseline: fitting.Request
    reporting: Period
    adjustments: tuple[Adjustment, ...]
    price: Rates
    carbon: Rates
    project: Project
    zeros: ZeroAnswers
    beside_solar: str | None
    comparison: Comparison | None = None
    with_equations: bool = False
    """Whether a workbook is to hold each meter's equation and days."""
    with_models: bool = False
    """Whether the models are to be saved."""


def comparison_of(data: MeterData, request: Request) -> Comparison:
    """Of the untreated meters, which need not be in the list of meters."""
    is_listed = data.meters is not None and data.meters[METER].is_in(data.readings[METER].unique().implode()).any()
    data, fit = replace(data, meters=data.meters if is_listed else None, normal_weather=None), request.baseline
    if saved := fit.saved:
        fit = replace(fit, saved=None, model=saved.models.name, train=saved.train)
        data = replace(
            data, holidays=saved.holidays, calendar=saved.calendar if data.calendar is None else data.calendar
        )
    untreated, _ = _counted(fit_baselines(data, fit))
    try:
        Screening.of_batch(untreated.screened).refuse_if_unclear()
        refuse_if_idle(untreated.facts.lazy(), fit)
    except InputError as error:
        raise bad_option("comparison", "these meters give no baseline. ", error.text, code=error.code) from None
    return Comparison.of(untreated.only(untreated.facts.filter(status=OK)[METER]))


def save_batch(request: Request, data: MeterData) -> Part[Fitted]:
    """The tables that `Portfolio` puts together. One meter's adjusted baseline is kept for the report."""
    data = solar.with_use_as(data, request.beside_solar) if request.beside_solar else data
    of_all = fit_baselines(replace(data, normal_weather=None), request.baseline)
    (baseline, on_flows), balance = _counted(of_all), balance_of(of_all)
    roster, uncompared = baseline.saved.roster, None
    in_training, to_latest = changes.training_changes(baseline, is_frozen=request.baseline.saved is not None)
    latest = LatestLevel.of(baseline, to_latest, with_drift=any(each.basis == TRAINING for each in request.adjustments))
    ledger = ledger_of(baseline).with_columns(pl.Series(TO_LATEST, by_day(baseline, latest.gain)))
    ledger, adjusted = adjust(ledger, roster, request.adjustments)
    if comparison := request.comparison and request.comparison.for_meters(roster, data.anywhere):
        ledger, uncompared = comparison.correct(ledger)
    added = by_span(baseline, ledger[PREDICTED] - ledger[MODELLED])
    found = changes.all_changes(baseline, in_training, added)
    steps, listed_changes = changes.by_meter(found, roster[METER])
    is_at_latest = sum_by_meter(by_span(baseline, ledger[TO_LATEST]) != 0, baseline.fleet.span_offsets) == 0

    prices, priced = solar.prices_of(request.price, data, of_all.saved.roster, roster[METER], balance)
    factors, factored = request.carbon.of(data, roster)
    meters = roster.select(METER, SITE, FUEL, FLOW, pl.int_range(pl.len()).alias(INDEX), prices, factors)
    months, sums = (
        (comparison.with_error(rows) if comparison else rows).join(meters, on=INDEX, maintain_order="left")
        for rows in sums_of(ledger, latest.scores(is_at_latest), baseline.confidence)
    )
    avoided = meters.join(estimates.by_meter(sums, INDEX), on=INDEX, how="left", maintain_order="left").drop(INDEX)
    levels, zeros = latest.both_savings(avoided[SAVINGS], is_at_latest), doubtful_zeros(baseline, data.zeros)
    parts = [avoided, baseline.facts.select("model", "status", *_STATISTICS), diagnose(baseline), steps, levels]
    parts.append(zeros.select(ZERO_DAYS, ZERO_KWH))
    hours = None
    if data.hourly:
        hours, peaks = savings_by_hour(baseline, ledger)
        parts.append(peaks.to_frame())
    if year := normal_year(data, baseline.saved.terms, roster, baseline.saved.models.name):
        parts.append(normalised_savings(baseline, year, avoided))
    workings = [
        baseline.facts.select(IN_FILE, USED, ASIDE, CODES, "is_bills", "last_reading"),
        unseen_days(baseline),
        zeros.drop(ZERO_DAYS, ZERO_KWH),
        listed_changes,
    ]
    table = pl.concat([_finish(pl.concat(parts, how="horizontal")), *workings], how="horizontal").with_columns(
        last_counted(ledger, roster.height), is_at_latest=is_at_latest, wants_normal=year is not None
    )
    tables = {
        "facts": table,
        "baselines": baseline.facts,
        "months": estimates.by_meter(months, METER, MONTH),
        "hours": hours,
        "changes": found,
        "balance": balance,
        "coverage": coverage_of(baseline),
        "uses in doubt": None if request.beside_solar else solar.uses_in_doubt(of_all, data.meters),
        "sums": estimates.parts_of(sums),
        "monthly sums": estimates.parts_of(months, MONTH),
        "fuel sums": estimates.parts_of(sums, FUEL),
        "price": priced,
        "carbon": factored,
        "adjusted": adjusted,
        "uncompared": uncompared,
        "save": _rows_to_save(of_all.saved, latest.applied(is_at_latest)) if request.with_models else None,
        **baseline.screened,
    }
    if request.with_equations:
        tables |= {"equations": equations_of(baseline), "days": daily_inputs(baseline, ledger)}
    shown = baseline.moved_by(added).only(roster[METER].head(1))
    return Part(tables, [*on_flows, *baseline.findings], shown if roster.height == 1 or request.with_models else None)


def _rows_to_save(models: MeterModels, latest: MeterModels | None) -> pl.DataFrame:
    """An adjustment for the changes of training is part of the agreed baseline."""
    return as_rows(models).update(as_rows(latest), on=METER) if latest else as_rows(models)


def _counted(baseline: Fitted) -> tuple[Fitted, tuple[Finding, ...]]:
    """Without the meters whose energy others count."""
    restating, findings = restating_meters(baseline.saved.roster)
    ids, screened = baseline.facts[METER], with_meters_left_out(baseline.screened, restating, "net_left_out")
    return replace(baseline.only(ids.filter(~ids.is_in(restating.implode()))), screened=screened), findings


def _finish(table: pl.DataFrame) -> pl.DataFrame:
    has_baseline = col("status").is_in([OK, ZERO_BASELINE])
    status = (
        pl.when(has_baseline & col(ZERO_DAYS).is_not_null())
        .then(pl.lit(DOUBTFUL_ZEROS))
        .when(has_baseline)
        .then(pl.when(col(DAYS).is_null()).then(pl.lit(NOT_REPORTED)).otherwise(pl.lit(OK)))
        .otherwise("status")
    )
    guideline = around("guideline_14", col(SAVINGS), col("guideline_14_share") * col(PREDICTED).abs())[1:]
    absent = () if NORMALISED in table.columns else with_interval(NORMALISED)
    return table.with_columns(
        *guideline,
        *(pl.lit(None, pl.Float64).alias(name) for name in absent),
        status=status,
    ).select(*_IDENTITY, pl.exclude(*_IDENTITY, "guideline_14_share"))
