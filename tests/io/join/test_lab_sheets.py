"""Several sheets: lab values that continue one another, and a design beside them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll

DAYS = ["2025-05-14", "2025-06-03", "2025-06-24"]
LAB = pd.DataFrame([(plot, day) for day in DAYS for plot in range(101, 109)], columns=["plot", "date"])
LAB["n"] = np.arange(24) / 8 + 1.5
DESIGN = pd.DataFrame({"Plot No.": range(101, 109), "treatment": list("abcd") * 2, "rate": [0, 67.5] * 4})
SCANS = pd.concat([LAB[["plot", "date"]]] * 2, ignore_index=True).assign(**{"550": 0.1, "800": 0.4})
SCANS.insert(0, "id", [f"s{number}" for number in range(48)])
TREATMENTS = list("abcd") * 12


@settings(max_examples=10)
@given(st.lists(st.integers(0, 2), min_size=24, max_size=24), st.permutations(range(4)))
def test_a_sheet_cut_in_pieces_joins_as_the_whole_does(pieces, order):
    sheets = [LAB[np.equal(pieces, piece)] for piece in range(3)] + [DESIGN]
    sheets[1] = sheets[1][["n", "date", "plot"]].rename(columns=str.upper)
    spectra = ll.read(SCANS, [sheets[place] for place in order if len(sheets[place])], "plot,date")
    assert spectra.column("n").tolist() == SCANS.merge(LAB, "left")["n"].tolist()
    assert spectra.samples["treatment"].tolist() == TREATMENTS
    assert spectra.scans["sample"].nunique() == 24


def test_the_command_uses_every_sheet_by_name_or_by_pattern(cli, tmp_path):
    for name, table in {"scans": SCANS, "lab_1": LAB[:8], "lab_2": LAB[8:], "design": DESIGN}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    for labs in (["lab_2.csv", "design.csv", "lab_1.csv"], ["lab_*.csv", "design.csv", "lab_1.csv"]):
        traits = [word for name in labs for word in ("--traits", tmp_path / name)]
        given = ("--on", "plot", "--on", "date", "-o", tmp_path / "out.csv", "--overwrite")
        assert cli("read", tmp_path / "scans.csv", *traits, *given).status == 0
        table = pd.read_csv(tmp_path / "out.csv")
        assert (table["n"].tolist(), table["treatment"].tolist()) == (LAB["n"].tolist() * 2, TREATMENTS)


def test_each_named_sheet_of_a_workbook_is_used(tmp_path):
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        for tab, table in {
            "May": LAB[:8],
            "June": LAB[8:],
            "design": DESIGN,
            "old": LAB.assign(n=9.9),
        }.items():
            table.to_excel(book, sheet_name=tab, index=False)
    spectra = ll.read(SCANS, tmp_path / "lab.xlsx", "plot,date", sheet=["may", "June", "design"])
    assert spectra.samples[["n", "treatment"]].to_numpy().T.tolist() == [LAB["n"].tolist() * 2, TREATMENTS]
    with refused_as("unknown-name", option="sheet", name="Juen"):
        ll.read(SCANS, tmp_path / "lab.xlsx", "plot,date", sheet=["May", "Juen"])


@pytest.mark.parametrize("on", [None, "plot", "plot,date"])
def test_a_design_alone_never_merges_days(on):
    design = DESIGN.rename(columns={"Plot No.": "plot"}).assign(harvest_date="2025-09-01")
    spectra = ll.read(SCANS, design, on)
    assert spectra.scans["sample"].tolist() == [
        f"{plot}|{day}" for plot, day in SCANS[["plot", "date"]].values
    ]
    assert spectra.samples["treatment"].tolist() == TREATMENTS


def test_a_design_reaches_files_that_have_no_lab_value(scans):
    folder = scans(*(f"2025-05-14/P{plot}_0000{scan}.asd" for plot in (1, 2, 3) for scan in (1, 2)))
    lab = pd.DataFrame({"plot": ["P1", "P3"], "n": [1.5, 2.5]})
    design = pd.DataFrame({"id": [7, 8, 9], "Plot": ["P03", "P02", "P01"], "treatment": list("cba")})
    assert ll.read(folder, [design, lab]).samples["treatment"].tolist() == list("aabbcc")


def test_a_design_that_changes_by_year_joins_on_the_year_too():
    scans = pd.concat([SCANS[:8], SCANS[:8].assign(id=list("ABCDEFGH"), date="2026-05-14")])
    design = DESIGN.rename(columns={"Plot No.": "plot"})
    design = pd.concat([design.assign(year=2025), design.assign(year=2026, treatment=list("dcba") * 2)])
    for sheets, on in (([design], None), ([design, LAB], "plot,date")):
        assert "".join(ll.read(scans, sheets, on).samples["treatment"]) == "abcdabcddcbadcba"


def test_sheets_with_other_traits_or_one_more_column_complete_each_other():
    spad = LAB[4:20].rename(columns={"n": "spad"})
    final_yield = DESIGN[["Plot No."]].assign(harvest_date="2025-09-01", tonnes=np.arange(8) + 0.5)
    sheets = [final_yield, LAB[:8].assign(notes="dry"), spad, LAB[6:].assign(lai=LAB["n"] * 2)]
    samples = ll.read(SCANS[:24], sheets, "plot,date").samples.reset_index()
    assert samples["n"].tolist() == LAB["n"].tolist()
    assert samples["spad"].dropna().equals(spad["spad"]) and samples["lai"].count() == 18
    assert samples["tonnes"].tolist() == final_yield["tonnes"].tolist() * 3


def test_sheets_that_disagree_are_refused_with_both_rows(tmp_path):
    LAB[:9].to_csv(tmp_path / "early.csv", index=False)
    LAB[8:].assign(n=LAB["n"] + 1).to_csv(tmp_path / "late.csv", index=False)
    with refused_as("lab-rows-conflict", naming=["early.csv, row 10", "late.csv, row 2", "n"]):
        ll.read(SCANS, tmp_path / "*.csv", "plot,date")
    with refused_as("sheets-conflict", naming=["treatment", "row 2", "'a'", "'b'"]):
        ll.read(SCANS, [LAB.assign(treatment="a"), DESIGN], "plot,date")


@pytest.mark.parametrize("on", ["plot", "plot,date"])
def test_a_final_yield_holds_for_every_date_when_the_user_says_so(on):
    harvest = DESIGN.assign(grain=np.arange(8) * 0.7 + 4)
    with refused_as("unknown-name", name="date", naming="every_date=True"):
        ll.read(SCANS, harvest, "plot,date")
    spectra = ll.read(SCANS, harvest, on, every_date=True)
    assert spectra.column("grain").tolist() == harvest["grain"].tolist() * 6
    assert spectra.scans["sample"].nunique() == 24


def test_lab_values_without_the_keys_date_are_not_spread_over_the_season():
    with refused_as("unknown-name", name="date"):
        ll.read(SCANS, LAB[:8].drop(columns="date"), "plot,date")
    with refused_as("nothing-joined", option="tolerance"):
        ll.read(SCANS, LAB[:8].assign(date="2025-05-16", n=3), "plot,date")


@pytest.mark.parametrize("other", ["sowing_date", "Date of flowering", "Aussaatdatum", "weeding date"])
def test_the_date_of_another_event_changes_nothing(scans, other):
    folder = scans(*(f"{day}/{plot}_00001.asd" for day in DAYS[:2] for plot in ("A", "B")))
    lab = pd.DataFrame({other: ["2025-03-01", "2025-03-09"] * 2, "plot": ["A", "B"] * 2})
    lab = lab.assign(**{"date collected": np.repeat(DAYS[:2], 2), "n": [1.5, 2.5, 3.5, 4.5]})
    for options in ({"pattern": "{plot}_*"}, {"scans_per_sample": 1}, {"on": "plot,date"}):
        assert ll.read(folder, lab, **options).samples["n"].tolist() == [1.5, 2.5, 3.5, 4.5]


def test_predict_takes_a_design_and_gives_a_row_for_each_plot_and_day(cli, tmp_path):
    scans = SCANS.assign(**{"550": np.linspace(0.05, 0.1, 48), "800": np.tile(LAB["n"] / 10, 2)})
    ll.fit(ll.read(scans[:24], LAB, "plot,date"), "n", method="plsr", level="canopy").save(tmp_path / "model")
    scans.to_csv(tmp_path / "scans.csv", index=False)
    DESIGN.rename(columns={"Plot No.": "plot"}).to_csv(tmp_path / "design.csv", index=False)
    given = ("--traits", tmp_path / "design.csv", "--on", "plot", "-o", tmp_path / "out.csv")
    assert cli("predict", tmp_path / "model", tmp_path / "scans.csv", *given).status == 0
    assert pd.read_csv(tmp_path / "out.csv")["treatment"].tolist() == TREATMENTS[:24]


def test_sheets_saved_and_spelt_in_different_ways_stack_and_still_conflict(save):
    scans = SCANS[:24].assign(plot=[f"P{plot}" for plot in LAB["plot"]])
    early = save("early.csv", "plot,date,n\nP101,2025-05-14,1.5\nP102,2025-05-14,2.5\n")
    late = "Results, June\n\nN;Date;PLOT\n3,5;3.6.2025;p 101\n2,5;14.5.2025;p 102\n"
    samples = ll.read(scans, [early, save("late.csv", late)], "plot,date").samples
    assert samples["n"].dropna().to_dict() == {"s0": 1.5, "s1": 2.5, "s8": 3.5}
    with refused_as("lab-rows-conflict", naming="n"):
        ll.read(scans, [early, save("late.csv", late.replace("2,5", "2,6"))], "plot,date")
