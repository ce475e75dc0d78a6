"""A run's readings, laid out for the walk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import FLOW, FUEL, METER, PRICE, SITE
from heatprint.core.findings import Finding
from heatprint.core.wording import Count, Text
from heatprint.meters.assembly import Assembly, Terms, assemble
from heatprint.meters.baseline.checks import of_inputs
from heatprint.meters.history.days import LEAD_DAYS
from heatprint.meters.inputs import HOURLY_READINGS, MeterData
from heatprint.meters.prices import Rates
from heatprint.meters.roster import factor_of
from heatprint.meters.screening.account import Screened
from heatprint.meters.training import not_hourly
from heatprint.meters.watch import settings
from heatprint.meters.watch.batch import Stored
from heatprint.meters.watch.checks import READING_COUNTS
from heatprint.meters.watch.due import dates_read
from heatprint.meters.watch.request import Request
from heatprint.meters.watch.screening import Given
from heatprint.meters.watch.splitting import parts_of, steps_of
from heatprint.meters.watch.surroundings import PLACE
from heatprint.models.compiled import Flags, Integers
from heatprint.models.hourly.training import has_hours
from heatprint.readers.kinds.shared import NO_ID

DETAILS = (SITE, FUEL, FLOW, PRICE)
CALENDAR, METERS = "calendar", "meters"


@dataclass(frozen=True)
class Prepared:
    terms: Terms
    settings: dict[str, Any]
    assemblies: Sequence[Assembly]
    roster: pl.DataFrame
    """In order of id: each meter's details, and the counts of its readings that were set aside."""
    dates: Integers
    """The distinct starts and stops of the readings."""
    screened: Sequence[Screened]
    """As far as the files alone show."""
    findings: tuple[Finding, ...]
    """On the inputs that the meters share."""
    parts: pl.DataFrame
    """Of the days that the readings cover only some of."""
    first_day: int
    tables: Mapping[str, pl.DataFrame]
    """For the store to remember."""
    columns: tuple[str, ...]
    """Those of the readings."""
    price_uses: pl.DataFrame

    def given_to(self, batch: Stored) -> Stored:
        """The batch with the readings of its meters."""
        ids = batch.roster[METER]
        parts = self.parts.filter(col(METER).is_in(ids.implode()))
        given = [_part(each, ids, parts.clear() if place else parts) for place, each in enumerate(self.assemblies)]
        return replace(batch, given=given)


def prepare(sources: Sequence[MeterData], request: Request) -> Prepared:
    """`sources` are the bills and the interval readings, which share all else."""
    plan, kept = request.plan, request.tables
    tables = _to_remember(sources[0], kept)
    sources = [_with_remembered(data, kept) for data in sources]
    terms = Terms.of(sources[0])
    terms.check(plan.model)
    assemblies = [assemble(data, terms, None, as_known=LEAD_DAYS) for data in sources]
    fleet = assemblies[0].fleet
    needs_hours = fleet.is_hourly and np.isfinite(fleet.energy).any()
    if needs_hours and not sources[0].anywhere(HOURLY_READINGS, bool(has_hours(fleet).any())):
        raise not_hourly()
    prices = [factor_of(data, each.roster, PRICE, None) for data, each in zip(sources, assemblies, strict=True)]
    uses = pl.concat(_uses(request.price, data, each.roster) for data, each in zip(sources, assemblies, strict=True))
    remarks = [finding for data, each in zip(sources, assemblies, strict=True) for finding in of_inputs(data, each)]
    steps = [steps_of(data) for data in sources]
    split = [parts_of(*each, terms) for each in zip(sources, assemblies, steps, strict=True)]
    for each, its in zip(assemblies, split, strict=True):  # The rest of a part's day may be in the store.
        each.account.set_aside("partial_days", np.isnan(each.fleet.energy) & ~_are_parts(each, its))
    parts = pl.concat(split)
    screened = [each.account.close() for each in assemblies]
    dates = np.vstack([dates_read(each.fleet, each.roster[METER], request.known) for each in assemblies])
    rows = pl.concat(
        each.roster.with_columns(its)
        .select(METER, *DETAILS, *PLACE)
        .hstack(each.counts.select(col(READING_COUNTS).cast(pl.Int64)))
        for each, its in zip(assemblies, prices, strict=True)
    )
    roster = rows.group_by(METER).agg(col(*DETAILS, *PLACE).drop_nulls().last(), col(READING_COUNTS).sum()).sort(METER)
    roster = roster.join(pl.concat(steps), on=METER, how="left", maintain_order="left")
    first_day = min(int(each.first_read.min()) for each in assemblies)
    given = settings.settings_of(plan, terms, sources[0].holidays, sources[0].timezone)
    columns = tuple(name for data in sources for name in data.readings.columns)
    return Prepared(
        terms, given, assemblies, roster, dates, screened, tuple(remarks), parts, first_day, tables, columns, uses
    )


