"""`heatprint savings`: what a retrofit saved, and how sure that is."""

from dataclasses import replace
from functools import partial
from typing import Literal, get_args

from heatprint.core.columns import METER
from heatprint.core.drivers import Driver
from heatprint.core.errors import InputError, bad_option
from heatprint.core.models import EQUATIONS, SIGNATURES, Resolution, SavingsModel
from heatprint.core.options import (
    Amounts,
    DateOrder,
    File,
    Names,
    Pairs,
    Source,
    Sources,
    When,
    as_names,
    as_path,
    check_choice,
    check_confidence,
    paths_in,
)
from heatprint.core.periods import Period
from heatprint.core.regressors import Regressor, check_savable
from heatprint.core.wording import Option
from heatprint.jobs.options import check_model, is_hourly, read_options, with_shared_help
from heatprint.reports.display import Units
from heatprint.reports.outputs import Outputs
lazy from heatprint.jobs.savings import inputs
lazy from heatprint.jobs.savings.report.workbook import write_workbook
lazy from heatprint.jobs.savings.result import SavingsResult
lazy from heatprint.jobs.savings.steps.batch import Request, comparison_of, save_batch
lazy from heatprint.jobs.savings.steps.portfolio import Portfolio
lazy from heatprint.jobs.savings.steps.project import Project
lazy from heatprint.jobs.savings.steps.sites import unshared_days
lazy from heatprint.meters.baseline import fitting, saved
lazy from heatprint.meters.baseline.loading import with_saved_models
lazy from heatprint.meters.inputs import MeterSources
lazy from heatprint.meters.prices import Rates
lazy from heatprint.meters.run import MeterRun
lazy from heatprint.meters.zeros import ZeroAnswers
lazy from heatprint.runner.run import Run, Running

BesideSolar = Literal["bought", "consumed"]


