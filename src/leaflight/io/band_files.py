"""The bands of a file, for resampling other spectra to them."""

from leaflight.io.reading import read
from leaflight.outputs import PathArg
from leaflight.spectra.bands import Bands


def bands_like(path: PathArg) -> Bands:
    """The bands of any file of spectra."""
    return read(path).bands
