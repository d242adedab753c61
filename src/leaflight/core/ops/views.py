"""The ways in which the default method looks at a spectrum."""

from functools import cached_property

import numpy as np

from leaflight.core.ops.basic import Affine, LinearOp, Op
from leaflight.plain import Array

DARK = 0.01  # added before a logarithm, so that noise in dark bands does not swamp the rest
# The width of a bin over its wavelength: 7 nm and 12 nm in the green.
FINE, BROAD = 0.012, 0.022


class Bins(LinearOp):
    """Means of neighbouring columns. ``labels`` gives the bin of each leading column, or −1 for none."""

    labels: Array

    @classmethod
    def spanning(cls, nm: Array, share: float, used: Array | None = None) -> "Bins":
        """Bins of the ``used`` bands, each as wide as ``share`` of its wavelength or else a single band."""
        labels, start, last, count = np.full(len(nm), -1), -np.inf, -np.inf, 0
        for position in range(len(nm)) if used is None else np.flatnonzero(used).tolist():
            here = float(nm[position])
            if here + (here - last) / 2 > start * (1 + share):
                start, count = here, count + 1
            labels[position], last = count - 1, here
        return cls(labels)

    @cached_property
    def matrix(self) -> Array:
        members = self.labels[:, None] == np.arange(self.labels.max() + 1)
        return members / members.sum(axis=0)

    def __call__(self, X: Array) -> Array:
        return X[:, : len(self.labels)] @ self.matrix.astype(X.dtype, copy=False)


def logarithm(reflectance: Array) -> Array:
    return np.log(np.maximum(reflectance, 0) + DARK)


def with_logarithm(reflectance: Array) -> Array:
    """Log reflectance, then reflectance on a similar scale: together they can follow saturation."""
    return np.hstack([logarithm(reflectance), 4 * reflectance])


class Estimates(Op):
    """Simulated traits, as a linear function of ``with_logarithm`` of the binned spectrum."""

    bins: Bins
    line: Affine

    def __call__(self, X: Array) -> Array:
        weights, offset = (part.astype(X.dtype) for part in (self.line.weights, self.line.offset))
        return with_logarithm(self.bins(X)) @ weights + offset


class Shapes(Op):
    """The binned spectrum, its logarithm, the steps of that, and the steps of the standardised spectrum."""

    bins: Bins

    def __call__(self, X: Array) -> Array:
        binned = self.bins(X)
        logs = logarithm(binned)
        contrast = binned.std(axis=1, keepdims=True) + DARK / 10
        return np.hstack([binned, logs, np.diff(logs), np.diff(binned) / contrast])


def sketch(values: Array, nm: Array, most: int = 600) -> Array:
    """Up to ``most`` evenly spaced rows in the prior's bins: a model's record of what it has seen."""
    return Bins.spanning(nm, FINE)(values[:: -(-len(values) // most)]).astype(np.float32)
