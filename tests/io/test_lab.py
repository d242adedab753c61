import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io import lab

TABLE = pd.DataFrame(
    {"id": list("abc"), "SPAD": [44, 54, None], "A647": 0.2, "A663": 0.5, "550": 0.1, "800": 0.4}
)


def test_spad_equations():
    assert lab.spad_wheat([0, 44, 72]).tolist() == pytest.approx([0, 39.6, 90])
    assert lab.spad_ratio(44, 99, 144) == pytest.approx(43.56)
    # SPAD 1 is 10 µmol/m², and a µmol/m² of chlorophyll weighs 0.0897 µg/cm².
    assert lab.spad_markwell([1, 40]).tolist() == pytest.approx([0.897, 455.0 * 0.0897], rel=1e-3)


def test_absorbances_agree_with_the_separate_equations_for_a_and_b():
    a, b = 12.21 * 0.5 - 2.81 * 0.2, 20.13 * 0.2 - 5.03 * 0.5
    assert lab.chlorophyll_per_mass(0.2, 0.5, 25, 0.1) == pytest.approx((a + b) * 0.025 / 0.1)
    assert lab.chlorophyll_per_area(0.2, 0.5, 10, 2) == pytest.approx(7.317 * 0.010 * 1000 / 2)


def test_derived_on_reading_and_recorded(heard):
    recipes = ["cab=spad_ratio(spad, 99, 144)", "area = chlorophyll_per_area(a647, a663, 10, 2)"]
    spectra = ll.read(TABLE, derive=recipes, exclude="cab>50")
    np.testing.assert_allclose(spectra.samples[["cab", "area"]], [[43.56, 36.585], [np.nan, 36.585]])
    assert "cab = spad_ratio(spad, 99, 144)" in heard("derived", spectra.notes)[0].text


@pytest.mark.parametrize(
    ("recipe", "refusal"),
    [
        ("cab=markwell(spad)", refused_as("unknown-name", nearest="spad_markwell")),
        ("cab=spad_ratio(spad)", refused_as("arguments-miscounted", naming="spad_ratio(spad, a, b)")),
        ("cab=spad_ratio(spad, 99, 50)", refused_as("out-of-range", value=54, naming="50")),
        ("cab=chlorophyll_per_mass(a647, a663, 10, 0)", refused_as("out-of-range", value=0)),
        ("SPAD=spad_wheat(spad)", refused_as("name-taken")),
        ("spad", refused_as("bad-formula")),
        ("x=spad*0,5", refused_as("bad-formula")),
        ("x=spad.__class__", refused_as("bad-formula")),
        ("x=__import__('os')", refused_as("unknown-name", name="__import__")),
        ("x=spadd*2", refused_as("unknown-name", nearest="SPAD")),
        ("x=nni(a647, a663, winter-barley)", refused_as("unknown-name", name="winter-barley")),
        ("x=nni(spad, a663, maize)", refused_as("out-of-range", value=44, naming="10")),
        ("x=nni(a647, spad*100, maize)", refused_as("out-of-range", value=4400)),
        ("x=nni(a647/10, a663, maize)", refused_as("wrong-unit")),
        ("x=nni(a647, a663)", refused_as("arguments-miscounted", naming="nni(n, biomass, curve)")),
    ],
)
def test_mistakes(recipe, refusal):
    with refusal:
        ll.read(TABLE, derive=recipe)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("N (%) * dry t/ha * 10", [120, 10]),
        ("n (%)×yield − 1", [17, -1]),
        ("sqrt(dry t/ha) + 2^2 + 1e-1", [6.1, 4.1 + 0.5**0.5]),
        ("leaf mass / yield", [0.5, np.nan]),
        ("spad-ratio(leaf_mass * 2, 1, 12)", [1, 0.5]),
        # Critical N is 5.35 × 4^-0.442 at 4 t/ha, and that of 1.55 t/ha below it.
        ("nni(N (%), dry t/ha, winter-wheat)", [3 / 2.8990, 2 / 4.4078]),
        ("100 * NNI(N (%), max(dry t/ha, 1), 'Maize')", [300 / 2.0357, 200 / 3.4]),
    ],
)
def test_arithmetic_on_columns_of_any_name(formula, expected):
    columns = {"N (%)": [3, 2], "dry t/ha": [4, 0.5], "yield": [6, 0], "leaf_mass": [3, 2]}
    table = pd.DataFrame({"id": ["a", "b"], **columns, "550": 0.1, "800": 0.4})
    np.testing.assert_allclose(ll.read(table, derive=f"x={formula}").samples["x"], expected, rtol=1e-4)
