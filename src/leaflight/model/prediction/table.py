"""The table that ``predict`` writes, and its score on the samples that are new to the model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from leaflight._utils.errors import listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight.evaluation.scores import Scores, score_predictions
from leaflight.evaluation.verdict import Verdict
from leaflight.io.join.labels import labels_for
from leaflight.io.roles.applying import roles_of, with_roles
from leaflight.model.cautions import shareable_cautions
from leaflight.model.covariates import with_covariates
from leaflight.model.flights.prediction import PlotRows, plot_rows
from leaflight.model.parts import ModelParts
from leaflight.model.prediction.findings import (
    batch_verdict,
    repeat_verdict,
    share_of,
    subject,
    tell,
    tell_other_level,
    tell_unfamiliar,
)
from leaflight.model.prediction.interval_tests import (
    UntestedKind,
    check_intervals,
    half_widths,
    untested_kinds,
)
from leaflight.model.prediction.level import check_level, check_stated_level, of_other_level
from leaflight.model.prediction.recognition import Recognition, recognise
from leaflight.model.sample_records import measured_or_blank
from leaflight.spectra.bands import Bands
from leaflight.spectra.data import Spectra
from leaflight.spectra.replicates import average_replicates


class Predictions(NamedTuple):
    """A row per sample, and the scores on those that are new and have a lab value, if any are.

    ``lab_values`` counts the samples with a lab value, new or not. ``verdict`` says how far these values can
    be trusted, and ``notes`` has all that was decided.
    """

    table: pd.DataFrame
    scores: Scores | None
    lab_values: int
    verdict: Verdict = Verdict("weak", "", "")
    notes: Sequence[str] = ()


def predict_scans(
    model: ModelParts, spectra: Spectra, level: str | None = None, score: bool = True
) -> Predictions:
    """Clean scans as the model's were, check that it suits them, and predict each sample."""
    spectra = with_roles(spectra)
    scans = model.cleaning.per_scan(spectra)
    samples = average_replicates(scans)
    if not model.takes_spectra:
        check_stated_level(model, level)
        return _predict_table(model, samples, spectra.bands, list(scans.notes))
    known = recognise(model, samples, spectra.bands, scans)
    check_level(model, spectra, scans.usable, known, level)
    notes = list(scans.notes)
    poor = repeat_verdict(model, notes)
    remote = samples.samples.index[known.remote & ~known.in_training]
    suspects = spectra.take(scans.scans["sample"].isin(remote).to_numpy() & scans.usable)
    other_level = samples.samples.index.isin(suspects.scans["sample"][of_other_level(model, suspects)])
    result = predict_samples(model, samples, spectra.bands, known, notes, other_level, poor, score)
    return result._replace(table=with_model(result.table, model, notes))


def _predict_table(model: ModelParts, samples: Spectra, source: Bands, notes: list[str]) -> Predictions:
    """Predict with a model of a table's columns, or with one of whole seasons."""
    plots = None if model.season is None else plot_rows(model, samples, notes)
    poor = repeat_verdict(model, notes)
    if plots is None:
        result = predict_samples(model, samples, notes=notes, poor=poor)
    else:
        result = predict_plots(model, plots, source if len(model.bands) else None, notes, poor)
    return result._replace(table=with_model(result.table, model, notes))


def predict_plots(
    model: ModelParts,
    plots: PlotRows,
    source: Bands | None = None,
    notes: list[str] | None = None,
    poor: Verdict | None = None,
) -> Predictions:
    """Predict each plot from its row of flights."""
    measured, nothing = measured_or_blank(plots.samples, model.target), np.zeros(len(plots.X), dtype=bool)
    known = Recognition(measured, plots.in_training, nothing, nothing)
    return predict_samples(model, plots.samples, source, known, notes, None, poor, plots=plots)


