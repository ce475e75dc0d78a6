"""The saving month by month, and as it adds up."""

import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, with_interval
from heatprint.jobs.savings.report.view import SavingsView
from heatprint.jobs.savings.steps.estimates import SAVINGS
from heatprint.jobs.savings.steps.ledger import ADJUSTMENT, MONTH, PREDICTED
from heatprint.jobs.savings.steps.project import CLAIMED
from heatprint.reports.charts import BLUE, GREY, INK, ORANGE, RED, SKY, Spec, chart, keyed, layer, quantity, time
from heatprint.reports.document import Chart

_, _LOWER, _UPPER = with_interval(SAVINGS)
_EXPECTED, _MEASURED, _ADJUSTED = "Expected without the measure", "Measured", "Non-routine adjustment"
_LEVEL_LABELS = 14  # So many months' labels fit side by side.


def monthly(view: SavingsView) -> Chart:
    unit, is_adjusted = view.display.energy_unit, bool(view.result.adjustments)
    energies = (
        col(PREDICTED, ENERGY),
        (col(ENERGY) + col(_LOWER)).alias("low"),
        (col(ENERGY) + col(_UPPER)).alias("high"),
    )
    unadjusted = (col(PREDICTED) - col(ADJUSTMENT)).alias("unadjusted")
    rows = view.months.select(col(MONTH).dt.strftime("%b %Y"), *map(unit.from_canonical, (*energies, unadjusted)))
    colours = {_EXPECTED: ORANGE, _MEASURED: BLUE} | ({_ADJUSTED: RED} if is_adjusted else {})
    title, axis = f"{unit.symbol} a month", {"labelAngle": 0 if rows.height <= _LEVEL_LABELS else -90}
    x = {"field": MONTH, "type": "ordinal", "title": None, "sort": rows[MONTH].to_list(), "axis": axis}

    def in_bar(bar: str, mark: str, style: Spec, y: str, **encoding: Spec) -> Spec:
        return layer(mark, style, x=x, xOffset={"datum": bar}, y=quantity(y, title), **encoding)

    layers = [
        in_bar(_EXPECTED, "bar", {}, PREDICTED, color=keyed(colours, datum=_EXPECTED)),
        in_bar(_MEASURED, "bar", {}, ENERGY, color=keyed(colours, datum=_MEASURED)),
    ]
    if is_adjusted:
        colour = keyed(colours, datum=_ADJUSTED)
        layers.append(in_bar(_EXPECTED, "bar", {}, "unadjusted", y2={"field": PREDICTED}, color=colour))
    layers.append(in_bar(_EXPECTED, "bar", {"color": INK, "width": 1.2}, "low", y2={"field": "high"}))
    caption = f"Each month's saving is the difference of its two bars. The line is the {view.level} interval."
    return Chart(chart(rows, layers, 280), caption, "months")


def cumulative(view: SavingsView) -> Chart:
    """The band ends in the total's interval, which is shared among the months as their own intervals are."""
    row, unit, period = view.row, view.display.energy_unit, view.result.reporting
    halves = col(_UPPER) - col(SAVINGS)
    half, saved = (row[_UPPER] - row[SAVINGS]) * (halves.cum_sum() / halves.sum()).fill_nan(0), col(SAVINGS).cum_sum()
    band = f"{view.level} interval"
    series = {"Verified saving": saved, "low": saved - half, "high": saved + half}
    colours = {"Verified saving": BLUE}
    if view.result.adjustments:
        series["Without adjustments"], colours["Without adjustments"] = saved - col(ADJUSTMENT).cum_sum(), RED
    if row[CLAIMED] is not None:
        series["Claimed"], colours["Claimed"] = row[CLAIMED] * col(PREDICTED).cum_sum() / col(PREDICTED).sum(), GREY
    ends = pl.min_horizontal(col(MONTH).dt.month_end(), period.last).alias(MONTH)
    rows = view.months.select(ends, **{name: unit.from_canonical(value) for name, value in series.items()})
    start = rows.head(1).select(pl.lit(max(period.first, view.months[MONTH][0])).alias(MONTH), pl.exclude(MONTH) * 0)
    x, title, legend = time(MONTH), f"Saved so far ({unit.symbol})", colours | {band: SKY}
    layers = [
        layer(
            "area",
            {"opacity": 0.6},
            x=x,
            y=quantity("low", title),
            y2={"field": "high"},
            color=keyed(legend, datum=band),
        )
    ]
    layers += [
        layer("line", {"strokeWidth": 2.2}, x=x, y=quantity(name, title), color=keyed(legend, datum=name))
        for name in colours
    ]
    caption = "The saving as it adds up." + " The claim is spread as expected use is." * (row[CLAIMED] is not None)
    return Chart(chart(pl.concat([start, rows]), layers, 260), caption, "cumulative")
