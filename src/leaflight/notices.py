"""Notices and progress. Both go to standard error, so results can be piped."""

import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("leaflight")

_LOG_EVERY_S = 15
_showing = threading.Lock()


def notice(text: str, notes: list[str] | None = None) -> None:
    """Tell the user what was done or decided, and keep the sentence in ``notes`` for the report."""
    log.warning(text)
    if notes is not None:
        notes.append(text)


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield ``items``, with a bar on a terminal and an occasional line in a log."""
    total = len(items) if total is None else total  # type: ignore[arg-type]
    if threading.current_thread() is not threading.main_thread() or not _showing.acquire(blocking=False):
        yield from items  # the work that this is part of shows its own progress
        return
    try:
        yield from _shown(items, label, total)
    finally:
        _showing.release()


def _shown(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, label, total=total, console=Console(stderr=True), transient=True)
        return
    start = last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last > _LOG_EVERY_S and done < total:
            last = now
            log.info(
                "%s: %d of %d, about %.0f s left", label, done, total, (now - start) * (total / done - 1)
            )
