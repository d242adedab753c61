"""How the columns of a table nest and cross."""

import numpy as np
import pandas as pd

from leaflight._utils.records import Array
from leaflight.io.join.keys import plain_key
from leaflight.io.join.labels import labels_for
from leaflight.spectra.data import Spectra


class Nesting:
    """The groups into which columns divide the scans. ``P01`` and ``p1`` are one value of a column."""

    def __init__(self, spectra: Spectra) -> None:
        self.spectra, self.frame = spectra, spectra.samples
        self._codes: dict[str, Array] = {}

    def groups(self, *columns: str | Array | None) -> Array:
        """Number the combinations of values in columns, given by name or as codes. A blank is a value."""
        numbers = np.zeros(len(self.frame), dtype=np.int64)
        for column in columns:
            if column is not None:
                codes = self.codes(column) if isinstance(column, str) else column
                numbers = pd.factorize(numbers * (codes.max() + 2) + codes + 1)[0]
        return numbers

    def count(self, *columns: str | Array) -> int:
        """Count the combinations of values that occur in these columns."""
        return int(self.groups(*columns).max()) + 1

    def codes(self, column: str) -> Array:
        """Number a column's values from 0, with -1 for a blank."""
        if column not in self._codes:
            codes, labels = pd.factorize(labels_for(self.spectra, column))
            keys = pd.Series([plain_key(label) or None for label in labels], dtype=object)
            self._codes[column] = pd.factorize(keys)[0][codes]
        return self._codes[column]

    def levels(self, column: str) -> int:
        """Count a column's different values."""
        return int(self.codes(column).max()) + 1

    def with_values(self, columns: list[str]) -> list[str]:
        """Leave out empty columns, and put last those that most scans lack, as they do a lab sheet's."""
        shares = {name: np.mean(self.codes(name) >= 0) for name in columns}
        return sorted((name for name in columns if shares[name]), key=lambda name: shares[name] <= 0.5)

    def is_measured(self, column: str) -> bool:
        """Tell whether a column holds numbers with decimals, as labels do not."""
        cells = self.frame[column]
        return cells.dtype.kind == "f" and bool((cells % 1 > 0).any())

    def varying(self, column: str | Array, groups: Array) -> Array:
        """Mask the scans whose group has several values of a column, blanks aside."""
        codes = self.codes(column) if isinstance(column, str) else column
        pairs = pd.unique((groups * (codes.max() + 1) + codes)[codes >= 0])
        counts = np.bincount(pairs // max(codes.max() + 1, 1), minlength=groups.max() + 1)
        return np.asarray(counts[groups] > 1)

    def mostly_varies(self, column: str | Array, groups: Array) -> bool:
        """Tell whether a column varies within most groups of several scans. One slip decides nothing."""
        shared = repeated(groups)
        return bool(shared.any() and self.varying(column, groups)[shared].mean() > 0.5)

    def crosses(self, column: str | Array, groups: Array) -> bool:
        """Tell whether most scans lie in a group that has several values of a column."""
        return bool(self.varying(column, groups).mean() > 0.5)


def repeated(groups: Array) -> Array:
    """Mask the scans that share their group with another."""
    return np.asarray(np.bincount(groups)[groups] > 1)
