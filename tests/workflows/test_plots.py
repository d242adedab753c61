"""``plots``, from corners to the spectra of the right pixels."""

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image
from rasterio import Affine
from rasterio.warp import transform
from support.images import CRS, NORTH, WEST
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.plots.polygons import read_features

PIXELS = np.array([(2, 4), (20, 4), (20, 16), (2, 16)])
CORNERS = PIXELS * (1, -1) + (WEST, NORTH)
GRID = {"rows": 2, "columns": 3}


def means(cube, margin=0):
    """The means of six plots of 6 × 6 pixels between the corners."""
    plots = cube[4:16, 2:20].reshape(2, 6, 3, 6, -1)[:, margin : 6 - margin, :, margin : 6 - margin]
    return plots.mean(axis=(1, 3)).reshape(6, -1)


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
def test_the_command_writes_plots_that_read_takes(scene, image, cli, tmp_path, suffix):
    path, output = image(scene.cube), tmp_path / "a#b!" / f"plots.{suffix}"
    corners = " ".join(f"{x},{y}" for x, y in CORNERS)
    line = ["plots", path, "--corners", corners, "--rows", 2, "--columns", 3, "--serpentine", "-o", output]
    assert cli(*line).status == 0
    read = ll.read(path, plots=output)
    assert list(read.samples.index) == list("123654")
    assert read.samples[["row", "column"]].to_numpy().tolist()[2:4] == [[1, 3], [2, 1]]
    np.testing.assert_allclose(read.values, means(scene.cube), rtol=1e-6)
    assert Image.open(output.with_suffix(".png")).width > 500
    no_corners = cli(*line[:2], *line[4:], "--overwrite")
    assert (no_corners.code, no_corners.error.option) == ("missing-option", "corners")
    assert cli(*line).code == "output-exists"
    assert cli(*line, "--overwrite").status == 0


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(
    "place",
    [
        {"crs": "EPSG:4326", "transform": Affine(2 / 111_300, 0, -93, 0, -1 / 111_300, 60)},
        {"crs": "EPSG:2263", "transform": Affine(3.2808, 0, 1e6, 0, -3.2808, 2e5)},
        {"transform": Affine(0.8, 0.6, WEST, 0.6, -0.8, NORTH)},
        {"crs": None},
        {"crs": None, "transform": Affine.identity()},
    ],
    ids=["degrees", "feet", "turned", "no CRS", "no grid"],
)
def test_a_margin_is_in_metres_on_any_grid(scene, image, tmp_path, place):
    path = image(scene.cube, **place)
    a, b, c, d, e, f = place.get("transform", Affine(1, 0, WEST, 0, -1, NORTH))[:6]
    made = ll.plots(path, PIXELS @ [[a, d], [b, e]] + (c, f), tmp_path / "plots.gpkg", margin=1, **GRID)
    np.testing.assert_allclose(ll.read(path, plots=made.path).values, means(scene.cube, 1), rtol=1e-6)


def test_corners_in_pixels_and_in_degrees(scene, image):
    path = image(scene.cube[..., :1], nm=None)
    expected = ll.plots(path, CORNERS, **GRID).shapes
    degrees = np.transpose(transform(CRS, "EPSG:4326", *CORNERS.T))
    for corners, unit in ((PIXELS, "pixels"), (degrees, "degrees")):
        shapes = ll.plots(path, corners, corners_in=unit, **GRID).shapes
        assert shapely.hausdorff_distance(shapes, expected).max() < 1e-3


