import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io.tables.lab_values import lab_values
from leaflight.io.tables.table import read_table

CLEAN = """id,site,cab,550,670,800
007,Zürich,41.5,0.11,0.05,0.45
12,Genève,,0.12,0.06,0.5
b3,Zürich,38.25,0.1,0.04,0.4
"""
HEADER, BODY = CLEAN.split("\n", 1)
VARIANTS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "commas in the title, the header and the numbers": "Leaf scans, 14.05.2025\nWheat, Zürich\n"
    + CLEAN.replace(",", ";").replace(".", ",").replace("550;670;800", "550,0;670,0;800,0"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows code page": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Wheat trial, 2025\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "column groups": "sample,,lab,scan,,\n" + CLEAN,
    "units": f"{HEADER}\n,,µg/cm²,-,-,-\n{BODY}",
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,\n").replace("\n0", "\n \n0"),
    "case and spaces": " ID , Site,CAB ,550 ,670, 800\n" + BODY.replace(",", " , "),
    "NA": CLEAN.replace(",,", ",NA,"),
    "dash": CLEAN.replace(",,", ",-,"),
    "totals": CLEAN + "Mean,,39.9,0.11,0.05,0.45\n",
    "footnote": CLEAN + "\nMeasured by the lab\n",
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "units in headers": CLEAN.replace("550,670,800", "550nm,670 nm,800 (nm)"),
    "prefixes": CLEAN.replace("550,670,800", "Wave_550,Wave_670,Wave_800"),
    "labelled bands": CLEAN.replace("550,670,800", "Band 1 (550 nm),Band 2 (670 nm),NIR (800 nm)"),
    "micrometres": CLEAN.replace("550,670,800", "X0.55,X0.67,X0.8"),
    "row names from R": CLEAN.removeprefix("id,").replace(",", "\t"),
    "a column per scan": "nm,007,12,b3\nsite,Zürich,Genève,Zürich\ncab,41.5,,38.25\n"
    "800,45,50,40\n670,5,6,4\n550,11,12,10\n",
}


def check(spectra):
    np.testing.assert_allclose(spectra.values, [[0.11, 0.05, 0.45], [0.12, 0.06, 0.5], [0.1, 0.04, 0.4]])
    np.testing.assert_equal(lab_values(spectra, "cab"), [41.5, np.nan, 38.25])
    assert (list(spectra.samples.index), list(spectra.wavelengths)) == (["007", "12", "b3"], [550, 670, 800])
    assert spectra.column("site").tolist() == ["Zürich", "Genève", "Zürich"]


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", VARIANTS)
def test_a_table_as_people_save_it(save, monkeypatch, name, large):
    monkeypatch.setattr("leaflight.io.tables.delimited._LARGE", 0 if large else 10**6)
    check(ll.read(save("table.csv", VARIANTS[name])))


def test_workbook_parquet_and_frame(save, tmp_path):
    frame = pd.read_csv(save("clean.csv", CLEAN), dtype={"id": str})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Scanned in May", 2025]}).to_excel(book, sheet_name="notes", index=False)
        frame.rename(columns={"550": 550}).to_excel(
            book, sheet_name="scans", index=False, startrow=2, startcol=1
        )
        pd.DataFrame({"Sample_ID": [7, 12], "n": [1.5, 2.5]}).to_excel(book, sheet_name="lab", index=False)
    frame.set_index("id").to_parquet(tmp_path / "table.parquet")
    for source in (tmp_path / "book.xlsx", tmp_path / "table.parquet", frame, frame.set_index("id")):
        check(ll.read(source))
    np.testing.assert_equal(
        lab_values(ll.read(tmp_path / "book.xlsx", tmp_path / "book.xlsx"), "n"), [1.5, 2.5, np.nan]
    )


def test_two_sheets_of_data_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for year in (2024, 2025):
            pd.DataFrame({"id": [year], 550: 0.1, 800: 0.4}).to_excel(book, sheet_name=str(year), index=False)
    with refused_as("sheet-unclear", option="sheet", choices=("2024", "2025")):
        ll.read(tmp_path / "book.xlsx")
    assert list(ll.read(tmp_path / "book.xlsx", sheet="2025").samples.index) == ["2025"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_chinese_names(save, encoding, monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: "utf-8")  # Windows would allow only its own code page
    table = read_table(save("lab.csv", "编号,叶绿素\n小麦1,41.5\n玉米2,38\n".encode(encoding)))
    assert table.to_dict("list") == {"编号": ["小麦1", "玉米2"], "叶绿素": [41.5, 38]}


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ('id,x\na,"1,234.5"\nb,"2,000"\n', [1234.5, 2000]),
        ("id;x\na;1.234,5\nb;2.000\n", [1234.5, 2000]),
        ("id;x\na;1\u00a0234,5\nb;−2\n", [1234.5, -2]),
        ("id;x\na;1,234\nb;0,5\n", [1.234, 0.5]),
        ("id;x\na;1.234\nb;2.500\n", [1.234, 2.5]),
        ("id;x\na;1,5\nb;２.５\n", [1.5, 2.5]),
        ("Exported,2025-05-14\nBy,Ana\n\nid,x\na,1\nb,2\n", [1, 2]),
        ("id x\na 1\nb  2\n", [1, 2]),
    ],
)
def test_numbers_in_other_spellings(save, text, numbers):
    assert read_table(save("lab.csv", text))["x"].tolist() == numbers


