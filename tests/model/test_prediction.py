"""What ``predict`` refuses, and when its flags are true."""

import numpy as np
import pandas as pd
import pytest
from support.leaves import NM, leaves, noticed, stacked
from support.messages import mentions, refused_as

import leaflight as ll
from leaflight._utils.notices import Caution


@pytest.fixture(scope="module")
def model():
    return ll.fit(leaves(60, 0), "cab", method="plsr", level="leaf", folds=5)


def canopies(count, seed, nm=NM):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"cab": random.uniform(20, 60, count), "lai": random.uniform(0.5, 3, count)})
    return ll.Spectra(ll.simulate(table, "canopy", bands=nm).values, nm, table[["cab"]])


def unlabelled(spectra, **columns):
    return spectra.replace(samples=spectra.samples[[]].assign(**columns))


def test_a_leaf_model_is_refused_on_canopies_unless_the_user_insists(model):
    nm = np.arange(400, 2401, 4.0)
    sunlit = canopies(20, 0, nm)
    sunlit.values[:, (nm > 1800) & (nm < 1950)] += np.random.default_rng(0).normal(0, 0.02, (20, 37))
    for spectra, evidence in ((sunlit, "vapour-noise"), (canopies(20, 0), "canopy-shape")):
        with refused_as("wrong-level", option="level", evidence=evidence):
            model.predict(spectra)
        assert not model.predict(unlabelled(spectra), level="leaf")["interval_tested"].any()
    with refused_as("wrong-level", choices=("leaf",)):
        ll.update(model, sunlit)
    with refused_as("wrong-level", choices=("leaf",), evidence="stated"):
        model.predict(leaves(5, 1), level="canopy")


def test_canopies_among_leaves_are_flagged_one_by_one(model):
    nm = np.arange(400, 2401, 4.0)
    sunlit = canopies(9, 0, nm)
    sunlit.values[:, (nm > 1800) & (nm < 1950)] += np.random.default_rng(0).normal(0, 0.02, (9, 37))
    table, notices = noticed(model.predict, unlabelled(stacked(sunlit, leaves(5, 1, nm=nm))))
    assert not table["interval_tested"][:9].any() and table["cab"].notna().all()
    assert mentions(notices["other-level"], "9") and mentions(notices["other-level"], "14")


def test_a_canopy_model_is_refused_on_leaves():
    model = ll.fit(canopies(40, 0), "cab", method="plsr", level="canopy", folds=2)
    clipped = leaves(10, 1)
    clipped.scans["optic"] = "leaf"
    for spectra in (clipped, leaves(10, 1, nm=np.arange(400, 2401, 4.0))):
        with refused_as("wrong-level", choices=("canopy",)):
            model.predict(spectra)


def test_a_model_is_never_refused_on_spectra_like_its_own():
    mislabelled = ll.fit(canopies(40, 0), "cab", method="plsr", level="leaf", folds=2)
    assert mislabelled.predict(canopies(20, 1))["cab"].notna().all()


def test_more_of_the_same_is_tested_and_nothing_is_said(model):
    table, notices = noticed(model.predict, unlabelled(leaves(40, 1)))
    assert table["interval_tested"].equals(table["in_domain"]) and table["in_domain"].mean() > 0.9
    assert not notices.keys() & {"intervals-untested", "poor-model", "in-training"}


def test_another_population_is_untested_though_in_domain(model):
    other = leaves(40, 1)
    other = unlabelled(other.replace(values=other.values + 0.005 * np.sin(NM / 60)))
    table, notices = noticed(model.predict, other)
    assert table["in_domain"].mean() > 0.5 and not table["interval_tested"].any()
    assert "intervals-untested" in notices and "out-of-domain" not in notices


@pytest.mark.parametrize("column", [{"Site": "north"}, {"species": "oak"}, {"date": "2025-06-01"}])
def test_a_kind_that_training_did_not_record_is_untested_until_lab_values_pass(model, column):
    new = leaves(40, 1, error=1)
    assert not model.predict(unlabelled(new, **column))["interval_tested"].any()
    labelled = new.replace(samples=new.samples.assign(**column))
    assert not model.predict(labelled.take(slice(6)))["interval_tested"].any()
    assert model.predict(labelled)["interval_tested"].all()


def test_lab_values_test_only_their_own_kind():
    old = leaves(40, 0)
    model = ll.fit(old.replace(samples=old.samples.assign(site="a")), "cab", method="plsr", level="leaf")
    new = leaves(40, 1, error=1)
    samples = new.samples.assign(site=["a", "b"] * 20, cab=new.samples["cab"].mask([False, True] * 20))
    table = model.predict(new.replace(samples=samples))
    assert table["interval_tested"][::2].mean() > 0.9 and not table["interval_tested"][1::2].any()


