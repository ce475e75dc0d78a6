"""What columns' values show, whatever their titles: that one is no measurement, or that it restates others."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heatprint.core.wording import listed
from heatprint.readers.parsing import numbers
from heatprint.readers.parsing.parser import Parser

Table = NDArray[np.float64]
"""A row for each of some times, and a column for each series."""

# Our own choices:
MOST_SEARCHED = 9  # Among so many columns, every signed sum is tried: 3⁹ / 2 of them.
ROWS = 300  # Those that are looked at.
_FEWEST_VALUES = 4  # The distinct values that each column needs, for an identity to be no accident.
_FEWEST_STATES = 10  # So many rows of 0 and 1 are no small meter's.
_HOLDS = 0.95  # The share of rows in which an identity must hold.
_RELATIVE = 0.005  # How far off it may be, beyond rounding.
_SAME_RISE = 0.05  # How far apart the rises of two counts of one energy may be, as one is often rounded coarsely.
RISES_A_RESTART = 3  # Values that rise so much more often than they fall are a count, perhaps of each day alone.
SMOOTH = 0.01  # A count that runs both ways moves by less than this share of its lowest reading in a step.
_IN_STEP_LEVELS, _IN_STEP_CHANGES = 0.9, 0.8  # The correlation of two columns, and of their changes from row to row.
_CHAINED = 0.8  # The share of rows that open with the last one's reading, which allows for a change of meter.
_LONGEST_DIGITS = 6  # Decimals that rounding is looked for in.
_LARGEST_WHOLE = 1e9  # Whole numbers that are all larger are ids or times.
_CALENDAR_PARTS = ("year", "quarter", "month", "week", "day", "ordinal_day", "weekday", "hour", "minute")


def measurements(parser: Parser, titles: Sequence[str], times: pl.Series) -> list[str]:
    """Of some columns of numbers under unknown titles, those that are not ids, counts of rows or parts of the date."""
    head = parser.cells.head(ROWS).select(pl.col(titles).cast(pl.Float64, strict=False)).to_numpy()
    whole = [title for title, values in zip(titles, head.T, strict=True) if (values % 1 == 0).all()]
    columns = {title: parser.cells[title].cast(pl.Float64, strict=False) for title in whole}
    parts = [getattr(times.dt, part)().cast(pl.Float64) for part in _CALENDAR_PARTS] if whole else []
    others = [title for title, values in columns.items() if _is_label(values, parts)]
    others += [title for title, values in columns.items() if _is_state(parser, values)]
    constant = []
    if len(times) >= _FEWEST_VALUES:
        constant = [title for title, values in columns.items() if values.min() == values.max() != 0]
        constant = [title for title in constant if title not in others] * (len({*others, *constant}) < len(titles))
    if others := [title for title in titles if title in (*others, *constant)]:
        what = f"{listed(others)} not read: such numbers are ids, settings, states or counts, and no use."
        parser.note("not_measurements", "warning" if constant else "info", what, about=others)
    return [title for title in titles if title not in others]


def _is_state(parser: Parser, values: pl.Series) -> bool:
    """Whether a column is only 0 and 1, and has both."""
    has_amounts = parser.anywhere(f"has more than 0 and 1 in {values.name}", not values.is_in([0.0, 1.0]).all())
    return not has_amounts and len(values) >= _FEWEST_STATES and values.drop_nulls().n_unique() == 2


def _is_label(values: pl.Series, parts: Sequence[pl.Series]) -> bool:
    if (values >= _LARGEST_WHOLE).all() and (values.n_unique() <= len(values) / 2 or len(values) < _FEWEST_VALUES):
        return True
    if len(values) < _FEWEST_VALUES or values.n_unique() == 1:
        return False
    return (values.diff() == 1).all() or any((values - part).n_unique() == 1 for part in parts)


def values_of(parser: Parser, titles: Sequence[str], *, in_a_run: bool = False) -> Table:
    """Rows from all through the sheet, or its first ones. What is no number is NaN."""
    cells = parser.cells.select(titles)
    cells = cells.head(ROWS) if in_a_run else cells.gather_every(cells.height // ROWS | 1)
    texts = (column.cast(pl.String) for column in cells)
    table = np.column_stack([numbers.parse(text, numbers.proven_mark(text) or ".")[0].to_numpy() for text in texts])
    return np.where(np.isfinite(table), table, np.nan)


def last_digits(table: Table) -> Table:
    """The size of each column's last digit, where it has been rounded."""
    digit = np.zeros(table.shape[1])
    for decimals in range(_LONGEST_DIGITS, -1, -1):
        digit[~(np.abs(table - table.round(decimals)) > 1e-9).any(axis=0)] = 10.0**-decimals
    return digit


def varies(values: Table) -> bool:
    return len(np.unique(values[np.isfinite(values)])) >= _FEWEST_VALUES


def as_use(table: Table, digits: Table) -> tuple[Table, Table]:
    """The rises of columns that all count one way, and their rounding. Sums of steady counts fit by chance."""
    rises = np.diff(table, axis=0)
    is_counting = len(rises) > _FEWEST_VALUES and not ((rises > 0).any() and (rises < 0).any())
    return (np.abs(rises), 2 * digits) if is_counting else (table, digits)


