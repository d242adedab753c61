"""Look-up inversion: the traits of the simulations that match a spectrum best."""

from typing import Any

import numpy as np

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled, option
from leaflight.physics.design import Design
from leaflight.physics.lookup import LookupTable
from leaflight.spectra.bands import Bands
from leaflight.spectra.traits import in_view, trait_values, traits_at

_LEAST_FOR_SPREAD = 20
_WORST_MATCH = {"rmse": 0.06, "angle": 0.2}  # beyond this, no simulation resembles the spectrum
_VALUES_IN_A_TABLE = 1_000_000_000


class LookupInversion:
    """Gives the columns of ``Inversion``, then each trait's standard deviation, then the best match's cost.

    The value is the median of the best ``k``. Low, high (5% and 95%) and the standard deviation describe the
    same matches, or the best 20 if ``k`` is smaller. The ``known`` and ``typical`` ranges replace the
    design's.
    """

    def __init__(
        self,
        bands: Bands,
        level: str,
        known: dict[str, tuple[float, float]],
        typical: dict[str, tuple[float, float]],
        seed: int,
        cost: str = "rmse",
        k: int = 100,
        design: Any = None,
    ) -> None:
        from leaflight.physics.simulation import load_parameters, prepare  # Numba is slow to import

        source = load_parameters(level if design is None else design, level)
        if isinstance(source, Design):
            rules = {name: {"uniform": list(ends)} for name, ends in (typical | known).items()}
            source = source.replace(rules, seed=source.seed + seed, rows=len(source))
            if len(source) * len(bands) > _VALUES_IN_A_TABLE:
                raise LeaflightError(
                    f"A table of {len(source):,} rows × {len(bands):,} bands is too large to hold. Use fewer "
                    f"rows, or fewer bands ({option('resample')}).",
                    code="too-large",
                    option="resample",
                )
        elif known or typical:
            raise LeaflightError(
                "A crop, angles and known ranges change a design, but this is a table of parameters."
            )
        simulated = prepare(source, level, bands).run()
        if not isinstance(k, int | np.integer) or not 1 <= k <= len(simulated):
            raise LeaflightError(
                f"k is {k!r}, but must be from 1 to the table's {len(simulated):,} rows.",
                code="bad-setting",
                setting="k",
            )
        values = trait_values(simulated.samples, level)
        self.traits = tuple(
            name
            for name in traits_at(level)
            if name in known or (np.ptp(values[name]) and in_view(name, bands.centres))
        )
        self._values = np.array([values[name] for name in self.traits], np.float32)
        self._table = LookupTable(simulated.values, cost)
        self._k, self._matches = k, min(max(k, _LEAST_FOR_SPREAD), len(simulated))

    def __call__(self, X: Array) -> Array:
        step = max(1, 2_000_000 // self._matches)
        return np.vstack([self._block(X[start : start + step]) for start in range(0, len(X), step)])

    def _block(self, X: Array) -> Array:
        costs, positions = self._table.nearest(X, self._matches)
        columns, spreads = [], []
        for values in self._values:
            check_cancelled()
            matches = values[positions]
            value = np.median(matches[:, : self._k], axis=1)
            low, high = np.quantile(matches, [0.05, 0.95], axis=1)
            columns += [value, np.minimum(low, value), np.maximum(high, value)]
            spreads.append(matches.std(axis=1))
        resembles = costs[:, 0] <= _WORST_MATCH[self._table.cost]
        return np.column_stack([*columns, resembles, *spreads, costs[:, 0]]).astype(np.float32)
