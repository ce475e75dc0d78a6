"""Readings of zero, and readings that end, which would change the saving if they were taken the other way."""

import datetime as dt

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER, SITE, UNNAMED
from heatprint.core.errors import InputError, Question
from heatprint.core.periods import Period
from heatprint.core.wording import Option, Text, counted
from heatprint.jobs.savings.steps.sites import HAS_RISEN
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.screening.spans import MOVES_ANSWER
from heatprint.meters.zeros import MISSING, REAL, ZeroAnswers
from heatprint.models.compiled import Flags, Floats
from heatprint.models.layout import YEAR, sum_by_meter

DOUBTFUL_ZEROS = "doubtful_zeros"
"""The status of a meter whose saving leaves out such days."""
ZERO_DAYS, ZERO_KWH = "doubtful_zero_days", "doubtful_zero_kwh"
KEPT = "kept_zero"
# These are our own choices. A run of zeros may be an outage from this length on, and a meter has ended if its site's
# others go on for longer than a bill may be late. [days]
_OUTAGE, _ENDED = 14, 45
_USED = 0.5  # The part of the days on which a meter has use, where it is in use.


def doubtful_zeros(baseline: Fitted, answers: ZeroAnswers) -> pl.DataFrame:
    """For each meter, the zeros that were set aside and those that were kept. Null where they hardly matter."""
    fleet, expected = baseline.fleet, np.nan_to_num(baseline.predicted)
    aside = baseline.doubtful_zeros & baseline.reporting
    is_read = baseline.reporting & np.isfinite(fleet.energy)
    whole = np.fmax(np.abs(expected) * (aside | is_read), np.abs(fleet.energy) * is_read)
    least = MOVES_ANSWER * sum_by_meter(whole, fleet.span_offsets)
    kept = _use_if_outages(baseline, (fleet.energy == 0) & ~answers.of(fleet, baseline.saved.roster)[0])
    return _at_stake(baseline, expected * aside, least, "doubtful_zero").hstack(_at_stake(baseline, kept, least, KEPT))


def _at_stake(baseline: Fitted, energy: Floats, least: Floats, name: str) -> pl.DataFrame:
    """The days, the sum, the first and the last of the spans that have some energy."""
    fleet, offsets, spans = baseline.fleet, baseline.fleet.span_offsets, energy != 0
    start, total = fleet.span_day()[spans], sum_by_meter(energy, offsets)
    matters, bounds = np.abs(total) > least, np.searchsorted(np.flatnonzero(spans), offsets)
    ends = np.full((2, fleet.size), np.nan)
    ends[:, matters] = start[bounds[:-1][matters]], (start + fleet.length[spans] - 1)[bounds[1:][matters] - 1]
    table = {"days": sum_by_meter(fleet.length * spans, offsets), "kwh": total, "first": ends[0], "last": ends[1]}
    return pl.DataFrame(table, nan_to_null=True).select(
        pl.when(pl.Series(matters)).then(col("days", "kwh")).name.prefix(f"{name}_"),
        col("first", "last").cast(pl.Int32).cast(pl.Date).name.prefix(f"{name}_"),
    )


def _use_if_outages(baseline: Fitted, zeros: Flags) -> Floats:
    """What long runs of zeros that were taken as real would have used, where other days suggest an outage. [kWh]

    For a run of training those are the same days of a later year. A meter with a baseline of zero has only the days
    on either side.
    """
    fleet, found = baseline.fleet, np.zeros(len(zeros))
    is_new = fleet.by_span(~baseline.saved.models.fitted) & baseline.reporting
    zeros, day, rate = zeros & (fleet.train | is_new), fleet.span_day(), fleet.energy / fleet.length
    for meter in np.flatnonzero(sum_by_meter(fleet.length * zeros, fleet.span_offsets) >= _OUTAGE):
        own = np.arange(*fleet.span_offsets[meter : meter + 2])
        later = own[baseline.reporting[own] & np.isfinite(rate[own])]
        for first, stop in own[0] + np.flatnonzero(np.diff(zeros[own], prepend=False, append=False)).reshape(-1, 2):
            days, since = fleet.length[first:stop].sum(), day[later] + fleet.length[later] / 2 - day[first]
            side = max(_OUTAGE, fleet.length[first])
            around = (since > -side) & (since < 0), (since > days) & (since < days + side)
            sides = [rate[later[like]] for like in (around if is_new[first] else [since % YEAR < days])]
            if days >= _OUTAGE and all(len(like) and np.mean(like != 0) >= _USED for like in sides):
                found[first:stop] = np.concatenate(sides).mean() * fleet.length[first:stop]
    return found


def refuse_if_doubtful(facts: pl.LazyFrame, answers: ZeroAnswers) -> None:
    """One meter or one site has no answer until the user says what its zeros are, and why a meter ends."""
    if facts.select(pl.coalesce(SITE, METER).n_unique()).collect().item() > 1:
        return
    meters = facts.sort(METER).collect()
    for row in meters.to_dicts():
        for name, why in (("doubtful_zero", "when use was expected"), (KEPT, "though like days had use")):
            if days := row[f"{name}_days"]:
                period = Period(row[f"{name}_first"], row[f"{name}_last"])
                what = f"read zero on {counted(days, 'day')} from {period.first} to {period.last}, {why}"
                raise _question(row[METER], period, what, "nothing was used", "the meter was out")
    last, has_rise = meters.select(col("last_counted").max(), HAS_RISEN.any()).row(0)
    for row in meters.drop_nulls(["train_days", "last_reading"]).to_dicts() if has_rise else ():
        period = Period(row["last_reading"] + dt.timedelta(1), last)
        if (last - row["last_reading"]).days > _ENDED and not answers.speak_of(row[METER], row["last_reading"]):
            what = f"has no reading from {period.first} on, while another meter of its site rose"
            raise _question(row[METER], period, what, "it was taken out of use", "its readings are only lacking")


def _question(meter: str, period: Period, what: str, if_real: str, if_missing: str) -> InputError:
    whose, scope = ("The meter", str(period)) if meter == UNNAMED else (f'"{meter}"', f"{meter}@{period}")
    real, missing = choices = tuple(Option("zeros", f"{scope}={answer}") for answer in (REAL, MISSING))
    return InputError(
        f"{whose} {what}. That changes the saving. ",
        Text(f"If {if_real}, add ", real, f". If {if_missing}, add ", missing, "."),
        code="ambiguous",
        subjects=[meter],
        questions=[Question("zeros", choices)],
    )
