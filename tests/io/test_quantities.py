"""Transmittance, absorbance and counts never pass as reflectance."""

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as
from support.scan_files import NM, leaf

import leaflight as ll

LEAVES = np.array([leaf(height=height) for height in (0.4, 0.45, 0.5)])
THROUGH = LEAVES - 0.04
LAMP = 5000 + 35_000 * np.exp(-(((NM - 700) / 200) ** 2))


def frame(values, ids=None, **columns):
    ids = ids or [f"L{number + 1}" for number in range(len(values))]
    return pd.concat([pd.DataFrame({"id": ids, **columns}), pd.DataFrame(values, columns=NM)], axis=1)


def csv(table):
    return table.to_csv(index=False)


@pytest.mark.parametrize("quantity", [None, "reflectance"])
@pytest.mark.parametrize(
    ("column", "kept", "other"),
    [
        ("Mode", "Reflectance", "Transmittance"),
        ("Mode", "Abs Reflectance", "Absorbance"),
        ("what", "refl", "trans"),
        ("Messung", "Reflexion", "Transmission"),
        ("Misura", "Riflettanza", "Trasmittanza"),
        ("Modo", "Refletância", "Absorbância"),
        ("Meting", "reflectie", "transmissie"),
        ("light", "reflected", "transmitted"),
        ("模式", "反射", "透射"),
        ("quantity", "reflectance (%)", "raw counts"),
    ],
)
def test_rows_of_another_mode_are_set_aside(save, column, kept, other, quantity, heard):
    table = frame(np.r_[THROUGH, LEAVES], ["a", "b", "c"] * 2, **{column: [other] * 3 + [kept] * 3})
    spectra = ll.read(save("t.csv", csv(table.rename(columns={"id": "Tag"}))), quantity=quantity)
    np.testing.assert_allclose(spectra.values, LEAVES)
    assert list(spectra.samples.index) == ["a", "b", "c"]
    assert "row 2, row 3, row 4" in heard("table-tidied", spectra.notes)[0].text


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("pair", [("{}_R", "{}_T"), ("{} refl", "{} trans"), ("{}", "{} transmittance")])
def test_the_names_of_scans_state_their_quantity(save, pair, across):
    table = frame(np.r_[LEAVES, THROUGH], [form.format(name) for form in pair for name in ("x1", "x2", "x3")])
    text = table.set_index("id").T.to_csv(index_label="nm") if across else csv(table)
    np.testing.assert_allclose(ll.read(save("t.csv", text)).values, LEAVES)


@pytest.mark.parametrize(
    "columns",
    [
        {"type": ["trans", "wt", "trans"]},
        {"treatment": ["R", "T", "R"]},
        {"chl_method": "absorbance"},
        {"notes": ["", "transmittance also taken", ""]},
        {"absorbance_663": [0.1, 0.2, 0.3]},
        {"plant": ["radish", "abs1", "raw"]},
    ],
)
def test_words_that_only_resemble_a_mode_change_nothing(columns):
    np.testing.assert_allclose(ll.read(frame(LEAVES, **columns)).values, LEAVES)


def stating(word, values):
    """The ways in which a file can say what it holds."""
    table = frame(values)
    header, body = csv(table).split("\n", 1)
    long = table.melt("id", var_name="wavelength", value_name=word)
    return {
        "corner.csv": csv(table.rename(columns={"id": f"{word} (a.u.)"})),
        "title.csv": f"Leaf {word}, May 2025\n\n{csv(table)}",
        "setting.csv": f"Meter 3\nMode: {word}\n{csv(table)}",
        "units.csv": f"{header}\n{f',{word}' * len(NM)}\n{body}",
        "prefix.csv": csv(table.rename(columns={nm: f"{word}_{nm:g}" for nm in NM})),
        "letter.csv": csv(table.rename(columns={nm: f"{word[0].upper()}{nm:g}" for nm in NM})),
        "column.csv": csv(table.assign(property=word)),
        "long.csv": csv(long),
        f"leaf_{word}.csv": csv(table),
    }


@pytest.mark.parametrize("name", stating("transmittance", THROUGH))
def test_a_file_that_says_transmittance_is_refused(save, name):
    with refused_as("not-reflectance", option="quantity", holds="transmittance"):
        ll.read(save(name, stating("transmittance", THROUGH)[name]))


@pytest.mark.parametrize("name", stating("absorbance", LEAVES))
def test_absorbance_is_asked_about_and_converted(save, name):
    path = save(name, stating("absorbance", -np.log10(LEAVES))[name])
    with refused_as("not-reflectance", holds="absorbance", choices=("absorbance", "reflectance")):
        ll.read(path)
    np.testing.assert_allclose(ll.read(path, quantity="absorbance").values, LEAVES)


def test_unlabelled_absorbance_beyond_the_red_edge_shows_in_the_water_band():
    leaves = ll.simulate({"cab": [20, 40]}, level="leaf").to_frame().loc[:, "910":"1670"]
    with refused_as("not-reflectance", seems="absorbance", naming="1450 nm"):
        ll.read(-np.log10(leaves))
    np.testing.assert_allclose(ll.read(leaves).values, leaves)


