"""Finding a column by the name that a user typed."""

import re
from collections.abc import Iterable, Sequence

from leaflight.errors import LeaflightError, listing, unknown


def name_key(name: object) -> str:
    """A column name without its letter case, spaces and separators."""
    return re.sub(r"[\s_.\-]", "", str(name).casefold())


def find_column(name: str, columns: Iterable[object]) -> str:
    """The one column called ``name``: exactly, or else but for letter case and separators."""
    known = [str(column) for column in columns]
    if name in known:
        return name
    matches = [column for column in known if name_key(column) == name_key(name)]
    if len(matches) > 1:
        raise LeaflightError(f"'{name}' could be any of the columns {listing(matches)}. Spell it exactly.")
    if not matches:
        raise unknown("column", name, known)
    return matches[0]


def name_list(names: str | Sequence[str] | None) -> list[str]:
    """Names from ``"plot,date"`` or from a list."""
    parts = names.split(",") if isinstance(names, str) else names or ()
    return [part.strip() for part in parts if part.strip()]
