import dataclasses

import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
import shapely
from support.messages import mentions, refused_as

import leaflight as ll
from leaflight.geo.plots.footprints import Footprints

BOXES = [(0, 0, 6, 8), (6, 4, 12, 12), (20, 14, 28, 20), (40, 40, 44, 44)]
NAMES = ["P1", "=P2", "P3", "P4"]


@pytest.fixture
def tabulate(scene, image, tmp_path):
    def run(model, plots, cube=scene.cube, **options):
        return ll.map(image(cube), model, tmp_path / "m.tif", plots=plots, overwrite=True, **options)

    return run


def test_a_model_gets_the_pixels_that_it_learned_from(scene, image, plots, tabulate, cli, tmp_path):
    cab = scene.truth["cab"][2:6, :24:2].mean(axis=0)
    path = plots([(x, 0, x + 1, 6) for x in range(0, 24, 2)], cab=cab.tolist())
    model = ll.fit(ll.read(image(scene.cube), plots=path), "cab", method="plsr", folds=3)
    table = tabulate(model, path).plots
    assert set(table["pixels"]) == {"all, soil included"} and table["in_training"].all()
    model.save(saved := tmp_path / "m.leaflight")
    assert cli("predict", saved, image(scene.cube), "--plots", path, "-o", tmp_path / "p.csv").status == 0
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv")["cab"], table["cab"], rtol=1e-5)


@pytest.mark.parametrize("block", [None, 50])
def test_a_plot_has_the_statistics_of_its_pixels(scene, plots, tabulate, block):
    cube = scene.cube.copy()
    cube[4:6, 6:12] = np.nan
    done = tabulate(scene.lai, plots(BOXES, plot=NAMES), cube, block_size=block)
    table = done.plots
    with rasterio.open(done.path) as file:
        values = file.read(1)
    assert list(table.index) == NAMES and list(table["n_pixels"]) == [48, 36, 24, 0]
    np.testing.assert_allclose(table["valid_share"], [1, 0.75, 0.5, 0])
    for name, (left, top, right, bottom) in zip(NAMES[:3], BOXES, strict=False):
        own = values[top:bottom, left:right]
        mean = ll.Spectra(np.nanmean(cube[top:bottom, left:right].astype(float), axis=(0, 1)), scene.nm)
        expected = [*scene.lai.predict(mean).iloc[0, :3], np.nanmean(own), np.nanstd(own)]
        found = table.loc[name, ["lai", "lai_low", "lai_high", "lai_mean", "lai_sd"]].to_numpy(float)
        np.testing.assert_allclose(found, expected, rtol=1e-5)
    assert np.isnan(table.loc["P4", "lai"]) and not table.loc["P4", "in_domain"]
    assert "\n'=P2," in done.path.with_name("m_plots.csv").read_text()


def test_a_new_map_removes_the_old_maps_plot_table_but_not_a_users_file(scene, plots, tabulate, tmp_path):
    tabulate(scene.lai, plots(BOXES, plot=NAMES))
    (tmp_path / "m_scores.csv").write_text("plot,lodging_score\nP1,3\n")
    tabulate(scene.cab, None)
    assert not (tmp_path / "m_plots.csv").exists() and (tmp_path / "m_scores.csv").exists()


def test_soil_counts_per_ground_but_not_per_leaf(scene, plots, tabulate):
    path = plots(BOXES[:1])
    rows = [tabulate(model, path).plots.iloc[0] for model in (scene.lai, scene.cab)]
    assert [(row["n_pixels"], row["pixels"]) for row in rows] == [
        (48, "all, soil included"),
        (36, "vegetation only"),
    ]
    assert rows[1]["soil_share"] == rows[1]["shadow_share"] == 1 / 8
    assert rows[1]["cab"] == pytest.approx(scene.truth["cab"][2:8, :6].mean(), abs=1.5)
    assert tabulate(scene.cab, path, pixels="all").plots["n_pixels"].item() == 48


