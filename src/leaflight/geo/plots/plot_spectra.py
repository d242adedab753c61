"""The mean spectrum of each plot, summed block by block."""

import os
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice, progress
from leaflight._utils.outputs import PathArg
from leaflight._utils.parallel import map_blocks
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.blocks import gdal_settings, open_dataset
from leaflight.geo.images.image import Raster, open_raster
from leaflight.geo.images.scene import at_bands_of_twin, scene_angles, scene_pixels
from leaflight.geo.images.sources import find_images
from leaflight.geo.plots.footprints import Footprints
from leaflight.geo.plots.outlines import place_plots
from leaflight.geo.plots.polygons import FEATURE_SUFFIXES, features_on_grid
from leaflight.geo.plots.season import check_flight_days, compare_soils, flight_days, short_names
from leaflight.spectra.bands import Bands
from leaflight.spectra.cover import PIXELS, cover_bands, pixels_used
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions

_ANGLE_COLUMNS = {"sza": "sun_zenith_deg", "vza": "view_zenith_deg", "raa": "relative_azimuth_deg"}
_COUNTS = ("inside", "valid", "soil", "shadow", "used")

Sums = tuple[list[int], Array]  # some plots' positions, and for each its counts, bands and other columns


@dataclass(frozen=True)
class Tally:
    """Sums the pixels of each plot that are valid, under the mask and, if so asked, sunlit vegetation."""

    raster: Raster
    footprints: Footprints
    mask: Footprints | str | None
    vegetation: bool

    @classmethod
    def of(
        cls, raster: Raster, footprints: Footprints, mask: PathArg | None, pixels: str, notes: list[str]
    ) -> "Tally":
        """Prepare the sums over ``all`` pixels of the footprints, or only over their ``vegetation``."""
        if pixels == "vegetation" and cover_bands(raster.bands) is None:
            notice(
                "It takes a red and a near-infrared band to find vegetation, so all pixels count.",
                notes,
                code="cover-unknown",
            )
            pixels = "all"
        if mask is None:
            return cls(raster, footprints, None, pixels == "vegetation")
        if Path(mask).suffix.lower() in FEATURE_SUFFIXES:
            _, shapes = features_on_grid(mask, raster.grid, notes)
            return cls(raster, footprints, Footprints.of(shapes), pixels == "vegetation")
        if not os.path.exists(mask):
            raise LeaflightError(f"There is no file {mask}.", code="no-such-file")
        return cls(raster, footprints, os.path.abspath(mask), pixels == "vegetation")

    def block(self, window: Window, stored: Array, valid: Array, others: Array | None = None) -> Sums:
        """Sum over one window. ``others`` has more numbers to add up, as columns × pixels."""
        found = dict(self.footprints.pixels(window))
        valid = valid & self.under_mask(window) if found and self.mask is not None else valid
        rows = []
        for inside in found.values():
            kept = inside[valid[inside]]
            values = stored[kept]
            soil, shadow = self.raster.cover(values)
            used = ~(soil | shadow) if self.vegetation else slice(None)
            counts = len(inside), len(kept), soil.sum(), shadow.sum(), len(kept[used])
            more = [] if others is None else others[:, kept[used]].sum(axis=1, dtype=float)
            rows.append(np.concatenate([counts, values[used].sum(axis=0, dtype=float), more]))
        return list(found), np.array(rows)

    def zeros(self, others: int = 0) -> Array:
        """Make the totals to add the blocks' sums to."""
        return np.zeros((len(self.footprints.shapes), len(_COUNTS) + len(self.raster.bands) + others))

    def valid(self, totals: Array) -> Array:
        """Count each plot's valid pixels, whether they were used or not."""
        return totals[:, _COUNTS.index("valid")]

    def means(self, totals: Array) -> tuple[pd.DataFrame, Array, Array]:
        """Return each plot's pixel counts and shares, its mean reflectance, and the means of the others."""
        inside, valid, soil, shadow, used = totals[:, : len(_COUNTS)].T
        whole = np.maximum(inside + self.footprints.beyond(*self.raster.storage.shape[1:]), 1)
        with np.errstate(invalid="ignore"):
            means = totals[:, len(_COUNTS) :] / used[:, None]
            shares = {
                "valid_share": valid / whole,
                "soil_share": soil / valid,
                "shadow_share": shadow / valid,
            }
        spectra, others = np.split(means, [len(self.raster.bands)], axis=1)
        which = PIXELS["vegetation" if self.vegetation else "all"]
        table = pd.DataFrame({"n_pixels": used.astype(int), "pixels": which, **shares})
        return table, self.raster.reflectance(spectra), others

    def under_mask(self, window: Window) -> Array:
        """Mark the pixels of a window that the mask leaves in."""
        if isinstance(self.mask, Footprints):
            return self.mask.covered(window)
        height, width = self.raster.storage.shape[1:]
        crs, transform = self.raster.grid["crs"], self.raster.grid["transform"]
        with open_dataset(str(self.mask)) as mask:
            if mask.shape == (height, width) and (not mask.crs or mask.transform == transform):
                values = mask.read(1, window=window, masked=True)
            elif mask.crs and crs:
                with WarpedVRT(mask, height=height, width=width, crs=crs, transform=transform) as warped:
                    values = warped.read(1, window=window, masked=True)
            else:
                raise LeaflightError(f"The mask {self.mask} needs the image's size, or both need a CRS.")
        return np.nan_to_num(values.filled(0)).ravel() != 0


