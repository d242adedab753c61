"""An estimator for given bands, ready to apply to samples or to blocks of pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from leaflight._utils.cache import fingerprint
from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight._utils.version import __version__
from leaflight.learners.inversion.lookup import LookupInversion
from leaflight.learners.inversion.training import Ranges, trained_inversion
from leaflight.ops.inversion import ANGLE_FEATURES, STEEPEST, Inversion, angle_features
from leaflight.physics.crops import crop_ranges
from leaflight.physics.parameters import ANGLES, PARAMETERS, names_at, parameter_name
from leaflight.spectra.bands import Bands, describe
from leaflight.spectra.columns import name_key
from leaflight.spectra.data import Spectra
from leaflight.spectra.level import level_name
from leaflight.spectra.noise import WATER_VAPOUR, within
from leaflight.spectra.traits import TRAITS, traits_at

METHODS = ("default", "lut")
LEAST_BATCH = 8  # fewer spectra than this stand alone
_USED_NM = (400, 2400)  # the simulator starts here, and beyond it most instruments give only noise
_LEAST_BANDS = 3

Angles = Mapping[str, Array | float]


@dataclass(frozen=True)
class Estimator:
    """Called on rows of reflectance at the bands that it was made for, it gives ``columns`` in float32.

    It uses only ``bands``, which are at ``positions``. A row that lacks one of them gives NaN, out of domain.
    Each row's answer depends on that row alone, and on the ``batch`` summary that the estimator holds.
    """

    level: str
    bands: Bands
    positions: Array
    inversion: Inversion | LookupInversion
    identity: str  # a digest of the settings, since a batch's summary fits only the networks that made it
    angles: dict[str, float] = field(default_factory=dict)  # known for all rows; NaN if they were simulated
    batch: Array | None = None

    @property
    def traits(self) -> tuple[str, ...]:
        return self.inversion.traits

    @property
    def units(self) -> dict[str, str]:
        return {name: TRAITS[name].unit for name in self.traits}

    @property
    def extras(self) -> list[str]:
        """The columns that only a look-up table gives."""
        if isinstance(self.inversion, Inversion):
            return []
        return [*(f"{name}_sd" for name in self.traits), "residual"]

    @property
    def columns(self) -> list[str]:
        triples = [name + suffix for name in self.traits for suffix in ("", "_low", "_high")]
        return [*triples, "in_domain", *self.extras]

    @property
    def takes_conditions(self) -> bool:
        """Whether it uses each row's angles and a batch's summary, as the default does for canopies."""
        return isinstance(self.inversion, Inversion) and self.inversion.survey is not None

    def __call__(self, X: Array, angles: Angles | None = None) -> Array:
        X, whole = self._at_own_bands(X)
        if len(X) and whole.all():
            return self._invert(X, angles or {})
        out = np.full((len(X), len(self.columns)), np.nan, np.float32)
        out[:, 3 * len(self.traits)] = 0
        if whole.any():
            out[whole] = self._invert(X[whole], angles_of(whole, angles or {}))
        return out

    def for_batch(self, X: Array, angles: Angles | None = None) -> "Estimator":
        """Return a copy that holds what these spectra share. Those that are out of domain have no say."""
        inversion = self.inversion
        if not isinstance(inversion, Inversion) or inversion.survey is None:
            return self
        X, usable = self._at_own_bands(X)
        binned = inversion.binned(X[usable])
        inside = inversion.domain.holds(binned)
        if inside.sum() < LEAST_BATCH:
            return replace(self, batch=None)
        usable[usable] = inside
        features, _ = self._angle_features(angles_of(usable, angles or {}))
        summary = inversion.survey(inversion.whitening(binned[inside]), features)
        return replace(self, batch=summary if summary.any() else None)

    def for_image(self, pixels: Spectra, angles: Angles | None = None) -> "Estimator":
        """Return a copy that holds what an image's pixels share. They may have more bands than are used."""
        kept = np.isin(pixels.wavelengths, self.bands.centres)
        at_bands = pixels.take_bands(kept) if kept.sum() == len(self.bands) else pixels.resample(self.bands)
        return self.for_batch(at_bands.values, angles)

    def stored_batch(self) -> dict[str, Any]:
        """Return the batch's summary as plain data, which ``with_stored_batch`` takes."""
        return {"estimator": self.identity, "summary": None if self.batch is None else self.batch.tolist()}

    def with_stored_batch(self, stored: Mapping[str, Any]) -> "Estimator":
        """Return a copy that holds the summary of an earlier batch."""
        summary = stored.get("summary")
        fits = stored.get("estimator") == self.identity
        if fits and summary is not None:
            fits = np.shape(summary) == (self._summary_length(),) and all(type(x) is float for x in summary)
        if not fits:
            raise LeaflightError(
                "That batch was estimated with other bands, ranges, crop or seed, or by another release. "
                f"Use the same ones, or leave out {option('batch')}.",
                code="batch-differs",
                option="batch",
            )
        return replace(self, batch=None if summary is None else np.array(summary, np.float32))

    def only(self, name: str) -> "Estimator":
        """Return a copy of a default estimator that computes one trait, or say why it cannot."""
        self.need_trait(name)
        assert isinstance(self.inversion, Inversion)
        return replace(self, inversion=self.inversion.only((name,)))

    def need_trait(self, name: str) -> None:
        """Refuse a trait that these bands cannot see, and name what they offer instead."""
        if name not in self.traits:
            advice = f"They show {listing(self.traits)}."
            if stand_in := self.nitrogen_stand_in(name):
                meaning = TRAITS[stand_in].meaning
                advice = f"Give {option('trait', stand_in)}: {meaning} follows nitrogen closely. {advice}"
            raise LeaflightError(
                f"Bands at {describe(self.bands.centres)} cannot see {name} ({TRAITS[name].meaning}). "
                + advice,
                code="trait-unseen",
                option="trait",
                choices=self.traits,
            )

    def nitrogen_stand_in(self, name: str) -> str | None:
        """Name the chlorophyll trait that these bands offer in place of a nitrogen trait, if there is one."""
        stand_in = "ccc" if self.level == "canopy" else "cab"
        return stand_in if name in ("cnc", "n_g_m2") and stand_in in self.traits else None

    def _at_own_bands(self, X: Array) -> tuple[Array, Array]:
        """Return the columns that are used, and which rows have a value in all of them."""
        if X.shape[1] != len(self.positions):
            X = np.take(X, self.positions, axis=1)
        with np.errstate(invalid="ignore", over="ignore"):
            return X, np.isfinite(X @ np.ones(X.shape[1], X.dtype))

    def _invert(self, X: Array, angles: Angles) -> Array:
        if not isinstance(self.inversion, Inversion):
            return self.inversion(X)
        if not self.takes_conditions:
            return self.inversion(X, None)
        features, too_steep = self._angle_features(angles)
        summary = np.zeros(self._summary_length(), np.float32) if self.batch is None else self.batch
        out = self.inversion(X, np.hstack([features, np.tile(summary, (len(features), 1))]))
        if too_steep.any():
            out[:, -1] *= ~too_steep
        return out

    def _angle_features(self, angles: Angles) -> tuple[Array, Array]:
        """Return the network's inputs, in one row or a row per sample, and where an angle had to be cut."""
        given = {**angles, **self.angles}
        sza, vza, raa = np.broadcast_arrays(*(np.atleast_1d(given.get(name, np.nan)) for name in ANGLES))
        features = angle_features(np.minimum(sza, STEEPEST["sza"]), np.minimum(vza, STEEPEST["vza"]), raa)
        return features, (sza > STEEPEST["sza"]) | (vza > STEEPEST["vza"])

    def _summary_length(self) -> int:
        assert isinstance(self.inversion, Inversion)
        inputs = len(self.inversion.network.layers[0].weights)
        return inputs - len(self.inversion.whitening.offset) - ANGLE_FEATURES


