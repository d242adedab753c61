"""Tables of spectra, with a row or a column per scan."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.parallel import for_row_blocks
from leaflight._utils.records import Array
from leaflight.io.column_names import NAMES_OF_THINGS, USUAL_NAMES, is_id_name
from leaflight.io.file_scans import FileScans, UnreadableError
from leaflight.io.layouts.band_axis import (
    BandColumns,
    across_bands,
    sensor_columns,
    wavelength_column,
    wavelengths_in,
)
from leaflight.io.layouts.bare_matrix import listed_bands
from leaflight.io.layouts.long_table import from_long_table
from leaflight.io.quantities import (
    MAY_NAME_A_QUANTITY,
    choose_scans,
    quantities_in_columns,
    quantities_of_scans,
    quantity_in_titles,
)
from leaflight.io.tables.cells import NO_NUMBER, matching, to_numbers, without_percent
from leaflight.io.tables.column_types import unescaped, words
from leaflight.io.tables.dates import date_in
from leaflight.io.tables.headers import (
    WAVELENGTH,
    WAVENUMBER,
    WIDTH_COLUMN,
    band_columns,
    in_nm,
    nm_of_wavenumbers,
    quantity_named,
    quantity_of_band,
    quantity_spelled_out,
)
from leaflight.io.tables.layout import SUMMARY, is_datum
from leaflight.io.tables.sheets import Sheet, filled
from leaflight.io.tables.sources import choose_sheet
from leaflight.io.tables.table import require_rows, to_frame, with_a_row_per_sample
from leaflight.spectra.bands import label
from leaflight.spectra.columns import find_column, is_among, name_key
from leaflight.spectra.options import ReadOptions

_CELLS_AT_ONCE = 500_000
_WIDTHS = re.compile(r"fwhm|band ?widths?", re.IGNORECASE)


def read(path: Any, options: ReadOptions) -> FileScans:
    """Read the spectra in a file or a DataFrame, with the user's other columns."""

    def suits(sheet: Sheet) -> bool:
        asked = is_among(sheet.tab, options.sheet)
        return holds_spectra(sheet, options) and (
            asked or quantity_spelled_out(sheet.tab) in ("", "reflectance")
        )

    return read_sheet(choose_sheet(path, options, suits), options)


def read_sheet(sheet: Sheet, options: ReadOptions, id_name: str = "") -> FileScans:
    """Read the spectra in a sheet of any layout. ``id_name`` is the column of ids, if a format fixes it."""
    sheet = listed_bands(sheet, options) or from_long_table(sheet) or sheet
    require_rows(sheet)
    axis = wavelength_column(sheet)
    if axis is None:
        scans = _by_row(sheet, across_bands(sheet, options), options, id_name)
    else:
        scans = _by_column(sheet, axis, options)
    scans.quantity = scans.quantity or quantity_in_titles(sheet.titles) or quantity_spelled_out(sheet.tab)
    _set_aside_axes(scans, sheet.source)
    return scans


def holds_spectra(sheet: Sheet, options: ReadOptions) -> bool:
    """Tell whether a sheet has bands along either side."""
    across = band_columns(tuple(sheet.names))[0] or sensor_columns(sheet, options.sensor)
    return bool(across) or wavelength_column(sheet) is not None


