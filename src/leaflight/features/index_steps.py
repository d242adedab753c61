"""Indices as the features of a model."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from leaflight._utils.errors import NotApplicableError
from leaflight._utils.records import Array
from leaflight._utils.words import in_words
from leaflight.core.data import Columns, Data, Fitted
from leaflight.core.settings import Count
from leaflight.core.step import Transformer
from leaflight.features.correlation import correlations, strongest
from leaflight.features.index_table import index_names
from leaflight.features.index_terms import COLOURS
from leaflight.features.indices import AvailableIndices, Formulas, Names
from leaflight.ops.basic import Beside, Chain, Op, Select
from leaflight.ops.ratios import Bounded
from leaflight.ops.spectral import FLOOR

MARGIN = 2.0  # wide enough to extrapolate, yet a denominator near zero cannot run away
_MOST_FORMULAS = 25


@dataclass(frozen=True)
class IndexValues:
    """The indices that some training spectra allow, with their values."""

    available: AvailableIndices
    names: list[str]
    values: Array

    @classmethod
    def of(cls, data: Data, names: Names = None, formulas: Formulas = None) -> "IndexValues":
        if data.columns.bands is None or not data.columns.reflectance:
            raise NotApplicableError(
                "Indices need reflectance as a fraction, with wavelengths. Put them before any step but "
                "savgol, and give X as a DataFrame headed by nm, or pass wavelengths=.",
                code="reflectance-needed",
            )
        available = AvailableIndices.of(data.columns.bands, names, formulas, exact=True)
        values = available.op(floor=FLOOR)(data.X)
        defined = np.isfinite(values).sum(axis=0) > 0
        if not defined.any():
            raise NotApplicableError("The indices are undefined for every one of these spectra.")
        return cls(available, list(compress(available.formulas, defined)), values[:, defined])

    def op(self, names: list[str]) -> Op:
        """Make the operation that gives the named indices, finite for any spectrum."""
        values = self.values[:, [self.names.index(name) for name in names]]
        return Chain((self.available.op(names, FLOOR), Bounded.around(values, MARGIN)))

    def ranked(self, y: Array) -> list[str]:
        """Sort the names, the most correlated first."""
        return [self.names[position] for position in strongest(correlations(self.values, y))]


class Indices(Transformer):
    """Indices by name or set (default: all that the bands allow), and any ``formulas`` of your own.

    They replace the bands or, with ``keep_bands``, follow them. Other columns pass on.

    Parameters
    ----------
    names : str or list of str, optional
        Indices or sets from the table. The default is all that the bands allow.
    formulas : dict or list of str, optional
        Indices of your own, as in ``{"mine": "R750 / R705"}``.
    keep_bands : bool
        Keep the bands before the indices.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import Indices
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Indices(formulas={"mine": "R740 / R700"}).fit_transform(X, y).columns.tolist()
    ['mine']
    """

    names: Names = None
    formulas: Formulas = None
    keep_bands: bool = False

    supervised = False

    def proper_name(self) -> str:
        place = "beside" if self.keep_bands else "in place of"
        return f"the calculation of vegetation indices, {place} the bands"

    def describe(self, data: Data) -> list[str]:
        return [indices_in_words(data, self.names, self.formulas)]

    def check(self) -> None:
        super().check()
        index_names(self.names)

    def learn(self, data: Data) -> Fitted:
        found = IndexValues.of(data, self.names, self.formulas)
        return _fitted(data, found, found.names, self.keep_bands)


class RankedIndices(Transformer):
    """The ``count`` indices of ``names`` that correlate best with the target, from place ``first`` on.

    The best ``extra_count`` indices of a second set, ``extra``, are ranked apart and added.

    Parameters
    ----------
    names : str or list of str, optional
        Indices or sets from the table. The default is all that the bands allow.
    count, first : int
        How many to keep, and the rank of the first.
    extra : str or list of str, optional
        The second set.
    extra_count : int
        How many of that to keep.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import RankedIndices
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> RankedIndices(count=2).fit_transform(X, y).shape
    (30, 2)
    """

    names: Names = None
    count: Count = 6
    first: Count = 1
    extra: Names = None
    extra_count: Count = 1

    known_as = "the calculation and ranking of vegetation indices"

    def describe(self, data: Data) -> list[str]:
        last = self.first + self.count - 1
        ranks = f"ranks {self.first} to {last} were" if self.count > 1 else f"rank {self.first} was"
        text = f"The indices were ranked by |r| with the trait in the training samples, and {ranks} kept."
        passages = [indices_in_words(data, self.names)]
        if self.extra:
            best = f"best {self.extra_count}" if self.extra_count > 1 else "best"
            text += f" The {best} of the second set, ranked apart, joined them."
            passages.append(indices_in_words(data, self.extra, lead="The second set was"))
        return [text, *passages]

    def check(self) -> None:
        super().check()
        index_names(self.names)
        index_names(self.extra)

    def learn(self, data: Data) -> Fitted:
        main, extra = index_names(self.names), index_names(self.extra or ())
        found = IndexValues.of(data, main + extra)
        ranked = found.ranked(data.y)
        chosen = [name for name in ranked if name in main][self.first - 1 :][: self.count]
        added = [name for name in ranked if name in extra and name not in chosen][: self.extra_count]
        if not chosen or (extra and not added):
            raise NotApplicableError(
                " ".join(["Too few of the indices are on offer.", *found.available.notes()])
            )
        return _fitted(data, found, chosen + added, selected=chosen + added)


def indices_in_words(
    data: Data, names: Names, formulas: Formulas = None, lead: str = "The indices were"
) -> str:
    """List the indices that the bands allow, with their formulas unless they are too many to read."""
    bands = data.bands_only().columns.need_bands("An index")
    found = AvailableIndices.of(bands, names, formulas, exact=True).formulas
    if len(found) > _MOST_FORMULAS:
        return f"{lead} these {len(found)}, whose formulas are in leaflight's manual: {in_words(found)}."
    listed = "; ".join(index_in_words(name, formula) for name, formula in found.items())
    colours = [f"{name} that at {COLOURS[name][0]} nm" for name in COLOURS if name in listed]
    return f"{lead} {listed}. {in_words(['R550 is the reflectance at 550 nm', *colours])}."


def index_in_words(name: str, formula: str) -> str:
    """Give an index with its formula."""
    return f"{name} = {formula.replace(' - ', ' − ').replace('*', '×')}"


def _fitted(
    data: Data, found: IndexValues, names: list[str], keep_bands: bool = False, **details: object
) -> Fitted:
    kept = np.arange(0 if keep_bands else data.columns.n_bands, data.X.shape[1])
    op = Beside((Select(kept), found.op(names))) if len(kept) else found.op(names)
    columns = data.columns.take(kept).plus(names) if len(kept) else Columns(tuple(names))
    notes = {"notes": found.available.notes(), "left_out": found.available.left_out_notes()}
    return Fitted(op, columns, details | notes)
