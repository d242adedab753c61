"""Text exports with wavelengths down the first column: ViewSpec, Ocean Optics and bare pairs of numbers."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from leaflight._utils.run import option
from leaflight.io.column_names import is_id_name
from leaflight.io.file_scans import FileScans, UnreadableError
from leaflight.io.formats import table
from leaflight.io.formats.numbers import number_rows, wavelengths
from leaflight.io.quantities import quantity_in_titles
from leaflight.io.tables.encoding import decode
from leaflight.io.tables.headers import WAVENUMBER, quantity_named
from leaflight.spectra.options import ReadOptions

_NUMBER = rb"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
_PAIR = rb" *%b(?: *[;,\t] *| +)%b[ \t]*\r?\n" % (_NUMBER, _NUMBER)
TWO_COLUMNS = rb"((?:[^\n\0]{0,300}\n){0,60}?)(?:%b){10}" % _PAIR


def read_viewspec(path: Path, options: ReadOptions) -> FileScans:
    """Read an export with its header, which describes the source file and not the quantity exported."""
    top, found, rest = path.read_bytes().partition(b"\nWavelength")
    line, _, body = rest.partition(b"\n")
    if not found or not line.strip():
        raise UnreadableError("is cut off before its data")
    header, separator = top.decode("latin-1"), line[:1]
    if re.search("cosine receptor|not compared to a white", header):
        held = "irradiance from a cosine receptor" if "cosine" in header else "counts or radiance"
        raise UnreadableError(
            f"holds {held} with no white reference, not reflectance", code="not-reflectance"
        )
    titles = line.strip(separator + b" \r").split(separator)
    names = [name.strip() for name in decode(b"\n".join(titles), path, options.encoding)[0].split("\n")]
    rows = number_rows(body, 1 + len(names), separator)
    nm = wavelengths(rows[:, 0])
    if (end := re.search(r"xmax= *(\d+)", header)) and nm[-1] < int(end[1]) - 5:
        raise UnreadableError(f"is cut off at {nm[-1]:g} nm")
    facts: dict[str, Any] = {"splices": " ".join(re.findall(r"Join between \w+ and \w+ was (\d+)", header))}
    if saved := re.search(r"Spectrum saved: (\S+) at (\S+)", header):
        facts["time"] = " ".join(saved.groups())
    if serial := re.search(r"instrument number was +(\d+)", header):
        facts["instrument"] = f"ASD {serial[1]}"
    return FileScans(rows[:, 1:].T.copy(), nm, None, facts, names if len(names) > 1 else None)


def read_ocean(path: Path, options: ReadOptions) -> FileScans:
    """Read a file of SpectraSuite or OceanView, which write counts and ratios (in percent) alike."""
    top, _, rest = path.read_bytes().partition(b"\n>>>>>")
    header = top.decode("latin-1")
    if re.search(r"(?im)^.*(referen|référen).*: *(no|non|nein)\s*$", header):
        raise UnreadableError(
            "holds raw counts with no white reference, not reflectance",
            code="not-reflectance",
            holds="counts",
        )
    if options.quantity is None:
        raise UnreadableError(
            "is an Ocean Optics file, which does not say if it holds reflectance, transmittance or counts. "
            f"If it is reflectance, give {option('quantity', 'reflectance')}",
            code="quantity-unclear",
            option="quantity",
            choices=["reflectance"],
        )
    rows = number_rows(rest.partition(b"\n")[2].partition(b">>>>>")[0], 2)
    facts, scale = {}, None if options.quantity == "absorbance" else options.scale or 100
    if stamp := re.search(r": \w{3} (\w{3} \d+) ([\d:]+) \S+ (\d{4})", header):
        facts["time"] = f"{stamp[1]} {stamp[3]} {stamp[2]}"
    if serial := re.search(r"Spectrometers?: (\S+)", header):
        facts["instrument"] = f"Ocean Optics {serial[1]}"
    return FileScans(rows[None, :, 1].copy(), wavelengths(rows[:, 0]), scale, facts)


def read_two_columns(path: Path, options: ReadOptions) -> FileScans:
    """Read wavelength and value below any header. Whatever is less regular is read as a table."""
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    found = re.match(TWO_COLUMNS, data)
    top, body = (found[1], data[found.end(1) :]) if found else (b"", data)
    *above, heading = top.decode("latin-1").replace('"', "").strip().split("\n")
    titles = re.split(r"[;,\t]", heading)
    plain = re.fullmatch(r"(?i)plot|[\d. ]+", titles[0]) is None and not is_id_name(titles[0])
    if not plain or WAVENUMBER.search(heading) or options.wavelengths is not None:
        return table.read(path, options)
    line = body[: body.find(b"\n")].strip()
    separator = b"," if b";" not in line and not re.search(rb"\d\s+[-+\d]", line) else b";"
    with suppress(UnreadableError):
        rows = number_rows(body, 2, separator)
        if len(rows) == body.strip().count(b"\n") + 1:
            cells = [cell for row in [*above, heading] for cell in re.split(r"[;,\t]", row) if cell.strip()]
            scans = FileScans(rows[None, :, 1].copy(), wavelengths(rows[:, 0]), percent="%" in titles[-1])
            title = "transmittance" if titles[-1].strip() == "T" else titles[-1]
            scans.quantity = quantity_named(title) or quantity_in_titles(cells)
            return scans
    return table.read(path, options)
