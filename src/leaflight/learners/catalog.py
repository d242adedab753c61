"""The learners that a method's name can end in."""

from leaflight.core.catalog import Entry

LEARNERS: dict[str, Entry] = {
    "default": Entry("learners.default:TraitRegressor", "a prior from simulations, corrected by lab values"),
    "plsr": Entry("learners.linear:PLSR", "partial least squares, components by cross-validation"),
    "ridge": Entry("learners.linear:Ridge", "ridge regression, penalty by cross-validation"),
}
