import pickle
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import leaflight as ll
from leaflight._utils.cache import forget
from leaflight.core.data import Columns, Data
from leaflight.features.catalog import STEPS
from leaflight.features.selectors import TopCorrelation
from leaflight.learners.kernels import KNN
from leaflight.studies.choosing import InnerErrors
from leaflight.studies.contenders import Contender
from leaflight.studies.runner import _per_spectrum

SMALL = """
title = "Small"
split.folds = 3
choice = { folds = 2, default = false }
compare.a = { features = ["corr", "snv+corr"], learners = ["plsr", "knn"], optimistic = true }
"""


def relabelled(spectra, y):
    return spectra.replace(samples=spectra.samples.assign(cab=y))


def counting(monkeypatch, step, stop_at=None):
    calls, learn = Counter(), step.learn

    def counted(self, data):
        calls["fits"] += 1
        if calls["fits"] == stop_at:
            raise KeyboardInterrupt
        return learn(self, data)

    monkeypatch.setattr(step, "learn", counted)
    return calls


def test_test_labels_change_neither_the_choice_nor_its_predictions(leaves, recipe):
    path = recipe(SMALL + 'compare.b = { screen = "a", then = "pca", learners = ["ridge"] }')
    first = ll.study(path, leaves, "cab")
    test, y = first.splits.outer[0].test, leaves.samples["cab"].to_numpy().copy()
    y[test] = y[test][::-1] * 3
    second = ll.study(path, relabelled(leaves, y), "cab")
    assert first.winners[0] == second.winners[0]
    np.testing.assert_array_equal(
        *(done.predicted.outer.predicted[done.winners[0]][0] for done in (first, second))
    )
    assert not np.allclose(*(done.predicted.optimistic.predicted["corr+plsr"][0] for done in (first, second)))


def test_noise_scores_only_when_features_are_selected_first(recipe):
    rng = np.random.default_rng(0)
    noise = ll.Spectra(
        rng.normal(0.3, 0.01, (40, 1500)), np.arange(400, 1900), pd.DataFrame({"y": rng.random(40)})
    )
    done = ll.study(recipe(SMALL), noise, "y", level="leaf", drop_bands="none")
    assert done.table("a")["optimistic_r2"].max() > 0.4
    assert done.scores["r2"].max() < 0.2 and done.scores["r2"][0] < 0.05


def test_a_score_equals_plain_cross_validation(leaves, recipe):
    done = ll.study(recipe(SMALL), leaves, "cab")
    X, y, errors = done.training.spectra.to_frame(), done.y, []
    for trial in done.splits.outer:
        fitted = ll.method("snv+corr+knn").learn(done.training.data.take(trial.train))
        errors += list(fitted.predict(X.to_numpy()[trial.test]) - y[trial.test])
    assert done.scores.set_index("method")["rmse"]["snv+corr+knn"] == pytest.approx(
        np.sqrt(np.mean(np.square(errors)))
    )


def test_learners_share_their_features(leaves, recipe, monkeypatch):
    calls = counting(monkeypatch, TopCorrelation)
    ll.study(recipe(SMALL), leaves, "cab")
    assert calls["fits"] == 2 * (3 + 3 * 2 + 1)  # per chain: the folds, their inner folds, and all samples


def test_an_interrupted_study_resumes_and_changes_are_never_stale(leaves, recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFLIGHT_THREADS", "1")
    calls = counting(monkeypatch, KNN, stop_at=12)
    with pytest.raises(KeyboardInterrupt):
        ll.study(recipe(SMALL), leaves, "cab")

    def fits(text, spectra, **options):
        forget()
        before = calls["fits"]
        scores = ll.study(recipe(text), spectra, "cab", **options).scores
        return calls["fits"] - before, scores

    resumed, scores = fits(SMALL, leaves)
    shutil.rmtree(tmp_path / "batches")
    whole, expected = fits(SMALL, leaves)
    assert 0 < resumed <= whole - 9
    pd.testing.assert_frame_equal(scores, expected)
    assert fits(SMALL, leaves)[0] <= 1
    assert fits(SMALL + "settings.corr.count = 3", leaves)[0] >= 24
    assert fits(SMALL, relabelled(leaves, leaves.samples["cab"] + np.eye(48)[0]))[0] >= 24
    assert fits(SMALL, leaves, seed=1)[0] >= 24


def test_batches_can_travel_to_a_cluster(leaves, recipe, monkeypatch):
    def remote(function, items, scheduler, ahead):
        assert scheduler == "somewhere"
        return (pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))) for item in items)

    monkeypatch.setattr("leaflight.studies.runner.map_blocks", remote)
    assert ll.study(recipe(SMALL), leaves, "cab", scheduler="somewhere").scores["r2"][0] > 0.3


def test_the_worst_group_decides_and_then_the_range():
    errors = {"best overall": [0, 0, 3, 3], "uneven": [1, 1, 2, 2], "even": [2, 2, 2.01, 2.01]}
    inside = InnerErrors(np.arange(4), {name: np.array(values, float) for name, values in errors.items()})
    field = [Contender(name, "", "", (), None) for name in errors]
    assert inside.winner(field, pd.Series(list("aabb"))) == "even"
    assert inside.winner(field[:2], pd.Series(list("aabb"))) == "uneven"


