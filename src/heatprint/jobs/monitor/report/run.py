"""What a run found, beside what the store now holds."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from heatprint.core.columns import METER
from heatprint.core.wording import counted
from heatprint.meters.history.record import Record
from heatprint.meters.history.report import alert_charts, alerts, listings, meter
from heatprint.meters.history.report.coverage import coverage
from heatprint.meters.screening.account import ASIDE
from heatprint.meters.screening.report import accounted
from heatprint.meters.watch.writer import Outcome
from heatprint.reports.display import Display
from heatprint.reports.document import Document, cautions, listed_findings, remarks

_IN_SUMMARY, _IN_REPORT = 10, 500
_ACCOUNT = "Energy of this run's files"


@dataclass(frozen=True, eq=False)
class RunReport:
    record: Record
    outcome: Outcome
    display: Display

    @property
    def new(self) -> pl.DataFrame:
        return self.record.table.filter(pl.col("alert_id").is_in(self.outcome.raised.implode()))

    def summary(self) -> Document:
        account = accounted(self.outcome.screening, self.display, title=_ACCOUNT)
        sections = [
            alerts.open_ones(self.record, self.display, _IN_SUMMARY),
            alerts.together(self.new, _IN_SUMMARY),
            listings.changes(self.outcome.changes, _IN_SUMMARY),
            alerts.closed_ones(self.new, self.display, _IN_SUMMARY),
            account,
            listed_findings(self.outcome.findings),
        ]
        return Document("Monitoring", self._conclusion(), sections)

    def report(self) -> Document:
        charted = alert_charts.sections(self.record, self.display)
        sections = [
            cautions(self.outcome.findings),
            *charted[:1],
            alerts.together(self.record.table.filter(status="open"), _IN_REPORT),
            alerts.open_ones(self.record, self.display, _IN_REPORT),
            *charted[1:],
            listings.changes(self.outcome.changes, _IN_REPORT),
            alerts.closed_ones(self.record.table, self.display, _IN_REPORT),
            *meter.sections(self.record, self.display),
            listings.notes(self.record.notes, _IN_REPORT),
            accounted(self.outcome.screening, self.display, in_full=True, title=_ACCOUNT),
            remarks(self.outcome.findings),
        ]
        return Document("Monitoring", self._conclusion(), sections, coverage(self.record))

    def content(self) -> dict[str, Any]:
        return {
            "run": self.outcome.run,
            "new_readings": self.outcome.readings,
            "new_alerts": self.new["alert_id"].to_list(),
            "energy": self.outcome.screening.content(),
            "alerts": self.record.table,
            "changes": self.outcome.changes,
        }

    def _conclusion(self) -> list[str]:
        done = self.outcome
        name = f"This run, number {done.run}," if done.run else "This run"
        is_first_step = pl.col("first_onset") == pl.col("estimated_onset")
        raised = self.new.filter(is_first_step)["number"].n_unique()
        run = f"{name} took up {counted(done.readings, 'new reading')} and raised {counted(raised, 'alert')}."
        if steps := self.new["number"].n_unique() - raised:
            run += f" It found that {counted(steps, 'earlier alert')} had worsened."
        if aside := done.screening.marks.filter(pl.col(ASIDE) != 0)["readings"].sum():
            run += f" It set {counted(int(aside), 'reading')} aside; the findings name them."
        if done.changes.height:
            run += f" It revised the past of {counted(done.changes[METER].n_unique(), 'meter')}."
        return [*alerts.conclusion(self.record, self.display), run]
