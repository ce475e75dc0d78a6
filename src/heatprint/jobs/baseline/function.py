"""`heatprint baseline`: what a building should use in any weather."""

from functools import partial
from typing import Literal, get_args

from heatprint.core.drivers import Driver
from heatprint.core.errors import bad_option
from heatprint.core.models import Model, ModelName, Resolution
from heatprint.core.options import (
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
from heatprint.core.periods import USUAL_HOURS, Period, WorkingHours
from heatprint.core.regressors import check_savable
from heatprint.core.wording import Option
from heatprint.jobs.options import check_model, is_hourly, read_options, with_shared_help
from heatprint.reports.display import Units
from heatprint.reports.outputs import Outputs
lazy from heatprint.jobs.baseline.result import BaselineResult
lazy from heatprint.jobs.baseline.steps import FleetBaselines, fit_batch
lazy from heatprint.meters.baseline import saved
lazy from heatprint.meters.baseline.fitting import Request
lazy from heatprint.meters.baseline.loading import with_saved_models
lazy from heatprint.meters.inputs import MeterSources
lazy from heatprint.meters.run import MeterRun
lazy from heatprint.runner.run import Run, Running

Outliers = Literal["keep", "2sigma"]


@with_shared_help
def baseline(
    readings: Sources,
    *,
    weather: Sources | None = None,
    location: str | None = None,
    train: When | None = None,
    reporting: When | None = None,
    model: Model = "auto",
    resolution: Resolution | None = None,
    outliers: Outliers = "keep",
    holidays: str | None = None,
    calendar: Source | None = None,
    driver: Names = (),
    drivers: Source | None = None,
    meters: Source | None = None,
    area: float | str | None = None,
    normal_weather: Source | None = None,
    working_hours: str = USUAL_HOURS,
    confidence: float = 0.9,
    for_savings: bool = False,
    load: File | None = None,
    keep: Names = (),
    zeros: Names = (),
    column: Pairs = (),
    unit: Pairs = (),
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    heat_content: Pairs = (),
    report: File | None = None,
    out: File | None = None,
    predictions: File | None = None,
    sites: File | None = None,
    rolling: File | None = None,
    save: File | None = None,
    set_aside: File | None = None,
    units: Units | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
) -> "BaselineResult":
    """Say what a building should use in any weather, and how well that is known.

    For example:

        heatprint baseline meter.csv --weather weather.csv --report report.html

    Parameters
    ----------
    readings
        Meter readings or bills, of one meter or many. Several files, or a folder, are joined.
    train
        The period to learn from, as 2023 or 2023-01-01..2023-12-31. Without it, all before `reporting`.
    reporting
        The period to compare with the baseline and to total by temperature bins. Without it, all after training.
    model
        auto is the most accurate. changepoint picks the best of a constant and the forms 2p to 5p. towt is the
        time-of-week-and-temperature model. The rest are the families of compare.
    outliers
        2sigma leaves out training days beyond two standard deviations of the mean, which often are the coldest.
    area
        The floor area in m², or with a unit, as in 1300ft2.
    normal_weather
        A typical year's weather, for normalised annual consumption.
    working_hours
        For the use outside them, at hourly resolution.
    for_savings
        Fit the baseline that savings uses: at the level of all of training, and with day types in an equation.
    load
        Use the models that `save` wrote, and fit none.
    out
        Write a row for each meter (.csv, .parquet or .xlsx).
    predictions
        Write a row for each hour, day or bill, with its expected use and interval.
    sites
        Write yearly totals by site and fuel.
    rolling
        Write the normalised annual consumption of each twelve months.
    save
        Write the fitted models (.json).
    """
    check_model(model, ModelName)
    check_choice("outliers", outliers, get_args(Outliers))
    check_confidence(confidence)
    if save is not None:
        check_savable([model])
    if rolling is not None and normal_weather is None:
        why = "it needs a typical year. Add "
        raise bad_option("rolling", why, Option("normal_weather", blank="FILE"), ".", code="missing_input")
    compared = None if reporting is None else Period.parse(reporting, "reporting")
    request = Request(
        model,
        compared.rest if compared and not (train or load) else Period.parse(train or "..", "train"),
        compared,
        trim=outliers == "2sigma",
        confidence=confidence,
        for_savings=for_savings,
        working_hours=WorkingHours.parse(working_hours),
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
        holidays=holidays,
        area=area,
        units=units,
        keep=keep,
        zeros=zeros,
        hourly=is_hourly(resolution, model),
    )
    tables = {"out": out, "predictions": predictions, "rolling": rolling, "sites": sites, "set_aside": set_aside}
    outputs = Outputs([*sources.paths, *paths_in(load)], **tables, save=save, report=report)
    asked = request, as_path(load), sorted(outputs.paths)
    if saved_file := as_path(load):
        request, sources = with_saved_models(saved_file, request, sources, has_resolution=resolution is not None)

    with Run(Running(jobs, scheduler, resume, outputs.first)) as run:
        plan = MeterRun(sources, run, by_site=for_savings)
        parts = plan.map(partial(fit_batch, request, set(outputs.paths), run.keeps_all), (asked, run.keeps_all))
        found = FleetBaselines.of(parts, request, plan.origin(parts))
        result = BaselineResult(found.findings, confidence, found)
        if path := outputs["save"]:
            saved.write(path, next(parts.details()).saved, found.written("save"), found.findings)
        streamed = {name: partial(found.written, name) for name in ("predictions", "rolling")}
        outputs.write(result, out=found.table, sites=found.sites, set_aside=found.origin.screening.table, **streamed)
    return result
