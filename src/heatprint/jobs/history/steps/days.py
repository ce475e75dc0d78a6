"""Editing some meters' stored days."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.meters.history import parts
from heatprint.meters.history.days import ENERGY, EXPECTED, TEMPERATURE, Days
from heatprint.meters.screening.spans import stray_spans
from heatprint.store.history import History, schema

_METERS_AT_ONCE = 500  # Their stored days are large.


def in_batches(ids: pl.Series) -> Iterator[pl.Series]:
    """Each in order."""
    return (some[METER] for some in ids.unique().sort().to_frame(METER).iter_slices(_METERS_AT_ONCE))


def keep_days(store: History, ids: pl.Series, days: Days) -> None:
    """Without the blocks that are left empty."""
    days.values[np.isnan(days.values[:, ENERGY]), EXPECTED:TEMPERATURE] = np.nan
    store.drop(schema.days, ids)
    store.put_blocks(ids, list(days.blocks(only_changed=False)))


def save(store: History, ids: pl.Series, days: Days, details: Mapping[str, str]) -> None:
    """Keep the days, for the next walk to start afresh on. A meter that is left with no reading leaves the store.

    `details` are those, as JSON, that some meters are to have.
    """
    keep_days(store, ids, days)
    store.drop(schema.checkpoints, ids)

    fleet, last = days.spans()[0], np.full(len(ids), np.nan)
    sound = ~stray_spans(fleet)
    np.fmax.at(last, fleet.by_span(np.arange(len(ids)))[sound], (fleet.span_day() + fleet.length - 1.0)[sound])
    last_readings = pl.Series(last, nan_to_null=True).cast(pl.Int32).cast(pl.Date)
    waiting = parts.in_force(store.read(schema.parts, ids.filter(np.diff(fleet.span_offsets) == 0)))[METER]
    stays = pl.Series(np.diff(fleet.span_offsets) > 0) | ids.is_in(waiting.implode())
    for table in (schema.meters, schema.alerts, schema.models, schema.inherited):
        store.drop(table, ids.filter(~stays))

    known = store.read(schema.meters, ids)
    rows = pl.DataFrame([ids, last_readings.alias("last_reading")]).filter(stays)
    rows = rows.join(known.drop("last_reading"), on=METER, how="left").with_columns(col("has_model").fill_null(False))
    store.put(schema.meters, pl.DataFrame(_with_details(rows.to_dicts(), details), rows.schema))


def _with_details(rows: Sequence[dict[str, Any]], details: Mapping[str, str]) -> list[dict[str, Any]]:
    return [row | json.loads(details.get(row[METER], "{}")) for row in rows]
