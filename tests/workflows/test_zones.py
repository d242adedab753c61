"""``zones`` on simulated maps whose true zones are known, and on real fields."""

import json

import numpy as np
import pytest
import rasterio
import shapely
from rasterio import Affine
from rasterio.warp import transform_geom
from scipy import ndimage
from support.images import CRS, NORTH, WEST
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.plots.polygons import projected, read_features

LAYERS = ["lai", "lai_low", "lai_high", "flag"]


def stripes(rows=30, columns=45, noise=0.1):
    """A map with the values 2, 3 and 4 from west to east."""
    levels = 2 + np.arange(columns) // (columns // 3)
    return levels + np.random.default_rng(0).normal(0, noise, (rows, columns))


@pytest.fixture
def saved(image):
    def save(values, metres=10, flag=None, half_width=0.3, dtype=np.float32, **profile):
        profile.setdefault("transform", Affine(metres, 0, WEST, 0, -metres, NORTH))
        if flag is None:
            return image(values[..., None].astype(dtype), "map.tif", None, **profile)
        layers = np.dstack([values, values - half_width, values + half_width, flag])
        return image(layers.astype(dtype), "map.tif", None, LAYERS, **profile)

    return save


def in_metres(shapes):
    """Convert zones to metres east and south of the map's corner."""
    return shapely.transform(projected(shapes, "EPSG:4326", CRS), lambda xy: (xy - (WEST, NORTH)) * (1, -1))


def zone_at(made, x, y):
    return 1 + int(np.flatnonzero(shapely.intersects_xy(in_metres(made.shapes), x, y))[0])


def codes(job):
    notices = []
    with ll.Run(on_notice=notices.append):
        return job(), {notice.code for notice in notices}


def test_the_command_writes_zones_with_areas_and_the_total(saved, cli, tmp_path):
    path = saved(stripes())
    (tmp_path / "map.png").write_text("the map's own picture")
    done = cli("zones", path, "-n", 3, "--rates", "90,60,30", "-o", tmp_path / "map.shp")
    assert done.status == 0 and "Load 81" in done.out and "Caution" not in done.err
    assert (tmp_path / "map_zones.png").exists() and (tmp_path / "map.png").read_text().startswith("the")
    for name in ("map.shp", "map.gpkg"):
        table, shapes, crs = read_features(tmp_path / name)
        assert crs.to_epsg() == 4326 and table["zone"].tolist() == [1, 2, 3]
        assert table["rate"].tolist() == [90, 60, 30]
        np.testing.assert_allclose(table["mean"], [2, 3, 4], atol=0.03)
        np.testing.assert_allclose(table["area_ha"], 4.5, rtol=0.02)
        for at, shape in enumerate(in_metres(shapes)):
            assert shapely.hausdorff_distance(shape, shapely.box(150 * at, 0, 150 * at + 150, 300)) < 10


