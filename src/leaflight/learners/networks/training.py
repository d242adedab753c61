"""Training many networks with one compiled loop."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import jax
import numpy as np
import optax

from leaflight._utils.errors import NotApplicableError
from leaflight._utils.notices import progress
from leaflight._utils.parallel import interruptibly, map_blocks
from leaflight._utils.records import Array
from leaflight.learners.networks.jobs import Trained, TrainingJob, TrainingPlan
from leaflight.learners.networks.loop import (
    EpochBlock,
    LoopForm,
    LoopState,
    PackedWeights,
    PaddedSamples,
    run_epochs,
)
from leaflight.learners.networks.passes import compiled

FEWEST_ROWS = 512  # smaller data are padded to this, so that they all share compiled code
ROWS_AT_ONCE = 65_536  # control returns to Python this often, for progress and Ctrl-C
NEVER = 2**32 - 1


def train(jobs: Sequence[TrainingJob], plan: TrainingPlan, stacked: bool | None = None) -> list[Trained]:
    """Train each job. No job's result depends on which others are trained with it.

    Jobs of one form are padded to one size and share a compiled loop. An accelerator takes them
    ``stacked`` as one array. A CPU takes one per core, which keeps the weights in its cache and lets each
    stop when it is done.
    """
    stacked = jax.default_backend() != "cpu" if stacked is None else stacked
    alike = defaultdict(list)
    for position, job in enumerate(jobs):
        alike[_form(job, plan), job.X.shape[1]].append(position)
    batches = list(alike.values()) if stacked else [[at] for at in range(len(jobs))]
    forms = {at: form for (form, _), positions in alike.items() for at in positions}
    rows = max([FEWEST_ROWS, *(1 << (len(job.X) - 1).bit_length() for job in jobs)])
    results: dict[int, Trained] = {}

    def run(positions: list[int]) -> list[Trained]:
        together = [jobs[at] for at in positions]
        return _train_together(together, forms[positions[0]], plan, rows, alone=len(batches) == 1)

    done: Iterable[list[Trained]] = map(run, batches)
    if len(batches) > 1:
        done = progress(map_blocks(run, batches), "Training networks", len(batches))
    for trained, positions in zip(done, batches, strict=True):
        results.update(zip(positions, trained, strict=True))
    return [results[position] for position in range(len(jobs))]


def _form(job: TrainingJob, plan: TrainingPlan) -> LoopForm:
    network, count = job.network, len(job.trained_rows())
    learned = tuple(
        (name, weight.shape)
        for name, weight in sorted(network.weights.items())
        if not name.endswith((".mean", ".variance"))
    )
    batch = plan.batch or next((size for size in (64, 128) if count <= size), 256 * -(-count // 256))
    settings = not plan.batch, count < len(job.X), plan.l2, plan.dropout, plan.huber, plan.renormalise
    return LoopForm(network.kind, tuple(network.sizes.items()), learned, batch, *settings)


@cache
def _loop(form: LoopForm, stacked: bool) -> Callable[..., Any]:
    loop = partial(run_epochs, form)
    return compiled(jax.vmap(loop) if stacked else loop)


def _run_block(loop: Callable[..., Any], *arguments: Any) -> Any:
    return jax.block_until_ready(loop(*arguments))


def _train_together(
    jobs: list[TrainingJob], form: LoopForm, plan: TrainingPlan, rows: int, alone: bool
) -> list[Trained]:
    stacked = len(jobs) > 1

    def joined(parts: list[Any]) -> Any:
        return jax.device_put(jax.tree.map(lambda *each: np.stack(each), *parts) if stacked else parts[0])

    state = joined([_state(job, form) for job in jobs])
    samples = joined([_padded_samples(job, form, plan, rows) for job in jobs])
    randoms = [np.random.default_rng(job.seed) for job in jobs]
    span, rates, curves = max(ROWS_AT_ONCE // rows, 1), plan.rates(), []
    starts = range(0, plan.epochs, span)
    for start in progress(starts, "Training a network") if alone and rows > FEWEST_ROWS else starts:
        blocks = [
            _epoch_block(job, form, rates[start : start + span], span, rows, random)
            for job, random in zip(jobs, randoms, strict=True)
        ]
        # The first call compiles, which takes seconds and cannot check for cancellation.
        state, losses, epochs = interruptibly(
            _run_block, _loop(form, stacked), state, samples, joined(blocks)
        )
        each = zip(np.reshape(np.asarray(losses), (-1, span, 2)), np.atleast_1d(epochs), strict=True)
        curves.append([loss[:count] for loss, count in each])
        if np.asarray(state.done).all():
            break
    model = jax.device_get(state.best or state.model)
    models = [jax.tree.map(lambda w, at=at: w[at], model) for at in range(len(jobs))] if stacked else [model]
    return [
        _trained(job, form, model, np.concatenate(losses, dtype=float))
        for job, model, *losses in zip(jobs, models, *curves, strict=True)
    ]


def _trained(job: TrainingJob, form: LoopForm, model: PackedWeights, losses: Array) -> Trained:
    if not np.isfinite(losses[:, 0]).all():
        raise NotApplicableError(
            "The network's loss became infinite in training. Give it a lower rate.", code="diverged"
        )
    network = replace(job.network, weights=model.others | form.unpack(model.packed))
    return Trained(network, losses[:, 0], losses[:, 1] if form.watched else np.empty(0))


def _state(job: TrainingJob, form: LoopForm) -> LoopState:
    weights, learned = job.network.weights, dict(form.learned)
    model = PackedWeights(
        form.pack(weights, np), {name: w for name, w in weights.items() if name not in learned}
    )
    zeros = jax.tree.map(np.zeros_like, model.packed)
    adam = optax.ScaleByAdamState(np.int32(0), zeros, zeros)
    best, loss = model if form.watched else None, np.inf
    if job.pretrained and form.watched:
        loss = form.errors(job.network(job.X[job.held]) - job.Y[job.held], np).mean()
    return LoopState(model, adam, best, np.float32(loss), np.uint32(0), np.float32(1), np.False_)


def _padded_samples(job: TrainingJob, form: LoopForm, plan: TrainingPlan, rows: int) -> PaddedSamples:
    trained = job.trained_rows()
    count, held = len(trained), len(job.X) - len(trained)
    order = np.r_[trained, np.setdiff1d(np.arange(len(job.X)), trained)]
    sample_weights = np.ones(count) if job.sample_weights is None else job.sample_weights[trained]
    shares = sample_weights / sample_weights.mean() / (count if form.whole else form.batch)
    block = 32 if form.whole else form.batch
    blocks = -(-rows // block)
    return PaddedSamples(
        X=_padded(job.X[order], rows),
        Y=_padded(job.Y[order], rows),
        shares=_padded(shares, rows),
        steps=np.uint32(-(-count // form.batch)),
        held_rows=_padded(count + np.arange(held), blocks * block, np.uint32).reshape(blocks, block),
        held_shares=_padded(np.ones(held) / max(held, 1), blocks * block).reshape(blocks, block),
        held_blocks=np.uint32(-(-held // block)),
        seed=np.random.SeedSequence(job.seed).generate_state(1)[0],
        plateau=np.uint32(plan.plateau or NEVER),
        patience=np.uint32(plan.patience or NEVER),
        goal=np.float32(plan.goal),
    )


def _epoch_block(
    job: TrainingJob, form: LoopForm, rates: Array, span: int, rows: int, random: np.random.Generator
) -> EpochBlock:
    orders = np.zeros((span, 1, 1) if form.whole else (span, -(-rows // form.batch), form.batch), np.uint32)
    if not form.whole:
        count = len(job.trained_rows())
        shuffled = random.permuted(np.tile(np.arange(count), (len(rates), 1)), axis=1)
        # The last batch wraps round to the first, so batch normalisation never sees padding.
        places = np.arange(form.batch * -(-count // form.batch)).reshape(-1, form.batch) % count
        orders[: len(rates), : len(places)] = shuffled[:, places]
    return EpochBlock(np.uint32(len(rates)), _padded(rates, span), orders)


def _padded(values: Array, rows: int, dtype: Any = np.float32) -> Array:
    result = np.zeros((rows, *values.shape[1:]), dtype)
    result[: len(values)] = values
    return result
