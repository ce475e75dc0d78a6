"""Screening whole days and bills: absurd ones, those that catch up, runs at another scale, and outliers."""

from collections.abc import Sequence

import numpy as np

from heatprint.core.periods import Period
from heatprint.meters.screening.account import (
    ABSURD,
    CATCH_UP,
    DOUBTFUL,
    NOT_KEPT,
    OFFSETTING,
    SCALE_CHANGE,
    STRAY_DATES,
    UNSURE,
    WRONG_SCALE,
    Account,
    as_times,
)
from heatprint.meters.screening.rows import Silence, episodes
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.layout import FEWEST_BILLS, FEWEST_DAYS, Fleet
from heatprint.models.screening import outliers, peaks, scales, stretches
from heatprint.models.screening.dates import series_to_check, stray_dates
from heatprint.models.screening.jumps import jumps
from heatprint.models.screening.outliers import MAY_BE_REAL
from heatprint.models.screening.scales import ScaleRun

# These are our own choices.
_BEYOND_UNITS = 2500.0  # No two units of one meter differ by more, so the smaller part is wrong.
_SINCE_MENDED = 0.45  # So is a first part of up to this share of training: the latest readings, and most, disagree.
MOVES_ANSWER = 0.02  # An excess of this part of a period's energy is worth a question.
_MOST_RUNS = 8  # Of one meter.


