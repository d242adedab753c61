import numpy as np
import pytest
import vegspec
from support.messages import refused_as

import leaflight as ll
from leaflight import features
from leaflight._utils.arithmetic import parse, terms
from leaflight._utils.errors import LeaflightError, NotApplicableError
from leaflight.features.catalog import STEPS
from leaflight.features.index_table import SETS, index_names, table

# Our name = vegspec's, where they differ.
RENAMED = dict(
    pair.split("=")
    for pair in """MSAVI=MSAVI2 NGRDI=NDVI2 CIgreen=GRRGM RNDVI=NDVI3 mND705=SMNDVI mSR705=MSR2
    TCARI_OSAVI=TOR MCARI705=WUMCARI TCARI705=WUTCARI OSAVI705=WUOSAVI MSR750_705=WUMSR MCARI_OSAVI705=WUMOR
    TCARI_OSAVI705=WUTOR VOG1=VSR VOGD=VDR GM1=GTSR1 GM2=GTSR2 ZM=ZTSR2 Datt=DNDR Datt3=DDR1 Datt4=DSR1
    Maccioni=MND1 DDn=DDN RARSa=CPSR1 RARSb=CPSR2 RARSc=CPSR3 PSSRa=PSSRA PSSRb=PSSRB PSSRc=PSSRC PSNDa=PSNDA
    PSNDb=PSNDB PSNDc=PSNDC BGI=BGI2 REP=WLREIP2 REP_LE=WLREIPE Boochs=BD MCARI_MTVI2=MMR VIopt=RVIOPT
    CRI550=CRI500 PRI=PRI3 RGRI=GMSR Carter1=CRSR1 Carter2=CRSR3 Carter3=CRSR2 Carter4=CRSR4 Carter5=CRSR5
    CUR=CI MCARI_OSAVI=MOR""".split()  # noqa: SIM905
)


def ramp(nm):
    """One spectrum whose reflectance is its wavelength over 10,000."""
    bands = ll.Bands.of(nm)
    return ll.Spectra([bands.centres / 1e4], bands)


@pytest.mark.filterwarnings("ignore")
def test_agrees_with_vegspec(curves):
    X, nm = curves
    ours = ll.indices(ll.Spectra(X[:2], nm))
    for row in range(2):
        theirs = vegspec.VegSpec(nm.tolist(), X[row].tolist(), getcrrf=False).indices
        shared = {name: theirs[key] for name in ours if (key := RENAMED.get(name, name)) in theirs}
        assert len(shared) == 90
        assert ours.iloc[row][list(shared)].to_dict() == pytest.approx(shared, rel=1e-8)


def test_the_papers_own_definitions(curves):
    X, nm = curves
    R = dict(zip(nm.tolist(), X.T, strict=True))
    ours = ll.indices(ll.Spectra(X, nm))
    for name, expected in {
        "NDVI860": (R[860] - R[650]) / (R[860] + R[650]),
        "CIgreen780": R[780] / R[550] - 1,
        "NDRE": (R[790] - R[720]) / (R[790] + R[720]),
        "IDVI": (1 + R[800] - R[670]) / (1 - R[800] + R[670]),
        "MNDVI8": (R[755] - R[730]) / (R[755] + R[730]),
        "SIPI705": (R[800] - R[445]) / (R[800] - R[705]),
        "GNDVI750": (R[750] - R[550]) / (R[750] + R[550]),
        "CIrededge": R[800] / R[720] - 1,
        "RVI": R[810] / R[570],
        "VOG3": (R[734] - R[747]) / (R[715] + R[720]),
        "TVI500": 60 * (R[750] - R[500]) - 100 * (R[670] - R[500]),
        "WBI": R[950] / R[900],
    }.items():
        np.testing.assert_allclose(ours[name], expected, err_msg=name)


def test_the_table_is_sound_and_the_manual_shows_it():
    assert len({name.casefold() for name in table()}) == len(table())
    narrow = [
        index for index in table().values() if all(t[1:].isdigit() for t in terms(parse(index.formula)))
    ]
    assert len(narrow) >= 60
    assert [len(index_names(name)) for name in SETS] == [9, 10, 10, 20, 10, 4]


def test_a_missing_band_is_never_replaced_by_a_distant_one():
    frame = ll.indices(ramp(np.r_[400:520, 545:791]))
    assert "800 nm" in frame.attrs["left_out"]["NDVI"] and "531 nm" in frame.attrs["left_out"]["PRI"]
    assert "NDRE" in frame and not {"NDVI", "PRI"} & set(frame)
    with refused_as("index-unavailable", naming=["400–699 nm", "NDVI", "800 nm"], kind=NotApplicableError):
        ll.indices(ramp(np.arange(400, 700)), "ndvi")


