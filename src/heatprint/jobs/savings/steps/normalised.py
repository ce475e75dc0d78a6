"""Normalised savings: the use before less the use after, both in a typical year's weather."""

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import with_interval
from heatprint.jobs.savings.steps.estimates import NORMALISED, SAVINGS, around
from heatprint.jobs.savings.steps.ledger import MODELLED, PREDICTED, counted_spans
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.normal_year import NORMAL, NormalYear
from heatprint.meters.training import fewest_rows
from heatprint.models import baselines
from heatprint.models.layout import NO_HOURS, sum_by_meter


def normalised_savings(baseline: Fitted, year: NormalYear, avoided: pl.DataFrame) -> pl.DataFrame:
    """A row for each meter of `avoided`, null unless both periods cover every season.

        savings = normal year before · adjusted baseline / modelled baseline − normal year after    [kWh]

    The year before takes the same share of adjustment as the avoided energy's baseline, and the same relative error.
    """
    fleet, before, spans = baseline.fleet, baseline.saved.models, counted_spans(baseline)
    enough = sum_by_meter(spans, fleet.span_offsets) >= fewest_rows(fleet, before.name)
    after, _ = baselines.fit(
        fleet._replace(train=spans & fleet.by_span(enough), hours=NO_HOURS), before.name, for_savings=True
    )
    old, new = (year.consumption(models, np.arange(fleet.size), baseline.confidence) for models in (before, after))
    scale = old[NORMAL] / avoided[MODELLED]
    before_half_width = (avoided[with_interval(SAVINGS)[2]] - avoided[SAVINGS]) * scale
    after_half_width = new[with_interval(NORMAL)[2]] - new[NORMAL]
    years = pl.DataFrame(
        {
            "normal_before_kwh": avoided[PREDICTED] * scale,
            "normal_after_kwh": new[NORMAL],
            "half": (before_half_width**2 + after_half_width**2).sqrt(),
        }
    ).fill_nan(None)
    return years.select(
        "^normal_.*$", *around(NORMALISED, col("normal_before_kwh") - col("normal_after_kwh"), col("half"))
    )
