"""Fraction, percent or ×10000: judged from the values where a file does not say."""

import numpy as np

from leaflight._utils.parallel import ignoring_warnings
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.file_scans import UnreadableError, oxygen_dip
from leaflight.io.tables.cells import is_code

SCALE_NAMES = {1: "fraction", 100: "percent", 10_000: "×10000"}


def blank_codes(values: Array) -> int:
    """Turn infinities and codes such as -9999 into NaN, in place, and count them."""
    if np.fmin.reduce(values, axis=None) > -999 and np.fmax.reduce(values, axis=None) < 1e30:
        return 0
    suspect = (values <= -999) | (values > 1e30)
    suspect[suspect] = is_code(values[suspect])
    values[suspect] = np.nan
    return int(suspect.sum())


def _median(values: Array, axis: int) -> Array:
    if not np.isnan(values).any():
        return np.median(values, axis=axis)
    with ignoring_warnings(RuntimeWarning):  # of a row with no value
        return np.nanmedian(values, axis=axis)


def level_between(values: Array, nm: Array, low: float, high: float) -> Array:
    """Compute each scan's median over a range of nm, or NaN if there are no bands in it."""
    inside = np.flatnonzero((nm >= low) & (nm <= high))
    if not len(inside):
        return np.full(len(values), np.nan)
    return _median(values[:, inside[:: len(inside) // 24 + 1]], 1)


def levels(values: Array, nm: Array) -> Array:
    """Compute each scan's median over 450–1300 nm, clear of noisy ends and water, or else over all bands."""
    level = level_between(values, nm, 450, 1300)
    lacking = np.isnan(level)
    if lacking.any():
        level[lacking] = level_between(values[lacking], nm, 0, np.inf)
    return np.nan_to_num(level)


def _scale_of(level: Array) -> Array:
    return np.select([level <= 1.5, level <= 150], [1.0, 100.0], 10_000.0)


def judge_scales(values: Array, nm: Array, percent: bool = False) -> Array:
    """Judge each scan's scale: that of most scans, unless it is a believable spectrum only on another.

    With ``percent`` a heading says so, and only a red edge can show that low values are fractions. The scale
    is NaN for a scan that stands out from the others and looks like reflectance on none.
    """
    level = levels(values, nm)
    own, usual = _scale_of(level), _scale_of(np.quantile(level, 0.5, method="higher"))
    if (own == usual).all() and level.max() < 20_000 and not (percent and usual == 1):
        return own
    # A dark scan in percent is as low as a leaf in fractions, but it has no red edge.
    visible, infrared = level_between(values, nm, 450, 690), level_between(values, nm, 750, 1300)
    bright, red_edge = level > 0.04 * own, (infrared > 1.5 * visible) & (visible > 0)
    if percent and usual == 1 and np.mean(bright & red_edge) <= 0.5:
        usual = np.array(100.0)
    scales = np.where(bright & ((own > usual) | red_edge), own, usual)
    odd = level > 2 * scales
    for scale in np.unique(scales)[1:]:
        rows = scales == scale
        too_bright = red_edge[rows] & (infrared[rows] > 0.85 * scale)
        odd[rows] |= too_bright | _unlike(values[rows], values[scales == scales.min()], nm)
        odd[rows] |= bool(_signs_of_counts(_typical(values[rows]), nm))
    return scales if odd.all() else np.where(odd, np.nan, scales)


def _unlike(values: Array, others: Array, nm: Array) -> Array:
    """Mask the scans that have another shape than ``others`` just beyond the red edge.

    Plants and soil are nearly level there, whereas counts follow the lamp and the detector.
    """
    ranges = [(780, 830), (830, 880), (880, 930), (1000, 1100)]
    typical = _typical(others)[None]
    with np.errstate(all="ignore"):
        ratios = [level_between(values, nm, *ends) / level_between(typical, nm, *ends) for ends in ranges]
        return np.asarray(np.fmax.reduce(ratios) > 1.5 * np.fmin.reduce(ratios))


def _typical(values: Array) -> Array:
    return values[0] if len(values) == 1 else _median(values[:: len(values) // 50 + 1], 0)


def _middle_and_top(spectrum: Array, nm: Array) -> tuple[float, float]:
    """Return the median and the 90th percentile over 450–1300 nm, or zeros if nothing lies there."""
    inner = np.sort(spectrum[(nm >= 450) & (nm <= 1300) & np.isfinite(spectrum)])
    return (inner[len(inner) // 2], inner[len(inner) * 9 // 10]) if len(inner) else (0, 0)


def _signs_of_counts(spectrum: Array, nm: Array) -> str:
    """Name a mark that the sun or the detectors leave and that a ratio lacks, or return nothing."""
    middle, top = _middle_and_top(spectrum, nm)
    if middle > 15_000 or top > 13_000:
        return f"its values of about {middle:.4g} are too high"
    smooth = np.abs(np.diff(spectrum[(nm > 780) & (nm < 880)])).sum() < 2 * top
    if middle < 0.02 or not smooth:  # a dark scan, or noise
        return ""
    if oxygen_dip(nm, spectrum) < 0.8:
        return "it has the dip of sunlight at 761 nm"
    sides = [spectrum[(nm > low) & (nm < low + 8)] for low in (991, 1002)]
    left, right = (float(side.mean()) if len(side) > 1 else np.nan for side in sides)
    if max(left, right) > 2 * min(left, right) > 0:
        return "it has the step between two detectors' gains at 1000 nm"
    return ""


def refuse_signal(values: Array, nm: Array) -> None:
    """Refuse values that look like counts, radiance or absorbance, or that are on no usual scale."""
    typical = _typical(values)
    middle, top = _middle_and_top(typical, nm)
    if sign := _signs_of_counts(typical, nm):
        raise UnreadableError(
            f"seems to hold counts or radiance: {sign}. If it is reflectance, give "
            f"{option('quantity', 'reflectance')}",
            code="not-reflectance",
            option="quantity",
            choices=["reflectance"],
            seems="counts",
        )
    # Pigments and water absorb, so log(1/R) is high at 675 and 1450 nm, where reflectance is low.
    red, infrared, dry, wet = np.interp((675, 780, 1280, 1450), nm, typical, left=np.nan, right=np.nan)
    falls, peaks = 0.8 < red < 3 and infrared < 0.6 * red, 0 < 1.5 * dry < wet < 3
    if 0.02 <= middle < 1.5 and top < 3 and (falls or (peaks and nm[0] > 675 and wet > 0.5)):
        sign = "falls across the red edge" if falls else "peaks in the water band at 1450 nm"
        raise UnreadableError(
            f"seems to hold absorbance: it {sign}. If that is log10(1/R), {option('quantity', 'absorbance')} "
            f"converts it. If it is reflectance, give {option('quantity', 'reflectance')}",
            code="not-reflectance",
            option="quantity",
            choices=["absorbance", "reflectance"],
            seems="absorbance",
        )
    # Values above 1 pass for percent, but no plant or soil is darker beyond the red edge than before it.
    if (red > 1.5 and infrared < 0.6 * red) or (middle < 1.5 and top > 3):
        raise UnreadableError(
            f"has values up to {top:.3g} that follow no plant or soil, so it may hold Kubelka–Munk values or "
            f"absorbance. If it is reflectance, give its scale, as in {option('scale', 'percent')}",
            code="not-reflectance",
            option="scale",
            choices=["percent", "fraction"],
        )
    if middle > 150 and top < 700:
        raise UnreadableError(
            f"has values of about {middle:.0f}, on no usual scale. Give it, as in {option('scale', 1000)}",
            code="scale-unclear",
            option="scale",
        )
