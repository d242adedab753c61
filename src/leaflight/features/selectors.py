"""Selectors that rank columns once: by correlation, by VIP, or by a forest."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from leaflight._utils.errors import LeaflightError, NotApplicableError
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled
from leaflight._utils.words import in_words, numeral
from leaflight.core.data import Data, Fitted
from leaflight.core.folds import fold_labels
from leaflight.core.forest import feature_importances, grow_forest
from leaflight.core.pls import tuned_pls
from leaflight.core.settings import Count, NonNegative, Several, Share, Whole
from leaflight.core.step import Transformer
from leaflight.features.correlation import correlations, strongest
from leaflight.ops.basic import Scale, Select
from leaflight.spectra.bands import describe


class Selector(Transformer):
    """Keeps some columns, in their order. ``details["selected"]`` has their wavelengths or names."""

    def choose(self, data: Data, details: dict[str, Any]) -> Array:
        """Give the positions to keep. What else was learned goes into ``details``."""
        raise NotImplementedError

    def learn(self, data: Data) -> Fitted:
        details: dict[str, Any] = {}
        positions = np.unique(self.choose(data, details))
        columns = data.columns.take(positions)
        nm = [] if columns.bands is None else columns.bands.centres.tolist()
        return Fitted(Select(positions), columns, {"selected": [*nm, *columns.names[len(nm) :]], **details})

    def get_support(self, indices: bool = False) -> Array:
        """Give a mask of the kept columns, or their positions, in the order of the fit's ``X``."""
        check_is_fitted(self, "fitted_")
        mask = np.isin(self.columns_.names, self.fitted_.columns.names)[np.argsort(self.column_order_)]
        return np.flatnonzero(mask) if indices else mask


class TopCorrelation(Selector):
    """Keep the columns that correlate best with the target, and a few more from each of ``ranges``.

    ``ranges`` are pairs of nm, or text such as ``"1390-1490 1870-1970"``.

    Parameters
    ----------
    count : int
        How many columns to keep.
    ranges : pairs of float or str
        Ranges in nm from which further bands are kept.
    per_range : int
        How many from each.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import TopCorrelation
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> TopCorrelation(count=3).fit_transform(X, y).shape
    (30, 3)
    """

    count: Count = 10
    ranges: Sequence[Sequence[float]] | Sequence[float] | Sequence[str] | str = ()
    per_range: Count = 2

    known_as = "selection by Pearson's correlation with the trait"

    def describe(self, data: Data) -> list[str]:
        kept = f"the {self.count} inputs" if self.count > 1 else "the one input"
        text = f"It kept {kept} with the largest |r| in the training samples"
        if ranges := [f"{low:g}–{high:g} nm" for low, high in self._ranges()]:
            text += f", and the best {self.per_range} others within each of {in_words(ranges)}"
        return [f"{text}."]

    def check(self) -> None:
        super().check()
        self._ranges()

    def choose(self, data: Data, details: dict[str, Any]) -> Array:
        order = strongest(correlations(data.X, data.y))
        chosen = order[: self.count]
        for low, high in self._ranges():
            nm = data.columns.need_bands("A reserved range").centres
            inside = (nm >= low) & (nm <= high)
            if not inside.any():
                raise NotApplicableError(
                    f"Bands are reserved from {low:g}–{high:g} nm, but these spectra cover {describe(nm)}.",
                    code="bands-missing",
                )
            chosen = np.r_[chosen, order[inside[order] & ~np.isin(order, chosen)][: self.per_range]]
        return chosen

    def _ranges(self) -> Array:
        ends = np.array(
            re.findall(r"\d+\.?\d*", str(np.asarray(self.ranges, dtype=object).tolist())), dtype=float
        )
        if len(ends) % 2 or (ends[::2] > ends[1::2]).any() or (len(ends) == 0) != (np.size(self.ranges) == 0):
            raise LeaflightError(
                f"Got ranges={self.ranges!r}, but needs pairs of nm such as '1390-1490'.",
                code="bad-setting",
                setting="ranges",
            )
        return ends.reshape(-1, 2)


