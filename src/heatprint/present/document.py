"""What a result has to say, before it becomes terminal text or a page."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from heatprint.core.findings import UNREADABLE, Finding, counted
from heatprint.present.files import write_text

_INCOMPLETE = 4


@dataclass(frozen=True)
class Cell:
    """Text that is more than plain: a number to sort by, a link to follow or a command to copy."""

    text: str
    value: float | None = None
    link: str | None = None
    is_code: bool = False

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Facts:
    """Named values, one a line."""

    items: Sequence[tuple[str, str | Cell]]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    sortable: bool = False

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers."""
        has_value = [[isinstance(cell, Cell) and cell.value is not None for cell in row] for row in self.rows]
        return [any(row[column] for row in has_value) for column in range(len(self.header))]


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite specification, with a caption that says how to read it. The terminal leaves charts out."""

    spec: Mapping[str, Any]
    caption: str


@dataclass(frozen=True)
class Findings:
    items: Sequence[Finding]


Block = str | Facts | Table | Chart | Findings


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    anchor: str | None = None


def cautions(findings: Sequence[Finding]) -> Section:
    """The errors and warnings, with which every report opens."""
    return listed_findings([finding for finding in findings if finding.severity != "info"], "Before you rely on it")


def remarks(findings: Sequence[Finding], title: str = "Findings") -> Section:
    """The other findings, with which it closes."""
    return listed_findings([finding for finding in findings if finding.severity == "info"], title)


def listed_findings(findings: Sequence[Finding], title: str = "Findings") -> Section:
    return Section(title, [Findings(findings)] if findings else [])


@dataclass(frozen=True)
class Document:
    """The conclusion in plain words, then the numbers behind it."""

    title: str
    conclusion: Sequence[str]
    sections: Sequence[Section] = ()
    subtitle: str = ""


class Shown(ABC):
    """A result that shows itself: in the terminal, in a notebook and as JSON."""

    @abstractmethod
    def summary(self) -> Document:
        """The short form, for the terminal."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @property
    def exit_status(self) -> int:
        """What the command line ends with."""
        return _INCOMPLETE if self._unread() else 0

    def _unread(self) -> int:
        return sum(finding.code == UNREADABLE for finding in getattr(self, "findings", ()))

    def flagged(self, document: Document) -> Document:
        """A document of this result, which says first if files were left out."""
        if not self._unread():
            return document
        warning = f"This result is incomplete: {counted(self._unread(), 'file')} could not be read. See the findings."
        return replace(document, conclusion=[warning, *document.conclusion])

    def report(self) -> Document:
        """The long form, for a page or a notebook."""
        return self.summary()

    def write_report(self, path: Path) -> None:
        """Write the long form as a self-contained page."""
        from heatprint.present.page import as_page

        write_text(as_page(self.flagged(self.report())), path)

    def __repr__(self) -> str:
        from heatprint.present.terminal import as_text

        return as_text(self.flagged(self.summary()))

    def _repr_html_(self) -> str:
        from heatprint.present.page import as_fragment

        return as_fragment(self.flagged(self.report()))
