"""Findings and errors that name their source.

A large input is read in batches of whole series, whose findings `core.findings.added_up` merges. So whatever varies
with the rows is a `Count`, an `Earliest` or `Names`, and the rest of a sentence is the same for any rows.
"""

from collections.abc import Callable, Iterable
from typing import Self

import polars as pl

from heatprint.core.columns import HOUSE, METER, WALL
from heatprint.core.errors import ErrorCode, InputError, Question
from heatprint.core.findings import Finding, Severity
from heatprint.core.wording import Advice, Earliest, Option, Text, Words
from heatprint.readers.dataset import Dataset
from heatprint.readers.parsing.answers import scoped


def ids_in(rows: pl.DataFrame) -> list[str]:
    """The meters, homes or walls that some rows of a canonical table belong to."""
    return [name for key in (METER, HOUSE, WALL) if key in rows.columns for name in rows[key].unique().drop_nulls()]


def earliest(times: pl.Series) -> Earliest:
    """The first of some dates or times, in ISO 8601, which sorts as they do."""
    return Earliest(str(times.min()))


class Notes:
    """What has been noticed about one source so far. Where that is several files, its findings name none."""

    def __init__(self, name: str, file: str | None, findings: Iterable[Finding] = ()) -> None:
        self.name, self.file, self.findings = name, file, list(findings)
        self.scope: str | None = None
        """What advice calls the source, where an answer must be for it alone."""
        self.ids_in: Callable[[pl.DataFrame], Iterable[str]] = ids_in
        """The series of some rows, under the ids that the finished table gives them."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(dataset.file or dataset.name, dataset.file, dataset.findings)

    def note(self, code: str, severity: Severity, *parts: Words, about: pl.DataFrame | Iterable[str] = ()) -> None:
        """Add a finding `about` the series of some rows, or about the columns or series of some names."""
        subjects = self.ids_in(about) if isinstance(about, pl.DataFrame) else about
        first, *rest = parts
        if self.file:
            first = Text(f"{self.name}: ", first)
        elif isinstance(first, str):
            first = first[:1].upper() + first[1:]
        text = Text(first, *rest).with_options(self.for_this_file)
        self.findings.append(Finding(code, severity, text, tuple(sorted(set(subjects))), file=self.file))

    def error(
        self,
        *parts: Words,
        code: ErrorCode = "bad_input",
        column: str | None = None,
        subjects: Iterable[str] = (),
        questions: Iterable[Question] = (),
    ) -> InputError:
        """Any option must stand inside an `Advice`, as the error of one file among several becomes a finding."""
        where = f'{self.name}, column "{column}": ' if column else f"{self.name}: "
        text = Text(where, *parts).with_options(self.for_this_file)
        return InputError(text, code=code, file=self.file, column=column, subjects=subjects, questions=questions)

    def either(self, why: str, *choices: Option, column: str, key: str | None = None) -> InputError:
        """The error for a column that can be read in a few ways, with an option for each."""
        advice = Advice("Add ", Text.joined(" or ", choices), ".")
        question = self.question(*choices, key=key, column=column)
        return self.error(why, advice, code="ambiguous", column=column, questions=[question])

    def for_this_file(self, option: Option, *, always: bool = False) -> Option:
        scope = self.scope or (self.file if always else None)
        return scoped(option, scope) if scope else option

    def question(self, *choices: Option, key: str | None = None, column: str | None = None) -> Question:
        """What the user must say of this source, by adding one of some options."""
        choices = tuple(map(self.for_this_file, choices))
        return Question(choices[0].name, choices, key, self.file, column)