class VIP(Selector):
    """Keep the columns whose variable importance in a tuned PLS model is above ``threshold``.

    Parameters
    ----------
    threshold : float
        The least importance. Its square averages 1 over the columns.
    max_components : int
        The most PLS components to try.
    folds : int
        The folds of the inner cross-validation, which keep groups together.
    seed : int
        Sets every random draw.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import VIP
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> 0 < len(VIP().fit(X, y).details_["selected"]) < X.shape[1]
    True
    """

    threshold: NonNegative = 1.0
    max_components: Count = 10
    folds: Several = 5
    seed: Whole = 0

    known_as = "band selection by the variable importance in projection (Chong and Jun 2005)"

    def describe(self, data: Data) -> list[str]:
        return [
            f"Bands with an importance above {numeral(self.threshold)} were kept, in a PLS model whose "
            f"number of components, up to {self.max_components}, was chosen in {self.folds} folds."
        ]

    def choose(self, data: Data, details: dict[str, Any]) -> Array:
        labels = fold_labels(len(data), self.folds, data.groups, self.seed)
        vip = tuned_pls(data.X, data.y, self.max_components, labels).vip
        return above(vip, self.threshold, "VIP", details)


def above(values: Array, threshold: float, what: str, details: dict[str, Any]) -> Array:
    """Give the positions above a threshold or, since a model needs some, the best ten with a note."""
    if (values > threshold).any():
        return np.flatnonzero(values > threshold)
    best = strongest(values)[:10]
    details["notes"] = [f"No band's {what} was above {threshold:.3g}, so the best {len(best)} were kept."]
    return best


class ForestScreen(Selector):
    """Drop each column that correlates above ``max_r`` with a better one, then keep a forest's best.

    Where indices stand beside bands, it chooses ``count`` of the indices and keeps every band.

    Parameters
    ----------
    count : int
        How many columns to keep.
    max_r : float
        The largest |r| between two columns that both pass the screen.
    trees : int
        The size of the forest.
    seed : int
        Sets every random draw.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import ForestScreen
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> ForestScreen(count=2, trees=10).fit_transform(X, y).shape
    (30, 2)
    """

    count: Count = 5
    max_r: Share = 0.95
    trees: Count = 100
    seed: Whole = 0

    known_as = "selection by a correlation screen and a random forest (Breiman 2001)"

    def describe(self, data: Data) -> list[str]:
        return [
            f"A feature was dropped if it had |r| above {numeral(self.max_r)} with one that correlated "
            f"better with the trait. Of the rest, the {self.count} that most reduced the squared error in a "
            f"forest of {self.trees} trees were kept. Any bands that stood beside indices were all kept."
        ]

    def choose(self, data: Data, details: dict[str, Any]) -> Array:
        kept = data.columns.n_bands if data.columns.n_bands < data.X.shape[1] else 0
        screened = kept + self._screen(data.X[:, kept:], data.y)
        # Trees work in float32 and take values within 1e-7 as equal, which would blind them to derivatives.
        X = Scale.standardising(data.X[:, screened])(data.X[:, screened])
        importance = feature_importances(grow_forest(X, data.y, self.trees, self.seed))
        names = [data.columns.names[position] for position in screened]
        details["importance"] = dict(zip(names, importance.tolist(), strict=True))
        chosen = screened[strongest(importance)[: self.count]]
        if kept:
            details["selected"] = [data.columns.names[position] for position in chosen]
        return np.r_[np.arange(kept), chosen]

    def _screen(self, X: Array, y: Array) -> Array:
        """Take the best column that is not redundant or, until there are ``count``, the least redundant."""
        merit, Z = np.abs(correlations(X, y)), Scale.standardising(X)(X)
        overlap = np.zeros(X.shape[1])
        chosen: list[int] = []
        while overlap.min() <= self.max_r or len(chosen) < min(self.count, len(merit)):
            check_cancelled()
            free = overlap <= self.max_r
            chosen.append(int(np.where(free, merit, -1).argmax() if free.any() else overlap.argmin()))
            overlap = np.maximum(overlap, np.abs(Z[:, chosen[-1]] @ Z) / len(Z))
            overlap[chosen[-1]] = np.inf
        return np.array(chosen)
