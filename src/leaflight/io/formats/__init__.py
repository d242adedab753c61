"""The file formats. A new one is a function that returns ``FileScans``, and a row of ``FORMATS``."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from leaflight.io.file_scans import FileScans, UnreadableError
from leaflight.io.formats import asd, avantes, cid, envi, jcamp, matlab, sed, svc, table, text
from leaflight.io.tables.sources import TABLE_SUFFIXES
from leaflight.spectra.options import ReadOptions


class Format(NamedTuple):
    """A reader, and how its files are known: by suffix, or a ``signature`` in their first bytes."""

    name: str
    read: Callable[[Path, ReadOptions], FileScans]
    suffixes: tuple[str, ...] = ()
    signature: bytes | None = None


# The first row that fits a file is taken, so a new one goes above the last two, which fit almost any text.
FORMATS = [
    Format("ASD binary", asd.read, (".asd",), rb"(?s)(?:ASD|asd|as\d).{0,200}\x00"),
    Format("SVC", svc.read, (".sig",), rb".{0,20}Spectra Vista"),
    Format("Spectral Evolution", sed.read, (".sed",), rb"(?s).{0,4}Comment:.{0,3000}\nData:"),
    Format("ViewSpec text", text.read_viewspec, (), rb"(?s).{0,20}Text conversion of header file"),
    Format("Ocean Optics text", text.read_ocean, (), rb"(?s).*\n>>>>>"),
    Format("Avantes text", avantes.read, (".ttt", ".trt", ".tat"), avantes.SIGNATURE),
    Format("CID SpectraVue", cid.read, (), cid.SIGNATURE),
    Format("JCAMP-DX", jcamp.read, (".jdx", ".dx", ".jcm"), rb"(?i).{0,3}(\s*\$\$.*\n)*\s*##TITLE *="),
    Format("MATLAB", matlab.read, (".mat",), rb"MATLAB \d\.\d MAT-file"),
    Format("ENVI library", envi.read, (".sli", ".hdr")),
    Format("two-column text", text.read_two_columns, (), text.TWO_COLUMNS),
    Format("table", table.read, TABLE_SUFFIXES),
]
SUFFIXES = tuple(suffix for format in FORMATS for suffix in format.suffixes)


def is_known(name: str) -> bool:
    """Tell whether a file in a folder is worth opening. ASD instruments also number files .000, .001, ..."""
    suffix = "." + name.rpartition(".")[2].lower()
    return suffix in SUFFIXES or bool(re.fullmatch(r"\.\d{3}", suffix))


def read_file(name: str, options: ReadOptions) -> FileScans:
    """Read the scans in a file of any format."""
    path = Path(name)
    with open(path, "rb", buffering=0) as file:
        head = file.read(4096)
    if not head:
        raise UnreadableError("is empty", code="file-empty")
    suffix = path.suffix.lower()
    for format in FORMATS:
        if re.match(format.signature, head) if format.signature else suffix in format.suffixes:
            return format.read(path, options)
    for format in FORMATS:  # the file lacks its signature, and the reader will say what is wrong with it
        if suffix in format.suffixes:
            return format.read(path, options)
    raise UnreadableError(f"is in none of the formats that can be read: {', '.join(f.name for f in FORMATS)}")
