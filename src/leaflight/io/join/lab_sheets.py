"""Opening the sheets of lab values, stacking those that continue one another, and telling design sheets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import DESIGN, WHEN, columns_called, is_called, is_date_name, is_id_name
from leaflight.io.formats.table import holds_spectra
from leaflight.io.join.field_log import role_columns
from leaflight.io.tables.cells import texts
from leaflight.io.tables.column_types import numbers_in
from leaflight.io.tables.sheets import Sheet
from leaflight.io.tables.sources import load_sheets
from leaflight.io.tables.table import Table, open_table, with_a_row_per_sample
from leaflight.io.tables.workbooks import WORKBOOKS
from leaflight.spectra.columns import is_among, name_key
from leaflight.spectra.options import ReadOptions

# A column of numbers is a factor of the trial if it has so few levels, or if each is repeated so often.
_MOST_LEVELS, _LEAST_REPLICATES = 12, 3
PLOTS = ("plot", "plant")  # the kinds of column that may name what was scanned
_LABELS = (
    *WHEN,
    *DESIGN,
    "plant",
    "campaign",
    "instrument",
    "latitude",
    "longitude",
    "northing",
    "easting",
    "layout",
    "remark",
)


@dataclass
class LabSheet(Table):
    """One sheet of lab values or labels, or several that were stacked."""

    files: Array  # the sheet that each row comes from
    key_names: Sequence[str] = ()  # the columns that the user named as the key
    every_date: bool = False  # the user said that undated measurements hold for every date
    date: str | None = None  # the column whose days must be those of the scans

    def place(self, row: int) -> str:
        return self.places([row])

    def places(self, rows: Sequence[int]) -> str:
        """Say where some rows stand, as in ``lab.csv, rows 2, 3``."""
        files, numbers = self.files[list(rows)], self.rows[list(rows)]
        parts = []
        for file in pd.unique(files):
            own = numbers[files == file]
            parts.append(f"{file}, {'row' if len(own) == 1 else 'rows'} {listing(own)}")
        return " and ".join(parts)

    def find(self, name: str) -> str | None:
        """Find the column of this name, or else the only one of its kind, such as ``Plot No.`` for plot."""
        key = name_key(name)
        if key in map(name_key, self.frame):
            return str(self.column(name).name)
        kin: list[str] = []
        if key == "id":
            kin = [column for column in self.frame if is_id_name(column)]
        elif key == "plot":
            kin = [column for column in columns_called(PLOTS, self.frame) if key in name_key(column)]
        elif key == "date":
            kin = [self.date] if self.date else columns_called(("date", "possible date"), self.frame)[:1]
        return kin[0] if len(kin) == 1 else None

    def key_column(self, name: str) -> pd.Series:
        """Return the column that ``find`` finds, or refuse with the names that there are."""
        found = self.find(name)
        if found is None:
            error = unknown("column", name, self.frame)
            message = f"{self.source}: {error}"
            if is_date_name(name) and self.measurements:
                message += (
                    f" Its measurements ({listing(self.measurements, 3)}) need a date: in a column, or as "
                    f"their headings, written like 2025-05-14. If they hold for every date, as a final "
                    f"yield does, add {option('every_date', True)}."
                )
            raise LeaflightError(message, code=error.code, option="on", choices=error.choices, **error.fields)
        return self.frame[found]

    @cached_property
    def labels(self) -> list[str]:
        """The columns that are named like a key, a date, a part of the design or a remark."""
        keys = set(map(name_key, self.key_names))
        return [
            name
            for name in self.frame
            if name_key(name) in keys or is_id_name(name) or is_date_name(name) or is_called(_LABELS, name)
        ]

    @cached_property
    def measurements(self) -> list[str]:
        """The other columns of numbers, unless they hold a factor's few levels or a running number."""
        names = [name for name in self.frame if name not in self.labels]
        if not any(is_id_name(name) or is_called(PLOTS, name) for name in self.frame):
            names = [name for name in names if name != self.frame.columns[0]]  # then that names the rows
        return [name for name in names if _is_measured(self.frame[name])]

    @property
    def is_design(self) -> bool:
        """Whether the sheet describes plots, so that one of its rows holds for every day of sampling."""
        return self.date is None and (self.every_date or not self.measurements)


def _is_measured(column: pd.Series) -> bool:
    numbers = numbers_in(column)[0]
    numbers = numbers[np.isfinite(numbers)]
    levels, counts = np.unique(numbers, return_counts=True)
    if len(levels) <= min(_MOST_LEVELS, len(numbers) / 2) or counts.min() >= _LEAST_REPLICATES:
        return False
    return len(levels) <= _MOST_LEVELS or not np.array_equal(levels, np.arange(1, len(levels) + 1))


