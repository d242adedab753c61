"""The default method: a Gaussian process on the lab values, with features learned from simulations."""

from leaflight.learners.default.regressor import TraitRegressor

__all__ = ["TraitRegressor"]
