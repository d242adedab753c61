"""Whatever a user has done, a run equals its command, and a fresh project's with what the screens show."""

import random
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from nicegui import Client, ui
from support.arguments import arguments_of

import leaflight as ll
from leaflight.app import correction_sheets
from leaflight.app.choosing import add_files, add_spectra, remove_file
from leaflight.app.corrections import correct
from leaflight.app.jobs import stop_every_job
from leaflight.app.project import Project
from leaflight.app.reading import image_section, read_choices, reading_choices, shown_image
from leaflight.app.screens.explore import indices
from leaflight.app.screens.map.scene import scene_job
from leaflight.app.screens.map.tasks import map_task
from leaflight.app.tasks import fit_task, predict_task
from leaflight.app.widgets import files
from leaflight.app.widgets.forms import Form
from leaflight.app.workspace import Workspace
from leaflight.spectra.options import CleanOptions, ReadOptions
from leaflight.workflows.options import IndexOptions, MethodOptions, TrainOptions

DAYS = ["2025-05-01", "2025-05-15", "2025-06-01"]
# A command's task, the screen and tab that start it, and its file in the app and when it is repeated.
RUNS = {
    "indices": (indices._task, "explore", "Indices", "indices.csv", "again.csv"),
    "predict": (predict_task, "model", "Predict", "predictions.csv", "again.csv"),
    "fit": (fit_task, "model", "Fit", "predictions.csv", "again/predictions.csv"),
    "map": (map_task, "map", "Map", "map.tif", "again.tif"),
}
CHANGES = [
    ("read", "where", [["plot!=P03"], None]),
    ("read", "on", [["plot", "date"], None]),
    ("read", "plot", ["none", None]),
    ("clean", "drop_bands", ["400-450", None]),
    ("predict", "exclude", [["plot=P05"], None]),
    ("train", "folds", ["3", "4", "1"]),
    ("train", "unit", ["mg", None]),
    ("indices", "formula", [["mine=R750/R700"], None]),
    ("image", "wavelengths", ["475,560,842,717,668", "480,550,670,720,800", None]),
]


class Someone:
    """Acts through the same functions as the screens, and remembers which scans they set aside."""

    def __init__(self, workspace, seed, days, images):
        self.workspace, self.random, self.days, self.images = workspace, random.Random(seed), days, images
        self.aside = set()

    def add(self):
        day = self.random.choice(DAYS)
        add_spectra(self.workspace, [self.days / day])
        add_files(self.workspace, "read", "traits", [self.days / f"{day}.csv"])

    def remove(self):
        paths = self.workspace.paths("read")
        remove_file(self.workspace, "read", "paths", self.random.choice(paths))
        if len(paths) == 1:
            self.add()

    def swap_image(self):
        for path in self.workspace.paths("image"):
            remove_file(self.workspace, "image", "paths", path)
        add_files(self.workspace, "image", "paths", [self.random.choice(self.images)])

    def set_aside(self):
        reading = read_choices(reading_choices(self.workspace, "read"))
        row = self.random.randrange(0, len(reading.scans), 2)  # so that each plot keeps a scan
        file = reading.scans.scans["file"].iloc[row]
        correct(self.workspace.project, reading, [row], kept=file in self.aside)
        self.aside ^= {file}

    def change(self):
        section, name, values = self.random.choice(CHANGES)
        section = image_section(self.workspace) if section == "image" else section
        groups = ReadOptions, CleanOptions, TrainOptions, MethodOptions, IndexOptions
        Form(self.workspace, section, *groups).save(name, self.random.choice(values))

    def restart(self):
        stop_every_job()
        self.workspace = Workspace(Project(self.workspace.project.folder))


def attempt(workspace, command):
    workspace.start(command, "Working", RUNS[command][0])
    (job := workspace.jobs[command]).wait(120)
    return job


def content(file):
    if file.suffix == ".csv":
        return pd.read_csv(file)
    with rasterio.open(file) as image:
        return pd.DataFrame(image.read(1))


