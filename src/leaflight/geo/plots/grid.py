"""The geometry of a trial's plots, from its four corners. Nothing here reads a file."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array
from leaflight._utils.run import option

_CORNER_ORDER = "Give them clockwise, from the outer corner of the layout's first cell."


def plot_grid(
    corners: Any,
    names: Any,
    *,
    row_alley: float = 0,
    column_alley: float = 0,
    row_track: float | None = None,
    column_track: float | None = None,
    margin: float = 0,
    to_metres: Any = ((1, 0), (0, 1)),
) -> tuple[pd.DataFrame, Array]:
    """Divide a quadrilateral into plots. Return their ``plot``, ``row`` and ``column``, and their polygons.

    ``corners`` are four pairs of x and y, clockwise from that of ``names[0][0]``. The first row runs from the
    first corner to the second. A blank name is no plot. Alleys lie only between plots, and ``margin`` comes
    off all four sides of each. With the width of a track, each blank row or column is one, in place of an
    alley. All are in metres. The matrix ``to_metres`` turns a step in x and y into metres east and north.

    >>> table, shapes = plot_grid([(0, 4), (5, 4), (5, 0), (0, 0)], [["a", "b"]], column_alley=1)
    >>> table["plot"].tolist(), shapes[1].bounds
    (['a', 'b'], (3.0, 0.0, 5.0, 4.0))
    """
    corners, names = np.asarray(corners, dtype=float), np.asarray(names, dtype=object)
    to_metres = np.asarray(to_metres, dtype=float)
    ground = (corners - corners[0]) @ to_metres.T
    _check_corners(ground)
    sides = np.linalg.norm(np.roll(ground, -1, axis=0) - ground, axis=1)
    blank = names == ""
    top, bottom, row_numbers = _spans(blank.all(axis=1), row_alley, row_track, sides[1::2].mean(), "row")
    left, right, column_numbers = _spans(
        blank.all(axis=0), column_alley, column_track, sides[::2].mean(), "column"
    )

    rows, columns = np.nonzero(~blank)
    across = np.stack([left, right, right, left], axis=1)[columns, :, None]
    down = np.stack([top, top, bottom, bottom], axis=1)[rows, :, None]
    along_first_row = (1 - across) * ground[0] + across * ground[1]
    along_last_row = (1 - across) * ground[3] + across * ground[2]
    shapes = shapely.polygons((1 - down) * along_first_row + down * along_last_row)
    if margin > 1e-6:  # GEOS can lose a polygon to a margin as small as its rounding errors
        shapes = shapely.buffer(shapes, -margin, join_style="mitre")
        if shapely.is_empty(shapes).any():
            raise LeaflightError(
                f"{option('margin', margin)} leaves nothing of the plots. It comes off each side, in metres.",
                code="bad-option",
                option="margin",
            )
    from_metres = np.linalg.inv(to_metres)
    table = pd.DataFrame(
        {"plot": names[rows, columns], "row": row_numbers[rows], "column": column_numbers[columns]}
    )
    return table, shapely.transform(shapes, lambda xy: xy @ from_metres.T + corners[0])


def numbered(rows: int, columns: int, first: int = 1, corner: int = 1, serpentine: bool = False) -> Array:
    """Name the plots by numbers that run along the rows, away from one of the four corners.

    >>> numbered(2, 3, corner=4, serpentine=True).tolist()
    [['6', '5', '4'], ['1', '2', '3']]
    """
    numbers = np.arange(rows * columns).reshape(rows, columns) + first
    if serpentine:
        numbers[1::2] = np.fliplr(numbers[1::2])
    if corner in (2, 3):
        numbers = np.fliplr(numbers)
    if corner in (3, 4):
        numbers = np.flipud(numbers)
    return numbers.astype(str).astype(object)


def _check_corners(ground: Array) -> None:
    """Refuse corners unless the way round them turns right at each."""
    sides = np.roll(ground, -1, axis=0) - ground
    following = np.roll(sides, -1, axis=0)
    turns = sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0]
    if (np.abs(turns) <= 1e-6 * np.sum(sides**2)).any():
        cause, fault = "in-line", "Two of the corners are the same, or three lie on one line."
    elif (turns > 0).all():
        cause, fault = "anticlockwise", "The corners run anticlockwise, which would mirror the plots' names."
    elif (turns > 0).sum() == 2:
        cause, fault = "crossed", "The sides between the corners cross each other."
    elif (turns > 0).any():
        cause, fault = "dented", "One corner lies between the other three. Look for a typing error."
    else:
        return
    raise LeaflightError(f"{fault} {_CORNER_ORDER}", code="bad-corners", option="corners", cause=cause)


def _spans(
    blank: Array, alley: float, track: float | None, length: float, axis: str
) -> tuple[Array, Array, Array]:
    """Find where each row or column starts and ends, as shares of a side's length, and number it from 1."""
    is_track = blank & (track is not None)
    if track is not None and not blank.any():
        raise LeaflightError(
            f"{option(f'{axis}_track')} is the width of the layout's empty {axis}s, and it has none. Leave "
            f"one empty for each track or, for an alley after every {axis}, give {option(f'{axis}_alley')}.",
            code="bad-option",
            option=f"{axis}_track",
        )
    gaps = np.r_[0, np.where(is_track[1:] | is_track[:-1], 0, alley)]  # before each
    count = np.sum(~is_track)
    size = (length - gaps.sum() - (track or 0) * is_track.sum()) / count
    if size <= 0:
        name, metres = (f"{axis}_track", track) if track else (f"{axis}_alley", alley)
        raise LeaflightError(
            f"{option(name, metres)} leaves no room for {count} plots on a side of {length:.4g} m.",
            code="bad-option",
            option=name,
        )
    widths = np.where(is_track, track or 0, size)
    ends = np.cumsum(gaps + widths)
    return (ends - widths) / length, ends / length, np.cumsum(~is_track)
