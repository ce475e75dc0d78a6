"""The baseline job: assemble, fit or load, predict, and judge."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from heatprint.core.errors import InputError
from heatprint.core.findings import Finding, worst_first
from heatprint.core.models import SIGNATURES, TRIALS, Model
from heatprint.core.periods import Period
from heatprint.core.working_hours import USUAL, WorkingHours
from heatprint.meters.assembly import Assembly, Terms, assemble
from heatprint.meters.baseline import checks, columns, loading
from heatprint.meters.baseline.demand import demand
from heatprint.meters.baseline.reporting import by_bins, comparison
from heatprint.meters.baseline.result import BaselineResult
from heatprint.meters.inputs import MeterData
from heatprint.meters.normal_year import NORMAL, normal_year
from heatprint.meters.training import NOT_HOURLY, OK, select
from heatprint.models import baselines
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats
from heatprint.models.intervals import band
from heatprint.models.layout import NO_HOURS, Fleet, sum_by_meter
from heatprint.store.saved_models import SavedBaselines

_SPIKE = 10  # Times mean use.


@dataclass(frozen=True)
class Request:
    model: Model = "auto"
    train: Period = Period()  # noqa: RUF009
    reporting: Period | None = None
    trim: bool = False
    confidence: float = 0.9
    normal_weather: pl.DataFrame | None = None
    saved: SavedBaselines | None = None
    """Models to use instead of fitting any. They fix the model, the training period and the terms."""
    floored: bool = True
    working_hours: WorkingHours = WorkingHours.parse(USUAL)  # noqa: RUF009
    trials: int = TRIALS


def run(data: MeterData, request: Request, findings: tuple[Finding, ...] = ()) -> BaselineResult:
    """A baseline for every meter. `findings` are those that reading the files gave."""
    if saved := request.saved:
        data, terms = loading.as_saved(data, saved)
        request = replace(request, model=saved.models.name, train=saved.train, trim=saved.trimmed)
    else:
        terms = Terms.of(data)
    terms.check(request.model)
    assembly = assemble(data, terms, request.reporting)
    selection = select(assembly, request.train, request.model, trim=request.trim)
    fleet, status = selection.fleet, selection.counts["status"].to_numpy()
    if saved:
        models = loading.models_for(assembly.roster, saved)
        predicted, status = models.predict(fleet), np.where(models.fitted, OK, "not_in_model")
        fleet = fleet._replace(
            train=fleet.train & fleet.within(models.scores["first_day"], models.scores["last_day"] + 1)
        )
    else:
        if not data.lenient:
            _refuse_if_nothing_trains(assembly, status, request.train)
        models, predicted = baselines.fit(fleet, request.model, floored=request.floored, trials=request.trials)
        reason = "narrow_temperatures" if request.model in SIGNATURES else "unsuited_model"
        status = np.where((status == OK) & ~models.fitted, reason, status)

    interval = band(fleet, models.scores, predicted, request.confidence)
    reporting = _reporting_spans(fleet, models, request.reporting) & np.isfinite(predicted)
    if request.reporting and models.fitted.any() and not reporting.any() and not data.lenient:
        raise InputError(f"--reporting {request.reporting}: no day or whole bill in it has weather and drivers.")
    rolling = None
    parts = [
        columns.identity(assembly.roster, models, status),
        columns.fit(models),
        columns.signature(models, terms, assembly.roster, request.confidence),
        comparison(fleet, reporting, predicted, interval, request.confidence),
        by_bins(fleet, models, reporting, has_weather=terms.weather),
    ]
    if fleet.is_hourly:
        parts.append(demand(fleet, models, request.working_hours))
    if request.normal_weather is not None:
        year = normal_year(request.normal_weather, data, terms, assembly.roster, request.model)
        rolling = partial(year.rolling, _all_usable(assembly, fleet), request.model, request.confidence)
        parts.append(year.consumption(models, np.arange(fleet.size), request.confidence))
    table = columns.finish(pl.concat(parts, how="horizontal"))

    counts = [assembly.counts, selection.counts.drop("status"), _oddities(fleet, models, predicted)]
    facts = pl.concat([table, *counts], how="horizontal").with_columns(
        is_bills=data.is_bills, lacks_normal=NORMAL in table.columns and table[NORMAL].is_null()
    )
    return BaselineResult(
        table=table.with_columns(checks.codes(facts)),
        findings=worst_first([*checks.summarise(facts), *findings, *checks.of_inputs(data, assembly)]),
        confidence=request.confidence,
        facts=facts,
        fleet=fleet,
        shown=assembly.given | np.isfinite(predicted),
        reporting=reporting,
        predicted=predicted,
        band=interval,
        saved=SavedBaselines(
            assembly.roster,
            models,
            terms.weather,
            terms.drivers,
            terms.kinds_of_day,
            data.holidays,
            data.calendar,
            request.train,
            request.trim,
            terms.by_hour,
        ),
        fit_rolling=rolling,
        working_hours=request.working_hours,
    )


def _refuse_if_nothing_trains(assembly: Assembly, status: np.ndarray, train: Period) -> None:
    """When every meter lacks the same input, an option or a file is at fault and not the meters."""
    if (status == "not_hourly").all():
        raise InputError(NOT_HOURLY)
    if not ((status == "no_readings").all() or (status == "no_weather").all()):
        return
    days = assembly.fleet.span_day()[np.isfinite(assembly.fleet.energy)].astype("datetime64[D]")
    if not len(days):
        raise InputError(
            "The readings hold no energy to train on. heatprint inspect FILE shows which columns were read. To predict "
            "from weather alone, add --load MODEL."
        )
    covered = f"{days.min()}..{days.max()}"
    if (status == "no_readings").all():
        raise InputError(f"--train {train}: no reading lies wholly in that period. The readings cover {covered}.")
    raise InputError(
        f"No reading to train on has its weather and drivers. Give them for the readings' dates, {covered}."
    )


def _reporting_spans(fleet: Fleet, models: Baselines, period: Period | None) -> Flags:
    """Those of the period, or else each meter's after its training."""
    if period is not None:
        return fleet.within(*period.day_numbers)
    return fleet.within(models.scores["last_day"] + 1, Period().day_numbers[1])


def _all_usable(assembly: Assembly, fleet: Fleet) -> Fleet:
    return fleet._replace(train=assembly.fleet.train & np.isfinite(fleet.energy), hours=NO_HOURS)


def _oddities(fleet: Fleet, models: Baselines, predicted: Floats) -> pl.DataFrame:
    """For each meter, what only a fit can show to be odd."""
    scores, offsets = models.scores, fleet.span_offsets
    spikes = fleet.train & (fleet.energy > fleet.by_span(_SPIKE * scores["magnitude"]) * fleet.length)
    return pl.DataFrame(
        {
            "drift": scores["followed_drift"] / np.where(models.fitted, scores["magnitude"], 1),
            "spikes": sum_by_meter(spikes, offsets),
            "below_zero": sum_by_meter(predicted < 0, offsets) * (scores["mean"] == scores["magnitude"]),
        }
    )
