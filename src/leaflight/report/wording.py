"""The sentences of a model's report that depend on its figures."""

import numpy as np
import pandas as pd

from leaflight.evaluation.verdict import USABLE
from leaflight.model.fitted import Model
from leaflight.spectra.bands import describe

_NOISE_P = 0.05


def comparison(scores: pd.DataFrame) -> str:
    """Which methods differ from the saved one by more than chance."""
    if "p" not in scores:
        return ""
    saved, others = scores.iloc[0], scores.iloc[1:]
    real = others["p"] < _NOISE_P
    groups = {
        "The saved model is better than": others[real & (others["rmse"] > saved["rmse"])],
        "The saved model is worse than": others[real & (others["rmse"] < saved["rmse"])],
        "Its difference from each of these could be noise:": others[~real],
    }
    return " ".join(f"{words} {', '.join(rows['method'])}." for words, rows in groups.items() if len(rows))


def more_lab_work(curve: pd.DataFrame) -> str:
    """What the last doubling of the lab values gained. The next one usually gains less."""
    half, whole = curve.iloc[-2], curve.iloc[-1]
    gain = 1 - whole["rmse"] / half["rmse"]
    step = f"Going from {half['samples']:.0f} to {whole['samples']:.0f} lab values"
    if whole["r2"] < USABLE and gain < 0.08:
        return "No size of training set gave a useful model, so more of the same lab work is unlikely to pay."
    if gain < 0.03:
        return f"{step} did not clearly lower the error, so more of the same lab work is unlikely to pay."
    outlook = "would probably pay" if gain >= 0.08 else "would pay only a little"
    return (
        f"{step} lowered the error by {gain:.0%}, so more lab work {outlook}. The next doubling usually "
        "gains less."
    )


def intervals(model: Model) -> str:
    wider = [
        f"±{novelty.half_width:.3g} on a new {novelty.column.split(':')[-1]}"
        for novelty in model.novelties
        if novelty.half_width and novelty.half_width > model.half_width
    ]
    untested = dict.fromkeys(n.column.split(":")[-1] for n in model.novelties if n.half_width is None)
    return (
        f"Nine predictions in ten should be within ±{model.half_width:.3g} of the lab value"
        + "".join(f", {text}" for text in wider)
        + "."
        + (f" That was not tested on a new {' or '.join(untested)}." if untested else "")
    )


def methods(model: Model, scoring: str) -> str:
    """A paragraph for a paper's methods section. ``scoring`` says how the samples were held out."""
    record = model.record
    chosen = ", ".join(
        f"{key.replace('_', ' ')} {value:.3g}"
        if isinstance(value, float | np.floating)
        else f"{key.replace('_', ' ')} {value}"
        for key, value in record.get("settings", {}).items()
    )
    covariates = "".join(f" and {covariate.name}" for covariate in model.covariates)
    versions = ", ".join(f"{name} {number}" for name, number in record["versions"].items())
    return (
        f"{model.target} was modelled from {model.level} reflectance in {len(model.bands)} bands "
        f"({describe(model.wavelengths)}){covariates} of {record['samples']} samples, with the method "
        f"'{model.method}'{f' ({chosen})' if chosen else ''}. {scoring} R² is 1 − SSE/SST of the pooled "
        "held-out predictions, and confidence intervals come from 1,000 bootstrap resamples. The 90% "
        f"prediction intervals are conformal, from the held-out errors. Software: {versions}; random seed "
        f"{record['seed']}."
    )
