"""What the user, and a site's other meters, say of readings of zero that a meter's own habits leave in doubt."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from polars import col

from heatprint.core.columns import FLOW, FUEL, LEAVING, METER, SITE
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
_TAKEN_OVER, _BEYOND_DRIFT = 0.1, 0.15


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

    def of(self, fleet: Fleet, roster: pl.DataFrame) -> tuple[Flags, Flags]:
        """The spans of zero that are said to be real, and those said to be missing."""
        real, missing = np.zeros((2, len(fleet.start)), np.bool_)
        for name, period, is_real in self.answers:
            is_named = roster.select(((col(METER) == name) | (col(SITE) == name)).fill_null(False) | (not name))
            start, (first, stop) = fleet.span_day(), period.day_numbers
            spans = fleet.by_span(is_named.to_series().to_numpy()) & (start + fleet.length > first) & (start < stop)
            spans &= fleet.energy == 0
            real[spans], missing[spans] = is_real, not is_real
        return real, missing


def fuel_kinds(roster: pl.DataFrame) -> Integers:
    """Whether each meter's fuel is one that may serve the heating alone."""
    is_other = col(FUEL).is_in(_NEVER_FOR_HEAT_ALONE) | col(FLOW).is_in((*LEAVING, "net"))
    kind = pl.when(is_other).then(NOT_BURNT).when(col(FUEL).is_null()).then(UNKNOWN_FUEL).otherwise(BURNT)
    return roster.select(kind.cast(pl.Int64)).to_series().to_numpy().copy()


def explained_by_site(fleet: Fleet, roster: pl.DataFrame, predicted: Floats, zeros: Flags) -> Flags:
    """Those of some `zeros` for which the site's other meters made up, as when a heat pump replaces a boiler.

    Energy that leaves is negative in `fleet`. A day on which a site exports also explains that it bought none.
    """
    found, sites = np.zeros_like(zeros), roster[SITE]
    if not zeros.any():
        return found
    start, gain = fleet.span_day(), fleet.energy - predicted
    for meter in np.unique(np.searchsorted(fleet.span_offsets, np.flatnonzero(zeros), side="right") - 1).tolist():
        if sites[meter] is None:
            continue
        own = fleet.span_offsets[meter] + np.flatnonzero(zeros[slice(*fleet.span_offsets[meter : meter + 2])])
        others = np.setdiff1d((sites == sites[meter]).arg_true().to_numpy(), meter)
        spans = ranges(fleet.span_offsets[others], np.diff(fleet.span_offsets)[others])
        middle = start[spans] + fleet.length[spans] // 2
        spans = spans[np.isin(middle, ranges(start[own], fleet.length[own])) & np.isfinite(gain[spans])]
        lost = predicted[own].sum()
        least = max(_TAKEN_OVER * abs(lost), _BEYOND_DRIFT * np.abs(predicted[spans]).sum())
        found[own] = np.sign(lost) * gain[spans].sum() > least
        if lost > 0 and roster[FUEL][meter] in (None, "electricity"):
            found[own] |= np.isin(start[own], start[spans][fleet.energy[spans] < 0])
    return found
