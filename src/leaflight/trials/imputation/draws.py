"""Draws of the missing lab values from one Gaussian process, whose own parameters are drawn too.

With a few dozen lab values, it is far from certain how much is due to spectra, to treatments and to error.
Taking the likeliest shares for true would make the intervals too narrow.
"""

from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from leaflight._utils.errors import LeaflightError
from leaflight._utils.limits import check_limit
from leaflight._utils.notices import progress
from leaflight._utils.parallel import map_blocks
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled, cores
from leaflight.core.gaussian_process.grams import label_gram, posterior
from leaflight.trials.design.dates import days_of
from leaflight.trials.design.layout import Layout
from leaflight.trials.design.observations import Observations
from leaflight.trials.imputation.covariance import TrialCovariance, design_effects
from leaflight.trials.imputation.spectral import among_means, spectral_grams
from leaflight.trials.mixed.effects import closeness, combined_codes

DRAWS = 1920
FEWEST_SPARE = 3  # lab values beyond one for each date
MOST_WEIGHED = 200
_WARM_UP, _STEPS_APART = 120, 10  # steps of the sampler before its first draw, and between draws
_MOST_THREADS = 3  # each holds up to 300 MB
_DRIFT_LENGTH = 0.5  # of the season


def draw_values(layout: Layout, observed: Observations, random: np.random.Generator) -> Array:
    """Draw complete sets of values: a row for each draw, and a column for each plot on each of its dates.

    Lab values stay as they were measured. If none is missing, there is one draw.
    """
    values = observed.values[observed.present]
    if not observed.missing.any():
        return values[None]
    dates = _dates_at_sites(layout, observed)
    check_limit("plots × dates in a trial with missing lab values", len(dates))
    measured, missing = np.flatnonzero(np.isfinite(values)), np.flatnonzero(np.isnan(values))
    _check_enough(len(measured), len(np.unique(dates[measured])))

    # Amounts that cannot be negative scatter less near zero. Their square roots scatter more evenly.
    rooted = values[measured].min() >= 0
    y = np.sqrt(values[measured]) if rooted else values[measured]
    centre, unit = y.mean(), _spread_within(y, dates[measured])
    weighed = np.sort(random.permutation(len(measured))[:MOST_WEIGHED])
    covariance = _covariance(layout, observed, measured, y / unit, weighed)
    y = (y - centre) / unit

    sets = _sets_of_parameters(len(dates), len(missing))
    chain = _parameters(covariance.take(measured[weighed]), y[weighed], sets, random)
    tasks = ((parameters, random.standard_normal((DRAWS // sets // 2, len(missing)))) for parameters in chain)

    def draw(task: tuple[Array, Array]) -> Array:
        parameters, standard_noise = task
        mean, spread = posterior(covariance.matrix(parameters), measured, y)
        spread[np.diag_indices_from(spread)] += 1e-6
        noise = standard_noise @ np.linalg.cholesky(spread).T
        return np.vstack([mean + noise, mean - noise])  # in opposite pairs, whose mean is exact

    with closing(map_blocks(draw, tasks, threads=min(cores(), _MOST_THREADS))) as drawn:
        filled = centre + unit * np.vstack(list(progress(drawn, "Drawing the missing lab values", sets)))
    draws = np.tile(values, (len(filled), 1))
    draws[:, missing] = np.maximum(filled, 0) ** 2 if rooted else filled
    return draws


def _dates_at_sites(layout: Layout, observed: Observations) -> Array:
    """Number the date of each plot on each of its dates. No two sites share a number."""
    dates, plots = np.nonzero(observed.present)
    return combined_codes(layout.sites[plots], dates)


def _sets_of_parameters(rows: int, missing: int) -> int:
    """Choose how often to draw the parameters. Many lab values make them more certain, and cost more."""
    if rows > 1200 or missing < 0.1 * rows:
        return 6
    return 48 if rows <= 500 else 16


def _check_enough(count: int, dates: int) -> None:
    if count < dates + FEWEST_SPARE:
        raise LeaflightError(
            f"Only {count} plots have a lab value, which is too few to estimate the others: it takes "
            f"{dates + FEWEST_SPARE}, and one for each treatment and date is better. Without lab values, "
            "give an index such as NDVI as the target.",
            code="too-few-samples",
            option="target",
        )


def _spread_within(y: Array, dates: Array) -> float:
    """Pool the standard deviation within dates."""
    deviations = y - pd.Series(y).groupby(dates).transform("mean").to_numpy()
    return float(max(np.sqrt(deviations @ deviations / (len(y) - len(np.unique(dates)))), 1e-3 * y.std()))


def _covariance(
    layout: Layout, observed: Observations, measured: Array, y: Array, weighed: Array
) -> TrialCovariance:
    """Gather the kernels. ``y`` has the values of the ``measured`` rows, over their spread within dates."""
    (calendar, plots), dates = np.nonzero(observed.present), _dates_at_sites(layout, observed)
    first, days = np.unique(dates, return_index=True)[1], days_of(observed.dates)
    sites, steps = layout.sites[plots[first]], calendar[first] if days is None else days[calendar[first]]
    means = pd.Series(y).groupby(dates[measured]).mean()
    times, every_mean = np.zeros((2, len(first)))
    for site in np.unique(sites):
        own, known = sites == site, means[sites[means.index] == site]
        times[own] = (steps[own] - steps[own].min()) / max(np.ptp(steps[own]), 1)
        every_mean[own] = np.interp(times[own], times[known.index], known)
    log_means = np.zeros(len(times))
    if y.min() >= 0:
        log_means = np.log(np.maximum(every_mean / y.mean(), 0.05))
    within = (y - every_mean[dates[measured]]) / np.exp(log_means / 2)[dates[measured]]
    within = within[weighed] / max(within.std(), 1e-9)
    treatments = layout.treatment.codes[plots]
    spectral = spectral_grams(observed, dates, treatments, measured[weighed], within)
    treatment_kernel, seen = np.zeros((len(layout.treatment.levels),) * 2), np.unique(treatments)
    treatment_kernel[np.ix_(seen, seen)] = among_means(spectral.plots, treatments)
    drift = closeness(times[:, None], _DRIFT_LENGTH) * label_gram(sites)
    level_variance = 1 + 2 * float(means.var(ddof=0))
    return TrialCovariance(
        dates, plots, *design_effects(layout, treatment_kernel), spectral, drift, log_means, level_variance
    )


def _parameters(
    covariance: TrialCovariance, y: Array, count: int, random: np.random.Generator
) -> Iterator[Array]:
    """Yield ``count`` draws of the parameters, given the lab values ``y`` of the rows of ``covariance``."""
    mean, root = covariance.prior()
    y_and_ones = np.column_stack([y, np.ones(len(y))])

    def log_likelihood(standardised: Array) -> float:
        """Compute the restricted likelihood, for which the overall mean is unknown."""
        factor, failed = lapack.dpotrf(covariance.matrix(mean + root @ standardised), lower=1)
        if failed:
            return -np.inf
        values, ones = lapack.dtrtrs(factor, y_and_ones, lower=1)[0].T
        squares = values @ values - (values @ ones) ** 2 / (ones @ ones)
        return -np.log(factor.diagonal()).sum() - (np.log(ones @ ones) + squares) / 2

    chain = elliptical_slices(log_likelihood, len(mean), random)
    for steps in [_WARM_UP, *[_STEPS_APART] * (count - 1)]:
        yield mean + root @ [next(chain) for _ in range(steps)][-1]


def elliptical_slices(
    log_likelihood: Callable[[Array], float], size: int, random: np.random.Generator
) -> Iterator[Array]:
    """Walk over the posterior of standard normal parameters, by elliptical slice sampling.

    Each step moves along an ellipse through the present point and a draw from the prior, and so needs no
    tuning.
    """
    point = np.zeros(size)
    height = log_likelihood(point)
    while True:
        check_cancelled()
        other, least = random.standard_normal(size), height - random.exponential()
        angle = random.uniform(0, 2 * np.pi)
        low, high = angle - 2 * np.pi, angle
        while (height := log_likelihood(moved := point * np.cos(angle) + other * np.sin(angle))) < least:
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = random.uniform(low, high)
        point = moved
        yield point
