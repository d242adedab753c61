"""A field's zones with their means, areas and rates, and whether the map can tell them apart."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from rasterio import Affine
from rasterio.crs import CRS
from scipy import ndimage

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.events import Weight
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.cells import MOST_CELLS
from leaflight.geo.images.ground import WGS84
from leaflight.geo.options import ZoneOptions
from leaflight.geo.plots.polygons import metres_around, moved, projected
from leaflight.geo.zones.classes import classifications, without_gaps, without_specks
from leaflight.geo.zones.evidence import doubtful_steps, mixed_zones
from leaflight.geo.zones.field_grid import CELLS_ACROSS, FieldGrid
from leaflight.geo.zones.outlines import as_multipolygons, mask_of, zone_outlines
from leaflight.geo.zones.rates import BARE_ZONE, UNNAMED, Application, with_rates


@dataclass(frozen=True)
class ZoneMap:
    """What ``zones`` made.

    ``table`` has ``zone``, ``mean``, ``area_ha``, ``rate`` and ``amount``, and ``shapes`` are in WGS 84.
    ``distinct`` is whether the zones' order is beyond doubt, and ``error`` is that of one place on the map.
    """

    table: pd.DataFrame = field(repr=False)
    shapes: Array = field(repr=False)
    total_amount: float | None
    error: float
    distinct: bool
    width: float
    notes: list[str] = field(repr=False)
    application: Application | None = field(default=None, repr=False)
    path: Path | None = None
    shapefile: Path | None = None
    geopackage: Path | None = None
    preview: Path | None = None
    report: Path | None = None
    isoxml: Path | None = None

    @property
    def headline(self) -> str:
        """The zones and what to load, in a sentence or two."""
        crop = self.table[self.table["zone"] != BARE_ZONE]
        area = f"{self.table['area_ha'].sum():.3g} ha"
        if self.application is None:
            return f"{len(crop)} zones on {area}, with no rates."
        unit, lowest, highest = self.application.unit, crop["rate"].min(), crop["rate"].max()
        product = "" if self.application.product == UNNAMED else f" of {self.application.product}"
        rates = f"{len(crop)} zones on {area}, from {lowest:,.6g} to {highest:,.6g} {unit}{product}."
        if lowest == highest:
            rates = f"One rate of {lowest:,.6g} {unit}{product} for the crop on {area}."
        return f"{rates} Load {self.application.amount(self.total_amount or 0)}."


def prescribe(
    grid: FieldGrid, crs: CRS, options: ZoneOptions, reference: float | None, notes: list[str]
) -> ZoneMap:
    """Divide a field into zones, and give each its rate. The sufficiency rule takes a ``reference``."""
    outlines, samples, width = _divide(grid, options, notes)
    numbers, means = list(range(1, options.count + 1)), [float(f"{sample.mean():.6g}") for sample in samples]
    outlines = _with_bare_ground(outlines, grid, options, notes)
    if len(outlines) > len(numbers):
        numbers, means = [*numbers, BARE_ZONE], [*means, np.nan]
    placed = moved(outlines, grid.to_crs)
    areas = _hectares(placed, crs).round(6)
    table = pd.DataFrame({"zone": np.array(numbers, np.int32), "mean": means, "area_ha": areas})
    weight: Weight = "record" if options.width else "worth knowing"
    notice(
        f"The zones are made for a machine {width:.3g} m wide.", notes, code="machine-width", weight=weight
    )

    doubtful, all_alike = doubtful_steps(grid, samples, options.error)
    table, application = with_rates(table, options, reference, not all_alike, notes)
    distinct = _tell_of_doubts(doubtful, all_alike, mixed_zones(samples), options, application, notes)
    within = float(np.concatenate([sample - sample.mean() for sample in samples]).std())
    error = next(each for each in (options.error, grid.error, within) if each is not None)
    shapes = shapely.make_valid(projected(placed, crs, WGS84), method="structure", keep_collapsed=False)
    shapes = np.array([shapely.MultiPolygon(list(shapely.get_parts(shape))) for shape in shapes])
    total = float(table["amount"].sum()) if application else None
    return ZoneMap(table, shapes, total, error, distinct, width, notes, application)


def _divide(grid: FieldGrid, options: ZoneOptions, notes: list[str]) -> tuple[Array, list[Array], float]:
    """Find the zones' outlines, the trusted values in each, and the width that they have."""
    if np.ptp(grid.values[grid.trusted]) <= 1e-6 * np.abs(grid.values[grid.trusted]).max():
        raise LeaflightError(
            "The map has one value all over the field, so there are no zones. Spread one rate.",
            code="no-zones",
        )
    filled, distance = without_gaps(grid.values, grid.trusted, grid.cell, min(grid.edge, grid.width))
    # Pixels wider than a part of the machine are split, so that borders need not follow their steps.
    most = max(1, int(np.sqrt(MOST_CELLS / filled.size)))
    split = np.clip(np.round(grid.cell * CELLS_ACROSS / grid.width), 1, most).astype(int)
    cell, to_metres = grid.cell / split, grid.to_metres @ Affine.scale(1 / split[1], 1 / split[0])

    def finer(values: Array, order: int = 1) -> Array:
        return ndimage.zoom(values, split, order=order, mode="nearest", grid_mode=True)

    values, trusted = finer(without_specks(filled, grid.cell, grid.width)), finer(grid.trusted, 0)
    inside = mask_of(grid.boundary, values.shape, to_metres)
    unknown = finer(distance) > 1.5 * grid.edge + max(grid.width, 2 * grid.cell.max())
    fixed = np.where(unknown, options.neutral_zone, -1)
    for width in [grid.width] if options.width else [grid.width, grid.width / 2]:
        width = max(width, cell.max())
        for classes in classifications(values, trusted, inside, fixed, cell, options.count, width):
            outlines = zone_outlines(classes, to_metres, grid.ground, options.count, width)
            if shapely.is_empty(outlines).any():
                continue
            masks = [grid.trusted & mask_of(outline, filled.shape, grid.to_metres) for outline in outlines]
            samples = [grid.values[mask] for mask in masks]
            if all(map(len, samples)) and (np.diff([sample.mean() for sample in samples]) > 0).all():
                guessed = inside & (classes == fixed)
                if guessed.any():
                    guessed &= mask_of(grid.ground.difference(grid.bare), values.shape, to_metres)
                _tell_of_unknown(guessed.sum() * cell.prod(), options.neutral_zone + 1, notes)
                return outlines, samples, width
    raise LeaflightError(
        f"The map does not show {options.count} zones that are each {width:.3g} m wide. Spread one rate, "
        f"ask for fewer zones with {option('n')}, or give a narrower machine's {option('width')}.",
        code="no-zones",
        option="n",
    )


