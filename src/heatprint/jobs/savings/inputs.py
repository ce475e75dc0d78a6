"""The options of `savings` as users write them, such as `[METER@]PERIOD[=AMOUNT][:REASON]`."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from heatprint.core.columns import END, LABEL, METER, START
from heatprint.core.errors import bad_option
from heatprint.core.periods import Period
from heatprint.core.wording import Option, listed
from heatprint.jobs.savings.steps.adjustments import TRAINING, Adjustment
from heatprint.jobs.savings.steps.project import Claim, Project
from heatprint.meters.prices import MONEY, Rates
from heatprint.readers.parsing.unit_names import unit_named

_PARTS = re.compile(
    r"(?:(?P<meter>.+?)@)??\s*(?P<period>[\d-]+\.\.[\d-]*|\.\.[\d-]+|\d{4}(?:-\d\d){0,2})\s*(?P<rest>[=:].*)?"
)
_THOUSANDS = r"(?<=\d)[,. ](?=\d{3}(?!\d))"  # No sum of money has three decimals.
_AMOUNT = re.compile(r"=\s*([-+]?\d+(?:\.\d+)?)\s*(%|[^/:\d]+?)\s*(/\s*day)?\s*(?::(.*))?")


def exclusions(texts: Sequence[str]) -> pl.DataFrame:
    """As a calendar's table."""
    rows = []
    for text in texts:
        meter, period, rest = _split(text, "exclude", "2024-08-01..2024-08-14:shutdown")
        rows.append((period.first, min(period.last, dt.date.max - dt.timedelta(1)) + dt.timedelta(1), rest[1:], meter))
    return pl.DataFrame(rows, {START: pl.Date, END: pl.Date, LABEL: pl.String, METER: pl.String}, orient="row")


def all_exclusions(written: pl.DataFrame, listed: pl.DataFrame | None) -> pl.DataFrame | None:
    """Those of the option and those of a file, or None if there are none."""
    both = written if listed is None else pl.concat([written, listed], how="diagonal_relaxed")
    return both if both.height else None


def adjustment(text: str, train: Period, reporting: Period) -> Adjustment:
    """An open end of its period is that of the reporting period."""
    example = "2024-06-01..2024-12-31=+120kWh/day:new servers"
    name, _, keyword = text.rpartition("@")
    if keyword.strip().lower() == TRAINING:
        return Adjustment(reporting, 1.0, "training", name.strip() or None, "Steps and drift in the baseline period")
    meter, period, rest = _split(text, "adjust", example)
    parts = _AMOUNT.fullmatch(rest)
    unit = parts and unit_named(parts[2])
    is_share = bool(parts and parts[2] == "%" and not parts[3])
    if not parts or not (is_share or (unit and unit.quantity == "energy")):
        raise bad_option("adjust", f'"{text}" needs an amount such as +5000kWh, -120kWh/day or +8%, as in {example}.')
    always = Period()
    period = Period(
        reporting.first if period.first == always.first else period.first,
        reporting.last if period.last == always.last else period.last,
    )
    if period.first <= train.last:
        why = "it must start after training. Leave training days out with "
        raise bad_option(Option("adjust", str(period)), why, Option("exclude"), ".")
    reason = (parts[4] or "").strip()
    if is_share or not unit:
        return Adjustment(period, float(parts[1]) / 100, "share", meter, reason)
    if not parts[3] and period.last == always.last:
        raise bad_option("adjust", f'"{text}" spreads a total over a period with no end. Give its last day.')
    return Adjustment(period, unit.to_canonical(float(parts[1])), "day" if parts[3] else "total", meter, reason)


def claim(given: str | None) -> Claim | None:
    """From `15%` or `50000kWh/year`."""
    if given is None:
        return None
    parts = re.fullmatch(r"\s*(\d+\.?\d*)\s*(?:%|([^/]+)/\s*(?:year|yr|a))\s*", str(given))
    unit = unit_named(parts[2]) if parts and parts[2] else None
    if not parts or not float(parts[1]) or (parts[2] and not (unit and unit.quantity == "energy")):
        raise bad_option("claimed", f'"{given}" is neither a share, as in 15%, nor energy a year, as in 50000kWh/year.')
    return Claim(unit.to_canonical(float(parts[1])) if unit else float(parts[1]) / 100, is_share=not unit)


def with_money(project: Project, investment: float | str | None, prices: Rates) -> Project:
    """With what it cost, and the one currency that any of the options names."""
    digits = re.sub(_THOUSANDS, "", investment.strip()) if isinstance(investment, str) else str(investment)
    parts = None if investment is None else re.fullmatch(MONEY, digits)
    if investment is not None and not parts:
        raise bad_option("investment", f'"{investment}" is no amount of money. Write it in plain digits, as in 25000.')
    named = project.currency, parts and (parts["before"] or parts["after"]), *(rate.currency for rate in prices.rates)
    if len(currencies := list(dict.fromkeys(filter(None, named)))) > 1:
        raise bad_option("currency", f"the amounts are in {listed(currencies)}. Write them all in one, spelt one way.")
    return replace(project, investment=parts and float(parts["amount"]), currency=next(iter(currencies), None))


def _split(text: str, option: str, example: str) -> tuple[str | None, Period, str]:
    if not (parts := _PARTS.fullmatch(text.strip())):
        raise bad_option(option, f'"{text}" has no period. Write {example}, after METER@ if it is for one meter.')
    return parts["meter"], Period.parse(parts["period"], option), parts["rest"] or ""
