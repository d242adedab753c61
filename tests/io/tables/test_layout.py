import openpyxl
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io.tables.lab_values import lab_values
from leaflight.io.tables.table import read_table

BODY = "a,41.5,1,8.5,2\nb,38,3,7.5,4\nc,35,5,6.5,6\n"
NAMES = ["id", "Chl mean", "Chl sd", "Car mean", "Car sd"]


@pytest.mark.parametrize("title", ["", "Trial 2025\n\n"])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",Chl,,Car,\nid,mean,sd,mean,sd\n", NAMES),
        ("id,Chl,,Car,\n,mean,sd,mean,sd\n", NAMES),
        ("id,Chl,Chl,Car,Car\nid,mean,sd,mean,sd\n", NAMES),
        (",Chl,,Car,\nid,mean,sd,mean,sd\n,µg/cm²,µg/cm²,µg/cm²,µg/cm²\n", NAMES),
        ("id,Chl,,lai,spad\n,mean,sd,,\n", ["id", "Chl mean", "Chl sd", "lai", "spad"]),
        (",N,,C,\nid,1,2,1,2\n", ["id", "N 1", "N 2", "C 1", "C 2"]),
        (",pigments,,other,\nid,cab,car,lai,n\n", ["id", "cab", "car", "lai", "n"]),
        ("id,x,y,x,y\n", ["id", "x (column 2)", "y (column 3)", "x (column 4)", "y (column 5)"]),
    ],
)
def test_headers_of_two_rows(save, header, names, title):
    table = read_table(save("lab.csv", title + header + BODY))
    assert list(table) == names
    assert table.iloc[:, 1].tolist() == [41.5, 38, 35]


def test_merged_groups_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "Chl", None, "Car"], [None, "mean", "sd", "mean", "sd"], ["a", 41.5, 1, 8.5, 2]):
        book.active.append(row)
    for cells in ("A1:A2", "B1:C1", "D1:E1"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "lab.xlsx")
    assert read_table(tmp_path / "lab.xlsx").iloc[0].to_dict() == dict(
        zip(NAMES, ["a", 41.5, 1, 8.5, 2], strict=True)
    )


def test_wavelengths_below_a_group(save):
    spectra = ll.read(save("t.csv", "id,cab,Reflectance,,\n,,550,670,800\na,41.5,0.1,0.05,0.4\n"))
    assert (spectra.samples["cab"].to_dict(), spectra.values.tolist()) == ({"a": 41.5}, [[0.1, 0.05, 0.4]])


def test_a_first_sample_without_values_is_no_header(save):
    table = read_table(save("lab.csv", "id,cab,lai,\na,,,lost\nb,38,2,\nc,35,3,\n"))
    assert table["id"].tolist() == ["a", "b", "c"]


def test_cells_formatted_as_percent_among_plain_ones(tmp_path):
    def nitrogen(values, formatted):
        book = openpyxl.Workbook()
        for row in [("id", "n"), *zip("abcd", values, strict=True)]:
            book.active.append(row)
        for cell in formatted:
            book.active[cell].number_format = "0.0%"
        book.save(tmp_path / "lab.xlsx")
        scans = pd.DataFrame({"id": list("abcd"), "550": 0.1, "800": 0.4})
        return lab_values(ll.read(scans, tmp_path / "lab.xlsx"), "n").tolist()

    with refused_as("bad-lab-value", cause="percent", naming=["row 3", "'3.1%'", "'n'"]):
        nitrogen([2.9, 0.031, 2.5, 3.3], ["B3"])
    fractions = [0.029, 0.031, 0.025, 0.033]
    assert nitrogen(fractions, ["B3"]) == nitrogen(fractions, ["B2", "B3", "B4", "B5"]) == fractions


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", ["Genève", "Größe", "Conceição", "µg/cm²", "°C"])
def test_western_words_are_not_garbled(save, word, encoding):
    table = read_table(save("lab.csv", f"id,site\na,{word}\nb,Bern\n".encode(encoding)))
    assert table["site"].tolist() == [word, "Bern"]
