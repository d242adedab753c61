"""Scans that are no sample: white panels, dark readings and replicates that went wrong."""

import math

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.spectra.data import Spectra
from leaflight.spectra.noise import WATER_VAPOUR, vapour_noise, within

# Reasons for setting a scan aside. They come back in assignments.csv, so their words never change.
OUTLIER, PANEL, NO_LAB_VALUE = "outlying replicate", "white panel", "no lab value"
LEAST_REPLICATE_LIMIT = 0.01
_MOST_RELIABLE_BANDS = 48


def set_aside(spectra: Spectra, rows: Array, reason: str) -> Spectra:
    """Exclude the masked scans. One that is excluded already keeps its own reason."""
    excluded = spectra.scans["excluded"].mask(rows & spectra.usable, reason)
    return spectra.replace(scans=spectra.scans.assign(excluded=excluded))


def reliable_bands(wavelengths: Array) -> Array:
    """Pick the positions of a few bands across the range that every instrument measures well."""
    good = np.flatnonzero(within(wavelengths, ((450, 1750),)) & ~within(wavelengths, WATER_VAPOUR))
    good = good if len(good) else np.arange(len(wavelengths))
    return good[:: math.ceil(len(good) / _MOST_RELIABLE_BANDS)]


def reference_scans(spectra: Spectra) -> Array:
    """Label each scan ``white panel`` (flat near 1), ``dark`` (near 0) or ``empty``, or else not at all."""
    if not len(spectra.bands):
        return np.full(len(spectra), "", dtype=object)
    ordered = np.sort(spectra.values[:, reliable_bands(spectra.wavelengths)], axis=1)
    count = np.isfinite(ordered).sum(axis=1)
    rows, tenth = np.arange(len(ordered)), count // 10
    low, high = ordered[rows, tenth], ordered[rows, count - 1 - tenth]
    panel = (low > 0.88) & (high - low < 0.1 * high)
    return np.select([count == 0, panel, high < 0.02], ["empty", PANEL, "dark"], "").astype(object)


def replicate_distances(spectra: Spectra, usable: Array) -> Array:
    """Measure each usable scan's RMS distance from its sample's median spectrum; NaN for a lone scan."""
    samples = spectra.scans["sample"][usable]
    rows = np.flatnonzero(usable)[samples.duplicated(keep=False).to_numpy()]
    distances = np.full(len(spectra), np.nan)
    if len(rows):
        frame = pd.DataFrame(spectra.values[np.ix_(rows, reliable_bands(spectra.wavelengths))])
        middle = frame.groupby(spectra.scans["sample"].to_numpy()[rows]).transform("median")
        distances[rows] = np.sqrt(((frame - middle) ** 2).mean(axis=1))
    return distances


def replicate_limit(distances: Array) -> float:
    """Find the distance below which no replicate is dropped: 3.5 times the upper quartile."""
    usual = distances[np.isfinite(distances)]
    return max(LEAST_REPLICATE_LIMIT, 3.5 * float(np.percentile(usual, 75)) if len(usual) else 0)


def outlying_replicates(samples: pd.Series, distances: Array, limit: float) -> Array:
    """Mask the scans past ``limit`` and three times their sample's median distance, among three or more."""
    by_sample = pd.Series(distances).groupby(samples.to_numpy())
    far = distances > np.maximum(limit, 3 * by_sample.transform("median").to_numpy())
    return far & (by_sample.transform("count").to_numpy() >= 3)


def refuse_mixed_optics(spectra: Spectra, usable: Array) -> None:
    """Refuse a sample with scans both of a leaf and of the canopy, since their mean would mean nothing."""
    scans = spectra.scans.assign(id=spectra.samples.index)
    rows = np.flatnonzero(usable & scans["sample"].duplicated(keep=False).to_numpy())
    if not len(rows):
        return
    noise = vapour_noise(spectra.values[rows], spectra.wavelengths)
    scans = scans.iloc[rows].assign(seen=np.select([noise > 0.03, noise < 0.0005], ["canopy", "leaf"], ""))
    for evidence in ("optic", "seen"):
        kinds = scans[scans[evidence] != ""].groupby("sample", sort=False)[evidence].nunique()
        mixed = kinds.index[kinds > 1]
        if len(mixed):
            first = scans[scans["sample"] == mixed[0]]
            leaf, canopy = (listing(first["id"][first[evidence] == kind]) for kind in ("leaf", "canopy"))
            raise LeaflightError(
                f"Leaf-clip and canopy scans are mixed under {listing(mixed)}. In {mixed[0]}, the leaf clip "
                f"took {leaf}, and the canopy scans are {canopy}. Keep one kind, with {option('where')} "
                f"or {option('exclude')}, or by correcting assignments.csv.",
                code="mixed-optics",
                option="exclude",
            )
