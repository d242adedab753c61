"""Finding a key's value for each scan: in a column, or else in its folder's or its file's name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import columns_called, is_called, is_date_name, is_id_name
from leaflight.io.join.file_names import (
    FILE_NAME,
    FOLDER,
    LESS_NUMBER,
    PART,
    names_from_files,
    number_behind,
    scan_number,
    stem,
)
from leaflight.io.join.keys import is_file_name, plain_key
from leaflight.io.join.lab_sheets import PLOTS, LabSheet
from leaflight.io.join.labels import labels_of
from leaflight.io.roles.dates import day_columns
from leaflight.io.tables.cells import texts
from leaflight.spectra.columns import name_key, own_column
from leaflight.spectra.data import Spectra, marked
from leaflight.spectra.replicates import SEPARATOR

ROW = "row "  # before the number of a row that has no id, in a list that will come back
_BEHIND_NAME = "number behind that word or its initial"
_SCAN_COLUMN = re.compile("scan|file|spectr")  # a lab column so named may hold the scans' own numbers
_FROM_DATE = {"year": "year", "doy": "day_of_year", "dayofyear": "day_of_year"}


@dataclass(frozen=True)
class Key:
    """One part of the key: its name, its text for each scan, and the lab's column of the same meaning."""

    name: str
    values: Array
    lab: pd.Series | None = None
    origin: str = ""  # where the values came from, if not from a column
    whole: bool = True  # whether they are a whole column, id or name, as against a piece of one
    question: LeaflightError | None = None  # to be asked if the scans' names also fit other lab rows
    disputed_scans: Sequence[int] = ()  # the scans that fit two lab rows
    moved: Array | None = None  # masks the scans to which the user assigned another value

    @property
    def spelling(self) -> str:
        """The text by which ``on`` asks for this part: ``plot``, or ``sample=Barcode``."""
        if self.lab is None:
            return self.name
        if self.origin or name_key(self.name) == name_key(self.lab.name):
            return str(self.lab.name)
        return f"{self.name}={self.lab.name}"

    def overridden(self, assigned: Array | None) -> "Key":
        """Put in the values that the user assigned, where there are any."""
        if assigned is None:
            return self
        values = np.where(pd.isna(assigned), self.values, assigned)
        moved = [plain_key(old) != plain_key(new) for old, new in zip(self.values, values, strict=True)]
        return replace(self, values=values, moved=np.array(moved))


def lab_names(keys: Sequence[Key]) -> list[str]:
    """List the lab's columns that make up a key."""
    return [str(key.lab.name) for key in keys if key.lab is not None]


def key_in_words(keys: Sequence[Key]) -> str:
    """Name the lab's columns of a key, each with where the scans' values were taken from."""
    parts = zip(lab_names(keys), keys, strict=True)
    return listing(f"{name} (the {key.origin})" if key.origin else name for name, key in parts)


class _Candidate(NamedTuple):
    key: Key
    rows: Array  # each scan's lab row, or -1
    found: int  # how many different lab rows that is


def named_key(spectra: Spectra, asked: str, lab: LabSheet | None, assigned: Array | None = None) -> Key:
    """Find the part of the key that the user named, as ``plot`` or as ``scans' name=lab's name``."""
    name, _, lab_name = (part.strip() for part in asked.partition("="))
    column = None if lab is None else lab.key_column(lab_name or name)
    if key := key_from_columns(spectra, name):
        return replace(key, lab=column).overridden(assigned)
    if column is not None and not lab_name:
        name = str(column.name)
    if is_date_name(name) and assigned is None:
        raise LeaflightError(
            f"The scans have no '{name}': no folder is named for a day and no header gives one. Name folders "
            f"like 2025-05-14, or give a field log with a date column as {option('log')}.",
            code="key-missing",
            option="on",
        )
    from_ids = list(_keys_from_ids(spectra, name, column))
    best = None if column is None else _best(from_ids, spectra)
    if assigned is not None:  # beside the user's assignments, a guess stands only where it finds a lab row
        values = np.full(len(spectra), "", dtype=object)
        if best is not None and not best.question:
            values = np.where(_lab_rows(best) >= 0, best.values, values)
        return Key(name, values, column).overridden(assigned)
    if best is not None:
        return best
    if len(from_ids) == 1 and not is_id_name(name):
        raise unknown("column of the spectra called", name, ["id", *spectra.samples], option="on")
    if column is not None:
        raise _no_match(spectra, column)
    return _first_that_varies(spectra, from_ids)


