"""Alerts in words and in tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl
from polars import col

from heatprint.core.columns import FUEL, METER, PRICE, UNNAMED
from heatprint.core.wording import counted
from heatprint.meters.history.episodes import IS_LAST_STEP
from heatprint.meters.history.fuels import FUEL_SWITCH, UNCLEAR, WHOLE_SITE
from heatprint.meters.history.prices import KIND
from heatprint.meters.history.record import BASE, BOTH, RESTING_DAYS, SCHEDULE, SET_ASIDE, WEATHER, WORKING_DAYS, Record
from heatprint.meters.history.report.coverage import untested
from heatprint.meters.history.report.listings import Columns, date_cell, listing
from heatprint.meters.history.triage import TOGETHER, TRIVIAL, WEEKLY_COST, WEEKLY_EXCESS, Floor, by_waste
from heatprint.reports.display import MISSING, Display, day, number, percent
from heatprint.reports.document import Cell, Section

Alert = Mapping[str, Any]
_OPEN = col("status") == "open"
_CAUSES = {
    BASE: "It is mainly its base load that has changed.",
    WEATHER: "It is mainly its response to the weather that has changed.",
    BOTH: "Both its base load and its response to the weather have changed.",
    SCHEDULE: "It is its hours of running that have changed.",
    WORKING_DAYS: "It has changed on working days, and hardly on resting days.",
    RESTING_DAYS: "It has changed on resting days, and hardly on working days.",
    FUEL_SWITCH: "The site's other fuel moved the other way at the same time, so one may be doing the other's work.",
    WHOLE_SITE: "The site's other fuel moved the same way at the same time, so the building may be used differently.",
    UNCLEAR: "The weather has not varied enough to say whether base load or weather sensitivity changed.",
}
_NOUNS = {"rise": "a rise", "fall": "a fall", "spike": "a spike", "stuck": "a stuck meter", "gap": "no readings"}
_ACTIONS = {
    "rise": "Ask what changed on that date: settings, hours of use or equipment.",
    BASE: "Look for something that has been left running, or is new.",
    WEATHER: "Check the setpoints, and the controls of heating and cooling.",
    RESTING_DAYS: "Check the time switches and schedules for weekends and holidays.",
    FUEL_SWITCH: "Check that the site's main heating works, and look for stand-by heaters.",
    "fall": "Check that nothing has failed. If the fall is meant, accept it as the new normal.",
    "spike": "Ask what happened on those days, or check the reading.",
    "stuck": "Check the meter and its logger.",
    "gap": "Check the meter's link, and the file that should hold its readings.",
    SET_ASIDE: "Check the meter's unit and multiplier.",
}
_TOGETHER_ACTIONS = {
    **dict.fromkeys(("rise", "fall"), "Many meters changed in that week. Look for one cause, such as a closure."),
    **dict.fromkeys(("gap", "stuck"), "Many meters failed in that week. Check the system that collects them."),
}
_NUMBERS_SHOWN, _PRICES_SHOWN = 12, 5
_GROSS = 8  # Use of so many times what was expected, or as many times less, may be a shifted digit. Our choice.


def conclusion(record: Record, display: Display) -> list[str]:
    ranked = by_waste(record.table.filter(_OPEN, ~col(TRIVIAL)))
    if not record.meters["has_model"].any():
        return ["No meter has a model yet."]
    if ranked.is_empty() and (small := folded(record.table.filter(_OPEN), record.floor, display)):
        return ["Only trivial alerts are open.", *small, *untested(record)]
    if ranked.is_empty():
        return [" ".join(["No alert is open.", *untested(record)])]
    count = "One alert is open." if ranked.height == 1 else f"{ranked.height:,} alerts are open."
    if ranked.height > 1:
        count += f' Look at "{ranked[METER][0]}" first.'
    first = ranked.row(0, named=True)
    return [f"{count} {what_to_do(first)}", in_words(first, display), *untested(record)]


def in_words(alert: Alert, display: Display) -> str:
    name, since = "The meter" if alert[METER] == UNNAMED else f'"{alert[METER]}"', day(alert["first_onset"])
    period, has = (f"from {since} to {day(alert['end'])}", "") if alert["end"] else (f"since {since}", "has ")
    if alert["cause"] == SET_ASIDE:
        return f"{name} {has}sent no usable reading {period}: screening set aside those that came."
    if alert["excess_kwh"] is None:
        return f"{name} {has}{'sent no reading' if alert['kind'] == 'gap' else 'repeated one reading'} {period}."
    energy = display.for_meter(alert[METER], alert[FUEL]).energy

    def cost(value: float | None) -> str:
        return "" if value is None else f", worth {number(abs(value))}"

    share = "" if _share(alert) is None else f" ({percent(abs(_share(alert) or 0))})"
    amount = f"{energy(abs(alert['excess_in_all_kwh']))}{share} {'more' if alert['excess_kwh'] > 0 else 'less'}"
    sentences = [f"{name} {has}used {amount} than expected {period}{cost(alert['cost_in_all'])}."]
    if step := worsened(alert):
        sentences.append(f"It {step}.")
    if not alert["end"]:
        sentences.append(
            f"The difference runs at {energy(abs(alert[WEEKLY_EXCESS]))} a week{cost(alert[WEEKLY_COST])}."
        )
    if not alert["cause"]:
        return " ".join(sentences)
    cause, _, hours = alert["cause"].partition(", ")
    when = "The change lasts all day." if hours == "all day" else f"Most of the change lies from {hours}."
    return " ".join([*sentences, _CAUSES[cause], *([when] if hours else [])])


def worsened(alert: Alert) -> str | None:
    """When a later step of an episode began."""
    return f"worsened on {day(alert['estimated_onset'])}" if alert["first_onset"] < alert["estimated_onset"] else None


def what_to_do(alert: Alert) -> str:
    is_whole_day = alert["kind"] in ("rise", "fall") and not (alert["cause"] or "").startswith(SCHEDULE)
    if is_whole_day and not 1 / _GROSS < 1 + (_share(alert) or 0) < _GROSS:
        return f"So large a change may be a wrong unit or multiplier: rule that out first. {_action(alert)}"
    return _action(alert)


def _action(alert: Alert) -> str:
    cause, _, hours = (alert["cause"] or "").partition(", ")
    if alert[TOGETHER] and alert["kind"] in _TOGETHER_ACTIONS:
        return _TOGETHER_ACTIONS[alert["kind"]]
    if alert["kind"] != "rise":
        return _ACTIONS[SET_ASIDE if cause == SET_ASIDE else alert["kind"]]
    if hours and hours != "all day":
        return f"Check the time switches and schedules of plant and lights for {hours}."
    return _ACTIONS.get(cause, _ACTIONS["rise"])


def title_of(alert: Alert) -> str:
    where = "" if alert[METER] == UNNAMED else f" at {alert[METER]}"
    return f"Alert {alert['number']}: {_NOUNS[alert['kind']]}{where}{' has worsened' * bool(worsened(alert))}"


def open_ones(record: Record, display: Display, most: int) -> Section:
    """Each with the onset and the sums of its whole episode. Trivial ones are only counted."""
    whole = by_waste(record.table.filter(_OPEN))
    section = _table("Open alerts, the dearest first", whole.filter(~col(TRIVIAL)), display, most)
    return replace(section, blocks=[*section.blocks, *folded(whole, record.floor, display), *prices(record, display)])


def prices(record: Record, display: Display) -> list[str]:
    """Those that the costs of the open alerts rest on, each in its meters' own unit."""
    meters = record.meters.join(record.table.filter(_OPEN).drop_nulls("cost"), on=METER, how="semi")
    groups = meters.group_by(KIND, FUEL, PRICE).agg(col(METER).min()).sort("kind", PRICE, METER)

    def at(kind: str | None, fuel: str | None, price: float, meter: str) -> str:
        unit = display.for_meter(meter, fuel).energy_unit
        return f"{price * unit.size:.4g} per {unit.symbol.removesuffix('s')}" + f" for {kind}".replace("_", " ") * bool(
            kind
        )

    if groups.height > _PRICES_SHOWN:
        return ["Costs are at each meter's own price."]
    return [f"Costs are at {' and '.join(at(*row) for row in groups.rows())}."] if groups.height else []


