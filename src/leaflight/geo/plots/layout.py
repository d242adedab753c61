"""The names of a trial's plots as a grid: from a layout sheet as people save it, or by numbering."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.limits import check_limit
from leaflight._utils.notices import notice
from leaflight._utils.paths import is_path
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.options import GridOptions
from leaflight.geo.plots.field_book import grid_of_list
from leaflight.geo.plots.grid import numbered
from leaflight.io.column_names import columns_called
from leaflight.io.tables.cells import ABSENT, cell_text, tidy
from leaflight.io.tables.delimited import delimited_cells
from leaflight.io.tables.sources import is_workbook
from leaflight.io.tables.workbooks import workbook_cells
from leaflight.spectra.columns import name_key

_NO_PLOT = (*ABSENT, "-", "--", "–", "—", ".")
# What stands before the number of a row or a column. R writes V1 or X1.
_AXIS_WORDS = r"[vxrc]|col(umn|onne|umna)?|row|range|pass|bed|spalte|reihe|zeile|rang|ligne|fila"


def plot_names(options: GridOptions, notes: list[str] | None = None) -> Array:
    """Give the name of the plot in each row and column, with a blank where there is none."""
    if options.layout is not None:
        return _read_layout(options, notes)
    if options.rows is None or options.columns is None:
        raise LeaflightError(
            f"Give {option('rows')} and {option('columns')}, or a sheet of names as {option('layout')}.",
            code="missing-option",
            option="rows" if options.rows is None else "columns",
        )
    check_limit("plots in a grid", options.rows * options.columns)
    corner = int(options.first_corner)
    return numbered(options.rows, options.columns, options.first_plot, corner, options.serpentine)


def _read_layout(options: GridOptions, notes: list[str] | None) -> Array:
    source = str(options.layout) if is_path(options.layout) else "The layout"
    lines, skipped = _cells(options), {name.casefold() for name in options.skip}
    names = grid_of_list(lines, source, notes)
    if names is not None:
        labels = [np.zeros(count, dtype=bool) for count in names.shape]
    else:
        rows = {number: row for number, row in enumerate(lines, 1) if len(row) > 1 or any(row)}
        check_limit("plots in a grid", sum(map(len, rows.values())))
        names = _trimmed(_rectangle(_without_titles(rows, source, notes), source))
        if options.rows is None:
            _ask_about_lone_word(names, source)
        if names.size and names.shape != (options.rows, options.columns):
            names = _without_labels(names, source, notes)
        labels = [_unlike_the_rest(names, skipped), _unlike_the_rest(names.T, skipped)]
    names = _lines_in_field(names, labels, options, source)
    for place, name in np.ndenumerate(names):
        if not _is_plot(name, skipped):
            names[place] = ""
    _check_names(names, source)
    return names


def _cells(options: GridOptions) -> list[list[str]]:
    layout = options.layout
    if isinstance(layout, pd.DataFrame):
        header = [list(layout)] if columns_called("row", layout) and layout.shape[1] > 2 else []
        rows = header + layout.to_numpy(dtype=object).tolist()
    elif not is_path(layout):
        rows = [np.ravel(row).tolist() for row in np.atleast_1d(np.array(layout, dtype=object))]
    elif is_workbook(Path(layout)):
        rows = _one_sheet(layout, options.sheet)
    else:
        rows = delimited_cells(Path(layout), options.encoding)
    rows = [[tidy(cell_text(cell)) for cell in row] for row in rows]
    if any(re.fullmatch(r"\d+\.(?!0$)\d+", cell) for row in rows for cell in row):
        return rows
    return [[re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in row] for row in rows]  # as pandas writes 101


def _one_sheet(path: str, wanted: str | None) -> list[list[Any]]:
    sheets = {tab: rows for tab, rows in workbook_cells(Path(path)).items() if rows}
    chosen = [tab for tab in sheets if wanted is None or name_key(tab) == name_key(wanted)]
    if sheets and len(chosen) != 1:
        raise LeaflightError(
            f"{path} has the sheets {listing(map(repr, sheets))}. Choose the layout with {option('sheet')}.",
            code="sheet-unclear",
            option="sheet",
            choices=sheets,
        )
    return sheets[chosen[0]] if sheets else []


def _without_titles(rows: dict[int, list[str]], source: str, notes: list[str] | None) -> dict[int, list[str]]:
    """Leave out titles above the grid and remarks below it: short rows whose words are unlike any name."""
    filled = {number: list(filter(None, row)) for number, row in rows.items() if any(row)}
    most = max(map(len, filled.values()), default=0)
    forms = {_form(cell) for cells in filled.values() if len(cells) == most for cell in cells}
    full = [number for number, cells in filled.items() if len(cells) == most]
    titles = [
        number
        for number, cells in filled.items()
        if not full[0] <= number <= full[-1]
        and (cells[0].endswith(":") or not {*forms, *_NO_PLOT} & set(map(_form, cells)))
    ]
    for number in titles:
        notice(
            f"{source}: left out row {number}, '{' '.join(filled[number])}', which names no plot.",
            notes,
            code="layout-title",
        )
    return {number: row for number, row in rows.items() if number not in titles}


def _ask_about_lone_word(names: Array, source: str) -> None:
    """Ask about one word above a grid of words. A title that was taken for a plot would shift every row."""
    words = list(filter(None, names[0])) if len(names) > 1 and names.shape[1] > 2 else []
    if len(words) == 1 and not re.search(r"\d", words[0]):
        raise LeaflightError(
            f"{source} has only '{words[0]}' in its first row. If that is a title, delete it. If it is a "
            f"plot, give {option('rows', len(names))}.",
            code="layout-shape",
            option="rows",
            choices=[len(names)],
        )


def _form(name: str) -> str:
    """Reduce a name to its pattern, so that P12 and Q7 are alike."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", name))


