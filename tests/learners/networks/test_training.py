from dataclasses import replace

import numpy as np
import pytest
from support.messages import refused_as

from leaflight._utils.errors import NotApplicableError
from leaflight.learners.networks.jobs import TrainingJob, TrainingPlan, untrained
from leaflight.learners.networks.passes import TrainingPass
from leaflight.learners.networks.training import train

WATCHED = TrainingPlan(epochs=200, batch=8, rate=0.02, patience=12, plateau=4, dropout=0.1)


def job(n, seed=0, watched=True):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3))
    Y = np.c_[np.sin(X[:, 0]), X[:, 1]] + random.normal(0, 0.5, (n, 2))
    network = untrained("dense", 3, seed, widths=(6,), activation="tanh", outputs=2)
    return TrainingJob(network, X, Y, np.arange(n) % 4 == 0 if watched else None, seed=seed)


def test_steps_match_adam_with_huber_l2_emphasis_and_decay_written_in_numpy():
    start = replace(job(21, watched=False), sample_weights=np.linspace(0.1, 3, 21))
    plan = TrainingPlan(epochs=12, batch=0, rate=0.05, decay=0.5, decay_every=5, l2=0.1, huber=0.7)
    w = {name: weight.astype(float) for name, weight in start.network.weights.items()}
    first, second = dict.fromkeys(w, 0), dict.fromkeys(w, 0)
    for step in range(1, 13):
        hidden = np.tanh(start.X @ w["layer0.w"] + w["layer0.b"])
        error = hidden @ w["head.out.w"] + w["head.out.b"] - start.Y
        outer = np.clip(error, -0.7, 0.7) * start.sample_weights[:, None] / start.sample_weights.sum() / 2
        inner = outer @ w["head.out.w"].T * (1 - hidden**2)
        slopes = {"head.out.w": hidden.T @ outer, "head.out.b": outer.sum(0), "layer0.b": inner.sum(0)}
        for name, slope in (slopes | {"layer0.w": start.X.T @ inner + 0.2 * w["layer0.w"]}).items():
            first[name], second[name] = (
                0.9 * first[name] + 0.1 * slope,
                0.999 * second[name] + slope**2 / 1000,
            )
            move = first[name] / (1 - 0.9**step) / (np.sqrt(second[name] / (1 - 0.999**step)) + 1e-8)
            w[name] = w[name] - 0.05 * 0.5 ** ((step - 1) // 5) * move
    [run] = train([start], plan)
    for name in w:
        np.testing.assert_allclose(run.network.weights[name], w[name], atol=1e-4)
    assert len(train([start], replace(plan, goal=run.loss[3] + 1e-6))[0].loss) == 4


def test_early_stopping_returns_the_best_epoch_and_never_trains_on_held_rows():
    start = job(41)
    [run] = train([start], WATCHED)
    assert len(run.loss) == run.held_loss.argmin() + 1 + WATCHED.patience < WATCHED.epochs
    assert np.mean((run.network(start.X) - start.Y)[start.held] ** 2) == pytest.approx(
        run.held_loss.min(), 1e-5
    )
    short = replace(WATCHED, epochs=4)
    [other] = train([replace(start, Y=start.Y + 9 * start.held[:, None])], short)
    np.testing.assert_array_equal(other.loss, run.loss[:4])


def test_a_plateau_halves_the_rate():
    start = job(41)
    [slowed], [steady] = train([start], WATCHED), train([start], replace(WATCHED, plateau=0))
    stale = [at - steady.held_loss[: at + 1].argmin() for at in range(len(steady.loss))]
    same = stale.index(WATCHED.plateau) + 1
    np.testing.assert_array_equal(slowed.loss[:same], steady.loss[:same])
    assert slowed.loss[same] != steady.loss[same]


def test_a_fit_depends_on_its_seed_but_not_on_its_companions_or_on_stacking():
    jobs = [job(41), job(23, 1), replace(job(41), seed=2)]
    together, [alone] = train(jobs, WATCHED), train(jobs[1:2], WATCHED)
    np.testing.assert_array_equal(alone.network(jobs[1].X), together[1].network(jobs[1].X))
    assert together[0].loss[0] != together[2].loss[0]
    for one, stacked in zip(together, train(jobs, WATCHED, stacked=True), strict=True):
        np.testing.assert_allclose(stacked.held_loss, one.held_loss, rtol=1e-3)
        np.testing.assert_allclose(stacked.network(jobs[0].X), one.network(jobs[0].X), atol=1e-3)


def test_divergence_is_refused():
    with refused_as("diverged", kind=NotApplicableError):
        train([job(41)], replace(WATCHED, rate=1e30))


def test_dropout_drops_its_share_independently_and_keeps_the_mean():
    a, b = (
        np.asarray(TrainingPass({}, np.uint32(seed), 0.3, ()).dropout(np.ones((200, 100)))) for seed in (1, 2)
    )
    assert (a == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert a.mean() == pytest.approx(1, abs=0.02)
    assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.03


def test_tuning_that_only_does_harm_leaves_a_pretrained_network_as_it_was():
    start = job(41)
    tuned = replace(start, network=train([start], WATCHED)[0].network, pretrained=True)
    misled = replace(tuned, Y=np.where(start.held[:, None], tuned.network(start.X), 5))
    np.testing.assert_array_equal(train([misled], WATCHED)[0].network(start.X), tuned.network(start.X))