def test_no_option_overrules_a_column_of_modes():
    with refused_as("not-reflectance", option=None, column="Mode", naming="transmittance"):
        ll.read(frame(THROUGH, Mode="Transmittance"), quantity="reflectance")


def test_of_two_sheets_or_two_runs_of_bands_that_of_reflectance_is_read(save, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        frame(THROUGH).to_excel(book, sheet_name="Transmittance", index=False)
        frame(LEAVES).to_excel(book, sheet_name="Scans", index=False)
    np.testing.assert_allclose(ll.read(tmp_path / "book.xlsx").values, LEAVES)
    with refused_as("not-reflectance", holds="transmittance"):
        ll.read(tmp_path / "book.xlsx", sheet="transmittance")
    both = pd.concat([frame(THROUGH), frame(LEAVES).drop(columns="id")], axis=1)
    groups = f",Transmittance{',' * len(NM)}Reflectance{',' * (len(NM) - 1)}\n"
    np.testing.assert_allclose(ll.read(save("both.csv", groups + csv(both))).values, LEAVES)


@pytest.mark.parametrize("units", ["", "[nm],[counts],[counts],[counts],[%]\n"])
def test_counts_beside_reflectance_are_set_aside(save, units):
    columns = np.c_[NM, 300 + LAMP * leaf(), np.full(len(NM), 300), 300 + LAMP, 100 * leaf()]
    body = pd.DataFrame(columns).to_csv(index=False, header=False)
    spectra = ll.read(save("leaf.csv", f"Wavelength,Sample,Dark,Reference,Reflectance\n{units}{body}"))
    np.testing.assert_allclose(spectra.values, [leaf()])
    counts = pd.DataFrame(columns[:, :4] / [1, 4, 4, 4], columns=["nm", "Sample", "Dark", "Reference"])
    with refused_as("not-reflectance", holds="counts"):
        ll.read(counts)


def test_unlabelled_rows_of_counts_are_set_aside_but_mixed_scales_are_read(heard):
    soil = 0.1 + 0.2 * (NM - 400) / 600
    good = [leaf(), 100 * leaf(height=0.3), 10_000 * leaf(), 10_000 * soil, leaf(), leaf()]
    counts = [LAMP * leaf(), LAMP, np.full(len(NM), 300), 20_000 * leaf()]
    for row in counts:
        spectra = ll.read(frame([*good, row]))
        np.testing.assert_allclose(spectra.values, [leaf(), leaf(height=0.3), leaf(), soil, leaf(), leaf()])
        assert "L7" in heard("scans-set-aside", spectra.notes)[-1].text
    np.testing.assert_allclose(ll.read(frame([leaf(), *counts[:2], 0.9 * counts[0]])).values, [leaf()])


@pytest.mark.parametrize("row", [NM, NM / 1000, np.arange(len(NM))], ids=["nm", "µm", "channels"])
@pytest.mark.parametrize("scale", [1, 10_000])
def test_a_row_of_wavelengths_is_no_scan(row, scale, heard):
    spectra = ll.read(frame([row, *(scale * LEAVES)]))
    np.testing.assert_allclose(spectra.values, LEAVES)
    assert "L1" in heard("table-tidied", spectra.notes)[0].text


def test_a_stated_percent_holds_for_a_dark_scan_but_not_for_a_leaf_in_fractions(make, save):
    head = "nm\tReflectance (%)\n"
    assert ll.read(save("dark.txt", make.pairs(np.full(len(NM), 0.5), head=head))).values.max() == 0.005
    np.testing.assert_allclose(ll.read(save("leaf.txt", make.pairs(leaf(), head=head))).values[0], leaf())
    assert ll.read(save("t.csv", "id,550,800\n,%,%\na,0.5,0.5\n")).values.max() == 0.005


def test_a_title_says_what_the_processed_column_beside_counts_holds(save):
    body = pd.DataFrame(np.c_[NM, 100 * leaf(), LAMP * leaf(), 0 * NM, LAMP]).to_csv(
        index=False, header=False
    )
    text = "Model,X\nTechnique,{}\n\nWavelength,Processed,Raw,Dark,Reference\n" + body
    np.testing.assert_allclose(ll.read(save("a.csv", text.format("Reflectance"))).values, [leaf()])
    for technique, held in (("Transmission", "transmittance"), ("Scope", "counts")):
        with refused_as("not-reflectance", holds=held):
            ll.read(save("a.csv", text.format(technique)))


def test_a_standard_deviation_is_no_scan():
    table = pd.DataFrame({"nm": NM, "mean": leaf(), "sd": leaf() / 10})
    np.testing.assert_allclose(ll.read(table).values, [leaf()])


@pytest.mark.parametrize("last_nm", [900, 2400])
def test_kubelka_munk_values_do_not_pass_for_percent(last_nm):
    leaves = ll.simulate({"cab": [30, 50]}, level="leaf", bands=f"400:{last_nm}:25").to_frame()
    with pytest.raises(ll.LeaflightError) as asked:
        ll.read((1 - leaves) ** 2 / (2 * leaves))
    assert asked.value.code == "not-reflectance"
