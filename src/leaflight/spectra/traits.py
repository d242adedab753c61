"""The one table of the traits that the simulator knows. It imports nothing heavy, so help can list them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from leaflight._utils.errors import unknown

if TYPE_CHECKING:
    from leaflight._utils.records import Array

PROTEIN_PER_NITROGEN = 4.43


class Trait(NamedTuple):
    """A trait's unit and meaning, and where it can be seen.

    ``level`` is ``leaf`` for a trait that a single leaf has, and ``canopy`` for one that only a canopy has.
    ``seen_at`` is the range of nm in which ``estimate`` needs a band, or None if it never reports it.
    ``usual`` is the range in which the median of lab values in this unit lies, and in no other common unit.
    """

    unit: str
    meaning: str
    level: str
    seen_at: tuple[int, int] | None = None
    usual: tuple[float, float] | None = None


TRAITS = {
    "cab": Trait("µg/cm²", "leaf chlorophyll", "leaf", (510, 745), usual=(20, 80)),
    "car": Trait("µg/cm²", "leaf carotenoids", "leaf", (400, 540)),
    "ant": Trait("µg/cm²", "leaf anthocyanins", "leaf"),
    "cw": Trait("cm", "leaf water", "leaf", (935, 2500)),
    "cm": Trait("g/cm²", "leaf dry matter", "leaf", (1500, 2500)),
    "prot": Trait("g/cm²", "leaf protein", "leaf"),
    "lai": Trait("m²/m²", "leaf area index", "canopy", (400, 2500), usual=(0.1, 10)),
    "ala": Trait("degrees", "mean leaf angle", "canopy", usual=(10, 85)),
    "ccc": Trait("g/m²", "canopy chlorophyll", "canopy", (510, 745)),
    "cnc": Trait("g/m²", "canopy nitrogen, from protein", "canopy", (1500, 2500)),
    "n_g_m2": Trait("g/m²", "leaf nitrogen, from protein", "leaf", (1500, 2500)),
}


def trait_name(spelling: str) -> str:
    """Return a trait's name in ``TRAITS``, whatever its letter case, or refuse it with the nearest name."""
    name = spelling.strip().casefold()
    if name not in TRAITS:
        raise unknown("trait", spelling, TRAITS, option="trait")
    return name


def traits_at(level: str) -> list[str]:
    """List the traits that ``estimate`` reports at this level."""
    return [name for name, trait in TRAITS.items() if trait.seen_at and trait.level in ("leaf", level)]


def in_view(name: str, wavelengths: Array) -> bool:
    """Tell whether any band lies where this trait absorbs. Otherwise only other traits could hint at it."""
    seen_at = TRAITS[name].seen_at
    return seen_at is not None and bool(((wavelengths >= seen_at[0]) & (wavelengths <= seen_at[1])).any())


def trait_values(parameters: Mapping[str, Any], level: str) -> dict[str, Array]:
    """Compute each trait of this level from the simulator's parameters."""
    import numpy as np

    values = {name: np.asarray(parameters[name]) for name in ("cab", "car", "ant", "cw", "cm", "prot")}
    if "cbc" in parameters:  # PROSPECT-PRO splits the dry matter in two
        values["cm"] = values["cm"] + values["prot"] + np.asarray(parameters["cbc"])
    values["n_g_m2"] = 1e4 * values["prot"] / PROTEIN_PER_NITROGEN
    if level == "canopy":
        values["lai"] = np.asarray(parameters["lai"])
        values["ala"] = np.asarray(parameters["ala" if "ala" in parameters else "lidf_a"])
        values["ccc"] = values["lai"] * values["cab"] / 100
        values["cnc"] = values["lai"] * values["n_g_m2"]
    return values
