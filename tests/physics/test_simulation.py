import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll
from leaflight.physics.parameters import PARAMETERS

NM = [450, 550, 670, 720, 800, 1450, 1650, 1910, 2200]
FACTORS = ("brf", "hdrf", "dhr", "bhr")


def at(params, output=None, level="canopy", **options):
    return ll.simulate(params, level, bands=NM, output=output, **options).values


def between(low, high):
    return st.floats(low, high, allow_subnormal=False)


canopies = st.fixed_dictionaries(
    {
        "N": between(1, 3), "cab": between(0, 100), "cw": between(0.001, 0.05), "cm": between(0.001, 0.02),
        "lai": between(0, 10), "ala": between(0, 90), "hotspot": between(0, 1), "sza": between(0, 80),
        "vza": between(0, 80), "raa": between(0, 180), "psoil": between(0, 1),
    }
)  # fmt: skip


@pytest.mark.parametrize(
    ("file", "prefix", "output", "tolerance"),
    [
        ("leaf", "R", "reflectance", 2e-6),
        ("leaf", "T", "transmittance", 2e-6),
        *(("canopy", name, name, 1e-5) for name in FACTORS),
        *(("canopy_limits", name, name, 5e-4) for name in FACTORS),
    ],
)
def test_reference_vectors(data, file, prefix, output, tolerance):
    table = pd.read_csv(data / "prosail" / f"{file}.csv.gz")
    spectra = ll.simulate(table, file.split("_")[0], output=output)
    assert np.abs(spectra.values[:, ::10] - table.filter(regex=rf"^{prefix}_\d").to_numpy()).max() < tolerance
    assert list(spectra.samples.index) == list(table["id"])
    assert list(spectra.samples["tag"]) == list(table["tag"])


def test_spot_values_of_the_authors_program():
    leaf = {"ant": 0.5}
    assert ll.simulate(leaf, "leaf", bands=[550, 800]).values[0] == pytest.approx(
        [0.141914, 0.442543], abs=2e-6
    )
    canopy = leaf | {"vza": 10, "raa": 60}
    found = [ll.simulate(canopy, bands=[800], output=name).values[0, 0] for name in FACTORS]
    assert found == pytest.approx([0.395832, 0.394335, 0.414771, 0.502468], abs=3e-6)


@given(canopies)
def test_reciprocity(p):
    swapped = p | {"sza": p["vza"], "vza": p["sza"]}
    np.testing.assert_allclose(at(p), at(swapped), atol=2e-5)
    np.testing.assert_allclose(at(p, "dhr"), at(swapped, "hdrf"), atol=2e-5)


@given(canopies)
def test_what_azimuth_and_hot_spot_may_change(p):
    for turned in (-p["raa"], 360 - p["raa"], p["raa"] + 720):
        np.testing.assert_allclose(at(p), at(p | {"raa": turned}), atol=1e-5)
    np.testing.assert_allclose(at(p | {"vza": 0}), at(p | {"vza": 0, "raa": 77}), atol=1e-6)
    for name in FACTORS[1:]:
        np.testing.assert_allclose(at(p, name), at(p | {"raa": 77, "hotspot": 0.33}, name), atol=1e-6)


@given(canopies)
def test_energy(p):
    white = np.ones(2101)
    for name in FACTORS[1:]:
        clear = p | dict.fromkeys(("cab", "car", "cw", "cm"), 0)
        np.testing.assert_allclose(at(clear, name, soil=white), 1, atol=3e-3)
    np.testing.assert_allclose(at(p, "albedo", soil=white) + at(p, "absorptance", soil=white), 1, atol=1e-5)
    leaf = {name: p[name] for name in ("N", "cab", "cw", "cm")}
    parts = [at(leaf, name, "leaf") for name in ("reflectance", "transmittance", "absorptance")]
    np.testing.assert_allclose(sum(parts), 1, atol=1e-6)


@pytest.mark.parametrize("output", [*FACTORS, "mix"])
def test_no_leaves_leave_the_users_soil(output):
    soils = ll.Spectra([np.linspace(0.2, 0.41, 22), np.full(22, 0.1)], np.arange(400, 2501, 100))
    expected = 1.5 * (0.25 * (0.2 + (np.array(NM) - 400) / 10_000) + 0.75 * 0.1)
    assert at({"lai": 0, "psoil": 0.25, "rsoil": 1.5}, output, soil=soils)[0] == pytest.approx(
        expected, abs=1e-6
    )


