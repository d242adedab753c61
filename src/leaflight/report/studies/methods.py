"""The methods section of a study's report, made from the steps and the splits that ran."""

import re
from collections import Counter
from collections.abc import Sequence

from leaflight._utils.cache import fingerprint
from leaflight._utils.words import in_words
from leaflight.physics.description import design_in_words
from leaflight.physics.design import Design
from leaflight.report.methods import data_paragraph, final_settings, scores_paragraph
from leaflight.report.provenance import software_paragraph
from leaflight.report.step_paragraphs import NamedStep, covariates_paragraph, named_steps, step_paragraphs
from leaflight.studies.contenders import DEFAULT, Contender
from leaflight.studies.recipe import ShowTable
from leaflight.studies.results import Study
from leaflight.studies.runner import SIMULATIONS
from leaflight.studies.summaries.data import feature_sets, lookup_design
from leaflight.studies.summaries.scores import screened, share_repeats

_SCORES = {
    "rrmse": "RRMSE is the RMSE in percent of the mean lab value",
    "mae": "MAE is the mean absolute error",
    "mape": "MAPE is the mean of each absolute error in percent of its lab value",
    "rpd": "RPD is the lab values' standard deviation over the RMSE",
    "rpiq": "RPIQ is the lab values' interquartile range over the RMSE",
}


def study_methods(study: Study, sections: Sequence[tuple[str, ShowTable]]) -> dict[str, str]:
    """Write the methods, a paragraph under each title. ``sections`` are the report's, each with its kind."""
    model, training = study.model, study.training
    described = [chain for _, show in sections for chain in feature_sets(study, show).values()]
    chains = (named_steps(c.step_labels, c.steps) for c in [*_that_ran(study), *described])
    features, learners = [named for chain in chains for named in chain], learners_of(study)
    steps = step_paragraphs([*features, *learners], training.data, study.loaded.builder.names)
    paragraphs = [("Study", _study(study)), ("Data", data_paragraph(training))]
    for key, compare in study.recipe.compare.items():
        paragraphs.append((f"Comparison “{compare.title or key}”", _compared(study, key, steps)))
    paragraphs += [
        *steps.items(),
        ("Covariates", covariates_paragraph(training.covariates, learners)),
        ("Validation", f"{_scoring(study)} {_choice(study)}"),
        ("Scores", f"{_scores(study)} {scores_paragraph(model)}"),
        ("Further analyses", " ".join(dict.fromkeys(_analysis(study, *one, steps) for one in sections))),
        ("The saved model", _saved(study)),
        ("Software", software_paragraph(model.record["versions"], model.record["seed"])),
    ]
    merged: dict[str, str] = {}
    for title, text in paragraphs:  # a recipe's label may be one of our titles
        if text.strip():
            merged[title] = " ".join(f"{merged.get(title, '')} {text}".split())
    return merged


def learners_of(study: Study) -> list[NamedStep]:
    """List the learners that ran, the default method last. A label that stands for two gets their titles."""
    found: dict[str, NamedStep] = {}
    for key in study.recipe.compare:
        for contender in _that_ran(study, key):
            label, learner = contender.learner_label, contender.learner
            if label in found and fingerprint(found[label].step) != fingerprint(learner):
                label = f"{label} in “{study.recipe.compare[key].title or key}”"
            follows = bool(contender.steps) or (label in found and found[label].follows)
            found[label] = NamedStep(label, learner, follows)
    default = study.loaded.builder.default()
    if DEFAULT in study.predicted.outer.predicted:
        found.setdefault(default.label, NamedStep(default.label, default.learner))
    return list(found.values())


def choosing(study: Study) -> str:
    """Say how the saved model was chosen and scored, and what the training parts chose."""
    text = f"{_scoring(study)} {_choice(study)}"
    if len(study.winners) > 1:
        counts = Counter(study.winners).most_common(4)
        picks = in_words(f"{study.loaded.labels[name]} ({count}×)" for name, count in counts)
        text += f" The training parts most often chose {picks}."
    return text


def screening(study: Study, key: str) -> str:
    """Say which features a comparison's screen kept, if it has one."""
    if study.recipe.compare[key].screen is None:
        return ""
    (yardstick, *others), passed = screened(study, key)
    if passed == [yardstick]:
        return (
            f"The screen removed all transforms but one. None of the other {len(others)} did as well as "
            f"{yardstick} within the training parts, so only {yardstick} went on."
        )
    return (
        f"The screen kept {len(passed)} of {1 + len(others)} transforms, which did at least as well as "
        f"{yardstick} within the training parts: {in_words(passed)}."
    )


