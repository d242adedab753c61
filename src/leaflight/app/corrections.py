"""The user's corrections to single scans, kept as the ``assignments`` sheet that the commands take.

A row names its scan by the file's whole path, so it finds that scan alone, whichever others are read. Each
change makes a new sheet, so that the command of an earlier run still repeats it.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from leaflight.app.correction_sheets import own_rows, save_rows
from leaflight.app.project import Project
from leaflight.app.reading import Reading
from leaflight.io.join.assignments import assigned_rows
from leaflight.io.metadata import CHECKSUM
from leaflight.io.tables.cells import texts
from leaflight.io.tables.table import open_table
from leaflight.spectra.columns import own_column
from leaflight.spectra.options import ReadOptions

BY_THE_USER = "set aside by the user"


def correct(
    project: Project, reading: Reading, rows: Sequence[int], kept: bool = True, sample: str | None = None
) -> None:
    """Keep some of the scans as they were read or set them aside, and perhaps give them to another sample."""
    scans = reading.scans
    files, ids = scans.scans["file"].map(cache(project.relative)).to_numpy(object), scans.samples.index
    table = pd.DataFrame({"file": files, "id": ids, "kept": "true", "sample": "", "reason": ""})
    table[CHECKSUM] = texts(scans.scans.get(CHECKSUM, [""] * len(scans)))
    # The rows of a table that share an id go by their order, so all of them are listed. A listed scan is
    # kept even where cleaning would drop it, so they are listed as cleaning has left them.
    names = pd.MultiIndex.from_frame(table[["file", "id"]])
    listed = names.isin(names[list(rows)])
    if (now := reading.cleaned) is not None:
        for row in np.flatnonzero(now.samples.index.isin(ids[listed])).tolist():
            if reason := now.scans["excluded"].iloc[row]:
                table.loc[reading.row_as_read(row), ["kept", "reason"]] = "false", reason
    sheet, dormant = project.get("read", "assignments"), []
    if sheet is not None:
        earlier = open_table(sheet, ReadOptions())
        places = assigned_rows(scans, earlier)
        for name in ("kept", "sample", "reason"):
            if own := own_column(name, earlier.frame):
                table.loc[places >= 0, name] = texts(earlier.frame[own])[places[places >= 0]]
        listed |= places >= 0
        present = set(files)
        dormant = [row for row in own_rows(project) if row["file"] not in present]
    table.loc[list(rows), ["kept", "reason"]] = ("true", "") if kept else ("false", BY_THE_USER)
    if sample is not None:
        table.loc[list(rows), "sample"] = sample
    save_rows(project, [*dormant, *table[listed].to_dict("records")])


def name_by_file(project: Project, reading: Reading) -> None:
    """Rewrite corrections of format 1, which named a scan by an id that changes as folders are added."""
    sheet = project.get("read", "assignments", "")
    if sheet.startswith("corrections/") and reading.problem is None and not own_rows(project):
        correct(project, reading, [])