def estimable_trait(spelling: str, level: str) -> str:
    """Find a trait that estimates can give at this level, by its name or its meaning, or refuse it."""
    key = name_key(spelling)
    if key in ("nitrogen", "n"):
        return "cnc" if level == "canopy" else "n_g_m2"
    for name in traits_at(level):
        meaning = TRAITS[name].meaning.partition(",")[0]
        if key in map(name_key, (name, meaning, meaning.removeprefix("leaf "))):
            return name
    raise unknown(f"{level} trait", spelling, traits_at(level), option="trait")


def angles_of(rows: Array, angles: Angles) -> dict[str, Array]:
    """Pick the angles of the rows in a mask."""
    return {name: np.broadcast_to(values, len(rows))[rows] for name, values in angles.items()}


def estimator(
    bands: Bands,
    level: str,
    method: str = "default",
    known: Mapping[str, Any] | None = None,
    seed: int = 0,
    *,
    crop: str | None = None,
    cost: str | None = None,
    k: int | None = None,
    design: Any = None,
) -> Estimator:
    """Make the estimator for these bands. The other arguments are those of ``estimate``."""
    level, nm = level_name(level), bands.centres
    if method not in METHODS:
        raise unknown("method of estimating", method, METHODS, option="method")
    ranges = _known_ranges(known or {}, level)
    typical = crop_ranges(crop, level) if crop else {}
    used = within(nm, (_USED_NM,)) & ~within(nm, WATER_VAPOUR if level == "canopy" else ())
    if used.sum() < _LEAST_BANDS:
        raise LeaflightError(
            f"An estimate needs at least {_LEAST_BANDS} usable bands in 400–2400 nm, but these spectra have "
            f"{used.sum()}: they cover {describe(nm)}.",
            code="too-few-bands",
        )
    bands = bands.take(used)
    lookup: dict[str, Any] = {
        name: value for name, value in (("cost", cost), ("k", k), ("design", design)) if value is not None
    }
    inversion: Inversion | LookupInversion
    angles: dict[str, float] = {}
    if method == "lut":
        inversion = LookupInversion(bands, level, ranges, typical, seed, **lookup)
    elif lookup:
        raise LeaflightError(
            f"Only the method lut takes {listing(lookup)}. Add {option('method', 'lut')}.",
            code="conflicting-options",
            option="method",
        )
    else:
        ranges, angles = _split_off_angles(ranges)
        inversion = trained_inversion(bands, level, ranges, typical, seed)
    if not inversion.traits:
        raise LeaflightError(f"Bands at {describe(bands.centres)} show none of the traits of a {level}.")
    identity = fingerprint([__version__, bands.centres.round(1), level, method, ranges, typical, seed])
    return Estimator(level, bands, np.flatnonzero(used), inversion, identity, angles)


