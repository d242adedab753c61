"""What the papers' recipes ask for beyond a comparison, each against a plain calculation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support.messages import refused_as

import leaflight as ll
from leaflight.studies.loading import load_recipe
from leaflight.studies.splits import with_share
from leaflight.studies.summaries import data as data_summaries
from leaflight.studies.summaries import scores as summaries

LINES = """
title = "Lines"
split.folds = 2
choice = { folds = 2, default = false }
compare.a = { features = ["corr(count=2)", "corr(count=1)"], learners = ["mlr"] }
"""
ONE_BAND = "corr(count=1)+mlr"


def best_line(X, y):
    """Fit a line to the most correlated band."""
    band = np.abs(np.corrcoef(X.T, y)[-1, :-1]).argmax()
    line = LinearRegression().fit(X[:, [band]], y)
    return lambda X: np.maximum(line.predict(X[:, [band]]), 0)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_leaders_are_scored_refitted_and_on_the_test_set(leaves, recipe):
    text = LINES + f'show.leaders.methods = ["{ONE_BAND}"]'
    done = ll.study(recipe(text), leaves, "cab", test="position=top")
    row = summaries.leaders(done, done.recipe.show["leaders"]).set_index("method").loc[ONE_BAND]
    X, test = done.training.data.X, done.training.test
    line = best_line(X, done.y)
    assert row["calibration_rmse"] == pytest.approx(rmse(line(X) - done.y))
    assert row["test_rmse"] == pytest.approx(rmse(line(test.values) - test.samples["cab"]), rel=1e-5)
    with refused_as("bad-recipe", key="show.leaders.methods"):
        load_recipe(recipe(LINES + 'show.leaders.methods = ["plsr"]'))


def test_shares_shrink_the_training_part_and_keep_the_test_samples(leaves, recipe):
    done = ll.study(recipe(LINES + 'show.shares = { of = "a", shares = [0.5, 0.05] }'), leaves, "cab")
    table = summaries.scores_by_share(done, done.recipe.show["shares"])
    rows = table[table["method"] == done.loaded.labels[ONE_BAND]]
    assert rows[["share", "samples"]].to_numpy().tolist() == [[0.5, 12], [1, 24]]
    X, y, groups, errors = done.training.data.X, done.y, done.training.holdouts[0].groups, []
    for k, whole in enumerate(done.splits.outer):
        train = with_share(whole, groups, 0.5, [0, k]).train
        assert set(train) < set(with_share(whole, groups, 0.8, [0, k]).train) < set(whole.train)
        errors += list(best_line(X[train], y[train])(X[whole.test]) - y[whole.test])
    assert rows["rmse"].iloc[0] == pytest.approx(rmse(errors))


def test_one_grouping_within_another(leaves, recipe, tmp_path, no_pictures):
    samples = leaves.samples.assign(leaf=["young", "old"] * 24, water=["dry"] * 24 + ["wet"] * 24)
    text = LINES + "show = { groups = {}, spectra = {} }\nclasses.rpiq = { fine = 0.1, superb = 1000 }"
    done = ll.study(recipe(text), leaves.replace(samples=samples), "cab", by="water, leaf")
    assert done.labels.name == "leaf"
    means = data_summaries.nested_means(done, 8)
    np.testing.assert_allclose(means["wet"]["old"], done.training.data.X[25::2].mean(axis=0), rtol=1e-5)
    assert set(done.table("a")["rpiq_class"]) == {"fine"}
    done.write(tmp_path / "out")
    within = pd.read_csv(tmp_path / "out/tables/groups.within.csv")
    assert set(within["group"]) == {"dry young", "dry old", "wet young", "wet old"}
    assert set(within["n"]) == {12}


@pytest.mark.parametrize(("drop_bands", "said"), [(None, True), ("none", False), ("600-700", False)])
def test_losing_the_papers_bands_is_said(leaves, recipe, drop_bands, said, heard):
    path = recipe(LINES + 'data.paper_bands."pair at 1357 nm" = [1357, 1357]')
    done = ll.study(path, leaves, "cab", level="canopy", drop_bands=drop_bands)
    assert (
        any("pair at 1357 nm" in notice.text for notice in heard("paper-bands-dropped", done.left_out))
        == said
    )


def test_a_measured_soil_lies_under_the_designs(canopies, recipe, tmp_path):
    (design := tmp_path / "bare.toml").write_text("[parameters]\nlai = 0\nrsoil = [0.5, 1]")
    path = recipe(LINES + f"show.lookup.design = '{design}'")
    soil = ll.Spectra(np.linspace(0.1, 0.4, 51)[None], canopies.wavelengths)
    done = ll.study(path, canopies, "lai", soil=soil)
    matches = data_summaries.best_matches(done, done.recipe.show["lookup"])
    np.testing.assert_allclose(
        matches.simulated, matches.table[["rsoil"]].to_numpy() @ soil.values, rtol=1e-4
    )
    with refused_as("soil-bands-missing"):
        ll.study(path, canopies, "lai", soil=soil.take_bands(soil.wavelengths < 700))
    with refused_as("soil-unused"):
        ll.study("maize-tdsi", canopies, "lai", soil=soil)
    networks = load_recipe("wheat-transformer", soil=soil).comparisons["networks"][:-1]
    assert all(c.design["soil"] is c.learner.design["soil"] is soil for c in networks)
