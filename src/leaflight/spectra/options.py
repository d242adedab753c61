"""What to read and how to clean it. Nothing numerical is imported, so that help stays instant."""

import math
from dataclasses import dataclass, field
from typing import Any

from leaflight._utils.errors import LeaflightError
from leaflight._utils.options import OptionGroup, declare, either
from leaflight.spectra.sensors import SENSORS, sensor_name

LEVELS = ("leaf", "canopy")


def parse_scale(scale: str | float) -> float:
    """Return the stored value of reflectance 1, from ``fraction``, ``percent`` or a number."""
    text = str(scale).strip().casefold()
    try:
        number = float({"fraction": "1", "percent": "100"}.get(text, text.lstrip("x×")))
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise LeaflightError(
            f"The scale '{scale}' must be fraction, percent or a number such as 10000.",
            code="bad-option",
            option="scale",
        )
    return number


def _joined(names: Any) -> str:
    return ",".join(map(str, names)) if isinstance(names, list | tuple) else str(names)


def _role(help: str, label: str, metavar: str = "COL") -> Any:
    return declare(help, label=label, parse=_joined, metavar=metavar, section="Roles")


@dataclass(frozen=True, kw_only=True)
class RoleOptions(OptionGroup):
    """Which columns have which role. Each is otherwise found in the data, and ``none`` says that none has."""

    scan: str | None = _role("The column that names the rows of a table of spectra.", "Scan name column")
    plot: str | None = _role(
        "The column of plots, pots or plants: what a treatment was given to. block+plot joins two.",
        "Plot column",
    )
    date: str | None = _role(
        "Sampling dates, days or stages. With none, the lab's dates need not be those of the scans.",
        "Date column",
    )
    site: str | None = _role("The column of sites, trials or years. site+year joins two.", "Site or season")
    block: str | None = _role(
        "The column of blocks; rep/block for blocks within replicates; row,col for crossed blocks.",
        "Blocks",
        "COLS",
    )
    position: str | None = _role(
        "The two columns with each plot's row and column in the field.", "Row and column in the field", "COLS"
    )
    factors: str | None = _role("The columns of treatments, such as n_rate,cultivar.", "Treatments", "COLS")
    average_over: str | None = _role(
        "Average a sample's scans although they differ in these columns, as for a bulked lab sample.",
        "Average over",
        "COLS",
    )

    def roles(self) -> dict[str, str]:
        """Give the roles that were chosen, by their options' names."""
        chosen = {spec.name: getattr(self, spec.name) for spec in RoleOptions.specs()}
        return {name: value for name, value in chosen.items() if value}


