"""The learners that a method's name can end in."""

from leaflight.core.catalog import Entry
from leaflight.learners.classic_catalog import CLASSIC
from leaflight.learners.networks.catalog import NETWORKS

LEARNERS: dict[str, Entry] = {
    "default": Entry("learners.default:TraitRegressor", "a prior from simulations, corrected by lab values"),
    "plsr": Entry("learners.linear:PLSR", "partial least squares, components by cross-validation"),
    "ridge": Entry("learners.linear:Ridge", "ridge regression, penalty by cross-validation"),
    "mlr": Entry("learners.linear:MLR", "ordinary least squares, for a few features"),
    **CLASSIC,
    **NETWORKS,
}

# What ``--compare all`` ranks: each family of learner, on features that suit it.
COMPARED = (
    "default", "plsr", "ridge", "snv+plsr", "log+plsr", "savgol+d1+plsr", "cars+plsr", "uve+plsr", "spa+mlr",
    "svr", "knn", "gpr", "lssvm", "indices+rf", "indices+xgboost", "bpnn", "dnn", "cnn",
)  # fmt: skip
