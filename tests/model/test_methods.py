import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV
from support.messages import refused_as

import leaflight as ll


@pytest.fixture(scope="module")
def leaves():
    rng = np.random.default_rng(0)
    traits = {"cab": rng.uniform(10, 70, 30), "n": rng.uniform(1, 2.5, 30)}
    return ll.simulate(traits, level="leaf", bands=range(400, 1001, 20))


@pytest.mark.parametrize("key", ["n_components", "plsr__n_components"])
def test_a_grid_search_scores_as_it_does_for_scikit_learns_own_pls(leaves, key):
    X, y, counts = leaves.to_frame(), leaves.samples["cab"], np.arange(1, 5)
    ours = GridSearchCV(ll.method("plsr"), {key: counts}, cv=3, error_score="raise").fit(X, y)
    theirs = GridSearchCV(PLSRegression(scale=False), {"n_components": counts}, cv=3).fit(X.to_numpy(), y)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert ours.best_estimator_.name == f"plsr(n_components={theirs.best_params_['n_components']})"


def test_each_step_of_a_chain_can_be_tuned_and_its_name_says_so(leaves):
    X, y, start = leaves.to_frame(), leaves.samples["cab"], ll.method("savgol(window=7)+d1+d1+plsr")
    tuned = clone(start).set_params(**{"savgol__window": 9, "d1-2__window": 5, "n_components": 2})
    assert tuned.name == "savgol(window=9)+d1+d1(window=5)+plsr(n_components=2)"
    np.testing.assert_allclose(tuned.fit(X, y).predict(X), ll.method(tuned.name).fit(X, y).predict(X))
    assert start.get_params()["savgol__window"] == 7
    assert clone(start).set_params(**start.get_params()).name == start.name
    with refused_as("unknown-name", nearest="savgol__window"):
        start.set_params(savgol__windw=5)