def test_pro_without_dry_matter_is_d():
    np.testing.assert_array_equal(at({"model": "PRO", "prot": 0, "cbc": 0}), at({"cm": 0}))


def test_the_corners_of_the_valid_ranges_are_finite():
    random = np.random.default_rng(0)
    names = [name for name in PARAMETERS if name not in ("prot", "cbc", "lidf_b")]
    shares = {name: random.choice([0, 1e-12, 1e-4, 0.3, 1], 4000) for name in names}
    table = {name: PARAMETERS[name].high * share for name, share in shares.items()}
    table |= {"N": np.maximum(table["N"], 0.5), "rsoil": 1.93 * shares["rsoil"]}
    a = random.choice([-1, -0.5, 0, 0.999, 1], 4000)
    verhoef = {"lidf": "verhoef", "lidf_a": a, "lidf_b": (1 - abs(a)) * random.choice([-1, 0, 1], 4000)}
    for angles in ({}, verhoef):
        for output in (*FACTORS, "mix", "absorptance"):
            values = ll.simulate(table | angles, bands="400:2500:15", output=output).values
            assert np.isfinite(values).all() and values.min() > -2e-3


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_parameter_moves_the_output_through_every_entry(name, tmp_path, cli):
    pairs = {
        "lidf_b": [0, 0.5],
        "raa": [0, 120],
        "skyl": [0.1, 0.9],
        "ant": [0, 5],
        "cbrown": [0, 1],
        "vza": [0, 9],
    }
    values = pairs.get(name) or [PARAMETERS[name].default, 0.6 * PARAMETERS[name].default]
    given = {"vza": 20} | ({"lidf": "verhoef"} if name == "lidf_b" else {}) | {name: values}
    direct = at(given)
    assert np.abs(direct[0] - direct[1]).max() > 1e-4
    np.testing.assert_array_equal(at({"parameters": given}), direct)
    pd.DataFrame(given).to_csv(tmp_path / "p.csv", index=False)
    assert (
        cli(
            "simulate", tmp_path / "p.csv", "--bands", ",".join(map(str, NM)), "-o", tmp_path / "s.csv"
        ).status
        == 0
    )
    np.testing.assert_allclose(pd.read_csv(tmp_path / "s.csv")[list(map(str, NM))], direct, atol=1e-6)


def test_mix_weighs_sun_and_sky_by_their_spectra():
    sun, sky = 0.5910000205, 2.413000107  # at 400 nm
    brf, hdrf = (ll.simulate({}, output=name).values[0] for name in ("brf", "hdrf"))
    for params, skyl in (({"skyl": 0.5}, 0.5), ({}, 0.847 - 1.61 * 0.75**0.5 + 1.04 * 0.75)):
        share = skyl * sky / (skyl * sky + (1 - skyl) * sun)
        mixed = ll.simulate(params, output="mix").values[0, 0]
        assert mixed == pytest.approx((1 - share) * brf[0] + share * hdrf[0], abs=1e-7)
    np.testing.assert_allclose(ll.simulate({"skyl": 1}).values[0], hdrf, atol=1e-7)


def test_cover_and_fapar():
    samples = ll.simulate({"lai": [0, 1, 3, 12], "ala": 58.435, "vza": 40}, bands=[800], fapar=True).samples
    assert samples["fcover"].to_numpy() == pytest.approx(
        1 - np.exp(-0.5 * samples["lai"].to_numpy()), abs=2e-3
    )
    assert samples["fapar"].iloc[0] == pytest.approx(0, abs=1e-6)
    assert samples["fapar"].is_monotonic_increasing and 0.95 < samples["fapar"].iloc[-1] < 0.99
    assert samples["ccc"].tolist() == pytest.approx([0, 0.4, 1.2, 4.8])


@pytest.mark.parametrize("bands", ["sentinel2a", "landsat9", "altum", "560/27,668/14", [400.5, 700.25, 2500]])
def test_a_band_is_the_average_of_the_output(bands):
    table = {"lai": np.linspace(0, 7, 1500)}
    response = ll.Bands.of(bands).response(np.arange(400.0, 2501))
    expected = ll.simulate(table).values @ (response / response.sum(axis=0))
    np.testing.assert_allclose(ll.simulate(table, bands=bands).values, expected, atol=2e-6)


def test_a_result_can_be_pickled_and_simulated_again():
    first = ll.simulate(
        pd.DataFrame({"LAI": [1, 4], "lidf": ["planophile", "campbell"]}, ["a", "b"]), bands=NM
    )
    again = ll.simulate(pickle.loads(pickle.dumps(first)).to_frame(samples=True), bands=NM)
    np.testing.assert_array_equal(first.values, again.values)
    pd.testing.assert_frame_equal(first.samples, again.samples)
    assert first.samples["lidf_a"].tolist() == [1, 57]


