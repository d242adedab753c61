"""Avantes, CID, JCAMP-DX, MATLAB and ENVI files, written from the formats' layouts with simulated leaves."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from support.messages import refused_as
from support.scan_files import NM, leaf

import leaflight as ll

LEAVES = np.array([leaf(height=height) for height in (0.4, 0.45, 0.5)])
DARK, WHITE = np.full(len(NM), 300.0), 5000 + 30 * NM
SAMPLE = DARK + leaf() * (WHITE - DARK)


def avantes(mark=".", **columns):
    titles = ";".join(f"{title:9}" for title in columns)
    head = (
        "\r\nIntegration time [ms]: 20.000\r\nData measured with spectrometer [name]: 0000000U1\r\n"
        f"Wave   ;{titles}\r\n[nm]   ;{'[counts] ;' * 3}\r\n\r\n"
    )
    table = pd.DataFrame(columns, NM).dropna(axis=1)
    return head + table.to_csv(sep=";", decimal=mark, header=False, lineterminator="\r\n")


@pytest.mark.parametrize("mark", ".,")
def test_avantes_reflectance_is_the_one_scan(save, mark):
    text = avantes(mark, Sample=SAMPLE, Dark=DARK, Reference=WHITE, Reflectance=100 * leaf())
    spectra = ll.read(save("leaf.TXT", text))
    np.testing.assert_allclose(spectra.values, [leaf()])
    assert spectra.samples["instrument"].to_dict() == {"leaf.TXT": "Avantes 0000000U1"}


def test_other_avantes_modes_are_asked_about_or_refused(save):
    old = save("old.ttt", avantes(Dark=DARK, Ref=WHITE, Sample=SAMPLE, Transmittance=100 * leaf()))
    scope = save("scope.txt", avantes(Sample=SAMPLE, Dark=DARK, Reference=WHITE, Scope=np.nan))
    for path, refusal in (
        (old, refused_as("not-reflectance", holds="transmittance")),
        (scope, refused_as("quantity-unclear")),
    ):
        with refusal:
            ll.read(path)
        np.testing.assert_allclose(ll.read(path, quantity="reflectance").values, [leaf()])
    bare = save("bare.txt", avantes(Sample=SAMPLE, Dark=DARK, Reference=0 * WHITE))
    with refused_as("not-reflectance", holds="counts"):
        ll.read(bare, quantity="reflectance")


def test_avantes_divisions_by_zero_are_blank_and_a_series_is_named(save):
    text = avantes(Sample=SAMPLE, Dark=DARK, Reference=WHITE, Reflectance=np.r_[-7, 100 * leaf()[1:]])
    spectra = ll.read(save("leaf.txt", text.replace("-7.0", "-1.#IND")))
    np.testing.assert_allclose(spectra.values[0, -20:], leaf()[-20:])
    with refused_as("series-of-scans"):
        ll.read(save("series.txt", avantes(Dark=DARK, Reference=WHITE, Samples=SAMPLE)))


def cid(*rows):
    nm = np.linspace(144.62, 1332.65, 2048)
    head = "Date,Mode,IntegrationTime(ms),Smoothing,ScansToAverage,Tag,Version,CalibrationID,Coordinates,"
    lines = [f"{head}Wavelengths(nm),{','.join(map(str, nm))},"]
    for minute, (mode, tag, height) in enumerate(rows):
        values = np.where((nm > 360) & (nm < 1120), 100 * leaf(nm, height), 3738.9)
        settings = f"3/11/2022 5:1{minute}:21 PM,{mode},0.7{minute} ,0,20,{tag},0.9.38.0,61a6-ab58,,"
        lines.append(f"{settings},{','.join(map(str, values))},")
    return "\r\n".join(lines)


def test_cid_reflectance_rows_with_their_tags_and_times(save):
    modes = [
        "Reflectance",
        "Transmittance",
        "Absorbance",
        "Abs Reflectance",
        "Abs Transmittance",
        "Reflectance",
    ]
    text = cid(*zip(modes, "aabbba", [0.4, 0.1, 0.1, 0.5, 0.1, 0.42], strict=True))
    spectra = ll.read(save("Measurements.csv", text))
    assert spectra.scans["sample"].tolist() == ["a", "b", "a"]
    assert 380 <= spectra.wavelengths[0] < 381 and 1099 < spectra.wavelengths[-1] <= 1100
    np.testing.assert_allclose(spectra.values[1], leaf(spectra.wavelengths, 0.5), atol=1e-6)
    assert spectra.samples["time"].iloc[0] == pd.Timestamp("2022-03-11 17:10:21")
    assert set(spectra.samples["date"]) == {"2022-03-11"}
    with refused_as("not-reflectance", naming="transmittance"):
        ll.read(save("Measurements.csv", cid(("Transmittance", "a", 0.4))))


def test_a_cid_export_with_a_column_per_scan(save):
    rows = [
        line.split(",") for line in cid(("Reflectance", "a", 0.4), ("Transmittance", "a", 0.1)).split("\r\n")
    ]
    spectra = ll.read(save("columns.csv", "\n".join(map(",".join, zip(*rows, strict=True)))))
    assert len(spectra) == 1
    assert np.interp(900, spectra.wavelengths, spectra.values[0]) == pytest.approx(0.4)


def jcamp_points(title, values, unit="", mark="."):
    rows = "".join(f"{nm}|{value}\n" for nm, value in zip(NM, values, strict=True))
    table = rows.replace(".", mark).replace("|", ", ")
    return f"##TITLE= {title}\n##XUNITS= NANOMETERS\n##YUNITS= {unit}\n##XYPOINTS= (XY..XY)\n{table}##END=\n"


@pytest.mark.parametrize("mark", ".,")
def test_jcamp_sample_dark_and_reference_are_one_scan(save, mark):
    def linked(unit):
        parts = {"PROCESSED SPECTRUM": SAMPLE, "DARK SPECTRUM": DARK, "REFERENCE SPECTRUM": WHITE}
        blocks = "".join(jcamp_points(title, values, unit, mark) for title, values in parts.items())
        return save("leaf.jdx", f"##TITLE= leaf\n##DATA TYPE= LINK\n##BLOCKS= 3\n{blocks}##END=\n")

    np.testing.assert_allclose(ll.read(linked("")).values, [leaf()])
    with refused_as("not-reflectance", holds="transmittance"):
        ll.read(linked("Transmission (%)"))


@pytest.mark.parametrize(
    "table",
    [
        "1 10 20 30 30 30\n6 25 20 15 -5",
        "1+10+20+30+30+30+25+20+15-5",
        "1A0B0C0U\n6B5B0A5e",
        "1A0J0T%T\n5C0nUk0\n9e",
    ],
    ids=["plain", "packed", "squeezed", "differences"],
)
def test_jcamp_ordinates_in_each_compression(save, table):
    head = "##TITLE=a\n##XUNITS=1/CM\n##YUNITS=REFLECTANCE\n##FIRSTX=10000\n##LASTX=6000\n##YFACTOR=0.01\n"
    text = f"{head}##NPOINTS=9 $$ a remark\n##XYDATA=(X++(Y..Y))\n{table}\n##END=\n"
    spectra = ll.read(save("a.dx", text))
    np.testing.assert_allclose(100 * spectra.values[0], [10, 20, 30, 30, 30, 25, 20, 15, -5])
    np.testing.assert_allclose(spectra.wavelengths, 1e7 / np.linspace(10000, 6000, 9), atol=1e-3)
    with refused_as("file-damaged"):
        ll.read(save("b.dx", text[:-12]))


@pytest.mark.parametrize(
    ("label", "separator", "mark"),
    [("PEAK TABLE= X+(Y..Y)", ",", "."), ("XYDATA=(X++(Y..Y))", " ", "."), ("XYDATA=(X++(Y..Y))", " ", ",")],
)
def test_jcamp_pairs_keep_their_uneven_wavelengths(save, label, separator, mark):
    nm = np.geomspace(400, 1000, 60).round(2)
    table = pd.Series(leaf(nm), nm).to_csv(header=False, sep=separator, decimal=mark)
    text = (
        f"$$ a remark\n##TITLE=a\n##YUNITS=REFLECTANCE\n##FIRSTX=400\n##LASTX=1000\n##{label}\n{table}##END="
    )
    spectra = ll.read(save("a.jdx", text))
    np.testing.assert_allclose(spectra.wavelengths, nm)
    np.testing.assert_allclose(spectra.values, [leaf(nm)])
    with refused_as("not-reflectance", holds="Kubelka–Munk values"):
        ll.read(save("b.jdx", text.replace("REFLECTANCE", "KUBELKA-MUNK")))


@pytest.mark.parametrize(
    "variables",
    [
        {"refl": LEAVES, "wl": NM},
        {"X": LEAVES.T, "x_axis": NM[:, None] / 1000},
        {"T": LEAVES - 0.04, "R": LEAVES, "lambda": NM.astype("int16"), "fwhm": np.full(len(NM), 5.0)},
        {"data": {"spectra": 100 * LEAVES, "wavelength": NM}},
        {"leaf": np.array([(NM, row) for row in LEAVES], dtype=[("wl", object), ("values", object)])},
        {"table": np.c_[NM, LEAVES.T]},
        {"table": np.r_[[NM], LEAVES]},
    ],
)
def test_matlab_layouts(tmp_path, variables):
    savemat(tmp_path / "leaves.mat", variables)
    spectra = ll.read(tmp_path)
    np.testing.assert_allclose(spectra.values, LEAVES)
    np.testing.assert_allclose(spectra.wavelengths, NM)


def test_matlab_vectors_become_columns_and_unclear_files_are_asked_about(tmp_path, save):
    path, names = tmp_path / "leaves.mat", np.array(["a", "b", "c"], dtype=object)
    savemat(path, {"may": LEAVES, "june": LEAVES / 2, "wl": NM, "id": names, "cab": [30.5, 40, 50]})
    with refused_as("sheet-unclear", option="sheet", choices=("may", "june")):
        ll.read(path)
    spectra = ll.read(path, sheet="june")
    assert spectra.samples["cab"].to_dict() == {"a": 30.5, "b": 40, "c": 50}
    np.testing.assert_allclose(spectra.values, LEAVES / 2)
    savemat(path, {"X": LEAVES})
    np.testing.assert_allclose(ll.read(path, wavelengths=NM).values, LEAVES)
    savemat(tmp_path / "t.mat", {"trans": LEAVES, "wl": NM})
    for bad, refusal in (
        (path, refused_as("wavelengths-needed")),
        (tmp_path / "t.mat", refused_as("not-reflectance", holds="transmittance")),
        (
            save("new.mat", b"MATLAB 7.3 MAT-file" + bytes(200)),
            refused_as("format-unsupported", naming=["7.3", "'-v7'"]),
        ),
        (save("cut.mat", path.read_bytes()[:300]), refused_as("file-damaged")),
    ):
        with refusal:
            ll.read(bad)


def library(save, nm, entries):
    save("lib.sli", leaf(nm).tobytes())
    return save("lib.sli.hdr", f"ENVI\nsamples = {len(nm)}\nlines = 1\ndata type = 5\n{entries}")


def test_envi_bad_bands_are_blank_and_lines_may_be_long(save):
    nm = np.arange(350.0, 2501)
    good = (nm < 690) | (nm > 710)
    lists = {"wavelength": nm, "fwhm": np.full(len(nm), 3), "bbl": good * 1}
    entries = "".join(f"{key} = {{{', '.join(map(str, values))}}}\n" for key, values in lists.items())
    spectra = ll.read(library(save, nm, entries))
    np.testing.assert_equal(spectra.values[0], np.where(good, leaf(nm), np.nan))
    assert "690–710 nm" in spectra.notes[0] and set(spectra.bands.widths) == {3}


@pytest.mark.parametrize(
    "listed", ["400:1000", f"c({', '.join(map(str, range(400, 1001)))})"], ids=["run", "c"]
)
def test_envi_libraries_from_r(save, listed):
    nm = np.arange(400.0, 1001)
    np.testing.assert_equal(ll.read(library(save, nm, f"wavelength = {{\n {listed}}}\n")).wavelengths, nm)
