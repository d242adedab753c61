"""The evidence on whether proposed groups of rows are repeat scans of one sample each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leaflight._utils.records import Array
from leaflight.core.folds import group_means
from leaflight.evaluation.design.spectral_space import SpectralSpace

LEAST_GROUPS = 5
# Distances within groups, as a share of the distance between any two samples.
_REPEAT_SCANS = 0.12  # a leaf or canopy that was not moved between scans
SPOTS_ON_A_LEAF = 0.4
_AGREE = 0.05  # the share of the lab values' variance that lies within groups of replicates
# Of the difference in lab value to further rows. Real leaves without replicates show 0.33 or more.
JUMP = 0.27


class Differences(NamedTuple):
    """How far pairs of rows usually differ, in the details of their spectra and in their lab values."""

    details: float
    lab_values: float


@dataclass(frozen=True)
class Grouping:
    """Proposed groups, a number per sample, and what speaks for them.

    ``reason`` completes the words "the rows". ``column`` is the one that names the groups, if any;
    they are ``labelled`` if they come from a column or from the ids. Groups that lie within the broader
    groups ``among``, such as dates, are judged against the samples of those and not against all.
    """

    codes: Array
    reason: str
    space: SpectralSpace
    y: Array
    column: str | None = None
    labelled: bool = False
    among: "Grouping | None" = None

    @cached_property
    def rows(self) -> Array:
        """The rows that share their group with another."""
        return np.flatnonzero(np.bincount(self.codes)[self.codes] > 1)

    @cached_property
    def count(self) -> int:
        """The number of groups with several rows."""
        return len(np.unique(self.codes[self.rows]))

    @property
    def small(self) -> bool:
        """Whether the groups are many for their size, as leaves are, and dates or species are not."""
        return self.count >= 2 * len(self.rows) / self.count

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """Random pairs of rows of one group."""
        rows = np.random.default_rng(0).permutation(self.rows)
        rows = rows[np.argsort(self.codes[rows], kind="stable")]
        same = self.codes[rows[1:]] == self.codes[rows[:-1]]
        return rows[1:][same], rows[:-1][same]

    @cached_property
    def spread(self) -> float:
        """The usual distance between two rows of a group, as a share of that between any two."""
        usual = self.space.usual * (max(self.among.spread, 1e-12) if self.among else 1.0)
        return float(np.median(self.space.distance(*self.pairs))) / usual

    @cached_property
    def recognised(self) -> float:
        """The share of ``rows`` whose most similar spectrum is in their own group."""
        return float(np.mean(self.codes[self.space.neighbours[self.rows, 0]] == self.codes[self.rows]))

    @cached_property
    def disagreement(self) -> float:
        """The variance of the lab values within groups, as a share of their whole variance."""
        whole = self.y.var() * (max(self.among.disagreement, 1e-6) if self.among else 1.0)
        return float(np.sum(self._centred(self.y) ** 2) / (len(self.rows) - self.count) / whole)

    @property
    def agrees(self) -> bool:
        """Whether the rows of a group have nearly the same lab value."""
        return self.disagreement <= _AGREE

    def stands_out(self) -> bool:
        """Tell whether lab values jump at the edge of a group, by more than the spectra do."""
        first, second = self.pairs
        nearest = self.space.neighbours[first]
        outside = self.codes[nearest] != self.codes[first, None]
        if not outside.any():
            return self.agrees
        places, ranks = np.nonzero(outside & (outside.cumsum(axis=1) <= 2))
        inside = median_differences(self.space, self.y, first, second)
        return lab_values_jump(
            inside, median_differences(self.space, self.y, first[places], nearest[places, ranks])
        )

    def even(self) -> bool:
        """Tell whether most samples are in groups of one size, as planned scans are, unlike chance pairs."""
        sizes = np.bincount(self.codes)[self.codes[self.rows]]
        return bool(np.bincount(sizes).max() >= 0.6 * len(self.codes))

    def follows_lab_values(self) -> bool:
        """Tell by the F test whether spectra predict the lab values within groups, as repeat scans cannot."""
        from scipy.special import fdtrc

        spare, y = len(self.rows) - self.count, self._centred(self.y)
        X = self._centred(self.space.shapes[:, : max(1, min(8, spare // 4))])
        if self.disagreement < 1e-12 or (left := spare - X.shape[1]) < 1:
            return False
        if not self.small:  # lab values scatter more as a crop grows, so each group gets the same weight
            scatter = np.sqrt(group_means(y**2, self.codes[self.rows]))
            y = y / np.maximum(scatter, 1e-12)
        unexplained = max(np.sum((y - X @ np.linalg.lstsq(X, y)[0]) ** 2) / np.sum(y**2), 1e-12)
        f = (1 - unexplained) / X.shape[1] / (unexplained / left)
        return bool(unexplained * spare / left < 0.9 and fdtrc(X.shape[1], left, f) < 0.003)

    @property
    def many(self) -> bool:
        """Whether there are enough groups to hold out, and none with over a third of the samples."""
        return self.count >= LEAST_GROUPS and np.bincount(self.codes).max() <= len(self.codes) / 3

    @property
    def share(self) -> float:
        """The share of the samples that are in a group with another."""
        return len(self.rows) / len(self.codes)

    def alike(self) -> bool:
        """Tell whether the groups are as alike as repeat scans. It takes less if lab values agree."""
        if self.spread <= _REPEAT_SCANS and self.recognised >= 0.8:
            return self.small or not self.follows_lab_values()
        if self.agrees:
            alike = self.recognised >= (0.3 if self.small else 0.6) and self.spread <= 0.6
        else:
            alike = self.recognised >= (0.75 if self.small else 0.95) and self.spread <= SPOTS_ON_A_LEAF
        return alike and not self.follows_lab_values()

    def lies_within(self, other: Array) -> bool:
        """Tell whether nine rows in ten are in a group that has one value of ``other``."""
        codes, values = self.codes[self.rows], other[self.rows].astype(float)
        mixed = np.bincount(codes, np.abs(values - group_means(values, codes))) > 1e-6
        return bool(np.mean(mixed[codes]) <= 0.1)

    def _centred(self, values: Array) -> Array:
        return values[self.rows] - group_means(values[self.rows], self.codes[self.rows])


def median_differences(space: SpectralSpace, y: Array, first: Array, second: Array) -> Differences:
    """Measure the median differences between the rows ``first`` and ``second``."""
    steps = np.linalg.norm(space.details[first] - space.details[second], axis=-1)
    return Differences(max(float(np.median(steps)), 1e-12), float(np.median(np.abs(y[first] - y[second]))))


def lab_values_jump(near: Differences, further: Differences) -> bool:
    """Tell whether the difference in lab value grows much, and by more than the spectra explain.

    Where spectra truly predict a trait, two samples differ in it about as far as their spectra do.
    """
    return near.lab_values < further.lab_values * min(JUMP, 0.75 * near.details / further.details)
