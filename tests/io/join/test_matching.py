import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll


def table(ids, **columns):
    return pd.DataFrame({"SampleID": ids, **columns, "550": 0.1, "800": 0.4})


def cab(spectra):
    return spectra.samples["cab"].fillna(0).tolist()


def test_ids_join_across_spellings_and_the_unmatched_are_listed(save, heard):
    lab = save("lab.csv", "cab,Sample_ID\n1,7\n2,p1 \n3,12.0\n4,lost\n")
    spectra = ll.read(table(["007", "P1", "12", "007", "extra"]), lab)
    assert cab(spectra) == [1, 2, 3, 1, 0]
    assert spectra.scans["sample"].tolist() == ["007", "P1", "12", "007", "extra"]
    [rows], [scans] = (heard(code, spectra.notes) for code in ("lab-rows-unmatched", "scans-unmatched"))
    assert "lost (row 5)" in rows.text and "extra" in scans.text


def test_007_and_7_stay_apart_or_are_refused(save):
    assert cab(ll.read(table(["007", "7"]), save("a.csv", "id,cab\n7,1\n007,2\n"))) == [2, 1]
    with refused_as("join-ambiguous", option=None, naming="'007', '7'"):
        ll.read(table(["007", "7"]), save("b.csv", "id,cab\n7,1\n"))


@pytest.mark.parametrize(
    "name",
    [
        "{}_00{}.asd",
        "{}0000{}.asd",
        "{}.00{}",
        "{}.000{}.asd",
        "{}-{}_moc.asd",
        "{}/Spectrum0000{}.asd",
        "{}_20250514_{}.asd",
    ],
)
def test_file_names_less_their_counter(scans, save, name):
    folder = scans(*(name.format(plot, scan) for plot in ("A1", "A10") for scan in (1, 2)))
    spectra = ll.read(folder, save("scans/lab.csv", "plot,cab\nA10,2\nA1,1\n"))
    assert (cab(spectra), spectra.scans["sample"].tolist()) == ([1, 1, 2, 2], ["A1", "A1", "A10", "A10"])


def test_a_scan_counter_or_a_row_number_is_never_taken_for_an_id(scans, save):
    lab = save("lab.csv", "plot,cab\n1,1\n2,2\n")
    for source in (scans("Spectrum_00001.asd", "Spectrum_00002.asd"), table([1, 2]).drop(columns="SampleID")):
        for on in (None, "plot"):
            with pytest.raises(ll.LeaflightError):
                ll.read(source, lab, on)


def test_a_name_that_fits_two_rows_is_refused(scans, save):
    with refused_as("join-ambiguous", option="pattern"):
        ll.read(scans("A_1.asd", "A_2.asd", "B_1.asd"), save("lab.csv", "id,cab\nA,1\nA_1,2\nB,3\n"))


def test_parts_of_names_need_a_pattern_where_they_could_be_swapped(scans, save):
    folder = scans(*(f"w_{block}_{plot}_001.asd" for block in (1, 2) for plot in (1, 2)))
    lab = save("lab.csv", "block,plot,cab\n1,1,11\n1,2,12\n2,1,21\n2,2,22\n")
    with refused_as("join-ambiguous", option="pattern"):
        ll.read(folder, lab, "block,plot")
    for pattern in ("w_{block}_{plot}_*", r"(?P<block>\d)_(?P<plot>\d)_\d{3}"):
        assert cab(ll.read(folder, lab, pattern=pattern)) == [11, 12, 21, 22]


def test_a_key_that_does_not_tell_rows_apart_suggests_one_that_does(scans, save):
    folder = scans("2025-05-14/P1_001.asd", "2025-06-03/P1_001.asd")
    lab = save("lab.csv", "plot,date,cab\nP1,2025-05-14,1\nP1,2025-06-03,2\n")
    assert cab(ll.read(folder, lab)) == cab(ll.read(folder, lab, "plot")) == [1, 2]
    with refused_as("lab-rows-conflict", naming=["rows 2, 3", "P1"]):
        ll.read(table(["a"], plot="P1"), lab, on="plot")
    assert cab(ll.read(table(["a"]), save("twice.csv", "id,cab\na,1\na,1\nb,2\nb,3\n"))) == [1]


