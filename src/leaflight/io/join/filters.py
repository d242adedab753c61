"""Choosing scans by conditions such as ``year=2025``, ``site!=a,b`` or ``lai>2``."""

import operator
import re
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
import pyarrow as pa

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.notices import notice
from leaflight._utils.options import COMMAS
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import is_date_name
from leaflight.io.derived import derive
from leaflight.io.join.keys import as_number, loose, plain_key
from leaflight.io.roles.dates import day_columns
from leaflight.io.tables.cells import texts, tidy, to_numbers
from leaflight.io.tables.dates import holds_dates, parse_dates, readings
from leaflight.spectra.columns import name_key
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions

_ORDER = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def parse_condition(condition: str) -> tuple[str, str, str]:
    """Split a condition into its column, its sign and its value."""
    found = re.fullmatch(r"([^<>=]+?)(!=|>=|<=|==|=|>|<)(.*)", condition, re.DOTALL)
    if not found:
        raise LeaflightError(
            f"Cannot read the condition '{condition}'. Write it like year=2025, site!=a,b or lai>2.",
            code="bad-condition",
        )
    return found[1].strip(), found[2], tidy(found[3])


def matches(spectra: Spectra, condition: str) -> Array:
    """Tell which scans meet a condition. ``year`` and ``month`` come from the date; ``*`` is any text."""
    return _matches(spectra, condition)[0]


def select_and_derive(spectra: Spectra, options: ReadOptions) -> Spectra:
    """Keep the scans that meet every ``where`` and no ``exclude``, and add the derived columns.

    Conditions come first, so that they can keep bad values out, unless they test a derived column.
    """
    derived = {name_key(recipe.partition("=")[0]) for recipe in options.derive}
    early, late = [], []
    for name, conditions in (("exclude", options.exclude), ("where", options.where)):
        for condition in conditions:
            if name_key(parse_condition(condition)[0]) in derived:
                late.append((name, condition))
            else:
                early.append((name, condition))
    for name, condition in early:
        spectra = _select(spectra, name, condition, options.notes)
    for recipe in options.derive:
        spectra = derive(spectra, recipe, options.notes)
    for name, condition in late:
        spectra = _select(spectra, name, condition, options.notes)
    return spectra


def _select(spectra: Spectra, name: str, condition: str, notes: list[str]) -> Spectra:
    """Apply one condition of the option ``name``, which is ``where`` or ``exclude``."""
    met, complaints = _matches(spectra, condition)
    keep = met if name == "where" else ~met
    if not keep.any():
        message = f"{option(name, condition)} leaves no scans. {listing(complaints, 1)}"
        raise LeaflightError(message.strip(), code="nothing-selected", option=name)
    action = "Keeping only" if name == "where" else "Excluding"
    text = f"{action} {condition} leaves {keep.sum()} of {len(keep)} scans. {listing(complaints, 1)}"
    notice(
        text.strip(), notes, code="selected", option=name, weight="worth knowing" if complaints else "record"
    )
    return spectra if keep.all() else spectra.take(keep)


def _column(spectra: Spectra, name: str) -> pd.Series:
    """Find the column that a condition names, among the samples' own or else those that scans imply."""
    key = name_key(name)
    if key not in map(name_key, spectra.samples):
        dates = day_columns(spectra.samples)
        if key in ("year", "month") and dates:
            return getattr(parse_dates(spectra.samples[dates[0]]).dt, key).rename(name)
        if key in ("sample", "file"):
            return spectra.scans[key]
    return spectra.column(name)


def _matches(spectra: Spectra, condition: str) -> tuple[Array, list[LeaflightError]]:
    """Return the mask of the scans that meet a condition, and a complaint for each value that none has."""
    name, sign, wanted = parse_condition(condition)
    column = _column(spectra, name)
    codes, written = pd.factorize(texts(column))
    dated = holds_dates(column) or (is_date_name(column.name) and all(map(readings, filter(None, written))))
    if sign in _ORDER:
        values, limit = _as_days(written, wanted) if dated else _as_numbers(written, wanted, condition)
        return np.asarray(_ORDER[sign](values, limit))[codes], []
    found, complaints = np.zeros(len(written), dtype=bool), []
    for value in [wanted] if wanted in written else [part.strip() for part in re.split(COMMAS, wanted)]:
        equal = _equal(written, as_number(value) if column.dtype.kind in "fi" else value, dated)
        found |= equal
        if not equal.any():
            complaints.append(unknown(f"scan whose {column.name} is", value, filter(None, written)))
    return ~found[codes] if sign == "!=" else found[codes], complaints


def _equal(written: Array, value: str, dated: bool) -> Array:
    """Tell which texts are the same day as a value, or the same text, or failing that another spelling."""
    if dated and readings(value):
        days, day = _as_days(written, value)
        return np.asarray(days == day)
    if value in written:
        return written == value
    if "*" in value:
        return np.array([fnmatchcase(loose(text), loose(value).replace("[", "[[]")) for text in written])
    return np.array([plain_key(text) == plain_key(value) for text in written])


def _as_days(written: Array, wanted: str) -> tuple[pd.Series, pd.Timestamp]:
    days = parse_dates(pd.Series(written, name="date"))
    day = parse_dates(pd.Series([wanted], name="date"), like=days).iloc[0]
    return (days if ":" in wanted else days.dt.normalize()), day


def _as_numbers(written: Array, wanted: str, condition: str) -> tuple[Array, float]:
    numbers, unread = to_numbers(pa.array([*written, wanted], pa.string()))
    if unread.any() or np.isnan(numbers[-1]):
        text = next(iter(np.array([*written, wanted])[unread]), wanted)
        raise LeaflightError(
            f"The condition '{condition}' compares numbers, but '{text}' is not one.", code="not-a-number"
        )
    return numbers[:-1], numbers[-1]
