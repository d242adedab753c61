import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.core.metrics import r2, rmse
from leaflight.learners.inversion.training import EFFORT
from leaflight.physics.design import Design
from leaflight.spectra.traits import TRAITS
from leaflight.workflows.estimate import estimator

CROPS = {
    "rows": 200,
    "sensor": "altum",
    "noise": {"additive": 0.002, "gain": 0.03},
    "parameters": {
        "lai": {"uniform": [0.2, 5]},
        "cab": {"uniform": [25, 65]},
        "car": {"of": "cab", "times": 0.2},
    },
}


@pytest.fixture(scope="module")
def crops():
    return ll.simulate(CROPS)


def covered(table, name, measured):
    return np.mean((table[f"{name}_low"] <= measured) & (measured <= table[f"{name}_high"]))


def test_simulated_crops_are_recovered_and_unseen_traits_are_blank(crops, heard):
    table = ll.estimate(crops, "canopy")
    assert list(table.columns[:3]) == ["cab", "cab_low", "cab_high"] and table["in_domain"].all()
    for name in ("lai", "ccc"):
        assert r2(table[f"{name}_measured"], table[name]) > 0.75
        assert covered(table, name, table[f"{name}_measured"]) > 0.85
    assert {"cw", "cm", "cnc"} <= set(table.attrs["unseen"])
    assert TRAITS["ccc"].meaning in heard("trait-unseen")[0].text  # which stands in for nitrogen
    assert table[["cw", "cw_low", "cnc_high"]].isna().all(axis=None)


def test_known_values_are_kept_to(crops):
    table = ll.estimate(crops, "canopy", known={"LAI": (1, 2), "cab": 40, "sza": "25:35"})
    assert table[["lai", "lai_low", "lai_high"]].stack().between(1, 2).all()
    assert (table[["cab", "cab_low", "cab_high"]] == 40).all(axis=None)


def test_rows_stand_alone_and_strange_ones_are_flagged(crops):
    fitted = pickle.loads(pickle.dumps(estimator(crops.bands, "canopy")))
    good = crops.values[0]
    X = np.vstack([good, good[::-1], 100 * good, 0 * good, np.r_[np.nan, good[1:]]])
    out = fitted(X)
    assert (
        out[:, -1].tolist() == [1, 0, 0, 0, 0] and np.isnan(out[4, :-1]).all() and np.isfinite(out[:4]).all()
    )
    np.testing.assert_allclose(out[0], fitted(np.tile(crops.values, (4, 1)))[600], rtol=1e-4)
    assert fitted(X[:0]).shape == (0, len(fitted.columns))


def test_real_leaves_beat_the_look_up_table_with_honest_intervals(real):
    leaves = real("leaf/angers").resample("420:2400:20")
    default, lut = ll.estimate(leaves, "leaf"), ll.estimate(leaves, "leaf", "lut")
    ratios = []
    for name, column in (("cab", "cab_ug_cm2"), ("car", "car_ug_cm2"), ("cw", "ewt_cm"), ("cm", "lma_g_cm2")):
        ratios.append(rmse(default[column], default[name]) / rmse(lut[column], lut[name]))
        assert covered(default, name, default[column]) > 0.8
    assert np.exp(np.log(ratios).mean()) < 0.75 and default["in_domain"].mean() > 0.95


def test_look_up_is_the_median_of_the_best_matches(crops):
    design = Design.of("canopy").replace(rows=2000)
    simulated = ll.simulate(design, bands=crops.bands)
    costs = np.sqrt(((crops.values[:, None] - simulated.values) ** 2).mean(axis=2))
    matches = simulated.samples["lai"].to_numpy()[costs.argsort()[:, :25]]
    table = ll.estimate(crops, "canopy", "lut", k=25, design=design)
    np.testing.assert_allclose(table["lai"], np.median(matches, axis=1), rtol=1e-5)
    np.testing.assert_allclose(table["lai_sd"], matches.std(axis=1), rtol=1e-4)
    np.testing.assert_allclose(table["residual"], costs.min(axis=1), atol=1e-6)


def test_the_best_match_by_angle_ignores_brightness(crops):
    dimmed = crops.replace(values=0.8 * crops.values)
    table = ll.estimate(dimmed, "canopy", "lut", cost="angle", k=1, design=CROPS)
    np.testing.assert_allclose(table["lai"], table["lai_measured"], rtol=1e-6)


def test_the_command_keeps_a_panel_and_takes_known_angles(cli, crops, tmp_path):
    frame = crops.to_frame()[:20]
    frame.loc["panel"] = 1.0
    frame.to_csv(tmp_path / "scans.csv")
    options = (
        "--level",
        "canopy",
        "--method",
        "lut",
        "--sza",
        30,
        "--known",
        "lai=0:2",
        "-o",
        tmp_path / "out.csv",
    )
    assert cli("estimate", tmp_path / "scans.csv", *options).status == 0
    table = pd.read_csv(tmp_path / "out.csv", index_col="id")
    assert list(table.index) == list(frame.index) and not table.loc["panel", "in_domain"]
    assert table["lai_high"].max() <= 2 and table["lai"].isna().tolist() == 20 * [False] + [True]
    assert cli("estimate", tmp_path / "scans.csv").code == "level-needed"


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"method": "magic"}, refused_as("unknown-name", name="magic")),
        ({"k": 5}, refused_as("conflicting-options", option="method")),
        ({"method": "lut", "k": 10**6}, refused_as("bad-setting", setting="k", naming="20,000")),
        ({"method": "lut", "cost": "mae"}, refused_as("unknown-name", name="mae")),
        ({"known": {"sza": 120}}, refused_as("bad-option", option="known", naming=["sza", "89.9"])),
        ({"known": {"lai": (4, 1)}}, refused_as("bad-option", option="known", naming="lai")),
        ({"known": {"height": 1}}, refused_as("unknown-name", name="height")),
        ({"crop": "weat"}, refused_as("unknown-name", nearest="wheat")),
        ({"sza": 30, "known": {"tts": 40}}, refused_as("conflicting-options", option="known")),
        ({"batch": "site"}, refused_as("unknown-name", name="site")),
        ({"method": "lut", "batch": "lai"}, refused_as("conflicting-options", option="batch")),
        ({"drop_bands": "400-700"}, refused_as("too-few-bands")),
    ],
)
def test_mistakes_are_named(crops, options, refusal):
    with refusal:
        ll.estimate(crops, "canopy", **options)


