import io

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.workflows import sample_choice


@pytest.fixture(scope="module")
def leaves():
    """Simulated leaves: 60 green ones that are much alike, then 10 pale ones."""
    random = np.random.default_rng(0)
    cab = np.r_[random.uniform(45, 50, 60), random.uniform(8, 25, 10)]
    traits = {"cab": cab, "N": random.uniform(1.5, 1.6, 70), "cw": random.uniform(0.010, 0.012, 70)}
    spectra = ll.simulate(traits, "leaf", bands=np.arange(400.0, 2401, 10))
    samples = pd.DataFrame(
        {"cab": cab, "kind": ["green"] * 60 + ["pale"] * 10}, [f"{i:03}" for i in range(70)]
    )
    return ll.Spectra(spectra.values + random.normal(0, 2e-4, spectra.values.shape), spectra.bands, samples)


def test_both_kinds_are_chosen_whatever_the_lab_values(leaves):
    table = ll.suggest(leaves, 6, level="leaf")
    assert table["rank"].tolist() == [1, 2, 3, 4, 5, 6]
    assert table.index.is_unique and table["kind"].value_counts().min() >= 2
    assert ll.suggest(leaves.replace(samples=leaves.samples[[]]), 6, level="leaf").index.equals(table.index)


@pytest.mark.parametrize("method", ["default", "plsr"])
def test_a_model_turns_the_choice_to_what_it_has_not_seen(leaves, method, tmp_path):
    ll.fit(leaves.take(slice(45)), "cab", level="leaf", method=method).save(tmp_path / "m.leaflight")
    model = ll.load(tmp_path / "m.leaflight")
    assert set(ll.suggest(leaves, 4, tmp_path / "m.leaflight")["kind"]) == {"pale"}
    assert set(ll.suggest(leaves, 25, model).index) == set(leaves.samples.index[45:])
    with refused_as("too-few-samples", naming="25"):
        ll.suggest(leaves, 26, model)
    with refused_as("wrong-level"):
        ll.suggest(leaves, 3, model, level="canopy")


def test_replicates_are_one_sample_and_panels_none(leaves):
    twice = leaves.take(np.repeat(np.arange(55, 65), 2))
    samples = pd.DataFrame(index=[*twice.samples.index, "panel"])
    scans = ll.Spectra(np.vstack([twice.values, np.ones(len(twice.bands))]), twice.bands, samples)
    assert sorted(ll.suggest(scans, 10, level="leaf").index) == list(leaves.samples.index[55:65])


def test_a_large_pool_is_thinned_by_the_seed(leaves, monkeypatch):
    monkeypatch.setattr(sample_choice, "MOST_COMPARED", 20)
    first, again, other = (list(ll.suggest(leaves, 5, level="leaf", seed=seed).index) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    ("n", "code"), [(0, "bad-count"), (2.5, "bad-count"), (71, "too-few-samples"), (10**6, "bad-count")]
)
def test_an_impossible_count_is_refused(leaves, n, code):
    with refused_as(code, naming=str(n)):
        ll.suggest(leaves, n, level="leaf")


def test_the_command(leaves, cli, tmp_path):
    leaves.to_frame(samples=True).to_csv(path := tmp_path / "scans.csv")
    done = cli("suggest", path, "-n", 5, "--level", "leaf")
    table = pd.read_csv(io.StringIO(done.out), dtype=str)
    assert list(table["id"]) == list(ll.suggest(leaves, 5, level="leaf").index)
    assert cli("suggest", path, "-o", path, "--overwrite").status == 1


def test_samples_with_a_lab_value_are_not_listed_and_the_list_turns_to_the_others(leaves):
    green = leaves.samples["cab"].where((leaves.samples["kind"] == "green") & (np.arange(70) % 2 == 0))
    begun = leaves.replace(samples=leaves.samples.assign(cab=green))
    table = ll.suggest(begun, 4, level="leaf", measured="cab")
    assert table["cab"].isna().all() and (table["kind"] == "pale").all()
    with pytest.raises(ll.LeaflightError) as refusal:
        ll.suggest(leaves, 4, level="leaf", measured="cab")
    assert refusal.value.code == "all-measured"
    assert len(ll.suggest(leaves, 4, level="leaf", measured="none")) == 4
