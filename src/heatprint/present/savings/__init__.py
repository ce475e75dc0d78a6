"""A savings result as terminal text, JSON and a report to sign."""

from dataclasses import asdict, dataclass
from typing import Any

from heatprint.meters.savings import SavingsResult
from heatprint.present.display import Display
from heatprint.present.document import Document, Findings, Section, Shown, cautions, remarks
from heatprint.present.savings import basis, hourly, outcome
from heatprint.present.savings.view import SavingsView


@dataclass(frozen=True, repr=False, eq=False)
class Savings(SavingsResult, Shown):
    """What `heatprint.savings` returns: `table`, `months`, the portfolio's `total` and `total_months`, `findings`."""

    display: Display
    sources: tuple[str, ...]

    def summary(self) -> Document:
        view = SavingsView.of(self, self.display)
        sections = (
            [outcome.totals(view), hourly.time_of_day(view), outcome.meters(view, most=10)] if view.has_saving else []
        )
        return Document(
            view.title, outcome.conclusion(view), [*sections, Section("Findings", [Findings(self.findings)])]
        )

    def report(self) -> Document:
        view = SavingsView.of(self, self.display)
        sections = [cautions(self.findings)]
        if view.has_saving:
            sections += [
                outcome.totals(view),
                outcome.months(view),
                hourly.time_of_day(view),
                outcome.meters(view, most=500),
                basis.periods(view),
                basis.model(view),
                basis.exclusions(view),
                basis.adjustments(view),
                basis.uncertainty(view),
                remarks(self.findings, "Data quality"),
                basis.SIGNATURE,
            ]
        subtitle = f"Avoided energy of the whole facility (IPMVP Option C), from {', '.join(self.sources)}."
        return Document(view.title, outcome.conclusion(view), sections, subtitle)

    def to_dict(self) -> dict[str, Any]:
        return {
            "conclusion": " ".join(self.summary().conclusion),
            "confidence": self.baseline.confidence,
            "findings": [asdict(finding) for finding in self.findings],
            "total": self.total.row(0, named=True),
            "meters": self.table.to_dicts(),
            "months": self.months.to_dicts(),
        }
