import numpy as np
import pandas as pd
import pytest
import rasterio
from support.images import counts
from support.messages import refused_as

import leaflight as ll

NM = [475, 560, 668, 717, 842]
BOXES = [(0, 0, 6, 8), (6, 4, 12, 12)]


@pytest.fixture
def cube(scene):
    return scene.cube[..., [4, 9, 17, 20, 28]]


def test_indices_and_formulas_equal_their_equations(cube, image, cli, tmp_path):
    stored = counts(cube, add=1000)
    stored[5, 0], stored[5, 1] = 0, 65535
    path, output = image(stored, nm=NM, scale=1e-4, offset=-0.1), tmp_path / "m.tif"
    asked = "-i", "ndvi", "--index", "NDRE, max(NIR, 0.3) / RED", "--formula", "mine=DVI*2"
    result = cli("map", "--verbose", path, *asked, "-o", output)
    assert result.status == 0 and "NDRE" in result.notices["index-bands"].text
    _, _, red, edge, nir = np.moveaxis(stored * 1e-4 - 0.1, 2, 0)
    expected = np.array(
        [(nir - red) / (nir + red), (nir - edge) / (nir + edge), np.maximum(nir, 0.3) / red, 2 * (nir - red)]
    )
    expected[:, 5, :2] = np.nan
    with rasterio.open(output) as file:
        assert file.descriptions == ("NDVI", "NDRE", "max(NIR, 0.3) / RED", "mine", "flag")
        np.testing.assert_allclose(file.read()[:4], expected, rtol=1e-5, atol=1e-6)
        assert (file.read(5)[0] == 2).all() and (file.read(5)[2:5] == 0).all()


def test_a_fill_value_is_blank_in_an_index_of_two_bands(cube, image, mapped):
    cube[5, 0] = 0
    assert np.isnan(mapped(image(cube, nm=NM), None, index="DVI")[:, 5, 0]).all()


def test_plots_get_the_index_of_their_spectrum_and_their_cover(cube, image, plots, tmp_path):
    path = plots(BOXES, plot=["007", "1e3"], row=[1, 1], column=[1, 2], NDVI=[0.5, 0.6])
    table = ll.map(image(cube, nm=NM), output=tmp_path / "m.tif", index="NDVI", plots=path).plots
    red, nir = cube[:8, :6, 2].astype(float), cube[:8, :6, 4].astype(float)
    expected = [(nir - red).sum() / (nir + red).sum(), np.mean((nir - red) / (nir + red)), 6 / 8, 0.5]
    found = table.loc["007", ["NDVI", "NDVI_mean", "cover_fraction", "NDVI_measured"]].to_numpy(float)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    written = pd.read_csv(tmp_path / "m_plots.csv", dtype=str)
    assert written[["plot", "row", "column"]].to_numpy().tolist() == [["007", "1", "1"], ["1e3", "1", "2"]]


@pytest.mark.parametrize("soil_ndvi", [0.1, 0.4])
@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_cover_is_the_share_of_crop_on_any_soil(image, plots, tmp_path, soil_ndvi, share):
    cube = np.tile([0.05, 0.07, 0.2 * (1 - soil_ndvi) / (1 + soil_ndvi), 0.17, 0.2], (20, 24, 1))
    cube[:, : round(24 * share)] = 0.03, 0.08, 0.03, 0.2, 0.45
    cube += np.random.default_rng(0).normal(0, 0.001, cube.shape)
    path, placed = image(cube.astype(np.float32), nm=NM), plots([(0, 0, 24, 10)])
    for pixels in ("all", "vegetation") if share else ("all",):
        options = {"index": "NDVI", "plots": placed, "pixels": pixels, "overwrite": True}
        assert ll.map(path, None, tmp_path / "m.tif", **options).plots["cover_fraction"].item() == share


