"""Layout sheets as people save them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.geo.options import GridOptions
from leaflight.geo.plots.layout import plot_names

GRID = [["101", "102", "103"], ["203", "202", "201"]]


@pytest.fixture
def names(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "layout.csv").write_text(text, encoding)
        return plot_names(GridOptions(layout=tmp_path / "layout.csv", **options)).tolist()

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff101,102,103\r\n203,202,201\r\n",
        "101; 102; 103\n\n203; 202; 201\n;;\n",
        "101\t102\t103\t\n203\t202\t201\t\n",
        "101 102 103\n203 202 201",
        "101.0,102.0,103.0\n203.0,202.0,201.0",
        "Wheat trial 2025\n101,102,103\n203,202,201",
        "Wheat trial, north field\n101,102,103\n203,202,201",
        ",Field plan,,\n,,,\n,101,102,103\n,203,202,201\n,,,\n,Road,,",
        '"","V1","V2","V3"\n"1",101,102,103\n"2",203,202,201',
        "Year:,2025,,\n101,102,103,\n203,202,201,",
        "X1,X2,X3\n101,102,103\n203,202,201",
        "0,1,2\n101,102,103\n203,202,201",
        "Range 2,101,102,103\nRange 1,203,202,201",
        "range/row,A,B,C\n2,101,102,103\n1,203,202,201",
        "entry,Col,Plot no,Row\na,1,101,1\na,3,201,2\nb,2,102,1\nb,2,202,2\nc,3,103,1\nc,1,203,2",
        "Trial 7;;\nid;range;row\n101;11;A\n102;11;B\n103;11;C\n203;12;A\n202;12;B\n201;12;C",
    ],
)
def test_every_spelling_gives_the_same_grid(names, text):
    assert names(text) == GRID


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6",
        "1,3,5\n2,4,6",
        "A1,A2,A3\nB1,B2,B3",
        "C1,C2,C3\nD1,D2,D3",
        "V1,V2\nV3,V4",
        "A,B,C\nD,E,F",
        "R1C1,R1C2\nR2C1,R2C2",
        "007,1.10\n=1+1,Süd",
        ",1,2\n3,4,5\n6,7,8",
        "7,,\n4,5,6",
        "1,2,3",
        "P1\nP2",
    ],
)
def test_plots_are_not_taken_for_headings(names, text):
    assert names(text, "utf-16") == [line.split(",") for line in text.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "Block 1,101,102,103\nBlock 2,203,202,201",
        "101,102,103,Rep I\n203,202,201,Rep II",
        "101,102,103,1\n203,202,201,2",
        "区组1,101,102,103,北\n,203,202,201,南",
        "101,102,103\n203,202,201\nLow N,Mid N,High N",
        "Block 1,,\n101,102,103\nBlock 2,,\n203,202,201",
        ",west,middle,east\nnorth,101,102,103\nsouth,203,202,201",
    ],
)
def test_labels_on_any_side_are_asked_about_or_left_out(names, text):
    answers = {}
    for _ in range(3):
        try:
            assert names(text, **answers) == GRID
            return
        except ll.LeaflightError as asked:
            assert asked.code == "layout-labels"
            answers[asked.option] = asked.choices[0]
    pytest.fail("The answers did not settle it.")


def test_a_column_of_checks_can_be_kept(names):
    text = "Check1,P1,P2\nCheck2,P3,P4"
    assert names(text, columns=3) == [line.split(",") for line in text.splitlines()]


def test_cells_that_are_no_plots(names):
    read = names("Border,border,BORDER\n1,-,2\nNA,3,", skip="border")
    assert read == [["", "", ""], ["1", "", "2"], ["", "3", ""]]


def test_an_empty_row_is_asked_about(names):
    text = "101,102,103\n,,\n203,202,201"
    with refused_as("layout-gaps", option="rows", choices=(3, 2)):
        names(text)
    assert names(text, rows=2) == GRID
    assert names(text, rows=3) == [GRID[0], [""] * 3, GRID[1]]


@pytest.mark.parametrize(
    ("text", "options", "refusal"),
    [
        ("1,2,3\n4,5\n7,8,9", {}, refused_as("layout-shape", cause="ragged", row=2, cells=2)),
        ("1,2,3\n4,5,6\n7", {}, refused_as("layout-shape", cause="ragged", row=3, cells=1)),
        ("1,2\n3,4,5\n6,7", {}, refused_as("layout-shape", cause="ragged", row=2, cells=3)),
        ("1,2,3\n4,5,6", {"rows": 3, "columns": 2}, refused_as("layout-shape", cause="other-size")),
        ("1,2,3\n4,5,3", {}, refused_as("plot-ids-repeat", choices=("3",))),
        ("plot,row,column\n101,1,1\n201,1,1", {}, refused_as("layout-shape", naming=["101", "201"])),
        ("", {}, refused_as("layout-shape", cause="empty")),
        ("1,2", {"serpentine": True}, refused_as("conflicting-options", option="serpentine")),
    ],
)
def test_layouts_that_are_refused(names, text, options, refusal):
    with refusal:
        names(text, **options)


def test_workbooks_and_arrays(tmp_path):
    numbers, book = np.array(GRID, dtype=int), openpyxl.Workbook()
    book.active["A1"] = "Notes"
    sheet = book.create_sheet("Map")
    for row in [["Field plan"], [], *([None, *row] for row in numbers.tolist())]:
        sheet.append(row)
    book.save(tmp_path / "plan.xlsx")
    with refused_as("sheet-unclear", option="sheet"):
        plot_names(GridOptions(layout=tmp_path / "plan.xlsx"))
    assert plot_names(GridOptions(layout=tmp_path / "plan.xlsx", sheet="map")).tolist() == GRID
    for layout in (numbers, pd.DataFrame(numbers * 1.0), GRID):
        assert plot_names(GridOptions(layout=layout)).tolist() == GRID


def test_one_word_above_a_grid_of_words_is_asked_about(names):
    text = "Layout,,\nArina,Forel,Levis\nRunal,Siala,Zinal"
    with refused_as("layout-shape", option="rows", naming="'Layout'"):
        names(text)
    assert names(text, rows=3)[0] == ["Layout", "", ""]
