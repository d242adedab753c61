"""Sheets from Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from leaflight._utils.errors import LeaflightError
from leaflight._utils.parallel import ignoring_warnings
from leaflight.io.tables.cells import cell_text, decimal_mark
from leaflight.io.tables.headers import band_columns
from leaflight.io.tables.layout import HEAD_CELLS, HEAD_ROWS
from leaflight.io.tables.sheets import Sheet, begin_sheet, finish_sheet, head_of

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def workbook_cells(path: Path) -> dict[str, list[list[Any]]]:
    """Read the rows of each sheet as they stand, with no search for a header."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        merges = path.suffix.lower() != ".ods"
        return {
            name: _unmerged(book.get_sheet_by_name(name, load_merged_cells=merges))
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise LeaflightError(f"{path} is damaged or is not a workbook ({error}). Save it again.") from None


def read_workbook(path: Path) -> list[Sheet]:
    """Read every sheet with something in it."""
    data, tabs = path.read_bytes(), workbook_cells(path)
    sheets = []
    for tab, rows in tabs.items():
        head = head_of(rows[:HEAD_ROWS])
        if not any(map(any, head)):
            continue
        sheet, start = begin_sheet(f"{path}, sheet '{tab}'" if len(tabs) > 1 else str(path), rows, head)
        typed = [cell for row in rows[start:HEAD_ROWS] for cell in row[:HEAD_CELLS] if isinstance(cell, str)]
        sheet.tab, sheet.mark = tab, decimal_mark(typed)
        _show_percent(sheet, rows, start, data)
        columns = [_column(cells, sheet.mark) for cells in zip(*rows[start:], strict=True)]
        sheets.append(finish_sheet(sheet, columns, start))
    return sheets


def _unmerged(tab: Any) -> list[list[Any]]:
    """List a sheet's rows. A cell that is merged downwards, such as one date for many plots, fills them."""
    rows = tab.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in tab.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _column(cells: Sequence[Any], mark: str) -> pa.Array:
    """Convert a column to floats if it has only numbers, or else to text."""
    if all(type(cell) is float or cell == "" for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    if mark != "," and not any(isinstance(cell, str) and re.search(r",\d", cell) for cell in cells):
        return pa.array(map(cell_text, cells), pa.string())
    # A true 1.234 gets a fourth decimal, so that no decimal comma beside it makes it 1234.
    written = (
        re.sub(r"\.\d{3}$", r"\g<0>0", cell_text(c)) if type(c) is float else cell_text(c) for c in cells
    )
    return pa.array(written, pa.string())


def _show_percent(sheet: Sheet, rows: list[list[Any]], start: int, data: bytes) -> None:
    """Write out cells that are formatted as percent, where they stand among plain numbers of the size shown.

    A cell that shows 3.1% stores 0.031, so beside a plain 2.9 it is a hundred times too small. As text it
    cannot pass for a lab value. Bands are left alone, since each row's scale is judged later.
    """
    bands = set(band_columns(tuple(sheet.names))[0])
    others = [place for place in range(len(sheet.names)) if place not in bands]
    numeric = [place for place in others if any(type(row[place]) is float for row in rows[start:])]
    formatted = _percent_cells(data, sheet.tab) if numeric else {}
    for place in sorted(set(numeric) & set(formatted)):
        numbers = {k: rows[k][place] for k in range(start, len(rows)) if type(rows[k][place]) is float}
        percent = {row: value for row, value in numbers.items() if row in formatted[place]}
        plain = [value for row, value in numbers.items() if row not in percent]
        where = f"{sheet.source}: column '{sheet.names[place]}'"
        if percent and not plain:
            sheet.notes.append(f"{where} is formatted as percent, and was read as stored: 3% is 0.03.")
        elif percent and np.median(np.abs(plain)) > 10 * np.median(np.abs(list(percent.values()))):
            for row, value in percent.items():
                rows[row][place] = f"{100 * value:.10g}%"
            sheet.notes.append(
                f"{where} has {len(percent)} cells formatted as percent and {len(plain)} plain numbers, so "
                "it cannot be used as numbers. Type them all alike."
            )


def _percent_cells(data: bytes, tab: str) -> dict[int, set[int]]:
    """Find the rows of each column that are formatted as percent in an xlsx file. Calamine does not say."""
    places: dict[int, set[int]] = defaultdict(set)
    styles = b""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        styles = archive.read("xl/styles.xml")
    if re.search(rb'numFmtId="(9|10)"|formatCode="[^"]*%', styles):  # spares others a second, slower reading
        from openpyxl import load_workbook

        with (
            ignoring_warnings(),
            closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            for row in book[tab].iter_rows():
                for cell in row:
                    if cell.value is not None and "%" in re.sub(r'".*?"|\\.', "", cell.number_format):
                        places[cell.column - 1].add(cell.row - 1)
    return places
