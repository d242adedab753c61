import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll

SCANS = pd.DataFrame(
    {"id": list("abcde"), "plot": [1, 1, 2, 3, 3], "550": [0.1] * 4 + [1], "800": [0.4] * 4 + [1]}
)
SCANS.insert(2, "date", ["2025-05-14", "2025-06-03", "2025-05-14", "2025-05-14", "2025-05-14"])
LAB = pd.DataFrame({"plot": [1, 1, 2, 9], "date": SCANS["date"][:4], "n": [1.5, 2.5, 3.5, 4.5]})
TRAYS = {"2025-05-14": "east", "2025-06-03": "west"}


def test_an_ambiguous_join_is_shown_with_the_key_that_mends_it():
    scans, lab = (
        ll.read(SCANS.rename(columns={"date": "tray"}).replace(TRAYS)),
        LAB.rename(columns={"date": "tray"}).replace(TRAYS),
    )
    plan = ll.plan_join(scans, lab, "plot")
    assert plan.key == ["plot"]
    assert plan.scans["status"].tolist() == ["ambiguous", "ambiguous", "matched", "unmatched", "set aside"]
    assert plan.lab_rows["status"].tolist() == ["ambiguous", "ambiguous", "matched", "unmatched"]
    assert plan.alternatives.to_numpy().tolist() == [["plot,tray", 3, 3, 0]]
    assert (plan.problems[0].option, plan.problems[0].choices) == ("on", ("plot,tray",))
    with refused_as("lab-rows-conflict"):
        plan.apply()
    mended = ll.plan_join(scans, lab, plan.alternatives["on"][0])
    assert not mended.problems and mended.scans["lab_row"].dropna().tolist() == [1, 2, 3]
    pd.testing.assert_frame_equal(mended.apply().samples, ll.plan_join(scans, lab).apply().samples)
    assert list(scans.samples) == ["plot", "tray"]


@pytest.mark.parametrize(
    ("lab", "options", "code", "ambiguous"),
    [
        (LAB, {"on": "polt"}, "unknown-name", 0),
        (pd.DataFrame({"id": ["x"], "n": 1.5}), {}, "nothing-joined", 0),
        (LAB[1:].drop(columns="date"), {}, "days-merged", 2),
        (
            LAB.assign(date=["2025-05-13", "2025-05-15"] * 2),
            {"on": "plot,date", "tolerance": 1},
            "join-ambiguous",
            1,
        ),
    ],
)
def test_every_refused_join_can_be_looked_at(lab, options, code, ambiguous):
    plan = ll.plan_join(SCANS, lab, **options)
    assert plan.problems[0].code == code and str(plan.problems[0]) in str(plan)
    assert (plan.scans["status"] == "ambiguous").sum() == ambiguous
    assert (len(plan.scans), len(plan.lab_rows)) == (5, len(lab))


def test_the_command_previews_and_lists_each_scan(cli, tmp_path):
    SCANS.to_csv(tmp_path / "scans.csv", index=False)
    LAB.to_csv(tmp_path / "lab.csv", index=False)
    result = cli(
        "read",
        tmp_path / "scans.csv",
        "--traits",
        tmp_path / "lab.csv",
        "--preview",
        "-o",
        tmp_path / "o.csv",
    )
    assert result.status == 0 and all(text in result.out for text in ("Role", "plot, date", "3 matched"))
    assert pd.read_csv(tmp_path / "o.csv", index_col="id")["status"]["a"] == "matched"
