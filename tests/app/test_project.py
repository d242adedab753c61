"""A project's files: what is stored opens again, anywhere and in every later release."""

import json
import shutil
import threading
import time
from pathlib import Path

import pytest
from support.arguments import arguments_of
from support.messages import refused_as

from leaflight._utils.notices import progress
from leaflight.app.choosing import use_plots_as_spectra
from leaflight.app.correction_sheets import present_rows
from leaflight.app.jobs import Job, stop_every_job
from leaflight.app.project import PROJECT_FILE, Project
from leaflight.app.runs import Task, carry_out, saved_runs
from leaflight.app.tasks import fit_task
from leaflight.app.widgets.forms import Form
from leaflight.app.widgets.picker import first_folder
from leaflight.app.workspace import Workspace
from leaflight.spectra.options import ReadOptions


def task(work):
    return Task("fit", "A model", ["scans"], {}, [], work)


def test_a_project_of_format_1_opens_with_its_choices_and_runs(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/project-1", tmp_path / "copy")
    monkeypatch.chdir(tmp_path)
    workspace = Workspace(Project("copy"))
    (run,) = workspace.runs()
    assert run.name == "1. Model of chlorophyll" and run.summary["grade"] == "good"
    assert run.command_line() == (
        "leaflight fit inputs/001/scans.csv --target cab --group plot --label chlorophyll --method plsr "
        "--level leaf --traits inputs/001/lab.csv --on plot --on date --output again --overwrite"
    )
    assert run.script().endswith("ll.write_report(model, 'again', overwrite=True)")
    again = fit_task(workspace)
    assert (again.arguments, json.loads(json.dumps(again.options))) == (run.arguments, run.options)


def test_a_choice_in_a_project_of_format_1_makes_it_format_2_with_its_date_among_the_roles(tmp_path):
    choices = {"read": {"paths": ["scans"]}, "train": {"target": "n", "date": "stage", "unit": "%"}}
    (tmp_path / PROJECT_FILE).write_text(json.dumps({"format": 1, "choices": choices}))
    Project(tmp_path).choose("train", target="lai")
    (project := Project(tmp_path)).choose("train", target="n")
    assert json.loads(project.file.read_text("utf-8"))["format"] == 2
    assert project.choices == {
        "read": {"paths": ["scans"], "date": "stage"},
        "train": {"target": "n", "unit": "%"},
    }


def test_a_project_of_format_2_opens_with_its_run_its_correction_and_what_was_put_away(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/project-2", tmp_path / "copy")
    monkeypatch.chdir(tmp_path)
    workspace = Workspace(project := Project("copy"))
    (run,) = workspace.runs()
    assert run.description == "1. Model of chlorophyll · PLSR, R² 0.98 · scans.csv with lab.csv"
    command = " ".join(arguments_of(run.command_line()))
    assert command.endswith("--on plot,date --plot plot --output again --overwrite")
    assert workspace.changes_since(run) == ([], []) and run.notices[0].weight == "record"
    assert [row["id"] for row in present_rows(project)] == ["simulated2"]
    project.choose("train", target="spad")
    assert project.section("train") == {"target": "spad", "method": "plsr", "unit": "SPAD units"}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"format": 3, "choices": {}}', "project-newer"),
        ('{"format": 1, "choi', "project-damaged"),
        ('{"format": 1, "choices": {"read": 3}}', "project-damaged"),
        ("[]", "project-damaged"),
        ("", "project-damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_never_overwritten(tmp_path, cli, text, code):
    opened_before = Project(tmp_path)
    (tmp_path / PROJECT_FILE).write_text(text)
    with refused_as(code):
        opened_before.choose("train", target="cab")
    result = cli("app", tmp_path, "--no-browser")
    assert (result.status, result.code) == (1, code)
    assert (tmp_path / PROJECT_FILE).read_text() == text


def test_two_apps_keep_each_others_choices_and_what_they_do_not_know(tmp_path):
    (tmp_path / PROJECT_FILE).write_text('{"format": 1, "note": "mine", "choices": {"other": {"a": 0}}}')
    first, second = Project(tmp_path), Project(tmp_path)
    first.choose("train", target="叶绿素", group="plot")
    second.choose("train", group=None, folds=5)
    stored = json.loads((tmp_path / PROJECT_FILE).read_text("utf-8"))
    assert stored["choices"] == {"other": {"a": 0}, "train": {"target": "叶绿素", "folds": 5}}
    assert stored["note"] == "mine"


def test_paths_are_relative_and_follow_a_folder_that_moved(tmp_path):
    project = Project(tmp_path / "project")
    names = ["scans.csv", "lab.csv"]
    scans, lab = (project.relative(tmp_path / "old" / name) for name in names)
    assert (scans, project.relative(project.folder / "-a.csv")) == ("../old/scans.csv", "./-a.csv")
    project.choose("read", paths=[scans], traits=[lab], on=["plot"])
    (tmp_path / "new").mkdir()
    for name in names:
        (tmp_path / "new" / name).touch()
    project.relocate(scans, "../new/scans.csv")
    assert project.section("read") == {
        "paths": ["../new/scans.csv"],
        "traits": ["../new/lab.csv"],
        "on": ["plot"],
    }


@pytest.mark.parametrize("along", [False, True], ids=["project alone", "with its inputs"])
def test_a_project_that_moves_keeps_its_inputs_and_can_repeat_its_runs(tmp_path, along):
    project = Project(tmp_path / "home/project")
    (tmp_path / "home/field.tif").touch()
    path = project.relative(tmp_path / "home/field.tif")
    project.choose("image", paths=[path], sensor="altum")
    carry_out(
        Task("map", "A map", [path], {}, [f"ll.map({path!r})"], lambda _: {"image": [path]}), project, []
    )
    if along:
        shutil.copytree(tmp_path / "home", tmp_path / "a/b")
    else:
        shutil.copytree(project.folder, tmp_path / "a/b/project")
    Project(tmp_path / "a/b/project")
    copy = Project(tmp_path / "a/b/project")
    now = "../field.tif" if along else "../../../home/field.tif"
    assert copy.section("image") == {"paths": [now], "sensor": "altum"}
    (run,) = saved_runs(copy)
    assert (run.arguments, run.python, run.summary) == ([now], [f"ll.map({now!r})"], {"image": [now]})


def test_a_corrected_scale_reaches_only_spectra_that_come_from_the_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workspace = Workspace(project := Project(tmp_path))
    project.choose("image", paths=["field.tif"], plots=["places.gpkg"])
    project.choose("read", paths=["scans.csv"])
    form = Form(workspace, "image", ReadOptions)
    form.save("scale", "percent")
    assert project.section("read") == {"paths": ["scans.csv"]}
    use_plots_as_spectra(workspace)
    form.save("scale", "10000")
    form.save("wavelengths", "bands.csv")
    form.save("plots", ["trial.gpkg"])
    assert project.section("read") == project.section("image") | {"plots": ["places.gpkg"]}
    assert (project.get("read", "scale"), project.get("read", "wavelengths")) == ("10000", "bands.csv")


def test_runs_lie_side_by_side_and_a_cancelled_one_leaves_nothing(tmp_path):
    project, started = Project(tmp_path), threading.Event()

    def endless(folder):
        (folder / "half.csv").touch()
        for _ in progress(range(10**9), "Counting"):
            started.set()

    for text in ("first", "second"):
        carry_out(task(lambda folder, text=text: {"size": (folder / "a.txt").write_text(text)}), project, [])
    job = Job("Counting", lambda job: carry_out(task(endless), project, job.notices))
    assert started.wait(60)
    job.cancel()
    job.wait(60)
    assert job.cancelled and not job.running
    assert [[file.read_text() for file in run.files()] for run in saved_runs(project)] == [
        ["second"],
        ["first"],
    ]
    assert len(list((tmp_path / "results").iterdir())) == 2


def test_files_are_first_looked_for_beside_a_project_that_holds_none(tmp_path, monkeypatch):
    Project(tmp_path / "mine").choose("train", target="cab")
    monkeypatch.chdir(tmp_path / "mine")
    assert first_folder() == tmp_path
    (tmp_path / "mine/scans").mkdir()
    assert first_folder() == tmp_path / "mine"


def test_quitting_waits_for_a_job_that_no_project_holds():
    ended = []
    Job("Drawing", lambda job: (time.sleep(0.3), ended.append(True)))
    stop_every_job()
    assert ended