@pytest.mark.parametrize(("metres", "ring"), [(10, 2), (10, 3), (1, 5), (1, 10)])
@pytest.mark.parametrize("fill", [np.nan, -9999, 0])
def test_a_ring_of_mixed_pixels_is_no_zone(saved, metres, ring, fill):
    values = stripes(300 // metres, 450 // metres)
    mixed = np.pad(np.zeros(np.subtract(values.shape, 2 * ring), bool), ring, constant_values=True)
    made = ll.zones(saved(np.pad(np.where(mixed, 0.5, values), 4, constant_values=fill), metres))
    np.testing.assert_allclose(made.table["mean"], [2, 3, 4], atol=0.1)
    np.testing.assert_allclose(made.table["area_ha"], 4.5, rtol=0.06)
    assert zone_at(made, 4 * metres + 445, 4 * metres + 5) == 3


def test_flagged_ground_and_its_rim_are_not_the_hungriest_zone(saved):
    values, flag = stripes(40, 90), np.zeros((40, 90))
    values[9:31, 64:86], flag[10:30, 65:85] = 1, 2
    scattered = np.random.default_rng(1).random(flag.shape) < 0.1
    values[scattered], flag[scattered] = 0, 1
    path = saved(values, flag=flag)
    made, said = codes(lambda: ll.zones(path))
    assert in_metres(made.shapes)[0].bounds[2] < 320
    assert zone_at(made, 750, 200) == zone_at(made, 660, 110) == 2 and "zones-bare" in said
    two = ll.zones(path, rates="30,60")
    assert zone_at(two, 750, 200) == 1  # which has the lower rate
    flag[10:30, 65:85] = 1
    assert "zones-without-evidence" in codes(lambda: ll.zones(saved(values, flag=flag)))[1]
    assert zone_at(ll.zones(path, keep_flagged=True), 750, 200) == 1


def test_a_track_is_no_zone(saved):
    values = stripes()
    values[15] = 0.2
    assert in_metres(ll.zones(saved(values)).shapes)[0].bounds[2] < 165


@pytest.mark.parametrize(("seed", "count", "metres"), [(0, 2, 10), (1, 3, 2), (2, 4, 10), (3, 5, 5)])
def test_zones_fill_the_boundary_and_are_wide_enough(saved, tmp_path, seed, count, metres):
    random = np.random.default_rng(seed)
    values = ndimage.gaussian_filter(random.normal(size=(600 // metres, 600 // metres)), 40 / metres)
    values = values / values.std() + random.normal(5, 0.3, values.shape)
    field = shapely.Polygon([(30, 50), (560, 20), (580, 500), (300, 380), (60, 570)]) - shapely.box(
        200, 200, 250, 260
    )
    outline = shapely.transform(field, lambda xy: xy * (1, -1) + (WEST, NORTH))
    (tmp_path / "field.json").write_text(json.dumps(transform_geom(CRS, "EPSG:4326", outline)))
    made = ll.zones(saved(values, metres), count, boundary=tmp_path / "field.json", width=30)
    shapes = in_metres(made.shapes)
    assert shapely.is_valid(made.shapes).all() and made.table["mean"].is_monotonic_increasing
    assert shapely.union_all(shapes).symmetric_difference(field).area < 20
    assert shapely.area(shapes).sum() == pytest.approx(field.area, rel=1e-4)
    assert not shapely.is_empty(shapely.buffer(shapely.get_parts(shapes), -0.4 * 30)).any()
    opened = shapely.buffer(shapely.buffer(shapes, -0.45 * 30), 0.45 * 30)
    assert shapely.area(opened).sum() > 0.95 * field.area


def test_a_scaled_map_in_degrees(saved):
    place = {"crs": "EPSG:4326", "transform": Affine(1e-4, 0, -93, 0, -1e-4, 60)}
    made = ll.zones(saved(stripes(30, 90) * 1000, dtype=np.int16, scale=0.001, **place))
    np.testing.assert_allclose(made.table["mean"], [2, 3, 4], atol=0.03)
    # At 60° north, a degree of the WGS 84 ellipsoid is 111,412 m long and 55,800 m wide.
    assert made.table["area_ha"].sum() == pytest.approx(30 * 11.1412 * 90 * 5.58 / 1e4, rel=1e-3)


def test_zones_are_doubted_only_where_their_order_is(saved):
    flag, noise = np.zeros((30, 45)), np.random.default_rng(0).normal(3, 1, (60, 60))
    for values, profile, options, distinct in [
        (stripes(), {"flag": flag}, {}, True),
        (stripes(), {"flag": flag, "half_width": 2}, {}, True),
        (stripes(noise=1.2), {}, {}, True),
        (stripes(), {"flag": flag, "half_width": 20}, {}, False),
        (stripes(), {}, {"error": 1.5}, False),
        (noise, {}, {}, False),
        (noise, {"metres": 0.5}, {}, False),
    ]:
        made, said = codes(lambda: ll.zones(saved(values, **profile), **options))  # noqa: B023
        assert made.distinct == distinct == ("zones-within-error" not in said)


@pytest.mark.parametrize(
    ("values", "profile", "options", "refusal"),
    [
        (stripes(), {}, {"n": 3, "rates": "90,60"}, refused_as("conflicting-options", option="rates")),
        (stripes(), {}, {"rates": "90,-60,30"}, refused_as("bad-option", option="rates")),
        (stripes(), {}, {"n": 40}, refused_as("bad-option", option="n")),
        (stripes(), {}, {"width": 400}, refused_as("no-zones", option="n", naming="400 m")),
        (stripes(), {}, {"band": "cab"}, refused_as("unknown-name", name="cab")),
        (stripes(), {"crs": None}, {}, refused_as("crs-missing")),
        (stripes(), {"flag": np.ones((30, 45))}, {}, refused_as("map-flagged", option="keep_flagged")),
        (stripes() * np.nan, {}, {}, refused_as("no-valid-pixel")),
        (stripes(3, 3), {}, {}, refused_as("field-too-small")),
        (np.ones((30, 45)), {}, {}, refused_as("no-zones", option=None)),
    ],
)
def test_nothing_is_written_after_a_mistake(saved, tmp_path, values, profile, options, refusal):
    with refusal:
        ll.zones(saved(values, **profile), output=tmp_path / "out" / "zones.shp", **options)
    assert not (tmp_path / "out").exists()


def test_boundaries_that_do_not_fit(saved, plots, scene, image, tmp_path):
    path = saved(stripes())
    for places, code in (([(900, 0, 1200, 300)], "boundary-off-map"), ([(50, 50)], "no-polygon")):
        with refused_as(code, option="boundary"):
            ll.zones(path, boundary=plots(places))
    (tmp_path / "utm.json").write_text(shapely.to_geojson(shapely.box(WEST, NORTH - 99, WEST + 99, NORTH)))
    with refused_as("boundary-off-map", option="boundary"):
        ll.zones(path, boundary=tmp_path / "utm.json")
    made, said = codes(lambda: ll.zones(path, boundary=plots([(0, 100, 450, 400)])))
    assert "boundary-off-map" in said and made.table["area_ha"].sum() == pytest.approx(9, rel=0.002)
    with refused_as("band-unclear", option="band"):
        ll.zones(image(scene.cube))


def test_real_fields_get_three_zones_and_no_ring(data, tmp_path):
    folder = data / "images" / "s2_wheat_swissfuturefarm"
    path = ll.map(folder / "SRF_S2.tiff", None, tmp_path / "lai.tif", sensor="sentinel2b").path
    made = ll.zones(path, rates=[90, 60, 30], boundary=folder / "*.shp")
    fields = shapely.union_all([read_features(file)[1][0] for file in folder.glob("*.shp")])
    shapes = projected(made.shapes, "EPSG:4326", rasterio.CRS.from_epsg(32632))
    assert shapely.is_valid(made.shapes).all() and made.table["area_ha"].min() > 1
    assert made.table["area_ha"].sum() == pytest.approx(fields.area / 1e4, rel=0.002)
    ring = fields - fields.buffer(-10)
    assert (shapes[0] & ring).area < 0.5 * ring.area and (shapes[0] - ring).area > 0.6 * shapes[0].area


def test_a_map_with_nodata_between_the_plants(saved):
    values = np.where(np.arange(450) % 3 == 1, np.nan, stripes(300, 450))
    made = ll.zones(saved(values, 0.25))
    assert made.table["area_ha"].sum() == pytest.approx(300 * 450 / 16 / 1e4, rel=0.01)


@pytest.mark.parametrize("fill", [np.nan, -9999, 0])
def test_ground_without_data_gets_no_rate_unless_the_boundary_includes_it(saved, plots, fill):
    values, (rows, columns) = stripes(90, 120), np.indices((90, 120))
    road, pond = np.abs(rows - columns) < 2, (rows // 4 == 5) & (columns // 4 == 20)
    gone = road | pond | (rows + columns > 170)
    path = saved(np.where(gone, fill, values), 2)
    made = ll.zones(path, rates="90,60,30")
    covered = shapely.intersects_xy(shapely.union_all(in_metres(made.shapes)), 2 * columns + 1, 2 * rows + 1)
    np.testing.assert_array_equal(covered, ~gone)
    assert made.table["area_ha"].sum() == pytest.approx((~gone).sum() * 4 / 1e4, rel=0.002)
    within = ll.zones(path, boundary=plots([(0, 0, 240, 180)]))
    assert within.table["area_ha"].sum() == pytest.approx(4.32, rel=0.002)


def test_a_bare_track_around_the_field_gets_no_rate(saved):
    made = ll.zones(saved(np.pad(stripes(), 1), flag=np.pad(np.zeros((30, 45)), 1, constant_values=2)))
    assert shapely.total_bounds(in_metres(made.shapes)) == pytest.approx([10, 10, 460, 310], abs=0.01)


def test_zero_among_classes_is_asked_about(saved):
    path = saved(stripes(noise=0) - 2, dtype=np.uint8)
    with pytest.raises(ll.LeaflightError) as asked:
        ll.zones(path)
    assert asked.value.code == "zero-unclear"
    np.testing.assert_allclose(ll.zones(path, zero="value").table["mean"], [0, 1, 2], atol=0.05)


def test_points_are_no_map(plots):
    with pytest.raises(ll.LeaflightError) as refused:
        ll.zones(plots([(1, 1), (5, 5)], t_ha=[4.0, 5.0]))
    assert refused.value.code == "not-a-map"


def test_a_third_zone_in_a_field_of_two_levels_is_small_and_doubted(saved):
    values = np.where(np.arange(60) < 30, 3, 5) + np.random.default_rng(0).normal(0, 0.1, (50, 60))
    made, said = codes(lambda: ll.zones(saved(values), 3))
    assert made.table["area_ha"][1] < 3 and "zone-mixed" in said and not made.distinct
    assert "zone-mixed" not in codes(lambda: ll.zones(saved(stripes()), 3))[1]
