import numpy as np
import pytest
from sklearn import linear_model
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator
from support.messages import refused_as

from leaflight._utils.errors import NotApplicableError
from leaflight.core.folds import group_codes, splits
from leaflight.learners.linear import MLR, PLSR, Ridge

ALPHAS = np.logspace(-3, 3, 25)
SCORING = "neg_mean_squared_error"


def sample(p):
    rng = np.random.default_rng(p)
    X = 5 + rng.normal(size=(60, p)).cumsum(axis=1) / p**0.5
    return X, X[:, 3] - 2 * X[:, p // 2] + rng.normal(size=60) / 2, group_codes(np.arange(60) // 3)


@pytest.mark.parametrize("p", [12, 200])
def test_tuning_by_groups_equals_a_grid_search(p):
    X, y, groups = sample(p)
    folds = splits(60, 5, group_codes(groups))
    for ours, theirs, grid in [
        (PLSR(max_components=8), PLSRegression(scale=False), {"n_components": range(1, 9)}),
        (Ridge(ALPHAS), linear_model.Ridge(), {"alpha": ALPHAS}),
    ]:
        search = GridSearchCV(theirs, grid, cv=folds, scoring=SCORING).fit(X, y)
        np.testing.assert_allclose(ours.fit(X, y, groups).predict(X), search.predict(X), rtol=1e-7)
        assert search.best_params_.items() <= ours.details_.items()


@pytest.mark.parametrize("p", [12, 200])
def test_scaled_ridge_equals_leave_one_out(p):
    X, y, _ = sample(p)
    theirs = linear_model.RidgeCV(ALPHAS).fit(scale(X), y).predict(scale(X))
    np.testing.assert_allclose(Ridge(ALPHAS, scale=True).fit(X, y).predict(X), theirs, rtol=1e-7)


def test_mlr_is_least_squares_and_refuses_too_many_columns():
    X, y, _ = sample(12)
    np.testing.assert_allclose(
        MLR().fit(X, y).predict(X), linear_model.LinearRegression().fit(X, y).predict(X)
    )
    with refused_as("too-few-samples", naming=["60", "200"], kind=NotApplicableError):
        MLR().fit(*sample(200))


@pytest.mark.parametrize("learner", [PLSR(), Ridge(), MLR()], ids=repr)
def test_constant_columns_predict_the_mean(learner):
    y = np.arange(20.0)
    np.testing.assert_allclose(learner.fit(np.full((20, 5), 0.1), y).predict(np.ones((2, 5))), y.mean())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("learner", [PLSR(), Ridge(), MLR()], ids=repr)
def test_scikit_learn_checks(learner):
    results = check_estimator(learner, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
