import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io.tables.lab_values import lab_values

SCANS = pd.DataFrame({"id": list("abc"), "550": 0.1, "800": 0.4})


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("-999", "missing-code"),
        ("-9999.9", "missing-code"),
        ("9999", "missing-code"),
        ("<0.1", "limit"),
        ("n.d.", "text"),
        ("inf", "text"),
    ],
)
def test_a_code_or_a_limit_never_becomes_a_number(save, cell, cause):
    lab = save("lab.csv", f"Trial 2025\nid;cab\na;41,5\n\nb;{cell}\nc;38\n")
    with refused_as("bad-lab-value", cause=cause, naming=["lab.csv, row 5", f"'{cell}'", "'cab'"]):
        lab_values(ll.read(SCANS, lab), "CAB")
    assert lab_values(ll.read(SCANS, lab, exclude=f"cab={cell}"), "cab").tolist() == [41.5, 38]


@pytest.mark.parametrize("values", [[85, 99, 92], [-120, -99, 40], [700, 999, 850]])
def test_nines_among_their_like_are_measurements(values):
    assert lab_values(ll.read(SCANS.assign(x=values)), "x").tolist() == values


def test_a_comma_that_could_be_either_is_not_guessed(save):
    with refused_as("bad-lab-value", cause="comma", naming=["'1,234'", "'x'", "1.234", "1234"]):
        lab_values(ll.read(SCANS, save("lab.tsv", "id\tx\na\t1,234\nb\t2,500\n")), "x")


def test_minus_one_is_a_code_only_among_positive_measurements():
    def values(*numbers):
        return lab_values(ll.Spectra(np.ones((6, 1)), [550], pd.DataFrame({"y": numbers})), "y").tolist()

    with refused_as("bad-lab-value", cause="missing-code"):
        values(2.1, 3.4, -1, 2.8, 4.0, 1.9)
    assert values(2.1, -0.4, -1, 2.8, 4.0, 1.9)[2] == values(1, 2, -1, 3, 4, 2)[2] == -1
