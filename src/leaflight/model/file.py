"""The model file: a zip of one JSON document and its arrays, with a format version."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from leaflight._utils.errors import LeaflightError
from leaflight._utils.notices import Caution
from leaflight._utils.outputs import PathArg, check_output, whole_file
from leaflight._utils.paths import one_path
from leaflight._utils.records import DAMAGE, decode, read_archive, write_archive
from leaflight._utils.version import __version__
from leaflight.ops import register_all

T = TypeVar("T")

FORMAT = 3

# A folder's name may hold spaces, but ends no sentence, item of a list or file name.
_FOLDER = r"(?![\s/\\])(?:(?!\.\w{1,9}[ ,')]|[,;:.] )[^/\\\n])*[^/\\\s]"
_ABSOLUTE_FOLDERS = re.compile(rf"(?<![^\s'\"(=|])(?:[A-Za-z]:[\\/]+|\\\\|//?)(?:{_FOLDER}[/\\]+)+")


def without_absolute_paths(value: Any) -> Any:
    """Cut each absolute path down to its last name, in a text or in lists, tuples and dicts of them."""
    if isinstance(value, str):
        shortened = _ABSOLUTE_FOLDERS.sub("", value)
        return Caution(shortened) if isinstance(value, Caution) else shortened
    if isinstance(value, dict):
        return {key: without_absolute_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(without_absolute_paths, value))
    return value


def write_model(path: PathArg, model: Any) -> None:
    """Write a record as a model file, whole or not at all."""
    with whole_file(check_output(path, overwrite=True)) as partial:
        write_archive(partial, model, format="leaflight model", format_version=FORMAT, written_by=__version__)


def read_model(path: PathArg, kind: type[T], check: Callable[[T], None]) -> T:
    """Read the record of this ``kind`` from a model file, or from the ``model.leaflight`` of a folder."""
    path = model_path(path)
    if not path.is_file():
        raise LeaflightError(
            f"There is no model file {path}. fit writes one, as model.leaflight.", code="no-file"
        )
    register_all()
    writer = __version__
    try:
        document, arrays = read_archive(path)
        writer = str(document.get("written_by"))
        if document["format_version"] > FORMAT:
            raise LeaflightError(
                f"it is in format {document['format_version']}, from a newer leaflight ({writer}); this one "
                f"({__version__}) reads format {FORMAT}. Upgrade leaflight.",
                code="model-newer",
            )
        model = decode(document["content"], arrays, checked=True)
        if not isinstance(model, kind):
            raise TypeError("The file holds another kind of record.")
        check(model)
    except LeaflightError as error:
        raise LeaflightError(f"Cannot open {path}: {error}", code="model-refused", cause=error.code) from None
    except DAMAGE as error:
        advice = "Copy it again, or fit anew."
        if _release(writer) > _release(__version__):
            advice = f"Or it uses parts that only leaflight {writer[:20]} has: upgrade leaflight."
        raise LeaflightError(
            f"{path} is damaged or is not a leaflight model. {advice}", code="model-damaged"
        ) from error
    return model


def model_path(path: PathArg) -> Path:
    """Find the model file that a path stands for: itself, or the ``model.leaflight`` in that folder."""
    found = Path(one_path(path, "model"))
    return found / "model.leaflight" if found.is_dir() else found


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version[:20])[:3]]
