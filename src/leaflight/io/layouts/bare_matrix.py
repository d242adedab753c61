"""A matrix without wavelengths, which the user lists beside it."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa

from leaflight._utils.records import Array
from leaflight.io.band_lists import band_list
from leaflight.io.common_axis import AXIS_UNITS
from leaflight.io.file_scans import UnreadableError
from leaflight.io.layouts.band_axis import (
    is_bare,
    may_lack_header,
    no_wavelengths,
    wavelength_column,
    wavelengths_in,
)
from leaflight.io.tables.cells import to_numbers
from leaflight.io.tables.headers import (
    WIDTH_COLUMN,
    band_columns,
    in_nm,
    numbered_columns,
)
from leaflight.io.tables.sheets import Sheet
from leaflight.spectra.bands import label
from leaflight.spectra.options import ReadOptions


def listed_bands(sheet: Sheet, options: ReadOptions) -> Sheet | None:
    """Give a bare matrix the wavelengths that the user listed. Return None if the sheet needs none."""
    given = options.wavelengths
    if given is None or (isinstance(given, str) and given in AXIS_UNITS):
        return None
    listed = band_list(given)
    count, known = len(listed.centres), np.isfinite(listed.centres)
    own = _own_wavelengths(sheet)
    if own is not None and not _are_values(own, listed.centres, sheet):
        sheet.notes.append(f"{sheet.source} has its own wavelengths, so the list of them was not used.")
        return None
    if known.sum() < 2:
        raise no_wavelengths("was given no wavelengths between 200 and 3000 nm")
    if own is not None or is_bare(sheet):
        sheet = sheet.without_header()
    sheet, places = _with_bands_across(sheet, count)
    labels = [label(nm) for nm in listed.centres[known].tolist()]
    others = [place for place in range(len(sheet.names)) if place not in places]
    names = [*(sheet.names[place] for place in others), *labels]
    columns = [sheet.columns[place] for place in [*others, *compress(places, known)]]
    if np.isfinite(listed.widths[known]).all():
        widths = " ".join(f"{nm}/{label(w)}" for nm, w in zip(labels, listed.widths[known], strict=True))
        names, columns = [*names, WIDTH_COLUMN], [*columns, pa.array([widths] * len(sheet.rows))]
    return replace(sheet, names=names, columns=columns, units={})


def _own_wavelengths(sheet: Sheet) -> Array | None:
    """Return what seem to be the sheet's wavelengths, along either side."""
    axis = wavelength_column(sheet)
    if axis is not None:
        numbers = wavelengths_in(sheet.without_header(), axis)
        return in_nm(numbers[np.isfinite(numbers)])
    places, nm = band_columns(tuple(sheet.names))
    return nm if places and not is_bare(sheet) else None


def _are_values(seeming: Array, listed: Array, sheet: Sheet) -> bool:
    """Tell whether a first row or column is reflectance that could pass for wavelengths, as soil's can."""
    if not may_lack_header(sheet):
        return False
    if len(seeming) == len(listed):
        return not np.allclose(seeming, listed, rtol=0.05)
    return len(sheet.rows) + 1 == len(listed)


def _with_bands_across(sheet: Sheet, count: int) -> tuple[Sheet, list[int]]:
    """Find ``count`` columns of values, after turning the sheet if it has that many rows."""
    parsed = [to_numbers(cells, sheet.mark) for cells in sheet.columns]
    numeric = [place for place, (_, unread) in enumerate(parsed) if unread.mean() < 0.5]
    if len(sheet.rows) == len(sheet.names) == count and not any(sheet.names):
        raise UnreadableError(f"has {count} rows and {count} columns, so either could be the bands")
    for places in [*map(list, numbered_columns(tuple(sheet.names)).values()), numeric]:
        if len(places) == count:
            return sheet, places
    if len(sheet.rows) != count or not numeric:
        size = f"{len(sheet.rows)} rows and {len(numeric)} columns of numbers"
        raise UnreadableError(
            f"has {size}, but {count} wavelengths were given",
            code="wavelengths-miscounted",
            option="wavelengths",
        )
    sheet.refuse_long_rows()
    if sheet.short:
        raise UnreadableError(f"has fewer cells in row {sheet.short[0]} than in the first")
    for place in numeric:
        if parsed[place][1].any():
            row = int(np.argmax(parsed[place][1]))
            raise UnreadableError(f"has '{sheet.columns[place][row]}' for a value in row {sheet.rows[row]}")
    values = np.transpose([parsed[place][0] for place in numeric])
    names, columns = [""] * count, list(map(pa.array, values))
    if any(sheet.names):
        names, columns = [*names, "id"], [*columns, pa.array([sheet.names[place] for place in numeric])]
    return replace(sheet, names=names, columns=columns, rows=np.arange(len(numeric)) + 1), list(range(count))
