"""Seasons build on each other: in an update of the default method, and in a fit to several campaigns."""

from dataclasses import replace

import numpy as np
import pytest
from support.leaves import leaves, noticed, stacked
from support.messages import mentions

import leaflight as ll
from leaflight.core.data import Columns, Data
from leaflight.core.metrics import rmse
from leaflight.learners.default.regressor import TraitRegressor
from leaflight.model.campaigns.campaigns import find_campaigns
from leaflight.model.sample_records import record_bins
from leaflight.report.methods import model_paragraph


def season(count, seed, change=lambda y: y, **columns):
    samples = leaves(count, seed, f"s{seed}-")
    return samples.replace(samples=change(samples.samples).assign(**columns))


def error(model, samples):
    return rmse(samples.samples["cab"].to_numpy(), model.predict(samples)["cab"].to_numpy())


@pytest.fixture(scope="module")
def model():
    return ll.fit(season(60, 0), "cab", method="default", level="leaf", folds=2)


@pytest.mark.parametrize(
    ("change", "unit"),
    [
        (lambda y: y + 12, 1),
        (lambda y: 1.3 * y, 1.3),
        (lambda y: y / 1000, 0.001),
        (lambda y: y + 273, 1),
        (lambda y: 50 - 2 * y, 2),
    ],
)
def test_an_update_follows_an_offset_or_another_unit(model, change, unit):
    updated = ll.update(model, season(12, 1, change))
    assert error(updated, season(100, 2, change)) < 1.45 * 2 * unit  # the lab's own error is 2
    assert "One Gaussian process" in updated.evidence.scoring


def test_a_chain_of_updates_keeps_learning_through_files_and_units(tmp_path):
    """The first model knows only pale leaves, and the last season's few are all pale too."""

    def pale(count, seed):
        return leaves(count, seed, f"p{seed}-", cab=(15, 25))

    def in_grams(samples):
        return samples.replace(samples=samples.samples / 100)

    first = ll.fit(pale(10, 0), "cab", method="default", level="leaf", folds=2)
    ll.update(first, season(40, 1)).save(tmp_path / "second.leaflight")
    third = ll.update(tmp_path / "second.leaflight", in_grams(pale(8, 3)))
    test = in_grams(season(100, 2))
    assert error(third, test) < 0.04 < error(ll.update(first, in_grams(pale(8, 3))), test)
    assert np.bincount(third.history.campaigns).tolist() == [10, 40, 8]
    assert third.history.targets.max() < 1 and third.method == "default, updated"


def test_ten_suggested_leaves_of_a_real_new_year_do_not_promise_too_much(real):
    both = real("leaf/cedarcreek_pigments")
    old, new = (both.take(both.samples["year"].to_numpy() == year) for year in (2015, 2016))
    model = ll.fit(old, "cab_ug_cm2", level="leaf")
    chosen = new.samples.index.isin(ll.suggest(new, 10, model).index)
    updated, rest = ll.update(model, new.take(chosen)), new.take(~chosen)
    found = updated.score(rest)
    assert updated.scores["n"][0] == 10 and found["coverage"] > 0.85
    assert found["rmse"] < min(1.15 * updated.scores["rmse_expected"][0], 0.85 * model.score(rest)["rmse"])


def test_a_typo_among_the_new_lab_values_is_named_and_not_learned(model):
    new = season(12, 1)
    new = new.replace(samples=new.samples.assign(cab=np.r_[new.samples["cab"][:-1], 450]))
    updated = ll.update(model, new)
    assert error(updated, season(100, 2)) < 3
    assert any("450" in note for note in updated.evidence.notices)
    assert updated.history.targets[:60].tolist() == model.history.targets.tolist()


def test_covariates_are_learned_again():
    def staged(count, seed):
        stage = np.random.default_rng(seed).normal(size=count)
        return season(count, seed, lambda y: y.add(30 + 10 * stage, axis=0), stage=stage)

    model = ll.fit(staged(40, 0), "cab", method="default", covariates="stage", level="leaf", folds=2)
    assert error(ll.update(model, staged(8, 1)), staged(100, 2)) < 4


