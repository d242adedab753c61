"""Runs of rows on all cores."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from leaflight.parallel import cores


def in_threads(job: Callable[[slice], object], rows: int, step: int) -> None:
    """Call ``job`` on each run of ``step`` rows. Only the main thread starts more threads."""
    parts = [slice(start, start + step) for start in range(0, rows, step)]
    if len(parts) > 1 and threading.current_thread() is threading.main_thread():
        with ThreadPoolExecutor(min(cores(), int(os.environ.get("NUMBA_NUM_THREADS", 1024)))) as pool:
            list(pool.map(job, parts))
        return
    for part in parts:
        job(part)
