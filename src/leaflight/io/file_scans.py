"""What a reader returns, the scans of one file, and the arithmetic that readers share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError
from leaflight._utils.limits import check_limit
from leaflight._utils.records import Array
from leaflight.spectra.bands import label

_OVERLAP_NM = 100  # detectors overlap by less than this


class UnreadableError(LeaflightError):
    """A file holds no reflectance that can be read. The message follows the file's name: "is cut off"."""


@dataclass
class FileScans:
    """The scans of one file, as stored. A file with one scan and no ``ids`` is known by its path."""

    values: Array  # scans × bands
    wavelengths: Array  # nm, in the file's order
    scale: float | None = None  # the stored value of reflectance 1, where the format fixes it
    facts: dict[str, Any] = field(default_factory=dict)  # time, latitude, longitude, instrument, SCAN_FACTS
    ids: Sequence[str] | None = None
    columns: pd.DataFrame | None = None  # the user's other columns
    rows: Array | None = None  # each scan's row in the file
    widths: Array | None = None  # each band's full width at half maximum in nm
    quantity: str = ""  # what the file says that it holds, such as "reflectance" or "transmittance"
    percent: bool = False  # whether a heading says percent, which is sometimes untrue
    needs_panel: bool = False  # whether these are counts, to be divided by another file's scan of a panel
    remarks: list[str] = field(default_factory=list)  # each is said once, of all the {files} that it fits
    notes: list[str] = field(default_factory=list)

    def take_bands(self, which: Any) -> None:
        """Keep only the bands picked by a mask, a slice or their positions."""
        self.values, self.wavelengths = self.values[:, which], self.wavelengths[which]
        if self.widths is not None:
            self.widths = self.widths[which]

    def take(self, keep: Array) -> None:
        """Keep only the masked scans."""
        self.values = self.values[keep]
        if self.ids is not None:
            self.ids = list(compress(self.ids, keep))
        if self.columns is not None:
            self.columns = self.columns[keep].reset_index(drop=True)
        if self.rows is not None:
            self.rows = self.rows[keep]


def rising_axis(nm: Array) -> tuple[Array, str]:
    """Pick the stored bands that make a rising axis, and name the splices, where detectors overlapped.

    Each overlap is cut at its middle: sorting would interleave two detectors into a sawtooth.
    """
    check_limit("bands", len(nm))
    order = np.arange(len(nm))[:: 1 if nm[-1] >= nm[0] else -1]
    steps = np.diff(nm[order])
    back = np.flatnonzero(steps <= 0)
    if len(back) and len(nm) > 50 and len(back) <= 6 and steps.min() > -_OVERLAP_NM:
        cuts = np.r_[-np.inf, (nm[order[back]] + nm[order[back + 1]]) / 2, np.inf]
        runs = enumerate(np.split(order, back + 1))
        parts = [run[(nm[run] > cuts[k]) & (nm[run] <= cuts[k + 1])] for k, run in runs]
        picks = np.concatenate(parts)
        if (np.diff(nm[picks]) > 0).all():
            return picks, " ".join(label(nm[part[-1]]) for part in parts[:-1] if len(part))
    order = np.argsort(nm, kind="stable")
    if (repeats := np.flatnonzero(np.diff(nm[order]) == 0)).size:
        raise UnreadableError(
            f"has {label(nm[order[repeats[0]]])} nm more than once. Give a row or a column per scan, "
            "with each wavelength once",
            code="band-repeated",
        )
    return order, ""


def ratio(target: Array, reference: Array) -> Array:
    """Divide a target by its white reference, giving NaN where the reference is zero."""
    with np.errstate(all="ignore"):
        result = target / reference
    result[~np.isfinite(result)] = np.nan
    return result


def oxygen_dip(nm: Array, signal: Array) -> float:
    """Divide the signal in the air's oxygen band at 761 nm by that beside it: about 1 unless in sunlight."""
    first, last = np.searchsorted(nm[:2500], (745, 780)) if len(nm) else (0, 0)
    if last - first < 8:
        return np.nan
    left, dip, right = np.interp((752, 761.5, 773), nm[first:last], signal[first:last]).tolist()
    return dip / min(left, right) if left > 0 and right > 0 else np.nan


def optic(nm: Array, reference: Array, lens: bool = False) -> str:
    """Tell from a white reference whether a scan is of a ``canopy`` in the sun or a ``leaf`` under a lamp."""
    dip = oxygen_dip(nm, reference)
    if dip < 0.9 or lens:
        return "canopy"
    blue, red = reference[np.searchsorted(nm[:2500], (420, 750)).clip(max=len(nm) - 1)]
    return "leaf" if dip > 0.95 and blue < 0.3 * red else ""


def degrees(packed: float) -> float:
    """Convert degrees × 100 + minutes to decimal degrees."""
    whole, minutes = divmod(abs(packed), 100)
    return round(float(np.copysign(whole + minutes / 60, packed)), 7)