def test_labels_keep_their_spelling(save):
    table = read_table(save("lab.csv", "plot,code,treatment,block\n1.1,01,None,1\n1.10,02,-,2\n"))
    assert table.to_dict("list") == {
        "plot": ["1.1", "1.10"],
        "code": ["01", "02"],
        "treatment": ["None", "-"],
        "block": [1, 2],
    }


@pytest.mark.parametrize("stray", ["2019", "T660", "2019,2020,2021", "A663,A646,A470"])
@pytest.mark.parametrize("first", [True, False])
def test_lab_columns_are_not_bands(make, save, stray, first):
    parts = [
        (stray, ",".join("3" for _ in stray.split(","))),
        tuple(",".join(map("{:g}".format, row)) for row in (make.nm, make.leaf())),
    ]
    names, values = (",".join(row) for row in zip(*parts[:: 1 if first else -1], strict=True))
    spectra = ll.read(save("t.csv", f"id,{names}\na,{values}\n"))
    assert (list(spectra.wavelengths), list(spectra.samples)) == (list(make.nm), stray.split(","))


def test_sensor_bands_by_name_or_by_centre(save):
    named = save("named.csv", "id,B8A,b04,B3\na,4000,500,900\n")
    spectra = ll.read(named, sensor="Sentinel-2A")
    assert (spectra.bands.names, spectra.values.tolist()) == (("B3", "B4", "B8A"), [[0.09, 0.05, 0.4]])
    assert (
        ll.read(save("nm.csv", "560,665,865\n.1,.1,.4\n"), sensor="sentinel2a").bands.names
        == spectra.bands.names
    )
    with refused_as("sensor-needed", option="sensor"):
        ll.read(named)


def test_equal_ids_are_replicates_unless_their_days_differ(save):
    text = "id,date,550,800\na,1 May 2025,.1,.4\na,1 May 2025,.1,.4\na,9 May 2025,.1,.4\nb,9 May 2025,.1,.4\n"
    assert ll.read(save("t.csv", text)).scans["sample"].tolist() == [
        "a|2025-05-01",
        "a|2025-05-01",
        "a|2025-05-09",
        "b",
    ]
    assert ll.read(save("u.csv", "species,550,800\noak,.1,.4\noak,.1,.4\n")).scans["sample"].is_unique


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        (CLEAN.replace("0.06", "oops"), "not-a-number", ["row 3", "'670'", "'oops'"]),
        (CLEAN[:-10], "short-row", ["row 4"]),
        (CLEAN.replace("41.5", "41,5"), "ragged-row", ["row 2"]),
        (CLEAN.replace("Genève", '"Genève'), "quote-unclosed", []),
        (HEADER, "no-rows", []),
        ("id,cab,T660,T720,T840\na,1,.1,.2,.3\n", "no-bands", []),
        ("id,X1,X2,X3\na,.1,.2,.3\n", "no-bands", []),
        ("id,550,550,800\na,.1,.2,.3\n", "band-repeated", ["550 nm"]),
    ],
)
def test_what_cannot_be_read_names_the_place(save, text, code, place):
    with refused_as(code, naming=["table.csv", *place]):
        ll.clean(ll.read(save("table.csv", text)))


