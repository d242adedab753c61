"""The nearest rows of a look-up table, exactly.

Simulated spectra lie close to a few dozen principal components. Distance in those, with the length of what is
left over as one more coordinate, never exceeds the true distance. So a k-d tree proposes candidates, their
true distances are computed, and the bound proves that no other row is nearer.
"""

import numpy as np

from leaflight._utils.errors import LeaflightError, unknown
from leaflight._utils.parallel import for_row_blocks
from leaflight._utils.records import Array

COSTS = ("rmse", "angle")
_COMPONENTS = 40
_VALUES_AT_ONCE = 500_000


class LookupTable:
    """A table of spectra, ready for matching by ``rmse`` or by spectral ``angle`` in radians."""

    def __init__(self, spectra: Array, cost: str = "rmse") -> None:
        from scipy.spatial import KDTree

        if cost not in COSTS:
            raise unknown("cost", cost, COSTS, option="cost")
        self.cost = cost
        self._rows = self._prepared(spectra)
        sample = self._rows[np.random.default_rng(0).integers(len(spectra), size=2000)].astype(float)
        self._centre = sample.mean(axis=0)
        self._axes = _principal_axes(sample - self._centre)
        self._tree = KDTree(self._reduced(self._rows), leafsize=32, balanced_tree=False)

    def nearest(self, spectra: Array, k: int = 1) -> tuple[Array, Array]:
        """Find the costs and the positions of each spectrum's ``k`` best matches, best first."""
        rows, bands = self._rows.shape
        if not 1 <= k <= rows:
            raise LeaflightError(
                f"Asked for the best {k} matches, but the table has {rows:,} rows.", code="too-few-rows"
            )
        spectra = self._prepared(spectra)
        if spectra.shape[1] != bands:
            raise LeaflightError(
                f"The spectra have {spectra.shape[1]} bands, but the table has {bands}.", code="bands-differ"
            )
        reduced = self._reduced(spectra)
        distances, positions = np.empty((len(spectra), k)), np.empty((len(spectra), k), np.intp)

        def match(part: slice) -> None:
            distances[part], positions[part] = self._search(spectra[part], reduced[part], k)

        for_row_blocks(match, len(spectra), 512)
        if self.cost == "angle":
            return 2 * np.arcsin(np.minimum(distances / 2, 1)), positions
        return distances / np.sqrt(bands), positions

    def _search(self, spectra: Array, reduced: Array, k: int) -> tuple[Array, Array]:
        if spectra.shape[1] <= _COMPONENTS:  # nothing is left over, so the bound is the distance
            return self._tree.query(reduced, np.arange(1, k + 1))
        distances, positions = np.empty((len(spectra), k)), np.empty((len(spectra), k), np.intp)
        unproven, count = np.arange(len(spectra)), k + 2 + k // 8
        while len(unproven) and count < len(self._rows) / 64:
            bounds, candidates = self._tree.query(reduced[unproven], count)
            distances[unproven], positions[unproven] = self._best(spectra[unproven], candidates, k)
            unproven, count = unproven[bounds[:, -1] < distances[unproven, -1]], 4 * count
        if len(unproven):
            distances[unproven], positions[unproven] = self._best(
                spectra[unproven], self._scan(spectra[unproven], k), k
            )
        return distances, positions

    def _scan(self, spectra: Array, k: int) -> Array:
        """Find the ``k`` nearest by scanning all rows, where a table is too small or noisy for the bound."""
        kept, places = np.empty((len(spectra), 0)), np.empty((len(spectra), 0), np.intp)
        step = max(k, 4096)
        for start in range(0, len(self._rows), step):
            rows = self._rows[start : start + step].astype(float)
            scores = np.hstack([kept, (rows**2).sum(axis=1) / 2 - spectra @ rows.T])
            new = np.broadcast_to(start + np.arange(len(rows)), (len(spectra), len(rows)))
            best = np.argpartition(scores, k - 1)[:, :k]
            kept, places = (np.take_along_axis(x, best, 1) for x in (scores, np.hstack([places, new])))
        return places

    def _best(self, spectra: Array, candidates: Array, k: int) -> tuple[Array, Array]:
        squares = np.empty(candidates.shape)
        step = max(1, _VALUES_AT_ONCE // (candidates.shape[1] * spectra.shape[1]))
        for start in range(0, len(spectra), step):
            part = slice(start, start + step)
            difference = self._rows[candidates[part]] - spectra[part, None]
            squares[part] = np.vecdot(difference, difference)
        order = np.argsort(squares, kind="stable")[:, :k]
        return np.sqrt(np.take_along_axis(squares, order, 1)), np.take_along_axis(candidates, order, 1)

    def _prepared(self, spectra: Array) -> Array:
        spectra = np.asarray(spectra, np.float32)
        if spectra.ndim != 2 or not spectra.size or not np.isfinite(spectra.sum(axis=1)).all():
            raise LeaflightError(
                "Matching needs rows of spectra with a value in every band.", code="values-missing"
            )
        if self.cost == "angle":
            return spectra / np.maximum(np.sqrt(np.vecdot(spectra, spectra)), 1e-20)[:, None]
        return spectra

    def _reduced(self, spectra: Array) -> Array:
        reduced = np.empty((len(spectra), self._axes.shape[1] + 1))
        step = _VALUES_AT_ONCE // spectra.shape[1] // 4 + 1
        for start in range(0, len(spectra), step):
            centred, out = spectra[start : start + step] - self._centre, reduced[start : start + step]
            out[:, :-1] = scores = centred @ self._axes
            out[:, -1] = np.sqrt(np.maximum(np.vecdot(centred, centred) - np.vecdot(scores, scores), 0))
        return reduced


def _principal_axes(centred: Array) -> Array:
    """Find orthonormal columns near the leading principal components. Any would do; these are quick."""
    sketch = np.linalg.qr(centred[: _COMPONENTS + 20].T).Q
    sketch = np.linalg.qr(centred.T @ np.linalg.qr(centred @ sketch).Q).Q
    return sketch @ np.linalg.svd(centred @ sketch, full_matrices=False).Vh[:_COMPONENTS].T


def nearest(table: Array, spectra: Array, k: int = 1, cost: str = "rmse") -> tuple[Array, Array]:
    """Find the costs and positions of each spectrum's ``k`` best matches in ``table``, best first."""
    return LookupTable(table, cost).nearest(spectra, k)
