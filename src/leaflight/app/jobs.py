"""Long work, in a thread of its own. A job belongs to the app and not to a page, so it outlives a reload."""

import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any
from weakref import WeakSet

from leaflight._utils.errors import LeaflightError
from leaflight._utils.events import Notice, Progress
from leaflight._utils.run import Cancelled, Run
from leaflight.app.wording import as_field, as_problem

_SHARED_LIBRARIES = ("numpy", "pandas", "rasterio", "shapely")
RUN_LIBRARIES = ("matplotlib", "scipy", "sklearn")  # only runs need these, so no screen waits for them


def import_shared_libraries(names: Sequence[str] = _SHARED_LIBRARIES) -> None:
    """Import the packages that several threads may need at once, each by its own name.

    Two threads that first enter a package through different submodules can be handed it half made.
    """
    for name in names:
        import_module(name)


class Job:
    """Work that starts at once. It ends with a ``result``, with an ``error``, or ``cancelled``."""

    def __init__(self, title: str, work: Callable[["Job"], Any], key: Any = None) -> None:
        self.title, self.key = title, key
        self.status = ""
        self.share: float | None = None  # of the present stage, if it is known
        self.notices: list[Notice] = []
        self.result: Any = None
        self.error: LeaflightError | None = None
        self.running = True
        self._run = Run(on_notice=self._note, on_progress=self._advance, word_option=as_field)
        self._thread = threading.Thread(target=self._do, args=[work], daemon=True)
        _jobs.add(self)
        self._thread.start()

    @property
    def cancelled(self) -> bool:
        """Whether the job was asked to stop before it had a result."""
        return self._run.cancelled and self.result is None

    def cancel(self) -> None:
        """Ask the work to stop at its next check."""
        self.status = "Stopping…"
        self._run.cancel()

    def wait(self, seconds: float) -> None:
        """Wait until the work has ended, but no longer than this."""
        self._thread.join(seconds)

    def _do(self, work: Callable[["Job"], Any]) -> None:
        try:
            import_shared_libraries()
            with self._run:
                self.result = work(self)
        except Cancelled:
            pass
        except Exception as error:
            self.error = as_problem(error)
        finally:
            self.running = False

    def _note(self, notice: Notice) -> None:
        if notice.code == "status":
            self.status = notice.text
        else:
            self.notices.append(notice)

    def _advance(self, progress: Progress) -> None:
        if progress.finished or not progress.total:
            self.status, self.share = "", None
        else:
            self.status = f"{progress.label}: {progress.done:,} of {progress.total:,}"
            self.share = progress.done / progress.total


_jobs: WeakSet[Job] = WeakSet()


def stop_jobs(jobs: Sequence[Job]) -> None:
    """Cancel these jobs, and give each a moment to tidy up."""
    for job in jobs:
        job.cancel()
    for job in jobs:
        job.wait(2)


def stop_every_job() -> None:
    """Stop even the jobs of no project. Python crashes if it exits while one is drawing a figure."""
    stop_jobs(list(_jobs))
