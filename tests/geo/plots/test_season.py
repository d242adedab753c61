"""Several images of the same plots."""

import numpy as np
import pandas as pd
import pytest
from rasterio import Affine
from support.images import NM, NORTH, WEST, canopies
from support.messages import mentions

import leaflight as ll

DAYS = ["2025-05-03", "2025-05-21", "2025-06-04"]
BANDS = [3, 9, 17, 20, 28]
NAMES = [f"P{number}" for number in range(1, 13)]


@pytest.fixture
def season(image, plots):
    """Save three flights under these names. Each has a row of twelve plots between rows of soil."""
    crop = canopies(36, 0)

    def save(names, gains=(1, 1, 1), tags=(None, None, None), soil=0.1 + NM / 8000, **columns):
        paths = []
        for values, name, gain, day in zip(crop.values.reshape(3, 12, -1), names, gains, tags, strict=False):
            cube = np.tile(soil, (5, 12, 1))
            cube[2] = values
            stated = day and {"acquisition_date": day}
            paths.append(image(gain * cube[..., BANDS], name, NM[BANDS], tags=stated))
        return paths, plots([(x, 2, x + 1, 3) for x in range(12)], plot=NAMES, **columns)

    save.crop = crop
    return save


@pytest.mark.parametrize(
    ("names", "tags", "options"),
    [
        (["a.tif", "b.tif", "c.tif"], DAYS, {}),
        (["a_20250503.tif", "b_2025_05_21.tif", "4 June 2025.tif"], [None] * 3, {}),
        ([f"{day}/odm/ortho.tif" for day in DAYS], [None] * 3, {}),
        ([f"{day}.tif" for day in DAYS], ["2025-01-01"] * 3, {}),
        (["03-05-2025.tif", "21-05-2025.tif", "04-06-2025.tif"], [None] * 3, {}),
        (["c.tif", "a.tif", "b.tif"], [None] * 3, {"image_date": DAYS}),
        (["c.tif", "a.tif", "b.tif"], [None] * 3, {"image_date": "3.5.2025, 21.5.2025, 4.6.2025"}),
        (["a.tif", "b.tif", "c.tif"], [DAYS[0], None, DAYS[2]], {"image_date": DAYS[1]}),
    ],
)
def test_a_row_for_each_plot_and_date(season, names, tags, options, heard):
    paths, plots = season(names, tags=tags, date=["2024-10-15"] * 12)
    read = ll.read(paths, plots=plots, **options)
    assert list(read.samples.index) == NAMES * 3 and list(read.samples["date"]) == list(np.repeat(DAYS, 12))
    np.testing.assert_allclose(read.values, season.crop.values[:, BANDS], rtol=1e-6)
    assert len(ll.clean(read)) == 36 and not heard("flight-soil-differs")


@pytest.mark.parametrize(
    ("names", "options", "asked"),
    [
        (["a.tif", "b_20250521.tif"], {}, "image_date"),
        (["a.tif", "b.tif"], {"image_date": DAYS[0]}, "image_date"),
        (["a.tif", "b.tif"], {"image_date": DAYS}, "image_date"),
        (["03-05-2025.tif", "04-06-2025.tif"], {}, "date_order"),
    ],
)
def test_dates_that_are_unclear_are_asked_for(season, names, options, asked):
    paths, plots = season(names)
    with pytest.raises(ll.LeaflightError) as raised:
        ll.read(paths, plots=plots, **options)
    assert raised.value.option == asked


@pytest.mark.parametrize("options", [{}, {"image_date": DAYS[0]}])
def test_images_of_different_plots_need_no_date_each(scene, image, plots, options):
    paths = [
        image(scene.cube),
        image(scene.cube, "east.tif", transform=Affine(1, 0, WEST + 99, 0, -1, NORTH)),
    ]
    read = ll.read(paths, plots=plots([(3, 3, 9, 9), (103, 3, 109, 9)], plot=["W", "E"]), **options)
    assert list(read.samples.index[read.usable]) == ["W", "E"]


