"""Whether the day or the month comes first, settled from all of a table's dates at once."""

import polars as pl

from heatprint.core.wording import Advice, Option
from heatprint.readers.parsing.columns import Columns
from heatprint.readers.parsing.dates import Order, assemble

_CLEARLY_WORSE = 5  # Swapping day and month turns even steps into runs with leaps of 20 steps or more between them.
_USUAL = 0.6  # The quantile of the usual step. Up to half may be the one day from a bill's end to the next start.
_REWRITTEN = "A spreadsheet may have rewritten some of the dates. Export the file again."


def settle(parts: pl.DataFrame, stated: Order | None, sheet: Columns, title: str, *, within_days: bool) -> pl.Series:
    """The times of a column's `split` texts, in the one order that fits them all.

    `stated` decides what they leave open. `within_days` says that another column has many times of day, so that
    the dates are not a month apart.
    """
    open_ = parts.select(pl.col("month").is_null() & (pl.col("a") < 100) & pl.col("c").is_not_null()).to_series()
    if not open_.any():
        return assemble(parts, "dmy")
    orders: tuple[Order, ...] = ("dmy", "mdy", "ymd")
    readings = {order: assemble(parts, order) for order in orders}
    dmy, mdy = readings["dmy"], readings["mdy"]
    only_dmy, only_mdy = (parts["text"].filter(x.is_not_null() & y.is_null()) for x, y in ((dmy, mdy), (mdy, dmy)))
    most = max(times.count() for times in readings.values())
    if len(only_dmy) and len(only_mdy) and readings["ymd"].count() < most:
        raise sheet.error(f"{only_dmy[0]} has the day first, but {only_mdy[0]} the month. {_REWRITTEN}", column=title)
    readings = {order: times for order, times in readings.items() if times.count() == most}
    # Another batch's rows of the file may rule out an order that these allow.
    possible = [each for each in orders if not sheet.anywhere(f"has dates that are not {each}", each not in readings)]
    if not possible:
        raise sheet.error(f"some dates have the day first, and others the month. {_REWRITTEN}", column=title)
    readings = {order: readings[order] for order in possible}
    if stated in readings:
        return readings[stated]
    # A year of two digits comes first only if that alone keeps the dates together.
    if (ymd := readings.pop("ymd", None)) is not None and all(
        _span(ymd) * _CLEARLY_WORSE < _span(times) for times in readings.values()
    ):
        return ymd
    if len(readings) == 1 or dmy.equals(mdy):
        return next(iter(readings.values()))
    measure = _span if within_days else _unevenness
    pairs = {"dmy": (dmy, mdy), "mdy": (mdy, dmy)}
    better = [
        best
        for order, (best, other) in pairs.items()
        if sheet.anywhere(f"is more even as {order}", measure(best) * _CLEARLY_WORSE < measure(other))
    ]
    if len(better) == 1:
        return better[0]
    text, as_dmy, as_mdy = pl.DataFrame({"text": parts["text"], "d": dmy, "m": mdy}).filter(dmy != mdy).row(0)
    if text.count(".") >= 2:  # No country that writes 02.01.2024 puts the month first.
        return dmy
    month_first, day_first = Option("date_order", "mdy"), Option("date_order", "dmy")
    refusal = sheet.error(
        f"{text} could be {as_mdy.day} {as_mdy:%B} or {as_dmy.day} {as_dmy:%B}.",
        Advice("Add ", month_first, " or ", day_first, "."),
        code="ambiguous",
        column=title,
        questions=[sheet.question(day_first, month_first, column=title)],
    )
    sheet.doubt(refusal)
    return dmy


def _steps(times: pl.Series) -> pl.Series:
    return times.drop_nulls().unique().sort().diff().drop_nulls()


def _span(times: pl.Series) -> float:
    return float(_steps(times).dt.total_seconds().sum())


def _unevenness(times: pl.Series) -> float:
    """The longest step over the usual one."""
    steps = _steps(times).dt.total_milliseconds()
    if len(steps) < 3:
        return 1.0
    return float(steps.to_frame().select(pl.first().max() / pl.first().quantile(_USUAL)).item())
