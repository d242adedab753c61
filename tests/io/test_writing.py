import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll
from leaflight.io.writing import write_table

NAMES = ["=SUM(A1)", "+N", "-x", "@a", "'=b", "<script>1</script>", 'a,"b"', "007", "-5", "小麦"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet"])
def test_what_is_written_reads_back_and_still_joins(tmp_path, suffix):
    values = np.random.default_rng(0).uniform(0.1, 0.5, (len(NAMES), 3))
    values[2, 1] = np.nan
    samples = pd.DataFrame(
        {"=note": NAMES, "n": range(10), "ok": True, "time": pd.Timestamp("2025-05-14 10:30")}, NAMES
    )
    path = tmp_path / f"out{suffix}"
    write_table(ll.Spectra(values, [550, 670.25, 800], samples).to_frame(samples=True), path)
    back = ll.read(path, pd.DataFrame({"id": NAMES[::-1], "cab": range(9, -1, -1)}))
    np.testing.assert_allclose(back.values, values, rtol=1e-15)
    assert back.samples[list(samples)].to_dict() == samples.to_dict()
    assert back.samples["cab"].tolist() == list(range(10))


def test_formulas_stay_text(tmp_path):
    frame = pd.DataFrame({"=h": NAMES, "x": -1.5})
    write_table(frame, tmp_path / "a.csv")
    write_table(frame, tmp_path / "a.xlsx")
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert [row[0] for row in rows] == ["'=h", *("'" + name for name in NAMES[:5]), *NAMES[5:]]
    assert rows[1][1] == "-1.5"
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in ["=h", *NAMES]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.floats(), st.text('ab ,"\n;é').map("x{}".format), st.integers(-(2**62), 2**62)),
        min_size=1,
    )
)
def test_pandas_reads_every_value_exactly(tmp_path, monkeypatch, rows):
    monkeypatch.setattr("leaflight.io.writing._CELLS_AT_ONCE", 4)
    frame = pd.DataFrame(rows, columns=["x", "text", "n"])
    write_table(frame, tmp_path / "a.csv")
    back = pd.read_csv(tmp_path / "a.csv", converters={"x": lambda text: float(text or "nan")})
    pd.testing.assert_frame_equal(back, frame, check_exact=True)


def test_standard_output_and_a_table_without_rows(capsys):
    write_table(pd.DataFrame({"x": [0.5, None]}, pd.Index(["a", "b"], name="id")), None)
    write_table(pd.DataFrame({"x": [], "y": pd.Series([], dtype=object)}), None)
    assert capsys.readouterr().out == "id,x\na,0.5\nb,\nx,y\n"


def test_a_refusal_leaves_the_old_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("old")
    with refused_as("too-large"):
        write_table(pd.DataFrame(np.zeros((1, 17_000))), tmp_path / "a.xlsx")
    with refused_as("format-unsupported", naming=".csv"):
        write_table(pd.DataFrame({"x": [1]}), tmp_path / "a.xls")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.xlsx", "old")]
