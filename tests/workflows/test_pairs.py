import numpy as np
import pandas as pd
import pytest
from support.leaves import leaves, noticed

import leaflight as ll


def trial(labels=None):
    rng = np.random.default_rng(0)
    nm = np.r_[400:700:10, 900:1200:10]
    X = 0.3 + 0.05 * rng.normal(size=(60, len(nm))) + 0.2 * (nm > 800)
    y = X[:, 40] / X[:, 10] + rng.normal(0, 0.01, 60) if labels is None else labels
    return ll.Spectra(X, nm, pd.DataFrame({"y": y, "site": np.arange(60) // 20}))


def test_a_real_pair_is_found_in_every_fold_and_predicts_the_test_set():
    search = ll.pairs(trial(), "y", transforms="raw", test="site=2")
    best = search.table.iloc[0]
    assert (best["formula"], best["found_in_folds"]) == ("R1000 / R500", 1)
    scores = search.scores[search.scores["method"].str.startswith("best pair")]
    assert scores["n"].tolist() == [20, 40] and (scores["r2"] > 0.9).all()


def test_noise_gives_a_high_r_but_no_skill():
    searches = [ll.pairs(trial(np.random.default_rng(s).random(60)), "y", count=10) for s in (1, 2, 3)]
    assert all(abs(search.table["r"][0]) > 0.45 for search in searches)
    assert (np.mean([search.scores["r2"] for search in searches], axis=0) < 0.05).all()


def test_the_command_writes_the_table_the_scores_and_the_maps(cli, tmp_path):
    trial().to_frame(samples=True).to_csv(tmp_path / "in.csv")
    arguments = ["pairs", tmp_path / "in.csv", "--target", "y", "--group", "site", "-o", tmp_path / "out"]
    done = cli(*arguments, "--transforms", "raw")
    assert done.status == 0 and "R1000 / R500" in done.out and "3 folds by site" in done.out
    table = pd.read_csv(tmp_path / "out/pairs.csv")
    assert table.iloc[0, :5].tolist() == ["raw", "RI", 1000, 500, pytest.approx(1, abs=0.01)]
    assert list(table)[:5] == ["transform", "type", "nm1", "nm2", "r"]
    assert table["r"].abs().is_monotonic_decreasing
    assert {file.name for file in (tmp_path / "out").glob("[!.]*")} == {
        "pairs.csv",
        "scores.csv",
        "heatmap_raw.png",
        "heatmap_raw.svg",
        "report.html",
        "tables.xlsx",
    }
    assert cli(*arguments).code == "output-exists"


def test_a_heat_map_shows_r_at_its_wavelengths_and_leaves_gaps_empty():
    from leaflight.report.pairs.page import heat_map_figure

    search = ll.pairs(trial(), "y", transforms="raw", types="RI", folds=2)
    picture = heat_map_figure(next(search.heat_maps()), "y").axes[0].images[0].get_array()
    a, b, gap = (round((nm - 400) / 790 * (len(picture) - 1)) for nm in (1000, 500, 800))
    assert picture[b, a] == pytest.approx(search.table["r"][0], abs=1e-4)
    assert picture.mask[gap].all()


def test_a_best_pair_that_fails_on_held_out_samples_is_a_caution():
    scans = leaves(40, 0)
    scans = scans.replace(samples=scans.samples.assign(luck=np.random.default_rng(0).normal(size=40)))
    for target in "cab", "luck":
        _, notices = noticed(ll.pairs, scans, target, transforms="raw", level="leaf")
        assert ("poor-pair" in notices) == (target == "luck")
