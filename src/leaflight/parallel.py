"""One function over many blocks in bounded memory, on all cores or on a Dask cluster."""

import logging
import os
import pickle
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from leaflight import __version__
from leaflight.errors import LeaflightError

T = TypeVar("T")
R = TypeVar("R")

CONNECT_S = 5  # for a scheduler to answer
WORKERS_S = 30  # for a first worker, or for the replacement of the last one

# A function that starts an item, one that waits for what was started, and how many items run at once.
_Pool = tuple[Callable[[Any], Any], Callable[[Any], Any], int]


def cores() -> int:
    """``LEAFLIGHT_THREADS``, or the cores that this process may use."""
    if (asked := os.environ.get("LEAFLIGHT_THREADS", "")).isdecimal():
        return max(1, int(asked))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cores_are_free() -> bool:
    """False in a worker's thread, where the cores are already shared out."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are small: BLAS threads gain little on them, and on a busy machine cost tenfold."""
    with _libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(1)
def _libraries(modules: int) -> Any:
    """Looking for the libraries takes milliseconds, and only a new import can bring another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def map_blocks(
    function: Callable[[T], R], items: Iterable[T], scheduler: str | None = None, threads: int | None = None
) -> Generator[R, None, None]:
    """Yield ``function(item)`` in order, with at most two results per thread waiting.

    Without ``scheduler`` the calls run on ``threads`` threads (default: all cores), BLAS on one each.
    With the address of a Dask scheduler, ``function`` is pickled and sent once to each worker, and the items
    of a worker that dies run again on another. So the result must depend on the item alone.
    """
    pool = _on_dask(function, scheduler) if scheduler else _on_threads(function, threads or cores())
    with pool as (start, finish, width):
        running: deque[Any] = deque()
        for item in items:
            running.append(start(item))
            if len(running) > 2 * width:
                yield finish(running.popleft())
        while running:
            yield finish(running.popleft())


@contextmanager
def _on_threads(function: Callable[[Any], Any], threads: int) -> Iterator[_Pool]:
    pool = ThreadPoolExecutor(threads)
    with one_blas_thread():
        try:
            yield (lambda item: pool.submit(function, item)), (lambda future: future.result()), threads
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _on_dask(function: Callable[[Any], Any], address: str) -> Iterator[_Pool]:
    with _connect(address) as client:
        from distributed import KilledWorker

        def finish(future: Any) -> Any:
            while True:
                try:
                    return future.result(timeout=CONNECT_S)
                except TimeoutError:
                    if future.done() and future.status == "error":
                        raise
                    _worker_threads(client, address)
                except ModuleNotFoundError as error:
                    raise LeaflightError(
                        f"A worker of {address} lacks {error.name}. Install leaflight {__version__} on every "
                        "worker."
                    ) from None
                except KilledWorker:
                    raise LeaflightError(
                        f"One block killed several workers of {address}. Give each more memory "
                        "(--memory-limit)."
                    ) from None

        width = _worker_threads(client, address)
        # A task, not scattered data: Dask can repeat a task when the worker that held it dies.
        shared = client.submit(_unpack, pickle.dumps(function), __version__, pure=False)
        yield (lambda item: client.submit(_call, shared, pickle.dumps(item), pure=False)), finish, width


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise LeaflightError(
            "--scheduler needs Dask. Install it with: pip install 'leaflight[cluster]'"
        ) from None
    from concurrent.futures import CancelledError

    # Its tracebacks about a lost connection would bury our own message.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)

    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, KeyError) as error:
        raise LeaflightError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler` and give the "
            "address that it prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        try:
            yield client
        except CancelledError:
            raise LeaflightError(
                f"The Dask scheduler at {address} went away. Restart it and run again."
            ) from None


def _worker_threads(client: Any, address: str) -> int:
    """The threads of all workers, after waiting a while for there to be any."""
    deadline = time.monotonic() + WORKERS_S
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise LeaflightError(f"The scheduler has no workers. Start some with `dask worker {address}`.")
        time.sleep(0.1)
    return threads


def _unpack(function: bytes, version: str) -> Any:
    if version != __version__:
        raise LeaflightError(
            f"A worker has leaflight {__version__}, but this is {version}. Install the same."
        )
    return pickle.loads(function)


def _call(function: Callable[[Any], Any], item: bytes) -> Any:
    # Pickled, so that Dask does not search the item for keys and tasks of its own.
    return function(pickle.loads(item))
