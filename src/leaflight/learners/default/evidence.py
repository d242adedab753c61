"""The weights of a sum of kernels, by restricted marginal likelihood under a log-normal prior."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from leaflight.plain import Array

COMMON_DOUBT = 1.0  # the standard deviation of a shift shared by all log weights
_STEPS = 15
_JITTER = 1e-6


class Evidence(NamedTuple):
    """``precision`` is the inverse covariance with the mean projected out; ``cost`` is −log posterior."""

    logs: Array
    precision: Array
    cost: float

    @property
    def weights(self) -> Array:
        return np.exp(self.logs)

    @property
    def held_out_variance(self) -> float:
        """The mean predictive variance of a sample that is left out."""
        return float(np.mean(1 / self.precision.diagonal()))


def weigh(grams: Array, y: Array, shares: Array, doubts: Array) -> Evidence:
    """The likeliest weights of ``grams`` (kernels × n × n, noise among them) for a standardised ``y``.

    Each log weight has a normal prior about the log of its share, with its doubt as standard deviation.
    Newton's method on the average information matrix needs about six factorisations.
    """
    flat, centre = grams.reshape(len(grams), -1), np.log(shares)
    stiffness = np.linalg.inv(np.diag(doubts**2) + COMMON_DOUBT**2)

    def at(logs: Array) -> Evidence:
        precision, volume = _projected_inverse((np.exp(logs) @ flat).reshape(len(y), -1))
        penalty = (logs - centre) @ stiffness @ (logs - centre)
        return Evidence(logs, precision, (volume + y @ precision @ y + penalty) / 2)

    best = at(centre)
    for _ in range(_STEPS):
        dual = best.precision @ y
        parts = best.weights[:, None] * (grams.reshape(-1, len(y)) @ dual).reshape(len(grams), -1)
        pull = (best.weights * (flat @ best.precision.ravel()) - parts @ dual) / 2
        slope = pull + stiffness @ (best.logs - centre)
        curvature = parts @ best.precision @ parts.T / 2 + stiffness + np.diag(np.maximum(pull, 0))
        step = -np.linalg.solve(curvature, slope)
        if -slope @ step < 2e-3:
            break
        step *= min(1, 2 / np.abs(step).max())
        trials = (at(best.logs + step / 2**halvings) for halvings in range(5))
        if (better := next((trial for trial in trials if trial.cost < best.cost), None)) is None:
            break
        best = better
    return best


def inverse_root(matrix: Array) -> Array:
    """The inverse of the lower Cholesky factor, after a little is added to the diagonal of ``matrix``."""
    matrix.flat[:: len(matrix) + 1] += _JITTER * matrix.diagonal().mean()
    return lapack.dtrtri(np.linalg.cholesky(matrix), lower=1)[0]


def _projected_inverse(covariance: Array) -> tuple[Array, float]:
    root = inverse_root(covariance)
    inverse = root.T @ root
    sums = inverse.sum(axis=0)
    inverse -= np.outer(sums, sums / sums.sum())
    return inverse, np.log(sums.sum()) - 2 * np.log(root.diagonal()).sum()
