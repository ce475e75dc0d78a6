"""Beside generation: whether a site's use is what it bought or all that it consumed, and what each is worth."""

from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, FLOW, FUEL, METER, PRICE, SITE
from heatprint.core.errors import InputError, Question
from heatprint.core.wording import Option, Text
from heatprint.jobs.savings.steps.ledger import PREDICTED
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.flows import ELECTRIC
from heatprint.meters.inputs import MeterData
from heatprint.meters.prices import GENERATION, Rates
from heatprint.meters.roster import roster_of

_FLOWS = {"bought": "import", "consumed": "consumption"}
# What is bought falls with generation from day to day, and what is consumed does not. A slope must lie so many
# standard errors beyond this to contradict a meter's label. These are our own choices.
_SLOPE, _STANDARD_ERRORS, _FEWEST_DAYS = -0.15, 2.0, 30
_IS_USE = ELECTRIC & col(FLOW).is_in(_FLOWS.values()).fill_null(True)
_IS_GENERATION, _IS_EXPORT = (col(FLOW).eq_missing(flow) for flow in (GENERATION, "export"))
_IS_BESIDE = _IS_USE & col(SITE).is_not_null() & (_IS_GENERATION.any() & (_IS_USE.sum() == 1)).over(SITE)


def with_use_as(data: MeterData, answer: str) -> MeterData:
    """With the flow of each site's one meter of use beside generation. The list of meters still comes first."""
    beside = roster_of(data, data.readings[METER].unique().sort()).filter(_IS_BESIDE)[METER]
    own = col(FLOW) if FLOW in data.readings.columns else pl.lit(None, pl.String)
    flow = pl.when(col(METER).is_in(beside.implode())).then(pl.lit(_FLOWS[answer])).otherwise(own)
    return replace(data, readings=data.readings.with_columns(flow.alias(FLOW)))


def uses_in_doubt(baseline: Fitted, listed: pl.DataFrame | None) -> pl.DataFrame:
    """Such meters whose flow is not known, or is one that their readings contradict and no list states."""
    roster = baseline.saved.roster
    beside = roster.filter(_IS_BESIDE)
    if listed is not None and FLOW in listed.columns:
        beside = beside.join(listed.drop_nulls(FLOW), on=METER, how="anti")
    doubts = [
        flow is None or _contradicts(baseline.only(roster.filter(col(SITE) == site)[METER]), meter, flow)
        for meter, site, flow in beside.select(METER, SITE, FLOW).rows()
    ]
    return beside.filter(pl.Series(doubts, dtype=pl.Boolean)).select(METER)


def _contradicts(site: Fitted, meter: str, flow: str) -> bool:
    """By the slope of the use's daily changes on those of the generation that stays on site, weather aside."""
    days = site.spans().join(site.saved.roster, on=METER).sort("timestamp")
    days = days.with_columns(col(ENERGY) - col(PREDICTED), is_lit=_IS_GENERATION & (col(ENERGY) < 0))
    kept = pl.when(_IS_GENERATION).then(-col(ENERGY)).when(_IS_EXPORT).then(ENERGY)
    pairs = days.group_by("timestamp", maintain_order=True).agg(
        use=col(ENERGY).filter(col(METER) == meter).first(), kept=kept.sum(), is_lit=col("is_lit").any()
    )
    use, generated = pairs.filter("is_lit").select(col("use", "kept").diff()).drop_nulls().to_numpy().T
    if len(use) < _FEWEST_DAYS or not generated.any():
        return flow == "consumption" and site.is_bills  # A few bills cannot vouch for a title such as "Usage".
    slope = generated @ use / (generated @ generated)
    margin = _STANDARD_ERRORS * np.std(use - slope * generated) / np.sqrt(generated @ generated)
    return bool(slope + margin < _SLOPE if flow == "consumption" else slope - margin > _SLOPE)


def refuse_unclear_use(in_doubt: pl.LazyFrame) -> None:
    for (meter,) in in_doubt.sort(METER).head(1).collect().rows():
        bought, consumed = choices = tuple(Option("beside_solar", answer) for answer in _FLOWS)
        raise InputError(
            f'"{meter}" stands beside a meter of generation, and it is not clear what it measures. ',
            Text("If that is energy from the grid, add ", bought, ". If it includes the panels', add ", consumed, "."),
            code="ambiguous",
            subjects=[meter],
            questions=[Question("beside_solar", choices)],
        )


def refuse_if_counted_twice(counted: pl.LazyFrame) -> None:
    """Generation adds to a saving only beside consumption: a meter of what is bought has it already.

    A meter without a site may be of any.
    """
    generators = counted.filter(_IS_GENERATION).select(METER, SITE).sort(METER)
    others = counted.filter(ELECTRIC, col(FLOW).ne_missing("consumption"), ~_IS_GENERATION)
    others, has_none = others.select(SITE, other=METER).sort("other"), col(SITE).is_null()
    pairs = (
        generators.join(others, on=SITE),
        generators.filter(has_none).head(1).join(others.head(1), how="cross"),
        generators.head(1).join(others.filter(has_none).head(1), how="cross"),
    )
    for generator, other in (
        pl.concat(each.select(METER, "other") for each in pairs).sort(pl.all()).head(1).collect().rows()
    ):
        raise InputError(
            f'What "{generator}" generates may be counted in "{other}" too. Give each its site_id, and its flow ',
            Text("(import, export, generation or consumption), with ", Option("meters", blank="FILE"), "."),
            code="ambiguous",
            subjects=[generator, other],
        )


def prices_of(
    rates: Rates, data: MeterData, roster: pl.DataFrame, counted: pl.Series, balance: pl.DataFrame
) -> tuple[pl.Series, pl.DataFrame]:
    """`Rates.of` for the counted meters of a roster. Generation is worth the mean of what it saves and what it earns.

    price = bought + (exported − bought) · export / generation, which takes a meter of export. Without one, the user
    must state it.
    """
    is_counted = col(METER).is_in(counted.implode())
    has_export = _IS_EXPORT.any().over(SITE) & col(SITE).is_not_null()
    needed = roster.filter(is_counted | (_IS_EXPORT & (_IS_GENERATION & is_counted).any().over(SITE)))
    as_priced = needed.with_columns(
        pl.when(_IS_GENERATION & ~has_export).then(pl.lit(GENERATION)).otherwise(FUEL).alias(FUEL),
        pl.when(~_IS_GENERATION).then(FLOW).alias(FLOW),
    )
    prices, uses = rates.of(data, as_priced)
    gained = (col(ENERGY) - col(PREDICTED)).filter
    shares = balance.group_by(SITE).agg(share=(gained(_IS_EXPORT).sum() / gained(_IS_GENERATION).sum()).clip(0, 1))
    premium = (col(PRICE).filter(_IS_EXPORT).first().over(SITE) - col(PRICE)) * col("share").fill_nan(0)
    priced = needed.with_columns(prices).join(shares, on=SITE, how="left", maintain_order="left")
    priced = priced.with_columns(col(PRICE) + pl.when(_IS_GENERATION & has_export).then(premium).otherwise(0))
    return priced.filter(is_counted)[PRICE], uses
