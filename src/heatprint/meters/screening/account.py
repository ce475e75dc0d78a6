"""Where each meter's energy went: what its file holds is what was used, plus what was set aside for some reason."""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np
import polars as pl
import polars.selectors as cs
from polars import col

from heatprint.core.columns import ENERGY, METER
from heatprint.meters.screening.keep import Keep
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.days import DAY
from heatprint.models.layout import Fleet, sum_by_meter

ABSURD, WRONG_SCALE, SCALE_CHANGE, STRAY_DATES = "absurd_readings", "wrong_scale", "scale_change", "stray_dates"
CATCH_UP, DOUBTFUL = "catch_up", "doubtful_change"
UNSURE, NOT_KEPT, OFFSETTING = "doubtful_readings", "not_kept", "offsetting_bills"
NOT_AUDITED = "not_audited"
REASONS: Final = {
    ABSURD: "absurd readings",
    WRONG_SCALE: "at a wrong scale",
    SCALE_CHANGE: "at two scales, of which either may be right",
    UNSURE: "far from the usual, and as likely real as wrong",
    NOT_KEPT: "named as wrong",
    OFFSETTING: "bills whose errors cancel",
    STRAY_DATES: "dated far from the rest",
    CATCH_UP: "real, but read late or early",
    "negatives": "negative readings",
    "repeats": "repeats",
    "conflicts": "different values for one time",
    "overlaps": "bills that overlap",
    "misdated": "dates that look mistyped",
    "partial_days": "days only partly measured",
    "net_left_out": "meters that restate others",
    "excluded": "excluded periods",
    "without_inputs": "without weather or a driver",
    "outliers": "beyond two standard deviations",
    "no_model": "meters without a model",
    "outside_periods": "outside the periods",
    NOT_AUDITED: "other fuels or flows, estimates, part days, or over three years old",
}
"""Why energy is set aside, by code and in words."""

TOTALS, SET_ASIDE, MARKS, JUMPS = "account", "set aside", "marks", "jumps"
IN_FILE, USED, ASIDE = "file_kwh", "used_kwh", "set_aside_kwh"
IS_CHOICE = "is_choice"
Screened = Mapping[str, pl.DataFrame]
"""The four tables of a closed account."""

_MOMENT = pl.Datetime("ms")
_MARK: dict[str, Any] = {
    METER: pl.String,
    "reason": pl.String,
    "first": pl.Int64,
    "last": pl.Int64,
    "readings": pl.Int64,
    "kwh": pl.Float64,
    "factor": pl.Float64,  # Times the meter's high use, or for a scale that of like days.
    ASIDE: pl.Float64,  # Null if the readings stay in use. In a store, only what this run's files hold of `kwh`.
    IS_CHOICE: pl.Boolean,  # Whether the job would have an answer if the user kept them.
}
_DATES = np.array(["0001-01-01", "9999-12-31"], "datetime64[ms]").astype(np.int64)


def energy_by_meter(energy: Floats, offsets: Integers) -> Floats:
    return sum_by_meter(np.where(np.isnan(energy), 0.0, energy), offsets)