@dataclass(frozen=True, kw_only=True)
class ReadOptions(RoleOptions):
    """What to read and how. Each option is the argument of ``leaflight.read`` with the same name.

    ``notes`` is no option: it collects what one reading decides, a sentence each, for the report.
    Nor is ``column_units``, which collects what the sheets' rows of units say.
    """

    traits: tuple[Any, ...] = declare(
        "A sheet of lab values or of the design. Sheets with the same columns are stacked.",
        label="Lab sheets",
        kind="file",
        many=True,
        metavar="LAB",
        section="Lab values",
    )
    on: tuple[str, ...] = declare(
        "The columns that name a sample, such as plot,date. Default: found in the data.",
        label="Match by",
        many=True,
        commas=True,
        metavar="COLS",
        section="Lab values",
    )
    tolerance: float = declare(
        "How far a lab date may lie from the scan's.",
        label="Days allowed between scan and lab",
        kind="number",
        default=0,
        minimum=0,
        metavar="DAYS",
        section="Lab values",
    )
    every_date: bool = declare(
        "The rows of a sheet with no date hold for every date, as a plot's final yield does.",
        kind="switch",
        default=False,
        section="Lab values",
    )
    missing: tuple[str, ...] = declare(
        "A text such as n.d. or <5 whose cells count as blank.",
        label="Cells that count as blank",
        many=True,
        metavar="TEXT",
        section="Lab values",
    )
    derive: tuple[str, ...] = declare(
        "Add a lab column, such as 'uptake=n*dry_t_ha*10', 'cab=spad_markwell(spad)' or 'nni=nni(n, "
        "dry_t_ha, maize)'.",
        label="Computed columns",
        many=True,
        metavar="COL=FORMULA",
        section="Lab values",
    )
    where: tuple[str, ...] = declare(
        "Use only these samples: year=2025, lai>2.",
        label="Use only samples",
        many=True,
        metavar="COL=VALUE",
        section="Selection",
    )
    exclude: tuple[str, ...] = declare(
        "Leave these samples out: site=a,b.",
        label="Leave out samples",
        many=True,
        metavar="COL=VALUE",
        section="Selection",
    )
    pattern: str | None = declare(
        "Take columns from file paths: '{date}/{plot}_*'.",
        label="File name pattern",
        metavar="TEXT",
        section="Naming scans",
    )
    log: Any = declare(
        "A field log: folder, first, last, plot.",
        label="Field log",
        kind="file",
        metavar="SHEET",
        section="Naming scans",
    )
    scans_per_sample: int | None = declare(
        "Count off N scans for each sample, in order.",
        kind="count",
        minimum=1,
        metavar="N",
        section="Naming scans",
    )
    assignments: Any = declare(
        "A corrected assignments.csv from an earlier fit.",
        label="Corrected assignments",
        kind="file",
        metavar="SHEET",
        section="Naming scans",
    )
    sensor: str | None = declare(
        "The camera or satellite behind an image, or behind columns such as B4: sentinel2a, altum, ...",
        parse=sensor_name,
        suggestions=SENSORS,
        metavar="NAME",
        section="Files",
    )
    wavelengths: Any = declare(
        "The bands of an image or a bare matrix, in order: a file of centres and widths, 560/27,668/14 or "
        "B3,B4. Or the unit of a table's axis: nm, cm-1. Or none, for a table whose bands are not needed.",
        kind="file",
        metavar="FILE|LIST",
        section="Files",
    )
    scale: float | None = declare(
        "The stored value of reflectance 1.",
        parse=parse_scale,
        suggestions=("fraction", "percent", "10000", "32768", "65535"),
        metavar="fraction|percent|N",
        section="Files",
    )
    quantity: str | None = declare(
        "What files hold that do not say so themselves.",
        label="The files hold",
        choices=("reflectance", "absorbance"),
        section="Files",
    )
    sheet: tuple[str, ...] = declare(
        "A workbook's sheet, or a MATLAB matrix, among several.",
        label="Worksheet",
        many=True,
        metavar="NAME",
        section="Files",
    )
    date_order: str | None = declare(
        "How to read a date such as 03/04/2025.", choices=("dmy", "mdy", "ymd"), section="Files"
    )
    encoding: str | None = declare(
        "The code page of tables that are not Unicode: cp1250, ...",
        label="Text encoding",
        metavar="NAME",
        section="Files",
    )
    plots: tuple[Any, ...] = declare(
        "Polygons or points on an image: GeoJSON, GeoPackage or a shapefile.",
        label="Plot outlines",
        kind="file",
        many=True,
        metavar="FILE",
        section="Images",
    )
    plot_id: str | None = declare(
        "The column that names a plot.",
        label="Plot name column",
        aliases=("--id",),
        metavar="COL",
        section="Images",
    )
    layer: str | None = declare("The plots' layer, in a file with several.", metavar="NAME", section="Images")
    plots_crs: str | None = declare(
        "The plots' true CRS, where their file states none or a wrong one: EPSG:32632, ...",
        label="Coordinate system of the plots",
        metavar="CRS",
        section="Images",
    )
    buffer: float = declare(
        "Leave out so much of a plot's edge; a point's radius.",
        label="Edge to leave out (m)",
        kind="number",
        default=0,
        minimum=0,
        metavar="METRES",
        section="Images",
    )
    mask: Any = declare(
        "Count only pixels in these polygons, or not 0 in this image.",
        kind="file",
        metavar="FILE",
        section="Images",
    )
    pixels: str | None = declare(
        "Which pixels count. Default: vegetation for a trait of leaves.",
        choices=("all", "vegetation"),
        section="Images",
    )
    image_date: str | None = declare(
        "When the image was taken, if it does not say. For several images, a date for each.",
        parse=_joined,
        metavar="DATES",
        section="Images",
    )
    offset: float | None = declare(
        "Added to an image's reflectance after scaling, such as -0.1.",
        kind="number",
        metavar="X",
        section="Images",
    )
    notes: list[str] = field(default_factory=list, compare=False, repr=False)
    column_units: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        either(log=self.log, scans_per_sample=self.scans_per_sample)

    @property
    def keys(self) -> list[str]:
        """The names of the key's columns on either side: ``sample=Barcode`` gives both."""
        return [name.strip() for key in self.on for name in key.split("=")]


@dataclass(frozen=True, kw_only=True)
class CleanOptions(OptionGroup):
    """How to clean. ``bands_like`` names a file whose bands stand in for ``resample``."""

    level: str | None = declare(
        "What was scanned: single leaves, or canopies from above.",
        label="What was scanned",
        choices=LEVELS,
        section="Cleaning",
    )
    drop_bands: Any = declare(
        "Drop these nm (350-400,1340-1460) in place of the water-vapour windows; or none.",
        label="Wavelengths to drop",
        metavar="RANGES",
        section="Cleaning",
    )
    resample: Any = declare(
        "A sensor's name, START:STOP:STEP in nm, or centres such as 560/27,668/14.",
        label="Resample to",
        suggestions=SENSORS,
        metavar="BANDS",
        section="Cleaning",
    )
    bands_like: Any = declare(
        "Resample to the bands of this image or file of spectra.",
        label="Use the bands of",
        kind="file",
        metavar="FILE",
        section="Cleaning",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        either(resample=self.resample, bands_like=self.bands_like)
