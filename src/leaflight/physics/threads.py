"""Runs of rows on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def in_threads(job: Callable[[slice], object], rows: int, step: int) -> None:
    """Call ``job`` on each run of ``step`` rows, on as many threads as ``NUMBA_NUM_THREADS`` or the cores."""
    parts = [slice(start, start + step) for start in range(0, rows, step)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(len(parts), int(os.environ.get("NUMBA_NUM_THREADS", cores)))
    if threads <= 1:
        for part in parts:
            job(part)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(job, parts))
