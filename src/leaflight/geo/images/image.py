"""An image as reflectance: its grid, its bands, and which pixels hold a measurement."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
from rasterio.windows import Window

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled
from leaflight.geo.images.blocks import Storage, gdal_settings
from leaflight.geo.images.reading.layers import empty_layers, find_layers, without_gaps
from leaflight.geo.images.reading.metadata import describe_image
from leaflight.geo.images.reading.scales import choose_scaling, is_sentinel
from leaflight.geo.images.sources import one_image
from leaflight.spectra.bands import Bands, describe
from leaflight.spectra.cover import SOIL_NDVI, cover_bands, soil_and_shadow, soil_threshold
from leaflight.spectra.options import parse_scale

# In reflectance. Beyond the outer two lie only codes such as −9999 and 1e20. Water may be a little below
# zero, but a pixel that is below the second in every band is fill that went through the calibration.
_FILL_LEVELS = -0.99, -0.1, 0.999, 100
# Sentinel-2 and Landsat write 0 in each band that has no value, and 65535 in one that is saturated. Once
# their offset was taken off, that 0 is a reflectance of −0.1 or −0.2.
_SATELLITE_FILLS, _SATELLITE_FLOOR = (0, 65_535), -0.0995
_SAMPLE_PIECES, _SAMPLE_BYTES = 32, 2**25  # sampling stops at either, once it has enough pixels
_SAMPLE_PIXELS, _SAMPLE_KEPT = 512, 2048


@dataclass(frozen=True)
class Raster:
    """Reflectance at ``bands`` is ``gains`` × the stored ``layers`` + ``offsets``."""

    storage: Storage
    layers: Array
    bands: Bands
    gains: Array
    offsets: Array
    nodata: float | None
    grid: dict[str, Any]  # crs, with a transform, ground control points or RPCs
    date: str | None
    files: tuple[str, ...]
    sample: Array  # valid pixels from all over the image, as stored
    angles: dict[str, float] = field(default_factory=dict)  # sza, vza and raa in degrees, as far as stated
    time: datetime | None = None  # of the acquisition, if it is stated with its time zone
    soil_ndvi: float = SOIL_NDVI  # below which a pixel is soil
    from_satellite: bool = (
        False  # whether it is of Sentinel-2 or Landsat, which have fill values of their own
    )

    def take(self, which: Array) -> "Raster":
        """Keep only the bands of this mask. A gap in any other band then costs no pixel."""
        parts = {name: getattr(self, name)[..., which] for name in ("layers", "gains", "offsets", "sample")}
        return replace(self, bands=self.bands.take(which), **parts)

    def read(self, window: Window) -> tuple[Array, Array]:
        """Read the stored values as pixels × bands, and mark which pixels are valid."""
        stored, shown = self.storage.read(window, self.layers), self.storage.shown(window)
        valid = self._valid(stored)
        if self.from_satellite:
            valid &= ~_satellite_fill(stored, (_SATELLITE_FLOOR - self.offsets) / self.gains)
        return stored, valid if shown is None else valid & shown

    def reflectance(self, stored: Array, dtype: Any = np.float64) -> Array:
        """Apply the scale and the offset."""
        values = stored.astype(dtype, copy=False)
        values = values * self.gains.astype(dtype) if (self.gains != 1).any() else values
        return values + self.offsets.astype(dtype) if self.offsets.any() else values

    def cover(self, stored: Array) -> tuple[Array, Array]:
        """Mark the pixels that are soil, and those that are shadow. That takes a red and an infrared band."""
        if cover_bands(self.bands) is None:
            return np.zeros(len(stored), dtype=bool), np.zeros(len(stored), dtype=bool)
        red, nir = self.red_and_infrared(stored)
        return soil_and_shadow(red, nir, self.soil_ndvi)

    def red_and_infrared(self, stored: Array) -> list[Array]:
        """Give the reflectance in the red and the near-infrared band, if the image has both."""
        pair = cover_bands(self.bands)
        positions = [] if pair is None else pair.tolist()
        return [stored[:, at] * float(self.gains[at]) + float(self.offsets[at]) for at in positions]

    def _valid(self, stored: Array) -> Array:
        floors, blacks, whites, ceilings = (np.array(_FILL_LEVELS)[:, None] - self.offsets) / self.gains
        floor, black, white, ceiling = floors.min(), blacks.min(), whites.max(), ceilings.max()
        nodata = np.nan if self.nodata is None else self.nodata
        if stored.flags.c_contiguous:  # where the extremes of a whole block are much quicker than a pixel's
            low, high, first = stored.min(), stored.max(), stored[:, 0]
            may_be_black = ((first <= 0) & (first == stored[:, -1])).any()
            if black < low and high <= white and not low <= nodata <= high and not may_be_black:
                return np.ones(len(stored), dtype=bool)
        low, high = stored.min(axis=1), stored.max(axis=1)
        # No surface is exactly black, or equally white or brighter, in every band.
        filled = (low == high) & ((high <= 0) | (low > white)) & (len(self.bands) > 2)
        valid = (low > floor) & (high > black) & (high < ceiling) & ~filled
        if (doubtful := valid & (low <= nodata) & (nodata <= high)).any():
            valid[doubtful] = (stored[doubtful] != nodata).all(axis=1)
        return valid


def open_raster(
    paths: Any,
    sensor: str | None = None,
    wavelengths: Any = None,
    scale: Any = None,
    offset: float | None = None,
    notes: list[str] | None = None,
) -> Raster:
    """Open one image, and work out its bands and scale from its metadata and a sample of its pixels.

    ``paths`` is a file, a folder, an archive, a pattern, a list of band files, or an ``ImageSource``.
    """
    notes = [] if notes is None else notes
    with gdal_settings():
        storage, image = describe_image(one_image(paths, notes))
        sample = _sample(storage, image.nodata, notes)
    layers = find_layers(image, sample, sensor, wavelengths, notes)
    positions, empty = layers.positions, empty_layers(sample)
    sample = without_gaps(sample[:: len(sample) // _SAMPLE_KEPT + 1, positions])
    from_satellite = is_sentinel(layers.bands) or (layers.bands.sensor or "").startswith("landsat")
    if from_satellite:
        filled = _satellite_fill(sample[:, ~empty[positions]], np.array(_SATELLITE_FLOOR))
        sample = sample if filled.all() else sample[~filled]
    scale = None if scale is None else parse_scale(scale)
    scaling = choose_scaling(image, layers, sample, scale, offset, notes)
    raster = Raster(
        storage=storage,
        layers=positions,
        bands=layers.bands,
        gains=scaling.gains,
        offsets=scaling.offsets,
        nodata=image.nodata,
        grid=image.grid,
        date=image.date(),
        files=image.files,
        sample=sample,
        angles=image.angles(),
        time=image.time(),
        from_satellite=from_satellite,
    )
    if empty[positions].any():  # among layers that had no names
        notice(
            f"Left out the bands at {describe(raster.bands.centres, empty[positions])}: they are empty.",
            notes,
            code="bands-empty",
        )
        raster = raster.take(~empty[positions])
    return replace(raster, soil_ndvi=soil_threshold(raster.reflectance(raster.sample), raster.bands))


def raster_bands(paths: Any, sensor: str | None = None) -> Bands:
    """Find an image's usable bands, whatever their order and scale."""
    with gdal_settings():
        storage, image = describe_image(one_image(paths))
        return find_layers(image, _sample(storage, image.nodata, []), sensor, None, [], in_order=False).bands


