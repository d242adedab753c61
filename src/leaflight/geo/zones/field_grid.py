"""A field on a map: its boundary, and which of the map's values can be trusted inside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from rasterio import Affine
from scipy import ndimage

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.cells import extent_of, whole_cells
from leaflight.geo.images.ground import pixel_size
from leaflight.geo.options import ZoneOptions
from leaflight.geo.plots.polygons import features_on_grid, moved
from leaflight.geo.zones.classes import edge_width, trusted_cells
from leaflight.geo.zones.map_band import MapBand, MapCells
from leaflight.geo.zones.outlines import exact_outline, mask_of, outline_of, polygons_in, wide_patches

USUAL_WIDTH = 24  # metres
CELLS_ACROSS = 8  # a machine's width
_OUTLINE_CELL = 0.5  # metres: the finest detail of the outline of a map's data
_NARROWEST_TRACK = 2  # metres: narrower strips of soil lie between the rows of a crop


@dataclass(frozen=True)
class FieldGrid:
    """A map's cells over a field. Shapes are in metres along the map's columns and rows."""

    boundary: Any  # without small gaps, so that zones run across them
    ground: Any  # all that gets a rate: the user's boundary, or else the map's data without bare verges
    bare: Any  # the patches of bare or failed ground that the machine can give a rate of their own
    to_metres: Affine  # from the cells' columns and rows
    to_crs: Affine  # from metres
    inside: Array
    trusted: Array  # the cells that are inside, clear of edges and not flagged
    values: Array  # NaN where a cell has no usable pixel
    error: float | None  # the mean half width of the trusted pixels' intervals
    width: float
    edge: float
    label: str  # what the values are

    @property
    def cell(self) -> Array:
        """A cell's height and width in metres."""
        return np.array([self.to_metres.e, self.to_metres.a])


def read_field(band: MapBand, options: ZoneOptions, notes: list[str]) -> FieldGrid:
    """Read the part of a map that holds the field."""
    pixel = pixel_size(band.storage, band.grid)
    metres = Affine.scale(pixel[1], pixel[0])
    frame = shapely.box(0, 0, *band.storage.shape[:0:-1])
    given = _given_boundary(band, options, notes) if options.boundary else frame
    if given.intersection(frame).area < 1:
        raise _off_map(band, options)
    extent = extent_of(given.intersection(frame), band.storage)
    area = extent.height * extent.width * pixel.prod()
    side = _width(area, options) / CELLS_ACROSS
    fine = band.cells(extent, (side if options.boundary else min(side, _OUTLINE_CELL)) / pixel)
    fine_to_metres = metres @ fine.to_pixels
    cells = fine.merged(whole_cells(side / np.array([fine_to_metres.e, fine_to_metres.a])))
    if not cells.valid.any():
        if options.boundary:
            raise _off_map(band, options)
        raise LeaflightError(f"{band.storage.path} has no value.", code="no-valid-pixel")

    to_metres, given, frame = metres @ cells.to_pixels, moved(given, metres), moved(frame, metres)
    mapped = _mostly_valid(cells)
    boundary = outline_of(mapped, to_metres, _width(area, options) ** 2).intersection(frame)
    if options.boundary:
        boundary = _mapped_parts(given, boundary, frame, notes)
    if boundary.is_empty:
        raise _off_map(band, options)
    width, ground = _width(boundary.area, options), boundary
    inside, cell = mask_of(boundary, mapped.shape, to_metres), np.array([to_metres.e, to_metres.a])
    usable = mapped & _has_enough_usable(cells, inside)
    values = np.where(usable, cells.totals / np.maximum(cells.usable, 1), np.nan)
    bare = np.zeros_like(usable) if cells.soil is None else ~usable & (cells.soil > cells.valid / 2)
    if options.bare_below is not None and options.rule != "deficit":  # which goes by the biomass
        bare |= values < options.bare_below
        usable &= ~bare
        if not usable.any():
            raise all_bare(options)
    edge = options.edge
    if edge is None:
        edge = edge_width(values, inside, cell, max(2 * pixel.max(), width / 4))
    trusted = trusted_cells(inside, usable, cell, edge)
    _check_trusted(cells, inside, trusted, edge, options, notes)
    if not options.boundary:
        field = _without_verges(fine, fine_to_metres, notes)
        ground = exact_outline(field, fine_to_metres, (width / 4) ** 2).intersection(frame)
    error = None if cells.errors is None else float(cells.errors[trusted].sum() / cells.usable[trusted].sum())
    to_crs = band.grid["transform"] @ ~metres
    if options.rule in ("more-on-poor", "sufficiency") and options.bare_below is None:
        ask_about_failed_crop(values, trusted, to_metres, width, cells.soil is not None)
    label = f"{band.name} ({band.unit})" if band.unit else band.name
    patches = wide_patches(bare & inside, to_metres, width).intersection(ground)
    return FieldGrid(
        boundary, ground, patches, to_metres, to_crs, inside, trusted, values, error, width, edge, label
    )


def _mostly_valid(cells: MapCells) -> Array:
    return cells.valid >= np.median(cells.valid[cells.valid > 0]) / 2


