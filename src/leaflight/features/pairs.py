"""The exhaustive search for the two-band features that correlate best with a target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from leaflight._utils.errors import NotApplicableError, unknown
from leaflight._utils.options import as_list
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled, option
from leaflight._utils.words import in_words, numeral
from leaflight.core.data import Columns, Data, Fitted
from leaflight.core.settings import Count, NonNegative, Share
from leaflight.core.step import Transformer
from leaflight.features.best_transform import chain_in_words, check_chain, learn_chain
from leaflight.features.catalog import PAIR_TRANSFORMS
from leaflight.features.correlation import correlations, strongest
from leaflight.ops.basic import Beside, Chain, Op, Select
from leaflight.ops.ratios import PAIR_TYPES, Bounded, PairValues
from leaflight.spectra.bands import label

MOST_BANDS = 8_000  # the search holds 12 bytes for every two bands
_MOST_BYTES, _MOST_SETS = 400_000_000, 6  # for the sets of rows that are searched in one pass
_MANY_BANDS, _THINNING = 500, 6
_LEARN_NOTHING = frozenset({"raw", "savgol", "d1", "d2", "snv", "detrend", "minmax"})  # from other spectra
MARGIN = 0.25  # of the training range; a new value further out is bounded and flagged
_TOLERANCE = 1e-4  # how far the kernel's r may be out
_RESCORED = 256  # the most pairs that are scored exactly at once
_FORMULAS = {"DI": "{0} - {1}", "RI": "{0} / {1}", "NDI": "({0} - {1}) / ({0} + {1})"}


class Pair(NamedTuple):
    """``unstable`` says that the denominator changes sign among the samples, so it can come near zero."""

    transform: str
    type: str
    nm1: float
    nm2: float
    r: float
    unstable: bool

    @property
    def name(self) -> str:
        return f"{self.transform} {self.type}({label(self.nm1)}, {label(self.nm2)})"

    @property
    def formula(self) -> str:
        """The formula, with transformed values as T550, or reflectance as R550."""
        letter = "R" if self.transform == "raw" else "T"
        return _FORMULAS[self.type].format(letter + label(self.nm1), letter + label(self.nm2))


class BandPairs(Transformer):
    """The best ``count`` differences (DI), ratios (RI) and normalised differences (NDI) of two bands.

    Each of ``transforms`` is searched. A pair suppresses any weaker one of its transform and type whose two
    bands both lie within ``apart`` nm of its own. Only pairs with |r| above ``min_r`` are kept, unless there
    are none. ``details["pairs"]`` has a row for each, and ``details["best_pairs"]`` also for those below it.

    Parameters
    ----------
    count : int
        The most pairs to keep.
    min_r : float
        The least |r| of a pair that is kept.
    apart : float
        The distance in nm within which a pair suppresses weaker ones.
    transforms : str or list of str
        The transforms to search, such as ``raw`` and ``log+d1``.
    types : str or list of str
        Which of ``DI``, ``RI`` and ``NDI``.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import BandPairs
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> BandPairs(count=3, transforms="raw").fit_transform(X, y).shape
    (30, 3)
    """

    count: Count = 10
    min_r: Share = 0.8
    apart: NonNegative = 50.0
    transforms: Sequence[str] | str = PAIR_TRANSFORMS
    types: Sequence[str] | str = tuple(PAIR_TYPES)

    known_as = "an exhaustive search of band pairs"

    def describe(self, data: Data) -> list[str]:
        types = [f"{kind} = {_FORMULAS[kind].format('a', 'b')}" for kind in self.chosen_types()]
        transforms = "; ".join(map(chain_in_words, self.chosen_transforms(data)))
        return [
            f"For every two bands a and b, the indices {in_words(types).replace('-', '−')} were correlated "
            f"with the trait, under each of these transforms: {transforms}. A pair suppressed any weaker one "
            f"of its transform and type whose two bands both lay within {numeral(self.apart)} nm of its own. "
            f"Of the best {self.count}, those with |r| above {numeral(self.min_r)} were kept, or all if none "
            f"was. On new samples, an index was held within its training range widened by {MARGIN:.0%} of "
            "that range at each end."
        ]

    def check(self) -> None:
        super().check()
        self.chosen_types()
        for name in _words(self.transforms) or [""]:
            check_chain(name)

    def learn(self, data: Data) -> Fitted:
        found = self.search(data)
        pairs = [pair for pair in found if abs(pair.r) > self.min_r]
        notes = []
        if not pairs:
            notes.append(f"No pair's |r| was above {self.min_r:g}, so the best {len(found)} were kept.")
        fitted = pair_features(pairs or found, data)
        best = [pair._asdict() for pair in found]
        return replace(fitted, details={**fitted.details, "best_pairs": best, "notes": notes})

    def search(self, data: Data) -> list[Pair]:
        """Find the best ``count`` pairs, largest |r| first, whatever ``min_r`` is."""
        return self.search_sets(data, [np.arange(len(data))])[0]

    def search_sets(self, data: Data, sets: Sequence[Array]) -> list[list[Pair]]:
        """Search each set of rows, such as the training sets of all folds, as if there were no other rows."""
        data, transforms = data.bands_only(), self.chosen_transforms(data)
        nm = data.columns.need_bands("The pair search").centres
        at_once = int(np.clip(_MOST_BYTES // (12 * len(nm) ** 2), 1, min(len(sets), _MOST_SETS)))
        found: list[list[Pair]] = [[] for _ in sets]
        for transform in transforms:
            # Centring only adds a constant to a difference, so those pairs would all come twice.
            repeated = "DI" if transform == "centre" and "raw" in transforms else None
            types = [kind for kind in self.chosen_types() if kind != repeated]
            for numbers, X, y, rows in _batches(transform, data, sets, at_once):
                batch = [_Values(transform, X, y, its_rows, nm) for its_rows in rows]
                merged = self._search_batch(batch, types, [found[number] for number in numbers])
                for number, best in zip(numbers, merged, strict=True):
                    found[number] = best
        if not all(found):
            raise NotApplicableError("No pair of bands varies with the target: one of them is constant.")
        return found

    def _search_batch(
        self, batch: list["_Values"], types: list[str], found: list[list[Pair]]
    ) -> list[list[Pair]]:
        """Search sets of rows of the same spectra in one pass, and merge the best with those ``found``."""
        from leaflight.features.pair_kernel import correlate

        X, y, nm = batch[0].X, batch[0].y, batch[0].nm
        floors = [self._floor(best) for best in found]
        if not any(floors) and len(nm) >= _MANY_BANDS:
            # No pair suppresses two that lie twice as far apart, so a search of fewer bands gives a floor.
            rough = BandPairs(self.count, apart=2 * self.apart + 1e-6)
            thinned = [values._replace(X=X[:, ::_THINNING], nm=nm[::_THINNING]) for values in batch]
            floors = [self._floor(best) for best in rough._search_batch(thinned, types, found)]
        planes, peaks = correlate(X, y, [values.rows for values in batch], floors)
        return [self._with_best(*each, types) for each in zip(found, batch, planes, peaks, strict=True)]

    def _floor(self, best: list[Pair]) -> float:
        """Give the |r| that a pair must beat to be listed."""
        return abs(best[-1].r) if len(best) == self.count else 0.0

    def _with_best(
        self, best: list[Pair], values: "_Values", planes: Array, peaks: Array, types: list[str]
    ) -> list[Pair]:
        """Merge the best pairs of one transform into those that were found so far."""
        for kind, plane, its_peaks in zip(PAIR_TYPES, planes, peaks, strict=True):
            if kind in types:
                exact = partial(values.exact, kind)
                survivors = _unsuppressed(plane, its_peaks, exact, values.nm, self.apart, self._floor(best))
                best = best + [values.pair(kind, *found) for found in islice(survivors, self.count)]
                best = sorted(best, key=lambda pair: -abs(pair.r))[: self.count]
        return best

    def chosen_types(self) -> list[str]:
        types = [word.upper() for word in _words(self.types)]
        for kind in types or [""]:
            if kind not in PAIR_TYPES:
                raise unknown("type of pair", kind, PAIR_TYPES)
        return types

    def transformed(self, data: Data) -> dict[str, Array]:
        """Give the bands under each transform."""
        return {name: learn_chain(name, data.bands_only())[1].X for name in self.chosen_transforms(data)}

    def chosen_transforms(self, data: Data) -> list[str]:
        """List the transforms, except one that needs more bands than there are."""
        self.check()
        data = data.bands_only()
        count = len(data.columns.need_bands("The pair search"))
        if not 2 <= count <= MOST_BANDS:
            raise NotApplicableError(
                f"The pair search takes 2 to {MOST_BANDS:,} bands, but got {count:,} feature(s). Too many "
                f"can be thinned with {option('resample', '400:2400:1')}.",
                code="band-count",
                option="resample",
            )
        return [name for name in dict.fromkeys(_words(self.transforms)) if count > 3 or name != "detrend"]


def pair_features(pairs: list[Pair], data: Data) -> Fitted:
    """Make columns of the pairs, in order, bounded near the range of ``data``. Other columns pass on."""
    bands = data.bands_only()
    nm = bands.columns.need_bands("The pair search").centres
    parts: list[Op] = []
    order: list[int] = []
    for transform in dict.fromkeys(pair.transform for pair in pairs):
        places = [place for place, pair in enumerate(pairs) if pair.transform == transform]
        _, types, nm1, nm2, *_ = zip(*(pairs[place] for place in places), strict=True)
        values = PairValues(types, nm.searchsorted(nm1), nm.searchsorted(nm2))
        parts.append(Chain((learn_chain(transform, bands)[0].op, values)))
        order += places
    op: Op = Chain((Beside(tuple(parts)), Select(np.argsort(order))))
    op = Chain((op, Bounded.around(op(bands.X), MARGIN)))
    others = np.arange(len(nm), data.X.shape[1])
    if len(others):
        op = Beside((Chain((Select(np.arange(len(nm))), op)), Select(others)))
    names = [pair.name for pair in pairs]
    details = {"selected": names, "pairs": [pair._asdict() for pair in pairs]}
    return Fitted(op, Columns((*names, *data.columns.names[len(nm) :])), details)


def correlation_maps(X: Array, y: Array) -> dict[str, Array]:
    """Compute per type the r of every first band (rows) and second band (columns), or 0 for none."""
    from leaflight.features.pair_kernel import correlate

    planes = correlate(X, y, [np.arange(len(y))], [0.0], signed=True)[0][0]
    return {"DI": planes[0] - planes[0].T, "RI": planes[1] + planes[2].T, "NDI": planes[3] - planes[3].T}


def _batches(
    transform: str, data: Data, sets: Sequence[Array], at_once: int
) -> Iterator[tuple[Sequence[int], Array, Array, Sequence[Array]]]:
    """Yield the numbers of sets that can share a pass, with the transformed X, y and each set's rows."""
    if _LEARN_NOTHING.issuperset(transform.split("+")):
        X = learn_chain(transform, data)[1].X
        for start in range(0, len(sets), at_once):
            yield range(len(sets))[start : start + at_once], X, data.y, sets[start : start + at_once]
    else:
        for number, rows in enumerate(sets):
            part = learn_chain(transform, data.take(rows))[1]
            yield [number], part.X, part.y, [np.arange(len(rows))]


