"""Finding a key's values for each scan: in a column, or else in its folder's or its file's name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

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


@dataclass
class Key:
    """One column of the key: its name and text for each scan, and the lab's column of the same meaning."""

    name: str
    values: Array
    lab: pd.Series | None = None
    guess: str = ""  # where the values came from, if not from a column
    exact: bool = True  # whether they are a whole column, id or name


def own_column(spectra: Spectra, name: str) -> str | None:
    """The column of ``samples`` with this name in any spelling."""
    known = name_key(name) in map(name_key, spectra.samples)
    return find_column(name, spectra.samples) if known else None


def named_key(spectra: Spectra, name: str, lab: Table | None, given: Array | None) -> Key:
    """The key that ``--on`` names, as ``plot`` or ``scans' name=lab's name``. ``given`` overrides it."""
    name, _, theirs = (part.strip() for part in name.partition("="))
    column = None if lab is None else _lab_column(lab, theirs or name)
    own = own_column(spectra, name) or (own_column(spectra, "date") if is_date_name(name) else None)
    if own:
        return Key(own, _overridden(texts(spectra.samples[own]), given), column)
    if name_key(name) == "year" and (dates := own_column(spectra, "date")):
        years = np.array(
            [day[:4] if day[:4].isdigit() else "" for day in texts(spectra.samples[dates])], object
        )
        return Key(name, _overridden(years, given), column)
    name = name if column is None or theirs else str(column.name)
    choices = [Key(name, _overridden(values, given), column, *how) for values, *how in _forms(spectra, name)]
    files = spectra.samples.index.map(is_file_name).to_numpy(bool)
    if given is None and is_date_name(name):
        raise LeaflightError(
            f"The scans have no '{name}': no folder is named for a day and no header gives one. Name folders "
            "like 2025-05-14, or give a field log (--log) with a date column."
        )
    if column is not None and (files.any() or is_id_name(name) or given is not None or _best(choices, True)):
        return _settled(_best(choices) or _fail(spectra.samples.index, column, name), given)
    if name_key(name) == "id":
        return choices[0]
    if given is not None:
        return Key(name, _overridden(np.full(len(spectra), "", dtype=object), given))
    varied = [
        key
        for key in choices
        if not key.exact and len(set(key.values)) > 1 and key.guess[-1] not in "0123456789"
    ]
    if not files.any():
        raise unknown("column", name, ["id", *spectra.samples])
    if not varied:
        raise LeaflightError(
            f"Nothing in names such as {spectra.samples.index[0]} tells one {name} from another. Say where it "
            f"stands with --pattern '{{{name}}}_*', or give --log or --scans-per-sample."
        )
    return varied[0]


def guessed_key(spectra: Spectra, lab: Table, given: Array | None) -> Key:
    """Without ``--on``: the lab's column that names the most scans, by id or by file name."""
    columns = [
        column for place, (name, column) in enumerate(lab.frame.items())
        if is_id_name(name) or (not is_date_name(name) and (column.dtype.kind not in "fib" or place == 0))
    ]  # fmt: skip
    columns.sort(key=lambda column: not is_id_name(column.name))
    forms = list(_forms(spectra, None))
    choices = []
    for column in columns:
        own = own_column(spectra, column.name)
        if own and (is_id_name(own) or column.is_unique):
            choices.append(Key(own, _overridden(texts(spectra.samples[own]), given), column))
        elif not own:
            choices += [Key("id", _overridden(values, given), column, *how) for values, *how in forms]
    return _best(choices) or _fail(
        spectra.samples.index, columns[0] if columns else lab.frame.iloc[:, 0], None
    )


def _lab_column(lab: Table, name: str) -> pd.Series:
    ids = [column for column in lab.frame if is_id_name(column)]
    if name_key(name) == "id" and len(ids) == 1:
        return lab.frame[ids[0]]
    return lab.column(name)