@pytest.mark.parametrize(
    ("corners", "options", "refusal"),
    [
        (CORNERS[:, ::-1], GRID, refused_as("plots-off-image", naming=["image.tif", "500000", "500024"])),
        (PIXELS, GRID, refused_as("plots-off-image", naming="corners_in='pixels'")),
        (CORNERS + np.array([9, 0]), GRID, refused_as("plots-off-image", naming="(3, 6)")),
        (CORNERS, GRID | {"corners_in": "degrees"}, refused_as("bad-corners", cause="not-degrees")),
        (CORNERS, {"rows": 2}, refused_as("missing-option", option="columns")),
        (CORNERS, {"rows": 30, "columns": 30}, refused_as("bad-corners", cause="too-small")),
        (CORNERS, {"rows": 10**6, "columns": 10**6}, refused_as("over-limit", what="plots in a grid")),
        (None, GRID, refused_as("missing-option", option="corners")),
    ],
)
def test_nothing_is_written_after_a_mistake(scene, image, tmp_path, corners, options, refusal):
    with refusal:
        ll.plots(image(scene.cube), corners, tmp_path / "out" / "plots.gpkg", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("place", [{}, {"crs": CRS}, {"corners_in": "degrees"}])
def test_surveyed_corners_before_any_flight(scene, image, tmp_path, place):
    corners = np.transpose(transform(CRS, "EPSG:4326", *CORNERS.T)) if "corners_in" in place else CORNERS
    made = ll.plots(corners=corners, output=tmp_path / "plots.gpkg", margin=1, **GRID, **place)
    assert made.preview.exists()
    np.testing.assert_allclose(
        ll.read(image(scene.cube), plots=made.path).values, means(scene.cube, 1), rtol=1e-6
    )


def test_tracks_between_some_of_the_plots():
    corners, layout = [(0, 18), (36, 18), (36, 0), (0, 0)], [["1", "2", "", "3", "4", "", "5", "6"]]
    with pytest.raises(ll.LeaflightError) as asked:
        ll.plots(corners=corners, layout=layout)
    assert asked.value.code == "layout-gaps"
    made = ll.plots(corners=corners, layout=layout, column_track=2.25, column_alley=0.5)
    assert shapely.bounds(made.shapes)[:, 0] == pytest.approx([0, 5.5, 12.75, 18.25, 25.5, 31])
    assert shapely.area(made.shapes) == pytest.approx(5 * 18) and made.table["column"].tolist() == [
        1,
        2,
        3,
        4,
        5,
        6,
    ]


@pytest.mark.parametrize("length", [100, 300])
def test_long_names_stay_distinct_in_a_shapefile(tmp_path, length):
    layout = [["x" * length + "1", "x" * length + "2"]]
    made = ll.plots(corners=CORNERS, output=tmp_path / "plots.shp", layout=layout, crs=CRS)
    assert read_features(made.path)[0]["plot"].is_unique


def test_a_real_trial_from_its_corners_to_a_ranking(data, real, tmp_path):
    folder = data / "images" / "ndsu_wheat_trial"
    mosaic = next(folder.glob("*.tif"))
    authors, outlines, _ = read_features(folder / "Shapefile.shp")
    west, south, east, north = shapely.total_bounds(outlines)
    corners = [(west, north), (east, north), (east, south), (west, south)]
    made = ll.plots(mosaic, corners, tmp_path / "plots.gpkg", layout=folder / "EX_MAP.csv")
    theirs = pd.Series(outlines, authors["PlotName"])[made.table["plot"]].to_numpy()
    assert len(theirs) == 220 and shapely.hausdorff_distance(made.shapes, theirs).max() < 0.001
    numbering = {"serpentine": True, "first_plot": 1001, "first_corner": 4}
    assert ll.plots(mosaic, corners, rows=20, columns=11, **numbering).table.equals(made.table)

    read = ll.read(mosaic, folder / "EX_DATA.csv", plots=made.path, wavelengths="475,550,670,715,840")
    flights = real("canopy/ndsu_wheat_drone")
    flight = flights.take((flights.samples["days_after_planting"] == 46).to_numpy())
    near_infrared = pd.Series(flight.values[:, -1], flight.samples["plot"].astype(str))[read.samples.index]
    assert np.corrcoef(read.values[:, -1], near_infrared)[0, 1] >= 0.98
    ranking = ll.trial(read, "NDVI", "NAME", block="BLOCK").ranking
    assert set(ranking["NAME"]) == set(pd.read_csv(folder / "EX_DATA.csv")["NAME"])
