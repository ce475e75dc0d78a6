"""The reporting period's columns of the result table: its totals, and whether it departs from the baseline."""

import numpy as np
import polars as pl

from heatprint.models import totals
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats, Records
from heatprint.models.intervals import Band
from heatprint.models.layout import Fleet, sum_by_meter

# These are our own choices.
FEWEST_TO_JUDGE, RECENT_DAYS = 14, 28  # [days]
LARGE_DIFFERENCE = 0.15  # Such a total is never called fine, even where it is no clear departure.
_NOTABLE = 0.03  # A smaller difference from the baseline is not worth a visit.
_STANDARD_DEVIATIONS = 3  # Of the binomial share of days outside the interval, by which chance must be exceeded.
_ROUNDING = 1e-9
_SIDE = pl.when(pl.col("used") > pl.col("expected")).then(pl.lit("above")).otherwise(pl.lit("below"))


def comparison(
    fleet: Fleet, scores: Records, spans: Flags, predicted: Floats, band: Band, confidence: float
) -> pl.DataFrame:
    """Measured against expected over the reporting spans that have a reading, and over the latest of those.

    Use also departs if its total is outside the total's interval, as single days may be too noisy to show it.
    """
    rows = np.flatnonzero(spans & np.isfinite(fleet.energy))
    measured = pl.DataFrame(
        {
            "meter": np.searchsorted(fleet.span_offsets, rows, side="right") - 1,
            "end": fleet.start[rows] + fleet.length[rows],
            "days": fleet.length[rows],
            "used": fleet.energy[rows],
            "expected": predicted[rows],
            "outside": (fleet.energy[rows] < band.lower[rows]) | (fleet.energy[rows] > band.upper[rows]),
        }
    )
    alpha = 1 - confidence
    recent = measured.filter(pl.col("end") > pl.col("end").max().over("meter") - RECENT_DAYS)
    most_days = 0.5 + alpha / 2  # Outside the interval: halfway from the share that chance gives to all of them.
    whole = _judge(measured, fleet.size, alpha, min(2 * alpha, most_days))
    days, expected = (whole[name].fill_null(0).to_numpy() for name in ("days", "expected"))
    middle = sum_by_meter((fleet.span_day() * fleet.length)[rows], np.searchsorted(rows, fleet.span_offsets))
    half = totals.half_width(scores, expected, days.clip(1), middle / days.clip(1), confidence)
    is_beyond = ((pl.col("used") - pl.col("expected")).abs() > pl.Series(half)) & (pl.col("days") >= FEWEST_TO_JUDGE)
    latest = _judge(recent, fleet.size, alpha, most_days)
    return whole.select(
        reporting_days="days",
        reporting_kwh="used",
        reporting_predicted_kwh="expected",
        reporting_excess="excess",
        reporting_days_outside="outside",
        extrapolated_days=sum_by_meter(fleet.length * band.extrapolated, fleet.span_offsets),
        recent_excess=latest["excess"],
        departure=pl.coalesce(latest["departure"], "departure", pl.when(is_beyond).then(_SIDE)),
    )


def _judge(spans: pl.DataFrame, meters: int, alpha: float, least_outside: float) -> pl.DataFrame:
    """Each meter's totals. It departs if they differ notably and it left the interval far more than by chance."""
    offsets = np.searchsorted(spans["meter"].to_numpy(), np.arange(meters + 1))
    spans = spans.select(
        "days", "used", "expected", size=pl.col("expected").abs(), outside=pl.col("days") * pl.col("outside")
    )
    sums = pl.DataFrame({column.name: sum_by_meter(column.to_numpy(), offsets) for column in spans})
    count, days, size = pl.Series(np.diff(offsets)), pl.col("days"), pl.col("size")
    # Of the size, as a net meter's imports and exports may cancel.
    excess = pl.when(size > 0).then((pl.col("used") - pl.col("expected")) / size)
    needed = pl.max_horizontal(least_outside, alpha + _STANDARD_DEVIATIONS * (alpha * (1 - alpha) / count).sqrt())
    departs = (days >= FEWEST_TO_JUDGE) & (excess.abs() > _NOTABLE) & (pl.col("outside") > (needed + _ROUNDING) * days)
    return sums.with_columns(
        pl.when(days > 0).then(pl.col("used", "expected")), excess=excess, departure=pl.when(departs).then(_SIDE)
    )


def in_bins(fleet: Fleet) -> Fleet:
    """With each day's temperature at the centre of its bin of 1 °C."""
    return fleet._replace(temperature=np.floor(fleet.temperature + 0.5))


def by_bins(fleet: Fleet, models: Baselines, spans: Flags, *, has_weather: bool) -> pl.DataFrame:
    """Use by the temperature-bin method (Bezyan and Zmeureanu 2020, Equation 5). [kWh]

    E = Σ n(T)·e(T) over bins of 1 °C, for the n(T) days in the bin with centre T and the model's daily use e(T). The
    days are those of the reporting spans, or without any those of training.
    """
    binned = np.where(fleet.by_span(sum_by_meter(spans, fleet.span_offsets) > 0), spans, fleet.train)
    use = models.predict_signature(in_bins(fleet))
    total = sum_by_meter(np.where(binned, use, 0), fleet.span_offsets)
    days = sum_by_meter(fleet.length * binned, fleet.span_offsets)
    return pl.DataFrame(
        {"bin_days": days, "bin_estimate_kwh": total if has_weather else total * np.nan}, nan_to_null=True
    )