def predict_samples(
    model: ModelParts,
    samples: Spectra,
    source: Bands | None = None,
    known: Recognition | None = None,
    notes: list[str] | None = None,
    other_level: Array | None = None,
    poor: Verdict | None = None,
    score: bool = True,
    plots: PlotRows | None = None,
) -> Predictions:
    """Predict samples that the model's cleaning has made from spectra at the ``source`` bands.

    ``other_level`` marks any canopies among the samples of a leaf model, or the reverse. ``poor`` is what
    ``repeat_verdict`` said of the model. Without ``score``, lab values only test the intervals.
    For a season model, the samples are those of ``plots``.
    """
    known = known or recognise(model, samples, source)
    notes = [] if notes is None else notes
    table = _values(model, samples, plots, notes)
    predicted = table[model.target].notna().to_numpy()
    labelled = np.isfinite(known.measured) & predicted
    scored = labelled & ~known.in_training
    if known.in_training.any():
        text = _training_sentence(model, samples, known, labelled)
        notice(text, notes, code="in-training", remembers_all=model.remembers_all)
        if not model.remembers_all:
            scored[:] = False
    if (scored & known.rescanned).any():
        notice(
            f"The model was trained on the lab values of {np.sum(scored & known.rescanned)} of these "
            "samples, with scans by another sensor. Their score tests this sensor; new samples may do worse.",
            notes,
            code="same-lab-values",
            weight="changes the answer",
        )
    low, high = (table[f"{model.target}_{end}"].to_numpy() for end in ("low", "high"))
    covered = np.where(scored & ~known.rescanned, (low <= known.measured) & (known.measured <= high), np.nan)
    kinds = list(untested_kinds(model, samples, source, known, table["in_domain"].to_numpy()))
    if plots is not None:
        kinds.insert(0, UntestedKind(plots.new_season, headline="This season is new to the model."))
    mistaken = None
    if other_level is not None and other_level.any():
        kinds.append(UntestedKind(other_level))
        mistaken = tell_other_level(model, samples.samples.index[other_level], other_level, notes)
    tested, untested = check_intervals(kinds, covered, notes, model.remedy)
    table["interval_tested"] = tested & predicted
    table["in_training"] = known.in_training
    scores = None
    if score and scored.any():
        measured = table.assign(**{f"{model.target}_measured": known.measured})
        scores = score_predictions(measured[scored], model.target, _dates(samples, scored))
    # Lab values that lie in their intervals vouch for unfamiliar spectra too.
    strange = predicted & ~table["in_domain"].to_numpy() & ~tested
    ids = samples.samples.index
    unfamiliar = tell_unfamiliar(ids[strange], strange[predicted], notes, model.remedy)
    missing = _tell_missing(ids[samples.usable], ~predicted[samples.usable], notes)
    useless = poor if poor is not None and poor.grade == "none" else None
    findings = [useless, mistaken, untested, unfamiliar, missing, poor] if predicted.any() else [missing]
    verdict = batch_verdict(model, (high - table[model.target].to_numpy())[predicted], findings)
    return Predictions(
        beside_samples(table, samples, model.target), scores, int(labelled.sum()), verdict, notes
    )


def with_model(table: pd.DataFrame, model: ModelParts, notes: Sequence[str]) -> pd.DataFrame:
    """Add last columns that name the model and give its verdict, and any cautions on these values."""
    found = shareable_cautions(notes)
    texts = {
        "model": f"{model.method} on {len(model.trained_on or ()) or model.record['samples']} samples",
        "verdict": model.verdict.headline,
        "caution": " ".join(text for text in found if not text.startswith(model.verdict.headline)),
    }
    # A table of earlier predictions may have been read along with the scans.
    table = table.drop(columns=[f"{model.target}_{name}" for name in texts], errors="ignore")
    return table.assign(**{f"{model.target}_{name}": text for name, text in texts.items() if text})


