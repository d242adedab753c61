import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll
from leaflight.spectra.data import need_bands

VIEWSPEC = (
    "\nText conversion of header file a\n\0\0\nData is {}compared to a white reference\nWavelength\ta\n"
)
OCEAN = "SpectraSuite Data File\nReference Spectrum Present: Yes\n>>>>>Begin<<<<<\n"


def test_every_real_file_gives_its_value_or_its_reason(data):
    for row in pd.read_csv(data / "instruments/expected.csv").itertuples():
        path, quantity = data / "instruments" / row.file, "reflectance" if "ocean" in row.file else None
        if row.kind != "reflectance":
            for quantity in (None, "reflectance"):
                with refused_as("not-reflectance", option=None):
                    ll.read(path, quantity=quantity)
            continue
        spectra = ll.read(path, quantity=quantity)
        found = np.interp([550, 800, 1650], spectra.wavelengths, spectra.values[0], right=np.nan)
        np.testing.assert_allclose(found, [row.r550, row.r800, row.r1650], atol=1e-5, err_msg=row.file)
        assert len(spectra) == row.n_spectra
        assert spectra.wavelengths[[0, -1]] == pytest.approx([row.first_nm, row.last_nm], abs=0.01)


def test_real_scans_on_eight_grids_share_a_table(data):
    spectra = ll.read(data / "instruments/svc")
    expected = pd.read_csv(data / "instruments/expected.csv", index_col="file").loc[
        "svc/" + spectra.samples.index
    ]
    np.testing.assert_allclose(
        spectra.to_frame()[["550", "800", "1650"]], expected[["r550", "r800", "r1650"]], atol=1e-5
    )


@pytest.mark.parametrize("name", ["asd-raw-gravel.tsv", "asd-e-irrad-sky.csv"])
def test_real_counts_and_irradiance_are_refused_even_without_their_header(data, save, name):
    rows = (
        (data / "instruments/asd_txt" / name).read_bytes().partition(b"\nWavelength")[2].partition(b"\n")[2]
    )
    with refused_as("not-reflectance", seems="counts"):
        ll.read(save("bare.txt", rows))


def test_the_white_reference_tells_sun_from_lamp(data):
    names = [
        "asd/ribb00003.asd",
        "asd/PM01_TIAM_B_LC_REFL00005.asd",
        "sed/darwin.sed",
        "svc/BNL13001_000.sig",
    ]
    assert (
        ll.read([data / "instruments" / name for name in names]).scans["optic"].tolist()
        == ["canopy", "leaf"] * 2
    )


def test_asd_keeps_time_position_and_instrument(make, save):
    spectra = ll.read(save("leaf.007", make.asd(make.leaf(), note=b"a description", lens=8)))
    np.testing.assert_allclose(spectra.values[0], make.leaf())
    sample, scan = spectra.samples.iloc[0], spectra.scans.iloc[0]
    assert (sample["time"], scan["reference_time"]) == (
        pd.Timestamp("2025-05-14 10:00"),
        pd.Timestamp("2025-05-14 09:00"),
    )
    assert sample[["latitude", "longitude", "instrument", "date"]].tolist() == [
        47.5,
        8.25,
        "ASD 18875",
        "2025-05-14",
    ]
    assert scan["optic"] == "canopy"


def test_asd_version_1_is_not_divided_and_a_zero_reference_is_missing(make, save):
    np.testing.assert_allclose(
        ll.read(save("a.000", make.asd(make.leaf(), version=b"ASD"))).values[0], make.leaf()
    )
    values = ll.read(save("b.asd", make.asd(make.leaf(), reference=np.arange(len(make.nm)) * 1.0))).values[0]
    assert np.isnan(values).tolist() == [True] + [False] * (len(values) - 1)
    with refused_as("not-reflectance", option=None, holds="counts"):
        ll.read(save("c.asd", make.asd(make.leaf(), referenced=False)))


@pytest.mark.parametrize("mark", ".,")
def test_sig_overlap_is_cut_not_interleaved(make, save, mark):
    first, second = np.arange(400, 1011, 2.0), np.arange(971, 1300, 4.0)
    values = np.r_[np.full(len(first), 0.4), np.full(len(second), 0.5)]
    spectra = ll.read(save("a.0001.SIG", make.sig(values, np.r_[first, second], mark=mark)))
    assert np.count_nonzero(np.diff(spectra.values[0])) == 1
    assert spectra.scans["splices"][0] == "990"
    assert spectra.samples.loc["a.0001.SIG", ["time", "longitude"]].tolist() == [
        pd.Timestamp("2025-05-14 13:42:59"),
        -8.25,
    ]


def test_sig_day_and_month_are_settled_by_neighbours_or_the_folder(make, save, tmp_path, heard):
    unclear = make.sig(make.leaf(), time="02/08/2024 10:00:00")
    assert ll.read(save("2024-08-02/a.sig", unclear)).samples["time"].iloc[0].month == 8
    alone = ll.read(save("x/a.sig", unclear))
    assert heard("date-order-assumed", alone.notes)
    save("x/b.sig", make.sig(make.leaf(), time="23/08/2024 10:00:00"))
    assert ll.read(tmp_path / "x").samples["date"].tolist() == ["2024-08-02", "2024-08-23"]


