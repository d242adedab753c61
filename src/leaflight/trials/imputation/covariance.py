"""The covariance of a trial's lab values: spectra, treatments, blocks, plots and dates.

Each effect of the design has three parts: one that lasts the season, one that drifts from date to date, and
one that is new on each date. The plots' own part that is new on each date is the error. Dates also differ in
their level, and in how far their plots spread. Each site has dates of its own.

Lab values are in units of their standard deviation within dates, so a weight is a share of that variance.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from leaflight._utils.records import Array
from leaflight.core.gaussian_process.grams import label_gram
from leaflight.trials.design.layout import Layout
from leaflight.trials.imputation.spectral import SpectralGrams
from leaflight.trials.mixed.effects import closeness

# The expected weights of an effect's lasting, drifting and new part.
SHARES = {
    "treatment": (0.3, 0.12, 0.03),
    "like treatments": (0.3, 0.15, 0.04),  # those whose spectra are alike over the season
    "treatment at a site": (0.3, 0.05, 0.03),
    "block": (0.01, 0.005, 0.005),
    "field": (0.01, 0.01, 0.005),
    "main plot": (0.04, 0.01, 0.01),  # also strips and incomplete blocks
    "plot": (0.07, 0.03, 0.15),
}
# Those of the spectra: of plots, of treatments' means, of both anew on each date, and across dates.
SPECTRAL_SHARES = (0.2, 0.2, 0.04, 0.02)
# Prior standard deviations of logs.
WEIGHT_SD, ERROR_SD, SPECTRAL_SD = 1.0, 0.8, 1.2
TREATMENTS_SD = 1.2  # of all weights of treatments together, which may have no effect at all
SPREAD_SD = 0.35  # of a date's spread, beyond what its mean explains
UNIT_SD = 1.0  # of all spreads together
DATE_ERROR_SD = 0.3  # of a date's error variance, beyond what its spread explains
# The spread grows as a power of the date's mean: 0 for a constant error, and 1 for a proportional one.
POWER, POWER_SD = 0.5, 0.4


class _Pairs(NamedTuple):
    """What each pair of rows has under any parameters. Places are those in a flattened matrix."""

    plots: Array  # the place of their two plots in a kernel among plots
    drift: Array
    same_date: Array  # the places of the pairs that share a date
    plots_on_same_date: Array
    spectra_on_same_date: Array


@dataclass(frozen=True)
class TrialCovariance:
    """The kernels among some rows, each a plot on a date, and the prior of their parameters.

    ``effects`` is a stack of kernels among plots, with the plots' own last, and ``shares`` has a row for
    each. The first ``treatment_effects`` of them are of treatments. ``drift`` is the correlation between
    dates, ``log_means`` has the log of each date's mean over that of all, and ``level_variance`` is the
    variance of those means.
    """

    dates: Array
    plots: Array
    effects: Array
    shares: Array
    treatment_effects: int
    spectral: SpectralGrams
    drift: Array
    log_means: Array
    level_variance: float

    def take(self, rows: Array) -> "TrialCovariance":
        """Keep some rows."""
        used, plots = np.unique(self.plots[rows], return_inverse=True)
        spectral = SpectralGrams(*(gram[np.ix_(rows, rows)] for gram in self.spectral))
        effects = np.ascontiguousarray(self.effects[:, used][:, :, used])
        return replace(self, dates=self.dates[rows], plots=plots, effects=effects, spectral=spectral)

    def prior(self) -> tuple[Array, Array]:
        """Give the mean and a square root of the covariance of the parameters, which are all logs."""
        count, trend = len(self.drift), POWER_SD * self.log_means
        expected = [*self.shares.ravel(), *SPECTRAL_SHARES, self.level_variance / 2, self.level_variance / 2]
        sds = np.full(len(expected), WEIGHT_SD)
        sds[self.shares.size - 1], sds[self.shares.size : -2] = ERROR_SD, SPECTRAL_SD
        spreads = SPREAD_SD**2 * np.eye(count) + UNIT_SD**2 + np.outer(trend, trend)
        together = np.zeros(len(expected))
        together[: 3 * self.treatment_effects] = together[self.shares.size + 1] = TREATMENTS_SD
        weights = np.diag(sds**2) + np.outer(together, together)
        root = np.linalg.cholesky(block_diag(weights, spreads, DATE_ERROR_SD**2 * np.eye(count)))
        return np.r_[np.log(expected), POWER * self.log_means, np.zeros(count)], root

    def matrix(self, parameters: Array) -> Array:
        """Compute the covariance of the rows."""
        values, size = np.exp(parameters), self.shares.size
        weights = values[:size].reshape(-1, 3)
        of_plots, of_treatments, each_date, overall, level, trend = values[size : size + 6]
        spreads, errors = values[size + 6 :].reshape(2, -1)[:, self.dates]
        lasting, drifting, new = weights.T @ self.effects.reshape(len(weights), -1)
        pairs = self._pairs

        # First comes what varies within dates, which grows with each date's spread.
        total = drifting.take(pairs.plots)
        total *= pairs.drift
        total += lasting.take(pairs.plots)
        total += of_plots * self.spectral.plots
        total += of_treatments * self.spectral.treatments
        cells = total.reshape(-1)
        cells[pairs.same_date] += new.take(pairs.plots_on_same_date) + each_date * pairs.spectra_on_same_date
        cells[:: len(total) + 1] += weights[-1, -1] * (errors - 1)
        total *= spreads[:, None] * spreads

        total += overall * self.spectral.overall
        total += trend * pairs.drift
        cells[pairs.same_date] += level
        return total

    @cached_property
    def _pairs(self) -> _Pairs:
        plots = self.plots[:, None] * self.effects.shape[1] + self.plots
        same_date = np.flatnonzero(self.dates[:, None] == self.dates)
        spectra = self.spectral.plots.take(same_date) + self.spectral.treatments.take(same_date)
        return _Pairs(plots, self.drift[self.dates][:, self.dates], same_date, plots.take(same_date), spectra)


def design_effects(layout: Layout, treatment_kernel: Array) -> tuple[Array, Array, int]:
    """Stack the kernels among plots and their rows of ``SHARES``, and count those of treatments.

    ``treatment_kernel`` is the kernel among the treatments' mean spectra.
    """
    of_treatments = [label_gram(layout.treatment.codes)]
    for factor in layout.factors:
        if len(layout.factors) > 1:
            of_treatments.append(label_gram(factor.codes))
        if (amounts := factor.amounts) is not None:  # like rates have like effects
            of_treatments.append(closeness(amounts[factor.codes, None] / np.ptp(amounts), 0.7))
    effects = [(gram, np.divide(SHARES["treatment"], len(of_treatments) ** 0.5)) for gram in of_treatments]
    codes = layout.treatment.codes
    effects.append((treatment_kernel[np.ix_(codes, codes)], np.array(SHARES["like treatments"])))
    units = [("block" if blocks.complete else "main plot", blocks.codes) for blocks in layout.blocks]
    units += [("main plot", unit.codes) for unit in layout.units]
    effects += [(label_gram(codes), np.array(SHARES[name])) for name, codes in units]
    if layout.site is not None:
        at_sites = label_gram(layout.sites) * np.mean(of_treatments, axis=0)
        effects.append((at_sites, np.array(SHARES["treatment at a site"])))
    if layout.positions is not None:
        field = closeness(layout.positions.to_numpy(dtype=float), 4.0) * label_gram(layout.sites)
        effects.append((field, np.array(SHARES["field"])))
    effects.append((np.eye(len(layout.plots)), np.array(SHARES["plot"])))
    return (
        np.array([gram for gram, _ in effects]),
        np.array([shares for _, shares in effects]),
        len(of_treatments) + 1,
    )
