"""Between masks on a grid and polygons: a field's boundary, and the outlines of its zones."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from rasterio import Affine
from rasterio.features import rasterize, shapes
from scipy import ndimage

from leaflight._utils.records import Array
from leaflight.geo.images.cells import whole_cells
from leaflight.geo.plots.polygons import moved

_TOLERANCE = 1.6  # in cells: enough to straighten their steps
_BETWEEN_PLANTS = 1.0  # metres


def polygons_in(geometry: Any) -> Array:
    """List the polygons of any geometry, without its lines and points."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return parts[shapely.area(parts) > 0]


def as_multipolygons(geometries: Iterable[Any]) -> Array:
    """Make each geometry a multipolygon, so that a file holds shapes of one type."""
    return np.array([shapely.MultiPolygon(list(polygons_in(geometry))) for geometry in geometries])


def mask_of(geometry: Any, shape: tuple[int, ...], transform: Affine) -> Array:
    """Mask the cells whose centres lie in a geometry."""
    return rasterize([moved(geometry, ~transform)], shape, dtype="uint8") > 0


def outline_of(mask: Array, transform: Affine, least_area: float) -> Any:
    """Trace a mask as polygons, without the holes and islands that are smaller than ``least_area``."""
    gaps = ndimage.label(~mask)[1]
    if gaps > 10 + mask.sum() / 100:  # a map with nodata between the plants, whose edge would be ragged
        mask = ndimage.binary_closing(np.pad(mask, 1), np.ones((3, 3)))[1:-1, 1:-1]
    parts = moved(_traced(mask.astype(np.uint8), mask)[0], transform)
    least_area = min(least_area, shapely.area(parts).max())
    filled = [
        shapely.Polygon(
            part.exterior, [hole for hole in part.interiors if shapely.Polygon(hole).area >= least_area]
        )
        for part in parts[shapely.area(parts) >= least_area]
    ]
    return shapely.union_all(filled)


def exact_outline(mask: Array, transform: Affine, least_area: float) -> Any:
    """Trace a mask cell by cell, without specks. Only gaps as narrow as those between plants are closed."""
    cell = np.array([transform.e, transform.a])
    size = (_BETWEEN_PLANTS / cell + 1e-6).astype(int) + 1
    if size.max() > 1:
        rows, columns = size.tolist()
        padded = np.pad(mask, [(rows, rows), (columns, columns)])
        mask = ndimage.grey_closing(padded, size=(rows, columns))[rows:-rows, columns:-columns]
    parts = moved(_traced(mask.astype(np.uint8), mask)[0], transform)
    parts = parts[shapely.area(parts) >= min(least_area, shapely.area(parts).max())]
    return shapely.union_all(shapely.make_valid(shapely.simplify(parts, _BETWEEN_PLANTS / 2)))


def wide_patches(mask: Array, transform: Affine, width: float) -> Any:
    """Outline the parts of a mask that a machine of this width can give a rate of their own.

    They are half as wide as the machine, or else they are spots that together cover most of the ground
    under it. Over a lone spot or a narrow track, most of the machine is above the crop.
    """
    cells_across = width / np.array([transform.e, transform.a])
    window = tuple(whole_cells(cells_across) // 2 * 2 + 1)
    mask = mask | (ndimage.uniform_filter(mask.astype(np.float32), window, mode="constant") > 0.5)
    mask = ndimage.grey_opening(mask, size=tuple(whole_cells(cells_across / 2)), mode="constant")
    if not mask.any():
        return shapely.MultiPolygon()
    return shapely.union_all(moved(_traced(mask.astype(np.uint8), mask)[0], transform))


def zone_outlines(classes: Array, transform: Affine, field: Any, count: int, width: float) -> Array:
    """Make a multipolygon of each class. Together they cover the field, with no gap and no overlap."""
    pieces, numbers = _traced(classes)
    # Neighbours are simplified alike only if they have the same vertices along their border.
    pieces = shapely.transform(shapely.segmentize(pieces, 1), np.round)
    pieces = moved(shapely.coverage_simplify(pieces, _TOLERANCE, simplify_boundary=False), transform)
    inside = [polygons_in(piece) for piece in shapely.intersection(pieces, field)]
    pieces, numbers = np.concatenate(inside), np.repeat(numbers, list(map(len, inside)))
    numbers = _without_slivers(pieces, numbers, width)
    zones = [shapely.union_all(pieces[numbers == number]) for number in range(count)]
    return as_multipolygons(zones)


def _traced(classes: Array, mask: Array | None = None) -> tuple[Array, Array]:
    pieces, numbers = zip(*shapes(classes, mask), strict=True)
    return np.array([shapely.geometry.shape(piece) for piece in pieces]), np.array(numbers, dtype=int)


def _without_slivers(pieces: Array, numbers: Array, width: float) -> Array:
    """Give each scrap that the boundary has cut off to the zone that it borders most."""
    numbers, tree = numbers.copy(), shapely.STRtree(pieces)
    small = shapely.area(pieces) < width**2 / 2
    for at in np.flatnonzero(small):
        around = pieces[at].buffer(width / 100)
        neighbours = tree.query(around, "intersects")
        neighbours = neighbours[~small[neighbours]]
        if len(neighbours):
            borders = shapely.area(shapely.intersection(pieces[neighbours], around))
            numbers[at] = numbers[neighbours[borders.argmax()]]
    return numbers
