"""Reading an image's stored numbers window by window, from any number of threads."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import rasterio
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from leaflight._utils.errors import LeaflightError
from leaflight._utils.parallel import ignoring_warnings
from leaflight._utils.records import Array
from leaflight._utils.run import cores, holding

TILE = 256  # of the maps that are written
# Blocks stay in the processor's cache, except where each band is a read of its own.
_BLOCK_BYTES, _BLOCK_PIXELS = {"pixel": 5 * 2**20, "line": 5 * 2**20, "band": 16 * 2**20}, 2**17
_BYTES_IN_FLIGHT = 240 * 2**20  # a block is held up to three times: packed, unpacked and picked
_CACHE_BYTES = 32 * 2**20  # every block is read once, so GDAL's usual 5% of the memory would be wasted
_ROW_OF_TILES_BYTES = 224 * 2**20  # of all bands of a Sentinel-2 product
_SORTED_BYTES = 2**19
_FEW_LAYERS = 24  # NumPy is slow along so short an axis
_SENTINEL_CLEAR = (2, 4, 5, 6, 7)  # the classes dark area, vegetation, soil, water and unclassified
_LANDSAT_HIDDEN = 0b111111  # the bits of fill, dilated cloud, cirrus, cloud, cloud shadow and snow

_decoder = threading.Lock()


@contextmanager
def gdal_settings() -> Iterator[None]:
    """Keep GDAL's cache small."""
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
        yield


@contextmanager
def _decoding_tiles_once() -> Iterator[None]:
    """Read band files in JPEG 2000 one window at a time, through a cache that holds a row of their tiles.

    A tile of Sentinel-2's 20 m bands lies under several windows and is slow to decode. Threads that take
    turns share one dataset, and so its decoded tiles. The decoder itself uses all cores.
    """
    with holding(_decoder):
        set_gdal_config("GDAL_CACHEMAX", max(get_gdal_config("GDAL_CACHEMAX"), _ROW_OF_TILES_BYTES))
        yield


def open_dataset(address: str, path: str | None = None) -> Any:
    """Open what GDAL finds at ``address``, or refuse it under the name ``path``."""
    try:
        # A laboratory image has no place on Earth, and needs none.
        with rasterio.Env(GTIFF_DIRECT_IO=True), ignoring_warnings(NotGeoreferencedWarning):
            return rasterio.open(address)
    except RasterioError as error:
        path = path or address
        raise LeaflightError(
            f"Cannot open {path} as an image: {str(error).rstrip('.')}.{_if_lost(path)}",
            code="file-unreadable",
        ) from None


def _if_lost(path: str) -> str:
    seen = os.path.exists(path) or path.startswith("/vsi")
    return "" if seen else " On a cluster, every worker must see it at that path."


def class_layer_kind(name: str) -> str | None:
    """Recognise the name of Sentinel-2's scene classification or of Landsat's quality flags."""
    found = re.search(r"(?<![A-Z])(SCL|QA_PIXEL)(?![A-Z])", name.upper())
    return found[1] if found else None


