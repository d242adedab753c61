"""Gram matrices from labels, and what a Gaussian process with an unknown mean says about held-out samples."""

import numpy as np

from leaflight._utils.records import Array
from leaflight.core.gaussian_process.likelihood import restricted_precision


def label_gram(*labels: Array) -> Array:
    """Make the kernel of a random effect: 1 where two samples agree in every one of ``labels``, else 0."""
    return np.all([column[:, None] == column for column in labels], axis=0).astype(float)


def averaging_matrix(labels: Array) -> Array:
    """Make the matrix that takes a value per sample to a mean per label, in the labels' sorted order."""
    members = np.unique(labels)[:, None] == labels
    return members / members.sum(axis=1, keepdims=True)


def centred_within(grams: Array, labels: Array) -> Array:
    """Centre one Gram matrix, or a stack, as if each sample's features had lost the mean of its label."""
    averaging, codes = averaging_matrix(labels), np.unique(labels, return_inverse=True)[1]
    grams = grams - (averaging @ grams)[..., codes, :]
    return grams - (grams @ averaging.T)[..., codes]


def posterior(covariance: Array, observed: Array, y: Array) -> tuple[Array, Array]:
    """Find the mean and covariance of the other samples, given the values ``y`` of the rows ``observed``.

    ``covariance`` is the weighted sum of Gram matrices over all samples, their own errors included. The
    overall mean is unknown (ordinary kriging), and the result allows for that.
    """
    others = np.delete(np.arange(len(covariance)), observed)
    among, cross = covariance[np.ix_(observed, observed)], covariance[np.ix_(others, observed)]
    precision = restricted_precision(among.copy())[0]
    # Start from the plain mean of the observed rows, and regress what it misses on their contrasts.
    kriging = (cross - among.mean(axis=0)) @ precision + 1 / len(y)
    half_change = kriging @ (kriging @ among / 2 - cross).T
    spread = covariance[np.ix_(others, others)]
    spread += half_change
    spread += half_change.T
    return kriging @ y, spread


def leave_group_out_residuals(precision: Array, y: Array, groups: Array) -> Array:
    """Compute each sample's residual when its whole group is left out, from the restricted precision."""
    dual, residuals = precision @ y, np.empty(len(y))
    sizes = np.bincount(groups)[groups]
    for size in np.unique(sizes):  # groups of one size are solved together
        rows = np.flatnonzero(sizes == size)
        blocks = rows[np.argsort(groups[rows], kind="stable")].reshape(-1, size)
        systems = precision[blocks[:, :, None], blocks[:, None, :]]
        residuals[blocks] = np.linalg.solve(systems, dual[blocks][..., None])[..., 0]
    return residuals
