"""All that a study writes: the model, its tables, its figures and the page."""

from collections.abc import Container, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from leaflight._utils.errors import NotApplicableError
from leaflight._utils.notices import notice
from leaflight._utils.outputs import PathArg, check_output, is_input, whole_folder
from leaflight._utils.parallel import one_blas_thread
from leaflight.evaluation.scores import BEST_OF
from leaflight.io.join.assignments import shareable_assignments
from leaflight.io.roles.applying import roles_of
from leaflight.io.writing import write_table
from leaflight.model.file import without_absolute_paths
from leaflight.report import figures, wording
from leaflight.report.model.page import shown_scores
from leaflight.report.page import Page
from leaflight.report.step_paragraphs import covariate_users
from leaflight.report.studies import data_sections, model_sections, score_sections
from leaflight.report.studies.methods import choosing, learners_of, screening, study_methods
from leaflight.report.studies.section import Section, decimals_to_rank, with_decimals
from leaflight.report.tables import cell
from leaflight.spectra.bands import describe
from leaflight.studies.contenders import DEFAULT
from leaflight.studies.recipe import ShowTable
from leaflight.studies.results import Study
from leaflight.studies.section_kinds import SECTION_KINDS
from leaflight.studies.summaries.models import notes_of_splits
from leaflight.studies.summaries.scores import optimism

PAPER_MODEL = "paper-model.leaflight"
_CHOSEN = "The method chosen in training"
_MODULES = {"data": data_sections, "model": model_sections, "score": score_sections}


def write_study(
    study: Study, folder: PathArg, overwrite: bool = False, inputs: Iterable[PathArg] = ()
) -> None:
    """Write the model, its tables, and the report with the sections that the recipe asks for."""
    folder, inputs = check_output(folder, overwrite, folder=True), list(inputs)
    with whole_folder(folder, inputs, overwrite=overwrite) as staging, one_blas_thread():
        study.model.save(staging / "model.leaflight")
        if study.paper_model is not None:
            study.paper_model.save(staging / PAPER_MODEL)
        # A user may have edited and run this very file, and an input is never replaced.
        if not is_input(folder / "recipe.toml", inputs):
            (staging / "recipe.toml").write_text(study.loaded.text, "utf-8")
        contents = _write_page(study, staging)
        tables = {
            "scores": study.scores,
            "predictions": study.predictions,
            "assignments": shareable_assignments(study.training.scans),
            "contents": pd.DataFrame(contents.items(), columns=["file", "caption"]),
        }
        for name, table in tables.items():
            write_table(table, staging / f"{name}.csv")


def _write_page(study: Study, folder: Path) -> dict[str, str]:
    """Write the page with its tables and figures, and give the caption of each of those files."""
    model, recipe, left_out, contents = study.model, study.recipe, list(study.left_out), dict[str, str]()
    size = f"{len(study.y)} {model.level} samples, {len(model.bands)} bands ({describe(model.wavelengths)})"
    paper = f" After {recipe.paper}" if recipe.paper else ""
    page = Page(folder, f"{model.label.title}: {recipe.title}", f"{size}.{paper}", model.unit)
    shown: list[tuple[str, ShowTable]] = []

    def add_sections(of: str | None, about: Container[str]) -> None:
        for name, show in recipe.show.items():
            belongs = show.of == of and SECTION_KINDS[show.kind or name].about in about
            if belongs and _add_section(Section(study, page, name, contents), show, left_out):
                shown.append((show.kind or name, show))

    add_sections(None, ["data"])
    for key, compare in recipe.compare.items():
        page.section(compare.title or key)
        page.text(compare.text)
        page.text(screening(study, key))
        if any(contender.name != DEFAULT for contender in study.comparisons[key]):
            score_sections.comparison(Section(study, page, key, contents), key)
            add_sections(key, _MODULES)
        else:
            page.text("None of these methods can run on these data: see what was left out.")
    add_sections(None, ["model", "score"])
    missing = notes_of_splits(study, "left_out")
    left_out += missing
    _closing(study, page, [note for note in notes_of_splits(study, "notes") if note not in missing])
    _save_soil(Section(study, page, "soil", contents))
    page.methods(study_methods(study, shown), [recipe.paper] if recipe.paper else [])
    # The summary comes first, but only now is it known what was left out.
    body, sheets, page.blocks, page.sheets = page.blocks, page.sheets, [], []
    _summary(Section(study, page, "headline", contents), left_out)
    page.blocks += body
    page.sheets += sheets
    page.write()
    return contents


def _add_section(section: Section, show: ShowTable, left_out: list[str]) -> bool:
    """Add a section, and tell whether the data allowed it."""
    name = show.kind or section.name
    title = SECTION_KINDS[name].title
    if show.of:
        title = f"{section.study.recipe.compare[show.of].title or show.of}: {title[0].lower()}{title[1:]}"
    section.page.section(title)
    try:
        getattr(_MODULES[SECTION_KINDS[name].about], name)(section, show)
    except NotApplicableError as error:
        section.page.text(f"Left out. {error}")
        notice(f"Left out “{title}”. {error}", left_out, code="section-left-out")
        return False
    return True


