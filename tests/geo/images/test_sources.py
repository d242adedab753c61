"""Images that come as several files: folders, lists, patterns and satellite products."""

import pickle
import re
import shutil
import tarfile

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.windows import Window
from support.images import NORTH, WEST, counts, field, pixels
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.images.image import open_raster
from leaflight.geo.images.sources import find_images, is_imagery
from leaflight.workflows.bands_like import bands_like

PIX4D = [
    f"red_farm_transparent_reflectance_{band}.tif" for band in ("blue", "green", "red", "red edge", "nir")
]
SENTINEL = ["B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B11", "B12"]
LANDSAT = "LC09_L2SP_194027_20230611_20230613_02_T1"


def grid(metres):
    return rasterio.Affine(metres, 0, WEST, 0, -metres, NORTH)


@pytest.fixture
def flight(image):
    """Save each band of a cube as a file of its own."""

    def save(cube, files, folder="flight", **profile):
        return [
            image(cube[..., [at]], f"{folder}/{name}", nm=None, **profile) for at, name in enumerate(files)
        ]

    return save


@pytest.mark.parametrize(
    "files",
    [
        PIX4D,
        [f"result_{band}.tif" for band in ("Blue", "Green", "Red", "RedEdge", "NIR")],
        [f"B2 field-{band}.TIF" for band in ("B", "G", "R", "RE", "NIR")],
        ["5_blue.tif", "4_green.tif", "3_red.tif", "2_red_edge.tif", "1_nir.tif"],
        [f"{band}/ortho.tif" for band in ("Blue", "Green", "Red", "Red edge", "NIR")],
        [f"Flug_{band}.tif" for band in ("Blau", "Grün", "Rot", "Red.Edge", "NIR")],
        [f"a_{nm}nm.tif" for nm in (475, 560, 668, 717, 842)],
    ],
)
def test_band_files_are_matched_by_name(flight, tmp_path, files):
    cube = field("altum")
    paths = flight(cube, files)
    for given in (tmp_path / "flight", paths[::-1], tmp_path / "flight" / "**" / "*.*"):
        assert is_imagery(given)
        np.testing.assert_array_equal(pixels(given, sensor="altum"), cube)


def test_band_files_are_matched_by_tag(image, tmp_path):
    cube = field("altum")
    for at, (name, nm) in enumerate(
        zip(("Blue", "Green", "Red", "Red edge", "NIR"), (475, 560, 668, 717, 842), strict=True)
    ):
        image(cube[..., [at]], f"named/{9 - at}.tif", nm=None, names=[name])
        image(cube[..., [at]], f"tagged/{9 - at}.tif", nm=[nm])
    np.testing.assert_array_equal(pixels(tmp_path / "named", sensor="altum"), cube)
    np.testing.assert_array_equal(pixels(tmp_path / "tagged"), cube)


def test_other_files_of_a_flight_are_passed_over(flight, image, tmp_path, heard):
    cube, notes = field("altum"), []
    flight(cube, PIX4D)
    flight(cube[:6], PIX4D, "flight/tiles")
    flight(cube, ["red_farm_ndvi.tif", "dsm.tif", "red_farm_transparent_reflectance_lwir.tif"])
    image(np.full((12, 12, 3), 90, np.uint8), "flight/result.tif", nm=None)
    (tmp_path / "flight" / "dsm.tfw").write_text("1\n0\n0\n-1\n0\n0")
    for given in (tmp_path / "flight", sorted((tmp_path / "flight").glob("*.*"))):
        np.testing.assert_array_equal(pixels(given, sensor="altum", notes=notes), cube)
    assert "dsm.tif" in heard("files-passed-over", notes)[0].text
    assert bands_like(tmp_path / "flight", "altum").sensor == "altum"


def test_a_table_that_was_named_beside_an_image_is_not_dropped_silently(image, tmp_path, heard):
    (table := tmp_path / "scans.csv").write_text("id,550,800\na,0.1,0.4\n")
    notes = []
    assert len(find_images([image(field("altum"), nm=None), table], notes)) == 1
    assert notes == [notice.text for notice in heard("table-among-images")] and "scans.csv" in notes[0]


def test_each_files_own_nodata_counts(flight, tmp_path):
    cube = field("altum")
    cube[0, 0, 0], cube[1, 1, 4] = -10_000, 0.777
    flight(cube, PIX4D[:4], nodata=-10_000)
    flight(cube[..., 4:], PIX4D[4:], nodata=0.777)
    assert np.argwhere(np.isnan(pixels(tmp_path / "flight", sensor="altum")[..., 0])).tolist() == [
        [0, 0],
        [1, 1],
    ]