@with_shared_help
def savings(
    readings: Sources,
    *,
    reporting: When,
    train: When | None = None,
    load: File | None = None,
    weather: Sources | None = None,
    location: str | None = None,
    model: SavingsModel | Regressor = "auto",
    resolution: Resolution | None = None,
    exclude: Names = (),
    exclusions: Source | None = None,
    adjust: Names = (),
    comparison: Sources | None = None,
    normal_weather: Source | None = None,
    price: Amounts | None = None,
    carbon: Amounts | None = None,
    currency: str | None = None,
    project: str | None = None,
    measure: str | None = None,
    boundary: str | None = None,
    claimed: str | None = None,
    investment: float | str | None = None,
    holidays: str | None = None,
    calendar: Source | None = None,
    driver: Names = (),
    drivers: Source | None = None,
    meters: Source | None = None,
    confidence: float = 0.9,
    keep: Names = (),
    zeros: Names = (),
    beside_solar: BesideSolar | None = None,
    column: Pairs = (),
    unit: Pairs = (),
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    heat_content: Pairs = (),
    report: File | None = None,
    out: File | None = None,
    monthly: File | None = None,
    profile: File | None = None,
    save: File | None = None,
    set_aside: File | None = None,
    units: Units | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
) -> "SavingsResult":
    """Verify what a retrofit saved, with an interval that allows for drift.

    For example:

        heatprint savings meter.csv --weather weather.csv --train ..2023-12-31 --reporting 2024-03-01..

    Parameters
    ----------
    readings
        Meter readings or bills, of one meter or a portfolio.
    train
        The baseline period, before the measure, as 2023 or 2023-01-01..2023-12-31.
    reporting
        The period after the measure, over which savings are counted.
    load
        An agreed baseline, in place of `train`: a file that `save` wrote.
    model
        auto follows weather, weekday and season. changepoint, or one of the forms 2p to 5p, gives an equation for a
        contract. towt is the time-of-week-and-temperature model.
    exclude
        [METER@]PERIOD[:REASON]: days to leave out of both periods. Repeat it for several.
    exclusions
        A table of such periods: start, end (included), a reason and, if you like, a meter.
    adjust
        [METER@]PERIOD=AMOUNT[:REASON]: a non-routine change of the baseline, as +5000kWh, -120kWh/day or +8%.
        The word training applies the steps and drift that were found in the baseline period.
    comparison
        The readings of untreated meters, whose change since training is taken out of the savings.
    normal_weather
        A typical year's weather, for normalised savings.
    price
        [FUEL=]AMOUNT[/UNIT], as in 0.28, gas=1.10/therm or export=0.15. A `meters` table can give each its own.
    carbon
        Emissions in kg of CO₂e, written as a price is: 0.21, or gas=5.3/therm.
    currency
        That of the prices, such as GBP.
    project
        The project's name, for the report.
    measure
        What was done.
    boundary
        What the meters cover.
    claimed
        The saving that was promised, as 15% or 50000kWh/year.
    investment
        What the measure cost, for its payback.
    beside_solar
        What a meter of use beside one of generation measures: energy from the grid, or with that of the panels.
    save
        Write the baseline (.json), so that later periods are held against the same one.
    out
        Write a row for each meter (.csv, .parquet or .xlsx). A change-point model's workbook has live formulas.
    monthly
        Write a row for each meter and month.
    profile
        At hourly resolution, write the mean saving by type of day and hour.
    """
    check_model(model, SavingsModel)
    check_confidence(confidence)
    check_choice("beside_solar", beside_solar, (None, *get_args(BesideSolar)))
    if train is None and load is None:
        raise bad_option(
            "train",
            "name the baseline period, or an agreed baseline with ",
            Option("load", blank="FILE"),
            ".",
            code="missing_input",
        )
    if save is not None:
        check_savable([model])
    after = Period.parse(reporting, "reporting")
    baseline = fitting.Request(
        model, Period.parse(train or "..", "train"), after, confidence=confidence, for_savings=True
    )
    sources = MeterSources(
        readings=readings,
        options=read_options(column, unit, timezone, date_order, heat_content),
        weather=weather,
        location=location,
        meters=meters,
        calendar=calendar,
        drivers=tuple(map(Driver.parse, as_names(driver))),
        driver_table=drivers,
        normal_weather=normal_weather,
        exclusions=exclusions,
        comparison=comparison,
        holidays=holidays,
        units=units,
        keep=keep,
        zeros=zeros,
        hourly=is_hourly(resolution, model),
    )
    if agreed := as_path(load):
        baseline, sources = with_saved_models(agreed, baseline, sources, has_resolution=resolution is not None)
    before, kind = (baseline.saved.trained, baseline.saved.models.name) if baseline.saved else (baseline.train, model)
    if after.first <= before.last:
        periods = Option("reporting", str(after)), " must start after ", Option("train", str(before)), " ends."
        raise InputError(*periods, code="bad_option")
    if profile is not None and not sources.hourly:
        raise bad_option("profile", "it needs hours. Add ", Option("resolution", "hourly"), ".", code="missing_input")
    tables = {"out": out, "monthly": monthly, "profile": profile, "set_aside": set_aside}
    outputs = Outputs([*sources.paths, *paths_in(load)], **tables, save=save, report=report)
    table, written, prices = outputs["out"], inputs.exclusions(as_names(exclude)), Rates.parse(price, "price")
    described = Project(project, measure, boundary, inputs.claim(claimed), currency=currency)
    request = Request(
        baseline,
        after,
        tuple(inputs.adjustment(text, before, after) for text in as_names(adjust)),
        prices,
        Rates.parse(carbon, "carbon"),
        inputs.with_money(described, investment, prices),
        ZeroAnswers.parse(zeros),
        beside_solar,
        with_equations=bool(table and table.suffix.lower() == ".xlsx" and kind in EQUATIONS and not sources.hourly),
        with_models=save is not None,
    )
    if any(each.basis == "training" for each in request.adjustments):
        if agreed:
            raise bad_option(
                Option("adjust", "training"), "an agreed baseline is frozen, with whatever it was saved with."
            )
        if save and (sources.hourly or model not in SIGNATURES):
            raise bad_option("save", "only a daily baseline can be saved with ", Option("adjust", "training"), ".")
    fingerprint = saved.fingerprint(agreed) if agreed else None

    with Run(Running(jobs, scheduler, resume, outputs.first)) as run:
        plan = MeterRun(sources, run, by_site=True)
        plan.exclude(excluded := inputs.all_exclusions(written, plan.loader.shared.excluded))
        mapped = (
            request if plan.comparison is None else replace(request, comparison=comparison_of(plan.comparison, request))
        )
        asked = replace(request, baseline=replace(baseline, saved=None)), fingerprint
        parts = plan.map(partial(save_batch, mapped), asked)
        found = Portfolio.of(parts, mapped, plan.origin(parts), excluded)
        if (unshared := unshared_days(parts.scan("facts"), parts.scan("coverage"))) is not None:
            mapped = replace(mapped, baseline=replace(baseline, uncounted=unshared))
            excluded = inputs.all_exclusions(unshared, excluded)
            parts = plan.map(partial(save_batch, mapped), asked, stage="shared days")
            found = Portfolio.of(parts, mapped, plan.origin(parts), excluded)
        if path := outputs["save"]:
            saved.write(path, next(parts.details()).saved, parts.stream("save", METER), found.findings)
            fingerprint = fingerprint or saved.fingerprint(path)
        found = replace(found, fingerprint=fingerprint)
        result = SavingsResult(found.total, found.total_months, found.findings, confidence, found)
        if table and found.has_workbook:
            write_workbook(found, table)
        outputs.write(
            result,
            out=None if found.has_workbook else found.table,
            monthly=found.months,
            profile=found.hours,
            set_aside=found.origin.screening.table,
        )
    return result
