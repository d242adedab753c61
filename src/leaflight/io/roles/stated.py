"""The roles that the user chose by options, as columns of the table."""

import re
from collections.abc import Mapping
from typing import Any

from leaflight._utils.errors import LeaflightError
from leaflight.spectra.columns import is_among, name_key, name_list, with_commas_restored
from leaflight.spectra.data import Spectra

NONE = "none"  # the value of an option which says that no column has this role


def stated_columns(spectra: Spectra, stated: Mapping[str, Any], strict: bool) -> dict[str, list[str]]:
    """List the columns that each option names. Unless ``strict``, pass over an option that names others."""
    found = {}
    for option, value in stated.items():
        if option == "scan":  # the reader has already made that column the ids
            continue
        try:
            found[option] = _columns(spectra, value)
        except LeaflightError as error:
            if strict:
                error.option = option
                raise
    return found


def _columns(spectra: Spectra, value: Any) -> list[str]:
    """Read lists such as ``rep/block``, ``row,col`` and ``site+year``. A heading may hold those signs too."""
    headings = [*spectra.samples, "id"]
    columns = []
    for item in with_commas_restored(name_list(value), headings):
        if is_among(item, headings):
            columns.append(item)
        elif name_key(item) != NONE:
            columns += [item] if _is_heading(spectra, item) else re.split(r"\s*[/+]\s*", item)
    return [str(spectra.column(name).name) for name in columns]


def _is_heading(spectra: Spectra, name: str) -> bool:
    try:
        spectra.column(name)
    except LeaflightError:
        return False
    return True
