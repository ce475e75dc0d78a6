"""The findings that a meter's baseline can have."""

from collections.abc import Callable, Iterator
from dataclasses import astuple

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER, TIMESTAMP, TIMEZONE, UTC_OFFSET
from heatprint.core.findings import Finding, Severity
from heatprint.core.wording import Advice, Count, Option, Text, Words, counted
from heatprint.meters.assembly import LONGEST_HISTORY_YEARS, Assembly
from heatprint.meters.baseline.columns import BASELINE_DAYS, DAILY_LIMIT, GUIDELINE
from heatprint.meters.checks import Check, Checks, Facts
from heatprint.meters.inputs import MeterData
from heatprint.meters.screening.outcome import UNCLEAR
from heatprint.meters.training import OK, ZERO_BASELINE
from heatprint.models.days import LEAST_FOR_A_TOTAL
from heatprint.models.layout import FEWEST_BILLS, FEWEST_DAYS, TEMPERATURE, Fleet

_DRIFT = 0.1  # A level that moved by this part of mean use is pointed out. Our choice.


def _reason(code: str, several: Words, one: Callable[[Facts], Words] | None = None, *values: str) -> Check:
    return Check(code, "error", col("status") == code, several, one, values)


def _count(code: str, severity: Severity, noun: str, what: str) -> Check:
    """A check on the column of that name, which counts readings, days or spans (days or bills)."""

    def one(facts: Facts) -> Text:
        count = Count(facts[code], _span(facts) if noun == "span" else noun)
        return Text(count, f" {'was' if facts[code] == 1 else 'were'} {what}.")

    return Check(
        code, severity, col(code) > 0, f"some {'readings' if noun == 'span' else noun + 's'} were {what}.", one, [code]
    )


def _span(facts: Facts) -> str:
    return "bill" if facts["is_bills"] else "day"


def _period(facts: Facts) -> int:
    return int((facts["train_end"] - facts["train_start"]).days + 1)


_PERIOD = (col("train_end") - col("train_start")).dt.total_days() + 1
_IS_SHORT = ~col("sufficient_data") & (_PERIOD < BASELINE_DAYS)
CHECKS = Checks(
    _reason("no_readings", "there is no usable reading in the training period."),
    _reason("no_weather", "no reading of the training period has its weather and drivers."),
    _reason(
        "too_few_readings",
        "there are too few usable readings to train on.",
        lambda f: (
            f"Only {counted(f['usable'], _span(f))} could be trained on. A model needs at least "
            f"{FEWEST_BILLS if f['is_bills'] else FEWEST_DAYS}, and two more than it has parameters."
        ),
        "usable",
    ),
    Check(
        ZERO_BASELINE,
        "warning",
        col("status") == ZERO_BASELINE,
        "the baseline is zero, as the meter read nothing before the measure. All that it has read since counts.",
    ),
    _reason("no_use", "every reading of the training period is zero."),
    _reason(
        "narrow_temperatures",
        Text("the temperatures vary too little for this form.", Advice("Try ", Option("model", "changepoint"), ".")),
    ),
    _reason(
        "not_hourly",
        Text("the readings are more than an hour apart.", Advice("Leave out ", Option("resolution", "hourly"), ".")),
    ),
    _reason("unsuited_model", "the readings are too many or too few for this family of models. Choose another."),
    _reason("sparse_readings", "the readings are weeks apart. Give them as bills, with a start and an end."),
    _reason("history_too_long", f"the dates span over {LONGEST_HISTORY_YEARS} years. Look for a mistyped one."),
    UNCLEAR,
    _reason("not_in_model", "the loaded file has no model under this id."),
    Check(
        "above_daily_limit",
        "warning",
        ~col("meets_daily_limit"),
        f"the error on unseen days is above the limit of {DAILY_LIMIT:.0%}, so single days cannot be judged.",
        lambda f: Text(
            f"The error on unseen days, {f['held_out_cv_rmse']:.0%}, is above the limit of {DAILY_LIMIT:.0%}, "
            "so single days cannot be judged.",
            Advice(Option("holidays"), ", ", Option("calendar"), " or ", Option("driver"), " may explain more."),
        ),
        ["held_out_cv_rmse"],
    ),
    Check(
        "above_guideline_14",
        "warning",
        ~col("meets_guideline_14"),
        f"the model's error is above the limit of {GUIDELINE}.",
        lambda f: (
            f"The model's CV(RMSE), {f['guideline_14_cv_rmse']:.0%}, is above the {f['guideline_14_limit']:.0%} of "
            f"{GUIDELINE}."
        ),
        ["guideline_14_cv_rmse", "guideline_14_limit"],
    ),
    Check(
        "unseen_change_point",
        "warning",
        col("has_unseen_point"),
        Text(
            "the readings do not show a change point of this form, so the equation's is no balance point.",
            Advice("Try ", Option("model", "changepoint"), "."),
        ),
    ),
    Check(
        "degree_hours",
        "info",
        col("follows_hours"),
        "use follows degree hours, so the balance points are hourly temperatures.",
    ),
    Check(
        "short_training",
        "warning",
        _IS_SHORT,
        f"training is short of the {BASELINE_DAYS} days that CalTRACK asks for, so other seasons are uncertain.",
        lambda f: (
            f"Training covers {counted(f['train_days'], 'day')} of the {BASELINE_DAYS} that CalTRACK asks for, "
            "so other seasons are uncertain."
        ),
        ["train_days"],
    ),
    Check(
        "many_gaps",
        "warning",
        ~col("sufficient_data") & ~_IS_SHORT,
        "more than CalTRACK's 10% of training days are missing or set aside.",
        lambda f: (
            f"{_period(f) - f['train_days']:,} of {_period(f):,} training days are missing or set aside, which is "
            "more than CalTRACK's 10%."
        ),
        ["train_days", "train_start", "train_end"],
    ),
    Check(
        "drift",
        "warning",
        col("drift") > _DRIFT,
        "the level of use moved during training, and later predictions follow its latest months.",
        lambda f: (
            f"The level of use moved by about ±{f['drift']:.0%} during training, beyond what weather and "
            "calendar explain. Later predictions follow its latest months. If the building changed, train on one side "
            "of the change."
        ),
        ["drift"],
    ),
    Check(
        "no_normal_year",
        "warning",
        (col("status") == OK) & col("lacks_normal"),
        "there is no normalised annual use, which needs a typical year and training in every season.",
    ),
    _count("extrapolated_days", "warning", "day", "predicted outside the temperatures or drivers trained on"),
    _count("below_zero", "warning", "span", "predicted below zero, as this form's equation has no floor"),
    _count("spikes", "warning", "span", "trained on despite using over ten times the mean"),
    _count(
        "false_zeros", "warning", "span", "set aside for reading zero where neither weather nor calendar explains it"
    ),
    _count("conflicts", "warning", "reading", "set aside for giving different values for the same time"),
    _count("overlaps", "warning", "bill", "set aside for overlapping another bill"),
    _count("negatives", "warning", "reading", "set aside as negative on a meter that only consumes"),
    _count("held_weather", "warning", "day", "left without weather, as a stuck sensor repeated one temperature"),
    _count("without_inputs", "warning", "span", "not predicted for lack of weather or a driver"),
    _count("partial_days", "info", "day", f"set aside as less than {LEAST_FOR_A_TOTAL:.0%} measured"),
    _count("scaled_days", "info", "day", "scaled up to a whole day for a few missing readings"),
    _count("repeats", "info", "reading", "dropped for repeating another exactly"),
    _count("true_zeros", "info", "span", "kept at zero, which fits the weather or the calendar"),
    _count("outliers", "info", "span", "left out of training as beyond two standard deviations"),
    _count("filled_days", "info", "day", "given a temperature between those of the days around"),
    Check(
        "gaps",
        "info",
        col("sufficient_data") & (col("train_days") < _PERIOD),
        "a few training days are missing or set aside.",
        lambda f: f"Training lacks {_period(f) - f['train_days']:,} of its {_period(f):,} days.",
        ["train_days", "train_start", "train_end"],
    ),
)


