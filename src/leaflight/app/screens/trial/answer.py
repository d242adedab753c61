"""A trial's answer: its findings in words, and one view at a time of the figures behind them."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from nicegui import ui

from leaflight.app.runs import SavedRun
from leaflight.app.widgets.figures import figure
from leaflight.app.widgets.layout import box, card, fold, quiet
from leaflight.app.widgets.live import watch
from leaflight.app.widgets.results import verdict
from leaflight.app.widgets.tables import read_result, table
from leaflight.report.trial.drawings import Drawing, Drawings
from leaflight.report.trial.tables import SUMMARY, TrialTables
from leaflight.spectra.trait_label import TraitLabel
from leaflight.trials.design.factors import ALL
from leaflight.trials.result import Finding

_NAMES = ("date", "site", "plot", "block", "a", "b", "letters", "level", "at", "factor", "plan_label")


def show_trial(saved: SavedRun) -> None:
    """Draw a run of ``trial``. Of several traits, the main table comes first, and then a chosen one."""
    if not (answers := saved.summary.get("answers")):
        _show_trait(saved, saved.folder, saved.summary)
        return
    with card(saved.summary["headline"]):
        _main_table(saved.folder, list(answers.values()))
        names = {folder: facts["name"] for folder, facts in answers.items()}
        trait = ui.select(names, value=next(iter(names)), label="Trait").props("outlined dense options-dense")
    watch(lambda: trait.value, lambda folder: _show_trait(saved, saved.folder / folder, answers[folder]))


def _main_table(folder: Path, traits: list[Mapping[str, Any]]) -> None:
    """Show the summary, whose last columns are the ``traits``, with their names and units as headings."""
    summary = pd.read_csv(folder / SUMMARY, dtype=str, keep_default_na=False)
    titles = [TraitLabel(facts["name"], facts["unit"]).axis() for facts in traits]
    table(summary, "summary", headings=dict(zip(summary.columns[-len(titles) :], titles, strict=True)))
    quiet("Means ± standard errors with their letters, then the F tests and the coefficient of variation.")


def _show_trait(saved: SavedRun, folder: Path, facts: Mapping[str, Any]) -> None:
    findings = [Finding(**finding) for finding in facts["findings"]]
    *parts, whole = findings
    gist = whole.gist or whole.text
    differ = facts.get("differ", any(finding.differ for finding in findings))
    with verdict(
        saved, "good" if differ else "doubt", f"{whole.title}: {gist}" if parts else gist, facts["headline"]
    ):
        for line in facts.get("advice", ()):
            ui.label(line)
        for warning in facts.get("warnings", ()):  # release 0.2 kept its cautions here
            ui.label(warning).classes("caution")
        quiet(facts["design"])
        fold(
            "More, and how sure this is",
            lambda: ui.label(f"{whole.text.removeprefix(gist)} {facts['detail']}"),
        )
    with card():
        TrialViews(folder, facts, findings)
    if parts:
        with card("Date by date" if whole.site is None else "Site by site"), box("findings"):
            for finding in parts:
                ui.label(finding.title).classes("strong")
                word = "estimated" if not finding.measured else "differ" if finding.differ else "unclear"
                ui.label(word).classes("badge" if word == "differ" else "badge plain")
                ui.label(finding.text)


class TrialViews:
    """The figures and tables of one trait, for a chosen date or site."""

    def __init__(self, folder: Path, facts: Mapping[str, Any], findings: list[Finding]) -> None:
        names = [*_NAMES, *facts["factors"], facts["treatment"]]
        files = [file for file in folder.glob("*.csv") if file.name != SUMMARY]
        self._trial = TrialTables({file.stem: read_result(file, names) for file in files}, facts)
        whole = Drawings(self._trial, findings[-1].date, findings[-1].site)
        offered: dict[str, tuple[bool, Callable[[Drawings], None]]] = {
            "Best rate": ("optimum" in self._trial.tables, self._response),
            "Ranking": ("ranking" in self._trial.tables, self._ranking),
            "Sites": (
                whole.site is not None,
                lambda own: self._show(whole.sites(), self._trial.rows("means"), "means"),
            ),
            "Season": (
                len({(f.date, f.site) for f in findings if f.date != ALL}) > len({f.site for f in findings}),
                self._season,
            ),
            "Means": (True, lambda own: self._show(own.means(), own.rows("means"), "means")),
            "Differences": (
                True,
                lambda own: self._show(own.differences(), own.rows(own.contrasts), "differences"),
            ),
            "Response": ("optimum" not in self._trial.tables and any(whole.response()), self._response),
            "Field plan": (True, lambda own: self._show(own.plan(), self._trial.rows("plots"), "plots")),
            "Table": ((folder / SUMMARY).exists(), lambda _: _main_table(folder, [facts])),
            "ANOVA": (True, self._anova),
        }
        views = {name: draw for name, (applies, draw) in offered.items() if applies}
        with box("line"):
            view = ui.toggle(list(views), value=next(iter(views))).props("unelevated padding='4px 10px'")
            view.style("flex-wrap: wrap")
            box("fill")
            titles = dict(enumerate(finding.title for finding in findings))
            which = ui.select(titles, value=len(findings) - 1, label="Date" if whole.site is None else "Site")
            which.props("outlined dense options-dense").style("min-width: 140px")
        timeless = ("Table", "Sites", *(["Season"] if whole.site is None else []))
        which.bind_visibility_from(view, "value", lambda name: len(findings) > 1 and name not in timeless)
        watch(
            lambda: (view.value, findings[which.value]),
            lambda now: views[now[0]](Drawings(self._trial, now[1].date, now[1].site)),
        )

    def _show(self, drawings: Iterable[Drawing], rows: pd.DataFrame, name: str) -> None:
        drawings = list(drawings)
        for drawing in drawings:
            figure(drawing.make, drawing.name)
            quiet(drawing.caption)
        if not drawings:
            quiet("There is nothing to draw for this choice. Pick another date or site.")
        if len(rows):
            fold(f"Table of {name}", lambda: table(rows.dropna(axis=1, how="all"), name))

    def _season(self, own: Drawings) -> None:
        self._show(own.season(), self._trial.rows("means", None, own.site), "means")

    def _response(self, own: Drawings) -> None:
        self._show(own.response(), self._trial.rows("curves"), "curves")

    def _ranking(self, own: Drawings) -> None:
        self._show(own.ranking(), own.rows("ranking"), "entries")
        fold("Heritability", lambda: table(own.rows("heritability"), "heritability"))

    def _anova(self, own: Drawings) -> None:
        tests = own.rows("anova").drop(columns=["date", "site"], errors="ignore").dropna(axis=1, how="all")
        table(tests.rename(columns=lambda name: name.replace("_", " ")), "anova")
        quiet("F tests, each against the error of the units that it was given to.")
