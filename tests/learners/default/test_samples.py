import numpy as np
import pytest

from leaflight.learners.default.samples import Samples

Y = np.array([1.0, 1, 1, 2, 1, 3, 3, 4])
GROUPS = np.array([7, 7, 7, 7, 9, 9, 9, 2])


@pytest.mark.parametrize("seed", range(3))
def test_one_scan_of_each_sample_comes_first(seed):
    samples = Samples.among(Y, GROUPS, seed)
    assert sorted(samples.order) == list(range(8))
    assert samples.count == len({(GROUPS[row], Y[row]) for row in samples.order[:5]}) == 5
    assert samples.scans.tolist() == [3, 3, 3, 1, 1, 2, 2, 1]


def test_weighting_inverts_the_covariance_of_the_errors():
    samples, values = Samples.among(Y, GROUPS, 0), np.random.default_rng(0).normal(size=(8, 3))
    covariance = np.diag(0.3 * samples.scans) + 0.7 * (GROUPS[:, None] == GROUPS)
    assert samples.weighted(values, np.array([0.3, 0.7])) == pytest.approx(
        np.linalg.solve(covariance, values)
    )


@pytest.mark.parametrize("groups", [None, np.zeros(8, dtype=int), np.arange(8)])
def test_groups_that_tell_nothing_are_ignored(groups):
    samples = Samples.among(Y, groups, 0)
    assert (samples.count, samples.groups) == (8, None)
