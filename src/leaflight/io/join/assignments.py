"""Which scan went to which sample, as a table that the user can correct and hand back."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight.io.join.key_values import Key
from leaflight.io.join.keys import loose, loosely, plain_key
from leaflight.io.join.labels import labels_of
from leaflight.io.metadata import CHECKSUM
from leaflight.io.roles.merging import design_columns
from leaflight.io.tables.cells import texts
from leaflight.io.tables.column_types import numbers_in
from leaflight.io.tables.table import Table
from leaflight.spectra.columns import own_column
from leaflight.spectra.data import Spectra, marked
from leaflight.spectra.replicates import SEPARATOR, join_labels
from leaflight.spectra.screening import NO_LAB_VALUE

_KEPT = dict.fromkeys(("true", "yes", "y", "1", "wahr", "vrai", "verdadero"), True)
_KEPT |= dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "falso"), False)


def assignments_table(spectra: Spectra) -> pd.DataFrame:
    """Tabulate each scan's ``id`` (the index), ``file``, ``time``, ``sample``, ``kept`` and ``reason``.

    Scans from a table without ids also have a ``checksum``.
    """
    scans = spectra.scans.set_axis(spectra.samples.index)
    table = scans[["file"]].assign(
        time=spectra.samples.get("time", pd.NaT),
        sample=scans["sample"],
        kept=scans["excluded"] == "",
        reason=scans["excluded"],
    )
    return table.assign(**{CHECKSUM: scans[CHECKSUM]}) if CHECKSUM in scans else table


def shareable_assignments(spectra: Spectra) -> pd.DataFrame:
    """Tabulate the scans for a report that may be passed on: paths start with the folder that they share."""
    assignments = assignments_table(spectra)
    absolute = [file for file in assignments["file"].unique() if os.path.isabs(file)]
    short: dict[str, str] = {}
    for anchor in {Path(file).anchor for file in absolute}:
        files = [file for file in absolute if Path(file).anchor == anchor]
        shared = os.path.commonpath([os.path.dirname(file) for file in files])
        short |= {file: os.path.relpath(file, os.path.dirname(shared)) for file in files}
    return assignments.assign(file=[short.get(file, file) for file in assignments["file"]])


def assigned_rows(spectra: Spectra, table: Table) -> Array:
    """Find each scan's row, or -1.

    A row names a scan by the end of its file's path, and within a table by its id too. So it finds the same
    scan whatever other folders are read. Scans of a table that share an id are taken in order.
    """
    if not own_column("id", table.frame) and not own_column("file", table.frame):
        table.column("file")  # refuses, and lists the columns that there are
    ids, files, times = (_cells(table, name) for name in ("id", "file", "time"))
    scans = _Scans(spectra)
    rows_of: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for row, (id, file, time) in enumerate(zip(ids, files, times, strict=True)):
        rows_of[scans.called(id, file, time)].append(row)
    lost = next((row for row in rows_of.get((), []) if scans.go_by_number_in(files[row])), None)
    if lost is not None:
        raise _renumbered(table, lost)
    found = np.full(len(spectra), -1)
    for places, rows in rows_of.items():
        if places and len(places) != len(rows):
            paths = listing(pd.unique(spectra.scans["file"].to_numpy(object)[list(places)]), 3)
            raise LeaflightError(
                f"{table.place(rows[0])}: {ids[rows[0]] or files[rows[0]]} has {len(rows)} rows for "
                f"{len(places)} scans ({paths}). Give each scan one row, with its folder under 'file'.",
                code="assignments-unclear",
                option="assignments",
            )
        found[list(places)] = rows[: len(places)]
    _check_checksums(spectra, table, found)
    return found


def _check_checksums(spectra: Spectra, table: Table, rows: Array) -> None:
    """Refuse a row whose number now belongs to another scan than the one for which it was written."""
    own = own_column(CHECKSUM, table.frame)
    if own is None or CHECKSUM not in spectra.scans:
        return
    written = np.where(rows >= 0, numbers_in(table.frame[own])[0][rows], np.nan)
    # A spreadsheet may have rounded either number. A blank one differs from none.
    differs = np.abs(spectra.scans[CHECKSUM].to_numpy() - written) > 1e-5 * np.abs(written)
    if differs.any():
        raise _renumbered(table, rows[differs].min())


def _renumbered(table: Table, row: int) -> LeaflightError:
    return LeaflightError(
        f"{table.place(row)} names scan {_cells(table, 'id')[row]} by its number in a table whose rows have "
        "changed since. Correct a new assignments.csv, or give the table a column 'id'.",
        code="assignments-unclear",
        option="assignments",
    )


def _cells(table: Table, name: str) -> Array:
    """Read a column that the user may have deleted, in which case its cells are blank."""
    own = own_column(name, table.frame)
    return texts(table.frame[own] if own else [""] * len(table.frame))


class _Scans:
    """The scans, looked up by the last part of their paths and of their ids."""

    def __init__(self, spectra: Spectra) -> None:
        files = spectra.scans["file"].to_numpy(object)
        absolute = {file: _parts(os.path.abspath(file)) if file else () for file in set(files)}
        self.paths, self.ids = (
            [absolute[file] for file in files],
            [_parts(id) for id in spectra.samples.index],
        )
        self.times = texts(spectra.samples.get("time", [""] * len(spectra)))
        self.numbered = {absolute[file] for file in files[marked(spectra, "numbered")]}
        self.by_name: dict[str, list[int]] = defaultdict(list)
        for place, (path, id) in enumerate(zip(self.paths, self.ids, strict=True)):
            for name in {*path[-1:], *id[-1:]}:
                self.by_name[name].append(place)

    def go_by_number_in(self, file: str) -> bool:
        """Tell whether a file is among those read, and is a table whose rows have no ids."""
        return any(_ends_with(path, _parts(file)) for path in self.numbered)

    def called(self, id: str, file: str, time: str) -> tuple[int, ...]:
        """List the scans that a row could mean."""
        name, path = _parts(id), _parts(file)
        namesakes = self.by_name.get((name or path or ("",))[-1], [])
        if path:
            places = [place for place in namesakes if _ends_with(self.paths[place], path)]
        else:
            places = [place for place in namesakes if self.ids[place] == name]
            places = places or [place for place in namesakes if _ends_with(self.paths[place], name)]
        if len(places) > 1 and name and name[-1:] != path[-1:]:
            places = [place for place in places if self.ids[place] == name] or places
        # The instrument's clock tells namesakes apart, and finds a scan whose folder has been renamed.
        timed = [place for place in places or namesakes if time and self.times[place] == time]
        return tuple(timed or places)


def _parts(path: str) -> tuple[str, ...]:
    """Split a path, which may have been written on another system or from another folder."""
    return tuple(loose(part) for part in re.split(r"[/\\]", path) if part not in ("", ".", ".."))


def _ends_with(path: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return bool(end) and path[-len(end) :] == end


def apply_assignments(spectra: Spectra, table: Table, notes: list[str]) -> tuple[Spectra, Array]:
    """Keep and leave out what the table says. Also return each scan's assigned sample, or None."""
    rows = assigned_rows(spectra, table)
    listed = rows >= 0
    answers = loosely(texts(table.column("kept")))
    for row, answer in enumerate(answers):
        if answer not in _KEPT:
            message = f"{table.place(row)}: kept is '{answer}', but must be true or false."
            raise LeaflightError(message, option="assignments")
    kept = np.array([_KEPT[answer] for answer in answers])[rows] & listed
    reasons = _cells(table, "reason")[rows]
    # A missing lab value is found afresh in each run: the lab sheet or the target may have changed.
    dropped = listed & ~kept & ~np.array([reason.startswith(NO_LAB_VALUE) for reason in reasons])
    excluded = np.where(listed, "", spectra.scans["excluded"].to_numpy(object))
    excluded[dropped] = [reason or "left out by the user" for reason in reasons[dropped]]
    assigned = _cells(table, "sample")[rows]
    unchanged = (assigned == spectra.scans["sample"].to_numpy(object)) | (
        assigned == _cells(table, "id")[rows]
    )
    assigned[~listed | unchanged | (assigned == "")] = None
    _report(table, listed.sum(), dropped.sum(), notes)
    return spectra.replace(scans=spectra.scans.assign(excluded=excluded, keep=kept)), assigned


