"""From many files to one table of scans: a bad file among good ones is skipped, and scales and axes agree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.events import Weight
from leaflight._utils.limits import check_limit
from leaflight._utils.notices import Caution, notice, progress
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled, option
from leaflight.io.common_axis import from_wavenumbers, on_one_axis, stated_bands
from leaflight.io.file_scans import FileScans, UnreadableError, rising_axis
from leaflight.io.files import File
from leaflight.io.formats import read_file, table
from leaflight.io.metadata import describe_scans
from leaflight.io.panels import NO_PANEL, divide_by_panels
from leaflight.io.quantities import to_reflectance
from leaflight.io.scale import SCALE_NAMES, blank_codes, judge_scales, refuse_signal
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions

_FEW_FILES = 5  # among so few, a file that the user named is too important to skip

Skipped = list[tuple[File, LeaflightError]]
# By the bytes of stored wavelengths: those bytes, the rising axis, the bands that make it, and its splices.
Axes = dict[bytes, tuple[bytes, Array, Any, str]]


@dataclass
class _ReadFile:
    file: File
    scans: FileScans
    axis: bytes  # the stored wavelengths, which most files share


def gather(files: Sequence[File], frames: Sequence[pd.DataFrame], options: ReadOptions) -> Spectra:
    """Read files and DataFrames into a row per scan, as fractions."""
    if isinstance(options.wavelengths, str) and options.wavelengths.casefold() == "none":
        return _without_bands(files, frames, options)
    reads, skipped = _read_all(files, frames, options)
    if not reads and all(file.named and error.code == "no-bands" for file, error in skipped):
        return _without_bands(files, frames, options)
    reads = _with_panels(reads, skipped, options.notes)
    _stop_if_needed(reads, skipped, len(files) + len(frames))
    reads = _without_exports(_without_stubs(reads, skipped), skipped)
    _report(reads, skipped, options.notes)
    check_limit("scans", sum(len(read.scans.values) for read in reads))
    values, nm, unscaled = _combine(reads, options)
    check_cancelled()
    samples, scans = describe_scans([(read.file, read.scans) for read in reads], options)
    spectra = Spectra(values, stated_bands(nm, [read.scans for read in reads], options), samples, scans)
    if not unscaled.any():
        return spectra
    notice(
        f"Set aside {listing(samples.index[unscaled], 4)}: on another scale than the other scans, and unlike "
        f"reflectance on any. If that is wrong, give {option('scale')} and read them apart.",
        options.notes,
        code="scans-set-aside",
        weight="changes the answer",
    )
    return spectra.take(~unscaled)


def _without_bands(files: Sequence[File], frames: Sequence[pd.DataFrame], options: ReadOptions) -> Spectra:
    """Read tables of plots that have no spectra. A job that needs bands refuses them later."""
    reads = [
        _ReadFile(file, table.read_without_bands(file.path if frame is None else frame, options), b"")
        for file, frame in _sources(files, frames)
    ]
    _report(reads, [], options.notes)
    count = sum(len(read.scans.values) for read in reads)
    check_limit("scans", count)
    samples, scans = describe_scans([(read.file, read.scans) for read in reads], options)
    return Spectra(np.empty((count, 0)), [], samples, scans)


def _sources(files: Sequence[File], frames: Sequence[pd.DataFrame]) -> list[tuple[File, Any]]:
    tables = [(File("", f"DataFrame {number + 1}", "", True), frame) for number, frame in enumerate(frames)]
    return [*((file, None) for file in files), *tables]


def _read_all(
    files: Sequence[File], frames: Sequence[pd.DataFrame], options: ReadOptions
) -> tuple[list[_ReadFile], Skipped]:
    reads = []
    skipped: Skipped = []
    axes: Axes = {}
    for file, frame in progress(_sources(files, frames), "Reading"):
        try:
            scans = read_file(file.path, options) if frame is None else table.read(frame, options)
            axis = _give_rising_axis(scans, axes, options)
            _check_values(scans, file, options)
            reads.append(_ReadFile(file, scans, axis))
        except LeaflightError as error:
            skipped.append((file, error.with_traceback(None)))
        except OSError as error:
            skipped.append((file, UnreadableError(f"cannot be opened ({error.strerror})")))
    return reads, skipped


def _give_rising_axis(scans: FileScans, axes: Axes, options: ReadOptions) -> bytes:
    """Order the bands. The order is worked out once for all files with the same wavelengths."""
    key = scans.wavelengths.tobytes()
    if key not in axes:
        nm = from_wavenumbers(scans.wavelengths, options)
        picks, splices = rising_axis(nm)
        in_order = np.array_equal(picks, np.arange(len(nm)))
        axes[key] = key, nm[picks], slice(None) if in_order else picks, splices
    key, nm, picks, splices = axes[key]
    scans.take_bands(picks)
    scans.wavelengths = nm
    scans.facts.setdefault("splices", splices)
    return key


def _check_values(scans: FileScans, file: File, options: ReadOptions) -> None:
    """Blank the codes for missing values, and refuse what is not reflectance."""
    blanked = blank_codes(scans.values)
    if blanked == scans.values.size:
        raise UnreadableError("has no values")
    if blanked:
        scans.remarks.append("Codes for a missing value, such as -9999, were left blank in {files}.")
    to_reflectance(scans, file.id.rpartition("/")[2], options)
    if scans.scale is None and not (options.scale or options.quantity == "reflectance"):
        values = scans.values
        if len(values) > 1:  # scans on a higher scale are compared with these later
            scales = judge_scales(values, scans.wavelengths)
            lowest = scales == np.nanmin(scales)
            values = values if lowest.all() else values[lowest]
        refuse_signal(values, scans.wavelengths)


def _with_panels(reads: list[_ReadFile], skipped: Skipped, notes: list[str]) -> list[_ReadFile]:
    """Turn counts into reflectance where a panel was scanned, and leave out the panels and other counts."""
    counts = [read for read in reads if read.scans.needs_panel]
    is_panel = divide_by_panels([read.file.id for read in counts], [read.scans for read in counts])
    panels = []
    for read, panel in zip(counts, is_panel, strict=True):
        if panel:
            panels.append(read.file.id)
        elif read.scans.needs_panel:
            skipped.append((read.file, UnreadableError(NO_PANEL, code="not-reflectance", holds="counts")))
    if panels:
        notice(f"Took {listing(panels, 4)} to be of the white panel.", notes, code="panel-scans")
    return [read for read in reads if not read.scans.needs_panel]


def _reason(error: LeaflightError) -> str:
    """Word an error to follow a file's name."""
    text = str(error).rstrip(".")
    return text if isinstance(error, UnreadableError) else f"cannot be used. {text}"


