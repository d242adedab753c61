"""Pictures of images and maps, with outlines, names, a scale bar, a north arrow and a key.

Pillow draws them, since importing Matplotlib takes about as long as mapping an index over a large mosaic.
"""

import io
import math
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leaflight._utils.records import Array
from leaflight.geo.images.ground import ground_steps
from leaflight.report.maps.colours import ColourScale

_CJK_FONTS = ("msyh.ttc", "PingFang.ttc", "NotoSansCJK-Regular.ttc", "wqy-zenhei.ttc")
_DPI = 200
# In pixels of the figure.
_ROOM = 1300, 1500  # the width and height that the pictures share
_LETTER, _SMALLEST_LETTER, _GAP = 24, 9, 30
_BAR_HEIGHT, _BAR_WIDTH, _LEAST_WIDTH = 560, 200, 420


@dataclass(frozen=True)
class MapPanel:
    """One picture, and what is drawn on and around it.

    ``picture`` is rows × columns × RGB, of any size, and shows the whole of an image of this ``shape`` and
    ``grid``. ``outlines`` are polygons or points in that image's columns and rows. Each may have one of
    ``names`` and one of ``fills``; those at the positions ``marked`` are drawn in bold. ``legend`` gives a
    colour for each of some words.
    """

    picture: Array
    shape: tuple[int, int]
    grid: dict[str, Any]
    title: str
    outlines: Any = ()
    names: Sequence[str] = ()
    fills: Sequence[str] = ()
    marked: Sequence[int] = ()
    legend: Mapping[str, str] = field(default_factory=dict)
    colours: ColourScale | None = None


MARK = "#c400c4"  # of the outlines in bold


