import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll
from leaflight.io.join.assignments import assignments_table
from leaflight.spectra import screening
from leaflight.spectra.cleaning import plan_cleaning
from leaflight.spectra.level import guess_level
from leaflight.spectra.noise import joins_in_reach, repair_jumps

NM = np.arange(350.0, 2501)
LEAF = 0.05 + 0.4 / (1 + np.exp((715 - NM) / 15)) * np.exp(-np.maximum(NM - 1100, 0) / 1200)


def scans(rows, ids, **facts):
    return ll.Spectra(np.array(rows), NM, pd.DataFrame(index=ids), pd.DataFrame(facts) if facts else None)


def test_panels_darks_and_a_stray_replicate_stay_out_of_the_mean(heard):
    rows = [LEAF * 0.99, LEAF, LEAF * 1.01, LEAF * 0.5, NM * 0 + 0.99, NM * 0 + 0.004, LEAF * 1.1]
    cleaned = ll.clean(scans(rows, ["a"] * 6 + ["b"]), level="leaf")
    assert cleaned.samples["n_scans"].to_dict() == {"a": 3, "b": 1}
    assert cleaned.values == pytest.approx(np.array([LEAF, LEAF * 1.1]))
    said = " ".join(notice.text for notice in heard("scans-set-aside", cleaned.notes))
    assert all(reason in said for reason in (screening.PANEL, "dark", screening.OUTLIER))


def test_two_replicates_cannot_outvote_each_other():
    cleaned = ll.clean(scans([LEAF, LEAF * 0.5, LEAF, LEAF], list("aabb")), level="leaf")
    assert cleaned.values[0] == pytest.approx(LEAF * 0.75)


def test_a_scan_that_the_user_keeps_is_kept():
    kept = scans([LEAF, LEAF, LEAF, LEAF * 0.5], ["a"] * 4, keep=[False, False, False, True])
    assert ll.clean(kept, level="leaf").samples["n_scans"].item() == 4


@given(st.floats(0.75, 1.3), st.floats(0.75, 1.3))
def test_jumps_close_without_negatives_and_the_middle_detector_stays(first, last):
    broken = LEAF * np.select([NM <= 1000, NM > 1800], [first, last], 1)
    repaired = repair_jumps(broken[None], NM, joins_in_reach(NM, (1000, 1800)))[0][0]
    steps = np.abs(np.diff(repaired))[np.isin(NM[:-1], (1000, 1800))]
    held = (NM < 675) | ((NM > 1000) & (NM <= 1800))
    assert steps.max() < 1.2e-3 and repaired.min() > 0
    assert (repaired[held] == broken[held]).all()


def test_a_real_join_inside_the_water_band_is_left_alone(data):
    scan = ll.read(data / "instruments/asd/ribb00003.asd")
    repaired, changed = repair_jumps(scan.values, scan.wavelengths, joins_in_reach(scan.wavelengths, (1830,)))
    assert not changed.any() and np.array_equal(repaired, scan.values, equal_nan=True)


def test_a_real_sunlit_scan_loses_its_windows_and_its_noisy_end(data):
    cleaned = ll.clean(ll.read(data / "instruments/asd/ribb00003.asd"))
    assert not np.isin([1340, 1400, 1460, 1780, 1980, 2480], cleaned.wavelengths).any()
    assert -0.01 < cleaned.values.min() < cleaned.values.max() < 0.6


def test_drop_bands_replaces_the_windows():
    canopy = scans([LEAF], ["a"])
    assert len(ll.clean(canopy, "canopy").bands) == 2151 - 121 - 201
    assert len(ll.clean(canopy, "canopy", "none").bands) == 2151
    assert ll.clean(canopy, "canopy", "350-399, 2401–2500 nm").wavelengths.tolist() == list(range(400, 2401))


def test_a_broad_band_does_not_average_over_dropped_noise():
    noisy = np.where((NM >= 1340) & (NM <= 1460), 200, LEAF)
    cleaned = ll.clean(scans([noisy], ["a"]), "canopy", resample="1320/20,1650/20")
    assert cleaned.values[0] == pytest.approx(np.interp([1320, 1650], NM, LEAF), abs=1e-3)


def test_one_short_scan_does_not_cost_the_others_their_range(heard):
    rows = [LEAF * (1 + k / 100) for k in range(20)] + [np.where(NM > 1075, np.nan, LEAF)]
    cleaned = ll.clean(scans(rows, [str(k) for k in range(21)]), "leaf")
    assert (
        cleaned.values.shape == (20, 2151)
        and "1076–2500 nm" in heard("scans-set-aside", cleaned.notes)[0].text
    )


def test_clip_and_canopy_scans_of_one_sample_are_refused_by_name(data):
    files = [data / "instruments/asd" / name for name in ("PM01_TIAM_B_LC_REFL00005.asd", "ribb00003.asd")]
    mixed = ll.read(files)
    with refused_as("mixed-optics", naming=[file.name for file in files]):
        ll.clean(mixed.replace(scans=mixed.scans.assign(sample="plot 1")))


@pytest.mark.parametrize(
    "name",
    [
        "leaf/angers",
        "leaf/divittorio_pine",
        "leaf/sexton_tobacco",
        "leaf/pepper",
        "leaf/yan_forest",
        "canopy/sparc_barrax_chris",
        "canopy/hyperprop_uav_swir",
        "canopy/giessen_face_grassland_field",
        "canopy/minnesota_potato_cropscan",
        "canopy/eth_wheat_s2_2022_2023",
        "canopy/ndsu_wheat_drone",
    ],
)
def test_the_level_of_real_data_is_worked_out(real, name):
    assert guess_level(real(name).values, real(name).bands) == name.split("/")[0]


def test_assignments_handed_back_unchanged_give_the_same_cleaning():
    rng, ids = np.random.default_rng(0), np.repeat(list("abcdef"), 4)
    rows = LEAF + rng.normal(size=(24, len(NM))) * (0.0003 + 0.01 * np.exp((350 - NM) / 25))
    rows[::4] = LEAF / 2 + rng.normal(size=(6, len(NM))) * 0.05 * np.exp((350 - NM) / 60)
    table = scans(rows, ids).to_frame()
    first = plan_cleaning(ll.read(table), "leaf")
    assignments = assignments_table(first.per_scan(ll.read(table)))
    second = plan_cleaning(ll.read(table, assignments=assignments), "leaf")
    assert assignments["kept"].sum() == 18
    assert (second.dropped, second.replicate_limit) == (first.dropped, first.replicate_limit)


def test_plots_in_an_image_are_canopies():
    assert plan_cleaning(scans([LEAF], ["a"])).level == "leaf"
    assert plan_cleaning(scans([LEAF], ["a"], optic=["canopy"])).level == "canopy"