def _settled(key: Key, given: Array | None) -> Key:
    """Beside the user's assignments, a guess stands only where it finds a lab row."""
    if given is None:
        return key
    known = pd.Series(loosely(key.values)).isin(loosely(texts(key.lab))).to_numpy()
    return Key(key.name, np.where(known | pd.notna(given), key.values, ""), key.lab)


def _overridden(values: Array, given: Array | None) -> Array:
    return values if given is None else np.where(pd.isna(given), values, given)


def _forms(spectra: Spectra, key: str | None) -> Iterator[tuple[Array, str, bool]]:
    """Each way to name the scans, how to say it, and whether it is whole. Parts serve only a named key."""
    ids = spectra.samples.index.to_numpy(object)
    # Row numbers stand in for ids only where the user asks for them.
    yield np.where(spectra.scans["numbered"].eq(True) & (name_key(key) != "id"), "", ids), "id", True
    stems = [stem(id) if is_file_name(id) else None for id in ids]
    if not any(stems):
        return

    def form(names: list[str | None]) -> Array:
        return np.array([id if name is None else name for id, name in zip(ids, names, strict=True)], object)

    yield form(stems), "file name", True
    bare = [name and undated(name) for name in stems]
    for counter in COUNTERS:
        yield (
            form([name and less_counter(name, counter) for name in bare]),
            "file name less its scan number",
            False,
        )
        if bare != stems:
            yield (
                form([name and less_counter(name, counter) for name in stems]),
                "file name less its scan number",
                False,
            )
    yield form(bare), "file name less its date", bare == stems
    folders = texts(spectra.samples.get("folder", [""] * len(ids)))
    levels = {
        folder: [part for part in folder.split("/")[::-1] if part != date_in(part)] for folder in set(folders)
    }
    for depth in range(max(map(len, levels.values()))):
        yield form(["".join(levels[folder][depth : depth + 1]) for folder in folders]), "folder", False
    if key is not None:
        parts = [
            re.split(r"[_\- .]+", re.sub(rf"(?i){re.escape(key)}[_\- ]?", "", less_counter(name or "")))
            for name in bare
        ]
        for place in range(max(map(len, parts))):
            yield (
                form(["".join(part[place : place + 1]) for part in parts]),
                f"file name's part {place + 1}",
                False,
            )


def _best(choices: list[Key], only_test: bool = False) -> Key | None:
    """The choice that finds the most lab values, unless another would put scans on other rows."""
    found = []
    for key in choices:
        assert key.lab is not None
        values, theirs = loosely(key.values), pd.Series(loosely(texts(key.lab)))
        first_rows = pd.Series(theirs.index, theirs)[~theirs.duplicated().to_numpy()].drop(
            "", errors="ignore"
        )
        rows = first_rows.reindex(values).fillna(-1).to_numpy()
        found.append((len(set(rows) - {-1}), key, rows))
    count, best, rows = max(found, key=lambda item: (item[0], item[1].exact), default=(0, None, np.zeros(0)))
    if best is None or not count:
        return None
    if only_test or (best.exact and (rows >= 0).all()):
        return best
    for other_count, other, other_rows in found:
        torn = (rows >= 0) & (other_rows >= 0) & (rows != other_rows)
        whole_name = other.exact != best.exact and other.lab is best.lab and "name" in other.guess
        if torn.any() and (other_count == count or whole_name):
            scan = np.flatnonzero(torn)[0]
            raise LeaflightError(
                f"A scan fits two lab rows: '{best.values[scan]}' by its {best.guess or best.name} and "
                f"'{other.values[scan]}' by its {other.guess or other.name}. Say which is meant with --on and "
                "--pattern, as in '{plot}_*'."
            )
    return best


def _fail(values: Array, column: pd.Series, name: str | None) -> Key:
    raise LeaflightError(
        f"No scan matches the lab sheet. The scans are called {listing(pd.unique(values), 3)}; the lab's column "
        f"'{column.name}' has {listing(pd.unique(texts(column)), 3)}. "
        + ("Name the key with --on, take it" if name is None else f"Take {name}")
        + " from the file names with --pattern, or assign numbered scans with --log or --scans-per-sample."
    )
