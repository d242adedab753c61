"""Lab values as numbers."""

from leaflight.plain import Array
from leaflight.spectra.data import Spectra


def lab_values(spectra: Spectra, column: str) -> Array:
    """A column as floats, NaN where it is missing."""
    return spectra.column(column).to_numpy(float, copy=True)
