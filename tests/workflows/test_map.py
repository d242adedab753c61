import subprocess
import sys
import threading

import numpy as np
import pytest
import rasterio
from matplotlib.image import imread
from rasterio.control import GroundControlPoint
from support.images import canopies
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.images.image import open_raster
from leaflight.geo.maps import traits
from leaflight.geo.maps.blocks import BlockMapper
from leaflight.geo.maps.traits import for_model
from leaflight.ops.compiled import CompiledProcess

TILED = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}


def predicted(model, cube, nm, **columns):
    spectra = ll.Spectra(cube.reshape(-1, cube.shape[2]).astype(float), nm)
    table = model.predict(spectra.replace(samples=spectra.samples.assign(**columns)))
    return table.iloc[:, :4].to_numpy(float).T.reshape(4, *cube.shape[:2])


def brighter(**columns):
    new = canopies(12, 2)
    return new.replace(values=new.values * 1.1, samples=new.samples.assign(**columns))


def assert_as_predicted(layers, expected, model):
    np.testing.assert_allclose(layers[:3], expected[:3], rtol=1e-5, atol=5e-4 * model.half_width)
    np.testing.assert_array_equal(layers[3] % 2 == 0, expected[3] == 1)


@pytest.mark.parametrize("block", [None, 1, 170])
@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("a.bsq", {}),
        ("a.bil", {}),
        ("a.bip", {}),
        ("a.tif", {}),
        ("a.tif", {"interleave": "band"}),
        ("a.tif", {"endianness": "big", "blockysize": 3}),
        ("a.tif", TILED),
    ],
)
def test_a_pixel_is_predict_in_any_layout(scene, image, mapped, name, profile, block):
    layers = mapped(image(scene.cube, name, **profile), scene.lai, block_size=block)
    assert_as_predicted(layers, predicted(scene.lai, scene.cube, scene.nm), scene.lai)


@pytest.mark.parametrize(
    "method",
    [
        "default", "ridge", "svr", "knn", "gpr", "lssvm", "rf", "xgboost", "bpnn(epochs=3)",
        "d1+snv+plsr", "log+pca+mlr", "continuum+ridge", "indices+ridge", "pairs+ridge", "corr+plsr",
    ],
)  # fmt: skip
def test_a_pixel_is_predict_for_any_model(scene, image, mapped, method):
    model = ll.fit(scene.training, "lai", method=method, level="canopy", folds=2)
    layers = mapped(image(scene.cube, "a.bil"), model, block_size=100)
    assert_as_predicted(layers, predicted(model, scene.cube, scene.nm), model)


@pytest.mark.parametrize("method", ["plsr", "default", "knn"])
def test_updated_model_with_a_covariate_on_other_bands_and_integers(scene, image, mapped, method):
    samples = scene.training.samples.assign(stage=["early", "late"] * 20)
    training = scene.training.replace(samples=samples)
    model = ll.fit(
        training, "lai", method=method, level="canopy", covariates="stage", resample="500:900:40", folds=2
    )
    model = ll.update(model, brighter(stage=["early", "late"] * 6))
    stored = np.round((scene.cube + 0.05) * 1e4).astype(np.uint16)
    path = image(stored, scale=1e-4, offset=-0.05)
    expected = predicted(model, stored * 1e-4 - 0.05, ll.Bands(scene.nm, 15), stage="late")
    assert_as_predicted(mapped(path, model, known={"Stage": "late"}), expected, model)
    for known, refusal in (
        ({}, refused_as("missing-option", option="known", naming="stage")),
        ({"stage": "ripe"}, refused_as("unknown-name", name="ripe")),
    ):
        with refusal:
            mapped(path, model, known=known)


def test_a_jump_between_detectors_is_repaired_as_in_predict(image, mapped):
    nm, random = np.arange(900.0, 1100, 2), np.random.default_rng(0)
    level = random.uniform(0.3, 0.5, (60, 1))
    values = level + random.normal(0, 1e-4, (60, len(nm)))
    training = ll.Spectra(values, nm)
    training.samples["lai"] = 10 * level[:, 0] + random.normal(0, 0.1, 60)
    model = ll.fit(training, "lai", method="ridge", level="canopy", folds=2)
    cube = (values * np.where(nm <= 1000, 0.9, 1)).reshape(6, 10, -1)
    assert_as_predicted(mapped(image(cube, nm=nm), model), predicted(model, cube, nm), model)


@pytest.mark.parametrize("profile", [{}, TILED])
def test_an_image_of_several_tiles(scene, image, mapped, profile):
    cube = np.tile(scene.cube, (14, 12, 1))
    expected = np.tile(predicted(scene.lai, scene.cube, scene.nm), (1, 14, 12))
    assert_as_predicted(mapped(image(cube, **profile), scene.lai, block_size=30_000), expected, scene.lai)


