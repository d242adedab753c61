"""Pointing out values that lie far from all others of their date, as after a slipped decimal point."""

from itertools import product

import numpy as np

from leaflight._utils.errors import listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.words import capitalised
from leaflight.trials.design.factors import ALL
from leaflight.trials.design.layout import Layout
from leaflight.trials.design.observations import Observations

# A value is far out if it lies so many ranges of the others away from them, among so many values or more.
_FAR, _LEAST_VALUES = 2, 6
_MOST_SLIPS = 10


def point_out_slips(layout: Layout, observed: Observations, notes: list[str]) -> None:
    """Name the plots that are far out on each date at each site, unless they are whole treatments."""
    for (date, values), site in product(
        zip(observed.dates, observed.values, strict=True), np.unique(layout.sites)
    ):
        plots = np.flatnonzero(np.isfinite(values) & (layout.sites == site))
        plots = plots[np.argsort(values[plots])]
        usual = plots[_usual(values[plots])]
        odd, treatments = np.setdiff1d(plots, usual), layout.treatment.codes
        # A treatment that is far out as a whole, such as an unfertilised one, may well be so.
        ratios = np.abs(values[odd]) / max(abs(np.median(values[usual])), 1e-300) if len(odd) else odd
        is_alone = np.bincount(treatments[plots], minlength=1)[treatments[odd]] == 1
        odd = odd[np.isin(treatments[odd], treatments[usual]) | (is_alone & ((ratios > 5) | (ratios < 0.2)))]
        if len(odd):
            where = layout.at_site(site)
            found = listing(f"plot {layout.plots[plot]} has {values[plot]:.4g}" for plot in odd)
            notice(
                f"{capitalised(found)}{'' if date == ALL else f' on {date}'}{where}, and all others "
                f"{values[usual[0]]:.4g} to {values[usual[-1]]:.4g}. Check "
                f"{'that value' if len(odd) == 1 else 'those values'}: one slip can hide every difference.",
                notes,
                code="value-far-out",
                weight="changes the answer",
                plots=list(layout.plots[odd]),
            )


def _usual(ordered: Array) -> slice:
    """Cut off as many of the lowest and highest values as are far out, up to a quarter of all."""
    count, best = len(ordered), slice(0, len(ordered))
    most = min(count // 4, _MOST_SLIPS) if count >= _LEAST_VALUES else 0
    for low, high in sorted(product(range(most + 1), repeat=2), key=sum):
        if 0 < low + high <= most:
            least, greatest = ordered[low], ordered[count - high - 1]
            gaps = [
                least - ordered[low - 1] if low else np.inf,
                ordered[-high] - greatest if high else np.inf,
            ]
            if min(gaps) > _FAR * (greatest - least) > 0:
                best = slice(low, count - high)
    return best
