"""The published studies, repeated on the project's samples."""

import tomllib
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

from leaflight._utils.notices import status
from leaflight._utils.options import python_call
from leaflight.app.reading import trait_columns
from leaflight.app.runs import Task
from leaflight.app.screens.model.fitted import show_model
from leaflight.app.sources import SPECTRA, Cleaning, Source
from leaflight.app.tasks import AGAIN, chosen_target, chosen_training, model_summary
from leaflight.app.widgets.fields import choice_field
from leaflight.app.widgets.forms import Form, spectra_forms
from leaflight.app.widgets.layout import box, card, quiet, title
from leaflight.app.widgets.live import watch
from leaflight.app.widgets.results import lacks_spectra, run_area, run_button, spectra_in_use, starter
from leaflight.app.workspace import Workspace
from leaflight.spectra.trait_label import from_heading
from leaflight.studies.recipe_files import recipe_text, study_names
from leaflight.workflows.options import TARGET, StudyOptions, TrainOptions


def show(workspace: Workspace) -> None:
    """Draw the tab."""
    if lacks_spectra(workspace, "study", "A study repeats a paper's methods on your spectra and lab values."):
        return
    project, recipes = workspace.project, {name: tomllib.loads(recipe_text(name)) for name in study_names()}
    if not project.section("study"):
        project.choose("study", name=_chosen(workspace), quick=True)
    train, form = Form(workspace, "train", TARGET, TrainOptions), Form(workspace, "study", StudyOptions)
    forms = [form, train, *spectra_forms(workspace)]
    start = starter(workspace, "study", "Repeating the study", _task)

    def offer(chosen: str) -> None:
        for name, recipe in recipes.items():
            with ui.element("button").classes("card tight option") as option:
                title(f"{name}: {recipe['title']}")
                quiet(recipe["paper"])
            option.props["aria-pressed"] = name == chosen
            option.on("click", partial(project.choose, "study", name=name))

    def when_empty() -> None:
        watch(lambda: _chosen(workspace), offer)

    with box("sides"):
        with card("Repeat a paper"):
            names = {name: name for name in recipes}
            choice_field(
                "Study",
                lambda: names,
                partial(_chosen, workspace),
                lambda name: project.choose("study", name=name),
            )
            watch(partial(_chosen, workspace), lambda name: quiet(recipes[name]["title"] + "."))
            train.field("target", partial(trait_columns, workspace), hint=False)
            train.field("group", hint=False)
            form.field("quick")
            spectra_in_use(workspace)
            run_button(workspace, "study", "Run the study", start)
            quiet("The report has the paper's tables and figures, for your samples.")
            form.more(without=["quick"])
            train.more("The trait and its samples", without=["target", "group"])
        run_area(workspace, "study", partial(show_model, workspace), when_empty, forms)


def _chosen(workspace: Workspace) -> str:
    name, names = workspace.project.get("study", "name"), study_names()
    return name if name in names else names[0]


def _task(workspace: Workspace) -> Task:
    name, target, training = (
        _chosen(workspace),
        chosen_target(workspace),
        chosen_training(workspace),
    )
    source, cleaning = Source.of(workspace, "read", target, training.trait), Cleaning.of(workspace)
    options = training.keywords() | workspace.options("study", StudyOptions).keywords()

    def work(folder: Path) -> dict[str, Any]:
        from leaflight.workflows.study import study

        done = study(name, source.read(), target, **options, **cleaning.settings())
        status("Writing the report.")
        done.write(folder)
        return model_summary(done.model, source)

    call = python_call("study", name, SPECTRA, target, **options, **cleaning.python())
    flags = {"target": target} | options | cleaning.options | source.options | {"output": AGAIN}
    python = [source.python(), f"done = {call}", f"done.write({AGAIN!r}, overwrite=True)"]
    return Task(
        "study",
        f"{name} on {training.label or from_heading(target).name}",
        [name, *source.paths],
        flags,
        python,
        work,
    )