def test_real_tables_as_their_authors_saved_them(data, real):
    tables = data / "tables"
    barrow = ll.read(tables / "barrow2013_spectra_percent.csv", tables / "barrow_pigments.csv")
    np.testing.assert_allclose(barrow.values, real("leaf/arctic_barrow2013").values, atol=6e-5)
    lab = pd.read_csv(tables / "barrow_pigments.csv", index_col=0)
    np.testing.assert_equal(
        lab_values(barrow, "chl_ab_area_l"), lab["Chl_ab_area_L"][barrow.samples.index].to_numpy()
    )
    wheat = pd.read_csv(tables / "wheat_wpp_375-1200.csv", index_col=0)
    np.testing.assert_allclose(ll.read(tables / "wheat_wpp_375-1200.csv").values, wheat.T)
    greenhouse = ll.read(tables / "greenhouse_replicate_scans.csv")
    assert (
        len(greenhouse),
        greenhouse.scans["sample"].nunique(),
        len(greenhouse.scans["splices"][0].split()),
    ) == (216, 100, 2)
    angers = ll.read(data / "leaf/angers.csv.gz", tables / "angers_traits_minus999.csv")
    np.testing.assert_equal(lab_values(angers, "C_ab"), lab_values(angers, "cab_ug_cm2"))
    with refused_as("bad-lab-value", naming=["angers_traits_minus999.csv, row 2", "'-999'", "'C_anth'"]):
        lab_values(angers, "C_anth")


def test_a_date_merged_over_rows_belongs_to_each(tmp_path):
    frame = pd.DataFrame({"date": "2025-05-14", "plot": [1, 2], "cab": [41.5, 38]})
    frame.set_index(["date", "plot"]).to_excel(tmp_path / "lab.xlsx", merge_cells=True)
    assert read_table(tmp_path / "lab.xlsx").to_dict() == frame.to_dict()


def test_a_first_column_of_any_name_is_the_id_unless_it_holds_measurements(save):
    assert list(ll.read(save("a.csv", "Probe,550,800\n007,.1,.4\n12,.1,.4\n")).samples.index) == ["007", "12"]
    assert list(ll.read(save("b.csv", "cab,550,800\n41.5,.1,.4\n38,.1,.4\n")).samples.index) == ["1", "2"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Größe"),
        ("cp1250", "Łódź żyto"),
        ("cp1251", "Образец хлорофилл"),
        ("cp932", "小麦サンプル"),
    ],
)
def test_another_code_page_is_the_computers_own_or_is_named(save, monkeypatch, encoding, name):
    path = save("scans.csv", f"id,550,800\n{name},0.1,0.5\nb,0.1,0.4\n".encode(encoding))
    assert ll.read(path, encoding=encoding).samples.index[0] == name
    monkeypatch.setattr("locale.getencoding", lambda: encoding)
    assert ll.read(path).samples.index[0] == name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("text.xls", "id\t550\t800\na\t0.1\t0.5\nb\t0.2\t0.4\n"),
        ("pasted.csv", "id,550,800\na,0.1,0.5\nid,550,800\nb,0.2,0.4\n"),
        ("comments.csv", "# wheat, Bern, 2025\n# by JK\nid,550,800\na,0.1,0.5\nb,0.2,0.4\n"),
        ("footer.csv", "id,550,800\na,0.1,0.5\nb,0.2,0.4\nMean,0.15,0.45\nStd. dev.,0.07,0.07\n"),
        ("percent.csv", "id,550,800\na,10%,50%\nb,20 %,40 %\n"),
    ],
)
def test_exports_with_extras(save, name, text):
    spectra = ll.read(save(name, text))
    assert list(spectra.samples.index) == ["a", "b"]
    assert spectra.values.tolist() == [[0.1, 0.5], [0.2, 0.4]]


def test_a_long_table_gives_a_row_per_scan(save):
    text = "id;lai;Wavelength;Reflectance\na;2;550;0,1\nb;3;550;0,2\na;2;800;0,5\nb;3;800;0,4\na;2;550;0,3\n"
    spectra = ll.read(save("long.csv", text))
    assert spectra.samples["lai"].to_dict() == {"a": 2, "b": 3}
    assert list(spectra.samples.index) == ["a", "b", "a"]
    np.testing.assert_equal(spectra.values, [[0.1, 0.5], [0.2, 0.4], [0.3, np.nan]])


@pytest.mark.parametrize("separator", [";", "\t", "|"])
@pytest.mark.parametrize("titles", range(4))
def test_decimal_commas_and_the_commas_of_titles_do_not_separate_cells(save, separator, titles):
    text = "Lab, Bern\n" * titles + "id;cab;note\nA;41,5;\nB;38,25\nC;40,0;torn\n"
    table = read_table(save("lab.csv", text.replace(";", separator)))
    assert table["id"].tolist() == ["A", "B", "C"] and table["cab"].tolist() == [41.5, 38.25, 40]


def test_a_semicolon_in_every_row_of_a_table_with_commas_is_text(save):
    table = read_table(save("lab.csv", "id,tags,cab\nA,1;2,41.5\nB,2;3,38\nC,x;y,40\n"))
    assert table["tags"].tolist() == ["1;2", "2;3", "x;y"] and table["cab"].tolist() == [41.5, 38, 40]
