"""What the user, and a site's other meters, say of readings of zero that a meter's own habits leave in doubt."""

import datetime as dt
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs
from polars import col

from heatprint.core.columns import END, FLOW, FUEL, LEAVING, METER, SITE, START
from heatprint.core.errors import bad_option
from heatprint.core.options import Names, as_names
from heatprint.core.periods import Period
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.layout import Fleet, ranges
from heatprint.models.zeros import BURNT, NOT_BURNT, UNKNOWN_FUEL

REAL, MISSING = "real", "missing"
_NEVER_FOR_HEAT_ALONE = ("electricity", "cooling")
# The other meters must gain this part of what a meter lost: a heat pump with a COP of 5 would gain a sixth. The gain
# must also be this part of their own expected use, by which they may drift unaided. These are our own choices.
_TAKEN_OVER, BEYOND_DRIFT = 0.1, 0.15


@dataclass(frozen=True)
class ZeroAnswers:
    answers: tuple[tuple[str, Period, bool], ...] = ()
    """Each meter or site, which is empty for all, a period, and whether its zeros are real. The narrowest come last."""

    @classmethod
    def parse(cls, texts: Names) -> Self:
        """From `[METER@][PERIOD=]real`, or `missing`."""
        answers = []
        for text in as_names(texts):
            name, _, rest = str(text).rpartition("@")
            when, _, answer = rest.strip().lower().rpartition("=")
            if answer.strip() not in (REAL, MISSING):
                raise bad_option("zeros", f'"{text}" must end in real or missing, as in gas@2024-06..2024-08=real.')
            answers.append((name.strip(), Period.parse(when or "..", "zeros"), answer.strip() == REAL))
        return cls(tuple(sorted(answers, key=lambda each: (bool(each[0]), each[1].first - each[1].last))))

    def speak_of(self, meter: str, last_reading: dt.date) -> bool:
        """Whether any is for the time after a meter's last reading."""
        return any(name == meter and period.first > last_reading for name, period, _ in self.answers)

    def with_blank_bills(self, bills: pl.DataFrame) -> pl.DataFrame:
        """With one for each month of a period after a meter's last bill, in which it is said to have used nothing."""
        more = [bills]
        for name, period, is_real in self.answers:
            last = bills.filter(col(METER) == name).sort(END).tail(1)
            if is_real and period.last < dt.date.max and (last[END].cast(pl.Date) <= period.first).any():
                edges = pl.date_range(period.first, stop := period.last + dt.timedelta(1), "1d", eager=True)
                edges = edges.filter((edges.dt.day() == 1) | edges.is_in([period.first, stop]))
                months = pl.DataFrame({START: edges[:-1], END: edges[1:]}).cast(bills.schema[START])
                more.append(last.select(cs.string()).join(months, how="cross"))
        return pl.concat(more, how="diagonal")

    def of(self, fleet: Fleet, roster: pl.DataFrame) -> tuple[Flags, Flags]:
        """The spans of zero that are said to be real, and those said to be missing.

        A real period in which the meter that it names has no reading at all is all zeros, as when it was taken out.
        """
        real, missing = np.zeros((2, len(fleet.start)), np.bool_)
        for name, period, is_real in self.answers:
            is_named = roster.select(((col(METER) == name) | (col(SITE) == name)).fill_null(False) | (not name))
            start, (first, stop) = fleet.span_day(), period.day_numbers
            spans = fleet.by_span(is_named.to_series().to_numpy()) & (start + fleet.length > first) & (start < stop)
            has_ended = name in roster[METER] and not np.isfinite(fleet.energy[spans]).any()
            spans &= (fleet.energy == 0) | (is_real and has_ended)
            real[spans], missing[spans] = is_real, not is_real
        return real, missing


def fuel_kinds(roster: pl.DataFrame) -> Integers:
    """Whether each meter's fuel is one that may serve the heating alone."""
    is_other = col(FUEL).is_in(_NEVER_FOR_HEAT_ALONE) | col(FLOW).is_in((*LEAVING, "net"))
    kind = pl.when(is_other).then(NOT_BURNT).when(col(FUEL).is_null()).then(UNKNOWN_FUEL).otherwise(BURNT)
    return roster.select(kind.cast(pl.Int64)).to_series().to_numpy().copy()


def explained_by_site(fleet: Fleet, roster: pl.DataFrame, predicted: Floats, zeros: Flags, later: Flags) -> Flags:
    """Those of some `later` `zeros` for which the site's other meters made up, as when a heat pump replaces a boiler.

    Their gain is counted from what they gained while the meter still had use. Energy that leaves is negative.
    """
    found, sites, zeros = np.zeros_like(zeros), roster[SITE], zeros & later
    if not zeros.any():
        return found
    start, gain = fleet.span_day(), fleet.energy - predicted
    middle = start + fleet.length // 2
    for meter in np.unique(np.searchsorted(fleet.span_offsets, np.flatnonzero(zeros), side="right") - 1).tolist():
        if sites[meter] is None:
            continue
        all_own = np.arange(*fleet.span_offsets[meter : meter + 2])
        own, in_use = all_own[zeros[all_own]], all_own[later[all_own] & (np.abs(fleet.energy[all_own]) > 0)]
        others = np.setdiff1d((sites == sites[meter]).arg_true().to_numpy(), meter)
        spans = ranges(fleet.span_offsets[others], np.diff(fleet.span_offsets)[others])
        spans = spans[np.isfinite(gain[spans])]
        during, besides = (
            spans[np.isin(middle[spans], ranges(start[each], fleet.length[each]))] for each in (own, in_use)
        )
        anyway = gain[besides].sum() * fleet.length[during].sum() / max(int(fleet.length[besides].sum()), 1)
        lost = predicted[own].sum()
        least = max(_TAKEN_OVER * abs(lost), BEYOND_DRIFT * np.abs(predicted[during]).sum())
        found[own] = np.sign(lost) * (gain[during].sum() - anyway) > least
    return found
