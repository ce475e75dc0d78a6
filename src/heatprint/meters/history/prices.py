"""The prices that a store has for meters without one of their own. [per kWh]"""

from collections.abc import Mapping
from typing import Any

import polars as pl
from polars import col

from heatprint.core.columns import FLOW, FUEL, LEAVING, METER, PRICE
from heatprint.core.errors import bad_option
from heatprint.core.findings import Finding
from heatprint.core.units import KWH
from heatprint.core.wording import Option, Text
from heatprint.meters.prices import EXPORT, Rates

OF_ANY, BY_KIND = "price", "prices"  # The settings: one figure, and one for each of some fuels or for export.
KIND = pl.when(col(FLOW).is_in(LEAVING)).then(pl.lit(EXPORT)).otherwise(FUEL).alias("kind")


def usual_price(settings: Mapping[str, Any]) -> pl.Expr:
    by_kind = KIND.replace_strict(settings.get(BY_KIND) or {"": None}, default=None, return_dtype=pl.Float64)
    return pl.coalesce(by_kind, pl.lit(settings.get(OF_ANY), pl.Float64))


def own_price(settings: Mapping[str, Any]) -> pl.Expr:
    return pl.when(col(PRICE).ne_missing(usual_price(settings))).then(PRICE)


def as_settings(rates: Rates, uses: pl.DataFrame, known: pl.DataFrame, stored: Mapping[str, Any]) -> dict[str, Any]:
    """What some rates change. `uses` are those by a run's meters, with the price that each gives."""
    places = {rate.kind: place for place, rate in enumerate(rates.rates)}
    elsewhere = known.select(METER, KIND, rate=KIND.replace_strict(places | {None: None}, default=None))
    # A rate that names no fuel is for all, so only its unit can be in doubt.
    every = pl.concat([uses, elsewhere.drop_nulls()], how="diagonal_relaxed")
    rates.refuse_if_unclear(every.with_columns(pl.when(col("rate") != places.get(None, -1)).then("kind")).lazy())
    prices = {}
    for place, rate in enumerate(rates.rates):
        prices[rate.kind] = rate.per_kwh(KWH)
        if prices[rate.kind] is None:  # It is for a volume or a weight, whose energy the files tell.
            if (own := uses.filter(rate=place).drop_nulls(PRICE).sort(METER)).is_empty():
                raise bad_option("price", "no meter of this run is read in that unit. Give it per kWh.")
            prices[rate.kind] = own[PRICE][0]
    changed: dict[str, Any] = {OF_ANY: prices.pop(None)} if None in prices else {}
    return changed | ({BY_KIND: (stored.get(BY_KIND) or {}) | prices} if prices else {})


def one_price_for_all(meters: pl.DataFrame, settings: Mapping[str, Any]) -> list[Finding]:
    """Names the fuels that are costed alike only because no price was given for each."""
    sharing = meters.filter(col(PRICE) == pl.lit(settings.get(OF_ANY), pl.Float64)).select(KIND)["kind"]
    kinds = sorted(set(sharing.drop_nulls()) - set(settings.get(BY_KIND) or ()))
    if len(kinds) < 2:
        return []
    each = Text.joined(" and ", (Option("price", key=kind, blank="AMOUNT") for kind in kinds))
    text = Text(
        f"One price serves {' and '.join(kinds)}, so alerts rank by energy and not by true cost. Give ", each, "."
    )
    return [Finding("one_price", "warning", text)]
