import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.messages import refused_as

import leaflight as ll
from leaflight.physics.design import BLOCK, Design, design_names


def test_the_papers_tables():
    drawn = Design.of("wheat-transformer")
    whole = Design({key: value for key, value in drawn.spec.items() if key != "rows"})
    designs = [Design.of("wheat-transfer"), whole, drawn, Design.of("wheat-transformer-adjusted")]
    tables = [design.table().drop_duplicates() for design in designs]
    assert [len(table) for table in tables] == [len(d) for d in designs] == [85_680, 181_440, 30_240, 30_240]
    assert len(tables[2].merge(tables[1])) == 30_240
    assert tables[2].groupby(["lidf_a", "lidf_b"]).size().between(4900, 5200).tolist() == [True] * 6
    assert all((table["car"] == table["cab"] / 4).all() for table in tables)
    assert [len(design.bands) for design in designs] == [501, 50, 50, 50]


@pytest.mark.parametrize("name", design_names())
def test_named_designs_run(name):
    values = ll.simulate(Design.of(name).replace(rows=50)).values
    assert len(values) == 50 and (values > 0).all()


def test_draws_are_a_latin_hypercube_of_the_stated_distributions():
    rules = {
        "lai": ({"uniform": [1, 5]}, stats.uniform(1, 4)),
        "cw": ({"loguniform": [0.001, 0.1]}, stats.loguniform(0.001, 0.1)),
        "cab": ({"normal": [40, 20], "within": [30, 90]}, stats.truncnorm(-0.5, 2.5, 40, 20)),
        "psoil": ({"normal": [0, 1]}, stats.truncnorm(0, 1)),
        "hotspot": ({"lognormal": [0.1, 0.3]}, stats.lognorm(0.3, scale=0.1)),
    }
    table = Design({"rows": 500, "parameters": {name: rule for name, (rule, _) in rules.items()}}).table()
    for name, (_, distribution) in rules.items():
        assert sorted((500 * distribution.cdf(table[name])).astype(int)) == list(range(500))
    assert np.abs(np.triu(table.corr("spearman"), 1)).max() < 0.15


def test_any_run_of_rows_is_the_same_as_in_the_whole():
    ties = {"ant": {"of": "car"}, "car": {"of": "cab", "times": {"uniform": [0.1, 0.3]}}}
    design = Design(
        {"rows": BLOCK + 50, "parameters": ties | {"cab": {"uniform": [5, 60]}, "lai": [1, 2, 3]}}
    )
    whole = design.table()
    part = pickle.loads(pickle.dumps(design)).table(BLOCK - 7, BLOCK + 9)
    pd.testing.assert_frame_equal(part, whole.iloc[BLOCK - 7 : BLOCK + 9])
    assert (whole["car"] / whole["cab"]).between(0.1, 0.3).all() and whole["ant"].equals(whole["car"])
    assert not design.replace(seed=1).table()["cab"].equals(whole["cab"])


@pytest.mark.parametrize(
    ("kind", "relative", "per_band"),
    [("additive", False, True), ("relative", True, True), ("gain", True, False), ("offset", False, False)],
)
def test_noise(kind, relative, per_band):
    spec = {"rows": 3000, "bands": [550, 800], "parameters": {"lai": 2}}
    plain = ll.simulate(spec).values
    error = (ll.simulate(spec | {"noise": {kind: 0.01}}).values - plain) / (plain if relative else 1)
    assert error.std(axis=0) == pytest.approx(0.01, rel=0.06)
    assert np.corrcoef(error.T)[0, 1] == pytest.approx(0 if per_band else 1, abs=0.06)


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("[parameters]\ncabb = 3", refused_as("unknown-name", nearest="cab")),
        ("cab = 3", refused_as("parameter-misplaced")),
        ("rows = 'many'", refused_as("bad-design-value", naming="rows")),
        ("rows = 2_000_000_000", refused_as("over-limit")),
        ("[parameters]\ncab = {uniform = [1, 2]}", refused_as("design-needs-rows")),
        ("rows = 5\n[parameters]\ncab = {uniform = [2, 1]}", refused_as("bad-pair")),
        ("rows = 5\n[parameters]\ncab = {gaussian = [2, 1]}", refused_as("unknown-rule")),
        ("rows = 5\n[parameters]\ncw = {normal = [100, 1]}", refused_as("distribution-outside-range")),
        (
            "rows = 500\n[parameters]\ncw = {uniform = [0, 10]}",
            refused_as("bad-parameter", cause="out-of-range", naming=["cw", "cm"]),
        ),
        ("[parameters]\ncab = {from = 0, to = 9, step = 1e-12}", refused_as("too-many-steps")),
        ("[parameters]\ncab = {of = 'car'}\ncar = {of = 'cab'}", refused_as("tie-circular")),
        ("[parameters]\ncar = {of = 'cab'}", refused_as("tie-unset", naming="cab")),
        ("[parameters]\n'lidf_a,lidf_b' = [1, 2]", refused_as("bad-list")),
        ("[parameters]\nlidf = 'verhoef'\nala = 0.5", refused_as("bad-parameter", cause="mean-angle-unused")),
        ("level = 'leaf'\n[parameters]\nlai = 3", refused_as("unknown-name", name="lai")),
        ("[noise]\nadditive = 5", refused_as("bad-noise")),
        ("cab = = 3", refused_as("not-toml")),
    ],
)
def test_mistakes_are_named(tmp_path, text, refusal):
    (tmp_path / "design.toml").write_text(text)
    with refusal:
        ll.simulate(tmp_path / "design.toml", bands=[800])
