"""MATLAB files up to version 7: a matrix of spectra, its wavelengths, and vectors that describe scans."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import listing, unknown
from leaflight._utils.parallel import ignoring_warnings
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.file_scans import FileScans, UnreadableError
from leaflight.io.formats.table import read_sheet
from leaflight.io.layouts.band_axis import is_regular
from leaflight.io.tables.headers import WAVELENGTH, WAVENUMBER, in_nm, nm_of_wavenumbers, quantity_named
from leaflight.io.tables.sheets import sheet_of_frame
from leaflight.spectra.bands import label
from leaflight.spectra.options import ReadOptions

_SAVE_AGAIN = "In MATLAB, save plain arrays with save(name, '-v7'), or write a CSV file"


def read(path: Path, options: ReadOptions) -> FileScans:
    """Read the matrix of reflectance, with a scan in each row or in each column."""
    variables = dict(_arrays(_load(path), ""))
    numeric = {name: array for name, array in variables.items() if array.dtype.kind in "fiu"}
    axis = _axis_name(numeric)
    name = _matrix_name(numeric, axis, options)
    matrix = np.atleast_2d(numeric[name]).astype(float)
    if axis is None and len(matrix) == 1:
        raise UnreadableError(f"holds no matrix of spectra, with a scan in each row or column. {_SAVE_AGAIN}")
    if axis is None:  # the wavelengths are its first row or column, or the user lists them
        frame = pd.DataFrame(matrix[1:], columns=matrix[0])
    else:
        nm = in_nm(numeric[axis].astype(float))
        assert nm is not None
        if matrix.shape == (len(nm), len(nm)):
            raise UnreadableError(f"has a square matrix '{name}', so rows or columns could be the scans")
        if WAVENUMBER.search(axis):
            nm = nm_of_wavenumbers(nm)
        matrix = matrix if matrix.shape[1] == len(nm) else matrix.T
        described = {key: array for key, array in variables.items() if array.shape == (len(matrix),)}
        columns = pd.DataFrame({key.rpartition(".")[2]: array for key, array in described.items()})
        frame = pd.concat([columns, pd.DataFrame(matrix, columns=list(map(label, nm.tolist())))], axis=1)
    sheet = sheet_of_frame(frame, f"{path}, variable '{name}'")
    sheet.notes.append(f"Read {sheet.source}" + (f", with the wavelengths in '{axis}'." if axis else "."))
    scans = read_sheet(sheet, options)
    scans.quantity = scans.quantity or _quantity(name)
    if len(scans.values) == 1 and scans.facts.pop("numbered", False):
        scans.ids = None
    return scans


def _load(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat

    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            raise UnreadableError(
                f"is a MATLAB file of version 7.3, which cannot be read. {_SAVE_AGAIN}",
                code="format-unsupported",
            )
    try:
        with ignoring_warnings():
            return loadmat(path, simplify_cells=True)
    except Exception as error:  # SciPy has no one error for a damaged file
        raise UnreadableError(f"is damaged or is not a MATLAB file ({error})", code="file-damaged") from None


def _arrays(struct: dict[str, Any], prefix: str) -> Iterator[tuple[str, Array]]:
    """Yield the vectors and matrices in a struct and those within it, with names such as ``data.wl``."""
    for name, value in struct.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            fields = {key: [item.get(key) for item in value] for key in value[0]}  # a struct for each scan
            value = {key: _stacked(cells) for key, cells in fields.items()}
        if isinstance(value, dict):
            yield from _arrays(value, f"{prefix}{name}.")
        elif (
            isinstance(value, np.ndarray)
            and value.ndim in (1, 2)
            and value.size > 1
            and not value.dtype.names
        ):
            yield prefix + name, value


def _stacked(cells: list[Any]) -> Array | None:
    """Stack one field of many structs. A vector that all of them share, such as wavelengths, comes once."""
    if len({np.shape(cell) for cell in cells}) > 1:
        return None
    array = np.array(cells)
    return array[0] if array.ndim == 2 and (array == array[0]).all() else array


def _axis_name(arrays: dict[str, Array]) -> str | None:
    """Find the vector of wavelengths: so named, or else the one that runs along a matrix like wavelengths."""
    vectors = [k for k, array in arrays.items() if array.ndim == 1 and in_nm(array.astype(float)) is not None]
    vectors = [
        k for k in vectors if any(len(arrays[k]) in arrays[other].shape for other in arrays if other != k)
    ]
    named = [k for k in vectors if WAVELENGTH.match(k.rpartition(".")[2])]
    found = named or [k for k in vectors if len(arrays[k]) > 3 and is_regular(arrays[k].astype(float))]
    return max(found, key=lambda name: len(arrays[name]), default=None)


def _quantity(name: str) -> str:
    field = name.rpartition(".")[2]
    return {"R": "reflectance", "T": "transmittance"}.get(field) or quantity_named(field)


def _matrix_name(arrays: dict[str, Array], axis: str | None, options: ReadOptions) -> str:
    """Choose the array of spectra: as the user says, or by its name, or the only one."""
    names = [
        name for name in arrays if name != axis and (axis is None or len(arrays[axis]) in arrays[name].shape)
    ]
    for asked in options.sheet:
        if asked in names:
            return asked
    choices = [name for name in names if arrays[name].ndim == 2] or names
    choices = (
        [name for name in choices if _quantity(name) == "reflectance"]
        or [name for name in choices if not _quantity(name)]
        or choices
    )
    if not choices:
        raise UnreadableError(f"holds no matrix of spectra. MATLAB's tables cannot be read. {_SAVE_AGAIN}")
    if len(choices) > 1 and options.sheet:
        raise unknown("matrix", options.sheet[0], names, "sheet")
    if len(choices) > 1:
        raise UnreadableError(
            f"has several possible spectra: {listing(choices)}. Choose one with {option('sheet')}",
            code="sheet-unclear",
            option="sheet",
            choices=choices,
        )
    return choices[0]
