import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import leaflight as ll

HOSTILE = ["<script>alert(1)</script>", "=SUM(A1)", "$\\frac{$ 小麦"]


@pytest.fixture
def leaves(tmp_path, monkeypatch):
    """Simulated leaves as spectra.csv and lab.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    lab = pd.DataFrame({"cab": rng.uniform(10, 70, 30), "cw": rng.uniform(0.005, 0.02, 30)})
    spectra = ll.simulate(lab, "leaf", bands=np.arange(400, 2401, 20))
    ids = pd.Index([*HOSTILE, *(f"{k:03}" for k in range(27))], name="id")
    noise = rng.normal(0, 0.001, spectra.values.shape)
    (spectra.to_frame() + noise).set_axis(ids).to_csv("spectra.csv")
    lab.loc[0, "cab"] += 60
    lab.assign(kind=HOSTILE * 10).set_axis(ids).to_csv("lab.csv")
    return ["spectra.csv", "--traits", "lab.csv", "--level", "leaf", "--method", "plsr"]


def test_the_whole_job_keeps_users_text_as_text(cli, leaves, tmp_path):
    earlier = ["--target", "CAB", "--group", "kind", "--exclude", "id=020,021,022,023,024,025,026"]
    assert cli("fit", *leaves, *earlier, "-o", "out").status == 0
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and 'src="http' not in page
    assert pd.read_csv("out/scores.csv")["method"].tolist() == ["plsr", "best index"]
    assert {"agreement.png", "agreement.svg"} <= {file.name for file in (tmp_path / "out/figures").iterdir()}

    scored = cli("predict", "out/model.leaflight", "spectra.csv", "--traits", "lab.csv", "-o", "new.csv")
    table, figures = pd.read_csv("new.csv", dtype={"id": str}), pd.read_csv("new_scores.csv")
    assert list(table)[:5] == ["id", "cab", "cab_low", "cab_high", "in_domain"] and table["id"][10] == "007"
    assert not table["id"].str.startswith("=").any() and "RMSE" in scored.out
    errors = (table["cab"] - table["cab_measured"])[~table["in_training"]]
    assert len(errors) == 7 and figures["bias"][0] == pytest.approx(errors.mean(), abs=1e-4)
    intercept, *weights = pd.read_csv("out/coefficients.csv")["coefficient"]
    by_hand = intercept + pd.read_csv("spectra.csv", index_col=0).to_numpy() @ weights
    assert by_hand == pytest.approx(table["cab"].to_numpy(), rel=1e-4)

    one_name = cli("predict", "out", *leaves[:3], "-o", "a.csv", "--scores", "a.csv")
    assert (one_name.code, one_name.error.option) == ("output-unusable", "scores")
    assert cli("update", "out/model.leaflight", *leaves[:3], "-o", "out", "--overwrite").status == 1
    assert cli("update", "out/model.leaflight", *leaves[:3], "-o", "later").status == 0
    assert pd.read_csv("later/scores.csv")["method"].tolist() == ["plsr, updated", "before the update"]


def test_corrected_assignments_can_be_handed_back_in_place(cli, leaves, tmp_path):
    cli("fit", *leaves, "--target", "cab", "-o", "out")
    table = pd.read_csv("out/assignments.csv", dtype=str)
    table.loc[0, "kept"] = "no"
    table.to_csv("out/assignments.csv", index=False)
    again = [*leaves, "--target", "cab", "--assignments", "out/assignments.csv", "-o", "out"]
    refused = cli("fit", *again)
    assert refused.code == "output-exists" and "--overwrite" in refused.err
    assert cli("fit", *again, "--overwrite").status == 0
    assert pd.read_csv("out/assignments.csv", dtype=str).equals(table)
    assert pd.read_csv("out/scores.csv")["n"][0] == 29


def test_several_targets_share_one_summary(cli, leaves, tmp_path):
    assert cli("fit", *leaves, "--target", "cab,cw", "-o", "out").status == 0
    assert pd.read_csv("out/summary.csv")["target"].tolist() == ["cab", "cw"]
    assert ll.load("out/cw/model.leaflight").target == "cw"


def test_a_mistake_gives_a_message_and_no_output(cli, leaves, tmp_path):
    result = cli("fit", *leaves, "--target", "cba", "-o", "out")
    assert (result.status, result.code, result.error.fields["nearest"]) == (1, "unknown-name", "cab")
    assert str(result.error) in result.err and not (tmp_path / "out").exists()


def test_real_files_go_from_fit_to_predict(cli, data, tmp_path):
    tables = data / "tables"
    barrow = [tables / "barrow2013_spectra_percent.csv", "--traits", tables / "barrow_pigments.csv"]
    assert cli("fit", *barrow, "--target", "Chl_ab_area_L", "-o", tmp_path / "a").status == 0
    angers = [data / "leaf/angers.csv.gz", "--target", "cab_ug_cm2", "--group", "species"]
    assert cli("fit", *angers, "-o", tmp_path / "b").status == 0
    cli("predict", tmp_path / "b/model.leaflight", data / "instruments/svc", "-o", tmp_path / "svc.csv")
    table = pd.read_csv(tmp_path / "svc.csv", index_col="id")
    assert len(table) == 10 and not table.loc[["gr071918_0000.sig"], "in_domain"].any()
    assert 10 < table.loc["BNL13001_000.sig", "cab_ug_cm2"] < 80


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numpy pandas scipy"), (["predict", "m", "spectra.csv"], "sklearn jax numba matplotlib")],
)
def test_commands_import_only_what_they_need(leaves, arguments, unwanted):
    ll.fit(ll.read("spectra.csv", traits="lab.csv"), "cab").save("m")
    line = [sys.executable, "-X", "importtime", "-m", "leaflight", *arguments]
    log = subprocess.run(line, capture_output=True, errors="replace", check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in imported and not imported & set(unwanted.split())


def test_a_name_that_the_console_cannot_show_is_no_failure(leaves):
    pd.read_csv("lab.csv", dtype={"id": str}).rename(columns={"cab": "叶绿素"}).to_csv("lab.csv", index=False)
    line = [sys.executable, "-m", "leaflight", "fit", *leaves, "--target", "叶绿素", "-o", "out"]
    result = subprocess.run(line, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert result.returncode == 0 and b"These spectra" in result.stdout
