"""What the scores mean, in plain words."""

from collections.abc import Mapping
from typing import Any

from leaflight.plain import Plain

NO_SIGNAL = 0.1  # R², overall or within dates
_GRADES = ((0.8, "good", "well"), (0.5, "fair", "moderately well"), (NO_SIGNAL, "weak", "only weakly"))


class Verdict(Plain):
    """``grade`` is ``good``, ``fair``, ``weak``, ``season`` or ``none``."""

    grade: str
    headline: str
    detail: str


def judge(target: str, scores: Mapping[str, Any], tested_on: str, calendar_r2: float | None) -> Verdict:
    """Judge by the R² within dates where that is known and the date explains the trait, else overall."""
    overall, within = scores["r2"], scores["r2_within"]
    detail = (
        (
            f"On {tested_on}, R² is {overall:.2f} (95% confidence interval {scores['r2_low']:.2f} to "
            f"{scores['r2_high']:.2f}) and the RMSE is {scores['rmse']:.3g} ({scores['rmse_low']:.3g} to "
            f"{scores['rmse_high']:.3g})."
        )
        .replace(" (95% confidence interval nan to nan)", "")
        .replace(" (nan to nan)", "")
    )
    dated = calendar_r2 is not None and within == within
    if dated:
        detail += (
            f" The mean of each date, with no spectra, scores R² {calendar_r2:.2f}. Within dates the model's "
            f"R² is {within:.2f} and its rank correlation {scores['rank_within']:.2f}."
        )
    if dated and within >= 0.3 and not overall >= NO_SIGNAL:
        return Verdict("weak", f"These spectra rank {target} within a date, but miss its level.", detail)
    if not overall >= NO_SIGNAL:
        return Verdict("none", "These spectra do not predict this trait: there is no usable signal.", detail)
    seasonal = dated and calendar_r2 is not None and calendar_r2 >= NO_SIGNAL
    if seasonal and within < NO_SIGNAL:
        return Verdict(
            "season", "The model follows the season without separating plots of the same date.", detail
        )
    if scores["r2_low"] <= 0 and overall < 0.5:
        return Verdict(
            "weak", f"These spectra may predict {target}, but the evidence could be chance.", detail
        )
    if scores["n"] < 15:
        return Verdict(
            "weak",
            f"These spectra seem to predict {target}, but {scores['n']} samples are too few to be sure.",
            detail,
        )
    basis = min(overall, within) if seasonal else overall
    grade, words = next((grade, words) for least, grade, words in _GRADES if basis >= least)
    scope = ", also among samples of the same date" if seasonal else ""
    return Verdict(grade, f"These spectra predict {target} {words}{scope}.", detail)