def test_close_bands_are_interpolated():
    frame = ll.indices(ramp(np.arange(400, 900, 10)), formulas=["r=R531.5", "d=D703"])
    assert frame.iloc[0].tolist() == pytest.approx([0.05315, 1e-4])


def test_a_camera_gives_broad_band_indices_only(heard):
    frame = ll.indices(ramp("mavic3m"), "NDVI PRI CUR", {"mine": "nir / rededge", "twice": "R650 / R655"})
    assert frame.iloc[0].to_dict() == pytest.approx({"NDVI": 210 / 1510, "mine": 860 / 730})
    assert all(nm in frame.attrs["left_out"]["twice"] for nm in ("650", "655"))
    assert any("860 nm" in notice.text and "NIR" in notice.text for notice in heard("index-bands"))


def test_undefined_values_are_blank_and_spare_other_rows():
    X = np.array([[0.1, 0.5], [0, 0.5], [np.nan, 0.5]])
    for values in (np.tile(X, (1500, 1)), np.asfortranarray(np.tile(X, (1500, 1)), "f4")):
        frame = ll.indices(ll.Spectra(values, [670, 800]), "SR", "own = -max(SR, 2)^2 + abs(-1)")
        np.testing.assert_allclose(frame[-3:], [[5, -24], [np.nan] * 2, [np.nan] * 2], rtol=1e-6)


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os').getcwd()", "R550.real", "R550[0]", "(lambda: R550)()", "sqrt(R550, R670)", "R550 +",
        "open(R550)", "'a' * R550", "R550 if R670 else 1", "2 + 2", "R5x", "-" * 400 + "R550",
        "R550+" * 300 + "1",
    ],
    ids=lambda text: text[:20],
)  # fmt: skip
def test_a_formula_is_arithmetic_on_bands_and_nothing_else(formula):
    with pytest.raises(LeaflightError) as refusal:
        ll.indices(ramp([550, 670]), formulas={"x": formula})
    assert refusal.value.code == ("over-limit" if len(formula) > 1000 else "bad-formula")


def test_names_are_checked():
    with refused_as("unknown-name", nearest="MTCI"):
        ll.indices(ramp([550, 670]), "mtcii")
    with refused_as("name-taken", naming="'ndvi'"):
        ll.indices(ramp([550, 670]), formulas="ndvi=R550")


def test_indices_follow_the_bands_and_stay_finite(curves, as_data):
    X, nm = curves
    fitted = features.Indices("wheat-nine", keep_bands=True).learn(as_data(X, nm))
    assert fitted.columns.n_bands == len(nm) and list(fitted.columns.names[-9:]) == index_names("wheat-nine")
    np.testing.assert_allclose(fitted.op(X), np.c_[X, ll.indices(ll.Spectra(X, nm), "wheat-nine")])
    new = np.array([X[0], 0 * nm, 0 * nm + 0.3])
    assert np.isfinite(fitted.op(new)).all()
    assert fitted.op.doubtful(new).tolist() == [False, True, True]


def test_ranked_indices_follow_their_correlation(curves, as_data):
    values = ll.indices(ll.Spectra(*curves))
    y = values["RVI"] + 20 * values["NDWI"]
    main, water = (
        values[index_names(f"paulownia-{kind}")].corrwith(y).abs() for kind in ("chlorophyll", "water")
    )
    fitted = STEPS["vi2nd-wi"].build().learn(as_data(*curves, y.to_numpy()))
    assert fitted.columns.names == (main.nlargest(2).index[1], water.idxmax())


def test_the_best_index_is_a_line_on_the_planted_one(curves):
    X, nm = curves
    y = 3 - 7 * X[:, nm == 900][:, 0] / X[:, nm == 970][:, 0]
    model = features.BestIndex(wavelengths=nm).fit(X[:30], y[:30])
    assert model.details_["index"] == "WI"
    np.testing.assert_allclose(model.predict(X[30:]), y[30:])
    for values, wavelengths in ((X[:, -99:], nm[-99:]), (X, None), (X - X.mean(axis=0), nm)):
        with pytest.raises(NotApplicableError):
            features.BestIndex(wavelengths=wavelengths).fit(values, y)


def test_a_long_table_is_computed_in_parts_without_changing_a_value():
    values = np.random.default_rng(0).uniform(0.01, 0.6, (30_001, 2))
    found = ll.indices(ll.Spectra(values, [670, 800]), formulas={"ratio": "R800 / R670"})
    assert np.array_equal(found["ratio"], values[:, 1] / values[:, 0])
