import numpy as np
import pytest
from scipy.linalg import qr
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import cross_val_predict
from support.messages import mentions, refused_as

from leaflight import features
from leaflight._utils.errors import NotApplicableError
from leaflight.core.folds import splits
from leaflight.features.catalog import STEPS
from leaflight.features.pls_selectors import _draw, _units, projection_chains

NM = np.arange(400.0, 1000, 10)
PLANTED = [450, 700, 880]


def planted(seed=0):
    rng = np.random.default_rng(seed)
    X = 0.3 + 0.02 * rng.normal(size=(150, len(NM)))
    X[:, np.isin(NM, PLANTED)] *= 1.3
    return X, X[:, np.isin(NM, PLANTED)] @ [40, -40, 40] + rng.normal(0, 0.1, 150)


@pytest.mark.parametrize("name", ["cars", "scars", "spa", "uve", "vip", "corr", "forest-screen"])
def test_recovers_planted_bands(name):
    X, y = planted()
    step = STEPS[name].build(wavelengths=NM, **({"trees": 20} if name == "forest-screen" else {})).fit(X, y)
    selected = step.details_["selected"]
    assert set(PLANTED) <= set(selected) and len(selected) <= 25
    assert NM[step.get_support()].tolist() == selected == step.get_feature_names_out().astype(float).tolist()
    np.testing.assert_array_equal(step.transform(X), X[:, np.isin(NM, selected)])


@pytest.mark.parametrize("name", ["cars", "scars", "spa", "uve"])
def test_recovers_planted_bands_in_real_spectra(name, real, as_data):
    spectra = real("leaf/ely_crops").take_bands(slice(None, None, 20))
    X, nm = spectra.values.astype(float), spectra.wavelengths
    y = X[:, np.isin(nm, [700, 1100, 1900])] @ [1, -1, 1] + np.random.default_rng(0).normal(0, 3e-4, len(X))
    selected = STEPS[name].build().learn(as_data(X, nm, y)).details["selected"]
    assert np.abs(np.subtract.outer([700, 1100, 1900], selected)).min(axis=1).max() <= 20
    assert len(selected) < 0.6 * len(nm)


@pytest.mark.parametrize("step", [features.CARS(runs=10), features.SPA(max_bands=8)], ids=repr)
def test_the_winning_error_is_that_of_pls_on_the_chosen_bands(step, as_data):
    X, y = planted()
    groups = np.arange(150) // 5
    fitted = step.learn(as_data(X, NM, y, groups))
    kept, folds = fitted.op(X), splits(150, 5, groups)
    errors = [
        np.sqrt(np.mean((cross_val_predict(PLSRegression(k + 1, scale=False), kept, y, cv=folds) - y) ** 2))
        for k in range(min(10, kept.shape[1]))
    ]
    assert fitted.details["errors"].min() == pytest.approx(min(errors))


def test_spa_is_pivoted_qr_and_stops_at_the_rank():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(30, 12)) @ rng.normal(size=(12, 40))
    pivots = qr(X, pivoting=True)[2]
    assert projection_chains(X, np.array([3, pivots[0]]), 20)[1].tolist() == pivots[:12].tolist()


def test_resamples_keep_groups_whole(as_data):
    masks = _draw(
        _units(as_data(planted()[0], NM, groups=np.arange(150) // 5)), 7, 0.8, np.random.default_rng(0)
    )
    assert not np.ptp(masks.reshape(7, 30, 5).astype(int), axis=2).any()
    assert (masks.sum(axis=1) == 120).all()


def test_an_empty_result_keeps_the_best_and_says_so():
    details = features.VIP(threshold=99, wavelengths=NM).fit(*planted()).details_
    assert len(details["selected"]) == 10 and mentions(details["notes"][0], "10")


def test_reserved_ranges(curves, as_data):
    X, nm = curves
    y = X[:, 150]
    order = nm[np.argsort(-np.abs(np.corrcoef(y, X.T)[0, 1:]))]
    water = [order[(order >= low) & (order <= low + 100)][:2] for low in (1390, 1870)]
    step = STEPS["corr-water"].build()
    assert step.learn(as_data(X, nm, y)).details["selected"] == sorted(np.r_[order[:6], *water])
    with refused_as("bands-missing", naming="1870–1970 nm", kind=NotApplicableError):
        step.learn(as_data(X[:, :1200], nm[:1200], y))
    with refused_as("bad-setting", setting="ranges"):
        features.TopCorrelation(ranges="water").fit(X, y)


def test_the_forest_keeps_the_bands_and_five_indices_without_twins(curves, as_data):
    X, nm = curves
    data = as_data(X, nm, X[:, 400] - X[:, 270])
    data = data.through(features.Indices("wheat-twenty", keep_bands=True).learn(data))
    fitted = features.ForestScreen(trees=20).learn(data)
    assert (fitted.columns.n_bands, len(fitted.columns.names)) == (len(nm), len(nm) + 5)
    assert "DVI" in fitted.details["selected"] and "IDVI" not in fitted.details["importance"]


@pytest.mark.parametrize("then", [None, "corr"])
def test_the_screen_finds_the_transform_that_makes_the_target_linear(then, as_data):
    X = np.random.default_rng(0).uniform(0.02, 0.6, (80, 12))
    fitted = features.BestTransform(then).learn(as_data(X, NM[:12], 1 / X[:, 3] - 1 / X[:, 8]))
    errors = fitted.details["errors"]
    assert fitted.details["transform"] == "inv" and len(errors) == 21
    assert fitted.details["kept"] == [name for name in errors if errors[name] <= errors["raw"]]
    assert fitted.op(X).shape == (80, 10 if then else 12)
