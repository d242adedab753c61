"""An update counts only new samples, and promises no more than a few of them can support."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2
from support.leaves import leaves, noticed, renamed, scanned_again, stacked
from support.messages import mentions, refused_as

import leaflight as ll
from leaflight.model.updating import expected_rmse


@pytest.fixture(scope="module")
def old():
    return leaves(60, 0, error=4)


@pytest.fixture(scope="module")
def model(old):
    return ll.fit(old, "cab", method="plsr", level="leaf", folds=5)


def next_season(count, seed, error=4):
    new = leaves(count, seed, "new", error=error)
    return new.replace(samples=new.samples + 10)


def test_training_samples_change_nothing(old, model, cli, tmp_path):
    assert ll.update(model, renamed(scanned_again(old))) is model
    model.save(tmp_path / "m.leaflight")
    old.to_frame(samples=True).to_csv(tmp_path / "old.csv", float_format="%.4f")
    result = cli("update", tmp_path / "m.leaflight", tmp_path / "old.csv", "-o", tmp_path / "out")
    assert (
        result.status == 0
        and "unchanged" in result.out
        and mentions(result.notices["in-training"].text, "60")
    )
    assert ll.load(tmp_path / "out").half_width == model.half_width


@pytest.mark.parametrize("released", [False, True])
def test_training_samples_among_new_ones_are_left_out(old, model, released):
    if released:
        model = replace(model, training_samples=None, seen=model.trained_on.spectra)
    new = next_season(12, 1)
    alone, (mixed, notices) = ll.update(model, new), noticed(ll.update, model, stacked(old, new))
    assert mentions(notices["in-training"], "60")
    assert mixed.half_width == pytest.approx(alone.half_width) and mixed.scores["n"][0] == 12
    assert mixed.predict(stacked(old, new))["in_training"].all()
    with refused_as("in-training", left=3):
        ll.update(model, stacked(old, new.take(slice(3))))


def test_ten_lucky_lab_values_do_not_promise_too_much(model):
    updated = ll.update(model, next_season(10, 1, error=2.5))
    announced, found = updated.scores.iloc[0], updated.score(next_season(300, 2))
    assert announced["rmse"] < 0.8 * found["rmse"]  # they were lucky
    assert announced["rmse_expected"] > 0.85 * found["rmse"] and announced["rmse_high"] > found["rmse"]
    assert found["coverage"] > 0.85 and f"{announced['rmse_expected']:.3g}" in updated.verdict.detail


def test_suggested_samples_give_intervals_that_cover_without_being_idle(model):
    coverage = []
    for seed in range(1, 9):
        season = next_season(80, seed)
        chosen = season.samples.index.isin(ll.suggest(season, 10, model).index)
        coverage.append(ll.update(model, season.take(chosen)).score(season.take(~chosen))["coverage"])
    assert min(coverage) > 0.8 and 0.88 < np.mean(coverage) < 0.98


@pytest.mark.parametrize("factor", [0.01, 100])
def test_the_earlier_error_is_taken_in_the_new_unit(model, factor):
    new = leaves(12, 1, "new", error=2.5)
    same, other = (ll.update(model, new.replace(samples=new.samples * scale)) for scale in (1, factor))
    assert other.half_width / factor == pytest.approx(same.half_width, rel=0.25)


def test_many_new_values_overrule_the_earlier_error():
    assert expected_rmse(1, 10, 1.2) == pytest.approx(1.2 * np.sqrt(1.2))
    assert expected_rmse(1, 200, 3) == pytest.approx(np.sqrt(200 / chi2.ppf(0.05, 200)))
    assert expected_rmse(5, 10, 1) == 5


def test_the_same_lab_values_with_another_sensor_correct_but_do_not_narrow(old):
    model = ll.fit(old, "cab", method="knn", level="leaf", resample="500:900:100", folds=3)
    camera = scanned_again(old, gain=0.05).resample("500:900:100")
    updated, notices = noticed(ll.update, model, camera.replace(values=camera.values * 1.2), level="leaf")
    assert "same-lab-values" in notices
    assert updated.half_width >= model.half_width and updated.verdict.headline == model.verdict.headline


def test_the_command_says_what_to_expect(model, cli, tmp_path):
    model.save(tmp_path / "m.leaflight")
    next_season(10, 1).to_frame(samples=True).to_csv(tmp_path / "new.csv")
    result = cli("update", tmp_path / "m.leaflight", tmp_path / "new.csv", "-o", tmp_path / "out")
    expected = ll.load(tmp_path / "out").scores["rmse_expected"][0]
    assert f"about {expected:.3g}" in result.out and (tmp_path / "out/report.html").exists()


@pytest.mark.parametrize("method", ["plsr", "default"])
def test_the_domain_covers_the_old_samples_and_the_new_and_little_else(method):
    def pale(count, seed):
        return leaves(count, seed, "new", cab=(5, 60), n=(2.5, 3.5), cw=(0.02, 0.05))

    old, new = leaves(300, 0, cab=(45, 55), n=(1.3, 1.4), cw=(0.01, 0.011)), pale(12, 1)
    model = ll.fit(old, "cab", method=method, level="leaf", folds=2)
    updated = ll.update(model, new)
    assert model.predict(pale(50, 2), "leaf")["in_domain"].mean() < 0.1
    for familiar in old, new, pale(50, 2):
        assert updated.predict(familiar)["in_domain"].mean() > 0.95
    assert not updated.predict(old.replace(values=old.values[:, ::-1]), "leaf")["in_domain"].any()


def test_an_update_on_samples_that_hardly_differ_is_judged_by_its_error(model):
    alike = leaves(12, 1, "new", error=3, cab=(40, 42))
    alike = alike.replace(samples=alike.samples + 20)
    updated = ll.update(model, alike)
    after, before = updated.scores["rmse"]
    assert updated.scores["r2"][0] < 0.25 and updated.verdict.tone() == "doubt"
    assert f"from {before:.1f} to {after:.2f}" in updated.verdict.headline
    noise = alike.replace(samples=alike.samples.assign(cab=np.random.default_rng(0).uniform(20, 120, 12)))
    assert ll.update(model, noise).verdict.tone() == "bad"


def test_swiss_wheat_is_familiar_after_an_update(real):
    wheat = real("canopy/eth_wheat_s2_2019_2022")
    early, late = (
        wheat.take((wheat.samples["year"].astype(int) == year).to_numpy()) for year in (2019, 2022)
    )
    model = ll.fit(early, "lai")
    updated = ll.update(model, late.take(np.random.default_rng(0).permutation(len(late))[:12]))
    assert model.predict(late)["in_domain"].mean() < 0.3 and updated.predict(late)["in_domain"].mean() > 0.95
