"""Baselines for a batch of meters: assemble, fit or load, predict, and judge."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import AREA, FUEL, METER, TIMEZONE, UNNAMED
from heatprint.core.errors import InputError, bad_option
from heatprint.core.models import EQUATIONS, SIGNATURES, TRIALS, Model
from heatprint.core.periods import USUAL_HOURS, Period, WorkingHours
from heatprint.core.wording import Option
from heatprint.meters.assembly import Assembly, Terms, assemble
from heatprint.meters.baseline import checks, columns
from heatprint.meters.baseline.demand import demand
from heatprint.meters.baseline.fitted import Fitted, MeterModels
from heatprint.meters.baseline.modelled import Modelled, with_zero_baselines, with_zeros_by_model, with_zeros_of_sites
from heatprint.meters.baseline.reporting import by_bins, comparison
from heatprint.meters.calendar import days_in, kinds_in
from heatprint.meters.day_types import distinct_weekdays, weekdays_with_terms, with_day_types
from heatprint.meters.flows import as_net_use
from heatprint.meters.inputs import SEVERAL_METERS, MeterData
from heatprint.meters.normal_year import NORMAL, normal_year
from heatprint.meters.roster import places_in
from heatprint.meters.screening.account import CATCH_UP, Screened, by_meter, with_codes, with_signs_of
from heatprint.meters.screening.outcome import UNCLEAR_SCALE
from heatprint.meters.training import OK, ZERO_BASELINE, Selection, not_hourly, select
from heatprint.models import baselines, changepoint, totals
from heatprint.models.baselines import Baselines
from heatprint.models.changepoint.forms import FORMS
from heatprint.models.compiled import Flags, Floats
from heatprint.models.days import Grid
from heatprint.models.intervals import band
from heatprint.models.layout import Fleet, offsets_of, sum_by_meter

_SPIKE = 10  # A training day of this many times mean use is pointed out. Our choice.


@dataclass(frozen=True)
class Request:
    model: Model = "auto"
    train: Period = Period()  # noqa: RUF009
    reporting: Period | None = None
    trim: bool = False
    confidence: float = 0.9
    saved: MeterModels | None = None
    """Models to use instead of fitting any. They fix the model, the training period and the terms."""
    for_savings: bool = False
    """Whether the models must reproduce their training totals, and equations get day types."""
    working_hours: WorkingHours = WorkingHours.parse(USUAL_HOURS)  # noqa: RUF009
    trials: int = TRIALS
    uncounted: pl.DataFrame | None = field(default=None, compare=False)
    """Periods, laid out like a calendar, that are no part of `reporting`. Screening still sees their readings."""

    @property
    def needed(self) -> tuple[Period, ...]:
        """The periods that the answer rests on."""
        return self.train, self.reporting or Period(self.train.first)


def fit_baselines(data: MeterData, request: Request) -> Fitted:
    """A row for every meter, with a baseline or with the reason why it has none."""
    if saved := request.saved:
        data, terms = _as_saved(data, saved), saved.terms
        request = replace(request, model=saved.models.name, train=saved.train, trim=saved.trimmed)
        request = replace(request, for_savings=saved.for_savings)
    else:
        terms = Terms.of(data)
        if request.for_savings and request.model in EQUATIONS and not terms.by_hour:
            terms = terms.with_day_types()
    terms.check(request.model)
    given, (data, on_flows) = data.readings, as_net_use(data) if request.for_savings else (data, ())
    if data.is_bills:
        data = replace(data, readings=data.zeros.with_blank_bills(data.readings))
    assembly = assemble(
        data, terms.without_day_types(), request.reporting, needed=request.needed, with_swing=request.model == "auto"
    )
    selection = select(assembly, request.train, request.model, trim=request.trim, zeros=data.zeros)
    run = _loaded(saved, assembly.roster, selection) if saved else _fitted(request, terms, selection)
    if saved:
        run = with_zeros_by_model(run, assembly.roster, data.zeros)
    if request.for_savings:
        run = with_zeros_of_sites(with_zero_baselines(run, assembly.roster, request.train, data.zeros), assembly.roster)
    fleet, models, predicted, status, doubtful_zeros = run

    interval = band(fleet, models.scores, predicted, request.confidence)
    reporting = _reporting_spans(fleet, models, request.reporting) & np.isfinite(predicted)
    if request.uncounted is not None:
        days = days_in(request.uncounted, assembly.roster, Grid(fleet.day_offsets, fleet.first_day))
        reporting &= fleet.span_means(days.astype(np.float64)) == 0
    parts = [
        columns.identity(assembly.roster, models, status),
        columns.fit(models, sum_by_meter(fleet.length * (reporting & np.isfinite(fleet.energy)), fleet.span_offsets)),
        columns.signature(models, terms, assembly.roster, request.confidence),
        comparison(fleet, models.scores, reporting, predicted, interval, request.confidence),
        by_bins(fleet, models, reporting, has_weather=terms.weather),
    ]
    if fleet.is_hourly:
        is_chosen = request.reporting is not None or request.train.last != Period().last
        parts.append(demand(fleet, models, reporting & is_chosen, request.working_hours))
    if year := normal_year(data, terms, assembly.roster, request.model):
        parts.append(year.consumption(models, np.arange(fleet.size), request.confidence))
    screened = _closed(
        assembly, selection, fleet.train | reporting, predicted, models.fitted | (status == ZERO_BASELINE)
    )
    screened = with_signs_of(screened, given) if on_flows else screened
    table = columns.finish(pl.concat(parts, how="horizontal")).hstack(by_meter(screened))
    workings = pl.concat(
        [
            assembly.counts,
            selection.counts.drop("status").with_columns(
                col("false_zeros") + sum_by_meter(1 * doubtful_zeros - selection.doubtful_zeros, fleet.span_offsets)
            ),
            _oddities(fleet, models, predicted),
            _extent(assembly.fleet),
        ],
        how="horizontal",
    ).with_columns(
        is_bills=data.is_bills,
        drift=col("drift") * (not request.for_savings),
        lacks_normal=NORMAL in table.columns and table[NORMAL].is_null(),
        has_chosen_period=request.reporting is not None,
        is_reported=pl.Series(sum_by_meter(reporting, fleet.span_offsets) > 0),
    )
    return Fitted(
        facts=table.hstack(table.hstack(workings).select(with_codes(checks.CHECKS.codes, screened))).hstack(workings),
        saved=MeterModels(
            assembly.roster,
            models,
            terms,
            data.holidays,
            data.calendar,
            request.train,
            request.trim,
            request.for_savings,
        ),
        findings=(*on_flows, *checks.of_inputs(data, assembly)),
        screened=screened,
        confidence=request.confidence,
        working_hours=request.working_hours,
        year=year,
        fleet=fleet,
        usable=assembly.fleet.train & np.isfinite(fleet.energy),
        shown=assembly.given | np.isfinite(predicted),
        reporting=reporting,
        doubtful_zeros=doubtful_zeros,
        predicted=predicted,
        band=interval,
    )


def _fitted(request: Request, terms: Terms, selection: Selection) -> Modelled:
    fleet, status = selection.fleet, selection.counts["status"].to_numpy()
    if terms.has_day_types:
        fleet = with_day_types(fleet, distinct_weekdays(fleet))
    models, predicted = baselines.fit(fleet, request.model, for_savings=request.for_savings, trials=request.trials)
    if request.model in FORMS:
        changepoint.doubt_unseen_points(fleet, models.signatures)
    if request.for_savings:
        totals.note_drift(models.scores, selection.fleet)
    reason = "narrow_temperatures" if request.model in SIGNATURES else "unsuited_model"
    status = np.where((status == OK) & ~models.fitted, reason, status)
    return Modelled(fleet, models, predicted, status, selection.doubtful_zeros)


def _loaded(saved: MeterModels, roster: pl.DataFrame, selection: Selection) -> Modelled:
    fleet, status = selection.fleet, selection.counts["status"].to_numpy()
    models = saved.models.take(places_in(saved.roster[METER], roster[METER]).fill_null(-1).to_numpy())
    if saved.terms.has_day_types:
        fleet = with_day_types(fleet, weekdays_with_terms(models.scores, fleet.drivers.shape[1]))
    without = np.where(status == "no_use", status, "not_in_model")
    status = np.where(models.fitted, np.where(status == UNCLEAR_SCALE, status, OK), without)
    trained = fleet.train & fleet.within(models.scores["first_day"], models.scores["last_day"] + 1)
    return Modelled(fleet._replace(train=trained), models, models.predict(fleet), status, selection.doubtful_zeros)


def refuse_if_idle(facts: pl.LazyFrame, request: Request) -> None:
    """When every meter of a run lacks the same input, an option or a file is at fault and not the meters."""
    statuses, is_reported, first, last = (
        facts.select(
            col("status").unique().implode(), col("is_reported").any(), col("first_read").min(), col("last_read").max()
        )
        .collect(engine="streaming")
        .row(0)
    )
    if statuses == ["not_hourly"]:
        raise not_hourly()
    if statuses in (["no_readings"], ["no_weather"]):
        if first is None:
            raise InputError(
                "The readings hold no energy to train on. Inspect the file to see which columns were read. To predict "
                "from weather alone, add ",
                Option("load", blank="MODEL"),
                ".",
                code="no_usable_data",
            )
        if statuses == ["no_readings"]:
            why = f"no reading lies wholly in that period. The readings cover {first}..{last}."
            raise bad_option(Option("train", str(request.train)), why, code="no_usable_data")
        raise InputError(
            f"No reading to train on has its weather and drivers. Give them for the readings' dates, {first}..{last}.",
            code="no_usable_data",
        )
    if request.reporting and OK in statuses and not is_reported:
        why = "no day or whole bill in it has weather and drivers."
        raise bad_option(Option("reporting", str(request.reporting)), why, code="no_usable_data")


def _as_saved(data: MeterData, saved: MeterModels) -> MeterData:
    """The data, with what the user did not give again as it was when the models were fitted."""
    readings, ids = data.readings, saved.roster[METER]
    is_unnamed = len(ids) == 1 and UNNAMED in (ids[0], readings[METER][0])
    if is_unnamed and not data.anywhere(SEVERAL_METERS, readings[METER].n_unique() > 1):
        readings = readings.with_columns(pl.lit(ids[0]).alias(METER))
    own = readings[METER].unique()
    if not data.anywhere("a meter has a saved model", own.is_in(ids.implode()).any()):
        why = f'Its first is for "{ids[0]}", and the readings start with "{readings[METER][0]}".'
        raise bad_option("load", "the file has no model for these meters. ", why, code="no_usable_data")
    if FUEL in readings.columns:
        fuels = (
            readings.select(METER, col(FUEL).cast(pl.String))
            .unique()
            .join(saved.roster.select(METER, saved=FUEL), on=METER)
        )
        for meter, fuel, other in fuels.filter(col(FUEL) != col("saved")).sort(METER).head(1).rows():
            raise bad_option("load", f'its model for "{meter}" is of {other}, and the readings are of {fuel}.')
    if unknown := [kind for kind in kinds_in(data.calendar, None) if kind not in saved.terms.kinds_of_day]:
        raise bad_option("calendar", f'the loaded models know no "{unknown[0]}" days. Fit again with this calendar.')
    overridden = [name for name, given in ((TIMEZONE, data.timezone), (AREA, data.area)) if given]
    meters = saved.roster.with_columns(pl.lit(None, saved.roster.schema[name]).alias(name) for name in overridden)
    return replace(
        data,
        readings=readings,
        meters=meters if data.meters is None else meters.update(data.meters, on=METER, how="full"),
        calendar=saved.calendar if data.calendar is None else data.calendar,
        drivers=saved.terms.drivers,
        holidays=saved.holidays,
    )


def _reporting_spans(fleet: Fleet, models: Baselines, period: Period | None) -> Flags:
    """Those of the period, or else each meter's after its training."""
    if period is not None:
        return fleet.within(*period.day_numbers)
    return fleet.within(models.scores["last_day"] + 1, Period().day_numbers[1])


