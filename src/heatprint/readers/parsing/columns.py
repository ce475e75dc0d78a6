"""Which role each of a sheet's columns has, and which have been read."""

import re
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from heatprint.core.errors import InputError, Question
from heatprint.core.findings import Severity
from heatprint.core.wording import Advice, Count, Earliest, Option, listed
from heatprint.readers.dataset import ReadOptions
from heatprint.readers.notes import Notes
from heatprint.readers.parsing import numbers
from heatprint.readers.parsing.answers import OTHER_UNITS, SKIP, for_sheet
from heatprint.readers.parsing.vocabulary import (
    BY_NAME,
    ENERGY_ROLES,
    FLOWS_NAMED,
    TIME_ROLES,
    is_other_quantity,
    role_of,
)
from heatprint.readers.parsing.words import compact, tidy, translate, words
from heatprint.readers.sheet import FRAME_FORMAT, ROW, Sheet

_TITLES_NAMED = 20  # In a message.
_TITLES_OFFERED = 500  # In a question.
_LONGEST_EXAMPLE = 60  # [characters]


def its_columns(sheet: Sheet) -> str:
    return f"Its columns are {listed(sheet.titles, _TITLES_NAMED)}."


class Columns(Notes):
    """A column's role is the user's word, else the format's, else what its title says."""

    def __init__(self, sheet: Sheet, options: ReadOptions) -> None:
        super().__init__(sheet.name, sheet.file, sheet.findings)
        options = for_sheet(options, sheet.file, sheet.name)
        self.sheet, self.options, self.cells = sheet, options, sheet.cells
        if sheet.format != FRAME_FORMAT and (options.names_files or options.among_others):
            self.scope = sheet.name if sheet.format == "workbook" else sheet.file
        self.used: dict[str, list[str]] = {}
        self.chosen = {role: title for role, name in options.columns.items() if (title := self.titled(name))}
        self.drivers = {name: title for name in options.drivers if (title := self.titled(name))}
        self.roles = {title: self._role(title) for title in sheet.titles}
        for year, month in pairwise(sheet.titles):  # Elsewhere, "mm" is rain or minutes.
            if self.roles[year] == "year" and compact(month) == "mm":
                self.roles[month] = "month"
        if "ignore" in self.chosen:
            self.use("ignore", self.chosen["ignore"])
        self.doubts: list[InputError] | None = None
        """The questions that wait to be asked together, while they are being gathered."""
        self.has_repeats = False
        """Whether many rows share their series and time, and no column tells them apart."""
        self.id_roles: Sequence[str] = ()
        """The roles whose column names each row's series, best first, in the kind of table that is being read."""
        self.ids: pl.Series | None = None
        """Each row's series, once empty ids have been settled."""

    def anywhere(self, question: str, holds: bool) -> bool:
        """Whether something holds for any batch's rows of this sheet, given whether it holds for these."""
        return self.options.anywhere(f"{self.sheet.name} {question}", holds)

    def doubt(self, refusal: InputError) -> None:
        """Ask now or, where questions are gathered, with the rest. The caller then goes on with any one reading."""
        if self.doubts is None:
            raise refusal
        self.doubts.append(refusal)

    def doubt_unread(self, code: str, titles: Sequence[str], why: str, choices: Sequence[Option]) -> None:
        """Ask about columns that could change the answer and are not read, unless the user has left them out."""
        what, of_units = f"{listed(titles)} not read: {why}", choices[0].name == "unit"
        if "ignore" in self.chosen or (of_units and self.options.units.get(OTHER_UNITS) == SKIP):
            self.note(code, "warning", what, about=titles)
            return
        skip = Option("unit", SKIP, OTHER_UNITS) if of_units else Option("column", titles[0], "ignore")
        self.doubt(self.either(what, *choices, skip, column=titles[0], key=OTHER_UNITS if of_units else None))

    def titled(self, name: str) -> str | None:
        """The title that a user means by a name: the same, or the same but for case, punctuation and unit."""
        return name if name in self.sheet.titles else self.sheet.find(compact(name))

    def _role(self, title: str) -> str | None:
        chosen = [role for role, taken in self.chosen.items() if taken == title]
        if own := [role for role in chosen if role not in (*FLOWS_NAMED, "tariffs")]:
            return own[0]
        role = self.sheet.roles[title] if title in self.sheet.roles else role_of(title, self.sheet.units.get(title, ""))
        if chosen:
            return role if role in ENERGY_ROLES else "energy"
        if title in self.drivers.values() and role not in ("outdoor_temperature", "solar", "wind_speed"):
            return "driver"
        # Naming the column of dates leaves the time of day its own.
        return "other" if role in self.chosen and role not in TIME_ROLES else role

    def titles(self, *roles: str) -> list[str]:
        """The columns that have any of some roles, in the order of the roles."""
        return [title for role in roles for title, its in self.roles.items() if its == role]

    def one(self, role: str, *otherwise: str) -> str | None:
        """The one column for a role, or for the first of the others that has any."""
        return self.only(role, next(filter(None, map(self.titles, (role, *otherwise))), []))

    def only(self, role: str, titles: Sequence[str]) -> str | None:
        """The one of some columns that has values. If several do, the user must choose."""
        titles = [title for title in titles if self.cells[title].count()] or titles[:1]
        if len(titles) > 1 and BY_NAME[role].quantities:
            titles = [title for title in titles if numbers.holds_numbers(self.cells[title])] or titles
        titles = [title for title in titles if compact(title) in (compact(role), compact(role) + "c")] or titles
        if len(titles) > 1:
            raise self.rivals(role, titles, role)
        return next(iter(titles), None)

    def unclaimed(self) -> list[str]:
        """The columns of numbers whose titles say nothing, as in a table with a column for each meter."""
        titles = (title for title, role in self.roles.items() if role is None and title not in self.sheet.roles)
        named = (title for title in titles if not re.fullmatch(r"(?i)column \d+|unnamed.*|index|record|row|#", title))
        named = (title for title in named if not any(title in titles for titles in self.used.values()))
        return [title for title in named if not is_other_quantity(title) and numbers.holds_numbers(self.cells[title])]

    def use(self, role: str, title: str) -> None:
        if title not in self.used.setdefault(role, []):
            self.used[role].append(title)

    def as_text(self, cells: pl.Series) -> pl.Series:
        """Cells as names or keywords. Whole numbers have no decimals."""
        if cells.dtype.is_float() and (cells.fill_nan(None) % 1 == 0).all():
            cells = cells.cast(pl.Int64, strict=False)
        return translate(cells, tidy) if self.sheet.separator is not None else cells.cast(pl.String)

    def id_title(self, *roles: str) -> tuple[str, str] | None:
        """The first of some roles that has ids, and their column. A number is a better id than a name."""
        for role in roles:
            if titles := [title for title in self.titles(role) if self.cells[title].count()]:
                return role, min(titles, key=lambda title: bool(re.search(r"\b(name|naam|nom|nombre)\b", words(title))))
        return None

    def example(self, title: str, rows: pl.Series) -> Earliest:
        """Of some rows of a column, the one that stands first in the file."""
        first = rows[self.cells[ROW].gather(rows).arg_min() or 0]
        cell, row = self.cells.select(title, ROW).row(first)
        return Earliest(f'first "{"" if cell is None else str(cell).strip()[:_LONGEST_EXAMPLE]}" in row {row:,}', row)

    def report(self, code: str, severity: Severity, title: str, rows: pl.Series, what: str) -> None:
        """Count the values of a column at some positions, if there are any, and show the first."""
        if len(rows):
            parts = Count(len(rows), "value"), f' of "{title}": {what}, ', self.example(title, rows), "."
            self.note(code, severity, *parts, about=self._subjects(title, rows))

    def set_aside(
        self,
        rows: pl.Series,
        code: str,
        severity: Severity,
        title: str,
        why: str,
        *advice: Advice,
        are_data: bool = True,
    ) -> None:
        """Say that the marked rows are not read, and why. Totals and remarks are no data, and so of no series."""
        if len(found := rows.arg_true()):
            parts = Count(len(found), "row"), f" set aside: {why}, ", self.example(title, found), "."
            self.note(code, severity, *parts, *advice, about=self._subjects(title, found) if are_data else ())

    def _subjects(self, title: str, rows: pl.Series) -> list[str]:
        """The series of the rows at some positions, as the file names them. Where it names none, the column."""
        if self.ids is not None:
            return self.ids.gather(rows).unique().to_list()
        if not (found := self.id_title(*self.id_roles)):
            return [title]
        _, ids = found
        return self.as_text(self.cells[ids].gather(rows)).unique().drop_nulls().to_list()

    def which_column(self, role: str, titles: Sequence[str]) -> Question:
        return self.question(*(Option("column", title, role) for title in titles[:_TITLES_OFFERED]), key=role)

    def rivals(self, role: str, titles: Sequence[str], what: str) -> InputError:
        """The error for a role that any of several columns could have."""
        return self.error(
            f"{listed(titles)} could each be {what}.",
            Advice("Choose, as in ", Option("column", titles[0], role), "."),
            code="ambiguous",
            subjects=titles,
            questions=[self.which_column(role, titles)],
        )

    def missing(self, role: str, what: str) -> InputError:
        """The error for a role that is needed and not found."""
        questions = [self.which_column(role, self.sheet.titles)] if self.sheet.titles else []
        if name := self.options.columns.get(role):
            return self.no_such_column(name, Option("column", name, role), questions)
        advice = Advice("Name it with ", Option("column", key=role, blank="NAME"), ".")
        why = f"no column of {what} was found. {its_columns(self.sheet)}"
        return self.error(why, advice, code="missing_input", questions=questions)

    def no_such_column(self, name: str, option: Option, questions: Sequence[Question] = ()) -> InputError:
        """The error for an option that names a column which the sheet does not have."""
        why = f'{self.name}: there is no column "{name}". {its_columns(self.sheet)}'
        advice = Advice("Check ", option, ".")
        return InputError(why, advice, code="bad_option", file=self.file, column=name, questions=questions)