def test_flags_keep_their_value_and_only_nodata_is_blank(scene, image, mapped):
    cube = scene.cube.copy()
    cube[5, 0], cube[5, 1, 7], cube[5, 2, 9], cube[5, 3], cube[5, 4] = -1, -1, np.nan, 1e20, 0
    cube[6, 0, 10] = 0.6
    layers = mapped(image(cube, nodata=-1), scene.lai)
    blank = np.zeros(cube.shape[:2], dtype=bool)
    blank[5, :5] = True
    assert (np.isnan(layers) == blank).all()
    assert (layers[3, 0] // 2 == 1).all() and (layers[3, 1] // 2 == 2).all() and layers[3, 6, 0] == 1
    assert np.mean(layers[3, 7:] == 0) > 0.97


def test_a_gap_in_a_band_that_the_model_does_not_use_costs_nothing(scene, image, mapped):
    model = ll.fit(scene.training, "lai", method="plsr", level="canopy", drop_bands="400-450", folds=2)
    cube = scene.cube.copy()
    cube[3:6, :, 0] = np.nan
    assert_as_predicted(mapped(image(cube, "a.bip"), model), predicted(model, scene.cube, scene.nm), model)


def test_the_command_writes_a_map_that_explains_itself(scene, image, cli, tmp_path):
    path, output = image(scene.cube), tmp_path / "lai.tif"
    scene.lai.save(tmp_path / "model.leaflight")
    line = "map", path, "--model", tmp_path / "model.leaflight", "-o", output
    result = cli(*line)
    assert result.status == 0 and "soil 5.0%, shadow 5.0%" in result.notices["mapped"].text
    with rasterio.open(output) as file, rasterio.open(path) as source:
        assert (file.crs, file.transform, file.shape) == (source.crs, source.transform, source.shape)
        assert file.descriptions == ("lai", "lai_low", "lai_high", "flag") and file.units[0] == "m²/m²"
        assert file.profile["tiled"] and file.compression.name == "deflate" and np.isnan(file.nodata)
        assert "2 = soil" in file.tags(4)["legend"]
    assert imread(tmp_path / "lai.png").std() > 0.1
    assert cli(*line).code == "output-exists"
    (stale := tmp_path / "lai.tif.aux.xml").write_text("<PAMDataset/>")
    assert cli(*line, "--overwrite").status == 0 and not stale.exists()
    assert cli(*line[:-1], path, "--overwrite").error.fields["cause"] == "is-input"
    assert cli("map", path, "-o", output).code == "model-unclear"


def test_models_of_leaves_or_narrow_bands_are_refused(scene, image, mapped):
    leaf = ll.fit(scene.training, "cab", method="plsr", level="leaf", folds=2)
    with refused_as("wrong-level", choices=("leaf",)):
        mapped(image(scene.cube), leaf)
    broad = image(scene.cube[..., ::4], nm=scene.nm[::4])
    with refused_as("bands-too-broad", naming="bands_like="):
        mapped(broad, scene.lai)


def test_an_interrupt_leaves_the_old_map_and_nothing_else(scene, image, mapped, tmp_path, monkeypatch):
    path = image(scene.cube)
    mapped(path, scene.lai)
    before = {file: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    original, seen = BlockMapper.__call__, []

    def interrupted(self, window):
        if window.row_off == 10:
            seen.extend(file.name for file in (tmp_path / "out").glob(".*/*/*"))
            raise KeyboardInterrupt
        return original(self, window)

    monkeypatch.setattr(BlockMapper, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mapped(path, scene.cab, block_size=1)
    assert {file: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before
    assert seen == ["unfinished"]  # all that a killed process would leave, in a hidden folder


FULL_DISK = """
import os, resource, sys
import leaflight as ll

image, model, whole, folder = sys.argv[1:]
size = os.path.getsize(whole)
for limit in (0, 300, size // 3, size - 2000, size - 1):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        ll.map(image, model, folder + "/map.tif")
    except ll.LeaflightError as error:
        print(error.code, os.listdir(folder))
"""


def test_a_full_disk_leaves_nothing(scene, image, mapped, tmp_path):
    pytest.importorskip("resource")
    path = image(np.tile(scene.cube, (14, 2, 1)))
    mapped(path, scene.lai)
    scene.lai.save(tmp_path / "model.leaflight")
    (tmp_path / "full").mkdir()
    arguments = path, tmp_path / "model.leaflight", tmp_path / "out" / "map.tif", tmp_path / "full"
    result = subprocess.run(
        [sys.executable, "-B", "-c", FULL_DISK, *arguments], capture_output=True, text=True
    )
    assert result.stdout.splitlines() == ["disk-full []"] * 5, result.stderr


def test_swiss_wheat_against_its_field_points(data, tmp_path):
    folder = data / "images" / "s2_wheat_swissfuturefarm"
    given = folder / "SRF_S2.tiff", None, tmp_path / "lai.tif"
    options = {"sensor": "sentinel2b", "plots": folder / "in-situ_glai.gpkg"}
    with refused_as("date-unclear", naming="2022-05-19 (12)"):
        ll.map(*given, **options)
    done = ll.map(*given, image_date="2022-05-19", **options)
    assert round(done.shares["valid"], 2) == 0.15 and len(done.plots) == done.scores["n"] == 12
    assert done.scores["rmse"] < 1.2 and done.scores["coverage"] > 0.8
    spectra = ll.read(given[0], image_date="2022-05-19", **options)
    np.testing.assert_allclose(done.plots["lai_mean"], ll.estimate(spectra, "canopy")["lai"], rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "quick"), [("plsr", True), ("d1+ridge", True), ("default", True), ("knn", False)]
)
def test_smooth_models_take_the_quick_way(scene, image, method, quick):
    """A fault in the quick way would otherwise only show as a slow map."""
    model = ll.fit(scene.training, "lai", method=method, level="canopy", resample="500:900:40", folds=2)
    raster = open_raster(image(np.round(scene.cube * 1e4 + 500).astype(np.int16), scale=1e-4, offset=-0.05))
    for fitted in (model, ll.update(model, brighter())):
        assert (for_model(raster, fitted, {}, "canopy").quick is not None) == quick


def test_a_large_map_is_compiled_unless_that_moves_its_pixels(scene, image, mapped, monkeypatch):
    nm, cube = scene.nm[::7], scene.cube[..., ::7]
    path = image(cube, nm=nm)
    training = ll.Spectra(scene.training.values[:, ::7], open_raster(path).bands, scene.training.samples)
    model = ll.fit(training, "lai", method="default", level="canopy", folds=2)
    monkeypatch.setattr(traits, "_LARGE", 0)
    expected = predicted(model, cube, open_raster(path).bands)
    assert "CompiledProcess" in repr(for_model(open_raster(path), model, {}, "canopy").quick.op)
    assert_as_predicted(mapped(path, model), expected, model)
    monkeypatch.setattr(
        CompiledProcess, "weighted_distances", lambda self, term, Z: np.ones(Z.shape[1], Z.dtype)
    )
    assert_as_predicted(mapped(path, model), expected, model)


@pytest.mark.filterwarnings("ignore:.*(geotransform|identity)")
@pytest.mark.parametrize(
    "place",
    [
        {"crs": None, "transform": None},
        {"crs": "EPSG:4326", "transform": rasterio.Affine(1e-5, 2e-6, 9, 2e-6, -1e-5, 47)},
        {"transform": None, "gcps": [GroundControlPoint(row, row**2, row, -row) for row in range(3)]},
    ],
)
def test_any_kind_of_grid_is_kept(scene, image, tmp_path, place):
    done = ll.map(path := image(scene.cube, **place), scene.lai, tmp_path / "map.tif")
    with rasterio.open(path) as source, rasterio.open(done.path) as file:
        assert (file.crs, file.transform, str(file.gcps[1])) == (
            source.crs,
            source.transform,
            str(source.gcps[1]),
        )
        assert [point.x for point in file.gcps[0]] == [point.x for point in source.gcps[0]]


def test_a_badly_calibrated_image_gets_a_warning(scene, image, tmp_path, heard):
    done = ll.map(image(scene.cube * 1.5 + 0.03), scene.lai, tmp_path / "map.tif")
    assert done.shares["out of domain"] > 0.9 and heard("out-of-domain", done.notes)


def test_a_bare_field_is_written_flagged_and_warned_of(scene, image, tmp_path, heard):
    bare = scene.cube[:1] * np.linspace(0.9, 1.6, 20, dtype=np.float32)[:, None, None]
    done = ll.map(image(bare), scene.lai, tmp_path / "map.tif", scale="fraction")
    assert done.path.exists() and done.shares["soil"] == 1
    assert heard("bare-field", done.notes)


def test_a_map_in_any_thread_reports_progress_and_can_be_cancelled(scene, image, tmp_path):
    path, steps, ends = image(scene.cube, "a.bil"), [], []

    def follow(progress):
        steps.append(progress.done)
        if progress.done == 3:
            run.cancel()

    def work():
        with run, pytest.raises(ll.Cancelled):
            ll.map(path, scene.lai, tmp_path / "out" / "map.tif", block_size=1)
        ends.append("cancelled")

    run = ll.Run(on_progress=follow)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert ends == ["cancelled"] and sorted(set(steps)) == [0, 1, 2, 3]
    assert not list(tmp_path.glob("out/*"))
