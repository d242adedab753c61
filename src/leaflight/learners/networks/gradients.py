"""SHAP values of a network, estimated as expected gradients."""

from functools import cache
from typing import Any

import jax
import numpy as np

from leaflight.core.ops.layers import ARCHITECTURES, Weights
from leaflight.core.ops.networks import NetworkModel
from leaflight.learners.networks.passes import JaxPass, compiled
from leaflight.plain import Array

TOLERANCE = 0.015  # of each sample's distance from the baseline
MOST_STEPS = 4096
ROWS_AT_ONCE = 256


def expected_gradients(
    op: NetworkModel, X: Array, background: Array, references: int = 16
) -> tuple[Array, float]:
    """Each column's share of each prediction, and the baseline that the shares start from.

    The gradient is integrated along straight paths to each sample from up to ``references`` background
    rows, spread evenly over the background's predictions; the baseline is their mean prediction. A sample's
    steps are doubled until its shares sum to its prediction less the baseline. Nothing is rescaled.
    """
    ranked = np.argsort(op(background)[:, 0], kind="stable")
    count = min(references, len(ranked))
    background = background[ranked[((np.arange(count) + 0.5) * len(ranked) / count).astype(int)]]
    baseline = float(op(background).mean())
    starts, ends = op.front(background), op.front(X)
    wanted = (op(X)[:, 0] - baseline) * op.back.scale
    slopes = np.zeros((len(X), count, ends.shape[1]))
    rows, steps = np.arange(len(X)), 0
    while len(rows) and steps < MOST_STEPS:
        # New points fall midway between the old. Each path has its own offset, so their errors cancel.
        new = steps or 4
        for at, start in enumerate(starts):
            shares = ((np.arange(new) + 0.5 * bool(steps)) / new + (at + 0.5) / count / 4) % 1
            for block in np.array_split(rows, -(-len(rows) * new // 16384)):
                points = start + shares[:, None, None] * (ends[block] - start)
                found = _slopes(op, points.reshape(-1, len(start))).reshape(points.shape).sum(axis=0)
                slopes[block, at] = (slopes[block, at] * steps + found) / (steps + new)
        steps += new
        sums = np.einsum("rki,rki->r", slopes[rows], ends[rows, None] - starts) / count
        rows = rows[np.abs(sums - wanted[rows]) > TOLERANCE * np.abs(wanted[rows]) + 1e-6]
    front = op.front.linear(X.shape[1])
    assert front is not None
    values = sum(slopes[:, at] @ front.weights.T * (X - row) for at, row in enumerate(background))
    return values / (count * op.back.scale), baseline


def _slopes(op: NetworkModel, inputs: Array) -> Array:
    """The gradient at each row of ``inputs``, which is that of the network that gives the median there."""
    inputs = inputs.astype(np.float32)
    chosen = op.median(op.answers(inputs)) if len(op.networks) > 1 else np.zeros(len(inputs))
    slopes = np.empty_like(inputs)
    for at, network in enumerate(op.networks):
        rows = np.flatnonzero(chosen == at)
        gradient, weights = (
            _gradient(network.kind, tuple(network.sizes.items())),
            jax.device_put(network.weights),
        )
        for start in range(0, len(rows), ROWS_AT_ONCE):
            block = np.resize(rows[start : start + ROWS_AT_ONCE], ROWS_AT_ONCE)  # one shape, one compilation
            slopes[block] = gradient(inputs[block], weights)
    return slopes


@cache
def _gradient(kind: str, sizes: tuple[tuple[str, Any], ...]) -> Any:
    def total(X: Array, weights: Weights) -> Any:
        return ARCHITECTURES[kind](JaxPass(weights), X, **dict(sizes)).sum()

    return compiled(jax.grad(total))