def _that_ran(study: Study, key: str | None = None) -> list[Contender]:
    """List the recipe's own contenders that ran, in one comparison or in all."""
    own = (members[:-1] for name, members in study.loaded.comparisons.items() if key in (name, None))
    return [c for members in own for c in members if c.name in study.predicted.outer.predicted]


def _design(design: Design, paragraphs: dict[str, str]) -> str:
    """Describe a design of simulations, or refer to the paragraph that does."""
    text = design_in_words(design)
    described = [title for title, paragraph in paragraphs.items() if text in paragraph]
    return f"Their design is given under “{described[0]}”." if described else text


def _study(study: Study) -> str:
    recipe, sentences = study.recipe, []
    if recipe.paper:
        departures = ", with the departures that are listed above" if recipe.departures else ""
        sentences.append(f"The analysis repeated that of {_citation(recipe.paper)}{departures}.")
    if study.loaded.cuts:
        sentences.append("This was a quick run: the settings below are those that ran, not the full study's.")
    if DEFAULT in study.predicted.outer.predicted:
        sentences.append(
            f"As a benchmark, each comparison also included {study.loaded.labels[DEFAULT]}, this software's "
            "standard method, on the untreated spectra."
        )
    return " ".join(sentences)


def _citation(paper: str) -> str:
    """Shorten a reference that begins with its authors and year. Any other is cited whole."""
    if found := re.match(r"([^\s,]+)[^,(]*(?:,[^,(]+){2,}(\(\d{4}\))", paper):
        return f"{found[1]} et al. {found[2]}"
    return paper.rstrip(".")


def _compared(study: Study, key: str, steps: dict[str, str]) -> str:
    compare = study.recipe.compare[key]
    members = [contender for contender in study.comparisons[key] if contender.name != DEFAULT]
    if not members:
        return "None of its methods ran."
    learners = list(dict.fromkeys(contender.learner_label for contender in members))
    listed = "; ".join(learners) if any(", " in label for label in learners) else in_words(learners)
    fitted = f"The learners were {listed}. Each was fitted" if learners[1:] else f"{listed} was fitted"
    sets = list(dict.fromkeys(map(_feature_set, members)))
    sentences = [compare.text, f"{fitted} to {sets[0] or 'the untreated spectra'}."]
    if compare.screen is not None:
        then = study.loaded.builder.chain_label(compare.then)
        then = f", each followed by {then}" if then else ""
        sentences[1] = f"{fitted} to the transforms that passed the screen{then}."
    elif len(sets) > 1:
        sentences[1] = f"{fitted} to each of {len(sets)} sets of features: {'; '.join(sets)}."
    for later in [name for name, table in study.recipe.compare.items() if table.screen == key][:1]:
        sentences.append(
            f"Their RMSE in the inner folds was the screen for later comparisons. {screening(study, later)} "
            "For its own choice of a method, each training part made its own screen."
        )
    if members[0].design is not None:
        design = Design.of(members[0].design)
        sentences.append(
            f"These features were learned from {min(len(design), SIMULATIONS):,} simulated spectra, not "
            f"from the samples. {_design(design, steps)}"
        )
    if study.repeats(key) < study.splits.repeats:
        sentences.append(f"It used the first {study.repeats(key)} of the {study.splits.repeats} repeats.")
    if compare.optimistic and any(contender.selects for contender in members):
        sentences.append(
            "For the scores that are marked as optimistic, the features were selected once, on all samples."
        )
    return " ".join(sentences)


def _feature_set(contender: Contender) -> str:
    """Give a set of features' label, and its steps in their order unless the label says them."""
    label, steps = contender.features_label, " + ".join(contender.step_labels)
    return f"{label} = {steps}" if label and steps and label != steps else label or steps


def _scoring(study: Study) -> str:
    split, splits = study.recipe.split, study.splits
    held = f"held out {split.test:.0%} of the {_units(study)}"
    how = {
        "folds": f"{splits.per_repeat}-fold cross-validation",
        "random": f"a random split that {held}",
        "sorted": f"one split that {held}, evenly along the sorted lab values",
    }[split.kind]
    if len(splits.outer) == 1:
        how += f" ({len(splits.outer[0].train)} for training and {len(splits.outer[0].test)} for the test)"
    if split.kind == "random" and study.strata:
        how += f", stratified by {study.strata}"
    holdout = study.training.holdouts[0]
    if holdout.column:
        how += f", keeping each {holdout.column} together"
    elif _units(study) != "samples":
        how += ", keeping replicates and duplicate spectra together"
    if splits.repeats > 1:
        how += f", repeated {splits.repeats} times"
    return f"Methods were scored by {how}; scaling, selection and tuning used the training part alone."


