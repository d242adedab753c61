"""The look of every figure: print-sized, colour-blind safe, and with users' text drawn as typed."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
GREY = "#777777"
_CJK_FONTS = ("Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "WenQuanYi Zen Hei")


@cache
def _settings() -> Any:
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)],
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.prop_cycle": cycler(color=COLOURS),
        "legend.frameon": False,
        "legend.fontsize": 7,
        "lines.linewidth": 1.1,
        "text.parse_math": False,
        "svg.hashsalt": "leaflight",
    }


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save figures inside this, as a ``with`` block or as the decorator ``@styled()``."""
    with matplotlib.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(
    width: float = 3.5, height: float = 2.9, rows: int = 1, columns: int = 1, **grid: Any
) -> tuple[Figure, Any]:
    """A figure in inches, and its axes. A journal's column is 3.5 inches wide and its page 7."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **grid)


@styled()
def save_figure(figure: Figure, stem: Path) -> bytes:
    """Write ``stem.svg`` and a 300 dpi ``stem.png``, and give the bytes of the SVG."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)  # or each format would lay it out again
    figure.savefig(f"{stem}.png", dpi=300, pil_kwargs={"compress_level": 2})
    figure.savefig(f"{stem}.svg", dpi=200, metadata={"Date": None, "Creator": None})
    return Path(f"{stem}.svg").read_bytes()
