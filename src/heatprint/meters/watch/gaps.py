"""Spells without readings."""

import numpy as np
import polars as pl
from polars import col

from heatprint.models.compiled import Integers, Records
from heatprint.models.layout import Fleet
from heatprint.models.sequential.records import ENDED, EPISODE, GAP, NEVER, OPEN

# These are our own choices.
GAP_DAYS = 3
BILL_OVERDUE = 1.5  # A bill is overdue after so many times the length of the one before.


def gaps(fleet: Fleet, events: pl.DataFrame, start: int, today: int) -> tuple[Integers, Records]:
    """The gaps between the day numbers `start` and `today`, and their meters. Noted events are none.

    A gap is raised on its third day or, after a bill, once the next is overdue or has arrived and left days out.
    """
    read = np.flatnonzero(np.isfinite(fleet.energy))
    meter, first, length = fleet.by_span(np.arange(fleet.size))[read], fleet.span_day()[read], fleet.length[read]
    breaks = np.flatnonzero((meter[1:] != meter[:-1]) | (first[1:] != first[:-1] + length[:-1])) + 1
    begin, end = np.r_[0, breaks][: len(read)], np.r_[breaks - 1, len(read) - 1][: len(read)]
    runs = pl.DataFrame(
        {"meter": meter[begin], "first": first[begin], "stop": first[end] + length[end]}
        | {"first_length": length[begin], "last_length": length[end]}
    )
    resumes = col("first").shift(-1).over("meter")
    length_before, length_after = col("last_length").forward_fill(), col("first_length").shift(-1)
    spells = (
        pl.concat([runs, events], how="diagonal_relaxed")
        .sort("meter", "first", "stop")
        .select(
            "meter",
            onset=col("stop").cum_max().over("meter").clip(start),
            stop=resumes.fill_null(NEVER),
            wait_days=(BILL_OVERDUE * length_before.over("meter")).cast(pl.Int64).clip(GAP_DAYS),
            arrival=(resumes + length_after.over("meter").fill_null(1) - 1).fill_null(NEVER),
        )
        .with_columns(raised=pl.min_horizontal(col("onset") + col("wait_days") - 1, "arrival"))
        .filter(col("wait_days").is_not_null(), col("stop") - col("onset") >= GAP_DAYS, col("raised") <= today)
    )
    found = np.zeros(spells.height, EPISODE)
    found["kind"], found["onset"], found["raised"] = GAP, spells["onset"].to_numpy(), spells["raised"].to_numpy()
    ended = spells["stop"].to_numpy() <= today
    found["status"], found["stop"] = np.where(ended, ENDED, OPEN), np.where(ended, spells["stop"].to_numpy(), NEVER)
    return spells["meter"].to_numpy(), found