def _units(study: Study) -> str:
    """Name what a random draw picks."""
    groups = study.training.holdouts[0].groups
    return "samples" if len(set(groups)) == len(groups) else "groups of samples"


def _choice(study: Study) -> str:
    count, every = len(study.splits.inner), len(study.splits.outer)
    parts = "the training part" if count == 1 else f"each of the {count} training parts"
    if count < every:
        parts = "the first training part" if count == 1 else f"each of the first {count} training parts"
    if study.chooser.labels is not None:
        rule = (
            f"the method with the lowest RMSE in its worst group of {study.chooser.labels.name}. Among those "
            "within 2% of that, the smallest range across the groups decided"
        )
    else:
        rule = (
            f"the method with the lowest squared error, or {study.eligible[0].label} if that was within one "
            "standard error of it"
        )
    text = (
        f"Within {parts}, {study.recipe.choice.folds}-fold cross-validation chose {rule}. That choice was "
        "scored on the samples that it never saw (Varma and Simon 2006)"
    )
    if study.training.test is None:
        return f"{text}, which gave the headline."
    return f"{text}. The headline is from the test set ({study.training.test_condition}), which no step saw."


def _scores(study: Study) -> str:
    recipe = study.recipe
    used = {*recipe.metrics, *(name for table in recipe.compare.values() for name in table.training_metrics)}
    sentences = [f"{words}." for metric, words in _SCORES.items() if metric in {*used, *recipe.classes}]
    sentences.append("Training scores are those of each split's model on its own training part.")
    if study.splits.repeats > 1:
        sentences.append("A comparison's table gives the mean and standard deviation of each repeat's score.")
    if study.scores["p"].any():
        sentences.append(
            "Differences in RMSE from the headline were tested with the corrected resampled t-test (Nadeau "
            "and Bengio 2003), and p was adjusted for multiple comparisons (Holm 1979)."
        )
    if study.y.min() >= 0:
        sentences.append("A negative prediction was set to zero.")
    return " ".join(sentences)


def _analysis(study: Study, kind: str, show: ShowTable, steps: dict[str, str]) -> str:
    """Describe a section of the report that is more than a view of the scores."""
    if kind == "lookup":
        design = lookup_design(study, show)
        return (
            f"Each spectrum was matched, by the lowest RMSE over the bands, to one of {len(design):,} "
            f"simulated spectra. {_design(design, steps)}"
        )
    if kind == "shares":
        shares = in_words(f"{share:.0%}" for share in sorted(show.shares))
        return (
            f"For the scores with fewer lab values, methods were trained on a random {shares} of the "
            f"{_units(study)} in each training part, in the first {share_repeats(study, show)} repeats. "
            "The test samples stayed the same."
        )
    if kind == "importance":
        seeds = f"with each of {show.seeds} seeds" if show.seeds > 1 else "with one seed"
        return (
            f"For the importance of the inputs, methods were refitted to all samples {seeds}. That of a "
            "network or of trees is the mean |SHAP value| (Lundberg and Lee 2017) over up to 100 samples; "
            "for networks it was estimated by expected gradients (Erion et al. 2021) from 16 background "
            "samples."
        )
    if kind == "groups" and study.labels is not None:
        return (
            f"Held-out predictions were also scored in each group of {study.labels.name}, with groups of "
            "under ten samples pooled."
        )
    return {
        "correlation": "The correlations shown are Pearson's, over all samples, and entered no score.",
        "hidden": "The hidden layers were described for networks refitted to all samples.",
        "tests": "Differences between methods were tested over the splits by a paired t-test, or by "
        "Wilcoxon's signed-rank test where the Shapiro–Wilk test rejected normality at p < 0.05. Since the "
        "splits overlap, conclusions rest on the corrected resampled t-test (Nadeau and Bengio 2003).",
    }.get(kind, "")


def _saved(study: Study) -> str:
    text = f"The same rule, on all inner folds together, chose {study.method_label}."
    models = [(f"{text} It was refitted to all {len(study.y)} samples.", study.model)]
    if study.paper_model is not None and study.loaded.paper_method is not None:
        models.append(
            (
                f"The paper's own method, {study.loaded.paper_method.label}, was refitted too.",
                study.paper_model,
            )
        )
    return " ".join(f"{words} {final_settings(model.evidence)}" for words, model in models)
