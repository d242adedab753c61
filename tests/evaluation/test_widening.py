"""Intervals follow the prediction and the distance from the training spectra, as far as errors do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.evaluation.intervals import half_width
from leaflight.evaluation.widening import learn_widening

NM = np.arange(400.0, 1001, 50)


def held_out(rng, count, exponent, shift=0.0):
    predicted, distance = rng.uniform(1, 10, count), rng.uniform(0.2, 0.4, count)
    measured = predicted + 0.05 * predicted**exponent * rng.normal(size=count)
    return measured + shift, predicted + shift, distance


@pytest.mark.parametrize("shift", [0, -20])
@pytest.mark.parametrize("exponent", [-0.5, 0, 0.5, 1])
def test_each_third_of_the_range_is_covered_however_errors_grow(exponent, shift):
    rng, covered = np.random.default_rng(0), []
    for _ in range(20):
        measured, predicted, distance = held_out(rng, 200, exponent, shift)
        widening = learn_widening(measured, predicted, distance)
        typical = half_width((predicted - measured) / widening(predicted, distance))
        measured, predicted, distance = held_out(rng, 900, exponent, shift)
        inside = np.abs(predicted - measured) <= typical * widening(predicted, distance)
        covered.append(inside[np.argsort(predicted)].reshape(3, -1).mean(axis=1))
    assert np.mean(covered, axis=0) == pytest.approx([0.9] * 3, abs=0.05)


def test_the_factor_is_one_on_average_and_bounded_for_any_spectrum():
    measured, predicted, distance = held_out(np.random.default_rng(1), 50, 1)
    widening = learn_widening(measured, predicted, distance)
    assert np.log(widening(predicted, distance)).mean() == pytest.approx(0, abs=1e-9)
    extreme = widening(np.array([-1e9, 1e9], "float32"), np.array([0, 1e15], "float32"))
    assert extreme.dtype == "float32" and 0.1 < extreme[0] < 1 < extreme[1] < 10


def test_constant_or_perfect_predictions_give_one_width():
    measured = np.arange(10.0)
    for predicted in (measured, np.full(10, 4.5)):
        widening = learn_widening(measured, predicted, np.zeros(10))
        assert widening.possible and widening(measured, np.zeros(10)) == pytest.approx(1)


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(2)
    trait = rng.uniform(1, 10, 120)
    values = 0.3 + np.outer(trait, np.sin(NM / 90)) / 60 + rng.normal(0, 0.004, (120, len(NM)))
    samples = pd.DataFrame({"y": trait * (1 + 0.1 * rng.normal(size=120)), "site": "north"})
    spectra = ll.Spectra(values, NM, samples)
    return ll.fit(spectra, "y", method="plsr", level="leaf"), spectra.replace(samples=samples[["site"]])


def widths(model, spectra):
    table = model.predict(spectra)
    return (table["y_high"] - table["y"]).to_numpy()


def test_a_model_widens_with_its_prediction_and_with_distance(fitted):
    model, spectra = fitted
    order = np.argsort(model.predict(spectra)["y"].to_numpy())
    assert widths(model, spectra)[order[-30:]].mean() > 1.8 * widths(model, spectra)[order[:30]].mean()
    weights = model.coefficients().to_numpy()[1:]
    unseen = np.cos(NM / 40) - weights * (np.cos(NM / 40) @ weights) / (weights @ weights)
    odd = spectra.replace(values=spectra.values + 0.05 * unseen)  # the same predictions
    assert (widths(model, odd) > 2 * widths(model, spectra)).all()


def test_a_site_of_a_kind_never_held_out_is_wider_still(fitted):
    model, spectra = fitted
    elsewhere = spectra.replace(samples=spectra.samples.assign(site="south"))
    assert widths(model, elsewhere) == pytest.approx(1.2 * widths(model, spectra))


def test_the_widening_is_saved_and_checked(fitted, tmp_path):
    model, spectra = fitted
    model.save(tmp_path / "good.leaflight")
    assert widths(ll.load(tmp_path / "good.leaflight"), spectra) == pytest.approx(widths(model, spectra))
    replace(model, widening=replace(model.widening, scale=0.0)).save(tmp_path / "bad.leaflight")
    with refused_as("model-damaged"):
        ll.load(tmp_path / "bad.leaflight")
