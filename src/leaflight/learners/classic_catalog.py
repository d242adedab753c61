"""The rows of the kernel learners, the trees and the stacks."""

from leaflight.core.catalog import Entry

_BASES = (
    "lssvm bp-adaboost lstm",
    "lssvm bp-adaboost rf",
    "lssvm bp-adaboost xgboost",
    "lstm bp-adaboost xgboost",
    "lstm bp-adaboost rf",
    "lssvm rf xgboost",
    "rf bp-adaboost xgboost",
    "lssvm rf lstm bp-adaboost",
    "lssvm xgboost lstm bp-adaboost",
    "rf xgboost lstm bp-adaboost",
    "lssvm rf xgboost bp-adaboost",
    "lssvm rf xgboost lstm bp-adaboost",
)
# The tea paper's stacks: twelve sets of base learners under PLSR, then the eleventh under five others.
_STACKS = [(bases, "plsr") for bases in _BASES] + [
    (_BASES[10], meta) for meta in ("ridge", "svr", "gpr", "gru", "cnn")
]

CLASSIC: dict[str, Entry] = {
    "svr": Entry("learners.kernels:SVR", "support vector regression, tuned by cross-validation"),
    "knn": Entry("learners.kernels:KNN", "nearest neighbours, count and metric by cross-validation"),
    "gpr": Entry("learners.kernels:GPR", "Gaussian process with an RBF kernel"),
    "lssvm": Entry("learners.kernels:LSSVM", "least-squares SVM with a cubic kernel"),
    "rf": Entry("learners.trees:RandomForest", "random forest of 200 trees"),
    "xgboost": Entry("learners.trees:XGBoost", "gradient-boosted trees"),
} | {
    f"stack{number}": Entry(
        "learners.stacking:Stack",
        f"{meta} over {', '.join(bases.split())}",
        {"bases": tuple(bases.split()), "meta": meta},
    )
    for number, (bases, meta) in enumerate(_STACKS, 1)
}
