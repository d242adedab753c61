import re

import numpy as np
import pytest
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.spatial import ConvexHull
from sklearn import decomposition
from sklearn.preprocessing import minmax_scale, scale
from support.messages import refused_as

from leaflight import features
from leaflight._utils.errors import NotApplicableError
from leaflight.core.data import Columns, Data
from leaflight.features.best_transform import learn_chain
from leaflight.features.catalog import CHAINS
from leaflight.spectra.bands import Bands

NM = np.arange(400.0, 2401, 4)
ORACLES = {
    "savgol": lambda R: savgol_filter(R, 5, 2),
    "d1": lambda R: np.gradient(R, NM, axis=1, edge_order=2),
    "d2": lambda R: savgol_filter(R, 3, 2, deriv=2, delta=4),
    "sqrt": np.sqrt,
    "log": np.log10,
    "inv": lambda R: 1 / R,
    "log-inv": lambda R: np.log10(1 / R),
    "log-sqrt": lambda R: np.log10(np.sqrt(R)),
    "inv-log": lambda R: 1 / np.log10(R),
    "sqrt-inv": lambda R: np.sqrt(1 / R),
    "snv": lambda R: StandardNormalVariate().fit_transform(R),
    "msc": lambda R: MultiplicativeScatterCorrection().fit_transform(R),
    "centre": lambda R: scale(R, with_std=False),
    "scale": scale,
    "detrend": lambda R: R - [np.polynomial.Polynomial.fit(NM, row, 2)(NM) for row in R],
    "minmax": lambda R: minmax_scale(R, axis=1),
    "continuum": lambda R: R / [hull(NM, row) for row in R],
    "raw": lambda R: R,
}
EVERY_CHAIN = list(dict.fromkeys([*ORACLES, *CHAINS]))


def hull(nm, row):
    corners = np.sort(ConvexHull(np.c_[np.r_[nm, nm[0], nm[-1]], np.r_[row, -1, -1]]).vertices)[:-2]
    return np.interp(nm, nm[corners], row[corners])


@pytest.mark.parametrize("chain", EVERY_CHAIN)
def test_agrees_with_other_libraries(chain, curves, as_data):
    expected = X = curves[0][:, ::4]
    for name in chain.split("+"):
        expected = ORACLES[name](expected)
    fitted, after = learn_chain(chain, as_data(X, NM))
    size = np.abs(expected).max()
    np.testing.assert_allclose(after.X, expected, atol=1e-9 * size)
    np.testing.assert_allclose(fitted.op(X[7:8].astype("f4")), expected[7:8], atol=1e-4 * size)
    assert after.columns.reflectance == (chain in ("raw", "savgol"))


@pytest.mark.parametrize("chain", [*EVERY_CHAIN, "pca"])
def test_zeros_negatives_and_flat_spectra_stay_finite(chain, curves, as_data):
    X = curves[0][:, ::4].copy()
    X[0], X[1], X[2, :20], X[3, -5:] = 0, 1, -0.02, 0
    fitted, after = learn_chain(chain, as_data(X, NM))
    assert np.isfinite(after.X).all() and np.isfinite(fitted.op(X.astype("f4"))).all()


def test_a_wide_window_equals_scipy(curves):
    X, nm = curves
    ours = features.Derivative(n=2, window=21, order=4, wavelengths=nm).fit_transform(X)
    np.testing.assert_allclose(ours, savgol_filter(X, 21, 4, deriv=2), atol=1e-12)


@given(st.integers(0, 99), st.sampled_from([3, 5, 11]))
def test_derivatives_are_exact_on_uneven_grids_and_never_cross_a_gap(seed, window):
    nm = 400 + np.random.default_rng(seed).uniform(1, 3, 60).cumsum() + 100 * (np.arange(60) >= 25)
    X = [1e-5 * nm**2 + 5 * (np.arange(60) >= 25)]
    for n, expected in ((1, 2e-5 * nm), (2, 2e-5)):
        ours = features.Derivative(n, window, wavelengths=nm).fit_transform(X)
        np.testing.assert_allclose(ours.to_numpy()[0], expected, rtol=1e-7)


def test_the_floor_is_reported_and_flags_a_new_band(as_data):
    fitted = features.Curve("inv").learn(as_data([[0, 0.2], [-0.1, 0.5]], [400, 800]))
    [note] = fitted.details["notes"]
    assert re.findall(r"\d+(?:\.\d+)?", note) == ["2", "0.001"]  # how many values were raised, and to what
    assert fitted.op(np.array([[0, 0.5]])).tolist() == [[1000, 2]]
    assert fitted.op.doubtful(np.array([[0, 0.3], [0.1, 0]])).tolist() == [False, True]


def test_a_logarithm_of_a_derivative_is_refused(curves, as_data):
    with refused_as("reflectance-needed", naming="log+d1", kind=NotApplicableError):
        learn_chain("d1+log", as_data(*curves))


def test_columns_after_the_bands_pass_through():
    X = np.array([[0.1, 0.2, 0.3, 25.0]])
    data = Data(X, np.zeros(1), Columns.of(Bands.of([400, 410, 420])).plus(["stage"]))
    np.testing.assert_allclose(features.Derivative().learn(data).op(X), [[0.01, 0.01, 0.01, 25]])


@pytest.mark.parametrize("every", [4, 100])
def test_pca_keeps_eigenvalues_above_one(curves, every):
    X = curves[0][:, ::every]
    count = np.sum(np.linalg.eigvalsh(np.corrcoef(X.T)) > 1)
    theirs = decomposition.PCA(count, svd_solver="full").fit_transform(scale(X))
    np.testing.assert_allclose(features.PCA().fit_transform(X), theirs, atol=1e-8)


@pytest.mark.parametrize(
    "settings", [{"window": 4}, {"window": 3, "order": 3}, {"window": "a"}, {"order": -1}]
)
def test_bad_settings_are_refused(curves, settings):
    with refused_as("bad-setting", setting=next(iter(settings))):
        features.SavitzkyGolay(**settings, wavelengths=curves[1]).fit(curves[0])


@pytest.mark.parametrize("name", ["SavitzkyGolay", "SNV", "MSC"])
def test_a_table_of_several_blocks_equals_its_rows_taken_apart(name):
    X = np.random.default_rng(0).random((2100, 1000))
    step = getattr(features, name)(wavelengths=np.arange(400, 1400)).fit(X)
    np.testing.assert_allclose(step.transform(X)[::300], step.transform(X[::300]), rtol=1e-9, atol=1e-12)
