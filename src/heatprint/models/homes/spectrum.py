"""The features of the thermostat-audit paper: power spectra, and bins of outdoor temperature."""

import numpy as np

from heatprint.models.compiled import Flags, Floats

BINS, KEPT = 500, 50
WINDOW_HOURS = 2 * BINS  # Hourly samples then put the daily cycle in bin 42, where the paper's Table A1 has its peak.
OUTDOOR_EDGES = np.arange(-28.0, 41.0, 2.0)
"""Of 34 bins. The paper gives their number and width, but not where they start. [°C]"""


def power_spectrum(samples: Floats) -> Floats:
    """The periodogram of evenly spaced samples, averaged in 500 bins of frequency, of which the first 50 are kept."""
    power = np.abs(np.fft.rfft(samples - samples.mean()))[1:] ** 2 / len(samples)
    bins = (np.arange(1, len(power) + 1) * BINS - 1) // len(power)
    return np.asarray(np.bincount(bins, power)[:KEPT] / np.bincount(bins)[:KEPT])


def mid_season(outdoor: Floats, logged: Flags, sign: int) -> int | None:
    """The first hour of the coldest window (`sign` 1) or warmest (−1), of those that the log covers to 90 %.

    A window is not winter unless it averages under 12 °C, nor summer unless over 17 °C, where a year is not logged.
    """

    def running(values: Floats | Flags) -> Floats:
        sums = np.concatenate([[0], np.cumsum(values)])
        return np.asarray(sums[WINDOW_HOURS::24] - sums[: max(len(sums) - WINDOW_HOURS, 0) : 24])

    known = logged & np.isfinite(outdoor)
    count = running(known)
    means = np.where(count >= 0.9 * WINDOW_HOURS, running(np.where(known, outdoor, 0)) / np.maximum(count, 1), np.nan)
    if not np.isfinite(means).any():
        return None
    best = int(np.nanargmin(sign * means))
    in_season = means[best] < 12 if sign > 0 else means[best] > 17
    return 24 * best if in_season or known.sum() > 7000 else None


def window_spectrum(times: Floats, indoor: Floats, first_hour: int) -> Floats:
    """The spectrum of a change-of-value log, made hourly by linear interpolation (the paper's Equation 1)."""
    first, stop = np.searchsorted(times, [first_hour - 24, first_hour + WINDOW_HOURS + 24])
    known = first + np.flatnonzero(np.isfinite(indoor[first:stop]))
    return power_spectrum(np.interp(first_hour + np.arange(WINDOW_HOURS), times[known], indoor[known]))


def outdoor_shares(outdoor: Floats) -> Floats:
    """The share of some hours in each bin. The end bins also take what lies beyond them."""
    known = outdoor[np.isfinite(outdoor)]
    return np.bincount(np.digitize(known, OUTDOOR_EDGES[1:-1]), minlength=len(OUTDOOR_EDGES) - 1) / len(known)
