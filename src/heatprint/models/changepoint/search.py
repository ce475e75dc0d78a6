"""The least-squares change points of each form, found exactly. The method is our own; `hinges` sets out its terms."""

from typing import NamedTuple

import numpy as np

from heatprint.models.changepoint.hinges import (
    FIRST_TARGET,
    SECOND_TARGET,
    Cell,
    Hinges,
    best_in_cell,
    cell_at,
    cross_products,
    plane_of,
    project_out,
)
from heatprint.models.compiled import kernel
from heatprint.models.gram_schmidt import COLLINEAR

_SWEEP_STRIDE = 16  # Cells are visited this far apart at first. It sets the speed, and not the optimum.


class Optimum(NamedTuple):
    """The best of a search. `gain` is the squared error removed, and negative if no change point was allowed."""

    gain: float
    heating_point: float
    cooling_point: float


class Cross(NamedTuple):
    """The basis vectors of one cell's plane times those of another's."""

    c11: float
    c12: float
    c21: float
    c22: float


@kernel
def one_point(side: Hinges, days: int, fewest: int, positive_only: bool, line: float) -> Optimum:
    """The best single change point with at least `fewest` of the `days` on each side.

    If `line` is a number, a straight line in temperature is fitted too: the side's second target is then the unit
    vector of temperature, and `line` is its product with the first.
    """
    cells, active, _ = side
    best = Optimum(-1.0, np.nan, np.nan)
    for at in range(len(active)):
        if fewest <= active[at] <= days - fewest:
            cell, removed = cell_at(cells, at), 0.0
            plane = plane_of(cell)
            least = COLLINEAR * (plane.uu + plane.aa * plane.width**2)
            if not np.isnan(line):
                first, second = cells[SECOND_TARGET, at], cells[SECOND_TARGET + 1, at]
                plane = project_out(plane, cell.length * first, cell.along * first + cell.across * second, line)
                removed = line**2
            gain, delta, _ = best_in_cell(plane, positive_only, least)
            if gain >= 0 and gain + removed > best.gain:
                best = Optimum(gain + removed, cell.edge + delta, cell.edge + delta)
    return best


@kernel
def two_points(
    heating: Hinges, cooling: Hinges, days: int, fewest: int, positive_only: bool, projected: int, gain_to_beat: float
) -> Optimum:
    """The best pair of change points that removes over `gain_to_beat`, with at least `fewest` days in each segment.

    Regressing on both planes of a pair of cells bounds what any change points in them can remove. The bound costs a
    few vectorised operations, and few pairs pass it and need solving.
    """
    (heat_cells, heat_days, heat_parts), (cool_cells, cool_days, cool_parts) = heating, cooling
    best = Optimum(gain_to_beat, np.nan, np.nan)
    products, excess = np.zeros((4, len(cool_days))), np.empty(len(cool_days))
    first = int(np.searchsorted(cool_days, fewest))
    for phase in range(_SWEEP_STRIDE):  # A coarse sweep first gives a good `best`, against which the rest are pruned.
        for at in range(phase, len(heat_days), _SWEEP_STRIDE):
            stop = np.searchsorted(cool_days, days - fewest - heat_days[at] + 1)
            if heat_days[at] < fewest or stop <= first:
                continue
            cross_products(heat_parts, at, cool_parts, first, stop, projected, products)
            heat = cell_at(heat_cells, at)
            needed, passed = best.gain - heat.first**2 - heat.second**2, 0
            for other in range(np.uint64(first), np.uint64(stop)):
                cross = Cross(products[0, other], products[1, other], products[2, other], products[3, other])
                c, d = cool_cells[FIRST_TARGET, other], cool_cells[FIRST_TARGET + 1, other]
                _, _, determinant, removed = _beyond_heating(heat, c, d, cross)
                excess[other] = removed - needed * determinant if determinant > COLLINEAR else 1.0
                passed += excess[other] > 0
            following = heat_days[at + 1] if at + 1 < len(heat_days) else days
            stop_next = int(np.searchsorted(cool_days, days - fewest - following + 1)) if passed else 0
            for k in range(first, stop if passed else first):
                if excess[k] > 0:
                    cross = Cross(products[0, k], products[1, k], products[2, k], products[3, k])
                    found = _solve_pair(heat, cell_at(cool_cells, k), cross, positive_only, k + 1 >= stop_next)
                    best = found if found.gain > best.gain else best
    return Optimum(-1.0, np.nan, np.nan) if np.isnan(best.heating_point) else best