def cautions_of(spectra, level):
    heard = []
    with ll.Run(on_notice=heard.append):
        table = ll.estimate(spectra, level, "lut", design=Design.of(level).replace(rows=200))
    assert ("lai_low" in table) == (level == "canopy")
    cautions = {notice.code: notice.text for notice in heard if notice.weight == "changes the answer"}
    assert all(table["caution"].str.contains(text, regex=False).all() for text in cautions.values())
    assert ("caution" in table) == bool(cautions)
    return cautions


@pytest.mark.parametrize(
    ("scanned", "bands", "level", "doubted"),
    [
        ("leaf", "440:900:5", "canopy", True),
        ("leaf", "400:2400:5", "canopy", True),
        ("leaf", "400:2400:5", "leaf", False),
        ("leaf", "1400:1700:20", "leaf", False),
        ("canopy", "400:2400:5", "leaf", True),
        ("canopy", "400:2400:5", "canopy", False),
    ],
)
def test_a_level_is_followed_and_doubted_only_on_evidence(scanned, bands, level, doubted):
    structure = {"lai": [1, 2, 5]} if scanned == "canopy" else {}
    spectra = ll.simulate({"cab": [20, 40, 60]} | structure, scanned, bands=bands)
    assert ("level-doubted" in cautions_of(spectra, level)) == doubted


def test_the_command_puts_a_contradicted_level_under_its_headline(cli, crops, tmp_path):
    crops.to_frame()[:20].to_csv(tmp_path / "scans.csv")
    result = cli("estimate", tmp_path / "scans.csv", "--level", "leaf", "--method", "lut")
    headline, caution, *_ = lines = result.err.splitlines()
    assert "contradict" in headline and caution == f"Caution: {result.notices['level-doubted'].text}"
    assert "--level canopy" in caution
    assert len(lines) <= 12 and result.out.splitlines()[0].endswith(",caution")


def test_each_sample_s_own_angles_lower_the_error():
    angles = {"sza": {"uniform": [10, 70]}, "vza": {"uniform": [0, 45]}, "raa": {"uniform": [0, 180]}}
    views = ll.simulate(CROPS | {"parameters": CROPS["parameters"] | angles | {"cm": 0.0045}})
    names = {"sza": "sun_zenith_deg", "vza": "view_zenith_deg", "raa": "relative_azimuth_deg"}
    told = views.replace(samples=views.samples.rename(columns=names))
    untold = views.replace(samples=views.samples.drop(columns=list(names)))
    with_angles, without = (ll.estimate(spectra, "canopy", batch="none") for spectra in (told, untold))
    assert rmse(views.samples["lai"], with_angles["lai"]) < 0.9 * rmse(views.samples["lai"], without["lai"])
    first = ll.estimate(untold.take([0]), "canopy", **views.samples[list(names)].iloc[0])
    assert first["lai"].iloc[0] == pytest.approx(with_angles["lai"].iloc[0], rel=1e-4)


def test_a_crop_with_flat_leaves_needs_fewer_of_them():
    potatoes = ll.simulate(CROPS | {"parameters": CROPS["parameters"] | {"ala": 38, "cm": 0.004}})
    named, unnamed = (ll.estimate(potatoes, "canopy", crop=crop) for crop in ("Potatoes", None))
    assert rmse(named["lai_measured"], named["lai"]) < 0.85 * rmse(named["lai_measured"], unnamed["lai"])


def test_leaf_nitrogen_follows_a_real_lab_s(real):
    table = ll.estimate(real("leaf/kumagai_soybean").resample("520:2400:20"), "leaf")
    assert table["n_g_m2"].corr(table["n_g_m2_measured"]) > 0.85


def test_an_estimate_needs_neither_jax_nor_scikit_learn(tmp_path):
    code = (
        "import sys; sys.modules['jax'] = sys.modules['sklearn'] = None; import leaflight as ll; "
        "from leaflight.learners.inversion.training import EFFORT, Effort; "
        f"EFFORT.update({EFFORT}); "
        "print(ll.estimate(ll.simulate({'cab': 30}, 'leaf', bands='500:800:50'), 'leaf')['cab'].iloc[0])"
    )
    environment = os.environ | {"LEAFLIGHT_CACHE": str(tmp_path)}
    assert 20 < float(subprocess.check_output([sys.executable, "-c", code], env=environment)) < 40


def test_one_trait_by_its_name_or_meaning_and_a_pointer_for_nitrogen(crops):
    one, every = ll.estimate(crops, "canopy", trait="Canopy chlorophyll"), ll.estimate(crops, "canopy")
    assert list(one)[:4] == ["ccc", "ccc_low", "ccc_high", "in_domain"] and one["ccc"].equals(every["ccc"])
    with refused_as("trait-unseen", naming="trait='ccc'"):
        ll.estimate(crops, "canopy", trait="nitrogen")
