"""Partial least squares for one target, centred and unscaled.

One pass gives every component count, and many subsets of the rows (folds, resamples) advance together, so
each component costs one or two matrix products for all of them. X is never copied per subset or deflated:
the next direction is Xᵀ times the residual, and its scores are made orthogonal to the earlier ones, which
gives the same model as NIPALS.
"""

from dataclasses import dataclass

import numpy as np

from leaflight.plain import Array

_EXHAUSTED = 1e-13  # scores this small, relative to X, are rounding error: the rank has run out


@dataclass(frozen=True)
class Paths:
    """PLS models of each subset with 1, 2, 3 … components. Past the data's rank, a model stays the same."""

    X: Array  # centred on ``centre``
    centre: Array
    masks: Array  # subsets × samples, 1 for a training row
    means: Array  # of the target, per subset
    scores: Array  # subsets × components × samples; orthonormal on the training rows, and given for all
    loadings: Array  # subsets × components, of the target
    rotations: Array  # what gives the scores: weights of the columns or, if ``dual``, of the rows
    dual: bool

    @property
    def rank(self) -> int:
        """How many components the first subset allowed; at least 1."""
        return max(int(np.count_nonzero(self.loadings[0])), 1)

    def predictions(self) -> Array:
        """Subsets × component counts × samples, for the rows left out too."""
        return self.means[:, None, None] + np.cumsum(self.scores * self.loadings[:, :, None], axis=1)

    def held_out_errors(self, y: Array, subsets: int | None = None) -> Array:
        """Per component count, the RMSE over the rows left out by all subsets, or by the first so many."""
        subset, row = np.nonzero(self.masks[:subsets] == 0)
        fitted = np.cumsum(self.scores[subset, :, row] * self.loadings[subset], axis=1)
        return np.sqrt(np.mean((fitted + (self.means[subset] - y[row])[:, None]) ** 2, axis=0))

    def coefficients(self, components: int, subsets: slice = slice(None)) -> Array:
        """Subsets × columns."""
        total = (self.loadings[subsets, None, :components] @ self.rotations[subsets, :components])[:, 0]
        return total @ self.X if self.dual else total

    def equation(self, components: int, subset: int = 0) -> tuple[Array, float]:
        """One subset's coefficients and intercept, for X as it was given."""
        weights = self.coefficients(components, slice(subset, subset + 1))[0]
        centre = self.centre + self.masks[subset] @ self.X / self.masks[subset].sum()
        return weights, float(self.means[subset] - centre @ weights)

    def vip(self, y: Array, components: int, subset: int = 0) -> Array:
        """Each column's variable importance in projection; their squares average 1."""
        loadings = self.loadings[subset, :components]
        steps = self.scores[subset, :components] * loadings[:, None]
        residuals = (y - self.means[subset] - np.cumsum(steps, axis=0) + steps) * self.masks[subset]
        squares = (residuals @ self.X) ** 2
        shares = loadings**2 @ (squares / np.maximum(squares.sum(axis=1, keepdims=True), 1e-300))
        return np.sqrt(len(shares) * shares / max(shares.sum(), 1e-300))


def pls(
    X: Array, y: Array, components: int, masks: Array | None = None, columns: Array | None = None
) -> Paths:
    """Fit up to ``components`` on each row subset in ``masks`` (subsets × samples), or on all rows.

    ``columns`` (subsets × columns, 1 or 0) limits each subset to some of the columns.
    """
    n, p = X.shape
    masks = np.ones((1, n)) if masks is None else np.asarray(masks, dtype=float)
    counts = masks.sum(axis=1)
    components = max(1, min(components, p, int(counts.max()) - 1))
    centre = X.mean(axis=0)
    X = X - centre
    # The n × n Gram matrix pays for itself where it replaces enough products with X.
    dual = columns is None and n < p and n <= 4 * components * len(masks)
    gram = X @ X.T if dual else X
    size = np.trace(gram) if dual else np.linalg.norm(X)
    # Centring a constant column leaves rounding error, which must not be fitted.
    floor = _EXHAUSTED * (size + (_EXHAUSTED * n * (centre @ centre) if dual else np.linalg.norm(centre)))
    shares = masks / counts[:, None]
    means = shares @ y
    residuals = (y - means[:, None]) * masks
    # Scores and rotations undergo the same operations, so they lie side by side.
    state = np.zeros((len(masks), components, n + (n if dual else p)))
    scores, loadings = state[:, :, :n], np.zeros((len(masks), components))
    for k in range(components):
        new = state[:, k]
        t, direction = new[:, :n], new[:, n:]
        residuals -= np.vecdot(residuals, shares)[:, None] * masks
        direction[:] = residuals if dual else residuals @ X
        if columns is not None:
            direction *= columns
        t[:] = direction @ gram.T
        least = floor**2 * np.vecdot(direction, direction)
        t -= np.vecdot(t, shares)[:, None]
        for _ in range(2 if k else 0):  # a second pass removes what rounding left of the first
            new -= ((t * masks)[:, None] @ scores[:, :k].mT @ state[:, :k])[:, 0]
        length = np.vecdot(t * masks, t)
        new /= np.sqrt(np.where(length > least, length, np.inf))[:, None]
        loadings[:, k] = np.vecdot(t, residuals)
        residuals -= loadings[:, k, None] * t * masks
    return Paths(X, centre, masks, means, scores, loadings, state[:, :, n:], dual)


def training_masks(labels: Array) -> Array:
    """Folds × samples, true where a sample is in the fold's training part."""
    return labels != np.arange(labels.max() + 1)[:, None]


def error_curve(X: Array, y: Array, components: int, labels: Array) -> Array:
    """The cross-validated RMSE with 1, 2, 3 … components, from each sample's fold number."""
    return pls(X, y, components, training_masks(labels)).held_out_errors(y)


def best_count(errors: Array) -> int:
    """The component count at the lowest point of the whole curve; the fewest where they tie."""
    return int(np.argmax(errors <= errors.min() * (1 + 1e-9))) + 1


def tuned_pls(X: Array, y: Array, components: int, labels: Array) -> tuple[Paths, int]:
    """The fit to all rows, as subset 0, and the component count that cross-validates best."""
    paths = pls(X, y, components, np.vstack([np.ones(len(y)), training_masks(labels)]))
    return paths, best_count(paths.held_out_errors(y)[: paths.rank])
