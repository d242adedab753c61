import io

import pandas as pd
import pytest

import leaflight as ll

SCANS = """id,plot,NDVI,550,670,800
007,a,0.7,0.1,0.04,0.4
007,a,0.7,0.1,0.06,0.5
007,a,0.7,0.99,0.99,0.99
8,b,0.6,0.1,0.1,0.4
9,b,0.6,0.99,0.99,0.99
"""


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scans.csv").write_text(SCANS)
    return tmp_path / "scans.csv"


@pytest.mark.parametrize("extra", [[], ["--clean"]])
def test_a_row_per_sample_without_the_panel(cli, scans, extra):
    done = cli("indices", scans, "-i", "ndvi,WI", "--formula", "mine=R800/R550", *extra)
    table = pd.read_csv(io.StringIO(done.out), dtype={"id": str}, index_col="id")
    assert table.loc["007", ["plot", "NDVI_input", "n_scans"]].tolist() == ["a", 0.7, 2]
    assert table["NDVI"].tolist() == pytest.approx([0.8, 0.6, 0])
    assert table["mine"].tolist() == pytest.approx([4.5, 4, 1])
    assert table.loc["9", "excluded"] == "white panel"
    assert all(named in done.notices["index-bands"].text for named in ("WI", "900, 970 nm"))


@pytest.mark.parametrize(
    "flags, options",
    [([], {"average": True}), (["--no-average"], {}), (["--drop-bands", "550"], {"drop_bands": "550"})],
)
def test_python_does_the_same_under_the_same_names(cli, scans, flags, options):
    done = cli("indices", scans, "--index", "NDVI", "--formula", "mine=R800/R670", *flags)
    written = pd.read_csv(io.StringIO(done.out), dtype={"id": str}, index_col="id")
    table = ll.indices(ll.read(scans), index="NDVI", formula="mine=R800/R670", **options)
    assert list(table) == list(written) and len(table) == (3 if options else 5)
    assert table["mine"].tolist() == pytest.approx(written["mine"].tolist())
    assert table.attrs["left_out"] == {}


def test_a_bad_formula_writes_nothing(cli, scans, tmp_path):
    done = cli("indices", scans, "--formula", "x=R800/", "-o", tmp_path / "out.csv")
    assert (done.status, done.code) == (1, "bad-formula")
    assert not (tmp_path / "out.csv").exists()


def test_the_list_needs_no_spectra(cli):
    done = cli("indices", "--list")
    assert done.status == 0 and "(R754 - R709) / (R709 - R681)" in done.out


def test_a_skipped_file_is_a_caution_that_the_table_keeps(cli, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/good.csv").write_text("id,670,800\na,0.05,0.45\nb,0.08,0.40\n")
    (tmp_path / "scans/broken.asd").write_bytes(b"as8")
    result = cli("indices", tmp_path / "scans", "-i", "NDVI")
    assert result.err.startswith("Caution: ") and "broken.asd" in result.err
    assert result.out.splitlines()[0].endswith(",caution") and result.out.count("broken.asd") == 2