def _satellite_fill(stored: Array, floors: Array) -> Array:
    """Mark the pixels that lack a value in any band, as along the edge of a satellite's swath."""
    missing, saturated = _SATELLITE_FILLS
    return np.asarray(((stored == missing) | (stored == saturated) | (stored < floors)).any(axis=1))


def _sample(storage: Storage, nodata: float | None, notes: list[str]) -> Array:
    """Read valid pixels × layers from all over the image, with NaN where a layer has no value."""
    parts, found, size, codes = [], 0, 0, set()
    try:
        for window, stored in _pieces(storage):
            check_cancelled()
            shown = storage.shown(window)
            size += stored.nbytes
            stored = stored if shown is None else stored[shown]
            most = 257 if found >= _SAMPLE_PIXELS else 4099  # a closer look while valid pixels are scarce
            values, fill = _measured(stored[:: len(stored) // most + 1], nodata)
            del stored  # a tile can take hundreds of MB
            codes |= fill
            parts.append(values)
            found += len(values)
            is_widespread = len(parts) >= _SAMPLE_PIECES or (len(parts) > 1 and size > _SAMPLE_BYTES)
            if found >= _SAMPLE_PIXELS and is_widespread:
                break
    finally:
        storage.close()
    if not found:
        clouds = ", or lie under clouds or snow" if storage.class_layer else ""
        raise LeaflightError(
            f"{storage.path} has no valid pixel: all are nodata or a fill value{clouds}.",
            code="no-valid-pixel",
        )
    if storage.class_layer:
        notice(
            f"Clouds, their shadows and snow are masked by the layer {storage.class_layer[1]}.",
            notes,
            code="clouds-masked",
        )
    if codes:
        notice(
            f"Took the undeclared fill value {listing(f'{code:g}' for code in codes)} for nodata.",
            notes,
            weight="record",
        )
    return np.concatenate(parts)


def _pieces(storage: Storage) -> Iterator[tuple[Window, Array]]:
    """Yield the image's strips or tiles in a random order, each with its pixels × layers."""
    windows, layers = storage.windows(1), np.arange(storage.shape[0])
    whole = None
    if len(storage.windows()) == 1:  # with hundreds of bands, a read takes milliseconds however small it is
        whole = storage.read(storage.extent, layers).reshape(*storage.shape[1:], -1)
    for at in np.random.default_rng(0).permutation(len(windows)):
        window = windows[at]
        if whole is None:
            yield window, storage.read(window, layers)
        else:
            yield window, whole[window.toslices()].reshape(-1, len(layers))


def _measured(stored: Array, nodata: float | None) -> tuple[Array, set[float]]:
    """Return some pixels that are no fill, and the undeclared fill values. A class layer may have another."""
    with np.errstate(over="ignore"):
        blank = np.isnan(stored) | (stored == (np.nan if nodata is None else nodata))
    values = np.where(blank, np.nan, stored.astype(float))
    count = values.shape[1]
    most_layers = max(count * 0.8, min(count, 3))
    first = np.fmax.reduce(values[:, : count // 2 + 1], axis=1)
    same = ((values == first[:, None]) | blank).sum(axis=1) >= most_layers
    fill = same & ((first <= 0) | (first >= 32767) | ((first == 1) & (stored.dtype.kind == "f")))
    below_zero = ((values < 0) | blank).sum(axis=1) >= most_layers  # dark water, or a fill that varies
    values = values[~fill & ~below_zero & ~np.isnan(first)]
    values[(values <= -9999) | (values > 1e9)] = np.nan
    return values[:: len(values) // _SAMPLE_PIXELS + 1], set(first[fill].tolist())
