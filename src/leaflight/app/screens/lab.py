"""The Lab values screen: see how sheets meet scans, put that right, and choose what to send to the lab."""

from functools import partial

import numpy as np
import pandas as pd
from nicegui import ui

from leaflight._utils.errors import LeaflightError, listing
from leaflight.app.choosing import add_files
from leaflight.app.corrections import correct
from leaflight.app.reading import Reading, current_reading, reading_job, trait_columns
from leaflight.app.screens import sampling
from leaflight.app.widgets import gaps
from leaflight.app.widgets.files import file_chooser, first_files
from leaflight.app.widgets.forms import Form, question
from leaflight.app.widgets.layout import (
    box,
    button,
    card,
    fold,
    heading,
    message,
    quiet,
    tabs,
    tiles,
)
from leaflight.app.widgets.live import follow, watch
from leaflight.app.widgets.results import ask_for_spectra, show_notices, when_ready
from leaflight.app.widgets.roles import roles_card
from leaflight.app.widgets.tables import table
from leaflight.app.wording import counted
from leaflight.app.workspace import Workspace
from leaflight.io.join.labels import labels_for
from leaflight.io.join.plan import JoinPlan
from leaflight.io.tables.lab_values import lab_values
from leaflight.spectra.columns import name_key
from leaflight.spectra.options import CleanOptions, ReadOptions
from leaflight.spectra.replicates import SEPARATOR
from leaflight.spectra.trait_label import label_of
from leaflight.workflows.options import TARGET, TrainOptions

_MOST_OTHER_KEYS = 3
_MORE_WAYS = ("tolerance", "every_date", "pattern", "log", "scans_per_sample", "assignments")
_HEADINGS = {"id": "Scan", "lab_file": "Sheet", "lab_row": "Row"}


def show(workspace: Workspace) -> None:
    """Draw the screen."""
    heading("Lab values", "Check that each lab value belongs to the right scans.", ("Next: model", "/model"))
    panels = {
        "Match to scans": partial(_match, workspace),
        "What to send to the lab": partial(sampling.show, workspace),
    }
    tabs(workspace, "lab", panels)


def _match(workspace: Workspace) -> None:
    if not workspace.paths("read"):
        ask_for_spectra(workspace, "Lab values are matched to spectra.")
        return
    read, train = Form(workspace, "read", ReadOptions), Form(workspace, "train", TARGET, TrainOptions)
    with box("sides"):
        with box():
            with card("Lab and design sheets"):
                file_chooser(workspace, "read", "traits", "Add a sheet", "files")
                read.field("on")
                read.fold("More ways to match", _MORE_WAYS)
                read.fold("How to read the sheets", ["missing", "sheet", "date_order", "encoding"])
                read.settings("where", "exclude")
            with card("The trait"):
                train.field("target", partial(trait_columns, workspace), hint=False)
                train.field("label", hint=False)
                train.field("unit", hint=False)
                caption = quiet("")
                follow(caption, partial(_trait_caption, workspace), caption.set_text)
                read.fold("Compute a column", ["derive"])
        with box():
            when_ready(
                workspace, lambda: reading_job(workspace), partial(_show_join, workspace, read), [read]
            )


def _trait_caption(workspace: Workspace) -> str:
    reading, chosen = current_reading(workspace), workspace.project.section("train")
    if reading is None or chosen.get("target") not in reading.spectra.samples:
        return ""
    label = label_of(reading.spectra, chosen["target"], chosen.get("label"), chosen.get("unit"))
    return f"Figures will say “{label.axis()}”."


def _show_join(workspace: Workspace, form: Form, reading: Reading) -> None:
    plan, has_sheets = reading.plan, bool(workspace.paths("read", "traits"))
    if reading.problem:
        question(reading.problem, [form, Form(workspace, "clean", CleanOptions)])
    if plan is None:
        return

    def grid(target: str | None) -> None:
        if target in reading.spectra.samples:
            try:
                lab_values(reading.spectra, str(target))
            except LeaflightError as error:
                question(error, [form])
        if has_sheets or target in reading.spectra.samples:
            with card("Where lab values are missing"):
                gaps.gap_grid(_cells(reading, plan, target))
            return
        advice = (
            "An Excel or CSV table with a row per sample. If your spectra's own table has the lab values, "
            "just choose the trait on the left."
        )
        save = partial(add_files, workspace, "read", "traits")
        first_files(workspace, "Drop your lab sheet here", advice, "Choose a lab sheet", "files", save)

    if has_sheets:
        _summary(form, plan)
    watch(lambda: workspace.project.get("train", "target"), grid)
    roles_card(workspace, reading)
    if has_sheets:
        with card():
            show_notices(reading_job(workspace).notices, cautions=True)
            fold("Each scan's lab row", lambda: _listing(plan.scans.reset_index(), "scans"))
            fold("Each lab row's scans", lambda: _listing(plan.lab_rows, "lab-rows"))
            fold("Give scans to another sample", lambda: _reassign(workspace, reading, plan))


