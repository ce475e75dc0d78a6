"""Non-routine adjustments: changes of the building that are no part of the measure being verified."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl
from polars import col

from heatprint.core.columns import FLOW, LEAVING, METER, SITE
from heatprint.core.periods import Period
from heatprint.jobs.savings.steps.ledger import ADJUSTMENT, DATE, INDEX, MODELLED, PREDICTED

TRAINING = "training"
TO_LATEST = "to_latest"
"""In the ledger, what the baseline would gain from the steps and drift of training, until that is applied."""


@dataclass(frozen=True)
class Adjustment:
    """Use that the baseline would have gained over a period, or lost if the amount is negative."""

    period: Period
    amount: float
    basis: Literal["total", "day", "share", "training"]
    """The amount is kWh shared evenly over the period, kWh a day, a part of the model's use, or one of `TO_LATEST`."""
    meter: str | None = None
    """A meter or a site, or None for every meter."""
    reason: str = ""


def adjust(
    ledger: pl.DataFrame, roster: pl.DataFrame, adjustments: Sequence[Adjustment]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ledger with its adjustments, and each one's `meters`, counted `days` and what it `added`. [kWh]"""
    effects = []
    for number, each in enumerate(adjustments):
        first, stop = each.period.day_numbers
        applies = col(DATE).is_between(each.period.first, each.period.last)
        meters = is_named(each.meter) if each.meter else pl.lit(True)
        if each.basis in ("total", "day"):  # An amount is of use, unless it names a meter of export.
            meters &= ~col(FLOW).is_in(LEAVING).fill_null(False) | col(METER).eq_missing(each.meter)
        places = roster.with_row_index().filter(meters)["index"].to_list()
        applies &= col(INDEX).is_in(places)
        unit = {"total": pl.lit(1 / (stop - first)), "day": pl.lit(1.0), "share": col(MODELLED)}.get(
            each.basis, col(TO_LATEST)
        )
        amount = ledger.select(each.amount * unit * applies).to_series()
        ledger = ledger.with_columns(col(ADJUSTMENT, PREDICTED) + amount)
        if each.basis == "training":
            ledger = ledger.with_columns(col(TO_LATEST) - amount)
        days = (amount != 0).sum() if each.basis == TRAINING else ledger.select(applies.sum()).item()
        effects.append((number, len(places), days, amount.sum()))
    return ledger, pl.DataFrame(
        effects, dict.fromkeys(("number", "meters", "days"), pl.Int64) | {"added": pl.Float64}, orient="row"
    )


def is_named(name: str) -> pl.Expr:
    """Whether a meter has this id, or is of this site."""
    return (col(METER) == name) | (col(SITE) == name)
