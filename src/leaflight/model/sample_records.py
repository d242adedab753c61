"""A model's record of its training samples, and how it recognises one that comes back.

A copy is known by its spectrum alone. Another scan of a training sample is known by clues that would rarely
arise by chance: a spectrum much closer to that sample than to any other, the same lab value, the same name.
Each clue gets the probability of that chance, and a false discovery rate over the batch decides. So a weak
clue counts where many samples have one, and not where a single sample of a new batch does.

An id and a date cannot replace the clues. Most tables have no date, ids such as 1 to 60 recur in every batch,
and a plot's mean with another buffer is no copy, so a score would count samples that the model has learned.
"""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array, Plain
from leaflight._utils.run import check_cancelled
from leaflight.io.join.labels import column_parts, labels_for
from leaflight.io.roles.applying import roles_of
from leaflight.io.tables.lab_values import lab_values
from leaflight.ops.kernels import squared_distances
from leaflight.ops.shapes import require, require_shape
from leaflight.ops.views import Bins
from leaflight.spectra.data import Spectra
from leaflight.spectra.noise import thinned

if TYPE_CHECKING:
    from leaflight.evaluation.design.sampling import SamplingDesign

FALSE_DISCOVERY_RATE = 0.01
_BIN_SHARE = 0.012  # a bin's width over its wavelength. It is part of the file format.
_MOST_SCANS = 20_000  # single scans that are kept beside their samples' means
_IDENTICAL = 1e-6  # reflectance: the rounding of the record itself
_CERTAIN = 1e-6  # a probability of chance below which a sample needs no support from its batch
_WEAKEST = 0.2  # and one above which it is no match, whatever the rest of the batch is
_CONFLICT = 1000  # the factor on that probability where the lab values or the dates differ
_CLUSTERING = 3  # how much oftener like spectra share a lab value than any two do
_NOISE_FLOOR, _BROAD_BANDS = 0.003, 24  # the reflectance by which scans differ in one of so many bands
_MOST_AXES = 30
_MOST_DIMENSIONS = 8
_MOST_REFERENCES = 600  # training samples from which the usual distances are estimated
_PAIRS_AT_ONCE = 200_000  # so that their distances stay in the processor's cache


def record_bins(wavelengths: Array) -> Bins:
    """Make the bins in which a model with these bands keeps its training spectra."""
    return Bins.spanning(wavelengths, _BIN_SHARE)


def measured_or_blank(samples: Spectra, target: str) -> Array:
    """Return the lab values in a column, or all NaN if the samples have no such column of numbers."""
    try:
        return lab_values(samples, target)
    except LeaflightError:
        return np.full(len(samples), np.nan)


