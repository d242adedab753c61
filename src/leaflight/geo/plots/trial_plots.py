"""A grid of plots, placed by its corners, and checked against an image if there is one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.blocks import Storage
from leaflight.geo.images.ground import WGS84, ground_steps, is_on_earth, need_place_on_earth, pixel_steps
from leaflight.geo.options import GridOptions
from leaflight.geo.plots.grid import plot_grid
from leaflight.geo.plots.polygons import moved, parse_crs, projected

_WIDEST_DEGREES = 0.1  # no trial is wider than this in degrees, or narrower in metres


@dataclass(frozen=True)
class TrialPlots:
    """What ``plots`` made. ``table`` has ``plot``, ``row`` and ``column``, and ``shapes`` are in ``crs``."""

    table: pd.DataFrame = field(repr=False)
    shapes: Array = field(repr=False)
    crs: CRS | None = field(repr=False)
    notes: list[str] = field(repr=False)
    path: Path | None = None
    preview: Path | None = None


def lay_out(
    storage: Storage, grid: dict[str, Any], names: Array, options: GridOptions, notes: list[str]
) -> TrialPlots:
    """Place named plots between the options' corners, and refuse any that miss the image."""
    if "transform" not in grid:
        raise LeaflightError(f"{storage.path} has control points or RPCs but no grid. Warp it first.")
    if not is_on_earth(grid) and options.given_in("Spacing"):
        notice(
            "The image has no CRS, so alleys and the margin are in the unit of its coordinates.",
            notes,
            code="crs-missing",
        )
    corners, steps = corners_in_pixels(storage, grid, options), pixel_steps(storage, grid)
    _, height, width = storage.shape
    frame = shapely.box(0, 0, width, height)
    if not frame.intersects(shapely.multipoints(corners).convex_hull):
        raise _off_image("The corners lie", storage, grid, options)
    table, shapes = _divided(corners, names, steps, options)
    shown = shapely.area(shapely.intersection(shapes, frame)) / shapely.area(shapes)
    if (off := table["plot"][shown < 0.5]).size:
        raise _off_image(
            f"{len(off)} of the {len(table)} plots ({listing(off, 5)}) lie", storage, grid, options
        )
    if (cut := table["plot"][shown < 0.99]).size:
        notice(
            f"The image's edge cuts {len(cut)} plots: {listing(cut)}.",
            notes,
            code="plots-cut",
            weight="changes the answer",
        )
    if np.median(shapely.area(shapes)) < 1:
        raise LeaflightError(
            "These plots are smaller than a pixel. Check the corners, and the number of rows and columns.",
            code="bad-corners",
            option="corners",
            cause="too-small",
        )
    _tell_size(table, shapes, steps, " m" if is_on_earth(grid) else "", notes)
    return TrialPlots(table, moved(shapes, grid["transform"]), grid["crs"], notes)


def lay_out_surveyed(names: Array, options: GridOptions, notes: list[str]) -> TrialPlots:
    """Place named plots between surveyed corners, with no image. They stay in the corners' own CRS."""
    if options.corners is None or options.corners_in == "pixels":
        raise LeaflightError(
            f"Give the trial's four surveyed {option('corners')}, or an image on which they lie.",
            code="missing-option",
            option="corners",
        )
    corners, crs = _pairs(options.corners), _crs_of_corners(options)
    if crs is None and (np.abs(corners) <= 180).all() and np.ptp(corners, axis=0).max() < _WIDEST_DEGREES:
        raise LeaflightError(
            f"These corners look like degrees. Give {option('corners_in', 'degrees')} if each is a longitude "
            "and then a latitude.",
            code="bad-corners",
            option="corners_in",
            choices=["degrees"],
        )
    if crs is None:
        notice(
            f"Without {option('crs')}, the corners are taken for metres in the flight's own CRS.",
            notes,
            code="crs-missing",
            option="crs",
        )
    steps = ground_steps({"crs": crs, "transform": Affine.translation(*corners.mean(axis=0))}, (0, 0))
    steps = np.eye(2) if steps is None else steps
    table, shapes = _divided(corners, names, steps, options)
    _tell_size(table, shapes, steps, " m", notes)
    return TrialPlots(table, shapes, crs, notes)


def _divided(corners: Array, names: Array, steps: Array, options: GridOptions) -> tuple[pd.DataFrame, Array]:
    spacing = {name: getattr(options, name) for name in options.given_in("Spacing")}
    return plot_grid(corners, names, to_metres=steps, **spacing)


def _tell_size(table: pd.DataFrame, shapes: Array, steps: Array, unit: str, notes: list[str]) -> None:
    sides = np.linalg.norm(np.diff(shapely.get_coordinates(shapes[0])[:3], axis=0) @ steps.T, axis=1)
    notice(
        f"Laid out {len(table)} plots in {table['row'].max()} rows and {table['column'].max()} columns, each "
        f"about {sides.min():.3g} × {sides.max():.3g}{unit}.",
        notes,
        code="plots-laid-out",
    )


def _crs_of_corners(options: GridOptions) -> CRS | None:
    crs = WGS84 if options.corners_in == "degrees" else parse_crs(options.crs, "crs") if options.crs else None
    if crs and crs.is_geographic and (np.abs(_pairs(options.corners or "")) > (180, 90)).any():
        raise LeaflightError(
            "Corners in degrees are a longitude up to 180, and then a latitude up to 90.",
            code="bad-corners",
            option="corners",
            cause="not-degrees",
        )
    return crs


def corners_in_pixels(storage: Storage, grid: dict[str, Any], options: GridOptions) -> Array:
    """Convert the options' corners to the image's columns and rows."""
    if options.corners is None:
        raise LeaflightError(
            f"Give the trial's four corners with {option('corners')}. {_extent(storage, grid)}",
            code="missing-option",
            option="corners",
        )
    corners = _pairs(options.corners)
    if options.corners_in == "pixels":
        return corners
    points = shapely.points(corners)
    if crs := _crs_of_corners(options):
        need_place_on_earth(storage, grid, "these corners")
        points = projected(points, crs, grid["crs"])
    return shapely.get_coordinates(moved(points, ~grid["transform"]))


def _pairs(corners: str) -> Array:
    return np.array([corner.split(",") for corner in corners.split()], dtype=float)


def _off_image(subject: str, storage: Storage, grid: dict[str, Any], options: GridOptions) -> LeaflightError:
    advice = "Give each corner as x,y, the easting or the longitude first."
    if not options.corners_in:
        advice += (
            f" For longitude,latitude add {option('corners_in', 'degrees')}, and for the image's column,row "
            f"{option('corners_in', 'pixels')}."
        )
    return LeaflightError(
        f"{subject} off the image. {_extent(storage, grid)} {advice}",
        code="plots-off-image",
        option="corners",
    )


def _extent(storage: Storage, grid: dict[str, Any]) -> str:
    _, height, width = storage.shape
    west, south, east, north = moved(shapely.box(0, 0, width, height), grid["transform"]).bounds
    return (
        f"{Path(storage.path).name} spans x from {west:.9g} to {east:.9g} and y from {south:.9g} to "
        f"{north:.9g}, in {width} × {height} pixels."
    )
