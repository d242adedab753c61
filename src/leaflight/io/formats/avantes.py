"""Text exports of Avantes' AvaSoft: wavelength, the counts of sample, dark and reference, and a result."""

import re
from pathlib import Path

from leaflight._utils.run import option
from leaflight.io.file_scans import FileScans, UnreadableError, ratio
from leaflight.io.formats.numbers import number_rows, wavelengths
from leaflight.io.tables.headers import quantity_named
from leaflight.spectra.options import ReadOptions

SIGNATURE = rb"(?s).{0,1000}\nData measured with spectrometer.{0,300}\nWave *\t?;"


def read(path: Path, options: ReadOptions) -> FileScans:
    """Read the column of reflectance. The order of the columns differs between versions of AvaSoft."""
    data = path.read_bytes()
    if re.search(rb"\nWave.*; *Samples", data):
        raise UnreadableError(
            "holds a series of scans from AvaSoft's StoreToRam. Export each scan apart",
            code="series-of-scans",
        )
    found = re.search(rb"(?m)^(Wave[ \t]*;.*)\n(\[.*\n)?", data)
    if found is None:
        raise UnreadableError("is cut off, or is no Avantes export: it has no line of titles")
    titles = [title.strip().lower() for title in found[1].decode("latin-1").strip("; \t\r").split(";")]
    first_row = data[found.end() :].lstrip().partition(b"\n")[0].strip(b"; \t\r")
    titles = titles[: first_row.count(b";") + 1]  # the mode may be titled and have no column
    columns = dict(zip(titles, number_rows(data[found.end() :], len(titles), b";").T, strict=True))
    scans = FileScans(columns[titles[-1]][None].copy(), wavelengths(columns["wave"]), options.scale or 100)
    serial = re.search(rb"measured with spectrometer.*: *(\S+)", data[: found.start()])
    if serial:
        scans.facts["instrument"] = f"Avantes {serial[1].decode('latin-1')}"
    reference = columns.get("reference", columns.get("ref"))
    if reference is not None:
        reference = reference - columns.get("dark", 0)
    results = {quantity_named(title): title for title in titles}
    # Older versions have no mode for reflectance, which users then measure as transmittance.
    for quantity in ("reflectance", "transmittance", "absorbance"):
        if quantity in results:
            scans.values, scans.quantity = columns[results[quantity]][None].copy(), quantity
            return scans
    if "irradiance" in results or "sample" not in columns or reference is None or reference.mean() <= 0:
        held = "irradiance" if "irradiance" in results else "raw counts with no white reference"
        raise UnreadableError(
            f"holds {held}, not reflectance",
            code="not-reflectance",
            holds="irradiance" if "irradiance" in results else "counts",
        )
    if options.quantity != "reflectance":
        raise UnreadableError(
            "holds the counts of a sample and a reference, and does not say if they were reflected. If so, "
            f"{option('quantity', 'reflectance')} divides them",
            code="quantity-unclear",
            option="quantity",
            choices=["reflectance"],
        )
    scans.values, scans.scale = ratio(columns["sample"] - columns.get("dark", 0), reference)[None], 1
    return scans
