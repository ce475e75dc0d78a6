"""Public holidays and a site's own calendar, as closed days and indicators."""

import re

import numpy as np
import polars as pl
lazy from holidays import country_holidays, list_supported_countries

from heatprint.core.columns import END, LABEL, METER, SITE, START
from heatprint.core.errors import bad_option
from heatprint.core.periods import day_number
from heatprint.meters.timeline import day_numbers
from heatprint.models.compiled import Flags
from heatprint.models.days import Grid
from heatprint.models.layout import EPOCH_WEEKDAY, ranges

HOLIDAY, CLOSED = "public holiday", "closed"
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
"""Kinds of day of a contract's equation. No calendar's label becomes one, as those lose their capitals."""
# Periods whose labels differ only in a season or a year must share one effect, or none could be predicted.
_KINDS = (
    (re.compile(r"\b(clos(ed|ures?|ing)|shut ?downs?|shut|bank holidays?|public holidays?|inset)\b"), CLOSED),
    (re.compile(r"\b(half ?terms?|holidays?|vacations?|breaks?|recess|(non|out of) term)\b"), "break"),
    (re.compile(r"\b(terms?|semesters?|trimesters?)\b"), "term"),
)


def kind_of(label: str | None) -> str:
    """What a calendar's label is modelled as: `closed`, `break`, `term`, or its own words without numbers."""
    words = " ".join(re.findall(r"[^\W\d_]+", (label or CLOSED).lower()))
    return next((kind for pattern, kind in _KINDS if pattern.search(words)), words or "marked")


def kinds_in(calendar: pl.DataFrame | None, holidays: str | None) -> tuple[str, ...]:
    labels = [] if calendar is None else calendar[LABEL].unique().to_list()
    return (*([HOLIDAY] if holidays else []), *sorted({kind_of(label) for label in labels}))


def marked_days(
    kind: str, calendar: pl.DataFrame | None, holidays: str | None, roster: pl.DataFrame, grid: Grid
) -> Flags:
    """Which of the meters' days are of a kind."""
    if kind == HOLIDAY and holidays:
        days = day_numbers(grid)
        return np.isin(days, _public_holidays(holidays, days))
    if kind in WEEKDAYS:
        return np.asarray((day_numbers(grid) + EPOCH_WEEKDAY) % len(WEEKDAYS) == WEEKDAYS.index(kind))
    if calendar is None:
        return np.zeros(grid.offsets[-1], np.bool_)
    of_kind = pl.Series([kind_of(label) == kind for label in calendar[LABEL]], dtype=pl.Boolean)
    return days_in(calendar.filter(of_kind), roster, grid)


def days_in(periods: pl.DataFrame, roster: pl.DataFrame, grid: Grid) -> Flags:
    """Which of the meters' days lie in some periods. A period is for the meter or site that it names, or for all."""
    marks = np.zeros(grid.offsets[-1], np.bool_)
    periods = periods.select(START, END, key=pl.col(METER) if METER in periods.columns else pl.lit(None, pl.String))
    meters = roster.select(METER, SITE).with_row_index()
    applying = pl.concat(
        pairs.select("index", pl.col(START, END).to_physical())
        for pairs in (
            periods.filter(pl.col("key").is_null()).join(meters, how="cross"),
            periods.join(meters, left_on="key", right_on=METER),
            periods.join(meters, left_on="key", right_on=SITE),
        )
    )
    meter = applying["index"].to_numpy()
    start, end = (
        np.clip(applying[name].to_numpy() - grid.first_day[meter], 0, np.diff(grid.offsets)[meter])
        for name in (START, END)
    )
    marks[ranges(grid.offsets[meter] + start, end - start)] = True
    return marks


def _public_holidays(region: str, days: np.ndarray) -> list[int]:
    country, _, part = (each.strip() for each in region.partition("-"))
    country = country.upper()
    years = np.array([days.min(), days.max()] if len(days) else [0, 0], "datetime64[D]").astype("datetime64[Y]")
    first, last = years.astype(int) + 1970
    try:
        # The package minds letter case, and has codes such as BY beside names such as Augsburg and Bayern.
        nation = country_holidays(country)
        spelling = {name.casefold(): name for name in (*nation.subdivisions_aliases, *nation.subdivisions)}
        part = spelling.get(part.casefold(), part)
        found = country_holidays(country, subdiv=part or None, years=range(first, last + 1))
    except NotImplementedError:
        parts = list_supported_countries().get(country)
        advice = (
            f"The regions of {country} are {', '.join(parts) or 'not listed; leave the region out'}."
            if parts is not None
            else "Give a country's two-letter code, and a region if you like, as in US or GB-ENG."
        )
        raise bad_option("holidays", f'"{region}" is not known. {advice}') from None
    return [day_number(day) for day in found]
