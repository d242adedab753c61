"""Finding a column by the name that a user typed."""

import re
from collections.abc import Iterable, Sequence

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.options import COMMAS, split_list


def name_key(name: object) -> str:
    """Strip a column's name of its letter case, spaces and separators."""
    return re.sub(r"[\s_.\-]", "", str(name).casefold())


def is_among(name: object, names: Iterable[object]) -> bool:
    """Tell whether one of ``names`` is this name, but for letter case and separators."""
    return name_key(name) in map(name_key, names)


def find_column(name: str, columns: Iterable[object]) -> str:
    """Find the one column called ``name``: exactly, or else but for letter case and separators."""
    known = [str(column) for column in columns]
    if name in known:
        return name
    matches = [column for column in known if name_key(column) == name_key(name)]
    if len(matches) > 1:
        raise LeaflightError(
            f"'{name}' could be any of the columns {listing(matches)}. Spell it exactly.",
            code="column-unclear",
        )
    if not matches:
        raise unknown("column", name, known)
    return matches[0]


def own_column(name: str, columns: Iterable[object]) -> str | None:
    """Find the column called ``name`` as ``find_column`` does, or return None if there is none."""
    known = list(columns)
    return find_column(name, known) if name_key(name) in map(name_key, known) else None


def with_commas_restored(parts: Sequence[str], columns: Iterable[object]) -> list[str]:
    """Mend a list that was split inside a column's name, such as ``Rate, kg/ha``."""
    known = {re.sub(COMMAS, ",", name_key(column)): str(column) for column in columns}
    names: list[str] = []
    for part in parts:
        if names and (whole := known.get(re.sub(COMMAS, ",", name_key(f"{names[-1]},{part}")))):
            names[-1] = whole
        else:
            names.append(part)
    return names


def name_list(names: str | Sequence[str] | None) -> list[str]:
    """List the names in a text such as ``"plot,date"``, or in a list."""
    return (
        split_list(names)
        if isinstance(names, str)
        else [name.strip() for name in names or () if name.strip()]
    )
