"""What keeps an update honest, whatever it learns with: only new samples count, and few promise little."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri, stdtrit

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight.core.data import Data, Fitted
from leaflight.evaluation.design.sampling import find_design
from leaflight.evaluation.design.units import check_powers_of_ten, converted, is_one_unit
from leaflight.evaluation.domain import Learned
from leaflight.evaluation.intervals import COVERAGE
from leaflight.evaluation.score_table import ScoreTable
from leaflight.evaluation.scores import Scores
from leaflight.evaluation.update_verdict import judge_update
from leaflight.io.tables.lab_values import lab_values
from leaflight.model.assembly import assemble
from leaflight.model.campaigns.unit_change import unit_factor
from leaflight.model.covariates import input_columns, with_covariates
from leaflight.model.fitted import Model
from leaflight.model.prediction.level import check_level
from leaflight.model.prediction.recognition import recognise
from leaflight.model.sample_records import record_bins
from leaflight.model.training_set import (
    Training,
    check_target,
    labelled,
    usable_samples,
    without_covariate_gaps,
)
from leaflight.spectra.columns import name_key
from leaflight.spectra.data import Spectra
from leaflight.spectra.screening import set_aside
from leaflight.spectra.trait_label import TraitLabel, from_heading, label_of, relabelled

LEAST_SAMPLES = 5
BEFORE = "before the update"


def new_training_set(
    model: Model,
    spectra: Spectra,
    target: str,
    group: str | None,
    level: str | None,
    label: str | None = None,
    unit: str | None = None,
    units: str | None = None,
) -> tuple[Training, bool] | None:
    """Prepare the labelled samples that the model was not trained on. Return None if there are none.

    The second item is false if some of their lab values were trained on, with scans by another sensor.
    """
    target = str(spectra.column(target).name)
    spectra, one_unit = labelled(spectra, target), is_one_unit(units)
    if units and not one_unit:
        spectra = converted(spectra, target, units)
    scans = model.cleaning.per_scan(without_covariate_gaps(spectra, model.covariates))
    samples, notes = usable_samples(scans, model.covariates), scans.notes
    known = recognise(model, samples, spectra.bands, scans, target)
    if len(samples):
        check_level(model, spectra, scans.usable, known, level)
    old = known.in_training
    if known.rescanned.any():  # then this is another sensor, and its likeness to the first is worth learning
        notice(
            f"The model was trained on the lab values of {np.sum(known.rescanned | old)} of these samples, "
            "with scans by another sensor. They can correct it for this one, but cannot narrow intervals.",
            notes,
            code="same-lab-values",
            weight="changes the answer",
        )
    elif old.any() and old.all():
        text = f"The model was trained on all {len(old)} of these samples, so they cannot correct or test it."
        notice(text, code="in-training")
        return None
    elif old.any():
        _check_enough_new(model, old)
        ids = samples.samples.index[old]
        text = f"Left out {len(ids)} samples that the model was trained on: {listing(ids, 4)}."
        notice(text, notes, code="in-training")
        scans = set_aside(scans, scans.scans["sample"].isin(ids).to_numpy(), "the model was trained on it")
        samples = samples.take(~old)
    y = lab_values(samples, target)
    check_target(target, y, LEAST_SAMPLES)
    design = find_design(samples, y, notes, group=group)
    design = replace(design, holdouts=design.holdouts[:1])
    X, columns = with_covariates(samples, model.covariates), input_columns(model.bands, model.covariates)
    data = Data(X, y, columns, design.holdouts[0].groups, model.level, model.trait)
    if not one_unit:
        _check_units(model, target, data)
    stated = label_of(samples, target)
    if target == model.target and target not in samples.units and model.label.unit not in ("", stated.unit):
        stated = TraitLabel(stated.name)  # the user has overruled what this heading suggests
    named = relabelled(_label_after_update(model, target, stated, data), label, unit)
    training = Training(
        target,
        data,
        samples,
        scans,
        spectra.bands,
        model.cleaning,
        model.covariates,
        design,
        notes=notes,
        label=named,
    )
    return training, not known.rescanned.any()


def assemble_update(
    old: Model,
    training: Training,
    final: Fitted,
    held_out: Array,
    table: ScoreTable,
    independent: bool,
    seed: int,
) -> Model:
    """Make the updated model, with an expected error and an interval that allow for a lucky few samples."""
    y, scores = training.data.y, table.headline
    count, unit = table.distinct, _unit_factor(old, training.data)
    earlier_rmse = unit * announced_rmse(old)
    expected = expected_rmse(scores.rmse, count, earlier_rmse)
    if not independent:
        expected = max(expected, earlier_rmse)
    table = replace(table, headline=_with_small_sample_limits(scores, count, float(np.var(y))))
    updated = assemble(training, scores.method, final, [held_out], table, seed, earlier_spectra(old))

    least = float(stdtrit(count, (1 + COVERAGE) / 2)) * expected
    half_width = max(updated.half_width, least, 0.0 if independent else unit * old.half_width)
    rows = [updated.headline_scores | {"rmse_expected": expected}, *updated.record["scores"][1:]]
    if independent:
        other_unit = unit != 1 and training.label.unit != old.label.unit
        before = None if other_unit else next(row.rmse for row in table.methods if row.method == BEFORE)
        verdict = judge_update(training.label, table, old.verdict, before, earlier_rmse, expected)
    else:
        detail = (
            f"Expect errors of about {training.label.amount(expected)}, since the model was trained on these "
            "lab values and they test only the sensor. Check it with about ten new ones."
        )
        verdict = replace(old.verdict, detail=detail)
    samples = updated.training_samples
    if old.trained_on is not None and samples is not None:
        samples = old.trained_on.followed_by(samples)
    return replace(
        updated,
        half_width=half_width,
        verdict=verdict,
        nonnegative=old.nonnegative and updated.nonnegative,
        training_samples=samples,
        record=updated.record | {"scores": rows, "updated_from": old.record},
    )


def earlier_spectra(model: Model) -> Learned | None:
    """Give the spectra that a model has learned from so far, as its file remembers them."""
    if (records := model.trained_on) is None:
        return None
    values = record_bins(model.wavelengths).spread_out(records.spectra.astype(float))
    campaigns = np.zeros(len(records), dtype=int) if model.history is None else model.history.campaigns
    return Learned(values, records.held_out, campaigns)


def announced_rmse(model: Model) -> float:
    """Give the RMSE that a model was said to have, by its fit or its last update."""
    scores = model.headline_scores
    return float(scores.get("rmse_expected", scores["rmse"]))


def expected_rmse(held_out: float, count: int, earlier: float) -> float:
    """Give the RMSE to expect of a corrected model, from that on ``count`` new samples and the ``earlier``.

    A few values seldom make a model better than it was on its own population, and estimating an offset and
    a slope from them adds 2 / count to the variance. So that error is expected, unless the new samples rule
    it out (at 95%, one-sided) or show a larger one.
    """
    return max(held_out, min(earlier * float(np.sqrt(1 + 2 / count)), _rmse_limit(held_out, count, 0.95)))


def _rmse_limit(rmse: float, count: int, probability: float) -> float:
    """Give the value that the true RMSE is below with this probability, if errors are normal."""
    return rmse * float(np.sqrt(count / chdtri(count, probability)))


def _with_small_sample_limits(scores: Scores, count: int, variance: float) -> Scores:
    """Widen the confidence intervals: a bootstrap of a few errors cannot draw a larger one than it has."""
    low = float(np.fmin(scores.rmse_low, _rmse_limit(scores.rmse, count, 0.025)))
    high = float(np.fmax(scores.rmse_high, _rmse_limit(scores.rmse, count, 0.975)))
    r2_low = float(np.fmin(scores.r2_low, 1 - high**2 / variance))
    r2_high = float(np.fmax(scores.r2_high, 1 - low**2 / variance))
    return replace(scores, rmse_low=low, rmse_high=high, r2_low=r2_low, r2_high=r2_high)


def _check_units(model: Model, target: str, data: Data) -> None:
    """Ask if some of the new lab values seem to be in another unit than the rest."""
    predicted = model.apply(data.X).value
    rows = (data.y > 0) & (predicted > 0)
    if rows.sum() >= LEAST_SAMPLES:
        evidence = np.log(predicted[rows])[:, None]
        check_powers_of_ten(target, data.y[rows], evidence, float(np.median(predicted[rows])))


def _label_after_update(old: Model, target: str, stated: TraitLabel, data: Data) -> TraitLabel:
    """Keep the trait's name and unit, unless the new lab values state another, or show another unit.

    A column of another name may be another measurement, such as SPAD, so it inherits neither.
    """
    same_name = name_key(from_heading(target).name) == name_key(from_heading(old.target).name)
    if stated.unit != old.label.unit and (stated.unit or not same_name):
        return stated
    return old.label if stated.unit or _unit_factor(old, data) == 1 else TraitLabel(old.label.name)


def _unit_factor(old: Model, data: Data) -> float:
    return unit_factor(old.apply(data.X).value, data.y)


def _check_enough_new(model: Model, in_training: Array) -> None:
    trained = f"The model was trained on {in_training.sum()} of these {len(in_training)} samples"
    if not model.remembers_all:
        raise LeaflightError(
            f"{trained}, and may have been on more: this older model file remembers only some of its "
            "training samples. Give only new samples, or fit it again.",
            code="in-training",
            remembers_all=False,
        )
    if np.sum(~in_training) < LEAST_SAMPLES:
        raise LeaflightError(
            f"{trained}. That leaves {np.sum(~in_training)}, and an update takes at least {LEAST_SAMPLES}.",
            code="in-training",
            left=int(np.sum(~in_training)),
        )
