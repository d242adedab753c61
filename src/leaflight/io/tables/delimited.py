"""A sheet from CSV and other delimited text. Arrow parses large regular tables, and ``csv`` the rest."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from leaflight._utils.errors import LeaflightError
from leaflight._utils.limits import check_limit
from leaflight._utils.run import cores, option
from leaflight.io.tables.cells import NO_NUMBER, decimal_mark
from leaflight.io.tables.encoding import decode
from leaflight.io.tables.headers import band_columns
from leaflight.io.tables.layout import HEAD_ROWS
from leaflight.io.tables.sheets import Sheet, begin_sheet, finish_sheet, head_of

_LARGE = 100_000  # bytes from which Arrow's parser repays its start
_NUMBER_WITH_COMMA = re.compile(r"[^,]*\d,\d[^,.]*")  # such as 400,5 nm
_END = "\x1e"  # a last line, which a quotation mark that is never closed would swallow


def read_delimited(path: Path, encoding: str | None) -> list[Sheet]:
    """Read a text file's one sheet, or none if it is empty."""
    data, used_encoding = _utf8(path, encoding)
    line_count = _line_count(data)
    check_limit("scans", line_count - 1)
    lines = _first_lines(data)
    delimiter = _separator(lines)
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows, lines_read = [], [0]  # a quoted cell may span several lines
        for row in reader:
            rows.append(row)
            lines_read.append(reader.line_num)
        head = head_of(rows)
        if not any(map(any, head)):
            return []
        sheet, start = begin_sheet(str(path), rows, head)
        sheet.escaped = True
        sheet.mark = decimal_mark([cell for row in head[start:] for cell in row])
        if not sheet.mark and delimiter == ",":
            sheet.mark = "."
        columns = _regular_columns(sheet, data, delimiter, lines_read[start], line_count)
        columns = columns or _ragged_columns(sheet, data, delimiter, start)
    except csv.Error as error:
        raise LeaflightError(f"{path} cannot be read as a table: {error}.") from None
    if not (encoding or used_encoding.startswith("utf")):
        sheet.notes.append(
            f"Read {path} as {used_encoding}. If names look garbled, name its encoding, as in "
            f"{option('encoding', 'cp1250')}."
        )
    return [finish_sheet(sheet, columns, start)]


def delimited_cells(path: Path, encoding: str | None) -> list[list[str]]:
    """Read a text file's rows as they stand, with no search for a header."""
    data, _ = _utf8(path, encoding)
    try:
        return list(csv.reader(_lines(data), delimiter=_separator(_first_lines(data)), skipinitialspace=True))
    except csv.Error as error:
        raise LeaflightError(f"{path} cannot be read as a table: {error}.") from None


def _utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    data = path.read_bytes()
    try:
        data = gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        raise LeaflightError(f"{path} is damaged or cut off: {error}.") from None
    text, used_encoding = decode(data, path, encoding)
    return data if used_encoding == "utf_8" else text.encode(), used_encoding


def _line_count(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    ends = sum(np.count_nonzero(codes[k : k + 2**18] == ord("\n")) for k in range(0, len(codes), 2**18))
    return int(ends) + (not data.endswith(b"\n"))


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")


def _first_lines(data: bytes) -> list[str]:
    """Return the lines from which the layout is judged. Of a very wide table, a few tell enough."""
    lines = list(islice(_lines(data), HEAD_ROWS))
    if sum(map(len, lines)) > _LARGE:
        first_wide = next(row for row, line in enumerate(lines) if len(line) > _LARGE / HEAD_ROWS)
        return lines[: first_wide + 8]
    return lines


def _separator(lines: list[str]) -> str:
    """Choose the separator that gives most lines the same number of cells.

    ``csv.Sniffer`` is misled by titles and by decimal commas.
    """
    lines = [line.replace(",", ".") if _has_only_decimal_commas(line) else line for line in lines]
    agreeing = {}
    for candidate in [mark for mark in "\t;|," if any(mark in line for line in lines)]:
        with suppress(csv.Error):
            widths = Counter(len(row) for row in csv.reader(lines, delimiter=candidate) if len(row) > 1)
            if widths:
                agreeing[candidate] = widths.total() + max(widths.values())
    if not agreeing and len({len(line.split()) for line in lines if line.strip()}) == 1:
        return " "
    return max(agreeing, key=agreeing.__getitem__, default=",")


def _has_only_decimal_commas(line: str) -> bool:
    cells = re.split("[\t;|]", line)
    return len(cells) > 1 and all(_NUMBER_WITH_COMMA.fullmatch(cell) for cell in cells if "," in cell)


def _regular_columns(sheet: Sheet, data: bytes, delimiter: str, skip: int, line_count: int) -> list[Any]:
    """Parse a large table in which every line is a whole row, with bands as floats; or else return none."""
    import pyarrow.csv as arrow

    bands = set(band_columns(tuple(sheet.names))[0])
    if len(data) < _LARGE:
        return []
    number, text = pa.float64(), pa.string()
    types = {str(place): number if place in bands else text for place in range(len(sheet.names))}
    with suppress(pa.ArrowInvalid):
        table = arrow.read_csv(
            pa.py_buffer(data),
            arrow.ReadOptions(
                column_names=list(types), skip_rows=skip, block_size=1 << 24, use_threads=cores() > 1
            ),
            arrow.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow.ConvertOptions(column_types=types, null_values=NO_NUMBER, decimal_point=sheet.mark or "."),
        )
        if skip + len(table) == line_count:  # or else a quotation mark has swallowed lines
            return list(table.columns)
    return []


def _ragged_columns(sheet: Sheet, data: bytes, delimiter: str, start: int) -> list[Any]:
    """Parse any table as text, and note in the sheet which rows are too short or too long."""
    *rows, last = csv.reader(_lines(data + f"\n{_END}".encode()), delimiter=delimiter, skipinitialspace=True)
    if last != [_END]:
        raise LeaflightError(
            f"{sheet.source}, row {len(rows) + 1}: a quotation mark is never closed.", code="quote-unclosed"
        )
    del rows[:start]
    one_more = [len(row) == len(sheet.names) + 1 and row[-1] for row in rows if row]
    if delimiter != "," and one_more and all(one_more):
        sheet.names.insert(0, "")  # R leaves out the header of its row names
    width = len(sheet.names)
    named = max((place + 1 for place, name in enumerate(sheet.names) if name), default=0)
    for number, row in enumerate(rows, start + 1):
        if "".join(row[width:]).strip():
            sheet.long[number] = (
                f"{sheet.source}, row {number} has {len(row)} cells, but the header has {width}. "
                f"Look for a stray '{delimiter}', such as a decimal comma without quotes."
            )
        if 1 < len(row) < named:
            sheet.short.append(number)
    columns = islice(zip_longest([""] * width, *rows, fillvalue=""), width)
    return [pa.array(cells[1:], pa.string()) for cells in columns]
