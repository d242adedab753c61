"""The choice behind ``suggest``, among scans or among places on an image."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError
from leaflight._utils.notices import notice
from leaflight._utils.outputs import PathArg
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.join.key_values import ROW
from leaflight.io.roles.applying import roles_of, with_roles
from leaflight.learners.default.sampling import most_informative
from leaflight.model.fitted import Model, as_model
from leaflight.model.prediction.recognition import recognise
from leaflight.model.sample_records import record_bins
from leaflight.spectra.cleaning import Cleaning, DropBands, plan_cleaning
from leaflight.spectra.columns import name_list, with_commas_restored
from leaflight.spectra.data import Spectra, marked
from leaflight.spectra.level import level_name
from leaflight.spectra.noise import thinned
from leaflight.spectra.replicates import average_replicates
from leaflight.spectra.roles import Roles
from leaflight.trials.balance import find_balance, tell_shares

USUAL_COUNT = 20
MOST_SUGGESTED = 1000
MOST_COMPARED = 1500
_MOST_MEASURED = 600  # of a model's training samples, evenly spaced


def check_count(n: int | None) -> None:
    """Refuse a number of samples that cannot be chosen."""
    if n is not None and not (isinstance(n, Integral) and 1 <= n <= MOST_SUGGESTED):
        raise LeaflightError(
            f"n is {n!r}, but must be a whole number from 1 to {MOST_SUGGESTED:,}.", code="bad-count"
        )


def choose_samples(
    spectra: Spectra,
    n: int | None,
    *,
    model: Model | PathArg | None = None,
    level: str | None = None,
    per: str | Sequence[str] | None = None,
    measured: str | Sequence[str] | None = None,
    drop_bands: DropBands = None,
    resample: Any = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, Roles]:
    """Give the table of ``suggest``, whose options these are, and the roles of its columns."""
    check_count(n)
    spectra = with_roles(spectra)
    fitted = None if model is None else as_model(model)
    if fitted is not None:
        fitted.need_single_spectra("suggest")
    cleaning = _cleaning(spectra, fitted, level, drop_bands, resample)
    scans = cleaning.per_scan(spectra)
    samples = average_replicates(scans)
    samples = samples.take(samples.usable)
    bins = record_bins(samples.wavelengths)
    X = bins(samples.values.astype(float))
    seen, rows = X[:0], np.arange(len(X))
    if fitted is not None and fitted.trained_on is not None:
        seen = thinned(fitted.trained_on.spectra, _MOST_MEASURED).astype(float)
        rows = np.flatnonzero(~recognise(fitted, samples, spectra.bands, scans, target="").in_training)
    if len(rows) < len(X):
        notice(f"Left out {len(X) - len(rows)} samples that the model was trained on.", code="in-training")
    if (is_done := _has_a_value(samples, name_list(measured))[rows]).any():
        notice(f"Left out {is_done.sum()} samples that have a lab value.", code="already-measured")
        seen, rows = np.vstack([seen, thinned(X[rows[is_done]], _MOST_MEASURED)]), rows[~is_done]
        if not len(rows):
            raise LeaflightError(
                f"Every sample has a lab value. To choose among them all the same, "
                f"give {option('measured', 'none')}.",
                code="all-measured",
                option="measured",
                choices=["none"],
            )
    per = with_commas_restored(name_list(per), samples.samples)
    balance = find_balance(samples, per) if per else None
    if balance is not None:
        rows = rows[balance.groups[rows] >= 0]
        n = n or min(len(np.unique(balance.groups[rows])), MOST_SUGGESTED)
    n = n or USUAL_COUNT
    if len(rows) < n:
        raise LeaflightError(
            f"Asked for {n} samples, but there are only {len(rows)} to choose from. Ask for fewer, or give "
            "more scans.",
            code="too-few-samples",
            option="count",
        )
    if len(rows) > MOST_COMPARED:
        notice(
            f"Choosing among {MOST_COMPARED:,} samples drawn at random from the {len(rows):,}.",
            code="thinned",
        )
        random = np.random.default_rng(seed)
        if balance is None:
            rows = np.sort(random.choice(rows, MOST_COMPARED, replace=False))
        else:
            rows = rows[balance.take(rows).thinned(MOST_COMPARED, random)]
    # A model's record is binned, so the new spectra are seen through the same bins.
    new, old = bins.spread_out(X[rows]), bins.spread_out(seen)
    in_turn = None if balance is None else balance.take(rows).next_in_turn
    picks = most_informative(new, old, n, samples.bands, cleaning.level, in_turn)
    if balance is not None:
        tell_shares(balance.take(rows), picks, per)
    table = samples.samples.iloc[rows[picks]].rename(columns={"rank": "rank_given"})
    if marked(samples, "numbered").all() and not roles_of(samples).on:
        table.index = ROW + table.index  # a bare number could come back as that of a plot
    table.insert(0, "rank", np.arange(1, n + 1))
    return table, roles_of(samples)


def _has_a_value(samples: Spectra, columns: list[str]) -> Array:
    """Mark the samples with a value in any of these columns. ``none`` names no column."""
    names = [name for name in with_commas_restored(columns, samples.samples) if name.casefold() != "none"]
    return np.any([np.zeros(len(samples), bool), *(samples.column(name).notna() for name in names)], axis=0)


def _cleaning(
    spectra: Spectra, model: Model | None, level: str | None, drop_bands: DropBands, resample: Any
) -> Cleaning:
    if model is None:
        return plan_cleaning(spectra, level, drop_bands, resample)
    if level and level_name(level) != model.level:
        raise LeaflightError(
            f"The level given is {level}, but the model is for a {model.level}.", code="wrong-level"
        )
    if drop_bands is not None or resample is not None:
        raise LeaflightError(
            f"A model brings its own bands. Leave out {option('drop_bands')} and any resampling.",
            code="conflicting-options",
        )
    return model.cleaning
