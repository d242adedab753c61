"""The units that sheets state beside their columns' names. Values in two units never share a column."""

from collections.abc import Iterable

from leaflight._utils.errors import LeaflightError
from leaflight.spectra.headings import unit_in_cell


def common_unit(name: str, cells: Iterable[str], source: str) -> str:
    """Return the one of these cells that states a unit, if any does. Refuse cells that state several."""
    cell_by_unit = {unit_in_cell(cell).replace(" ", ""): cell for cell in cells if unit_in_cell(cell)}
    first, *others = list(cell_by_unit.values()) or [""]
    if others:
        raise LeaflightError(
            f"{source} gives {name} in {others[0]}, but other values of it are in {first}. Convert them to "
            "one unit, and spell it alike. Or give one of them another name.",
            code="units-conflict",
        )
    return first