@pytest.mark.parametrize("gain", [1.5, 0.5])
@pytest.mark.parametrize(
    "soil", [0.1 + NM / 8000, np.where(NM > 750, 0.18, 0.08)], ids=["NDVI 0.06", "NDVI 0.38"]
)
def test_a_flight_with_odd_soil_is_pointed_out(season, gain, soil, heard):
    paths, plots = season([f"{day}.tif" for day in DAYS], gains=(gain, 0.95, 1.05), soil=soil)
    [notice] = heard("flight-soil-differs", ll.read(paths, plots=plots).notes)
    assert notice.fields["image"] == "2025-05-03.tif" and "2025-05-03.tif" in notice.text
    assert notice.fields["ratio"] == pytest.approx(gain, rel=0.1)


def test_every_command_takes_a_season(season, cli, tmp_path):
    _, plots = season([f"flights/{day}/ortho.tif" for day in DAYS])
    lab = pd.DataFrame(
        {"plot": NAMES * 3, "date": np.repeat(DAYS, 12), "lai": season.crop.samples["lai"].values}
    )
    lab.assign(rate=list("abc") * 12).iloc[::-1].to_csv(tmp_path / "lab.csv", index=False)
    source = [tmp_path / "flights", "--plots", plots]
    labelled = [*source, "--traits", tmp_path / "lab.csv", "-t", "lai"]
    for line in (
        ["fit", *labelled, "--method", "plsr", "-o", tmp_path / "fit"],
        ["predict", tmp_path / "fit", *source, "-o", tmp_path / "predicted.csv"],
        ["suggest", *source, "-n", 30, "-o", tmp_path / "chosen.csv"],
        ["trial", *labelled, "--factors", "rate", "-o", tmp_path / "trial"],
    ):
        done = cli(*line)
        assert done.status == 0, done.err
    predicted = pd.read_csv(tmp_path / "predicted.csv").merge(lab, on=["plot", "date"])
    assert len(predicted) == 36 and predicted["lai_x"].corr(predicted["lai_y"]) > 0.8
    assert len(pd.read_csv(tmp_path / "chosen.csv")[["plot", "date"]].drop_duplicates()) == 30
    assert set(pd.read_csv(tmp_path / "trial" / "means.csv")["date"]) == {*DAYS, "all"}


@pytest.mark.parametrize("heading", ["小区", "Parzelle", "Plot No.", "unit"])
def test_a_lab_sheet_may_call_its_plots_anything(season, heading):
    paths, plots = season([f"{day}.tif" for day in DAYS])
    lab = pd.DataFrame({heading: NAMES * 3, "date": np.repeat(DAYS, 12), "n": np.arange(36) / 10})
    assert ll.read(paths, lab[::-1], plots=plots).samples["n"].tolist() == lab["n"].tolist()


def test_lab_rows_of_other_flights_are_summed_up(season, heard):
    paths, plots = season([f"{DAYS[0]}.tif"])
    lab = pd.DataFrame({"plot": NAMES * 3, "date": np.repeat(DAYS, 12), "n": np.arange(36) / 10})
    [unmatched] = heard("lab-rows-unmatched", ll.read(paths, lab, plots=plots).notes)
    assert mentions(unmatched.text, "24") and f"{DAYS[1]}, {DAYS[2]}" in unmatched.text
    assert NAMES[0] not in unmatched.text


def test_an_estimate_takes_the_plots_of_an_image_for_canopies(season):
    paths, plots = season([f"{DAYS[0]}.tif"])
    read = ll.read(paths, plots=plots)
    options = {"trait": "lai", "method": "lut"}
    pd.testing.assert_frame_equal(ll.estimate(read, **options), ll.estimate(read, "canopy", **options))


def test_a_lab_sheet_of_one_day_joins_that_flight(season):
    paths, plots = season([f"{day}.tif" for day in DAYS])
    lab = pd.DataFrame({"plot": NAMES, "date": DAYS[1], "n": np.arange(12) / 10})
    assert ll.read(paths, lab, plots=plots).samples.groupby("date")["n"].count().tolist() == [0, 12, 0]
