"""The adjusted leaf angle: the mean angle under which the simulator best mimics the measured canopies."""

import numpy as np

from leaflight._utils.cache import cached
from leaflight._utils.errors import NotApplicableError
from leaflight._utils.words import in_words
from leaflight.core.data import Columns, Data
from leaflight.learners.networks.pretraining import parameters, same_unit, simulable, simulated
from leaflight.learners.trees import RandomForest
from leaflight.ops.basic import Chain, Op, Select
from leaflight.ops.networks import Binned
from leaflight.physics.design import Design
from leaflight.spectra.traits import TRAITS

STEP = 5  # degrees; rounding lets folds share a pretraining
FOREST_ROWS = 6000
FOREST_COLUMNS = 50
FOREST_TREES = 50


def adjusted_angle(data: Data, design: Design, trait: str | None) -> tuple[float, list[str]]:
    """Estimate the training samples' mean angle in degrees, and list which of ``lai`` and ``cab`` helped.

    A forest learns the angle from the design's spectra and those labels. ``trait`` is what the target is.
    """
    if design.level != "canopy":
        raise NotApplicableError(
            "adjust_angle is for canopies, but the level is leaf. Leave it out.", code="canopy-needed"
        )
    design, known = _with_varied_angles(design), {str(trait): data.y} | data.known
    labels = _labels(data, design, trait)
    bands, steps, seen = simulable(data)
    seen = seen[seen < data.columns.n_bands] if data.columns.bands else seen
    kept = min(len(seen), FOREST_COLUMNS)
    front = Chain((Select(seen), Binned(np.arange(kept) * len(seen) // kept)))
    draw = design.replace(rows=min(len(design), FOREST_ROWS))

    def grow() -> Op:
        X, values = simulated(draw, bands, Chain((steps, front)), ["ala", *labels])
        inputs = np.hstack([X, values[:, 1:]])
        columns = Columns(tuple(map(str, range(inputs.shape[1]))))
        return RandomForest(FOREST_TREES, min_samples_leaf=3).learn(Data(inputs, values[:, 0], columns)).op

    forest = cached("leaf-angle", [draw.spec, labels, bands, steps, front], grow)
    angles = forest(np.column_stack([front(data.X), *(known[name] for name in labels)]))
    return float(STEP * round(angles.mean() / STEP)), labels


def adjustment_in_words(data: Data, design: Design, trait: str | None) -> str:
    """Say how the angle is estimated, and from what."""
    varied = _with_varied_angles(design)
    inputs = in_words(["the spectrum", *(TRAITS[name].meaning for name in _labels(data, varied, trait))])
    source = "these simulations" if varied is design else "the simulations of the design wheat-transformer"
    return (
        f"The simulations' leaf angles were replaced by one adjusted mean angle. A random forest of "
        f"{FOREST_TREES} trees (Breiman 2001) learned the angle from {inputs}, in "
        f"{min(len(varied), FOREST_ROWS):,} of {source}. Its mean prediction for the training samples, "
        f"rounded to {STEP}°, was the adjusted angle."
    )


def _with_varied_angles(design: Design) -> Design:
    return design if "ala" in parameters(design) else Design.of("wheat-transformer")


def _labels(data: Data, design: Design, trait: str | None) -> list[str]:
    """List which of ``lai`` and ``cab`` all samples have, in the simulator's unit."""
    typical, known = parameters(design), {str(trait): data.y} | data.known
    return [
        name
        for name in ("lai", "cab")
        if name in known
        and name in typical
        and np.isfinite(known[name]).all()
        and same_unit(known[name], typical[name])
    ]


def with_angle(design: Design, angle: float) -> Design:
    """Give the design one mean leaf angle, under the kind of distribution that it had."""
    if design.spec.get("parameters", {}).get("lidf", "campbell") == "campbell":
        return design.replace({"lidf_a": angle})
    a = float(np.clip((45 - angle) * np.pi**2 / 360, -1, 1))
    return design.replace({"lidf": "verhoef", "lidf_a": a, "lidf_b": 0})
