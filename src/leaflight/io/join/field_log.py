"""Assigning numbered scans to plots by a field log: folder, first scan, last scan, plot."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight.io.join.file_names import scan_number
from leaflight.io.join.keys import comparable, loosely
from leaflight.io.roles.dates import day_columns
from leaflight.io.tables.cells import texts
from leaflight.io.tables.table import Table
from leaflight.spectra.columns import name_key, own_column
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions
from leaflight.spectra.screening import reference_scans

NOT_IN_LOG = "not in the field log"

_SHORTEST_PAUSE_S = 10
_SCAN = "(scan|file|spectrum)?(no|nr|number)?"
_ROLES = {
    "first": f"{_SCAN}(first|start|from|begin){_SCAN}",
    "last": f"{_SCAN}(last|end|to|stop){_SCAN}",
    "folder": "(folder|dir|directory)(name)?",
}


def role_columns(names: Iterable[str]) -> dict[str, str]:
    """Find which of a log's columns are its ``first``, ``last`` and ``folder``."""
    return {
        role: name
        for name in names
        for role in _ROLES
        if re.fullmatch(_ROLES[role], name_key(name).strip("#"))
    }


def folders_of(spectra: Spectra) -> Array:
    """Name the place where each scan's numbering starts afresh: its folder, or its table."""
    return texts(spectra.samples.get("folder", spectra.scans["file"]))


def apply_log(spectra: Spectra, log: Table, options: ReadOptions) -> tuple[Spectra, list[str]]:
    """Give each scan the other columns of the row whose range holds its number, and list those columns."""
    roles, ids = role_columns(log.frame), spectra.samples.index
    added = [name for name in log.frame if name not in roles.values()]
    if "first" not in roles or "last" not in roles or not added:
        raise LeaflightError(
            f"{log.source} has {listing(log.frame)}. A field log needs folder, first, last and plot.",
            code="log-columns-missing",
            option="log",
        )
    rows = _log_rows(spectra, log, roles, options)
    if (rows < 0).all():
        folders = listing(pd.unique(folders_of(spectra)), 3)
        raise LeaflightError(
            f"No row of {log.source} fits the scans {listing(ids, 3)}, in {folders}.",
            code="log-fits-nothing",
            option="log",
        )
    stray = (rows < 0) & (reference_scans(spectra) == "")
    if stray.any():
        notice(
            f"Left out {stray.sum()} scans {NOT_IN_LOG}: {listing(ids[stray], 20)}.",
            options.notes,
            code="scans-not-logged",
        )
    report_pauses(spectra, [np.flatnonzero(rows == row) for row in np.unique(rows[rows >= 0])], options.notes)
    samples = spectra.samples.copy()
    for name, column in log.frame[added].reindex(rows).set_axis(ids).items():
        own = own_column(name, spectra.samples)
        samples[own or name] = column.where(rows >= 0, samples[own]) if own else column
    scans = spectra.scans.assign(excluded=spectra.scans["excluded"].mask(stray, NOT_IN_LOG))
    return spectra.replace(samples=samples, scans=scans), added


def _log_rows(spectra: Spectra, log: Table, roles: dict[str, str], options: ReadOptions) -> Array:
    """Find each scan's row of the log, or -1."""
    ids = spectra.samples.index
    numbers, first, last = (
        np.array([scan_number(name) for name in texts(names)])
        for names in (ids, log.frame[roles["first"]], log.frame[roles["last"]])
    )
    ours, theirs = _places(spectra, log, roles.get("folder"), options)
    in_folder = pd.Series(ours).groupby(ours).indices
    rows, short = np.full(len(spectra), -1), []
    for row in np.flatnonzero(np.isfinite(first) | np.isfinite(last)).tolist():
        if not first[row] <= last[row]:
            raise LeaflightError(
                f"{log.place(row)} needs a first and a last scan number, in that order.",
                code="log-range-wrong",
                option="log",
            )
        scans = in_folder.get(theirs[row], np.arange(0))
        scans = scans[(numbers[scans] >= first[row]) & (numbers[scans] <= last[row])]
        taken = scans[rows[scans] >= 0]
        if len(taken):
            other = log.rows[rows[taken[0]]]
            raise LeaflightError(
                f"{log.place(row)} and row {other} both claim {ids[taken[0]]}.",
                code="log-rows-overlap",
                option="log",
            )
        if len(set(numbers[scans])) < len(scans):
            raise LeaflightError(
                f"{log.place(row)} fits several scans with the same number: {listing(ids[scans], 4)}. Give "
                "each series a folder of its own, and name it in the log.",
                option="log",
            )
        rows[scans] = row
        if theirs[row] in in_folder and len(scans) <= last[row] - first[row]:
            short.append(log.rows[row])
    if short:
        notice(
            f"Some scans are missing for these rows of {log.source}: {listing(short, 20)}.",
            options.notes,
            code="scans-missing",
        )
    return rows


def _places(spectra: Spectra, log: Table, column: str | None, options: ReadOptions) -> tuple[Array, Array]:
    """Spell the folder of each scan and of each row of the log alike. The log may give a date instead."""
    folders, dates = loosely(folders_of(spectra)), own_column("date", spectra.samples)
    column = column or next(iter(day_columns(log.frame)), None)
    if column is None:
        if len(set(folders)) > 1:
            raise LeaflightError(
                f"The scans are in several folders, so {log.source} needs a column 'folder'.",
                code="log-folder-missing",
                option="log",
            )
        return folders, np.full(len(log.frame), folders[0], dtype=object)
    theirs = log.frame[column].ffill()  # people write a folder once, beside its first plot
    written = np.array([name.strip("/") for name in loosely(texts(theirs))], dtype=object)
    logged = {folder: _same_folder(folder, set(written)) for folder in set(folders)}
    choices = [(np.array([logged[folder] for folder in folders], dtype=object), written)]
    if dates and not all(logged.values()):
        choices.append(comparable(texts(spectra.samples[dates]), theirs, log.source, options.date_order))
    return max(choices, key=lambda sides: np.isin(*sides).sum())


def _same_folder(folder: str, names: set[str]) -> str:
    """Find the one name that is this folder's, with or without the folders above it."""
    if folder in names:
        return folder
    alike = [name for name in names if name.endswith(f"/{folder}") or folder.endswith(f"/{name}")]
    return alike[0] if len(alike) == 1 else ""


def long_pauses(spectra: Spectra, blocks: list[Array]) -> list[str]:
    """Describe the blocks of scans in which one wait is far longer than usual, as when changing plots."""
    times, ids = spectra.samples.get("time"), spectra.samples.index
    if times is None or times.dtype.kind != "M" or all(len(block) < 2 for block in blocks):
        return []
    seconds = (times - times.min()).dt.total_seconds().to_numpy()
    waits = [np.nan_to_num(np.abs(np.diff(seconds[block]))) for block in blocks]
    limit = max(4 * np.median(np.concatenate(waits)), _SHORTEST_PAUSE_S)
    return [
        f"{ids[block[0]]} to {ids[block[-1]].rpartition('/')[2]} ({wait.max():.0f} s)"
        for block, wait in zip(blocks, waits, strict=True)
        if wait.max(initial=0) > limit
    ]


def report_pauses(spectra: Spectra, blocks: list[Array], notes: list[str]) -> None:
    """Point out the samples whose scans may belong to two plots."""
    pauses = long_pauses(spectra, blocks)
    if pauses:
        text = f"Check {len(pauses)} samples whose scans span a long pause: {listing(pauses, 6)}."
        notice(text, notes, code="long-pause", weight="changes the answer")