def save_map_figure(path: Path, panels: Sequence[MapPanel]) -> list[Image.Image]:
    """Write a PNG of one or more panels of the same image, in the rows and columns that show them largest.

    Return the picture of each panel.
    """
    steps = ground_steps(panels[0].grid, panels[0].shape)
    extent = np.array(panels[0].shape[::-1]) * (1 if steps is None else np.hypot(*steps))

    def zoom(columns: int) -> float:
        rows = math.ceil(len(panels) / columns)
        width = _ROOM[0] - (columns - 1) * _BAR_WIDTH / 2
        return min(width / columns / extent[0], _ROOM[1] / rows / extent[1])

    columns = max(range(1, len(panels) + 1), key=zoom)
    width, height = np.ceil(extent * zoom(columns)).astype(int).tolist()
    drawn = [_panel(panel, (width, height), steps) for panel in panels]
    across, down = np.max([image.size for image in drawn], axis=0).tolist()
    figure = Image.new("RGB", (columns * across, math.ceil(len(panels) / columns) * down), "white")
    for at, image in enumerate(drawn):
        figure.paste(image, (at % columns * across, at // columns * down))
    path.write_bytes(as_png(figure))
    return drawn


def as_png(picture: Image.Image) -> bytes:
    """Encode a picture for print."""
    file = io.BytesIO()
    picture.save(file, "png", compress_level=1, compress_type=zlib.Z_RLE, dpi=(_DPI, _DPI))
    return file.getvalue()


def _panel(panel: MapPanel, size: tuple[int, int], steps: Array | None) -> Image.Image:
    """Lay out the title, the picture with the colour bar beside it, and the key below."""
    picture = Image.fromarray(panel.picture).resize(size, Image.Resampling.NEAREST)
    if len(panel.outlines):
        _draw_outlines(picture, panel)
    bar = _colour_bar(panel.colours, int(np.clip(size[1], 300, _BAR_HEIGHT))) if panel.colours else None
    width = max(size[0] + (bar.width if bar else 0), _LEAST_WIDTH)
    legend = _legend(panel.legend, width)
    top = 2 * _GAP + _LETTER // 2
    bottom = top + max(size[1], bar.height - _GAP if bar else 0)
    key_top = bottom + (_GAP // 2 if steps is None else 3 * _GAP)
    page = Image.new("RGB", (width + 2 * _GAP, key_top + legend.height + _GAP // 2), "white")
    page.paste(picture, (_GAP, top))
    page.paste(legend, (_GAP, key_top))
    if bar:
        page.paste(bar, (_GAP + size[0], top - _GAP // 2))
    draw = ImageDraw.Draw(page)
    draw.rectangle((_GAP - 1, top - 1, _GAP + size[0], top + size[1]), outline="#999999")
    title, font = _fitted(panel.title, width, _LETTER + 4)
    draw.text((_GAP, _GAP + 6), title, "black", font, "lm")
    if steps is not None:
        per_pixel = steps * panel.shape[::-1] / size
        page.paste(_north_arrow(per_pixel), (_GAP, bottom + _GAP // 3))
        _draw_scale_bar(draw, 4 * _GAP, bottom + 2 * _GAP, max(size[0] / 3, 200), np.hypot(*per_pixel)[0])
    return page


def _draw_outlines(picture: Image.Image, panel: MapPanel) -> None:
    import shapely

    zoom = np.divide(picture.size, panel.shape[::-1])
    shapes = shapely.transform(np.asarray(panel.outlines), lambda xy: xy * zoom)
    points = shapely.get_dimensions(shapes) == 0
    shapes = np.where(points, shapely.buffer(shapes, 6), shapes)
    shapes = shapely.intersection(shapely.make_valid(shapes), shapely.box(-9, -9, *np.add(picture.size, 9)))
    # Pillow does not smooth lines, so they are drawn at twice the size and reduced. With colours that are
    # already multiplied by their opacity, as in the mode RGBa, that takes a third of the time.
    layer = Image.new("RGBa", (2 * picture.width, 2 * picture.height))
    draw = ImageDraw.Draw(layer)
    polygons, owners = shapely.get_parts(shapes, return_index=True)
    rings = [
        [(2 * shapely.get_coordinates(ring)).ravel().tolist() for ring in shapely.get_rings(polygon)]
        for polygon in polygons
    ]
    for at in np.argsort(-shapely.area(shapely.envelope(polygons))) if len(panel.fills) else ():
        for number, ring in enumerate(rings[at]):  # the first is the outside, and the others are holes
            draw.polygon(ring, (0, 0, 0, 0) if number else panel.fills[int(owners[at])])
    bold = np.flatnonzero(np.isin(owners, panel.marked))
    for which, colour, width in (
        (range(len(rings)), "white", 4),
        (range(len(rings)), "black", 2),
        (bold, MARK, 8),
    ):
        for ring in (ring for at in which for ring in rings[at]):
            draw.line(ring, colour, width, "curve" if len(ring) < 50 else None)
    layer = layer.reduce(2)
    picture.paste(layer, mask=layer)
    if len(panel.names):
        _draw_names(picture, shapes, points, panel.names)


def _draw_names(picture: Image.Image, shapes: Array, points: Array, names: Sequence[str]) -> None:
    """Write each name in its polygon, or above its point. Leave out any that would cover another."""
    import shapely

    shown = np.flatnonzero(shapely.area(shapes[: len(names)]) > 0)
    if not len(shown):
        return
    left, top, right, bottom = shapely.bounds(shapes[shown]).T
    typical = np.median(right - left), np.median(bottom - top)
    longest = max((str(names[at]) for at in shown.tolist()), key=len)
    letters = _font(longest, _LETTER).getlength(longest) / _LETTER + 0.5
    upright = typical[1] > 1.5 * typical[0] and typical[0] < 14 * letters
    along, across = typical[::-1] if upright else typical
    small = points[shown] | (np.maximum(right - left, bottom - top) < 2 * _SMALLEST_LETTER)
    size = (
        16
        if small.all()
        else int(np.clip(min(0.8 * along / letters, 0.45 * across), _SMALLEST_LETTER, _LETTER))
    )
    centres = shapely.get_coordinates(shapely.point_on_surface(shapes[shown]))
    centres[:, 1] -= np.where(small, (bottom - top) / 2 + 0.7 * size, 0)
    taken = np.zeros(picture.size, dtype=bool)
    for at, centre in zip(shown.tolist(), centres, strict=True):
        label = _label(str(names[at]), size)
        label = label.rotate(90, expand=True) if upright else label
        corner = np.minimum(centre - np.divide(label.size, 2), np.subtract(picture.size, label.size))
        x, y = corner.clip(0).round().astype(int).tolist()
        place = taken[x + 1 : x + label.width - 1, y + 1 : y + label.height - 1]
        if not place.any():
            place[:] = True
            picture.paste(label, (x, y), label)


def _label(text: str, size: int) -> Image.Image:
    """Draw black letters with a white edge, which can be read on any colour."""
    text, edge = " ".join(text.split()), 1 + size // 16
    font = _font(text, size)
    left, top, right, bottom = font.getbbox(text, stroke_width=edge)
    label = Image.new("RGBA", (max(right - left, 1), max(bottom - top, 1)), (255, 255, 255, 0))
    ImageDraw.Draw(label).text((-left, -top), text, "black", font, stroke_width=edge, stroke_fill="white")
    return label


def _draw_scale_bar(draw: Any, left: int, level: int, longest: float, metres_per_pixel: float) -> None:
    metres = _round_step(longest * metres_per_pixel / 2.5)
    length = metres / metres_per_pixel
    draw.rectangle((left, level, left + length, level + 10), "white", "black", 2)
    draw.rectangle((left, level, left + length / 2, level + 10), "black")
    words = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    for x, text in ((left, "0"), (left + length, words)):
        draw.text((x, level - 8), text, "black", _font(text, _LETTER - 2), "ms")


def _north_arrow(steps: Array) -> Image.Image:
    """Draw an arrow with an N at its tip. ``steps`` are the metres east and north of a pixel each way."""
    north = np.linalg.solve(steps, [0, 1])
    north /= np.hypot(*north)
    side, middle = north[::-1] * (1, -1), 150
    arrow = Image.new("RGB", (2 * middle, 2 * middle), "white")
    draw = ImageDraw.Draw(arrow)
    corners = [40 * north, -130 * north + 52 * side, -90 * north, -130 * north - 52 * side]
    draw.polygon((middle + np.array(corners)).ravel().tolist(), "black")
    draw.text(tuple(middle + 95 * north), "N", "black", _font("N", 4 * _LETTER - 8), "mm")
    return arrow.reduce(4)


def _colour_bar(colours: ColourScale, height: int) -> Image.Image:
    """Draw the colours, their ticks and the label, with a margin above and below."""
    low, high, margin = colours.low, colours.high, _GAP // 2
    step = _round_step((high - low) / 7)
    ticks = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
    font = _font("0", _LETTER - 2)
    numbers_end = 2 * _GAP + 12 + round(max(font.getlength(f"{tick:g}") for tick in ticks))
    bar = Image.new("RGB", (numbers_end + _GAP + margin, height + 2 * margin), "white")
    bar.paste(Image.fromarray(colours(np.linspace([high] * _GAP, low, height))), (_GAP, margin))
    draw = ImageDraw.Draw(bar)
    for tick in ticks:
        level = margin + (height - 1) * (high - tick) / (high - low)
        draw.line((2 * _GAP, level, 2 * _GAP + 6, level), "black", 2)
        draw.text((2 * _GAP + 12, level), f"{tick:g}", "black", font, "lm")
    upright = Image.new("RGB", (bar.height, _GAP), "white")
    label, font = _fitted(colours.label, bar.height, _LETTER)
    ImageDraw.Draw(upright).text((bar.height / 2, _GAP / 2), label, "black", font, "mm")
    bar.paste(upright.rotate(90, expand=True), (numbers_end + margin, 0))
    return bar


def _legend(colours: Mapping[str, str], width: int) -> Image.Image:
    """Draw a patch and its words for each colour, in as many lines as they need."""
    line, left, top = _GAP + 6, 0.0, 0
    legend = Image.new("RGB", (width, line * len(colours)), "white")
    draw = ImageDraw.Draw(legend)
    for name, colour in colours.items():
        text, font = _fitted(name, width - line, _LETTER - 2)
        if left + line + font.getlength(text) > width:
            left, top = 0, top + line
        draw.rectangle((left, top + 4, left + _LETTER, top + 4 + _LETTER), colour)
        draw.text((left + line, top + 4 + _LETTER / 2), text, "black", font, "lm")
        left += line + font.getlength(text) + _GAP
    return legend.crop((0, 0, width, top + line if colours else 0))


def _round_step(least: float) -> float:
    """Find the first of 1, 2 and 5 times a power of ten that is at least so large."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)


def _fitted(text: str, width: int, size: int) -> tuple[str, Any]:
    """Make a line of text fit: by smaller letters, and then by cutting it short."""
    text = " ".join(text.split())[:200]
    size = int(np.clip(size * width / (_font(text, size).getlength(text) + size), 0.7 * size, size))
    while _font(text, size).getlength(text) > width:
        text = text[:-2] + "…"
    return text, _font(text, size)


def _font(text: str, size: int) -> Any:
    return _open_font(max(text, default="") >= "\u2e80", size)


@lru_cache(maxsize=32)
def _open_font(chinese: bool, size: int) -> Any:
    """Open the font of the other figures, or one of the system's for Chinese."""
    for name in _CJK_FONTS if chinese else ():
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    home = Path(getattr(find_spec("matplotlib"), "origin", "")).parent
    return ImageFont.truetype(home / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf", size)
