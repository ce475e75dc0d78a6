"""A rise that steps up has a row for each step, so that each keeps its day and its id. People meet them as one."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER

IS_LAST_STEP = col("status") != "worsened"


def episode_of(alerts: pl.DataFrame) -> pl.Series:
    """For alerts in order of meter and day raised, the row of each one's first step."""
    # A change of schedule may be open beside another rise, so the next alert need not be the one that took over.
    episode, rows = np.arange(alerts.height), alerts.select(METER, "kind", "raised", "end").rows()
    for at in np.flatnonzero(alerts["status"] == "worsened"):
        meter, kind, _, end = rows[at]
        for later in range(at + 1, len(rows)):
            if rows[later][0] != meter:
                break
            if rows[later][1] == kind and rows[later][2] >= end:
                episode[later] = episode[at]
                break
    return pl.Series("episode", episode)


def with_episodes(alerts: pl.DataFrame) -> pl.DataFrame:
    """Each step with the number and the onset of the first, and the sums so far. A later one's mark covers it."""
    return (
        alerts.with_columns(episode_of(alerts))
        .with_columns(
            col("number").first().over("episode"),
            (col("acknowledged").cum_sum(reverse=True) > 0).over("episode"),
            first_onset=col("estimated_onset").first().over("episode"),
            excess_in_all_kwh=col("excess_kwh").cum_sum().over("episode"),
            cost_in_all=col("cost").cum_sum().over("episode"),
        )
        .drop("episode")
    )
