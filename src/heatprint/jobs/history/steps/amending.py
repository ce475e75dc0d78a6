"""What a user asks of a history, carried out so that it takes effect at once."""

import datetime as dt
from dataclasses import dataclass

import polars as pl

from heatprint.core.columns import METER
from heatprint.core.errors import InputError, bad_option
from heatprint.core.findings import Finding
from heatprint.core.periods import Period
from heatprint.core.wording import Option, Text, counted
from heatprint.jobs.history.steps import editing, undoing
from heatprint.meters.history import annotating
from heatprint.meters.watch.watching import walk_again
from heatprint.store.history import History, schema

_EDITS = ("undo", "remove", "rename", "merge")


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """Each field is the argument of `history` of that name."""

    acknowledge: tuple[str, ...] = ()
    accept: dt.date | None = None
    event: Period | None = None
    retire: bool = False
    note: str | None = None
    forget: int | None = None
    undo: int | None = None
    remove: Period | None = None
    rename: str | None = None
    merge: str | None = None

    def __post_init__(self) -> None:
        if self.note is not None and not self._adds:
            others = Text(
                Option("acknowledge"), ", ", Option("accept"), ", ", Option("event"), " or ", Option("retire")
            )
            raise bad_option("note", "it goes with ", others, ". Add one of them.", code="missing_input")
        if len(edits := self._edits) + (self._adds or self.forget is not None) > 1:
            raise bad_option(edits[0], "it changes the readings or the meters. Give it in a command of its own.")

    @property
    def writes(self) -> bool:
        return self._adds or self.forget is not None or bool(self._edits)

    @property
    def _adds(self) -> bool:
        return bool(self.acknowledge or self.accept or self.event or self.retire)

    @property
    def _edits(self) -> list[str]:
        return [name for name in _EDITS if getattr(self, name) is not None]

    def make(self, store: History, meters: pl.Series | None) -> list[Finding]:
        """`meters` are those that the user named."""
        trained = _trained(store) if self._edits else None
        findings = self._edit(store, meters) if self._edits else self._annotate(store, meters)
        if store.settings():
            walk_again(store, readings_changed=bool(self._edits))
        if trained is not None and store.unwalked().is_empty():
            findings += _training_lost(store, trained)
        if self.accept and not findings and store.unwalked().is_empty():
            findings += _still_open(store, meters)
        return findings

    def _annotate(self, store: History, meters: pl.Series | None) -> list[Finding]:
        findings = []
        if self.forget is not None:
            annotating.forget(store, self.forget, meters)
        if self.acknowledge:
            annotating.acknowledge(store, self.acknowledge, self.note)
        if self.accept:
            findings += annotating.accept(store, self.accept, meters, self.note)
        if self.event:
            findings += annotating.note_event(store, self.event, meters, self.note)
        if self.retire:
            annotating.retire(store, _named(store, meters, "retire"), self.note)
        return findings

    def _edit(self, store: History, meters: pl.Series | None) -> list[Finding]:
        if self.undo is not None and meters is not None:
            raise bad_option("undo", "a run is undone for all its meters. Leave out ", Option("meter"), ".")
        if self.undo is not None:
            undoing.undo(store, self.undo)
        elif self.remove is not None:
            editing.remove(store, self.remove, _named(store, meters, "remove") if self.remove == Period() else meters)
        elif len(meters := _named(store, meters, self._edits[0])) > 1:
            raise bad_option(self._edits[0], f"it takes one meter, and {len(meters)} are named.", code="ambiguous")
        elif self.rename is not None:
            editing.rename(store, meters.item(), self.rename)
        elif self.merge is not None:
            return editing.merge(store, meters.item(), self.merge)
        return []


def _named(store: History, meters: pl.Series | None, option: str) -> pl.Series:
    """A store's only meter needs no naming."""
    if meters is not None:
        return meters
    if len(only := store.read(schema.meters)[METER]) != 1:
        raise InputError(Option(option), ": say which meter, with ", Option("meter"), ".", code="missing_input")
    return only


def _trained(store: History) -> pl.Series:
    """The meters whose first model is that of the training period."""
    start = dt.date.fromisoformat(store.settings().get("start", str(dt.date.max)))
    return store.read(schema.models, where=schema.models.c.in_use_from == start)[METER]


def _training_lost(store: History, trained: pl.Series) -> list[Finding]:
    left = store.read(schema.meters, trained)[METER]
    if (lost := left.filter(~left.is_in(_trained(store).implode())).sort()).is_empty():
        return []
    who = f'"{lost[0]}"' + f" (and {counted(len(lost) - 1, 'other meter')})" * (len(lost) > 1)
    text = (
        f"{who} has too few readings left in the training period. It learns from later ones instead, so a fault among "
        "those is taken as normal and its alert is withdrawn. To mend that, give those readings again."
    )
    return [Finding("training_lost", "warning", text, tuple(lost))]


def _still_open(store: History, meters: pl.Series | None) -> list[Finding]:
    alerts = store.read(schema.alerts, meters).filter(status="open").sort("estimated_onset")
    if alerts.is_empty():
        return []
    kind, onset = alerts.select("kind", "estimated_onset").row(0)
    text = f"That leaves {counted(alerts.height, 'alert')} open. To end the {kind} since {onset}, accept from that day."
    return [Finding("still_open", "warning", text, tuple(alerts[METER].unique().sort()))]
