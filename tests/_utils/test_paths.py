from pathlib import Path

import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight._utils.paths import matching_paths, one_path


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "trial [2025]").mkdir()
    for name in ("lab10.csv", "lab2.csv", "lab [v1].csv", "~$lab2.csv"):
        (tmp_path / "trial [2025]" / name).write_text("id,n\n")
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("~/trial [2025]/lab [v1].csv", ["lab [v1].csv"]),
        ("~/trial [2025]/*[v1]*", ["lab [v1].csv"]),
        ("~/trial [2025]/*2.csv", ["lab2.csv"]),
        ("~/trial [2025]/lab[0-9]*.csv", ["lab2.csv", "lab10.csv"]),
        ("~/**/lab?.csv", ["lab2.csv"]),
    ],
)
def test_patterns_and_names_with_brackets(home, pattern, names):
    assert list(map(Path, matching_paths(pattern))) == [home / "trial [2025]" / name for name in names]


def test_a_pattern_for_one_file_must_match_only_one(home):
    with refused_as("several-files") as refusal:
        one_path("~/*/lab*")
    assert len(refusal.value.choices) == 3


def test_home_and_patterns_in_inputs_and_outputs(home, cli):
    (home / "trial [2025]/scans.csv").write_text("id,550,800\na,0.1,0.4\n")
    (home / "values.csv").write_text("id,n\na,1.5\n")
    assert cli("read", "~/trial [2025]/sc*.csv", "--traits", "~/val*", "-o", "~/out.csv").status == 0
    ll.read("~/trial [2025]/scans.csv", "~/values.csv", output="~/twin.csv")
    assert pd.read_csv(home / "out.csv")["n"].tolist() == [1.5]
    assert (home / "out.csv").read_text() == (home / "twin.csv").read_text()
    with refused_as("output-unusable", cause="is-input"):
        ll.read("~/out.csv", "~/val*", output="~/values.csv", overwrite=True)


def test_home_and_patterns_in_designs_recipes_and_models(home, cli):
    (home / "plants.csv").write_text("cab\n" + "\n".join(map(str, range(20, 60, 2))))
    (home / "mine.toml").write_text(cli("simulate", "leaf", "--show").out, "utf-8")
    (home / "recipe.toml").write_text("# my own")
    assert cli("simulate", "~/mi*.toml", "--rows", 2, "-o", "~/drawn.parquet").status == 0
    assert cli("study", "--show", "~/rec*").out == "# my own"
    leaves = ll.simulate("~/pla*.csv", level="leaf", bands="500:800:50")
    ll.fit(leaves, "cab", method="plsr", level="leaf").save("~/cab.leaflight")
    assert ll.load("~/*.leaflight").target == "cab" and (home / "drawn.parquet").exists()
