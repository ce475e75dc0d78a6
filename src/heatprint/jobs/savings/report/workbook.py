"""A change-point saving as a workbook whose formulas lead from each day's weather to the total.

Each formula also carries its value, for programs that read a workbook without calculating it.
"""

from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter.utility import xl_col_to_name

from heatprint.core.columns import CARBON, ENERGY, METER, OUTDOOR, PRICE, with_interval
from heatprint.jobs.savings.steps.comparison import FACTOR
from heatprint.jobs.savings.steps.equation import Term, driver_title
from heatprint.jobs.savings.steps.estimates import COST, EMISSIONS, SAVINGS
from heatprint.jobs.savings.steps.ledger import ADJUSTMENT, MODELLED, PREDICTED
from heatprint.jobs.savings.steps.portfolio import Portfolio
from heatprint.meters.calendar import WEEKDAYS
from heatprint.reports.tables import add_sheet, workbook

_FIRST_ROW = 2  # Below the header, as a spreadsheet counts.
_EQUATION = {
    METER: pl.String,
    "term": pl.String,
    **dict.fromkeys(("coefficient", "origin", "standard_error", "t_statistic"), pl.Float64),
}
_FACTORS = {
    "constant": "",
    "temperature": "*{temperature}",
    "heating": "*MAX({origin}-{temperature},0)",
    "cooling": "*MAX({temperature}-{origin},0)",
    "driver": "*({driver}-{origin})",
}


class _Sheet:
    """A table on a worksheet, whose cells can be named and turned into formulas."""

    def __init__(self, book: Any, name: str, table: pl.DataFrame) -> None:
        self._name, self._table, self._sheet = name, table, add_sheet(book, table, name)
        self._columns = {title: index for index, title in enumerate(table.columns)}

    def cell(self, title: str, row: int) -> str:
        return f"{xl_col_to_name(self._columns[title])}{row + _FIRST_ROW}"

    def fixed(self, title: str, row: int) -> str:
        """The cell, as another sheet names it."""
        return f"{self._name}!${xl_col_to_name(self._columns[title])}${row + _FIRST_ROW}"

    def total(self, title: str, rows: range) -> str:
        return f"SUM({self._name}!{self.cell(title, rows[0])}:{self.cell(title, rows[-1])})"

    def formula(self, title: str, row: int, pattern: str, *operands: str) -> None:
        """`operands` are the columns whose cells of the same row fill the pattern's braces."""
        if (value := self._table.item(row, title)) is not None:
            formula = pattern.format(*(self.cell(name, row) for name in operands))
            self._sheet.write_formula(row + 1, self._columns[title], f"={formula}", None, value)


def write_workbook(portfolio: Portfolio, path: Path) -> None:
    """Three sheets: Savings has the result table, Equation the coefficients, and Days every counted day."""
    table = portfolio.table().sort(METER).collect()
    equations, inputs = (portfolio.parts.collect(name, METER) for name in ("equations", "days"))
    inputs = inputs.drop((driver_title(day) for day in WEEKDAYS if day not in equations["name"]), strict=False)
    terms = [Term(*row) for row in equations.drop(METER).rows()]
    coefficients = [
        (meter, term.name, term.coefficient, term.origin, term.error, term.t_statistic)
        for meter, term in zip(equations[METER], terms, strict=True)
    ]
    with workbook(path, inputs.height) as book:
        savings = _Sheet(book, "Savings", table)
        equation = _Sheet(book, "Equation", pl.DataFrame(coefficients, _EQUATION, orient="row"))
        days = _Sheet(book, "Days", inputs)
        for row in range(len(coefficients)):
            equation.formula("t_statistic", row, "{}/{}", "coefficient", "standard_error")
        for index, meter in enumerate(table[METER]):
            own = {at: terms[at] for at in _rows_of(equations, meter)}
            if rows := _rows_of(inputs, meter):
                for row in rows:
                    _day_formulas(days, row, equation, own)
                _total_formulas(savings, index, days, rows)


def _rows_of(table: pl.DataFrame, meter: str) -> range:
    return range(table[METER].search_sorted(meter), table[METER].search_sorted(meter, side="right"))


def _day_formulas(days: _Sheet, row: int, equation: _Sheet, terms: dict[int, Term]) -> None:
    parts = (
        equation.fixed("coefficient", at)
        + _FACTORS[term.kind].format(
            origin=equation.fixed("origin", at),
            temperature=days.cell(OUTDOOR, row),
            driver=term.kind == "driver" and days.cell(driver_title(term.name), row),
        )
        for at, term in terms.items()
    )
    days.formula(MODELLED, row, "+".join(parts) or "0")
    days.formula(PREDICTED, row, "{}*{}+{}", MODELLED, FACTOR, ADJUSTMENT)


def _total_formulas(savings: _Sheet, row: int, days: _Sheet, rows: range) -> None:
    for name in (MODELLED, ADJUSTMENT, PREDICTED, ENERGY):
        savings.formula(name, row, days.total(name, rows))
    savings.formula(SAVINGS, row, "{}-{}", PREDICTED, ENERGY)
    savings.formula("savings_fraction", row, "{}/{}", SAVINGS, PREDICTED)
    for name, factor in ((COST, PRICE), (EMISSIONS, CARBON)):
        for bound, saved in zip(with_interval(name), with_interval(SAVINGS), strict=True):
            savings.formula(bound, row, "{}*{}", saved, factor)
