"""What runs have laid over the image: the quantities of a map, and zones."""

import tempfile
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from rasterio.windows import Window

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array
from leaflight.app.project import number_of
from leaflight.app.reading import shown_image
from leaflight.app.runs import SavedRun
from leaflight.app.screens.map.scene import Outlines, Scene
from leaflight.app.tiles import TileLayer
from leaflight.app.widgets.tables import read_result
from leaflight.app.workspace import Workspace
from leaflight.geo.images.blocks import Storage, gdal_settings
from leaflight.geo.images.reading.metadata import describe_image
from leaflight.geo.images.sources import one_image
from leaflight.geo.maps.layers import FLAGS
from leaflight.geo.plots.backdrop import read_thinned
from leaflight.geo.plots.polygons import features_on_grid
from leaflight.report.maps.colours import ColourScale
from leaflight.report.maps.fields import colours_of_zones
from leaflight.report.maps.figure import MapPanel, save_map_figure
from leaflight.report.maps.trait_map import veil_flags
from leaflight.report.tables import cell

MAP_FILE, PLOT_TABLE, ZONES_FILE = "map.tif", "map_plots.csv", "zones.gpkg"
_PICTURE_SIDE = 2000  # pixels of the image, at most, in a saved picture


@dataclass(frozen=True)
class Choice:
    """Something that can be shown: one quantity of a run of ``map``, or a run of ``zones``."""

    saved: SavedRun = field(compare=False)
    key: str
    title: str
    name: str = ""  # of the map's layer


def key_of(folder: Path, name: str = "") -> str:
    """Make the text by which the project remembers a choice."""
    return f"{folder.name}/{name}"


def choices(workspace: Workspace, *commands: str) -> dict[str, Choice]:
    """List what the runs on the present image offer, the latest first."""
    found = []
    for saved in workspace.runs(*commands):
        if saved.summary.get("image") != shown_image(workspace):
            continue
        number = number_of(saved.folder)
        model = workspace.run_behind(saved.options.get("model", ""))
        of_model = f", by model {number_of(model.folder)}" if model else ""
        if saved.command == "zones":
            found.append(Choice(saved, key_of(saved.folder), saved.name))
        for name, about in saved.summary.get("quantities", {}).items():
            found.append(
                Choice(saved, key_of(saved.folder, name), f"{number}. {about['title']}{of_model}", name)
            )
    return {choice.key: choice for choice in found}


def open_map(file: Path) -> tuple[Storage, list[str]]:
    """Open a map, and list the names of its layers."""
    with gdal_settings():
        storage, metadata = describe_image(one_image(str(file)))
    return storage, list(metadata.names)


class MapLayer:
    """One quantity of a map, in the colours of its printed picture, or in those from ``low`` to ``high``."""

    def __init__(self, choice: Choice, scene: Scene, low: object = None, high: object = None) -> None:
        self.choice, self.plot_files = choice, choice.saved.summary.get("plots")
        self._folder, self._name = choice.saved.folder, choice.name
        self._quantities = choice.saved.summary["quantities"]
        self._storage, self._names = open_map(self._folder / MAP_FILE)
        if self._storage.shape[1:] != scene.storage.shape[1:]:
            raise LeaflightError("The image has changed since this map was made. Make the map again.")
        about = self._quantities[choice.name]
        self.scale, self.flags = ColourScale(**about["scale"]), about["flags"]
        ends = {name: end for name, end in (("low", low), ("high", high)) if isinstance(end, int | float)}
        self.scale = replace(self.scale, **ends)  # type: ignore[arg-type]
        if self.scale.low >= self.scale.high:
            raise LeaflightError(
                f"The colours must rise, but go from {self.scale.low:g} to {self.scale.high:g}."
            )
        self.has_intervals = any(f"{name}_low" in self._names for name in self._quantities)
        self.tiles = TileLayer(self._storage.shape[1:], self._draw)

    def _draw(self, window: Window, step: int) -> Array:
        layers = [self._names.index(self._name), self._names.index("flag")]
        values, flag = read_thinned(self._storage, layers, window, step).transpose(2, 0, 1)
        picture = self.scale(values)
        if self.flags:
            veil_flags(picture, np.nan_to_num(flag))
        return np.dstack([picture, np.where(np.isnan(values), 0, 255).astype(np.uint8)])

    def picture(self, scene: Scene, plots: Outlines | None) -> bytes:
        """Draw the whole layer as a PNG, with its colour bar, scale bar and legend."""
        _, height, width = self._storage.shape
        colours = self._draw(Window(0, 0, width, height), max(height, width) // _PICTURE_SIDE + 1)[..., :3]
        title = self._quantities[self._name]["title"]
        outlines, names = (plots.shapes, plots.names) if plots else ((), ())
        panel = MapPanel(
            colours,
            (height, width),
            scene.grid,
            title,
            outlines,
            names,
            legend=self.flags,
            colours=self.scale,
        )
        with tempfile.TemporaryDirectory() as folder:
            save_map_figure(file := Path(folder, "map.png"), [panel])
            return file.read_bytes()

    @cached_property
    def _plots(self) -> pd.DataFrame:
        file = self._folder / PLOT_TABLE
        return read_result(file).set_index("id") if file.exists() else pd.DataFrame()

    def of_pixel(self, column: int, row: int) -> dict[str, str]:
        """Word each quantity's value at a pixel, and its flags."""
        values = read_thinned(self._storage, list(range(len(self._names))), Window(column, row, 1, 1), 1)
        pixel = pd.Series(values[0, 0].astype(float), self._names)
        flags = [name for bit, name in FLAGS.items() if int(np.nan_to_num(pixel["flag"])) & bit]
        return self._in_words(pixel) | ({"Flagged as": ", ".join(flags)} if flags else {})

    def of_plot(self, name: str) -> dict[str, str]:
        """Word each quantity's value for a whole plot, if the map was made with that plot."""
        return self._in_words(self._plots.loc[name]) if name in self._plots.index else {}

    def _in_words(self, values: pd.Series) -> dict[str, str]:
        words = {}
        for name, about in self._quantities.items():
            value, low, high = (values.get(name + end) for end in ("", "_low", "_high"))
            interval = f" ({cell(float(low))} to {cell(float(high))})" if pd.notna(low) else ""
            words[about["title"]] = cell(float(value)) + interval if pd.notna(value) else "no value"
        return words


class ZoneLayer:
    """The zones of a run, with their ``table`` and their ``colours``."""

    def __init__(self, choice: Choice, scene: Scene) -> None:
        self.table, shapes = features_on_grid(choice.saved.folder / ZONES_FILE, scene.grid, [])
        names = [
            (f"Zone {row.zone}" if row.zone else "Bare or failed")
            + (f": rate {row.rate:,g} {row.unit}".rstrip() if pd.notna(row.rate) else "")
            for row in self.table.reindex(columns=["zone", "rate", "unit"]).fillna({"unit": ""}).itertuples()
        ]
        self.outlines, self.colours = Outlines(names, shapes), colours_of_zones(self.table)
