"""Opening an image of one file: its bands, its scale and its valid pixels."""

import numpy as np
import pytest
import rasterio
from support.images import counts, field, pixels
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.images.image import open_raster
from leaflight.workflows.bands_like import bands_like

S2 = ["B02", "B03", "B04", "B05", "B06", "B07", "B8A"]
S2_AT = [5, 9, 16, 19, 21, 24, 30]  # the scene's nearest bands


@pytest.mark.parametrize(
    ("pattern", "options", "count", "first", "last", "gain", "valid"),
    [
        ("hymap*/*.bsq", {}, 111, 455.4, 2446.5, 1, 1),
        ("pika*/*.hdr", {}, 240, 394.6, 885.2, 1, 1),
        ("enmap*/*.tif", {}, 207, 418.2, 2445.5, 1e-4, 1),
        ("s2*/*.tiff", {}, 9, 492.4, 2202.4, 1, 0.15),
        (
            "uav*/*.tif",
            {"sensor": "altum", "wavelengths": "blue,green,red,rededge,nir"},
            5,
            475,
            842,
            1,
            0.41,
        ),
        ("ndsu*/*.tif", {"sensor": "sentera6x"}, 5, 475, 840, 1, None),
    ],
)
def test_real_images(data, pattern, options, count, first, last, gain, valid):
    [path] = (data / "images").glob(pattern)
    raster, values = open_raster(path, **options), pixels(path, **options)
    assert len(raster.bands) == count and raster.bands.centres[[0, -1]] == pytest.approx(
        [first, last], abs=0.1
    )
    kept = np.isfinite(values[..., 0])
    assert valid is None or kept.mean() == pytest.approx(valid, abs=0.01)
    assert 0.1 < np.nanmax(values) < 0.8
    if options:  # as their sources say. One is tagged as a picture, so its order is asked for
        assert raster.layers.tolist() == [0, 1, 2, 3, 4]
    with rasterio.open(raster.storage.path) as file:
        np.testing.assert_allclose(values[kept], file.read()[raster.layers][:, kept].T * gain, rtol=1e-6)
    np.testing.assert_array_equal(bands_like(path, options.get("sensor")).widths, raster.bands.widths)


@pytest.mark.parametrize(
    "form", ["{nm:g} nm", "band {n} ({um:.4f} Micrometers)", "{nm:g}", "B{n}_{nm:g}nm", "{um:g}"]
)
def test_wavelengths_in_names(scene, image, form):
    names = [form.format(nm=nm, um=nm / 1000, n=n + 1) for n, nm in enumerate(scene.nm)]
    bands = open_raster(image(scene.cube, nm=None, names=names)).bands
    np.testing.assert_allclose([bands.centres, bands.widths], [scene.nm, np.full(len(scene.nm), 15)])


@pytest.mark.parametrize("names", [None, "{}", "Band {}"])
def test_unknown_wavelengths_are_refused(scene, image, names):
    names = names and [names.format(number + 1) for number in range(len(scene.nm))]
    with refused_as("bands-unknown", option="sensor", naming="wavelengths="):
        open_raster(path := image(scene.cube, nm=None, names=names))
    with refused_as("bands-unknown", option="resample"):
        bands_like(path)


@pytest.mark.parametrize(
    "text",
    [
        "560,20\n475,30\n840,40\n",
        "1;0,56;0,02\n2;0,475;0,03\n3;0,84;0,04",
        "\ufeffband,Wavelength (nm),FWHM\r\ngreen,560,20\r\nblue,475,30\r\nnir,840,40\r\n",
        "560 nm, 20 nm\n475 nm, 30 nm\n840 nm, 40 nm",
        "Band;Wellenlänge;Halbwertsbreite\n1;560 nm;20\n2;475 nm;30\n3;840 nm;40",
    ],
)
def test_side_files(scene, image, tmp_path, text):
    (side := tmp_path / "bands.csv").write_bytes(text.encode())
    path = image(scene.cube[..., [9, 4, 28]], nm=None)
    for bands in (
        bands_like(side),
        *(open_raster(path, wavelengths=given).bands for given in (side, "560/20,475/30,840/40")),
    ):
        assert (list(bands.centres), list(bands.widths)) == ([475, 560, 840], [30, 20, 40])
    np.testing.assert_array_equal(pixels(path, wavelengths=side), scene.cube[..., [4, 9, 28]])
    with refused_as("wavelengths-miscounted", naming=["3", "36"]):
        open_raster(image(scene.cube), wavelengths=side)