@pytest.mark.parametrize(
    ("rows", "profile"),
    [
        (11, {}),
        (12, {"transform": rasterio.Affine(1, 0, WEST + 1, 0, -1, NORTH)}),
        (12, {"crs": "EPSG:32633"}),
        (12, {"transform": grid(2)}),
    ],
)
def test_grids_that_differ_are_refused(flight, tmp_path, rows, profile):
    cube = field("altum")
    flight(cube, PIX4D)
    flight(cube[:rows], PIX4D[:1], **profile)
    with refused_as("grids-differ", naming=PIX4D[0]):
        open_raster(tmp_path / "flight", "altum")


def test_files_without_a_bands_name_are_not_taken_in_sort_order(flight):
    with refused_as("band-files-unnamed"):
        open_raster(flight(field("altum"), [f"{letter}.tif" for letter in "vwxyz"]), "altum")


def test_a_season_of_flights(flight, plots, tmp_path):
    cubes = {"2025-05-01": field("altum", lai=(0, 2)), "2025-06-01": field("altum", lai=(2, 4))}
    for day, cube in cubes.items():
        flight(cube, PIX4D, f"season/{day}")
    read = ll.read(tmp_path / "season", plots=plots([(0, 0, 12, 12)], plot=["A"]), sensor="altum")
    assert read.samples["date"].astype(str).tolist() == list(cubes)
    np.testing.assert_allclose(read.values, [cube.mean(axis=(0, 1)) for cube in cubes.values()], rtol=1e-5)
    with refused_as("several-images", naming=list(cubes)):
        open_raster(tmp_path / "season", "altum")
    with refused_as("plots-missing", option="plots"):
        ll.read(tmp_path / "season")


def sentinel_product(image, tmp_path, cube, offset, satellite="2B"):
    """Save a product whose rows 0 to 3 are cloud and its shadow. Return it, and the pixels that it holds."""
    root = tmp_path / "S2B_MSIL2A_20230823T095559_N0509_R122_T32TMT_20230823T124759.SAFE"
    granule, expected = root / "GRANULE" / "L2A_T32TMT", cube.copy()

    def save(layer, name, metres):
        saved = image(
            layer,
            f"{granule}/IMG_DATA/R{metres}m/T32TMT_{name}_{metres}m.tif",
            nm=None,
            transform=grid(metres),
        )
        rasterio.shutil.copy(saved, saved.with_suffix(".jp2"), "JP2OpenJPEG", reversible=True, quality=100)
        saved.unlink()

    for at, name in enumerate(SENTINEL):
        save(counts(cube[::2, ::2, [at]], add=-offset), name, 20)
        if name in ("B02", "B03", "B04", "B08"):
            save(counts(cube[..., [at]], add=-offset), name, 10)
        else:
            expected[..., at] = np.kron(cube[::2, ::2, at], np.ones((2, 2)))
    save(np.repeat(np.uint8([9, 3, 4, 5, 6, 4]), 6).reshape(6, 6, 1), "SCL", 20)
    expected[:4] = np.nan
    offsets = "".join(
        f'<BOA_ADD_OFFSET band_id="{band}">{offset}</BOA_ADD_OFFSET>' for band in range(13) if offset
    )
    (root / "MTD_MSIL2A.xml").write_text(
        "<Product><PRODUCT_START_TIME>2023-08-23T09:55:59Z</PRODUCT_START_TIME>"
        f"<SPACECRAFT_NAME>Sentinel-{satellite}</SPACECRAFT_NAME><BOA_QUANTIFICATION_VALUE>10000</BOA_QUANTIFICATION_VALUE>"
        f"{offsets}</Product>"
    )
    angles = "<{0}><ZENITH_ANGLE>{1}</ZENITH_ANGLE><AZIMUTH_ANGLE>{2}</AZIMUTH_ANGLE></{0}>"
    sun, view = (
        angles.format("Mean_Sun_Angle", 38, 150),
        angles.format("Mean_Viewing_Incidence_Angle", 7, 350),
    )
    (granule / "MTD_TL.xml").write_text(f"<Tile>{sun}{view}</Tile>")
    return root, expected