class Account:
    """One batch's. Rows are set aside first; what is `left` is then laid on spans, which may be set aside in turn."""

    def __init__(self, roster: pl.DataFrame, keep: Keep) -> None:
        self.roster, self.keep = roster, keep
        self.in_file = np.zeros(roster.height)
        self.left, self._offsets = np.empty(0), np.zeros(roster.height + 1, np.int64)
        self._days = np.zeros((2, roster.height), np.int64)
        self._aside: dict[str, Floats] = {}
        self._marks: list[tuple[Any, ...]] = []
        self._jumps = np.empty((2, 0), np.int64)

    def kept(self, meter: int, start: np.ndarray, stop: np.ndarray) -> Flags:
        return self.keep.covers(self.roster, meter, start, stop)

    def add(self, reason: str, energy: Floats) -> None:
        """Set aside so much of each meter's rows."""
        self._aside[reason] = self._aside.get(reason, 0) + energy

    def mark(
        self,
        reason: str,
        meter: int,
        times: Integers,
        energy: Floats,
        factor: float | None,
        aside: float | None,
        *,
        is_choice: bool = True,
    ) -> None:
        """Name some readings, which lie from the first of some times to the last. [ms since 1970]"""
        first, last = np.clip([times.min(), times.max()], *_DATES).tolist()
        name = self.roster[METER][int(meter)]
        self._marks.append((name, reason, first, last, len(energy), float(np.nansum(energy)), factor, aside, is_choice))

    def lay_on(self, fleet: Fleet, energy: Floats) -> None:
        """Go on by span, each of which holds so much of the file's energy."""
        self.left, self._offsets = energy, fleet.span_offsets
        self._days = np.array([fleet.first_day, fleet.first_day + np.diff(fleet.day_offsets)])

    def set_aside(self, reason: str, spans: Flags) -> None:
        """What is left of some spans."""
        if len(rows := np.flatnonzero(spans)):
            self.add(reason, sum_by_meter(self.left[rows], np.searchsorted(rows, self._offsets)))
            self.left[rows] = 0

    def note_jumps(self, fleet: Fleet, spans: Integers) -> None:
        meters = np.searchsorted(fleet.span_offsets, spans, side="right") - 1
        self._jumps = np.array([meters, fleet.first_day[meters] + fleet.start[spans]])

    def close(self) -> Screened:
        """All that is left was used."""
        ids, zeros = self.roster[METER], np.zeros(self.roster.height)
        marks = pl.DataFrame(self._marks, _MARK, orient="row").with_columns(col("first", "last").cast(_MOMENT))
        named = marks.filter(col(ASIDE).is_not_null()).drop("kwh", "factor", IS_CHOICE).rename({ASIDE: "kwh"})
        unnamed = [
            pl.DataFrame({METER: ids.gather(meters), "reason": reason, "kwh": energy[meters]})
            for reason, energy in self._aside.items()
            if len(meters := np.flatnonzero(energy))
        ]
        aside = sum(self._aside.values(), zeros.copy())
        if named.height:
            np.add.at(aside, ids.search_sorted(named[METER]).to_numpy(), named["kwh"].to_numpy())
        totals = {METER: ids, IN_FILE: self.in_file, USED: sum_by_meter(self.left, self._offsets), ASIDE: aside}
        return {
            TOTALS: pl.DataFrame(totals | {"first_day": self._days[0], "stop_day": self._days[1]}),
            SET_ASIDE: pl.concat([named, *unnamed], how="diagonal").sort(METER, "reason", "first"),
            MARKS: marks.sort(METER, "reason", "first"),
            JUMPS: pl.DataFrame({METER: ids.gather(self._jumps[0]), "day": self._jumps[1]}),
        }


def by_meter(screened: Screened) -> pl.DataFrame:
    """The columns of a result's table."""
    return screened[TOTALS].select(IN_FILE, USED, ASIDE)


def with_codes(codes: pl.Expr, screened: Screened) -> pl.Expr:
    """The codes of each meter's findings, and those of its marks."""
    if screened[MARKS].is_empty():
        return codes
    own = screened[MARKS].group_by(METER).agg(col("reason").unique().sort().str.join(" "))
    return (codes + " " + col(METER).replace_strict(own[METER], own["reason"], default="")).str.strip_chars()


def joined(*accounts: Screened) -> Screened:
    return {name: pl.concat(each[name] for each in accounts) for name in (TOTALS, SET_ASIDE, MARKS, JUMPS)}


def with_meters_left_out(screened: Screened, ids: pl.Series, reason: str) -> Screened:
    """An account, with all the energy of some of its meters set aside."""
    if ids.is_empty():
        return screened
    is_left_out = col(METER).is_in(ids.implode())
    account = Account(lacking := screened[TOTALS].filter(is_left_out), Keep())
    account.in_file = lacking[IN_FILE].to_numpy()
    account.add(reason, account.in_file)
    return joined({name: table.filter(~is_left_out) for name, table in screened.items()}, account.close())


def with_signs_of(screened: Screened, readings: pl.DataFrame) -> Screened:
    """An account in which export was negative use, with each meter's energy signed as some readings have it."""
    given = readings.group_by(METER).agg(col(ENERGY).sum())
    turned = screened[TOTALS].join(given, on=METER).filter(col(IN_FILE) * col(ENERGY) < 0)[METER]
    sign = pl.when(col(METER).is_in(turned.implode())).then(-1.0).otherwise(1.0)
    energies = cs.by_name(IN_FILE, USED, ASIDE, "kwh", require_all=False)
    return {name: table.with_columns(energies.as_expr() * sign) for name, table in screened.items()}


def as_times(days: Integers) -> Integers:
    return days.astype(np.int64) * DAY
