"""Values in two stated units never share a column, and a lab's repeats are averaged only when asked."""

import pandas as pd
import pytest

import leaflight as ll

SCANS = pd.DataFrame({"plot": [1, 2, 3, 4], "550": 0.1, "800": 0.4})
LAYOUTS = [
    "plot,trait,value ({unit})\n{0},N,2.5\n{1},N,3.5\n",
    "plot,trait,value,unit\n{0},N,2.5,{unit}\n{1},N,3.5,{unit}\n",
    "plot,N\n,{unit}\n{0},2.5\n{1},3.5\n",
]


@pytest.mark.parametrize("second", LAYOUTS)
@pytest.mark.parametrize("first", LAYOUTS)
def test_sheets_are_stacked_only_if_their_units_agree(save, first, second):
    early = save("early.csv", first.format(1, 2, unit="mg/g"))
    spectra = ll.read(SCANS, [early, save("late.csv", second.format(3, 4, unit="mg/g"))])
    assert (spectra.samples["N"].tolist(), spectra.units["N"]) == ([2.5, 3.5] * 2, "mg/g")
    with pytest.raises(ll.LeaflightError) as asked:
        ll.read(SCANS, [early, save("late.csv", second.format(3, 4, unit="%"))])
    assert asked.value.code == "units-conflict"


def test_tables_of_scans_and_columns_of_dates_must_agree_too(save):
    tables = [save(f"{id}.csv", f"id,N,550,800\n,{unit},,\n{id},2.5,.1,.4\n") for id, unit in ("a%", "bg")]
    dates = save("N.csv", "plot,2024-05-10,2024-05-24\n,mg/g,%\n1,25,2.5\n2,35,3.5\n")
    for source in (tables, dates):
        with pytest.raises(ll.LeaflightError) as asked:
            ll.read(source)
        assert asked.value.code == "units-conflict"
