"""The ``leaflight`` command. Each subcommand is a module here with a function ``command``.

Those modules import numerical libraries inside the function only, so that help is instant.
"""

import atexit
import gc
import io
import logging
import os
import sys
from importlib import import_module

import typer

from leaflight._utils.errors import LeaflightError
from leaflight._utils.events import log
from leaflight._utils.options import flag, quoted
from leaflight._utils.outputs import claiming_outputs
from leaflight._utils.run import Run
from leaflight._utils.version import __version__
from leaflight.cli.options.parsing import Command, with_common_options

COMMANDS = (
    "app",
    "shortcut",
    "demo",
    "read",
    "fit",
    "predict",
    "update",
    "estimate",
    "suggest",
    "trial",
    "plots",
    "map",
    "zones",
    "indices",
    "curves",
    "pairs",
    "simulate",
    "study",
    "methods",
)


def as_flag(name: str, value: object = None) -> str:
    """Word an option as it is typed after a command: ``--scale`` or ``--scale percent``."""
    if value is False:
        return flag(f"no_{name}")
    if value is None or value is True:
        return flag(name)
    word = quoted(value)
    if word.endswith("."):  # as n.d. does, whose end could not be told from that of the sentence
        word = f'"{word}"'
    return f"{flag(name)} {word}"


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"leaflight {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    """Leaf and canopy traits from reflectance spectra, with an honest error and a map."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in a message and status 1, not a traceback."""
    if arguments is None:
        arguments = sys.argv[1:]
        _spare_the_garbage_collector()
        # After loading and after each task, idle BLAS threads would keep a core busy for 2²⁸ cycles.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 110},
    )
    named = [name for name in arguments[:1] if name in COMMANDS]
    for name in named or COMMANDS:  # importing only the command that is run saves time
        command = import_module(f"{__name__}.{name}").command
        if name in arguments:
            app.command(name, cls=Command)(with_common_options(command))
        else:  # it is only listed, and building its options would take as long as importing it
            app.command(name, help=command.__doc__)(lambda: None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe cannot take every name
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with Run(word_option=as_flag), claiming_outputs():
            app(arguments, prog_name="leaflight")
    except LeaflightError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("The computer ran out of memory. Use fewer samples (--where) or fewer bands (--resample).")
    finally:
        log.removeHandler(handler)


def _spare_the_garbage_collector() -> None:
    """Keep it from searching all that is imported, over and over and at the exit: a fifth of a command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _fail(message: str) -> None:
    if os.environ.get("LEAFLIGHT_DEBUG"):
        raise
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(1)