def test_days_are_merged_only_where_the_user_says_so(scans, save):
    folder, lab = scans("2025-05-14/P1_001.asd", "2025-06-03/P1_001.asd"), save("lab.csv", "plot,cab\nP1,1\n")
    for on in (None, "plot"):
        with pytest.raises(ll.LeaflightError) as asked:
            ll.read(folder, lab, on)
        assert (asked.value.code, asked.value.option) == ("days-merged", "average_over")
        assert ll.read(folder, lab, on, average_over=asked.value.choices[0]).scans["sample"].nunique() == 1
    assert ll.read(folder, lab, "plot", average_over="date").scans["sample"].tolist() == ["P1", "P1"]
    assert cab(ll.read(folder, lab, where="date=2025-06-03")) == [1]
    scans("2025-06-03/P2_002.asd")
    assert ll.read(folder, on="plot,date").scans["sample"].tolist() == [
        "P1|2025-05-14",
        "P1|2025-06-03",
        "P2|2025-06-03",
    ]


@pytest.mark.parametrize(
    "days",
    [("5/6/2025", "6/7/2025"), ("06/05/25", "07/06/25"), ("6 May 2025", "45815"), ("20250506", "2025/6/7")],
)
def test_lab_dates_in_any_spelling(scans, save, days):
    folder = scans("20250506/plot1_001.asd", "20250607/plot1_001.asd")
    lab = save("lab.csv", "Plot,Sampling date,cab\n1,{},1\n1,{},2\n".format(*days))
    assert cab(ll.read(folder, lab, ["plot", "sampling_date"])) == [1, 2]


def test_tolerance_takes_the_nearest_date_lists_the_gap_and_refuses_a_tie(save, heard):
    scans = table(["a", "b"], plot=1, date=["2025-05-14", "2025-06-03"])
    lab = "plot,date,cab\n1,2025-05-16,1\n1,2025-05-11,2\n1,2025-06-09,3\n"
    with refused_as("nothing-joined", option="tolerance"):
        ll.read(scans, save("lab.csv", lab), "plot,date")
    spectra = ll.read(scans, save("lab.csv", lab), "plot,date", tolerance=3)
    [apart] = heard("dates-apart", spectra.notes)
    assert cab(spectra) == [1, 0] and all(part in apart.text for part in ("2025-05-14", "2025-05-16", "+2"))
    with refused_as("join-ambiguous", naming=["2025-05-12", "2025-05-16"]):
        ll.read(scans, save("lab.csv", lab.replace("05-11", "05-12")), "plot,date", tolerance=3)


def test_a_misspelt_key_and_a_column_on_both_sides(save):
    lab = save("lab.csv", "id,plot,cab\na,1,2\n")
    with refused_as("unknown-name", nearest="plot", naming="lab.csv"):
        ll.read(table(["a"], plot=1), lab, "polt")
    assert ll.read(table(["a"], cab=9), lab).samples[["cab", "cab_scan"]].to_numpy().tolist() == [[2, 9]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.permutations(range(8)), st.lists(st.integers(0, 9), min_size=1))
def test_the_join_equals_a_merge_whatever_the_order(order, picks):
    lab = pd.DataFrame(
        {"plot": np.array(order) % 4, "year": 2024 + np.array(order) // 4, "cab": np.array(order) + 0.5}
    )
    picks = np.array([0, *picks])
    scans = table(list(map("s{}".format, range(len(picks)))), plot=picks % 4, year=2024 + picks // 4)
    assert cab(ll.read(scans, lab, "plot,year")) == scans.merge(lab, "left")["cab"].fillna(0).tolist()


def test_a_plot_number_within_a_name(scans, save):
    folder = scans("N1_P01_00007.asd", "N1_P02_00008.asd", "N2_P03_00009.asd")
    assert cab(ll.read(folder, save("lab.csv", "plot,cab\n1,1\n2,2\n3,3\n"), "plot")) == [1, 2, 3]


def test_a_sheet_of_labels_may_repeat_a_row():
    spectra = ll.read(table(["a", "b"]), pd.DataFrame({"id": ["a", "a"], "plot": 1}), "id")
    assert spectra.samples["plot"].fillna(0).tolist() == [1, 0]
