import numpy as np
import pytest
from sklearn import gaussian_process, model_selection, neighbors, svm
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator
from support.messages import refused_as

from leaflight.core.folds import splits
from leaflight.learners.kernels import GPR, KNN, LSSVM, SVR

rng = np.random.default_rng(0)
X = scale(rng.normal(size=(80, 6)))
y = scale(np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * rng.normal(size=80))
NEW = rng.normal(size=(4000, 6))  # more than one block
GROUPS = np.arange(80) // 8


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_svr_equals_scikit_learn(kernel):
    ours = SVR(kernel=kernel, C=3.0, gamma=0.2).fit(X, y)
    theirs = svm.SVR(kernel=kernel, C=3.0 if kernel == "rbf" else 3.0 / 6, gamma=0.2).fit(X, y)
    np.testing.assert_allclose(ours.predict(NEW), theirs.predict(NEW), atol=5e-3)


@pytest.mark.parametrize(
    ("ours", "theirs", "grid"),
    [
        (SVR, svm.SVR, {"C": [0.1, 10.0], "gamma": [0.01, 0.1, 1.0]}),
        (KNN, neighbors.KNeighborsRegressor, {"n_neighbors": [2, 5, 20], "metric": ["manhattan", "cosine"]}),
    ],
)
def test_tuning_equals_a_grid_search_on_group_folds(ours, theirs, grid):
    tuned = ours(**grid).fit(X, y, GROUPS)
    codes = np.unique(GROUPS.astype(str), return_inverse=True)[1]
    search = model_selection.GridSearchCV(
        theirs(), grid, scoring="neg_mean_squared_error", cv=splits(80, 5, codes)
    ).fit(X, y)
    assert {key: tuned.details_[key] for key in grid} == search.best_params_


def test_replicates_do_not_pull_tuning_towards_memorising():
    twice, noise = np.repeat(X, 2, axis=0), np.repeat(rng.normal(size=80), 2)
    assert KNN().fit(twice, noise).details_["n_neighbors"] == 1
    assert KNN().fit(twice, noise, np.arange(160) // 2).details_["n_neighbors"] > 5


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_knn_equals_scikit_learn(metric):
    theirs = neighbors.KNeighborsRegressor(4, metric=metric).fit(X, y)
    np.testing.assert_allclose(KNN(4, metric).fit(X, y).predict(NEW), theirs.predict(NEW), atol=1e-12)


def test_gpr_equals_scikit_learn():
    k = gaussian_process.kernels
    theirs = gaussian_process.GaussianProcessRegressor(k.ConstantKernel() * k.RBF(5) + k.WhiteKernel(0.2))
    np.testing.assert_allclose(GPR().fit(X, y).predict(NEW), theirs.fit(X, y).predict(NEW), atol=2e-3)


def test_lssvm_solves_its_linear_system():
    system = np.block([[0, np.ones((1, 80))], [np.ones((80, 1)), (X @ X.T + 1) ** 3 + 0.5 * np.eye(80)]])
    bias, *alpha = np.linalg.solve(system, np.r_[0, y])
    ours = LSSVM(scale=6, penalty=0.5).fit(X, y)
    np.testing.assert_allclose(ours.predict(NEW), (NEW @ X.T + 1) ** 3 @ alpha + bias, atol=1e-7)


@pytest.mark.parametrize("learner", [SVR, LSSVM, GPR, KNN])
def test_units_do_not_matter(learner):
    other = learner().fit(X * 1e-6 + 1e-5, y * 1e-4 + 3e-4).predict(NEW[:50] * 1e-6 + 1e-5)
    np.testing.assert_allclose(other * 1e4 - 3, learner().fit(X, y).predict(NEW[:50]), atol=1e-2)


@pytest.mark.parametrize("learner", [SVR, LSSVM, GPR, KNN])
def test_a_constant_target_is_predicted(learner):
    np.testing.assert_allclose(learner().fit(X[:5], np.full(5, 2.0)).predict(NEW[:3]), 2)


def test_an_unknown_kernel_is_named():
    with refused_as("unknown-name", nearest="rbf"):
        SVR(kernel="rfb").fit(X, y)


@pytest.mark.parametrize("learner", [SVR(C=10, gamma="scale"), KNN()], ids=["svr", "knn"])
def test_they_are_scikit_learn_regressors(learner):
    check_estimator(learner, on_skip=None)
