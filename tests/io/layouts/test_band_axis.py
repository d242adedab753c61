"""Tables whose bands are written in other ways, or not at all."""

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as
from support.scan_files import leaf

import leaflight as ll

NM = np.arange(400.0, 1301, 10)
LEAVES = np.array([leaf(NM, height) for height in (0.4, 0.45, 0.5)]).round(4)
TABLE = pd.DataFrame(LEAVES, pd.Index(["L1", "L2", "L3"], name="id"), NM)


def check(spectra, ids=("L1", "L2", "L3")):
    np.testing.assert_allclose(spectra.wavelengths, NM, atol=0.01)
    np.testing.assert_allclose(spectra.values, LEAVES)
    assert tuple(spectra.samples.index) == tuple(ids)


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(
    ("form", "thousands", "mark"),
    [
        ("{:,.0f}", ",", "."),
        ("{:,.0f}", ".", ","),
        ("{:,.0f}", " ", ","),
        ("{:,.0f} nm", "\u202f", "."),
        ("{:,.1f}", ",", "."),
        ("{:,.1f}", ".", ","),
        ("{:,.1f}", "'", "."),
    ],
)
def test_separators_between_thousands(save, form, thousands, mark, across):
    table = TABLE.rename(columns=lambda nm: form.format(nm).translate({44: thousands, 46: mark}))
    table = table.T.rename_axis("nm") if across else table
    check(ll.read(save("t.csv", table.to_csv(sep=";", decimal=mark))))


def test_wavenumbers_are_converted_where_stated_and_otherwise_asked_about(save):
    table = TABLE.rename(columns=lambda nm: round(1e7 / nm, 2))
    path = save("t.csv", table.to_csv())
    with refused_as("axis-unit-unclear", naming="400–1300 nm") as caught:
        ll.read(path)
    check(ll.read(path, **{caught.value.option: caught.value.choices[0]}))
    check(ll.read(save("u.csv", table.T.to_csv(index_label="Wavenumber"))))
    check(ll.read(table.rename(columns="{} cm-1".format)))


@pytest.mark.parametrize("large", [False, True])
def test_a_line_break_in_a_name_makes_no_scan_of_the_header(save, monkeypatch, large):
    monkeypatch.setattr("leaflight.io.tables.delimited._LARGE", 2000 if large else 10**6)
    spectra = ll.read(save("t.csv", TABLE.to_csv(index_label="Sample\nID")))
    check(spectra)
    assert spectra.notes == []


def test_a_detector_that_starts_below_150_nm(save):
    table = TABLE.reindex(columns=np.arange(140.0, 1301, 10), fill_value=0)
    table.insert(0, "Wavelengths(nm)", "")
    spectra = ll.read(save("t.csv", table.to_csv()))
    check(spectra.take_bands(spectra.wavelengths >= 400))


def test_a_long_table_with_row_numbers_and_band_numbers(save):
    long = TABLE.stack().rename("refl").rename_axis(["ID", "nm"]).reset_index()
    check(ll.read(save("r.csv", long.to_csv())))
    check(ll.read(long.assign(band=pd.factorize(long["nm"])[0], trans=0.5 - long["refl"])))


def test_ragged_rows_above_the_bands_are_left_out_but_not_among_them(save, heard):
    head = "File Name,L1,L2,L3\nPlace,Bern, north,Sion, west,Chur, east\nScans,10,10,10\n"
    body = TABLE.T.to_csv(header=False)
    spectra = ll.read(save("t.csv", head + body))
    check(spectra)
    assert list(spectra.samples) == ["Scans"] and "'Place'" in heard("table-tidied", spectra.notes)[0].text
    with refused_as("ragged-row", naming="row 5"):
        ll.read(save("t.csv", head + body.replace("410.0,", "410.0,0,")))


def test_wavelengths_and_widths_in_rows_below_band_numbers():
    table = pd.DataFrame([NM, np.full(len(NM), 12), *LEAVES], ["wavelength", "FWHM", *TABLE.index])
    spectra = ll.read(table.rename(columns="Band {}".format))
    check(spectra)
    assert set(spectra.bands.widths) == {12}


