"""Training many networks with one compiled loop."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from typing import Any

import jax
import numpy as np
import optax

from leaflight.errors import NotApplicableError
from leaflight.learners.networks.loop import Form, State, Task, run_epochs
from leaflight.learners.networks.plan import Job, Plan, Trained
from leaflight.notices import progress
from leaflight.plain import Array

EPOCHS_AT_ONCE = 256
ROWS_AT_ONCE = 200_000  # control returns to Python this often, for progress and Ctrl-C


def train(jobs: Sequence[Job], plan: Plan, stacked: bool | None = None) -> list[Trained]:
    """Train each job. No job's result depends on which others are trained with it.

    Jobs of one form are padded to one size and share a compiled loop. An accelerator takes them
    ``stacked`` as one array. A CPU takes one per core, which keeps the weights in its cache and lets each
    stop when it is done.
    """
    stacked = jax.default_backend() != "cpu" if stacked is None else stacked
    alike = defaultdict(list)
    for position, job in enumerate(jobs):
        alike[_form(job, plan), job.X.shape[1]].append(position)
    results: dict[int, Trained] = {}
    for (form, _), positions in alike.items():
        rows = max(512, form.batch, 1 << (max(len(jobs[at].X) for at in positions) - 1).bit_length())
        teams = [positions] if stacked else [[position] for position in positions]
        run = partial(_train_team, form=form, plan=plan, rows=rows, alone=len(teams) == 1)
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            work = ([jobs[position] for position in team] for team in teams)
            done = map(run, work) if len(teams) == 1 else pool.map(run, work)
            for trained, team in zip(progress(done, "Training networks", len(teams)), teams, strict=True):
                results.update(zip(team, trained, strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
    return [results[position] for position in range(len(jobs))]


def _form(job: Job, plan: Plan) -> Form:
    held = 0 if job.held is None else int(job.held.sum())
    batch = plan.batch or 32 * -(-(len(job.X) - held) // 32)
    sizes = tuple(
        (key, tuple(size) if isinstance(size, list) else size) for key, size in job.network.sizes.items()
    )
    settings = plan.l2, plan.dropout, plan.huber, plan.only, plan.renormalise
    return Form(job.network.kind, sizes, batch, not plan.batch, held > 0, *settings)


@cache
def _compiled(form: Form, stacked: bool) -> Callable[..., Any]:
    loop = partial(run_epochs, form)
    return jax.jit(jax.vmap(loop, (0, 0, None)) if stacked else loop)


def _train_team(jobs: list[Job], form: Form, plan: Plan, rows: int, alone: bool) -> list[Trained]:
    stacked = len(jobs) > 1
    starts = [(_state(job, form), _task(job, plan, rows)) for job in jobs]
    state, task = jax.device_put(
        jax.tree.map(lambda *parts: np.stack(parts), *starts) if stacked else starts[0]
    )
    span = int(np.clip(ROWS_AT_ONCE // rows, 1, EPOCHS_AT_ONCE))
    spells = np.split(plan.rates().astype(np.float32), range(span, plan.epochs, span))
    curves = []
    for rates in progress(spells, "Training a network") if alone and span < 50 else spells:
        state, losses = _compiled(form, stacked)(state, task, np.pad(rates, (0, span - len(rates))))
        curves.append(np.asarray(losses).reshape(len(jobs), span, 2))
        if np.all(state.done):
            break
    weights = jax.device_get(state.best if form.watched else state.weights)
    epochs, losses = np.atleast_1d(state.epoch), np.concatenate(curves, axis=1).astype(float)
    if not np.isfinite(losses[..., 0]).all():
        raise NotApplicableError(f"The network's loss became infinite. Use a rate below {plan.rate:g}.")
    return [
        Trained(
            replace(job.network, weights={name: w[at] if stacked else w for name, w in weights.items()}),
            losses[at, : epochs[at], 0],
            losses[at, : epochs[at] if form.watched else 0, 1],
        )
        for at, job in enumerate(jobs)
    ]


def _state(job: Job, form: Form) -> State:
    weights = job.network.weights
    zeros = {name: np.zeros_like(weight) for name, weight in weights.items() if form.learns(name)}
    adam = optax.ScaleByAdamState(np.int32(0), zeros, zeros)
    best = weights if form.watched else {}
    return State(weights, adam, best, np.float32(np.inf), np.int32(0), np.float32(1), np.uint32(0), np.False_)


def _task(job: Job, plan: Plan, rows: int) -> Task:
    held = np.zeros(len(job.X), bool) if job.held is None else job.held
    order = np.argsort(held, kind="stable")

    def padded(values: Array) -> Array:
        result = np.zeros((rows, *values.shape[1:]), np.float32)
        result[: len(values)] = values[order]
        return result

    emphasis = ~held * (1.0 if job.emphasis is None else job.emphasis)
    counts = np.int32((~held).sum()), np.int32(held.sum()), np.uint32(job.seed % 2**32)
    stops = np.int32(plan.plateau), np.int32(plan.patience), np.float32(plan.goal)
    return Task(padded(job.X), padded(job.Y), padded(emphasis), *counts, *stops)
