"""What a client is told beside the saving: the project, what was claimed for it, and when it pays back."""

from dataclasses import dataclass

import polars as pl
from polars import col

from heatprint.core.columns import with_interval
from heatprint.jobs.savings.steps.estimates import COST, SAVINGS
from heatprint.jobs.savings.steps.ledger import DAYS, PREDICTED

CLAIMED, PAYBACK = "claimed_kwh", "payback_years"
_YEAR_DAYS = 365
# A shorter period is not scaled to a year, as savings follow the seasons. Our choice.
NEARLY_A_YEAR = 300  # [days]


@dataclass(frozen=True)
class Claim:
    amount: float
    is_share: bool
    """It is a part of the baseline, or else kWh a year."""


@dataclass(frozen=True)
class Project:
    name: str | None = None
    measure: str | None = None
    boundary: str | None = None
    claim: Claim | None = None
    investment: float | None = None
    currency: str | None = None


def with_project(total: pl.DataFrame, project: Project) -> pl.DataFrame:
    """The total with the claim for its days, the part of that which was saved, and the simple payback.

    payback = investment / (avoided cost a year)    [years]
    """
    years = col(DAYS) / col("meters") / _YEAR_DAYS
    years = pl.when(years * _YEAR_DAYS >= NEARLY_A_YEAR).then(years)
    claim, investment = project.claim, pl.lit(project.investment, pl.Float64)
    claimed = (
        pl.lit(None, pl.Float64) if claim is None else claim.amount * (col(PREDICTED) if claim.is_share else years)
    )
    cost, least, most = map(col, with_interval(COST))
    paybacks = (pl.when(saved > 0).then(investment * years / saved) for saved in (cost, most, least))
    return total.with_columns(
        claimed.alias(CLAIMED),
        (col(SAVINGS) / claimed).alias("realisation"),
        *(payback.alias(name) for payback, name in zip(paybacks, with_interval(PAYBACK), strict=True)),
    )
