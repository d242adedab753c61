"""Which lab row belongs to each scan. Whatever could belong to two is marked as ambiguous."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.events import Weight
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import columns_called, is_called, is_id_name
from leaflight.io.join.key_values import Key, key_in_words, lab_names
from leaflight.io.join.keys import as_days, as_number, plain_key
from leaflight.io.join.lab_sheets import LabSheet
from leaflight.io.join.refusals import label_may_be_shortened, nothing_matches, rows_conflict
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
    lab_names : the sheet's columns that make up the key.
    lab_labels : the key of each of the sheet's rows, as text.
    repeats : the positions of rows that repeat or complete an earlier one.
    ambiguous_scans, ambiguous_rows : masks of those that could be matched in more than one way.
    problems : the errors that must be put right before the join can be applied.
    """

    def __init__(self, keys: Sequence[Key], sheet: LabSheet, spectra: Spectra, options: ReadOptions) -> None:
        self._spectra = spectra
        self.keys, self.sheet, self.frame = list(keys), sheet, sheet.frame
        self.lab_names = lab_names(keys)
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
            gap = self._least_gap(range(len(self.frame)))
            self.problems.append(nothing_matches(sheet, self.keys, self.lab_labels, gap))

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
            f"{key_in_words(self.keys)}.",
            notes,
            code="joined",
            weight="record",
        )
        unused = np.setdiff1d(np.flatnonzero(~self.ambiguous_rows), [*joined, *self.repeats])
        if len(unused):
            kind = "rows of the design" if sheet.is_design else "lab rows"
            text = f"No scan for {len(unused)} {kind}: {self._unused_in_words(unused, joined)}."
            gap = self._least_gap(unused)
            weight: Weight = "worth knowing"
            if gap <= _DAYS_OF_ONE_VISIT:
                weight = "changes the answer"
                text += (
                    f" Some are {gap} d from a scan of the same name: {option('tolerance', gap)} joins them."
                )
            notice(text, notes, code="lab-rows-unmatched", weight=weight)

    def _least_gap(self, rows: Iterable[int]) -> float:
        """Count the days between one of these rows and the nearest unmatched scan of the same name."""
        if not self.date_parts:
            return np.inf
        unmatched = set(zip(*(key.values[self.rows < 0] for key in self.keys), strict=True))
        wanted, gaps = set(rows), []
        for scan in filter(all, unmatched):
            for row, days in self._days_to_rows(scan).items():
                if days and self._positions[row][0] in wanted:
                    gaps.append(abs(days))
        return min(gaps, default=np.inf)

    def _days_to_rows(self, scan: KeyValue) -> dict[KeyValue, int]:
        """Count the days from a scan to each lab row whose key differs from it only in the date."""
        date = self.date_parts[0]
        rows = self._rows_by_name.get(self._undated(scan), [])
        day = np.datetime64(scan[date])
        return {row: int((np.datetime64(row[date]) - day).astype(int)) for row in rows}

    @cached_property
    def _rows_by_name(self) -> dict[KeyValue, list[KeyValue]]:
        rows = defaultdict(list)
        for row in self._positions:
            rows[self._undated(row)].append(row)
        return rows

    def _undated(self, value: KeyValue) -> KeyValue:
        date = self.date_parts[0]
        return _plain(value[:date] + value[date + 1 :])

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
                self.problems.append(label_may_be_shortened(self.sheet, typed, shortened))

    def _pair_by_nearest_date(self, scans: list[KeyValue], tolerance: float) -> dict[KeyValue, KeyValue]:
        """Give each scan the lab row that differs from it only in its date, by the fewest days."""
        date = self.date_parts[0]
        pairs = {}
        for scan in scans:
            days = self._days_to_rows(scan)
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
        first_of_its_group = np.array([group[0] for group in groups for _ in group])
        by_key = rows.groupby(first_of_its_group, sort=False)
        conflicting = set()
        for value, group, differs in zip(values, groups, by_key.nunique().to_numpy() > 1, strict=True):
            if differs.any():
                conflicting.add(value)
                self.ambiguous_rows[group] = True
                differences = list(rows.columns[differs])
                self.problems.append(
                    rows_conflict(self.sheet, self.keys, self._spectra, value, group, differences)
                )
            else:
                self.repeats += group[1:]
        self.frame = self.frame.fillna(by_key.first())
        return conflicting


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
