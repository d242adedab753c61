"""The unit at the end of a column's heading, as in ``Chl (mg/g)``."""

import re
import unicodedata
from collections.abc import Iterable

from leaflight._utils.errors import LeaflightError, listing
from leaflight.spectra.columns import is_among, name_key

_SYMBOL = r"[nuµμmk]?g|[nuµμm]?mol|[nuµμmcdk]?m|ha|[uµμm]l|acres?|ac|lbs?|bu|dt|plants?|pp[mb]|[%‰]|°c?"
_WORD = r"percent|pct|spad|degrees?|days?|[毫微千]?克|公斤|公顷|亩|(?:平方)?[厘毫]?米"
_POWER = r"(?:\^?[-−]?[123])?"
_MEASURE = re.compile(rf"(?:{_SYMBOL}|{_WORD}){_POWER}", re.IGNORECASE)
# Alone, these could be anything, as in "Chl (L)" for the lower leaves. They count only beside a measure.
_BESIDE_A_MEASURE = re.compile(
    rf"[lstdhq]{_POWER}|100g?|per|of|[df][wm]|t[ms]|dry|fresh|mass|weight|matter|leaf|ground|area|units?"
    r"|n|c|co2|h2o|chl|[鲜干]重",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"(.+?)[\s_,]*[(\[（【]\s*([^()\[\]（）【】]+?)\s*[)\]）】]\s*")
_AFTER_A_SPACE = re.compile(r"(.+?)(?:[\s,]*([%‰％])|[\s,]+(?:in )?(\S+/\S+))")
_SUFFIX = re.compile(
    r"(.+?)[_.](?:(pct|percent)|([umk]?g|[um]?mol|t|m2)[_.](?:per[_.])?([cmd]?m2|k?g|ha))", re.IGNORECASE
)
_SUPERSCRIPTS = str.maketrans("-−123", "⁻⁻¹²³", "^")


def is_unit(text: str) -> bool:
    """Tell whether a text is a unit of measurement, such as ``mg g-1 FW``, and not some other remark."""
    parts = [part for part in re.split(r"[\s/·⋅*.]+", unicodedata.normalize("NFKC", text)) if part]
    others = [part for part in parts if not _MEASURE.fullmatch(part)]
    if len(others) == len(parts) or text in ("M", "G", "DM"):
        return False
    return all(_BESIDE_A_MEASURE.fullmatch(part) for part in others)


def with_unit_restored(name: str, columns: Iterable[object]) -> str:
    """Complete a name that is a heading less its unit. Any other name comes back as it is.

    >>> with_unit_restored("chl", ["Chl (mg/g)", "Chl (sd)"])
    'Chl (mg/g)'
    """
    headings = [str(column) for column in columns]
    if is_among(name, headings):
        return name
    matches = [heading for heading in headings if name_key(name_and_unit(heading)[0]) == name_key(name)]
    if len(matches) > 1:
        raise LeaflightError(
            f"'{name}' could be any of the columns {listing(matches)}. Give its unit too.",
            code="column-unclear",
        )
    return matches[0] if matches else name


def name_and_unit(heading: str) -> tuple[str, str]:
    """Part a heading into a name and the unit at its end, if it has one."""
    if found := _BRACKETED.fullmatch(heading) or _AFTER_A_SPACE.fullmatch(heading):
        name, unit = filter(None, found.groups())
        if is_unit(unit):
            return name.rstrip("_"), typeset(unit)
    if found := _SUFFIX.fullmatch(heading):
        unit = "%" if found[2] else typeset(f"{found[3]}/{found[4]}")
        return found[1].replace("_", " "), unit
    return heading, ""


def unit_in_cell(cell: str) -> str:
    """Read a cell in a row or a column of units. A dash, or a word such as "unitless", states none."""
    stated = cell.strip("()[]（） ")
    if not re.search(r"[^\W\d_]|[%‰°]", stated) or re.fullmatch("(?i)units?|unitless", stated):
        return ""
    return typeset(stated) if is_unit(stated) else stated


def typeset(unit: str) -> str:
    """Write ``ug cm-2`` as ``µg cm⁻²``."""
    unit = re.sub(r"\bu(?=g|mol)", "µ", unit.replace("％", "%"))
    return re.sub(r"(?<=[a-z])\^?[-−]?[123](?!\w)", lambda power: power[0].translate(_SUPERSCRIPTS), unit)
