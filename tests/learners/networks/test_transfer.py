from dataclasses import replace

import numpy as np
import pytest
from support.messages import refused_as

from leaflight._utils.cache import forget
from leaflight.core.data import Columns, Data
from leaflight.core.metrics import r2
from leaflight.learners.networks import leaf_angle, pretraining
from leaflight.learners.networks.transfer import Transfer
from leaflight.model.methods import method
from leaflight.physics.design import Design
from leaflight.spectra.bands import Bands
from leaflight.workflows.simulate import simulate

BANDS = Bands.of([450.0, 550, 670, 705, 720, 740, 800])
SMALL = {"network": "bpnn", "simulations": 1500, "pretrain_epochs": 100}


def measured(design, trait, rows=60):
    spectra = simulate(Design.of(design).replace(rows=rows, seed=7), bands=BANDS)
    known = {name: spectra.samples[name].to_numpy() for name in ("lai", "cab") if name in spectra.samples}
    y = known.pop(trait)
    return Data(spectra.values.astype(float), y, Columns.of(BANDS), trait=trait, known=known)


@pytest.fixture(scope="module")
def leaves():
    return replace(measured("leaf", "cab"), level="leaf")


def test_as_it_is_it_answers_in_the_simulators_unit_without_using_the_labels(leaves):
    learner = Transfer(tuning="none", **SMALL)
    answers = learner.learn(leaves).predict(leaves.X)
    assert r2(leaves.y, answers) > 0.8
    np.testing.assert_array_equal(answers, learner.learn(replace(leaves, y=leaves.y[::-1])).predict(leaves.X))


@pytest.mark.parametrize("tuning", ["none", "all", "staged"])
def test_a_dozen_labels_in_another_unit_are_enough(leaves, tuning):
    data = replace(leaves, y=leaves.y / 500 + 3)
    fit = Transfer(tuning=tuning, **SMALL).learn(data.take(np.arange(12)))
    assert r2(data.y[12:], fit.predict(data.X[12:])) > 0.75
    assert bool(fit.details["notes"]) == (tuning == "none")


def test_simulations_pass_through_the_steps_before(leaves):
    name = "log+centre+bpnn-tl(tuning=none, simulations=1500, pretrain_epochs=100)"
    assert r2(leaves.y, method(name).learn(leaves).predict(leaves.X)) > 0.8


def test_indices_do_not_cost_each_fold_its_own_pretraining(leaves):
    name = "with-indices(names='NDVI')+bpnn-tl(tuning=none, simulations=1500, pretrain_epochs=100)"
    first, second = method(name).learn_many([leaves.take(np.arange(30)), leaves.take(np.arange(30, 60))])
    assert first.details["pretraining_loss"] is second.details["pretraining_loss"]
    assert r2(leaves.y, first.predict(leaves.X)) > 0.8


def test_a_covariate_joins_after_the_pretraining(leaves):
    days = np.random.default_rng(0).uniform(300, 1500, len(leaves))
    X, y = np.c_[leaves.X, days], leaves.y + days / 15
    both = replace(leaves, X=X, y=y, columns=leaves.columns.plus(["degree days"]))
    name = "log+bpnn-tl(simulations=1500, pretrain_epochs=100)"
    fits = [method(name).learn(data.take(np.arange(30))) for data in (both, replace(leaves, y=y))]
    assert r2(y[30:], fits[0].predict(X[30:])) > 0.9 > 0.6 > r2(y[30:], fits[1].predict(leaves.X[30:]))
    np.testing.assert_array_equal(*(fit.details["pretraining_loss"] for fit in fits))
    assert fits[0].op.shape(8).columns == 1


def test_bands_beyond_the_simulator_are_left_out(leaves):
    X = np.c_[np.random.default_rng(0).uniform(0, 1, len(leaves)), leaves.X]
    wider = replace(leaves, X=X, columns=Columns.of(Bands.of([380, *BANDS.centres])))
    learner = Transfer(tuning="none", **SMALL)
    np.testing.assert_allclose(learner.learn(wider).predict(X), learner.learn(leaves).predict(leaves.X))


def test_folds_and_later_runs_share_a_pretraining_but_other_settings_do_not(leaves, tmp_path, monkeypatch):
    calls, simulated = [], pretraining.simulated
    monkeypatch.setenv("LEAFLIGHT_CACHE", str(tmp_path))
    monkeypatch.setattr(pretraining, "simulated", lambda *given: calls.append(1) or simulated(*given))
    learner, folds = Transfer(**SMALL), [leaves.take(np.arange(20)), leaves.take(np.arange(20, 50))]
    answers = []
    for _ in range(2):
        forget()
        answers.append(learner.learn_many(folds)[1].predict(leaves.X))
    np.testing.assert_array_equal(*answers)
    assert len(calls) == 1
    learner.learn(replace(leaves, trait="car"))
    learner.set_params(seed=1).learn(leaves)
    assert len(calls) == 3


@pytest.mark.parametrize("true", [26.8, 63.2])
def test_the_adjusted_angle_is_near_that_of_the_canopies(true, monkeypatch):
    monkeypatch.setattr(leaf_angle, "FOREST_ROWS", 2000)
    wheat = Design.of("wheat-transformer")
    data = measured(leaf_angle.with_angle(wheat, true), "lai")
    fit = Transfer(tuning="none", design="wheat-transformer", adjust_angle=True, **SMALL).learn(data)
    assert abs(fit.details["leaf_angle"] - true) < 10  # the design's own mean angle is 47°
    assert "leaf area index, leaf chlorophyll" in fit.details["notes"][0]
    assert leaf_angle.adjusted_angle(replace(data, known={"cab": data.known["cab"] * 11}), wheat, "lai")[
        1
    ] == ["lai"]


def test_with_one_angle_dataset_one_becomes_dataset_two():
    adjusted = leaf_angle.with_angle(Design.of("wheat-transformer"), 45 + 0.35 * 360 / np.pi**2).table()
    shipped = Design.of("wheat-transformer-adjusted").table()
    assert len(adjusted) == 30_240
    numbers = shipped.select_dtypes("number")
    np.testing.assert_allclose(adjusted[numbers.columns], numbers)


@pytest.mark.parametrize(
    ("settings", "changes", "refusal"),
    [
        ({"tuning": "head"}, {}, refused_as("unknown-name", name="head")),
        ({"network": "rf"}, {}, refused_as("unknown-name", name="rf")),
        ({"design": "wheat-transfer"}, {}, refused_as("wrong-level")),
        ({"design": "leaf", "trait": "lai"}, {}, refused_as("trait-not-varied", naming="lai")),
        ({"trait": "chlorofyl"}, {}, refused_as("unknown-name", name="chlorofyl")),
        ({"adjust_angle": True}, {}, refused_as("canopy-needed")),
        ({}, {"columns": Columns.of(BANDS, reflectance=False)}, refused_as("reflectance-needed")),
        ({}, {"columns": Columns(tuple("abcdefg"))}, refused_as("wavelengths-needed")),
        ({}, {"columns": Columns.of(Bands(BANDS.centres + 3000))}, refused_as("outside-simulator")),
    ],
)
def test_refusals_name_the_cause(leaves, settings, changes, refusal):
    with refusal:
        Transfer(**SMALL | settings).learn(replace(leaves, **changes))
