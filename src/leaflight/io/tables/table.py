"""Plain tables such as lab sheets, with each column typed."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaflight._utils.errors import LeaflightError
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight.io.column_names import DESIGN, NAMES_OF_THINGS, WHEN, is_called, is_id_name
from leaflight.io.tables.cells import tidy, to_numbers
from leaflight.io.tables.column_types import (
    as_dates,
    holds_numbers,
    numbers_or_labels,
    unescaped,
    with_design_carried_down,
    words,
)
from leaflight.io.tables.reshaping import with_a_column_per_trait, with_a_row_per_date
from leaflight.io.tables.sheets import Sheet
from leaflight.io.tables.sources import choose_sheet
from leaflight.io.tables.units import common_unit
from leaflight.spectra.columns import find_column, is_among, name_key, name_list, own_column
from leaflight.spectra.options import ReadOptions

_SPARED = (*DESIGN, *WHEN, "plant")


@dataclass
class Table:
    """A plain table, and where each of its rows stands, for messages."""

    frame: pd.DataFrame
    source: str
    rows: Array
    cell_rows: dict[str, Array] = field(default_factory=dict, kw_only=True)  # where cells stand in other rows

    def place(self, row: int) -> str:
        """Say where a row stands in its file."""
        return f"{self.source}, row {self.rows[row]}"

    def column(self, name: str) -> pd.Series:
        """Find a column by its name in any letter case."""
        try:
            return self.frame[find_column(name, self.frame)]
        except LeaflightError as error:
            raise LeaflightError(f"{self.source}: {error}") from None


def read_table(path: Any) -> pd.DataFrame:
    """Read any plain sheet, with numbers as numbers and ids as they were typed."""
    return open_table(path, ReadOptions()).frame


def open_table(
    path: Any,
    options: ReadOptions,
    suits: Callable[[Sheet], bool] = lambda sheet: True,
    reshape: Callable[[Sheet], Sheet] = lambda sheet: sheet,
) -> Table:
    """Read the table in a file or DataFrame; in a workbook, that on the sheet that ``suits``."""
    sheet = choose_sheet(path, options, suits)
    require_rows(sheet)
    sheet.refuse_long_rows()
    sheet = reshape(sheet)
    frame = to_frame(sheet, range(len(sheet.names)), options)
    for note in sheet.notes:
        notice(note, options.notes, code="table-tidied", weight="record")
    return Table(frame, sheet.source, sheet.rows, cell_rows=sheet.cell_rows)


def with_a_row_per_sample(sheet: Sheet, options: ReadOptions, by_date: bool = True) -> Sheet:
    """Turn a sheet of values that has a row per trait or, ``by_date``, a column per date."""
    for place in range(len(sheet.names) if options.missing else 0):
        sheet = _with_blanks(sheet, place, options)
    sheet = with_a_column_per_trait(sheet, name_list(options.average_over))
    return with_a_row_per_date(sheet) if by_date and not options.every_date else sheet


def require_rows(sheet: Sheet) -> None:
    """Raise if a sheet is only a header."""
    if not len(sheet.rows):
        raise LeaflightError(f"{sheet.source} has no rows below its header.", code="no-rows")


def to_frame(sheet: Sheet, places: Iterable[int], options: ReadOptions) -> pd.DataFrame:
    """Type some of a sheet's columns. Columns that share a name but differ are told apart by number."""
    labels = {*map(name_key, options.keys), *NAMES_OF_THINGS}
    names = {place: unescaped(sheet.names[place], sheet) or f"column_{place + 1}" for place in places}
    counts, columns = Counter(names.values()), {}
    earlier_units = dict(options.column_units)
    for place, name in names.items():
        is_label = name_key(name) in labels or is_called(("plot", "block"), name)
        column = numbers_or_labels(_with_blanks(sheet, place, options), place, is_label)
        column = as_dates(column.rename(name), options.date_order)
        if column.dtype.kind == "O" and (alike := _near_spellings(column)):
            sheet.notes.append(
                f"{sheet.source}: column '{name}' has {alike}. If they are one, spell them alike."
            )
        twins = [other for other in names if names[other] == name] if counts[name] > 1 else []
        same = all(sheet.columns[other].equals(sheet.columns[place]) for other in twins)
        name = name if same else f"{name} (column {place + 1})"
        columns[name] = column
        if sheet.units.get(place) and holds_numbers(column) and not is_label:
            earlier = earlier_units.get(own_column(name, earlier_units) or name, "")
            options.column_units[name] = common_unit(name, [earlier, sheet.units[place]], sheet.source)
    return with_design_carried_down(pd.DataFrame(columns, index=pd.RangeIndex(len(sheet.rows))), sheet.notes)


def _with_blanks(sheet: Sheet, place: int, options: ReadOptions) -> Sheet:
    """Empty the cells of one column that the user has called missing. Keys and the design are spared."""
    name = sheet.names[place]
    if not options.missing or is_among(name, options.keys) or is_id_name(name) or is_called(_SPARED, name):
        return sheet
    cells, texts = words(sheet, place), [tidy(str(text)) for text in options.missing]
    codes = to_numbers(pa.array(texts, pa.string()))[0]
    blank = np.isin(cells, texts) | np.isin(to_numbers(sheet.columns[place], sheet.mark)[0], codes)
    columns = list(sheet.columns)
    columns[place] = pc.if_else(blank, None, columns[place])
    return replace(sheet, columns=columns)


def _near_spellings(column: pd.Series) -> str:
    """Find two labels that differ only in letter case or a full stop. They stay apart, as Aa and AA must."""
    seen: dict[str, str] = {}
    for label in column.dropna().unique()[:1000]:
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            return f"both '{other}' and '{label}'"
    return ""
