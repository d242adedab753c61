"""Plots, dates and other labels of samples: finding their columns, and one spelling for their values."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from leaflight.errors import LeaflightError
from leaflight.io.dates import parse_dates
from leaflight.plain import Array
from leaflight.spectra.columns import name_key
from leaflight.spectra.data import Spectra

_ID = "(id|no|nr|num|number|name|code)?"
# Each role's column names, the likeliest first.
ROLES = {
    "plot": (
        f"(plot|parzelle|parcelle|parcela|小区){_ID}",
        f"(plant|tree|vine|pot){_ID}",
        f"(sample|leaf){_ID}",
        f"(subplot|quadrat|parcel|field){_ID}",
    ),
    "date": (
        "(sampling|sample|scan|measurement|obs)?(date|datum|fecha|日期)",
        "campaign|doy|dayofyear|day|das|dat",
        "(growth)?stage",
        "time",
    ),
    "season": ("year|jahr|年份?", "season"),
    "setting": (f"(site|location|trial|experiment|crop|species|instrument){_ID}",),
}


def columns_for(role: str, samples: pd.DataFrame) -> list[str]:
    """The columns whose names suggest a role."""
    return [name for pattern in ROLES[role] for name in samples if re.fullmatch(pattern, name_key(name))]


def labels_of(column: pd.Series) -> Array:
    """Text that is equal where the values mean the same: 7 and 7.0, or two spellings of a day."""
    codes, values = pd.factorize(column)
    distinct = pd.Series(values)
    if distinct.dtype.kind != "M" and re.fullmatch(ROLES["date"][0] + "|time", name_key(column.name)):
        with suppress(LeaflightError):  # then they are names, such as "heading"
            distinct = parse_dates(distinct)
    if distinct.dtype.kind == "M":
        texts = distinct.dt.strftime("%Y-%m-%d").fillna("").tolist()
    else:
        texts = [re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(str(value).split())) for value in distinct]
    return np.array([*texts, ""], dtype=object)[codes]


def labels_for(spectra: Spectra, name: str) -> Array:
    """The labels of a column, of several joined as ``site+plot``, or of a column's years as ``date:year``."""
    if name in spectra.samples or not re.search(r"\+|:year$", name):
        return labels_of(spectra.column(name))
    if "+" in name:
        parts = [labels_for(spectra, part.strip()) for part in name.split("+")]
        return np.array([" ".join(row) if all(row) else "" for row in zip(*parts, strict=True)], dtype=object)
    days = labels_for(spectra, name.removesuffix(":year"))
    return np.array([day[:4] if re.fullmatch(r"\d{4}-\d\d-\d\d", day) else "" for day in days], dtype=object)


def folded(labels: Array) -> Array:
    """Labels that ignore letter case, as people do."""
    return np.array([label.casefold() for label in labels], dtype=object)
