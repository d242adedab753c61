"""The shuffle test of each selector at its default settings, inside ``fit``, on 60 real leaves."""

import logging

import numpy as np
import pandas as pd
from harness import DATA

import leaflight as ll

STEPS = (
    "cars",
    "scars",
    "spa",
    "uve",
    "vip",
    "corr",
    "corr-water",
    "forest-screen",
    "pairs",
    "best-transform",
)


def run(shuffles=10, every=20):
    logging.getLogger("leaflight").setLevel(logging.ERROR)
    leaves = ll.read(DATA / "leaf/ely_crops.csv.gz").take_bands(slice(None, None, every))
    leaves = leaves.take(np.random.default_rng(0).permutation(len(leaves))[:60])
    y = leaves.column("n_g_m2").to_numpy()
    labels = [y, *(np.random.default_rng(seed).permutation(y) for seed in range(shuffles))]
    for step in STEPS:
        tables = [leaves.replace(samples=pd.DataFrame({"y": values})) for values in labels]
        true, *shuffled = (
            ll.fit(t, "y", method=f"{step}+plsr", folds=5).record["scores"][0]["r2"] for t in tables
        )
        goal = "met" if np.mean(shuffled) <= 0.05 else "MISSED"
        print(f"{step:<16}R² {true:5.2f}; shuffled {np.mean(shuffled):5.2f}  target 0.05 {goal}", flush=True)


if __name__ == "__main__":
    run()
