"""One meter's baseline in plain sentences."""

import polars as pl

from heatprint.core.columns import END, ENERGY, TIMESTAMP
from heatprint.core.wording import Text, counted
from heatprint.meters.baseline.columns import DAILY_LIMIT, GUIDELINE, driver_columns
from heatprint.meters.baseline.report.view import MeterView
from heatprint.meters.baseline.reporting import FEWEST_TO_JUDGE, LARGE_DIFFERENCE
from heatprint.meters.normal_year import NORMAL
from heatprint.reports.display import day, percent

_LEAST_SHARE = 0.005  # A smaller one would be shown as 0%.
_WHOLE_PERCENTS = 0.1  # A smaller difference is shown with a decimal.


def conclusion(meter: MeterView) -> list[str | Text]:
    if not meter.is_fitted:
        return ["No baseline could be made for this meter.", Text(meter.fitted.own_findings()[0].text)]
    return [sentence for sentence in (_since(meter), _use(meter), _response(meter), _trust(meter)) if sentence]


def _since(meter: MeterView) -> str | None:
    row, excess = meter.row, meter.row["reporting_excess"]
    if excess is None:
        return None
    spans = meter.spans.filter("reporting", pl.col(ENERGY).is_not_null())
    last = pl.col(END).dt.offset_by("-1d") if END in spans.columns else pl.col(TIMESTAMP)
    first_day, last_day = spans.select(pl.col(TIMESTAMP).min().alias("first"), last.max()).row(0)
    difference = meter.display.energy(abs(row["reporting_kwh"] - row["reporting_predicted_kwh"]))
    sentence = f"From {day(first_day)} to {day(last_day)} it used {_more_or_less(excess)} than expected ({difference})"
    if row["reporting_days"] < FEWEST_TO_JUDGE:
        return f"{sentence}, but that is too short a time to judge."
    if not row["departure"] and abs(excess) > LARGE_DIFFERENCE:
        return f"{sentence}. That is much, though this meter's use is too erratic to be sure of a change."
    if not row["departure"]:
        return f"{sentence}, which is no clear departure from the baseline."
    recent = row["recent_excess"] or 0
    if abs(recent - excess) > abs(excess) / 2:
        lately = "on the last bill" if meter.fitted.is_bills else "in the last four weeks"
        sentence += f", and {lately} {_more_or_less(recent)}"
    advice = ": look for a fault or a change in use" if row["departure"] == "above" else ""
    return f"{sentence}. That is clearly {row['departure']} its baseline{advice}."


def _more_or_less(excess: float) -> str:
    return f"{percent(abs(excess), 1 if abs(excess) < _WHOLE_PERCENTS else 0)} {'more' if excess > 0 else 'less'}"


def _use(meter: MeterView) -> str:
    row, energy = meter.row, meter.display.energy
    setting = "weather" if meter.terms.weather else "operation"
    if row.get(NORMAL) is not None:
        value, interval = meter.estimate(NORMAL, energy)
        total = f"In a typical year it should use {value} ({interval})"
    elif row["annual_kwh"] is not None:
        total = f"In {setting} like that of training it should use about {energy(row['annual_kwh'])} a year"
    else:
        total = f"In {setting} like that of training it should use about {energy(row['mean_kwh_day'])} a day"
    base = "base load and drivers" if meter.terms.drivers else "base load"
    names = {"base": base, "heating": "heating", "cooling": "cooling"}
    shares = [
        f"{percent(share)} {name}"
        for part, name in names.items()
        if (share := row[f"{part}_share"]) and share >= _LEAST_SHARE
    ]
    return f"{total}: {', '.join(shares)}." if len(shares) > 1 and row["annual_kwh"] else f"{total}."


def _response(meter: MeterView) -> str:
    row, display = meter.row, meter.display
    if not meter.terms.weather:
        names = zip(meter.terms.drivers, driver_columns(meter.terms.drivers, ()), strict=True)
        return " ".join(
            f"Each unit of {driver.name} adds {display.energy(row[name], '' if driver.is_amount else ' a day')}."
            for driver, name in names
            if row[name] is not None
        )
    if row["form"] == "constant":
        return "Outdoor temperature has no clear effect on it."

    def effect(slope: float, direction: str) -> str:
        amount = display.energy(abs(slope) * display.temperature_unit.size, " a day")
        return f"each {display.temperature_unit.symbol} {direction} {'adds' if slope >= 0 else 'saves'} {amount}"

    if row["form"] == "2p":
        slope = row["slope_kwh_day_k"]
        return f"Over the temperatures seen, {effect(abs(slope), 'colder' if slope < 0 else 'warmer')}."
    sides = (("heating", "Below", "colder"), ("cooling", "Above", "warmer"))
    return " ".join(
        f"{where} {display.temperature(row[f'{side}_point_c'])}, {effect(row[f'{side}_slope_kwh_day_k'], direction)}."
        for side, where, direction in sides
        if row[f"{side}_point_c"] is not None and not meter.is_unseen(f"{side}_point_c")
    )


def _trust(meter: MeterView) -> str:
    row, reliable = meter.row, meter.row["reliable"]
    error = f"on {meter.noun}s that it had not seen, its error was {percent(row['held_out_cv_rmse'])}"
    if meter.trained_on_bills:
        limit = (
            f"and it is {'within' if reliable else 'outside'} the {percent(row['guideline_14_limit'])} of {GUIDELINE}"
        )
    else:
        limit = f"{'within' if reliable else 'above'} the limit of {percent(DAILY_LIMIT)}"
    verdict = (
        "is only a rough guide"
        if not reliable
        else "can be relied on"
        if row["sufficient_data"]
        else "fits well so far"
    )
    caution = (
        "" if row["sufficient_data"] else f" It rests on {counted(row['train_days'], 'day')}, short of a full record."
    )
    return f"The baseline {verdict}: {error}, {limit}.{caution}"