class SpanScreen:
    """Mends a fleet in place. `needed` are the periods that the job's answer rests on, training first."""

    def __init__(self, fleet: Fleet, account: Account, needed: Sequence[Period] = (Period(),)) -> None:
        self.fleet, self._account, self._needed = fleet, account, needed
        self.blanked, self.shared = np.zeros((2, len(fleet.start)), np.bool_)
        """The spans that were set aside, and those whose energy is a share of a catch-up reading."""
        self.unclear = np.zeros(fleet.size, np.bool_)
        """The meters with readings of which only the user can say whether they are real."""

    def run(self, *, marks_gaps: bool) -> None:
        """With `marks_gaps`, every day is a span."""
        fleet = self.fleet
        leaps = np.flatnonzero(jumps(fleet.energy, fleet.span_offsets))
        self._account.note_jumps(fleet, leaps[(fleet.length[leaps] == 1) & (self._account.left[leaps] != 0)])
        for meter in range(fleet.size) if self._account.keep.wrong else ():
            self._set_aside_unwanted(meter)
        # The limits for days are the stricter, so this finds the meters with bills too.
        for meter in peaks.meters_to_check(
            fleet.energy, fleet.length, fleet.span_offsets, peaks.DAYS, marks_gaps=marks_gaps
        ).tolist():
            self._screen_peaks(meter)
        for meter in stretches.meters_to_check(fleet).tolist():
            self._screen_scales(meter)
        peers = fleet._replace(energy=self._peers())
        for meter in outliers.meters_to_check(peers).tolist():
            self._screen_outliers(meter, outliers.outliers_of(peers, meter))
        lone = peaks.lone_peaks(self._peers(), fleet.length, fleet.span_offsets)
        for meter in np.flatnonzero(lone >= 0).tolist():
            if not self._is_kept(meter, span := lone[meter : meter + 1]):
                self._set_aside(ABSURD, meter, span, None)

    def _peers(self) -> Floats:
        """The energy of the spans among which one may be an outlier, or a lone peak."""
        return self.fleet.energy

    def _set_aside_unwanted(self, meter: int) -> None:
        spans, account = self._spans(meter), self._account
        is_named = account.keep.covers(account.roster, meter, *self._days(meter, spans), wrong=True)
        for rows in episodes(np.flatnonzero(is_named & np.isfinite(self.fleet.energy[spans])), spans):
            self._set_aside(NOT_KEPT, meter, spans[rows], None)

    def _screen_outliers(self, meter: int, found: outliers.Outliers) -> None:
        spans = self._spans(meter)
        is_open = ~self._account.kept(meter, *self._days(meter, spans)) & ~self.shared[spans]
        factor = np.abs(self.fleet.energy[spans]) / self.fleet.length[spans] / found.expected
        for row in np.flatnonzero(found.wrong & is_open):
            self._set_aside(ABSURD if factor[row] > 1 else WRONG_SCALE, meter, spans[[row]], factor[row])
        for row in np.flatnonzero(found.doubtful & is_open):
            self._on_doubt(meter, spans[[row]], factor[row])
        for rows in found.pairs[:, None] + np.arange(2):
            if is_open[rows].all():
                self._on_pair(meter, spans[rows], found.expected[rows])

    def _on_doubt(self, meter: int, spans: Integers, factor: float) -> None:
        """A reading that cannot move the answer needs no question, and stays."""
        own, size = self._spans(meter), np.abs(self._account.left[spans]).sum()
        for period in self._needed:
            total = np.abs(self._account.left[own[self._within(meter, own, period)]]).sum()
            if self._within(meter, spans, period).any() and size * (1 - 1 / factor) > MOVES_ANSWER * total:
                self.unclear[meter] = True
                self._set_aside(UNSURE, meter, spans, factor)
                break

    def _on_pair(self, meter: int, spans: Integers, expected: Floats) -> None:
        """Their sum is right, which is of no use where a period's edge divides it."""
        if any(self._within(meter, spans, period).sum() == 1 for period in self._needed):
            self._set_aside(OFFSETTING, meter, spans, None)
        else:
            self._share(OFFSETTING, meter, spans, self.fleet.energy[spans], expected)

    def share_out(self, silence: Silence) -> None:
        """Give the days of a silence among shorter readings an even share of all that they hold."""
        origin = self.fleet.span_offsets[silence.meter] - self.fleet.first_day[silence.meter]
        spans = origin + np.arange(silence.first_day, silence.last_day + 1)
        self._share(CATCH_UP, silence.meter, spans, np.array([silence.energy]))

    def _screen_peaks(self, meter: int) -> None:
        spans = self._spans(meter)
        start, stop = self._days(meter, spans)
        length, energy = stop - start, self.fleet.energy[spans]
        limits = peaks.BILLS if np.median(length) > 1 else peaks.DAYS
        found = peaks.peaks_of(start.astype(np.float64), length.astype(np.float64), energy, limits)
        is_open, factor = ~self._account.kept(meter, start, stop), np.abs(energy) / length / found.high
        absurd = found.absurd & is_open
        if absurd.any():  # Those that may be real come up again as outliers.
            absurd &= peaks.is_error_code(np.abs(energy)) | ~outliers.outliers_of(self.fleet, meter).doubtful
        for rows in episodes(np.flatnonzero(absurd), spans):
            self._on_absurd(meter, spans[rows], factor[rows].max())
        for first, row in found.catch_ups:
            if is_open[row] and not self.blanked[spans[first:row]].any():
                self._on_catch_up(meter, spans[first : row + 1])

    def _on_absurd(self, meter: int, spans: Integers, factor: float) -> None:
        self._set_aside(ABSURD, meter, spans, factor)

    def _on_catch_up(self, meter: int, spans: Integers) -> None:
        """A bill that follows a gap is taken to start with it."""
        start, length, last = self.fleet.start, self.fleet.length, spans[-1]
        gap = max(start[last] - start[last - 1] - length[last - 1], 0)
        start[last], length[last] = start[last] - gap, length[last] + gap
        self._share(CATCH_UP, meter, spans, self.fleet.energy[[last]])

    def _share(self, reason: str, meter: int, spans: Integers, readings: Floats, rates: Floats | float = 1.0) -> None:
        """Divide the spans' energy anew, as if they had used it at rates in these proportions."""
        left, shares = self._account.left, self.fleet.length[spans] * rates
        self._account.mark(reason, meter, self._extent(meter, spans), readings, None, None)
        left[spans] = self.fleet.energy[spans] = left[spans].sum() * shares / shares.sum()
        self.shared[spans] = True

    def _screen_scales(self, meter: int) -> None:
        """One run at a time, each then hidden from the search for the next."""
        alone, spans = self.fleet.part(meter, meter + 1), self._spans(meter)
        alone = alone._replace(energy=alone.energy.copy())
        for _ in range(_MOST_RUNS):
            if not (np.abs(alone.energy) > 0).any() or (run := scales.scale_run(alone, 0)) is None:
                return
            before, inside, after = (
                spans[part][np.isfinite(alone.energy[part])]
                for part in (slice(run.first), slice(run.first, run.stop), slice(run.stop, None))
            )
            self._on_run(meter, run, inside, [part for part in (before, after) if np.nansum(self.fleet.energy[part])])
            is_gone = self.blanked[spans] & np.isfinite(alone.energy)
            alone.energy[is_gone if is_gone.any() else slice(run.first, run.stop)] = np.nan

    def _on_run(self, meter: int, run: ScaleRun, inside: Integers, rest: list[Integers]) -> None:
        """`rest` are the parts before and after it."""
        is_right = self._is_kept(meter, inside), any(self._is_kept(meter, part) for part in rest)
        if is_right[0] and (is_right[1] or not run.is_open):
            return
        if not any(is_right):
            is_right = self._right_parts(meter, run, inside, rest)
        if not any(is_right):
            return
        self.unclear[meter] |= all(is_right)
        reason = SCALE_CHANGE if all(is_right) else WRONG_SCALE
        if is_right[1]:
            self._set_aside(reason, meter, inside, run.factor, is_choice=self._suffices(meter, inside))
        for part in rest if is_right[0] else ():
            self._set_aside(reason, meter, part, 1 / run.factor, is_choice=self._suffices(meter, np.concatenate(rest)))

    def _suffices(self, meter: int, spans: Integers) -> bool:
        """Whether the job has an answer from these spans alone."""
        counts = [self._within(meter, spans, period).sum() for period in self._needed]
        return bool(all(counts) and counts[0] >= (FEWEST_BILLS if self.fleet.length[spans].max() > 1 else FEWEST_DAYS))

    def _right_parts(self, meter: int, run: ScaleRun, inside: Integers, rest: list[Integers]) -> tuple[bool, bool]:
        """Whether the run may be at the right scale, and whether the rest may. Neither leaves both alone."""
        if not run.is_open:
            return False, True
        parts = inside, np.concatenate(rest)
        if not 1 / _BEYOND_UNITS < run.factor < _BEYOND_UNITS:
            is_most = bool(self.fleet.length[inside].sum() > self.fleet.length[parts[1]].sum())
            return is_most, not is_most
        days = np.array([[self._days_within(meter, part, period) for part in parts] for period in self._needed])
        earlier = 0 if inside[0] < rest[0][0] else 1
        if len(rest) == 1 and days[0, earlier] < _SINCE_MENDED * days[0].sum():
            return earlier == 1, earlier == 0
        is_needed = bool(days[:, 0].any()), bool(days[:, 1].any())
        return is_needed if any(is_needed) else (True, True)

    def _is_kept(self, meter: int, spans: Integers) -> bool:
        return bool(self._account.kept(meter, *self._days(meter, spans)).mean() > 0.5)

    def _days_within(self, meter: int, spans: Integers, period: Period) -> int:
        return int(self.fleet.length[spans][self._within(meter, spans, period)].sum())

    def _within(self, meter: int, spans: Integers, period: Period) -> Flags:
        start, stop = self._days(meter, spans)
        return (start >= period.day_numbers[0]) & (stop <= period.day_numbers[1])

    def _set_aside(
        self, reason: str, meter: int, spans: Integers, factor: float | None, *, is_choice: bool = True
    ) -> None:
        left, energy = self._account.left, self.fleet.energy
        self._account.mark(
            reason, meter, self._extent(meter, spans), energy[spans], factor, left[spans].sum(), is_choice=is_choice
        )
        left[spans], energy[spans], self.blanked[spans] = 0, np.nan, True

    def _spans(self, meter: int) -> Integers:
        return np.arange(self.fleet.span_offsets[meter], self.fleet.span_offsets[meter + 1])

    def _days(self, meter: int, spans: Integers) -> tuple[Integers, Integers]:
        start = self.fleet.first_day[meter] + self.fleet.start[spans]
        return start, start + self.fleet.length[spans]

    def _extent(self, meter: int, spans: Integers) -> Integers:
        start, stop = self._days(meter, spans)
        return as_times(np.r_[start, stop - 1])


