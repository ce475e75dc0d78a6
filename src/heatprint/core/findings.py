"""What a reader or a job noticed, in words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

Severity = Literal["error", "warning", "info"]
UNREADABLE = "unreadable_file"
_MOST_OF_A_KIND = 3


@dataclass(frozen=True)
class Finding:
    """One remark on the data or the result. Programs may rely on `code`; the sentence is for people."""

    code: str
    severity: Severity
    sentence: str


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Findings by severity, each once, otherwise in the order given."""
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: get_args(Severity).index(finding.severity)))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """A count with its noun, as in "1 day" and "1,200 days"."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def unreadable(why: str) -> Finding:
    """Of one file among several."""
    return Finding(UNREADABLE, "error", f"{why} That file was left out.")


def few(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Each finding once, and of one kind only the first few, as each batch may have its own. No file goes unnamed."""
    by_code: dict[str, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        by_code.setdefault(finding.code, []).append(finding)
    for code, found in by_code.items():
        most = len(found) if code == UNREADABLE else _MOST_OF_A_KIND
        yield from found[:most]
        if rest := found[most:]:
            yield replace(rest[0], sentence=f"{counted(len(rest), 'more note')} like this one: {rest[0].sentence}")
