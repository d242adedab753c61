"""Repeat scans stay together, named or not, and other kinds of group are not taken for them."""

import numpy as np
import pandas as pd
import pytest
from support.layouts import NAMINGS, Layout, simulated
from support.messages import mentions

import leaflight as ll
from leaflight.model.training_set import prepare


def groups_of(spectra, **options):
    return prepare(spectra, "y", level="leaf", **options).data.groups


def assert_leaves_found(groups, leaf):
    assert pd.Series(groups).groupby(leaf).nunique().eq(1).mean() >= 0.95
    assert len(set(groups)) >= 0.6 * len(set(leaf))


def with_columns(spectra, **columns):
    return spectra.replace(samples=spectra.samples.assign(**columns))


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize(("samples", "size"), [(40, 2), (30, 3), (10, 30), (10, 31), (10, 50)])
@pytest.mark.parametrize("jitter", [0.0, 0.1])
def test_scans_of_one_leaf_stay_together(naming, samples, size, jitter):
    spectra, leaf = simulated(Layout(samples, size, naming, jitter, moved=0.08), size, shuffle=True)
    assert_leaves_found(groups_of(spectra), leaf)


def test_unnamed_scans_that_differ_much_are_betrayed_by_their_lab_values():
    spectra, leaf = simulated(Layout(40, 3, "nothing", 0.05, moved=0.2), 0, shuffle=True)
    assert_leaves_found(groups_of(spectra), leaf)


@pytest.mark.parametrize(
    "spelling", ["{k}_{n}", "Blatt {k} ({n})", "p{k}-rep{n}.sed", "T{k}{letter}", "{k}{n}"]
)
def test_ids_are_read_in_many_spellings(spelling):
    spectra, leaf = simulated(Layout(30, 3, "nothing", 0.15, moved=0.25), 1, shuffle=True)
    numbers = pd.Series(leaf).groupby(leaf).cumcount()
    ids = [spelling.format(k=k + 10, n=n + 1, letter="abc"[n]) for k, n in zip(leaf, numbers, strict=True)]
    groups = groups_of(ll.Spectra(spectra.values, spectra.bands, spectra.samples.set_axis(ids)))
    assert (pd.factorize(groups)[0] == pd.factorize(leaf)[0]).all()


def test_one_bulked_sample_among_single_leaves_stays_together():
    bulk, single = simulated(Layout(1, 35, "nothing"), 0)[0], simulated(Layout(150, 1, "nothing"), 1)[0]
    table = pd.concat([bulk.samples, single.samples], ignore_index=True)
    groups = groups_of(ll.Spectra(np.vstack([bulk.values, single.values]), bulk.bands, table))
    assert len(set(groups[:35])) == 1 and len(set(groups)) > 145


@pytest.mark.parametrize("seed", range(4))
def test_single_leaves_gain_no_groups_from_columns_or_rounding(seed):
    spectra, leaf = simulated(Layout(120, 1, "nothing", occasions="dates"), seed)
    spectra = with_columns(spectra, y=spectra.column("y").round(), tray=leaf // 5, bench=leaf % 10)
    assert len(set(groups_of(spectra))) == 120


@pytest.mark.parametrize("name", ["species", "Sorte", "when"])
def test_kinds_whose_spectra_follow_the_trait_are_not_replicates(name):
    rng, kind = np.random.default_rng(0), np.repeat(np.arange(9), 12)
    leaves = pd.DataFrame(
        {"cab": 15 + 6 * kind + rng.normal(0, 1, 108), "cw": 0.005 + 0.002 * (kind * 4 % 9)}
    )
    spectra = ll.simulate(leaves, "leaf", bands=np.arange(400, 2401, 25))
    labels = [f"2025-05-1{k}" if name == "when" else f"kind {k}" for k in kind]
    table = pd.DataFrame({"y": leaves["cab"], name: labels})
    design = prepare(ll.Spectra(spectra.values, spectra.bands, table), "y", level="leaf").design
    assert len(set(design.replicates)) > 100 and design.strata[0].column == name


def test_columns_are_never_chained_and_the_user_overrules():
    spectra, leaf = simulated(Layout(30, 3, "column", 0.1), 0)
    spectra = with_columns(spectra, tray=np.arange(90) // 3)
    assert (pd.factorize(groups_of(spectra))[0] == pd.factorize(leaf)[0]).all()
    assert (groups_of(spectra, group="tray") == np.arange(90) // 3).all()
    assert len(set(groups_of(spectra, group="none"))) > 85


def test_what_was_found_is_said(heard):
    design = prepare(simulated(Layout(30, 3, "column", 0.1), 0)[0], "y", level="leaf").design
    [found] = heard("replicates-found")
    assert "'bag'" in found.text and mentions(found.text, "90") and found.fields["groups"] == 30
    assert design.plot == "bag"


def test_a_label_is_carried_down_even_from_a_row_without_a_lab_value():
    spectra, leaf = simulated(Layout(20, 3, "nothing", 0.5, moved=1.0), 0)
    order = np.argsort(leaf, kind="stable")
    spectra, first = spectra.take(order), np.arange(60) % 3 == 0
    remarks = ["wet", *[None] * 6, "torn", *[None] * 52]
    spectra = with_columns(
        spectra, Plot=np.where(first, leaf[order], np.nan), y=spectra.column("y").mask(first), remark=remarks
    )
    training = prepare(spectra, "y", level="leaf")
    assert (training.data.groups == leaf[order][~first]).all()
    assert training.spectra.column("remark").count() == 1


@pytest.mark.parametrize(
    ("name", "target"),
    [("leaf/angers", "cab_ug_cm2"), ("leaf/ely_crops", "n_g_m2"), ("canopy/sparc_barrax_chris", "ccc_g_m2")],
)
def test_real_samples_gain_no_replicates(real, name, target, heard):
    training = prepare(real(name), target)
    assert not heard("replicates-found")
    assert np.bincount(training.data.groups).max() <= 10
