"""What a client is told beside the saving: the project, what was claimed for it, and when it pays back."""

from dataclasses import dataclass

import polars as pl
from polars import col

from heatprint.core.columns import with_interval
from heatprint.jobs.savings.steps.estimates import COST, SAVINGS
from heatprint.jobs.savings.steps.ledger import DAYS, MONTH, PREDICTED

CLAIMED, PAYBACK, ANNUAL = "claimed_kwh", "payback_years", "annual_savings"
_MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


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


def with_project(total: pl.DataFrame, months: pl.DataFrame, project: Project) -> pl.DataFrame:
    """The total with a year's saving, the claim for its days, the part of the claim that was saved, and the payback.

    payback = investment / (avoided cost a year)    [years]
    """
    predicted, saved, cost = (pl.lit(each, pl.Float64) for each in _a_year(months))
    claim, investment = project.claim, pl.lit(project.investment, pl.Float64)
    amount = pl.lit(claim and claim.amount, pl.Float64)
    share = amount if claim and claim.is_share else amount / predicted
    realisation = col(SAVINGS) / col(PREDICTED) / amount if claim and claim.is_share else saved / amount
    money, least, most = map(col, with_interval(COST))
    paybacks = (
        pl.when(each * cost / money > 0).then(investment * money / (each * cost)) for each in (money, most, least)
    )
    return total.with_columns(
        saved.alias(ANNUAL),
        (share * col(PREDICTED)).alias(CLAIMED),
        realisation.alias("realisation"),
        *(
            pl.when(cost > 0).then(each).alias(name)
            for each, name in zip(paybacks, with_interval(PAYBACK), strict=True)
        ),
    )


def _a_year(months: pl.DataFrame) -> tuple[float | None, ...]:
    """Expected use, saving and avoided cost of a year in which each calendar month has its mean of the counted days.

    Savings follow the seasons, so there are none unless every month was counted.
    """
    amounts = (PREDICTED, SAVINGS, COST)
    daily = months.group_by(col(MONTH).dt.month()).agg(
        pl.when(~col(name).has_nulls()).then(col(name).sum() / (col(DAYS) / col("meters")).sum()) for name in amounts
    )
    if daily.height < len(_MONTH_DAYS):
        return (None,) * len(amounts)
    monthly = daily.sort(MONTH).select(col(amounts) * pl.Series(_MONTH_DAYS))
    return tuple(None if column.has_nulls() else float(column.sum()) for column in monthly)
