"""The reference of a sufficiency index: a well-fertilised crop's value, by which all others are divided."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rasterio.windows import Window

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.notices import notice, progress
from leaflight._utils.options import as_list
from leaflight._utils.parallel import map_blocks
from leaflight._utils.paths import expand_home
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.maps.blocks import BlockMapper, Totals
from leaflight.geo.maps.layers import SHADOW, SOIL, Layers
from leaflight.geo.maps.plot_table import Plots
from leaflight.geo.percentiles import checked_percentile, percentile_in
from leaflight.geo.plots.footprints import Footprints
from leaflight.geo.plots.plot_spectra import Tally
from leaflight.geo.plots.polygons import FEATURE_SUFFIXES, features_on_grid
from leaflight.io.join.filters import matches
from leaflight.spectra.options import ReadOptions

_USUAL_PERCENTILES = 50, 100  # a bare number in this range can be one
_LEAST_PLOTS = 10  # for a percentile of plots: pixels spread so much more that every plot would seem short
_SAMPLED_PIXELS = 10**6  # for a percentile of a larger image


class Reference(NamedTuple):
    """A value for each predictor, and where it came from: in ``words``, and any ``footprints``."""

    values: tuple[float, ...]
    words: str
    footprints: Footprints | None


def find_reference(
    given: Any, layers: Layers, plots: Plots | None, options: ReadOptions, scheduler: str | None
) -> Reference:
    """Measure the reference: plots by name or by a condition, the file of a strip, or a percentile."""
    items = [str(item).strip() for item in as_list(given)]
    ids = list(plots.labelled.samples.index) if plots else []
    percentile = _as_percentile(items[0], ids) if len(items) == 1 else None
    footprints = None
    if percentile is None:
        strip = _strip_file(given)
        footprints, words = _strip(strip, layers, options) if strip else _chosen_plots(items, plots)
        values = _means(layers, footprints, options, scheduler).mean(axis=1)
    elif plots and len(ids) >= _LEAST_PLOTS:
        words = f"percentile {percentile:g} of the plots' means"
        values = np.percentile(_means(layers, plots.footprints, options, scheduler), percentile, axis=1)
    else:
        pixels = "all pixels" if layers.reference_pixels == "all" else "the sunlit crop"
        words = f"percentile {percentile:g} of {pixels}{' in the plots' if plots else ''}"
        values = np.nanpercentile(_crop_sample(layers, plots, scheduler), percentile, axis=1)
    for predictor, value in zip(layers.predictors, values, strict=True):
        if not value > 0:
            raise _refusal(
                f"The reference of {predictor.name}, {words}, is {value:.3g}. A sufficiency index needs one "
                "above zero. Choose another reference or index.",
                cause="not-above-zero",
            )
    amounts = (
        f"{each.name} {each.label.amount(value)}"
        for each, value in zip(layers.predictors, values, strict=True)
    )
    notice(f"The sufficiency index is 1 at {words}: {listing(amounts)}.", options.notes, code="reference")
    return Reference(tuple(values.tolist()), words, footprints)


def _strip_file(given: Any) -> str | None:
    """Return the path of the file that the option names, if it names one."""
    given = given[0] if isinstance(given, list | tuple) and len(given) == 1 else given
    is_file = isinstance(given, str) and given.lower().endswith((*FEATURE_SUFFIXES, ".zip"))
    return str(expand_home(given)) if is_file or isinstance(given, os.PathLike) else None


def _as_percentile(text: str, ids: Sequence[str]) -> float | None:
    stated = percentile_in(text)
    number = float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else stated
    is_usual = number is not None and _USUAL_PERCENTILES[0] <= number <= _USUAL_PERCENTILES[1]
    if text.casefold() in map(str.casefold, ids):
        if is_usual:
            raise _refusal(
                f"{text} is a plot, and could also be a percentile. For the plot, give "
                f"{option('reference', f'id={text}')}, and for the percentile "
                f"{option('reference', f'{number:g}%')}.",
                cause="plot-or-percentile",
            )
        return None
    if stated is not None:
        return checked_percentile(stated)
    return number if is_usual else None


def _chosen_plots(items: list[str], plots: Plots | None) -> tuple[Footprints, str]:
    """Find the plots that are named, or that meet a condition such as ``nitrogen=200``."""
    if plots is None:
        raise _refusal(
            f"To take {listing(items)} as reference plots, give the plots with {option('plots')}. Or give a "
            f"file with a strip's polygon, or a percentile, as in {option('reference', '95%')}.",
            cause="plots-missing",
        )
    ids = plots.labelled.samples.index
    chosen = np.zeros(len(ids), dtype=bool)
    for item in items:
        if item not in ids and re.search("[<>=]", item):
            met = matches(plots.labelled, item)
            if not met.any():
                raise _refusal(f"No plot has {item}, so there is no reference.", cause="condition-unmet")
            chosen |= met
            continue
        for name in [item] if item in ids else filter(None, re.split(r"\s*[,;]\s*", item)):
            named = ids == name if name in ids else ids.str.casefold() == name.casefold()
            if not named.any():
                raise unknown("plot", name, ids, option="reference")
            chosen |= named
    if not chosen.any():
        raise _refusal(f"{option('reference')} names no plot.", cause="empty")
    words = f"the mean of {'plots' if chosen.sum() > 1 else 'plot'} {listing(ids[chosen])}"
    return plots.footprints.take(chosen), words


def _strip(path: str, layers: Layers, options: ReadOptions) -> tuple[Footprints, str]:
    _, shapes = features_on_grid(
        path, layers.raster.grid, options.notes, None, options.plots_crs, options.buffer
    )
    return Footprints.of(shapes), f"the mean of {os.path.basename(path)}"


def _means(layers: Layers, footprints: Footprints, options: ReadOptions, scheduler: str | None) -> Array:
    """Map the blocks under the footprints, and give predictors × the means of those with a usable pixel."""
    count = len(footprints.shapes)
    kind = layers.reference_pixels
    totals = Totals(BlockMapper(layers, {kind: Tally.of(layers.raster, footprints, options.mask, kind, [])}))
    windows = footprints.windows(layers.raster.storage)
    for _ in totals.blocks(windows, scheduler, "Measuring the reference"):
        pass
    means = np.array([totals.of_pixels(kind, at)[0] for at in range(len(layers.predictors))])
    usable = np.isfinite(means).all(axis=0)
    if not usable.any():
        raise _refusal(
            "The reference has no usable pixel. Check that it lies on the image, and shows a sunlit crop.",
            cause="no-usable-pixel",
        )
    if not usable.all():
        notice(
            f"Left out {np.sum(~usable)} of the {count} parts of the reference: no usable pixel.",
            options.notes,
            code="reference-cut",
        )
    return means[:, usable]


def _crop_sample(layers: Layers, plots: Plots | None, scheduler: str | None) -> Array:
    """Compute predictors × the pixels that are neither soil nor shadow, or a sample of them."""
    storage, footprints = layers.raster.storage, plots.footprints if plots else None
    windows = storage.windows() if footprints is None else footprints.windows(storage)
    share = _SAMPLED_PIXELS / max(sum(window.height * window.width for window in windows), 1)
    with closing(
        map_blocks(partial(_crop_values, layers, footprints, share), windows, scheduler, storage.threads())
    ) as parts:
        values = np.hstack(
            [np.empty((len(layers.predictors), 0)), *progress(parts, "Measuring the reference", len(windows))]
        )
    if not np.isfinite(values).any(axis=1).all():
        raise _refusal(
            "No pixel shows a sunlit crop, so there is no percentile to take as the reference.",
            cause="no-crop",
        )
    return values


def _crop_values(layers: Layers, footprints: Footprints | None, share: float, window: Window) -> Array:
    """Compute predictors × pixels for about this share of a window's sunlit crop."""
    stored, valid = layers.raster.read(window)
    if footprints is not None:
        valid = valid & footprints.covered(window)
    # At random, since an even step could fall in step with the crop's rows.
    random = np.random.default_rng([window.row_off, window.col_off])
    rows = np.flatnonzero(valid & (random.random(len(valid), np.float32) < share))
    found, _ = layers(stored[rows], valid[rows])
    if layers.reference_pixels == "all":
        return found[layers.value_positions]
    sunlit_crop = found[layers.flag_position].astype(np.uint8) & (SOIL | SHADOW) == 0
    return found[layers.value_positions][:, sunlit_crop]


def _refusal(message: str, cause: str) -> LeaflightError:
    return LeaflightError(message, code="bad-reference", option="reference", cause=cause)
