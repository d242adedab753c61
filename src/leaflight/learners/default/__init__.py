"""The default method: a Gaussian process on the lab values, with features learned from simulations."""

from leaflight.lazy import lazy_names

__getattr__, __all__ = lazy_names({"TraitRegressor": "learners.default.regressor"})
