import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support.messages import refused_as

import leaflight as ll
from leaflight.physics.design import Design
from leaflight.physics.lookup import nearest


@pytest.mark.parametrize("cost", ["rmse", "angle"])
@pytest.mark.parametrize(
    ("rows", "bands", "table_noise", "k"),
    [
        (6000, 120, 0, 1),
        (6000, 120, 0, 30),
        (6000, 120, 0.02, 3),
        (3000, 9, 0, 100),
        (10, 120, 0, 10),
        (1, 50, 0, 1),
    ],
)
def test_matches_equal_a_full_search(cost, rows, bands, table_noise, k):
    nm, design = np.linspace(400, 2400, bands).round(), Design.of("canopy")
    table = ll.simulate(design.replace(rows=rows, noise={"additive": table_noise}), bands=nm).values
    spectra = ll.simulate(
        design.replace(rows=60, seed=1, noise={"additive": 0.01, "gain": 0.2}), bands=nm
    ).values
    spectra[0], spectra[1] = table[-1], np.random.default_rng(0).random(bands)
    if cost == "rmse":
        every = cdist(spectra, table) / np.sqrt(bands)
    else:
        every = np.arccos(1 - cdist(spectra, table, "cosine"))
    costs, positions = nearest(table, spectra, k, cost)
    np.testing.assert_allclose(costs, np.sort(every)[:, :k], atol=1e-6)
    np.testing.assert_allclose(np.take_along_axis(every, positions, 1), costs, atol=1e-6)


def test_mistakes_are_named():
    table = np.eye(3)
    for spectra, k, code in (
        (table, 4, "too-few-rows"),
        (table[:, :2], 1, "bands-differ"),
        (table * np.nan, 1, "values-missing"),
    ):
        with refused_as(code):
            nearest(table, spectra, k)
