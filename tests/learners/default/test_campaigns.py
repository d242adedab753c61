import numpy as np
import pytest

from leaflight.core.gaussian_process.grams import label_gram, posterior
from leaflight.learners.default import campaigns
from leaflight.learners.default.expansion import Expansion
from leaflight.learners.default.samples import Samples
from leaflight.learners.default.weighting import Weighting
from leaflight.ops.process import Covariance


def test_each_campaign_gets_the_posterior_mean_of_the_four_parts(monkeypatch):
    """The weights are held at what is expected, and the process is written out in its features."""
    for name, value in {"PART_SDS": [1e-4] * 4, "CAMPAIGN_ERROR_SD": 1e-4, "COMMON_ERROR_SD": 1e-4}.items():
        monkeypatch.setattr(campaigns, name, value)
    random = np.random.default_rng(0)
    Z, y, labels = random.normal(size=(36, 40)), random.normal(size=30), np.array([2, 5, 5] * 12)
    kernel = Covariance(np.ones(40), np.empty((0, 2), dtype=int), np.empty(0))
    weighting = Weighting(np.ones(1), np.array([3.0]), Samples.among(y, None, 0), 1, 1, np.empty(0))
    found = campaigns.fit_campaigns(Expansion(kernel, Z[:30]), Z[:30], y, labels[:30], weighting)

    centred = Z - [Z[:30][labels[:30] == label].mean(axis=0) for label in labels]
    parts = [Z @ Z.T, centred @ centred.T, centred @ centred.T * label_gram(labels), label_gram(labels)]
    covariance = np.tensordot(campaigns.PART_WEIGHTS, parts, 1) + 3 * np.eye(36)
    each = kernel(Z[30:], Z[:30]) @ found.coefficients.T + found.offsets
    ours = each[np.arange(6), (labels[30:] == 5).astype(int)]
    assert ours == pytest.approx(posterior(covariance, np.arange(30), y)[0], abs=1e-3)


def test_a_campaign_that_only_repeats_other_samples_has_a_finite_fit():
    random = np.random.default_rng(1)
    Z, y, groups = random.normal(size=(21, 5)), random.normal(size=21), np.arange(21)
    samples = Samples(np.minimum(groups, 19), groups, None)  # the last row is a scan of the one before it
    kernel = Covariance(np.ones(5), np.empty((0, 2), dtype=int), np.empty(0))
    weighting = Weighting(np.ones(1), np.array([1.0]), samples, 1, 1, np.empty(0))
    found = campaigns.fit_campaigns(Expansion(kernel, Z[:5]), Z, y, groups // 10, weighting)
    first, second, third = found.residual_variances
    assert third == pytest.approx((first + second) / 2) and np.isfinite(found.offsets).all()
