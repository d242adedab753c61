"""The exhaustive search for the two-band features that correlate best with a target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leaflight.core.data import Columns, Data, Fitted
from leaflight.core.ops.basic import Beside, Chain, Op, Select
from leaflight.core.ops.ratios import PAIR_TYPES, Bounded, PairValues
from leaflight.core.settings import check_whole, check_within
from leaflight.core.step import Transformer
from leaflight.errors import NotApplicableError, unknown
from leaflight.features.catalog import PAIR_TRANSFORMS
from leaflight.features.correlation import correlations
from leaflight.features.screen import learn_chain
from leaflight.plain import Array
from leaflight.spectra.bands import label

MOST_BANDS = 8_000  # the search holds 12 bytes for every two bands
MARGIN = 0.25  # of the training range; a new value further out is bounded and flagged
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
        """With the transformed values as T550, or reflectance as R550."""
        letter = "R" if self.transform == "raw" else "T"
        return _FORMULAS[self.type].format(letter + label(self.nm1), letter + label(self.nm2))


class BandPairs(Transformer):
    """The best ``count`` differences (DI), ratios (RI) and normalised differences (NDI) of two bands.

    Each of ``transforms`` is searched. A pair suppresses any weaker one of its transform and type whose two
    bands both lie within ``apart`` nm of its own. Only pairs with |r| above ``min_r`` are kept, unless there
    are none. ``details["pairs"]`` has a row for each.
    """

    count: int = 10
    min_r: float = 0.8
    apart: float = 50.0
    transforms: Sequence[str] | str = PAIR_TRANSFORMS
    types: Sequence[str] | str = tuple(PAIR_TYPES)

    def learn(self, data: Data) -> Fitted:
        check_within(self, min_r=(0, 1))
        found = self.search(data)
        pairs = [pair for pair in found if abs(pair.r) > self.min_r]
        notes = (
            [] if pairs else [f"No pair's |r| was above {self.min_r:g}, so the best {len(found)} were kept."]
        )
        fitted = pair_features(pairs or found, data)
        return replace(fitted, details={**fitted.details, "notes": notes})

    def search(self, data: Data) -> list[Pair]:
        """The best ``count`` pairs, largest |r| first, whatever ``min_r`` is."""
        check_whole(self, count=1)
        check_within(self, apart=(0, np.inf))
        types, spectra = self.chosen_types(), self.transformed(data)
        nm = _bands_only(data).columns.need_bands("The pair search").centres
        strengths = np.zeros((len(PAIR_TYPES), len(nm), len(nm)), np.float32)
        best: list[Pair] = []
        for transform, X in spectra.items():
            _fill(strengths, X, data.y)
            for kind, plane in zip(PAIR_TYPES, strengths, strict=True):
                # Centring only adds a constant to a difference, so those pairs would all come twice.
                if kind in types and not ((transform, kind) == ("centre", "DI") and "raw" in spectra):
                    floor = abs(best[-1].r) if len(best) == self.count else 0
                    survivors = _survivors(plane, nm, self.apart, self.count, floor)
                    best += [_pair(transform, kind, i, j, X, data.y, nm) for i, j in survivors]
                    best = sorted(best, key=lambda pair: -abs(pair.r))[: self.count]
        if not best:
            raise NotApplicableError("No pair of bands varies with the target: one of them is constant.")
        return best

    def chosen_types(self) -> list[str]:
        types = [word.upper() for word in _words(self.types)]
        for kind in types or [""]:
            if kind not in PAIR_TYPES:
                raise unknown("type of pair", kind, PAIR_TYPES)
        return types

    def transformed(self, data: Data) -> dict[str, Array]:
        """The bands under each transform. With three bands or fewer, those that need more are left out."""
        data = _bands_only(data)
        count = len(data.columns.need_bands("The pair search"))
        if not 2 <= count <= MOST_BANDS:
            raise NotApplicableError(
                f"The pair search takes 2 to {MOST_BANDS:,} bands, but got {count:,} feature(s). Too many "
                "can be thinned with --resample 400:2400:1."
            )
        names = [name for name in _words(self.transforms) or [""] if count > 3 or name != "detrend"]
        return {name: learn_chain(name, data)[1].X for name in names}


def pair_features(pairs: list[Pair], data: Data) -> Fitted:
    """The pairs as columns, in their order, bounded near the range of ``data``. Other columns pass on."""
    bands = _bands_only(data)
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
    if len(others := np.arange(len(nm), data.X.shape[1])):
        op = Beside((Chain((Select(np.arange(len(nm))), op)), Select(others)))
    names = [pair.name for pair in pairs]
    details = {"selected": names, "pairs": [pair._asdict() for pair in pairs]}
    return Fitted(op, Columns((*names, *data.columns.names[len(nm) :])), details)


def correlation_maps(X: Array, y: Array) -> dict[str, Array]:
    """Per type, r for every first band (rows) and second band (columns); 0 where there is none."""
    from leaflight.features.pair_kernel import each_tile

    planes = np.zeros((4, X.shape[1], X.shape[1]), np.float32)

    def keep(seconds: slice, r: Array) -> None:
        planes[:, : seconds.stop, seconds] = r

    each_tile(X, y, keep)
    return {"DI": planes[0] - planes[0].T, "RI": planes[1] + planes[2].T, "NDI": planes[3] - planes[3].T}


def _fill(strengths: Array, X: Array, y: Array) -> None:
    """Each type's |r| for first < second; for a ratio, that of the better way up."""
    from leaflight.features.pair_kernel import each_tile

    def keep(seconds: slice, r: Array) -> None:
        np.abs(r, out=r)
        np.maximum(r[1], r[2], out=r[2])
        for plane, form in zip(strengths, (0, 2, 3), strict=True):
            plane[: seconds.stop, seconds] = r[form]

    each_tile(X, y, keep)


def _survivors(strength: Array, nm: Array, apart: float, count: int, floor: float) -> list[tuple[int, int]]:
    """Takes the strongest pair and clears its neighbourhood, until ``count`` or ``floor`` is reached."""
    lows, highs = nm.searchsorted(nm - apart - 1e-9), nm.searchsorted(nm + apart + 1e-9)
    peaks = strength.max(axis=1)
    found: list[tuple[int, int]] = []
    while len(found) < count and peaks[i := int(peaks.argmax())] > floor:
        j = int(strength[i].argmax())
        found.append((i, j))
        rows = slice(lows[i], highs[i])
        strength[rows, lows[j] : highs[j]] = 0
        peaks[rows] = strength[rows].max(axis=1)
    return found


def _pair(transform: str, kind: str, i: int, j: int, X: Array, y: Array, nm: Array) -> Pair:
    """The pair's row, with its r in full precision, and a ratio the better way up."""
    r = correlations(PairValues((kind, kind), np.array([i, j]), np.array([j, i]))(X), y)
    if flip := bool(kind == "RI" and abs(r[1]) > abs(r[0])):
        i, j = j, i
    denominator = PAIR_TYPES[kind](X[:, i], X[:, j])[1]
    unstable = bool(denominator.min() <= 0 <= denominator.max())
    return Pair(transform, kind, float(nm[i]), float(nm[j]), float(r[int(flip)]), unstable)


def _bands_only(data: Data) -> Data:
    count = data.columns.n_bands or data.X.shape[1]
    return Data(data.X[:, :count], data.y, data.columns.take(np.arange(count)), data.groups)


def _words(names: Sequence[str] | str) -> list[str]:
    text = " ".join(map(str, names)) if isinstance(names, list | tuple) else str(names)
    return text.casefold().replace(",", " ").split()
