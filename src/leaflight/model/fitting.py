"""``fit``: train a method, and score it on samples that it has never seen."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, overload

import numpy as np
import pandas as pd

from leaflight.core.metrics import r2, rmse
from leaflight.core.step import Step
from leaflight.errors import LeaflightError, NotApplicableError
from leaflight.evaluation.nested import Outcome, Trial, floor_of, fold_trials, outer_folds, pooled, run_trials
from leaflight.evaluation.scoring import date_means, full_scores
from leaflight.io.values import lab_values
from leaflight.model.assembly import assemble, held_out_table
from leaflight.model.checking import score_predictions
from leaflight.model.comparing import baselines, compare_methods, curve_trials, rivals
from leaflight.model.covariates import with_covariates
from leaflight.model.evidence import Evidence
from leaflight.model.fitted import Model
from leaflight.model.methods import Method, as_method
from leaflight.model.score_rows import DATE_MEAN, named_row, score_row, score_rows, verdict_of
from leaflight.model.training import Training, prepare
from leaflight.notices import log
from leaflight.parallel import one_blas_thread
from leaflight.plain import Array
from leaflight.spectra.data import Spectra, need_spectra


@overload
def fit(spectra: Spectra, target: str, **options: Any) -> Model: ...
@overload
def fit(spectra: Spectra, target: list[str], **options: Any) -> dict[str, Model]: ...
def fit(  # type: ignore[misc]
    spectra: Spectra,
    target: str | list[str],
    *,
    method: str | Step | None = None,
    compare: str | Sequence[str | Step] | None = None,
    folds: int | None = None,
    seed: int = 0,
    **preparation: Any,
) -> Model | dict[str, Model]:
    """Fit and score a model of ``target``, or one for each of a list of targets.

    Parameters
    ----------
    method : steps joined by ``+``, the learner last. Default: ``default``.
    compare : other methods to rank on the same folds, or ``all``. Without ``method`` the best is kept.
    folds : the number of outer folds.
    group : columns whose values are held out whole, each in turn. The first gives the headline.
    date : the column of sampling dates or stages.
    test : a condition such as ``year=2025``, for samples that are kept out of all fitting.
    covariates : columns that the model takes beside the spectra.
    level, trait : ``leaf`` or ``canopy``, and the simulated trait that the target resembles.
    drop_bands, resample : as for ``clean``.
    """
    if isinstance(target, Iterable) and not isinstance(target, str):
        options = {"method": method, "compare": compare, "folds": folds, "seed": seed, **preparation}
        for name in target:
            need_spectra(spectra).column(name)
        return {name: fit(spectra, name, **options) for name in target}
    if folds is not None and folds < 2:
        raise LeaflightError(f"Cross-validation needs at least 2 folds, not {folds}.")
    main, others = as_method("default" if method is None else method, seed), rivals(compare, seed)
    with one_blas_thread():
        training = prepare(spectra, str(target), **preparation)
        return fit_prepared(training, main, others, bool(others) and method is None, folds, seed)


def fit_prepared(
    training: Training, main: Method, others: list[Method], choose: bool, folds: int | None, seed: int
) -> Model:
    """Score ``main`` beside ``others`` and the baselines; with ``choose``, keep the best of them instead."""
    data, count = training.data, len(training.data)
    labels = outer_folds(training.holdouts[0].groups, folds or (5 if choose else None), seed)
    field = [m for m in [main, *others, *baselines(seed)] if choose or m.name != main.name]
    log.info("Fitting %s on %d samples × %d bands.", training.target, count, data.columns.n_bands)
    comparison = compare_methods(field, data, labels, choose, training.notes)
    main = comparison.winner or main

    plan = _plan(training, labels, folds, seed)
    if comparison.chosen:
        del plan["holdout", 0]
    runs = _run(main, training, plan)
    own = runs.setdefault(("holdout", 0), comparison.chosen or [])
    held_out = {k: pooled(runs["holdout", k], count) for k in range(len(training.holdouts))}
    predicted, final = held_out[0], runs["final", 0][0].fitted
    if not np.isfinite(predicted).all():
        raise LeaflightError(f"{main.name} gives predictions that are not finite. Choose another --method.")

    name = f"best of {len(comparison.folds)}: {main.name}" if choose else main.name
    beside = {other: pooled(outcomes, count) for other, outcomes in comparison.folds.items()}
    rows = score_rows(training, name, predicted, beside, labels, seed)
    model = assemble(training, main.name, final, held_out, verdict_of(training, rows), rows, seed)
    predictions = held_out_table(model, training, predicted, labels)
    holdouts = [score_row(training, main.name, held_out[k], k, seed) for k in sorted(held_out)]
    if training.test is not None:
        model, tested = with_test(model, training, [m for m in field if m.name in beside], name, seed)
        predictions = pd.concat([predictions.assign(set="training"), tested.assign(set="test")])
        holdouts.insert(0, model.record["scores"][0])
    return model.with_evidence(
        Evidence(
            training,
            predictions,
            final,
            _scoring_words(training, labels, choose),
            [outcome.fitted for outcome in comparison.folds.get(main.name, own)],
            pd.DataFrame(holdouts),
            _curve(data.y, plan, runs, comparison.folds.get(main.name, own)),
        )
    )


def _plan(
    training: Training, labels: Array, folds: int | None, seed: int
) -> dict[tuple[str, float], list[Trial]]:
    """Every training set that the kept method needs, so that it can learn them as one batch."""
    data = training.data
    plan: dict[tuple[str, float], list[Trial]] = {("holdout", 0): fold_trials(labels, data.groups)}
    for k, holdout in enumerate(training.holdouts[1:], 1):
        split = outer_folds(holdout.groups, min(folds or 5, 5), seed)
        plan["holdout", k] = fold_trials(split, holdout.groups)
    plan["final", 0] = [Trial(np.arange(len(data)), np.arange(0), data.groups)]
    return plan | {
        ("curve", share): trials for share, trials in curve_trials(plan["holdout", 0], seed).items()
    }


def _run(
    method: Method, training: Training, plan: dict[tuple[str, float], list[Trial]]
) -> dict[tuple[str, float], list[Outcome]]:
    try:
        outcomes = iter(run_trials(method, training.data, [t for trials in plan.values() for t in trials]))
    except NotApplicableError:
        # The learning curve's small training sets are no reason to give up a method.
        if not any(kind == "curve" for kind, _ in plan):
            raise
        return _run(method, training, {key: trials for key, trials in plan.items() if key[0] != "curve"})
    return {key: list(islice(outcomes, len(trials))) for key, trials in plan.items()}


def with_test(
    model: Model, training: Training, others: list[Method], name: str, seed: int
) -> tuple[Model, pd.DataFrame]:
    """The model with the test set's scores as its headline, and its predictions there."""
    test, data = training.test, training.data
    assert test is not None
    y, X, dates = (
        lab_values(test, training.target),
        with_covariates(test, training.covariates),
        training.dates_of(test),
    )
    table = model.predict_cleaned(test)
    predictions = {name: table[training.target].to_numpy()}
    predictions |= {m.name: np.maximum(m.learn(data).predict(X), floor_of(data.y)) for m in others}
    if dates is not None and len(np.unique(dates)) > 1:
        predictions[DATE_MEAN] = date_means(y, dates, np.arange(len(y)))
    title = f"the test set ({training.test_condition})"
    rows = [
        named_row(key, full_scores(y, value, None, dates, seed), title) for key, value in predictions.items()
    ]
    rows[0]["coverage"] = score_predictions(table, training.target)["coverage"]
    return replace(model, verdict=verdict_of(training, rows), record=model.record | {"scores": rows}), table


def _curve(
    y: Array,
    plan: dict[tuple[str, float], list[Trial]],
    runs: dict[tuple[str, float], list[Outcome]],
    whole: list[Outcome],
) -> pd.DataFrame | None:
    points = [(np.mean([len(t.train) for t in plan[key]]), runs[key]) for key in runs if key[0] == "curve"]
    points.append((np.mean([len(y) - len(outcome.test) for outcome in whole]), whole))
    rows = [(round(size), rmse(y, p), r2(y, p)) for size, run in points for p in [pooled(run, len(y))]]
    return pd.DataFrame(rows, columns=["samples", "rmse", "r2"]) if len(rows) > 1 else None


def _scoring_words(training: Training, labels: Array, choose: bool) -> str:
    column = training.holdouts[0].column
    kept = f"each {column} held out whole" if column else "replicates and duplicate spectra kept together"
    choice = ", the choice of method" * choose
    test = f" The headline is from samples with {training.test_condition}, which no step saw." * (
        training.test is not None
    )
    return (
        f"It was scored by nested {len(np.unique(labels))}-fold cross-validation, with {kept}; scaling, "
        f"selection{choice} and tuning were repeated inside each training fold.{test}"
    )