@pytest.mark.parametrize(
    ("name", "crs"), [("a.gpkg", "EPSG:3857"), ("a.shp", "EPSG:32633"), ("a.shp", "EPSG:32632")]
)
def test_buffers_are_metres_in_any_format_and_crs(scene, plots, tabulate, tmp_path, name, crs):
    shapes = shapely.from_wkb(pyogrio.raw.read(plots(BOXES[:2]))[2])
    shapes = shapely.transform(
        shapes, lambda xy: np.transpose(rasterio.warp.transform("EPSG:4326", crs, *xy.T))
    )
    path = tmp_path / name
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), [np.array([7, 8])], ["code"], crs=crs, geometry_type="Polygon"
    )
    table = tabulate(scene.lai, path, buffer=1.6, plot_id="Code").plots
    assert table["n_pixels"].to_dict() == {"7": 2 * 4, "8": 2 * 4}


def test_masks(scene, image, plots, tabulate):
    path, keep = plots(BOXES[:2]), np.zeros((20, 24, 1), np.uint8)
    keep[:6] = 1
    coarse = rasterio.Affine(2, 0, 500_000, 0, -2, 5_200_000)
    for mask in (
        image(keep, "same.tif", None),
        image(keep[::2, ::2], "coarse.tif", None, transform=coarse),
        plots([(0, 0, 24, 6)], "mask.geojson"),
    ):
        assert list(tabulate(scene.lai, path, mask=mask).plots["valid_share"]) == [0.75, 0.25]


def test_points_and_slivers_take_their_pixel(scene, image, plots):
    places = [(3.2, 7.9), (10.1, 5.1, 10.3, 5.3)]
    spectra = ll.read(image(scene.cube), plots=plots(places))
    np.testing.assert_allclose(spectra.values, scene.cube[[7, 5], [3, 10]])
    around = ll.read(image(scene.cube), plots=plots([(5.5, 9.5)]), buffer=1.5)
    np.testing.assert_allclose(around.values[0], scene.cube[8:11, 4:7].mean(axis=(0, 1)), rtol=1e-6)


def test_pixels_in_a_shape_are_those_that_gdal_burns():
    from rasterio.features import geometry_mask
    from rasterio.windows import Window

    random = np.random.default_rng(0)
    for _ in range(30):
        shape = shapely.MultiPoint(random.uniform(-5, 45, (6, 2))).convex_hull.difference(
            shapely.box(9.2, 9.2, 20.2, 15.2)
        )
        expected = geometry_mask([shape], (40, 40), rasterio.Affine.identity(), invert=True)[7:30, 5:33]
        found = dict(Footprints.of(np.array([shape])).pixels(Window(5, 7, 28, 23)))
        np.testing.assert_array_equal(found.get(0, []), np.flatnonzero(expected))


