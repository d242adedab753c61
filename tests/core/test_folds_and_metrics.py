import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from leaflight.core.folds import splits
from leaflight.core.metrics import scores


@given(
    st.lists(st.integers(0, 12), min_size=2, max_size=80).filter(lambda g: len(set(g)) > 1),
    st.integers(2, 10),
)
def test_folds_test_each_sample_once_and_never_split_a_group(labels, count):
    groups = np.array(labels)
    folds = splits(len(groups), count, groups)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    assert all(len(test) and not set(groups[train]) & set(groups[test]) for train, test in folds)


def test_scores_agree_with_scikit_learn_and_their_definitions():
    rng = np.random.default_rng(0)
    y = rng.uniform(10, 50, 40)
    predicted = y + rng.normal(1, 3, 40)
    rmse = metrics.root_mean_squared_error(y, predicted)
    assert scores(y, predicted) == pytest.approx(
        {
            "n": 40,
            "r2": metrics.r2_score(y, predicted),
            "rmse": rmse,
            "rrmse": 100 * rmse / y.mean(),
            "mae": metrics.mean_absolute_error(y, predicted),
            "mape": 100 * metrics.mean_absolute_percentage_error(y, predicted),
            "bias": predicted.mean() - y.mean(),
            "rpd": y.std(ddof=1) / rmse,
            "rpiq": (np.quantile(y, 0.75) - np.quantile(y, 0.25)) / rmse,
        }
    )
