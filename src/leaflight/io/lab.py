"""Lab equations: chlorophyll from SPAD readings or from absorbances, and the nitrogen nutrition index."""

import csv
from importlib.resources import files
from typing import Any

import numpy as np

from leaflight._utils.errors import LeaflightError, unknown
from leaflight._utils.records import Array
from leaflight.spectra.columns import name_key

# g/mol of chlorophyll a (893.5) and b (907.5), three to one as in most leaves.
_MOLAR_MASS = 897.0


def _checked(name: str, values: Any, below: float = np.inf, zero: bool = True) -> Array:
    values = np.asarray(values, dtype=float)
    too_low = values < 0 if zero else values <= 0
    wrong = values[too_low | (values >= below)]
    if wrong.size:
        needed = "0 or more" if zero else "above 0"
        if below < np.inf:
            needed += f" and below {below:g}"
        raise LeaflightError(
            f"{name} must be {needed}, but one value is {wrong[0]:g}.",
            code="out-of-range",
            value=float(wrong[0]),
        )
    return values


def spad_ratio(spad: Any, a: Any, b: Any) -> Array:
    """Compute chlorophyll as a·SPAD / (b − SPAD), from your own calibration and in its unit.

    Parameters
    ----------
    spad : array_like
        The meter's readings, from 0 to below ``b``.
    a : float
        The calibration's factor, in the unit of the result, such as µg/cm².
    b : float
        The reading at which the calibration's curve runs to infinity.

    Returns
    -------
    numpy.ndarray
        Chlorophyll in the unit of ``a``.

    Examples
    --------
    >>> from leaflight.io.lab import spad_ratio
    >>> spad_ratio([44, 54], 99, 144).round(1).tolist()
    [43.6, 59.4]
    """
    spad = _checked("SPAD", spad, float(np.min(b)))
    return a * spad / (b - spad)


def spad_wheat(spad: Any) -> Array:
    """Compute chlorophyll in µg/cm² as 90·SPAD / (144 − SPAD).

    This is the equation as the ``wheat-transfer`` paper prints it, citing Cerovic et al. (2012). The cited
    source may have 99 for 90; ``spad_ratio(spad, 99, 144)`` gives that.

    Parameters
    ----------
    spad : array_like
        The meter's readings, from 0 to below 144.

    Returns
    -------
    numpy.ndarray
        Chlorophyll a + b in µg/cm².

    Examples
    --------
    >>> from leaflight.io.lab import spad_wheat
    >>> spad_wheat([44, 72]).round(1).tolist()
    [39.6, 90.0]
    """
    return spad_ratio(spad, 90, 144)


def spad_markwell(spad: Any) -> Array:
    """Compute chlorophyll in µg/cm² as 10^(SPAD^0.265) µmol/m² (Markwell et al. 1995), at 897 g/mol.

    Parameters
    ----------
    spad : array_like
        The meter's readings, from 0 to below 200.

    Returns
    -------
    numpy.ndarray
        Chlorophyll a + b in µg/cm².

    Examples
    --------
    >>> from leaflight.io.lab import spad_markwell
    >>> spad_markwell([40]).round(1).tolist()
    [40.8]
    """
    return 10 ** (_checked("SPAD", spad, 200) ** 0.265) * _MOLAR_MASS * 1e-4


def chlorophyll_per_area(a647: Any, a663: Any, volume_ml: Any, area_cm2: Any) -> Array:
    """Compute chlorophyll a + b in µg/cm² as (18.71·A646.8 + 7.15·A663.2)·volume / area, in 80% acetone.

    The sum is in mg/L for a 1 cm path, and mg/L × mL is µg. From the ``tea-stacking`` paper.

    Parameters
    ----------
    a647, a663 : array_like
        The extract's absorbances at 646.8 and 663.2 nm, from 0 to below 5.
    volume_ml : array_like
        The extract's volume in mL.
    area_cm2 : array_like
        The leaf area extracted, in cm².

    Returns
    -------
    numpy.ndarray
        Chlorophyll a + b in µg/cm².

    Examples
    --------
    >>> from leaflight.io.lab import chlorophyll_per_area
    >>> chlorophyll_per_area([0.2], [0.5], volume_ml=10, area_cm2=2).round(1).tolist()
    [36.6]
    """
    extract = 18.71 * _checked("Absorbance", a647, 5) + 7.15 * _checked("Absorbance", a663, 5)
    return extract * _checked("Volume", volume_ml, zero=False) / _checked("Area", area_cm2, zero=False)


def chlorophyll_per_mass(a646: Any, a663: Any, volume_ml: Any, mass_g: Any) -> Array:
    """Compute chlorophyll a + b in mg/g as (17.32·A646 + 7.18·A663)·volume / (1000·mass).

    The sum is in mg/L for a 1 cm path. From the ``paulownia-pls`` paper, with the mass in grams.

    Parameters
    ----------
    a646, a663 : array_like
        The extract's absorbances at 646 and 663 nm, from 0 to below 5.
    volume_ml : array_like
        The extract's volume in mL.
    mass_g : array_like
        The mass of leaf extracted, in g.

    Returns
    -------
    numpy.ndarray
        Chlorophyll a + b in mg per g of leaf, fresh or dry as it was weighed.

    Examples
    --------
    >>> from leaflight.io.lab import chlorophyll_per_mass
    >>> chlorophyll_per_mass([0.2], [0.5], volume_ml=25, mass_g=0.1).round(2).tolist()
    [1.76]
    """
    extract = 17.32 * _checked("Absorbance", a646, 5) + 7.18 * _checked("Absorbance", a663, 5)
    return extract * _checked("Volume", volume_ml, zero=False) / (1000 * _checked("Mass", mass_g, zero=False))


def nni(n: Any, biomass: Any, curve: str) -> Array:
    """Compute the nitrogen nutrition index: N over the critical N for that biomass, so that 1 is enough.

    Critical N is a·W^−b for the dry mass W, and stays constant below the curve's lowest mass.

    Parameters
    ----------
    n : array_like
        Nitrogen in % of dry mass.
    biomass : array_like
        Dry mass in t/ha: of the shoots or, for potato, of vines and tubers.
    curve : str
        The crop's dilution curve, such as ``"winter-wheat"``, ``"maize"`` or ``"potato"``.

    Returns
    -------
    numpy.ndarray
        The index, without a unit.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.nni([2.5, 3.4], [4.0, 1.0], "maize").round(2).tolist()
    [1.23, 1.0]
    """
    text = files("leaflight.spectra").joinpath("tables/critical_nitrogen.csv").read_text("utf-8")
    curves = {row["curve"]: row for row in csv.DictReader(text.splitlines())}
    found = {name_key(name): row for name, row in curves.items()}.get(name_key(curve))
    if found is None:
        raise unknown("critical nitrogen curve", curve, curves)
    a, b, lowest = (float(found[name]) for name in ("a", "b", "lowest_t_ha"))
    n, biomass = _checked("Nitrogen in % of dry mass", n, 10), _checked("Biomass in t/ha", biomass, 60)
    if n[n > 0].size and n[n > 0].max() < 0.1:
        raise LeaflightError(
            "Nitrogen must be in % of dry mass, but all values are below 0.1. Multiply by 100.",
            code="wrong-unit",
        )
    return n / (a * np.maximum(biomass, lowest) ** -b)
