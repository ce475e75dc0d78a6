"""Readings of zero in the reporting period that would change the saving if they were real."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER, SITE, UNNAMED
from heatprint.core.errors import InputError, Question
from heatprint.core.wording import Option, Text, counted
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.screening.spans import MOVES_ANSWER
from heatprint.meters.zeros import MISSING, REAL
from heatprint.models.layout import sum_by_meter

DOUBTFUL_ZEROS = "doubtful_zeros"
"""The status of a meter whose saving leaves out such days."""
ZERO_DAYS, ZERO_KWH = "doubtful_zero_days", "doubtful_zero_kwh"


def doubtful_zeros(baseline: Fitted) -> pl.DataFrame:
    """For each meter, their days, the use expected on them, and their first and last. Null where they hardly matter."""
    fleet, offsets = baseline.fleet, baseline.fleet.span_offsets
    spans, expected = baseline.doubtful_zeros & baseline.reporting, np.nan_to_num(baseline.predicted)
    whole = sum_by_meter(np.abs(expected) * (spans | (baseline.reporting & np.isfinite(fleet.energy))), offsets)
    start, at_stake = fleet.span_day()[spans], sum_by_meter(expected * spans, offsets)
    matters, bounds = np.abs(at_stake) > MOVES_ANSWER * whole, np.searchsorted(np.flatnonzero(spans), offsets)
    ends = np.full((2, fleet.size), np.nan)
    ends[:, matters] = start[bounds[:-1][matters]], (start + fleet.length[spans] - 1)[bounds[1:][matters] - 1]
    table = {ZERO_DAYS: sum_by_meter(fleet.length * spans, offsets), ZERO_KWH: at_stake}
    return pl.DataFrame(table | {"first_zero": ends[0], "last_zero": ends[1]}, nan_to_null=True).with_columns(
        pl.when(pl.Series(matters)).then(col(ZERO_DAYS, ZERO_KWH)),
        col("first_zero", "last_zero").cast(pl.Int32).cast(pl.Date),
    )


def refuse_if_doubtful(facts: pl.LazyFrame) -> None:
    """One meter or one site has no answer until the user says what its zeros are."""
    sites = facts.select(pl.coalesce(SITE, METER).n_unique()).collect().item()
    if sites == 1 and (rows := facts.filter(status=DOUBTFUL_ZEROS).sort(METER).collect().to_dicts()):
        row = rows[0]
        scope = f"{'' if row[METER] == UNNAMED else row[METER] + '@'}{row['first_zero']}..{row['last_zero']}"
        real, missing = choices = tuple(Option("zeros", f"{scope}={answer}") for answer in (REAL, MISSING))
        whose = "The meter" if row[METER] == UNNAMED else f'"{row[METER]}"'
        raise InputError(
            f"{whose} read zero on {counted(row[ZERO_DAYS], 'day')} from {row['first_zero']} to {row['last_zero']}, "
            "when use was expected. That changes the saving. ",
            Text("If nothing was used, add ", real, ". If the meter was out, add ", missing, "."),
            code="ambiguous",
            subjects=[row[METER]],
            questions=[Question("zeros", choices)],
        )
