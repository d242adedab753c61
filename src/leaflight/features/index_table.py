"""The table of indices and the papers' sets of them. It imports nothing heavy, so help can list them."""

import csv
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from leaflight._utils.errors import unknown
from leaflight._utils.options import as_list


class Index(NamedTuple):
    name: str
    formula: str
    purpose: str
    source: str


_LAI = "DVI IDVI MTVI2 NDVI SR RDVI MSR SAVI OSAVI EVI"
_CHLOROPHYLL = "MTCI MNDVI8 SIPI705 CIgreen CIrededge NDRE GNDVI mND705 MCARI705 TCARI_OSAVI"
SETS = {
    "wheat-nine": "NDVI860 CIgreen780 NDRE TCARI OSAVI MCARI SIPI PRI MTCI",
    "wheat-lai": _LAI,
    "wheat-chlorophyll": _CHLOROPHYLL,
    "wheat-twenty": f"{_LAI} {_CHLOROPHYLL}",
    "paulownia-chlorophyll": "GNDVI750 CIgreen RVI CIrededge VOG3 RNDVI NDVI PRI NPCI TVI500",
    "paulownia-water": "WI WBI NDWI MSI",
}


@cache
def table() -> dict[str, Index]:
    """Load every index by its name. A formula may name an index from an earlier row."""
    lines = files("leaflight.features").joinpath("indices.csv").read_text("utf-8").splitlines()
    return {row[0]: Index(*row) for row in csv.reader(lines[1:])}


def index_names(names: str | Sequence[str] | None) -> list[str]:
    """List the indices that names and sets stand for, in any letter case. None stands for all."""
    if names is None:
        return list(table())
    meanings = {name.casefold(): [name] for name in table()} | {key: SETS[key].split() for key in SETS}
    text = " ".join(map(str, as_list(names)))
    found = []
    for word in re.findall(r"[^\s,;]+", text):
        if word.casefold() not in meanings:
            raise unknown("index", word, [*SETS, *table()])
        found += meanings[word.casefold()]
    return list(dict.fromkeys(found))
