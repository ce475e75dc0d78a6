"""Screening a store's days. The store keeps every reading as it came, and each run judges the whole history again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.meters.assembly import Terms, for_screening
from heatprint.meters.history.days import Days, Expected
from heatprint.meters.screening.account import ASIDE, IN_FILE, TOTALS, USED, Account, Screened, joined
from heatprint.meters.screening.spans import WatchScreen
from heatprint.meters.spans import net_meters
from heatprint.meters.watch.plan import Plan
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.layout import USE, Fleet, offsets_of, sum_by_meter


class Given(NamedTuple):
    """Some of a run's readings."""

    fleet: Fleet
    meters: Integers
    """Their places in a batch's roster."""
    in_file: Floats
    """By span. [kWh]"""
    parts: pl.DataFrame
    """Of the days that they cover only some of."""


@dataclass(frozen=True)
class Watched:
    """A batch's history, as if the readings that screening sets aside had never come."""

    fleet: Fleet
    expected: Expected
    rows: Integers
    """Each span's among the stored days."""
    exports: Flags
    arrived: Fleet
    """With the readings that caught up too, which end a gap though they cannot be tested."""
    set_aside: Fleet
    set_aside_rows: Integers
    stray_rows: Integers
    screened: Screened


def screen(days: Days, given: Sequence[Given], unused: Integers, account: Account, terms: Terms, plan: Plan) -> Watched:
    """The readings given for the `unused` rows were only parts of their days."""
    fleet, expected, rows = days.spans()
    in_file = np.zeros(len(days.values))
    for each in given:
        np.add.at(in_file, each.fleet.by_span(days.origins(each.fleet, each.meters)) + each.fleet.start, each.in_file)
    account.add("partial_days", sum_by_meter(in_file[unused], np.searchsorted(unused, days.grid.offsets)))
    in_file[unused] = 0
    account.lay_on(fleet, in_file[rows])
    in_file[rows] = 0
    account.add("overlaps", sum_by_meter(in_file, days.grid.offsets))

    training = fleet.within(*plan.train.day_numbers)
    trained = offsets_of(sum_by_meter(training, fleet.span_offsets))
    exports = net_meters(fleet.energy[training], trained, account.roster)
    account.set_aside("negatives", false := (fleet.energy < 0) & ~fleet.by_span(exports))
    fleet.energy[false], fleet.train[false] = np.nan, False

    as_read, found = (
        fleet._replace(energy=fleet.energy.copy()),
        WatchScreen(for_screening(fleet, terms), account, plan.first_day),
    )
    found.run()
    account.set_aside("without_inputs", ~fleet.train)
    gone, arrived = found.blanked, fleet
    set_aside, set_aside_rows, stray_rows = fleet.with_spans(gone & ~found.shared), rows[gone], rows[found.stray]
    if gone.any():
        if fleet.is_hourly:
            fleet.hours[rows[gone], USE] = np.nan
        fleet, arrived = fleet.with_spans(~gone), as_read.with_spans(~gone | found.shared)
        expected, rows = Expected._make(values[~gone] for values in expected), rows[~gone]
    return Watched(fleet, expected, rows, exports, arrived, set_aside, set_aside_rows, stray_rows, account.close())


def of_run(files: Sequence[Screened], stores: Sequence[Screened]) -> Screened:
    """The accounts of a run's files, carried on by those of the stored days into which they were taken up."""
    of_files = ({**each, TOTALS: each[TOTALS].with_columns(pl.lit(0.0).alias(USED))} for each in files)
    tables = joined(*of_files, *stores)
    sums = col(IN_FILE, USED, ASIDE).sum(), col("first_day").min(), col("stop_day").max()
    return {**tables, TOTALS: tables[TOTALS].group_by(METER).agg(*sums).sort(METER)}