@pytest.mark.parametrize("offset", [-1000, 0])
def test_a_sentinel_2_product_as_a_folder_or_a_zip(image, plots, tmp_path, offset):
    root, expected = sentinel_product(image, tmp_path, field("sentinel2b", SENTINEL), offset)
    zipped = shutil.make_archive(tmp_path / "down load" / "product", "zip", tmp_path, root.name)
    for given in (root, zipped, root / "MTD_MSIL2A.xml", tmp_path / "down load"):
        np.testing.assert_allclose(pixels(given), expected, atol=6e-5)
    assert is_imagery(root) and is_imagery(zipped)
    on_a_worker = pickle.loads(pickle.dumps(open_raster(zipped)))
    assert on_a_worker.read(Window(0, 0, 12, 12))[1].sum() == 96
    read = ll.read(zipped, plots=plots([(0, 0, 120, 120)], plot=["A"]))
    assert read.bands.sensor == "sentinel2b" and str(read.samples["date"].iloc[0]) == "2023-08-23"
    assert read.samples.iloc[0][["sun_zenith_deg", "view_zenith_deg", "relative_azimuth_deg"]].tolist() == [
        38,
        7,
        160,
    ]


def test_a_sentinel_2c_product_with_the_edge_of_a_swath(image, tmp_path):
    cube = field("sentinel2c", SENTINEL)
    cube[10:, :, 3] = -0.1  # stored as 0
    root, expected = sentinel_product(image, tmp_path, cube, -1000, "2C")
    expected[10:] = np.nan
    np.testing.assert_allclose(pixels(root), expected, atol=6e-5)
    assert open_raster(root).bands.centres[3] == 707.1


def test_a_product_that_is_incomplete_or_of_level_1_is_refused(image, tmp_path):
    root, _ = sentinel_product(image, tmp_path, field("sentinel2b", SENTINEL), 0)
    next(root.rglob("*B11*.jp2")).unlink()
    with refused_as("product-incomplete", naming="B11"):
        find_images(root)
    (root / "MTD_MSIL2A.xml").rename(root / "MTD_MSIL1C.xml")
    with refused_as("not-surface-reflectance", naming="Level-1C"):
        find_images(root)


def test_a_landsat_product_as_a_folder_or_a_tar_file(flight, tmp_path):
    cube = field("landsat9")
    quality = np.full((12, 12, 1), 21824, np.uint16)  # clear
    quality[0], quality[1], quality[2] = 22280, 23888, 1  # cloud, its shadow, fill
    flight(counts(cube + 0.2, 1 / 2.75e-5), [f"{LANDSAT}_SR_B{band}.TIF" for band in range(1, 8)], nodata=0)
    flight(quality, [f"{LANDSAT}_QA_PIXEL.TIF"], nodata=1)
    flight(
        np.dstack([quality] * 3),
        [f"{LANDSAT}_{name}.TIF" for name in ("ST_B10", "QA_RADSAT", "SR_QA_AEROSOL")],
    )
    (tmp_path / "flight" / f"{LANDSAT}_MTL.txt").write_text("    SUN_ELEVATION = 61.5\n")
    with tarfile.open(tmp_path / "scene.tar", "w") as archive:
        for file in (tmp_path / "flight").iterdir():
            archive.add(file, file.name)
    for given in (tmp_path / "flight", tmp_path / "scene.tar"):
        raster = open_raster(given)
        assert (raster.bands.sensor, raster.date, raster.angles) == ("landsat9", "2023-06-11", {"sza": 28.5})
        np.testing.assert_allclose(pixels(given), np.where(quality == 21824, cube, np.nan), atol=2e-5)


def test_band_files_of_fractions_and_of_whole_numbers_are_refused(flight, tmp_path):
    cube = field("altum")
    flight(cube, PIX4D[:3])
    flight(counts(cube[..., 3:], 10_000), PIX4D[3:])
    with refused_as("scale-unclear", option=None):
        open_raster(tmp_path / "flight", sensor="altum")


def test_landsat_7_is_not_taken_for_landsat_8(flight):
    cube = field("landsat8", ["B2", "B3", "B4", "B5", "B6", "B7"])
    files = [f"{LANDSAT.replace('LC09', 'LE07')}_SR_B{band}.TIF" for band in (1, 2, 3, 4, 5, 7)]
    paths = flight(counts(cube + 0.2, 1 / 2.75e-5), files)
    with refused_as("bands-unknown", option="wavelengths") as refusal:
        open_raster(paths, sensor="landsat8")
    listed = re.search("wavelengths='(.+?)'", str(refusal.value))[1]
    np.testing.assert_allclose(pixels(paths, wavelengths=listed), cube, atol=2e-5)


def test_band_files_named_as_level_1c_are_refused(flight):
    paths = flight(field("sentinel2a", SENTINEL), [f"Sentinel-2_L1C_{band}_(Raw).tiff" for band in SENTINEL])
    with refused_as("not-surface-reflectance"):
        open_raster(paths)