@pytest.mark.parametrize(
    ("method", "relearned"),
    [("default(trait='cab')", True), (TraitRegressor(seed=3), True), ("log+default", False)],
)
def test_the_plain_default_learns_again_however_it_was_named(method, relearned):
    model = ll.fit(season(20, 0), "cab", method=method, level="leaf", folds=2)
    assert ("One Gaussian process" in ll.update(model, season(5, 1)).evidence.scoring) == relearned


def test_a_model_without_its_lab_values_is_corrected(model):
    released = replace(model, history=None, training_samples=None, seen=model.trained_on.spectra)
    updated = ll.update(released, season(12, 1, lambda y: y + 12))
    assert "was corrected" in updated.evidence.scoring and updated.history is None
    assert error(updated, season(100, 2, lambda y: y + 12)) < 3


def test_the_record_of_the_spectra_loses_nothing_that_the_method_uses():
    samples = leaves(30, 0, nm=np.arange(400, 1000.0))
    bins, y = record_bins(samples.wavelengths), samples.samples["cab"].to_numpy()
    data = Data(samples.values.astype(float), y, Columns.of(samples.bands), level="leaf")
    full, recorded = TraitRegressor().learn_many([data, replace(data, X=bins.spread_out(bins(data.X)))])
    assert recorded.predict(data.X) == pytest.approx(full.predict(data.X), abs=1e-5)


def test_a_fit_uses_known_campaigns_and_is_wary_of_others(tmp_path):
    def year(count, seed, label, bias):
        return season(count, seed, lambda y: y + bias, Year=label)

    both = stacked(year(40, 0, 2023, 0), year(20, 1, 2024, 15))
    fitted, notices = noticed(ll.fit, both, "cab", method="default", level="leaf", folds=4)
    fitted.save(tmp_path / "m.leaflight")
    model, known = ll.load(tmp_path / "m.leaflight"), year(100, 2, 2024, 15)
    assert "'Year'" in notices["campaigns"] and mentions(notices["campaigns"], "2")
    assert "The 2 values of 'Year' were campaigns" in model_paragraph(fitted.evidence)
    assert error(model, known) < 2.8 and 2 < model.scores["rmse"][0] < 3.5  # the lab's own error is 2
    more = year(10, 3, 2024, 15)
    assert ll.update(model, more).scores["rmse"][1] == pytest.approx(error(model, more), rel=1e-3)
    unknown = [year(100, 2, 2025, 15), known.replace(samples=known.samples[["cab"]])]
    tables = [model.predict(samples) for samples in unknown]
    assert tables[0]["cab"].tolist() == tables[1]["cab"].tolist()
    assert tables[0]["cab"].to_numpy() == pytest.approx(model.apply(known.values).value, abs=1e-3)
    assert all((table["cab_high"] - table["cab"]).min() > 2 * model.half_width for table in tables)


def test_campaigns_lend_no_skill_to_spectra_that_say_nothing():
    random, samples = np.random.default_rng(0), season(60, 0, site=["a", "b"] * 30)
    samples = samples.replace(samples=samples.samples.assign(cab=random.normal([20, 40] * 30, 2)))
    assert ll.fit(samples, "cab", method="default", level="leaf", folds=4).scores["r2"][0] < 0.05


def test_only_a_few_sizeable_campaigns_are_found():
    def column(**columns):
        found = find_campaigns(season(40, 0, **columns))
        return found and (found.column, len(found.labels))

    assert column(site=["A", "a", "B", "b"] * 10, year=[1] * 20 + [2] * 20) == ("site+year", 4)
    assert column(date=["2023-05-01", "2023-06-01", "2024-05-01", "2024-06-01"] * 10) == ("date:year", 2)
    assert column(trial=list(range(10)) * 4, treatment=[1, 2] * 20, year=2024) is None
