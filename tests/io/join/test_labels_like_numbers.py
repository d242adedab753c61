"""Plot 1.10 is not plot 1.1, unless a spreadsheet has made it so."""

import pandas as pd
import pytest

import leaflight as ll


def joined(save, scanned, sampled, name="plot"):
    scans = save("scans.csv", f"{name},550,800\n" + "".join(f"{plot},.1,.4\n" for plot in scanned))
    rows = "".join(f"{plot},{number}.5\n" for number, plot in enumerate(sampled))
    return ll.read(scans, save("lab.csv", f"{name},cab\n{rows}"))


@pytest.mark.parametrize("name", ["plot", "Plot No.", "id"])
@pytest.mark.parametrize(
    ("scanned", "sampled"),
    [(["1.1"], ["1.10"]), (["1.10"], ["1.1"]), (["1.1"], ["1.1", "1.10"]), (["2E1"], ["20"])],
)
def test_a_label_that_a_spreadsheet_may_have_shortened_is_asked_about(save, name, scanned, sampled):
    with pytest.raises(ll.LeaflightError) as asked:
        joined(save, [*scanned, "1.2"], [*sampled, "1.2"], name)
    assert asked.value.code == "join-ambiguous"


def test_labels_that_are_spelled_alike_need_no_question(save):
    assert joined(save, ["1.10", "1.1"], ["1.1", "1.10"]).samples["cab"].tolist() == [1.5, 0.5]
    assert joined(save, ["1.10", "1.2"], ["1.1", "1.10", "1.2"]).samples["cab"].tolist() == [1.5, 2.5]


def test_a_condition_keeps_labels_apart_and_still_compares_numbers():
    scans = pd.DataFrame({"plot": ["1.1", "1.2"], "rate": [0.5, 1.0], "550": 0.1, "800": 0.4})
    assert ll.read(scans, where="rate=0.50").samples["plot"].tolist() == ["1.1"]
    with pytest.raises(ll.LeaflightError):
        ll.read(scans, where="plot=1.10")


def test_a_workbook_s_label_with_three_decimals_stays_as_typed(tmp_path):
    lab = pd.DataFrame({"plot": [1.101, "edge"], "cab": [31.5, 44.5]})
    lab.to_excel(tmp_path / "lab.xlsx", index=False)
    scans = pd.DataFrame({"plot": ["1.101", "edge"], "550": 0.1, "800": 0.4})
    assert ll.read(scans, tmp_path / "lab.xlsx").samples["cab"].tolist() == [31.5, 44.5]
