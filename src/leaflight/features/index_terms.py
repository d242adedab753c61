"""Which bands a formula's terms are read from: ``R550``, ``D720``, ``NIR`` or a sensor's ``B8A``."""

import re
from typing import NamedTuple

import numpy as np

from leaflight._utils.errors import LeaflightError
from leaflight.spectra.bands import Bands, label, spacing
from leaflight.spectra.resampling import SAME_NM
from leaflight.spectra.sensors import band_key

BRIDGE_NM = 15.0  # the widest step that is interpolated over, and the furthest that a broad band stands in
NEAR_NM = (1.0, 5.0)  # failing that, a band stands in within half its spacing, held to this range
MULTISPECTRAL = 25  # up to so many bands, any band in a colour's range stands for that colour

# The colours of indices that were defined for broad bands: the nm that we read, and the range.
COLOURS = {
    "BLUE": (480, 450, 510),
    "GREEN": (550, 530, 580),
    "RED": (670, 630, 690),
    "EDGE": (720, 700, 745),
    "NIR": (800, 760, 900),
}
_TERM = re.compile(r"([RD])_?(\d{3,5}(?:_\d+)?)")


class BandSum(NamedTuple):
    """A term as a weighted sum of bands. There are none where the data lack ``nm``."""

    nm: float
    positions: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()


class TermLookup:
    """Looks up terms in one set of bands, and remembers where one band stood in for another wavelength."""

    def __init__(self, bands: Bands) -> None:
        self.bands = bands
        self.stand_ins: dict[str, str] = {}
        self._found: dict[str, BandSum] = {}
        self._reach = np.clip(spacing(bands.centres) / 2, *NEAR_NM) + SAME_NM
        if bands.widths is not None:
            self._reach = np.maximum(self._reach, bands.widths / 2)

    def __getitem__(self, term: str) -> BandSum:
        if term not in self._found:
            self._found[term] = found = self._find(term)
            centres = self.bands.centres[list(found.positions)]
            if len(centres) == 1 and abs(centres[0] - found.nm) > 0.5:
                self.stand_ins[term] = f"{label(centres[0])} nm"
        return self._found[term]

    def _find(self, term: str) -> BandSum:
        keys = [band_key(name) for name in self.bands.names or ()]
        if term.upper() in COLOURS:
            return self._colour(*COLOURS[term.upper()])
        if match := _TERM.fullmatch(term.upper()):
            nm = float(match[2].replace("_", "."))
            return self._slope(nm) if match[1] == "D" else self._between(nm) or self._nearest(nm)
        if band_key(term) in keys:
            position = keys.index(band_key(term))
            return BandSum(self.bands.centres[position], (position,), (1.0,))
        raise LeaflightError(
            f"'{term}' in a formula means nothing here. Use R550 for reflectance, D720 for its slope, "
            f"{', '.join(COLOURS)}, an index's name, or a band's name such as B4, if the spectra are a "
            "named sensor's.",
            code="bad-formula",
        )

    def _between(self, nm: float) -> BandSum | None:
        centres = self.bands.centres
        above = int(centres.searchsorted(nm - SAME_NM))
        if above < len(centres) and centres[above] <= nm + SAME_NM:
            return BandSum(nm, (above,), (1.0,))
        if not 0 < above < len(centres) or (step := centres[above] - centres[above - 1]) > BRIDGE_NM:
            return None
        share = float((centres[above] - nm) / step)
        return BandSum(nm, (above - 1, above), (share, 1 - share))

    def _nearest(self, nm: float, allowed: np.ndarray | None = None) -> BandSum:
        distance = np.abs(self.bands.centres - nm)
        allowed = distance <= np.minimum(self._reach, BRIDGE_NM) if allowed is None else allowed
        position = int(np.where(allowed, distance, np.inf).argmin())
        return BandSum(nm, (position,), (1.0,)) if allowed.any() else BandSum(nm)

    def _colour(self, nm: float, low: float, high: float) -> BandSum:
        centres = self.bands.centres
        found = self._between(nm) or self._nearest(nm, np.abs(centres - nm) <= self._reach)
        if found.positions or len(centres) > MULTISPECTRAL:
            return found
        return self._nearest(nm, (centres >= low) & (centres <= high))

    def _slope(self, nm: float) -> BandSum:
        """Take the least-squares slope over seven points 1 nm apart."""
        total: dict[int, float] = {}
        for offset in (-3, -2, -1, 1, 2, 3):
            if (found := self._between(nm + offset)) is None:
                return BandSum(nm)
            for position, weight in zip(found.positions, found.weights, strict=True):
                total[position] = total.get(position, 0) + weight * offset / 28
        return BandSum(nm, tuple(total), tuple(total.values()))
