"""Findings from a table of facts that has a row for each meter."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from heatprint.core.columns import METER
from heatprint.core.findings import Finding, Severity, worst_first

Facts = Mapping[str, Any]


@dataclass(frozen=True)
class Check:
    code: str
    severity: Severity
    when: pl.Expr
    several: str
    """Follows "3 of 40 meters: "."""
    one: Callable[[Facts], str] | None = None
    """The sentence for one meter, where there is more to say."""

    def sentence(self, facts: Facts) -> str:
        return self.one(facts) if self.one else self.several[0].upper() + self.several[1:]


class Checks:
    def __init__(self, *checks: Check) -> None:
        self._checks = checks

    def codes(self, facts: pl.DataFrame) -> pl.Series:
        """For each meter, its findings' codes, separated by spaces."""
        hits = self._hits(facts)
        words = (pl.when(code).then(pl.lit(code)) for code in hits.columns)
        return hits.select(pl.concat_str(words, separator=" ", ignore_nulls=True)).to_series().alias("findings")

    def of_meter(self, facts: pl.DataFrame, index: int) -> tuple[Finding, ...]:
        """One meter's findings, with its own figures."""
        hits, row = self._hits(facts[index]).row(0), facts.row(index, named=True)
        found = (check for check, hit in zip(self._checks, hits, strict=True) if hit)
        return worst_first(Finding(check.code, check.severity, check.sentence(row)) for check in found)

    def summarise(self, facts: pl.DataFrame) -> tuple[Finding, ...]:
        """A lone meter's findings, or each finding of many once, with how many have it and the first of them."""
        if facts.height == 1:
            return self.of_meter(facts, 0)
        findings = []
        for check, hits in zip(self._checks, self._hits(facts), strict=True):
            if count := hits.sum():
                sentence = _of_several(int(count), facts.height, facts[METER][hits.arg_true()[0]], check.several)
                findings.append(Finding(check.code, check.severity, sentence))
        return tuple(findings)

    def _hits(self, facts: pl.DataFrame) -> pl.DataFrame:
        return facts.select(check.when.fill_null(False).alias(check.code) for check in self._checks)


def added_up(findings: Iterable[Finding], meters: int) -> Iterator[Finding]:
    """Several batches' findings, with those that count meters as one for all."""
    counts: dict[tuple[str, Severity, str], tuple[int, str]] = {}
    for finding in findings:
        if parts := re.fullmatch(r"([\d,]+) of [\d,]+ meters \((?:such as )?(.*?)\): (.*)", finding.sentence):
            count, first = counts.get(key := (finding.code, finding.severity, parts[3]), (0, parts[2]))
            counts[key] = count + int(parts[1].replace(",", "")), min(first, parts[2])
        else:
            yield finding
    for (code, severity, several), (count, first) in counts.items():
        yield Finding(code, severity, _of_several(count, meters, first, several))


def _of_several(count: float, meters: int, first: str, several: str) -> str:
    return f"{count:,} of {meters:,} meters ({'such as ' if count > 1 else ''}{first}): {several}"