def _stop_if_needed(reads: list[_ReadFile], skipped: Skipped, count: int) -> None:
    """Raise if one of a few named files cannot be read, or if none can."""
    named = [(file, error) for file, error in skipped if file.named and count <= _FEW_FILES]
    if reads and not named:
        return
    file, error = (named or skipped)[0]
    if not named and count > 1:
        message = f"None of the {count} files could be read. The first, {file.id}, {_reason(error)}."
    elif isinstance(error, UnreadableError):
        message = f"{file.path or file.id} {_reason(error)}."
    else:
        message = str(error)
    fields = error.fields | {"file": file.path}
    raise LeaflightError(message, code=error.code, option=error.option, choices=error.choices, **fields)


def _without_stubs(reads: list[_ReadFile], skipped: Skipped) -> list[_ReadFile]:
    """Skip a text file that is cut at the end of a line. That shows only in that many neighbours go on."""
    by_axis = defaultdict(list)
    for read in reads:
        if read.scans.ids is None:
            by_axis[read.axis].append(read)
    common = [axis for axis, sharing in by_axis.items() if len(sharing) >= 3]
    stubs = set()
    for axis, (first, *others) in by_axis.items():
        if not others and any(other.startswith(axis[:-8]) and len(other) > len(axis) for other in common):
            skipped.append((first.file, UnreadableError(f"is cut off at {first.scans.wavelengths[-1]:g} nm")))
            stubs.add(axis)
    return [read for read in reads if read.axis not in stubs or read.scans.ids is not None]


