import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll


@pytest.fixture
def folder(tmp_path):
    """Two plots with two scans each, in percent, a white panel, and a lab sheet."""
    nm = np.arange(400, 1001, 2)
    (tmp_path / "scans").mkdir()
    for name, height in (("A_001", 40), ("A_002", 42), ("B_003", 50), ("B_004", 52), ("white_005", None)):
        values = 5 + (height - 5) / (1 + np.exp((715 - nm) / 12)) if height else np.full(len(nm), 100)
        np.savetxt(tmp_path / "scans" / f"{name}.txt", np.c_[nm, values], "%.6f")
    (tmp_path / "lab.csv").write_text("plot,spad\nA,44\nB,72\n")
    return tmp_path


def test_a_row_per_scan_that_reads_back_with_its_replicates(cli, folder):
    result = cli("read", folder / "scans", "--traits", folder / "lab.csv", "-o", folder / "out.csv")
    table = pd.read_csv(folder / "out.csv")
    assert (result.status, result.out) == (0, "") and "percent" in result.notices["scale-judged"].text
    assert (table.columns[0], table.columns[-1], len(table)) == ("id", "1000", 5)
    assert table["1000"].tolist() == pytest.approx([0.4, 0.42, 0.5, 0.52, 1])
    assert ll.read(folder / "out.csv").scans["sample"].tolist() == ["A", "A", "B", "B", "white_005.txt"]


def test_clean_resample_and_derive(cli, folder):
    options = (
        "--clean",
        "--resample",
        "800,900",
        "--derive",
        "cab=spad_wheat(spad)",
        "-o",
        folder / "out.xlsx",
    )
    assert cli("read", folder / "scans", "--traits", folder / "lab.csv", *options).status == 0
    table = pd.read_excel(folder / "out.xlsx", index_col="id", engine="openpyxl")
    np.testing.assert_allclose(
        table.loc[["A", "B"], ["n_scans", "cab", "900"]], [[2, 39.6, 0.41], [2, 90, 0.51]], atol=1e-6
    )


def test_standard_output(cli, folder):
    assert (
        cli("read", folder / "scans", "--where", "id=A_*", "--resample", "900,1000")
        .out.splitlines()[2]
        .startswith("A_002.txt,scans,0.4")
    )


def test_an_input_is_never_replaced(cli, folder):
    for output in (folder / "scans/A_001.txt", folder / "lab.csv"):
        before = output.read_bytes()
        result = cli("read", folder / "scans", "--traits", folder / "lab.csv", "-o", output, "--overwrite")
        assert result.status == 1 and refused_as("output-unusable", cause="is-input").matches(result.error)
        assert output.read_bytes() == before