@pytest.mark.parametrize("header", ["", "band,wavelength\n"])
def test_a_list_whose_numbers_contradict_its_rows_is_refused(scene, image, tmp_path, header):
    (side := tmp_path / "bands.csv").write_text(f"{header}1,668\n3,717\n2,842\n")
    path = image(scene.cube[..., [16, 28, 20]], nm=None)
    with refused_as("band-order-unclear", naming="bands.csv"):
        open_raster(path, wavelengths=side)
    for bands in (bands_like(side), open_raster(path, wavelengths="668nm 842nm 717nm").bands):
        assert list(bands.centres) == [668, 717, 842]


def test_bands_like_spectra(scene, tmp_path):
    scene.training.to_frame().to_csv(tmp_path / "table.csv")
    np.savetxt(tmp_path / "scan.txt", np.column_stack([np.arange(400, 900), np.linspace(5, 45, 500)]))
    assert list(bands_like(tmp_path / "table.csv").centres) == list(scene.nm)
    assert len(bands := bands_like(tmp_path / "scan.txt")) == 500 and bands.widths is None


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [0, 1, 2, 4, 3]])
def test_a_camera_in_either_order_with_an_alpha_layer(scene, image, order):
    cube = scene.cube[..., [4, 9, 16, 20, 28]]
    alpha = np.arange(480, dtype=np.float32).reshape(20, 24, 1)
    path = image(np.dstack([cube[..., order], alpha]), nm=None)
    with rasterio.open(path, "r+") as file:
        file.colorinterp = [*file.colorinterp[:5], rasterio.enums.ColorInterp.alpha]
    np.testing.assert_array_equal(pixels(path, sensor="rededge-mx"), np.where(alpha > 0, cube, np.nan))


@pytest.mark.parametrize("kind", ["bsq", "bil", "bip"])
def test_envi_with_all_that_a_header_can_say(scene, image, kind):
    good = np.arange(len(scene.nm)) % 7 != 3
    header = (
        f"bbl = {{{', '.join(map(str, good * 1))}}}\nreflectance scale factor = 20000\ndata ignore value = 7"
    )
    stored = counts(scene.cube, 2e4)
    stored[2, 3, 5] = stored[4, 4, 3] = 7
    path = image(stored, f"a.{kind}", scene.nm / 1000, header=header)
    path.write_bytes(b"x" * 10 + np.fromfile(path, "<u2").astype(">u2").tobytes())
    text = path.with_suffix(".hdr").read_text()
    path.with_suffix(".hdr").write_text(
        text.replace("byte order = 0", "byte order = 1").replace("offset = 0", "offset = 10")
    )
    expected = stored[..., good] / 2e4
    expected[2, 3] = np.nan
    np.testing.assert_allclose(pixels(path), expected)


def test_each_scale_is_applied_once(scene, image):
    stored = counts(scene.cube)
    for path, options in (
        (image(stored, "declared.tif", scale=1e-4), {}),
        (image(stored, "twice.bsq", scale=1e-4, header="reflectance scale factor = 10000"), {}),
        (image(stored, "undeclared.tif"), {}),
        (image(scene.cube * 100, "percent.tif"), {}),
        (image(counts(scene.cube, 32768), "told.tif"), {"scale": 32768}),
        (image(scene.cube, "stale.tif", scale=1e-4), {"scale": "fraction"}),
    ):
        np.testing.assert_allclose(pixels(path, **options), scene.cube, atol=6e-5)


def test_implausible_reflectance_is_refused(scene, image):
    for path in (
        image(scene.cube, "stale.tif", scale=1e-4),
        image(counts(scene.cube), "wrong.tif", scale=0.01),
        image(counts(scene.cube), "offset.tif", scale=1e-4, offset=-0.1),
        image((scene.cube * 400).astype(np.uint8), "photo.tif"),
    ):
        with refused_as("scale-unclear", option="scale"):
            open_raster(path)


