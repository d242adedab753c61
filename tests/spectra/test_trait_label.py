from dataclasses import replace

import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.spectra.trait_label import from_heading, label_of, one_each


@pytest.mark.parametrize(
    ("heading", "name", "unit"),
    [
        ("Chl (µg/cm²)", "Chl", "µg/cm²"),
        ("Chl a+b (ug cm-2)", "Chl a+b", "µg cm⁻²"),
        ("Chl (a+b) [mg g^-1 FW]", "Chl (a+b)", "mg g⁻¹ FW"),
        ("N [%]", "N", "%"),
        ("N%", "N", "%"),
        ("N (% DM)", "N", "% DM"),
        ("叶绿素（mg/g）", "叶绿素", "mg/g"),
        ("产量（公斤/亩）", "产量", "公斤/亩"),
        ("Yield, t/ha", "Yield", "t/ha"),
        ("Vcmax (umol CO2 m-2 s-1)", "Vcmax", "µmol CO2 m⁻² s⁻¹"),
        ("chl_ug_cm2", "chlorophyll", "µg/cm²"),
        ("n_g_m2", "N", "g/m²"),
        ("vine_n_pct", "vine n", "%"),
    ],
)
def test_a_heading_gives_its_unit(heading, name, unit):
    assert from_heading(heading) == (name, unit)


@pytest.mark.parametrize(
    "heading",
    ["Chl (lab)", "Chl (a+b)", "Chl (L)", "N (column 5)", "LAI (2024)", "Chl a/b", "C/N", "N (dry)", "n"],
)
def test_a_remark_is_not_taken_for_a_unit(heading):
    assert from_heading(heading, [2.0, 3.0]) == (heading, "")


def test_a_known_symbol_has_its_unit_only_if_the_values_fit():
    assert from_heading("cab", [30, 45, 60]) == ("leaf chlorophyll", "µg/cm²")
    assert from_heading("cab", [1.2, 2.0, 3.1]).unit == ""
    assert from_heading("cab", [300, 450, 600]).unit == ""
    assert from_heading("cab", [30, 45, 60], "SPAD").unit == "SPAD"
    assert from_heading("cm", [30, 45, 60]) == ("cm", "")


def test_a_row_of_units_counts(tmp_path):
    scans = pd.DataFrame({"id": ["a", "b", "c", "d"], "550": 0.1, "800": [0.4, 0.41, 0.42, 0.43]})
    (tmp_path / "one.csv").write_text("id,Chl,N\n,mg/g,%\na,1.5,2.1\nb,1.7,2.6\n")
    (tmp_path / "two.csv").write_text("id,Chl,N\n,mg/g,-\nc,1.4,2.2\nd,1.9,2.7\n")
    spectra = ll.read(scans, [tmp_path / "one.csv", tmp_path / "two.csv"])
    assert (label_of(spectra, "chl"), label_of(spectra, "N")) == (("Chl", "mg/g"), ("N", "%"))
    assert label_of(spectra, "chl", "Chlorophyll (g/kg)") == ("Chlorophyll", "g/kg")
    assert label_of(spectra, "chl", unit="none") == ("Chl", "")


def test_several_targets_need_a_label_each():
    assert one_each("mg/g,", ["a", "b"], "unit") == ["mg/g", ""]
    assert one_each("N, total", ["a"], "label") == ["N, total"]
    with refused_as("bad-option", option="unit"):
        one_each("mg/g", ["a", "b"], "unit")


def test_the_label_is_kept_in_the_model_and_through_an_update(tmp_path):
    leaves = ll.simulate({"cab": range(10, 70, 3)}, level="leaf", bands="400:900:50")
    ll.fit(leaves, "cab", method="plsr", level="leaf", label="叶绿素", unit="SPAD").save(tmp_path / "m")
    model = ll.load(tmp_path / "m")
    assert model.label == ("叶绿素", "SPAD")
    assert "叶绿素" in model.verdict.headline and " SPAD " in model.verdict.detail
    assert replace(model, target="N [%]", name="", unit="").label == ("N", "%")

    new = ll.simulate({"cab": range(15, 65, 6)}, level="leaf", bands="400:900:50")
    new = new.replace(samples=new.samples.assign(same=new.samples["cab"], tenth=new.samples["cab"] / 10))
    assert ll.update(replace(model, target="Same"), new, "same").label == ("叶绿素", "SPAD")
    assert ll.update(replace(model, target="tenth"), new).label == ("叶绿素", "")
    assert ll.update(model, new, "same").label == ("same", "")


def test_a_column_is_found_without_its_unit_unless_that_is_ambiguous():
    headings = ["Chlorophyll (µg/cm²)", "N (%)", "N (kg/ha)", "LAI", "LAI (m2/m2)", "Water (sd)"]
    spectra = ll.Spectra([[0.1, 0.4]], [550, 800], pd.DataFrame([range(6)], columns=headings))
    assert spectra.column("chlorophyll").name == "Chlorophyll (µg/cm²)"
    assert spectra.column("lai").name == "LAI"
    with refused_as("column-unclear"):
        spectra.column("N")
    with refused_as("unknown-name", name="Water"):
        spectra.column("Water")
