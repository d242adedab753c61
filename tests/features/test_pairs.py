import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.messages import mentions

from leaflight._utils.errors import LeaflightError
from leaflight.core.data import Columns, Data
from leaflight.features.pairs import BandPairs, correlation_maps
from leaflight.spectra.bands import Bands

FORMS = {"DI": lambda a, b: a - b, "RI": lambda a, b: a / b, "NDI": lambda a, b: (a - b) / (a + b)}


def brute_force(X, y, kind):
    with np.errstate(all="ignore"):
        values = FORMS[kind](X[:, :, None], X[:, None, :])
        r = np.tensordot((y - y.mean()) / y.std(), values, 1) / len(y) / values.std(axis=0)
    return np.where(np.isfinite(r), r, 0)


@settings(max_examples=15)
@given(st.integers(9, 40), st.integers(2, 140), st.integers(-5, 3))
def test_every_r_equals_brute_force(n, p, power):
    rng = np.random.default_rng(n * p)
    X, y = rng.uniform(0.05, 0.6, (n, p)) * 10.0**power, rng.normal(size=n)
    X[rng.integers(n), [0, p // 2]] = 0  # a division by zero, and 0 / 0
    X[:, -1] = X[:, p // 3]
    for kind, r in correlation_maps(X, y).items():
        np.testing.assert_allclose(r, brute_force(X, y, kind), atol=1e-5)


def test_the_ranking_and_the_50_nm_rule_equal_brute_force(curves, as_data):
    X, nm = curves[0][:, 100:900:10], curves[1][100:900:10]
    y = X[:, 20] / X[:, 50] + np.random.default_rng(0).normal(0, 0.02, len(X))
    data, step = as_data(X, nm, y), BandPairs(count=40)
    everything = [
        (abs(r[i, j]), transform, kind, *sorted(nm[[i, j]]))
        for (transform, values), kind in itertools.product(step.transformed(data).items(), FORMS)
        if (transform, kind) != ("centre", "DI")
        for r in [brute_force(values, y, kind)]
        for i, j in zip(*np.nonzero(np.abs(r) > 0.5), strict=True)
    ]
    expected = []
    for row in sorted(everything, reverse=True):
        rivals = [other for other in expected if other[1:3] == row[1:3]]
        if not any(abs(other[3] - row[3]) <= 50 and abs(other[4] - row[4]) <= 50 for other in rivals):
            expected.append(row)
        if len(expected) == 40:
            break
    found = step.search(data)
    assert [(p.transform, p.type, *sorted([p.nm1, p.nm2])) for p in found] == [row[1:] for row in expected]
    assert [abs(pair.r) for pair in found] == pytest.approx([row[0] for row in expected], abs=1e-12)
    features = step.set_params(min_r=0).learn(data).op(X)
    assert np.corrcoef(y, features.T)[0, 1:] == pytest.approx([pair.r for pair in found])


@pytest.mark.parametrize("kind, nm1, nm2", [("RI", 1730, 705), ("NDI", 1001, 1002), ("DI", 2100, 2160)])
def test_finds_a_planted_pair_in_real_spectra(real, as_data, kind, nm1, nm2):
    spectra = real("leaf/kumagai_soybean")
    X = spectra.values.astype(float)
    y = FORMS[kind](X[:, nm1 - 500], X[:, nm2 - 500])
    best = BandPairs(transforms="raw", types=kind).search(as_data(X, spectra.wavelengths, y))[0]
    assert best[:5] == ("raw", kind, nm1, nm2, pytest.approx(1))


def test_an_unstable_ratio_is_marked_bounded_and_flagged(as_data):
    X = np.random.default_rng(0).uniform(0.1, 0.5, (30, 4))
    centred = X - X.mean(axis=0)
    y = centred[:, 0] / centred[:, 2]
    fitted = BandPairs(count=1).learn(as_data(X, [500, 600, 700, 800], y))
    assert fitted.details["selected"] == ["centre RI(500, 700)"] and fitted.details["pairs"][0]["unstable"]
    new = np.array([X[0], X.mean(axis=0) + np.array([0.1, 0, 1e-9, 0]), X.mean(axis=0)])
    assert fitted.op(new)[:, 0] == pytest.approx([y[0], y.max() + np.ptp(y) / 4, y.mean()])
    assert fitted.op.doubtful(new).tolist() == [False, True, True]


def test_without_a_strong_pair_the_best_ten_are_kept(as_data):
    rng = np.random.default_rng(0)
    details = BandPairs().learn(as_data(rng.random((99, 9)), np.arange(4, 13) * 100, rng.random(99))).details
    assert len(details["pairs"]) == 10 and mentions(details["notes"][0], "0.8")


def test_memory_does_not_grow_with_samples_times_pairs():
    rng = np.random.default_rng(0)
    data = Data(rng.random((500, 400)), rng.random(500), Columns.of(Bands(np.arange(400.0, 800))))
    step = BandPairs(transforms="raw")
    step.search(data.take(np.arange(9)))
    tracemalloc.start()
    step.search(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * 400**2 * 8 / 20


@pytest.mark.parametrize("bad", [{"types": "sum"}, {"transforms": "d3"}, {"transforms": "pca"}, {"count": 0}])
def test_bad_settings_are_refused(curves, as_data, bad):
    with pytest.raises(LeaflightError):
        BandPairs(**bad).learn(as_data(curves[0][:, :20], curves[1][:20]))


def test_a_constant_band_is_in_no_pair():
    rng = np.random.default_rng(0)
    X = np.c_[np.zeros(20), rng.random((20, 3)) / [1, 100, 1], np.full(20, 0.3)]
    for r in correlation_maps(X, X[:, 1]).values():
        assert r[1, 2] and not r[[0, 4]].any() and not r[:, [0, 4]].any()


@pytest.mark.parametrize("folds", [3, 8])
def test_searching_all_folds_at_once_equals_searching_each_alone(as_data, folds):
    rng = np.random.default_rng(folds)
    X, y = rng.uniform(0.05, 0.6, (41, 70)), rng.normal(size=41)
    X[0, 3], X[1:, 5] = 0, 0.2  # undefined quotients, and a constant band, in only some of the sets
    y += 8 * X[:, 9] / (X[:, 3] + 0.01).clip(0.05)
    data, step = as_data(X, np.arange(400, 1100, 10), y), BandPairs(count=15)
    sets = [np.arange(41), *(np.flatnonzero(np.arange(41) % folds != fold) for fold in range(folds))]
    for rows, together in zip(sets, step.search_sets(data, sets), strict=True):
        alone = step.search(data.take(rows))
        assert [pair[:4] for pair in together] == [pair[:4] for pair in alone]
        assert [pair.r for pair in together] == pytest.approx([pair.r for pair in alone], abs=1e-12)


@pytest.mark.parametrize("noise", [0.002, 0.05])
def test_giving_up_on_weak_pairs_changes_nothing(curves, as_data, monkeypatch, noise):
    X, nm = curves[0][:, :600], curves[1][:600]
    y = X[:, 200] / X[:, 420]
    data = as_data(X, nm, y / y.std() / 20 + np.random.default_rng(0).normal(0, noise, len(X)))
    step = BandPairs(count=12, apart=20)
    sets = [np.arange(len(X)), np.arange(len(X) // 4, len(X))]
    quick = step.search_sets(data, sets)
    monkeypatch.setattr(BandPairs, "_floor", lambda self, best: 0.0)
    assert quick == step.search_sets(data, sets)
