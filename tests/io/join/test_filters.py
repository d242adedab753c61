import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io.join.filters import matches

TABLE = pd.DataFrame(
    {
        "id": ["007", "b", "c"],
        "site": ["Bern", "a,b", "Sion"],
        "date": ["2024-05-14", "2025-04-03", None],
        "lai": [1, 2.5, None],
        "550": 0.1,
        "800": 0.4,
    }
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("year=2025", [1]),
        ("Site = bern, SION", [0, 2]),
        ("site!=Bern,Sion", [1]),
        ("site=a,b", [1]),
        ("site=s*", [2]),
        ("lai>2", [1]),
        ("lai<=2.5", [0, 1]),
        ("lai=1.0", [0]),
        ("lai=", [2]),
        ("id==7", [0]),
        ("date=14.5.2024", [0]),
        ("date=03/04/2025", [1]),
        ("date>=2025-01-01", [1]),
    ],
)
def test_conditions(condition, rows):
    assert np.flatnonzero(matches(ll.read(TABLE), condition)).tolist() == rows


def test_where_and_exclude_combine_and_say_what_they_did(heard):
    spectra = ll.read(TABLE, where="lai>0", exclude=["site=Bern", "site=Sino"])
    assert list(spectra.samples.index) == ["b"]
    assert "'Sion'" in heard("selected", spectra.notes)[1].text


@pytest.mark.parametrize(
    ("condition", "refusal"),
    [
        ("site", refused_as("bad-condition")),
        ("stie=a", refused_as("unknown-name", nearest="site")),
        ("site=Berm", refused_as("nothing-selected", naming="'Bern'")),
        ("site>2", refused_as("not-a-number", naming="'Bern'")),
    ],
)
def test_mistakes(condition, refusal):
    with refusal:
        ll.read(TABLE, where=condition)
