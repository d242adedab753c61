"""Which other keys the Lab values screen offers."""

import pandas as pd

import leaflight as ll
from leaflight.app.screens.lab import better_keys

DAYS = ["2025-05-01", "2025-05-01", "2025-06-01", "2025-06-01"]
SCANS = pd.DataFrame({"id": list("abcd"), "plot": ["P1", "P2"] * 2, "date": DAYS, "550": 0.1, "800": 0.5})


def test_a_key_that_drops_the_date_is_not_offered():
    lab = pd.DataFrame({"plot": ["P1", "P2"], "date": DAYS[1:3], "cab": [30.0, 40.0]})
    plan = ll.plan_join(SCANS, lab, "plot,date")
    assert plan.alternatives.empty and better_keys(plan).empty


def test_a_key_that_settles_an_ambiguous_join_is_offered():
    lab = SCANS[["plot", "date"]].assign(cab=[30.0, 40.0, 50.0, 60.0])
    scans, lab = (table.rename(columns={"plot": "tray"}) for table in (SCANS, lab))
    assert better_keys(ll.plan_join(scans, lab, "date"))["on"].iloc[0] == "tray,date"


def test_a_design_is_not_counted_as_lab_values():
    design = pd.DataFrame({"plot": ["P1", "P2"], "treatment": ["dry", "wet"]})
    lab = SCANS[["plot", "date"]][:3].assign(cab=[30.5, 40.5, 50.5])
    assert not ll.plan_join(SCANS, design).has_lab_values
    both = ll.plan_join(SCANS, [design, lab])
    assert both.has_lab_values and "Lab rows: 3 matched" in str(both)
