"""What only hourly readings show: peak demand, load shapes, and use outside working hours."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, METER, OUTDOOR, TIMESTAMP, with_interval
from heatprint.core.periods import WorkingHours
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats
from heatprint.models.days import HOUR
from heatprint.models.hourly.scores import hourly_band
from heatprint.models.hourly.training import day_numbers_of, weekdays_of
from heatprint.models.intervals import Band
from heatprint.models.layout import SATURDAY, TEMPERATURE, USE, Fleet

DAY_TYPES = ("Monday to Friday", "Saturday", "Sunday", "Closed")
_BASE = 0.05  # The share of hours below the base demand. Our choice.
_DATES = ("demand_start", "demand_end")
_DEMAND = (*_DATES, "peak_kw", "peak_at", "base_kw", "load_factor", "out_of_hours_kwh", "out_of_hours_share")


def demand(fleet: Fleet, models: Baselines, reporting: Flags, working: WorkingHours) -> pl.DataFrame:
    """A row for each meter: its hourly errors, and its demand in the reporting period, or else in all readings."""
    week = np.zeros((7, 24), np.bool_)
    week[list(working.weekdays), working.first : working.stop] = True
    figures = np.full((fleet.size, len(_DEMAND)), np.nan)
    for index, row in enumerate(figures):
        meter = fleet.part(index, index + 1)
        use, later = meter.hours[:, USE], reporting[slice(*fleet.span_offsets[index : index + 2])]
        if np.isfinite(use[later]).any():
            use = np.where(later[:, None], use, np.nan)
        if len(known := use[np.isfinite(use)]) and (peak := known.max()) > 0:
            outside = np.nansum(use[~week[weekdays_of(meter)] | meter.closed[:, None]])
            at = (24 * meter.first_day[0] + np.nanargmax(use)) * HOUR
            share = outside / known.sum() if known.min() >= 0 else np.nan
            first, last = meter.first_day[0] + np.flatnonzero(np.isfinite(use).any(axis=1))[[0, -1]]
            row[:] = first, last, peak, at, np.quantile(known, _BASE), known.mean() / peak, outside, share
    scores = models.hour_scores
    errors = (
        {} if scores is None else {f"hourly_{name}": scores[name].copy() for name in (scores.dtype.names or ())[:-1]}
    )
    table = pl.DataFrame(errors | dict(zip(_DEMAND, figures.T.copy(), strict=True)), nan_to_null=True)
    return table.with_columns(
        col("peak_at").cast(pl.Int64).cast(pl.Datetime("ms")), col(_DATES).cast(pl.Int32).cast(pl.Date)
    )


def hour_rows(
    meter: Fleet, name: str, model: Baselines, band: Band, reporting: Flags, confidence: float
) -> pl.DataFrame:
    """A row for each hour of one meter's days."""
    hours = model.predict_days(meter)
    assert model.hour_scores is not None
    bounds = hourly_band(meter, model.scores[0], model.hour_scores["noise"][0], hours, band, confidence)
    estimates: dict[str, Floats] = dict(zip(with_interval("predicted"), (hours, *bounds), strict=True))
    by_hour = {ENERGY: meter.hours[:, USE], **estimates, OUTDOOR: meter.hours[:, TEMPERATURE]}
    by_day = {"trained": meter.train, "reporting": reporting, "extrapolated": band.extrapolated}
    kind = np.where(meter.closed, DAY_TYPES.index("Closed"), (weekdays_of(meter) - SATURDAY + 1).clip(0)).astype(
        np.uint8
    )
    stamps = (24 * day_numbers_of(meter)[:, None] + np.arange(24)).ravel() * HOUR
    columns: dict[str, np.ndarray] = {title: values.ravel() for title, values in by_hour.items()}
    columns |= {title: values.repeat(24) for title, values in by_day.items()}
    return pl.DataFrame(columns, nan_to_null=True).select(
        pl.lit(name).alias(METER),
        pl.Series(TIMESTAMP, stamps).cast(pl.Datetime("ms")),
        pl.all(),
        day_type=pl.Series(DAY_TYPES).gather(kind.repeat(24)),
    )