@kernel
def _beyond_heating(heat: Cell, c: float, d: float, cross: Cross) -> tuple[float, float, float, float]:
    """Regress on a heating plane and a cooling plane, in whose basis the target is (c, d).

    Gives the cooling plane's two coefficients, a determinant, and the error that it removes beyond the heating plane.
    All three others are to be divided by the determinant.
    """
    c11, c12, c21, c22 = cross
    r, s = c - c11 * heat.first - c21 * heat.second, d - c12 * heat.first - c22 * heat.second
    s11, s12, s22 = 1 - c11 * c11 - c21 * c21, -c11 * c12 - c21 * c22, 1 - c12 * c12 - c22 * c22
    p, q = s22 * r - s12 * s, s11 * s - s12 * r
    return p, q, s11 * s22 - s12 * s12, p * r + q * s


@kernel
def _solve_pair(heat: Cell, cool: Cell, cross: Cross, positive_only: bool, is_last: bool) -> Optimum:
    """The best change points in a pair of cells: both strictly inside, or one at an end of its cell.

    A cell's far end is the next one's near end, so it is tried only for the last pairs that are allowed.
    """
    c11, c12, c21, c22 = cross
    p, q, determinant, removed = _beyond_heating(heat, cool.first, cool.second, cross)
    if determinant > COLLINEAR:
        p, q = p / determinant, q / determinant
        heat_slope, heat_delta = _as_hinge(heat, heat.first - c11 * p - c12 * q, heat.second - c21 * p - c22 * q)
        cool_slope, cool_delta = _as_hinge(cool, p, q)
        inside = 0 <= heat_delta <= heat.width and 0 <= cool_delta <= cool.width
        if inside and (not positive_only or (heat_slope > 0 and cool_slope > 0)):
            gain = heat.first**2 + heat.second**2 + removed / determinant
            return Optimum(gain, heat.edge + heat_delta, -cool.edge - cool_delta)

    best = Optimum(-1.0, np.nan, np.nan)
    for end in range(1 + is_last):
        gain, held, free = _with_one_held(heat, end * heat.width, cool, cross, positive_only)
        best = Optimum(gain, held, -free) if gain > best.gain else best
        gain, held, free = _with_one_held(cool, end * cool.width, heat, Cross(c11, c21, c12, c22), positive_only)
        best = Optimum(gain, free, -held) if gain > best.gain else best
    return best


@kernel
def _as_hinge(cell: Cell, first: float, second: float) -> tuple[float, float]:
    """A vector of a cell's plane as `slope·(u + δ·A)`."""
    on_a = second / cell.across
    slope = (first - on_a * cell.along) / cell.length
    return slope, on_a / slope


@kernel
def _with_one_held(
    held: Cell, held_delta: float, free: Cell, cross: Cross, positive_only: bool
) -> tuple[float, float, float]:
    """Hold one change point where it is and find the other. Gives the gain and both points."""
    x, y = held.length + held_delta * held.along, held_delta * held.across
    length = np.sqrt(x * x + y * y)
    if length == 0:
        return -1.0, np.nan, np.nan
    x, y = x / length, y / length
    on_target = x * held.first + y * held.second
    on_first, on_second = x * cross.c11 + y * cross.c21, x * cross.c12 + y * cross.c22
    on_u, on_a = free.length * on_first, free.along * on_first + free.across * on_second
    plane = plane_of(free)
    least = COLLINEAR * (plane.uu + plane.aa * plane.width**2)
    gain, delta, slope = best_in_cell(project_out(plane, on_u, on_a, on_target), positive_only, least)
    if gain < 0 or (positive_only and on_target <= slope * (on_u + delta * on_a)):
        return -1.0, np.nan, np.nan
    return gain + on_target**2, held.edge + held_delta, free.edge + delta
