"""The energy balance of the sites that generate: bought + generated − exported = consumed."""

import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, FLOW, FUEL, LEAVING, SITE
from heatprint.jobs.savings.steps.ledger import DAYS, INDEX, PREDICTED, ledger_of
from heatprint.meters.baseline.fitted import Fitted

FLOWS = {"import": "bought", "generation": "generated", "export": "exported", "net": "net", "consumption": "consumed"}
_SCHEMA = {SITE: pl.String, FUEL: pl.String, FLOW: pl.String, DAYS: pl.Int64, PREDICTED: pl.Float64, ENERGY: pl.Float64}


def balance_of(baseline: Fitted) -> pl.DataFrame:
    """Each flow's expected and measured energy in the reporting period, before adjustments. [kWh]

    Consumption that no meter measures follows from the other three, if they were read on as many days.
    """
    meters = baseline.saved.roster.select(SITE, FUEL, FLOW, pl.int_range(pl.len()).alias(INDEX)).drop_nulls(
        [SITE, FLOW]
    )
    meters = meters.with_columns(col(FUEL).fill_null("electricity"))
    meters = meters.filter(col(FLOW).is_in(LEAVING).any().over(SITE, FUEL))
    if meters.is_empty():
        return pl.DataFrame(schema=_SCHEMA)
    sums = ledger_of(baseline).group_by(INDEX).agg(col(PREDICTED, ENERGY).sum(), pl.len().cast(pl.Int64).alias(DAYS))
    sign = pl.when(col(FLOW).is_in(LEAVING)).then(-1.0).otherwise(1.0)
    flows = meters.join(sums, on=INDEX).group_by(SITE, FUEL, FLOW).agg(col(DAYS).min(), col(PREDICTED, ENERGY).sum())
    flows = flows.with_columns(col(PREDICTED, ENERGY) * sign + 0.0)
    has_three = (col(FLOW).is_in(["import", *LEAVING]).sum() == 1 + len(LEAVING)) & (col(DAYS).n_unique() == 1)
    gained = pl.when(col(FLOW) == "export").then(-1.0).otherwise(col(FLOW) != "net")
    consumed = (
        flows.filter((has_three & (col(FLOW) != "consumption").all()).over(SITE, FUEL))
        .group_by(SITE, FUEL)
        .agg(pl.lit("consumption").alias(FLOW), col(DAYS).first(), (col(PREDICTED, ENERGY) * gained).sum())
    )
    return pl.concat([flows, consumed]).sort(SITE, FUEL, FLOW)
