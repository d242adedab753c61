import re
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator
from support.messages import refused_as

from leaflight._utils.records import write_archive
from leaflight.core.data import Columns, Data
from leaflight.core.metrics import r2
from leaflight.learners.catalog import LEARNERS, NETWORKS
from leaflight.learners.networks.base import train_models
from leaflight.learners.networks.boosting import reweigh
from leaflight.learners.networks.gradients import expected_gradients
from leaflight.learners.networks.regressors import BPNN, DNN, TwoBranch
from leaflight.learners.networks.transfer import TUNINGS
from leaflight.spectra.bands import Bands

COLUMNS = Columns.of(Bands.of(np.arange(500, 560, 10))).plus(["index"])


def samples(n, seed):
    """No straight line explains over 70% of this target."""
    X = np.random.default_rng(seed).uniform(-1, 1, (n, 7))
    return Data(X, 300 + 40 * (X[:, 0] + 0.7 * X[:, 6] + 2 * np.abs(X[:, 3])), COLUMNS)


TRAIN, TEST = samples(500, 0), samples(100, 1)


@cache
def fitted(name):
    return LEARNERS[name].build(epochs=25 if name.startswith("cnn-") else None).learn(TRAIN)


@pytest.mark.parametrize("name", [*NETWORKS, "bp-adaboost"])
def test_learns_a_known_function(name):
    assert r2(TEST.y, fitted(name).predict(TEST.X)) > 0.85
    assert fitted(name).details["loss"][-1] < fitted(name).details["loss"][0]


@pytest.mark.parametrize("name", ["dnn", "lstm", "bp-adaboost", "cnn-se-transformer"])
def test_shap_values_sum_to_the_prediction_less_the_baseline(name):
    values, baseline = expected_gradients(fitted(name).op, TEST.X[:20], TRAIN.X)
    expected = fitted(name).predict(TEST.X[:20]) - baseline
    np.testing.assert_allclose(values.sum(axis=1), expected, rtol=0.02, atol=1e-4 * expected.std())
    assert set(np.argsort(np.abs(values).mean(axis=0))[-3:]) == {0, 3, 6}
    assert np.corrcoef(values[:, 0], TEST.X[:20, 0])[0, 1] > 0.9


def test_shap_values_reach_the_bands_behind_each_bin():
    fit = BPNN(max_bands=3).learn(TRAIN)
    values, baseline = expected_gradients(fit.op, TEST.X, TRAIN.X)
    assert values.shape == TEST.X.shape
    np.testing.assert_allclose(values.sum(axis=1), fit.predict(TEST.X) - baseline, rtol=0.02)
    assert re.findall(r"\d+", fit.details["notes"][0]) == ["6", "3"]  # the bands, and their bins


def test_frozen_layers_and_their_moments_do_not_move():
    before = fitted("cnn-a").op
    trainee = replace(TwoBranch(attend=False).trainee(TEST), model=before)
    [after], _ = train_models([trainee], replace(TUNINGS["staged"][0], epochs=3), seed=0)
    for name, weight in before.networks[0].weights.items():
        assert np.array_equal(after.model.networks[0].weights[name], weight) != name.startswith("head.")
    assert before.networks[0].weights["norm1.mean"].any()


@pytest.mark.parametrize("name", ["dnn", "bp-adaboost"])
def test_unequal_parts_get_exactly_what_each_gets_alone(name):
    narrow = Data(TRAIN.X[:200, :4], TRAIN.y[:200], COLUMNS.take(np.arange(4)))
    learner = LEARNERS[name].build(epochs=10)
    together = learner.learn_many([TRAIN, narrow])[1].predict(narrow.X)
    np.testing.assert_array_equal(together, learner.learn(narrow).predict(narrow.X))
    assert not np.allclose(together, learner.set_params(seed=1).learn(narrow).predict(narrow.X))


@pytest.mark.parametrize("name", ["gru", "cnn"])
@pytest.mark.parametrize("count", [2, 6])
def test_as_a_meta_learner_it_beats_each_base_prediction(name, count):
    random = np.random.default_rng(0)
    y = random.normal(50, 10, 500)
    X = y[:, None] + random.normal(0, 4, (500, count))
    learner = LEARNERS[name].build().fit(X[:250], y[:250])
    assert learner.score(X[250:], y[250:]) > max(r2(y[250:], base) for base in X[250:].T)


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_a_recurrent_network_uses_the_first_bands_of_many(name):
    """In four windows with shared weights, both score under 0.3."""
    X = np.random.default_rng(0).normal(size=(200, 64))
    X[:, :8] = X[:, :1] + 0.3 * X[:, 1:9]
    y = X[:, :8].mean(axis=1)
    assert LEARNERS[name].build().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.6


def test_the_held_out_fifth_keeps_groups_whole():
    groups = np.arange(500) // 10
    held = DNN().trainee(replace(TRAIN, groups=groups)).job(DNN.plan, seed=0).held
    assert held.sum() == 100
    assert not set(groups[held]) & set(groups[~held])


def test_boosting_weights_follow_druckers_equations():
    vote, sample_weights = reweigh(np.array([0.0, 0.0, 0.0, 2.0]), np.ones(4))
    assert vote == pytest.approx(np.log(3))
    np.testing.assert_allclose(sample_weights / sample_weights.sum(), [1 / 6, 1 / 6, 1 / 6, 1 / 2])
    assert reweigh(np.array([1.0, 2.0]), np.ones(2))[0] < 0


def test_hidden_layers_are_given():
    assert [layer.shape[1] for layer in fitted("dnn").op.hidden(TEST.X)] == [256, 128, 64, 32, 16]


def test_a_saved_network_predicts_the_same_without_jax(tmp_path):
    fit = fitted("cnn-se-transformer")
    write_archive(tmp_path / "saved", [fit.op, TEST.X, fit.op(TEST.X)])
    script = """if True:
        import sys, numpy, leaflight.ops.networks, leaflight._utils.records as plain
        document, arrays = plain.read_archive(sys.argv[1])
        op, X, expected = plain.decode(document["content"], arrays)
        assert numpy.allclose(op(X), expected, rtol=1e-12) and not {"jax", "sklearn"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "saved"], check=True)


@pytest.mark.parametrize("setting", [{"epochs": 0}, {"dropout": 1}, {"rate": "fast"}, {"widths": (8, 0)}])
def test_a_bad_setting_is_named(setting):
    with refused_as("bad-setting", setting=next(iter(setting))):
        DNN(**setting).learn(TRAIN)


def test_is_a_scikit_learn_regressor():
    results = check_estimator(BPNN(epochs=150), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