def signed_sums(table: Table, digits: Table) -> Iterator[NDArray[np.int64]]:
    """The signs (−1, 0 or 1) under which columns add up to nothing in nearly every row, the fewest columns first.

    Among many columns, only the largest is tried against the sum of all others.
    """
    width, varied = table.shape[1], np.array([varies(column) for column in table.T])
    table = table[np.isfinite(table).any(axis=1)]
    is_empty, table = np.isnan(table), np.nan_to_num(table)
    if width > MOST_SEARCHED:
        signs = np.where(np.arange(width) == table.sum(axis=0).argmax(), -1, 1)[None]
    else:
        signs = np.array(list(product((-1, 0, 1), repeat=width)))[3**width // 2 + 1 :]
        signs = signs[(signs[:, ~table.any(axis=0)] == 0).all(axis=1) & (np.abs(signs) @ varied >= 2)]
    size, rounding = np.abs(table) @ np.abs(signs).T, np.abs(signs) @ digits / 2
    is_copy = np.abs(signs).sum(axis=1) == 2  # Like meters may be near each other, but they are never the same.
    slack = np.where(is_copy, 1e-9 * size + rounding * (np.ptp(digits) > 0), _RELATIVE / 2 * size + rounding)
    fits = np.abs(table @ signs.T) <= slack
    # An empty cell may stand for zero, or for a column that begins later. Either way it disproves nothing.
    telling = (size > 4 * slack) & (fits | (is_empty @ np.abs(signs).T == 0))
    holds = (fits & telling).sum(axis=0) >= _HOLDS * telling.sum(axis=0)
    holds &= telling.sum(axis=0) >= max(_FEWEST_VALUES, len(table) / 10)
    for place in sorted(np.flatnonzero(holds), key=lambda place: np.abs(signs[place]).sum()):
        # A column that is lost in the slack takes no part.
        parts = (np.abs(table[:, signs[place] != 0]) > 2 * slack[:, place, None]).any(axis=0)
        if width > MOST_SEARCHED or parts.all():
            yield signs[place]


def counters(run: Table) -> set[int]:
    """The columns whose rise from row to row is another column, times some multiplier: readings beside their use."""
    found = set()
    for counter, use in permutations(range(run.shape[1]), 2):
        rise = np.diff(run[:, counter])
        is_one_way = max((rise >= 0).sum(), (rise <= 0).sum()) >= _HOLDS * np.isfinite(rise).sum()
        if is_one_way and any(in_proportion(np.abs(rise), each) for each in (run[1:, use], run[:-1, use])):
            found.add(counter)
        if _is_sum_to_date(run[:, counter], run[:, use]):
            found.add(counter)
    return found


def _is_sum_to_date(count: Table, use: Table) -> bool:
    """Whether a column adds up another row by row, and at times starts again from it."""
    adds, starts = np.isclose(np.diff(count), use[1:]), np.isclose(count[1:], use[1:])
    fits, is_used = adds | starts, use[1:] > 0
    is_telling = is_used.any() and (adds & ~starts).sum() >= _FEWEST_STATES
    return bool(is_telling and min(fits.mean(), fits[is_used].mean()) >= _HOLDS)


def opening_and_closing(run: Table) -> tuple[int, int] | None:
    """Two columns of which the first has the reading that the second had one row earlier, or later."""
    for opening, closing in permutations(range(run.shape[1]), 2):
        first, second = run[:, opening], run[:, closing]
        is_lower = varies(first) and (first <= second).all() and (first < second).any()
        if is_lower and max(np.mean(first[1:] == second[:-1]), np.mean(first[:-1] == second[1:])) >= _CHAINED:
            return opening, closing
    return None


def restarting_copies(run: Table) -> set[int]:
    """The columns that rise by as much as a count does but start again, as "Yield today" beside "Total yield"."""
    changes = np.nan_to_num(np.diff(run, axis=0))
    changes = changes if (changes > 0).sum() >= (changes < 0).sum() else -changes  # The latest row may be first.
    rises, falls, risen = (changes > 0).sum(axis=0), (changes < 0).sum(axis=0), changes.clip(0).sum(axis=0)
    is_count = (rises >= _FEWEST_VALUES) & (rises > RISES_A_RESTART * falls)
    lowest = np.where(np.isfinite(run), run, np.inf).min(axis=0)
    return {
        copy
        for copy, count in permutations(np.flatnonzero(is_count).tolist(), 2)
        if not falls[count] and (falls[copy] or lowest[copy] == 0) and lowest[count] > risen[count]
        if abs(risen[copy] - risen[count]) <= _SAME_RISE * risen[count]
    }


def in_step(pair: Table) -> bool:
    """Whether two columns rise and fall together, as two inverters under one sky do. Counts always would."""
    pair = pair[np.isfinite(pair).all(axis=1)]
    changes = np.diff(pair, axis=0).T
    if len(pair) < _FEWEST_STATES or not all(varies(each) and each.min() < 0 < each.max() for each in changes):
        return False
    levels, moves = (np.corrcoef(first, second).min() for first, second in (pair.T, changes))
    return bool(levels > _IN_STEP_LEVELS and moves > _IN_STEP_CHANGES)


def in_proportion(first: Table, second: Table) -> bool:
    """Whether one series is the other times a constant, but for rounding."""
    pair = np.column_stack([first, second])
    pair = pair[np.isfinite(pair).all(axis=1) & pair.any(axis=1)]
    if not (varies(pair[:, 0]) and varies(pair[:, 1]) and pair[:, 1].any()):
        return False
    (first, second), digits = pair.T, last_digits(pair)
    factor = np.median(first[second != 0] / second[second != 0])
    slack = _RELATIVE * np.abs(first) + digits[0] + abs(factor) * digits[1] / 2
    is_telling = np.ptp(first) > 10 * np.median(slack)
    return bool(is_telling and np.mean(np.abs(first - factor * second) <= slack) >= _HOLDS)