def on_the_screens(workspace, command, monkeypatch):
    """Draw the screens with every fold closed, and give the choices that have a field or a line."""
    project, places = workspace.project, set()

    def note(owner, name, place):
        drawn = getattr(owner, name)
        patch.setattr(
            owner, name, lambda *given, **more: places.update(place(*given)) or drawn(*given, **more)
        )

    _, screen, tab, *_ = RUNS[command]
    project.choose("tabs", **{screen: tab})
    if command == "map":
        scene_job(workspace).wait(120)
    with monkeypatch.context() as patch:
        note(Form, "field", lambda form, name, *_: [(form.section, name)])
        note(Form, "_list", lambda form, given: [(form.section, name) for name in given])
        note(files, "_file_row", lambda _, section, name, *__: [(section, name)])
        patch.setattr(workspace, "_runs", [])  # only the forms are wanted
        with (client := Client(ui.page("/"))):
            for name in dict.fromkeys(["data", "lab", screen]):
                import_module(f"leaflight.app.screens.{name}").show(workspace)
        client.delete()
    shown = {}
    for section, name in places | {("predict", "model"), ("map", "kind")}:
        shown.setdefault(section, {})[name] = project.get(section, name)
    shown.setdefault("image", {})["paths"] = shown_image(workspace)
    shown["read"].pop("assignments", None)
    return shown, correction_sheets.present_rows(project)


@pytest.fixture(scope="module")
def model_file(days, tmp_path_factory):
    spectra = ll.read([days / day for day in DAYS[:2]], [days / f"{day}.csv" for day in DAYS[:2]])
    file = tmp_path_factory.mktemp("model") / "cab.leaflight"
    ll.fit(spectra, "cab", method="ridge", level="leaf", folds=2).save(file)
    return file


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_actions_runs_what_is_shown(seed, tmp_path, days, image, model_file, cli, monkeypatch):
    crop = [0.03, 0.08, 0.04, 0.2]
    images = [
        image(np.tile(np.float32([*crop, nir]), (8, 8, 1)), f"{nir}.tif", [475, 560, 668, 717, 842])
        for nir in (0.4, 0.5)
    ]
    monkeypatch.chdir(tmp_path)
    user = Someone(Workspace(Project(tmp_path / "project")), seed, days, images)
    project = user.workspace.project
    project.choose("train", target="cab", method="ridge")
    project.choose("predict", model=project.relative(model_file))
    project.choose("indices", index=["NDVI"])
    project.choose("map", index=["NDVI"])
    for action in user.add, user.add, user.swap_image:
        action()
    actions = [
        user.add,
        user.remove,
        user.swap_image,
        user.restart,
        *[user.set_aside] * 2,
        *[user.change] * 4,
    ]
    commands = [*user.random.choices(["indices", "indices", "predict", "map"], k=6), *["fit"] * (seed == 0)]
    for turn, command in enumerate(commands):
        for action in user.random.choices(actions, k=5):
            action()
        workspace, (*_, written, repeated) = user.workspace, RUNS[command]
        shown, corrections = on_the_screens(workspace, command, monkeypatch)
        job = attempt(workspace, command)
        if job.result:
            ours = content(job.result.folder / written)
            assert cli(*arguments_of(job.result.command_line())).status == 0
            pd.testing.assert_frame_equal(content(workspace.project.folder / repeated), ours)
            assert workspace.changes_since(job.result) == ([], [])
        if command == "indices":
            assert_own_lab_values_and_scans(ours, job, user)

        fresh = Project(tmp_path / f"fresh-{turn}")
        for _ in range(2):  # a thing first, and then its settings
            for section, values in shown.items():
                fresh.choose(section, **values)
        correction_sheets.save_rows(fresh, corrections)
        again = attempt(Workspace(fresh), command)
        assert str(again.error) == str(job.error)
        if job.result:
            pd.testing.assert_frame_equal(content(again.result.folder / written), ours)
        else:
            assert (job.error.option, shown["train"]["folds"]) == ("folds", "1")
        monkeypatch.chdir(workspace.project.folder)


def assert_own_lab_values_and_scans(table, job, user):
    """Each sample has the lab value of its plot and day, and lacks just the scans that the user set aside."""
    assert job.error is None
    for sample in table.itertuples():
        lab = pd.read_csv(user.days / f"{sample.date}.csv", index_col="plot")["cab"]
        aside = sum(f"{sample.date}/{sample.plot}_" in Path(file).as_posix() for file in user.aside)
        assert (sample.cab, sample.n_scans) == (lab[sample.plot], 2 - aside)
