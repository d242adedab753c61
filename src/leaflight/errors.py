"""The errors that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class LeaflightError(ValueError):
    """A mistake in the input. The message says what arrived, what was needed and how to fix it."""


class NotApplicableError(LeaflightError):
    """A method cannot run on these data. Comparisons leave it out and give the reason."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items as text, with a count of the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: str, known: Iterable[object]) -> LeaflightError:
    """The error for a name that is not on offer, with the nearest one that is."""
    names = {str(item).casefold(): str(item) for item in known}
    near = get_close_matches(str(name).casefold(), names, n=1)
    hint = f" Did you mean '{names[near[0]]}'?" if near else ""
    return LeaflightError(
        f"There is no {kind} '{name}'.{hint} Available: {listing(names.values(), 30) or 'none'}."
    )