def folded(alerts: pl.DataFrame, floor: Floor, display: Display) -> list[str]:
    if not (count := int(alerts[TRIVIAL].sum())):
        return []
    least = f"worth under {number(floor.amount)}" if floor.is_money else f"of under {display.energy(floor.amount)}"
    return [f"Not shown: {counted(count, 'alert')} {least} a week."]


def together(alerts: pl.DataFrame, most: int, *, fewest_open: int = 0) -> Section:
    """The groups of alerts that began in one week, the latest first. `alerts` must be all of a store's."""
    groups = (
        alerts.with_columns(is_open=_OPEN.any().over("number"))
        .drop_nulls(TOGETHER)
        .group_by(TOGETHER, "kind")
        .agg(col("number").sort(), meters=col(METER).n_unique(), still_open=col("is_open").sum())
        .filter(col("still_open") >= fewest_open)
        .sort(TOGETHER, "kind", descending=True)
    )

    def numbers(group: Alert) -> str:
        return ", ".join(map(str, group["number"][:_NUMBERS_SHOWN])) + ", …" * (len(group["number"]) > _NUMBERS_SHOWN)

    columns: Columns = {
        "What": lambda group: _NOUNS[group["kind"]].capitalize(),
        "Week from": lambda group: date_cell(group[TOGETHER]),
        "Meters": lambda group: Cell(f"{group['meters']:,}", group["meters"]),
        "Still open": lambda group: Cell(f"{group['still_open']:,}", group["still_open"]),
        "Alerts": numbers,
    }
    return listing("Alerts that began together", groups, columns, most)