@pytest.mark.parametrize(
    ("params", "options", "refusal"),
    [
        (
            {"cw": [0.01, 10]},
            {},
            refused_as("bad-parameter", cause="out-of-range", naming=["10", "row 2", "cm"]),
        ),
        ({"cab": [40, np.nan]}, {}, refused_as("bad-parameter", cause="blank", naming=["cab", "row 2"])),
        ({"cab": ["40", "high"]}, {}, refused_as("not-a-number", naming="'high'")),
        ({"cab": -1}, {"check": False}, refused_as("bad-parameter", option=None, cause="out-of-range")),
        ({"prot": 0.001, "cm": 0.005}, {}, refused_as("bad-parameter", cause="dry-matter-twice")),
        ({"model": "D", "prot": 0.001}, {}, refused_as("bad-parameter", cause="protein-in-model-d")),
        ({"model": "5"}, {}, refused_as("unknown-name", name="5")),
        ({"lidf": "verhoef", "lidf_a": 57}, {}, refused_as("bad-parameter", cause="pair-too-large")),
        ({"lidf_a": -0.35, "lidf_b": -0.15}, {}, refused_as("bad-parameter", cause="pair-unused")),
        ({"lidf": "verhoef", "ala": 0.5}, {}, refused_as("bad-parameter", cause="mean-angle-unused")),
        ({"ala": 30, "lidf_a": 57}, {}, refused_as("bad-parameter", cause="angles-differ")),
        ({"sza": 90}, {}, refused_as("bad-parameter", cause="out-of-range", naming="sza")),
        ({"rsoil": 3, "psoil": 1}, {}, refused_as("bad-parameter", cause="soil-too-bright")),
        ({"cab": [1, 2], "lai": [1, 2, 3]}, {}, refused_as("lengths-differ", naming="2, 3")),
        ({"lai": 1, "LAI": 2}, {}, refused_as("parameter-repeated", naming=["'lai'", "'LAI'"])),
        ({"chlorophyl": 30}, {}, refused_as("no-parameters", naming="chlorophyl")),
        ({"lai": []}, {}, refused_as("no-rows")),
        ({}, {"bands": [350, 500]}, refused_as("outside-simulator", naming="350 nm")),
        ({}, {"output": "transmittance"}, refused_as("unknown-name", name="transmittance")),
        ({}, {"level": "plant"}, refused_as("unknown-name", name="plant")),
        ({}, {"soil": np.full(2101, 30.0)}, refused_as("soil-out-of-range")),
        ({}, {"soil": ll.Spectra([0.1, 0.2], [400, 405])}, refused_as("soil-bands-missing")),
    ],
)
def test_mistakes_are_named(params, options, refusal):
    with refusal:
        ll.simulate(params, **options)


def test_rows_ids_and_levels_as_people_write_them():
    rows = [{"ID": "007", "lai": 1}, {"ID": "008", "lai": 4}]
    spectra = ll.simulate(rows, "Canopy", bands=NM)
    assert list(spectra.samples.index) == ["007", "008"] and "ID" not in spectra.samples
    assert np.array_equal(spectra.values, at({"lai": [1, 4]}))
    with refused_as("soil-shape"):
        at({}, soil=[0.1, 0.2])


def test_the_command_simulates_an_opaque_leaf_only_when_told(cli, tmp_path):
    (tmp_path / "in.csv").write_text("id,cw,cm\n007,10,20\n")
    command = "simulate", tmp_path / "in.csv", "--level", "leaf", "--bands", "1450", "--quantity"
    refused = cli(*command, "transmittance")
    assert refused.code == "bad-parameter" and "--no-check" in refused.err
    row = cli(*command, "transmittance", "--no-check").out.splitlines()[1].split(",")
    assert row[0] == "007" and float(row[-1]) < 1e-6


def test_one_extreme_row_is_named_and_a_wrong_unit_is_refused(heard):
    assert np.isfinite(ll.simulate({"cw": [0.01] * 9 + [10]}, "leaf").values).all()
    assert all(named in heard("out-of-range")[0].text for named in ("cw", "row 10", "cm"))
    with refused_as("bad-parameter", option="check", cause="out-of-range", naming="cm"):
        ll.simulate({"cw": [0.4, 8, 10, 12]}, "leaf")
