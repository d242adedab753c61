import numpy as np
import pytest

from leaflight.core.gaussian_process.grams import (
    centred_within,
    label_gram,
    leave_group_out_residuals,
    posterior,
)
from leaflight.core.gaussian_process.likelihood import restricted_precision

RANDOM = np.random.default_rng(0)
FEATURES, Y = RANDOM.normal(size=(12, 4)), RANDOM.normal(5, 1, 12)
LABELS = np.array([0, 1, 2, 0, 1, 2, 3, 3, 0, 1, 4, 0])
COVARIANCE = FEATURES @ FEATURES.T + 0.5 * label_gram(LABELS) + 0.3 * np.eye(12)


def test_a_label_kernel_needs_every_label_to_agree():
    gram = label_gram(np.array(["a", "a", "a", "b"]), np.array([1, 1, 2, 1]))
    assert gram.tolist() == [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


def test_centring_a_kernel_is_centring_its_features():
    centred = FEATURES - [FEATURES[label == LABELS].mean(axis=0) for label in LABELS]
    stack = np.array([FEATURES @ FEATURES.T] * 2)
    assert centred_within(stack, LABELS)[1] == pytest.approx(centred @ centred.T)


def test_the_posterior_is_that_under_a_very_wide_prior_on_the_mean():
    observed, wide = np.array([0, 3, 4, 7, 9]), COVARIANCE + 1e7
    gain = np.linalg.solve(wide[np.ix_(observed, observed)], wide[observed]).T
    mean, covariance = posterior(COVARIANCE, observed, Y[observed])
    others = np.setdiff1d(np.arange(len(Y)), observed)
    assert mean == pytest.approx((gain @ Y[observed])[others], abs=1e-4)
    assert covariance == pytest.approx((wide - gain @ wide[observed])[others][:, others], abs=1e-4)


def test_leave_group_out_residuals_are_those_of_refitting():
    residuals = leave_group_out_residuals(restricted_precision(COVARIANCE.copy())[0], Y, LABELS)
    for label in range(5):
        kept = np.flatnonzero(label != LABELS)
        expected = Y[label == LABELS] - posterior(COVARIANCE, kept, Y[kept])[0]
        assert residuals[label == LABELS] == pytest.approx(expected, abs=1e-3)
