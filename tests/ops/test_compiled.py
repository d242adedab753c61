import numpy as np
import pytest
from scipy.spatial.distance import cdist

from leaflight.geo.maps.stored_input import compiled
from leaflight.ops.basic import Chain, Scale
from leaflight.ops.compiled import CompiledProcess
from leaflight.ops.process import ROUNDING, Covariance, Process


@pytest.mark.parametrize(("rows", "filled"), [(1, 44), (256, 44), (16_500, 44), (300, 2)])
def test_the_compiled_loop_sums_the_distances(rows, filled):
    """The points fill only so many dimensions, while the rows fill all."""
    random, width = np.random.default_rng(rows), 44
    points = random.normal(size=(30, filled)) @ random.normal(size=(filled, width)) / np.sqrt(filled)
    coefficients = random.normal(size=30)
    spans, weights = np.array([[0, 4], [4, width]]), np.array([0.5, 0.1])  # the second is too wide to compile
    covariance, scale = Covariance(np.zeros(width), spans, weights), Scale(np.zeros(width), np.ones(width))
    process = compiled(Process(Chain(()), scale, covariance, points, coefficients, 2.0))
    X = random.normal(size=(rows, width)).astype(np.float32)
    X[0] = points[0]
    expected = 2.0
    for (start, stop), weight in zip(spans, weights, strict=True):
        expected -= weight * np.hypot(cdist(X[:, start:stop], points[:, start:stop]), ROUNDING) @ coefficients
    assert isinstance(process, CompiledProcess)
    np.testing.assert_allclose(process(X)[:, 0], expected, atol=1e-4)