def open_lab_sheets(options: ReadOptions, by_date: bool) -> list[LabSheet]:
    """Open every sheet of ``traits``, and stack those that continue one another.

    ``by_date`` says that the scans have dates, so that a column per date becomes a row per date.
    """
    tables = [table for source in options.traits for table in _open(source, options, by_date)]
    names = [table.source for table in tables]
    stacks: list[list[LabSheet]] = []
    for number, table in enumerate(tables, 1):
        source = table.source if names.count(table.source) == 1 else f"{table.source} {number}"
        files = np.full(len(table.frame), source, dtype=object)
        sheet = LabSheet(
            table.frame,
            source,
            table.rows,
            files,
            options.keys,
            options.every_date,
            cell_rows=table.cell_rows,
        )
        stack = next((stack for stack in stacks if _continues(stack[0], sheet)), None)
        if stack is None:
            stacks.append([sheet])
        else:
            stack.append(sheet)
    return [_stacked(stack, options.notes) for stack in stacks]


def in_order(sheets: list[LabSheet]) -> list[LabSheet]:
    """Put first the sheet whose rows are the samples."""
    return sorted(sheets, key=_fineness, reverse=True) if len(sheets) > 1 else sheets


def check_sheet_names(files: Iterable[str], options: ReadOptions) -> None:
    """Refuse one of several names of sheets that no workbook has, or its rows would silently be missing."""
    if len(options.sheet) > 1:
        books = {file for file in [*files, *options.files()] if file.lower().endswith(WORKBOOKS)}
        tabs = [sheet.tab for book in sorted(books) for sheet in load_sheets(book, options.encoding)]
        for name in options.sheet:
            if not is_among(name, tabs):
                raise unknown("sheet", name, tabs, option="sheet")


def _open(source: Any, options: ReadOptions, by_date: bool) -> list[Table]:
    """Open a file's table, or each named one in a workbook, which may also hold spectra or a field log."""

    def is_plain(sheet: Sheet) -> bool:
        is_log = "first" in role_columns(sheet.names)
        return len(sheet.names) > 1 and not is_log and not holds_spectra(sheet, options)

    def suits(sheet: Sheet) -> bool:
        keyed = not options.keys or any(is_among(key, sheet.names) for key in options.keys)
        return keyed and is_plain(sheet)

    def reshape(sheet: Sheet) -> Sheet:
        return with_a_row_per_sample(sheet, options, by_date)

    if len(options.sheet) > 1:
        wanted = set(map(name_key, options.sheet))
        sheets = load_sheets(source, options.encoding)
        tabs = [sheet.tab for sheet in sheets if name_key(sheet.tab) in wanted and is_plain(sheet)]
        if tabs:
            return [open_table(source, replace(options, sheet=(tab,)), is_plain, reshape) for tab in tabs]
    return [open_table(source, options, suits, reshape)]


def _continues(first: LabSheet, other: LabSheet) -> bool:
    """Tell whether two sheets have the same columns, or the same keys and a measurement in common."""

    def keys(sheet: LabSheet) -> set[str]:
        return {name_key(name) for name in sheet.labels if not is_called("remark", name)}

    if set(map(name_key, first.frame)) == set(map(name_key, other.frame)):
        return True
    shared = set(map(name_key, first.measurements)) & set(map(name_key, other.measurements))
    return bool(shared) and keys(first) == keys(other)


def _stacked(sheets: list[LabSheet], notes: list[str]) -> LabSheet:
    """Put sheets one below another. A column takes the spelling of the first sheet that has it."""
    if len(sheets) == 1:
        return sheets[0]
    spellings: dict[str, str] = {}
    frames = []
    for sheet in sheets:
        keys = [name_key(name) for name in sheet.frame]
        # Where one sheet has both N and n, only the exact spelling tells them apart.
        single = [name for name, key in zip(sheet.frame, keys, strict=True) if keys.count(key) == 1]
        renames = {name: spellings.setdefault(name_key(name), name) for name in single}
        frames.append(sheet.frame.rename(columns=renames))
    frame = pd.concat(frames, ignore_index=True)
    for name in frame:
        if frame[name].dtype == object:  # numbers in one sheet and words in another
            frame[name] = pd.Series(texts(frame[name])).mask(frame[name].isna()).infer_objects()
    counts = listing(f"{sheet.source} ({len(sheet.frame)} rows)" for sheet in sheets)
    notice(f"Stacked {counts}.", notes, code="sheets-stacked", weight="record")
    rows = np.concatenate([sheet.rows for sheet in sheets])
    files = np.concatenate([sheet.files for sheet in sheets])
    source = " + ".join(sheet.source for sheet in sheets)
    turned = {name for sheet in sheets for name in sheet.cell_rows}
    cells = {
        name: np.concatenate([sheet.cell_rows.get(name, sheet.rows) for sheet in sheets]) for name in turned
    }
    return LabSheet(frame, source, rows, files, sheets[0].key_names, sheets[0].every_date, cell_rows=cells)


def _fineness(sheet: LabSheet) -> tuple[bool, int, bool, int]:
    """Rank a sheet: one with measurements, with the most of the key, with a date, with the most rows."""
    key_parts = sum(sheet.find(name) is not None for name in sheet.key_names)
    return bool(sheet.measurements), key_parts, sheet.find("date") is not None, len(sheet.frame)