def _without_exports(reads: list[_ReadFile], skipped: Skipped) -> list[_ReadFile]:
    """Skip a table that was made from the files beside it, which would count every scan twice."""
    names = {read.file.id.rpartition("/")[2] for read in reads if read.scans.ids is None}
    kept = []
    for read in reads:
        ids = read.scans.ids
        if ids and not read.file.named and all(id.rpartition("/")[2] in names for id in ids):
            skipped.append((read.file, UnreadableError("is a table of the other files")))
        else:
            kept.append(read)
    return kept


def _report(reads: list[_ReadFile], skipped: Skipped, notes: list[str]) -> None:
    reasons, remarks = defaultdict(list), defaultdict(list)
    for file, error in skipped:
        reasons[_reason(error), error.option].append(file.id)
    for (reason, helping), names in reasons.items():
        text = f"Skipped {listing(names)}: {'it' if len(names) == 1 else 'each'} {reason}."
        notice(text, notes, code="files-skipped", option=helping, files=names, weight="changes the answer")
    for read in reads:
        for remark in read.scans.remarks:
            remarks[remark].append(read.file.id)
    for remark, names in remarks.items():
        weight: Weight = "changes the answer" if isinstance(remark, Caution) else "record"
        notice(remark.format(files=listing(names, 4)), notes, code="files-remark", weight=weight)
    for note in [note for read in reads for note in read.scans.notes][:20]:
        notice(note, notes, code="table-tidied", weight="record")


def _combine(reads: list[_ReadFile], options: ReadOptions) -> tuple[Array, Array, Array]:
    """Return all values as fractions, their common wavelengths, and a mask of scans that fit no scale.

    Single scans on one axis are scaled together, so that a dark one follows its neighbours.
    """
    batches = defaultdict(list)
    for place, read in enumerate(reads):
        own_batch = None if read.scans.ids is None else place
        batches[read.axis, read.scans.scale, read.scans.percent, own_batch].append(place)
    starts = np.cumsum([0, *(len(read.scans.values) for read in reads)])
    parts, rows, unscaled = [], [], np.zeros(starts[-1], dtype=bool)
    judged: dict[float, list[str]] = defaultdict(list)
    for places in batches.values():
        check_cancelled()
        batch = [reads[place] for place in places]
        rows.append(np.arange(*starts[places[0] : places[0] + 2]) if len(batch) == 1 else starts[places])
        values, unscaled[rows[-1]] = _as_fractions(batch, options, judged)
        parts.append((values, batch[0].scans.wavelengths, batch[0].file.id))
    _report_scales(judged, options.notes)
    aligned, nm = on_one_axis(parts, options.notes)
    if len(aligned) == 1:
        return np.ascontiguousarray(aligned[0]), nm, unscaled
    result = np.empty((starts[-1], len(nm)))
    for values, where in zip(aligned, rows, strict=True):
        result[where] = values
    return result, nm, unscaled


def _as_fractions(
    batch: list[_ReadFile], options: ReadOptions, judged: dict[float, list[str]]
) -> tuple[Array, Array]:
    """Scale a batch, mask its scans that fit no scale, and list in ``judged`` what was read on which."""
    first = batch[0].scans
    values = first.values if len(batch) == 1 else np.concatenate([read.scans.values for read in batch])
    if given := first.scale or options.scale:
        scales = np.full(len(values), given)
    else:
        scales = judge_scales(values, first.wavelengths, first.percent)
        names = np.array(first.ids or [read.file.id for read in batch], dtype=object)
        found = np.unique(scales[np.isfinite(scales)])
        for scale in found:
            whole_file = first.ids and len(found) == 1
            judged[scale] += [batch[0].file.id] if whole_file else names[scales == scale].tolist()
    if (scales != 1).any():
        values /= scales[:, None]
        # Division leaves 0.08560000000000001, which would double the size of a CSV file.
        np.round(values, 13, out=values)
    return values, np.isnan(scales)


def _report_scales(judged: dict[float, list[str]], notes: list[str]) -> None:
    if set(judged) - {1}:
        found = "; ".join(f"{listing(judged[k], 3)} as {SCALE_NAMES[int(k)]}" for k in sorted(judged))
        mixed = "The scales are mixed. " if len(judged) > 1 else ""
        text = f"{mixed}Going by the values, read {found}. {option('scale')} overrides that."
        notice(text, notes, code="scale-judged", option="scale")
