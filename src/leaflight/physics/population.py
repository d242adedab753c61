"""Populations of plants: our own, with skewed and correlated contents, and the crops of ESA's SNAP."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from leaflight._utils.records import Array
from leaflight.physics.design_rules import truncated_normal
from leaflight.physics.draws import Draws
from leaflight.physics.inputs import Values

Ranges = Mapping[str, tuple[float, float]]

_SENESCENT = 0.35  # the share of canopies that have begun to yellow and dry
_EMERGING = 0.15  # the share that are still far short of their leaf area


class _Law(NamedTuple):
    """A truncated normal distribution, whose range narrows in a straight line as the leaf area rises."""

    mode: float
    spread: float
    sparse: tuple[float, float]
    dense: tuple[float, float]


# The training population of SNAP's LAI network (Weiss and Baret 2016, S2ToolBox Level 2 products, version
# 1.1), in the figures that the R package prosail (Féret and de Boissieu) gives for that document.
_SNAP_DENSEST = 15
_SNAP_LAI = (2, 3, (0, _SNAP_DENSEST))
_SNAP_LAWS = {
    "lidf_a": _Law(60, 30, (30, 80), (55, 65)),
    "hotspot": _Law(0.2, 0.5, (0.1, 0.5), (0.1, 0.5)),
    "N": _Law(1.5, 0.3, (1.2, 1.8), (1.3, 1.8)),
    "cab": _Law(45, 30, (20, 90), (45, 90)),
    "cm": _Law(0.005, 0.005, (0.003, 0.011), (0.005, 0.011)),
    "cbrown": _Law(0, 0.3, (0, 2), (0, 0.2)),
}
_SNAP_WATER_SHARE = _Law(0.75, 0.08, (0.6, 0.85), (0.7, 0.8))  # of the fresh weight


class _Plants:
    """Sets parameters in turn, so that a later one can follow an earlier one that the user has bounded."""

    def __init__(self, draws: Draws, known: Ranges) -> None:
        self.draws, self.known = draws, known
        self.values: Values = {}

    def normal(self, topic: str = "crop") -> Array:
        return self.draws.normal(topic).clip(-3.2, 3.2)

    def lognormal(self, median: float | Array, spread: float, topic: str = "crop") -> Array:
        return median * np.exp(spread * self.normal(topic))

    def normal_within(
        self, mean: float, spread: float, ends: tuple[float, float], topic: str = "crop"
    ) -> Array:
        return truncated_normal("", mean, spread, ends)(self.draws.uniform(topic))

    def set(self, name: str, values: Array) -> Array:
        """Keep the draws that lie in the known range, and spread the others evenly over it."""
        if name in self.known:
            low, high = self.known[name]
            values = np.where(
                (values >= low) & (values <= high), values, self.draws.uniform("crop", low, high)
            )
        self.values[name] = values
        return values


def draw_plants(
    level: str, count: int, random: np.random.Generator | Draws, known: Ranges | None = None
) -> Values:
    """Draw the parameters of ``count`` plausible leaves or canopies, for PROSPECT-PRO and 4SAIL.

    Here ``cm`` is all the dry matter, ``prot`` included. ``known`` gives the lowest and highest value of any
    parameter.
    """
    plants = _Plants(Draws.of(count, random), known or {})
    thickness = plants.normal()  # thick leaves have more of everything
    if level == "leaf":
        _draw_any_leaves(plants, thickness)
    else:
        _draw_crop_leaves(plants, thickness)
        _draw_structure(plants)
        _draw_soil_and_light(plants)
    _follow_chlorophyll(plants, thickness)
    return plants.values


def draw_snap_crops(count: int, random: np.random.Generator | Draws, known: Ranges | None = None) -> Values:
    """Draw green canopies as SNAP's algorithm document does, with the same names as ``draw_plants``.

    The denser a canopy is, the greener its leaves and the nearer their angle to 60°. All light is direct.
    The soil, the angles, the carotenoids and the protein are those of our own population.
    """
    plants = _Plants(Draws.of(count, random), known or {})
    density = plants.set("lai", plants.normal_within(*_SNAP_LAI, "growth")) / _SNAP_DENSEST

    def draw(law: _Law) -> Array:
        place = np.interp(plants.normal_within(law.mode, law.spread, law.sparse), law.sparse, (0, 1))
        low, high = (np.interp(density, (0, 1), ends) for ends in zip(law.sparse, law.dense, strict=True))
        return low + place * (high - low)

    for name, law in _SNAP_LAWS.items():
        plants.set(name, draw(law))
    water_share = draw(_SNAP_WATER_SHARE)
    plants.set("cw", plants.values["cm"] * water_share / (1 - water_share))
    plants.set("ant", np.zeros(count))
    _draw_soil_and_light(plants)
    plants.set("skyl", np.zeros(count))
    _follow_chlorophyll(plants, np.zeros(count))
    return plants.values


def _follow_chlorophyll(plants: _Plants, thickness: Array) -> None:
    """Draw the carotenoids and the protein."""
    cab, cm = plants.values["cab"], plants.values["cm"]
    plants.set("car", plants.lognormal(1.5 + 0.17 * cab, 0.2))
    protein = plants.lognormal((2e-4 + 1.2e-5 * cab) * np.exp(0.15 * thickness), 0.25)
    plants.set("prot", np.minimum(protein, 0.4 * cm))


def _draw_any_leaves(plants: _Plants, thickness: Array) -> None:
    """Draw leaves of any plant, at any age."""
    plants.set("cm", 0.0055 * np.exp(0.55 * thickness))
    plants.set("cw", plants.lognormal(0.012 * np.exp(0.25 * thickness), 0.38))
    plants.set("cab", np.minimum(plants.normal_within(38, 21, (0.5, 120)) * np.exp(0.15 * thickness), 140))
    plants.set("N", 1 + plants.lognormal(0.5 * np.exp(0.3 * thickness), 0.5))
    plants.set("ant", plants.lognormal(1.0, 1.1))
    plants.set("cbrown", np.minimum(plants.lognormal(0.03, 1.3), 2))


def _draw_crop_leaves(plants: _Plants, thickness: Array) -> None:
    """Draw the mean leaves of crops and meadows. Their water includes that of stems and ears."""
    senescence = np.maximum(1 - plants.draws.uniform("growth") / _SENESCENT, 0)
    plants.set("cm", 0.0043 * np.exp(0.33 * thickness))
    plants.set("cw", plants.lognormal(0.018 * np.exp(0.15 * thickness), 0.55) * (1 - 0.85 * senescence))
    plants.set("cab", plants.normal_within(48, 16, (5, 95)) * (1 - 0.95 * senescence))
    plants.set("N", 1 + plants.lognormal(0.55 * np.exp(0.15 * thickness), 0.35))
    plants.set("ant", plants.lognormal(0.6, 1.1))
    plants.set("cbrown", np.minimum(plants.lognormal(0.03, 1.3), 2) + senescence * plants.lognormal(0.8, 0.4))


def _draw_structure(plants: _Plants) -> None:
    """Draw the leaves' area, angle and size."""
    grown = np.minimum(plants.draws.uniform("growth") / _EMERGING, 1) ** 2
    plants.set("lai", grown * plants.normal_within(2.8, 2.2, (0, 8), "growth"))
    plants.set("lidf_a", plants.normal_within(56, 9, (15, 85)))
    plants.set("hotspot", plants.lognormal(0.1, 0.7))


def _draw_soil_and_light(plants: _Plants) -> None:
    """Draw the soil and the light, for a view from near the vertical."""
    draws = plants.draws
    plants.set("psoil", draws.uniform("soil"))
    plants.set("rsoil", np.minimum(plants.lognormal(0.85, 0.4, "soil"), 1.9))
    plants.set("sza", draws.uniform("instrument", 15, 65))
    plants.set("vza", 8 * np.abs(plants.normal("instrument")))
    plants.set("raa", draws.uniform("instrument", 0, 180))
    plants.set("skyl", draws.uniform("instrument", 0.05, 0.4))