def _summary(form: Form, plan: JoinPlan) -> None:
    scans, rows = plan.scans["status"].value_counts(), plan.lab_rows["status"].value_counts()
    matched, key = int(scans.get("matched", 0)), " and ".join(plan.key)
    lost = scans.get("unmatched", 0) + scans.get("ambiguous", 0)
    if not plan.problems and not lost:
        message("good", f"Every scan has a lab row, matched by {key}.")
    elif not plan.problems and "unmatched" not in rows:
        rest = f"A model can predict the {counted(lost, 'scan')} with no lab row."
        message("good", f"Every lab row found its scans, matched by {key}.", rest)
    elif not plan.problems:
        message("doubt", f"{matched:,} of {matched + lost:,} scans have a lab row, matched by {key}.")
    with card():
        tiles(
            {
                "scans matched": f"{matched:,}",
                "scans with no lab row": f"{scans.get('unmatched', 0):,}",
                "scans ambiguous": f"{scans.get('ambiguous', 0):,}",
                "lab rows with no scan": f"{rows.get('unmatched', 0):,}",
            }
        )
        for noun, names, statuses in (
            ("No lab row", plan.scans["sample"], plan.scans["status"]),
            ("No scan", plan.lab_rows["key"], plan.lab_rows["status"]),
        ):
            if unmatched := [name for name in names[statuses == "unmatched"].unique() if name]:
                quiet(f"{noun}: {listing(unmatched, 5)}.")
        for other in better_keys(plan).head(_MOST_OTHER_KEYS).itertuples():
            with box("line"):
                outcome = f"{counted(other.scans, 'scan')} to {counted(other.lab_rows, 'lab row')}"
                button(f"Match by {other.on.replace(',', ' and ')}", partial(form.save, "on", other.on))
                quiet(f"That joins {outcome}, and leaves {other.ambiguous:,} ambiguous.")


def better_keys(plan: JoinPlan) -> pd.DataFrame:
    """Pick the other keys to offer: any if the join fails, or else those that use more lab rows.

    A part of the present key is never among them. Without its date, a key matches more scans, and wrongly.
    """
    others, present = plan.alternatives, set(map(name_key, plan.key))
    is_part = np.array([set(map(name_key, on.split(","))) <= present for on in others["on"]], dtype=bool)
    to_beat = -1 if plan.problems else (plan.lab_rows["status"] == "matched").sum()
    return others[~is_part & (others["lab_rows"] > to_beat)]


def _cells(reading: Reading, plan: JoinPlan, target: str | None) -> pd.DataFrame:
    """Give each sample and each lab row without scans its place in the grid, and its state."""
    spectra = reading.spectra
    if target in spectra.samples and not plan.problems:
        used = (reading.cleaned or spectra).usable
        names = spectra.scans["sample"][used]
        states = np.where(spectra.samples[target].notna()[used], gaps.HAS_VALUE, gaps.NO_VALUE)
    else:
        used = (plan.scans["status"] != "set aside").to_numpy()
        names = plan.scans["sample"][used]
        matched = gaps.HAS_VALUE if plan.has_lab_values else gaps.NO_VALUE
        wording = {"matched": matched, "unmatched": gaps.NO_VALUE, "ambiguous": gaps.AMBIGUOUS}
        states = plan.scans["status"][used].map(wording).to_numpy()
    roles = reading.roles
    if len(plan.key) < 2 and roles.plot and roles.date and not plan.problems and len(used) == len(spectra):
        plots, dates = (labels_for(spectra, name)[used] for name in (roles.plot, roles.date))
        sites = [name for name in roles.sites if name != roles.year and spectra.samples[name].nunique() > 1]
        if sites:  # two trials may both have a plot 101
            dates = labels_for(spectra, sites[0])[used] + " " + dates
        return pd.DataFrame({"plot": plots, "date": dates, "state": states})
    unscanned = (
        plan.lab_rows["key"][plan.lab_rows["status"] == "unmatched"].tolist() if len(plan.key) > 1 else []
    )
    parts = [str(name).partition(SEPARATOR)[::2] for name in [*names, *unscanned]]
    return pd.DataFrame(parts, columns=["plot", "date"]).assign(
        state=[*states, *[gaps.NO_SCAN] * len(unscanned)]
    )


def _troubled_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values(
        "status", key=lambda status: ~status.isin(["unmatched", "ambiguous"]), kind="stable"
    )


def _listing(rows: pd.DataFrame, name: str) -> None:
    table(
        _troubled_first(rows).rename(columns=lambda column: _HEADINGS.get(column, column.capitalize())), name
    )


def _reassign(workspace: Workspace, reading: Reading, plan: JoinPlan) -> None:
    def apply() -> None:
        if chosen.value and sample.value:
            correct(workspace.project, reading, chosen.value, sample=sample.value)
        else:
            ui.notify("Choose the scans, and the sample that they belong to.")

    scans = _troubled_first(plan.scans.reset_index())
    names = {int(row): f"{scan['id']} ({scan['status']})" for row, scan in scans.iterrows()}
    keys = _troubled_first(plan.lab_rows)["key"].unique().tolist()
    look = "outlined dense options-dense"
    chosen = ui.select(names, label="Scans", multiple=True, with_input=True).props(f"{look} use-chips")
    with box("line"):
        sample = ui.select(keys, label="Belong to", with_input=True).props(look).classes("fill")
        button("Assign", apply, look="unelevated")
    quiet("Your files stay as they are. The correction is saved in the project.")
