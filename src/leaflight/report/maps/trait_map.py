"""All that goes beside a map's GeoTIFF for people to look at: its picture, its page and its style."""

import math
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
from PIL import ImageColor

from leaflight._utils.errors import listing
from leaflight._utils.notices import Caution
from leaflight._utils.records import Array
from leaflight._utils.version import __version__
from leaflight.geo.maps.layers import FLAGS, OUTSIDE, SHADOW, SOIL
from leaflight.geo.maps.result import MapContents, Quantity
from leaflight.model.cautions import shareable_cautions
from leaflight.model.file import without_absolute_paths
from leaflight.report.maps.colours import SHORT_TO_AMPLE, ColourScale
from leaflight.report.maps.figure import MARK, MapPanel, save_map_figure
from leaflight.report.maps.qgis import write_style
from leaflight.report.maps.sheet import Table, write_sheet
from leaflight.spectra.trait_label import significant

# Flags are drawn over the values in these colours and opacities. The later hides the earlier.
_VEILS = {OUTSIDE: ("#ff9ec4", 0.55), SOIL: ("#c4c4c4", 1), SHADOW: ("#555555", 1)}
# What one sheet has room for.
_PANELS, _PLOTS, _PLOT_COLUMNS, _LETTERS_OF_NOTES = 6, 6, 4, 2000


def write_map_report(contents: MapContents, folder: Path) -> None:
    """Write the PNG, the HTML page and the QGIS style into ``folder``, under the map's names for them."""
    done, shown = contents.done, contents.quantities[:_PANELS]
    save_map_figure(folder / done.preview.name, [_panel(contents, quantity) for quantity in shown])
    write_style(folder / done.style.name, colours_of(shown[0]))
    title = listing([each.label.title for each in contents.quantities if each.kind != "sufficiency"], 4)
    about = [contents.source, contents.date, f"leaflight {__version__}"]
    write_sheet(
        folder / done.report.name,
        title,
        " · ".join(filter(None, about)),
        (folder / done.preview.name).read_bytes(),
        [_summary(contents), *_plot_table(contents)],
        _notes(contents),
        cautions=shareable_cautions(done.notes),
    )


def colours_of(quantity: Quantity) -> ColourScale:
    """Span the middle 96% of the crop's values. A sufficiency index has 1 in the middle."""
    low, high = np.nan_to_num(quantity.span).tolist()
    if quantity.kind == "sufficiency":
        reach = float(np.clip(max(1 - low, high - 1), 0.1, 1))
        return ColourScale(1 - reach, 1 + reach, "Sufficiency index", SHORT_TO_AMPLE)
    return ColourScale(low, max(high, low + 1e-4 * (abs(low) or 1)), quantity.label.axis())


def veil_flags(picture: Array, flag: Array) -> dict[str, str]:
    """Tint the flagged pixels of a picture in place, and give the colour of each flag that occurs."""
    legend = {}
    for bit, (colour, opacity) in _VEILS.items():
        where = np.nonzero(flag // bit == 1)  # this is the highest of the pixel's flags
        if len(where[0]):
            picture[where] = (1 - opacity) * picture[where] + opacity * np.array(ImageColor.getrgb(colour))
            legend[FLAGS[bit]] = colour
    return legend


def _panel(contents: MapContents, quantity: Quantity) -> MapPanel:
    colours = colours_of(quantity)
    picture = colours(quantity.values)
    legend = {} if quantity.kind == "index" else veil_flags(picture, contents.flag)
    outlines = [] if contents.plots is None else list(contents.plots.shapes)
    names = [] if contents.done.plots is None else list(contents.done.plots.index)
    marked = range(0)
    if contents.reference is not None:
        marked, legend["reference"] = (
            range(len(outlines), len(outlines) + len(contents.reference.shapes)),
            MARK,
        )
        outlines += list(contents.reference.shapes)
    return MapPanel(
        picture,
        contents.shape,
        contents.grid,
        quantity.label.title,
        _from_wkb(outlines),
        names,
        marked=marked,
        legend=legend,
        colours=colours,
    )


def _from_wkb(shapes: list[bytes]) -> Any:
    if not shapes:
        return ()
    import shapely

    return shapely.from_wkb(shapes)


def _summary(contents: MapContents) -> Table:
    has_intervals = any(quantity.half_width is not None for quantity in contents.quantities)
    rows = []
    for quantity in contents.quantities[: 2 * _PANELS]:
        low, median, high = (_number(quantity.percentiles[level]) for level in (5, 50, 95))
        row = {"": quantity.label.axis(), "Median": median, "Middle 90% of pixels": f"{low} to {high}"}
        if has_intervals:
            row["Usual 90% interval"] = (
                "–" if quantity.half_width is None else f"±{_number(quantity.half_width)}"
            )
        rows.append(row | {"Method": shorten(quantity.method, 80, placeholder=" …")})
    kinds = {quantity.kind for quantity in contents.quantities}
    if "index" not in kinds:
        return "Flagged pixels are left out.", rows
    return "An index includes soil and shadow." + (
        " The others leave out flagged pixels." if kinds != {"index"} else ""
    ), rows


def _plot_table(contents: MapContents) -> list[Table]:
    """List a few plots, or the lowest and the highest of many."""
    if contents.done.plots is None:
        return []
    first = contents.quantities[0]
    plots = contents.done.plots.dropna(subset=first.name)
    caption = "Traits and indices are of each plot's mean spectrum."
    if len(plots) > _PLOTS:
        caption = f"The lowest and the highest of {len(plots)} plots, by {first.label.name}. {caption}"
        plots = plots.sort_values(first.name).iloc[np.r_[: _PLOTS // 2, -_PLOTS // 2 : 0]]
    rows = []
    for name, plot in plots.iterrows():
        row = {"Plot": str(name)[:40]}
        for quantity in contents.quantities[:_PLOT_COLUMNS]:
            cell = _number(plot[quantity.name])
            if quantity.kind == "trait":
                cell += (
                    f" ({_number(plot[f'{quantity.name}_low'])} to {_number(plot[f'{quantity.name}_high'])})"
                )
            row[quantity.label.axis()] = cell
        cover = plot["cover_fraction"]
        rows.append(row | {"Cover": f"{cover:.0%}" if math.isfinite(cover) else "–"})
    if first.kind == "trait":
        caption += " Brackets hold 90% intervals."
    return [(caption, rows)]


def _notes(contents: MapContents) -> list[str]:
    """Give the notes, each cut to its share of the room if together they would spill onto a second sheet."""
    plain = [note for note in contents.done.notes if not isinstance(note, Caution)]
    notes = list(dict.fromkeys(map(without_absolute_paths, plain)))
    if len(contents.quantities) > _PANELS:
        notes.append(
            f"The first {_PANELS} of {len(contents.quantities)} maps are drawn. The GeoTIFF has all."
        )
    if sum(map(len, notes)) <= _LETTERS_OF_NOTES:
        return notes
    share = max(_LETTERS_OF_NOTES // len(notes), 120)
    return [note if len(note) <= share else note[: share - 1] + "…" for note in notes]


def _number(value: float) -> str:
    return significant(value) if math.isfinite(value) else "–"
