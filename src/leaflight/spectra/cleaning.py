"""The cleaning that ``fit`` decides on and ``predict`` repeats. It never looks at lab values."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array, Plain
from leaflight._utils.run import option
from leaflight.spectra import screening
from leaflight.spectra.bands import Bands, describe
from leaflight.spectra.data import Spectra, covered_bands, need_bands, need_spectra
from leaflight.spectra.level import from_image, judge_level, level_name
from leaflight.spectra.noise import (
    USUAL_JOINS,
    WATER_VAPOUR,
    Ranges,
    joins_in_reach,
    noisy_ends,
    repair_jumps,
    within,
)
from leaflight.spectra.replicates import average_replicates
from leaflight.spectra.resampling import matcher

DropBands = str | Sequence[tuple[float, float]] | None

_LACKS = "lacks "
_NOT_IN_ALL = "not every scan has them"
_SCANS_AT_ONCE = 200  # so that a large table is copied once at most


class Cleaning(Plain):
    """The bands to deliver, the ranges not to be trusted, and how far a replicate may stray.

    ``noisy`` has those of the ``dropped`` ranges that were found to be noisy.
    """

    level: str
    bands: Bands
    dropped: Ranges = ()
    replicate_limit: float = screening.LEAST_REPLICATE_LIMIT
    noisy: Ranges = ()

    def apply(self, spectra: Spectra) -> Spectra:
        """Clean and average the scans. A sample with no usable scan stays, marked as ``excluded``."""
        return average_replicates(self.per_scan(spectra))

    def per_scan(self, spectra: Spectra) -> Spectra:
        """Clean each scan. Note in ``scans`` why it is ``excluded`` and its ``replicate_distance``."""
        notes = list(spectra.notes)
        if not len(self.bands):  # a model of a table's columns has nothing to clean
            return spectra.replace(values=spectra.values[:, :0], wavelengths=self.bands, notes=notes)
        reasons = _reasons(need_bands(spectra))
        values, had_jump = self._repaired(spectra, reasons == "", notes)
        lacking = ~np.isfinite(values.sum(axis=1))
        if lacking.all():  # then the matcher refuses, and names the bands that are lacking
            matcher(spectra.bands.take(np.isfinite(spectra.values[0])), self.bands)
        for row in np.flatnonzero(lacking & (reasons == "")):
            reasons[row] = f"{_LACKS}{describe(self.bands.centres, ~np.isfinite(values[row]))}"
        screening.refuse_mixed_optics(spectra, reasons == "")
        cleaned = spectra.replace(values=values, wavelengths=self.bands)
        distances = screening.replicate_distances(cleaned, reasons == "")
        if np.isfinite(distances).any():
            outlying = screening.outlying_replicates(spectra.scans["sample"], distances, self.replicate_limit)
            reasons[outlying & ~_forced(spectra)] = screening.OUTLIER
        for reason in pd.unique(reasons[reasons != ""])[:8]:
            ids = spectra.samples.index[reasons == reason]
            notice(
                f"Set aside {len(ids)} of {len(spectra)} scans ({reason}): {listing(ids, 4)}.",
                notes,
                code="scans-set-aside",
                weight="record" if reason in (screening.PANEL, screening.NO_LAB_VALUE) else "worth knowing",
            )
        kept = spectra.scans["sample"][reasons == ""]
        if kept.nunique() < len(kept):
            notice(
                f"Averaged {len(kept)} scans into {kept.nunique()} samples.",
                notes,
                code="scans-averaged",
                weight="record",
            )
        scans = spectra.scans.assign(excluded=reasons, replicate_distance=distances, jump_repaired=had_jump)
        return cleaned.replace(scans=scans, notes=notes)

    def onto_bands(self, source: Bands) -> Callable[..., Array]:
        """Make the function that takes values from the ``source`` bands to ``bands``, and repairs jumps."""
        trusted = ~within(source.centres, self.dropped)
        # A broad band must not average over the noise that was dropped.
        narrowed = self.bands.widths is not None and trusted.any() and not trusted.all()
        match = matcher(source.take(trusted) if narrowed else source, self.bands)
        joins = joins_in_reach(source.centres, USUAL_JOINS, self.dropped)

        def convert(values: Array, repair: bool = True) -> Array:
            values = repair_jumps(values, source.centres, joins)[0] if repair else values
            return match(values[:, trusted] if narrowed else values)

        return convert

    def _repaired(self, spectra: Spectra, usable: Array, notes: list[str]) -> tuple[Array, Array]:
        """Give the scans at ``bands``, with jumps between detectors repaired, and mask those that had one."""
        convert, changed = self.onto_bands(spectra.bands), np.zeros(len(spectra), dtype=bool)
        values = convert(spectra.values, repair=False)
        for stated, rows in spectra.scans.groupby("splices").indices.items():
            joins = tuple(float(nm) for nm in stated.split()) or USUAL_JOINS
            reached = joins_in_reach(spectra.wavelengths, joins, self.dropped)
            for block in np.array_split(rows, len(rows) // _SCANS_AT_ONCE + 1) if reached else ():
                is_run = block[-1] - block[0] + 1 == len(block)  # which a slice takes without a copy
                scans = spectra.values[slice(block[0], block[-1] + 1) if is_run else block]
                repaired, jumped = repair_jumps(scans, spectra.wavelengths, reached)
                if jumped.any():
                    values[block[jumped]], changed[block] = convert(repaired[jumped], repair=False), jumped
        if count := int((changed & usable).sum()):
            notice(
                f"Repaired a jump between detectors in {count} of {len(spectra)} scans.",
                notes,
                code="jumps-repaired",
                weight="record",
            )
        return values, changed


def plan_cleaning(
    spectra: Spectra,
    level: str | None = None,
    drop_bands: DropBands = None,
    resample: Any = None,
    notes: list[str] | None = None,
) -> Cleaning:
    """Decide how to clean these spectra and any like them. The decisions are added to ``notes``."""
    # What only cleaning finds takes no part in planning it, so assignments that come back change nothing.
    reasons = _reasons(need_bands(spectra))
    reasons[[reason.startswith((screening.OUTLIER, _LACKS)) for reason in reasons]] = ""
    if (reasons != "").all():
        raise LeaflightError(f"None of the {len(spectra)} scans can be used: {listing(pd.unique(reasons))}.")
    usable = spectra.take(reasons == "") if (reasons != "").any() else spectra
    level = level_name(level) if level else _level(usable, notes)
    nm = usable.wavelengths
    stated = parse_ranges(drop_bands)
    usual = WATER_VAPOUR if level == "canopy" else ()
    dropped = usual if stated is None else stated
    ends = () if stated == () else noisy_ends(usable.values, nm)
    keep = np.ones(len(nm), dtype=bool)
    for lost, why in (
        (within(nm, dropped), "water vapour leaves no sunlight there" if stated is None else "as asked"),
        (within(nm, ends), "the ends are noisy"),
        (~_measured(usable.values), _NOT_IN_ALL),
    ):
        if (lost & keep).any():
            notice(
                f"Dropped {describe(nm, lost & keep)}: {why}.",
                notes,
                code="bands-dropped",
                weight="worth knowing" if why == _NOT_IN_ALL else "record",
                option="drop_bands",
            )
        keep &= ~lost
    if not keep.any():
        raise LeaflightError(
            f"Cleaning left none of the bands at {describe(nm)}. Check {option('drop_bands')}.",
            code="no-bands-left",
            option="drop_bands",
        )
    bands = usable.bands.take(keep)
    if resample is not None:
        wanted = Bands.of(resample)
        bands = covered_bands(bands, wanted, notes)
        notice(
            f"Resampled to {len(bands)} {wanted.sensor or 'other'} bands.",
            notes,
            code="resampled",
            weight="record",
        )
    distances = screening.replicate_distances(usable, np.ones(len(usable), dtype=bool))
    return Cleaning(level, bands, (*dropped, *ends), screening.replicate_limit(distances), ends)


def clean(
    spectra: Spectra,
    level: str | None = None,
    drop_bands: DropBands = None,
    resample: Any = None,
    keep_all: bool = False,
) -> Spectra:
    """Clean spectra as ``fit`` does first, without looking at any lab value.

    White panels, dark scans and outlying replicates are set aside, jumps between detectors are repaired,
    noisy bands are dropped, and each sample's scans are averaged.

    Parameters
    ----------
    spectra : Spectra
        A row per scan.
    level : {"leaf", "canopy"}, optional
        What was scanned. By default the spectra decide. Canopies lose the water-vapour windows.
    drop_bands : str or list of pairs, optional
        Ranges in nm to drop in place of those windows, such as ``"1340-1460,1780-1980"``, or ``"none"``.
    resample : str, Bands or array, optional
        A sensor's name, or the bands in nm to resample to.
    keep_all : bool
        Whether a sample with no usable scan keeps its row, with the reason in ``scans["excluded"]``.

    Returns
    -------
    Spectra
        A row per sample, with its number of scans in the column ``n_scans``.

    Examples
    --------
    >>> import leaflight as ll
    >>> leaves = ll.simulate({"cab": [20, 40]}, level="leaf")
    >>> float(ll.clean(leaves, "leaf", drop_bands="1001-2500").wavelengths[-1])
    1000.0
    """
    notes = list(need_spectra(spectra).notes)
    cleaned = plan_cleaning(spectra, level, drop_bands, resample, notes).apply(spectra.replace(notes=notes))
    return cleaned if keep_all else cleaned.take(cleaned.usable)


def parse_ranges(ranges: DropBands) -> Ranges | None:
    """Read ranges in nm from ``"350-400,2400-2500"``, ``"none"`` or pairs."""
    if not isinstance(ranges, str):
        return None if ranges is None else tuple((float(min(pair)), float(max(pair))) for pair in ranges)
    if ranges.strip().casefold() == "none":
        return ()
    number = r"\s*(\d+(?:\.\d+)?)\s*(?:nm)?\s*"
    found = [
        re.fullmatch(f"{number}(?:[-–—－~～:]{number})?", part) for part in re.split("[,;，、；]", ranges)
    ]
    if not all(found):
        raise LeaflightError(
            f"Cannot read the ranges '{ranges}'. Write them in nm, as in 1340-1460,1780-1980.",
            option="drop_bands",
        )
    return parse_ranges([(float(match[1]), float(match[2] or match[1])) for match in found if match])


def _forced(spectra: Spectra) -> Array:
    """Mask the scans that the user has asked to keep."""
    return spectra.scans.get("keep", pd.Series(False, spectra.scans.index)).to_numpy(dtype=bool)


def _reasons(spectra: Spectra) -> Array:
    """Say why each scan cannot be used, with an empty text where it can."""
    given = spectra.scans["excluded"].to_numpy(dtype=object)
    reference = screening.reference_scans(spectra)
    return np.where((reference == "") | _forced(spectra), given, reference)


def _level(spectra: Spectra, notes: list[str] | None) -> str:
    level, why = judge_level(spectra.values, spectra.bands)
    if (spectra.scans["optic"] == "leaf").mean() > 0.5:
        level, why = "leaf", "the files name a leaf clip"
    elif from_image(spectra):
        level, why = "canopy", "they are plots in an image"
    text = f"Treating these as {level} spectra, because {why}. {option('level')} overrides that."
    notice(text, notes, code="level-guessed", option="level", weight="record")
    return level


def _measured(values: Array) -> Array:
    """Mask the bands that every scan has, except that a few short scans do not cost the rest their range."""
    present = np.isfinite(values)
    nearly = present.mean(axis=0) >= 0.9
    losses = (~present[:, nearly]).sum(axis=1)
    short = losses > 0.1 * nearly.sum()
    return np.asarray((present[~short] if short.mean() <= 0.1 else present).all(axis=0))
