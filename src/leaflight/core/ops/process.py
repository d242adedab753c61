"""What a fitted Gaussian process is made of."""

import numpy as np

from leaflight.core.ops.basic import Op
from leaflight.plain import Array


def matern(A: Array, B: Array) -> Array:
    """The Matérn 3/2 kernel between the rows of ``A`` and ``B``, at a length scale of √3."""
    distance = A @ (-2 * B.T)
    distance += np.einsum("ij,ij->i", A, A)[:, None]
    distance += np.einsum("ij,ij->i", B, B)
    np.sqrt(np.maximum(distance, 0, out=distance), out=distance)
    return (1 + distance) * np.exp(-distance)


class ProcessMean(Op):
    """A linear term and a Matérn expansion about ``points``."""

    points: Array
    slopes: Array
    weights: Array
    offset: float

    def __call__(self, X: Array) -> Array:
        return (X @ self.slopes + matern(X, self.points) @ self.weights + self.offset)[:, None]