def test_an_image_and_a_lab_sheet_are_enough(scene, image, plots, cli, tmp_path):
    boxes = [(x, y, x + 2, y + 2) for x in range(0, 24, 4) for y in range(2, 20, 4)]
    names = [f"P{number}" for number in range(len(boxes))]
    lai = np.array([scene.truth["lai"][top:bottom, left:right].mean() for left, top, right, bottom in boxes])
    days = [
        pd.DataFrame({"Plot": names, "Date": day, "lai": y})
        for day, y in (("14.05.2025", lai), ("02.06.2025", 9))
    ]
    pd.concat(days).iloc[::-1].to_csv(tmp_path / "lab.csv", index=False)
    given = image(scene.cube), "--plots", plots(boxes, plot=names), "--traits", tmp_path / "lab.csv"
    undated = cli("read", *given)
    assert undated.code == "image-date-missing" and "--image-date" in undated.err
    assert cli("read", given[0]).code == "plots-missing"
    spectra = ll.read(image(scene.cube, "flight_20250514.tif"), given[4], plots=given[2])
    np.testing.assert_allclose(spectra.samples["lai"], lai)
    model = ll.fit(spectra, "lai", method="plsr", level="canopy", folds=3)
    assert model.scores["r2"][0] > 0.5 and model.tested_on(spectra.bands)

    field = ll.fit(scene.training, "lai", method="plsr", level="canopy", resample="500:900:40", folds=3)
    field = dataclasses.replace(field, tested_bands=())
    field.save(tmp_path / "field.leaflight")
    line = "--model", tmp_path / "field.leaflight", "-o", tmp_path / "m.tif", "--overwrite"
    assert cli("map", *given[:3], *line).notices["intervals-untested"].weight == "changes the answer"
    assert not pd.read_csv(tmp_path / "m_plots.csv")["interval_tested"].any()
    assert mentions(cli("map", *given, *line, "--image-date", "2025-05-14").notices["scores"].text, "30")
    table, scores = pd.read_csv(tmp_path / "m_plots.csv"), pd.read_csv(tmp_path / "m_scores.csv")
    assert table["interval_tested"].all()
    sheet = (tmp_path / "m.html").read_text("utf-8")
    assert "lab.csv" in sheet and str(tmp_path) not in sheet
    assert scores["rmse"].item() == pytest.approx(np.sqrt(np.mean((table["lai"] - lai) ** 2)))
    with rasterio.open(tmp_path / "m.tif") as file:
        assert "of 30 lab values" in file.tags()["intervals"]


def test_features_and_images_of_several_dates(scene, image, plots):
    path = plots([(3, 7)] * 2 + [(9, 9)] * 2, name="points.json", id=[1, 1, 2, 2], lai=[1, 2, 3, 4],
                 date=["2025-05-14", "2025-06-02"] * 2)  # fmt: skip
    with refused_as("date-unclear", option="image_date", naming=["2025-05-14 (2)", "2025-06-02 (2)"]):
        ll.read(image(scene.cube), plots=path)
    for choice in ({"where": "date=2025-06-02"}, {"image_date": "2025-06-04", "tolerance": 2}):
        assert ll.read(image(scene.cube), plots=path, **choice).samples["lai"].to_dict() == {"1": 2, "2": 4}
    both = [image(scene.cube, "a_2025-05-14.tif"), image(scene.cube, tags={"acquisition_date": "2025-06-02"})]
    assert list(ll.clean(ll.read(both, plots=path)).samples["lai"]) == [1, 3, 2, 4]


@pytest.mark.parametrize(
    ("places", "options", "refusal"),
    [
        (BOXES[3:], {}, refused_as("plots-off-image")),
        (BOXES[:2], {"buffer": 9}, refused_as("plots-off-image", naming="buffer=9")),
        (BOXES[:2], {"date": "2025-05-14"}, refused_as("unknown-name", naming="2025-05-14")),
        (BOXES[:2], {"plot_id": "plt"}, refused_as("unknown-name", nearest="plot")),
        (BOXES[:2], {"layer": "roads"}, refused_as("layer-unclear", option="layer")),
        (BOXES[:2], {"mask": "none.tif"}, refused_as("no-such-file", naming="none.tif")),
        (
            BOXES[:2],
            {"traits": pd.DataFrame({"id": [1, 2], "n": [3, 4]})},
            refused_as("no-lab-values", option="target"),
        ),
    ],
)
def test_mistakes_with_plots(scene, plots, tabulate, tmp_path, places, options, refusal):
    with refusal:
        tabulate(scene.lai, plots(places, plot=["A", "A"]), **options)
    assert not list(tmp_path.glob("m*"))


def test_broken_plot_files(scene, image, plots):
    raster, path = image(scene.cube), plots(BOXES[:1])
    text = path.read_text()
    in_metres = '{"type": "Point", "coordinates": [500003, 5199990]}'
    for content in ("", text[:60], in_metres, '{"type": "FeatureCollection", "features": []}'):
        path.write_text(content)
        with pytest.raises(ll.LeaflightError):
            ll.read(raster, plots=path)
