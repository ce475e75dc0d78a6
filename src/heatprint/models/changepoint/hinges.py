"""Every possible heating or cooling term of a meter, from running sums over its days in order of temperature.

Call the gap between two neighbouring observed temperatures a *cell*. For a change point `δ` into a cell, each row's
degree days are `u + δ·A`: `u` is its degree days at the cell's near end, and `A` its share of days on the active side.
So a cell's terms all lie in the plane of `u` and `A`, and a few inner products describe them exactly.

All vectors are over training rows, scaled by the root of the weights, and have the constant and drivers projected out.
"""

from typing import NamedTuple

import numpy as np

from heatprint.models.compiled import Floats, Integers, kernel
from heatprint.models.gram_schmidt import COLLINEAR

FIRST_TARGET, SECOND_TARGET = 5, 7  # Rows of `Hinges.cells`.
# A vector that keeps less than this part of its squared length in a projection is rounding error.


class Plane(NamedTuple):
    """Inner products of `u` and `A` with each other and with a target `y`, and the width of their cell."""

    uu: float
    ua: float
    aa: float
    uy: float
    ay: float
    width: float


class Cell(NamedTuple):
    """One cell of `Hinges`, as plain numbers."""

    edge: float
    """Its near end."""
    width: float
    length: float
    """`u = (length, 0)` and `A = (along, across)` in an orthonormal basis of their plane."""
    along: float
    across: float
    first: float
    """The first target in that basis."""
    second: float


class Hinges(NamedTuple):
    """The cells of one side. The last axis of each array is the cell."""

    cells: Floats
    """A row for each field of `Cell`, then two more for the second target."""
    days: Integers
    """Days on the active side."""
    parts: Floats
    """`parts[k, r]`: what `cross_products` needs of basis vector `k`."""


@kernel
def hinges(temperature: Floats, rows: Integers, shares: Floats, basis: Floats, targets: Floats) -> Hinges:
    """The heating side of days sorted by temperature. The cooling side is that of the negated temperatures.

    Parameters
    ----------
    temperature, rows
        Each day's temperature, ascending, and its training row.
    shares
        For each training row, what one of its days adds to it: the root of its weight over its length.
    basis, targets
        Vectors over the training rows: an orthonormal basis of what is projected out, and targets orthogonal to it.
    """
    count = 0
    for day in range(1, len(temperature)):
        count += temperature[day] > temperature[day - 1]
    # Heating and cooling days never coincide, so their terms are orthogonal before projection, unless days share rows.
    projected, shared = len(basis), len(shares) if len(shares) < len(rows) else 0
    cells, days = np.empty((SECOND_TARGET + 2, count)), np.empty(count, np.int64)
    parts = np.empty((2, projected + shared, count))
    active, moment = np.zeros(len(shares)), np.zeros(len(shares))  # u = edge·active - moment
    with_u, with_a = np.zeros(projected + len(targets)), np.zeros(projected + len(targets))
    uu = ua = aa = 0.0
    cell = 0
    for day in range(len(temperature) - 1):
        row, edge = rows[day], temperature[day]
        share = shares[row]
        ua += share * (edge * active[row] - moment[row])
        aa += share * (2 * active[row] + share)
        active[row] += share
        moment[row] += share * edge
        for k in range(len(with_a)):
            with_a[k] += share * (basis[k, row] if k < projected else targets[k - projected, row])
        width = temperature[day + 1] - edge
        if width == 0:
            continue

        own_uu, own_ua, own_aa = uu, ua, aa
        for k in range(projected):
            own_uu, own_ua, own_aa = own_uu - with_u[k] ** 2, own_ua - with_u[k] * with_a[k], own_aa - with_a[k] ** 2
        per_u = 1 / np.sqrt(own_uu) if own_uu > COLLINEAR * uu else 0.0
        along = own_ua * per_u
        per_a = 1 / np.sqrt(own_aa - along**2) if own_aa - along**2 > COLLINEAR * aa else 0.0
        days[cell], cells[0, cell], cells[1, cell] = day + 1, edge, width
        cells[2, cell], cells[3, cell], cells[4, cell] = own_uu * per_u, along, (own_aa - along**2) * per_a
        for k in range(len(with_a)):
            first = with_u[k] * per_u
            second = (with_a[k] - along * first) * per_a
            if k < projected:
                parts[0, k, cell], parts[1, k, cell] = first, second
            else:
                at = FIRST_TARGET + 2 * (k - projected)
                cells[at, cell], cells[at + 1, cell] = first, second
            with_u[k] += width * with_a[k]
        for k in range(shared):
            first = parts[0, projected + k, cell] = (edge * active[k] - moment[k]) * per_u
            parts[1, projected + k, cell] = (active[k] - along * first) * per_a
        uu += width * (2 * ua + width * aa)
        ua += width * aa
        cell += 1
    return Hinges(cells, days, parts)


@kernel
def cross_products(ours: Floats, cell: int, theirs: Floats, first: int, stop: int, projected: int, out: Floats) -> None:
    """`out[2·j + k, other]`: a heating cell's basis vector `j` times basis vector `k` of a range of cooling cells.

    `ours` and `theirs` are the two sides' `parts`.
    """
    for part in range(ours.shape[1]):
        sign, kept = (-1.0 if part < projected else 1.0), (1.0 if part else 0.0)
        a, b = sign * ours[0, part, cell], sign * ours[1, part, cell]
        for k in range(2):
            for other in range(np.uint64(first), np.uint64(stop)):
                value = theirs[k, part, other]
                out[k, other], out[2 + k, other] = (
                    kept * out[k, other] + a * value,
                    kept * out[2 + k, other] + b * value,
                )


@kernel
def cell_at(cells: Floats, at: int) -> Cell:
    return Cell(cells[0, at], cells[1, at], cells[2, at], cells[3, at], cells[4, at], cells[5, at], cells[6, at])


@kernel
def plane_of(cell: Cell) -> Plane:
    _, width, length, along, across, first, second = cell
    return Plane(
        length**2, length * along, along**2 + across**2, length * first, along * first + across * second, width
    )


@kernel
def project_out(plane: Plane, uz: float, az: float, zy: float) -> Plane:
    """The plane less a unit vector `z`, given their inner products."""
    uu, ua, aa, uy, ay, width = plane
    return Plane(uu - uz**2, ua - uz * az, aa - az**2, uy - uz * zy, ay - az * zy, width)


@kernel
def best_in_cell(plane: Plane, positive_only: bool, least: float) -> tuple[float, float, float]:
    """The squared error that the cell's best term removes, its `δ` and its slope. -1 for the first if it has none.

    What `u + δ·A` removes is a ratio of quadratics in `δ` with a single maximum, so the best `δ` is that or an end.
    `positive_only` admits positive slopes only, and terms whose squared length is below `least` are passed over.
    """
    uu, ua, aa, uy, ay, width = plane
    best = -1.0, 0.0, 0.0
    for delta in (0.0, width, (ay * uu - uy * ua) / (uy * aa - ay * ua)):
        length, product = uu + delta * (2 * ua + delta * aa), uy + delta * ay
        if (
            0 <= delta <= width
            and length > least
            and (product > 0 or not positive_only)
            and product**2 > best[0] * length
        ):
            best = product**2 / length, delta, product / length
    return best
