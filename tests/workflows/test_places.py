"""``suggest`` on an image with no plots, and the way back through ``fit``."""

import numpy as np
import pandas as pd
import pytest
from rasterio import Affine
from rasterio.warp import transform
from support.images import CRS, NM, NORTH, WEST, canopies
from support.messages import refused_as

import leaflight as ll

BANDS = [3, 9, 17, 20, 28]


@pytest.fixture
def field(image):
    """A field of 40 × 60 m in pixels of 0.5 m, with patches of 8 m, a track at 28 m, and nodata around it."""
    crop = canopies(5 * 8, 0)
    order = np.argsort(crop.samples["lai"].to_numpy())
    patches = order.reshape(5, 8).repeat(16, axis=0).repeat(16, axis=1)[:, :120]
    cube = crop.values[patches] + np.random.default_rng(0).normal(0, 0.02, (80, 120, 1))
    cube[:, 56:60] = 0.1 + NM / 8000
    cube = np.pad(cube[..., BANDS], [(8, 8), (8, 8), (0, 0)], constant_values=np.nan).astype(np.float32)
    path = image(cube, nm=NM[BANDS], transform=Affine(0.5, 0, WEST - 4, 0, -0.5, NORTH + 4))
    return path, crop.samples["lai"].to_numpy()[patches]


def in_metres(table):
    east, north = np.array(transform("EPSG:4326", CRS, list(table["longitude"]), list(table["latitude"])))
    return east - WEST, NORTH - north


def test_places_are_clear_of_edges_and_their_lab_values_come_back(field, cli, tmp_path):
    path, lai = field
    assert cli("suggest", path, "-n", 15, "-o", tmp_path / "places.gpkg").status == 0
    table = pd.read_csv(tmp_path / "places.csv")
    x, y = in_metres(table)
    assert table["rank"].tolist() == list(range(1, 16)) and (tmp_path / "places.png").exists()
    assert min(x.min(), y.min(), 60 - x.max(), 40 - y.max(), np.abs(x - 29).min() - 1) >= 4.7
    assert ll.suggest(path, 15)["latitude"].tolist() == pytest.approx(table["latitude"].tolist(), abs=1e-9)

    table["lai"] = lai[(2 * y).astype(int), (2 * x).astype(int)]
    assert np.ptp(table["lai"]) > 0.6 * np.ptp(lai)
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "lab.csv", index=False)
    for name in ("places.gpkg", "places.kml", "places.csv"):
        read = ll.read(path, tmp_path / "lab.csv", plots=tmp_path / name)
        assert read.samples["lai"].to_dict() == pytest.approx(table.set_index("id")["lai"].to_dict())
        assert read.samples["n_pixels"].between(9, 13).all()
    table.to_csv(tmp_path / "german.csv", index=False, sep=";", decimal=",")
    np.testing.assert_allclose(ll.read(path, plots=tmp_path / "german.csv").values, read.values)
    lab = ["--plots", tmp_path / "places.gpkg", "--traits", tmp_path / "lab.csv"]
    assert cli("fit", path, *lab, "-t", "lai", "--method", "plsr", "-o", tmp_path / "fit").status == 0
    predicted = ll.load(tmp_path / "fit" / "model.leaflight").predict(read)["lai"]
    assert np.corrcoef(predicted, table["lai"])[0, 1] > 0.8


def test_a_mask_keeps_places_in_one_field(field, plots):
    x, _ = in_metres(ll.suggest(field[0], 5, mask=plots([(32, 0, 60, 40)])))
    assert x.min() > 36


def test_what_cannot_be_done(field, image, scene, cli):
    with refused_as("too-few-places", naming="900"):
        ll.suggest(field[0], 900, buffer=1)
    without_plots = cli("suggest", field[0], "--where", "lai>2")
    assert without_plots.code == "missing-option" and "--where" in without_plots.err
    with refused_as("crs-missing"):
        ll.suggest(image(scene.cube, crs=None))
    with refused_as("conflicting-options", option="sensor"):
        ll.suggest(canopies(9, 0), 3, sensor="altum")


@pytest.mark.parametrize(("period", "bare", "radius"), [(16, 4, 0.5), (3, 2, 1)])
def test_an_alley_is_an_edge_but_the_soil_between_rows_is_not(image, period, bare, radius):
    cube = canopies(30, 0).values[:, BANDS].mean(axis=0) + np.random.default_rng(0).normal(
        0, 0.005, (160, 160, 5)
    )
    cube[:, np.arange(160) % period < bare] = 0.1 + NM[BANDS] / 8000
    places = ll.suggest(image(cube, nm=NM[BANDS], transform=Affine(0.25, 0, WEST, 0, -0.25, NORTH)), 8)
    assert (places["radius_m"] == radius).all()
    if radius < 1:  # the plots span 1 to 4 m of every 4
        assert np.abs(in_metres(places)[0] % 4 - 2.5).max() <= 1.5 - radius
