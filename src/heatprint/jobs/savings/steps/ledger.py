"""The days that a saving is counted over, and their sums by month and by meter."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import ENERGY
from heatprint.meters.baseline.fitted import Fitted
from heatprint.models import totals
from heatprint.models.compiled import Flags, Floats, Integers, Records
from heatprint.models.layout import Fleet, offsets_of, ranges, sum_by_meter

# A meter's place in the roster; the model's use; the adjustments to it; and the baseline after all corrections.
INDEX, MODELLED, ADJUSTMENT, PREDICTED = "index", "model_kwh", "adjustment_kwh", "predicted"
OUTSIDE = "kelvin_days_outside"
DATE, MONTH, DAYS, HALF = "date", "month", "days", "half_width"


def counted_spans(baseline: Fitted) -> Flags:
    """The reporting spans that have both a reading and a prediction."""
    return baseline.reporting & np.isfinite(baseline.fleet.energy)


def days_of(fleet: Fleet, spans: Flags) -> Integers:
    """The places of some spans' days in the fleet's daily arrays."""
    return fleet.span_days()[np.repeat(spans, fleet.length)]


def by_day(baseline: Fitted, energy: Floats) -> Floats:
    """Some energy of each span, for the ledger's rows. A bill is shared evenly among its days."""
    spans = counted_spans(baseline)
    return np.repeat(energy[spans] / baseline.fleet.length[spans], baseline.fleet.length[spans])


def by_span(baseline: Fitted, energy: pl.Series) -> Floats:
    """A column of the ledger as each span's sum, which is 0 for a span that is not counted."""
    spans, sums = counted_spans(baseline), np.zeros(len(baseline.predicted))
    sums[spans] = sum_by_meter(energy.to_numpy(), offsets_of(baseline.fleet.length[spans]))
    return sums


def ledger_of(baseline: Fitted) -> pl.DataFrame:
    """A row for each counted day, by meter and date."""
    fleet, spans = baseline.fleet, counted_spans(baseline)
    length = fleet.length[spans]
    return pl.DataFrame(
        {
            INDEX: np.repeat(fleet.by_span(np.arange(fleet.size))[spans], length),
            DATE: pl.Series(ranges(fleet.span_day()[spans], length)).cast(pl.Date),
            ENERGY: by_day(baseline, fleet.energy),
            MODELLED: by_day(baseline, baseline.predicted),
            OUTSIDE: by_day(baseline, totals.kelvins_outside(fleet, baseline.saved.models.scores)),
        }
    ).with_columns(
        col(DATE).dt.month_start().alias(MONTH), pl.lit(0.0).alias(ADJUSTMENT), col(MODELLED).alias(PREDICTED)
    )


def last_counted(ledger: pl.DataFrame, meters: int) -> pl.Series:
    ends = ledger.group_by(INDEX).agg(col(DATE).max())
    return pl.repeat(None, meters, dtype=pl.Date, eager=True).scatter(ends[INDEX], ends[DATE]).alias("last_counted")


def sums_of(ledger: pl.DataFrame, scores: Records, confidence: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sums by meter and month, and by meter, each with the half-width of its predicted use."""
    amounts = MODELLED, ADJUSTMENT, PREDICTED, ENERGY, OUTSIDE
    months = (
        ledger.group_by(INDEX, MONTH, maintain_order=True)
        .agg(col(amounts).sum(), pl.len().cast(pl.Int64).alias(DAYS), middle=col(DATE).to_physical().mean())
        .sort(INDEX, MONTH)
    )
    meters = months.group_by(INDEX, maintain_order=True).agg(
        col(*amounts, DAYS).sum(), middle=(col("middle") * col(DAYS)).sum() / col(DAYS).sum()
    )

    def with_half_width(rows: pl.DataFrame) -> pl.DataFrame:
        index, predicted, days, middle = (rows[name].to_numpy() for name in (INDEX, PREDICTED, DAYS, "middle"))
        half = totals.half_width(scores[index], predicted, days, middle, confidence, rows[OUTSIDE].to_numpy())
        half[scores["rows"][index] == 0] = 0  # A baseline of zero is exact.
        return rows.drop("middle").with_columns(pl.Series(HALF, half))

    return with_half_width(months), with_half_width(meters)
