"""A correction names one scan, whatever else is read."""

import shutil

import pandas as pd
import pytest

import leaflight as ll
from leaflight.io.join.assignments import shareable_assignments

DAYS = ["2025-05-14", "2025-06-03"]
LAB = pd.DataFrame({"plot": ["P1", "P2"] * 2, "date": sorted(DAYS * 2), "n": [1.5, 2.5, 3.5, 4.5]})


@pytest.fixture
def folder(scans):
    return scans(
        *(f"{day}/{plot}_0000{scan}.asd" for day in DAYS for plot in ("P1", "P2") for scan in (1, 2))
    )


def aside(spectra):
    return list(spectra.samples.index[~spectra.usable])


def test_a_whole_sheet_of_one_day_holds_when_another_is_added_or_takes_its_place(folder):
    sheet = shareable_assignments(ll.read(folder / DAYS[0], LAB)).drop(columns="time")
    sheet.loc["P2_00001.asd", "kept"] = False
    both = ll.read(folder, LAB, assignments=sheet)
    assert aside(both) == [f"{DAYS[0]}/P2_00001.asd"]
    assert (
        both.samples["n"].tolist() == LAB["n"].repeat(2).tolist() and both.roles == ll.read(folder, LAB).roles
    )
    shutil.rmtree(folder / DAYS[0])
    assert aside(ll.read(folder / DAYS[1], LAB, assignments=sheet)) == []


def test_a_name_that_fits_two_folders_is_asked_about(folder):
    with pytest.raises(ll.LeaflightError) as asked:
        ll.read(folder, LAB, assignments=pd.DataFrame({"id": ["P2_00001.asd"], "kept": False}))
    assert asked.value.code == "assignments-unclear"


def test_a_scan_that_is_moved_takes_its_new_samples_design_and_moves_no_other():
    scans = pd.DataFrame({"id": list("abcd"), "plot": ["P1", "P1", "P2", "P2"], "block": [1, 1, 2, 2]})
    scans = scans.assign(date=DAYS[0], **{"550": 0.1, "800": 0.4})
    moved = pd.DataFrame({"id": ["b"], "sample": f"P2|{DAYS[0]}", "kept": True})
    spectra = ll.read(scans, LAB.assign(block=[1, 2] * 2), assignments=moved)
    assert spectra.samples[["n", "block"]].to_numpy().T.tolist() == [[1.5, 2.5, 2.5, 2.5], [1, 2, 2, 2]]


def test_a_sheet_of_row_numbers_is_refused_once_a_row_is_gone(save):
    rows = ["plot,550,800", "P1,.1,.4", "P1,.1,.4", "P2,.1,.4"]
    sheet = shareable_assignments(ll.read(save("t.csv", "\n".join(rows)), on="plot"))
    with pytest.raises(ll.LeaflightError) as asked:
        ll.read(
            save("t.csv", "\n".join(["scan,plot,550,800", "1,P1,.1,.4", "1,P2,.1,.4"])),
            on="plot",
            assignments=sheet,
        )
    assert asked.value.code == "assignments-unclear"


@pytest.mark.parametrize("order", [[3, 0, 1, 2], [1, 0, 2], [0, 2, 3]], ids=["added", "sorted", "replaced"])
def test_a_correction_by_row_number_is_refused_once_that_row_is_another_scan(save, order):
    rows = ["P1,.11,.41", "P1,.12,.42", "P2,.13,.43", "P2,.14,.44"]

    def table(numbers):
        return save("t.csv", "\n".join(["plot,550,800", *(rows[number] for number in numbers)]))

    sheet = shareable_assignments(ll.read(table([0, 1, 2]), on="plot"))[1:2].assign(kept=False)
    sheet = save("assignments.csv", sheet.to_csv(sep=";", decimal=","))
    assert aside(ll.read(table([0, 1, 2, 3]), on="plot", assignments=sheet)) == ["2"]
    with pytest.raises(ll.LeaflightError) as asked:
        ll.read(table(order), on="plot", assignments=sheet)
    assert asked.value.code == "assignments-unclear"
