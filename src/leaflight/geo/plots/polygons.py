"""Reading polygons and points, and converting them to another CRS or to an image's grid."""

import glob
import itertools
import os
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import shapely
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.warp import transform

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.outputs import PathArg
from leaflight._utils.parallel import ignoring_warnings
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.ground import WGS84
from leaflight.geo.plots.degrees import parse_degrees
from leaflight.io.column_names import columns_called
from leaflight.io.tables.encoding import decode
from leaflight.spectra.options import ReadOptions

FEATURE_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".kml", ".fgb")
RADIUS = "radius_m"
_LONGEST_NAME = 10  # bytes, of a shapefile's column
_SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
# What GDAL lists for every placemark. Its id is made up by the program that wrote it.
_KML_OWN = (
    "id",
    "timestamp",
    "begin",
    "end",
    "altitudeMode",
    "tessellate",
    "extrude",
    "visibility",
    "drawOrder",
    "icon",
)


def read_features(
    path: PathArg, layer: str | None = None, encoding: str | None = None
) -> tuple[pd.DataFrame, Array, CRS | None]:
    """Read the attributes, shapes and CRS of a GeoJSON file, GeoPackage, shapefile or sheet of points."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    if not os.path.exists(path):
        raise LeaflightError(f"There is no file {path}.", code="no-such-file")
    if Path(path).suffix.lower() in _SHEETS and (points := _points_of_sheet(path, encoding)):
        return points
    try:
        with _under_plain_name(Path(path)) as plain:
            layers = [name for name, kind in pyogrio.list_layers(plain) if kind]
            if not layers:
                raise LeaflightError(f"{path} has no polygons or points, nor columns latitude and longitude.")
            if layer not in layers and (layer or len(layers) > 1):
                raise LeaflightError(
                    f"{path} has the layers {listing(layers)}. Choose one with {option('layer')}.",
                    code="layer-unclear",
                    option="layer",
                    choices=layers,
                )
            as_bytes = "ISO-8859-1" if _states_no_encoding(Path(path)) else None
            with ignoring_warnings(RuntimeWarning):
                meta, _, shapes, fields = pyogrio.raw.read(plain, layer or layers[0], as_bytes, force_2d=True)
        shapes = shapely.make_valid(shapely.from_wkb(shapes, on_invalid="fix"), method="structure")
    except (DataSourceError, DataLayerError, UnicodeDecodeError, shapely.errors.GEOSException) as error:
        raise LeaflightError(
            f"Cannot read {path} as GeoJSON, a GeoPackage or a shapefile: {str(error).rstrip('.')}."
        ) from None
    if not len(shapes) or (shapely.get_dimensions(shapes) == 1).any():
        raise LeaflightError(
            f"{path} holds {'lines' if len(shapes) else 'nothing'}. Plots are polygons or points."
        )
    names = np.array(meta["fields"], dtype=object)
    if as_bytes:
        names, *fields = _decoded([names, *fields], Path(path), encoding)
    columns: dict[str, Array] = {}
    for name, values in zip(names, fields, strict=True):  # a shapefile cuts long names, perhaps to the same
        free = (f"{name}_{number}" if number > 1 else name for number in itertools.count(1))
        columns[next(own for own in free if own not in columns)] = values
    if Path(path).suffix.lower() == ".kml":
        columns = {name: values for name, values in columns.items() if name not in _KML_OWN}
    crs = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
    return pd.DataFrame(columns, pd.RangeIndex(len(shapes))), shapes, crs


def _states_no_encoding(path: Path) -> bool:
    """Tell whether a file is a shapefile with no .cpg file, and with no code page in its table's header."""
    if path.suffix.lower() != ".shp":
        return False
    beside = {file.suffix.lower(): file for file in path.parent.glob(f"{glob.escape(path.stem)}.???")}
    if ".cpg" in beside or ".dbf" not in beside:
        return False
    with beside[".dbf"].open("rb") as table:
        return table.read(30)[29:] in (b"\x00", b"\x57")  # none, or that of whichever computer wrote it


def _decoded(columns: list[Array], path: Path, encoding: str | None) -> list[Array]:
    """Decode texts that were read byte for byte, as a table's would be."""
    texts = {text for column in columns if column.dtype == object for text in column if isinstance(text, str)}
    foreign = sorted(text for text in texts if not text.isascii())
    if not foreign:
        return columns
    # A name that was cut to its ten bytes may end in half a letter, so the longer values decide.
    whole = [text for text in foreign if len(text) != _LONGEST_NAME] or foreign
    try:
        code_page = decode("\n".join(whole).encode("latin-1"), path, encoding)[1]
    except LeaflightError:
        if encoding:
            raise
        return columns  # the shapes of a boundary or a mask serve whatever their names are
    known = {text: text.encode("latin-1").decode(code_page, "ignore") for text in foreign}
    return [
        np.array([known.get(text, text) for text in column], dtype=object)
        if column.dtype == object
        else column
        for column in columns
    ]


