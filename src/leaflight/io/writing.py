"""Writing tables: whole or not at all, and with text that a spreadsheet will not run."""

import gzip
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaflight._utils.errors import LeaflightError
from leaflight._utils.outputs import PathArg, whole_file
from leaflight._utils.parallel import map_blocks
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled
from leaflight.io.tables.cells import NUMBER, matching, texts

_CELLS_AT_ONCE = 250_000
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_NO_DATE = datetime(2000, 1, 1)  # in place of the time of writing, so that the same tables give the same file


def write_table(frame: pd.DataFrame, path: PathArg | None) -> None:
    """Write CSV, TSV, xlsx or Parquet by the extension, or CSV to standard output; with a named index."""
    if any(frame.index.names):
        index = frame.index.to_frame(index=False).drop(columns=frame.columns, errors="ignore")
        frame = pd.concat([index, frame.reset_index(drop=True)], axis=1)
    if path is None:
        sys.stdout.flush()
        binary = getattr(sys.stdout, "buffer", None)
        for chunk in _lines(frame, ","):
            if binary:
                binary.write(chunk)
            else:
                sys.stdout.write(bytes(chunk).decode())
        sys.stdout.flush()
        return
    write = WRITERS[table_kind(path)]
    with whole_file(path) as file:
        write(frame, file)


def table_kind(path: PathArg) -> str:
    """Find the key of ``WRITERS`` for a file's name."""
    for suffix in WRITERS:
        if str(path).lower().endswith(suffix):
            return suffix
    raise LeaflightError(
        f"Cannot tell what kind of table {path} is to be. End its name in {', '.join(WRITERS)}.",
        code="format-unsupported",
    )


def _is_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def _column_groups(frame: pd.DataFrame) -> Iterator[Array]:
    """Yield neighbouring columns of one numeric type as one matrix, and every other column as text."""
    start = 0
    for dtype, run in groupby(frame.dtypes):
        stop = start + len(list(run))
        columns, start = frame.iloc[:, start:stop], stop
        if _is_number(dtype):
            yield columns.to_numpy()
        else:
            yield from (texts(column) for _, column in columns.items())


def _as_csv_cells(words: Any, separator: str) -> pa.Array:
    """Turn text into CSV cells. An apostrophe goes before what a spreadsheet would run as a formula."""
    cells = pa.array(words, pa.string())
    formula = matching(cells, r"(?s)'*[=+\-@\t\r].*") & ~matching(cells, f"-|{NUMBER}")
    cells = pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f'[{separator};"\t\r\n]'), quoted, cells)


def _chunk(runs: list[Any], separator: str, size: int, start: int) -> Any:
    parts = []
    for run in runs:
        part = run[start : start + size]
        if isinstance(part, np.ndarray):
            cells = pa.array(part.ravel(), from_pandas=True).cast(pa.string()).fill_null("")
            offsets = np.arange(0, part.size + 1, part.shape[1], dtype=np.int32)
            part = pc.binary_join(pa.ListArray.from_arrays(offsets, cells), separator)
        parts.append(part)
    lines = pc.binary_join_element_wise(*parts, separator)
    whole = pa.ListArray.from_arrays([0, len(lines) + 1], pa.concat_arrays([lines, pa.array([""])]))
    return pc.binary_join(whole, "\n")[0].as_buffer()


def _lines(frame: pd.DataFrame, separator: str) -> Iterator[Any]:
    """Yield the file in pieces. Arrow turns numbers into text on all cores, a little ahead of the disk."""
    yield (
        separator.join(_as_csv_cells([str(name) for name in frame], separator).to_pylist()) + "\n"
    ).encode()
    runs = [run if run.ndim == 2 else _as_csv_cells(run, separator) for run in _column_groups(frame)]
    size = _CELLS_AT_ONCE // max(frame.shape[1], 1) + 1
    starts = range(0, len(frame) if runs else 0, size)
    write_rows = partial(_chunk, runs, separator, size)
    yield from map_blocks(write_rows, starts) if len(starts) > 1 else map(write_rows, starts)


def _write_text(frame: pd.DataFrame, path: Path, separator: str = ",") -> None:
    with gzip.open(path, "wb", 4) if path.suffix.lower() == ".gz" else open(path, "wb") as file:
        for chunk in _lines(frame, separator):
            file.write(chunk)


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    from pyarrow import parquet

    columns, words = [], []
    for name, column in frame.items():
        values = column if column.dtype != object else column.where(column.isna(), texts(column))
        columns.append(pa.array(values.to_numpy() if _is_number(column.dtype) else values, from_pandas=True))
        if not _is_number(column.dtype):
            words.append(str(name))
    table = pa.table(columns, names=[str(name) for name in frame])
    parquet.write_table(table, path, use_dictionary=words, write_statistics=False)


@contextmanager
def new_workbook(path: Path, row_by_row: bool = False) -> Iterator[Any]:
    """Yield an XlsxWriter workbook, and save it afterwards. Filled ``row_by_row``, it takes little memory."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    settings = {
        "constant_memory" if row_by_row else "in_memory": True,
        "tmpdir": path.parent,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "remove_timezone": True,
        "use_zip64": True,
    }
    # The zip is built in memory, since one that a full disk cuts short prints a traceback when discarded.
    packed = io.BytesIO()
    book = Workbook(packed, settings)
    book.set_properties({"created": _NO_DATE})
    try:
        yield book
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    finally:
        for sheet in book.worksheets() if row_by_row else ():
            with suppress(OSError):
                sheet.row_data_fh.close()  # Windows cannot remove this scratch file while it is open
    path.write_bytes(packed.getbuffer())


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise LeaflightError(
            f"{len(frame):,} × {frame.shape[1]:,} cells do not fit in a workbook. Write .csv or .parquet.",
            code="too-large",
        )
    with new_workbook(path, row_by_row=True) as book:
        _fill_sheet(book.add_worksheet(), frame)


def _fill_sheet(sheet: Any, frame: pd.DataFrame) -> None:
    sheet.freeze_panes(1, 1)
    writers = {str: sheet.write_string, float: sheet.write_number}
    for number, row in enumerate([list(map(str, frame)), *frame.to_numpy(object, na_value=None)]):
        check_cancelled()
        for place, cell in enumerate(row):
            if isinstance(cell, float) and abs(cell) == np.inf:
                cell = str(cell)
            if cell is not None and cell != "":
                writers.get(type(cell), sheet.write)(number, place, cell)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _write_text,
    ".csv.gz": _write_text,
    ".tsv": partial(_write_text, separator="\t"),
    ".txt": partial(_write_text, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
