"""One band of a map, ours or any other: its values, its flags and its intervals."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rasterio import Affine
from rasterio.windows import Window

from leaflight._utils.errors import LeaflightError, unknown
from leaflight._utils.notices import notice
from leaflight._utils.outputs import PathArg
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.blocks import Storage, open_dataset
from leaflight.geo.images.cells import block_sums, cell_sums
from leaflight.geo.images.ground import need_place_on_earth
from leaflight.geo.images.reading.metadata import ImageMetadata, describe_image
from leaflight.geo.images.sources import one_image
from leaflight.geo.maps.layers import FLAGS, SOIL
from leaflight.geo.options import ZoneOptions
from leaflight.geo.plots.polygons import read_features

_FILL_CODES = (-999, -9999, -10000, -32767, -32768, -99999)
_LARGEST_VALUE = 1e19  # beyond it lie only fill values such as 1e20


@dataclass(frozen=True)
class MapCells:
    """Sums over cells of a map's pixels. A pixel is valid if it has a value, and usable if it has no flag."""

    to_pixels: Affine  # from the cells' columns and rows to the map's
    valid: Array
    usable: Array
    totals: Array  # of the usable values
    soil: Array | None = None
    errors: Array | None = None  # of the usable pixels' half widths of intervals

    def merged(self, size: Array) -> "MapCells":
        """Join so many rows and columns of cells into one."""
        sums = (self.valid, self.usable, self.totals, self.soil, self.errors)
        valid, usable, totals, soil, errors = (
            None if each is None else block_sums(each, size) for each in sums
        )
        assert valid is not None and usable is not None and totals is not None
        return MapCells(self.to_pixels @ Affine.scale(*size[::-1]), valid, usable, totals, soil, errors)


@dataclass(frozen=True)
class MapBand:
    """One band of a map, and the bands that hold its flags and intervals, if there are any."""

    storage: Storage
    metadata: ImageMetadata
    name: str
    unit: str
    layers: dict[str, int]  # the positions of value, flag, low and high
    zero: str | None  # whether 0 is nodata or a value, if that is known
    notes: list[str]

    @classmethod
    def open(cls, path: PathArg, band: str | int | None, options: ZoneOptions, notes: list[str]) -> "MapBand":
        """Open a band by its name or its number from 1, and repeat the cautions that the map carries."""
        storage, metadata = _described(path, notes)
        need_place_on_earth(storage, metadata.grid, "zones")
        names = [name.casefold() for name in metadata.names]
        value = _position(metadata, band)
        layers = {}
        for role in ("low", "high") if options.keep_flagged else ("low", "high", "flag"):
            if found := [name for name in (f"{names[value]}_{role}", role) if name in names]:
                layers[role] = names.index(found[0])
        with open_dataset(storage.address) as dataset:
            unit = dataset.units[value] or ""
        # Only the deficit takes a map's values at their word. Otherwise it is their pattern that counts.
        if doubts := metadata.tags.get("cautions" if options.rule == "deficit" else "cautions_on_pattern"):
            notice(doubts, notes, code="map-cautions", weight="changes the answer")
        name = metadata.layer_tags[value].get("label") or metadata.names[value] or "value"
        zero = options.zero or ("value" if _is_ours(metadata) else None)
        return cls(storage, metadata, name, unit, {"value": value, **layers}, zero, notes)

    @property
    def grid(self) -> dict[str, Any]:
        """The map's ``crs`` and ``transform``."""
        return self.metadata.grid

    @property
    def title(self) -> str:
        """The name of the map's file, and that of the image from which we made it."""
        name, image = Path(self.storage.path).name, self.metadata.tags.get("source")
        return f"{name}, from {image}" if image and _is_ours(self.metadata) else name

    def stated_reference(self) -> float | None:
        """Give the value of a crop that lacks nothing, if the map was made with a reference."""
        names, tags, position = self.metadata.names, self.metadata.layer_tags, self.layers["value"]
        if "reference" in tags[position]:  # this band is the sufficiency index itself
            return 1.0
        relative = f"{names[position]}_sufficiency"
        stated = tags[names.index(relative)].get("reference") if relative in names else None
        return float(stated) if stated else None

    def cells(self, extent: Window, size: Array) -> MapCells:
        """Sum a part of the map in cells of about so many rows and columns of pixels.

        Exactly 0 is taken for no data, since many programs fill the ground outside a field with it.
        """
        exact: set[int] = set()
        sums, to_pixels = cell_sums(self.storage, extent, size, partial(self._planes, exact))
        if exact == {0, 1}:
            raise LeaflightError(
                f"{self.storage.path} holds 0 beside 1, so 0 may be a value or the ground outside the field. "
                f"Give {option('zero', 'nodata')} or {option('zero', 'value')}.",
                code="zero-unclear",
                option="zero",
                choices=("nodata", "value"),
            )
        if 0 in exact:
            text = f"Took the value 0 for no data. {option('zero', 'value')} overrides that."
            notice(text, self.notes, code="zero-is-nodata", option="zero")
        valid, usable, totals, *others = sums
        soil = others.pop(0) if "flag" in self.layers else None
        return MapCells(to_pixels, valid, usable, totals, soil, others[0] if others else None)

    def _planes(self, exact: set[int], window: Window) -> list[Array]:
        """Read what a window adds to each sum of ``MapCells``. Note in ``exact`` whether it holds 0 or 1."""
        stored = self.storage.read(window, np.array(list(self.layers.values())))
        layers = dict(zip(self.layers, stored.T, strict=True))
        values, nodata = layers["value"], self.metadata.nodata
        valid = np.abs(values) < _LARGEST_VALUE
        if nodata is not None:
            valid &= values != nodata
        if (values <= max(_FILL_CODES)).any():
            valid &= ~np.isin(values, _FILL_CODES)
        shown = self.storage.shown(window)
        valid = valid if shown is None else valid & shown
        if self.zero != "value":
            if self.zero is None:
                exact.update(number for number in (0, 1) if (valid & (values == number)).any())
            valid &= values != 0
        gain, offset = (
            float(numbers[self.layers["value"]]) for numbers in (self.metadata.gains, self.metadata.offsets)
        )
        with np.errstate(all="ignore"):
            scaled = values if (gain, offset) == (1, 0) else values * gain + offset
            usable, soil = valid, []
            if "flag" in layers:  # a sufficiency index has no value on soil, which still is part of the field
                flag = layers["flag"]
                flagged = (flag > 0) & (flag < sum(FLAGS) + 1)
                usable, valid = valid & ~(flag > 0), valid | flagged
                soil = [flagged & (flag.astype(np.uint8) & SOIL > 0)]
            planes = [valid, usable, np.where(usable, scaled, 0), *soil]
            if "low" in layers and "high" in layers:
                half_widths = (layers["high"] - layers["low"]) * (gain / 2)
                planes.append(np.where(usable & np.isfinite(half_widths), half_widths, 0))
        return planes


