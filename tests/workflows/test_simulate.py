from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet
from support.messages import refused_as

import leaflight as ll
from leaflight.physics.design import design_names
from leaflight.physics.parameters import parameter_rows

DESIGN = """
rows = 4500
sensor = "altum"
noise = { additive = 0.002, gain = 0.01 }
[parameters]
lai = { uniform = [0.5, 6] }
lidf = { choice = ["spherical", "planophile"] }
"""


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_streamed_table_reads_back_as_the_one_made_at_once(cli, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("leaflight.workflows.simulate._VALUES_IN_A_CHUNK", 1)
    design, output = tmp_path / "design.toml", tmp_path / f"table.{suffix}"
    design.write_text(DESIGN)
    assert "4,500" in cli("simulate", design, "-o", output).notices["wrote"].text
    found, expected = ll.read(output), ll.simulate(design)
    np.testing.assert_allclose(found.values, expected.values, atol=1e-6)
    np.testing.assert_allclose(found.samples["lai"], expected.samples["lai"], rtol=1e-6)
    assert list(found.samples.index) == list(expected.samples.index)
    assert suffix == "csv" or parquet.read_metadata(output).num_row_groups == 3


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        (["canopy", "--rows", "5000000"], refused_as("too-large", naming=".parquet")),
        (["canopy", "--level", "leaf"], refused_as("wrong-level")),
        (["canopi"], refused_as("unknown-name", nearest="canopy")),
        (
            ["canopy", "--scheduler", "unused"],
            refused_as("conflicting-options", option="output", naming=".parquet"),
        ),
    ],
)
def test_refusals_write_nothing(cli, tmp_path, arguments, refusal):
    result = cli("simulate", *arguments, "-o", tmp_path / "out.csv")
    assert result.status == 1 and refusal.matches(result.error) and not list(tmp_path.iterdir())


def test_a_shown_design_runs_like_the_named_one(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(cli("simulate", "leaf", "--show").out)
    options = "--rows", 3, "--seed", 5, "--bands", "500:900:100"
    printed = cli("simulate", tmp_path / "mine.toml", *options).out
    assert printed == cli("simulate", "leaf", *options).out and len(printed.splitlines()) == 4


def test_help_and_manual_follow_the_tables(cli):
    shown = cli("simulate", "--help").out
    manual = (Path(__file__).parents[2] / "docs/reference/simulator.md").read_text("utf-8")
    assert all(meaning in shown for _, meaning, *_ in parameter_rows())
    assert all(f"`{name}`" in manual for name in design_names())


def test_python_does_what_the_command_does(cli, tmp_path):
    options = "--rows", 6, "--seed", 2, "--bands", "500:900:100", "--quantity", "transmittance"
    cli("simulate", "leaf", *options, "-o", tmp_path / "command.csv")
    keywords = {"rows": 6, "seed": 2, "bands": "500:900:100"}
    written = ll.simulate("leaf", quantity="transmittance", output=str(tmp_path / "python.csv"), **keywords)
    assert (tmp_path / "python.csv").read_text() == (tmp_path / "command.csv").read_text()
    np.testing.assert_array_equal(
        written.values, ll.simulate("leaf", output="transmittance", **keywords).values
    )
    with refused_as("output-exists"):
        ll.simulate("leaf", output=tmp_path / "python.csv", **keywords)
    with refused_as("conflicting-options", option="rows"):
        ll.simulate({"lai": 2}, rows=3)


def test_spectra_that_were_also_written_can_be_used_like_any_others(tmp_path):
    written, plain = (
        ll.simulate("leaf", rows=10, output=tmp_path / "leaves.csv"),
        ll.simulate("leaf", rows=10),
    )
    assert written.units == plain.units
    np.testing.assert_array_equal(written.take([0, 3]).values, plain.values[[0, 3]])
