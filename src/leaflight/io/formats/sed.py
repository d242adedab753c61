"""Spectral Evolution .sed files."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from leaflight.io.file_scans import FileScans, UnreadableError, optic, ratio
from leaflight.io.formats.numbers import header_fields, number_rows, pair, utc_offset, wavelengths
from leaflight.io.tables.dates import readings
from leaflight.spectra.options import ReadOptions

# The title gives the scale. The values cannot: a dark scan in percent looks like a fraction.
_STORED = {"reflect. %": 100, "reflect. [1.0]": 1, "tgt./ref. %": 100}


def read(path: Path, options: ReadOptions) -> FileScans:
    """Read the stored reflectance, which may carry detector matching, or else target over reference."""
    top, _, body = path.read_bytes().partition(b"\nData:")
    line, _, body = body.lstrip().partition(b"\n")
    titles = [title.strip().lower() for title in line.decode("latin-1").strip().split("\t")]
    if "wvl" not in titles:
        raise UnreadableError("is cut off, or is no Spectral Evolution file: it has no column 'Wvl'")
    header = header_fields(top, ":")
    columns = dict(zip(titles, number_rows(body, len(titles)).T, strict=True))
    nm, channels = wavelengths(columns["wvl"]), header.get("channels", "")
    if channels.isdecimal() and len(nm) < int(channels):
        raise UnreadableError(f"is cut off after {len(nm)} of {channels} bands")
    reference, target = (next((t for t in titles if t.endswith(end)), "") for end in ("(ref.)", "(target)"))
    facts, lens = _facts(header), header.get("foreoptic", "").upper()
    if re.search("PROBE|CLIP|LEAF", lens):
        facts["optic"] = "leaf"
    elif reference:
        facts["optic"] = optic(nm, columns[reference], "LENS" in lens)
    for title, scale in _STORED.items():
        if title in columns:
            return FileScans(columns[title][None].copy(), nm, scale, facts)
    if not (reference and target) or target.startswith("irr"):
        raise UnreadableError(
            f"holds no reflectance: its columns are {', '.join(titles)}", code="not-reflectance"
        )
    remark = "No reflectance is stored in {files}; target ÷ reference was used."
    return FileScans(ratio(columns[target], columns[reference])[None], nm, 1, facts, remarks=[remark])


def _facts(header: dict[str, str]) -> dict[str, Any]:
    facts: dict[str, Any] = {"instrument": header.get("instrument", "").partition(" [")[0]}
    stamps = zip(pair(header.get("date", "")), pair(header.get("time", "")), strict=True)
    for name, stamp in zip(("reference_time", "time"), stamps, strict=True):
        meanings = readings(" ".join(stamp))  # the instrument puts the month first
        facts[name] = meanings.get("mdy") or meanings.get("dmy")
    facts["utc_offset"] = utc_offset(facts["time"], header.get("gps time", ""))
    for name in ("latitude", "longitude"):
        with suppress(ValueError):
            facts[name] = float(header.get(name, "").replace(",", "."))
    return facts
