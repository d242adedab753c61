"""What a trait is called, and its unit: as the user gave them, or as its column's heading states them."""

import re
import statistics
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from leaflight._utils.errors import LeaflightError
from leaflight._utils.options import COMMAS
from leaflight._utils.run import option
from leaflight._utils.words import capitalised
from leaflight.spectra.headings import name_and_unit, unit_in_cell
from leaflight.spectra.traits import TRAITS

if TYPE_CHECKING:  # the processes that draw figures need labels, and should not wait for pandas
    from leaflight.spectra.data import Spectra

# Lower-case headings that would look wrong in a paper.
_SPELLED_OUT = {"chl": "chlorophyll", "n": "N", "spad": "SPAD", "lma": "LMA", "sla": "SLA", "nni": "NNI"}
_SPELLED_OUT |= {"lai": "leaf area index", "ewt": "EWT", "rwc": "RWC", "cab": "chlorophyll"}


class TraitLabel(NamedTuple):
    """A trait's name as it stands in a sentence, and its unit, which is empty if it is not known.

    >>> label = TraitLabel("leaf chlorophyll", "µg/cm²")
    >>> label.axis(), label.axis("Measured"), label.amount(3.14159)
    ('Leaf chlorophyll (µg/cm²)', 'Measured leaf chlorophyll (µg/cm²)', '3.14 µg/cm²')
    """

    name: str
    unit: str = ""

    @property
    def title(self) -> str:
        """The name at the start of a sentence. Symbols such as ``pH`` and ``δ13C`` keep their case."""
        is_word = re.match(r"[a-z]{3,}(?: |$)", self.name)
        return capitalised(self.name) if is_word else self.name

    def axis(self, lead: str = "") -> str:
        """Label an axis or a column with the name and the unit, after any leading words."""
        return self.with_unit(f"{lead} {self.name}" if lead else self.title)

    def with_unit(self, text: str) -> str:
        """Put the unit in brackets after a heading such as ``RMSE``."""
        return f"{text} ({self.unit})" if self.unit else text

    def amount(self, value: float | str) -> str:
        """Write a value with the unit. A number gets three significant digits, and no exponent."""
        text = value if isinstance(value, str) else significant(value)
        return f"{text} {self.unit}".rstrip() if self.unit != "%" else f"{text}%"


def significant(value: float, digits: int = 3) -> str:
    """Write a number with so many significant digits, keeping all those before the decimal point.

    >>> significant(0.0000123456), significant(2.5), significant(12345.6)
    ('0.0000123', '2.50', '12346')
    """
    exponent = f"{value:.{digits - 1}e}".partition("e")[2]
    if not exponent or value == 0:
        return f"{abs(value):.0f}"
    return f"{value:.{max(digits - 1 - int(exponent), 0)}f}"


def label_of(spectra: "Spectra", column: str, name: str | None = None, unit: str | None = None) -> TraitLabel:
    """Label a column of lab values. A ``name`` or ``unit`` that is given wins over what the sheet says."""
    cells = spectra.column(column)
    numbers = cells.dropna().tolist() if cells.dtype.kind in "fiu" else []
    found = from_heading(str(cells.name), numbers, spectra.units.get(str(cells.name), ""))
    return relabelled(found, name, unit)


def relabelled(label: TraitLabel, name: str | None, unit: str | None) -> TraitLabel:
    """Replace a label's parts with those that were given. The name may bring a unit; ``none`` is no unit."""
    if name and name.strip():
        given = TraitLabel(*name_and_unit(name.strip()))
        label = TraitLabel(given.name, given.unit or label.unit)
    if unit and unit.strip():
        label = label._replace(unit="" if unit.strip().casefold() == "none" else unit.strip())
    return label


def from_heading(heading: str, values: Iterable[float] = (), unit_row: str = "") -> TraitLabel:
    """Read a label from a heading, and from the cell below it in a row of units.

    A simulator's symbol, such as ``cab``, brings its unit only if the ``values`` are usual in that unit.

    >>> from_heading("Chl (ug/cm2)"), from_heading("Chl (lab)")
    (TraitLabel(name='Chl', unit='µg/cm²'), TraitLabel(name='Chl (lab)', unit=''))
    """
    name, unit = name_and_unit(heading.strip())
    unit = unit or unit_in_cell(unit_row)
    known, numbers = TRAITS.get(name.casefold()), list(values)
    if known and known.usual:
        is_usual = bool(numbers) and known.usual[0] <= statistics.median(numbers) <= known.usual[1]
        if unit == known.unit or (is_usual and not unit):
            return TraitLabel(name if name.isupper() else known.meaning, known.unit)
    if name == "n" and not unit:  # it may be a count
        return TraitLabel(name)
    return TraitLabel(_SPELLED_OUT.get(name, name), unit)


def one_each(given: str | Sequence[str] | None, targets: Sequence[str], name: str) -> list[str | None]:
    """Share out the option ``name`` among the targets. For several, it is a list, or a text with commas."""
    if not given:
        return [None for _ in targets]
    if isinstance(given, str):
        given = re.split(COMMAS, given) if len(targets) > 1 else [given]
    if len(given) != len(targets):
        raise LeaflightError(
            f"There are {len(targets)} targets, but {option(name)} has {len(given)}. Give one for each, in "
            "their order and with commas between them; one may be left empty.",
            code="bad-option",
            option=name,
        )
    return list(given)
