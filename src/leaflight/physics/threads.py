"""Runs of rows on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from leaflight.parallel import cores, cores_are_free


def in_threads(job: Callable[[slice], object], rows: int, step: int) -> None:
    """Call ``job`` on each run of ``step`` rows. Only the main thread starts more threads."""
    parts = [slice(start, start + step) for start in range(0, rows, step)]
    if len(parts) > 1 and cores_are_free():
        with ThreadPoolExecutor(min(cores(), int(os.environ.get("NUMBA_NUM_THREADS", 1024)))) as pool:
            list(pool.map(job, parts))
        return
    for part in parts:
        job(part)
