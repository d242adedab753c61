"""A guard against slowing down: no command may take over a fifth longer than in the last release.

Both sides get the same simulated input, make their own models, and take turns with warm caches.
Times are medians.
``python benchmarks/bench_release.py fit map`` times only those commands.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from bench_fit import leaves
from harness import command, compare, seconds

# `make bench` installs the release here.
RELEASE = Path(os.environ.get("LEAFLIGHT_RELEASE", Path(__file__).parents[1] / ".venv-bench/release"))
SIDES = {"ours": {}, "release": {"PYTHONPATH": str(RELEASE)}}
_CORNERS = "420001,5349999 420032,5349999 420032,5349964 420001,5349964"
_SCANS = "demo/scans --traits demo/lab.xlsx --on plot,date"
# SIDE stands for the folder of each side's own results.
LINES = [
    "fit 100.csv --target cab -o SIDE/leaves",
    "fit 1000.csv --target cab -o SIDE/out",
    f"fit {_SCANS} --target cab -o SIDE/canopies",
    "map demo/drone.tif --model SIDE/canopies/model.leaflight --plots demo/plots.geojson -o SIDE/cab.tif",
    "map demo/drone.tif --index NDVI -o SIDE/ndvi.tif",
    "read demo/scans -o SIDE/out.csv",
    "read 20000.csv -o SIDE/out.parquet",
    "predict SIDE/leaves/model.leaflight 100.csv -o SIDE/out.csv",
    "predict SIDE/leaves/model.leaflight 20000.csv -o SIDE/out.csv",
    "update SIDE/leaves/model.leaflight 20.csv -o SIDE/out",
    "estimate 100.csv --level leaf -o SIDE/out.csv",
    "estimate 20000.csv --level leaf -o SIDE/out.csv",
    "suggest 100.csv -o SIDE/out.csv",
    "suggest 20000.csv -o SIDE/out.csv",
    "indices 100.csv -o SIDE/out.csv",
    "pairs 100.csv --target cab -o SIDE/out",
    "study paulownia-pls demo/leaves.csv --target cab --quick -o SIDE/out",
    "simulate canopy --rows 200 -o SIDE/out.parquet",
    "trial demo/scans --traits demo/design.csv --traits demo/quarter.csv --target cab -o SIDE/out "
    "--factors n_rate,cultivar --block block",
    "plots demo/drone.tif --rows 4 --columns 8 -o SIDE/out.gpkg --corners",
    "zones SIDE/cab.tif --rates 90,60,30 --width 3 -o SIDE/zones.shp",
]
_PREDICT = """
import timeit, leaflight as ll
model, scans = ll.fit(ll.read("100.csv"), "cab"), ll.read("20000.csv")
print(min(timeit.repeat(lambda: model.predict(scans), number=1, repeat=5)))
"""


def run_line(line, side):
    arguments = line.replace("SIDE", side).split() + ([_CORNERS] if line.endswith("--corners") else [])
    command(*arguments, "--overwrite", **SIDES[side])


def predict_in_python(side):
    line, environment = [sys.executable, "-c", _PREDICT], os.environ | SIDES[side]
    return float(subprocess.run(line, check=True, capture_output=True, env=environment).stdout)


def run(names=(), repeats=5):
    if not (RELEASE / "leaflight").is_dir():
        raise SystemExit(f"The release is not in {RELEASE}. Run this through `make bench`.")
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        # The release was compiled when it was installed, so both keep their bytecode in one place.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(Path(home, "bytecode")))
        command("demo", "-o", "demo")
        for count in (20, 100, 1000, 20_000):
            leaves(count, Path(f"{count}.csv"))
        for line in LINES:
            wanted = not names or line.split()[0] in names
            if wanted or line.endswith(("leaves", "canopies", "cab.tif")):  # later lines need these results
                for side in SIDES:
                    run_line(line, side)
            if wanted:
                turns = [
                    [seconds(partial(run_line, line, side), 1) for side in SIDES] for _ in range(repeats)
                ]
                ours, theirs = map(median, zip(*turns, strict=True))
                compare(line.partition(" -o ")[0][:58], ours, "the release", theirs, round(1 / 1.2, 3))
        if not names or "predict" in names:
            ours, theirs = map(predict_in_python, SIDES)
            compare("predict in Python, 20,000 × 2,151", ours, "the release", theirs, round(1 / 1.2, 3))


if __name__ == "__main__":
    run(sys.argv[1:])
