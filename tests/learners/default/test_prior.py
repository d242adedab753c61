import subprocess
import sys

import numpy as np
import pytest

import leaflight as ll
from leaflight.learners.default.prior import prior_for
from leaflight.spectra.bands import Bands

BANDS = Bands(np.arange(400.0, 2401, 10))


def correlation(prior, X, trait, values):
    return np.corrcoef(prior.estimates(X)(X)[:, prior.traits.index(trait)], values)[0, 1]


@pytest.fixture(scope="module")
def leaves():
    random = np.random.default_rng(5)
    ranges = {"N": (1.2, 2), "cab": (10, 70), "cw": (0.006, 0.025), "cm": (0.003, 0.012)}
    traits = {name: random.uniform(*ends, 150) for name, ends in ranges.items()}
    outputs = ("reflectance", "transmittance")
    return traits, *(ll.simulate(traits, "leaf", bands=BANDS, output=o).values.astype(float) for o in outputs)


@pytest.mark.parametrize("backing", [0, 0.95])
def test_estimates_follow_simulated_traits_on_any_backing(leaves, backing):
    traits, reflected, through = leaves
    X = reflected + through**2 * backing / (1 - reflected * backing)
    for trait in ("cab", "cw", "cm"):
        assert correlation(prior_for(BANDS, "leaf"), X, trait, traits[trait]) > 0.9


def test_a_noisy_range_loses_its_weight(leaves):
    traits, clean, _ = leaves
    noisy = clean + np.random.default_rng(0).normal(0, 0.03, clean.shape) * (BANDS.centres < 520)
    prior = prior_for(BANDS, "leaf")
    trusting = prior.estimates(clean)(noisy)[:, prior.traits.index("cab")]
    assert np.corrcoef(trusting, traits["cab"])[0, 1] < 0.9 < correlation(prior, noisy, "cab", traits["cab"])


def test_estimates_follow_real_traits(real):
    spectra = real("leaf/angers").resample(BANDS)
    for trait, column in (("cab", "cab_ug_cm2"), ("cw", "ewt_cm"), ("cm", "lma_g_cm2")):
        values = np.sqrt(spectra.samples[column].to_numpy(dtype=float))
        assert correlation(prior_for(BANDS, "leaf"), spectra.values, trait, values) > 0.85


def test_bands_beyond_the_simulator_are_left_out():
    assert prior_for(Bands(np.array([300.0, 350, 600, 800, 2600])), "leaf") is None
    prior = prior_for(Bands(np.array([350.0, 550, 670, 800, 2600])), "leaf")
    assert prior.bins(np.arange(5.0)[None]).tolist() == [[1, 2, 3]]


def test_a_cached_prior_needs_no_simulator():
    expected = prior_for(BANDS, "leaf").cross.sum()
    script = (
        "import sys, numpy as np, leaflight as ll\n"
        "from leaflight.learners.default.prior import prior_for\n"
        "print(prior_for(ll.Bands(np.arange(400.0, 2401, 10)), 'leaf').cross.sum())\n"
        "assert not {'numba', 'jax'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert float(done.stdout) == expected
