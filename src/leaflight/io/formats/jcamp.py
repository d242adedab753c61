"""JCAMP-DX text: one spectrum, several, or the sample, dark and reference that Ocean Optics links."""

import re
from pathlib import Path

import numpy as np

from leaflight._utils.records import Array
from leaflight.io.file_scans import FileScans, UnreadableError, ratio
from leaflight.io.formats.numbers import number_rows, wavelengths
from leaflight.io.tables.encoding import decode
from leaflight.io.tables.headers import WAVENUMBER, nm_of_wavenumbers, quantity_named
from leaflight.spectra.options import ReadOptions

Records = dict[str, str]

# In compressed tables a letter is a number's sign and first digit, and says what kind of number it is.
_VALUES, _DIFFERENCES, _REPEATS = "ihgfedcba@ABCDEFGHI", "rqponmlkj%JKLMNOPQR", "STUVWXYZs"
_TOKEN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]\d+)?|[@%A-Za-s][\d.]*|\?")
_PAIR = r"\s*[\d.,]+\s+-?\d+([.,]\d+)?([eE][+-]\d+)?\s*"


def read(path: Path, options: ReadOptions) -> FileScans:
    """Read every block that holds a spectrum."""
    blocks = _blocks(decode(path.read_bytes(), path, options.encoding)[0])
    if not blocks:
        raise UnreadableError(
            "is cut off, or is a JCAMP-DX file with no XYDATA or XYPOINTS", code="file-damaged"
        )
    try:
        axes, spectra = zip(*map(_spectrum, blocks), strict=True)
    except (KeyError, ValueError, IndexError) as error:
        if isinstance(error, UnreadableError):
            raise
        raise UnreadableError(f"has a missing or damaged entry ({error})") from None
    if not all(np.array_equal(axis, axes[0]) for axis in axes):
        raise UnreadableError("has spectra with different wavelengths. Export them apart")
    nm = wavelengths(axes[0])
    if WAVENUMBER.search(blocks[0].get("xunits", "")):
        nm = nm_of_wavenumbers(nm)
    titles, unit = [block["title"] for block in blocks], blocks[0].get("yunits", "")
    scans = FileScans(np.array(spectra), nm, quantity=quantity_named(unit), percent="%" in unit)
    dark, reference = ([word in title.lower() for title in titles] for word in ("dark", "reference"))
    if len(blocks) == 3 and sum(dark) == sum(reference) == 1 and dark != reference:
        counts = scans.values - scans.values[dark]
        scans.values, scans.scale = ratio(counts[~np.logical_or(dark, reference)], counts[reference]), 1
        scans.remarks.append(
            "No reflectance is stored in {files}; sample ÷ reference was used, less the dark."
        )
        if scans.quantity == "absorbance":  # the light may have passed through the sample
            scans.quantity = "transmittance"
    elif len({quantity_named(block.get("yunits", "")) for block in blocks}) > 1:
        raise UnreadableError("has spectra of different quantities. Export the reflectance apart")
    elif len(blocks) > 1:
        scans.ids = [title or str(number + 1) for number, title in enumerate(titles)]
    return scans


def _blocks(text: str) -> list[Records]:
    """Split the text into blocks of ``##LABEL= value`` records, and keep those with a table."""
    blocks: list[Records] = []
    for record in re.sub(r"\$\$.*", "", text).split("##")[1:]:
        name, _, value = record.partition("=")
        name = re.sub(r"[\s_/-]", "", name.lower()).replace("peaktable", "xypoints")
        if name == "title" or not blocks:
            blocks.append({"title": ""})
        blocks[-1][name] = value.strip()
    return [block for block in blocks if "xypoints" in block or "xydata" in block]


def _spectrum(block: Records) -> tuple[Array, Array]:
    def number(name: str, default: str | None = None) -> float:
        return float((block[name] if default is None else block.get(name, default)).replace(",", "."))

    if "end" not in block:
        raise UnreadableError("is cut off", code="file-damaged")
    form, _, table = block.get("xypoints", block.get("xydata", "")).partition("\n")
    # Some programs declare even steps and then list a pair on each line, at the detector's uneven ones.
    if "++" in form and not all(re.fullmatch(_PAIR, line) for line in table.splitlines()):
        y = np.array(_ordinates(table))
        x = np.linspace(number("firstx"), number("lastx"), len(y))
    else:
        decimal_comma = re.search(r"(?m)^ *-?\d+,\d+, |\A *[\d,]+\s+-?\d+,\d+\s*$", table)
        table = table.replace(", ", " ") if decimal_comma else table.replace(",", " ")
        x, y = number_rows(table.encode(), 2, b";").T
        x = x * number("xfactor", "1")
    if len(y) != number("npoints", str(len(y))):
        raise UnreadableError(
            f"has {len(y)} values, but its header counts {block['npoints']}", code="file-damaged"
        )
    return x, y * number("yfactor", "1")


def _ordinates(table: str) -> list[float]:
    """Expand lines of ``(X++(Y..Y))``, whose values may be plain, squeezed, differences or repeats."""
    values: list[float] = []
    step = None  # the last difference, while the values are written as differences
    for line in filter(str.strip, table.splitlines()):
        if step is not None:  # after a difference, the next line starts by repeating the last value
            values.pop()
        for token in _TOKEN.findall(line)[1:]:
            letter, digits = token[0], token[1:]
            if letter in _REPEATS:
                repeats = int(f"{_REPEATS.index(letter) + 1}{digits}")
                if repeats > 20_000:
                    raise ValueError(token)
                values += [values[-1] + (step or 0) * count for count in range(1, repeats)]
            elif letter in _DIFFERENCES:
                step = float(f"{_DIFFERENCES.index(letter) - 9}{digits}")
                values.append(values[-1] + step)
            else:
                written = f"{_VALUES.index(letter) - 9}{digits}" if letter in _VALUES else token
                values.append(np.nan if token == "?" else float(written))
                step = None
    return values
