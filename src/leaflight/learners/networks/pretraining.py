"""Training a network on simulations that have passed through the same steps as the measured spectra."""

from dataclasses import replace

import numpy as np

from leaflight._utils.cache import cached, remembered
from leaflight._utils.errors import NotApplicableError, listing
from leaflight._utils.notices import status
from leaflight._utils.records import Array, Plain
from leaflight._utils.run import check_cancelled
from leaflight.core.data import Data
from leaflight.learners.networks.base import NetworkRegressor, train_models
from leaflight.learners.networks.jobs import TrainingPlan
from leaflight.ops.basic import Beside, Chain, Op, Select
from leaflight.ops.networks import NetworkModel
from leaflight.ops.ratios import Bounded
from leaflight.physics.design import Design
from leaflight.physics.simulation import prepare
from leaflight.physics.simulator import in_reach
from leaflight.spectra.bands import Bands, describe

ROWS_AT_ONCE = 2000  # a design at 2,151 bands is only ever held after binning


class Pretrained(Plain):
    """A model that answers in the simulator's unit, and its loss in each epoch."""

    model: NetworkModel
    loss: Array
    held_loss: Array


def pretrained(
    network: NetworkRegressor, plan: TrainingPlan, data: Data, design: Design, trait: str, name: str
) -> Pretrained:
    """Pretrain for the columns of ``data`` and the steps before. No value is used, so folds share it."""
    bands, steps, seen = simulable(data)
    binned = network.binning(data.columns.take(seen))
    front, inputs = Chain((Select(seen), binned)), data.columns.take(seen[binned.starts])

    def pretrain() -> Pretrained:
        status(f"Pretraining {name} on {len(design):,} simulations; the result is cached.")
        X, values = simulated(design, bands, Chain((steps, front)), [trait])
        for index in X.T[inputs.n_bands :]:  # ratios explode over bare soil and white leaves
            index[:] = np.clip(index, *np.percentile(index, [0.5, 99.5]))
        [trainee], [run] = train_models([network.trainee(Data(X, values[:, 0], inputs))], plan, network.seed)
        return Pretrained(
            replace(trainee.model, front=Chain((front, trainee.model.front))), run.loss, run.held_loss
        )

    first = network.network(inputs.n_bands, len(inputs.names) - inputs.n_bands, network.seed)[0]
    return cached("pretrained", [first, plan, design.spec, trait, bands, steps, front], pretrain)


def without_covariates(data: Data) -> Data:
    """Keep the columns that were made from the bands. Covariates come after them, and cannot be simulated."""
    if data.upstream is None:
        return data.bands_only()
    steps, raw = data.upstream
    covariates = len(raw.names) - raw.n_bands
    if raw.bands is None or not covariates:
        return data
    assert isinstance(steps, Beside)  # a method puts its steps on the bands beside the covariates
    kept = np.arange(data.X.shape[1] - covariates)
    upstream = steps.ops[0], raw.take(np.arange(raw.n_bands))
    return replace(data, X=data.X[:, kept], columns=data.columns.take(kept), upstream=upstream)


def simulable(data: Data) -> tuple[Bands, Op, Array]:
    """Give the measured bands, the steps that made ``data`` of them, and the columns within reach."""
    steps, raw = data.upstream or (Chain(()), data.columns)
    if raw.bands is None:
        raise NotApplicableError(
            f"Pretraining simulates bands, but {listing(raw.names)} has no wavelength. "
            "Give it bands headed by nm, and indices as a step of the method.",
            code="wavelengths-needed",
        )
    if not raw.reflectance:
        raise NotApplicableError(
            "Pretraining needs reflectance as a fraction, but these values look transformed. Name the "
            "transform in the method, as in d1+dnn-tl, so that the simulations pass through it too.",
            code="reflectance-needed",
        )
    for bands in filter(None, (raw.bands, data.columns.bands)):
        if not in_reach(bands).any():
            raise NotApplicableError(
                f"The simulator covers 400–2500 nm, but got {describe(bands.centres)}.",
                code="outside-simulator",
            )
    seen = np.ones(len(data.columns.names), dtype=bool)
    seen[: data.columns.n_bands] = in_reach(data.columns.bands) if data.columns.bands else True
    return raw.bands, _unbounded(steps), np.flatnonzero(seen)


def _unbounded(op: Op) -> Op:
    """Remove the bounds that hold indices near their training range, which differ in every fold."""
    if isinstance(op, Chain | Beside):
        return type(op)(tuple(map(_unbounded, op.ops)))
    return Chain(()) if isinstance(op, Bounded) else op


def simulated(design: Design, bands: Bands, steps: Op, names: list[str]) -> tuple[Array, Array]:
    """Simulate the design's spectra after ``steps``, and its named parameters, in rows that stay finite.

    Steps expect every measured band, so those beyond the simulator's range repeat its nearest.
    """
    reach = in_reach(bands)
    nearest = np.maximum(np.cumsum(reach) - 1, 0)
    job = prepare(design, None, bands.take(reach))
    blocks, values = [], []
    for start in range(0, job.rows, ROWS_AT_ONCE):
        check_cancelled()
        spectra = job.run(start, min(start + ROWS_AT_ONCE, job.rows))
        blocks.append(steps(np.take(spectra.values, nearest, axis=1).astype(float)))
        values.append(spectra.samples[names].to_numpy(dtype=float))
    X = np.concatenate(blocks)
    finite = np.isfinite(X).all(axis=1)
    return X[finite], np.concatenate(values)[finite]


def parameters(design: Design) -> dict[str, Array]:
    """Draw up to 2,000 rows from the design, and give the values of each parameter that it varies."""

    def draw() -> dict[str, Array]:
        first = design.replace(rows=min(len(design), ROWS_AT_ONCE))
        table = prepare(first, None, Bands.of([550.0])).run(0, len(first)).samples.select_dtypes("number")
        return {name: table[name].to_numpy() for name in table if table[name].nunique() > 1}

    return remembered(["parameters", design.spec], draw)


def same_unit(measured: Array, simulated_values: Array) -> bool:
    """Tell whether lab values seem to be in the simulator's unit: their mean is an ordinary value there."""
    low, high = np.percentile(simulated_values, [5, 95])
    return bool(low <= measured.mean() <= high)