def guessed_key(spectra: Spectra, lab: LabSheet, assigned: Array | None = None) -> Key:
    """Find the lab's column that names the most scans, by id or by file name, where no key is given."""
    columns = naming_columns(lab)
    from_ids, choices = list(_keys_from_ids(spectra, None, None)), []
    last_resorts: list[Key] = []
    other_labels: list[Key] = []
    for column in columns:
        own = own_column(column.name, spectra.samples)
        if own is None:
            choices += [replace(key, lab=column) for key in from_ids]
            if is_id_name(str(column.name)):  # as in a list of samples that ``suggest`` wrote
                names = spectra.scans["sample"].to_numpy(object)
                if any(SEPARATOR in name for name in set(texts(column))):
                    choices.append(Key("id", names, column, "sample's name"))
                for name in columns_called("plot", spectra.samples)[:1]:
                    if spectra.samples[name].dtype.kind == "O":  # numbers could be any running ones
                        last_resorts.append(Key(name, texts(spectra.samples[name]), column))
            if is_called(PLOTS, column.name):
                choices.append(replace(_numbers_behind(spectra, column.name, column), name="id"))
        elif is_id_name(own) or column.is_unique or (lab.is_design and is_called(PLOTS, own)):
            choices.append(Key(own, texts(spectra.samples[own]), column))
        else:  # alone it is too little, but it may be a part of the key
            parts = last_resorts if is_called(PLOTS, own) else other_labels
            parts.append(Key(own, texts(spectra.samples[own]), column))
    choices = [key for key in choices if not _merges_unlike(key, spectra)]
    # Corrections change their own scans only, so they take part in the choice only where it fails without.
    best = _best(choices, spectra) or _best(last_resorts, spectra)
    best = best or next(filter(None, (_best([key], spectra) for key in other_labels)), None)
    if assigned is not None and (best is None or best.question):
        best = _best([key.overridden(assigned) for key in choices], spectra)
    elif best is not None:
        best = best.overridden(assigned)
    if best is None:
        raise _no_match(spectra, columns[0] if columns else lab.frame.iloc[:, 0])
    assert best.lab is not None
    # Plots that were read from the scans' names are known for every scan, with a lab row or not.
    name = str(best.lab.name)
    return (
        replace(best, name=name)
        if best.origin and is_called(PLOTS, name) and not is_called("id", name)
        else best
    )


def naming_columns(lab: LabSheet) -> list[pd.Series]:
    """List the lab's columns that could name a sample: ids, then plots, then other words and the first."""
    plots = columns_called(PLOTS, lab.frame)
    columns = []
    for place, (name, column) in enumerate(lab.frame.items()):
        is_moment = is_date_name(name) or name_key(name) in ("time", "timestamp")
        may_be_names = not is_moment and (column.dtype.kind not in "fib" or place == 0)
        if is_id_name(name) or name in plots or may_be_names:
            columns.append(column)
    return sorted(columns, key=lambda column: (not is_id_name(column.name), column.name not in plots))


def key_from_columns(spectra: Spectra, name: str) -> Key | None:
    """Take a part of the key from the scans' column of that name, or from their date."""
    own = own_column(name, spectra.samples)
    if own:
        return Key(own, texts(spectra.samples[own]))
    date = scan_date_column(spectra)
    if date and is_date_name(name):
        return Key(date, texts(spectra.samples[date]))
    if date and name_key(name) in _FROM_DATE:
        days = pd.to_datetime(pd.Series(labels_of(spectra.samples[date])), format="ISO8601", errors="coerce")
        return Key(name, texts(getattr(days.dt, _FROM_DATE[name_key(name)])))
    return None


def scan_date_column(spectra: Spectra) -> str | None:
    """Find the column that says on which day each scan was taken."""
    days = day_columns(spectra.samples)
    settled = spectra.roles.date if spectra.roles else None
    return settled if settled in days else next(iter(days), None)