def _split_off_angles(ranges: Ranges) -> tuple[Ranges, dict[str, float]]:
    """Separate the angles that a network takes as inputs. A range or a steep angle is simulated."""
    given = {name: ranges[name] for name in ANGLES if name in ranges}
    if any(low < high or high > STEEPEST.get(name, np.inf) for name, (low, high) in given.items()):
        return ranges, dict.fromkeys(given, np.nan)
    others = {name: ends for name, ends in ranges.items() if name not in given}
    return others, {name: low for name, (low, _) in given.items()}


def _known_ranges(known: Mapping[str, Any], level: str) -> Ranges:
    """Read the lowest and highest value of each parameter from a number, a pair or text such as ``0:4``."""
    offered = [name for name in names_at(level) if name in PARAMETERS and name not in ("cbc", "lidf_b")]
    ranges = {}
    for spelling, given in known.items():
        name = parameter_name(spelling)
        if name is None or name not in offered:
            raise unknown(f"{level} parameter", spelling, offered, option="known")
        entry = PARAMETERS[name]
        try:
            ends = np.array(given.split(":") if isinstance(given, str) else given, dtype=float, ndmin=1)
        except (TypeError, ValueError):
            ends = np.empty(0)
        if ends.shape not in ((1,), (2,)) or not entry.low <= ends[0] <= ends[-1] <= entry.high:
            valid = f"from {entry.low:g} to {entry.high:g} {entry.unit}".strip()
            raise LeaflightError(
                f"{spelling} is {given!r}, but must be a number or a rising pair, {valid}.",
                code="bad-option",
                option="known",
            )
        ranges[name] = float(ends[0]), float(ends[-1])
    return dict(sorted(ranges.items()))
