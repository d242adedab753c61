"""Placing plots on an image, whatever their files are called and claim."""

import json

import numpy as np
import pyogrio
import pytest
import shapely
from rasterio.warp import transform
from support.images import CRS, NORTH, WEST
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.plots.degrees import parse_degrees

BOX = shapely.box(WEST + 2, NORTH - 8, WEST + 6, NORTH - 4)


def save(path, crs):
    path.parent.mkdir(exist_ok=True)
    names = [np.array(["A"], dtype=object)]
    plain = path.parent.parent / f"plain{path.suffix}"
    pyogrio.raw.write(plain, shapely.to_wkb([BOX]), names, ["plot"], geometry_type="Polygon", crs=crs)
    for file in plain.parent.glob("plain.*"):
        file.rename(path.with_suffix(file.suffix))
    return path


@pytest.mark.parametrize("name", ["new!/plots.shp", "a/plots!.gpkg", "trial #2; 50%/plots.geojson"])
def test_signs_in_a_path(scene, image, tmp_path, name):
    plots = save(tmp_path / name, CRS)
    read = ll.read(image(scene.cube, f"{plots.parent}/flight!.tif"), plots=plots)
    np.testing.assert_allclose(read.values[0], scene.cube[4:8, 2:6].mean(axis=(0, 1)), rtol=1e-5)


@pytest.mark.parametrize("stated", ["EPSG:32633", None])
def test_a_wrong_crs_is_overruled(scene, image, tmp_path, stated):
    path, plots = image(scene.cube), save(tmp_path / "a" / "plots.geojson", stated or CRS)
    if stated is None:  # so it claims longitude and latitude
        plots.write_text(json.dumps({**json.loads(plots.read_text()), "crs": None}))
    with pytest.raises(ll.LeaflightError) as refused:
        ll.read(path, plots=plots)
    assert refused.value.option == "plots_crs"
    for true in (CRS, "32632", "image"):
        assert ll.read(path, plots=plots, plots_crs=true).samples["n_pixels"].tolist() == [16]
    with refused_as("bad-option", option="plots_crs", naming="'utm'"):
        ll.read(path, plots=plots, plots_crs="utm")


def test_several_files_of_plots(scene, image, plots):
    north, south = (
        plots([(0, 2, 4, 6)], "n.geojson", plot=["A"]),
        plots([(0, 8, 4, 9)], "s.geojson", plot=["B"]),
    )
    read = ll.read(image(scene.cube), plots=[north, south])
    assert read.samples["n_pixels"].to_dict() == {"A": 16, "B": 4}
    with refused_as("plot-ids-repeat", naming="A"):
        ll.read(image(scene.cube), plots=[north, plots([(0, 8, 4, 9)], "again.geojson", plot=["A"])])


def test_the_two_rows_of_a_plot_are_joined_but_not_the_plots_of_two_blocks(scene, image, plots):
    path, rows = image(scene.cube), [(x, 4, x + 1, 10) for x in (2, 4, 8, 10)]
    read = ll.read(path, plots=plots(rows, id=list("AABB"), row=[1, 2, 3, 4]), plot_id="id")
    np.testing.assert_allclose(read.values[1], scene.cube[4:10, [8, 10]].mean(axis=(0, 1)), rtol=1e-5)
    assert read.samples["n_pixels"].to_dict() == {"A": 12, "B": 12}
    for columns in ({"id": list("ABAB")}, {"id": list("ABBA"), "block": [1, 1, 2, 2]}):
        with pytest.raises(ll.LeaflightError) as refused:
            ll.read(path, plots=plots(rows, **columns), plot_id="id")
        assert refused.value.code == "plot-ids-repeat"
    assert list(ll.read(path, plots=plots(rows, **columns), plot_id="block+id").samples.index)[-1] == "2-A"


@pytest.mark.parametrize(
    ("words", "written", "given"),
    [
        ("小区 处理 对照", "gbk", "gbk"),
        ("plot Düngung Süd", "utf-8", None),
        ("plot отвод север", "cp1251", "cp1251"),
    ],
)
def test_a_shapefile_that_states_no_encoding(scene, image, tmp_path, words, written, given):
    *names, value = words.split()
    columns = [np.array([value], dtype=object)] * 2
    pyogrio.raw.write(
        path := tmp_path / "a.shp",
        shapely.to_wkb([BOX]),
        columns,
        names,
        geometry_type="Polygon",
        crs=CRS,
        encoding=written,
    )
    path.with_suffix(".cpg").unlink()
    samples = ll.read(image(scene.cube), plots=path, encoding=given).samples
    assert samples[names[1]].to_dict() == {value: value}


def test_two_columns_that_a_shapefile_cut_to_one_name_are_both_kept(scene, image, tmp_path):
    columns, path = [np.array([1.5]), np.array([2.5])], tmp_path / "a.shp"
    pyogrio.raw.write(
        path, shapely.to_wkb([BOX]), columns, ["chlorophyl", "chlorophyb"], geometry_type="Polygon", crs=CRS
    )
    path.with_suffix(".dbf").write_bytes(path.with_suffix(".dbf").read_bytes().replace(b"phyb", b"phyl"))
    assert ll.read(image(scene.cube), plots=path).samples.filter(like="chlorophyl").to_numpy().tolist() == [
        [1.5, 2.5]
    ]


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        *(
            (text, 30.76)
            for text in ("30°45′36″N", "N 30 45 36", "30º45.6'", "北纬30度45分36秒", "30,76", 30.76)
        ),
        *((text, -30.76) for text in ("30°45'36,0\"S", "-30:45:36", "30.76 W", "−30.76°")),
        *((text, np.nan) for text in ("30 75 00", "-30.76 S", "30.5 30", "", "north", np.nan)),
    ],
)
def test_degrees_as_people_write_them(text, degrees):
    assert parse_degrees(text) == pytest.approx(degrees, nan_ok=True)


def test_points_in_degrees_minutes_and_seconds(scene, image, tmp_path):
    degrees = np.ravel(transform(CRS, "EPSG:4326", [WEST + 5.5], [NORTH - 7.5]))
    east, north = (
        f"{value // 1:.0f}°{value * 60 % 60 // 1:.0f}′{value * 3600 % 60:.3f}″" for value in degrees
    )
    (sheet := tmp_path / "points.csv").write_text(
        f"样点编号,经度（WGS84）,纬度（WGS84）\n7,{east}E,{north}N\n", "utf-8"
    )
    read = ll.read(image(scene.cube), plots=sheet)
    assert list(read.samples.index) == ["7"]
    np.testing.assert_allclose(read.values[0], scene.cube[7, 5], rtol=1e-6)