def closed_ones(alerts: pl.DataFrame, display: Display, most: int) -> Section:
    latest = alerts.filter(~_OPEN, ~col(TRIVIAL), IS_LAST_STEP).sort("raised", descending=True, maintain_order=True)
    return _table("Alerts that are over", latest, display, most)


def _share(alert: Alert) -> float | None:
    is_known = (alert["expected_kwh"] or 0) > 0 and not worsened(alert)
    return alert["excess_kwh"] / alert["expected_kwh"] if is_known else None


def _table(title: str, alerts: pl.DataFrame, display: Display, most: int) -> Section:
    def excess(alert: Alert) -> Cell:
        in_all = alert["excess_in_all_kwh"]
        return Cell(display.for_meter(alert[METER], alert[FUEL]).energy(in_all), in_all or 0.0)

    def remarks(alert: Alert) -> str:
        status = "accepted" if alert["status"] == "accepted" else None
        parts = alert["cause"], worsened(alert), status, alert["acknowledged"] and "acknowledged"
        return ", ".join(filter(None, parts)) or MISSING

    def share(alert: Alert) -> Cell:
        return Cell(percent(_share(alert), 0, "+"), _share(alert) or 0.0)

    def weekly(alert: Alert) -> Cell:
        if is_priced:
            return Cell(
                MISSING if alert[WEEKLY_COST] is None else number(alert[WEEKLY_COST]), alert[WEEKLY_COST] or 0.0
            )
        shown = display.for_meter(alert[METER], alert[FUEL]).energy(alert[WEEKLY_EXCESS])
        return Cell(shown, alert[WEEKLY_EXCESS] or 0.0)

    is_priced, is_over = alerts[WEEKLY_COST].count() > 0, alerts["end"].count() > 0
    columns: Columns = {
        "Meter": lambda alert: alert[METER],
        "Alert": lambda alert: Cell(f"{alert['kind']}\N{NO-BREAK SPACE}{alert['number']}", alert["number"]),
        "Since": lambda alert: date_cell(alert["first_onset"]),
        **({"Until": lambda alert: date_cell(alert["end"])} if is_over else {}),
        "Cost a week" if is_priced else "A week": weekly,
        "In all": excess,
        **({} if is_over else {"Share": share}),  # The page is not wide enough for all.
        "What changed": remarks,
    }
    return listing(title, alerts, columns, most)