def _points_of_sheet(path: PathArg, encoding: str | None) -> tuple[pd.DataFrame, Array, CRS] | None:
    """Read a sheet's rows as points, if it has columns of latitude and longitude."""
    from leaflight.io.tables.table import open_table

    table = open_table(path, ReadOptions(encoding=encoding)).frame
    plain = {unicodedata.normalize("NFKC", str(name)): name for name in table}
    names = [plain[name] for kind in ("longitude", "latitude") for name in columns_called(kind, plain)[:1]]
    if len(names) < 2:
        return None
    degrees = table[names].map(parse_degrees).to_numpy(dtype=float)
    if (wrong := ~(np.abs(degrees) <= (180, 90)).all(axis=1)).any():
        raise LeaflightError(
            f"{path} has no {names[1]} and {names[0]} in degrees, such as 47.8533 or 47°51'12\"N, for "
            f"{listing(table.iloc[wrong, 0])}. Correct those rows, or leave them out."
        )
    table[names] = degrees
    return table, shapely.points(degrees), WGS84


@contextmanager
def _under_plain_name(path: Path) -> Iterator[str]:
    """Copy a file and its side files where the path has a sign that pyogrio takes for a part of a URL."""
    if not set(str(path)) & set("!;?#"):
        yield str(path)
        return
    with TemporaryDirectory() as folder:
        for file in path.parent.iterdir():
            if file.stem == path.stem and file.is_file():
                shutil.copyfile(file, Path(folder, "plots" + file.suffix))
        yield str(Path(folder, "plots" + path.suffix))


def features_on_grid(
    path: PathArg,
    grid: dict[str, Any],
    notes: list[str],
    layer: str | None = None,
    true_crs: str | None = None,
    buffer: float = 0,
    encoding: str | None = None,
) -> tuple[pd.DataFrame, Array]:
    """Read a file's attributes, and its shapes in an image's columns and rows.

    ``true_crs`` overrules the file's own. ``buffer`` metres come off polygons and give points a radius.
    Without it, points take theirs from a column ``radius_m``, if there is one.
    """
    if "transform" not in grid:
        raise LeaflightError(
            "The image has control points or RPCs but no grid, so plots cannot be placed. Warp it first."
        )
    table, shapes, crs = read_features(path, layer, encoding)
    if true_crs is not None:
        crs = grid["crs"] if true_crs.casefold() == "image" else parse_crs(true_crs, "plots_crs")
    elif not (crs and grid["crs"]):
        notice(
            "The plots or the image state no CRS, so their coordinates are taken to be the same.",
            notes,
            code="crs-missing",
        )
    crs, target = crs or grid["crs"], grid["crs"] or crs
    points = shapely.get_dimensions(shapes) == 0
    radii = np.full(len(shapes), buffer)
    if not buffer and RADIUS in table:
        radii = pd.to_numeric(table[RADIUS], errors="coerce").fillna(0).clip(lower=0).to_numpy()
    distances = np.where(points, radii, -buffer)
    if distances.any():
        local = crs and metres_around(shapes, crs)
        shapes, crs = projected(shapes, crs, local), local
        shapes = np.where(distances == 0, shapes, shapely.buffer(shapes, distances))
    return table, moved(projected(shapes, crs, target), ~grid["transform"])


def moved(shapes: Any, affine: Affine) -> Any:
    """Apply an affine transform, such as an image's from columns and rows to its CRS."""
    a, b, c, d, e, f = affine[:6]
    return shapely.transform(shapes, lambda xy: xy @ [[a, d], [b, e]] + (c, f))


def parse_crs(text: str, name: str) -> CRS:
    """Read the CRS that a user gave as the option ``name``."""
    try:
        return CRS.from_epsg(int(text)) if str(text).isdecimal() else CRS.from_user_input(text)
    except (CRSError, ValueError):
        raise LeaflightError(
            f"'{text}' is no CRS. Give a code, as in {option(name, 'EPSG:32632')}.",
            code="bad-option",
            option=name,
        ) from None


def metres_around(shapes: Array, crs: CRS) -> CRS:
    """Make a projection that is true to scale near these shapes, whatever the distortion of their own."""
    if not (crs.is_geographic or crs.is_projected):
        return crs
    middle = shapely.points([np.median(shapely.get_coordinates(shapes), axis=0)])
    [[longitude, latitude]] = shapely.get_coordinates(projected(middle, crs, WGS84))
    return CRS.from_dict(proj="aeqd", lon_0=longitude, lat_0=latitude, datum="WGS84")


def projected(shapes: Array, source: CRS | None, target: CRS | None) -> Array:
    """Convert shapes from one CRS to another."""
    if source == target:
        return shapes
    try:
        return shapely.transform(
            shapes, lambda xy: np.transpose(transform(source, target, *xy.T)).reshape(-1, 2)
        )
    except Exception as error:  # rasterio has no public class for PROJ's errors
        raise LeaflightError(
            f"Cannot convert the plots from {source} ({error}). Their file may state the wrong CRS: GeoJSON "
            f"without one is read as longitude and latitude. Give the true one with {option('plots_crs')}, "
            f"or {option('plots_crs', 'image')} for the image's.",
            code="plots-crs-wrong",
            option="plots_crs",
            choices=["image"],
        ) from None
