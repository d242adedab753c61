"""Linear regressors. Each comes down to one coefficient per column and an intercept."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from annotated_types import MinLen

from leaflight._utils.errors import NotApplicableError
from leaflight._utils.parallel import interruptibly
from leaflight._utils.records import Array
from leaflight._utils.words import values_in_words
from leaflight.core.data import Data, Fitted
from leaflight.core.folds import fold_labels, splits
from leaflight.core.pls import pls, tuned_pls
from leaflight.core.settings import Count, Positive, Several, Whole
from leaflight.core.step import Regressor
from leaflight.ops.basic import Affine, Scale


class PLSR(Regressor):
    """Partial least squares on centred, unscaled columns.

    Without ``n_components``, it takes the count up to ``max_components`` that cross-validates best.

    Parameters
    ----------
    n_components : int, optional
        The number of components.
    max_components : int
        The most PLS components to try.
    folds : int
        The folds of the inner cross-validation, which keep groups together.
    seed : int
        Sets every random draw.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.learners.linear import PLSR
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> PLSR().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    n_components: Count | None = None
    max_components: Count = 20
    folds: Several = 5
    seed: Whole = 0

    known_as = "partial least squares regression (Wold et al. 2001)"

    def describe(self, data: Data) -> list[str]:
        count = f"The number of components was {self.n_components}."
        if self.n_components is None:
            count = (
                f"The number of components, up to {self.max_components}, was chosen by {self.folds}-fold "
                "cross-validation within the training samples."
            )
        return [f"{_scaling(data)} {count}"]

    def learn(self, data: Data) -> Fitted:
        if self.n_components is None:
            labels = fold_labels(len(data), self.folds, data.groups, self.seed)
            model = tuned_pls(data.X, data.y, self.max_components, labels)
        else:
            model = pls(data.X, data.y, self.n_components).model(data.y, self.n_components)
        return _equation(model.weights, model.intercept, n_components=model.components, vip=model.vip)


class Ridge(Regressor):
    """Ridge regression, with the penalty that gives the lowest cross-validated error.

    ``alphas`` are the penalties to try; by default they span the variance of X. Samples are left out one
    at a time, or in ``folds`` where groups tie them together. ``scale`` standardises the columns first.

    Parameters
    ----------
    alphas : float or list of float, optional
        The penalties to try.
    scale : bool
        Standardise the columns first.
    folds : int
        The folds of the inner cross-validation, which keep groups together.
    seed : int
        Sets every random draw.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.learners.linear import Ridge
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Ridge().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    alphas: Annotated[Sequence[Positive], MinLen(1)] | Positive | None = None
    scale: bool = False
    folds: Several = 5
    seed: Whole = 0

    known_as = "ridge regression (Hoerl and Kennard 1970)"

    def describe(self, data: Data) -> list[str]:
        inputs = _scaling(data, self.scale)
        if self.alphas is not None and np.size(self.alphas) == 1:
            return [f"{inputs} The penalty was {values_in_words(self.alphas)}."]
        grid = "a logarithmic grid" if self.alphas is None else values_in_words(self.alphas, "and")
        folds = f"{self.folds}-fold" if _is_grouped(data) else "leave-one-out"
        return [
            f"{inputs} The penalty was chosen from {grid} by {folds} cross-validation within the training "
            "samples."
        ]

    def learn(self, data: Data) -> Fitted:
        scaler = Scale.standardising(data.X)
        spread = scaler.scale if self.scale else 1.0
        X, y = (data.X - scaler.centre) / spread, data.y - data.y.mean()
        wide = X.shape[1] >= len(X)
        gram = X @ X.T if wide else X.T @ X
        variances, vectors = _eigen(gram)
        alphas = self._grid(variances.max(initial=1e-30))
        left = vectors if wide else X @ vectors / np.sqrt(variances)
        if not _is_grouped(data):
            errors = _leave_one_out(left, variances, y, alphas)
        else:
            folds = splits(len(X), self.folds, data.groups, self.seed)
            errors = np.vstack([_held_out(X, y, gram, alphas, *fold) for fold in folds])
        alpha = float(alphas[np.argmin(np.mean(errors**2, axis=0))])
        weights = left @ (y @ left / (variances + alpha)) @ X / spread
        return _equation(weights, data.y.mean() - scaler.centre @ weights, alpha=alpha)

    def _grid(self, largest: float) -> Array:
        if self.alphas is None:
            return largest * np.logspace(2, -9, 45)
        return np.atleast_1d(np.asarray(self.alphas, dtype=float))


class MLR(Regressor):
    """Ordinary least squares, for a few features. It needs more samples than columns.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.learners.linear import MLR
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> few = X[["560", "720"]]
    >>> MLR().fit(few, y).score(few, y) > 0.9
    True
    """

    known_as = "linear regression by ordinary least squares"

    def learn(self, data: Data) -> Fitted:
        n, p = data.X.shape
        if p >= n:
            raise NotApplicableError(
                f"mlr needs more samples than features, but got {n} samples and {p} features. Select a few "
                "first, as in spa+mlr, or use plsr.",
                code="too-few-samples",
            )
        scaler = Scale.standardising(data.X)
        X = scaler(data.X) * (np.ptp(data.X, axis=0) > 0)
        weights = np.linalg.lstsq(X, data.y - data.y.mean(), rcond=1e-10)[0] / scaler.scale
        return _equation(weights, data.y.mean() - scaler.centre @ weights)


def _is_grouped(data: Data) -> bool:
    return data.groups is not None and len(np.unique(data.groups)) not in (1, len(data))


def _equation(weights: Array, intercept: float, **details: Any) -> Fitted:
    return Fitted(Affine(weights[:, None], np.array([intercept])), details=details)


def _eigen(gram: Array) -> tuple[Array, Array]:
    """Find the eigenvalues that stand clear of rounding error, and their vectors."""
    values, vectors = interruptibly(np.linalg.eigh, gram) if len(gram) > 500 else np.linalg.eigh(gram)
    real = values > max(values[-1] * 1e-14, 1e-28)
    return values[real], vectors[:, real]


def _leave_one_out(left: Array, variances: Array, y: Array, alphas: Array) -> Array:
    """Compute the leave-one-out residuals, samples × penalties, from the leverages."""
    shrunk = variances[:, None] / (variances[:, None] + alphas)
    residuals = y[:, None] - left @ (shrunk * (y @ left)[:, None])
    return residuals / np.maximum(1 - 1 / len(y) - left**2 @ shrunk, 1e-14)


def _held_out(X: Array, y: Array, gram: Array, alphas: Array, train: Array, test: Array) -> Array:
    """Compute a fold's errors, test rows × penalties. Its Gram matrix is derived from the whole one."""
    mean = y[train].mean()
    if len(gram) == len(X):
        cross = gram[:, train] - gram[:, train].mean(axis=1, keepdims=True)
        cross -= cross[train].mean(axis=0)
        inner, outer, target = cross[train], cross[test], y[train] - mean
    else:
        held = X[test]
        centre = -held.sum(axis=0) / len(train)
        inner = gram - held.T @ held - len(train) * np.outer(centre, centre)
        outer, target = held - centre, y @ X - y[test] @ held - len(train) * mean * centre
    variances, vectors = _eigen(inner)
    path = (target @ vectors)[:, None] / (variances[:, None] + alphas)
    return outer @ vectors @ path + (mean - y[test])[:, None]


def _scaling(data: Data, scale: bool = False) -> str:
    """Say whether the inputs were scaled. Those of a table or of a season always are."""
    return (
        f"The inputs were {'standardised' if scale or data.columns.is_table else 'centred but not scaled'}."
    )
