from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import rasterio
from PIL import Image, ImageColor
from rasterio.crs import CRS
from rasterio.warp import transform

import leaflight as ll
from leaflight.geo.images.ground import ground_steps
from leaflight.report.maps import figure
from leaflight.report.maps.fields import colours_of_zones


@pytest.mark.parametrize(("code", "size"), [(4326, 1e-5), (3857, 2), (32632, 1), (25832, 0.1)])
def test_a_pixel_has_its_length_on_the_ground(code, size):
    [x], [y] = transform("EPSG:4326", f"EPSG:{code}", [9], [55])
    grid = {"crs": CRS.from_epsg(code), "transform": rasterio.Affine(size, 0, x, 0, -size, y)}
    local = CRS.from_dict(proj="aeqd", lon_0=9, lat_0=55, datum="WGS84")
    expected = transform(grid["crs"], local, [x + size, x], [y, y - size])
    np.testing.assert_allclose(ground_steps(grid, (10, 10)), expected, rtol=0.005, atol=1e-4)
    assert ground_steps({"crs": None, "transform": grid["transform"]}, (10, 10)) is None


@pytest.mark.parametrize(("degrees", "tip"), [(0, (0, -1)), (90, (1, 0)), (180, (0, 1))])
def test_the_arrow_points_north_on_a_turned_image(degrees, tip):
    turned = (
        rasterio.Affine.translation(5e5, 5e6)
        @ rasterio.Affine.rotation(degrees)
        @ rasterio.Affine.scale(1, -1)
    )
    steps = ground_steps({"crs": CRS.from_epsg(32632), "transform": turned}, (10, 10))
    rows, columns = np.nonzero(np.asarray(figure._north_arrow(steps))[..., 0] < 100)
    tail = np.array([columns.mean(), rows.mean()]) - 37  # the arrow's wide end is the darker
    np.testing.assert_allclose(-tail / np.hypot(*tail), tip, atol=0.15)


def test_the_scale_bar_is_as_long_as_it_says():
    page = Image.new("L", (600, 100), "white")
    draw, words = figure.ImageDraw.Draw(page), []
    draw.text = lambda place, text, *look: words.append(text)
    figure._draw_scale_bar(draw, 50, 50, 400, metres_per_pixel=0.08)
    drawn = np.flatnonzero(np.asarray(page)[50] == 0)
    assert words == ["0", "20 m"] and drawn[-1] - drawn[0] == pytest.approx(20 / 0.08, abs=1)


def test_the_page_and_the_style_go_with_the_map(scene, image, plots, tmp_path):
    placed = plots([(0, 2, 6, 8), (8, 8)], plot=["<b>A</b>", "小区 $1$"])
    done = ll.map(
        image(scene.cube), scene.cab, tmp_path / "m.tif", plots=placed, label="Chl <i>", unit="mg/g"
    )
    page = done.report.read_text("utf-8")
    assert (
        "Chl &lt;i&gt; (mg/g)" in page and "&lt;b&gt;A" in page and "<b>" not in page and "小区 $1$" in page
    )
    renderer = ElementTree.parse(done.style).find("pipe/rasterrenderer")
    assert (renderer.get("type"), renderer.get("band")) == ("singlebandpseudocolor", "1")
    with rasterio.open(done.path) as file:
        value, flag = file.read([1, 4])
    stops = [float(item.get("value")) for item in renderer.iter("item")]
    np.testing.assert_allclose([stops[0], stops[-1]], np.percentile(value[flag == 0], [2, 98]), rtol=1e-5)


@pytest.mark.parametrize(
    ("rates", "darkest_first"), [([90, 60, 30], [0, 1, 2]), ([50, 20, 80], [2, 0, 1]), (np.nan, [2, 1, 0])]
)
def test_the_highest_rate_or_else_the_highest_value_is_darkest(rates, darkest_first):
    colours = colours_of_zones(pd.DataFrame({"zone": [1, 2, 3], "rate": rates}))
    assert np.argsort([ImageColor.getcolor(colour, "L") for colour in colours]).tolist() == darkest_first
