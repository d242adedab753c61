"""Finding a key's values for each scan: in a column, or else in its folder's or its file's name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pandas as pd

from leaflight.errors import LeaflightError, listing, unknown
from leaflight.io.cells import texts
from leaflight.io.dates import date_in, is_date_name
from leaflight.io.headers import is_id_name
from leaflight.io.keys import COUNTERS, is_file_name, less_counter, loosely, stem, undated
from leaflight.io.tables import Table
from leaflight.plain import Array
from leaflight.spectra.columns import find_column, name_key
from leaflight.spectra.data import Spectra

_PART = "file name's part"


@dataclass
class Key:
    """One column of the key: its name and text for each scan, and the lab's column of the same meaning."""

    name: str
    values: Array
    lab: pd.Series | None = None
    guess: str = ""  # where the values came from, if not from a column
    exact: bool = True  # whether they are a whole column, id or name

    def overridden(self, given: Array | None) -> "Key":
        """With the values that the user assigned, where there are any."""
        return self if given is None else replace(self, values=np.where(pd.isna(given), self.values, given))


def own_column(spectra: Spectra, name: str) -> str | None:
    """The column of ``samples`` with this name in any spelling."""
    known = name_key(name) in map(name_key, spectra.samples)
    return find_column(name, spectra.samples) if known else None


def named_key(spectra: Spectra, asked: str, lab: Table | None, given: Array | None) -> Key:
    """The key that ``--on`` names, as ``plot`` or as ``scans' name=lab's name``."""
    name, _, theirs = (part.strip() for part in asked.partition("="))
    column = None if lab is None else _lab_column(lab, theirs or name)
    if key := _from_columns(spectra, name):
        return replace(key, lab=column).overridden(given)
    name = name if column is None or theirs else str(column.name)
    if given is not None:  # beside the user's assignments, a guess stands only where it finds a lab row
        guess = None if column is None else _best(list(_forms(spectra, name, column)))
        found = np.full(len(spectra), "", dtype=object)
        if guess:
            found = np.where(_rows(guess) >= 0, guess.values, found)
        return Key(name, found, column).overridden(given)
    if is_date_name(name):
        raise LeaflightError(
            f"The scans have no '{name}': no folder is named for a day and no header gives one. Name folders "
            "like 2025-05-14, or give a field log (--log) with a date column."
        )
    choices = list(_forms(spectra, name, column))
    if column is not None and (best := _best(choices)):
        return best
    if len(choices) == 1 and not is_id_name(name):
        raise unknown("column of the spectra called", name, ["id", *spectra.samples])
    return _unmatched(spectra, column) if column is not None else _first_varied(spectra, choices)


def guessed_key(spectra: Spectra, lab: Table, given: Array | None) -> Key:
    """Without ``--on``: the lab's column that names the most scans, by id or by file name."""
    columns = [
        column
        for place, (name, column) in enumerate(lab.frame.items())
        if is_id_name(name) or (not is_date_name(name) and (column.dtype.kind not in "fib" or place == 0))
    ]
    columns.sort(key=lambda column: not is_id_name(column.name))
    forms, choices = list(_forms(spectra, None, None)), []
    for column in columns:
        if (own := own_column(spectra, column.name)) is None:
            choices += [replace(form, lab=column) for form in forms]
        elif is_id_name(own) or column.is_unique:
            choices.append(Key(own, texts(spectra.samples[own]), column))
    best = _best([key.overridden(given) for key in choices])
    return best or _unmatched(spectra, columns[0] if columns else lab.frame.iloc[:, 0])


def _lab_column(lab: Table, name: str) -> pd.Series:
    ids = [column for column in lab.frame if is_id_name(column)]
    return lab.frame[ids[0]] if name_key(name) == "id" and len(ids) == 1 else lab.column(name)


def _from_columns(spectra: Spectra, name: str) -> Key | None:
    dates = own_column(spectra, "date")
    if own := own_column(spectra, name) or (dates if is_date_name(name) else None):
        return Key(own, texts(spectra.samples[own]))
    if name_key(name) == "year" and dates:
        years = [day[:4] if day[:4].isdigit() else "" for day in texts(spectra.samples[dates])]
        return Key(name, np.array(years, dtype=object))
    return None