def test_one_pass_gives_what_a_pass_for_each_gives(scene, image, plots, mapped, tmp_path):
    boxes = [(x, 0, x + 4, 9) for x in range(0, 24, 4)]
    path, placed = image(scene.cube), plots(boxes, lai=[2, 3, 3, 4, 3, 2], cab=[40, 41, 45, 50, 42, 48])
    done = ll.map(path, [scene.lai, scene.cab], tmp_path / "all.tif", index="NDVI", plots=placed, unit=",mg")
    assert done.layers == ["lai", "lai_low", "lai_high", "cab", "cab_low", "cab_high", "NDVI", "flag"]
    with rasterio.open(done.path) as file:
        together = file.read()
        assert (file.units[0], file.units[3]) == ("m²/m²", "mg")
    flags = np.zeros(together.shape[1:], int)
    for first, model, options in ((0, scene.lai, {}), (3, scene.cab, {}), (6, None, {"index": "NDVI"})):
        *alone, flag = mapped(path, model, plots=placed, **options)
        np.testing.assert_allclose(together[first : first + len(alone)], alone, rtol=1e-6)
        table = pd.read_csv(tmp_path / "out" / "map_plots.csv").filter(like=done.layers[first])
        np.testing.assert_allclose(done.plots[table.columns], table, rtol=1e-5)
        flags |= flag.astype(int)
    np.testing.assert_array_equal(together[-1], flags)
    assert done.plots[["n_pixels", "cab_n_pixels"]].iloc[0].tolist() == [36, 28]
    assert pd.read_csv(tmp_path / "all_scores.csv")["trait"].tolist() == ["lai", "cab"]


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"index": "NDVY"}, refused_as("unknown-name", nearest="NDVI")),
        ({"index": "NDVI,WI"}, refused_as("index-unavailable", naming=["WI", "NDVI"])),
        ({"index": " "}, refused_as("no-index")),
        ({"index": "NIR/"}, refused_as("bad-formula")),
        ({"formula": ["a=NIR/RED", "a=RED/NIR"]}, refused_as("name-taken", option="index")),
        ({"formula": "flag=NIR/RED"}, refused_as("conflicting-options", option=None, naming="flag")),
        ({"index": "NDVI", "crop": "wheat"}, refused_as("conflicting-options", option="crop")),
    ],
)
def test_mistakes_with_indices(cube, image, tmp_path, options, refusal):
    with refusal:
        ll.map(image(cube, nm=NM), None, tmp_path / "m.tif", **options)
    assert not list(tmp_path.glob("m*"))


def test_ndvi_of_the_real_trial_equals_the_formula(data, mapped):
    path = next((data / "images" / "ndsu_wheat_trial").glob("*.tif"))
    with rasterio.open(path) as file:
        red, nir = file.read([3, 5], masked=True).filled(np.nan).astype(float)
    found = mapped(path, None, index="NDVI", wavelengths="475,550,670,715,840")[0]
    np.testing.assert_allclose(found, (nir - red) / (nir + red), atol=1e-6)


@pytest.mark.parametrize("name", ["NDRE", "TCARI_OSAVI", "NIR/EDGE-1", "ccci=NDRE/NDVI"])
def test_the_indices_of_drones_agree_in_maps_tables_and_trials(cube, image, plots, tmp_path, name):
    boxes = [(x, 2, x + 4, 6) for x in range(0, 24, 4)]
    path, placed = image(cube, nm=NM), plots(boxes, rate=[0, 1] * 3)
    spectra = ll.read(path, plots=placed)
    _, green, red, edge, nir = spectra.values.T
    ndre, osavi = (nir - edge) / (nir + edge), 1.16 * (nir - red) / (nir + red + 0.16)
    expected = {
        "NDRE": ndre,
        "TCARI_OSAVI": 3 * (edge - red - 0.2 * (edge - green) * edge / red) / osavi,
        "NIR/EDGE-1": nir / edge - 1,
        "ccci=NDRE/NDVI": ndre * (nir + red) / (nir - red),
    }[name]
    table = ll.indices(spectra, name) if name.isidentifier() else ll.indices(spectra, formulas=name)
    mapped = ll.map(path, output=tmp_path / "m.tif", index=name, plots=placed).plots
    for found in (table.iloc[:, 0], mapped.iloc[:, 0], ll.trial(spectra, name, "rate").plots["value"]):
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("poorest", "is_soil"),
    [([0.08, 0.078, 0.08, 0.12, 0.18], True), ([0.07, 0.11, 0.12, 0.2, 0.28], False)],
    ids=["dark soil", "thin crop"],
)
def test_an_ndvi_of_0_4_is_soil_only_without_a_green_peak(image, plots, tmp_path, poorest, is_soil):
    cube = np.tile(poorest, (20, 24, 1))
    cube[:, :12] = crop = 0.03, 0.08, 0.03, 0.2, 0.45
    path, placed = image(cube.astype(np.float32), nm=NM), plots([(0, 0, 24, 10)])
    assert ll.map(path, output=tmp_path / "m.tif", index="NDVI").shares["soil"] == is_soil / 2
    [spectrum] = ll.read(path, plots=placed, pixels="vegetation").values
    np.testing.assert_allclose(spectrum, crop if is_soil else np.add(crop, poorest) / 2, rtol=1e-6)


@pytest.mark.parametrize("first", [0, 1], ids=["five bands", "no blue"])
def test_named_colours_need_no_sensor_but_wavelengths_do(cube, image, mapped, first):
    path = image(cube[..., first:], nm=None, names=["Blue", "Green", "Red", "Red edge", "NIR"][first:])
    edge, nir = cube[..., 3], cube[..., 4]
    np.testing.assert_allclose(mapped(path, None, index="NDRE")[0], (nir - edge) / (nir + edge), atol=1e-6)
    with refused_as("bands-unknown", option="sensor"):
        mapped(path, None, index="R842/R717")
