"""Pictures to check by eye: plots and places over their image, and a field's zones."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely
from PIL import ImageColor

from leaflight._utils.records import Array
from leaflight.geo.images.ground import WGS84
from leaflight.geo.plots.backdrop import Backdrop
from leaflight.geo.plots.polygons import moved, projected
from leaflight.report.maps.colours import ColourScale
from leaflight.report.maps.figure import MapPanel, as_png, save_map_figure

if TYPE_CHECKING:
    import pandas as pd

    from leaflight.geo.zones.field_grid import FieldGrid
    from leaflight.geo.zones.map_band import MapBand
    from leaflight.geo.zones.prescription import ZoneMap

_IGNORED, _BARE = "#d0d0d0", "#b08d6a"
# Cynthia Brewer's YlGn and Blues (colorbrewer2.org).
_CROP_COLOURS = "#ffffcc #c2e699 #78c679 #31a354 #006837"
_RATE_COLOURS = "#c6dbef #9ecae1 #6baed6 #4292c6 #2171b5"


def save_over_image(path: Path, backdrop: Backdrop, shapes: Array, names: list[str], title: str) -> None:
    """Draw named polygons or points, which are in the image's CRS."""
    outlines = moved(shapes, ~backdrop.grid["transform"])
    points = np.flatnonzero(shapely.get_dimensions(shapes) == 0).tolist()
    panel = MapPanel(backdrop.picture, backdrop.shape, backdrop.grid, title, outlines, names, marked=points)
    save_map_figure(path, [panel])


def colours_of_zones(table: pd.DataFrame) -> list[str]:
    """Give the highest rate the darkest blue or, with no rates, the highest values the darkest green.

    The zones run from 1 up, and may end with 0 for bare ground.
    """
    crop = table[table["zone"] > 0]
    has_rates = "rate" in crop and crop["rate"].notna().all()
    ranks = crop["rate" if has_rates else "zone"].rank(method="dense").to_numpy()
    scale = ColourScale(1, max(ranks.max(), 2), "", _RATE_COLOURS if has_rates else _CROP_COLOURS)
    colours = ["#" + bytes(shade).hex() for shade in scale(ranks)]
    return [*colours, _BARE][: len(table)]


def save_zones(path: Path, zones: ZoneMap, field: FieldGrid, source: MapBand) -> bytes:
    """Draw the values that the zones were made from, and their rates. Return a PNG of the rates alone."""
    low, high = np.percentile(field.values[field.trusted], [2, 98]).tolist()
    colours = ColourScale(low, max(high, low + 1e-4 * (abs(low) or 1)), field.label)
    picture = colours(np.where(field.trusted, field.values, np.nan))
    picture[field.inside & ~field.trusted] = ImageColor.getrgb(_IGNORED)
    grid = {"crs": source.grid["crs"], "transform": field.to_crs @ field.to_metres}
    outlines = moved(projected(zones.shapes, WGS84, grid["crs"]), ~grid["transform"])
    pieces, owners = shapely.get_parts(outlines, return_index=True)
    values = MapPanel(
        picture,
        field.values.shape,
        grid,
        source.title,
        pieces,
        legend={"ignored: edge, flagged or no value": _IGNORED},
        colours=colours,
    )

    table, spread = zones.table, zones.application
    fills = colours_of_zones(table)
    lines = [
        f"Zone {row.zone}: {f'mean {row.mean:.3g}' if row.zone else 'bare or failed'}, {row.area_ha:.3g} ha"
        + (f", {row.rate:,g} {spread.unit}" if spread else "")
        for row in table.itertuples()
    ]
    title = "Rates" if spread else "Zones"
    names = [
        f"{row.zone}: {row.rate:,g} {spread.unit}" if spread else str(row.zone) for row in table.itertuples()
    ]
    rates = replace(
        values,
        picture=np.full((1, 1, 3), 255, np.uint8),
        title=title if zones.distinct else f"{title}; their differences are in doubt",
        names=[names[owner] for owner in owners],
        fills=[fills[owner] for owner in owners],
        legend=dict(zip(lines, fills, strict=True)),
        colours=None,
    )
    _, of_rates = save_map_figure(path, [values, rates])
    return as_png(of_rates)
