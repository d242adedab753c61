"""A fitted or updated model: its verdict, its held-out predictions, and the scans behind each."""

from functools import partial

import numpy as np
import pandas as pd
from nicegui import ui

from leaflight._utils.events import Tone
from leaflight.app.reading import Reading, read_choices
from leaflight.app.runs import SavedRun
from leaflight.app.screens.model.flights import show_flights
from leaflight.app.widgets.colours import colour_by, legend
from leaflight.app.widgets.curves import Curves
from leaflight.app.widgets.figures import Points, figure
from leaflight.app.widgets.layout import box, card, fold, quiet, tiles, title
from leaflight.app.widgets.live import watch
from leaflight.app.widgets.results import verdict, when_ready
from leaflight.app.widgets.tables import cell_text, read_result, table
from leaflight.app.wording import prediction_headings
from leaflight.app.workspace import Workspace
from leaflight.report.figures import agreement
from leaflight.report.method_names import short_name
from leaflight.report.tables import cell
from leaflight.spectra.data import Spectra
from leaflight.spectra.trait_label import TraitLabel

_TONES: dict[str, Tone] = {"good": "good", "fair": "good", "weak": "doubt"}


def show_model(workspace: Workspace, saved: SavedRun) -> None:
    """Draw a run of ``fit`` or ``update``."""
    summary = saved.summary
    label = TraitLabel(summary["name"], summary["unit"])
    scores, predictions = (read_result(saved.folder / f"{name}.csv") for name in ("scores", "predictions"))
    if "figures" in summary:
        verdict(saved, summary["tone"], summary["detail"])
    else:  # format 1 had its figures in the verdict
        with verdict(saved, _TONES.get(summary["grade"], "bad"), summary["expect"]):
            fold("The figures behind this", lambda: ui.label(summary["detail"]))
    with card():
        first = scores.iloc[0]
        figures = {label.with_unit("RMSE"): cell(float(first["rmse"])), "R²": cell(float(first["r2"]), "r2")}
        if "figures" in summary:
            table(pd.DataFrame(summary["figures"]))
        else:
            tiles(figures | {"Samples scored": f"{first['n']:,}"})
        note = f"R² = {figures['R²']}\nRMSE = {label.amount(float(first['rmse']))}\nn = {first['n']}"
        is_scored = predictions["set"] == "test" if "test" in saved.options else slice(None)
        _points(workspace, saved, predictions[is_scored], label, first.get("within"), note)
    if "flights" in summary:
        show_flights(saved, label)
    with card("How the methods compare"):
        table(_comparison(scores, label))
        quiet("All were scored on the same held-out samples. The first row is the model that was saved.")
        headings = prediction_headings({summary["target"]: label.axis("Predicted")})
        fold("Each sample's prediction", lambda: table(predictions, "predictions", headings=headings))


def _comparison(scores: pd.DataFrame, label: TraitLabel) -> pd.DataFrame:
    r2, low, high = (
        [cell(float(value), "r2") for value in scores[name]] for name in ("r2", "r2_low", "r2_high")
    )
    return pd.DataFrame(
        {
            "Method": scores["method"].map(short_name),
            "R²": r2,
            "95% interval of R²": [f"{least} to {most}" for least, most in zip(low, high, strict=True)],
            label.with_unit("RMSE"): [cell(float(value)) for value in scores["rmse"]],
        }
    )


def _points(
    workspace: Workspace, saved: SavedRun, rows: pd.DataFrame, label: TraitLabel, strata: object, note: str
) -> None:
    target, ids = saved.summary["target"], rows["id"].astype(str).tolist()
    measured, predicted = rows[f"{target}_measured"].to_numpy(float), rows[target].to_numpy(float)
    words = [
        f"{name}: measured {cell_text(lab)}, predicted {cell(value)}"
        for name, lab, value in zip(ids, measured, predicted, strict=True)
    ]
    groups = rows[strata].map(cell_text).to_numpy(str) if strata in rows else None
    with box("halves"):
        drawing = partial(agreement, measured, predicted, label, groups, str(strata), note)
        figure(drawing, "agreement", Points(measured, predicted, words, lambda row: sample.set_value(row)))
        with box("tight"):
            worst_first = {int(row): ids[row] for row in np.argsort(-np.abs(predicted - measured))}
            sample = ui.select(worst_first, label="Sample, the largest error first", with_input=True)
            sample.props("outlined dense options-dense")

            def show(row: int | None) -> None:
                if row is None:
                    with box("stack empty"):
                        ui.icon("o_ads_click")
                        title("Click a point to see its scans")
                        quiet("Each was predicted by a model that had not seen it.")
                else:
                    _scans(workspace, saved, ids[row])
                    quiet(words[row])

            watch(lambda: sample.value, show)


def _scans(workspace: Workspace, saved: SavedRun, sample: str) -> None:
    """Draw a sample's scans, read as the run read them."""
    choices = saved.summary["read"]

    def draw(reading: Reading) -> None:
        if "flights" in saved.summary:
            _flights(reading, sample)
            return
        scans = reading.spectra.take((reading.spectra.scans["sample"] == sample).to_numpy())
        if not len(scans):
            quiet("The files no longer hold this sample.")
            return
        if not len(scans.bands):
            table(scans.samples.reset_index(allow_duplicates=True))
            return
        aside = read_result(saved.folder / "assignments.csv").dropna(subset="reason")
        reasons = dict(zip(aside["id"], aside["reason"], strict=True))
        names = [
            f"{name} (set aside: {reasons[name]})" if name in reasons else name
            for name in scans.samples.index
        ]
        _draw_scans(scans, pd.Series(names))

    when_ready(
        workspace,
        lambda: workspace.view("run", "Reading the scans", choices, lambda: read_choices(choices)),
        draw,
    )


def _flights(reading: Reading, plot: str) -> None:
    """Draw a plot's scans of the whole season, coloured by their dates."""
    from leaflight.io.join.labels import labels_for
    from leaflight.model.flights.series import series_of

    series = series_of(reading.spectra, reading.roles, "A season model")
    scans = reading.spectra.take(
        np.isin(series.plots, np.flatnonzero((series.ids == plot) | (series.names == plot)))
    )
    if not len(scans):
        quiet("The files no longer hold this plot.")
    elif not len(scans.bands):
        table(scans.samples.reset_index(allow_duplicates=True))
    else:
        _draw_scans(scans, pd.Series(labels_for(scans, series.clock.column)))


def _draw_scans(scans: Spectra, labels: pd.Series) -> None:
    """Draw some scans, with a colour for each of their labels."""
    colouring = colour_by(labels)
    Curves().classes("low").style("height: 260px").show(scans, colouring.colours)
    legend(colouring)
