"""The findings that a saving can have, beyond those of its baseline."""

import polars as pl
from polars import col

from heatprint.core.periods import Period
from heatprint.core.wording import Advice, Count, Option, Text, Words
from heatprint.jobs.savings.steps.adjustments import TRAINING
from heatprint.jobs.savings.steps.changes import REPORTING, TRAIN
from heatprint.jobs.savings.steps.estimates import NORMALISED
from heatprint.jobs.savings.steps.zeros import DOUBTFUL_ZEROS, KEPT
from heatprint.meters.checks import Check, Checks, Facts
from heatprint.meters.training import OK
from heatprint.reports.display import dates, day, percent

NOT_REPORTED = "no_reporting_readings"


def _changes(period: str, kind: str, several: str, advice: Words) -> Check:
    """A finding on one kind of change in one period."""
    change, name = pl.element().struct, "baseline" if period == TRAIN else period

    def one(facts: Facts) -> Text:
        own = (each for each in facts["changes"] if (each["period"], each["kind"]) == (period, kind))
        is_applied = advice is _APPLY and facts["is_at_latest"]
        sentence = f"Inside the {name} period, use {', and '.join(map(in_words, own))}."
        return Text(sentence, " The baseline is adjusted for that." if is_applied else advice)

    is_found = col("changes").list.eval((change["period"] == period) & (change["kind"] == kind)).list.any()
    values = [f"{period}_step_kwh_day", f"{period}_step_date"] * (kind == "step")
    return Check(
        f"{period}_{kind}", "warning", is_found, Text(f"{several} inside the {name} period.", advice), one, values
    )


def in_words(change: Facts) -> str:
    """What follows "Use"."""
    size, is_up = percent(abs(change["fraction"])), change["kwh_day"] > 0
    if change["kind"] == "step":
        return f"stepped {'up' if is_up else 'down'} by {size} around {day(change['first'])}"
    when = dates(Period(change["first"], change["last"]))
    if change["kind"] == "drift":
        return f"drifted {'up' if is_up else 'down'} by {size} from {when}"
    return f"was {size} {'higher' if is_up else 'lower'} from {when}"


_APPLY = Advice("If that change lasted, add ", Option("adjust", TRAINING), ".")
_STATE = Advice("If that was not the measure, state it with ", Option("adjust"), " or ", Option("exclude"), ".")
CHECKS = Checks(
    Check(
        DOUBTFUL_ZEROS,
        "error",
        col("status") == DOUBTFUL_ZEROS,
        Text(
            "the meter read zero when use was expected, and those days earn no saving.",
            Advice("Say whether that is real with ", Option("zeros", blank="METER@real"), " or missing."),
        ),
    ),
    Check(
        NOT_REPORTED,
        "error",
        col("status") == NOT_REPORTED,
        "no reading lies wholly in the reporting period and has its weather and drivers.",
    ),
    Check(
        "zeros_taken_as_real",
        "warning",
        col(f"{KEPT}_days").is_not_null(),
        Text(
            "weeks of zeros are taken as real, though like days had use.",
            Advice("If the meter was out, add ", Option("zeros", blank="METER@PERIOD=missing"), "."),
        ),
    ),
    _changes(TRAIN, "step", "use stepped up or down", _APPLY),
    _changes(TRAIN, "drift", "use drifted", _APPLY),
    _changes(
        TRAIN, "event", "use was unusual for some weeks", Advice("If that was a one-off, use ", Option("exclude"), ".")
    ),
    _changes(REPORTING, "step", "use stepped up or down", _STATE),
    _changes(REPORTING, "event", "use was unusual for some weeks", _STATE),
    Check(
        "uncounted_days",
        "warning",
        col("uncounted_days") > 0,
        "some days of the reporting period are excluded or have no usable reading, and earn no saving.",
        lambda f: Text(
            "The saving leaves out ",
            Count(f["uncounted_days"], "day"),
            " of the reporting period: excluded or without a usable reading",
            ", or in a bill that crosses its edge." if f["is_bills"] else ".",
        ),
        ["uncounted_days"],
    ),
    Check(
        "no_normalised_savings",
        "warning",
        (col("status") == OK) & col("wants_normal") & col(NORMALISED).is_null(),
        "there are no normalised savings, which need every season in both periods.",
    ),
)