def _tell_of_unknown(square_metres: float, zone: int, notes: list[str]) -> None:
    if square_metres:
        notice(
            f"{square_metres / 10_000:.2g} ha lie far from any usable pixel, and were put in zone {zone} for "
            "want of evidence. Look at them before you spread.",
            notes,
            code="zones-without-evidence",
            weight="changes the answer",
        )


def _with_bare_ground(outlines: Array, grid: FieldGrid, options: ZoneOptions, notes: list[str]) -> Array:
    """Take bare ground out of the zones. Under a rule it is a last zone, and else part of the neutral one."""
    if not grid.bare.area:
        return outlines
    zones = list(shapely.difference(outlines, grid.bare))
    if options.rule:
        zones.append(grid.bare)
        fate = f"They are zone {BARE_ZONE}, and get the lowest rate"
    else:
        zones[options.neutral_zone] = zones[options.neutral_zone].union(grid.bare)
        fate = f"They were put in zone {options.neutral_zone + 1}"
    notice(f"{grid.bare.area / 10_000:.2g} ha are bare or failed. {fate}.", notes, code="zones-bare")
    return as_multipolygons(zones)


def _tell_of_doubts(
    doubtful: Array,
    all_alike: bool,
    mixed: list[int],
    options: ZoneOptions,
    application: Application | None,
    notes: list[str],
) -> bool:
    """Say which zones may be in the wrong order, or are no level of their own. Return whether none is."""
    if all_alike:
        advice = "Spread one rate"
        if options.rule:
            advice = "So the rule gives all of the crop one rate"
        elif application:
            advice += f", such as their mean of {application.mean_rate:,g} {application.unit}"
        text, code = f"The map cannot tell these zones apart. {advice}.", "zones-within-error"
    elif mixed:
        text = f"Zone {mixed[0]} is only a mixture of values like its neighbours'. Use fewer zones."
        code = "zone-mixed"
    elif doubtful.any():
        pairs = listing(f"{at + 1} and {at + 2}" for at in np.flatnonzero(doubtful))
        text, code = (
            f"The map cannot tell which is the better of zones {pairs}. Use fewer zones.",
            "zones-within-error",
        )
    else:
        return True
    notice(text, notes, code=code, option="n", weight="changes the answer")
    return False


def _hectares(shapes: Array, crs: CRS) -> Array:
    """Measure the area of each shape on the ground."""
    return shapely.area(projected(shapes, crs, metres_around(shapes, crs))) / 10_000
