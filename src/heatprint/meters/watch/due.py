"""The day up to which an estate's readings are due. A mistyped date must not bring it forward."""

from itertools import pairwise
from typing import cast

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import METER
from heatprint.core.findings import Finding
from heatprint.core.wording import Option, Text, counted
from heatprint.meters.history.days import Days
from heatprint.meters.screening.spans import stray_spans
from heatprint.meters.watch.gaps import BILL_OVERDUE, GAP_DAYS
from heatprint.models.compiled import Integers
from heatprint.models.days import DAY
from heatprint.models.layout import YEAR, Fleet
from heatprint.models.screening.dates import stray_dates
from heatprint.models.sequential.records import NEVER
from heatprint.readers.known import STEP_MS
from heatprint.store.history import History, schema

# Readings after a silence of all meters show that time has moved on once they cover this part of its length, or are so
# many. Our choices.
_OF_THE_SILENCE, _MANY_READINGS = 0.5, 32
_METERS_AT_ONCE = 500  # Their stored days are large.
_LAST = col("last_reading").to_physical()


def dates_read(fleet: Fleet, ids: pl.Series, known: pl.DataFrame | None = None) -> Integers:
    """The distinct starts and stops of a fleet's readings, less stray ones and bills that may have a mistyped end.

    Those are far longer than the bill before, which for a meter's first may be the latest that is `known` to a store.
    """
    read = np.isfinite(fleet.energy) & ~stray_spans(fleet)
    meter, start, length = fleet.by_span(np.arange(fleet.size))[read], fleet.span_day()[read], fleet.length[read]
    is_first = np.diff(meter, prepend=-1) > 0
    before = np.where(is_first, 1, np.roll(length, 1))
    is_doubtful = np.zeros(len(start), np.bool_)
    if known is not None:
        latest = ids.to_frame(METER).join(known, on=METER, how="left", maintain_order="left")
        step, last = latest.select(col(STEP_MS) // DAY, _LAST).fill_null(0).to_numpy()[meter[is_first]].T
        before[is_first] = step
        is_doubtful[is_first] = (step > 1) & (last == (start + length - 1)[is_first])  # The store has judged that one.
    is_doubtful |= (before > 1) & (length > BILL_OVERDUE * before)
    return np.asarray(pl.DataFrame([start, start + length]).filter(~is_doubtful).unique().to_numpy())


def stored_dates(store: History, due: int | None) -> tuple[Integers, int | None]:
    """The starts and stops of the meters that are read past a day number, and the last day of the others.

    Until a meter has a model, its dates prove nothing.
    """
    meters = store.read(schema.meters).filter(col("has_model") | ~col("has_model").any())
    is_ahead = _LAST > (-NEVER if due is None else due)  # noqa: SIM300
    dates = [np.empty((0, 2), np.int64)]
    for some in meters.filter(is_ahead).iter_slices(_METERS_AT_ONCE):
        dates.append(dates_read(Days.stored_in(store, some[METER]).spans()[0], some[METER]))
    return np.vstack(dates), cast(int | None, meters.filter(~is_ahead).select(_LAST.max()).item())


def latest_day(dates: Integers, known: int | None) -> int:
    """The last day of some readings, or that `known` already.

    Dates that would follow on in another year are taken as mistyped. So are those after a silence of all meters, until
    enough have followed them.
    """
    if known is not None:
        past = np.arange(known - int(YEAR), known + 1)
        dates = np.unique(np.vstack([np.column_stack([past, past + 1]), dates[dates[:, 1] > known + 1]]), axis=0)
        dates = dates[~stray_dates(*dates.T) | (dates[:, 0] <= known)]
    if not len(dates):
        return 0
    start, stop = np.unique(dates, axis=0).T
    reached = np.maximum.accumulate(stop)
    resumes = np.flatnonzero(start[1:] - reached[:-1] >= GAP_DAYS) + 1
    latest = start[0]
    for first, end in pairwise([0, *resumes, len(start)]):
        if (
            reached[end - 1] - start[first] >= _OF_THE_SILENCE * (start[first] - latest)
            or end - first >= _MANY_READINGS
        ):
            latest = reached[end - 1]
    return int(latest) - 1


def lone_dates(meters: pl.DataFrame, latest: int) -> list[Finding]:
    """Names the meters that are read past the estate's `latest` day number."""
    ahead = meters.filter(latest + GAP_DAYS < _LAST).sort(METER)
    if ahead.is_empty():
        return []
    name, day = ahead.select(METER, "last_reading").row(0)
    who = f'"{name}"' + f" (and {counted(ahead.height - 1, 'other meter')})" * (ahead.height > 1)
    text = Text(
        f"{who} has a reading dated {day}, though the rest end on {np.datetime64(latest, 'D')}. It makes no readings "
        "due until enough others follow it. If the date is mistyped, take it out of the history with ",
        Option("remove", str(day)),
        ".",
    )
    return [Finding("lone_date", "warning", text, tuple(ahead[METER]), {"date": str(day)})]
