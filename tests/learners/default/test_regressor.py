from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.messages import refused_as

import leaflight as ll
from leaflight._utils.records import decode, encode
from leaflight.core.data import Columns, Data
from leaflight.core.gaussian_process.grams import posterior
from leaflight.core.metrics import r2, rmse
from leaflight.learners.default import regressor
from leaflight.learners.default.kernels import kernel_stack, kernels_on
from leaflight.learners.default.prior import prior_of
from leaflight.learners.default.regressor import TraitRegressor
from leaflight.learners.default.views import learn_views
from leaflight.learners.linear import PLSR
from leaflight.spectra.bands import Bands

BANDS = Bands(np.arange(400.0, 2401, 10))
TEST = np.arange(200, 400)


@pytest.fixture(scope="module")
def leaves():
    """400 simulated leaves with noisy spectra and lab values of chlorophyll."""
    random = np.random.default_rng(1)
    ranges = {"N": (1.2, 2.2), "cab": (10, 70), "car": (4, 14), "cw": (0.006, 0.025), "cm": (0.003, 0.012)}
    traits = {name: random.uniform(*ends, 400) for name, ends in ranges.items()}
    X = ll.simulate(traits, "leaf", bands=BANDS).values * random.normal(1, 0.04, (400, 1))
    X += random.normal(0, 0.001, X.shape)
    return Data(X, traits["cab"] + random.normal(0, 2, 400), Columns.of(BANDS), level="leaf")


def score(data, n, learner=None):
    fitted = (learner or TraitRegressor()).learn(data.take(np.arange(n)))
    return r2(data.y[TEST], fitted.predict(data.X[TEST]))


def at_bands(data, which):
    return replace(data, X=data.X[:, which], columns=Columns.of(BANDS.take(which)))


