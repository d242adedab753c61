"""The few figures that stand below a verdict, as tables of text for the command and the app."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leaflight.evaluation.scores import Scores
from leaflight.model.fitted import Model
from leaflight.spectra.trait_label import TraitLabel, significant


def key_figures(model: Model) -> pd.DataFrame:
    """List a model's error, its R², and its R² within any strata that explain the trait."""
    first, amount = model.headline_scores, model.label.amount
    rows = [
        ("Typical error (RMSE)", amount(first["rmse"]), _span(first, "rmse", significant)),
        ("R²", _decimals(first["r2"]), _span(first, "r2", _decimals)),
    ]
    for row in model.record.get("within", ()):
        within = _decimals(row["r2_within"]), _span(row, "r2_within", _decimals)
        rows.append((f"R² within one {row['within']}", *within))
    if model.verdict.grade != "none":
        rows.append(("Typical 90% interval", f"±{amount(model.half_width)}", ""))
    return pd.DataFrame(rows, columns=[f"On {first['n']:,} held-out samples", "Value", "95% CI"])


def figures_of_each(models: Sequence[Model]) -> pd.DataFrame:
    """Give a row of figures for each of several models."""
    scored = [(model.label, model.headline_scores) for model in models]
    return pd.DataFrame([_row(label, scores) for label, scores in scored])


def figures_on_lab_values(scored: Sequence[tuple[TraitLabel, Scores]]) -> pd.DataFrame:
    """Give a row for each model that was scored on new lab values."""
    rows = [
        _row(label, scores.row())
        | {"Bias": label.amount(scores.bias), "In their intervals": f"{scores.coverage or 0:.0%}"}
        for label, scores in scored
    ]
    return pd.DataFrame(rows)


def _row(label: TraitLabel, scores: Mapping[str, Any]) -> dict[str, str]:
    return {
        "Trait": label.title,
        "Lab values": f"{scores['n']:,}",
        "Error (RMSE)": label.amount(scores["rmse"]),
        "R²": _decimals(scores["r2"]),
    }


def _decimals(number: float) -> str:
    return f"{number:z.2f}" if np.isfinite(number) else "-"


def _span(scores: Mapping[str, Any], name: str, text: Callable[[float], str]) -> str:
    low, high = scores.get(f"{name}_low", np.nan), scores.get(f"{name}_high", np.nan)
    return f"{text(low)} to {text(high)}" if np.isfinite(low) else ""
