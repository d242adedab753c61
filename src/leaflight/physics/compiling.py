"""How the kernels are compiled and spread over the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba

# Fused multiply-adds and branch-free min and max, but no reordering: the formulas are arranged to keep digits.
_FAST = frozenset({"contract", "nnan", "ninf", "nsz"})
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def helper(function: Callable[..., Any], reorder: bool = False) -> Any:
    """Compile a part of a kernel. Keep it in the kernel's file, which is all that Numba's cache watches."""
    fastmath = {*_FAST, "reassoc"} if reorder else set(_FAST)
    return numba.njit(function, fastmath=fastmath, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point that releases the interpreter lock, and keep it between runs if possible.

    Numba keeps it beside the source or, where that is read-only, in the user's cache folder.
    """
    options = {"fastmath": set(_FAST), "nogil": True, **_OPTIONS}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # neither can be written
        return numba.njit(function, **options)


def in_threads(job: Callable[[slice], object], rows: int, step: int) -> None:
    """Call ``job`` on each run of ``step`` rows, on as many threads as ``NUMBA_NUM_THREADS`` or the cores."""
    parts = [slice(start, start + step) for start in range(0, rows, step)]
    threads = min(len(parts), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if threads <= 1:
        for part in parts:
            job(part)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(job, parts))
