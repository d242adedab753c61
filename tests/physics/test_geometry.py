import re

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

from leaflight.physics.geometry import sample_angles, sun_position

GOLDEN = {"latitude": 39.742476, "longitude": -105.1786}


def test_the_sun_is_where_the_worked_example_of_nrel_has_it():
    """The example of NREL's Solar Position Algorithm, without refraction, as pvlib's tests quote it."""
    zenith, azimuth = sun_position(np.array(["2003-10-17T19:30:30"], "datetime64[s]"), **GOLDEN)
    np.testing.assert_allclose([zenith[0], azimuth[0]], [90 - 39.872046, 194.340241], atol=0.02)


@pytest.mark.parametrize(
    ("day", "latitude", "lowest"), [("06-21", 50, 26.56), ("06-21", -35, 58.44), ("12-21", -35, 11.56)]
)
def test_the_noon_sun_of_a_solstice_stands_over_a_tropic(day, latitude, lowest):
    minutes = np.datetime64(f"2024-{day}T00:00") + np.arange(1440)
    assert sun_position(minutes, latitude, 15)[0].min() == pytest.approx(lowest, abs=0.02)


@pytest.mark.parametrize(
    "columns",
    [
        {"sun_zenith_deg": 35, "view_zenith_deg": 8, "relative_azimuth_deg": 100},
        {"SZA": "35,0°", "VZA (°)": 8, "raa": 100, "sza_note": 1},
        {"Solar Zenith Angle": 35, "sensor zenith [deg]": 8, "Sun azimuth": 150, "view_azimuth": 50},
        {"sun elevation": 55, "view_zenith_rad": np.radians(8), "rel_azimuth": 100},
    ],
)
def test_angles_are_found_under_their_usual_names(columns):
    angles = sample_angles(pd.DataFrame([columns]))
    assert {name: values[0] for name, values in angles.items()} == pytest.approx(
        {"sza": 35, "vza": 8, "raa": 100}
    )


def test_gaps_and_impossible_angles_are_unknown(heard):
    angles = sample_angles(pd.DataFrame({"sza": [30, None, -999, 95]}))
    assert np.isnan(angles["sza"]).tolist() == [False, True, True, True]
    assert re.findall(r"\d+", heard("angles-impossible")[0].text)[:2] == ["2", "4"]


@pytest.mark.parametrize(
    ("columns", "offset"),
    [
        ({"time": pd.Timestamp("2003-10-17 12:30:30")}, -7),
        ({"time": "2003-10-17 12:30:30", "utc_offset": -7}, None),
        ({"Date": "2003-10-17", "Time": "12:30:30"}, -7),
        ({"date": pd.Timestamp("2003-10-17"), "UTC time": "7:30:30 PM"}, None),
        ({"time": pd.Timestamp("2003-10-17 12:30:30-07:00")}, None),
        ({"date": "2003-10-17", "Time (UTC)": "2003-10-17T19:30:30"}, None),
    ],
)
def test_the_sun_is_placed_from_time_and_place(columns, offset):
    angles = sample_angles(pd.DataFrame([GOLDEN | columns]), offset)
    assert angles["sza"][0] == pytest.approx(50.128, abs=0.02)


def test_a_clock_s_zone_is_never_guessed(heard):
    assert not sample_angles(pd.DataFrame([GOLDEN | {"time": pd.Timestamp("2003-10-17 12:30")}]))
    assert heard("time-zone-unknown")[0].option == "utc_offset"
    with refused_as("no-time-and-place"):
        sample_angles(pd.DataFrame([GOLDEN | {"date": "2003-10-17"}]), 2)
