"""The page that goes into the cab: the zones, their rates, what to load, and where the files go."""

from pathlib import Path

from leaflight._utils.notices import Caution
from leaflight._utils.version import __version__
from leaflight.geo.zones.prescription import ZoneMap
from leaflight.geo.zones.rates import BARE_ZONE, Application
from leaflight.model.cautions import shareable_cautions
from leaflight.model.file import without_absolute_paths
from leaflight.report.maps.sheet import Table, write_sheet

_UNKNOWN_TO_A_MAP = (
    "The map shows where the crop is poorer, but not why. Drought, waterlogging, disease, a thin stand or a "
    "lack of sulphur look like a lack of nitrogen. Nor does it know the soil's own supply, the weather to "
    "come, or your legal limits. Walk the zones before you spread."
)
ISOXML_ON_THE_STICK = "Copy the folder TASKDATA, under that name, to the top level of the USB stick."
SHAPEFILE_ON_THE_STICK = (
    "Copy the .shp, .shx, .dbf and .prj files into the folder Rx for John Deere, AgData/Prescriptions "
    "for Trimble GFX, AgGPS/Prescriptions for Trimble FM-1000 or rxMaps for Raven Viper Pro, and to its top "
    "level for Raven CRX."
)
_UNTRIED = "No real terminal was tried, so compare its rates with this page before you drive."


def write_prescription_page(path: Path, figure: bytes, zones: ZoneMap, source: str) -> None:
    """Write one sheet about zones that were made from the map called ``source``."""
    notes = list(dict.fromkeys(note for note in zones.notes if not isinstance(note, Caution)))
    tables = [_zone_table(zones)]
    if spread := zones.application:
        tables.append(_load_table(zones, spread))
        notes = [spread.rule, _UNKNOWN_TO_A_MAP, *notes, *machine_notes(zones)]
    write_sheet(
        path,
        f"Rates of {spread.product}" if spread else "Zones",
        f"{source} · leaflight {__version__}",
        figure,
        tables,
        without_absolute_paths(notes),
        zones.headline,
        shareable_cautions(zones.notes),
    )


def machine_notes(zones: ZoneMap) -> list[str]:
    """Say where each file goes on the USB stick, and what the terminal does without a rate from the map."""
    if zones.application is None:
        return []
    unit, lost = zones.application.unit, f"{zones.application.lost_rate:,g}"
    shapefile = (
        f"Shapefile: {SHAPEFILE_ON_THE_STICK} On the terminal choose the column rate and the unit {unit}, "
        f"and set 0 outside the field and {lost} for a lost position."
    )
    task = (
        f"ISOXML: {ISOXML_ON_THE_STICK} It spreads 0 outside the field, and {lost} {unit} without a position."
    )
    return [*([task] if zones.isoxml else []), shapefile, _UNTRIED]


def _zone_table(zones: ZoneMap) -> Table:
    rows, spread = [], zones.application
    for zone in zones.table.to_dict("records"):
        is_bare = zone["zone"] == BARE_ZONE
        row = {
            "Zone": "0, bare or failed" if is_bare else zone["zone"],
            "Map's mean": "–" if is_bare else f"{zone['mean']:.3g}",
            "Area (ha)": f"{zone['area_ha']:.3g}",
        }
        if "n_rate" in zone:
            row["Nitrogen (kg/ha)"] = f"{zone['n_rate']:.0f}"
        if spread:
            row[f"Rate ({spread.unit})"] = f"{zone['rate']:,g}"
            row["Against one rate"] = f"{round(zone['rate'] - spread.uniform_rate, 2):+,g}"
            row["Amount"] = spread.amount(zone["amount"])
        rows.append(row)
    return "Zones run from the map's lowest values up.", rows


def _load_table(zones: ZoneMap, spread: Application) -> Table:
    total, area = zones.table["amount"].sum(), zones.table["area_ha"].sum()
    uniform = spread.uniform_rate * area
    difference = "none"
    if spread.uniform_rate != spread.mean_rate:
        share = f" ({total / uniform - 1:+.0%})" if uniform else ""
        difference = f"{spread.amount(abs(total - uniform))} {'more' if total > uniform else 'less'}{share}"
    row = {
        "To load": spread.amount(total),
        "Mean rate": f"{spread.mean_rate:,g} {spread.unit}",
        f"At one rate of {spread.uniform_rate:,g} {spread.unit}": spread.amount(uniform),
        "Difference": difference,
    }
    return "Overlaps and turns take a little more.", [row]
