"""The kernels of ``fit`` on a trial's spectra, summed into one that tells the plots of a date apart."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled
from leaflight.core.data import Columns, Data, FlightLayout
from leaflight.core.folds import group_means
from leaflight.core.gaussian_process.grams import averaging_matrix, centred_within, label_gram
from leaflight.core.gaussian_process.likelihood import KernelStack, weigh_kernels
from leaflight.learners.default.kernels import KERNEL_SD, Kernel, kernels_on
from leaflight.learners.default.prior import prior_of
from leaflight.learners.default.views import Views, learn_views
from leaflight.trials.design.dates import days_of
from leaflight.trials.design.observations import Observations
from leaflight.trials.mixed.effects import combined_codes


class SpectralGrams(NamedTuple):
    """Kernels among the plots and dates that are present, each with a mean variance of 1.

    The first two are centred within dates: one on the ``plots``' own spectra, and one on the means of their
    ``treatments``, which hold less noise and so often have a steeper relation. ``overall`` is not.
    """

    plots: Array
    treatments: Array
    overall: Array


def spectral_grams(
    observed: Observations, dates: Array, treatments: Array, rows: Array, y: Array
) -> SpectralGrams:
    """Weigh the kernels by the lab values ``y`` of some ``rows``, standardised within dates, and sum them.

    ``dates`` and ``treatments`` have an entry for each plot on each date that it is present.
    """
    is_season = len(observed.spectra) > len(observed.dates)
    total = (_of_season if is_season else _of_spectra)(observed, dates, treatments, rows, y)
    within = centred_within(total, dates)
    sizes = np.sqrt(np.maximum(group_means(within.diagonal(), dates), 1e-9))  # so that all dates count alike
    within /= np.outer(sizes, sizes)
    overall = centred_within(total, np.zeros(len(dates)))
    cells = combined_codes(dates, treatments)
    of_treatments = among_means(within, cells)[np.ix_(cells, cells)]
    return SpectralGrams(within, of_treatments, overall * _to_unit_variance(overall))


def among_means(gram: Array, labels: Array) -> Array:
    """Make the kernel among the mean spectra of each label, with a mean variance of 1."""
    averaging = averaging_matrix(labels)
    means = averaging @ gram @ averaging.T
    return means * _to_unit_variance(means)


def _of_season(observed: Observations, sites: Array, treatments: Array, rows: Array, y: Array) -> Array:
    """Sum the season model's kernels, for a value that a plot has once however often it was scanned."""
    # This imports scikit-learn, which would add a third to the time of every other trial.
    from leaflight.learners.flights.weighing import SeasonKernels

    days = days_of(observed.visits)
    layout = FlightLayout(
        np.arange(len(observed.visits)) if days is None else days, Columns.of(observed.bands)
    )
    X = pd.DataFrame(np.hstack(list(observed.spectra[:, observed.present[0]])))
    X = X - X.groupby(sites).transform("mean") + X.mean()  # the lab values have lost their sites' means too
    data = Data(X.to_numpy(float), y, layout.side_by_side(), treatments, observed.level)
    return SeasonKernels(data, rows, y).gram()


def _of_spectra(observed: Observations, dates: Array, treatments: Array, rows: Array, y: Array) -> Array:
    """Sum the default method's kernels, on each plot's spectrum of each date."""
    views, Z = _coordinates(observed, y)
    kernels = kernels_on(views, (Z - group_means(Z, dates))[rows], y, observed.trait)

    among_rows, factors = [], []
    for kernel in kernels:
        factors.append(_one_over(_variance_within(kernel, Z, dates)))
        among_rows.append(centred_within(_gram(kernel, Z[rows]), dates[rows]) * factors[-1])
    stack = KernelStack(
        np.array(among_rows), np.array([kernel.share for kernel in kernels]), KERNEL_SD[views.level]
    )
    errors = np.array([np.eye(len(rows)), label_gram(treatments[rows])])
    weights = weigh_kernels(stack, errors, y)[0].weights[: len(kernels)] * factors
    total = np.zeros((len(dates), len(dates)))
    for weight, kernel in zip(weights, kernels, strict=True):
        total += weight * _gram(kernel, Z)
    return total


def _coordinates(observed: Observations, y: Array) -> tuple[Views, Array]:
    """Learn the views, and give their coordinates. A plot without a usable scan counts as an average one."""
    scanned = np.isfinite(observed.spectra.sum(axis=2))
    data = Data(observed.spectra[scanned], y, Columns.of(observed.bands), level=observed.level)
    views, Z = learn_views(data.X, data.columns, prior_of(data))
    visits = np.nonzero(scanned)[0]
    coordinates = np.zeros((*scanned.shape, Z.shape[1]))
    coordinates[scanned] = Z
    for visit in np.unique(visits):
        coordinates[visit, ~scanned[visit]] = Z[visits == visit].mean(axis=0)
    return views, coordinates[observed.present]


def _gram(kernel: Kernel, Z: Array) -> Array:
    check_cancelled()
    return kernel.gram(Z)


def _variance_within(kernel: Kernel, Z: Array, dates: Array) -> float:
    """Compute the mean variance that a kernel has once it is centred within dates."""
    grams = (_gram(kernel, Z[dates == date]) for date in np.unique(dates))
    return float(sum(gram.trace() - gram.sum() / len(gram) for gram in grams) / len(Z))


def _to_unit_variance(gram: Array) -> float:
    """Find the factor that gives a kernel a mean variance of 1, or 0 for one that is constant."""
    return _one_over(gram.diagonal().mean())


def _one_over(variance: float) -> float:
    return 1 / variance if variance > 1e-9 else 0.0
