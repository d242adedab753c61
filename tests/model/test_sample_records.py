"""A model recognises its training samples however they come back, and no others."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.leaves import leaves, noticed, renamed, scanned_again, stacked
from support.messages import refused_as

import leaflight as ll
from leaflight.model.sample_records import SampleRecords


@pytest.fixture(scope="module")
def old():
    return leaves(60, 0)


@pytest.fixture(scope="module")
def model(old, tmp_path_factory):
    path = tmp_path_factory.mktemp("seen") / "model.leaflight"
    ll.fit(old, "cab", method="plsr", level="leaf", folds=3).save(path)
    return ll.load(path)


def as_released(model, most=600):
    """Keep of the training samples only what the first release did."""
    return replace(model, training_samples=None, seen=model.trained_on.spectra[:most])


RETURNS = {
    "as they were": lambda old: old,
    "other ids and no lab values": lambda old: renamed(old, ()),
    "single precision": lambda old: renamed(old.replace(values=old.values.astype(np.float32)), ()),
    "three decimals": lambda old: renamed(old.replace(values=old.values.round(3)), ()),
    "two decimals": lambda old: renamed(old.replace(values=old.values.round(2)), ()),
    "other lab values": lambda old: renamed(old.replace(samples=old.samples * 10)),
    "other scans with their ids": lambda old: scanned_again(old).replace(samples=old.samples[[]]),
    "other scans with their lab values": lambda old: renamed(scanned_again(old, gain=0.05)),
    "other scans with rounded lab values": lambda old: renamed(
        scanned_again(old).replace(samples=old.samples.round(1))
    ),
    "close scans with nothing else": lambda old: renamed(scanned_again(old, gain=0.002), ()),
}


@pytest.mark.parametrize("way", RETURNS)
def test_training_samples_are_recognised(old, model, way):
    assert model.predict(RETURNS[way](old))["in_training"].all()


@pytest.mark.parametrize("way", ["as they were", "single precision", "three decimals", "other lab values"])
def test_a_released_file_recognises_copies(old, model, way):
    assert as_released(model).predict(RETURNS[way](old))["in_training"].all()


def test_new_samples_are_not_taken_for_old_even_under_the_same_ids(model):
    flags = [model.predict(leaves(60, seed))["in_training"].sum() for seed in range(1, 9)]
    assert sum(flags) == 0


@pytest.mark.parametrize("bands", [2, 5])
def test_few_bands_and_whole_number_lab_values_give_hardly_any_false_match(bands):
    def records(seed):
        random = np.random.default_rng(seed)
        values = random.uniform(0.1, 0.5, (300, bands))
        samples = pd.DataFrame({"y": np.round(50 * values[:, 0] + random.normal(0, 1, 300))})
        return SampleRecords.of(ll.Spectra(values.round(4), 500 + 70 * np.arange(bands), samples), "y")

    assert np.mean([records(0).compare(records(seed)).in_training for seed in range(1, 11)]) < 0.002


def test_the_gaps_of_a_noiseless_grid_are_not_taken_for_its_points():
    grid = renamed(ll.simulate({"cab": range(10, 70)}, level="leaf", bands="400:900:20"), ())
    even, odd = (SampleRecords.of(grid.take(slice(start, None, 2)), "cab") for start in (0, 1))
    assert not even.compare(odd).in_training.any()


def test_a_score_counts_only_the_new_samples(old, model):
    new = leaves(25, 1, "new")
    mixed = stacked(renamed(old.replace(values=old.values.round(4))), new)
    assert model.predict(mixed)["in_training"].tolist() == [True] * 60 + [False] * 25
    pd.testing.assert_series_equal(model.score(mixed), model.score(new))
    with refused_as("in-training"):
        model.score(old)


def test_one_scan_of_an_averaged_sample_is_recognised(old):
    scans = [scanned_again(old, seed, gain=0.01) for seed in range(3)]
    model = ll.fit(stacked(*scans), "cab", method="ridge", level="leaf", folds=2)
    assert model.predict(renamed(scans[1].take([7]), ()))["in_training"].all()


def test_every_sample_of_a_large_training_set_is_remembered(heard):
    many = leaves(1300, 2, nm=np.arange(400, 900, 50.0))
    model = ll.fit(many, "cab", method="ridge", level="leaf", folds=2)
    assert model.predict(renamed(many, ()))["in_training"].all()

    released = as_released(model)
    assert released.predict_and_score(many).scores is None
    assert heard("in-training")[-1].fields["remembers_all"] is False
    with refused_as("in-training", remembers_all=False):
        ll.update(released, many)
    assert released.score(leaves(30, 3, "new", nm=many.wavelengths))["n"] == 30


def test_the_command_gives_no_score_on_training_samples_and_removes_an_old_one(old, model, cli, tmp_path):
    model.save(tmp_path / "m.leaflight")
    for name, spectra in {"new": leaves(20, 1, "new"), "old": old}.items():
        spectra.to_frame().to_csv(tmp_path / f"{name}.csv")
        spectra.samples.to_csv(tmp_path / f"{name}_lab.csv")
        given = tmp_path / f"{name}.csv", "--traits", tmp_path / f"{name}_lab.csv"
        result = cli("predict", tmp_path / "m.leaflight", *given, "-o", tmp_path / "p.csv", "--overwrite")
        is_new = name == "new"
        assert result.status == 0 and ("R²" in result.out) == is_new
        assert (tmp_path / "p_scores.csv").exists() == is_new
        assert (pd.read_csv(tmp_path / "p.csv")["in_training"] != is_new).all()


def test_a_map_gives_no_score_on_the_plots_that_its_model_learned(scene, image, plots, tmp_path):
    boxes = [(x, y, x + 4, y + 3) for x in range(0, 24, 4) for y in range(2, 17, 3)]
    noise = np.random.default_rng(0).normal(50, 6, len(boxes)).round(1)
    path, places = image(scene.cube), plots(boxes, plot=[f"P{k}" for k in range(len(boxes))], cab=noise)
    model = ll.fit(ll.read(path, plots=places), "cab", method="knn", folds=3)
    for buffer in (0, 0.6):
        options = {"plots": places, "buffer": buffer, "overwrite": True}
        done, notices = noticed(ll.map, path, model, tmp_path / "m.tif", **options)
        assert done.scores is None and done.plots["in_training"].all()
        assert model.verdict.headline in notices["poor-model"]
        assert ll.update(model, ll.read(path, plots=places, buffer=buffer)) is model