def _are_files(spectra: Spectra) -> Array:
    """Tell which ids are the names of files, as against names in a table."""
    pairs = zip(spectra.samples.index, spectra.scans["file"], strict=True)
    return np.array([is_file_name(id) or (id[-4:-3] == "." and file.endswith(id[-4:])) for id, file in pairs])


def _folders(spectra: Spectra) -> Array:
    return texts(spectra.samples.get("folder", [""] * len(spectra)))


def _keys_from_ids(spectra: Spectra, name: str | None, lab: pd.Series | None) -> Iterator[Key]:
    """Yield each way to read a key from the scans' ids, the most literal first."""
    ids = spectra.samples.index.to_numpy(object)
    # Row numbers stand in for ids only where the user asks for them.
    numbered = marked(spectra, "numbered")
    yield Key(name or "id", np.where(numbered & (name_key(name) != "id"), "", ids), lab, "id")
    if name is None and numbered.all():
        yield Key("id", ROW + ids, lab, "row's number")
    files = _are_files(spectra)
    if not files.any():
        return
    for origin, names in names_from_files([stem(id) for id in ids], _folders(spectra), name):
        values = np.where(files, np.array(names, dtype=object), ids)
        yield Key(name or "id", values, lab, origin, whole=origin == FILE_NAME)
    if name and _SCAN_COLUMN.search(name_key(name)):
        yield Key(name, texts([scan_number(id) for id in ids]), lab, "scan number", whole=False)
    if name:
        yield _numbers_behind(spectra, name, lab)


def _numbers_behind(spectra: Spectra, name: str, lab: pd.Series | None) -> Key:
    places = zip(_folders(spectra), spectra.samples.index, strict=True)
    numbers = np.array([number_behind(name, f"{folder}/{stem(id)}") for folder, id in places], dtype=object)
    return Key(name, np.where(_are_files(spectra), numbers, ""), lab, _BEHIND_NAME, whole=False)


def _merges_unlike(key: Key, spectra: Spectra) -> bool:
    """Tell whether a part of the name would make one sample of ``P1_leaf`` and ``P1_soil``."""
    if not key.origin.startswith((PART, _BEHIND_NAME)):
        return False
    words = pd.Series([re.sub(r"[\W\d_]", "", stem(id)).casefold() for id in spectra.samples.index])
    return bool((words.groupby(key.values).nunique().drop("", errors="ignore") > 1).any())


def _lab_rows(key: Key) -> Array:
    """Find each scan's first lab row with the same value, or -1."""
    first_rows: dict[str, int] = {"": -1}
    for row, text in enumerate(texts(key.lab)):
        first_rows.setdefault(plain_key(text), row)
    return np.array([first_rows.get(plain_key(text), -1) for text in key.values])


def _agrees_by_chance(key: Key, stems: list[str]) -> bool:
    """Tell whether numbers agree only because both sides count, as scans 1 to 405 and plots 1 to 45 do."""
    assert key.lab is not None
    written, title = set(texts(key.lab)), name_key(key.lab.name)
    ours, theirs = set(map(plain_key, key.values)) - {""}, set(map(plain_key, written)) - {""}
    shared = ours & theirs
    if not key.origin or not all(map(str.isdecimal, shared)) or _SCAN_COLUMN.search(title):
        return False
    if key.origin.startswith((PART, FOLDER)) and 2 * len(shared) < len(theirs):
        return True
    ours_start_at_zero = "0" in ours - theirs
    shared_count_from_one = shared == {str(number) for number in range(1, len(shared) + 1)}
    # An instrument's counter ends the name and is padded with zeros, which the lab's numbers lack.
    padded = {text for text in key.values if re.match(r"0\d\d", text)}
    ends_names = stems and all(name.endswith(stem(end)) for name, end in zip(stems, key.values, strict=True))
    if ends_names and padded and not padded & written:
        most_are_left = len(ours) >= 2 * len(shared)
        return ours_start_at_zero or (most_are_left and (shared_count_from_one or "plot" in title))
    # pandas numbers its rows from 0, and a lab from 1.
    return ours_start_at_zero and shared_count_from_one and str(len(shared) + 1) in theirs


