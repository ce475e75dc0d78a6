"""A log's rows as hours, with what is missing left missing. Times are in hours from the first midnight."""

import numpy as np

from heatprint.models.compiled import Floats, kernel

_LEAST_KNOWN = 0.75  # Of an hour, for it to have a mean.
_LEAST_HOURS = 22  # Of a day, for it to have a mean. The day that daylight saving starts has 23.


def fixed(values: Floats) -> Floats:
    """A view that cannot be written to, as a table's columns are. Kernels are compiled for only this kind."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


@kernel
def _spread(times: Floats, lengths: Floats, values: Floats, is_amount: bool, sums: Floats, known: Floats) -> None:
    current, low, high, total, covered = 0, 0.0, 0.0, 0.0, 0.0  # The hour that most rows lie wholly inside.
    for row in range(len(times)):
        time, length, value = times[row], lengths[row], values[row]
        if not (length > 0 and value == value):
            continue
        if time >= low and time + length <= high:
            total += value if is_amount else value * length
            covered += length
            continue
        sums[current] += total
        known[current] += covered
        total, covered = 0.0, 0.0
        rate = value / length if is_amount else value
        time, end = max(time, 0.0), min(time + length, len(sums))
        hour = int(time + 1e-9)
        while time < end - 1e-9:
            inside = min(end, hour + 1.0) - time
            sums[hour] += rate * inside
            known[hour] += inside
            current, low, high = hour, hour - 1e-9, hour + 1 + 1e-9
            hour += 1
            time = float(hour)
    sums[current] += total
    known[current] += covered


def hourly(times: Floats, lengths: Floats, values: Floats, hours: int, *, is_amount: bool = False) -> Floats:
    """Each hour's mean of values that hold for `lengths` from `times`. Amounts, like run time, give their rate."""
    sums, known = np.zeros(hours), np.zeros(hours)
    if hours:
        _spread(fixed(times), fixed(lengths), fixed(values), is_amount, sums, known)
    known[known < _LEAST_KNOWN] = np.nan
    return sums / known


def percentile(values: Floats, share: float) -> float:
    """The value that so large a share lie below. `np.quantile`'s overhead is felt over many homes."""
    place = round(share * (len(values) - 1))
    return float(np.partition(values, place)[place])


def daily(hours: Floats) -> Floats:
    """Each day's mean, where nearly all of its hours are known."""
    days = hours.reshape(-1, 24)
    means: Floats = days.sum(axis=1) / 24
    if len(broken := np.flatnonzero(np.isnan(means))):
        count = np.isfinite(days[broken]).sum(axis=1)
        means[broken] = np.nansum(days[broken], axis=1) / np.where(count >= _LEAST_HOURS, count, np.nan)
    return means


def without_gaps(times: Floats, lengths: Floats, outdoor: Floats) -> Floats:
    """The lengths of rows, with those that are too long to be quiet spells cut to the usual one.

    A log of changes is silent both when nothing happens and when it is offline. A silence is a gap if it is over an
    hour and four times what 99 % of rows last. Cold hours are judged by themselves, as a house is then never still.
    In a log that is written by the clock, any missing row is a gap.

    Returns
    -------
    The lengths, with 0 for a row that a gap follows: it is not known how long its state lasted.
    """
    every = max(len(times) // 5000, 1)
    sample, hour = lengths[::every], times[::every].astype(np.int64).clip(0, len(outdoor) - 1)
    cold, known = outdoor[hour] < 5, sample > 0
    if not known.any():
        return np.zeros(len(times))
    usual, long = percentile(sample[known], 0.5), percentile(sample[known], 0.99)
    if long <= 1.1 * usual:
        return np.where(lengths <= 1.5 * usual, lengths, 0.0)
    limits = [
        max(1.0, 4 * percentile(sample[rows], 0.99) if rows.sum() >= 200 else 4 * long)
        for rows in (known & ~cold, known & cold)
    ]
    suspect = np.flatnonzero(lengths > min(limits))
    is_cold = outdoor[times[suspect].astype(np.int64).clip(0, len(outdoor) - 1)] < 5
    lengths = lengths.copy()
    lengths[suspect[lengths[suspect] > np.where(is_cold, limits[1], limits[0])]] = 0.0
    return lengths


@kernel
def smoothed(values: Floats, hours: float) -> Floats:
    """An exponential mean with a time constant of so many hours. It starts afresh after a gap."""
    out, weight, last = np.empty(len(values)), 1 - np.exp(-1 / hours), np.nan
    for index in range(len(values)):
        last = last + weight * (values[index] - last) if last == last else values[index]
        out[index] = last
    return out


@kernel
def cycles(
    times: Floats, lengths: Floats, run: Floats, indoor: Floats, window: float
) -> tuple[int, float, float, float]:
    """How often equipment starts, and how fast the room answers.

    Returns
    -------
    starts, hours
        Rows with run time that follow an idle row directly, and all the run time.
    jump, running
        Over the starts that follow a `window` of rest: the change of temperature in the next window less that in the
        one before [K], and the run time in that next window [h].
    """
    starts, hours, jump, running, rest = 0, 0.0, 0.0, 0.0, 0.0
    for row in range(len(times)):
        follows = row > 0 and lengths[row - 1] > 0 and abs(times[row - 1] + lengths[row - 1] - times[row]) < 0.01
        if not follows or run[row - 1] != 0:
            rest = 0.0
        else:
            rest += lengths[row - 1]
        if not (run[row] > 0 and lengths[row] > 0):
            continue
        hours += run[row]
        if rest == 0:
            continue
        starts += 1
        if rest < 2 * window - 1e-6:
            continue
        before, after, on, end = row, row, 0.0, times[row] + window
        while before > 0 and times[before] > times[row] - window + 1e-6:
            before -= 1
        while after < len(times) - 1 and lengths[after] > 0 and times[after] + lengths[after] < end + 1e-6:
            on += run[after]
            after += 1
        if not (lengths[after] > 0 and times[after] < end + 1e-6):
            continue
        on += run[after] * max(end - times[after], 0.0) / lengths[after]
        change = indoor[after] - 2 * indoor[row] + indoor[before]
        if change == change and on == on:
            jump += change
            running += on
    return starts, hours, jump, running
