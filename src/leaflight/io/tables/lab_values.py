"""Lab values as numbers. Text and codes for "missing" never pass as measurements."""

import re

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.tables.cells import grouped, is_code, texts
from leaflight.io.tables.column_types import numbers_in
from leaflight.spectra.data import Spectra

_MOST_NAMED = 8


def lab_values(spectra: Spectra, column: str) -> Array:
    """Return a column as floats, NaN where it is blank. Only scans that are in use are checked."""
    cells = spectra.column(column)
    values, unread = numbers_in(cells)
    codes = _codes(values)
    for wrong, cause in ((unread | np.isinf(values), "text"), (codes, "missing-code")):
        if (rows := np.flatnonzero(wrong & spectra.usable)).size:
            raise _question(spectra, cells, rows, cause)
    return np.where(codes | np.isinf(values), np.nan, values)


def _question(spectra: Spectra, cells: pd.Series, rows: Array, cause: str) -> LeaflightError:
    """Name the cells that are no measurements, and ask what to do with them."""
    name, written = str(cells.name), texts(cells)
    rows = rows[~spectra.scans["sample"].iloc[rows].duplicated().to_numpy()]
    first, choices = written[rows[0]], list(pd.unique(written[rows]))
    if first[:1] in "<>≤≥＜＞":
        cause = "limit"
    elif first.endswith("%"):
        cause = "percent"
    elif re.fullmatch(grouped("."), first):
        cause = "comma"
    fault = {
        "text": "is not a number",
        "missing-code": "looks like a code for a missing value, not a measurement",
        "limit": "is a limit, not a measurement",
        "percent": "is formatted as percent, but other cells of that column are not",
        "comma": f"could be {first.replace(',', '.')} or {first.replace(',', '')}",
    }[cause]
    others = [f"'{written[row]}' in {_cell(spectra, row, name)[1]}" for row in rows[1:_MOST_NAMED]]
    others += [f"{len(rows) - _MOST_NAMED} more"] if len(rows) > _MOST_NAMED else []
    more = f" Nor can these be used: {', '.join(others)}." if others else ""
    file, row = _cell(spectra, rows[0], name)
    place = f"{file}, {row} (sample {spectra.scans['sample'].iloc[rows[0]]})" if file else row.capitalize()
    as_blank = " ".join(option("missing", text) for text in choices[:_MOST_NAMED])
    return LeaflightError(
        f"{place}: '{first}' in column '{name}' {fault}.{more} Correct the sheet, or count such cells as "
        f"blank with {as_blank}.",
        code="bad-lab-value",
        option="missing",
        choices=choices,
        cause=cause,
    )


def _codes(values: Array) -> Array:
    """Mask values such as -999 that lie far from all the others. A reading of 99 among 80s is no code."""
    suspect = is_code(values)
    rest = values[~suspect & np.isfinite(values)]
    if not len(rest):
        return suspect & (values < 0)
    low, high = rest.min(), rest.max()
    below = (values < low - (high - low)) | ((values < 0) & (low >= 0))
    return (suspect & (below | (values > max(high + 2 * (high - low), 2 * high)))) | _minus_ones(values)


def _minus_ones(values: Array) -> Array:
    """Mask a -1 among values that are otherwise positive, unless they are small whole numbers like itself."""
    rest = values[np.isfinite(values) & (values != -1)]
    alone = len(rest) >= 5 and rest.min() > 0 and (rest.min() > 3 or bool((rest % 1).any()))
    return (values == -1) & alone


def _cell(spectra: Spectra, row: int, column: str) -> tuple[str, str]:
    """Give the file and the row of a lab value: in its own sheet, the lab sheet, or the table of scans."""
    scan = spectra.scans.iloc[row]
    for file, line in ((f"lab_file:{column}", f"lab_row:{column}"), ("file", "row")):
        if scan.get(line):
            return scan[file] or "the table", f"row {scan[line]}"
    return "", f"sample {scan['sample']}"
