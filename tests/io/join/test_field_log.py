"""A simulated season: 2 years × 3 stages × 45 plots × 9 scans, with white panels and one retake."""

import shutil
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io.join.assignments import assignments_table
from leaflight.io.writing import write_table

DAYS = [datetime(year, month, day, 10) for year in (2024, 2025) for month, day in ((4, 9), (5, 6), (6, 3))]
RETAKE = "2025-04-09/Spectrum00175.asd"


@pytest.fixture(scope="module")
def season(make, tmp_path_factory):
    """Each scan's near infrared is its plot's lab value, so a wrong label shows."""
    home, random = tmp_path_factory.mktemp("season"), np.random.default_rng(0)
    lab, log = [], []
    for day in DAYS:
        folder = home / "scans" / f"{day:%Y-%m-%d}"
        folder.mkdir(parents=True)
        spectra, clock = [], day
        for plot in range(1, 46):
            lai = round(random.uniform(0.2, 0.6), 6)
            clock += timedelta(seconds=40)
            spectra += [(np.ones(len(make.nm)), clock)] * (plot % 5 == 1)
            if (day, plot) == (DAYS[3], 20):
                spectra.append((make.leaf(height=0.1), clock))
            log.append((day.date(), len(spectra), len(spectra) + 8, plot))
            spectra += [(make.leaf(height=lai), clock := clock + timedelta(seconds=3)) for _ in range(9)]
            lab.append((plot, f"{day:%d/%m/%Y}", lai))
        for number, (values, time) in enumerate(spectra):
            (folder / f"Spectrum{number:05d}.asd").write_bytes(make.asd(values, time=time))
    pd.DataFrame(lab, columns=["Plot", "Date", "lai"]).to_excel(home / "lab.xlsx", index=False)
    pd.DataFrame(log, columns=["folder", "first scan", "last scan", "plot"]).to_excel(
        home / "log.xlsx", index=False
    )
    return SimpleNamespace(scans=home / "scans", lab=home / "lab.xlsx", log=home / "log.xlsx")


def check_labels(spectra, samples):
    used = spectra.take(spectra.samples["lai"].notna().to_numpy())
    np.testing.assert_allclose(used.values[:, -1], used.samples["lai"], atol=1e-7)
    assert used.scans["sample"].value_counts().tolist() == [9] * samples


def test_a_log_puts_every_label_on_the_right_plot(season):
    spectra = ll.read(season.scans, season.lab, "plot,date", log=season.log)
    check_labels(spectra, 270)
    assert len(spectra) == 2430 + 54 + 1
    assert list(spectra.samples.index[spectra.scans["excluded"] != ""]) == [RETAKE]
    assert len(ll.clean(spectra, "canopy")) == 270


def test_counting_catches_the_retake_and_points_to_it(season):
    with refused_as("miscount", option="scans_per_sample", naming=["406", "405", "2025-04-09/Spectrum00184"]):
        ll.read(season.scans, season.lab, "plot,date", scans_per_sample=9)
    check_labels(ll.read(str(season.scans / "2024*"), season.lab, scans_per_sample=9), 135)


def test_a_retake_that_a_lost_scan_hides_shows_as_pauses(season, tmp_path, heard):
    folder = shutil.copytree(season.scans / "2025-04-09", tmp_path / "2025-04-09")
    (folder / "Spectrum00300.asd").unlink()
    assert heard("long-pause", ll.read(folder, season.lab, "plot,date", scans_per_sample=9).notes)
    assert not heard("long-pause", ll.read(season.scans / "2025-05-06", scans_per_sample=9).notes)


