"""The geometry of plots, against closed forms."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from support.messages import refused_as

from leaflight.geo.options import GridOptions, ZoneOptions
from leaflight.geo.plots.grid import numbered, plot_grid

BOX = np.array([(0, 20), (32, 20), (32, 0), (0, 0)], dtype=float)


@given(st.floats(0, 360), st.integers(1, 5), st.integers(1, 6), st.floats(0, 1), st.floats(0, 0.5))
def test_a_turned_trial_has_plots_of_the_right_size_and_place(angle, rows, columns, alley, margin):
    def turned(shape):
        return shapely.affinity.rotate(shape, angle, origin=(-500, 300))

    corners = shapely.get_coordinates(turned(shapely.multipoints(BOX)))
    table, shapes = plot_grid(
        corners, numbered(rows, columns), row_alley=alley, column_alley=2 * alley, margin=margin
    )
    long, wide = (20 + alley) / rows - alley, (32 + 2 * alley) / columns - 2 * alley
    for row, column, shape in zip(table["row"], table["column"], shapes, strict=True):
        left, top = (column - 1) * (wide + 2 * alley), 20 - (row - 1) * (long + alley)
        expected = shapely.box(left + margin, top - long + margin, left + wide - margin, top - margin)
        assert shapely.hausdorff_distance(shape, turned(expected)) < 1e-5


def test_the_plots_of_a_skewed_field_fill_it():
    corners = [(0, 20), (30, 26), (41, 2), (5, -3)]
    _, shapes = plot_grid(corners, numbered(4, 5))
    assert shapely.area(shapes).sum() == pytest.approx(shapely.Polygon(corners).area)
    assert shapely.union_all(shapes).symmetric_difference(shapely.Polygon(corners)).area < 1e-9


@pytest.mark.parametrize(
    ("corner", "expected"), [(1, "123 654"), (2, "321 456"), (3, "456 321"), (4, "654 123")]
)
def test_serpentine_numbers(corner, expected):
    assert " ".join(map("".join, numbered(2, 3, corner=corner, serpentine=True))) == expected


@pytest.mark.parametrize(
    ("corners", "options", "refusal"),
    [
        (BOX[::-1], {}, refused_as("bad-corners", cause="anticlockwise")),
        (BOX[[0, 1, 3, 2]], {}, refused_as("bad-corners", cause="crossed")),
        (BOX[[0, 1, 1, 3]], {}, refused_as("bad-corners", cause="in-line")),
        (BOX[[0, 0, 0, 0]], {}, refused_as("bad-corners", cause="in-line")),
        ([(0, 20), (32, 20), (5, 15), (0, 0)], {}, refused_as("bad-corners", cause="dented")),
        (BOX, {"margin": 5}, refused_as("bad-option", option="margin")),
        (BOX, {"row_alley": 20}, refused_as("bad-option", option="row_alley")),
    ],
)
def test_impossible_grids(corners, options, refusal):
    with refusal:
        plot_grid(corners, numbered(2, 3), **options)


@pytest.mark.parametrize(
    "typed",
    [
        "0.5,2 3,2 3,-1 0.5,-1",
        " (0.5, 2), (3, 2), (3, −1), (0.5, -1) ",
        "0.5 2; 3 2; 3 -1; 0.5 -1",
        "0,5;2 3;2 3;-1 0,5;-1",
        np.array([(0.5, 2), (3, 2), (3, -1), (0.5, -1)]),
    ],
)
def test_corners_as_people_type_them(typed):
    assert GridOptions(corners=typed).corners == "0.5,2 3,2 3,-1 0.5,-1"


@pytest.mark.parametrize(
    "typed", ["0,2 3,2 3,1", "0,2 3,2 3,1 a,b", "0,2 3,2 3,1 nan,1", "1,2 3,4 5,6 7,8 9,1", 7]
)
def test_corners_that_are_not_four_pairs(typed):
    with refused_as("bad-corners", option="corners"):
        GridOptions(corners=typed)


@pytest.mark.parametrize("typed", ["90.5,60,0", "90.5, 60, 0", "90,5;60;0", "90.5 60 0", [90.5, 60, 0]])
def test_rates_as_people_type_them(typed):
    assert ZoneOptions(rates=typed).rate_list == [90.5, 60, 0]
