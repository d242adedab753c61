import numpy as np
import pytest

from leaflight.core.data import Columns, Data
from leaflight.spectra.bands import Bands


@pytest.fixture
def as_data():
    """``Data`` from values, their wavelengths and, if it matters, a target."""

    def build(X, nm, y=None, groups=None):
        y = np.arange(len(X), dtype=float) if y is None else y
        return Data(np.asarray(X, dtype=float), y, Columns.of(Bands.of(nm)), groups)

    return build


@pytest.fixture(scope="session")
def curves():
    """Forty smooth random spectra from 400 to 2400 nm, and their wavelengths."""
    rng = np.random.default_rng(0)
    nm = np.arange(400.0, 2401)
    bumps = np.exp(-(((nm - rng.uniform(400, 2400, (60, 1))) / 60) ** 2))
    edge = 0.05 + 0.4 / (1 + np.exp((715 - nm) / 12))
    return edge * np.exp(0.08 * rng.normal(size=(40, 60)) @ bumps) + rng.normal(0, 2e-4, (40, len(nm))), nm
