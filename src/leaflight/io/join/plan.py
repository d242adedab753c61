"""The join of scans and lab sheets, worked out in full so that it can be shown before it is applied."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled, option
from leaflight.io.column_names import WHEN, columns_called, is_called
from leaflight.io.join import key_choice
from leaflight.io.join.assignments import apply_assignments, as_their_samples
from leaflight.io.join.counting import count_scans
from leaflight.io.join.field_log import apply_log, role_columns
from leaflight.io.join.file_names import apply_pattern
from leaflight.io.join.filters import select_and_derive
from leaflight.io.join.key_values import Key, key_from_columns, key_in_words, naming_columns, scan_date_column
from leaflight.io.join.lab_sheets import PLOTS, LabSheet, check_sheet_names, in_order, open_lab_sheets
from leaflight.io.join.labels import labels_of
from leaflight.io.join.matching import Matching
from leaflight.io.join.merging import add_lab_columns, name_samples
from leaflight.io.join.sample_lists import with_names_spelled_out
from leaflight.io.join.shared_columns import completed, dated_by_folder, splits, with_sampling_date
from leaflight.io.roles.applying import roles_of
from leaflight.io.roles.merging import kept_apart, refuse_mixed_samples
from leaflight.io.roles.settling import settle_roles
from leaflight.io.roles.stated import stated_columns
from leaflight.io.tables.cells import texts
from leaflight.io.tables.table import open_table
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions
from leaflight.spectra.roles import Roles
from leaflight.spectra.screening import reference_scans


class JoinPlan:
    """How scans and lab rows would be joined. ``plan_join`` makes one, and printing it gives a summary.

    Attributes
    ----------
    key : list of str
        The columns that name a sample or must agree with its lab row, as ``on`` takes them. Empty if no
        key was given or found.
    roles : Roles
        Which columns are the sample, the plot, the date and so on, and why.
    scans : DataFrame
        A row per scan, by id: its ``sample``, its ``status`` (``matched``, ``unmatched``, ``ambiguous``,
        or ``set aside`` as a white panel is), and its ``lab_file`` and ``lab_row``.
    lab_rows : DataFrame
        A row per row of every sheet: its ``lab_file``, ``lab_row`` and ``key``, its ``status``
        (``matched``, ``unmatched``, ``ambiguous`` or ``repeat``), and its number of ``scans``.
    lab_columns : list of str
        The columns of all sheets.
    has_lab_values : bool
        Whether any sheet holds measurements, and not only the design.
    alternatives : DataFrame
        The other keys that match any scan, the best first: what to give as ``on``, and how many
        ``scans`` and ``lab_rows`` it matches and how many scans it leaves ``ambiguous``.
    problems : list of LeaflightError
        What must be put right before the join can be applied.

    Examples
    --------
    >>> import pandas as pd
    >>> import leaflight as ll
    >>> scans = pd.DataFrame({"id": ["P01", "P02"], "550": [0.11, 0.09], "800": [0.45, 0.48]})
    >>> lab = pd.DataFrame({"id": ["P01", "P02", "P02"], "cab": [31.5, 44.0, 47.5]})
    >>> plan = ll.plan_join(scans, lab)
    >>> plan.scans["status"].tolist(), plan.problems[0].code
    (['matched', 'ambiguous'], 'lab-rows-conflict')
    """

    def __init__(self, spectra: Spectra, options: ReadOptions) -> None:
        check_sheet_names(spectra.scans["file"].unique(), options)
        self.problems: list[LeaflightError] = []
        self._options, spectra = options, _with_own_roles(spectra, options)
        may_get_dates = bool(options.pattern or options.plots) or options.log is not None
        self._sheets = open_lab_sheets(options, may_get_dates or scan_date_column(spectra) is not None)
        self._labelled = self._joined = self._selected = spectra
        self._keys: list[Key] = []
        self._matchings: list[Matching] = []
        try:
            self._work_out()
        except LeaflightError as error:
            self.problems.append(error)

    def apply(self) -> Spectra:
        """Return the scans with their lab values, or raise the first of the ``problems``."""
        if self.problems:
            raise self.problems[0]
        return self._selected.replace(
            notes=self._options.notes, units=self._selected.units | self._options.column_units
        )

    def _work_out(self) -> None:
        options = self._options
        on, assigned = self._label_scans()
        self._keys = key_choice.sample_keys(self._labelled, on, next(iter(self._sheets), None), assigned)
        if assigned is not None and self._keys:
            self._labelled = self._joined = as_their_samples(self._labelled, self._keys, assigned)
        if self._sheets:
            self._join_sheets(named=bool(on))
        else:
            self._joined = self._group_without_sheet(assigned)
        self._settle_roles(named=bool(on))
        if self.problems:
            return
        selected = select_and_derive(self._joined, options)
        # The roles are those of all the scans, so that leaving some out changes none.
        roles = replace(self.roles, columns=tuple(selected.samples))
        if options.derive and options.roles():
            roles = settle_roles(selected)
        stated_columns(selected, roles.stated, strict=True)  # refuses an option that names no column
        self._selected = selected.replace(roles=roles)
        refuse_mixed_samples(self._selected, folders_too=not options.on and not on and assigned is None)

    def _label_scans(self) -> tuple[list[str], Array | None]:
        """Apply a pattern, a log, assignments or counting. Return the key and any assigned samples."""
        spectra, options = self._labelled, self._options
        added: list[str] = []
        if options.pattern:
            spectra, added = apply_pattern(spectra, options.pattern, options)
        if options.log is not None:
            log = open_table(options.log, options, lambda sheet: "first" in role_columns(sheet.names))
            spectra, logged = apply_log(spectra, log, options)
            added += logged
        spectra = dated_by_folder(spectra, self._sheets)
        if tuple(spectra.samples) != self.roles.columns:
            spectra = spectra.replace(roles=settle_roles(spectra, strict=False))
        sheets = (with_names_spelled_out(sheet, spectra, options) for sheet in self._sheets)
        self._sheets = in_order([with_sampling_date(sheet, spectra, options) for sheet in sheets])
        on, lab, assigned = list(options.on), next(iter(self._sheets), None), None
        if on and lab is not None:
            on = key_choice.with_lab_date(on, lab)
        elif options.plots and lab is not None:
            on = key_choice.key_of_plots(spectra, lab)
        if not on and added:
            on = key_choice.key_of_added_columns(spectra, added, lab, options)
        if options.assignments is not None:
            table = open_table(options.assignments, options)
            spectra, assigned = apply_assignments(spectra, table, options.notes)
            if pd.isna(assigned).all():  # setting scans aside must not change how the others are named
                assigned = None
        if options.scans_per_sample is not None:
            on = on or key_choice.key_for_counting(spectra, lab)
            spectra = _counted(spectra, lab, on, assigned, options)
        self._labelled = self._joined = spectra
        return on, assigned

    def _settle_roles(self, named: bool) -> None:
        """Settle the roles of the joined table, and part the samples that mix what they tell apart."""
        roles, options, spectra = self.roles, self._options, self._joined
        if self._keys:
            origins = [
                f"{key.name} is the {key.origin}" for key in self._keys if key.origin not in ("", "id")
            ]
            found = "it finds the most lab rows" if self._sheets and not named else "it names the scans"
            reasons = ["you chose it", *origins] if options.on else origins
            why = {"sample": "; ".join(reasons) or found}
            if self._sheets:
                why["key"] = "all that the scans and the sheet share"
            naming = tuple(key.name for key in self._keys)
            spelled = tuple(key.spelling for key in self._keys)
            key = tuple(self.key) if self._sheets else ()
            roles = replace(roles, sample=naming, on=spelled, key=key, why=why)
        spectra = spectra.replace(roles=roles)
        if self._keys or roles.columns != tuple(spectra.samples):
            spectra = spectra.replace(roles=settle_roles(spectra, strict=False))
        also = {}
        if self._sheets and self._sheets[0].is_design:  # its rows say nothing of which scans are one sample
            if "folder" in spectra.samples:
                also["folder"] = labels_of(spectra.samples["folder"])
            if options.plots:
                also["image"] = labels_of(spectra.scans["file"].map(os.path.basename))
        self._joined = kept_apart(spectra, options.notes, also)

    def _group_without_sheet(self, assigned: Array | None) -> Spectra:
        spectra = self._labelled
        for key in self._keys:
            if not key.whole:
                text = f"Took {key.name} from the {key.origin}: {listing(pd.unique(key.values), 4)}."
                notice(text, self._options.notes, code="key-guessed", option="pattern", weight="record")
        if self._keys:
            return name_samples(spectra, self._keys, np.full(len(spectra), -1), np.ones(len(spectra), bool))
        if assigned is None:
            return spectra
        unchanged = pd.isna(assigned)
        names = np.where(unchanged, spectra.scans["sample"], assigned)
        stated = pd.Series(names).isin(names[~unchanged]) | spectra.scans.get("sample_stated", False)
        return spectra.replace(scans=spectra.scans.assign(sample=names, sample_stated=stated))

    def _join_sheets(self, named: bool) -> None:
        """Name the samples by the first sheet, and join each sheet on its own key."""
        options = self._options
        for sheet in self._sheets:
            check_cancelled()
            is_first, keys = not self._matchings, self._keys
            if sheet.is_design or not is_first:
                keys = key_choice.keys_beside(self._joined, keys, sheet)
            keys = completed(keys, self._joined, self._labelled, sheet, options)
            matching = Matching(keys, sheet, self._joined, options)
            self._matchings.append(matching)
            self.problems += [problem for problem in matching.problems if problem not in self.problems]
            if is_first:
                self._name_samples(matching, named)
            elif not sheet.is_design:
                self._group_later_matches(matching)
            if not matching.problems:
                matching.report(options.notes)
            self._joined = add_lab_columns(self._joined, matching, self._matchings[:-1], options.notes)
        if not self.problems:
            self._report_unmatched()
        dated = any(matching.date_parts for matching in self._matchings)
        if options.tolerance and not dated and not options.plots and not self._sheets[0].is_design:
            raise LeaflightError(
                f"{option('tolerance')} needs a date in the key, as in {option('on', 'plot,date')}.",
                code="conflicting-options",
                option="tolerance",
            )

    def _name_samples(self, matching: Matching, named: bool) -> None:
        """Name the samples. A guess from file names groups only scans that match a row or are dated."""
        # A design's key may lack parts of the samples' key, and any key may have further ones.
        matched = {key.name: key for key in matching.keys}
        self._keys = [matched.pop(key.name, replace(key, lab=None)) for key in self._keys]
        for key in matched.values():
            in_sheet = [texts(other.lab) for other in self._keys if other.lab is not None]
            parts_rows = not matching.sheet.is_design and splits(texts(key.lab), in_sheet)
            if parts_rows or splits(key.values, [other.values for other in self._keys]):
                self._keys.append(key)
        in_columns = not any(key.origin for key in self._keys)
        grouped = named or in_columns or bool(matching.date_parts) or matching.rows >= 0
        self._joined = name_samples(self._joined, self._keys, matching.rows, np.asarray(grouped))

    def _group_later_matches(self, matching: Matching) -> None:
        """Make samples, too, of the scans that only a further sheet has lab values for."""
        first = self._matchings[0].rows
        named = name_samples(self._joined, self._keys, first, (first >= 0) | (matching.rows >= 0))
        self._joined = self._joined.replace(scans=named.scans)

    def _report_unmatched(self) -> None:
        """Name the scans that no sheet of lab values has, and those that a design lacks."""
        measured = [matching for matching in self._matchings if not matching.sheet.is_design]
        groups = [("lab row", measured)] if measured else []
        groups += [(f"row of {one.sheet.source}", [one]) for one in self._matchings if one not in measured]
        for row, matchings in groups:
            lost = np.all([matching.rows < 0 for matching in matchings], axis=0)
            if lost.any() and (lost := lost & ~self._set_aside).any():
                samples = self._joined.scans["sample"][lost].unique()
                text = f"No {row} for {lost.sum()} scans: {listing(samples, 6)}."
                notice(text, self._options.notes, code="scans-unmatched")

    @cached_property
    def _set_aside(self) -> Array:
        return ~self._labelled.usable | (reference_scans(self._labelled) != "")

    @property
    def key(self) -> list[str]:
        checked = [key.spelling for matching in self._matchings[:1] for key in matching.keys]
        return list(dict.fromkeys([*(key.spelling for key in self._keys), *checked]))

    @property
    def roles(self) -> Roles:
        return roles_of(self._joined)

    @property
    def lab_columns(self) -> list[str]:
        return list(dict.fromkeys(str(name) for sheet in self._sheets for name in sheet.frame))

    @property
    def has_lab_values(self) -> bool:
        return any(self._with_measurements)

    @property
    def _with_measurements(self) -> list[bool]:
        return [bool(sheet.measurements) or not sheet.is_design for sheet in self._sheets]

    @cached_property
    def scans(self) -> pd.DataFrame:
        scans = self._joined.scans
        table = scans[["sample"]].assign(
            status="", lab_file=scans.get("lab_file", ""), lab_row=scans.get("lab_row", 0)
        )
        mixed = [name for problem in self.problems for name in problem.fields.get("samples", ())]
        ambiguous = scans["sample"].isin(mixed).to_numpy(copy=True)
        for matching in self._matchings:
            later = (table["lab_row"] == 0).to_numpy() & (matching.rows >= 0) & (not matching.sheet.is_design)
            table.loc[later, "lab_file"] = matching.sheet.files[matching.rows[later]]
            table.loc[later, "lab_row"] = matching.sheet.rows[matching.rows[later]]
            ambiguous |= matching.ambiguous_scans
        matched = (table["lab_row"] > 0).to_numpy(bool)
        statuses = {"set aside": self._set_aside, "ambiguous": ambiguous, "matched": matched}
        table["status"] = np.select(list(statuses.values()), list(statuses), "unmatched")
        table["lab_row"] = table["lab_row"].astype("Int64").where(matched)
        return table.set_axis(self._joined.samples.index)

    @cached_property
    def lab_rows(self) -> pd.DataFrame:
        columns = ["lab_file", "lab_row", "key", "status", "scans"]
        tables = []
        for place, sheet in enumerate(self._sheets):
            table = pd.DataFrame(
                dict(zip(columns, [sheet.files, sheet.rows, "", "unmatched", 0], strict=True))
            )
            if place < len(self._matchings):
                matching = self._matchings[place]
                table["key"] = matching.lab_labels
                table["scans"] = np.bincount(matching.rows[matching.rows >= 0], minlength=len(table))
                table.loc[table["scans"] > 0, "status"] = "matched"
                table.loc[matching.repeats, "status"] = "repeat"
                table.loc[matching.ambiguous_rows, "status"] = "ambiguous"
            tables.append(table)
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)

    @cached_property
    def alternatives(self) -> pd.DataFrame:
        rows: list[tuple[str, int, int, int]] = []
        for on in self._possible_keys():
            check_cancelled()
            with suppress(LeaflightError):
                keys = key_choice.sample_keys(self._labelled, on, self._sheets[0], None)
                if any(key.lab is None for key in keys):
                    continue
                keys = completed(keys, self._labelled, self._labelled, self._sheets[0], self._options)
                on = [key.spelling for key in keys]
                if set(on) == set(self.key) or any(set(on) == set(row[0].split(",")) for row in rows):
                    continue
                matching = Matching(keys, self._sheets[0], self._labelled, self._options)
                matched, ambiguous = matching.rows[matching.rows >= 0], int(matching.ambiguous_scans.sum())
                if len(matched) or ambiguous:
                    rows.append((",".join(on), len(matched), len(set(matched)), ambiguous))
        table = pd.DataFrame(rows, columns=["on", "scans", "lab_rows", "ambiguous"])
        return table.sort_values(["lab_rows", "scans"], ascending=False, kind="stable", ignore_index=True)

    def _possible_keys(self) -> list[list[str]]:
        """List each column that could name a sample, alone and with each occasion that the scans know."""
        if not self._sheets:
            return []
        lab = self._sheets[0]
        roles = columns_called((*WHEN, "site", "species", "treatment", "variety", "block"), lab.frame)
        shared = [name for name in lab.frame if key_from_columns(self._labelled, name)]
        further = [name for name in shared if name not in lab.measurements and not is_called(PLOTS, name)]
        keys = []
        for name in (str(column.name) for column in naming_columns(lab)):
            if name not in roles or name not in shared:
                keys.append([name])
                keys += [[name, other] for other in further if other != name]
        return keys

    def __str__(self) -> str:
        lines = [str(self.roles), "", f"Key: {', '.join(self.key) or 'none'}"]
        lines += [f"  {one.sheet.source} joins on {key_in_words(one.keys)}" for one in self._matchings]
        if not self._sheets:
            lines[2:] = [f"Scans: {len(self.scans)}, in {self.scans['sample'].nunique()} samples"]
        else:
            lines += _summary("Scans", self.scans["status"], self.scans["sample"])
            rows = self.lab_rows
            files = rows["lab_file"].map(os.path.basename)
            places = rows["key"] + " (" + files + ", row " + rows["lab_row"].astype(str) + ")"
            measured = np.repeat(self._with_measurements, [len(sheet.frame) for sheet in self._sheets])
            for title, own in (("Lab rows", measured), ("Rows of the design", ~measured)):
                if own.any():
                    lines += _summary(title, rows["status"][own], places[own].str.strip())
        if len(self.alternatives):
            lines.append("Other keys:")
        for other in self.alternatives.head(5).itertuples():
            lines.append(
                f"  {option('on', other.on)} joins {other.scans} scans to {other.lab_rows} lab rows, "
                f"and leaves {other.ambiguous} ambiguous"
            )
        if self.problems:
            more = f" There are {len(self.problems) - 1} more problems." if len(self.problems) > 1 else ""
            lines.append(f"This join would be refused. {self.problems[0]}{more}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return str(self)


def _with_own_roles(spectra: Spectra, options: ReadOptions) -> Spectra:
    """Settle the roles of the scans' own columns, and tell apart rows that only share an id."""
    roles = settle_roles(spectra.replace(roles=Roles()), strict=False, **options.roles())
    files = {"file": labels_of(spectra.scans["source"])} if "source" in spectra.scans else {}
    return kept_apart(spectra.replace(roles=roles), options.notes, files)


def _counted(
    spectra: Spectra, lab: LabSheet | None, on: list[str], assigned: Array | None, options: ReadOptions
) -> Spectra:
    """Count the scans off. If the count does not fit, assignments that name every sample are the way out."""
    assert options.scans_per_sample is not None
    names_all = (
        assigned is not None
        and not (pd.isna(assigned) & spectra.usable & (reference_scans(spectra) == "")).any()
    )
    return spectra if names_all else count_scans(spectra, options.scans_per_sample, lab, on, options)


def _summary(title: str, statuses: pd.Series, names: pd.Series) -> list[str]:
    """Count the rows of each status, and name those that need a look."""
    counts = statuses.value_counts()
    lines = [f"{title}: " + ", ".join(f"{count} {status}" for status, count in counts.items())]
    for status in counts.index.intersection(["unmatched", "ambiguous"]):
        lines.append(f"  {status}: {listing(names[statuses == status].unique(), 6)}")
    return lines
