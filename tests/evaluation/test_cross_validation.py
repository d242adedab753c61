import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from support.messages import refused_as

from leaflight._utils.errors import NotApplicableError
from leaflight.core.data import Columns, Data, Fitted
from leaflight.evaluation.choice import compare_methods
from leaflight.evaluation.cross_validation import CrossValidation, cross_validate
from leaflight.evaluation.splits import Split, outer_splits
from leaflight.learners.linear import MLR
from leaflight.ops.basic import Affine


def some_data(slope=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 3))
    return Data(X, slope * X.sum(axis=1) + rng.normal(size=60), Columns(("a", "b", "c")), np.arange(60) // 2)


def mean(part):
    return Fitted(Affine(np.zeros((3, 1)), part.y.mean(keepdims=True)))


def broken(part):
    return Fitted(Affine(np.zeros((3, 1)), np.array([np.nan])))


def test_predictions_equal_scikit_learns():
    data = some_data()
    splits = outer_splits(data.groups, 5)
    expected = cross_val_predict(LinearRegression(), data.X, data.y, cv=[(s.train, s.test) for s in splits])
    validation = cross_validate({"line": MLR(), "mean": mean}, data, splits)
    assert validation.pooled("line") == pytest.approx(expected)
    assert validation.predicted["mean"][2] == pytest.approx(data.y[splits[2].train].mean())
    assert (validation.folds()[::2] == validation.folds()[1::2]).all()


def test_only_an_optional_method_may_fail():
    data = some_data()
    splits = outer_splits(data.groups)
    validation = cross_validate({"mean": mean, "broken": broken}, data, splits, optional=["broken"])
    assert list(validation.predicted) == ["mean"]
    with refused_as("not-finite", kind=NotApplicableError) as refusal:
        cross_validate({"broken": broken}, data, splits)
    assert validation.left_out == {"broken": str(refusal.value)}


def test_repeated_splits_keep_every_prediction_and_pool_the_first():
    splits = [Split(np.array([2, 3]), np.array([0, 1])), Split(np.array([0, 3]), np.array([1, 2]))]
    validation = CrossValidation(np.zeros(4), splits).with_method("given", np.arange(8.0).reshape(2, 4))
    assert validation.held_out("given").predicted.tolist() == [0, 1, 5, 6]
    assert validation.pooled("given") == pytest.approx([0, 1, 6, np.nan], nan_ok=True)


@pytest.mark.parametrize(("slope", "kept"), [(1.0, "line"), (0.0, "mean")])
def test_only_a_clear_winner_replaces_the_first_method(slope, kept):
    data = some_data(slope)
    comparison = compare_methods({"mean": mean, "line": MLR()}, data, outer_splits(data.groups, 5), [])
    assert comparison.with_clear_winner([]).kept == kept
