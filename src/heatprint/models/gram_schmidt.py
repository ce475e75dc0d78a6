"""Gram-Schmidt orthogonalisation, for searches that try many terms beside a few fixed ones."""

import numpy as np

from heatprint.models.compiled import Floats, kernel

COLLINEAR = 1e-9


@kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row] * b[row]
    return total


@kernel
def orthogonalise(vector: Floats, basis: Floats, to_unit: bool) -> None:
    """Take an orthonormal basis out of a vector. `to_unit` scales the rest to length 1, or to 0 if nothing is left."""
    before = dot(vector, vector)
    for k in range(len(basis)):
        along = dot(vector, basis[k])
        for row in range(len(vector)):
            vector[row] -= along * basis[k, row]
    if to_unit:
        after = dot(vector, vector)
        scale = 1 / np.sqrt(after) if after > COLLINEAR * before else 0.0
        for row in range(len(vector)):
            vector[row] *= scale