def test_sentinel_offset_is_neither_missed_nor_taken_twice(scene, image):
    cube = scene.cube[2:, :, S2_AT]
    for stored, stated in (
        (counts(cube, add=1000), {"scale": 1e-4, "offset": -0.1}),
        (counts(cube, add=1000), {"tags": {"PROCESSING_BASELINE": "05.11"}}),
        (counts(cube), {}),
        (counts(cube), {"tags": {"BOA_ADD_OFFSET": -1000, "PROCESSING_BASELINE": "04.00"}}),
    ):
        np.testing.assert_allclose(pixels(image(stored, nm=None, names=S2, **stated)), cube, atol=6e-5)
    nominal, long = [490, 560, 665, 705, 740, 783, 865], [f"T32TMT_{name}_20m" for name in S2]
    for stated in ({"nm": nominal}, {"nm": None, "names": long}):
        with pytest.raises(ll.LeaflightError) as asked:
            open_raster(image(counts(cube, add=1000), **stated))
        assert asked.value.code == "offset-unclear"
    bare = image(counts(scene.cube[:1, :, S2_AT]), nm=None, names=S2)
    np.testing.assert_allclose(pixels(bare, scale=10_000, offset=0), scene.cube[:1, :, S2_AT], atol=6e-5)


def test_landsat_collection_2(scene, image):
    cube = scene.cube[..., [4, 9, 16, 30]]
    path = image(counts(cube + 0.2, 1 / 2.75e-5), nm=None, names=["SR_B2", "SR_B3", "SR_B4", "SR_B5"])
    np.testing.assert_allclose(pixels(path, sensor="landsat8"), cube, atol=2e-5)


@pytest.mark.parametrize(
    ("name", "profile"),
    [("a.bil", {}), ("a.tif", {}), ("a.tif", {"interleave": "band"}), ("a.tif", {"compress": "lzw"})],
)
@pytest.mark.parametrize("kept", [0, 0.01, 0.6, 0.99])
def test_a_cut_off_image_is_refused(scene, image, name, profile, kept):
    path = image(scene.cube, name, None, **profile)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(ll.LeaflightError) as refusal:
        pixels(path, wavelengths=scene.nm)
    assert refusal.value.code in ("file-damaged", "file-unreadable")


def test_an_image_with_no_valid_pixel_or_only_a_few(scene, image):
    cube = np.full((300, 24, len(scene.nm)), np.nan, np.float32)
    with refused_as("no-valid-pixel"):
        open_raster(image(cube))
    cube[123, :3] = scene.cube[5, :3]
    np.testing.assert_array_equal(pixels(image(cube)), cube)


def test_an_unusual_scale_is_not_taken_for_a_dark_scene(scene, image, mapped):
    path = image((scene.cube * 1500).round().astype("uint16"))
    with refused_as("scale-unclear", option="scale", choices=()):
        mapped(path, scene.lai)
    assert not (mapped(path, scene.lai, scale=1500)[3, 2:] >= 4).any()


def test_layers_named_as_in_a_table(scene, image, mapped):
    named = image(scene.cube, "named.tif", nm=None, names=[f"R{nm:g}" for nm in scene.nm])
    assert np.array_equal(mapped(named, scene.lai), mapped(image(scene.cube), scene.lai))


@pytest.mark.parametrize(("dtype", "white"), [("float32", 1), ("uint16", 65535)])
def test_a_white_background_is_no_measurement(image, dtype, white):
    cube = field("altum")
    stored = (cube * white).astype(dtype)
    stored[:2], cube[:2] = white, np.nan
    np.testing.assert_allclose(pixels(image(stored, nm=None), sensor="altum", scale=white), cube, atol=2e-5)


@pytest.mark.parametrize(
    "names",
    [
        ["R", "G", "B", "NIR", "RE"],
        ["Rot", "Grün", "Blau", "NIR", "RedEdge"],
        [f"red_farm_transparent_reflectance_{band}" for band in ("red", "green", "blue", "nir", "red.edge")],
    ],
)
def test_a_cameras_layers_are_known_by_other_names(image, names):
    cube = field("altum")
    path = image(cube[..., [2, 1, 0, 4, 3]], nm=None, names=names)
    np.testing.assert_array_equal(pixels(path, sensor="altum"), cube)