def test_what_the_data_lack_is_left_out_and_said(leaves, recipe, tmp_path, no_pictures):
    text = SMALL + 'compare.b = { features = ["corr-water"], learners = ["plsr"] }\n'
    text += "data.range = [400, 2400]\nshow.groups = {}"
    ll.study(recipe(text), leaves.take_bands(leaves.wavelengths < 1000), "cab").write(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    for words in (
        "Left out “correlation ranking with water bands · PLSR”",
        "1390–1490 nm",
        "cover 400–990 nm",
        "Name one with by=",
    ):
        assert words in page
    assert (tmp_path / "out/tables/a.csv").exists()


def test_the_report_of_fit_takes_a_fresh_studys_model(leaves, recipe, tmp_path, no_pictures):
    done = ll.study(recipe(SMALL.replace("split.folds = 3", 'split.kind = "random"')), leaves, "cab")
    ll.write_report(done.model, tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/scores.csv")["rmse"][0] == pytest.approx(done.scores["rmse"][0])
    assert len(pd.read_csv(tmp_path / "out/predictions.csv")) == done.scores["n"][0] < len(leaves)


def test_a_test_set_gives_the_headline(leaves, recipe, tmp_path, no_pictures):
    done = ll.study(recipe(SMALL + "data.range = [500, 900]"), leaves, "cab", test="position=top")
    top = leaves.take((leaves.samples["position"] == "top").to_numpy())
    error = done.model.predict(top)["cab"] - top.samples["cab"]
    assert (len(done.y), done.scores["n"][0]) == (32, 16)
    assert done.scores["rmse"][0] == pytest.approx(np.sqrt(np.mean(error**2)))
    done.write(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "reduced the spectra to 41 bands (500–900 nm)" in page and "not measured" not in page


def test_the_command(cli, leaves, recipe, tmp_path):
    leaves.to_frame(samples=True).rename(columns={"cab": "<b>$cab$"}).to_csv(table := tmp_path / "leaves.csv")
    out, shows = tmp_path / "out", 'show.residuals.of = "a"'
    arguments = table, "--target", "<b>$cab$", "-o", out
    assert cli("study", recipe(SMALL + shows), *arguments).status == 0
    assert "<b>$cab$" not in (out / "report.html").read_text("utf-8")
    assert all((out / file).stat().st_size for file in pd.read_csv(out / "contents.csv")["file"])
    assert set(pd.read_csv(out / "assignments.csv")["file"]) == {f"{tmp_path.name}/leaves.csv"}
    assert cli("study", recipe(SMALL), *arguments).code == "output-exists"
    (out / "recipe.toml").write_text(SMALL)
    assert cli("study", out / "recipe.toml", *arguments, "--overwrite").status == 0
    assert not list(out.glob("*/residuals.*"))


def test_a_recipe_is_shown_and_checked_before_any_data_are_read(cli, recipe, tmp_path):
    shown = cli("study", "--show", "paulownia-pls").out
    failed = cli(
        "study", recipe(shown.replace('"pca"', '"pcx"')), "none.csv", "-t", "y", "-o", tmp_path / "o"
    )
    assert (failed.status, failed.code) == (1, "bad-recipe") and "compare.components.then" in failed.err
    assert "maize-tdsi" in cli("study", "--show", "maize").err


def test_steps_are_applied_before_splitting_only_if_they_learn_nothing(leaves):
    data = Data(leaves.values.astype(float), np.arange(48.0), Columns.of(leaves.bands))
    early = {name: entry.build() for name, entry in STEPS.items() if _per_spectrum(entry.build())}
    assert {"savgol", "d1", "log", "snv"} <= early.keys()
    for name, step in early.items():
        first, second = (step.learn(data.take(rows)).op for rows in np.split(np.arange(48), 2))
        np.testing.assert_array_equal(first(data.X), second(data.X), name)


def test_a_study_none_of_whose_methods_can_run_is_refused(leaves):
    with pytest.raises(ll.LeaflightError) as refusal:
        ll.study("wheat-transformer", leaves, "cab", quick=True, level="leaf")
    assert refusal.value.code == "no-method-ran"


def test_the_papers_own_method_is_saved_with_its_own_scores(leaves, recipe, tmp_path, no_pictures):
    paper = 'paper_model = { of = "a", learner = "KNN", features = "snv+corr" }'
    done = ll.study(recipe(SMALL + paper), leaves, "cab")
    done.write(tmp_path / "out")
    model = ll.load(tmp_path / "out/paper-model.leaflight")
    expected = ll.method("snv+corr+knn").learn(done.training.data).predict(done.training.data.X)
    np.testing.assert_allclose(model.predict(leaves)["cab"], expected, rtol=1e-5)
    assert model.scores["rmse"][0] == pytest.approx(done.scores.set_index("method")["rmse"]["snv+corr+knn"])
    for wrong, key in [('"a"', "of"), ('"KNN"', "learner"), ('"snv+corr"', "features")]:
        with pytest.raises(ll.LeaflightError) as refusal:
            ll.study(recipe(SMALL + paper.replace(wrong, '"other"')), leaves, "cab")
        assert refusal.value.fields["key"] == f"paper_model.{key}"
