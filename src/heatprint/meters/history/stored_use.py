"""The stored days of some meters as tables: what was used, and what was expected."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, METER
from heatprint.meters.history.days import BLOCK_DAYS, Days
from heatprint.models.compiled import Integers
from heatprint.models.layout import USE, Fleet
from heatprint.models.sequential.meter_faults import IN_USE
from heatprint.readers.known import USUAL
from heatprint.store.history import History

RECENT_DAYS = 28
_LONGEST_BILL = 366  # [days]
_METERS_AT_ONCE = 500
_LAST_WORKING_DAY = 5  # Friday.


def watched(store: History, ids: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The readings with what was expected of them, and the use in each hour of all days."""
    spans, fleet, places = _spans(store, ids, None)
    rests = (col("start").dt.weekday() > _LAST_WORKING_DAY) | pl.Series(fleet.closed[places])
    hours = spans.select(METER, day="start", rests=rests).head(spans.height if fleet.is_hourly else 0)
    use = fleet.hours[places, USE].ravel() if fleet.is_hourly else np.empty(0)
    hours = hours.join(pl.DataFrame({"hour": range(24)}), how="cross", maintain_order="left_right")
    return spans.drop_nulls("predicted"), hours.with_columns(pl.Series(ENERGY, use)).drop_nans(ENERGY)


def recent_excess(store: History, meters: pl.DataFrame, skipped: pl.DataFrame) -> pl.DataFrame:
    """For some of the store's meters, the mean excess of their last weeks of tested readings. [kWh/day]

    `skipped` are the spells, `first_day` to `last_day`, that say nothing of a meter's change. Nor does a zero where use
    was expected, which is a stuck meter that is not yet known to be.
    """
    stop = col("start") + pl.duration(days="days")
    is_skipped = (stop > col("first_day")) & (col("start") <= col("last_day")).fill_null(True)
    is_false_zero = (col(ENERGY) == 0) & (col("predicted") > IN_USE * col(USUAL))
    found = [pl.DataFrame(schema={METER: pl.String, "recent": pl.Float64})]
    for some in meters.drop_nulls("tested_to").iter_slices(_METERS_AT_ONCE):
        since = int(some["tested_to"].to_physical().to_numpy().min()) - RECENT_DAYS - _LONGEST_BILL - BLOCK_DAYS
        spans = _spans(store, some[METER], since)[0].drop_nulls().join(some.select(METER, USUAL), on=METER)
        spans = spans.join(spans.join(skipped, on=METER).filter(is_skipped), on=[METER, "start"], how="anti")
        spans = spans.filter(~is_false_zero.fill_null(False)).sort(METER, "start", descending=True)
        spans = spans.filter((col("days").cum_sum() - col("days")).over(METER) < RECENT_DAYS)
        found.append(spans.group_by(METER).agg(recent=(col(ENERGY) - col("predicted")).sum() / col("days").sum()))
    return pl.concat(found)


def _spans(store: History, ids: pl.Series, since: int | None) -> tuple[pl.DataFrame, Fleet, Integers]:
    """The readings as a table and as a fleet, and each one's place among the fleet's days."""
    fleet, expected, places = Days.stored_in(store, ids, since=since).spans()
    columns = {
        METER: ids.gather(fleet.by_span(np.arange(fleet.size))),
        "start": pl.Series(fleet.span_day()).cast(pl.Int32).cast(pl.Date),
        "days": fleet.length,
        ENERGY: fleet.energy,
        "predicted": expected.use,
    }
    return pl.DataFrame(columns, nan_to_null=True), fleet, places
