"""The sheets in a project's ``corrections``: their rows, whether they apply, and how they follow a file."""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from leaflight._utils.options import as_list
from leaflight.app.project import Project

COLUMNS = ("file", "id", "kept", "sample", "reason", "checksum")

Row = Mapping[Any, str]


def own_rows(project: Project) -> list[Row]:
    """List the corrections that were made in the app. The user's own sheet has none, nor has format 1's."""
    sheet = project.get("read", "assignments", "")
    file = project.folder / sheet
    return _rows(file, file.stat().st_mtime_ns) if sheet.startswith("corrections/") and file.is_file() else []


def save_rows(project: Project, rows: Sequence[Row]) -> None:
    """Make these the project's corrections, in a new sheet."""
    file = project.new_folder("corrections") / "assignments.csv" if rows else None
    if file:
        _write(rows, file)
    project.choose("read", assignments=file and project.relative(file))


def present_rows(project: Project) -> list[Row]:
    """List the corrections of the scans that the project has now. The others wait for theirs to return."""
    paths = as_list(project.get("read", "paths"))
    return [row for row in own_rows(project) if any(_below(project, row["file"], path) for path in paths)]


def follow_moves(project: Project) -> None:
    """Name the scans where they have moved to, in every sheet, so that earlier runs can still be repeated."""
    for file in project.folder.glob("corrections/*/assignments.csv"):
        rows = _rows(file, file.stat().st_mtime_ns)
        if (moved := moved_rows(project, rows, project.moves())) != rows:
            _write(moved, file)


def moved_rows(project: Project, rows: Sequence[Row], moves: Mapping[str, str]) -> list[Row]:
    """Name the files of some corrections anew. ``moves`` has each input's new path by its old one."""

    def now_at(file: str) -> str:
        for old, new in moves.items():
            if rest := _below(project, file, old):
                return project.relative(new / rest)
        return file

    return [{**row, "file": now_at(row["file"])} for row in rows]


def _below(project: Project, file: str, path: str) -> PurePath | None:
    """Give a file's place within an input, which is "." if it is that input, or None if it lies outside."""
    inner, outer = (PurePath(os.path.normpath(project.folder / each)) for each in (file, path))
    return inner.relative_to(outer) if inner.is_relative_to(outer) else None


@lru_cache(maxsize=8)  # pages ask several times a second
def _rows(file: Path, _changed: int) -> list[Row]:
    from leaflight.io.tables.cells import texts
    from leaflight.io.tables.table import read_table

    sheet = read_table(file)
    if "file" not in sheet:
        return []
    cells = zip(
        *(texts(sheet[name]) if name in sheet else [""] * len(sheet) for name in COLUMNS), strict=True
    )
    return [dict(zip(COLUMNS, row, strict=True)) for row in cells]


def _write(rows: Sequence[Row], file: Path) -> None:
    import pandas as pd

    from leaflight.io.writing import write_table

    write_table(pd.DataFrame(rows, columns=COLUMNS), file)
