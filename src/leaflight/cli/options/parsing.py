"""What holds for the options of every command: no repeat is lost, and ``~`` stands for the home folder."""

import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.paths import expand_home
from leaflight.cli.options.help import HelpAll, ShortHelp
from leaflight.cli.output import showing_notices

# An option with one of these metavars takes a list with commas, so its repeats can be joined into one.
_LISTS = ("COLS", "DATES", "NAMES", "RANGES")
_Verbose = Annotated[bool, Option("--verbose", "-v", help="Show every notice, as it comes.")]


class Command(ShortHelp):
    """A command in which a repeated option uses every value or is refused. Typer keeps only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined = []
        for option, values in self._repeats(ctx, args).items():
            if not (option.metavar or "").startswith(_LISTS):
                raise LeaflightError(
                    f"{option.opts[0]} takes one value, but was given {len(values)}: {listing(values)}. "
                    "Keep one of them.",
                    code="option-repeated",
                )
            joined += [option.opts[0], ",".join(values)]
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*args[:end], *joined, *args[end:]])

    def _repeats(self, ctx: Any, args: list[str]) -> dict[Any, list[str]]:
        """Find the options of one value that were given several, by parsing as if they could be repeated."""
        options: list[Any] = [option for option in self.params if option.param_type_name == "option"]
        single = [option for option in options if not option.multiple and not option.is_flag]
        for option in single:
            option.multiple = True
        try:
            given = self.make_parser(ctx).parse_args(list(args))[0]
        finally:
            for option in single:
                option.multiple = False
        distinct = {option: list(dict.fromkeys(given.get(option.name) or ())) for option in single}
        return {option: values for option, values in distinct.items() if len(values) > 1}


def with_common_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command ``--verbose`` and ``--help-all``, and expand ``~`` in each ``Path`` that it takes."""

    @functools.wraps(command)
    def run(verbose: bool, help_all: bool, **given: Any) -> None:
        paths = {name: expand_home(value) for name, value in given.items() if isinstance(value, Path)}
        with showing_notices(verbose):
            command(**given | paths)

    parameters = list(inspect.signature(command).parameters.values())
    for name, annotation in (("verbose", _Verbose), ("help_all", HelpAll)):
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=False, annotation=annotation))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
