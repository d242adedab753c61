import dataclasses
import io
import json
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.messages import refused_as

import leaflight as ll
from leaflight._utils.limits import LIMITS
from leaflight.evaluation.domain import Domain
from leaflight.model.file import without_absolute_paths
from leaflight.ops.basic import Affine, Beside, Chain, Select
from leaflight.ops.kernels import KernelExpansion
from leaflight.ops.networks import Network, Padded


@pytest.fixture(scope="module")
def saved(trial, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.leaflight"
    model = ll.fit(trial, "cab", method="snv+plsr")
    model.save(path)
    return model, path


def rewritten(path, target, changes, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w", compression) as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, lambda content: content)(old.read(name)))
    return target


def test_a_loaded_model_predicts_and_reports_the_same(trial, saved):
    model, path = saved
    assert ll.load(path).predict(trial).equals(model.predict(trial))
    assert ll.load(path).scores.equals(model.scores)


def test_the_document_is_strict_json(saved):
    assert (
        json.loads(zipfile.ZipFile(saved[1]).read("content.json"), parse_constant=pytest.fail)[
            "format_version"
        ]
        == 3
    )


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    newer = {"content.json": lambda text: json.dumps(json.loads(text) | {"format_version": 99})}
    with refused_as("model-refused", cause="model-newer", naming="99"):
        ll.load(rewritten(saved[1], tmp_path / "m", newer))


def test_a_pickled_array_is_refused(saved, tmp_path):
    np.save(stream := io.BytesIO(), np.array([{}], dtype=object))
    with refused_as("model-damaged"):
        ll.load(rewritten(saved[1], tmp_path / "m", {"arrays/0.npy": lambda _: stream.getvalue()}))


@pytest.mark.parametrize("limit", ["bytes in an unpacked model file", "bytes of text in a model file"])
def test_a_file_that_unpacks_past_a_limit_is_refused(saved, monkeypatch, limit):
    monkeypatch.setitem(LIMITS, limit, 1000)
    with refused_as("model-refused", cause="over-limit", naming=[limit, "1,000"]):
        ll.load(saved[1])


def test_only_a_compression_that_unpacks_in_bounded_memory_is_opened(saved, tmp_path):
    assert ll.load(rewritten(saved[1], tmp_path / "m", {}, zipfile.ZIP_DEFLATED)).target == "cab"
    with refused_as("model-damaged"):
        ll.load(rewritten(saved[1], tmp_path / "m", {}, zipfile.ZIP_BZIP2))


@given(st.floats(0, 0.9999), st.integers(1, 255), st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(trial, saved, where, flip, cut):
    model, path = saved
    content = bytearray(path.read_bytes())
    at = int(where * len(content))
    content[at] ^= flip
    path.with_name("damaged").write_bytes(content[:at] if cut else content)
    try:
        loaded = ll.load(path.with_name("damaged"))
    except ll.LeaflightError as error:
        assert error.code == "model-damaged"
    else:
        assert loaded.predict(trial).equals(model.predict(trial))


FIRST = Select(np.array([0]))


def with_op(*ops):
    return lambda model: {"op": Chain((*ops, FIRST))}


def very_wide_bands(model):
    bands = ll.Bands(model.wavelengths, 1e9)
    return {"cleaning": dataclasses.replace(model.cleaning, bands=bands)}


CRAFTED = {
    "padding": with_op(Padded(10**10)),
    "doubling": with_op(*[Beside((Chain(()), Chain(())))] * 40),
    "empty weights": with_op(Affine(np.empty((0, 10**10)), np.zeros(1))),
    "a broadcast offset": with_op(FIRST, Affine(np.ones((1, 10**5)), np.ones((10**5, 1)))),
    "an array for a number": with_op(
        FIRST, KernelExpansion("rbf", np.ones((10**5, 1, 1)), np.ones((10**5, 1)), np.ones(10**5), 0.0)
    ),
    "a network's sizes": with_op(
        Network("lstm", {"steps": 1, "width": 10**10}, {"state.w": np.ones((1, 4))})
    ),
    "a position": with_op(Select(np.array([10**6]))),
    "two outputs": lambda model: {"op": Select(np.array([0, 1]))},
    "the domain": lambda model: {"domain": Domain(model.domain.projection, np.ones((2, 10**5, 1)), 1.0)},
    "the training samples": lambda model: {"training_samples": None, "seen": np.empty((10**10, 0))},
    "the bands' widths": very_wide_bands,
    "the verdict": lambda model: {"verdict": "good"},
}


def assert_refused_in_little_memory(path):
    tracemalloc.start()
    try:
        with pytest.raises(ll.LeaflightError) as refusal:
            ll.load(path)
        assert refusal.value.code == "model-damaged" or refusal.value.fields["cause"] == "over-limit"
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("part", CRAFTED)
def test_a_crafted_file_is_refused_before_it_takes_any_memory(saved, tmp_path, part):
    dataclasses.replace(saved[0], **CRAFTED[part](saved[0])).save(tmp_path / "m")
    assert_refused_in_little_memory(tmp_path / "m")


def test_an_array_may_not_claim_more_than_it_holds_or_be_used_twice(saved, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**8,)})
    assert_refused_in_little_memory(
        rewritten(saved[1], tmp_path / "m", {"arrays/0.npy": lambda _: header.getvalue()})
    )

    def twice(text):
        document = json.loads(text)
        op = document["content"]["fields"]["op"]
        document["content"]["fields"]["record"]["dict"]["copy"] = op
        return json.dumps(document)

    assert_refused_in_little_memory(rewritten(saved[1], tmp_path / "m", {"content.json": twice}))


def test_loading_runs_no_operation(saved, monkeypatch):
    monkeypatch.setattr(Chain, "__call__", pytest.fail)
    monkeypatch.setattr(Domain, "distance", pytest.fail)
    assert ll.load(saved[1]).target == "cab"


def test_a_wide_model_predicts_many_rows_in_bounded_memory(saved):
    wide = dataclasses.replace(saved[0], op=Chain((Padded(2_000_000), FIRST)))
    tracemalloc.start()
    try:
        assert len(wide.apply(np.ones((100, len(wide.bands)))).value) == 100  # 1.6 GB if taken at once
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "Joined 3 rows of /home/Jo Smith/my data/lab 2.xlsx on plot.",
            "Joined 3 rows of lab 2.xlsx on plot.",
        ),
        (r"Read C:\Users\Jo\a.csv and \\server\share\b.csv.", "Read a.csv and b.csv."),
        ("Set aside (dark): /a/b/1.asd, /a/b/2.asd.", "Set aside (dark): 1.asd, 2.asd."),
        ("Read '/data/lab.csv' in µg/cm² or mg/g.", "Read 'lab.csv' in µg/cm² or mg/g."),
        ("scans/2025/P1.sed on 03/04/2025, a / b / c", "scans/2025/P1.sed on 03/04/2025, a / b / c"),
    ],
)
def test_only_absolute_paths_are_cut(text, kept):
    assert without_absolute_paths({"notes": [text]}) == {"notes": [kept]}


def test_a_model_file_does_not_tell_where_its_data_lay(trial, tmp_path):
    folder = tmp_path / "private name"
    folder.mkdir()
    trial.to_frame().to_csv(folder / "scans.csv")
    trial.samples.iloc[5:].to_csv(folder / "lab.csv")
    model = ll.fit(ll.read(folder / "scans.csv", folder / "lab.csv"), "cab", method="ridge", folds=2)
    model.save(tmp_path / "m")
    text = zipfile.ZipFile(tmp_path / "m").read("content.json").decode()
    assert "lab.csv" in text and "private name" not in text and tmp_path.name not in text
