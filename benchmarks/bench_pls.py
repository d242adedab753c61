"""Tuning PLSR and ridge, each beside its peers on the same folds."""

import contextlib
import io

import numpy as np
from harness import compare, seconds
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from leaflight.core.folds import fold_labels
from leaflight.learners.linear import PLSR, Ridge

COMPONENTS, FOLDS = 20, 10


def simulated(n, p):
    """Smooth random curves with noise, and a target that depends on a few bands."""
    rng = np.random.default_rng(0)
    shapes = np.exp(-(((np.linspace(0, 1, p) - rng.random((30, 1))) / 0.05) ** 2))
    X = 0.3 + 0.02 * rng.normal(size=(n, 30)) @ shapes + 0.001 * rng.normal(size=(n, p))
    return X, 40 + 100 * (X[:, p // 10] - X[:, p // 3] + X[:, p // 2]) + rng.normal(size=n)


def with_ikpls(X, y, labels, algorithm, fast):
    """The best component count from ikpls's own cross-validation, and the final fit."""
    from ikpls.fast_cross_validation.numpy import PLS as FastPLS
    from ikpls.numpy import PLS

    def squares(measured, predicted):
        return ((predicted - measured) ** 2).sum(axis=(1, 2))

    settings = {"algorithm": algorithm, "scale_X": False, "scale_Y": False}
    with contextlib.redirect_stdout(io.StringIO()):
        folds = (FastPLS if fast else PLS)(**settings).cross_validate(
            X, y[:, None], COMPONENTS, labels, squares, n_jobs=1, verbose=0
        )
    count = int(np.argmin(sum(folds.values()))) + 1
    PLS(**settings).fit(X, y, count)
    return count


def tuning(n, p, grid_search):
    X, y = simulated(n, p)
    labels = fold_labels(n, FOLDS)
    model = PLSR(max_components=COMPONENTS, folds=FOLDS)
    ours = seconds(lambda: model.fit(X, y), 5)
    job = f"Tune PLSR, {n:,} × {p:,}, {COMPONENTS} components, {FOLDS} folds"
    assert with_ikpls(X, y, labels, 1, False) == model.details_["n_components"]
    ways = [(1, False), (1, True), *([(2, True)] if n > p else [])]
    theirs = min(seconds(lambda way=way: with_ikpls(X, y, labels, *way), 2) for way in ways)
    compare(job, ours, "ikpls, its quickest way", theirs, 2)
    if grid_search:
        grid = {"n_components": range(1, COMPONENTS + 1)}
        search = GridSearchCV(
            PLSRegression(scale=False), grid, cv=PredefinedSplit(labels), scoring="neg_mean_squared_error"
        )
        compare(job, ours, "scikit-learn grid search", seconds(lambda: search.fit(X, y), 1), 50)


def ridge(n, p):
    X, y = simulated(n, p)
    alphas = np.logspace(-6, 3, 45)
    ours, theirs = (seconds(lambda m=model: m.fit(X, y)) for model in (Ridge(alphas), RidgeCV(alphas)))
    compare(f"Tune ridge, {n:,} × {p:,}, 45 penalties", ours, "scikit-learn RidgeCV", theirs)


def run():
    tuning(100, 2000, True)
    tuning(300, 2000, True)
    tuning(1000, 2000, False)
    tuning(5000, 2000, False)
    tuning(20_000, 200, False)
    ridge(100, 2000)
    ridge(5000, 200)


if __name__ == "__main__":
    run()
