"""The shuffle test inside ``fit``, on 60 real leaves: each selector, or the methods named.

python benchmarks/bench_selection.py default stack6 all     # all is --compare all
"""

import logging
import sys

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


def run(*methods, shuffles=10, every=20):
    logging.getLogger("leaflight").setLevel(logging.ERROR)
    leaves = ll.read(DATA / "leaf/ely_crops.csv.gz").take_bands(slice(None, None, every))
    leaves = leaves.take(np.random.default_rng(0).permutation(len(leaves))[:60])
    y = leaves.column("n_g_m2").to_numpy()
    labels = [y, *(np.random.default_rng(seed).permutation(y) for seed in range(shuffles))]
    tables = [leaves.replace(samples=pd.DataFrame({"y": values})) for values in labels]
    for name in methods or [f"{step}+plsr" for step in STEPS]:
        choice = {"compare" if name == "all" else "method": name}
        true, *shuffled = (ll.fit(table, "y", folds=5, **choice).scores["r2"][0] for table in tables)
        goal = "met" if np.mean(shuffled) <= 0.05 else "MISSED"
        print(f"{name:<22}R² {true:5.2f}; shuffled {np.mean(shuffled):5.2f}  target 0.05 {goal}", flush=True)


if __name__ == "__main__":
    run(*sys.argv[1:])
