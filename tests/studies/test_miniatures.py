"""The example on each study's page, with its recipe's quick table replaced by a much smaller one."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import leaflight as ll
from leaflight.demo.files import write_inputs
from leaflight.features.catalog import STEPS
from leaflight.learners.catalog import LEARNERS
from leaflight.physics.design import Design
from leaflight.studies.loading import load_recipe
from leaflight.studies.recipe_files import recipe_text

MINIATURES = {
    "wheat-transfer": """
        split.repeats = 3
        choice = { folds = 2, repeats = 1 }
        compare.classic.repeats = 1
        settings.cars.runs = 5
        settings.spa.max_bands = 5
        settings.svr = { C = [5], epsilon = [0.1], gamma = ["scale"] }
        settings.dnn = { epochs = 5, max_bands = 50 }
        settings.dnn-tl = { simulations = 150, pretrain_epochs = 2, epochs = 5, batch = 32, max_bands = 50 }
        compare.learners.repeats = 1
        show.shares = { shares = [0.4], repeats = 1 }
        show.lookup.simulations = 200
    """,
    "wheat-transformer": """
        split.folds = 2
        choice.folds = 2
        settings."cnn-*-tl" = { simulations = 200, pretrain_epochs = 1, epochs = 2 }
        settings.forest-screen.trees = 2
        compare.networks.learners = ["cnn-a-tl(tuning=none)", "cnn-a-tl(tuning=staged,adjust_angle=true)"]
        paper_model.learner = "cnn-a-tl(tuning=staged,adjust_angle=true)"
        show.settings.learners = []
        show.agreement.learners = []
        show.importance = { learners = ["cnn-a-tl(tuning=none)"], seeds = 1 }
    """,
    "tea-stacking": """
        choice.folds = 2
        settings.scars = { runs = 4, resamples = 3 }
        settings.rf.n_estimators = 3
        settings.xgboost.n_estimators = 5
        settings."stack*".folds = 2
        settings.bp-adaboost = { rounds = 2, epochs = 5, max_bands = 8, patience = 0 }
        compare.single = { features = ["savgol+d1+scars"], learners = ["lssvm", "bp-adaboost"] }
        compare.stacks = { features = ["savgol+d1+scars"], learners = ["stack6", "stack11"] }
        compare.meta = { features = ["savgol+d1+scars"], learners = ["stack13", "stack14", "stack15"] }
    """,
    "paulownia-pls": """
        split.folds = 2
        choice.folds = 2
    """,
    "maize-tdsi": """
        split.folds = 2
        choice.folds = 2
        settings.rf.n_estimators = 5
        settings.bpnn = { epochs = 5, patience = 0 }
    """,
}
EXPECTED = {
    "wheat-transfer": "classic networks lookup selection settings tests hidden groups learners shares",
    "wheat-transformer": "networks correlation.features selection.forest1 settings residuals importance",
    "tea-stacking": "single stacks meta correlation selection made-of.additions spread",
    "paulownia-pls": "all-bands components correlated water indices lines equation leaders groups.worst",
    "maize-tdsi": "learners features pairs correlation target",
}
SETTINGS_THAT_RAN = {
    "wheat-transfer": ["5 runs", "first 1 of the 3 repeats", "from 150 of", "Féret et al. 2017"],
    "wheat-transformer": ["forest of 2 trees", "at most 2 epochs", "from 200 of", "Féret et al. 2017"],
    "tea-stacking": ["4 runs", "over 3 fits", "Up to 2 networks", "under SVM", "Guo et al. (2025)"],
    "paulownia-pls": ["2-fold", "1390–1490 nm", "Geladi et al. 1985"],
    "maize-tdsi": ["5 trees", "within 50 nm", "Yang et al. (2024)"],
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    write_inputs(folder / "demo")
    return folder


def example_on_the_page(name):
    text = (Path(__file__).parents[2] / "docs/how-to/studies.md").read_text("utf-8")
    [block] = re.findall(rf"^```sh\n(leaflight study {name} .*?)^```", text, re.MULTILINE | re.DOTALL)
    return [shlex.split(line)[1:] for line in block.splitlines()]


@pytest.mark.parametrize("name", MINIATURES)
def test_miniature(name, demo, cli, monkeypatch, no_pictures):
    small = recipe_text(name).split("[quick]")[0] + "[quick]" + MINIATURES[name]
    monkeypatch.setattr("leaflight.studies.loading.recipe_text", lambda name: small)
    monkeypatch.chdir(demo)
    commands = example_on_the_page(name)
    for words in commands:
        result = cli(*words)
        assert result.status == 0, result.err
    out, target = demo / commands[0][-1], commands[0][commands[0].index("--target") + 1]

    page = (out / "report.html").read_text("utf-8")
    assert "This is a quick run" in page and "Departures from the paper" in page
    assert "Left out or changed" not in page
    results = page.partition("<body>")[2].partition("Departures from the paper")[0]
    words = re.findall(r"[\w-]+", re.sub(r"<[^>]*>|(?:tables|figures)/[\w.-]+", " ", results))
    assert not set(words) & ({*LEARNERS, *STEPS} - {"indices", "pairs", "log"})
    methods = html.unescape(page.partition("<h2>Methods</h2>")[2])
    assert [words for words in SETTINGS_THAT_RAN[name] if words not in methods] == []
    assert load_recipe(name).recipe.paper in methods.partition("References")[2]
    assert set(EXPECTED[name].split()) <= {file.stem for file in (out / "tables").iterdir()}
    for key in load_recipe(name).recipe.compare:
        assert pd.read_csv(out / f"tables/{key}.csv")["method"].iloc[-1] == "default"
    scores, held = pd.read_csv(out / "scores.csv"), pd.read_csv(out / "predictions.csv")
    assert scores["rmse"][0] == pytest.approx(
        np.sqrt(np.mean((held[target] - held[f"{target}_measured"]) ** 2))
    )
    assert scores["method"][0].endswith(ll.load(out / "model.leaflight").method)
    assert scores["r2"][0] > 0.5


def test_the_designs_have_the_papers_sizes():
    first = Design.of("wheat-transformer")
    whole = Design.of({key: value for key, value in first.spec.items() if key != "rows"})
    assert (len(Design.of("wheat-transfer")), len(whole), len(first)) == (85_680, 181_440, 30_240)
