"""Meters that export, as part of a site's use."""

from dataclasses import replace

import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, FLOW, FUEL, LEAVING, METER, SITE
from heatprint.core.findings import Finding
from heatprint.core.wording import Earliest, Text
from heatprint.meters.inputs import MeterData
from heatprint.meters.roster import roster_of

ELECTRIC = col(FUEL).fill_null("electricity") == "electricity"
"""A meter whose fuel is not stated may be of electricity."""


def as_net_use(data: MeterData) -> tuple[MeterData, tuple[Finding, ...]]:
    """With energy that leaves as negative use."""
    roster = roster_of(data, data.readings[METER].unique().sort())
    leaving = roster.filter(col(FLOW).is_in(LEAVING))[METER]
    if leaving.is_empty():
        return data, ()
    readings = data.readings.with_columns(
        pl.when(col(METER).is_in(leaving.implode())).then(-col(ENERGY).abs()).otherwise(ENERGY).alias(ENERGY)
    )
    text = Text('Export or generation, as by "', Earliest(leaving[0]), '", counts as negative use: more is a saving.')
    return replace(data, readings=readings), (Finding("export_is_negative", "info", text, tuple(leaving)),)


def restating_meters(roster: pl.DataFrame) -> tuple[pl.Series, tuple[Finding, ...]]:
    """Those that restate their site's exchange with the grid. The meters of a site must be in one batch."""
    if (restating := roster.filter(restates_others())[METER]).is_empty():
        return restating, ()
    text = Text('Meters such as "', Earliest(restating[0]), '" are left out: other meters count their energy.')
    return restating, (Finding("net_left_out", "info", text, tuple(restating)),)


def restates_others() -> pl.Expr:
    """In a table of meters, those that a site's total must leave out.

    import − export = net = consumption − generation, and the first of these that a site has for a fuel counts.
    """

    def has(flow: str) -> pl.Expr:
        return (col(FLOW) == flow).any().over(SITE, col(FUEL).fill_null("electricity"))

    from_grid = has("import") | has("net")
    restates = (
        pl.when(col(FLOW) == "net")
        .then(has("import") & has("export"))
        .when(col(FLOW) == "consumption")
        .then(from_grid)
        .when(col(FLOW) == "generation")
        .then(from_grid | (has("export") & ~has("consumption")))
        .when(col(FLOW) == "export")
        .then(~from_grid & has("consumption") & has("generation"))
    )
    return (restates & col(SITE).is_not_null()).fill_null(False)
