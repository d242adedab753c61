import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.features import SNV, BandPairs, SavitzkyGolay, TopCorrelation
from leaflight.learners.kernels import KNN, SVR
from leaflight.learners.linear import PLSR, Ridge
from leaflight.learners.stacking import Stack

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


@pytest.fixture(scope="module")
def shuffled():
    """Simulated leaves with their bands out of order, and their chlorophyll."""
    cab = np.random.default_rng(0).uniform(10, 70, 40)
    frame = ll.simulate({"cab": cab}, level="leaf", bands=range(400, 1001, 20)).to_frame()
    return frame.iloc[:, np.random.default_rng(1).permutation(frame.shape[1])], cab


@pytest.mark.parametrize("name", ["default", "plsr", "d1+ridge"])
def test_an_array_is_taken_in_the_column_order_of_the_fit(shuffled, name):
    X, y = shuffled
    model = ll.method(name).fit(X, y)
    assert list(model.feature_names_in_) == [str(column) for column in X]
    assert model.score(X.to_numpy(), y) > 0.99
    for same in (X.to_numpy(), pd.DataFrame(X.to_numpy()), X.iloc[:, ::-1]):
        np.testing.assert_allclose(model.predict(same), model.predict(X))


def test_a_covariate_may_stand_among_the_bands(shuffled):
    X, y = shuffled[0].copy(), shuffled[1]
    X.insert(2, "age", np.arange(40.0))
    model = PLSR().fit(X, y + X["age"])
    np.testing.assert_allclose(model.predict(X.to_numpy()), model.predict(X))
    with refused_as("covariate-missing", naming="age"):
        model.predict(shuffled[0])


def test_wavelengths_may_be_given_in_any_order(shuffled):
    X, y = shuffled
    model = ll.method("d1+plsr").set_params(wavelengths=X.columns.astype(float)).fit(X.to_numpy(), y)
    np.testing.assert_allclose(model.predict(X.to_numpy()), ll.method("d1+plsr").fit(X, y).predict(X))


def test_a_selectors_mask_picks_from_the_columns_that_it_was_given(shuffled):
    X, y = shuffled
    selector = TopCorrelation(count=3).fit(X, y)
    assert set(X.columns[selector.get_support()]) == set(
        X.corrwith(pd.Series(y, X.index)).abs().nlargest(3).index
    )


@pytest.mark.parametrize(
    "step, setting, needs",
    [
        (PLSR(folds=1), "folds", "a value from 2 up"),
        (PLSR(n_components=2.5), "n_components", "a whole number"),
        (Ridge(alphas=[1, -1]), "alphas", "a value above 0"),
        (Ridge(scale="no"), "scale", "true or false"),
        (SVR(C=[]), "C", "at least one value"),
        (SVR(C="big"), "C", "a number or a list"),
        (BandPairs(min_r=8), "min_r", "a value up to 1"),
        (SavitzkyGolay(window=4), "window", "odd"),
        (Stack(bases=["plsr", KNN(n_neighbors=0)]), "n_neighbors", "a value from 1 up"),
    ],
)
def test_a_setting_is_checked_and_its_annotation_is_put_in_words(shuffled, step, setting, needs):
    for use in (lambda: step.fit(*shuffled), step.check):
        with refused_as("bad-setting", setting=setting, naming=[f"{setting}=", needs]):
            use()


def test_numpy_numbers_are_numbers(shuffled):
    assert PLSR(n_components=np.int64(2)).fit(*shuffled).details_["n_components"] == 2
    assert Ridge(alphas=np.array([0.5])).fit(*shuffled).details_["alpha"] == 0.5
    assert SNV().fit_transform(shuffled[0]).shape == shuffled[0].shape
