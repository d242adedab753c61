"""The one training loop, as a pure function for JAX to compile."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from leaflight.core.ops.layers import ARCHITECTURES, Weights
from leaflight.learners.networks.passes import JaxPass, TrainingPass, random_bits, scramble

ADAM = optax.scale_by_adam()


class Form(NamedTuple):
    """What is fixed at compile time. Sample counts, rates and stopping rules are not."""

    kind: str
    sizes: tuple[tuple[str, Any], ...]
    batch: int
    whole: bool  # one batch holds every sample
    watched: bool  # some samples are held out
    l2: float
    dropout: float
    huber: float
    only: str
    renormalise: bool

    def learns(self, name: str) -> bool:
        return name.startswith(self.only) and not name.endswith((".mean", ".variance"))

    def errors(self, run: JaxPass, X: Any, Y: Any) -> Any:
        """Each sample's loss."""
        error = ARCHITECTURES[self.kind](run, X, **dict(self.sizes)) - Y
        return (optax.huber_loss(error, delta=self.huber) if self.huber else error**2).mean(axis=1)


class Task(NamedTuple):
    """One fit's rows (``count`` to train on, then ``held`` to watch, then padding) and when to stop."""

    X: Any
    Y: Any
    emphasis: Any
    count: Any
    held: Any
    seed: Any
    plateau: Any
    patience: Any
    goal: Any


class State(NamedTuple):
    weights: Weights
    adam: Any
    best: Weights
    best_loss: Any
    stale: Any  # epochs since the best
    slowed: Any  # what plateaus have left of the rate
    epoch: Any
    done: Any


def run_epochs(form: Form, state: State, task: Task, rates: Any) -> tuple[State, Any]:
    """An epoch for each rate before the first 0, unless the fit stops; and the training and held losses."""

    def going(carry: tuple[State, Any, Any]) -> Any:
        state, _, turn = carry
        return ~state.done & (turn < len(rates)) & (rates[turn] > 0)

    def advance(carry: tuple[State, Any, Any]) -> tuple[State, Any, Any]:
        state, losses, turn = carry
        state, loss = _epoch(form, state, task, rates[turn] * state.slowed)
        held_loss = _held_loss(form, state.weights, task) if form.watched else jnp.nan
        state = _judge(state, task, held_loss) if form.watched else state
        state = state._replace(epoch=state.epoch + 1, done=state.done | ~(loss > task.goal))
        return state, losses.at[turn].set(jnp.stack([loss, held_loss])), turn + 1

    return jax.lax.while_loop(going, advance, (state, jnp.zeros((len(rates), 2), jnp.float32), 0))[:2]


def _epoch(form: Form, state: State, task: Task, rate: Any) -> tuple[State, Any]:
    seed = scramble(scramble(task.seed) + state.epoch)
    if form.whole:
        X, Y, emphasis = (rows[: form.batch] for rows in (task.X, task.Y, task.emphasis))
        return _step(form, state, X, Y, emphasis, rate, seed)
    # Rows past the count sort last, so the order does not depend on the padding.
    trained = jnp.arange(len(task.X)) < task.count
    order = jnp.argsort(jnp.where(trained, random_bits(seed, len(task.X)), jnp.uint32(2**32 - 1)))
    steps = -(-task.count // form.batch)

    def step(number: Any, carry: tuple[State, Any]) -> tuple[State, Any]:
        # The last batch wraps round to the first, so batch normalisation never sees padding.
        rows = order[(number * form.batch + jnp.arange(form.batch)) % task.count]
        batch = task.X[rows], task.Y[rows], task.emphasis[rows]
        state, loss = _step(form, carry[0], *batch, rate, seed + 1 + number.astype(jnp.uint32))
        return state, carry[1] + loss / steps

    return jax.lax.fori_loop(0, steps, step, (state, jnp.float32(0)))


def _step(form: Form, state: State, X: Any, Y: Any, emphasis: Any, rate: Any, seed: Any) -> tuple[State, Any]:
    def objective(moving: Weights) -> tuple[Any, Weights]:
        run = TrainingPass(
            state.weights | moving, seed, form.dropout, form.learns if form.renormalise else None
        )
        return form.errors(run, X, Y) @ emphasis / emphasis.sum(), run.running

    moving = {name: weight for name, weight in state.weights.items() if form.learns(name)}
    (loss, running), slopes = jax.value_and_grad(objective, has_aux=True)(moving)
    for name in moving:
        if form.l2 and name.endswith(".w") and name != "head.out.w":
            slopes[name] += 2 * form.l2 * moving[name]
    moves, adam = ADAM.update(slopes, state.adam)
    moved = {name: weight - rate * moves[name] for name, weight in moving.items()}
    return state._replace(weights=state.weights | running | moved, adam=adam), loss


def _held_loss(form: Form, weights: Weights, task: Task) -> Any:
    size = 32 if form.whole else form.batch

    def add(number: Any, total: Any) -> Any:
        places = number * size + jnp.arange(size)
        rows = task.count + jnp.minimum(places, task.held - 1)
        return total + form.errors(JaxPass(weights), task.X[rows], task.Y[rows]) @ (places < task.held)

    return jax.lax.fori_loop(0, -(-task.held // size), add, jnp.float32(0)) / task.held


def _judge(state: State, task: Task, held_loss: Any) -> State:
    """Keep the best weights, slow down on a plateau, and stop when patience runs out."""
    better = held_loss < state.best_loss
    stale = jnp.where(better, 0, state.stale + 1)
    flat = (task.plateau > 0) & (stale > 0) & (stale % jnp.maximum(task.plateau, 1) == 0)
    return state._replace(
        best=jax.tree.map(lambda new, old: jnp.where(better, new, old), state.weights, state.best),
        best_loss=jnp.where(better, held_loss, state.best_loss),
        stale=stale,
        slowed=jnp.where(flat, state.slowed / 2, state.slowed),
        done=(task.patience > 0) & (stale >= task.patience),
    )
