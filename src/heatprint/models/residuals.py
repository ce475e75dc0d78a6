"""How far a meter's residuals follow one another."""

import numpy as np
from numpy.typing import NDArray

from heatprint.core.threads import over_meters
from heatprint.models.compiled import Floats, kernel
from heatprint.models.layout import Fleet, meter_of, training_of

_FEWEST_EFFECTIVE = 12  # Rows. A correlation near 1 would otherwise leave too few to judge any model by. Our choice.


@kernel
def lag_one(residuals: Floats, start: NDArray[np.int32], length: NDArray[np.int32]) -> float:
    """The autocorrelation ρ = Σ rᵢ·rᵢ₋₁ / Σ (rᵢ² + rᵢ₋₁²)/2 over spans that touch, or 0 if it is negative."""
    products = squares = 0.0
    for row in range(1, len(residuals)):
        if start[row] == start[row - 1] + length[row - 1]:
            products += residuals[row] * residuals[row - 1]
            squares += (residuals[row] ** 2 + residuals[row - 1] ** 2) / 2
    return max(products / squares, 0.0) if squares > 0 else 0.0


@kernel
def effective_rows(residuals: Floats, start: NDArray[np.int32], length: NDArray[np.int32]) -> float:
    """The effective sample size of a first-order autoregression: n′ = n·(1 − ρ)/(1 + ρ), and at least min(n, 12)."""
    count, correlation = len(residuals), lag_one(residuals, start, length)
    return max(count * (1 - correlation) / (1 + correlation), min(count, _FEWEST_EFFECTIVE))


def correlations(fleet: Fleet, predicted: Floats) -> Floats:
    """Each meter's `lag_one` over the spans that `fleet.train` marks."""
    found = np.zeros(fleet.size)
    over_meters(_correlations, fleet.size, fleet, predicted, found)
    return found


@kernel
def _correlations(first: int, stop: int, fleet: Fleet, predicted: Floats, found: Floats) -> None:
    for index in range(first, stop):
        rows = training_of(meter_of(fleet, index))
        residuals = rows.use.copy()
        for row, span in enumerate(rows.span):
            residuals[row] -= predicted[fleet.span_offsets[index] + span] / rows.length[row]
        found[index] = lag_one(residuals, rows.start, rows.length)
