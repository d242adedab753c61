"""Transforms, indices, band pairs and band selectors, as scikit-learn estimators."""

from leaflight.features.catalog import STEPS
from leaflight.lazy import lazy_names

_HOMES = [entry.home.split(":") for entry in STEPS.values()]

__getattr__, __all__ = lazy_names(
    {"BestIndex": "features.best_index", **{name: home for home, name in _HOMES}}
)