def _report(table: Table, found: int, dropped: int, notes: list[str]) -> None:
    text = f"Followed {table.source}, which leaves out {dropped} of the {found} scans that it lists."
    if not found:
        text = f"{table.source} lists none of these scans, so it corrects nothing."
    elif found < len(table.frame):
        text += f" Its other {len(table.frame) - found} rows are of scans that were not read."
    notice(text, notes, code="assignments-followed", weight="record" if found else "changes the answer")


def as_their_samples(spectra: Spectra, keys: Sequence[Key], assigned: Array) -> Spectra:
    """Give a scan that the user put in another sample the date, block and treatment of that sample."""
    assert spectra.roles is not None
    samples = spectra.samples.copy()
    columns = [
        name for name in design_columns(spectra, spectra.roles) if name not in [key.name for key in keys]
    ]
    labels = {name: labels_of(samples[name]) for name in columns}
    moved = np.any(
        [np.zeros(len(spectra), bool), *(key.moved for key in keys if key.moved is not None)], axis=0
    )
    names = join_labels([np.array(list(map(plain_key, key.values)), dtype=object) for key in keys])
    for scan in np.flatnonzero(~pd.isna(assigned)):
        own = [values[scan] for values in labels.values()]
        further = assigned[scan].split(SEPARATOR)[len(keys) :]
        if all(part in own for part in further) and not moved[scan]:
            continue
        mates = (names == names[scan]) & ~moved
        for part in further:
            fitting = np.any(
                [np.zeros(len(spectra), bool), *(values == part for values in labels.values())], axis=0
            )
            mates = mates & fitting if (mates & fitting).any() else mates
        for name, values in labels.items():
            if len(set(values[mates])) == 1:
                samples.iloc[scan, samples.columns.get_loc(name)] = samples[name].iloc[np.argmax(mates)]
    return spectra.replace(samples=samples)
