"""Each plot's curve through the season, and its peak, area, green-up and senescence."""

from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

from leaflight._utils.notices import cautions
from leaflight._utils.options import python_call
from leaflight.app.reading import current_reading, usable_indices
from leaflight.app.runs import SavedRun, Task
from leaflight.app.sources import SPECTRA, Cleaning, Source
from leaflight.app.tasks import TABLE_AGAIN, saved_models
from leaflight.app.widgets.fields import choice_field
from leaflight.app.widgets.figures import figure
from leaflight.app.widgets.forms import Form, spectra_forms
from leaflight.app.widgets.layout import box, card, empty, quiet
from leaflight.app.widgets.live import watch
from leaflight.app.widgets.results import (
    lacks_spectra,
    run_area,
    run_button,
    spectra_in_use,
    starter,
    verdict,
)
from leaflight.app.widgets.tables import read_result, table
from leaflight.app.wording import counted
from leaflight.app.workspace import Workspace
from leaflight.features.curves import CURVE_TRAITS
from leaflight.report.flight_figures import plot_curves
from leaflight.workflows.options import CurveOptions

_TRAITS, _FLIGHTS = "curves.csv", "flights.csv"


def show(workspace: Workspace) -> None:
    """Draw the tab."""
    if lacks_spectra(workspace, "curves", "Curves start from plots that were scanned on several dates."):
        return
    form = Form(workspace, "curves", CurveOptions)
    forms = [form, *spectra_forms(workspace)]
    start = starter(workspace, "curves", "Following the curves", _task)

    def offers() -> list[str]:
        reading = current_reading(workspace)
        return [*reading.traits(), *usable_indices(reading.spectra.bands)] if reading else []

    def when_empty() -> None:
        advice = (
            "Follow an index through the season, and get each plot's peak, area, green-up and senescence."
        )
        empty("o_show_chart", "No curves yet", advice)

    with box("sides"):
        with card("Curves through the season"):
            form.field("target", offers, hint=False)
            choice_field(
                "Or a model's trait",
                partial(saved_models, workspace),
                partial(workspace.project.get, "curves", "model"),
                partial(form.save, "model"),
                clearable=True,
            )
            spectra_in_use(workspace)
            run_button(workspace, "curves", "Follow", start)
        run_area(workspace, "curves", _draw, when_empty, forms)


def _task(workspace: Workspace) -> Task:
    source, cleaning = Source.of(workspace), Cleaning.of(workspace)
    options: dict[str, Any] = workspace.options("curves", CurveOptions).keywords()

    def work(folder: Path) -> dict[str, Any]:
        from leaflight.io.writing import write_table
        from leaflight.model.cautions import with_cautions
        from leaflight.model.flights.series import CALENDAR
        from leaflight.workflows.curves import follow

        found = follow(source.read(), options.get("target"), options.get("model"), **cleaning.settings())
        series = found.series
        write_table(with_cautions(found.table(), series.samples.notes), folder / _TRAITS)
        write_table(found.by_flight(), folder / _FLIGHTS)
        return {
            "headline": f"Followed {counted(series.count, 'plot')} through the season.",
            "cautions": cautions(series.samples.notes),
            "curves": list(found.values),
            "clock": "Day of the year" if series.clock.kind == CALENDAR else series.clock.column,
        }

    call = python_call("curves", SPECTRA, **options, **cleaning.python())
    flags = options | cleaning.options | source.options | {"output": TABLE_AGAIN}
    python = [source.python(), f"{call}.to_csv({TABLE_AGAIN!r})"]
    return Task("curves", "Curves through the season", source.paths, flags, python, work)


def _draw(saved: SavedRun) -> None:
    traits, flights = (read_result(saved.folder / name) for name in (_TRAITS, _FLIGHTS))
    names = saved.summary["curves"]

    def chart(name: str) -> None:
        curves = flights.pivot(index="id", columns="time", values=name)
        times, values = curves.columns.to_numpy(float), curves.to_numpy(float)
        figure(partial(plot_curves, times, values, name, saved.summary["clock"]), "curves")

    offered = [name for name in names if name in saved.options.get("target", ())]
    verdict(
        saved,
        "good",
        f"To compare treatments, choose {offered[0]}_area or the like on Trial." if offered else "",
    )
    with card():
        chosen = ui.select(names, value=names[0], label="Curve").props("outlined dense options-dense")
        chosen.set_visibility(len(names) > 1)
        watch(lambda: chosen.value, chart)
        headings = {
            f"{name}_{end}": words.format(name) for name in names for end, words in CURVE_TRAITS.items()
        }
        table(traits, "curves", headings=headings)
        quiet("A trait is blank where the flights do not span it.")