def without_blank_ids(sources: Sequence[MeterData], request: Request) -> tuple[list[MeterData], list[Finding]]:
    """Beside named meters, rows with no id are totals or slips. In later runs the readers know that from the store."""
    is_blank = col(METER).cast(pl.String).str.contains(f"(^|/){NO_ID}(/|$)")
    if request.known.height:
        return list(sources), []
    ids = pl.concat(data.readings[METER].rle().struct["value"].unique() for data in sources).to_frame(METER)
    blank = ids.filter(is_blank)[METER]
    if not sources[0].anywhere("a meter has an id", len(blank) < ids.height) or blank.is_empty():
        return list(sources), []
    named = [replace(data, readings=data.readings.filter(~col(METER).is_in(blank.implode()))) for data in sources]
    count = sum(data.readings.height for data in sources) - sum(data.readings.height for data in named)
    text = Text(Count(count, "reading"), " with no id: left out. Give an id to any that is a meter's.")
    return [data for data in named if data.readings.height], [Finding("rows_without_ids", "warning", text)]


def _uses(rates: Rates, data: MeterData, roster: pl.DataFrame) -> pl.DataFrame:
    """The rate that each meter would take, and the price that it comes to."""
    prices, uses = rates.of(data, roster)
    return uses.join(roster.select(METER, prices), on=METER)


def _to_remember(data: MeterData, kept: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """A calendar replaces the last one. A list of meters adds to it, without the prices, which meters keep."""
    tables = {} if data.calendar is None else {CALENDAR: data.calendar}
    if data.meters is not None:
        lists = [*([kept[METERS]] if METERS in kept else []), data.meters.drop(PRICE, strict=False)]
        tables[METERS] = pl.concat(lists, how="diagonal_relaxed").unique(METER, keep="last").sort(METER)
    return tables


def _with_remembered(data: MeterData, kept: Mapping[str, pl.DataFrame]) -> MeterData:
    if data.calendar is None:
        data = replace(data, calendar=kept.get(CALENDAR))
    if data.meters is None and METERS in kept:
        names = pl.concat(
            data.readings[name].unique().cast(pl.String) for name in (METER, SITE) if name in data.readings
        )
        if (listed := kept[METERS].filter(col(METER).is_in(names.implode()))).height:
            data = replace(data, meters=listed)
    return data


def _are_parts(assembly: Assembly, parts: pl.DataFrame) -> Flags:
    """By span, where each day is one."""
    fleet, found = assembly.fleet, np.zeros(len(assembly.given), np.bool_)
    meter = assembly.roster[METER].search_sorted(parts[METER]).to_numpy()
    found[fleet.span_offsets[meter] + parts["day"].to_numpy() - fleet.first_day[meter]] = True
    return found


def _part(assembly: Assembly, ids: pl.Series, parts: pl.DataFrame) -> Given:
    """The assembly's meters among some ids that hold all of those in their range, and their places there."""
    own = assembly.roster[METER]
    first, stop = own.search_sorted(ids[0]), own.search_sorted(ids[-1], side="right")
    places, offsets = ids.search_sorted(own[first:stop]).cast(pl.Int64).to_numpy(), assembly.fleet.span_offsets
    return Given(assembly.fleet.part(first, stop), places, assembly.account.left[offsets[first] : offsets[stop]], parts)