@pytest.mark.parametrize(
    ("title", "scale"), [("Reflect. %", 100), ("Reflect. [1.0]", 1), ("Tgt./Ref. %", 100)]
)
def test_sed_scale_comes_from_the_title_even_for_a_dark_scan(make, save, title, scale):
    spectra = ll.read(save("a.sed", make.sed(make.leaf() / 100, title=title, scale=scale)))
    np.testing.assert_allclose(spectra.values[0], make.leaf() / 100, atol=1e-6)
    assert (spectra.samples["date"].iloc[0], spectra.scans["optic"][0]) == ("2025-05-06", "leaf")


def test_envi_big_endian_integers_in_micrometres_with_a_fill_value(make, save, tmp_path):
    stored = np.round([make.leaf() * 10000, make.leaf(height=0.3) * 10000])
    stored[1, 3] = -1
    save("lib.sli", stored.astype(">i2").tobytes())
    header = save("lib.hdr", make.envi_header(2, extra="data ignore value = -1\n"))
    for path in (header, tmp_path / "lib.sli", tmp_path):
        spectra = ll.read(path)
        np.testing.assert_allclose(spectra.values, np.where(stored < 0, np.nan, stored / 10000))
        assert (list(spectra.samples.index), list(spectra.wavelengths)) == (
            ["a = 1", "leaf b"],
            list(make.nm),
        )


@pytest.mark.parametrize(
    ("separator", "mark"), [("\t", "."), ("\t", ","), (";", ","), (",", "."), ("  ", "."), (", ", ".")]
)
@pytest.mark.parametrize("head", ["", "Exported by a meter\nOperator: Zoë\n\nnm reflectance\n"])
def test_two_columns(make, save, separator, mark, head):
    spectra = ll.read(
        save("leaf 1.txt", make.pairs(100 * make.leaf(), make.nm / 1000, head, separator, mark))
    )
    np.testing.assert_allclose(spectra.values[0], make.leaf(), atol=1e-7)
    assert (list(spectra.samples.index), list(spectra.wavelengths)) == (["leaf 1.txt"], list(make.nm))


def test_text_that_may_not_be_reflectance_is_refused(make, save):
    np.testing.assert_allclose(
        ll.read(save("a.txt", make.pairs(make.leaf(), head=VIEWSPEC.format("")))).values[0], make.leaf()
    )
    ocean = save("o.txt", make.pairs(100 * make.leaf(), head=OCEAN))
    np.testing.assert_allclose(ll.read(ocean, quantity="reflectance").values[0], make.leaf())
    for path, refusal in (
        (
            save("b.txt", make.pairs(make.leaf(), head=VIEWSPEC.format("not "))),
            refused_as("not-reflectance", option=None),
        ),
        (ocean, refused_as("quantity-unclear", choices=("reflectance",))),
        (
            save("c.txt", make.pairs(make.leaf(), head="nm\tRadiance\n")),
            refused_as("not-reflectance", holds="radiance"),
        ),
        (save("d.txt", make.pairs(60000 * make.leaf())), refused_as("not-reflectance", seems="counts")),
    ):
        with refusal:
            ll.read(path)


@pytest.fixture(scope="module")
def samples(make):
    """A good file for each parser."""
    nm, values = make.nm[::4], make.leaf()[::4]
    frame = pd.DataFrame([values, values / 2], pd.Index(["007", "b"], name="id"), nm).assign(
        date="2025-05-14", cab=1.5
    )
    book, parquet = io.BytesIO(), io.BytesIO()
    frame.to_excel(book)
    frame.rename(columns=str).to_parquet(parquet)
    files = {
        "a.asd": make.asd(values, nm),
        "a.sig": make.sig(values, nm),
        "a.sed": make.sed(values, nm),
        "pairs.txt": make.pairs(values, nm),
        "viewspec.txt": make.pairs(values, nm, VIEWSPEC.format("")),
        "ocean.txt": make.pairs(100 * values, nm, OCEAN),
        "lib.hdr": make.envi_header(2, nm),
        "rows.csv": frame.to_csv().encode(),
        "columns.csv": frame.T.rename_axis("nm").to_csv(sep=";").encode(),
        "rows.csv.gz": gzip.compress(frame.to_csv().encode(), mtime=0),
        "rows.xlsx": book.getvalue(),
        "rows.parquet": parquet.getvalue(),
    }
    return lambda name: files[name]


NAMES = (
    "a.asd a.sig a.sed pairs.txt viewspec.txt ocean.txt lib.hdr "
    "rows.csv columns.csv rows.csv.gz rows.xlsx rows.parquet"
)
EDITS = st.tuples(
    st.floats(0, 1),
    st.integers(0, 3),
    st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b",", b"-", b"e9", b"nan"]),
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", NAMES.split())
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.lists(EDITS, max_size=3), cut=st.just(1.0) | st.floats(0, 1))
def test_a_damaged_file_gives_spectra_or_a_message_that_names_it(samples, save, name, edits, cut):
    content = samples(name)
    for where, length, new in edits:
        place = int(where**2 * len(content))
        content = content[:place] + new + content[place + length :]
    save("lib.sli", np.full(62, 3000, ">i2").tobytes())
    try:
        spectra = need_bands(ll.read(save(name, content[: int(cut * len(content))]), quantity="reflectance"))
    except ll.LeaflightError as error:
        assert name in str(error)
        assert edits or cut < 1
    else:
        assert spectra.values.size and not np.isinf(spectra.values).any()