class SampleRecords(Plain):
    """Samples as a model remembers them, a row each.

    ``spectra`` are binned reflectance and ``values`` lab values, or NaN. ``names`` and ``dates`` are
    checksums of the ids and the dates, or 0. Rows with equal ``groups`` are replicates, and rows with equal
    ``held_out`` were held out together in scoring. ``scans`` has the single scans of samples that are means
    of several, and ``owners`` the row of each. ``rounding`` is the step to which the reflectance was rounded.
    """

    spectra: Array
    values: Array
    names: Array
    dates: Array
    groups: Array
    held_out: Array
    scans: Array
    owners: Array
    rounding: float = 0.0

    @classmethod
    def of_spectra(cls, spectra: Array) -> "SampleRecords":
        """Make records from binned spectra alone, which is all that the first release kept."""
        count = len(spectra)
        unknown = np.zeros(count, np.uint32)
        groups = np.unique(spectra, axis=0, return_inverse=True)[1].ravel()
        return cls(spectra, np.full(count, np.nan), unknown, unknown, groups, groups, spectra[:0], groups[:0])

    @classmethod
    def of(
        cls,
        samples: Spectra,
        target: str,
        design: "SamplingDesign | None" = None,
        scans: Spectra | None = None,
    ) -> "SampleRecords":
        """Make records of cleaned samples. ``scans`` are the cleaned scans that they were averaged from."""
        bins, count = record_bins(samples.wavelengths), len(samples)
        dates = np.zeros(count, np.uint32)
        for name in column_parts(roles_of(samples).date, samples.samples)[:1]:
            dates = _checksums(labels_for(samples, name))
        singles, owners = samples.values[:0], np.zeros(0, dtype=int)
        if scans is not None and count and len(scans) > count:
            owners = pd.Index(samples.scans["sample"]).get_indexer(pd.Index(scans.scans["sample"]))
            kept = scans.usable & (owners >= 0)
            kept &= np.bincount(owners[kept], minlength=count)[owners] > 1
            rows = np.flatnonzero(kept)[:_MOST_SCANS]
            singles, owners = scans.values[rows], owners[rows]
        return cls(
            spectra=bins(samples.values.astype(float, copy=False)).astype(np.float32),
            values=measured_or_blank(samples, target),
            names=_checksums(samples.samples.index),
            dates=dates,
            groups=np.arange(count) if design is None else design.replicates,
            held_out=np.arange(count) if design is None else design.holdouts[0].groups,
            scans=bins(singles.astype(float)).astype(np.float32),
            owners=owners,
            rounding=_decimal_step(thinned((samples if scans is None else scans).values, 20), share=0.6),
        )

    def __len__(self) -> int:
        return len(self.spectra)

    def check(self, bins: int) -> None:
        """Raise ``ShapeError`` unless the arrays fit one another and so many bins."""
        count, _ = require_shape(self.spectra, None, bins)
        for array in (self.values, self.names, self.dates, self.groups, self.held_out):
            require_shape(array, count)
        require_shape(self.scans, *require_shape(self.owners, None), bins)
        require(np.isfinite(self.spectra).all() and np.isfinite(self.scans).all(), "finite spectra")

    def followed_by(self, later: "SampleRecords") -> "SampleRecords":
        """Join the records of a later campaign to these."""
        later = replace(
            later,
            groups=later.groups + self.groups.max(initial=-1) + 1,
            held_out=later.held_out + self.held_out.max(initial=-1) + 1,
            owners=later.owners + len(self),
        )
        names = ("spectra", "values", "names", "dates", "groups", "held_out", "scans", "owners")
        joined = {name: np.concatenate([getattr(self, name), getattr(later, name)]) for name in names}
        return SampleRecords(**joined, rounding=max(self.rounding, later.rounding))

    def compare(self, new: "SampleRecords") -> "Matches":
        """Find which of the ``new`` samples are among these, and how far each lies from them."""
        if len(np.unique(self.groups)) < 3 or not len(new):
            none = np.zeros(len(new), dtype=bool)
            return Matches(none, none, np.zeros(len(new)))
        spectral, labelled, remoteness = np.empty((3, len(new)))
        step = max(_decimal_step(self.values), _decimal_step(new.values))
        for rows in _row_blocks(len(new), len(self)):
            spectral[rows], labelled[rows], remoteness[rows] = self._chances(new, rows, step)
        spectral = np.minimum(spectral, self._chances_of_copies(new))
        # That some samples are plain copies says nothing about the others, so they lend no support.
        copies = spectral <= _CERTAIN
        by_spectrum, in_training = copies.copy(), copies.copy()
        by_spectrum[~copies] = _discoveries(spectral[~copies])
        in_training[~copies] = _discoveries(np.minimum(spectral, labelled)[~copies])
        return Matches(in_training, by_spectrum & in_training, remoteness)

    @cached_property
    def _geometry(self) -> "_Geometry":
        references = thinned(np.arange(len(self)), _MOST_REFERENCES)
        whitening = _Whitening.of(self.spectra[references].astype(float))
        points, last = whitening(self.spectra), min(8, len(self)) - 1
        first, second, eighth, tested, gaps = np.empty((5, len(references)))
        for rows in _row_blocks(len(references), len(self)):
            own = references[rows]
            distances = np.sqrt(squared_distances(points[own], points, _IDENTICAL**2))
            distances[self.groups[own, None] == self.groups] = np.inf
            nearest, first[rows], second[rows] = _two_nearest(distances, self.groups)
            eighth[rows] = np.partition(distances, last, axis=1)[:, last]
            tested[rows] = np.where(self.held_out[own, None] == self.held_out, np.inf, distances).min(axis=1)
            gaps[rows] = np.abs(self.values[own] - self.values[nearest])
        # Among points in D dimensions, the chance that first / second is below r is r to the power D.
        # On a regular grid the two are equal, but eighth / second is still about 4 to the power 1 / D.
        growth = max(np.median(np.log2(second / first)), np.median(np.log2(eighth / second)) / 2)
        dimensions = 1 / float(np.clip(growth, 1 / _MOST_DIMENSIONS, 1))
        reach = float(np.quantile(tested, 0.9, method="higher"))
        return _Geometry(whitening, points, float(np.median(first)), reach, dimensions, gaps)

    def _chances(self, new: "SampleRecords", rows: slice, step: float) -> tuple[Array, Array, Array]:
        """Compute the chance of so good a match by spectrum alone, that with labels too, and remoteness."""
        geometry = self._geometry
        distances = np.sqrt(squared_distances(geometry.whitening(new.spectra[rows]), geometry.points))
        nearest, first, second = _two_nearest(distances, self.groups)
        gaps = np.abs(new.values[rows, None] - self.values)
        same_value = gaps <= step / 2 * (1 + 1e-6)
        same_name = (new.names[rows, None] == self.names) & (self.names != 0)
        candidates = same_value | same_name
        candidates[np.arange(len(nearest)), nearest] = True
        row, column = np.nonzero(candidates)
        valued, named = same_value[row, column], same_name[row, column]
        dates, known = new.dates[rows][row], self.dates[column]
        dated = (dates != 0) & (known != 0)
        conflict = ~valued & (np.isfinite(gaps[row, column]) | (dated & (dates != known)))

        # This is how many training samples would lie as near by chance. The reference distance is capped, or
        # every spectrum in the wide space around an isolated training sample would seem to be a match.
        reference = np.minimum(second, 2 * geometry.spacing) + _IDENTICAL
        chance = (distances[row, column] / reference[row]) ** geometry.dimensions
        penalty, is_nearest = np.where(conflict, _CONFLICT, 1), column == nearest[row]
        spectral = (chance * penalty)[is_nearest]
        if len(with_clues := np.unique(row[valued | named])):
            all_ranks = np.ones(distances.shape, dtype=np.int32)  # other rows have only their nearest sample
            all_ranks[with_clues[:, None], distances[with_clues].argsort(axis=1)] = np.arange(len(self)) + 1
            ranks = all_ranks[row, column]
            # A name alone may recur on another day, so the spectrum must then be near as well as rank high.
            rank_suffices = valued | (named & dated & ~conflict)
            chance = np.where(is_nearest, chance, np.maximum(chance, ranks))
            chance = np.where(rank_suffices, np.minimum(chance, ranks), chance)
        chance *= penalty
        chance[valued] *= self._chances_of_ties(step)[column[valued]]
        chance[named] /= len(self)
        labelled = np.ones(len(nearest))
        np.minimum.at(labelled, row, chance)
        return spectral, labelled, first / geometry.reach

    def _chances_of_ties(self, step: float) -> Array:
        """Estimate, per sample, how often another with a like spectrum has its lab value to this ``step``."""
        gaps = self._geometry.value_gaps[np.isfinite(self._geometry.value_gaps)]
        if not gaps.any():
            return np.ones(len(self))
        usual = max(float(np.mean(gaps <= step / 2)), step / (2 * gaps.mean()))
        # A value that several samples share, such as an LAI of 0, is a weaker clue.
        sharing = pd.Series(self.groups).groupby(self.values, dropna=False).transform("nunique").to_numpy()
        return np.clip(
            _CLUSTERING * np.maximum(sharing - 1, np.mean(sharing - 1)) / len(self), min(usual, 1), 1
        )

    def _chances_of_copies(self, new: "SampleRecords") -> Array:
        """Compute the chance that a new mean or scan would equal one of these, to within their rounding."""
        known = np.vstack([self.spectra, self.scans]).astype(float)
        offsets = _offsets_from_nearest(np.vstack([new.spectra, new.scans]).astype(float), known)
        chance = np.where(offsets <= _IDENTICAL, 0.0, 1.0)
        tolerance = max(self.rounding, new.rounding) / 2 + _IDENTICAL
        if (rounded := (offsets <= tolerance) & (chance > 0)).any():
            own = thinned(np.arange(len(self)), _MOST_REFERENCES)
            usual = _offsets_from_nearest(known[own], known[: len(self)], self.groups[own], self.groups)
            rarity = min(1, tolerance / max(usual.min(), _IDENTICAL)) ** self._geometry.dimensions
            chance[rounded] = (np.sum(usual <= tolerance) + rarity) / (len(own) + 1)
        np.minimum.at(chance, new.owners, chance[len(new) :].copy())
        return chance[: len(new)]


