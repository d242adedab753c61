"""How alike the spectra of samples are: distances, nearest neighbours and clusters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled
from leaflight.spectra.data import Spectra
from leaflight.spectra.screening import reliable_bands

_LEAST_BANDS_FOR_SHAPE = 12  # with fewer, brightness is too much of the information to give up
_COMPONENTS = 24
_NEIGHBOURS = 12
_BLOCK = 2000  # samples compared all against all; a larger set is cut into blocks of like spectra


@dataclass(frozen=True)
class SpectralSpace:
    """The samples' scores on the principal components of their spectra, in two scalings.

    ``shapes`` are the principal components of the spectra without their brightness (SNV), which differs
    even between repeat scans. ``details`` divides each component by the root of its spread, so that the
    fine structure by which a leaf can be recognised counts too.
    """

    shapes: Array
    details: Array

    @classmethod
    def of(cls, samples: Spectra) -> "SpectralSpace":
        """Place cleaned samples."""
        values = _reliable_values(samples)
        if values.shape[1] >= _LEAST_BANDS_FOR_SHAPE:
            values = values - values.mean(axis=1, keepdims=True)
            values /= np.maximum(values.std(axis=1, keepdims=True), 1e-9)
        return cls.of_rows(values)

    @classmethod
    def of_rows(cls, values: Array) -> "SpectralSpace":
        """Place rows whose columns are on one scale."""
        centred = (values - values.mean(axis=0)) / np.sqrt(values.shape[1])
        axes, spreads, _ = np.linalg.svd(centred, full_matrices=False)
        axes, spreads = axes[:, :_COMPONENTS], spreads[:_COMPONENTS]
        return cls(axes * spreads, axes * np.sqrt(spreads))

    def __len__(self) -> int:
        return len(self.shapes)

    def distance(self, first: Array, second: Array) -> Array:
        """Measure the RMS difference in shape between each row of ``first`` and that of ``second``."""
        return np.linalg.norm(self.shapes[first] - self.shapes[second], axis=-1)

    def random_pairs(self) -> tuple[Array, Array]:
        """Draw pairs of different rows, the same each time."""
        rng = np.random.default_rng(0)
        first = rng.integers(len(self), size=2000)
        return first, (first + rng.integers(1, len(self), size=len(first))) % len(self)

    @cached_property
    def usual(self) -> float:
        """The median distance between two samples."""
        return max(float(np.median(self.distance(*self.random_pairs()))), 1e-12)

    @cached_property
    def neighbours(self) -> Array:
        """For each sample, the rows of the few most like it, nearest first."""
        from scipy.spatial.distance import cdist

        found = np.empty((len(self), min(_NEIGHBOURS, len(self) - 1)), dtype=int)
        for rows in self.blocks(np.arange(len(self))):
            distances = cdist(self.details[rows], self.details[rows], "sqeuclidean")
            np.fill_diagonal(distances, np.inf)
            nearest = np.argpartition(distances, found.shape[1] - 1, axis=1)[:, : found.shape[1]]
            order = np.argsort(np.take_along_axis(distances, nearest, axis=1), axis=1, kind="stable")
            found[rows] = rows[np.take_along_axis(nearest, order, axis=1)]
        return found

    def blocks(self, rows: Array) -> Iterator[Array]:
        """Halve ``rows`` along their widest component until each part can be compared all against all."""
        check_cancelled()
        if len(rows) <= _BLOCK:
            yield rows
            return
        points = self.shapes[rows]
        for half in np.array_split(rows[np.argsort(points[:, points.var(axis=0).argmax()])], 2):
            yield from self.blocks(half)

    def clusters(self, points: Array) -> Iterator[Array]:
        """Cluster the rows whose ``points`` lie a mean distance of up to 1 apart. Such links cannot chain."""
        from scipy.cluster.hierarchy import fcluster, linkage

        for rows in self.blocks(np.arange(len(self))):
            labels = fcluster(linkage(points[rows], "average"), 1.0, "distance")
            yield from (rows[labels == k] for k in np.flatnonzero(np.bincount(labels) > 1))

    def isolated(self, gap: float, most: int) -> list[Array]:
        """Find the sets of up to ``most`` rows that are ``gap`` times closer together than to any other.

        Such sets can lie within one another. The smaller one then comes first.
        """
        from scipy.cluster.hierarchy import linkage

        found = []
        for rows in self.blocks(np.arange(len(self))):
            members: list[Array | None] = [rows[[k]] for k in range(len(rows))]
            widths = [np.inf] * len(rows)
            for first, second, height, size in linkage(self.shapes[rows], "single").tolist():
                parts = [(members[int(k)], widths[int(k)]) for k in (first, second)]
                found += [part for part, width in parts if part is not None and height > gap * width]
                members.append(np.concatenate([part for part, _ in parts]) if size <= most else None)
                widths.append(height)
        return sorted(found, key=len)


def copies_of(samples: Spectra) -> Array:
    """Number the samples so that identical spectra share a number."""
    return equal_rows(_reliable_values(samples))


def equal_rows(values: Array) -> Array:
    """Number rows so that those that agree to four decimals share a number."""
    return np.unique(np.round(values + 1e-9, 4), axis=0, return_inverse=True)[1].ravel()


def joined(first: Array, second: Array) -> Array:
    """Find the finest grouping that splits no group of either."""
    rows, links = np.arange(len(first)), []
    for groups in (first, second):
        _, leaders, codes = np.unique(groups, return_index=True, return_inverse=True)
        links.append(leaders[codes])
    return linked(np.r_[rows, rows], np.concatenate(links), len(rows))


def linked(first: Array, second: Array, count: int) -> Array:
    """Number ``count`` rows so that each row of ``first`` shares its number with that of ``second``."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(int)


def _reliable_values(samples: Spectra) -> Array:
    return samples.values[:, reliable_bands(samples.wavelengths)].astype(float)
