"""The report's section on which wavelengths matter."""

from collections import Counter

import numpy as np
import pandas as pd

from leaflight.core.data import Data, Fitted
from leaflight.evaluation.attributions import explain
from leaflight.report import figures
from leaflight.report.page import Page

# Per kind of explanation: the column to draw, its axis label and the caption.
_KINDS = {
    "coefficients": (
        "coefficient",
        "Coefficient",
        "The model's coefficient for each band. Neighbouring bands are alike, so read ranges, not single "
        "bands.",
    ),
    "shap": ("importance", "Mean |SHAP value|", "How much each input moves the prediction, on average."),
    "regions": (
        "importance",
        "Importance",
        "How much the prediction depends on each region of the spectrum.",
    ),
}


def add_importance(page: Page, data: Data, final: Fitted) -> pd.DataFrame:
    """Draw what the model relies on over the mean spectrum, and give the table behind it."""
    explanation = explain(final.op, data, final.details.get("features"))
    column, label, caption = _KINDS[explanation.kind]
    table = explanation.table
    bands, named = table[table["nm"].notna()], table[table["nm"].isna()]
    if len(bands):
        drawn = _over_mean(data, bands["nm"].to_numpy(), bands[column].to_numpy(), label)
        page.figure("importance", drawn, caption)
    if len(named):
        top = named.set_index("feature")["importance"].nlargest(15)
        page.figure(
            "importance_features", figures.bars(top, "Importance"), "The inputs that are not single bands."
        )
    return table


def add_selection(page: Page, data: Data, final: Fitted, per_fold: list[Fitted]) -> pd.DataFrame | None:
    """Show what the method's last selector kept, and how often the folds agreed."""
    kept = _selected(final)
    if not kept or not per_fold:
        return None
    counts = Counter(item for fitted in per_fold for item in set(_selected(fitted)))
    items = list(dict.fromkeys([*kept, *counts]))
    chosen = set(kept)
    table = pd.DataFrame(
        {
            "feature": [item if isinstance(item, str) else f"{item:g}" for item in items],
            "in_model": [item in chosen for item in items],
            "share_of_folds": [counts[item] / len(per_fold) for item in items],
        }
    )
    caption = "How often each was chosen across the folds. One that comes and goes was chosen by chance."
    if any(isinstance(item, str) for item in items):
        shares = table.set_index("feature")["share_of_folds"].nlargest(20)
        page.figure("selection", figures.bars(shares, "Share of folds"), caption)
    else:
        order = np.argsort(items)
        shares = table["share_of_folds"].to_numpy()[order]
        page.figure("selection", _over_mean(data, np.sort(items), shares, "Share of folds"), caption)
    names = table["feature"][: len(kept)]
    rest = f" and {len(names) - 60} more (see selection.csv)" if len(names) > 60 else ""
    page.text(f"The saved model uses these {len(names)}: {', '.join(names[:60])}{rest}.")
    return table


def _selected(fitted: Fitted) -> list:
    steps = fitted.details.get("steps", [fitted.details])
    found = [details["selected"] for details in steps if "selected" in details]
    return [item if isinstance(item, str) else float(item) for item in found[-1]] if found else []


def _over_mean(data: Data, at: np.ndarray, heights: np.ndarray, label: str) -> figures.Figure:
    assert data.columns.bands is not None
    mean = data.X[:, : data.columns.n_bands].mean(axis=0)
    return figures.over_spectrum(data.columns.bands.centres, mean, at, heights, label)
