"""What must hold for every step on offer."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support.messages import refused_as

import leaflight as ll
from leaflight import features
from leaflight._utils.errors import NotApplicableError
from leaflight._utils.records import decode, encode
from leaflight.core.metrics import r2
from leaflight.evaluation.cross_validation import cross_validate
from leaflight.evaluation.splits import outer_splits
from leaflight.features.catalog import STEPS
from leaflight.learners.linear import PLSR
from leaflight.model.methods import Method

QUICK = {"runs": 4, "resamples": 3, "trees": 3, "starts": 2, "max_bands": 6, "max_components": 3, "folds": 3}
SEARCHES = ["cars", "scars", "spa", "uve", "vip", "corr", "corr-water", "forest-screen", "pairs", "vi1st-wi"]
RNG = np.random.default_rng(0)


def quick(step):
    return step.set_params(**{key: value for key, value in QUICK.items() if key in step.get_params()})


@pytest.mark.parametrize("name", STEPS)
def test_works_in_a_pipeline_and_survives_the_model_file(name, curves):
    X, nm = curves[0][:, ::10], curves[1][::10]
    frame, y = pd.DataFrame(X, columns=nm), X[:, 40] / X[:, 30]
    pipeline = make_pipeline(features.SavitzkyGolay(), quick(STEPS[name].build()), PLSR()).fit(frame, y)
    method = ll.method(f"savgol+{name}+plsr")
    quick(method.steps[1])
    arrays = []
    op = decode(encode(method.fit(frame, y).fitted_.op, arrays), arrays)
    np.testing.assert_allclose(op(X)[:, 0], pipeline.predict(frame.iloc[:, ::-1]), rtol=1e-7)
    np.testing.assert_allclose(op(X[5:6]), op(X)[5:6], rtol=1e-7)


SMALL_NM = [550, 670, 720, 800, 900, 970]
# Each case has the steps that must refuse it. Every other step must give finite features.
RANKED = {name for name in STEPS if name.startswith("vi") and name != "vip"}
AWKWARD = {
    "four samples, two bands": (RNG.random((4, 2)), RNG.random(4), {"detrend", *RANKED}),
    "constant spectra": (np.full((9, 6), 0.1), RNG.random(9), {"pairs"}),
    "a constant target": (RNG.random((9, 6)), np.ones(9), {"pairs"}),
    "one band": (
        RNG.random((9, 1)),
        RNG.random(9),
        {"d1", "d2", "snv", "msc", "detrend", "minmax", "continuum", "best-transform", "pairs"}
        | {"indices", "with-indices", *RANKED},
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_tiny_or_constant_data_give_a_result_unless_the_step_cannot_have_one(case, as_data):
    X, y, expected = AWKWARD[case]
    refusing = set()
    for name in STEPS:
        try:
            fitted = quick(STEPS[name].build()).learn(as_data(X, SMALL_NM[: X.shape[1]], y))
        except NotApplicableError:
            refusing.add(name)
        else:
            assert np.isfinite(fitted.op(X)).all() and fitted.op(X).shape[1] == len(fitted.columns.names) > 0
    assert refusing == expected | {"corr-water"}  # none of these bands is in its water ranges


# scikit-learn's own test arrays have no wavelengths, which these steps rightly ask for.
NEED_WAVELENGTHS = ["SavitzkyGolay", "Derivative", "Detrend", "ContinuumRemoval", "BestTransform"]
NEED_WAVELENGTHS += ["BandPairs", "Indices", "RankedIndices", "BestIndex"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", features.__all__)
def test_scikit_learn_checks(name):
    results = check_estimator(quick(getattr(features, name)()), on_fail=None)
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if name not in NEED_WAVELENGTHS:
        assert failures == {}
        return
    assert failures
    for error in failures.values():
        while error.__cause__ or error.__context__:
            error = error.__cause__ or error.__context__
        assert isinstance(error, NotApplicableError)


@pytest.mark.parametrize("name", NEED_WAVELENGTHS)
def test_steps_that_need_wavelengths_keep_the_same_contract_on_spectra(name, curves):
    X, nm = curves[0][:, :600:20].copy(), curves[1][:600:20]
    X.setflags(write=False)
    y, step = X[:, 20] / X[:, 15], quick(getattr(features, name)(wavelengths=nm))
    use = "predict" if name == "BestIndex" else "transform"
    with pytest.raises(NotFittedError):
        getattr(step, use)(X)
    code = "reflectance-needed" if name in ("Indices", "RankedIndices", "BestIndex") else "wavelengths-needed"
    with refused_as(code, naming="wavelengths=", kind=NotApplicableError):
        clone(step).set_params(wavelengths=None).fit(X, y)
    before = step.get_params()
    assert step.fit(X, y) is step and step.n_features_in_ == X.shape[1]
    assert all(value is before[key] for key, value in step.get_params().items())
    expected = np.asarray(getattr(step, use)(X))
    for other in (pickle.loads(pickle.dumps(step)), clone(step).fit(X.tolist(), y.tolist())):
        np.testing.assert_allclose(getattr(other, use)(X[::-3]), expected[::-3], rtol=1e-9, atol=1e-14)
    for bad, words in ((X[:, 1:], "features"), (np.where(X[0, 0] == X, np.nan, X), "NaN"), (X[0], "2D")):
        with pytest.raises(ValueError, match=words):
            getattr(step, use)(bad)


@pytest.mark.parametrize("name", SEARCHES)
def test_shuffled_labels_score_nothing(name, curves, as_data):
    step = quick(STEPS[name].build(**({"transforms": "raw d1"} if name == "pairs" else {})))
    method, scores = Method([step, PLSR(max_components=3)]), []
    for seed in range(3):
        data = as_data(curves[0][:, ::10], curves[1][::10], np.random.default_rng(seed).normal(size=40))
        validation = cross_validate({name: method}, data, outer_splits(np.arange(40), 3, seed))
        scores.append(r2(data.y, validation.pooled(name)))
    assert np.mean(scores) <= 0.05


def test_the_baseline_and_the_selectors_do_not_import_numba():
    code = "import sys, leaflight.learners.linear\nfrom leaflight.features import *\n"
    code += "print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
