import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll
from leaflight.spectra.bands import describe, segments
from leaflight.spectra.resampling import matcher
from leaflight.spectra.sensors import SENSORS

NM = np.arange(350.0, 2501)


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_straight_spectrum_resamples_to_its_value_at_each_centre(sensor):
    result = ll.Spectra(NM / 3000, NM).resample(sensor)
    assert result.values[0] * 3000 == pytest.approx(result.wavelengths, abs=0.06)


@given(st.floats(500, 2300), st.floats(5, 60))
def test_a_gaussian_band_adds_its_variance_to_a_parabola(centre, width):
    result = ll.Spectra((NM - centre) ** 2, NM).resample(ll.Bands([centre], [width]))
    assert result.values[0, 0] == pytest.approx(width**2 / (8 * np.log(2)), rel=5e-3)


def test_sentinel_bands_have_their_published_centres_in_any_spelling():
    bands = ll.Bands.of_sensor("Sentinel-2A", ["b8a", "B04"])
    assert bands.names == ("B4", "B8A")
    assert bands.centres == pytest.approx([664.6, 864.7], abs=0.1)


def test_points_are_interpolated_as_numpy_does():
    rng = np.random.default_rng(0)
    nm = 400 + np.cumsum(rng.uniform(1, 2, 300))
    values, wanted = rng.random(300), np.arange(410.0, 800)
    assert ll.Spectra(values, nm).resample(wanted).values[0] == pytest.approx(
        np.interp(wanted, nm, values), abs=0.06
    )


def test_a_gap_is_never_bridged_and_is_refused_by_name():
    nm = np.r_[400:1340, 1461:1780].astype(float)
    assert segments(nm) == [slice(0, 940), slice(940, 1259)]
    assert describe(nm) == "400–1339, 1461–1779 nm"
    with refused_as("bands-missing", partly=False, naming="1340–1460, 1780–1800 nm"):
        matcher(ll.Bands(nm), ll.Bands(np.arange(400.0, 1801)))


def test_a_change_from_fine_to_coarse_sampling_is_no_gap():
    assert len(segments(np.r_[400:1000, 1000:2500:10].astype(float))) == 1


def test_broad_bands_cannot_stand_in_for_narrow_ones():
    with refused_as("bands-too-broad", naming="bands_like="):
        matcher(ll.Bands.of("400:2500:20"), ll.Bands(np.arange(450.0, 2400)))


@pytest.mark.parametrize("text", ["400:900", "400:900:0", "560/27,668", "1:1e9:1", "5x0", "sentinel3"])
def test_unreadable_bands_are_refused(text):
    with pytest.raises(ll.LeaflightError):
        ll.Bands.of(text)


def test_an_even_grid_keeps_the_bands_at_the_ends_of_the_spectra():
    nm = np.arange(400.0, 2401)
    result = ll.Spectra(nm / 3000, nm).resample("400:2400:20")
    assert result.wavelengths.tolist() == list(range(400, 2401, 20))
    assert result.values[0] * 3000 == pytest.approx(result.wavelengths, abs=0.3)


def test_an_even_grid_keeps_its_ends_when_ranges_are_dropped_from_it():
    nm, grid = np.arange(400.0, 2401), ll.Bands.of("400:2400:20")
    gapped = grid.take((grid.centres < 1340) | (grid.centres > 1460))
    result = ll.Spectra(nm / 3000, nm).resample(gapped)
    assert result.values[0] * 3000 == pytest.approx(gapped.centres, abs=0.3)


def test_a_band_that_is_only_half_covered_is_not_said_to_be_lacking():
    with refused_as("bands-missing", partly=True, naming=["400 nm", "400–2450 nm"]) as refusal:
        ll.Spectra(NM[50:2101] / 3000, NM[50:2101]).resample("400/20,560/27")
    assert "bands_like=" not in str(refusal.value)  # there is no model to fit again


@pytest.mark.parametrize(
    ("name", "centres"),
    [
        ("MicaSense RedEdge-P", [475, 560, 668, 717, 842]),
        ("Altum PT", [475, 560, 668, 717, 842]),
        ("RedEdge-MX Dual", [444, 475, 531, 560, 650, 668, 705, 717, 740, 842]),
        ("Parrot Sequoia", [550, 660, 735, 790]),
        ("DJI P4 Multispectral", [450, 560, 650, 730, 840]),
        ("sentera-6x", [475, 550, 670, 715, 840]),
    ],
)
def test_cameras_by_the_names_on_their_boxes(name, centres):
    assert ll.Bands.of(name).centres.tolist() == centres