class _Values(NamedTuple):
    """The transformed spectra and lab values, of which ``rows`` are being searched."""

    transform: str
    X: Array
    y: Array
    rows: Array
    nm: Array

    def exact(self, kind: str, i: Array, j: Array) -> Array:
        """Compute the r of each pair, and of each with its bands exchanged."""
        a, b, y = self.X[:, i][self.rows], self.X[:, j][self.rows], self.y[self.rows]
        with np.errstate(all="ignore"):
            r = correlations(np.divide(*PAIR_TYPES[kind](a, b)), y)
            return np.array([r, correlations(b / a, y) if kind == "RI" else -r])

    def pair(self, kind: str, i: int, j: int, r: float) -> Pair:
        denominator = PAIR_TYPES[kind](self.X[self.rows, i], self.X[self.rows, j])[1]
        unstable = bool(denominator.min() <= 0 <= denominator.max())
        return Pair(self.transform, kind, float(self.nm[i]), float(self.nm[j]), float(r), unstable)


def _unsuppressed(
    strength: Array,
    peaks: Array,
    exact: Callable[[Array, Array], Array],
    nm: Array,
    apart: float,
    floor: float,
) -> Iterator[tuple[int, int, float]]:
    """Yield the strongest pair and its r, clear its neighbourhood, and go on until ``floor``.

    ``strength`` is approximate, so the pairs that could be the strongest are scored again with ``exact``.
    ``peaks`` has the largest of each of its rows.
    """
    lows, highs = nm.searchsorted(nm - apart - 1e-9), nm.searchsorted(nm + apart + 1e-9)
    while (top := float(peaks.max())) > max(floor - _TOLERANCE, 0):
        check_cancelled()
        least = max(top - _TOLERANCE, top / 2)
        rows = strongest(peaks)[: min(np.count_nonzero(peaks >= least), _RESCORED)]
        i, j = np.nonzero(strength[rows] >= least)
        i, j = np.array([rows[i], j])[:, strongest(strength[rows[i], j])[:_RESCORED]]
        r = exact(i, j)  # both ways up
        strength[i, j] = sizes = np.abs(r).max(axis=0)
        k = int(sizes.argmax())
        if sizes[k] >= least:
            flip = abs(r[1, k]) > abs(r[0, k])
            yield (j[k], i[k], r[1, k]) if flip else (i[k], j[k], r[0, k])
            near = slice(lows[i[k]], highs[i[k]])
            strength[near, lows[j[k]] : highs[j[k]]] = 0
            peaks[near] = strength[near].max(axis=1)
        peaks[rows] = strength[rows].max(axis=1)


def _words(names: Sequence[str] | str) -> list[str]:
    return " ".join(map(str, as_list(names))).casefold().replace(",", " ").split()