def _described(path: PathArg, notes: list[str]) -> tuple[Storage, ImageMetadata]:
    """Open a map, or say what else the file holds."""
    try:
        return describe_image(one_image(path, notes))
    except LeaflightError:
        shapes = None
        with suppress(LeaflightError, TypeError):
            shapes = read_features(path)[1]
        if shapes is None:
            raise
    held = "polygons" if any(shape is not None and shape.area for shape in shapes) else "points"
    advice = (
        "Interpolate them to a GeoTIFF first, as QGIS does."
        if held == "points"
        else f"If they outline the field, give them as {option('boundary')} beside a map."
    )
    raise LeaflightError(f"{path} holds {held}, not a map of pixels. {advice}", code="not-a-map")


def _is_ours(metadata: ImageMetadata) -> bool:
    has_flag = "flag" in map(str.casefold, metadata.names)
    return has_flag or metadata.tags.get("software", "").startswith("leaflight")


def _position(metadata: ImageMetadata, band: str | int | None) -> int:
    """Find the band. Band 1 is no answer for an image of reflectance or of colours."""
    names = [name or str(number) for number, name in enumerate(metadata.names, 1)]
    if band is None:
        spectral = not any(metadata.names) or re.fullmatch(
            r"b(and)? ?\d+|blue|red|[\d.]+ ?nm", names[0], re.I
        )
        if len(names) > 2 and spectral and not _is_ours(metadata):
            raise LeaflightError(
                f"{metadata.path} has {len(names)} bands, so it looks like an image and not a map. Make a "
                f"map of it with map first, or choose a band with {option('band')}.",
                code="band-unclear",
                option="band",
                choices=names,
            )
        return 0
    for position, name in enumerate(names):
        if str(band).strip().casefold() in (name.casefold(), str(position + 1)):
            return position
    raise unknown("band", str(band), names, "band")