def test_new_plots_are_tested_if_whole_plots_were_held_out():
    def plots(seed, name):
        rows = np.repeat(np.arange(30), 4)
        spectra, random = leaves(30, seed).take(rows), np.random.default_rng(seed)
        values = spectra.values * random.normal(1, 0.01, (120, 1)) + random.normal(0, 0.003, (120, 1))
        cab = spectra.samples["cab"].to_numpy() + random.normal(0, 1, 120)
        return ll.Spectra(values, NM, pd.DataFrame({"cab": cab, "plot": [f"{name}{k}" for k in rows]}))

    model, new = ll.fit(plots(0, "a"), "cab", method="plsr", level="leaf", folds=3), plots(1, "b")
    table = model.predict(new.replace(samples=new.samples[["plot"]]))
    assert table["interval_tested"].mean() > 0.9 and not table["in_training"].any()


def test_a_failed_test_is_no_test(model):
    new = leaves(40, 1)
    table, notices = noticed(model.predict, new.replace(samples=new.samples + 6))
    assert not table["interval_tested"].any() and "intervals-failed" in notices


def test_intervals_that_failed_on_the_test_set_stay_untested():
    old = leaves(60, 0)
    late = np.arange(60) >= 40
    samples = old.samples.assign(part=late.astype(int), cab=old.samples["cab"] + 8 * late)
    model = ll.fit(old.replace(samples=samples), "cab", method="plsr", level="leaf", test="part=1", folds=3)
    assert not model.predict(unlabelled(leaves(10, 1)))["interval_tested"].any()


def test_a_bad_verdict_is_repeated():
    old = leaves(40, 0)
    shuffled = old.replace(samples=old.samples.assign(cab=np.random.default_rng(0).permutation(40)))
    model = ll.fit(shuffled, "cab", method="ridge", level="leaf", folds=3)
    assert model.verdict.grade == "none"
    result, notices = noticed(model.predict_and_score, leaves(5, 1))
    assert notices["poor-model"] == str(result.verdict) and result.verdict.headline == model.verdict.headline
    assert result.verdict.tone() == "bad" and (result.table["cab_verdict"] == model.verdict.headline).all()


def test_a_new_year_is_the_one_finding_and_travels_with_the_table():
    def year(number, count, seed):
        spectra = leaves(count, seed, str(number))
        dates = pd.Timestamp(number, 5, 1) + pd.to_timedelta(np.arange(count) % 2, "D")
        return spectra.replace(samples=spectra.samples.assign(date=dates))

    model, later = ll.fit(year(2022, 40, 0), "cab", method="plsr", level="leaf", folds=3), year(2019, 12, 1)
    result = model.predict_and_score(later.replace(samples=later.samples[["date"]]))
    assert result.verdict.headline.startswith("2019 ") and result.verdict.tone() == "doubt"
    assert (result.table["cab_caution"] == str(result.verdict)).all()
    vouched = model.predict_and_score(year(2019, 40, 1))
    assert vouched.verdict.tone(vouched.notes) == "good" and "cab_caution" not in vouched.table


def test_a_caution_of_the_fit_is_saved_with_the_model_and_reaches_its_predictions(tmp_path):
    old = leaves(40, 0).replace(notes=[Caution("Skipped a file."), "Read the rest."])
    ll.fit(old, "cab", method="plsr", level="leaf", folds=3).save(tmp_path / "m.leaflight")
    model = ll.load(tmp_path / "m.leaflight")
    result = model.predict_and_score(unlabelled(leaves(5, 1)))
    assert model.cautions == ["Skipped a file."] and model.verdict.tone() == "good"
    assert (
        result.verdict.tone(result.notes) == "doubt"
        and "Skipped a file." in result.table["cab_caution"].iloc[0]
    )


def test_a_white_panel_gets_a_blank_and_is_no_unfamiliar_sample(model):
    scans = unlabelled(leaves(4, 1))
    scans.values[0] = 1 + np.random.default_rng(0).normal(0, 0.002, len(NM))
    table, notices = noticed(model.predict, scans)
    assert table["cab"].isna().tolist() == [True, False, False, False] and "out-of-domain" not in notices


def test_a_covariate_far_beyond_those_of_training_is_unfamiliar():
    old = leaves(40, 0)
    old = old.replace(samples=old.samples.assign(warmth=np.linspace(10, 20, 40)))
    model = ll.fit(old, "cab", method="plsr", level="leaf", covariates="warmth", folds=3)
    table = model.predict(unlabelled(leaves(4, 1), warmth=[15, 22, 150, 1]))
    assert table["in_domain"].tolist() == [True, True, False, False]
