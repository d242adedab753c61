"""What files say that they hold. Transmittance, absorbance and counts never pass as reflectance."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from leaflight._utils.errors import listing
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import is_called
from leaflight.io.file_scans import FileScans, UnreadableError
from leaflight.io.tables.headers import quantity_named, quantity_spelled_out
from leaflight.spectra.columns import name_key
from leaflight.spectra.options import ReadOptions

# A quick test for Arrow, which spares most columns of text a closer look.
MAY_NAME_A_QUANTITY = (
    r"(?i:.*(r[eéi]fl|tran?s|a[bs]s|rad|count|raw|scope|intens|log|[rt](fr|pc)|[射光透%]).*"
    r"|(.*[ _.-])?([rt]|dn) *)"
)

_MODE_COLUMN = re.compile(r"(measur(e|ement|ing)|scan|mess)?(mode|modus|quantity)")
_LETTER = re.compile(r"(?:(.*)[ _.-])?([rt])", re.IGNORECASE)
_CALIBRATION = re.compile(r"(dark|white|(white )?reference)( (scan|current|panel))?", re.IGNORECASE)


def refusal(quantity: str) -> UnreadableError:
    """Make the error for a file that says it holds another quantity, with the way out."""
    way_out = f"If it is reflectance all the same, give {option('quantity', 'reflectance')}"
    choices = ["reflectance"]
    if quantity == "absorbance":
        way_out = f"If that is log10(1/R), {option('quantity', 'absorbance')} converts it. {way_out}"
        choices.insert(0, "absorbance")
    return UnreadableError(
        f"holds {quantity} by its own account, not reflectance. {way_out}",
        code="not-reflectance",
        option="quantity",
        choices=choices,
        holds=quantity,
    )


def to_reflectance(scans: FileScans, file_name: str, options: ReadOptions) -> None:
    """Convert absorbance if the user asks for that, and refuse other quantities unless they vouch."""
    held = scans.quantity
    if not held and scans.scale is None:
        held = quantity_spelled_out(file_name)
    if options.quantity == "absorbance" and (held == "absorbance" or (not held and scans.scale is None)):
        with np.errstate(over="ignore"):
            scans.values, scans.scale = 10.0**-scans.values, 1
        scans.values[np.isinf(scans.values)] = np.nan
        scans.remarks.append("Took the values in {files} to be log10(1/R), and converted them.")
    elif held not in ("", "reflectance"):
        if options.quantity != "reflectance":
            raise refusal(held)
        scans.remarks.append(f"Took {{files}} as reflectance on your word, though the heading is {held}.")


def quantity_in_titles(titles: Sequence[str]) -> str:
    """Return the quantity that the lines above a table state: in the first, or as in ``Mode: Absorbance``."""
    values = [re.split("[:=]", title)[-1].strip() for title in titles]
    stating = [value for value in values if len(re.sub(r"[(\[].*|%", "", value).split()) == 1]
    stated = [quantity for quantity in map(quantity_spelled_out, [*stating, *values[:1]]) if quantity]
    return "reflectance" if "reflectance" in stated else next(iter(stated), "")


def quantities_of_scans(titles: Sequence[str], options: ReadOptions, abbreviations: bool = False) -> Array:
    """Return the quantity that each scan's title states, or nothing where it states none.

    An abbreviation such as ``trans`` or ``raw`` counts where other titles say reflectance, or with
    ``abbreviations`` where all the titles have one.
    """
    codes, distinct = pd.factorize(np.asarray(titles, dtype=object))
    stated = [quantity_named(title) for title in distinct]
    if "reflectance" in stated and any(map(_CALIBRATION.fullmatch, distinct)):
        for place, title in enumerate(distinct):  # as in Sample, Dark, Reference, Reflectance
            if _CALIBRATION.fullmatch(title) or name_key(title) in ("sample", "target"):
                stated[place] = "counts"
    beside_reflectance = "reflectance" in stated and 2 * stated.count("") <= len(stated)
    if not (beside_reflectance or (abbreviations and all(stated))):
        stated = [quantity_spelled_out(title) for title in distinct]
    if not any(stated) and options.quantity != "reflectance":
        stated = _paired_letters(distinct) or stated
    return np.array(stated, dtype=object)[codes]


def _paired_letters(titles: Sequence[str]) -> list[str]:
    """Read titles that all come in pairs such as ``L1_R`` and ``L1_T``; or else return nothing."""
    parts = [found for found in map(_LETTER.fullmatch, titles) if found]
    reflected, transmitted = ({part[1] for part in parts if part[2].lower() == letter} for letter in "rt")
    if len(parts) < len(titles) or reflected != transmitted:
        return []
    return ["reflectance" if part[2] in "rR" else "transmittance" for part in parts]


def quantities_in_columns(columns: dict[str, Array], options: ReadOptions) -> Array | None:
    """Return each scan's quantity from the column of text that states it, or None if no column does.

    A column called ``Mode`` or ``quantity`` is the instrument's own word, which no option overrules.
    """
    for name in sorted(columns, key=lambda name: not _MODE_COLUMN.fullmatch(name_key(name))):
        key, cells = name_key(name), columns[name]
        is_mode = bool(_MODE_COLUMN.fullmatch(key))
        if is_called("remark", name) or re.search("method|assay|protocol", key):
            continue
        if set(cells) <= set("rRtT") and not (is_mode or re.search("type|measure|spectr", key)):
            continue  # these may be treatments
        stated = quantities_of_scans(cells.tolist(), options, abbreviations=is_mode)
        held = set(stated)
        if is_mode and not held & {"", "reflectance", "absorbance"}:
            raise UnreadableError(
                f"holds {' and '.join(sorted(held))}, not reflectance, according to its column '{name}'",
                code="not-reflectance",
                column=name,
            )
        if held - {"", "reflectance"} or (is_mode and held != {""}):
            return stated
    return None


def choose_scans(stated: Array, names: Sequence[object], source: str, notes: list[str]) -> tuple[Array, str]:
    """Mask the scans of the most useful quantity that a file states, name that, and note the others."""
    held = list(dict.fromkeys(stated))
    if "reflectance" in held or "" in held:
        keep = (stated == "reflectance") | (stated == "")
        quantity = "reflectance" if "reflectance" in held else ""
    else:
        quantity = "absorbance" if "absorbance" in held else held[0]
        keep = stated == quantity
    if not keep.all():
        others = " or ".join(dict.fromkeys(stated[~keep]))
        left_out = listing(np.asarray(names, dtype=object)[~keep], 4)
        notes.append(f"{source}: set aside what it marks as {others}: {left_out}.")
    return keep, quantity
