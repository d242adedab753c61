"""A picture of a map, with a colour bar."""

from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from leaflight.mapping.blocks import OUTSIDE, SHADOW, SOIL
from leaflight.plain import Array
from leaflight.report.style import new_figure, styled

# Drawn over the values; the later hides the earlier.
_VEILS = {
    OUTSIDE: ("out of domain", "#ff9ec4", 0.55),
    SOIL: ("soil", "#cbb89d", 1),
    SHADOW: ("shadow", "#555555", 1),
}
_SIDE, _MARGIN, _BAR, _DPI = 5.0, 0.35, 1.0, 180  # inches


@styled()
def save_preview(path: Path, layers: Array, title: str, label: str, aspect: float = 1) -> None:
    """``layers`` are the map's. The colours span the middle 96% of the values that have no flag."""
    from matplotlib import colormaps
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    value, flag = layers[0], np.nan_to_num(layers[3]).astype(np.uint8)
    known = np.isfinite(value)
    plain = known & (flag == 0)
    shown = value[plain if plain.sum() > 0.05 * known.sum() else known]
    scale = ScalarMappable(
        Normalize(*np.percentile(shown, [2, 98]) if len(shown) else (0, 1)), colormaps["viridis"]
    )
    picture, handles = scale.to_rgba(np.ma.masked_invalid(value), bytes=True), []
    for bit, (name, colour, opacity) in _VEILS.items():
        if (where := flag // bit == 1).any():
            picture[where] = (1 - opacity) * picture[where] + opacity * 255 * np.array(to_rgba(colour))
            handles.append(Patch(color=colour, label=name))

    shape = np.array([value.shape[1], value.shape[0] * aspect])
    width, height = np.maximum(shape / shape.max() * _SIDE, (3, 1.5))
    size = np.array([width + _MARGIN + _BAR, height + 2 * _MARGIN] * 2)
    figure, axes = new_figure(*size[:2])
    figure.set_layout_engine(None)  # laid out by hand, since the engine would draw everything twice
    axes.set_position(tuple(np.array([_MARGIN / 2, _MARGIN, width, height]) / size))
    axes.imshow(picture, interpolation="nearest", aspect=aspect)
    axes.set_axis_off()
    figure.text(_MARGIN / 2 / size[0], 1 - _MARGIN / 2 / size[1], title, va="center")
    bar = figure.add_axes(tuple(np.array([width + _MARGIN, _MARGIN, 0.15, height]) / size))
    figure.colorbar(scale, bar, label=label, extend="both")
    if handles:
        figure.legend(handles=handles, loc="lower left", ncols=3)
    figure.savefig(path, format="png", dpi=_DPI, pil_kwargs={"compress_level": 1})
