"""The plain text that tells someone of new and withdrawn alerts, and of meters that cannot be tested."""

import datetime as dt
from dataclasses import dataclass
from typing import Self

import polars as pl
from polars import col

from heatprint.core.columns import METER, UNNAMED
from heatprint.core.wording import counted
from heatprint.meters.history.episodes import IS_LAST_STEP
from heatprint.meters.history.record import Record
from heatprint.meters.history.report.alerts import in_words, title_of, what_to_do
from heatprint.meters.history.triage import TRIVIAL, by_waste
from heatprint.reports.display import Display, day

_IN_FULL = 20  # Further alerts are only counted.


@dataclass(frozen=True)
class Digest:
    numbers: pl.DataFrame
    """The rows of the store's numbers that change once it is sent."""
    title: str
    body: str

    @classmethod
    def of(cls, record: Record, numbers: pl.DataFrame, unwatched: pl.DataFrame, display: Display) -> Self | None:
        """Nobody is told of what they have dealt with. A trivial alert waits until it has grown."""
        steps = record.table.join(numbers.filter(told=False), on="alert_id", how="semi")
        withdrawn = numbers.filter("told").join(record.table, on="alert_id", how="anti")
        withdrawn = withdrawn.join(record.table, on="number", how="anti").sort("number")
        is_dealt_with = col("acknowledged") | (col("status") == "accepted")
        alerts = by_waste(steps.filter(IS_LAST_STEP, ~col(TRIVIAL), ~is_dealt_with))
        if alerts.is_empty() and unwatched.is_empty() and withdrawn.is_empty():
            return None
        paragraphs = [
            f"{title_of(alert)}\n{in_words(alert, display)} {what_to_do(alert) * (alert['status'] == 'open')}".strip()
            for alert in alerts.head(_IN_FULL).iter_rows(named=True)
        ]
        if alerts.height > _IN_FULL:
            paragraphs.append(f"And {counted(alerts.height - _IN_FULL, 'more', 'more')}, which the history lists.")
        if withdrawn.height:
            which = ", ".join(map(str, withdrawn["number"]))
            paragraphs.append(f"Withdrawn, as readings or notes have changed since you were told: alert {which}.")
        if unwatched.height:
            paragraphs.append(_not_tested(unwatched))
        told = steps.join(alerts, on="number", how="semi")
        new = told.filter(col("first_onset") == col("estimated_onset"))["number"].n_unique()
        counts = (
            (new, counted(new, "new alert")),
            (alerts.height - new, f"{counted(alerts.height - new, 'alert')} worsened"),
            (withdrawn.height, f"{counted(withdrawn.height, 'alert')} withdrawn"),
            (unwatched.height, f"{counted(unwatched.height, 'meter')} not tested"),
        )
        title = ", ".join(words for count, words in counts if count)
        changed = pl.concat([numbers.join(told, on="alert_id", how="semi"), withdrawn]).with_columns(~col("told"))
        return cls(changed, f"heatprint: {title}", "\n\n".join(paragraphs))


def _not_tested(meters: pl.DataFrame) -> str:
    def line(name: str, since: dt.date, has_model: bool) -> str:
        who = "The meter" if name == UNNAMED else f'"{name}"'
        return f"{who} has not been tested from {day(since)} on{'' if has_model else ', and has no model yet'}."

    lines = [line(*row) for row in meters.head(_IN_FULL).select(METER, "since", "has_model").iter_rows()]
    if meters.height > _IN_FULL:
        lines.append(f"Nor have {counted(meters.height - _IN_FULL, 'more', 'more')}.")
    advice = "A fault would raise no alert. Check that the weather and any drivers reach the latest readings."
    return "\n".join([*lines, advice])