@parametrize_with_checks([TraitRegressor()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("n", "trait", "least"), [(5, "cab", 0.5), (12, None, 0.9), (12, "CW", 0.85)])
def test_few_samples_are_enough_even_with_no_hint_or_a_wrong_one(leaves, n, trait, least):
    assert score(leaves, n, TraitRegressor(trait=trait)) > least


@pytest.mark.parametrize(
    "which", [np.arange(40), np.r_[:30, 150:201], [9, 16, 27, 31, 34, 38, 46, 121, 180], [15, 40], [31]]
)
def test_any_bands(leaves, which):
    assert score(at_bands(leaves, which), 40) > 0.6


def test_bands_beyond_the_simulator_still_count(leaves):
    telling = np.random.default_rng(0).uniform(0.1, 0.4, 400)
    X = np.column_stack([leaves.X[:, ::10], telling])
    assert (
        score(Data(X, telling, Columns.of(Bands(np.r_[BANDS.centres[::10], 3400])), level="leaf"), 50) > 0.9
    )


@pytest.mark.parametrize("change", [lambda y: -y, lambda y: y - 40, lambda y: y + 1e6, lambda y: y**2])
def test_any_target(leaves, change):
    assert score(replace(leaves, y=change(leaves.y)), 40) > 0.9


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_does_not_matter(leaves, unit):
    assert score(replace(leaves, y=leaves.y * unit), 20) == pytest.approx(score(leaves, 20), abs=1e-6)


def test_constant_lab_values_or_spectra_give_the_mean(leaves):
    part = leaves.take(np.arange(10))
    assert TraitRegressor().learn(replace(part, y=np.full(10, 3.0))).predict(leaves.X) == pytest.approx(3)
    alike = TraitRegressor().learn(replace(part, X=part.X[[0] * 10], y=part.y - 50))
    assert alike.predict(leaves.X) == pytest.approx(part.y.mean() - 50)


def test_covariates_add_what_spectra_lack(leaves):
    stage = np.random.default_rng(0).normal(size=400)
    blind = replace(leaves, y=leaves.y + 60 + 15 * stage)
    told = replace(blind, X=np.column_stack([leaves.X, stage]), columns=leaves.columns.plus(["stage"]))
    assert score(blind, 40) < 0.7 < 0.95 < score(told, 40)


@pytest.mark.parametrize("columns", [Columns.of(BANDS, reflectance=False), Columns(tuple(BANDS.labels()))])
def test_input_that_is_not_reflectance(leaves, columns):
    data = replace(leaves, X=np.gradient(leaves.X, axis=1), columns=columns)
    assert score(data, 60) > 0.8
    part = data.take(np.arange(9))
    assert TraitRegressor().learn(part).details["notes"]
    assert not TraitRegressor().learn(leaves.take(np.arange(9))).details["notes"]


def test_an_unknown_hint_is_noted_and_an_unknown_level_refused(leaves):
    part = leaves.take(np.arange(20))
    fitted = TraitRegressor(trait="zinc").learn(part)
    assert "'zinc'" in fitted.details["notes"][0]
    assert np.array_equal(fitted.predict(leaves.X), TraitRegressor().learn(part).predict(leaves.X))
    with refused_as("unknown-name", nearest="leaf"):
        TraitRegressor(level="leafs").learn(part)


@pytest.mark.parametrize("scans", [1, 3])
def test_shuffled_labels_give_about_the_mean(leaves, scans):
    rows, spreads = np.repeat(np.arange(48), scans), []
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = leaves.X[rows] + random.normal(0, 0.001, (len(rows), len(BANDS)))
        data = replace(leaves, X=X, y=random.permutation(leaves.y)[rows], groups=rows)
        spreads.append(TraitRegressor().learn(data).predict(leaves.X[TEST]).var() / leaves.y.var())
    assert np.mean(spreads) < 0.05


@pytest.mark.parametrize("scans", [1, 3])
def test_a_typo_and_a_zero_are_named_and_not_learned(leaves, scans):
    y, rows = leaves.y.copy(), np.repeat(np.arange(40), scans)
    y[:2] = 812.5, 0
    data = replace(leaves, y=y, groups=np.arange(400))
    faulty, clean = TraitRegressor().learn_many([data.take(rows), data.take(rows[rows > 1])])
    assert faulty.predict(leaves.X) == pytest.approx(clean.predict(leaves.X))
    assert "812.5, 0" in faulty.details["notes"][0] and not clean.details["notes"]


def test_repeating_every_scan_changes_nothing(leaves):
    once, rows = leaves.take(np.arange(30)), np.repeat(np.arange(30), 3)
    fits = TraitRegressor().learn_many([once, replace(once.take(rows), groups=rows)])
    assert fits[1].predict(leaves.X) == pytest.approx(fits[0].predict(leaves.X), abs=0.01)


def test_an_offset_per_group_is_not_put_down_to_the_spectra(leaves):
    """Each batch has its own lab bias, and its own quirk in the spectra."""
    errors = []
    for seed in range(5):
        random, batch = np.random.default_rng(seed), np.arange(60) // 10
        X = leaves.X[:60] + random.normal(0, 0.003, (6, len(BANDS)))[batch]
        data = replace(leaves, X=X, y=leaves.y[:60] + 40 + 8 * np.array([1, -1] * 3)[batch])
        new = leaves.X[TEST] + random.normal(0, 0.003, (len(TEST), len(BANDS)))
        fits = TraitRegressor().learn_many([replace(data, groups=batch), data])
        errors.append([rmse(leaves.y[TEST] + 40, fit.predict(new)) for fit in fits])
    grouped, plain = np.mean(errors, axis=0)
    assert grouped < 0.95 * plain


def test_the_prediction_is_that_of_kriging(leaves):
    data = replace(leaves, y=leaves.y - 50).take(np.arange(25))
    op = TraitRegressor().learn(data).op
    Z = op.coordinates(leaves.X[:60])
    full = op.covariance(Z, Z) + 1e6  # an all but unknown mean
    # Residuals are the coefficients times the noise variance.
    noise = np.linalg.norm(data.y - op(data.X)[:, 0]) / np.linalg.norm(op.coefficients)
    expected = full[25:, :25] @ np.linalg.solve(full[:25, :25] + noise * np.eye(25), data.y)
    assert op(leaves.X[25:60])[:, 0] == pytest.approx(expected, abs=0.01)


def test_past_the_caps_every_sample_still_counts(leaves, monkeypatch):
    monkeypatch.setattr(regressor, "MOST_WEIGHED", 20)
    monkeypatch.setattr(regressor, "MOST_POINTS", 20)
    noisy = replace(leaves, y=leaves.y + np.random.default_rng(0).normal(0, 8, 400) * (np.arange(400) < 200))
    assert len(TraitRegressor().learn(noisy).op.points) == 20
    parts = [noisy.take(rows) for rows in (np.arange(200), *np.arange(200).reshape(10, 20))]
    errors = [rmse(leaves.y[TEST], fit.predict(leaves.X[TEST])) for fit in TraitRegressor().learn_many(parts)]
    assert errors[0] < 0.8 * np.mean(errors[1:])


def test_a_stored_operation_gives_the_same_in_float32(leaves):
    op, arrays = TraitRegressor().learn(leaves.take(np.arange(100))).op, []
    stored, X = decode(encode(op, arrays), arrays), np.tile(leaves.X, (3, 1))
    assert stored(X.astype(np.float32)) == pytest.approx(op(X), abs=1e-3)
    assert stored(X[:0]).shape == (0, 1)


@pytest.mark.parametrize(
    ("table", "target", "level", "most"),
    [
        ("leaf/angers", "cab_ug_cm2", "leaf", 0.65),
        ("leaf/yan_forest", "n_percent", "leaf", 0.85),
        ("canopy/eth_wheat_s2_2019_2022", "lai", "canopy", 0.9),
    ],
)
def test_it_beats_plsr_on_real_data(real, table, target, level, most):
    spectra = real(table).resample(BANDS) if level == "leaf" else real(table)
    X, y, errors = spectra.to_frame(), spectra.samples[target].to_numpy(dtype=float), []
    for seed in range(6):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [25])
        fits = (learner.fit(X.iloc[train], y[train]) for learner in (TraitRegressor(level), PLSR()))
        errors.append([rmse(y[test], fit.predict(X.iloc[test])) for fit in fits])
    ours, theirs = np.mean(errors, axis=0)
    assert ours < most * theirs


def test_percent_is_never_taken_silently(heard):
    leaves = ll.simulate({"cab": range(10, 70, 4)}, "leaf", bands="400:900:10")
    X, y = leaves.to_frame().add_suffix(" nm"), leaves.samples["cab"]
    with refused_as("scale-differs"):
        ll.TraitRegressor(level="leaf").fit(X, y).predict(X * 100)
    assert not heard("step-note")
    ll.TraitRegressor(level="leaf").fit(X * 100, y)
    assert heard("step-note")


def test_the_kernels_of_partly_measured_samples_predict_the_rest(leaves):
    data = leaves.take(np.arange(80))
    views, Z = learn_views(data.X, data.columns, prior_of(data))
    stack, _ = kernel_stack(views, kernels_on(views, Z[:20], data.y[:20]), Z)
    assert np.einsum("kii->k", stack.grams) == pytest.approx(80)
    covariance = np.tensordot(stack.shares, stack.grams, 1) + 0.1 * np.eye(80)
    assert r2(data.y[20:], posterior(covariance, np.arange(20), data.y[:20])[0]) > 0.9
