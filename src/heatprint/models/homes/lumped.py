"""The heat-loss coefficient of a building whose heat input is metered, from a model with two thermal masses.

    Ci dTi/dt = (Te − Ti) / Ri + Q + Ai·S
    Ce dTe/dt = (Ti − Te) / Ri + (To − Te) / Ro + Ae·S        H = 1 / (Ri + Ro)

For given time constants the indoor temperature is linear in all else, so only those are searched for. It is fitted
twice: to the whole simulation, which drift misleads, and hour by hour with lingering errors, which a fast response
that is not modelled misleads. The answer is the geometric mean, and their disagreement goes into its error.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.signal import lfilter

from heatprint.models.compiled import Floats
from heatprint.models.homes.regression import Fit, fit

LEAST_HOURS = 72
_FORM_ERROR = 0.05  # Assumed: what two masses and one outdoor temperature miss of a real building.


@dataclass(frozen=True)
class Lumped:
    heat_loss: float
    """[W/K]"""
    spread: float
    """Its relative standard error."""
    time_constant: float
    """The slower of the two. [h]"""


def fit_lumped(indoor: Floats, outdoor: Floats, heat: Floats, sun: Floats) -> Lumped | None:
    """From hourly means: temperatures [°C], heat input [kW] and sun [kW/m²]. Each gap starts a new simulation."""
    known = np.isfinite(indoor + outdoor + heat + sun)
    edges = np.flatnonzero(np.diff(np.r_[False, known, False])).reshape(-1, 2)
    longest = sorted(sorted(edges.tolist(), key=lambda spell: spell[0] - spell[1])[:12])
    spells = [slice(first, stop) for first, stop in longest if stop - first >= 48]
    if (hours := sum(spell.stop - spell.start for spell in spells)) < LEAST_HOURS:
        return None
    is_first = np.concatenate([np.arange(spell.stop - spell.start) == 0 for spell in spells])

    def lagged(values: Floats, constant: float) -> Floats:
        """The hourly means of a first-order lag, from rest, for an input that is constant within each hour."""
        kept = np.exp(-1 / constant)
        share = constant * (1 - kept)
        return np.concatenate([lfilter([1 - share, share - kept], [1, -kept], values[spell]) for spell in spells])

    def solve(logs: Floats) -> tuple[Fit | None, float]:
        """The linear part for the logarithms of three time constants, and −2 times its log-likelihood."""
        fast, slow, memory = np.exp(logs)
        # The weights of the two lags of the outdoor temperature add up to one: with no heat, indoors follows it.
        weather = lagged(outdoor, slow)
        columns = [lagged(heat, slow), lagged(heat, fast), lagged(sun, slow), lagged(sun, fast)]
        columns.append(lagged(outdoor, fast) - weather)
        for spell in spells:
            age = np.concatenate([np.arange(s.stop - s.start) + (0 if s == spell else np.inf) for s in spells])
            columns += [np.exp(-age / fast), np.exp(-age / slow)]
        target = np.concatenate([indoor[spell] for spell in spells]) - weather
        # Errors linger, so each hour is taken less the share of the last that carries over (Prais and Winsten).
        rows, carried = np.array([*columns, target]), np.exp(-1 / memory)
        whitened = np.where(is_first, rows * np.sqrt(1 - carried**2), rows - carried * np.roll(rows, 1, axis=1))
        found = fit(whitened[:-1], whitened[-1], np.ones(hours, bool), LEAST_HOURS)
        if found is None:
            return None, np.inf
        squares = np.mean((whitened[-1] - found.values @ whitened[:-1]) ** 2)
        return found, float(hours * np.log(squares + 1e-12) - len(spells) * np.log(1 - carried**2))

    def search(memory: tuple[float, float]) -> tuple[float, float] | None:
        """The resistance [K/kW] and the slow time constant, with the errors' memory in some range. [h]"""
        starts = [np.log([fast, slow, np.clip(10, *memory)]) for fast in (0.5, 2, 6) for slow in (15, 40, 100, 250)]
        start, bounds = min(starts, key=lambda logs: solve(logs)[1]), np.log([(0.1, 10), (11, 1000), memory])
        best = minimize(lambda logs: solve(logs)[1], start, method="Nelder-Mead", bounds=bounds).x
        found = solve(best)[0]
        if found is None or (resistance := found.values[:2].sum()) <= 0:
            return None
        errors.append(np.sqrt(found.covariance[:2, :2].sum()) / resistance)
        return resistance, np.exp(best[1])

    errors: list[float] = []
    simulated, predicted = search((0.05, 0.1)), search((0.2, 200))
    if simulated is None or predicted is None:
        return None
    resistance, slow = np.sqrt(np.multiply(simulated, predicted))
    spread = np.linalg.norm([max(errors), np.log(simulated[0] / predicted[0]) / 2, _FORM_ERROR])
    return Lumped(float(1000 / resistance), float(spread), float(slow))
