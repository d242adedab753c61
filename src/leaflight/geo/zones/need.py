"""What a rule measures a crop against: a reference strip, or its critical uptake of nitrogen."""

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from rasterio.warp import Resampling, reproject

from leaflight._utils.errors import LeaflightError
from leaflight._utils.paths import expand_home, is_path
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.cells import extent_of
from leaflight.geo.images.ground import pixel_size
from leaflight.geo.options import ZoneOptions
from leaflight.geo.percentiles import checked_percentile, percentile_in
from leaflight.geo.plots.polygons import features_on_grid, moved, projected
from leaflight.geo.zones.field_grid import FieldGrid, all_bare, ask_about_failed_crop
from leaflight.geo.zones.map_band import MapBand
from leaflight.geo.zones.outlines import mask_of, wide_patches
from leaflight.io.lab import nni

_TO_KG_HA = {"kg/ha": 1, "g/m2": 10, "t/ha": 1000}
_UNIT_SPELLINGS = {"%": "percent", "kgn/ha": "kg/ha", "gn/m2": "g/m2"}
_POSSIBLE_PERCENT = 0.2, 10  # of nitrogen in a crop's dry mass
_HEAVIEST_T_HA = 50


def reference_value(band: MapBand, field: FieldGrid, given: Any, notes: list[str]) -> float:
    """Find the map's value for a crop that lacks nothing: as given, or as the map itself states it."""
    text = str(given).strip().replace(",", ".")
    if given is None:
        value = band.stated_reference()
    elif (percentile := percentile_in(text)) is not None:
        value = float(np.percentile(field.values[field.trusted], checked_percentile(percentile)))
    elif re.fullmatch(r"\d*\.?\d+", text):
        value = float(text)
    else:
        value = _mean_in_strip(band, expand_home(given), notes)
    if value is None:
        raise LeaflightError(
            f"The sufficiency rule needs a crop that lacks nothing. Give {option('reference')} a file with "
            "a well-fertilised strip, the map's value there, or a percentile of the field such as 95%.",
            code="missing-option",
            option="reference",
        )
    usual = float(np.median(field.values[field.trusted]))
    if not (value > 0 and 0.2 < usual / value < 2):
        raise _bad_reference(
            f"The reference is {value:.3g}, but the field's usual value is {usual:.3g}. It must be above "
            "zero, in the map's own unit, and of a crop like the field's. A percentile needs its sign: 95%."
        )
    return value


def _mean_in_strip(band: MapBand, path: Any, notes: list[str]) -> float:
    strip = shapely.union_all(features_on_grid(path, band.grid, notes)[1])
    strip = strip.intersection(shapely.box(0, 0, *band.storage.shape[:0:-1]))
    if strip.area > 0:
        cells = band.cells(extent_of(strip, band.storage), np.ones(2))
        inside = mask_of(strip, cells.valid.shape, cells.to_pixels)
        if cells.usable[inside].any():
            return float(cells.totals[inside].sum() / cells.usable[inside].sum())
    raise _bad_reference(f"{os.path.basename(path)} has no polygon that covers a usable pixel of the map.")


def _bad_reference(message: str) -> LeaflightError:
    return LeaflightError(message, code="bad-reference", option="reference")