def _save_soil(section: Section) -> None:
    if (soil := section.study.loaded.builder.soil) is not None:
        table = pd.DataFrame(
            soil.values.T, pd.Index(soil.wavelengths, name="nm"), soil.samples.index.astype(str)
        )
        section.save(table, "The measured soil under the simulated canopies")


def _summary(section: Section, left_out: list[str]) -> None:
    study, page = section.study, section.page
    model, first = study.model, study.model.headline_scores
    quick = "This is a quick run, not the full study. The methods section has the settings that ran."
    page.verdict(model.verdict, [] if study.loaded.cuts is None else [quick], model.cautions)
    tiles = {
        "R²": cell(first["r2"], "r2"),
        "RMSE": model.label.amount(first["rmse"]),
        "samples scored": str(first["n"]),
    }
    page.tiles(tiles | {"methods compared": str(len(study.predicted.outer.predicted))})
    if model.verdict.grade != "none":
        page.text(wording.intervals(model))
    if left_out:
        page.section("Left out or changed for these data")
        page.bullets(without_absolute_paths(left_out))
    page.section("The saved model")
    page.text(f"The saved model is {study.method_label}, refitted on all {len(study.y)} samples.")
    page.text(choosing(study))
    page.text(_paper_model(study))
    if covariates := [covariate.name for covariate in study.training.covariates]:
        page.text(covariate_users(covariates, learners_of(study)))
    _leading_scores(study, page)
    rows = study.predictions.iloc[-first["n"] :]
    measured, predicted = (rows[name].to_numpy(float) for name in (f"{model.target}_measured", model.target))
    section.figure(
        figures.agreement(measured, predicted, model.label), "The headline's predictions. The line is 1:1."
    )
    drawn = figures.residuals(measured, predicted, model.label, model.usual_reach(predicted))
    section.figure(drawn, "Their errors. The grey band is the usual 90% prediction interval.", "residuals")
    _optimism(section)


def _paper_model(study: Study) -> str:
    method, model = study.loaded.paper_method, study.paper_model
    if method is None:
        return ""
    if model is None:
        return f"The paper's own method, {method.label}, did not run, so it is not saved."
    scores = model.headline_scores
    return (
        f"The paper's own method, {method.label}, is saved too, as {PAPER_MODEL}, for predictions and maps. "
        f"On the headline's samples it has an R² of {scores['r2']:.3f} and an RMSE of "
        f"{model.label.amount(scores['rmse'])}."
    )


def _leading_scores(study: Study, page: Page) -> None:
    scores, labels = study.scores, study.loaded.labels
    leading = (np.arange(len(scores)) < 6) | scores["method"].isin([DEFAULT, study.model.method])
    names = [_CHOSEN if name.startswith(BEST_OF) else labels.get(name, name) for name in scores["method"]]
    scores = scores.assign(method=names)
    rows = scores[leading]
    first = ["method", *(name for name in ("held_out", "splits") if rows[name].nunique() > 1)]
    shown = shown_scores(rows, *first).drop(columns=["n", "rank_within", "rrmse", "mape", "rpd", "rpiq"])
    for metric in ("r2", "rmse"):
        shown[metric] = with_decimals(rows[metric], decimals_to_rank(rows, metric))
    caption = (
        "The headline, the best methods and the saved one, with their splits pooled; scores.csv has all."
    )
    if rows["p"].any():
        caption += " p tests the difference from the headline."
    page.table(shown, caption, lead=True, name="scores", full=scores)


def _optimism(section: Section) -> None:
    table = optimism(section.study)
    if table is not None:
        section.page.section("What shortcuts would add")
        caption = (
            "The best of the recipe's own methods on the headline's splits, with and without "
            "shortcuts. Only the first row says what new samples will give"
        )
        section.table(table, caption, "optimism")
        if (table["r2"].round(3).diff() < 0).any():
            section.page.text(
                "A shortcut raises the score on average, but not every time. Each training part can choose "
                "another method, or other features, and here those did better together than the one choice "
                "that was made with the test samples in view."
            )


def _closing(study: Study, page: Page, learned: list[str]) -> None:
    if study.recipe.departures:
        page.section("Departures from the paper")
        page.bullets(study.recipe.departures)
    page.section("What was read, cleaned and decided")
    page.roles(roles_of(study.training.scans))
    learned = [note.replace("The default method", study.loaded.labels[DEFAULT]) for note in learned]
    notes = [*dict.fromkeys([*study.training.notes, *learned])]
    if study.loaded.cuts is not None:
        cuts = "; ".join(study.loaded.cuts) or "nothing, since it has no quick table"
        notes.append(f"The quick run changed these keys of the recipe: {cuts}.")
    notes.append("recipe.toml has the recipe, and assignments.csv lists every scan.")
    page.bullets(without_absolute_paths(notes))
