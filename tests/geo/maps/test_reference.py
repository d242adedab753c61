import numpy as np
import pytest
import rasterio
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.maps import reference

BOXES = [(0, 2, 6, 8), (6, 4, 12, 12), (14, 10, 20, 20), (40, 40, 44, 44)]


@pytest.fixture
def sufficiency(scene, image, plots, tmp_path):
    def run(given, with_plots=True, model=None, index="SR"):
        path = plots(BOXES, plot=["A1", "95", "C", "off"], nitrogen=[200, 200, 0, 50]) if with_plots else None
        options = {"index": index, "reference": given, "plots": path, "overwrite": True}
        done = ll.map(image(scene.cube), model, tmp_path / "m.tif", **options)
        with rasterio.open(done.path) as file:
            return done, dict(zip(file.descriptions, file.read(), strict=True))

    return run


def box_mean(values, box):
    return values[box[1] : box[3], box[0] : box[2]].mean()


@pytest.mark.parametrize("given", ["a1, 95", ["A1", 95], "Nitrogen=200", "A1,95,off"])
def test_reference_plots_average_one(sufficiency, given):
    done, layers = sufficiency(given)
    means = np.array([box_mean(layers["SR"], box) for box in BOXES[:3]])
    crop = np.where(layers["flag"] == 0, layers["SR"], np.nan)
    np.testing.assert_allclose(layers["SR_sufficiency"], crop / means[:2].mean(), rtol=1e-5)
    np.testing.assert_allclose(done.plots["SR_sufficiency"][:3], means / means[:2].mean(), rtol=1e-5)


def test_a_strip_serves_a_trait_and_the_first_four_bands_keep_their_order(scene, plots, sufficiency):
    done, layers = sufficiency(plots(BOXES[2:3], "strip.geojson"), False, scene.lai, None)
    assert list(layers) == ["lai", "lai_low", "lai_high", "flag", "lai_sufficiency"]
    assert done.references["lai"] == pytest.approx(box_mean(layers["lai"], BOXES[2]))
    assert box_mean(layers["lai_sufficiency"], BOXES[2]) == pytest.approx(1)


@pytest.mark.parametrize("given", ["90%", "p90", 90, "90th percentile"])
def test_a_percentile_is_of_the_sunlit_crop(sufficiency, given):
    done, layers = sufficiency(given, with_plots=False)
    assert done.references["SR"] == pytest.approx(np.percentile(layers["SR"][2:], 90))


def test_a_percentile_is_of_the_plots_or_of_a_sample(sufficiency, monkeypatch):
    done, layers = sufficiency("50%")
    inside = [layers["SR"][top:bottom, left:right].ravel() for left, top, right, bottom in BOXES]
    assert done.references["SR"] == pytest.approx(np.median(np.concatenate(inside)))
    monkeypatch.setattr(reference, "_SAMPLED_PIXELS", 240)
    sampled = sufficiency("50%", with_plots=False)[0].references["SR"]
    assert np.mean(layers["SR"][2:] < sampled) == pytest.approx(0.5, abs=0.08)


def test_a_plot_with_the_number_of_a_percentile_can_be_named(sufficiency):
    with refused_as("bad-reference", cause="plot-or-percentile", naming=["id=95", "95%"]):
        sufficiency("95")
    assert sufficiency("id=95")[0].plots["SR_sufficiency"]["95"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("given", "options", "refusal"),
    [
        ("A2", {}, refused_as("unknown-name", option="reference", name="A2")),
        ("", {}, refused_as("bad-reference", cause="empty")),
        ("A1", {"with_plots": False}, refused_as("bad-reference", cause="plots-missing")),
        ("nitrogen=300", {}, refused_as("bad-reference", cause="condition-unmet", naming="nitrogen=300")),
        ("off", {}, refused_as("bad-reference", cause="no-usable-pixel")),
        ("120%", {}, refused_as("bad-reference", cause="bad-percentile")),
        ("strip.gpkg", {}, refused_as("no-such-file", naming="strip.gpkg")),
        ("A1", {"index": "RED-NIR"}, refused_as("bad-reference", cause="not-above-zero")),
    ],
)
def test_mistakes_with_the_reference(sufficiency, tmp_path, given, options, refusal):
    with refusal:
        sufficiency(given, **options)
    assert not list(tmp_path.glob("m*"))


def test_among_many_plots_a_percentile_is_of_their_means(scene, image, plots, tmp_path):
    placed = plots([(x, 0, x + 2, 9) for x in range(0, 24, 2)])
    done = ll.map(image(scene.cube), scene.cab, tmp_path / "m.tif", plots=placed, reference="100%")
    np.testing.assert_allclose(
        done.plots["cab_sufficiency"], done.plots["cab_mean"] / done.plots["cab_mean"].max()
    )


@pytest.mark.parametrize("name", ["NDRE", "lai"])
def test_soil_in_the_plots_lowers_neither_the_reference_nor_the_table(scene, image, plots, tmp_path, name):
    cube = scene.cube.copy()
    cube[:10] = cube[0]
    boxes = [(x, 0, x + 2, 20) for x in range(0, 24, 2)]
    wanted = {"index": "NDRE"} if name == "NDRE" else {"model": scene.lai}
    done = ll.map(image(cube), output=tmp_path / "m.tif", plots=plots(boxes), reference="95%", **wanted)
    with rasterio.open(done.path) as file:
        sufficiency = file.read(file.count)
    in_plots = [box_mean(sufficiency[10:], box) for box in boxes]
    np.testing.assert_allclose(done.plots[f"{name}_sufficiency"], in_plots, rtol=1e-5)
    assert np.percentile(in_plots, 95) == pytest.approx(1) and np.isnan(sufficiency[:10]).all()
