"""Outputs appear whole or not at all, replace an old output only on request, and never replace an input."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from leaflight._utils.errors import LeaflightError
from leaflight._utils.outputs.locks import PARTIAL, claim, is_staged, remove_if_empty, staging_folder
from leaflight._utils.outputs.manifest import MANIFEST, earlier_files, write_manifest
from leaflight._utils.outputs.manifest import folder_names as folder_names
from leaflight._utils.outputs.manifest import safe_name as safe_name
from leaflight._utils.paths import expand_home
from leaflight._utils.run import check_cancelled, option

PathArg = str | os.PathLike[str]
Inputs = Iterable[PathArg | None]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NOT_CONTENT = (PARTIAL, MANIFEST, ".DS_Store", "Thumbs.db", "desktop.ini")  # hidden from the user
_claims: ContextVar[ExitStack | None] = ContextVar("leaflight_claims", default=None)


@contextmanager
def claiming_outputs() -> Iterator[None]:
    """Keep other runs from each output that ``check_output`` passes inside this block, until it ends."""
    with ExitStack() as claims:
        token = _claims.set(claims)
        try:
            yield
        finally:
            _claims.reset(token)


def check_output(path: PathArg, overwrite: bool = False, inputs: Inputs = (), folder: bool = False) -> Path:
    """Refuse, before any work starts, an output that could not or should not be written."""
    path = expand_home(path)
    if path.exists() and path.is_dir() != folder:
        found, needed = ("file", "folder") if folder else ("folder", "file")
        raise _refusal(
            f"{path} is a {found}, but the output is a {needed}. Choose another name.", cause="wrong-kind"
        )
    _refuse_input(path, inputs)
    home = path if path.is_dir() else next(above for above in path.absolute().parents if above.exists())
    if not home.is_dir():
        raise _refusal(
            f"Cannot write {path}: {home} is a file, not a folder. Choose another output.",
            cause="below-a-file",
        )
    if not os.access(home, os.W_OK):
        raise _refusal(
            f"Cannot write in {home}. Choose an output in a folder that you may write to.", cause="read-only"
        )
    if claims := _claims.get():
        claims.enter_context(claim(path))
    if not overwrite and _is_taken(path):
        raise LeaflightError(
            f"{path} already exists. Choose another name, or pass {option('overwrite', True)}.",
            code="output-exists",
            option="overwrite",
        )
    return path


def is_input(path: Path, inputs: Inputs) -> bool:
    """Tell whether ``path`` is one of the input files, under any name."""
    return bool(_inputs_among([path], inputs))


def _inputs_among(paths: Iterable[Path], inputs: Inputs) -> list[Path]:
    """List the paths that are input files, looking at each file once."""
    present = [path for path in paths if path.is_file()]
    if not present:
        return []
    given = {_identity(file) for item in inputs if item and os.path.isfile(file := expand_home(item))}
    return [path for path in present if _identity(path) in given]


def _identity(path: Path) -> tuple[int, int] | str:
    """Identify a file by its number or, on drives that give every file 0 (such as WebDAV), by its path."""
    found = path.stat()
    return (found.st_dev, found.st_ino) if found.st_ino else str(path.resolve()).casefold()


@contextmanager
def whole_file(path: PathArg) -> Iterator[Path]:
    """Yield a temporary path with the same name, which becomes ``path`` if the block ends without error."""
    path = expand_home(path)
    if is_staged(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
        return
    with _naming_failures(path), staging_folder(path, path.parent) as staging:
        yield staging / path.name
        _move(staging / path.name, path, path)


@contextmanager
def whole_files(
    path: PathArg, inputs: Inputs = (), *, overwrite: bool, outdated: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield a temporary folder for the file ``path`` and its side files, which all land or none does.

    ``outdated`` are the side files of an earlier run. They are removed along with it, unless they are inputs.
    """
    path, inputs = expand_home(path), list(inputs)
    with _naming_failures(path), claim(path), staging_folder(path, path.parent) as staging:
        check_output(path, overwrite, inputs)
        (new := staging / "new").mkdir()
        yield new
        _swap_in(new, path.parent, list(outdated), inputs)


@contextmanager
def whole_folder(path: PathArg, inputs: Inputs = (), *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary folder whose files move into ``path`` if the block ends without error.

    The files that the last run wrote there are removed, unless they are ``inputs``. Other files stay.
    """
    path, inputs = check_output(path, overwrite, folder=True), list(inputs)
    home = path if path.is_dir() else path.parent
    with _naming_failures(path), claim(path), staging_folder(path, home) as staging:
        check_output(path, overwrite, folder=True)  # another run may have finished in the meantime
        (new := staging / "new").mkdir()
        yield new
        write_manifest(new)
        _swap_in(new, path, earlier_files(path), inputs)


def _swap_in(new: Path, home: Path, outdated: list[Path], inputs: list[PathArg | None]) -> None:
    """Move the old files aside and the new ones in. If any move fails, undo those before it."""
    check_cancelled()
    arrivals = {file: home / file.relative_to(new) for file in sorted(new.rglob("*")) if file.is_file()}
    protected = _inputs_among([*arrivals.values(), *outdated], inputs)
    for target in arrivals.values():
        _refuse_input(target, protected)
        if target.is_dir():
            raise _refusal(
                f"{target} is a folder, but a file of that name is to be written. Move it away.",
                cause="wrong-kind",
            )
    outdated = [file for file in outdated if file not in protected]
    with ExitStack() as undo:
        for number, old in enumerate([*arrivals.values(), *outdated]):
            if os.path.lexists(old):
                aside = new.with_name(f"old-{number}")
                _move(old, aside, old)
                undo.callback(os.replace, aside, old)
        for file, target in arrivals.items():
            for folder in reversed(target.parents):
                if not folder.is_dir():
                    folder.mkdir()
                    undo.callback(remove_if_empty, folder)
            _move(file, target, target)
            undo.callback(os.replace, target, file)
        undo.pop_all()
    emptied = {folder for file in outdated for folder in file.parents if home in folder.parents}
    for folder in sorted(emptied, reverse=True):
        remove_if_empty(folder)


def _move(source: Path, target: Path, output: Path) -> None:
    try:
        os.replace(source, target)
    except PermissionError as error:  # Windows does not move a file that is open
        raise LeaflightError(
            f"Cannot replace {output}: it is open in another program, such as Excel or QGIS, or it is "
            "protected. Nothing was changed. Close it and run again, or choose another output.",
            code="output-open",
            option="output",
            path=str(output),
        ) from error


@contextmanager
def _naming_failures(output: Path) -> Iterator[None]:
    """Make a failure to write speak of the user's output, not of a temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            reason = f"{os.strerror(error.errno)}, so nothing was written or changed"
            raise OSError(error.errno, reason, str(output)) from error
        with suppress(TypeError):  # not every error names a file
            if is_staged(Path(error.filename)):
                raise OSError(error.errno, error.strerror, str(output)) from error
        raise


def _is_taken(path: Path) -> bool:
    if path.is_dir():
        return any(not entry.name.startswith(_NOT_CONTENT) for entry in path.iterdir())
    return path.exists()


def _refuse_input(path: Path, inputs: Inputs) -> None:
    if is_input(path, inputs):
        raise _refusal(
            f"{path} is an input, and inputs are never replaced. Choose another output.", cause="is-input"
        )


def _refusal(message: str, cause: str) -> LeaflightError:
    return LeaflightError(message, code="output-unusable", option="output", cause=cause)