def plot_spectra(paths: Any, options: ReadOptions) -> Spectra:
    """Read a row for each plot of each image. Several images are of different dates or plots."""
    images = find_images(paths, options.notes)
    rasters = [
        open_raster(image, options.sensor, options.wavelengths, options.scale, options.offset, options.notes)
        for image in images
    ]
    bands = rasters[0].bands
    for raster in rasters:
        if not _same_bands(raster.bands, bands):
            raise LeaflightError(
                f"{raster.storage.path} has other bands than {images[0].path}. Read them apart."
            )
    if any(raster.bands.sensor != bands.sensor for raster in rasters) and len(bands) <= 13 and bands.sensor:
        notice(
            f"The images are of twin satellites. All were brought to the bands of {bands.sensor}.",
            options.notes,
            weight="record",
        )
    names = [image.name for image in images]
    placed = (
        _placed_season(names, rasters, options) if len(images) > 1 else [place_plots(rasters[0], options)]
    )
    tables, values = zip(
        *(plot_means(raster, *plots, options) for raster, plots in zip(rasters, placed, strict=True)),
        strict=True,
    )
    if pixels_used(tables[0]) == "vegetation":
        notice(
            f"Left soil and shadow out of the plots' spectra. {option('pixels', 'all')} keeps them.",
            options.notes,
            code="vegetation-only",
            option="pixels",
        )
    samples = pd.concat(tables)
    scans = pd.DataFrame({"file": np.repeat(names, [len(table) for table in tables]), "optic": "canopy"})
    if len(images) > 1:
        occasion = samples["date"] if "date" in samples and samples["date"].notna().all() else scans["file"]
        scans["sample"] = [f"{plot}|{when}" for plot, when in zip(samples.index, occasion, strict=True)]
    converted = [
        at_bands_of_twin(own, raster.bands, bands) for own, raster in zip(values, rasters, strict=True)
    ]
    spectra = Spectra(np.vstack(converted), bands, samples, scans)
    spectra.images = {name: scene_pixels(raster, bands) for name, raster in zip(names, rasters, strict=True)}
    return with_empty_marked(spectra, options.notes)


def _placed_season(
    paths: list[str], rasters: list[Raster], options: ReadOptions
) -> list[tuple[pd.DataFrame, Footprints]]:
    """Place the plots on each of several images, with its date."""
    names = short_names(paths)
    days = flight_days(names, rasters, options)
    placed = [place_plots(raster, options, day) for raster, day in zip(rasters, days, strict=True)]
    shown = [
        set(table.index[footprints.touching(raster.storage.extent)])
        for raster, (table, footprints) in zip(rasters, placed, strict=True)
    ]
    check_flight_days(names, days, shown, options)
    compare_soils(names, days, rasters, options.notes)
    return placed


def _same_bands(first: Bands, second: Bands) -> bool:
    """Compare two images' bands. A season of Sentinel-2 or Landsat comes from twin satellites in turn."""
    if first.sensor and second.sensor and first.sensor.startswith(("sentinel", "landsat")):
        return first.sensor[:-1] == second.sensor[:-1] and first.names == second.names
    return np.array_equal(first.centres, second.centres)


def with_empty_marked(plots: Spectra, notes: list[str]) -> Spectra:
    """Mark each plot that has no pixel as excluded, with the reason."""
    empty = (plots.samples["n_pixels"] == 0).to_numpy()
    if empty.all():
        raise LeaflightError(
            f"None of the {len(plots)} plots has a usable pixel. Check {option('buffer')}, {option('mask')} "
            f"and {option('pixels')}, and that they do not lie on nodata or under clouds.",
            code="plots-empty",
        )
    if empty.any():
        names = listing(plots.samples.index[empty])
        notice(
            f"{empty.sum()} of {len(plots)} plots have no usable pixel: {names}.",
            notes,
            code="plots-empty",
            weight="changes the answer",
        )
    return plots.replace(scans=plots.scans.assign(excluded=np.where(empty, "no usable pixel", "")))


def plot_means(
    raster: Raster, table: pd.DataFrame, footprints: Footprints, options: ReadOptions
) -> tuple[pd.DataFrame, Array]:
    """Return the plots' table with their pixel counts and the image's angles, and their mean reflectance."""
    with gdal_settings(), closing(raster.storage):
        tally = Tally.of(raster, footprints, options.mask, options.pixels or "all", options.notes)
        windows = footprints.windows(raster.storage)
        totals = tally.zeros()
        blocks = map_blocks(partial(_read_block, tally), windows, threads=raster.storage.threads())
        with closing(blocks):
            for plots, sums in progress(blocks, "Reading plots", len(windows)):
                totals[plots] += sums
    counts, values, _ = tally.means(totals)
    angles = {_ANGLE_COLUMNS[name]: degrees for name, degrees in scene_angles(raster).items()}
    return table.assign(**angles, **counts.set_axis(table.index)), values


def _read_block(tally: Tally, window: Window) -> Sums:
    return tally.block(window, *tally.raster.read(window))
