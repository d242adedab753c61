"""Which lab row belongs to each scan. Whatever could belong to two is marked as ambiguous."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.events import Weight
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import WHEN, columns_called, is_called, is_id_name
from leaflight.io.join.key_values import Key, key_from_columns
from leaflight.io.join.keys import as_days, as_number, plain_key
from leaflight.io.join.lab_sheets import LabSheet
from leaflight.io.tables.cells import texts
from leaflight.io.tables.dates import holds_dates
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions
from leaflight.spectra.replicates import join_labels

KeyValue = tuple[str, ...]  # one text for each part of the key, such as ("P01", "2025-05-14")

_ROWS_OF_A_SLIP = 5  # so few rows of another day may have a mistyped date
_OVERNIGHT = 1  # days: a sample with an id of its own is often cut on one day and scanned on the next
_DAYS_OF_ONE_VISIT = 7  # lab values so near a scan may be meant for it, so the user is told how to join them


class Matching:
    """The outcome of matching scans to one sheet by a key. Making it refuses and reports nothing.

    Attributes
    ----------
    keys : the key's parts, with dates in one spelling.
    rows : each scan's position in the sheet, or -1.
    frame : the sheet's table, in which a row that has repeats is completed from them.
    lab_labels : the key of each of the sheet's rows, as text.
    repeats : the positions of rows that repeat or complete an earlier one.
    ambiguous_scans, ambiguous_rows : masks of those that could be matched in more than one way.
    problems : the errors that must be put right before the join can be applied.
    """

    def __init__(self, keys: Sequence[Key], sheet: LabSheet, spectra: Spectra, options: ReadOptions) -> None:
        self._spectra = spectra
        self.keys, self.sheet, self.frame = list(keys), sheet, sheet.frame
        self.problems = [key.question for key in keys if key.question]
        self.repeats: list[int] = []
        self.ambiguous_rows = np.zeros(len(sheet.frame), dtype=bool)
        self._unclear: set[KeyValue] = set()
        self._gaps: Counter[tuple[str, str, int]] = Counter()

        lab_columns, self.date_parts = self._in_one_spelling(options.date_order)
        self._lab_days = lab_columns[self.date_parts[0]] if self.date_parts else None
        self.lab_labels = join_labels(lab_columns)
        self._positions = _positions_by_key(zip(*lab_columns, strict=True), sheet.files)

        scans = list(zip(*(key.values for key in self.keys), strict=True))
        distinct = [value for value in dict.fromkeys(scans) if all(value)]
        pairs = self._pair_by_spelling(distinct)
        tolerance = max(options.tolerance, _OVERNIGHT if self._names_each_sample_once(distinct) else 0)
        if tolerance and self.date_parts:
            left = [value for value in distinct if value not in pairs and value not in self._unclear]
            pairs |= self._pair_by_nearest_date(left, tolerance)
        conflicting = self._conflicting_keys(pairs.values())
        self._unclear |= {scan for scan, value in pairs.items() if value in conflicting}

        self.ambiguous_scans = np.array([scan in self._unclear for scan in scans])
        for key in keys:
            self.ambiguous_scans[list(key.disputed_scans)] = True
        for key, lab_values in zip(self.keys, lab_columns, strict=True):
            self._ask_about_shortened_labels(key.values, lab_values)
        self.rows = np.array([self._positions[pairs[scan]][0] if scan in pairs else -1 for scan in scans])
        self.rows[self.ambiguous_scans] = -1
        if not pairs and not self.problems:
            self.problems.append(self._nothing_matches())

    @property
    def lab_names(self) -> list[str]:
        """The names of the sheet's columns that make up the key."""
        return [str(key.lab.name) for key in self.keys if key.lab is not None]

    @property
    def key_in_words(self) -> str:
        """The key's columns, each with where the scans' values were taken from."""
        parts = zip(self.lab_names, self.keys, strict=True)
        return listing(f"{name} (the {key.origin})" if key.origin else name for name, key in parts)

    def report(self, notes: list[str]) -> None:
        """Say what was joined, and which of the sheet's rows found no scan."""
        sheet, joined = self.sheet, self.rows[self.rows >= 0]
        if self._gaps:
            gaps = (
                f"scans of {ours} with lab values of {theirs} ({days:+d} d, {count} samples)"
                for (ours, theirs, days), count in self._gaps.items()
            )
            notice(
                f"Joined across dates: {listing(gaps, 20)}.", notes, code="dates-apart", option="tolerance"
            )
        if self.repeats:
            text = (
                f"Took rows that repeat or complete an earlier one as that one: {sheet.places(self.repeats)}."
            )
            notice(text, notes, code="lab-rows-repeated", weight="record")
        notice(
            f"Joined {len(joined)} of {len(self.rows)} scans to {len(set(joined))} rows of {sheet.source} on "
            f"{self.key_in_words}.",
            notes,
            code="joined",
            weight="record",
        )
        unused = np.setdiff1d(np.flatnonzero(~self.ambiguous_rows), [*joined, *self.repeats])
        if len(unused):
            kind = "rows of the design" if sheet.is_design else "lab rows"
            text = f"No scan for {len(unused)} {kind}: {self._unused_in_words(unused, joined)}."
            gap = self._least_gap(unused)
            if gap <= _DAYS_OF_ONE_VISIT:
                text += (
                    f" Some are {gap} d from a scan of the same name: {option('tolerance', gap)} joins them."
                )
            weight: Weight = "changes the answer" if gap <= _DAYS_OF_ONE_VISIT else "worth knowing"
            notice(text, notes, code="lab-rows-unmatched", weight=weight)

    def _least_gap(self, rows: Iterable[int]) -> float:
        """Count the days between one of these rows and the nearest unmatched scan of the same name."""
        if not self.date_parts:
            return np.inf
        date, wanted, days = self.date_parts[0], set(rows), defaultdict(list)
        for scan in set(zip(*(key.values[self.rows < 0] for key in self.keys), strict=True)):
            if all(scan):
                days[_plain(scan[:date] + scan[date + 1 :])].append(np.datetime64(scan[date]))
        gaps = [
            abs(int((day - np.datetime64(row[date])).astype(int)))
            for row, positions in self._positions.items()
            if positions[0] in wanted
            for day in days[_plain(row[:date] + row[date + 1 :])]
        ]
        return min(filter(None, gaps), default=np.inf)

    def _unused_in_words(self, unused: Array, joined: Array) -> str:
        """List rows that found no scan, or only their days if they are many and all of other days."""
        if len(unused) > _ROWS_OF_A_SLIP and self._lab_days is not None:
            days = set(self._lab_days[unused])
            if not days & {"", *self._lab_days[joined]}:
                return f"all those of {listing(sorted(days))}"
        sheet, stacked = self.sheet, len(set(self.sheet.files)) > 1
        places = (sheet.place(row) if stacked else f"row {sheet.rows[row]}" for row in unused)
        rows = (f"{self.lab_labels[row]} ({place})" for row, place in zip(unused, places, strict=True))
        return listing(rows, 20)

    def _names_each_sample_once(self, scans: list[KeyValue]) -> bool:
        """Tell whether the key starts with an id, such as a barcode, that neither side uses twice."""
        name = self.lab_names[0]
        once = all(len({value[0] for value in side}) == len(side) for side in (scans, self._positions))
        return once and is_id_name(name) and not is_called("plot", name)

    def _in_one_spelling(self, date_order: str | None) -> tuple[list[Array], list[int]]:
        """Rewrite the dates on both sides. Return the sheet's key columns, and which of them are dates."""
        columns, date_parts = [], []
        for part, key in enumerate(self.keys):
            assert key.lab is not None
            days = as_days(key.values, key.lab, self.sheet.source, date_order)
            if days is None:
                columns.append(texts(key.lab))
            else:
                self.keys[part] = replace(key, values=days[0])
                columns.append(days[1])
                date_parts.append(part)
        return columns, date_parts

    def _pair_by_spelling(self, scans: list[KeyValue]) -> dict[KeyValue, KeyValue]:
        """Pair equal keys. ``007`` also finds ``7``, and ``P01`` ``P1``, where neither side has both."""
        ours, theirs = _by_plain_spelling(scans), _by_plain_spelling(self._positions)
        pairs = {}
        for scan in scans:
            rivals, rows = ours[_plain(scan)], theirs[_plain(scan)]
            one_spelling = len({tuple(part.casefold() for part in rival) for rival in rivals}) == 1
            if scan in self._positions:
                pairs[scan] = scan
            elif len(rows) == 1 and one_spelling:
                pairs[scan] = rows[0]
            elif rows:
                self._mark_ambiguous(
                    scan,
                    rows,
                    f"Cannot tell which of the scans {_quoted(rivals)} goes with {_quoted(rows)} in "
                    f"{self.sheet.place(self._positions[rows[0]][0])}. Spell them alike, in a column "
                    "formatted as text.",
                )
        return pairs

    def _ask_about_shortened_labels(self, scan_values: Array, lab_values: Array) -> None:
        """Ask where one side has plot 1.10, and the other only the 1.1 that a spreadsheet makes of it."""
        ours, theirs = set(scan_values), set(lab_values)
        for typed_side, other_side in ((ours, theirs), (theirs, ours)):
            known = set(map(plain_key, other_side))
            for typed in sorted(typed_side):
                shortened = as_number(typed)
                if plain_key(typed) in known or plain_key(shortened) not in known:
                    continue
                self.ambiguous_scans |= np.isin(scan_values, [typed, shortened])
                self.ambiguous_rows |= np.isin(lab_values, [typed, shortened])
                self.problems.append(
                    LeaflightError(
                        f"Cannot tell whether '{typed}' and '{shortened}' are one, in the scans and "
                        f"{self.sheet.source}: a spreadsheet turns the first into the second. If they are, "
                        "spell them alike, in a column formatted as text. If they are two, give the sheet "
                        f"a row for '{typed}', even an empty one, only if it was scanned.",
                        code="join-ambiguous",
                    )
                )

    def _pair_by_nearest_date(self, scans: list[KeyValue], tolerance: float) -> dict[KeyValue, KeyValue]:
        """Give each scan the lab row that differs from it only in its date, by the fewest days."""
        date = self.date_parts[0]

        def undated(value: KeyValue) -> KeyValue:
            return _plain(value[:date] + value[date + 1 :])

        candidates = defaultdict(list)
        for row in self._positions:
            candidates[undated(row)].append(row)
        pairs = {}
        for scan in scans:
            day = np.datetime64(scan[date])
            days = {
                row: int((np.datetime64(row[date]) - day).astype(int)) for row in candidates[undated(scan)]
            }
            least = min(map(abs, days.values()), default=np.inf)
            if least > tolerance:
                continue
            nearest = sorted(row for row in days if abs(days[row]) == least)
            if len(nearest) > 1:
                self._mark_ambiguous(
                    scan,
                    nearest,
                    f"The scans of {_quoted([scan])} are equally near the lab rows {_quoted(nearest)}. "
                    "Correct a date, or leave one of the rows out.",
                )
            else:
                pairs[scan] = nearest[0]
                self._gaps[scan[date], nearest[0][date], days[nearest[0]]] += 1
        return pairs

    def _mark_ambiguous(self, scan: KeyValue, rows: list[KeyValue], reason: str) -> None:
        self._unclear.add(scan)
        self.ambiguous_rows[[position for row in rows for position in self._positions[row]]] = True
        self.problems.append(LeaflightError(reason, code="join-ambiguous"))

    def _conflicting_keys(self, used: Iterable[KeyValue]) -> set[KeyValue]:
        """Find the keys whose several rows disagree. Where they agree, fill the first one's blanks."""
        values = [value for value in dict.fromkeys(used) if len(self._positions[value]) > 1]
        if not values:
            return set()
        groups = [self._positions[value] for value in values]
        # Traits that were scored on different days complete one another, unless the day is part of the key.
        stamps = [name for name in columns_called("time", self.frame) if holds_dates(self.frame[name])]
        rows = self.frame.drop(columns=[*self.lab_names, *stamps]).iloc[np.concatenate(groups)]
        by_key = rows.groupby(np.repeat([group[0] for group in groups], list(map(len, groups))), sort=False)
        conflicting = set()
        for value, group, differs in zip(values, groups, by_key.nunique().to_numpy() > 1, strict=True):
            if differs.any():
                conflicting.add(value)
                self.ambiguous_rows[group] = True
                self.problems.append(self._conflict(value, list(rows.columns[differs])))
            else:
                self.repeats += group[1:]
        self.frame = self.frame.fillna(by_key.first())
        return conflicting

    def _conflict(self, value: KeyValue, differences: list[str]) -> LeaflightError:
        """Word the error for rows with one key and different values, with a key that tells them apart."""
        positions = self._positions[value]
        repeats = columns_called("replicate", differences)[:1]
        if repeats and self.sheet.cell_rows and not key_from_columns(self._spectra, repeats[0]):
            return LeaflightError(
                f"{self.sheet.places(positions)} all have {listing(self.lab_names)} = {listing(value)} but "
                f"differ in {repeats[0]}. If that numbers repeated readings of one sample, give "
                f"{option('average_over', repeats[0])}. If it numbers blocks, the scans need it too.",
                code="lab-rows-conflict",
                option="average_over",
                choices=repeats,
            )
        labels = [name for name in differences if name not in self.sheet.measurements]
        labels = [name for name in labels if self.frame[name].dtype.kind != "f"]
        labels.sort(key=lambda name: (not is_called(WHEN, name), name not in self.sheet.labels))
        if not any(key.origin not in ("", "id") for key in self.keys):
            labels = [
                name for name in labels if key_from_columns(self._spectra, name)
            ]  # files' names could hold any
        keys = [",".join([*(key.spelling for key in self.keys), label]) for label in labels]
        fix = "keep one row for each sample, with the mean of any repeats"
        if not keys and len(differences) > 1 and not self.sheet.cell_rows:
            fix += ", or, if there is a row per trait, call its two columns 'trait' and 'value'"
        if keys:
            fix = f"add a column that does, as in {option('on', keys[0])}; or {fix}"
        elif len(set(self.sheet.files[positions])) > 1:
            fix = f"if the sheets are of different days, give each a date column; or else {fix}"
        return LeaflightError(
            f"{self.sheet.places(positions)} all have {listing(self.lab_names)} = {listing(value)} but "
            f"differ in {listing(differences, 4)}, so the key does not tell them apart: {fix}.",
            code="lab-rows-conflict",
            option="on",
            choices=keys,
        )

    def _nothing_matches(self) -> LeaflightError:
        ours = pd.unique(join_labels([key.values for key in self.keys]))
        problem = (
            f"No scan matches a row of {self.sheet.source} on {self.key_in_words}. The scans have "
            f"{listing(ours, 3)}; the sheet has {listing(self.lab_labels, 3)}."
        )
        gap = self._least_gap(range(len(self.frame)))
        if np.isfinite(gap):
            return LeaflightError(
                f"{problem} The names agree, but their dates are at least {gap} d apart. If they are one "
                f"sampling, give {option('tolerance', gap)}. If the dates do not matter, give "
                f"{option('date', 'none')}.",
                code="nothing-joined",
                option="tolerance",
                choices=[gap],
            )
        roles = {role: columns_called(role, self.lab_names) for role in ("site", "block")}
        roles["site"] += columns_called("year", self.lab_names)
        ways = [
            f" If {name} need not agree, give {option(role, 'none')}."
            for role in roles
            for name in roles[role][:1]
        ]
        return LeaflightError(
            f"{problem} Check {option('on')}.{''.join(ways)}", code="nothing-joined", option="on"
        )


def _positions_by_key(values: Iterable[KeyValue], files: Array) -> dict[KeyValue, list[int]]:
    """List the rows of each key. ``P01`` and ``P1`` are two keys within a sheet, but one across sheets."""
    positions = defaultdict(list)
    for position, value in enumerate(values):
        if all(value):
            positions[value].append(position)
    if len(set(files)) > 1:
        for first, *others in _by_plain_spelling(positions).values():
            sources = [file for value in (first, *others) for file in set(files[positions[value]])]
            if len(set(sources)) == len(sources):
                for other in others:
                    positions[first] += positions.pop(other)
    return dict(positions)


def _plain(value: KeyValue) -> KeyValue:
    return tuple(map(plain_key, value))


def _by_plain_spelling(values: Iterable[KeyValue]) -> dict[KeyValue, list[KeyValue]]:
    groups = defaultdict(list)
    for value in values:
        groups[_plain(value)].append(value)
    return groups


def _quoted(values: Sequence[KeyValue]) -> str:
    return listing(f"'{', '.join(value)}'" for value in values)
