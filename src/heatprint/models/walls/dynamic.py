"""A wall's U-value from its thermal network: a fit for each kind of construction, weighed by its evidence."""

from dataclasses import dataclass, replace

import numpy as np

from heatprint.models.compiled import Floats
from heatprint.models.walls.network import NODES, RATE
from heatprint.models.walls.posterior import (
    CAPACITY,
    DAYS,
    PAST,
    RESISTANCE,
    SUN,
    SUN_HOUR,
    Problem,
    descend,
    linearise,
    predict,
    products,
)
from heatprint.models.walls.priors import CONSTRUCTIONS, Series, lay_out, priors

# The noise's memory [h], and the share of its variance that has none.
_NOISES = ((0.3, 0.3), (1.0, 0.05), (1.0, 0.4), (2.5, 0.03), (2.5, 0.3), (6.0, 0.01), (6.0, 0.15))
_FITTED = 8  # About how many parameters the data settle, which the noise's variance must not count.
_LEAST_NOISE = 0.004  # Of the flux's size: the ladder is no more exact than this.
_OUT_OF_RUNNING = 12.0  # How far behind, in log probability, a construction is dropped.


@dataclass(frozen=True)
class WallFit:
    """The network's answer. Variances are of the logarithm of the transmittance."""

    transmittance: float
    """Between the two temperature sensors. [W/(m²·K)]"""
    variances: dict[str, float]
    """By source: `noise`, `past`, `sun` and `construction`."""
    flux: Floats
    """Modelled, at every step. [W/m²]"""
    construction: str
    resistances: Floats
    """From the indoor sensor to the outdoor one: a surface, four layers and a surface. [m²·K/W]"""
    capacities: Floats
    """Of the same six. [kJ/(m²·K)]"""
    time_constant: float
    """Of the slowest mode. [h]"""
    sun: float
    """The mean flux that the sun took away. [W/m²]"""
    sun_seen: bool
    """Whether the flux itself shows the sun, so that its size is not merely the prior's."""
    log_evidence: float


@dataclass(frozen=True)
class _Laplace:
    """A normal approximation of the posterior, about its peak."""

    precision: Floats
    log_evidence: float

    @classmethod
    def at(cls, x: Floats, prior: Floats, rows: Floats, flux: Floats, noise: tuple[float, ...]) -> "_Laplace":
        memory, white, count, floor = noise
        gram = np.empty((len(rows), len(rows)))
        log_determinant = products(rows, flux, memory, white, gram)
        mean, spread = prior
        squares, scale = gram[-1, -1] + floor, np.outer(spread, spread)
        precision = gram[:-1, :-1] * scale * count / squares + np.eye(len(x))
        misfit = (count + _FITTED) * np.log(squares) + (((x - mean) / spread) ** 2).sum()
        return cls(precision / scale, -(misfit + log_determinant + np.linalg.slogdet(precision)[1]) / 2)


def fit_wall(series: Series) -> WallFit:
    """Fit the network to a log that has at least a few samples of flux."""
    problem = lay_out(series)
    prior, measured = priors(series, problem), series.flux[~np.isnan(series.flux)]
    count = max(len(measured) - _FITTED, len(measured) / 2)
    floor = float(count * _LEAST_NOISE**2 * np.mean(measured**2) + 1e-12)
    noises = [(float(np.exp(-series.step / hours)), white, float(count), floor) for hours, white in _NOISES]

    points = _starts(series, prior)
    costs = np.array([descend(problem, x, its, *noises[2], 3) for x, its in zip(points, prior, strict=True)])
    running = [k for k in np.argsort(costs)[:4] if costs[k] < costs.min() + _OUT_OF_RUNNING + 0.25 * count]
    costs = np.array([descend(problem, points[k], prior[k], *noises[2], 5) for k in running])
    best = running[costs.argmin()]
    rows = linearise(problem, points[best])
    noise = max(noises, key=lambda noise: _Laplace.at(points[best], prior[best], rows, series.flux, noise).log_evidence)
    running = [k for k, cost in zip(running, costs, strict=True) if cost < costs.min() + _OUT_OF_RUNNING + 0.05 * count]

    fits = []
    for k in running:
        descend(problem, points[k], prior[k], *noise, 20)
        fits.append(_summarise(problem, points[k], prior[k], noise, list(CONSTRUCTIONS)[k]))
    return _weighed(fits)


def _starts(series: Series, prior: Floats) -> Floats:
    """Each construction's centre, with its layers scaled to the resistance that the plain ratio suggests."""
    points, known = prior[:, 0].copy(), ~np.isnan(series.flux)
    ratio = abs((series.indoor - series.outdoor)[known].mean()) / (abs(series.flux[known].mean()) + 1e-9)
    layers = np.clip(ratio - (0.012 if series.surface else 0.17), 0.03, 10)
    shares = np.exp(points[:, RESISTANCE:CAPACITY])
    total = shares.sum(axis=1, keepdims=True)
    points[:, RESISTANCE:CAPACITY] += np.log(layers / total) * np.minimum(4 * shares / total, 1)
    return points


def _summarise(problem: Problem, x: Floats, prior: Floats, noise: tuple[float, ...], name: str) -> WallFit:
    rows = linearise(problem, x)
    laplace = _Laplace.at(x, prior, rows, problem.flux, noise)
    covariance = np.linalg.inv(laplace.precision)
    resistances = np.append(np.exp(x[:CAPACITY]), problem.outside)
    slope = np.zeros(len(x))
    slope[:CAPACITY] = -resistances[:-1] / resistances.sum()
    shared = covariance @ slope

    def explained_by(index: list[int]) -> float:
        return float(shared[index] @ np.linalg.solve(covariance[np.ix_(index, index)], shared[index]))

    sunny = [SUN_HOUR, SUN, *range(DAYS, len(x))]
    sun, both = explained_by(sunny), explained_by([*sunny, *range(PAST, DAYS)])
    modes, flux = np.empty((3, NODES)), np.empty(len(problem.flux))
    predict(problem, x, modes, flux)
    return WallFit(
        transmittance=float(1 / resistances.sum()),
        variances={"noise": max(float(slope @ shared) - both, 0), "past": max(both - sun, 0), "sun": sun},
        flux=flux,
        construction=name,
        resistances=resistances,
        capacities=np.pad(3.6 * np.exp(x[CAPACITY:SUN_HOUR]), 1),
        time_constant=float(1 / modes[RATE].min()),
        sun=float(-rows[SUN, ~np.isnan(problem.flux)].mean()),
        sun_seen=bool(covariance[SUN, SUN] < (prior[1, SUN] / 2) ** 2),
        log_evidence=float(laplace.log_evidence),
    )


def _weighed(fits: list[WallFit]) -> WallFit:
    """The mixture's mean and variance, with the rest from the most probable construction."""
    evidence = np.array([fit.log_evidence for fit in fits])
    # Halved, since the evidence comes from approximations of both the posterior and the noise.
    weights = np.exp((evidence - evidence.max()) / 2)
    weights /= weights.sum()
    logs = np.log([fit.transmittance for fit in fits])
    variances = {name: float(weights @ [fit.variances[name] for fit in fits]) for name in fits[0].variances}
    variances["construction"] = float(weights @ (logs - weights @ logs) ** 2)
    return replace(fits[evidence.argmax()], transmittance=float(np.exp(weights @ logs)), variances=variances)
