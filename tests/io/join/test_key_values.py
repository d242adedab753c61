"""Each scan's height says which plot it is of, so a label on the wrong scan shows."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io.join.keys import plain_key

PLOTS = range(1, 13)


@pytest.fixture
def trial(save, make, tmp_path):
    """Three scans of each plot, named by a template, and a shuffled lab sheet."""

    def write(name, label="{}", plots=PLOTS):
        for place, plot in enumerate(plots):
            for rep in (1, 2, 3):
                path = name.format(plot=plot, rep=rep, count=3 * place + rep - 1)
                save(f"scans/{path}", make.asd(make.leaf(height=0.3 + plot / 500), time=datetime(2000, 1, 1)))
        lab = pd.DataFrame({"plot": [label.format(plot) for plot in plots], "chl": np.array(plots) + 0.5})
        return tmp_path / "scans", lab.sample(frac=1, random_state=0)

    return write


def assert_right(spectra):
    assert np.allclose(spectra.samples["chl"] - 0.5, (spectra.values[:, -1] - 0.3) * 500, atol=0.01)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("P{plot}_{count:05d}.asd", "P{:02d}"),
        ("plot_{plot}_{count:05d}.asd", "Plot {}"),
        ("B{rep}_P{plot:02d}_{count:05d}.asd", "{}"),
        ("wheat_P{plot}_rep{rep}.asd", "P{}"),
        ("P{plot} ({rep}).asd", "P{}"),
        ("{plot}.1{count:02d}", "{}"),
        ("{plot}/{rep:05d}.asd", "{}"),
        ("Plot {plot}/spectrum{rep:05d}.asd", "{}"),
    ],
)
@pytest.mark.parametrize("on", [None, "plot"])
def test_names_as_people_write_them(trial, name, label, on):
    scans, lab = trial(name, label)
    assert_right(ll.read(scans, lab.assign(block=1)[["block", "plot", "chl"]], on))


@pytest.mark.parametrize(
    ("name", "plots"),
    [
        ("{count:05d}.asd", PLOTS),
        ("{count:05d}.asd", range(11, 23)),
        ("s{count:03d}.asd", PLOTS),
        ("field1_{count:05d}.asd", PLOTS),
        ("1/s{count:05d}.asd", PLOTS),
    ],
)
@pytest.mark.parametrize("on", [None, "plot"])
def test_numbers_that_agree_by_chance_join_nothing(trial, name, plots, on):
    with refused_as("nothing-joined", naming="log="):
        ll.read(*trial(name, plots=plots), on)


def test_numbered_files_join_a_subset_of_ids_and_a_column_of_scan_numbers(save, make, tmp_path):
    for leaf in range(1, 21):
        save(f"scans/{leaf:03d}.asd", make.asd(make.leaf(height=0.3 + leaf / 500)))
    for column, leaves in (("id", [5, 17, 3]), ("scan", [1, 2, 3])):
        lab = pd.DataFrame({column: leaves, "chl": np.add(leaves, 0.5)})
        assert_right(ll.read(tmp_path / "scans", lab, where="chl>0"))


def test_rows_numbered_from_zero_do_not_join_a_sheet_numbered_from_one(save, make):
    table = pd.DataFrame([make.leaf()] * 4, columns=make.nm).to_csv()
    with refused_as("nothing-joined"):
        ll.read(save("rows.csv", table), pd.DataFrame({"id": [1, 2, 3, 4], "chl": 1.5}))


def test_a_running_number_is_not_taken_for_the_plot(trial):
    scans, lab = trial("{plot}_{count:05d}.asd")
    lab.insert(0, "No", PLOTS)
    with refused_as("join-ambiguous", option="on", choices=("plot", "No")):
        ll.read(scans, lab)
    assert_right(ll.read(scans, lab, "plot"))


@pytest.mark.parametrize(
    ("on", "column", "day"), [("date", "Sampling date", "14.5.2025"), ("doy", "DOY", 134)]
)
def test_a_lab_sheets_own_headers_and_remarks(trial, on, column, day):
    scans, lab = trial("wheat_2025_05_14/P{plot}_{count:05d}.asd", "P{}")
    remark = pd.DataFrame({"plot": ["blank"], column: ["see notes"]})
    lab = pd.concat([lab.assign(**{column: day}), remark]).rename(columns={"plot": "Plot No."})
    assert_right(ll.read(scans, lab, f"plot,{on}"))


def test_without_a_lab_sheet_a_plots_folder_beats_the_names_in_it(trial):
    spectra = ll.read(trial("P{plot}/leaf{rep}.asd")[0], on="plot")
    assert spectra.scans["sample"].tolist() == [f"P{plot}" for plot in PLOTS for _ in range(3)]


def test_spellings_that_must_stay_apart():
    names = ["1-11", "11-1", "111", "P1", "P10", "P100", "1.05", "1.5", "A1.05", "A1.5", "-5", "5"]
    assert len(set(map(plain_key, names))) == len(names)


def test_names_that_differ_by_a_word_are_one_sample_only_on_request(scans):
    folder = scans("P1_leaf_00001.asd", "P1_soil_00002.asd", "P2_leaf_00003.asd")
    lab = pd.Series([1.5, 2.5], pd.Index(["P01", "P02"], name="plot"), name="chl")
    with refused_as("nothing-joined", option="on"):
        ll.read(folder, lab)
    assert ll.read(folder, lab, "plot", exclude="plot=P02").samples["chl"].tolist() == [1.5, 1.5]