def beside_samples(table: pd.DataFrame, samples: Spectra, target: str) -> pd.DataFrame:
    """Put the samples' own columns after the results. A lab value of the target becomes ``COL_measured``."""
    others, measured = samples.samples, f"{target}_measured"
    if target in others:
        others = others.drop(columns=measured, errors="ignore").rename(columns={target: measured})
    return pd.concat([table, others.loc[:, ~others.columns.isin(table.columns)]], axis=1)


def _values(
    model: ModelParts, samples: Spectra, plots: PlotRows | None, notes: list[str] | None
) -> pd.DataFrame:
    """Compute each sample's prediction, interval and ``in_domain``. One that was set aside gets a blank."""
    widths = half_widths(model, samples)
    if plots is None:
        X = with_covariates(samples, model.covariates)
        complete = samples.usable & np.isfinite(X[:, len(model.bands) :]).all(axis=1)
        usual = _usual_covariates(model, X)
    else:
        X, complete, usual, widths = plots.X, plots.flown, plots.mostly_flown, plots.widened(model, widths)
    numbers, inside = np.full((len(X), 3), np.nan), np.zeros(len(X), dtype=bool)
    if complete.any():
        campaigns = None if model.campaigns is None else model.campaigns.codes(samples)[complete]
        found = model.apply(X if complete.all() else X[complete], widths[complete], campaigns)
        numbers[complete], inside[complete] = np.transpose(found[:3]), found.in_domain
    inside &= usual
    ids, zero = samples.samples.index, (numbers[:, 0] == 0) & model.nonnegative
    if zero.any():
        text = f"{share_of(zero).capitalize()} came out below zero, given as 0: {listing(ids[zero], 4)}."
        notice(text, notes, code="below-zero")
    names = [model.target, f"{model.target}_low", f"{model.target}_high"]
    return pd.DataFrame(numbers, ids, names).assign(in_domain=inside)


def _usual_covariates(model: ModelParts, X: Array) -> Array:
    """Mark the rows whose covariates lie within those of training, or beyond them by half their range."""
    if model.history is None or not model.covariates:
        return np.ones(len(X), dtype=bool)
    low, high = model.history.covariates.min(axis=0), model.history.covariates.max(axis=0)
    return np.asarray((np.abs(X[:, len(model.bands) :] - (low + high) / 2) <= high - low).all(axis=1))


def _tell_missing(ids: pd.Index, missing: Array, notes: list[str]) -> Verdict | None:
    """Name the usable samples that have no prediction, if there are any."""
    if not len(ids):
        finding = Verdict("none", "No scan could be used.", "Check that these are scans of plants.")
        return tell(finding, notes, "no-prediction")
    if not missing.any():
        return None
    headline = f"{subject(missing, 'has', 'have')} no prediction: {listing(ids[missing], 4)}."
    detail = "A band is missing, or a covariate with a value that the model knows."
    return tell(
        Verdict("none" if missing.all() else "weak", headline, detail), notes, "no-prediction", missing
    )


def _dates(samples: Spectra, rows: Array) -> Array | None:
    """Give the sampling dates of these rows, if they have several."""
    date = roles_of(samples).date
    dates = labels_for(samples, date)[rows] if date else np.empty(0)
    return dates if len(set(dates)) > 1 else None


def _training_sentence(model: ModelParts, samples: Spectra, known: Recognition, labelled: Array) -> str:
    ids = samples.samples.index[known.in_training]
    text = f"{len(ids)} of {len(samples)} samples are training samples, or repeats of them"
    text += "." if known.in_training.all() else f": {listing(ids, 4)}."
    if not model.remembers_all:
        return (
            f"{text} This older model file remembers only some of its training samples, so others may be "
            "among the rest, and no score is given. Score it on new samples alone, or fit it again."
        )
    if (labelled & ~known.in_training).any():
        return f"{text} The score leaves them out."
    if labelled.any():
        return (
            f"{text} Their lab values cannot test the model, so no score is given. On held-out samples, "
            f"its error was {model.label.amount(model.headline_scores['rmse'])}."
        )
    return text
