"""One value and one spectrum for each plot on each date: the plot is the unit, never the leaf or the scan."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from leaflight._utils.errors import listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight.evaluation.domain import Learned, learn_domain
from leaflight.spectra.bands import Bands
from leaflight.spectra.data import Spectra
from leaflight.trials.design.factors import ALL, Factor
from leaflight.trials.design.layout import Layout


@dataclass(frozen=True)
class Observations:
    """What is known of the plots. ``present`` and ``values`` are dates × plots.

    A plot that is present has NaN for a value if it was not measured. ``spectra`` is visits × plots ×
    columns, with NaN where there is no usable scan. Its visits are the dates, except for a value such as
    yield, which a plot has once however often it was scanned: that has the one date ``all``. ``bands``,
    ``level`` and ``trait`` say what the spectra are, and which simulated trait the target resembles.
    ``visits`` names all the dates that were scanned.
    """

    dates: tuple[str, ...]
    present: Array
    values: Array
    spectra: Array
    bands: Bands
    level: str
    trait: str | None = None
    visits: tuple[str, ...] = ()

    @property
    def measured(self) -> Array:
        """Whether each plot has a value on each date."""
        return np.isfinite(self.values)

    @property
    def missing(self) -> Array:
        """Whether each plot was scanned on each date, but not measured."""
        return self.present & ~self.measured


def observe_plots(
    scans: Spectra, y: Array, dates: Factor, plots: Array, level: str, trait: str | None, notes: list[str]
) -> Observations:
    """Average cleaned scans into samples, and samples into plots. The arrays have an entry per scan.

    Where only some of a plot's samples went to the lab, its spectrum is theirs, so that the two match.
    """
    samples, X = pd.factorize(scans.scans["sample"])[0], np.where(scans.usable[:, None], scans.values, np.nan)
    shape = len(dates.levels), plots.max() + 1
    cells = np.ravel_multi_index((dates.codes, plots), shape)
    by_sample = pd.DataFrame(np.column_stack([y, X])).groupby([cells, samples]).mean()
    cell = by_sample.index.get_level_values(0).to_numpy()
    sample_y, sample_X = by_sample.iloc[:, 0], by_sample.iloc[:, 1:]
    every = np.arange(shape[0] * shape[1])
    values = sample_y.groupby(cell).mean().reindex(every).to_numpy().reshape(shape)
    spectra = (
        sample_X.where(sample_y.notna(), axis=0).groupby(cell).mean().fillna(sample_X.groupby(cell).mean())
    )
    stacked = spectra.reindex(every).to_numpy(float).reshape(*shape, X.shape[1])
    present = np.isfinite(values) | np.isfinite(stacked).any(axis=2)
    if len(cell) > len(set(cell)):
        notice(
            f"Averaged {len(cell)} samples into {len(set(cell))} values, one for each plot and date: samples "
            "of one plot are not replicates.",
            notes,
            code="sub-samples-averaged",
            weight="record",
        )
    if lost := len(set(cell)) - present.sum():
        text = (
            f"Left out {lost} of {len(set(cell))} plots and dates that have neither a value nor a spectrum."
        )
        notice(text, notes, code="plots-lost")
    observed = Observations(dates.levels, present, values, stacked, scans.bands, level, trait, dates.levels)
    if not _once_per_plot(values):
        return observed
    text = "Each plot has the same value on every date, so it is analysed once, for the season."
    notice(text, notes, code="one-value-per-plot", weight="record")
    once = pd.DataFrame(values).mean().to_numpy()
    return replace(observed, dates=(ALL,), present=present.any(axis=0)[None], values=once[None])


def _once_per_plot(values: Array) -> bool:
    """Tell whether the measured plots just repeat one value over the dates."""
    table = pd.DataFrame(values).dropna(axis=1, how="all")
    return bool((table.count() > 1).mean() > 0.5 and np.allclose(table.min(), table.max(), rtol=1e-9, atol=0))


def answerable_dates(layout: Layout, observed: Observations, notes: list[str]) -> Observations:
    """Leave out the dates without lab values of which nothing can be said.

    It takes two other dates to show how far values carry over, and spectra like those of the dates that have
    lab values.
    """
    names, present, measured = np.array(observed.dates), observed.present.copy(), observed.measured
    for site in np.unique(layout.sites):
        here = layout.sites == site
        where = layout.at_site(site)
        sampled = np.count_nonzero(measured[:, here], axis=1) > 0
        blind = present[:, here].any(axis=1) & ~sampled
        if not blind.any():
            continue
        if sampled.sum() < 2:
            left_out = blind
            text = f"Only {listing(names[sampled])} has lab values{where}, so only that date is analysed."
            notice(text, notes, code="one-date-with-lab-values")
        elif (left_out := _unlike(observed.spectra[:, here], sampled) & blind).any():
            notice(
                f"Nothing is given for {listing(names[left_out])}{where}: no plot went to the lab then, and "
                "the spectra are unlike those of the dates with lab values.",
                notes,
                code="dates-unlike-the-lab",
                weight="changes the answer",
            )
        present[np.ix_(left_out, here)] = False
        if (estimated := blind & ~left_out).any():
            notice(
                f"No plot has a lab value on {listing(names[estimated])}{where}. The results there rest on "
                "the spectra and on the other dates, and are left out of the season's means.",
                notes,
                code="dates-without-lab-values",
            )
    kept = present.any(axis=1)
    # With a single date left, the scans of all dates help to estimate its missing values.
    spectra = observed.spectra[kept] if kept.sum() > 1 else observed.spectra
    dates = tuple(names[kept].tolist())
    return replace(
        observed, dates=dates, present=present[kept], values=observed.values[kept], spectra=spectra
    )


def _unlike(spectra: Array, sampled: Array) -> Array:
    """Mark the dates on which most plots lie outside the domain of the ``sampled`` dates' spectra."""
    scanned = np.isfinite(spectra.sum(axis=2))
    known = spectra[scanned & sampled[:, None]]
    if len(known) < 3:
        return np.ones(len(spectra), dtype=bool)
    domain = learn_domain(Learned.of(known, np.arange(len(known))))
    return np.array(
        [
            rows.any() and np.median(domain.distance(X[rows])) > 1
            for X, rows in zip(spectra, scanned, strict=True)
        ]
    )