@dataclass(frozen=True)
class Storage:
    """How an image lies in its files. An ENVI cube, which begins at byte ``start``, is read without GDAL."""

    path: str
    address: str  # what GDAL opens: the path, or a VRT that joins several files
    shape: tuple[int, int, int]  # layers, rows, columns
    dtype: np.dtype[Any]
    interleave: str  # band, line or pixel
    unit: tuple[int, int]  # the rows and columns that are stored together
    start: int | None
    mask_layer: int | None  # an alpha layer, or −1 for the file's own mask
    class_layer: tuple[int, str] | None  # the layer that marks clouds, and its kind
    idle: list[Any] = field(default_factory=list, init=False)  # a dataset serves one thread at a time

    @classmethod
    def of(
        cls, dataset: Any, path: str, address: str, names: list[str], unit: tuple[int, int] | None
    ) -> "Storage":
        """Describe an open image whose layers have these names. ``unit`` overrules its own blocks."""
        shape = dataset.count, *dataset.shape
        start, order = _flat(dataset)
        dtype = np.result_type(*dataset.dtypes).newbyteorder(order)
        if start is not None:  # GDAL would make up zeros for what a flat file lacks
            needed, size = start + int(np.prod(shape)) * dtype.itemsize, os.path.getsize(path)
            if size < needed:
                raise LeaflightError(
                    f"{path} is cut off: it has {size:,} bytes and its header describes {needed:,}. "
                    "Copy it again.",
                    code="file-damaged",
                )
        mask_layer = next((at for at, kind in enumerate(dataset.colorinterp) if kind.name == "alpha"), None)
        if mask_layer is None and any(flag.name == "per_dataset" for flag in dataset.mask_flag_enums[0]):
            mask_layer = -1
        classes = next(((at, kind) for at, kind in enumerate(map(class_layer_kind, names)) if kind), None)
        # GDAL unpacks compressed pixels into bands.
        interleave = dataset.interleaving.name if dataset.interleaving and not dataset.compression else "band"
        rows, columns = dataset.block_shapes[0]
        unit = unit or (rows if dataset.compression or columns < dataset.width else 1, columns)
        return cls(path, address, shape, dtype, interleave, unit, start, mask_layer, classes)

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))

    @property
    def extent(self) -> Window:
        """The window that holds the whole image."""
        return Window(0, 0, self.shape[2], self.shape[1])

    def close(self) -> None:
        """Close the files. The next read opens them again."""
        while self.idle:
            self.idle.pop().close()

    def windows(self, pixels: int | None = None) -> list[Window]:
        """Cut the image into blocks of about so many pixels, row by row: whole strips, or whole tiles."""
        layers, height, width = self.shape
        size = _BLOCK_BYTES["band" if self.start is None else self.interleave]
        pixels = pixels or min(size // (layers * self.dtype.itemsize), _BLOCK_PIXELS)
        if self.unit[1] < width:
            rows, columns = (-(-side // TILE) * TILE for side in self.unit)
            columns *= max(1, pixels // (rows * columns))
        else:
            rows, columns = self.unit[0] * max(1, pixels // (self.unit[0] * width)), width
        return [
            Window(left, top, min(columns, width - left), min(rows, height - top))
            for top in range(0, height, rows)
            for left in range(0, width, columns)
        ]

    def threads(self) -> int:
        """Count the threads to read with: all cores, unless that many of its tiles would fill the memory."""
        window = self.windows()[0]
        size = window.height * window.width * self.shape[0] * self.dtype.itemsize
        return int(np.clip(_BYTES_IN_FLIGHT // size, 1, cores()))

    def read(self, window: Window, layers: Array) -> Array:
        """Read pixels × layers as stored, in whichever memory order is cheapest."""
        by_pixel = self.interleave == "pixel" and len(layers) > _FEW_LAYERS
        out = self._empty(window, len(layers), by_pixel)
        if self.start is not None and window.width == self.shape[2] and os.path.exists(self.path):
            self._read_flat(window, layers, out)
        else:
            with self._dataset() as dataset:
                if len(set(dataset.dtypes)) > 1:  # rasterio reads only layers of one type at once
                    for layer, plane in zip(layers.tolist(), out, strict=True):
                        plane[:] = dataset.read(layer + 1, window=window)
                elif by_pixel and not self._as_stored(layers):  # GDAL is quick only for whole pixels
                    cube = dataset.read(window=window, out=self._empty(window, self.shape[0], True))
                    self._pick(cube, layers, out)
                else:
                    dataset.read((layers + 1).tolist(), window=window, out=out)
        return out.transpose(1, 2, 0).reshape(-1, len(layers))

    def shown(self, window: Window) -> Array | None:
        """Mark the pixels that an alpha layer, a mask and a class layer leave in, if there is any."""
        shown = None
        if self.mask_layer == -1:
            with self._dataset() as dataset:
                shown = dataset.read_masks(1, window=window).ravel() > 0
        elif self.mask_layer is not None:
            shown = self.read(window, np.array([self.mask_layer]))[:, 0] > 0
        if self.class_layer is None:
            return shown
        layer, kind = self.class_layer
        codes = self.read(window, np.array([layer]))[:, 0]
        if codes.dtype.kind == "f":
            codes = self._whole_codes(np.nan_to_num(codes, nan=1), kind)  # 1 is no clear pixel in either
        clear = np.isin(codes, _SENTINEL_CLEAR) if kind == "SCL" else codes & _LANDSAT_HIDDEN == 0
        return clear if shown is None else clear & shown

    def _whole_codes(self, codes: Array, kind: str) -> Array:
        """Recover the codes of a class layer that was saved as floats, and perhaps divided with the bands."""
        codes = np.where((codes > -999) & (codes < 2**16), codes, 1).astype(float)  # beyond lie fill values
        if kind == "SCL":
            codes = np.where(codes < 0.002, codes * 10_000, codes)
        if codes.min() < 0 or (np.abs(codes - codes.round()) > 0.01).any():
            raise LeaflightError(
                f"The layer {kind} of {self.path} does not hold whole numbers, so it cannot mask the clouds. "
                "Export the image again, and neither scale nor interpolate that layer.",
                code="class-layer-scaled",
            )
        return codes.round().astype(np.uint16)

    @contextmanager
    def _dataset(self) -> Iterator[Any]:
        with _decoding_tiles_once() if ".jp2</SourceFilename>" in self.address else nullcontext():
            try:
                dataset = self.idle.pop()
            except IndexError:
                dataset = open_dataset(self.address, self.path)
            try:
                yield dataset
            except RasterioError as error:
                raise LeaflightError(
                    f"{self.path} is damaged or cut off ({error.__cause__ or error}). Copy it again."
                    f"{_if_lost(self.path)}",
                    code="file-damaged",
                ) from None
            finally:
                self.idle.append(dataset)

    def _empty(self, window: Window, layers: int, by_pixel: bool) -> Array:
        """Allocate layers × rows × columns."""
        dtype = self.dtype.newbyteorder("=")
        if by_pixel:
            return np.empty((window.height, window.width, layers), dtype).transpose(2, 0, 1)
        return np.empty((layers, window.height, window.width), dtype)

    def _pick(self, cube: Array, layers: Array, out: Array) -> None:
        done = 0
        for run in np.split(layers, np.flatnonzero(np.diff(layers) != 1) + 1):  # slices copy fastest
            out[done : done + len(run)] = cube[run[0] : run[-1] + 1]
            done += len(run)

    def _read_flat(self, window: Window, layers: Array, out: Array) -> None:
        count, height, width = self.shape
        with open(self.path, "rb") as file:

            def read(line: int, into: Array) -> Array:
                file.seek((self.start or 0) + int(line) * width * self.dtype.itemsize)
                if file.readinto(into.data) < into.nbytes:
                    raise LeaflightError(f"{self.path} is cut off. Copy it again.", code="file-damaged")
                return into if self.dtype.isnative else into.byteswap(inplace=True)

            if self.interleave == "band":
                for layer, plane in zip(layers, out, strict=True):
                    read(layer * height + window.row_off, plane)
            elif self.interleave == "pixel" and self._as_stored(layers):
                read(window.row_off * count, out.transpose(1, 2, 0))
            else:  # a few rows at a time, so that they are still in the processor's cache when sorted
                step = max(1, _SORTED_BYTES // (count * width * self.dtype.itemsize))
                shape, axes = (
                    ((count, width), (1, 0, 2)) if self.interleave == "line" else ((width, count), (2, 0, 1))
                )
                rows = np.empty((step, *shape), out.dtype)
                for top in range(0, window.height, step):
                    cube = read((window.row_off + top) * count, rows[: window.height - top]).transpose(axes)
                    self._pick(cube, layers, out[:, top : top + step])

    def _as_stored(self, layers: Array) -> bool:
        return len(layers) > _FEW_LAYERS and np.array_equal(layers, np.arange(self.shape[0]))


def _flat(dataset: Any) -> tuple[int | None, Any]:
    """Find the first byte and the byte order of an ENVI cube that is neither packed nor framed."""
    header = {key.casefold(): text for key, text in dataset.tags(ns="ENVI").items()}
    is_plain = dataset.driver == "ENVI" and not {"file_compression", "major_frame_offsets"} & header.keys()
    if not is_plain or not os.path.isfile(dataset.name):
        return None, "="
    return int(header.get("header_offset") or 0), ">" if header.get("byte_order") == "1" else "<"
