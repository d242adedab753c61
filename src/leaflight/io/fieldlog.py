"""Assigning numbered scans to plots: by a field log, or by counting."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from leaflight.errors import LeaflightError, listing
from leaflight.io.block import Options
from leaflight.io.cells import texts
from leaflight.io.dates import is_date_name
from leaflight.io.keys import key_column, loosely, scan_number
from leaflight.io.matching import as_days
from leaflight.io.naming import own_column
from leaflight.io.tables import Table
from leaflight.notices import notice
from leaflight.plain import Array
from leaflight.spectra.columns import name_key
from leaflight.spectra.data import Spectra
from leaflight.spectra.screening import reference_scans

NOT_IN_LOG = "not in the field log"

_SCAN = "(scan|file|spectrum)?(no|nr|number)?"
_ROLES = {
    "first": f"{_SCAN}(first|start|from|begin){_SCAN}",
    "last": f"{_SCAN}(last|end|to|stop){_SCAN}",
    "folder": "(folder|dir|directory)(name)?",
}
_SHORTEST_PAUSE_S = 10


def role_columns(names: Sequence[str]) -> dict[str, str]:
    """Which of a log's columns are its ``first``, ``last`` and ``folder``."""
    return {
        role: name
        for role, pattern in _ROLES.items()
        for name in names
        if re.fullmatch(pattern, name_key(name))
    }


def _folders(spectra: Spectra) -> Array:
    return texts(spectra.samples.get("folder", spectra.scans["file"]))


def _same(ours: Array, theirs: pd.Series, source: str, options: Options) -> tuple[Array, Array]:
    """Both sides in a spelling in which equal days or names compare equal."""
    return as_days(ours, theirs, source, options.date_order) or (loosely(ours), loosely(texts(theirs)))


def _places(spectra: Spectra, log: Table, roles: dict[str, str], options: Options) -> tuple[Array, Array]:
    """The folder of each scan and of each row of the log; a spreadsheet may have made a date of its name."""
    folders = _folders(spectra)
    dates = own_column(spectra, "date")
    column = roles.get("folder") or next(filter(is_date_name, log.frame), None)
    if column is None:
        if len(set(folders)) > 1:
            raise LeaflightError(
                f"The scans are in several folders, so {log.source} needs a column 'folder'."
            )
        return folders, np.full(len(log.frame), folders[0], dtype=object)
    theirs = log.frame[column].ffill()
    written = np.array([name.strip("/") for name in loosely(texts(theirs))], dtype=object)
    tails = {
        folder: [
            name
            for name in set(written)
            if f"/{name}".endswith(f"/{folder}") or f"/{folder}".endswith(f"/{name}")
        ]
        for folder in set(loosely(folders))
    }
    choices = [
        (np.array([max(tails[folder], key=len, default="") for folder in loosely(folders)], object), written)
    ]
    if dates and not all(tails.values()):
        choices.append(_same(texts(spectra.samples[dates]), theirs.rename("date"), log.source, options))
    return max(choices, key=lambda sides: np.isin(*sides).sum())


def apply_log(spectra: Spectra, log: Table, options: Options) -> tuple[Spectra, list[str]]:
    """Give each scan the other columns of the row whose range holds its number; and those columns' names."""
    roles = role_columns(list(log.frame))
    added = [name for name in log.frame if name not in roles.values()]
    if "first" not in roles or "last" not in roles or not added:
        raise LeaflightError(
            f"{log.source} has the columns {listing(log.frame)}. A field log needs folder, first, last and plot."
        )
    first, last = (
        np.array([scan_number(text) for text in texts(log.frame[roles[end]])]) for end in ("first", "last")
    )
    numbers = np.array([scan_number(name) for name in spectra.samples.index])
    ours, theirs = _places(spectra, log, roles, options)
    ids, rows, short = spectra.samples.index, np.full(len(spectra), -1), []
    in_folder = pd.Series(ours).groupby(ours).indices
    for row in np.flatnonzero(np.isfinite(first) | np.isfinite(last)):
        if not first[row] <= last[row]:
            raise LeaflightError(f"{log.place(row)} needs a first and a last scan number, in that order.")
        scans = in_folder.get(theirs[row], np.arange(0))
        scans = scans[(numbers[scans] >= first[row]) & (numbers[scans] <= last[row])]
        if len(taken := scans[rows[scans] >= 0]):
            raise LeaflightError(
                f"{log.place(row)} and row {log.rows[rows[taken[0]]]} both claim {ids[taken[0]]}."
            )
        if len(twice := scans[pd.Series(numbers[scans]).duplicated(keep=False).to_numpy()]):
            raise LeaflightError(
                f"{log.place(row)} cannot tell apart {listing(ids[twice], 4)}, whose numbers repeat. Give each "
                "series a folder of its own, and name it in the log."
            )
        rows[scans] = row
        short += [log.rows[row]] * int(len(scans) <= last[row] - first[row] and theirs[row] in in_folder)
    if (rows < 0).all():
        raise LeaflightError(
            f"No row of {log.source} fits a scan. The scans are {listing(ids, 3)}, in {listing(pd.unique(_folders(spectra)), 3)}."
        )
    if short:
        notice(f"Some scans are missing for these rows of {log.source}: {listing(short, 20)}.", options.notes)
    stray = (rows < 0) & (reference_scans(spectra) == "")
    if stray.any():
        notice(
            f"Left out {stray.sum()} scans that are {NOT_IN_LOG}: {listing(ids[stray], 20)}.", options.notes
        )
    _report_pauses(
        spectra, [np.flatnonzero(rows == row) for row in np.unique(rows[rows >= 0])], options.notes
    )
    columns = log.frame[added].reindex(rows).set_axis(ids)
    samples = spectra.samples.assign(**{own_column(spectra, name) or name: columns[name] for name in added})
    scans_table = spectra.scans.assign(excluded=spectra.scans["excluded"].mask(stray, NOT_IN_LOG))
    return spectra.replace(samples=samples, scans=scans_table), added


