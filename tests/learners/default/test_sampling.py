from itertools import combinations

import numpy as np
import pytest

from leaflight.learners.default.sampling import NOISE, least_variance


def remaining(covariance, rows):
    rows = list(rows)
    known = covariance[np.ix_(rows, rows)] + NOISE * np.eye(len(rows))
    return np.trace(covariance - covariance[:, rows] @ np.linalg.solve(known, covariance[rows]))


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_is_near_the_best_of_all_and_ranked(seed):
    points = np.random.default_rng(seed).normal(size=(14, 2))
    covariance = np.exp(-np.linalg.norm(points[:, None] - points, axis=2) / 2)
    chosen = least_variance(covariance, 4)
    best = min(remaining(covariance, rows) for rows in combinations(range(14), 4))
    assert remaining(covariance, chosen) < 1.03 * best
    assert chosen[0] == min(chosen, key=lambda row: remaining(covariance, [row]))
    assert sorted(least_variance(covariance, 14)) == list(range(14))
