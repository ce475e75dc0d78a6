"""What `heatprint.history` returns, with its summary and its report."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from heatprint.core.findings import Finding
from heatprint.core.wording import counted
from heatprint.meters.history.episodes import IS_LAST_STEP
from heatprint.meters.history.record import Record
from heatprint.meters.history.report import alert_charts, alerts, listings, meter
from heatprint.meters.history.report.coverage import coverage
from heatprint.reports.display import Display
from heatprint.reports.document import Document, Section, cautions
from heatprint.reports.result import Result

_IN_SUMMARY, _IN_REPORT = 20, 500


@dataclass(frozen=True, repr=False, eq=False)
class HistoryResult(Result):
    """What a store holds of all its meters, or of those that were named."""

    table: pl.DataFrame
    """A row for each alert, by meter and date."""
    models: pl.DataFrame
    """A row for each model that has been in use."""
    meters: pl.DataFrame
    """A row for each meter, with how far it was read and tested."""
    notes: pl.DataFrame
    """The events, accepted changes and acknowledgements."""
    changes: pl.DataFrame
    """What late or corrected readings changed of the past, the latest first."""
    runs: pl.DataFrame
    """Each run that changed the readings or the options, the latest first."""
    _record: Record
    _pending: int
    """The number of meters whose notes wait for the next run, as only that has their regressor."""
    _others: tuple[int, int]
    """The numbers of the store's meters that were not named, and of their open alerts."""
    _display: Display
    findings: tuple[Finding, ...] = ()

    def _summary(self) -> Document:
        return Document("History", self._conclusion(), self._lists(_IN_SUMMARY))

    def _report(self) -> Document:
        charted = alert_charts.sections(self._record, self._display)
        sections = [*charted[:1], *self._lists(_IN_REPORT), *charted[1:], *meter.sections(self._record, self._display)]
        return Document("History", self._conclusion(), sections)

    def _content(self) -> dict[str, Any]:
        return {
            "alerts": self.table,
            **{name: getattr(self, name) for name in ("meters", "models", "notes", "changes", "runs")},
        }

    def _conclusion(self) -> list[str]:
        kept = f"{counted(self.table.filter(IS_LAST_STEP).height, 'alert')} and {counted(self.models.height, 'model')}"
        waiting = [f"Notes on {counted(self._pending, 'meter')} take effect at the next run of monitor."]
        meters, still_open = self._others
        others = [f"Not shown: {counted(meters, 'other meter')}, with {counted(still_open, 'open alert')}."]
        return [
            *alerts.conclusion(self._record, self._display),
            f"The store has {kept} for {coverage(self._record)}",
            *(others if meters else []),
            *(waiting if self._pending else []),
        ]

    def _lists(self, most: int) -> list[Section]:
        return [
            cautions(self.findings),
            alerts.open_ones(self._record, self._display, most),
            alerts.together(self.table.clear() if self._others[0] else self.table, most),
            alerts.closed_ones(self.table, self._display, most),
            listings.models(self.models, self._display, most),
            listings.notes(self.notes, most),
            listings.changes(self.changes, most),
            listings.runs(self.runs, most),
        ]
