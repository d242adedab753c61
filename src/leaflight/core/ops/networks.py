"""Trained networks, which predict with NumPy alone."""

from typing import Any

import numpy as np

from leaflight.core.ops.basic import Op
from leaflight.core.ops.layers import ARCHITECTURES, Pass, Weights
from leaflight.plain import Array

ROWS_AT_ONCE = 1024  # bounds the memory that hidden layers take on an image


class Network(Op):
    """An entry of ``ARCHITECTURES``, the ``sizes`` that it takes as arguments, and its weights.

    It computes in the precision of its input: float32 is about twice as fast.
    """

    kind: str
    sizes: dict[str, Any]
    weights: Weights

    def __call__(self, X: Array) -> Array:
        starts = range(0, len(X), ROWS_AT_ONCE)
        blocks = [self.forward(Pass(self.weights), X[start : start + ROWS_AT_ONCE]) for start in starts]
        return np.concatenate(blocks) if blocks else np.empty((0, len(self.weights["head.out.b"])))

    def forward(self, run: Pass, X: Array) -> Array:
        return ARCHITECTURES[self.kind](run, X, **self.sizes)

    def hidden(self, X: Array) -> list[Array]:
        """The output of each hidden layer, as samples × units."""
        self.forward(run := Pass(self.weights), X)
        return [layer.reshape(len(X), -1) for layer in run.hidden]