def test_assignments_go_back_unchanged_or_corrected(season, tmp_path):
    day, path = season.scans / "2025-04-09", tmp_path / "assignments.csv"
    first = ll.read(day, season.lab, log=season.log)
    table = assignments_table(first)
    write_table(table, path)
    again = ll.read(day, season.lab, "plot,date", assignments=path)
    check_labels(again, 45)
    pd.testing.assert_frame_equal(assignments_table(again), table)
    table.loc["Spectrum00175.asd", ["sample", "kept"]] = "20|2025-04-09", True
    table.loc["Spectrum00176.asd", "kept"] = False
    write_table(table, path)
    for log in (None, season.log):
        changed = ll.read(day, season.lab, "plot,date", assignments=path, log=log)
        assert changed.samples["lai"].iloc[175] == changed.samples["lai"].iloc[177]
        assert changed.scans["excluded"][175:178].tolist() == ["", "left out by the user", ""]
        assert changed.scans["keep"][175]


@pytest.mark.parametrize(
    ("log", "refusal"),
    [
        (
            "folder,first,last,plot\nd1,0,1,A\nd1,1,2,B\n",
            refused_as("log-rows-overlap", naming=["row 3", "row 2", "d1/s00001.asd"]),
        ),
        ("folder,first,last,plot\nd1,2,1,A\n", refused_as("log-range-wrong", naming="row 2")),
        ("first,last,plot\n0,1,A\n", refused_as("log-folder-missing")),
        ("folder,plot\nd1,A\n", refused_as("log-columns-missing")),
        ("folder,first,last,plot\nd9,0,1,A\n", refused_as("log-fits-nothing")),
    ],
)
def test_a_wrong_log(scans, save, log, refusal):
    with refusal:
        ll.read(scans("d1/s00000.asd", "d1/s00001.asd", "d2/s00000.asd"), log=save("log.csv", log))


def test_a_log_alone_groups_scans_and_keeps_folders_apart(scans, save):
    log = save("log.csv", "Folder,Start,End,Plot\nd1,s00000.asd,s00001.asd,A\nd2,0,0,A\n")
    spectra = ll.read(scans("d1/s00000.asd", "d1/s00001.asd", "d2/s00000.asd"), log=log)
    assert spectra.scans["sample"].tolist() == ["A|d1", "A|d1", "A|d2"]


def test_counting_follows_scan_numbers_and_a_tolerance(scans, save):
    folder = scans(*(f"2025-05-14/s_{number}.asd" for number in (8, 9, 10, 11)))
    lab = save("lab.csv", "plot,date,lai\nB,2025-04-01,9\nB,2025-05-15,1\nA,2025-05-15,2\n")
    spectra = ll.read(sorted(folder.glob("*/*")), lab, scans_per_sample=2, tolerance=1)
    assert spectra.samples["lai"].to_dict() == {"s_10.asd": 2, "s_11.asd": 2, "s_8.asd": 1, "s_9.asd": 1}


def test_a_logs_remarks_are_no_part_of_the_key_but_its_blocks_are(scans):
    folder = scans(*(f"s{number:05d}.asd" for number in range(4)))
    log = pd.DataFrame({"notes": "sun", "Start #": range(4), "End #": range(4), "block": [1, 1, 2, 2]})
    log["plot"] = [1, 2, 1, 2]
    assert ll.read(folder, log=log).scans["sample"].tolist() == ["1|1", "2|1", "1|2", "2|2"]
    lab = log[["block", "plot"]].assign(notes="dried", chl=[1.5, 2.5, 3.5, 4.5])[::-1]
    assert ll.read(folder, lab, log=log).samples["chl"].tolist() == [1.5, 2.5, 3.5, 4.5]


def test_counting_refuses_a_sheet_sorted_as_text(scans):
    folder = scans(*(f"s{number:05d}.asd" for number in range(3)))
    lab = pd.DataFrame({"block": 1, "plot": ["P1", "P10", "P2"], "chl": [1.5, 2.5, 3.5]})
    with refused_as("miscount", option="log"):
        ll.read(folder, lab, scans_per_sample=1)
    assert ll.read(folder, lab[::-1], scans_per_sample=1).samples["chl"].tolist() == [3.5, 2.5, 1.5]
