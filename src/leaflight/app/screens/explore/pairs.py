"""The search for the two bands that follow a lab value best."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nicegui import html, ui

from leaflight._utils.notices import status
from leaflight._utils.options import python_call
from leaflight.app.reading import trait_columns
from leaflight.app.runs import Code, SavedRun, Task
from leaflight.app.sources import SPECTRA, Cleaning, Source
from leaflight.app.tasks import AGAIN, chosen_target, chosen_training
from leaflight.app.transfers import address_of
from leaflight.app.widgets.forms import Form, spectra_forms
from leaflight.app.widgets.layout import box, button, card, code, empty, quiet, tiles
from leaflight.app.widgets.live import watch
from leaflight.app.widgets.results import (
    download_button,
    lacks_spectra,
    run_area,
    run_button,
    spectra_in_use,
    starter,
    verdict,
)
from leaflight.app.widgets.tables import read_result, table
from leaflight.app.workspace import Workspace
from leaflight.report.tables import cell
from leaflight.spectra.trait_label import from_heading
from leaflight.workflows.options import TARGET, PairOptions, TrainOptions

if TYPE_CHECKING:
    from leaflight.model.pair_search import PairSearch

_HEADINGS = {
    "formula": "Pair",
    "transform": "Spectra",
    "r": "r",
    "found_in_folds": "Share of folds that found it",
}


def show(workspace: Workspace) -> None:
    """Draw the tab."""
    if lacks_spectra(workspace, "pairs", "The search needs spectra with lab values."):
        return
    train = Form(workspace, "train", TARGET, TrainOptions)
    form = Form(workspace, "pairs", PairOptions)
    forms = [form, train, *spectra_forms(workspace)]
    start = starter(workspace, "pairs", "Searching every pair of bands", _task)

    def when_empty() -> None:
        advice = (
            "Try every two bands as a difference, a ratio and a normalised difference, and test the best."
        )
        empty("o_grain", "No search yet", advice)

    with box("sides"):
        with card("Find your own index"):
            train.field("target", partial(trait_columns, workspace), hint=False)
            train.field("group")
            spectra_in_use(workspace)
            run_button(workspace, "pairs", "Search", start)
            form.more()
            train.more("The trait and its samples", without=["target", "group", "covariates"])
        run_area(workspace, "pairs", partial(_draw, workspace), when_empty, forms)


def _task(workspace: Workspace) -> Task:
    target, training = chosen_target(workspace), chosen_training(workspace)
    source, cleaning = Source.of(workspace, "read", target, training.trait), Cleaning.of(workspace)
    options = training.keywords() | workspace.options("pairs", PairOptions).keywords()
    options.pop("covariates", None)  # they are for the models; a search uses the spectra alone

    def work(folder: Path) -> dict[str, Any]:
        from leaflight.report.pairs.page import write_pairs
        from leaflight.workflows.pairs import pairs

        search = pairs(source.read(), target, **options, **cleaning.settings())
        status("Drawing the heat maps.")
        write_pairs(search, folder)
        best, label = search.table.iloc[0], search.training.label
        kind = "" if best["transform"] == "raw" else f", after the transform {best['transform']}"
        return {
            "headline": f"The best pair for {label.name} is {best['formula']}{kind}.",
            **_as_an_index(search),
            "rmse": label.with_unit("RMSE"),
        }

    search = Code("search")
    python = [
        source.python(),
        f"{search} = {python_call('pairs', SPECTRA, target, **options, **cleaning.python())}",
        f"{search}.table.to_csv({AGAIN + '.csv'!r}, index=False)",
    ]
    flags = {"target": target} | options | cleaning.options | source.options | {"output": AGAIN}
    return Task(
        "pairs",
        f"Band pairs for {training.label or from_heading(target).name}",
        source.paths,
        flags,
        python,
        work,
    )


def _as_an_index(search: "PairSearch") -> dict[str, Any]:
    """Give the formula of the best pair that can be written as one, and that pair's place in the table."""
    from leaflight.features.pair_formulas import in_reflectance
    from leaflight.features.pairs import Pair

    best_of_each = search.table.drop_duplicates("transform")[list(Pair._fields)]
    for place, *parts in best_of_each.itertuples():
        if formula := in_reflectance(Pair(*parts), search.data):
            return {"formula": f"pair={formula}", "place": place + 1}
    return {}


def _offer_formula(workspace: Workspace, formula: str, place: int) -> None:
    def compute() -> None:
        others = [text for text in workspace.paths("indices", "formula") if not text.startswith("pair=")]
        workspace.project.choose("indices", formula=[*others, formula])
        workspace.project.choose("tabs", explore="Indices")

    if place > 1:
        quiet(f"That transform needs the whole spectrum. The best with a formula is pair {place}:")
    with box("line unbroken"):
        code(formula, "formula")
        button("Use as an index", compute)


def _draw(workspace: Workspace, saved: SavedRun) -> None:
    found, scores = (read_result(saved.folder / f"{name}.csv") for name in ("pairs", "scores"))
    maps = {file.stem.removeprefix("heatmap_"): file for file in sorted(saved.folder.glob("heatmap_*.png"))}
    best, first = found.iloc[0], scores.iloc[0]

    def heat_map(transform: str) -> None:
        caption = f"The correlation of every pair of bands in {transform} spectra. Rings mark the best."
        download_button(workspace, maps[transform], "PNG").props("flat dense", remove="outline").style(
            "align-self: end"
        )
        picture = html.img().classes("figure")
        picture.props.update({"src": address_of(workspace.project, maps[transform]), "alt": caption})

    verdict(saved, "good" if first["r2_low"] > 0 else "doubt")
    with card():
        if "formula" in saved.summary:
            _offer_formula(workspace, saved.summary["formula"], saved.summary["place"])
        with box("line"):
            shown = ui.select(list(maps), value=best["transform"], label="Spectra")
            shown.props("outlined dense options-dense").style("width: 130px")
        tiles(
            {
                "R² on held-out samples": cell(float(first["r2"]), "r2"),
                saved.summary["rmse"]: cell(float(first["rmse"])),
                "r² in the search, which flatters": cell(float(best["r"]) ** 2, "r2"),
            }
        )
        watch(lambda: shown.value, heat_map)
    with card("The best pairs"):
        table(found[list(_HEADINGS)].round(3).rename(columns=_HEADINGS), "pairs")
        quiet("R is reflectance, and T its transform. Trust a pair more if most folds found one like it.")
    with card("Against all bands"):
        headings = {"method": "Method", "scored_on": "Scored on", "r2": "R²", "rmse": saved.summary["rmse"]}
        table(scores[list(headings)].round(3).rename(columns=headings))