def over_critical_uptake(
    nitrogen: MapBand, field: FieldGrid, options: ZoneOptions, notes: list[str]
) -> FieldGrid:
    """Replace a field's nitrogen by its kg N/ha above the critical uptake."""
    is_file = is_path(options.biomass) and expand_home(options.biomass).is_file()
    path, band = (options.biomass, None) if is_file else (nitrogen.storage.path, options.biomass)
    biomass = MapBand.open(path, band, options, notes)
    if (biomass.storage.path, biomass.layers) == (nitrogen.storage.path, nitrogen.layers):
        raise LeaflightError(
            "The biomass is the map of nitrogen itself.", code="bad-option", option="biomass"
        )
    mass_unit = _unit(biomass, options.biomass_unit, "biomass_unit", ("t/ha", "kg/ha", "g/m2"))
    unit = _unit(nitrogen, options.nitrogen_unit, "nitrogen_unit", ("kg/ha", "g/m2", "percent"))
    tonnes = np.maximum(_on_cells_of(field, nitrogen, biomass) * _TO_KG_HA[mass_unit] / 1000, 0)
    uptake = 10 * tonnes * field.values if unit == "percent" else field.values * _TO_KG_HA[unit]
    trusted = field.trusted & np.isfinite(tonnes)
    if trusted.sum() < field.trusted.sum() / 2:
        raise LeaflightError(
            f"{biomass.storage.path} has no biomass for most of the field. Check that the two maps belong "
            "together.",
            code="biomass-off-map",
            option="biomass",
        )
    usual = float(np.median(tonnes[trusted]))
    percent = float(np.median(uptake[trusted])) / max(10 * usual, 1e-9)
    if usual > _HEAVIEST_T_HA or not _POSSIBLE_PERCENT[0] < percent < _POSSIBLE_PERCENT[1]:
        raise LeaflightError(
            f"In {unit} and {mass_unit}, the maps give {usual:.3g} t/ha of dry mass with {percent:.3g}% "
            f"nitrogen, which no crop has. Check {option('nitrogen_unit')} and {option('biomass_unit')}.",
            code="unit-unclear",
            option="biomass_unit",
        )
    if options.bare_below is None:
        ask_about_failed_crop(tonnes, trusted, field.to_metres, field.width, "flag" in biomass.layers)
    failed = field.inside & (tonnes < (options.bare_below or 0))
    if not (trusted := trusted & ~failed).any():
        raise all_bare(options)
    bare = field.bare.union(wide_patches(failed, field.to_metres, field.width).intersection(field.ground))
    # The nutrition index of a crop with 1% nitrogen is the inverse of its critical concentration.
    critical_percent = 1 / nni(1.0, np.minimum(tonnes, _HEAVIEST_T_HA), str(options.curve))
    surplus = uptake - 10 * tonnes * critical_percent
    error = field.error and field.error * (10 * usual if unit == "percent" else _TO_KG_HA[unit])
    label = "nitrogen above the critical uptake (kg/ha)"
    return replace(field, values=surplus, trusted=trusted, bare=bare, error=error, label=label)


def _unit(band: MapBand, given: str | None, name: str, choices: tuple[str, ...]) -> str:
    stated = band.unit.casefold().replace(" ", "").replace("²", "2")
    unit = given or _UNIT_SPELLINGS.get(stated, stated)
    if unit not in choices:
        says = f"is in {band.unit}" if band.unit else "states no unit"
        raise LeaflightError(
            f"The map of {name.partition('_')[0]} {says}. Give {option(name)} as {' or '.join(choices)}.",
            code="unit-unclear",
            option=name,
            choices=choices,
        )
    return unit


def _on_cells_of(field: FieldGrid, own: MapBand, other: MapBand) -> Array:
    """Average another map over a field's cells, whatever its grid. Cells without a value get NaN."""
    to_crs, values = field.to_crs @ field.to_metres, np.full(field.values.shape, np.nan)
    box = moved(np.array([shapely.box(0, 0, *field.values.shape[::-1])]), to_crs)
    box = moved(projected(box, own.grid["crs"], other.grid["crs"]), ~other.grid["transform"])[0]
    box = box.intersection(shapely.box(0, 0, *other.storage.shape[:0:-1]))
    if box.area < 1:
        return values
    cells = other.cells(extent_of(box, other.storage), field.cell / pixel_size(other.storage, other.grid))
    reproject(
        np.where(cells.usable > 0, cells.totals / np.maximum(cells.usable, 1), np.nan),
        values,
        src_transform=other.grid["transform"] @ cells.to_pixels,
        src_crs=other.grid["crs"],
        src_nodata=np.nan,
        dst_transform=to_crs,
        dst_crs=own.grid["crs"],
        dst_nodata=np.nan,
        resampling=Resampling.average,
    )
    return values
