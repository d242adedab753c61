"""Side-by-side timing. Each ``bench_*.py`` has a ``run()`` that prints its rows with ``compare``."""

import os
import subprocess
import sys
import time
from pathlib import Path

# Some benchmarks share their simulated data with the tests, in tests/support.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

DATA = Path(os.environ.get("LEAFLIGHT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def seconds(job, repeats=3):
    """The best wall time of ``job()``."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments, **environment):
    """Run ``leaflight`` in a new process, as a user would."""
    line = [sys.executable, "-m", "leaflight", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True, env={**os.environ, **environment})


def compare(job, ours, peer, theirs, target=None):
    """Print two times in seconds and their ratio."""
    ratio = theirs / ours
    goal = "" if target is None else f"  target {target:g}× {'met' if ratio >= target else 'MISSED'}"
    print(f"{job:<58} {ours:9.4f} s | {peer:<26} {theirs:9.4f} s | {ratio:7.2f}×{goal}", flush=True)