def count_scans(
    spectra: Spectra, size: int, lab: Table | None, on: Sequence[str], options: Options
) -> Spectra:
    """Give each run of ``size`` scans, panels aside, the next of its day's lab rows."""
    if size < 1:
        raise LeaflightError(f"--scans-per-sample must be 1 or more, not {size}.")
    counted = [name for name in on if not own_column(spectra, name) and not is_date_name(name)]
    if not counted:
        raise LeaflightError(
            f"The scans already have {listing(on)}, so there is nothing to count. Leave out --scans-per-sample."
        )
    folders, usable = _folders(spectra), reference_scans(spectra) == ""
    sides = [_known(spectra, name, lab, options) for name in on if name not in counted] if lab else []
    labels = {name: np.full(len(spectra), "", dtype=object) for name in counted}
    all_blocks: list[Array] = []
    used: set[int] = set()
    for folder in pd.unique(folders[usable]):
        scans = np.flatnonzero((folders == folder) & usable)
        blocks = np.split(scans, range(size, len(scans), size))
        rows = np.arange(len(scans) // size if lab is None else len(lab.frame))
        for ours, theirs in sides:
            rows = rows[theirs[rows] == ours[scans[0]]]
        if not len(rows) and sides:
            continue  # a day without lab values
        if len(scans) != size * len(rows) or (lab and used & set(rows)):
            raise LeaflightError(_misfit(spectra, folder, blocks, size, len(rows) if lab else None))
        used |= set(rows)
        for name in counted:
            names = (rows + 1).astype(str) if lab is None else texts(lab.column(name))[rows]
            labels[name][scans] = np.repeat(names, size)
        all_blocks += blocks
    order = "numbered from 1" if lab is None else f"in the order of the rows of {lab.source}"
    notice(f"Counted off {size} scans for each of {len(all_blocks)} samples, {order}.", options.notes)
    _report_pauses(spectra, all_blocks, options.notes)
    columns = {name: key_column(values).array for name, values in labels.items()}
    return spectra.replace(samples=spectra.samples.assign(**columns))


def counting_key(spectra: Spectra, lab: Table | None) -> list[str]:
    """The key where the user names none: the lab's first column or a number, and the day."""
    if lab is None:
        return ["folder", "sample"] if len(set(_folders(spectra))) > 1 else ["sample"]
    dates = [name for name in lab.frame if is_date_name(name)][:1] if len(set(_folders(spectra))) > 1 else []
    return [next(name for name in lab.frame if name not in dates), *dates]


def _known(spectra: Spectra, name: str, lab: Table, options: Options) -> tuple[Array, Array]:
    own = own_column(spectra, name) or own_column(spectra, "date")
    if own is None:
        raise LeaflightError(f"The scans have no '{name}'. Name their folders like 2025-05-14.")
    return _same(texts(spectra.samples[own]), lab.column(name), lab.source, options)


def _misfit(spectra: Spectra, folder: str, blocks: list[Array], size: int, rows: int | None) -> str:
    count = sum(map(len, blocks))
    needed = (
        f"which is no multiple of {size}"
        if rows is None
        else f"but {rows} lab rows × {size} are {rows * size}"
    )
    if rows is not None and count == rows * size:
        needed = "for lab rows that another folder has taken (add the date to --on)"
    pauses = _pauses(spectra, blocks)
    hint = (
        f" The first block that spans a pause is {pauses[0]}: look for a retake just before it."
        if pauses
        else ""
    )
    return (
        f"Cannot count off {size} scans per sample: {folder} has {count} scans besides white panels, {needed}. One "
        f"retake or lost scan would shift every later label.{hint} Move the extra scans out, or give a field log (--log)."
    )


def _pauses(spectra: Spectra, blocks: list[Array]) -> list[str]:
    """The blocks in which one wait is far longer than usual, as when walking to the next plot."""
    times = spectra.samples.get("time")
    if times is None or times.dtype.kind != "M":
        return []
    seconds = (times - times.min()).dt.total_seconds().to_numpy()
    waits = [np.nan_to_num(np.abs(np.diff(seconds[block]))) for block in blocks]
    if not any(map(len, waits)):
        return []
    limit = max(4 * np.median(np.concatenate(waits)), _SHORTEST_PAUSE_S)
    ids = spectra.samples.index
    return [
        f"{ids[block[0]]} to {ids[block[-1]].rpartition('/')[2]} ({wait.max():.0f} s)"
        for block, wait in zip(blocks, waits, strict=True)
        if wait.max(initial=0) > limit
    ]


def _report_pauses(spectra: Spectra, blocks: list[Array], notes: list[str]) -> None:
    if pauses := _pauses(spectra, blocks):
        notice(f"Check {len(pauses)} samples whose scans span a long pause: {listing(pauses, 6)}.", notes)
