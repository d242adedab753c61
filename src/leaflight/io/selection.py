"""Choosing scans by conditions."""

import operator
import re
from typing import Any

from leaflight.plain import Array
from leaflight.spectra.data import Spectra

_ORDER = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def matches(spectra: Spectra, condition: str) -> Array:
    """Which scans meet a condition such as ``year=2025``, ``site!=a,b`` or ``lai>2``."""
    name, sign, wanted = re.split(r"(!=|>=|<=|=|>|<)", condition, maxsplit=1)
    column = spectra.column(name.strip())
    if sign in _ORDER:
        return _ORDER[sign](column, float(wanted)).to_numpy()
    return column.astype(str).isin(wanted.split(",")).to_numpy() == (sign == "=")


def select(spectra: Spectra, where: Any = None, exclude: Any = None) -> Spectra:
    """The scans that meet every ``where`` and no ``exclude``."""
    for conditions, wanted in ((where, True), (exclude, False)):
        for condition in [conditions] if isinstance(conditions, str) else conditions or ():
            spectra = spectra.take(matches(spectra, condition) == wanted)
    return spectra
