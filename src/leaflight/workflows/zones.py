"""``zones``: from a map to a few zones with their rates, and the files for a spreader or a sprayer."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leaflight._utils.docstrings import documented
from leaflight._utils.errors import LeaflightError
from leaflight._utils.outputs import Inputs, PathArg, check_output
from leaflight._utils.paths import expand_home
from leaflight._utils.run import option
from leaflight.geo.images.blocks import gdal_settings
from leaflight.geo.images.ground import WGS84
from leaflight.geo.options import FORMAT, ZoneOptions
from leaflight.geo.plots.files import output_paths, staged, write_features
from leaflight.geo.zones.field_grid import read_field
from leaflight.geo.zones.isoxml import GRID_FILE, TASK_FILE, write_task
from leaflight.geo.zones.map_band import MapBand
from leaflight.geo.zones.need import over_critical_uptake, reference_value
from leaflight.geo.zones.prescription import ZoneMap, prescribe
from leaflight.report.maps.fields import save_zones
from leaflight.report.maps.prescription import write_prescription_page

_FORMATS = (".shp", ".gpkg")


@documented(ZoneOptions, FORMAT)
def zones(
    map: PathArg,
    n: int | None = None,
    output: PathArg | None = None,
    *,
    rates: str | Sequence[float] | None = None,
    rule: str | None = None,
    min_rate: float | None = None,
    max_rate: float | None = None,
    mean_rate: float | None = None,
    base_rate: float | None = None,
    unfertilised: float | None = None,
    reference: PathArg | float | None = None,
    biomass: PathArg | int | None = None,
    curve: str | None = None,
    recovery: float | None = None,
    nitrogen_unit: str | None = None,
    biomass_unit: str | None = None,
    bare_below: float | None = None,
    nitrogen_percent: float | None = None,
    density: float | None = None,
    rate_unit: str | None = None,
    product: str | None = None,
    uniform_rate: float | None = None,
    lost_rate: float | None = None,
    width: float | None = None,
    boundary: PathArg | Sequence[PathArg] | None = None,
    layer: str | None = None,
    edge: float | None = None,
    band: str | int | None = None,
    error: float | None = None,
    zero: str | None = None,
    keep_flagged: bool = False,
    format: str | None = None,
    overwrite: bool = False,
) -> ZoneMap:
    """Divide a map into smooth zones, each wide enough for a machine, and give each its rate.

    Flagged pixels, and those at the field's edge, have no say: they take the zone of the crop beside them.

    Parameters
    ----------
    map : path
        A map that ``map`` wrote, or any georeferenced image of one band.
    output : path, optional
        A .shp or .gpkg file or, for ISOXML, a folder. The other formats, a picture and a page go with it.
    overwrite : bool
        Whether to replace existing files.

    Returns
    -------
    ZoneMap
        ``table`` has each ``zone`` with its ``mean``, ``area_ha``, and the product's ``rate`` and ``amount``.
        With ``nitrogen_percent`` it also has ``n_rate``. ``shapes`` are their polygons in WGS 84.
        ``total_amount`` is the sum of rate × hectares, and ``distinct`` whether the zones' order is beyond
        doubt. ``shapefile``, ``geopackage``, ``isoxml``, ``preview`` and ``report`` are the files.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np, rasterio
    >>> import leaflight as ll
    >>> grid = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_300_000)}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with rasterio.open(f"{folder}/lai.tif", "w", "GTiff", 30, 20, 1, dtype="uint8", **grid) as lai:
    ...         lai.write(np.tile(np.repeat([2, 3, 4], 10), (1, 20, 1)))
    ...     made = ll.zones(lai.name, rates=[90, 60, 30])
    >>> made.table["area_ha"].round().tolist(), round(made.total_amount, -1)
    ([2.0, 2.0, 2.0], 360.0)
    """
    options, notes = ZoneOptions.from_arguments(locals()), list[str]()
    as_task = FORMAT.checked(format) == "isoxml"
    if as_task and not (options.rates or options.rule):
        raise LeaflightError(
            f"An ISOXML task needs {option('rates')} or a {option('rule')}.",
            code="missing-option",
            option="rates",
        )
    with gdal_settings():
        source = MapBand.open(map, options.band, options, notes)
        name = Path(source.storage.path)
        inputs = [*source.metadata.files, *options.files()]
        paths = output and _paths(expand_home(output), name.stem, as_task, overwrite, inputs)
        field, enough = read_field(source, options, notes), None
        if options.rule == "sufficiency":
            enough = reference_value(source, field, options.reference, notes)
        elif options.rule == "deficit":
            field = over_critical_uptake(source, field, options, notes)
    made = prescribe(field, source.grid["crs"], options, enough, notes)
    if not paths:
        return made
    made = replace(
        made,
        path=next(iter(paths.values())),
        shapefile=paths[".shp"],
        geopackage=paths[".gpkg"],
        preview=paths[".png"],
        report=paths[".html"],
        isoxml=paths[".shp"].parent / TASK_FILE if as_task else None,
    )
    spread = made.application
    attributes = made.table.assign(unit=spread.unit, product=spread.product) if spread else made.table
    with staged(paths, overwrite, inputs) as files:
        for suffix in _FORMATS:
            write_features(files[suffix], attributes, made.shapes, WGS84)
        if as_task and spread:
            field_name = Path(options.boundary[0] if len(options.boundary) == 1 else name).stem
            write_task(files[".shp"].parent, made, spread, field_name)
        of_rates = save_zones(files[".png"], made, field, source)
        write_prescription_page(files[".html"], of_rates, made, source.title)
    return made


def _paths(output: Path, map_name: str, as_task: bool, overwrite: bool, inputs: Inputs) -> dict[str, Path]:
    """Name and check the files by their endings. A task's folder may be a USB stick with other files."""
    if as_task and output.suffix.lower() not in _FORMATS:
        if output.name.upper() == TASK_FILE.name:
            output = output.parent
        output = (output.parent if output.name.upper() == TASK_FILE.stem else output) / "zones.shp"
    own = "_zones" if output.stem == map_name else ""  # a map has a picture and a page under its own name
    paths = output_paths(output, _FORMATS, [*_FORMATS, f"{own}.png", f"{own}.html"], overwrite, inputs)
    for file in (TASK_FILE, GRID_FILE) if as_task else ():
        check_output(output.parent / file, overwrite, inputs)
    return {end.removeprefix(own): path for end, path in paths.items()}
