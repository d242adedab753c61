import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from support.messages import refused_as

from leaflight._utils.errors import LeaflightError
from leaflight._utils.outputs import (
    check_output,
    claiming_outputs,
    safe_name,
    whole_file,
    whole_files,
    whole_folder,
)
from leaflight._utils.outputs.manifest import MANIFEST

FIT = ["model.leaflight", "report.html", "scores.csv", "predictions.csv", "figures/agreement.svg"]


def put(folder, names, text="old"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def run_to(folder, names, text="new", inputs=(), overwrite=True):
    with whole_folder(folder, inputs, overwrite=overwrite) as staging:
        put(staging, names, text)


def content(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize(
    "writer", [whole_file, partial(whole_files, overwrite=False), partial(whole_folder, overwrite=False)]
)
def test_an_interrupt_leaves_nothing(tmp_path, writer):
    with pytest.raises(KeyboardInterrupt), writer(tmp_path / "new" / "out") as staged:
        (staged / "a" if staged.is_dir() else staged).write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_an_output_is_replaced_only_on_request_and_an_input_never(tmp_path):
    put(tmp_path, ["a.csv"], "mine")
    with refused_as("output-exists", option="overwrite", naming="overwrite=True"):
        check_output(tmp_path / "a.csv")
    with refused_as("output-unusable", cause="is-input"):
        check_output(tmp_path / "a.csv", True, [tmp_path / "." / "a.csv"])
    with refused_as("output-unusable", cause="is-input"):
        run_to(tmp_path, ["a.csv"], inputs=[tmp_path / "a.csv"])
    assert content(tmp_path) == {"a.csv": "mine"}


def test_overwriting_removes_what_the_earlier_run_wrote_and_nothing_else(tmp_path):
    out = tmp_path / "out"
    run_to(out, [*FIT, "lai/model.leaflight", "assignments.csv"], "old")
    put(out, ["notes.txt", "figures/mine.png", "selection.csv"], "mine")
    run_to(out, ["summary.csv", "cab/model.leaflight"], inputs=[out / "assignments.csv"])
    mine = dict.fromkeys(["notes.txt", "figures/mine.png", "selection.csv"], "mine")
    assert content(out) == mine | {
        "summary.csv": "new",
        "cab/model.leaflight": "new",
        "assignments.csv": "old",
    }
    assert not (out / "lai").exists() and os.listdir(tmp_path) == ["out"]


def test_a_drive_that_numbers_every_file_0_tells_inputs_from_outputs(tmp_path, monkeypatch):
    put(tmp_path, ["in.csv", "out.csv"])
    stat = Path.stat

    def as_on_webdav(path, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result([mode, 0, *rest])

    monkeypatch.setattr(Path, "stat", as_on_webdav)
    run_to(tmp_path, ["out.csv"], inputs=[tmp_path / "in.csv"])
    with pytest.raises(LeaflightError) as refusal:
        check_output(tmp_path / "in.csv", True, [tmp_path / ".." / tmp_path.name / "in.csv"])
    assert refusal.value.code == "output-unusable" and content(tmp_path) == {
        "in.csv": "old",
        "out.csv": "new",
    }


def test_a_folder_of_the_users_own_files_loses_none(tmp_path):
    mine = ["scores.csv", "summary.csv", "pairs.csv", "contents.csv", "quality.csv", "model.leaflight"]
    put(tmp_path, mine, "mine")
    run_to(tmp_path, ["means.csv"])
    assert content(tmp_path) == dict.fromkeys(mine, "mine") | {"means.csv": "new"}


def test_a_manifest_is_not_believed_about_files_outside_its_folder(tmp_path):
    put(tmp_path, ["mine.txt"])
    put(tmp_path, [f"out/{MANIFEST}"], json.dumps(["../mine.txt", str(tmp_path / "mine.txt")]))
    run_to(tmp_path / "out", ["a"])
    assert (tmp_path / "mine.txt").exists()


@pytest.mark.parametrize("name", FIT)
def test_an_open_file_leaves_the_old_set_whole(tmp_path, monkeypatch, name):
    run_to(tmp_path, FIT, "old")
    before, replace = (content(tmp_path), (tmp_path / MANIFEST).read_text()), os.replace

    def as_on_windows(source, target):
        if tmp_path / name in (Path(source), Path(target)):
            raise PermissionError(13, "The file is being used by another process", str(source))
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with refused_as("output-open", naming=str(tmp_path / name)):
        run_to(tmp_path, [*FIT[:3], "more/a.csv"])
    assert (content(tmp_path), (tmp_path / MANIFEST).read_text()) == before


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_runs_to_one_folder_one_is_refused(tmp_path, overwrite):
    with ThreadPoolExecutor(1) as other, claiming_outputs():
        check_output(tmp_path / "out", overwrite, folder=True)
        assert other.submit(run_to, tmp_path / "out", ["b"]).exception().code == "output-busy"
        other.submit(run_to, tmp_path / "elsewhere", ["b"]).result()
        run_to(tmp_path / "out", ["a"], overwrite=overwrite)
    assert content(tmp_path) == {"out/a": "new", "elsewhere/b": "new"}


@pytest.mark.parametrize("exists", [False, True])
def test_what_a_killed_run_left_is_cleared_and_a_live_runs_work_is_not(tmp_path, exists):
    if exists:
        (tmp_path / "out").mkdir()
    code = (
        "from leaflight._utils.outputs import whole_folder\n"
        "with whole_folder('out', overwrite=False) as s: (s / 'a').write_text('half'); print(); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-u", "-c", code], cwd=tmp_path, **pipes) as other:
        other.stdout.readline()
        run_to(tmp_path / "second", ["b"])
        assert sorted(filter(None, content(tmp_path).values()))[-2:] == ["half", "new"]
        with pytest.raises(LeaflightError) as refusal:
            run_to(tmp_path / "out", ["b"])
        assert refusal.value.code == "output-busy"
        other.kill()
    run_to(tmp_path / "out", ["b"], overwrite=False)
    assert sorted(os.listdir(tmp_path)) == ["out", "second"] and content(tmp_path / "out") == {"b": "new"}


@pytest.mark.skipif(os.name == "nt", reason="a limit on the size of files stands in for the full disk")
def test_a_full_disk_gives_a_message_and_keeps_the_old_table(tmp_path):
    code = """
import resource, numpy as np, pandas as pd
from leaflight.io.writing import write_table
import xlsxwriter, filelock, pyarrow.parquet
for size, rows in (3000, 2), (3000, 400):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    for name in "a.xlsx", "a.csv", "a.parquet":
        try:
            write_table(pd.DataFrame(np.random.rand(rows, 200)), name)
        except OSError as error:
            print(error.filename, error.errno)
"""
    put(tmp_path, ["a.xlsx", "a.csv", "a.parquet"])
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout.splitlines() == [f"a.{kind} {errno.EFBIG}" for kind in ("xlsx", "csv", "parquet")] * 2
    assert content(tmp_path) == dict.fromkeys(["a.xlsx", "a.csv", "a.parquet"], "old")


@pytest.mark.parametrize("folder", [False, True])
def test_an_output_below_a_file_is_refused_before_any_work(tmp_path, folder):
    put(tmp_path, ["a.csv"])
    with refused_as("output-unusable", cause="below-a-file"):
        check_output(tmp_path / "a.csv/b/out", folder=folder)
    assert check_output(tmp_path / "a.csv", overwrite=True) == tmp_path / "a.csv"


def test_a_folder_that_looks_empty_in_finder_is_empty(tmp_path):
    put(tmp_path, [".DS_Store"])
    run_to(tmp_path, ["a"], overwrite=False)
    assert content(tmp_path) == {".DS_Store": "old", "a": "new"}


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    run_to("~/out", ["a"])
    assert content(tmp_path) == {"out/a": "new"}


def test_a_folder_is_never_named_after_a_windows_device():
    names = {"Con": "Con_", "nul.": "nul_", "com1": "com1_", "conc": "conc", "N/P": "N_P"}
    assert {text: safe_name(text) for text in names} == names
