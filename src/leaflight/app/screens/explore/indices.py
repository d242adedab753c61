"""Vegetation indices of the project's samples, each against a lab value."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from nicegui import ui

from leaflight._utils.options import python_call
from leaflight.app.reading import current_reading, trait_names, usable_indices
from leaflight.app.runs import SavedRun, Task
from leaflight.app.sources import SPECTRA, Cleaning, Source
from leaflight.app.tasks import TABLE_AGAIN, with_usable_scans
from leaflight.app.widgets.figures import Points, figure
from leaflight.app.widgets.forms import Form, spectra_forms
from leaflight.app.widgets.layout import box, card, empty, fold, quiet
from leaflight.app.widgets.live import watch, watch_if
from leaflight.app.widgets.results import (
    lacks_spectra,
    run_area,
    run_button,
    spectra_in_use,
    starter,
    verdict,
)
from leaflight.app.widgets.tables import cell_text, read_result, table
from leaflight.app.wording import counted
from leaflight.app.workspace import Workspace
from leaflight.features import index_table
from leaflight.io.roles.applying import roles_of
from leaflight.report.charts import index_against_trait
from leaflight.spectra.trait_label import from_heading, label_of, relabelled
from leaflight.workflows.options import IndexOptions

_FILE = "indices.csv"


def show(workspace: Workspace) -> None:
    """Draw the tab."""
    if lacks_spectra(workspace, "indices", "Indices are computed from spectra."):
        return
    form = Form(workspace, "indices", IndexOptions)
    forms = [form, *spectra_forms(workspace)]
    start = starter(workspace, "indices", "Computing indices", _task)

    def offers() -> list[str]:
        reading = current_reading(workspace)
        return usable_indices(reading.spectra.bands) if reading else []

    def when_empty() -> None:
        advice = "Compute NDVI and a hundred others for each sample, and see which follow your lab values."
        empty("o_functions", "No indices yet", advice)

    with box("sides"):
        with card("Vegetation indices"):
            form.field("index", offers, hint=False)
            quiet("If you choose none, you get all that your bands allow.")
            spectra_in_use(workspace)
            run_button(workspace, "indices", "Compute", start)
            form.fold("Write your own", ["formula"])
        run_area(workspace, "indices", partial(_draw, workspace), when_empty, forms)


def _task(workspace: Workspace) -> Task:
    source, cleaning = Source.of(workspace), Cleaning.of(workspace)
    options: dict[str, Any] = workspace.options("indices", IndexOptions).keywords() | {"clean": True}

    def work(folder: Path) -> dict[str, Any]:
        from leaflight.io.writing import write_table
        from leaflight.workflows.indices import indices

        spectra = source.read()
        found = indices(spectra, **options, **cleaning.settings())
        write_table(found, folder / _FILE)
        own = [formula.partition("=")[0].strip() for formula in options.get("formula", ())]
        names = [name for name in found if name in index_table.table() or name in own]
        samples = counted(len(with_usable_scans(found)), "sample")
        count = "1 index" if len(names) == 1 else f"{len(names)} indices"
        traits = {
            name: label_of(spectra, name).axis()
            for name in trait_names(spectra)
            if name not in [*index_table.table(), *own]
        }
        return {
            "headline": f"Computed {count} for {samples}.",
            "indices": names,
            "traits": traits,
            "date": roles_of(spectra).date,
        }

    call = python_call("indices", SPECTRA, **options, **cleaning.python())
    flags = options | cleaning.options | source.options | {"output": TABLE_AGAIN}
    python = [source.python(), f"{call}.to_csv({TABLE_AGAIN!r})"]
    return Task("indices", "Vegetation indices", source.paths, flags, python, work)


def _draw(workspace: Workspace, saved: SavedRun) -> None:
    rows, names = read_result(saved.folder / _FILE), saved.summary["indices"]
    kept = rows[rows["excluded"].isna()] if "excluded" in rows else rows
    traits, target = saved.summary.get("traits"), workspace.project.get("train", "target")
    if traits is None:  # format 1 did not list them
        traits = {name: name for name in kept.select_dtypes("number") if name not in [*names, "n_scans"]}
    traits = {name: axis for name, axis in traits.items() if name in kept.select_dtypes("number")}
    if target in traits:
        label = relabelled(
            from_heading(traits[target]), *map(workspace.project.section("train").get, ("label", "unit"))
        )
        traits = traits | {target: label.axis()}
    verdict(saved, "good", "" if traits else "Add lab values to see which of them follow a trait.")
    with card():
        if not traits:
            table(rows, "indices")
            return
        against = ui.select(traits, value=target if target in traits else None, label="Rank by the lab value")
        against.props("outlined dense options-dense").style("max-width: 320px")
        watch(
            lambda: against.value,
            lambda name: (
                _ranked(kept, names, name, traits[name], saved.summary.get("date"))
                if name
                else table(rows, "indices")
            ),
        )
        watch_if(
            lambda: bool(against.value),
            lambda _: fold("Each sample's indices", lambda: table(rows, "indices")),
        )


def _ranked(rows: pd.DataFrame, names: list[str], against: str, axis: str, date: str | None) -> None:
    """List the indices by their correlation with a lab value, and draw the one that is chosen."""
    r = rows[names].corrwith(rows[against]).dropna().round(3)
    r = r.sort_values(key=abs, ascending=False) if len(r) else pd.Series({names[0]: float("nan")})
    with box("ranked"):
        with box("tight"):
            index = ui.select(r.index.tolist(), value=r.index[0], label="Index", with_input=True)
            index.props("outlined dense options-dense").style("margin-bottom: 6px")
            listed = r.rename_axis("Index").reset_index(name="r")
            table(listed, on_click=lambda row: index.set_value(r.index[row]))
        with box("tight"):
            watch_if(lambda: index.value, lambda name: _scatter(rows, name, against, axis, date))
    quiet("The best of many correlations flatters. To know how well a trait is predicted, fit a model.")


def _scatter(rows: pd.DataFrame, name: str, against: str, axis: str, date: str | None) -> None:
    rows = rows.dropna(subset=[name, against])
    index, trait = rows[name].to_numpy(float), rows[against].to_numpy(float)
    dates = rows[date].map(cell_text).to_numpy(str) if date in rows else None
    figure(
        partial(index_against_trait, index, trait, (name, axis), dates),
        name,
        Points(index, trait, rows["id"].tolist()),
    )
    if known := index_table.table().get(name):
        quiet(f"{name} = {known.formula}. For {known.purpose}; {known.source}.")
