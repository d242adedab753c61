"""Refusing a model of leaves on canopies, and the reverse."""

import numpy as np

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.model.parts import ModelParts
from leaflight.model.prediction.recognition import Recognition
from leaflight.model.sample_records import record_bins
from leaflight.spectra.cover import cover_bands, soil_and_shadow
from leaflight.spectra.data import Spectra
from leaflight.spectra.level import SUNLIT_NOISE, canopy_votes, from_image, level_name
from leaflight.spectra.noise import thinned, vapour_noise

_MOST = 0.8  # the share of the scans that must show it; in a mixed batch they are flagged one by one
# Each sign in a spectrum's shape votes from −1 for a leaf to 1 for a canopy.
_CLEAR_SUM = 0.75
_FIRM_DISSENT = 0.9
_EVIDENCE = {
    "stated": "as you say",
    "leaf-clip": "the files name a leaf clip",
    "imager": "they come from an imaging sensor",
    "vapour-noise": "their water-vapour windows are noisy, as they are in sunlight",
    "canopy-shape": "they have the shape of canopies",
    "leaf-shape": "they have the shape of single leaves, and no trace of water vapour",
}


def check_level(
    model: ModelParts, scans: Spectra, usable: Array, known: Recognition, level: str | None
) -> None:
    """Refuse ``usable`` scans that the user says, or the evidence clearly shows, are of another level."""
    if level is not None:
        check_stated_level(model, level)
        return
    # Scans that resemble the training samples suit the model, whatever its level was called.
    if not usable.any() or known.in_training.mean() > 0.5 or known.remote.mean() < 0.5:
        return
    if found := _clear_level(model, scans.take(usable)):
        _refuse_other_level(model, *found)


def check_stated_level(model: ModelParts, level: str | None) -> None:
    """Refuse spectra that the user says are of another level than the model's."""
    if level is not None and len(model.bands):
        _refuse_other_level(model, level_name(level), "stated")


def of_other_level(model: ModelParts, scans: Spectra) -> Array:
    """Mark the scans that show the other level by themselves: by a leaf clip, or by the noise of sunlight."""
    if model.level == "canopy":
        return (scans.scans["optic"] == "leaf").to_numpy()
    return vapour_noise(scans.values, scans.wavelengths) > SUNLIT_NOISE


def _refuse_other_level(model: ModelParts, level: str, evidence: str) -> None:
    """Refuse spectra of another ``level`` than the model's. ``evidence`` says how their level is known."""
    if level == model.level:
        return
    raise LeaflightError(
        f"The model was fitted to {model.level} spectra, but these are {level} spectra "
        f"({_EVIDENCE[evidence]}), which differ too much. Fit a model to {level} spectra, or estimate the "
        f"trait without one. If they are {model.level} spectra after all, give "
        f"{option('level', model.level)}.",
        code="wrong-level",
        option="level",
        choices=[model.level],
        evidence=evidence,
    )


def _clear_level(model: ModelParts, scans: Spectra) -> tuple[str, str] | None:
    """Name the level of these scans and the evidence for it, unless that leaves room for doubt."""
    values, nm = thinned(scans.values), scans.wavelengths
    if (pair := cover_bands(scans.bands)) is not None:
        values = values[~soil_and_shadow(*values[:, pair].T)[0]]
    if not len(values):  # soil and panels are of neither level, and are flagged as out of domain
        return None
    optic = scans.scans["optic"]
    if (optic == "leaf").mean() > _MOST:
        return "leaf", "leaf-clip"
    if (from_image(scans) or scans.bands.sensor) and not model.tested_on_imager(scans.bands):
        return "canopy", "imager"
    noise = vapour_noise(values, nm)
    if np.mean(noise > SUNLIT_NOISE) > _MOST:
        return "canopy", "vapour-noise"
    if (optic == "leaf").mean() > 1 - _MOST or np.mean(noise > SUNLIT_NOISE) > 1 - _MOST:
        return None  # a mixed batch, whose typical shape says nothing about the rest
    votes, trained = np.array(canopy_votes(values, nm)), _training_votes(model)
    if _agree(votes) and trained < 0:
        return "canopy", "canopy-shape"
    # Canopies seen from the air can have the shape of leaves, but never have a quiet water-vapour window.
    if _agree(-votes) and trained > 0 and np.mean(noise < SUNLIT_NOISE) > _MOST:
        return "leaf", "leaf-shape"
    return None


def _agree(votes: Array) -> bool:
    """Tell whether several signs point one way, and none firmly the other."""
    return bool(len(votes) > 1 and votes.sum() >= _CLEAR_SUM and votes.min() > -_FIRM_DISSENT)


def _training_votes(model: ModelParts) -> float:
    if model.trained_on is None:
        return 0.0
    spectra = record_bins(model.wavelengths).spread_out(thinned(model.trained_on.spectra))
    return sum(canopy_votes(spectra, model.wavelengths))