def _rectangle(rows: dict[int, list[str]], source: str) -> Array:
    """Refuse rows of unequal length, where a missing name would shift all those after it."""
    lengths = Counter(len(row) for row in rows.values() if any(row))
    width = lengths.most_common(1)[0][0] if lengths else 0
    for number, row in rows.items():
        if any(row) and (len(row) < width or any(row[width:])):
            raise _wrong_shape(
                f"{source}, row {number} has {len(row)} cells, but other rows have {width}. Give every row "
                "as many, with a blank or a dash where there is no plot.",
                cause="ragged",
                row=number,
                cells=len(row),
            )
    cells = [(row + [""] * width)[:width] for row in rows.values()]
    return np.array(cells, dtype=object).reshape(len(rows), width)


def _trimmed(names: Array) -> Array:
    rows, columns = np.nonzero(names != "")
    if not len(rows):
        return names[:0, :0]
    return names[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def _without_labels(names: Array, source: str, notes: list[str] | None) -> Array:
    """Leave out a first row and a first column that only count the columns and the rows."""
    if min(names.shape) < 2:
        return names
    top, side, body = names[0, 1:], names[1:, 0], names[1:, 1:]
    corner_is_name = _form(names[0, 0]) in {_form(name) for name in body.flat if name}
    if not corner_is_name and _counter(top) is not None and _counter(side) is not None:
        found, names = "row and column", body
    elif _are_labels(names[0], names[1:]):
        found, names = "row", names[1:]
    elif _are_labels(names[:, 0], names[:, 1:]):
        found, names = "column", names[:, 1:]
    else:
        return names
    notice(f"{source}: took the first {found} for headings, not for plots.", notes, code="layout-headings")
    return names


def _counter(cells: Array) -> str | None:
    """Find the word before numbers that count up or down from 0 or 1. Return None for other cells."""
    if list(cells) == [chr(ord("A") + step) for step in range(len(cells))]:
        return ""
    parts = [found for cell in cells if (found := re.fullmatch(r"(\D*?)[ ._]?(\d+)", cell))]
    words, numbers = {part[1].casefold() for part in parts}, [int(part[2]) for part in parts]
    if len(parts) < len(cells) or len(words) > 1 or set(np.diff(numbers)) not in ({1}, {-1}):
        return None
    word = words.pop()
    return word if word or min(numbers) <= 1 else None


def _are_labels(cells: Array, others: Array) -> bool:
    """Tell cells that count the rows or columns from plots that happen to be numbered along them."""
    word, rest = _counter(cells), set(others.flat) - {""}
    if word is None:
        return False
    if word:
        shared = any(re.fullmatch(rf"{re.escape(word)}[ ._]?\d+|[a-z]\d+", name.casefold()) for name in rest)
        return bool(re.fullmatch(_AXIS_WORDS, word)) and not shared
    alike = [name for name in rest if _form(name) == _form(cells[0])]
    continued = [name for name in alike if not name.isdecimal() or int(name) <= max(len(cells) + 1, 99)]
    return set(cells) <= rest or not continued


def _is_plot(name: str, skipped: set[str]) -> bool:
    return name not in _NO_PLOT and name.casefold() not in skipped


def _kind(name: str) -> str:
    """Reduce a name to its pattern, but keep a word that is followed by a count, as in Rep2 or Block B."""
    counted = re.fullmatch(r"([^\W\d_]{2,})(?:[\W_]*\d+|[\W_]+(?:[IVX]+|[A-Z]))", name)
    return counted[1].casefold() if counted else _form(name)


def _unlike_the_rest(names: Array, skipped: set[str]) -> Array:
    """Mark the rows that may be labels: none of their cells is like most names, or the last only counts."""
    kinds = [{_kind(name) for name in row if _is_plot(name, skipped)} for row in names]
    counts = Counter(_kind(name) for name in names.flat if _is_plot(name, skipped))
    if len(names) < 2 or not counts:
        return np.zeros(len(names), dtype=bool)
    usual, count = counts.most_common(1)[0]
    unlike = np.array([bool(own) and usual not in own and count > counts.total() / 2 for own in kinds])
    unlike[-1] |= names.shape[1] > 1 and _are_labels(names[-1], names[:-1])
    return unlike


def _lines_in_field(names: Array, labels: list[Array], options: GridOptions, source: str) -> Array:
    """Leave out the rows and columns that take no room in the field. Ask about labels and empty ones."""
    shown = np.where(labels[0][:, None] | labels[1], "", names)
    kept = []
    for axis, lines, others, is_label, wanted, track in (
        ("row", names, shown, labels[0], options.rows, options.row_track),
        ("column", names.T, shown.T, labels[1], options.columns, options.column_track),
    ):
        is_empty = (others == "").all(axis=1) & ~is_label
        readings = [~is_label, np.ones(len(lines), dtype=bool), ~is_label & ~is_empty]
        if track is not None:  # then the empty ones stay, and do not count as plots
            by_count = {int((keep & ~is_empty).sum()): keep for keep in readings[:2]}
        else:
            by_count = {int(keep.sum()): keep for keep in readings}
        if wanted is None and len(by_count) > 1:
            raise _question(lines, is_label, list(by_count), axis, source)
        if wanted is not None and wanted not in by_count:
            raise _wrong_shape(
                f"{source} has {names.shape[0]} rows and {names.shape[1]} columns, which is not what "
                f"{option('rows')} and {option('columns')} say. A layout needs neither.",
                cause="other-size",
            )
        kept.append(by_count[wanted] if wanted else readings[0])
    return names[np.ix_(*kept)]


def _question(lines: Array, is_label: Array, counts: list[int], axis: str, source: str) -> LeaflightError:
    name = f"{axis}s"
    track = f"If they are tracks, give their width as {option(f'{axis}_track')}"
    if not is_label.any():
        text = (
            f"{source} has empty {name} between its plots. {track}. Give {option(name, counts[0])} if each "
            f"is as wide as a plot in the field, or {option(name, counts[1])} to leave them out."
        )
        return LeaflightError(text, code="layout-gaps", option=name, choices=counts)
    text = (
        f"In {source}, {listing(filter(None, lines[is_label].flat), 3)} may be labels, or plots. Give "
        f"{option(name, counts[0])} if they are labels, or {option(name, counts[1])} if they take room in "
        "the field."
    )
    if len(counts) > 2:
        text += f" Empty {name} count in both. {track}, or leave them out too with {option(name, counts[2])}."
    return LeaflightError(text, code="layout-labels", option=name, choices=counts)


def _check_names(names: Array, source: str) -> None:
    counts = Counter(filter(None, names.flat))
    if not counts:
        raise _wrong_shape(f"{source} names no plot.", cause="empty")
    if repeated := [name for name, count in counts.most_common() if count > 1]:
        raise LeaflightError(
            f"{source} repeats {listing(repeated)}. A layout is a grid in which each plot has a "
            f"name of its own. Name borders and fillers with {option('skip')} to leave them out.",
            code="plot-ids-repeat",
            option="skip",
            choices=repeated,
        )


def _wrong_shape(message: str, **fields: Any) -> LeaflightError:
    return LeaflightError(message, code="layout-shape", option="layout", **fields)