def of_inputs(data: MeterData, assembly: Assembly) -> Iterator[Finding]:
    """How inputs that all meters share were taken."""
    if in_utc := _in_utc(data.readings, assembly.roster):
        advice = Advice("For local days, add ", Option("timezone"), ".")
        text = Text("The readings are stamped in UTC, so days run from midnight UTC.", advice)
        yield Finding("utc_days", "warning", text, in_utc)
    yield from assembly.findings
    if assembly.weather_conflicts:
        sentence = (
            f"{counted(assembly.weather_conflicts, 'weather row')} give different temperatures for the same time, and "
            "the middle was taken. If they are of several places, add a column with the station."
        )
        yield Finding("weather_conflicts", "warning", sentence, values={"rows": assembly.weather_conflicts})
    fleet = assembly.fleet
    if fleet.is_hourly and not data.anywhere("temperatures are hourly", _vary_by_hour(fleet)):
        sentence = "Temperatures are known only by the day. Hourly weather would explain more of each day's shape."
        yield Finding("daily_weather", "info", sentence)
    if assembly.coarse_weather:
        sentence = "Temperatures are known only as means of whole periods. Daily weather gives truer degree days."
        yield Finding("coarse_weather", "info", sentence)
    for name, is_amount in map(astuple, data.drivers):
        taken, other = ("an amount, which adds up", "mean") if is_amount else ("a level, which is averaged", "sum")
        advice = Advice("If not, write ", Option("driver", f"{name}:{other}"), ".")
        yield Finding("driver_kind", "info", Text(f'"{name}" is taken as {taken} over time.', advice), (name,))


def _vary_by_hour(fleet: Fleet) -> bool:
    return bool((np.ptp(fleet.hours[:, TEMPERATURE], axis=1) > 0).any())


def _in_utc(readings: pl.DataFrame, roster: pl.DataFrame) -> tuple[str, ...]:
    """The meters whose readings of less than a day are stamped in UTC, with no time zone to make them local."""
    if UTC_OFFSET not in readings.columns or not roster[TIMEZONE].has_nulls():
        return ()
    within_days = (col(TIMESTAMP) != col(TIMESTAMP).dt.truncate("1d")).any()
    stamped = readings.group_by(METER).agg(is_utc=(col(UTC_OFFSET).abs().max() == 0) & within_days).filter("is_utc")
    return tuple(roster.filter(col(TIMEZONE).is_null()).join(stamped, on=METER, how="semi")[METER].sort())