def _best(choices: list[Key], spectra: Spectra) -> Key | None:
    """Choose the key that finds the most lab rows. If a rival puts a scan on another row, add a question."""
    stems = [stem(id) for id in spectra.samples.index] if _are_files(spectra).all() else []
    candidates = []
    for key in choices:
        rows = _lab_rows(key)
        if (rows >= 0).any() and not _agrees_by_chance(key, stems):
            candidates.append(_Candidate(key, rows, len(set(rows) - {-1})))
    if not candidates:
        return None
    best = max(candidates, key=lambda one: (one.found, one.key.whole, one.key.origin == _BEHIND_NAME))
    for other in candidates:
        disputed = np.flatnonzero((best.rows >= 0) & (other.rows >= 0) & (best.rows != other.rows))
        if len(disputed) and _is_rival(best, other, bool(stems)):
            question = _two_rows_fit(best.key, other.key, disputed[0])
            return replace(best.key, question=question, disputed_scans=disputed.tolist())
    return best.key


def _is_rival(best: _Candidate, other: _Candidate, from_files: bool) -> bool:
    """Tell whether another key is too plausible to be passed over without asking."""
    key = best.key
    assert key.lab is not None
    same_column, behind_name = other.key.lab is key.lab, key.origin == _BEHIND_NAME
    names_every_scan = (key.whole or behind_name) and (best.rows >= 0).all()
    if names_every_scan and (same_column or not from_files or behind_name or is_id_name(key.lab.name)):
        return False
    if other.found == best.found:
        return True
    # A_1.asd could be the sample A_1, or scan 1 of the sample A.
    whole_or_shortened = same_column and other.key.whole != key.whole and PART not in other.key.origin
    # But many numbered folders with a few numbered scans in each are plots.
    clearly_plots = key.origin in (FOLDER, _BEHIND_NAME) and 2 * other.found <= best.found
    return whole_or_shortened and not clearly_plots


def _two_rows_fit(best: Key, other: Key, scan: int) -> LeaflightError:
    columns = lab_names([best, other])
    first, second = (
        f"{column} '{key.values[scan]}' by its {key.origin or key.name}"
        for column, key in zip(columns, (best, other), strict=True)
    )
    problem = f"A scan fits two lab rows: {first} and {second}."
    if columns[0] != columns[1]:
        fix = f"Say which column is meant, as in {option('on', columns[0])}."
        return LeaflightError(f"{problem} {fix}", code="join-ambiguous", option="on", choices=columns)
    fix = f"Say where it stands in the names, as in {option('pattern', '{' + columns[0] + '}_*')}."
    return LeaflightError(f"{problem} {fix}", code="join-ambiguous", option="pattern")


def _first_that_varies(spectra: Spectra, from_ids: list[Key]) -> Key:
    """Without a lab sheet, take a folder such as P7, the name less its scan number, or any folder."""
    name = from_ids[0].name
    if len(from_ids) == 1 or name_key(name) == "id":
        return from_ids[0]
    folders = [key for key in from_ids if key.origin == FOLDER]
    named_folders = [key for key in folders if any(number_behind(name, text) for text in set(key.values))]
    less_number = next(key for key in from_ids if key.origin == LESS_NUMBER)
    for key in (*named_folders, less_number, *folders, from_ids[-1]):
        if len(set(key.values)) > 1:
            return key
    raise LeaflightError(
        f"Nothing in names such as {spectra.samples.index[0]} tells one {name} from another. Say where it "
        f"stands with {option('pattern', '{' + name + '}_*')}, or give {option('log')} or "
        f"{option('scans_per_sample')}.",
        code="key-missing",
        option="pattern",
    )


def _no_match(spectra: Spectra, column: pd.Series) -> LeaflightError:
    message = (
        f"No scan matches the lab sheet. The scans are called {listing(spectra.samples.index.unique(), 3)}; "
        f"the lab's column '{column.name}' has {listing(pd.unique(texts(column)), 3)}. A running number of "
        f"the scans does not count. Name the key with {option('on')}"
    )
    if _are_files(spectra).any():
        message += (
            f", take it from the file names as in {option('pattern', '{plot}_*')}, or assign numbered scans "
            f"with {option('log')} or {option('scans_per_sample')}"
        )
    return LeaflightError(f"{message}.", code="nothing-joined", option="on")