def _without_verges(cells: MapCells, to_metres: Affine, notes: list[str]) -> Array:
    """Mask the cells with data, less the tracks and other bare ground that reach in from the map's edge."""
    mapped = _mostly_valid(cells)
    if cells.soil is None:
        return mapped
    bare = (cells.usable == 0) & (cells.soil > cells.valid / 2)
    size = whole_cells(_NARROWEST_TRACK / np.array([to_metres.e, to_metres.a]))
    bare = ndimage.grey_opening(bare, size=tuple(size))
    parts = ndimage.label(np.pad(bare | ~mapped, 1, constant_values=True))[0]
    verges = mapped & (parts == parts[0, 0])[1:-1, 1:-1]
    if verges.any():
        notice(
            f"{verges.sum() * to_metres.determinant / 10_000:.2g} ha of bare ground at the map's edge get no "
            f"rate. To include them, give {option('boundary')}.",
            notes,
            code="verges-left-out",
            option="boundary",
        )
    return mapped & ~verges


def ask_about_failed_crop(
    values: Array, trusted: Array, to_metres: Affine, width: float, flagged: bool
) -> None:
    """Ask about patches that read below half of the field's usual value, which would get the highest rate.

    Where soil is ``flagged``, they must also lie far outside the range of the rest of the crop.
    """
    first, median, third = np.percentile(values[trusted], [25, 50, 75])
    usual = median if flagged else third  # which holds even if half of the field is bare
    limit = min(usual / 2, first - 3 * (third - first)) if flagged else usual / 2
    low = trusted & (values < limit)
    if usual > 0 and (area := wide_patches(low, to_metres, width).area):
        offered, floor = float(f"{limit:.2g}"), min(0, int(np.floor(values[low].min())))
        raise LeaflightError(
            f"{area / 10_000:.2g} ha read about {np.median(values[low]):.2g}, against {usual:.2g} in a good "
            f"crop. If that is bare or failed ground, give {option('bare_below', offered)}, and it gets the "
            f"lowest rate. If it is a hungry crop, give {option('bare_below', floor)}, and it gets the most.",
            code="bare-unclear",
            option="bare_below",
            choices=(offered, floor),
        )


def all_bare(options: ZoneOptions) -> LeaflightError:
    """Make the refusal of a limit that leaves no crop."""
    return LeaflightError(
        f"All of the field lies below {option('bare_below', options.bare_below)}. Give a lower value.",
        code="bad-option",
        option="bare_below",
    )


def _width(area: float, options: ZoneOptions) -> float:
    """Take the machine's width, or the usual one if the field has room for two passes in each zone."""
    return options.width or min(USUAL_WIDTH, float(f"{np.sqrt(area) / (2 * options.count):.2g}"))


def _given_boundary(band: MapBand, options: ZoneOptions, notes: list[str]) -> Any:
    try:
        shapes = [features_on_grid(path, band.grid, notes, options.layer)[1] for path in options.boundary]
    except LeaflightError as error:
        if error.code == "plots-crs-wrong":  # whose advice is for plots
            raise _off_map(band, options) from None
        raise
    polygons = polygons_in(shapely.make_valid(np.concatenate(shapes)))
    if not len(polygons):
        raise LeaflightError(
            f"{listing(options.boundary)} holds no polygon, but a field's boundary is one.",
            code="no-polygon",
            option="boundary",
        )
    return shapely.union_all(polygons)


def _mapped_parts(given: Any, mapped: Any, frame: Any, notes: list[str]) -> Any:
    """Leave out what lies beyond the map, and any separate field on which it has no values."""
    parts = polygons_in(given.intersection(frame))
    kept = shapely.MultiPolygon(
        list(parts[shapely.area(shapely.intersection(parts, mapped)) > 0.05 * shapely.area(parts)])
    )
    if 0 < kept.area < 0.99 * given.area:
        notice(
            f"The map does not cover {(given.area - kept.area) / 10_000:.3g} ha of the boundary's "
            f"{given.area / 10_000:.3g} ha, which get no zone and no rate.",
            notes,
            code="boundary-off-map",
            weight="changes the answer",
        )
    return kept


def _has_enough_usable(cells: MapCells, inside: Array) -> Array:
    """Compare each cell with the usual one, since soil shows between the rows all over a young crop."""
    counts = cells.usable[inside & (cells.usable > 0)]
    return cells.usable >= (np.median(counts) / 4 if len(counts) else 1)


def _check_trusted(
    cells: MapCells, inside: Array, trusted: Array, edge: float, options: ZoneOptions, notes: list[str]
) -> None:
    flagged = 1 - cells.usable[inside].sum() / max(cells.valid[inside].sum(), 1) if inside.any() else 0
    if trusted.sum() >= max(options.count, 0.02 * inside.sum()):
        also = f", and the {flagged:.1%} of its pixels that are flagged" if flagged else ""
        notice(
            f"The zones ignore the values within {edge:.3g} m of the field's edge{also}.",
            notes,
            weight="record",
        )
    elif flagged > 0.5:
        raise LeaflightError(
            f"{flagged:.0%} of the field's pixels are flagged as soil, shadow or out of domain, which leaves "
            f"too few for zones. If you trust their values, give {option('keep_flagged', True)}.",
            code="map-flagged",
            option="keep_flagged",
        )
    else:
        raise LeaflightError(
            f"Too few of the map's pixels lie more than {edge:.3g} m inside the field. Use a finer map, or a "
            f"smaller {option('edge')}.",
            code="field-too-small",
            option="edge",
        )


def _off_map(band: MapBand, options: ZoneOptions) -> LeaflightError:
    return LeaflightError(
        f"{band.storage.path} has no values inside {listing(options.boundary)}. Check that they belong "
        "together, and that the boundary's file states its true CRS.",
        code="boundary-off-map",
        option="boundary",
    )
