"""The Model screen: fit a model, apply it, update it, or estimate with no lab values."""

from functools import partial

from leaflight._utils.options import specs_of
from leaflight.app import tasks
from leaflight.app.reading import SELECTION, column_names, trait_columns
from leaflight.app.runs import SavedRun, short_path
from leaflight.app.screens.model.fitted import show_model
from leaflight.app.screens.model.predicted import show_predictions
from leaflight.app.widgets.fields import choice_field
from leaflight.app.widgets.forms import Form, spectra_forms
from leaflight.app.widgets.layout import box, button, card, empty, heading, icon_button, quiet, tabs
from leaflight.app.widgets.live import watch, watch_if
from leaflight.app.widgets.picker import Picker
from leaflight.app.widgets.results import lacks_spectra, run_area, run_button, spectra_in_use, starter
from leaflight.app.workspace import Workspace
from leaflight.spectra.options import CleanOptions, ReadOptions
from leaflight.workflows.options import (
    PATHS,
    TARGET,
    EstimateOptions,
    MethodOptions,
    NewScanOptions,
    TrainOptions,
)

_NEW_TARGET = specs_of(NewScanOptions)["target"]


def show(workspace: Workspace) -> None:
    """Draw the screen."""
    heading("Model", "Learn a trait from the spectra, and see how far the result can be trusted.")
    panels = {"Fit": _fit, "Predict": _predict, "Update": _update, "No lab values": _estimate}
    tabs(workspace, "model", {name: partial(panel, workspace) for name, panel in panels.items()})


def _fit(workspace: Workspace) -> None:
    if lacks_spectra(workspace, "fit", "A model starts from spectra."):
        return
    train = Form(workspace, "train", TARGET, TrainOptions, MethodOptions)
    forms = [train, *spectra_forms(workspace)]
    start = starter(workspace, "fit", "Fitting a model", tasks.fit_task)
    compare_all = starter(
        workspace, "fit", "Comparing all methods", partial(tasks.fit_task, compare_all=True)
    )

    def methods() -> None:
        train.fields("method", "compare")
        button("Compare all methods", compare_all)
        quiet("That can take several minutes.")

    def when_empty() -> None:
        advice = "Choose the trait, and press Fit. The model is scored on samples that it has never seen."
        empty("o_insights", "No model yet", advice)

    with box("sides"):
        with card("Fit a model"):
            train.field("target", partial(trait_columns, workspace), hint=False)
            train.field("group")
            spectra_in_use(workspace)
            run_button(workspace, "fit", "Fit", start)
            train.fold("Choose or compare methods", ["method", "compare"], methods)
            train.more(without=["target", "group", "method", "compare"])
        run_area(workspace, "fit", partial(show_model, workspace), when_empty, forms)


def _new_data_form(workspace: Workspace, section: str, *names: str) -> Form:
    """Make the form of spectra that a saved model is to meet, with some options of training."""
    specs = [spec for spec in [*CleanOptions.specs(), *TrainOptions.specs()] if spec.name in names]
    columns = partial(column_names, workspace, section)
    return Form(workspace, section, PATHS, _NEW_TARGET, *specs, ReadOptions, columns=columns)


def _more_options(form: Form, *shown: str) -> None:
    """Fold away the other options of new spectra, with the choice of samples first."""
    form.fold("Which samples to use", SELECTION)
    form.more(without=[*shown, *SELECTION])


def model_field(workspace: Workspace, section: str) -> None:
    """Add the field in which one of the project's models, or a model's file, is chosen."""

    def models() -> dict[str, str]:
        chosen, own = workspace.model(section), tasks.saved_models(workspace)
        return own | ({chosen: short_path(chosen)} if chosen and chosen not in own else {})

    def pick() -> None:
        Picker("Open a model", "file", lambda paths: use(workspace.project.relative(paths[0])))

    use = partial(workspace.use_model, section)
    with box("line unbroken"):
        choice_field("Model", models, partial(workspace.model, section), use).classes("fill wrapping")
        icon_button("o_folder_open", "Open a model's file", pick)


def _predict(workspace: Workspace) -> None:
    form = _new_data_form(workspace, "predict", "level")
    start = starter(workspace, "predict", "Predicting", tasks.predict_task)

    def when_empty() -> None:
        advice = "Apply a model to new scans, or to those of this project that have no lab value."
        empty("o_online_prediction", "No predictions yet", advice)

    def also() -> list[str]:
        return workspace.paths("predict", "further_models")

    def further_models(_: bool) -> None:
        def choose(paths: list[str]) -> None:
            workspace.project.choose("predict", further_models=paths)

        choice_field("Further models", partial(tasks.saved_models, workspace), also, choose, several=True)

    def borrowed(own: set[str]) -> None:
        if "paths" not in own:
            spectra_in_use(workspace, selection=not own)

    def draw(saved: SavedRun) -> None:
        show_predictions(saved, "predictions.csv")

    with box("sides"):
        with card("Apply a model"):
            model_field(workspace, "predict")
            watch_if(lambda: len(tasks.saved_models(workspace)) > 1 or bool(also()), further_models)
            form.field("paths", hint=False)
            watch(lambda: set(workspace.project.section("predict")) & {"paths", *SELECTION}, borrowed)
            run_button(workspace, "predict", "Predict", start)
            form.fold("Check against lab values", ["traits", "on", "target"])
            _more_options(form, "paths", "traits", "on", "target")
        run_area(workspace, "predict", draw, when_empty, [form])


def _update(workspace: Workspace) -> None:
    form = _new_data_form(workspace, "update", "level", "group", "label", "unit", "units")
    start = starter(workspace, "update", "Updating the model", tasks.update_task)

    def when_empty() -> None:
        advice = "Ten or so lab values from a new season, site or sensor correct a model for it."
        empty("o_update", "No update yet", advice)

    with box("sides"):
        with card("Correct a model"):
            model_field(workspace, "update")
            form.field("paths", hint=False)
            form.field("traits", hint=False)
            form.field("on", hint=False)
            run_button(workspace, "update", "Update", start)
            _more_options(form, "paths", "traits", "on")
        run_area(workspace, "update", partial(show_model, workspace), when_empty, [form])


def _estimate(workspace: Workspace) -> None:
    if lacks_spectra(workspace, "estimate", "Estimates start from spectra."):
        return
    form, clean = Form(workspace, "estimate", EstimateOptions), Form(workspace, "clean", CleanOptions)
    start = starter(workspace, "estimate", "Estimating", tasks.estimate_task)

    def when_empty() -> None:
        advice = "Estimate chlorophyll, leaf area and more from physics alone. The first run takes longest."
        empty("o_wb_sunny", "No estimates yet", advice)

    def draw(saved: SavedRun) -> None:
        show_predictions(saved, "estimates.csv")

    angles = ["sza", "vza", "raa", "utc_offset"]
    with box("sides"):
        with card("Estimate from physics"):
            clean.field("level", hint=False)
            form.field("crop", hint=False)
            spectra_in_use(workspace)
            run_button(workspace, "estimate", "Estimate", start)
            form.fold("Sun and view", angles)
            form.more(without=["crop", *angles])
        run_area(workspace, "estimate", draw, when_empty, [form, clean, Form(workspace, "read", ReadOptions)])
