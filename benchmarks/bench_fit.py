"""The whole ``fit`` command against a scikit-learn script doing nested PLSR, on simulated leaves."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import command, compare, seconds

import leaflight as ll

PEER = """
import sys, pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
table = pd.read_csv(sys.argv[1], index_col=0)
y, X = table.pop("cab").to_numpy(), table.to_numpy()
search = GridSearchCV(PLSRegression(scale=False), {"n_components": range(1, 21)},
                      cv=KFold(10, shuffle=True, random_state=0), scoring="neg_mean_squared_error")
cross_val_predict(search, X, y, cv=KFold(5, shuffle=True, random_state=0))
"""
MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def leaves(count, path):
    """Simulated leaves on an ASD's 2,151 bands, with noise in both the scans and the lab values."""
    rng = np.random.default_rng(count)
    ranges = {"N": (1.2, 2.2), "cab": (10, 80), "car": (3, 15), "cw": (0.005, 0.025), "cm": (0.002, 0.012)}
    traits = pd.DataFrame({name: rng.uniform(*span, count) for name, span in ranges.items()})
    values = np.pad(ll.simulate(traits, "leaf").values, ((0, 0), (50, 0)), mode="edge")
    values = values * rng.normal(1, 0.02, (count, 1)) + rng.normal(0, 0.0005, values.shape)
    samples = pd.DataFrame({"cab": traits["cab"] + rng.normal(0, 2, count)})
    ll.Spectra(values, np.arange(350, 2501), samples).to_frame(True).round(5).to_csv(path)
    return path


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = leaves(200, folder / "200.csv")
        fit = ["fit", table, "--target", "cab", "-o", folder / "out", "--overwrite"]
        caches = {"LEAFLIGHT_CACHE": str(folder / "cache"), "NUMBA_CACHE_DIR": str(folder / "numba")}
        peer = seconds(lambda: subprocess.run([sys.executable, "-c", PEER, table], check=True), 2)
        first = seconds(lambda: command(*fit, **caches), 1)
        compare("fit, 200 × 2,151, first time (nothing compiled)", first, "nested PLSR script", peer, 0.5)
        compare(
            "fit, 200 × 2,151, cached",
            seconds(lambda: command(*fit, **caches)),
            "nested PLSR script",
            peer,
            2,
        )
        print(f"leaflight --help: {seconds(lambda: command('--help')):.2f} s")
        command(*fit)
        for count in (1250, 2500, 5000):
            line = [sys.executable, "-m", "leaflight", *fit]
            line[4] = leaves(count, folder / "large.csv")
            line = [sys.executable, "-c", MEMORY, *map(str, line)]
            peak = []
            took = seconds(lambda line=line, peak=peak: peak.append(int(subprocess.check_output(line))), 1)
            print(f"fit, {count:,} × 2,151: {took:.1f} s, {peak[0]} MB")