class WatchScreen(SpanScreen):
    """Of a stored history, which is watched from a day number on.

    Nobody is there to be asked, and a change that goes on may be the very fault that is watched for. No energy moves
    to an earlier day, as that would revise what was known then.
    """

    def __init__(self, fleet: Fleet, account: Account, watched_from: int) -> None:
        super().__init__(fleet, account)
        self._watched_from, self.stray = watched_from, np.zeros_like(self.blanked)
        self._doubted = np.zeros_like(self.blanked)

    def run(self, *, marks_gaps: bool = False) -> None:
        start = self.fleet.span_day()
        stray = stray_spans(self.fleet)
        for meter in np.unique(np.searchsorted(self.fleet.span_offsets, np.flatnonzero(stray), side="right") - 1):
            spans = self._spans(meter)
            spans = spans[stray[spans] & ~self._account.kept(int(meter), *self._days(meter, spans))]
            for some in episodes(spans, start):
                self._set_aside(STRAY_DATES, meter, some, None)
        self.stray = self.blanked.copy()
        super().run(marks_gaps=marks_gaps)

    def _peers(self) -> Floats:
        """A later peak is the watch's to report, as a spike."""
        return np.where(self.fleet.within(Period().day_numbers[0], self._watched_from), self.fleet.energy, np.nan)

    def _on_absurd(self, meter: int, spans: Integers, factor: float) -> None:
        is_code = peaks.is_error_code(np.abs(self.fleet.energy[spans])).any()
        if is_code or not self._leaves_to_the_watch(meter, spans, factor):
            self._set_aside(ABSURD, meter, spans, factor)

    def _on_doubt(self, meter: int, spans: Integers, factor: float) -> None:
        """Learnt as normal, it would hide later faults."""
        self._set_aside(ABSURD, meter, spans, factor)

    def _on_pair(self, meter: int, spans: Integers, expected: Floats) -> None:
        self._set_aside(OFFSETTING, meter, spans, None)
        self.shared[spans] = True

    def _on_catch_up(self, meter: int, spans: Integers) -> None:
        self._set_aside(CATCH_UP, meter, spans[-1:], None)
        self.shared[spans[-1]] = True

    def _right_parts(self, meter: int, run: ScaleRun, inside: Integers, rest: list[Integers]) -> tuple[bool, bool]:
        """Of two scales, that at the end of training stands."""
        if run.is_plausible and self._is_watched(meter, inside):
            return False, False
        if not run.is_open:
            is_burst = run.factor > 1 and not run.is_multiple
            return False, not (is_burst and self._leaves_to_the_watch(meter, inside, run.factor))
        latest, factor = (inside, run.factor) if inside[0] > rest[-1][0] else (rest[-1], 1 / run.factor)
        if self._leaves_to_the_watch(meter, latest, factor):
            return False, False
        spans = np.sort(np.concatenate([inside, *rest]))
        trained = np.searchsorted(self._days(meter, spans)[1], self._watched_from, side="right")
        is_inside = spans[max(int(trained) - 1, 0)] in inside
        return is_inside, not is_inside

    def _leaves_to_the_watch(self, meter: int, spans: Integers, factor: float) -> bool:
        may_be_real = self._is_watched(meter, spans) and bool(1 / MAY_BE_REAL < factor < MAY_BE_REAL)
        if may_be_real and not self._doubted[spans].all():
            self._doubted[spans] = True
            self._account.mark(DOUBTFUL, meter, self._extent(meter, spans), self.fleet.energy[spans], factor, None)
        return may_be_real

    def _is_watched(self, meter: int, spans: Integers) -> bool:
        return bool(self._days(meter, spans)[1][0] > self._watched_from)


def stray_spans(fleet: Fleet) -> Flags:
    """The spans with a reading whose dates are far from the rest of their meter's."""
    read, stray = np.flatnonzero(np.isfinite(fleet.energy)), np.zeros(len(fleet.start), np.bool_)
    start, offsets = fleet.span_day()[read], np.searchsorted(read, fleet.span_offsets)
    stop = start + fleet.length[read]
    for meter in series_to_check(start, stop, offsets):
        own = slice(offsets[meter], offsets[meter + 1])
        stray[read[own]] = stray_dates(start[own], stop[own])
    return stray