@pytest.mark.parametrize("scale", [1, 100, 10_000])
@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("turned", [False, True])
def test_a_bare_matrix_with_a_file_of_wavelengths(save, turned, separator, scale):
    values = pd.DataFrame((scale * (LEAVES.T if turned else LEAVES)).round(4))
    path = save("matrix.txt", values.to_csv(sep=separator, index=False, header=False))
    check(ll.read(path, wavelengths=save("waves.txt", "\n".join(map(str, NM)))), "123")
    with refused_as("wavelengths-needed", option="wavelengths"):
        ll.read(path)
    with refused_as("wavelengths-miscounted", naming="90"):
        ll.read(path, wavelengths=NM[1:])


def test_listed_wavelengths_fit_numbered_columns_or_rows_with_names(save, heard):
    numbered = TABLE.set_axis([f"V{k + 1}" for k in range(len(NM))], axis=1).assign(cab=[30.5, 40, 50])
    spectra = ll.read(numbered, wavelengths=NM)
    check(spectra)
    assert spectra.samples["cab"].tolist() == [30.5, 40, 50]
    check(ll.read(save("named.csv", TABLE.to_csv(header=False)), wavelengths=NM))
    check(ll.read(save("columns.csv", TABLE.T.to_csv(index=False)), wavelengths=NM / 1000))
    [remark] = heard("table-tidied", ll.read(TABLE, wavelengths=NM + 1).notes)
    assert "wavelengths" in remark.text


def test_columns_without_a_header_keep_their_first_band(save):
    text = (10_000 * TABLE.T).round().to_csv(header=False)
    check(ll.read(save("t.csv", text)), [f"column {k}" for k in (2, 3, 4)])


def test_a_lone_initial_is_a_lab_value(save):
    spectra = ll.read(save("t.csv", "plot,B,green,red,nir\nP1,21,0.11,0.05,0.4\n"), sensor="altum")
    assert (spectra.bands.names, list(spectra.samples)) == (("green", "red", "nir"), ["plot", "B"])


@pytest.mark.parametrize(
    "names", ["GR,RD,RE,NI", "G,R,RE,NIR", "Green_mean,Red_mean,RedEdge_mean,NIR_mean", "Grün,Rot,RE,NIR"]
)
def test_short_names_of_a_cameras_bands(save, names):
    path = save("t.csv", f"plot,N,{names}\nP1,3.1,0.11,0.05,0.2,0.4\n")
    spectra = ll.read(path, sensor="mavic3m")
    assert spectra.bands.names == ("green", "red", "rededge", "nir")
    assert (spectra.values.tolist(), list(spectra.samples)) == ([[0.11, 0.05, 0.2, 0.4]], ["plot", "N"])
    with refused_as("sensor-needed", option="sensor"):
        ll.read(path)


@pytest.mark.parametrize("turned", [False, True])
def test_bare_soil_in_the_first_row_does_not_pass_for_wavelengths(save, turned):
    soils = np.outer([1, 1.1, 1.2], np.linspace(0.16, 0.4, len(NM))).round(5)
    path = save("soil.csv", pd.DataFrame(soils.T if turned else soils).to_csv(index=False, header=False))
    np.testing.assert_allclose(ll.read(path, wavelengths=NM).values, soils)


@pytest.mark.parametrize(
    ("head", "ids"),
    [
        (",201,202,203\n", ["201", "202", "203"]),
        ("plot,P1,P1,P2\nleaf,1,2,1\nWavelength,,,\n", ["P1", "P1", "P2"]),
        ("nm,a,a,a\n,1,2,3\n", "aaa"),
    ],
)
def test_a_column_per_scan_below_other_headings(save, head, ids):
    check(ll.read(save("t.csv", head + TABLE.T.to_csv(header=False))), ids)


def test_ordinary_columns_do_not_change_the_layout(save):
    twice = pd.concat([TABLE, TABLE]).reset_index()
    twice.insert(1, "wave", [1, 1, 1, 2, 2, 2])
    twice.insert(2, "value", 5)
    np.testing.assert_allclose(ll.read(twice).values, [*LEAVES, *LEAVES])
    unnamed = TABLE.reset_index().assign(x=1, y="").set_index(["y", "id", "x"])
    check(ll.read(save("t.csv", unnamed.to_csv(index_label=["", "id", ""]))))
    assert ll.read(pd.DataFrame({"Sample": np.arange(400, 700), "cab": 40.5, "n": 2.5})).values.shape == (
        300,
        0,
    )


def test_a_sorted_first_band_is_no_column_of_wavelengths():
    table = pd.DataFrame({550: np.linspace(1500, 700, 20), 670: 400, 800: 4500})
    np.testing.assert_allclose(ll.read(table).values, table / 10_000)
