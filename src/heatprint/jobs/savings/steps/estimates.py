"""Savings with their intervals, cost and emissions, for single meters and for a portfolio."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import CARBON, ENERGY, PRICE, with_interval
from heatprint.jobs.savings.steps.comparison import COMMON
from heatprint.jobs.savings.steps.ledger import ADJUSTMENT, DAYS, HALF, MODELLED, PREDICTED
from heatprint.models import totals

SAVINGS, COST, EMISSIONS, NORMALISED = "savings", "cost_savings", "carbon_savings_kg", "normalised_savings"
AT_MEAN_LEVEL, AT_LATEST_LEVEL = "savings_at_mean_level", "savings_at_latest_level"
_VALUED = {SAVINGS: pl.lit(1.0), COST: col(PRICE), EMISSIONS: col(CARBON)}
_SAVED = col(PREDICTED) - col(ENERGY)
_AMOUNTS = (DAYS, MODELLED, ADJUSTMENT, PREDICTED, ENERGY)


def by_meter(sums: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """From the ledger's sums, each with its meter's price and carbon factor."""
    half = (col(HALF) ** 2 + col(COMMON) ** 2).sqrt() if COMMON in sums.columns else col(HALF)
    bounds = [bound for name, worth in _VALUED.items() for bound in around(name, worth * _SAVED, worth * half)]
    return _judged(sums.select(*keys, *_AMOUNTS, *bounds))


def parts_of(sums: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """The sums over all meters that `of_portfolio` takes."""
    compared = COMMON in sums.columns
    common = col(COMMON) if compared else pl.lit(0.0)
    parts = [
        pl.when(worth.null_count() == 0).then(part.sum()).alias(f"{name} {label}")
        for name, worth in _VALUED.items()
        for label, part in (
            ("saved", worth * _SAVED),
            ("halves", worth * col(HALF)),
            ("squares", (worth * col(HALF)) ** 2),
            ("common", worth * common),
        )
    ]
    amounts = (pl.len().alias("meters"), col(_AMOUNTS).sum(), *parts)
    groups = sums.group_by(keys, maintain_order=True).agg(*amounts) if keys else sums.select(amounts)
    return groups.with_columns(compared=pl.lit(compared))


def of_portfolio(parts: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """The estimates over all meters. A cost or an emission is null unless every meter has its factor."""
    names = (name for name in parts.columns if name not in (*keys, "compared"))
    amounts, compared = (
        [pl.when(~col(name).has_nulls()).then(col(name).sum()) for name in names],
        parts["compared"].any(),
    )
    groups = parts.group_by(keys).agg(amounts).sort(keys) if keys else parts.select(amounts)
    bounds = []
    for name in _VALUED:
        halves, squares, shared = (groups[f"{name} {label}"].to_numpy() for label in ("halves", "squares", "common"))
        correlation = 0.0 if compared else totals.METER_CORRELATION  # A comparison group takes out what they share.
        half = np.hypot(totals.half_width_of_sum(halves, squares, correlation), shared)
        bounds += around(name, col(f"{name} saved"), pl.lit(pl.Series(half, nan_to_null=True)))
    return _judged(groups.select(*keys, "meters", *_AMOUNTS, *bounds))


def around(name: str, value: pl.Expr, half: pl.Expr) -> list[pl.Expr]:
    """An estimate and its two bounds."""
    bounds = value, value - half, value + half
    return [bound.alias(title) for title, bound in zip(with_interval(name), bounds, strict=True)]


def _judged(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        savings_fraction=pl.when(col(PREDICTED) > 0).then(col(SAVINGS) / col(PREDICTED)),
        differs_from_zero=(col("savings_lower") > 0) | (col("savings_upper") < 0),
    )
