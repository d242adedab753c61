"""All that the app holds while it runs: the open project, its runs and its jobs. Every page shares it."""

import copy
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from leaflight._utils.errors import LeaflightError
from leaflight._utils.options import OptionGroup, as_list
from leaflight._utils.outputs import PathArg
from leaflight.app.belonging import Choices
from leaflight.app.correction_sheets import follow_moves
from leaflight.app.inputs import files_among, fingerprint, stamp
from leaflight.app.jobs import RUN_LIBRARIES, Job, import_shared_libraries, stop_jobs
from leaflight.app.project import Project, ProjectAtStart, part_of
from leaflight.app.runs import MODEL_FILE, SavedRun, Task, carry_out, saved_runs

Group = TypeVar("Group", bound=OptionGroup)


@dataclass(frozen=True)
class Attempt:
    """What a command's latest job was started with."""

    project: ProjectAtStart
    stamps: dict[str, Any]  # of the project's input files
    again: Callable[[], None]


class Workspace:
    """The open project. Its folder is the working folder, so a path means the same here as in a command."""

    def __init__(self, project: Project) -> None:
        self.jobs: dict[str, Job] = {}  # the latest run of each command
        self._views: dict[str, Job] = {}
        self.open(project)

    @property
    def project(self) -> Project:
        """The project. If its folder was renamed, the working folder has gone along and tells where to."""
        if not self._project.folder.is_dir():
            with suppress(FileNotFoundError):  # it was deleted
                self._project.turn_to(Path.cwd())
                self._runs = saved_runs(self._project)
        return self._project

    def open(self, project: Project) -> None:
        """Turn to a project."""
        if any(job.running for job in self.jobs.values()):
            raise LeaflightError("Work is still under way in this project. Wait for it, or cancel it.")
        stop_jobs([*self.jobs.values(), *self._views.values()])
        os.chdir(project.folder)
        self._project, self.jobs, self._views = project, {}, {}
        self._runs = saved_runs(project)

    def options(self, section: str, group: type[Group]) -> Group:
        """Fill a group of options with a section's choices, or refuse one that is not valid."""
        chosen = {spec.name: self.project.get(section, spec.name) for spec in group.specs()}
        return group.from_arguments(chosen)

    def paths(self, section: str, name: str = "paths") -> list[str]:
        """List the files that were chosen for an option."""
        return [str(path) for path in as_list(self.project.get(section, name))]

    def runs(self, *commands: str) -> list[SavedRun]:
        """List the runs of these commands, or all, the latest first."""
        chosen = [run for run in self._runs if not commands or run.command in commands]
        return [run for run in chosen if run.folder.is_dir()]

    def run_behind(self, path: str) -> SavedRun | None:
        """Find the run that wrote a file, such as a model or a map."""
        return next((run for run in self._runs if (self.project.folder / path).parent == run.folder), None)

    def model(self, section: str) -> str | None:
        """Give the model that a section uses: the chosen one, or else the latest that is not a study's."""
        fitted = [self.project.relative(run.folder / MODEL_FILE) for run in self.runs("fit", "update")[:1]]
        chosen = self.project.get(section, "model", "")
        was_deleted = chosen.startswith("results/") and not os.path.exists(chosen)
        return chosen if chosen and not was_deleted else next(iter(fitted), None)

    def use_model(self, section: str, path: str | None) -> None:
        """Choose a model. Whatever was set for the one on show stays with that one."""
        self.project.choose(section, model=self.model(section))
        self.project.choose(section, model=path)

    def relocate(self, old: str, new: PathArg) -> None:
        """Follow an input that has moved, in the choices and in the earlier runs."""
        self.project.relocate(old, self.project.relative(new))
        follow_moves(self.project)
        self._runs = saved_runs(self.project)

    def start(self, command: str, title: str, make_task: Callable[["Workspace"], Task]) -> None:
        """Start a run as ``jobs[command]``, from the choices of this moment. Its key is an ``Attempt``."""
        if command in self.jobs and self.jobs[command].running:
            return
        at_start, project = copy.copy(self), ProjectAtStart(self.project)
        at_start._project = project
        stamps = {path: stamp(path) for values in project.choices.values() for path in files_among(values)}

        def work(job: Job) -> SavedRun:
            import_shared_libraries(RUN_LIBRARIES)
            run = carry_out(make_task(at_start), project, job.notices)
            self._take_in(run)
            return run

        self.jobs[command] = Job(
            title, work, Attempt(project, stamps, lambda: self.start(command, title, make_task))
        )

    def _take_in(self, run: SavedRun) -> None:
        """List a new run. Its model takes over wherever the one before it was in use."""
        if run.command in ("fit", "update"):
            latest, new = self.model(""), self.project.relative(run.folder / MODEL_FILE)
            for section in ("predict", "map", "update"):
                if self.model(section) == latest:
                    # An update that is run again must start from the same model.
                    self.use_model(section, latest if section == run.command else new)
        self._runs = saved_runs(self.project)

    def changes_since(self, run: SavedRun) -> tuple[list[str], list[str]]:
        """List the options that were changed since a run, and its input files that were."""
        files = [path for path, mark in run.inputs.items() if fingerprint(path) != mark]
        return self._changed_options(run.choices), files

    def is_overtaken(self, job: Job) -> bool:
        """Tell whether a choice or a file that a job was started with has changed since."""
        attempt: Attempt = job.key
        has_new_files = any(stamp(path) != then for path, then in attempt.stamps.items())
        return has_new_files or bool(self._changed_options(attempt.project.consulted()))

    def _changed_options(self, consulted: Choices) -> list[str]:
        changed = []
        for key, then in consulted.items():
            now = part_of(self.project.choices, key)
            changed += [name for name in then | now if then.get(name) != now.get(name)]
        return list(dict.fromkeys(changed))

    def view(self, name: str, title: str, key: Any, work: Callable[[], Any]) -> Job:
        """Return the job that works out something to look at. It starts anew whenever ``key`` changes."""
        job = self._views.get(name)
        if job is None or job.key != key:
            if job:
                job.cancel()
            job = self._views[name] = Job(title, lambda _: work(), key)
        return job

    def drop_view(self, job: Job) -> None:
        """Forget a view, so that it is worked out again."""
        job.cancel()
        self._views = {name: other for name, other in self._views.items() if other is not job}
