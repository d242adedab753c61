"""Rates by rule against cases worked by hand, and the files that a machine loads."""

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from isoxml.util.isoxml_io import isoxml_from_path
from rasterio import Affine
from support.images import CRS, NORTH, WEST

import leaflight as ll
from leaflight.geo.options import ZoneOptions
from leaflight.geo.plots.polygons import projected, read_features
from leaflight.geo.zones.rates import with_rates

LIMITS = {"min_rate": 20, "max_rate": 90}
SHARE = {"rule": "more-on-poor", "mean_rate": 60, **LIMITS}


def stripes(*levels, metres=10):
    """Three stripes of 150 × 300 m, from west to east."""
    return np.tile(np.repeat(np.float32(levels), 150 // metres), (300 // metres, 1))


@pytest.fixture
def saved(image):
    def save(*layers, name="map.tif", names=None, units=None, metres=10, **profile):
        profile.setdefault("transform", Affine(metres, 0, WEST, 0, -metres, NORTH))
        path = image(np.dstack(layers).astype("float32"), name, None, names, **profile)
        if units:
            with rasterio.open(path, "r+") as file:
                file.units = units
        return path

    return save


def rate_at(made, east, south):
    inside = shapely.intersects_xy(projected(made.shapes, "EPSG:4326", CRS), WEST + east, NORTH - south)
    return made.table["rate"][inside].item()


def refusal(path, **options):
    with pytest.raises(ll.LeaflightError) as refused:
        ll.zones(path, **options)
    return refused.value


@pytest.mark.parametrize(("rule", "rates"), [("more-on-poor", [90, 66, 24]), ("less-on-poor", [35, 55, 90])])
def test_a_mean_rate_is_shared_out(saved, rule, rates):
    """The values lie −5, −1 and 6 from their mean. The highest rate, 30 up, allows a slope of 6 or 5."""
    made = ll.zones(saved(stripes(25, 29, 36)), **SHARE | {"rule": rule})
    np.testing.assert_allclose(made.table["rate"], rates, atol=1)
    assert made.total_amount / made.table["area_ha"].sum() == pytest.approx(60, abs=0.01)


def test_the_sufficiency_rule(saved, plots):
    """Indices of 0.64, 0.91 and 1 give 80 × √(0.36/0.36), 80 × √(0.09/0.36) and the lowest rate."""
    path = saved(stripes(0.32, 0.455, 0.5))
    rule = {"rule": "sufficiency", "base_rate": 80, "unfertilised": 0.64, **LIMITS}
    for reference in (plots([(350, 50, 380, 250)]), 0.5, "95%", "p95", "95th"):
        np.testing.assert_allclose(
            ll.zones(path, reference=reference, **rule).table["rate"], [80, 40, 20], atol=0.5
        )
    assert refusal(path, **rule).option == refusal(path, reference=95, **rule).option == "reference"


def test_the_sufficiency_rule_takes_the_reference_of_the_map(scene, image, tmp_path):
    cube = scene.cube[2:].reshape(-1, len(scene.nm))
    cube = np.tile(cube[np.argsort(cube[:, 19] / cube[:, -1])][::9][None], (30, 1, 1))
    done = ll.map(image(cube), output=tmp_path / "m.tif", index="NDRE", reference="95%")
    rule = {"rule": "sufficiency", "base_rate": 80, "unfertilised": 0.7, "bare_below": 0, **LIMITS}
    given = ll.zones(done.path, reference=done.references["NDRE"], **rule).table["rate"]
    for band in ("NDRE", "NDRE_sufficiency"):
        np.testing.assert_allclose(ll.zones(done.path, band=band, **rule).table["rate"], given, atol=0.5)


def test_the_deficit_below_critical_uptake(saved):
    """Maize of 4 t/ha has a critical 3.4 × 4^−0.37 = 2.036% N, or 81.4 kg/ha. Urea has 46%."""
    rule = {"rule": "deficit", "curve": "maize", "recovery": 0.7, "nitrogen_percent": 46}
    rule |= {"min_rate": 0, "max_rate": 55}
    uptake, mass = stripes(40, 60, 90), stripes(4, 4, 4)
    both = saved(uptake, mass, name="both.tif", names=["n", "dry"], units=["kg/ha", "t/ha"])
    finer = saved(stripes(400, 400, 400, metres=5), name="mass.tif", metres=5, units=["g/m²"])
    percent = saved(uptake / 40)
    for path, options in (
        (both, {"biomass": "dry"}),
        (percent, {"biomass": finer, "nitrogen_unit": "percent"}),
    ):
        table = ll.zones(path, **rule, **options).table
        np.testing.assert_allclose(table["n_rate"], [55, 21.4 / 0.7, 0], atol=0.3)
        np.testing.assert_allclose(table["rate"], table["n_rate"] / 0.46, atol=0.02)
    assert refusal(percent, biomass=finer, **rule).option == "nitrogen_unit"
    assert refusal(both, biomass="dry", biomass_unit="kg/ha", **rule).code == "unit-unclear"
    uptake[10:16, 35:41], mass[10:16, 35:41] = 5, 1  # short of 29 kg/ha, but failed
    failed = saved(uptake, mass, names=["n", "dry"], units=["kg/ha", "t/ha"])
    assert refusal(failed, biomass="dry", **rule).code == "bare-unclear"
    assert rate_at(ll.zones(failed, biomass="dry", bare_below=2, **rule), 380, 130) == 0


def test_rates_stay_within_their_limits_and_keep_the_mean():
    random = np.random.default_rng(0)
    for _ in range(60):
        count, bare = random.integers(2, 8), random.integers(2)
        zones = pd.DataFrame({"zone": range(1, count + 1), "mean": np.sort(random.uniform(0.2, 1, count))})
        zones["area_ha"] = random.uniform(1, 9, count)
        if bare:
            zones.loc[count] = 0, np.nan, 0.2
        lowest, mean, highest = np.cumsum(random.integers(10, 60, 3)).tolist()
        limits, varied = {"min_rate": lowest, "max_rate": highest}, random.random() < 0.8
        rule = ("more-on-poor", "less-on-poor")[random.integers(2)]
        shared = with_rates(zones, ZoneOptions(rule=rule, mean_rate=mean, **limits), None, varied, [])[0]
        assert np.average(shared["rate"], weights=zones["area_ha"]) == pytest.approx(mean, abs=0.006)
        options = ZoneOptions(rule="sufficiency", base_rate=2 * mean, unfertilised=0.7, **limits)
        for table in (shared, with_rates(zones, options, 0.9, varied, [])[0]):
            assert table["rate"].between(lowest, highest).all() and (
                not bare or table["rate"][count] == lowest
            )


def test_bare_or_failed_ground_gets_the_lowest_rate(saved):
    values, flag = stripes(0.6, 0.7, 0.8), stripes(0, 0, 0)
    values[10:14, 5:9], flag[10:14, 5:9] = 0.15, 2
    unflagged = saved(values, name="plain.tif")
    asked = refusal(unflagged, **SHARE)
    assert (asked.code, asked.option) == ("bare-unclear", "bare_below")
    for path, options in (
        (saved(values, flag, names=["NDVI", "flag"]), {}),
        (unflagged, {"bare_below": asked.choices[0]}),
    ):
        made = ll.zones(path, **SHARE, **options)
        assert (rate_at(made, 55, 105), rate_at(made, 70, 220)) == (20, 90)
        assert made.total_amount / made.table["area_ha"].sum() == pytest.approx(60, abs=0.01)


def test_a_map_of_noise_gets_one_rate(saved):
    made = ll.zones(saved(np.random.default_rng(0).normal(0.7, 0.02, (50, 50))), **SHARE)
    assert not made.distinct and set(made.table["rate"]) == {60}


@pytest.mark.parametrize(
    ("place", "product", "setpoint", "rates"),
    [
        ({}, {"nitrogen_percent": 27}, 6, [333.33, 222.22, 111.11]),
        ({"crs": "EPSG:32721"}, {"nitrogen_percent": 28, "density": 1.25}, 1, [257.14, 171.43, 85.71]),
    ],
    ids=["north-east", "south-west"],
)
def test_an_independent_parser_reads_the_shapefiles_rates_from_the_isoxml(
    saved, tmp_path, place, product, setpoint, rates
):
    values = stripes(2, 3, 4) + np.linspace(0, 1, 30)[:, None]
    values[:12, :12] = np.nan
    (stick := tmp_path / "stick").mkdir()
    (stick / "holiday.jpg").touch()
    given = {"rates": "90,60,30", "lost_rate": 60, "product": 'KAS <27> & "Mg"', **product}
    made = ll.zones(saved(values, **place), output=stick, format="isoxml", **given)
    data, files = isoxml_from_path(stick / "TASKDATA" / "TASKDATA.XML")
    [task], scale = data.tasks, float(data.value_presentations[0].scale)
    [grid], zones = task.grids, {zone.code: zone.process_data_variables[0] for zone in task.treatment_zones}
    cells = np.frombuffer(files[grid.filename], "<i4").reshape(grid.maximum_row, grid.maximum_column) * scale
    assert int.from_bytes(zones[grid.treatment_zone_code].process_data_ddi) == setpoint
    assert scale == {6: 0.01, 1: 0.0001}[setpoint] and data.products[0].designator == given["product"]
    assert zones[task.out_of_field_treatment_zone_code].process_data_value == 0
    assert zones[task.position_lost_treatment_zone_code].process_data_value * scale == pytest.approx(rates[1])

    table, shapes, _ = read_features(made.shapefile)
    assert table["rate"].tolist() == rates and table["n_rate"].tolist() == [90, 60, 30]
    corner = np.array([grid.minimum_east_position, grid.minimum_north_position], float)
    step = np.array([grid.cell_east_size, grid.cell_north_size])
    places = np.random.default_rng(0).random((1000, 2)) * cells.shape[::-1]
    points = shapely.points(corner + places * step)
    expected = shapely.contains(shapes[:, None], points).T @ table["rate"].to_numpy()
    clear = ~shapely.dwithin(shapely.union_all(shapely.boundary(shapes)), points, step.max())
    assert clear.mean() > 0.95 and (expected[clear] == 0).any()
    np.testing.assert_allclose(cells[*places.astype(int).T[::-1]][clear], expected[clear])
    cell = projected(np.array([shapely.box(*corner, *corner + step)]), "EPSG:4326", place.get("crs", CRS))[0]
    assert cells.sum() * cell.area / 1e4 == pytest.approx(table["amount"].sum(), rel=0.005)

    page = made.report.read_text("utf-8")
    assert "KAS &lt;27&gt;" in page and "TASKDATA" in page and (stick / "holiday.jpg").exists()
    assert refusal(saved(values), output=stick, format="isoxml", rates="1,2").code == "output-exists"


def test_ground_that_is_mostly_bare_in_small_spots_gets_the_lowest_rate(saved):
    """A lone spot is left with the crop around it, since a boom over it is mostly over that crop."""
    values, flag = stripes(0.6, 0.7, 0.8, metres=3), stripes(0, 0, 0, metres=3)
    rows, columns = np.indices(flag.shape)
    patchy = (abs(rows - 30) < 15) & (abs(columns - 25) < 15) & ((rows + 2 * columns) % 4 > 0)
    bare = patchy | ((abs(rows - 75) < 2) & (abs(columns - 25) < 2))
    values[bare], flag[bare] = 0.15, 2
    made = ll.zones(saved(values, flag, names=["NDVI", "flag"], metres=3), width=24, **SHARE)
    assert (rate_at(made, 76, 91), rate_at(made, 76, 226)) == (20, 90)
    assert refusal(saved(values, name="plain.tif", metres=3), width=24, **SHARE).code == "bare-unclear"