def _forms(spectra: Spectra, name: str | None, lab: pd.Series | None) -> Iterator[Key]:
    """Each way to name the scans, the most literal first. Parts of a name serve only a key that was named."""
    ids = spectra.samples.index.to_numpy(object)
    # Row numbers stand in for ids only where the user asks for them.
    numbered = spectra.scans.get("numbered", pd.Series(False)).eq(True) & (name_key(name) != "id")
    yield Key(name or "id", np.where(numbered, "", ids), lab, "id")
    files = np.array([is_file_name(id) for id in ids])
    if files.any():
        folders = texts(spectra.samples.get("folder", [""] * len(ids)))
        for guess, names in _shortenings([stem(id) for id in ids], folders, name):
            values = np.where(files, np.array(names, dtype=object), ids)
            yield Key(name or "id", values, lab, guess, exact=guess == "file name")


def _shortenings(stems: list[str], folders: Array, key: str | None) -> Iterator[tuple[str, list[str]]]:
    yield "file name", stems
    bare = [undated(name) for name in stems]
    for names in [bare] if bare == stems else [bare, stems]:
        for counter in COUNTERS:
            yield "file name less its scan number", [less_counter(name, counter) for name in names]
    if bare != stems:
        yield "file name less its date", bare
    levels = {
        name: [part for part in name.split("/")[::-1] if part != date_in(part)] for name in set(folders)
    }
    for names in _columns([levels[folder] for folder in folders]):
        yield "folder", names
    if key is not None:  # the scan number is never a part: it would match plots 1 to 45
        parts = [re.sub(rf"(?i){re.escape(key)}[_\- ]?", "", less_counter(name)) for name in bare]
        for place, names in enumerate(_columns([re.split(r"[_\- .]+", name) for name in parts]), 1):
            yield f"{_PART} {place}", names
            yield f"{_PART} {place}, as a number", [re.sub(r"^\D+", "", name) for name in names]


def _columns(rows: Sequence[list[str]]) -> Iterator[list[str]]:
    for place in range(max(map(len, rows))):
        yield ["".join(row[place : place + 1]) for row in rows]


def _rows(key: Key) -> Array:
    """Each scan's first lab row with the same value, or -1."""
    first_rows = {text: row for row, text in reversed(list(enumerate(loosely(texts(key.lab))))) if text}
    return np.array([first_rows.get(text, -1) for text in loosely(key.values)])


def _best(choices: list[Key]) -> Key | None:
    """The choice that finds the most lab values, unless another as good would put a scan on another row."""
    found = [(len(set(rows) - {-1}), key, rows) for key in choices if ((rows := _rows(key)) >= 0).any()]
    if not found:
        return None
    count, best, rows = max(found, key=lambda item: (item[0], item[1].exact))
    for other_count, other, other_rows in [] if best.exact and (rows >= 0).all() else found:
        torn = np.flatnonzero((rows >= 0) & (other_rows >= 0) & (rows != other_rows))
        whole_and_short = other.exact != best.exact and other.lab is best.lab and _PART not in other.guess
        if len(torn) and (other_count == count or whole_and_short):
            first, second = (
                f"'{key.values[torn[0]]}' by its {key.guess or key.name}" for key in (best, other)
            )
            raise LeaflightError(
                f"A scan fits two lab rows: {first} and {second}. Say which is meant with --on and "
                "--pattern, as in '{plot}_*'."
            )
    return best


def _first_varied(spectra: Spectra, choices: list[Key]) -> Key:
    """With no lab sheet to compare with: the name less its scan number, or else the folder."""
    name = choices[0].name
    if len(choices) == 1 or name_key(name) == "id":
        return choices[0]
    for key in (choices[2], *(key for key in choices if key.guess == "folder")):
        if len(set(key.values)) > 1:
            return key
    raise LeaflightError(
        f"Nothing in names such as {spectra.samples.index[0]} tells one {name} from another. Say where "
        f"it stands with --pattern '{{{name}}}_*', or give --log or --scans-per-sample."
    )


def _unmatched(spectra: Spectra, column: pd.Series) -> NoReturn:
    raise LeaflightError(
        f"No scan matches the lab sheet. The scans are called {listing(spectra.samples.index.unique(), 3)}; "
        f"the lab's column '{column.name}' has {listing(pd.unique(texts(column)), 3)}. Name the key with "
        "--on, take it from the file names with --pattern, or assign numbered scans with --log or "
        "--scans-per-sample."
    )
