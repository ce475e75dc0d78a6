"""The monitoring pages: open alerts by waste, the meters, each meter's history, and the runs."""

from dataclasses import replace
from typing import Any

import polars as pl
from fastapi import APIRouter, Response
from markupsafe import Markup
from polars import col

from heatprint.core.columns import METER, SITE
from heatprint.core.errors import InputError
from heatprint.core.wording import Text, worded
from heatprint.meters.history.notes import RETIREMENT
from heatprint.meters.history.record import BASE, BOTH, WEATHER, Record, changes_in
from heatprint.meters.history.report import alert_charts, alerts, listings
from heatprint.meters.history.report import meter as charts
from heatprint.meters.history.report.coverage import coverage, extent, untested
from heatprint.meters.history.runs import runs_in
from heatprint.meters.history.triage import TRIVIAL, WEEKLY_COST, WEEKLY_EXCESS, by_waste
from heatprint.reports.display import MISSING, Display, day, number
from heatprint.reports.document import Block, Document, Section
from heatprint.reports.page import as_fragment
from heatprint.store.history import schema
from heatprint.web import amend_routes
from heatprint.web.pages import Pages
from heatprint.web.problems import OF_MONITORING
from heatprint.web.watched import Watched

PAGE_ROWS = 50
_MOST_ROWS = 500
_KINDS = {"rise": "▲ Rise", "fall": "▼ Fall", "spike": "◆ Spike", "stuck": "■ Stuck", "gap": "○ Gap"}


def router(pages: Pages, watched: Watched | None) -> APIRouter:
    routes = APIRouter()
    if watched is None:
        routes.get("/alerts")(lambda: pages.show("no_store.html", sentence=None))
        return routes

    def show(template: str, **values: Any) -> Response:
        return pages.show(template, store=watched.name, unsaved=watched.unsaved(), **values)

    @routes.get("/alerts")
    def open_alerts(search: str = "", page: int = 1, unseen: str = "") -> Response:
        try:
            with watched.read() as history:
                record = Record.of(history)
        except InputError as error:
            return pages.show("no_store.html", sentence=OF_MONITORING.sentence(error.text))
        is_open = record.table.filter(status="open")
        ranked = by_waste(is_open.filter(~col(TRIVIAL)))
        wanted = ranked.filter(~col("acknowledged")) if unseen else ranked
        groups = alerts.together(record.table, PAGE_ROWS, fewest_open=1)
        rows, paging = _page_of(wanted, search, page)
        return show(
            "alerts.html",
            alerts=[_alert(each) for each in rows],
            coverage=worded(coverage(record), None),
            untested=untested(record),
            open=ranked.height,
            folded=alerts.folded(is_open, record.floor, Display()),
            prices=alerts.prices(record, Display()),
            groups=Markup(as_fragment(Document("", [], [groups]).worded(None))) if groups.blocks else None,
            new=ranked.height - ranked["acknowledged"].sum(),
            priced=ranked["cost"].count() > 0,
            paging=paging,
            query={"search": search, "unseen": unseen},
        )

    @routes.get("/meters")
    def meters(search: str = "", page: int = 1) -> Response:
        with watched.read() as history:
            rows, paging = _page_of(history.read(schema.meters).sort(METER), search, page)
            retired = _retired(history.read(schema.notes))
        return show(
            "meters.html", meters=[_watch(row, retired) for row in rows], paging=paging, query={"search": search}
        )

    @routes.get("/meter")
    def meter(id: str) -> Response:
        only, display = pl.Series(METER, [id]), Display()
        with watched.read() as history:
            record, changes = Record.of(history, only), changes_in(history, only)
            is_pending = history.checkpoints(only) == [None]
        if record.meters.is_empty():
            raise InputError(f'The store has no meter "{id}".', code="no_usable_data", subjects=[id])
        drawn = [
            *(replace(each, blocks=_without_prose(each)) for each in alert_charts.sections(record, display)),
            *(replace(each, title="Since watching began") for each in charts.sections(record, display)),
        ]
        sections = [
            *drawn,
            alerts.closed_ones(record.table, display, _MOST_ROWS),
            listings.models(record.featured_models, display, _MOST_ROWS),
            listings.changes(changes, _MOST_ROWS),
        ]
        return show(
            "meter.html",
            meter=_watch(record.meters.row(0, named=True), _retired(record.notes)),
            coverage=extent(record.meters),
            untested=untested(record),
            alerts=[_alert(each) for each in by_waste(record.table.filter(status="open")).to_dicts()],
            history=Markup(as_fragment(Document("", [], sections).worded(None))),
            notes=_rows_of(listings.notes(record.notes, _MOST_ROWS)),
            is_pending=is_pending and record.notes.height > 0,
        )

    @routes.get("/runs")
    def runs() -> Response:
        with watched.read() as history:
            return show("runs.html", runs=_rows_of(listings.runs(runs_in(history), _MOST_ROWS)))

    routes.include_router(amend_routes.router(pages, watched))
    return routes


def _rows_of(section: Section) -> list[Any]:
    return [row for table in section.blocks[:1] for row in getattr(table, "rows", ())]


def _watch(meter: dict[str, Any], retired: pl.Series) -> dict[str, Any]:
    """With how far it was read and tested, in words."""
    tested = day(meter["tested_to"]) if meter["tested_to"] else "Not yet" if meter["has_model"] else "No model yet"
    return meter | {
        "read": day(meter["last_reading"]) if meter["last_reading"] else MISSING,
        "tested": tested,
        "is_retired": meter[METER] in retired,
    }


def _retired(notes: pl.DataFrame) -> pl.Series:
    return notes.filter(kind=RETIREMENT)[METER]


def _without_prose(section: Section) -> list[Block]:
    """The page has each open alert's words in a card of its own."""
    return [block for block in section.blocks if not isinstance(block, str | Text)]


def _page_of(rows: pl.DataFrame, search: str, page: int) -> tuple[list[dict[str, Any]], dict[str, int]]:
    """One page of the rows whose meter or site has the text."""
    has_text = col(METER, SITE).str.to_lowercase().str.contains(search.strip().lower(), literal=True)
    rows = rows.filter(pl.any_horizontal(has_text))
    last = max(-(-rows.height // PAGE_ROWS), 1)
    page = min(max(page, 1), last)
    return rows.slice((page - 1) * PAGE_ROWS, PAGE_ROWS).to_dicts(), {"page": page, "last": last, "rows": rows.height}


def _alert(row: dict[str, Any]) -> dict[str, Any]:
    """With the onset and the sums of its whole episode, by which it is ranked."""
    cause = (row["cause"] or "").replace(BOTH, f"{BASE} and {WEATHER}")
    return row | {
        "label": _KINDS.get(row["kind"], row["kind"]),
        "since": day(row["first_onset"]),
        "excess": Display().energy(row["excess_in_all_kwh"]),
        "weekly_excess": Display().energy(row[WEEKLY_EXCESS]),
        "weekly_cost": MISSING if row[WEEKLY_COST] is None else number(row[WEEKLY_COST]),
        "action": alerts.what_to_do(row),
        "cause": ", ".join(filter(None, (cause, alerts.worsened(row)))) or MISSING,
        "words": worded(alerts.in_words(row, Display()), None),
    }