class Matches(NamedTuple):
    """Which samples are training samples, and each one's distance from the nearest of those.

    ``by_spectrum`` marks those that were found without their names and lab values. ``remoteness`` is a
    multiple of the distance from the training samples within which 90% of the held-out ones lay.
    """

    in_training: Array
    by_spectrum: Array
    remoteness: Array


class _Whitening(NamedTuple):
    """Shrinks the directions in which spectra vary most, such as brightness, to the size of the noise."""

    centre: Array
    axes: Array
    shrink: Array

    @classmethod
    def of(cls, spectra: Array) -> "_Whitening":
        centre = spectra.mean(axis=0)
        _, sizes, axes = np.linalg.svd((spectra - centre) / np.sqrt(len(spectra)), full_matrices=False)
        floor = _NOISE_FLOOR**2 * max(1, len(centre) / _BROAD_BANDS)
        return cls(centre, axes[:_MOST_AXES], 1 - np.sqrt(floor / (sizes[:_MOST_AXES] ** 2 + floor)))

    def __call__(self, spectra: Array) -> Array:
        centred = spectra - self.centre
        return centred - (centred @ self.axes.T * self.shrink) @ self.axes


class _Geometry(NamedTuple):
    """The whitened training spectra, and how they differ from their nearest neighbours of another group.

    ``spacing`` is the median of that distance. ``reach`` is its 90th percentile across held-out groups.
    """

    whitening: _Whitening
    points: Array
    spacing: float
    reach: float
    dimensions: float
    value_gaps: Array


