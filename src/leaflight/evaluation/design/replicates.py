"""Finding the rows that are repeat scans of one leaf or plot, whether or not anything names them.

Were such rows split over folds, a model could recognise a test spectrum and recall its lab value. Columns,
ids and equal lab values only propose groups. The spectra and lab values decide.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from leaflight._utils.records import Array
from leaflight.core.folds import group_means
from leaflight.evaluation.design.grouping import (
    JUMP,
    LEAST_GROUPS,
    SPOTS_ON_A_LEAF,
    Differences,
    Grouping,
    lab_values_jump,
    median_differences,
)
from leaflight.evaluation.design.labels import FILES, codes_of, id_stems, label_columns
from leaflight.evaluation.design.spectral_space import SpectralSpace, joined, linked
from leaflight.io.roles.dates import occasion_columns
from leaflight.io.tables.dates import holds_dates
from leaflight.spectra.data import Spectra
from leaflight.spectra.roles import Roles

_LEAST_LABELLED_GROUPS = 8  # fewer values of a column are sites, campaigns or treatments
_SOME, _MOST = 0.25, 0.8  # shares of the rows
_GAPS = (3.0, 2.0)  # unnamed replicates are so many times closer together than to any other row
_NEAR_COPY = 30.0


def find_replicates(
    samples: Spectra, y: Array, space: SpectralSpace, roles: Roles, date: str | None
) -> Grouping | None:
    """Find the groups of repeat scans that run through the samples, if there are any.

    Groups from different sources are never chained together: the best single grouping is taken.
    """
    dates = None if date is None else codes_of(samples, date)
    labelled = list(_by_labels(samples, y, space, dates))
    kinds = [grouping for grouping in labelled if _names_kinds(samples, grouping, roles)]

    def not_kinds(groupings: Iterable[Grouping]) -> list[Grouping]:
        """Drop the groupings that merely retrace dates, species or sites."""
        return [grouping for grouping in groupings if not any(_same(grouping, kind) for kind in kinds)]

    # A date or a species makes spectra and lab values alike too, so its part of that is no evidence.
    broad = [kind for kind in kinds if kind.share >= _MOST and len(kind.rows) >= 4 * kind.count]
    strongest = min(broad, key=lambda kind: kind.disagreement, default=None)
    unexplained = y if strongest is None else y - group_means(y, strongest.codes)
    accepted = []
    for grouping in not_kinds(labelled):
        if grouping.many:
            inside = strongest is not None and grouping.lies_within(strongest.codes)
            accepted.append(replace(grouping, among=strongest) if inside else grouping)
    accepted = [grouping for grouping in accepted if grouping.alike()]
    equal = Grouping(pd.factorize(y)[0], "that share a lab value", space, y)
    if equal.share >= 0.5 and equal.many and equal.alike():
        accepted.append(equal)
    for proposals in (_by_spectra(y, space), _by_spectra_and_lab_values(y, unexplained, space)):
        if not any(grouping.share >= _MOST for grouping in accepted):
            accepted += not_kinds(proposals)
    return min(accepted, key=_rank, default=None)


def _names_kinds(samples: Spectra, grouping: Grouping, roles: Roles) -> bool:
    """Tell whether a column sorts the samples into kinds, however alike those of one kind may be."""
    column = grouping.column
    if column is None:
        return False
    is_date = column == roles.date or (column in samples.samples and holds_dates(samples.samples[column]))
    if is_date or grouping.count < _LEAST_LABELLED_GROUPS:
        return True
    if grouping.small:
        return False
    # Where the data cannot tell a few large groups from a bulked sample each, the role decides.
    named = column in [
        *occasion_columns(samples.samples),
        *roles.sites,
        *roles.settings,
        *roles.factors,
        *roles.blocks,
    ]
    return named or grouping.follows_lab_values()


def _rank(grouping: Grouping) -> tuple[bool, bool, float]:
    """Prefer groups that cover the samples and whose lab values agree; then the largest, or the tightest.

    A coincidence of lab values can merge two groups, so a label of nearly the same groups goes first.
    """
    partial = grouping.share < _MOST
    if not grouping.agrees:
        return partial, True, grouping.spread
    return partial, False, len(np.unique(grouping.codes)) * (0.8 if grouping.labelled else 1.0)


def _same(grouping: Grouping, other: Grouping) -> bool:
    return 0 < grouping.count <= 1.3 * other.count and grouping.lies_within(other.codes)


def _by_labels(samples: Spectra, y: Array, space: SpectralSpace, dates: Array | None) -> Iterator[Grouping]:
    proposals: list[tuple[Array, str, str | None]] = []
    for name, codes in label_columns(samples, y, most_numbers=len(y)).items():
        if name in FILES:
            proposals.append((codes, f"that come from one {name}", name))
        elif samples.samples[name].dtype.kind != "f" or not (samples.samples[name].dropna() % 1).any():
            proposals.append((codes, f"that share a value of '{name}'", name))
    proposals += [(codes, "whose ids differ only in a scan's number", None) for codes in id_stems(samples)]
    seen = set()
    for codes, reason, column in proposals:
        codes = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
        variants = [(codes, reason, column)]
        if dates is not None:  # leaves are often numbered anew on each date
            by_date = pd.factorize(codes * (dates.max() + 2) + dates)[0]
            variants.append((by_date, f"{reason} on one date", None))
        for codes, reason, column in variants:
            if 0 < codes.max() < len(codes) - 1 and (column or codes.tobytes() not in seen):
                seen.add(codes.tobytes())
                yield Grouping(codes, reason, space, y, column, labelled=True)


def _by_spectra(y: Array, space: SpectralSpace) -> Iterator[Grouping]:
    for gap in _GAPS:
        isolated = space.isolated(gap, len(y) // LEAST_GROUPS)
        for sets in (isolated, isolated[::-1]):  # the largest sets, then the smallest
            grouping = Grouping(_codes(sets, len(y)), "with nearly the same spectrum", space, y)
            if not grouping.many or grouping.spread > SPOTS_ON_A_LEAF or grouping.follows_lab_values():
                continue
            throughout = grouping.share >= 0.95 or grouping.even()
            if throughout or (grouping.share >= _SOME and grouping.stands_out()):
                yield _completed(grouping)


def _completed(grouping: Grouping) -> Grouping:
    """Add the groups that are as alike as those found, but lie too near another to stand alone."""
    space, y = grouping.space, grouping.y
    within = median_differences(space, y, *grouping.pairs)
    codes = _clustered(space, y, Differences(1.7 * within.details, within.lab_values))
    completed = replace(grouping, codes=joined(grouping.codes, codes))
    return completed if completed.many else grouping


def _by_spectra_and_lab_values(y: Array, unexplained: Array, space: SpectralSpace) -> Iterator[Grouping]:
    """Cluster the rows if their lab values betray replicates, whose spectra may differ a good deal."""
    if len(y) < 2 * space.neighbours.shape[1]:
        return
    rows, (first, second) = np.arange(len(y))[:, None], space.random_pairs()
    nearer = np.argsort(space.distance(first, second))[len(first) // 10 : len(first) // 3]
    nearest = median_differences(space, unexplained, rows, space.neighbours[:, :1])
    outer = median_differences(space, unexplained, rows, space.neighbours[:, -3:])
    far = median_differences(space, unexplained, first[nearer], second[nearer])
    no_trend = far.lab_values > 0.8 * median_differences(space, unexplained, first, second).lab_values
    if lab_values_jump(nearest, outer):
        reach = 2.5 * nearest.details
    elif no_trend and outer.lab_values < JUMP * far.lab_values:  # even the outer neighbours are replicates
        reach = max(2 * outer.details, far.details)
    else:
        return
    reached = Differences(reach, nearest.lab_values)
    codes = _with_lone_rows(_clustered(space, y, reached), space, y, reached)
    grouping = Grouping(codes, "with nearly the same spectrum and lab value", space, y)
    if grouping.many and (no_trend or not grouping.follows_lab_values()):
        yield grouping


def _clustered(space: SpectralSpace, y: Array, reach: Differences) -> Array:
    """Group the rows that are within ``reach`` in their details, and a few times that in lab value."""
    points = np.column_stack([space.details / reach.details, y / _widest_gap(y, reach)])
    return _codes(space.clusters(points), len(y))


def _with_lone_rows(codes: Array, space: SpectralSpace, y: Array, reach: Differences) -> Array:
    """Put each row that is left alone with the nearest of its neighbours whose lab value agrees."""
    agrees = np.abs(y[space.neighbours] - y[:, None]) <= _widest_gap(y, reach) / 2
    lone_rows = np.flatnonzero((np.bincount(codes)[codes] == 1) & agrees.any(axis=1))
    partners = space.neighbours[lone_rows, agrees[lone_rows].argmax(axis=1)]
    return joined(codes, linked(lone_rows, partners, len(y)))


def _widest_gap(y: Array, reach: Differences) -> float:
    return 5 * max(reach.lab_values, 0.02 * float(y.std()))


def occasional_repeats(y: Array, space: SpectralSpace) -> Array:
    """Group the odd rows that were scanned again: near copies, and like spectra with one lab value.

    Rounded lab values are often equal by chance. So they count only where rows with equal values are
    neighbours far more often than rows with the next value up or down.
    """
    near_copies = _codes(space.isolated(_NEAR_COPY, most=3), len(y))
    rows, others = np.arange(len(y))[:, None], space.neighbours
    close = space.distance(rows, others) <= np.percentile(space.distance(*space.random_pairs()), 25)
    _, ranks, counts = np.unique(y, return_inverse=True, return_counts=True)
    steps = np.abs(ranks[others] - ranks[rows])
    equal = close & (steps == 0) & (counts[ranks[rows]] <= len(y) / LEAST_GROUPS)

    def share_found(found: Array, possible: Array) -> float:
        return float(found.sum() / max(1, np.minimum(possible[ranks], others.shape[1]).sum()))

    next_to = np.r_[0, counts[:-1]] + np.r_[counts[1:], 0]
    if share_found(equal, counts - 1) <= max(0.4, 2.5 * share_found(close & (steps == 1), next_to)):
        return near_copies
    first, places = np.nonzero(equal)
    return joined(near_copies, linked(first, others[first, places], len(y)))


def _codes(sets: Iterable[Array], count: int) -> Array:
    """Number the rows by the last of ``sets`` that holds them. Any other row is a group of its own."""
    codes = np.arange(count)
    for number, rows in enumerate(sets, count):
        codes[rows] = number
    return pd.factorize(codes)[0]
