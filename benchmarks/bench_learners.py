"""The classic learners against their libraries: fitting with the same search, and predicting pixels."""

import numpy as np
from harness import DATA, compare, seconds
from sklearn import ensemble, model_selection, neighbors, pipeline, preprocessing, svm
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

import leaflight as ll
from leaflight.learners.kernels import KNN, SVR
from leaflight.learners.trees import RandomForest, XGBoost


def searched(learner, **grid):
    search = model_selection.GridSearchCV(
        learner, grid, cv=model_selection.KFold(5, shuffle=True, random_state=0)
    )
    return pipeline.make_pipeline(preprocessing.StandardScaler(), search)


@threadpool_limits.wrap(1)
def run():
    leaves = ll.read(DATA / "leaf/angers.csv.gz")
    X, y = leaves.values[:, :2000:10].astype(float), preprocessing.scale(leaves.samples["cab_ug_cm2"])
    rng = np.random.default_rng(0)
    pixels = X[rng.integers(len(X), size=30_000)] * rng.normal(1, 0.02, (30_000, 1))
    boosting = {
        "n_estimators": 200,
        "learning_rate": 0.05,
        "max_depth": 4,
        "subsample": 0.7,
        "reg_alpha": 0.1,
    }
    rivals = {
        "svr": (SVR(), searched(svm.SVR(), C=[1, 10, 100], gamma=np.array([0.01, 0.1, 1]) / 200)),
        "knn": (
            KNN(),
            searched(neighbors.KNeighborsRegressor(), n_neighbors=KNN.n_neighbors, metric=KNN.metric),
        ),
        "rf": (RandomForest(), ensemble.RandomForestRegressor(200, max_features=50)),
        "xgboost": (XGBoost(), XGBRegressor(**boosting, colsample_bytree=0.25, n_jobs=1)),
    }
    for name, pair in rivals.items():
        ours, theirs = (seconds(lambda model=model: model.fit(X, y), 2) for model in pair)
        compare(f"{name}: fit 276 × 200", ours, "its library", theirs)
        ours, theirs = (seconds(lambda model=model: model.predict(pixels)) for model in pair)
        compare(f"{name}: predict 30,000 × 200", ours, "its library", theirs)


if __name__ == "__main__":
    run()
