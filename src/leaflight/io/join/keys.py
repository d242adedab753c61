"""When two spellings name the same sample or the same day."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array
from leaflight.io.column_names import is_date_name
from leaflight.io.formats import SUFFIXES
from leaflight.io.tables.cells import texts
from leaflight.io.tables.dates import parse_dates, readings

# A scan file's extensions, with what instruments' software adds to the name before them.
_SUFFIX = "|".join(map(re.escape, (*SUFFIXES, ".ref", ".raw")))
EXTENSION = re.compile(rf"(?:(?:_moc|_resamp)*(?:{_SUFFIX}))+$", re.IGNORECASE)
_DASHES = re.compile("[‐‑‒–—―−]+")


@lru_cache(maxsize=65536)
def loose(text: str) -> str:
    """Give one spelling to ``P01`` and ``p01.asd``, and to ``007`` and ``7.0``. ``1.10`` is not ``1.1``."""
    text = EXTENSION.sub("", unicodedata.normalize("NFKC", text).strip()).casefold().replace("\\", "/")
    whole_number = re.fullmatch(r"0*(\d+)(\.0+)?", text)
    return whole_number[1] if whole_number else _DASHES.sub("-", text)


def as_number(text: str) -> str:
    """Write what a spreadsheet makes of a text that it takes for a number: 1.1 of 1.10, and 20 of 2E1."""
    if not re.fullmatch(r"\d{1,20}([.,]\d{1,20})?([eE][+-]?\d\d?)?", text):
        return text
    number = f"{Decimal(text.replace(',', '.')).normalize():f}"
    return number.replace(".", ",") if "," in text else number


@lru_cache(maxsize=65536)
def plain_key(text: str) -> str:
    """Give one spelling also to ``P1``, ``P01`` and ``p_1``. ``1-11`` and ``11-1`` stay apart."""
    text = re.sub(r"(?<![\d.])0+(?=\d)", "", loose(text))
    text = re.sub(r"(?<=\w)[_\- ]+(?=\w)", " ", text)
    return re.sub(r"(?<=\D) | (?=\D)", "", text)


def loosely(values: Array) -> Array:
    """Apply ``loose`` to each text."""
    return np.array([loose(text) for text in values], dtype=object)


def is_file_name(id: str) -> bool:
    """Tell whether an id is the name of a scan's file."""
    return bool(EXTENSION.search(id) or re.search(r"[^\d.].*\.0\d\d$", id))


def as_column(values: Array) -> pd.Series:
    """Make a column of texts: whole numbers where none loses a leading zero, and missing where blank."""
    column = pd.Series(values, dtype=object).mask(values == "")
    if all(re.fullmatch(r"0|[1-9]\d{0,14}|", text) for text in set(values)):
        return pd.to_numeric(column)
    return column.infer_objects()


def as_days(ours: Array, theirs: pd.Series, source: str, order: str | None) -> tuple[Array, Array] | None:
    """Spell the scans' values and a sheet's column like ``2025-05-14``, or return None if they are no dates.

    Where day and month could be swapped on one side, the other side settles it.
    """
    scans, sheet = pd.Series(ours, name="the scans' date"), pd.Series(texts(theirs), name=theirs.name)
    sides = [set(scans) - {""}, set(sheet) - {""}]
    if not all(any(map(readings, side)) for side in sides):
        return None
    if not is_date_name(theirs.name):
        written = sides[0] | sides[1]
        if all(map(str.isdigit, written)) or not all(map(readings, written)):
            return None
    sheet = sheet.where(sheet.str.contains(r"\d"), "")  # a remark, or a blank's row
    known = pd.Series(dtype=object)
    for side in (scans, sheet):
        with suppress(LeaflightError):
            known = parse_dates(side, order)
    scan_days = parse_dates(scans, order, known)
    try:
        sheet_days = parse_dates(sheet, order, known)
    except LeaflightError as error:
        raise LeaflightError(
            f"{source}: {error}", code=error.code, option=error.option, choices=error.choices
        ) from None
    return texts(scan_days.dt.normalize()), texts(sheet_days.dt.normalize())


def comparable(ours: Array, theirs: pd.Series, source: str, order: str | None) -> tuple[Array, Array]:
    """Spell both sides so that equal days or names compare equal."""
    return as_days(ours, theirs, source, order) or (loosely(ours), loosely(texts(theirs)))
