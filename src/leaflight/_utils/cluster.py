"""Running blocks of work on a Dask cluster."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from leaflight._utils.errors import LeaflightError
from leaflight._utils.run import Run, check_cancelled, option
from leaflight._utils.version import __version__

CONNECT_S = 5  # for a scheduler to answer
WORKERS_S = 30  # for a first worker, or for the replacement of the last one
_POLL_S = 0.5


class Pool(NamedTuple):
    """How to ``start`` an item, how to ``finish`` what was started, and how many items run at once."""

    start: Callable[[Any], Any]
    finish: Callable[[Any], Any]
    width: int


@contextmanager
def on_cluster(function: Callable[[Any], Any], address: str) -> Iterator[Pool]:
    """Connect to the scheduler at ``address``, and send ``function`` once to each worker."""
    with _connect(address) as client:
        from distributed import KilledWorker

        def finish(future: Any) -> Any:
            while True:
                try:
                    return future.result(timeout=_POLL_S)
                except TimeoutError:
                    check_cancelled()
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
                        "when you start it."
                    ) from None

        width = _worker_threads(client, address)
        # A task, not scattered data: Dask can repeat a task when the worker that held it dies.
        shared = client.submit(_unpack, pickle.dumps(function), __version__, pure=False)
        yield Pool(lambda item: client.submit(_call, shared, pickle.dumps(item), pure=False), finish, width)


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise LeaflightError(
            f"{option('scheduler')} needs Dask. In leaflight's folder, run: pip install '.[cluster]'",
            code="missing-library",
            option="scheduler",
        ) from None
    from concurrent.futures import CancelledError

    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, KeyError) as error:
        raise LeaflightError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler` and give the "
            "address that it prints, such as tcp://127.0.0.1:8786.",
            code="no-scheduler",
        ) from None

    def only_critical(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.CRITICAL

    # Dask's tracebacks about a lost connection would bury our own message.
    logger = logging.getLogger("distributed.client")
    logger.addFilter(only_critical)
    try:
        with client:
            yield client
    except CancelledError:
        raise LeaflightError(
            f"The Dask scheduler at {address} went away. Restart it and run again."
        ) from None
    finally:
        logger.removeFilter(only_critical)


def _worker_threads(client: Any, address: str) -> int:
    """Count the threads of all workers, after waiting a while for there to be any."""
    deadline = time.monotonic() + WORKERS_S
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise LeaflightError(
                f"The scheduler has no workers. Start some with `dask worker {address}`.", code="no-workers"
            )
        check_cancelled()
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
    with Run(cores=1, on_progress=None):
        return function(pickle.loads(item))
