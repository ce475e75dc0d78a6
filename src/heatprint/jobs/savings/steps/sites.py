"""Sites where one meter took over from another. Their total is right only over days that all their meters have."""

import datetime as dt

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import END, LABEL, METER, SITE, START
from heatprint.core.periods import EPOCH
from heatprint.jobs.savings.steps.estimates import SAVINGS
from heatprint.jobs.savings.steps.ledger import DAYS, PREDICTED, counted_spans
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.screening.spans import MOVES_ANSWER
from heatprint.meters.zeros import BEYOND_DRIFT

_REASON = "Another meter of the site has no reading"
_BEYOND_DRIFT = BEYOND_DRIFT * col(PREDICTED).abs()
HAS_RISEN = col(SAVINGS) < -_BEYOND_DRIFT


def coverage_of(baseline: Fitted) -> pl.DataFrame:
    """Of the meters that have a site: each counted bill, and each run of counted days, as day numbers."""
    fleet, roster = baseline.fleet, baseline.saved.roster
    spans = counted_spans(baseline) & fleet.by_span(roster[SITE].is_not_null().to_numpy())
    meter, start = fleet.by_span(np.arange(fleet.size))[spans], fleet.span_day()[spans]
    stop = start + fleet.length[spans]
    opens, closes = np.ones((2, len(start)), np.bool_)
    opens[1:] = closes[:-1] = (meter[1:] != meter[:-1]) | (start[1:] != stop[:-1]) | baseline.is_bills
    return roster.select(col(METER, SITE).gather(meter[opens])).with_columns(
        pl.Series(START, start[opens]), pl.Series(END, stop[closes]), is_bill=baseline.is_bills
    )


def unshared_days(facts: pl.LazyFrame, coverage: pl.LazyFrame) -> pl.DataFrame | None:
    """The periods to exclude at such sites, or None. A bill goes if most of its days must."""
    days, has_baseline = col(DAYS).fill_null(0), col(SAVINGS).is_not_null() | col("train_days").is_not_null()
    is_uneven = days.min() < (1 - MOVES_ANSWER) * days.max()
    trades = HAS_RISEN.any() & (col(SAVINGS) > _BEYOND_DRIFT).fill_null(True).any()
    sites = facts.drop_nulls(SITE).filter(has_baseline).group_by(SITE).agg(pl.len(), uneven=trades & is_uneven)
    sites = sites.filter("uneven")
    rows = []
    for _, site in coverage.join(sites, on=SITE).sort(SITE, METER, START).collect().group_by(SITE, maintain_order=True):
        origin, last = site.select(col(START).min(), col(END).max()).row(0)
        runs = site.select(METER, col(START, END) - origin, "is_bill").rows()
        meters = np.zeros(last - origin, np.int64)
        for _, start, end, _ in runs:
            meters[start:end] += 1
        is_unshared = meters < site["len"][0]
        for meter, start, end, is_bill in runs:
            lacks = is_unshared[start:end]
            lacks = np.full_like(lacks, 2 * lacks.sum() > len(lacks)) if is_bill else lacks
            edges = origin + start + np.flatnonzero(np.diff(lacks, prepend=False, append=False))
            rows += [
                (*(EPOCH + dt.timedelta(day) for day in pair), _REASON, meter) for pair in edges.reshape(-1, 2).tolist()
            ]
    schema = {START: pl.Date, END: pl.Date, LABEL: pl.String, METER: pl.String}
    return pl.DataFrame(rows, schema, orient="row") if rows else None
