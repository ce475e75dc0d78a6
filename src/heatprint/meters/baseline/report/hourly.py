"""What an hourly baseline adds to a meter's summary and report."""

import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, TIMESTAMP
from heatprint.core.periods import Period
from heatprint.meters.baseline.report.view import MeterView
from heatprint.reports.charts import chart, layer, quantity, time
from heatprint.reports.display import dates, moment, percent
from heatprint.reports.document import Block, Chart, Facts
from heatprint.reports.load_shapes import by_hour, power, power_unit

_DAYS_IN_MAP = 366
_BRIGHTEST = 0.995  # The quantile at the top of the map's colours, so that one spike does not dim the rest.


def demand(meter: MeterView) -> list[Block]:
    row, display = meter.row, meter.display
    if row.get("peak_kw") is None:
        return []
    outside = f"{display.energy(row['out_of_hours_kwh'])} outside {meter.fitted.working_hours}"
    share = "" if row["out_of_hours_share"] is None else f"{percent(row['out_of_hours_share'])} of all use: "
    facts = [
        ("Demand measured", dates(Period(row["demand_start"], row["demand_end"]))),
        ("Peak demand", f"{power(display, row['peak_kw'])}, in the hour from {moment(row['peak_at'])}"),
        ("Base demand", f"{power(display, row['base_kw'])}, which 19 hours in 20 exceed"),
        ("Load factor", f"{percent(row['load_factor'])} (mean over peak)"),
        ("Out of hours", share + outside),
        ("CV(RMSE) on unseen hours", percent(row["hourly_held_out_cv_rmse"], 1)),
        ("CV(RMSE) of training hours", percent(row["hourly_cv_rmse"], 1)),
    ]
    return [Facts(facts)]


def charts(meter: MeterView) -> list[Block]:
    if meter.row.get("peak_kw") is None:
        return []
    hours = meter.fitted.predictions().drop_nulls(ENERGY).with_columns(hour=col(TIMESTAMP).dt.hour())
    later = hours.filter("reporting")
    means = (later if later.height else hours).drop_nulls("predicted").group_by("day_type", "hour")
    rows = means.agg(col(ENERGY, "predicted").mean()).sort("day_type", "hour")
    shapes = by_hour(rows, "day_type", {ENERGY: [], "predicted": [5, 4]}, meter.display, "Mean demand")
    period = "the reporting period" if later.height else "all readings"
    return [
        Chart(shapes, f"Load shapes over {period}: measured (solid) and expected (dashed).", "load_shapes"),
        _heat_map(meter, hours),
    ]


def _heat_map(meter: MeterView, hours: pl.DataFrame) -> Chart:
    date = col(TIMESTAMP).dt.truncate("1d")
    cells = hours.filter(date > date.max() - pl.duration(days=_DAYS_IN_MAP)).select(
        x=date,
        x2=date.dt.offset_by("27h"),  # Cells overlap a little, or seams would show between them.
        y="hour",
        y2=(col("hour") + 1.1).clip(0, 24),
        use=meter.display.energy_unit.from_canonical(col(ENERGY)),
    )
    top = cells["use"].quantile(_BRIGHTEST)
    colour = quantity("use", scheme="viridis", domain=[cells["use"].min(), top], clamp=True)
    del colour["axis"]
    colour["legend"] = {"title": power_unit(meter.display), "titleOrient": "left", "gradientLength": 260}
    y = quantity("y", "Hour of the day", domain=[24, 0], nice=False) | {"axis": {"values": list(range(0, 25, 6))}}
    marks = layer("rect", {}, x=time("x"), x2={"field": "x2"}, y=y, y2={"field": "y2"}, color=colour)
    return Chart(
        chart(cells, [marks], 300),
        "Every hour of the latest year. Bright nights and weekends are worth a look.",
        "heat_map",
    )
