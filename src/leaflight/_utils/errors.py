"""The errors that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class LeaflightError(ValueError):
    """A mistake in the input, or a question that only the user can answer.

    Parameters
    ----------
    message : str
        What arrived, what was needed and how to fix it.
    code : str, optional
        The kind of error, for programs.
    option : str, optional
        The keyword of the option that would help.
    choices : iterable, optional
        The values of that option that would fit, where they are known.
    **fields
        The facts behind the message, by name.

    Examples
    --------
    >>> import leaflight as ll
    >>> try:
    ...     ll.method("plrs")
    ... except ll.LeaflightError as error:
    ...     print(error.code, "plsr" in error.choices)
    unknown-name True
    """

    def __init__(
        self,
        message: str,
        *,
        code: str = "bad-input",
        option: str | None = None,
        choices: Iterable[Any] = (),
        **fields: Any,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.option = option
        self.choices = tuple(choices)
        self.fields = fields


class NotApplicableError(LeaflightError):
    """A method cannot run on these data. Comparisons leave it out and give the reason."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """List the first few items as text, with a count of the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: str, known: Iterable[object], option: str | None = None) -> LeaflightError:
    """Make the error for a name that is not on offer, with the nearest one that is."""
    names = {str(item).casefold(): str(item) for item in known}
    near = get_close_matches(str(name).casefold(), names, n=1)
    nearest = names[near[0]] if near else None
    hint = f" Did you mean '{nearest}'?" if near else ""
    return LeaflightError(
        f"There is no {kind} '{name}'.{hint} Available: {listing(names.values(), 30) or 'none'}.",
        code="unknown-name",
        option=option,
        choices=names.values(),
        name=name,
        nearest=nearest,
    )