def _numbers(sheet: Sheet, places: Sequence[int]) -> tuple[Array, Array]:
    """Convert columns to one matrix, and give for each row one of them that holds text, or -1."""
    count = len(sheet.rows)
    values, text = np.empty((count, len(places))), np.full(count, -1)
    step = max(_CELLS_AT_ONCE // max(count, 1), 1)

    def fill(part: slice) -> None:
        columns = [sheet.columns[place] for place in places[part]]
        if len({cells.type for cells in columns}) > 1:
            columns = [cells.cast(pa.string()) for cells in columns]
        chunks = [chunk for cells in columns for chunk in getattr(cells, "chunks", [cells])]
        numbers, unread = to_numbers(without_percent(pa.concat_arrays(chunks)), sheet.mark)
        values[:, part] = numbers.reshape(-1, count).T
        column, row = np.divmod(np.flatnonzero(unread), count)
        text[row] = np.asarray(places)[part.start + column]

    for_row_blocks(fill, len(places), step)
    return values, text


def _check_cells(sheet: Sheet, text: Array, used: Array) -> None:
    sheet.refuse_long_rows(used)
    if short := sorted(set(sheet.short) & set(sheet.rows[used].tolist())):
        raise LeaflightError(
            f"{sheet.source}, row {short[0]} has fewer cells than the header. The file may be cut off: "
            "export it again, or delete that row.",
            code="short-row",
        )
    if (used & (text >= 0)).any():
        row = np.argmax(used & (text >= 0))
        raise LeaflightError(
            f"{sheet.source}, row {sheet.rows[row]}, column '{sheet.names[text[row]]}' holds "
            f"'{sheet.columns[text[row]][row]}' where reflectance is needed. Correct it or leave it blank.",
            code="not-a-number",
        )


def _stated_in_columns(sheet: Sheet, places: Sequence[int], options: ReadOptions) -> Array | None:
    """Return each row's quantity, if one of these columns states it."""
    columns = {}
    for place in places:
        cells = sheet.columns[place]
        if pa.types.is_string(cells.type) and matching(cells, MAY_NAME_A_QUANTITY).any():
            columns[sheet.names[place]] = words(sheet, place)
    return quantities_in_columns(columns, options)


def _says_percent(sheet: Sheet, place: int) -> bool:
    """Tell whether the name of a column of values, its unit or one of its cells has a percent sign."""
    cells = sheet.columns[place]
    signed = pa.types.is_string(cells.type) and matching(cells, r".*\d *% *").any()
    titles = [title for title in sheet.titles if quantity_named(title) == "reflectance"]
    headings = [sheet.names[place], sheet.units.get(place, ""), *titles]
    return bool(signed or any(re.search(r"(?<![\d ]) *%|(?i:percent)", heading) for heading in headings))


def _by_row(sheet: Sheet, bands: BandColumns, options: ReadOptions, id_name: str) -> FileScans:
    sheet.refuse_long_rows()
    first = bands.places[0]
    others = sorted(set(range(len(sheet.names))) - set(bands.places))
    others = [k for k in others if not WAVELENGTH.match(sheet.names[k]) or filled(sheet.columns[k]).any()]
    quantity = quantity_of_band(sheet.names[first]) if bands.by_wavelength else ""
    quantity = quantity or quantity_named(sheet.units.get(first, ""))
    stated = _stated_in_columns(sheet, others, options)
    if stated is not None:
        keep, quantity = choose_scans(stated, [f"row {row}" for row in sheet.rows], sheet.source, sheet.notes)
        sheet.take(keep)
    values = _measured_rows(sheet, bands.places)
    scans = FileScans(values, bands.nm, rows=sheet.rows, notes=sheet.notes)
    if WIDTH_COLUMN in sheet.names:
        others.remove(sheet.names.index(WIDTH_COLUMN))
        scans.widths = _written_widths(sheet, bands.nm)
    place = _name_rows(scans, sheet, others, options, id_name)
    # The cell above the names of the scans may name what the table holds.
    if place == 0 or (first == 1 and to_numbers(sheet.columns[0], sheet.mark)[1].all()):
        quantity = quantity or quantity_spelled_out(sheet.names[0])
    scans.quantity, scans.percent = quantity, _says_percent(sheet, first)
    return scans


def read_without_bands(path: Any, options: ReadOptions) -> FileScans:
    """Read a table that has no bands, such as one of yields or of indices."""
    sheet = choose_sheet(path, options, lambda sheet: len(sheet.names) > 1)
    sheet.refuse_long_rows()
    if sum(bool(name and (date_in(name) or not is_datum(name))) for name in sheet.names) < 2:
        raise LeaflightError(f"{sheet.source} has no columns of reflectance, and no header.", code="no-bands")
    sheet.take(
        np.any([~np.isin(words(sheet, place), NO_NUMBER) for place in range(len(sheet.names))], axis=0)
    )
    require_rows(sheet)
    sheet = with_a_row_per_sample(sheet, options)
    scans = FileScans(np.empty((len(sheet.rows), 0)), np.empty(0), 1.0, rows=sheet.rows, notes=sheet.notes)
    _name_rows(scans, sheet, list(range(len(sheet.names))), options)
    return scans


def _name_rows(
    scans: FileScans, sheet: Sheet, others: list[int], options: ReadOptions, id_name: str = ""
) -> int | None:
    """Give scans their ids and the columns ``others``. Return the place of the ids, if a column has them."""
    place = _id_column(sheet, others, id_name)
    if options.scan:
        none = name_key(options.scan) == "none"
        place = None if none else sheet.names.index(find_column(options.scan, sheet.names))
    if place is None:
        scans.ids, scans.facts["numbered"] = [str(number + 1) for number in range(len(sheet.rows))], True
    else:
        named = zip(words(sheet, place).tolist(), sheet.rows.tolist(), strict=True)
        scans.ids, scans.facts["id_column"] = (
            [name or f"row {row}" for name, row in named],
            sheet.names[place],
        )
        if name_key(sheet.names[place]) in ("id", "", "unnamed:0"):
            others = [other for other in others if other != place]
    scans.columns = to_frame(sheet, others, options)
    if place is not None and sheet.names[place] != "id" and "id" in scans.columns:
        scans.columns = scans.columns.rename(columns={"id": "id_given"})
    return place


def _measured_rows(sheet: Sheet, places: list[int]) -> Array:
    """Return the values of the bands, and take from the sheet the rows that have none."""
    values, text = _numbers(sheet, places)
    measured = np.asarray(~np.isnan(values).all(axis=1))
    _check_cells(sheet, text, measured if measured.any() else ~measured)
    if not measured.any():
        raise UnreadableError("has no values in its columns of reflectance")
    if measured.all():
        return values
    sheet.notes.append(
        f"{sheet.source}: left out rows with no reflectance: {listing(sheet.rows[~measured])}."
    )
    sheet.take(measured)
    return values[measured]


def _written_widths(sheet: Sheet, nm: Array) -> Array | None:
    """Read the widths in a table that we wrote: one for all bands, or as ``560/27 668/14``."""
    cells = set(words(sheet, sheet.names.index(WIDTH_COLUMN))) - {""}
    if len(cells) > 1:
        raise UnreadableError(
            f"has rows with different bands in its column '{WIDTH_COLUMN}'. Read them apart"
        )
    pairs = [pair.rpartition("/") for cell in cells for pair in cell.replace(",", ".").split()]
    widths = {centre: width for centre, _, width in pairs}
    written = [widths.get(label(centre), widths.get("", "")) for centre in nm.tolist()]
    return to_numbers(pa.array(written, pa.string()))[0]


def _id_column(sheet: Sheet, places: list[int], id_name: str) -> int | None:
    """Find the column that is called an id, or else the first one if it names each row once."""
    keys = {name_key(sheet.names[place]): place for place in reversed(places)}
    for name in (id_name, *USUAL_NAMES["id"]):
        if name and name in keys:
            return keys[name]
    ids = [place for place in places if is_id_name(sheet.names[place])]
    if ids == places[:1] == [0] and not name_key(sheet.names[0]).startswith(("plot", "site", "block")):
        return 0
    for place in [*ids, *places[:1]]:
        numbers, unread = to_numbers(sheet.columns[place], sheet.mark)
        titled = place in ids or name_key(sheet.names[place]) in ("", "unnamed:0", *NAMES_OF_THINGS)
        measured = (numbers[~unread] != np.round(numbers[~unread])).any()  # or blank
        if (titled or not measured) and len(set(words(sheet, place))) == len(numbers):
            return place
    return None


def _by_column(sheet: Sheet, axis: int, options: ReadOptions) -> FileScans:
    """Read a column per scan. Rows without a wavelength, such as lab values, become columns."""
    if is_datum(sheet.names[axis]):
        sheet = sheet.without_header()
    places = list(range(axis + 1, len(sheet.names)))
    if not places:
        raise UnreadableError("has no columns after its wavelengths")
    numbers = wavelengths_in(sheet, axis)
    is_band = np.isfinite(numbers)
    nm = in_nm(numbers[is_band])
    if nm is None:
        raise UnreadableError("has a first column that is not all wavelengths in nm or µm")
    if WAVENUMBER.search(f"{sheet.names[axis]} {sheet.units.get(axis, '')}"):
        nm = nm_of_wavenumbers(nm)
    values, text = _numbers(sheet, places)
    _check_cells(sheet, text, is_band)
    names = [unescaped(sheet.names[place], sheet) or f"column {place + 1}" for place in places]
    scans = FileScans(np.ascontiguousarray(values[is_band].T), nm, ids=names, notes=sheet.notes)
    turned = _turned_rows(sheet, axis, is_band)
    scans.columns = to_frame(turned, range(len(turned.names)), options)
    stated = _stated_in_columns(turned, range(len(turned.names)), options)
    if stated is None:
        stated = _stated_in_names(sheet, places, np.fmax.reduce(values, axis=None), options)
    keep, scans.quantity = choose_scans(stated, names, sheet.source, sheet.notes)
    scans.take(keep)
    scans.percent = _says_percent(sheet, places[np.argmax(keep)])
    if len(scans.values) == 1:
        scans.ids = None
    return scans


def _stated_in_names(sheet: Sheet, places: list[int], highest: float, options: ReadOptions) -> Array:
    """Return the quantity of each column, going by its name and its unit."""
    names = [sheet.names[place] for place in places]
    units = [sheet.units.get(place, "") for place in places]
    titles = [
        f"{name} {unit}" if quantity_named(unit) else name for name, unit in zip(names, units, strict=True)
    ]
    stated = quantities_of_scans(titles, options, abbreviations=True)
    keys = np.array([name_key(name) for name in names])
    if {"dark", "reference"} <= set(keys) and highest > 1000:
        # Only the title can vouch for a column beside these, such as "Processed".
        raw = np.isin(keys, ["dark", "reference", "sample", "raw"])
        stated[(stated == "") & (raw | (quantity_in_titles(sheet.titles) == ""))] = "counts"
    summaries = np.array([bool(SUMMARY.fullmatch(name)) for name in names])
    means = np.isin(keys, ["mean", "average", "avg"])
    if "reflectance" in stated:
        stated[summaries] = "statistics"
    elif means.any() and summaries.all():
        stated[~means] = "statistics"
    return stated


def _turned_rows(sheet: Sheet, axis: int, is_band: Array) -> Sheet:
    """Make a sheet with a row per scan from the rows that are not bands."""
    count = len(sheet.names) - axis - 1
    turned = Sheet(sheet.source, [], [], np.arange(count), mark=sheet.mark)
    if is_band.all():
        return turned
    rest = Sheet(sheet.source, sheet.names, sheet.columns, sheet.rows, escaped=sheet.escaped)
    rest.take(~is_band)
    rows = zip(*(words(rest, place) for place in range(axis, len(sheet.names))), strict=True)
    for number, (name, *cells) in zip(rest.rows.tolist(), rows, strict=True):
        if number in sheet.long:
            sheet.notes.append(f"{sheet.source}: left out row {number}, '{name}', which has too many cells.")
        elif any(cells) or not WAVELENGTH.match(name):
            turned.names.append(name)
            turned.columns.append(pa.array(cells, pa.string()))
    return turned


def _set_aside_axes(scans: FileScans, source: str) -> None:
    """Take out the rows or columns that describe the bands: their wavelengths again, numbers or widths."""
    if scans.ids is None or len(scans.wavelengths) < 3:
        return
    nm, probes = scans.wavelengths, np.linspace(0, len(scans.wavelengths) - 1, 8).astype(int)
    values = scans.values[:, probes]
    is_axis = (values == values[:, :1] + probes).all(axis=1) & (np.abs(values[:, 0]) < 1e6)
    for axis in (nm, nm / 1000, 1e7 / nm):
        is_axis |= (np.abs(values - axis[probes]) <= 0.002 * axis[probes]).all(axis=1)
    names = pd.Series(scans.ids[:100], dtype=object)  # such rows stand at the top
    for row in np.flatnonzero(names.str.match(_WIDTHS.pattern, case=False)):
        in_micrometres = np.fmax.reduce(scans.values[row]) < 0.5
        scans.widths, is_axis[row] = scans.values[row] * (1000 if in_micrometres else 1), True
    if is_axis.all():
        raise UnreadableError("holds only wavelengths")
    for row in np.flatnonzero(names.str.fullmatch(rf"(?:{WAVELENGTH.pattern})\W*(?:nm)?\W*", case=False)):
        if not is_axis[row] and np.fmin.reduce(scans.values[row]) > 150:
            raise UnreadableError(
                "has a second list of wavelengths, unlike the first. Save those scans apart"
            )
    if is_axis.any():
        left_out = listing(np.array(scans.ids, dtype=object)[is_axis], 4)
        scans.notes.append(f"{source}: set aside what only describes the bands: {left_out}.")
        scans.take(~is_axis)