def _two_nearest(distances: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Find each row's nearest column, its distance, and the distance to the nearest of another group."""
    nearest = distances.argmin(axis=1)
    others = np.where(groups[nearest, None] == groups, np.inf, distances)
    return nearest, distances[np.arange(len(nearest)), nearest], others.min(axis=1)


def _offsets_from_nearest(
    given: Array, known: Array, given_groups: Array | None = None, known_groups: Array | None = None
) -> Array:
    """Find by how much nine bins in ten differ from the nearest known spectrum, of another group if given.

    The tenth is spared because repairing a jump between detectors magnifies the rounding near it.
    """
    offsets = np.empty(len(given))
    for rows in _row_blocks(len(given), len(known)):
        distances = squared_distances(given[rows], known)
        if given_groups is not None:
            distances[given_groups[rows, None] == known_groups] = np.inf
        differences = np.abs(given[rows] - known[distances.argmin(axis=1)])
        offsets[rows] = np.sort(differences.astype(np.float32), axis=1)[:, 9 * given.shape[1] // 10]
    return offsets


def _discoveries(chance: Array) -> Array:
    """Mark the matches that pass an adaptive Benjamini–Hochberg rule, or that are certain by themselves."""
    ordered = np.sort(chance)
    rank = np.arange(1, len(ordered) + 1)
    limits = FALSE_DISCOVERY_RATE * rank / (len(ordered) + 1 - rank * (1 - FALSE_DISCOVERY_RATE))
    return np.asarray(chance <= ordered[ordered <= np.minimum(limits, _WEAKEST)].max(initial=_CERTAIN))


def _decimal_step(values: Array, share: float = 1.0) -> float:
    """Find the power of ten to which this share of the numbers is rounded, down to six significant digits."""
    values = values[np.isfinite(values) & (values != 0)].astype(float)
    if not len(values):
        return 0.0
    top = np.floor(np.log10(np.median(np.abs(values))))
    for step in 10 ** np.arange(top, top - 5, -1):
        if np.mean(np.abs(values / step - np.round(values / step)) < 0.01) >= share:
            return float(step)
    return float(10 ** (top - 5))


def _checksums(labels: Array | pd.Index) -> Array:
    texts = (label.casefold().encode(errors="replace") for label in labels.tolist())
    return np.fromiter(map(zlib.crc32, texts), np.uint32)


def _row_blocks(rows: int, columns: int) -> Iterator[slice]:
    size = _PAIRS_AT_ONCE // columns + 1
    for start in range(0, rows, size):
        check_cancelled()
        yield slice(start, start + size)