def _closed(assembly: Assembly, selection: Selection, counted: Flags, predicted: Floats, fitted: Flags) -> Screened:
    """The account, in which the spans that were trained on or compared with the model are those used."""
    account, fleet = assembly.account, assembly.fleet
    account.set_aside("partial_days", np.isnan(fleet.energy))
    account.set_aside("no_model", fleet.by_span(~fitted))
    account.set_aside("without_inputs", np.isnan(predicted))
    account.set_aside("outliers", selection.outliers & ~counted)
    account.set_aside(CATCH_UP, assembly.shared & ~counted)
    account.set_aside("outside_periods", ~counted)
    return account.close()


def _oddities(fleet: Fleet, models: Baselines, predicted: Floats) -> pl.DataFrame:
    """For each meter, what only a fit can show to be odd."""
    scores, signatures, offsets = models.scores, models.signatures, fleet.span_offsets
    spikes = fleet.train & (fleet.energy > fleet.by_span(_SPIKE * scores["magnitude"]) * fleet.length)
    return pl.DataFrame(
        {
            "drift": scores["followed_drift"] / np.where(models.fitted, scores["magnitude"], 1),
            "has_unseen_point": np.isinf(signatures["heating_point_error"] + signatures["cooling_point_error"]),
            "follows_hours": np.zeros(fleet.size, np.bool_) if models.swing is None else models.swing > 0,
            "spikes": sum_by_meter(spikes, offsets),
            "below_zero": sum_by_meter(predicted < 0, offsets) * (scores["mean"] == scores["magnitude"]),
        }
    )


def _extent(fleet: Fleet) -> pl.DataFrame:
    """The days on which each meter's first and last readings start, and the last day of the last."""
    is_read = np.isfinite(fleet.energy)
    starts, offsets = fleet.start[is_read], offsets_of(sum_by_meter(is_read, fleet.span_offsets))
    some, days = np.diff(offsets) > 0, np.full((3, fleet.size), np.nan)
    first, last = offsets[:-1][some], offsets[1:][some] - 1
    days[:, some] = fleet.first_day[some] + np.array(
        [starts[first], starts[last], (starts + fleet.length[is_read] - 1)[last]]
    )
    return (
        pl.DataFrame(list(days), ["first_read", "last_read", "last_reading"], orient="col", nan_to_null=True)
        .cast(pl.Int32)
        .cast(pl.Date)
    )
