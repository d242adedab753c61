"""Why scans cannot be matched to a lab sheet, each in words and with the way out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import WHEN, columns_called, is_called
from leaflight.io.join.key_values import Key, key_from_columns, key_in_words, lab_names
from leaflight.io.join.lab_sheets import LabSheet
from leaflight.spectra.data import Spectra
from leaflight.spectra.replicates import join_labels


def rows_conflict(
    sheet: LabSheet,
    keys: Sequence[Key],
    spectra: Spectra,
    value: Sequence[str],
    positions: list[int],
    differences: list[str],
) -> LeaflightError:
    """Refuse the rows at ``positions``, which share a ``value`` of the key but differ in other columns."""
    problem = (
        f"{sheet.places(positions)} all have {listing(lab_names(keys))} = {listing(value)} but differ in"
    )
    has_row_per_trait = bool(sheet.cell_rows)
    repeats = columns_called("replicate", differences)[:1]
    if repeats and has_row_per_trait and not key_from_columns(spectra, repeats[0]):
        return LeaflightError(
            f"{problem} {repeats[0]}. If that numbers repeated readings of one sample, give "
            f"{option('average_over', repeats[0])}. If it numbers blocks, the scans need it too.",
            code="lab-rows-conflict",
            option="average_over",
            choices=repeats,
        )
    longer_keys = _longer_keys(sheet, keys, spectra, differences)
    fix = "keep one row for each sample, with the mean of any repeats"
    if not longer_keys and len(differences) > 1 and not has_row_per_trait:
        fix += ", or, if there is a row per trait, call its two columns 'trait' and 'value'"
    if longer_keys:
        fix = f"add a column that does, as in {option('on', longer_keys[0])}; or {fix}"
    elif len(set(sheet.files[positions])) > 1:
        fix = f"if the sheets are of different days, give each a date column; or else {fix}"
    return LeaflightError(
        f"{problem} {listing(differences, 4)}, so the key does not tell them apart: {fix}.",
        code="lab-rows-conflict",
        option="on",
        choices=longer_keys,
    )


def _longer_keys(sheet: LabSheet, keys: Sequence[Key], spectra: Spectra, differences: list[str]) -> list[str]:
    """Spell the key with each label that would tell the rows apart, dates first."""
    labels = [
        name for name in differences if name not in sheet.measurements and sheet.frame[name].dtype.kind != "f"
    ]
    labels.sort(key=lambda name: (not is_called(WHEN, name), name not in sheet.labels))
    # The names of files could hold any label, whereas a table of scans has only its columns.
    if all(key.origin in ("", "id") for key in keys):
        labels = [name for name in labels if key_from_columns(spectra, name)]
    spelled = ",".join(key.spelling for key in keys)
    return [f"{spelled},{label}" for label in labels]


def label_may_be_shortened(sheet: LabSheet, typed: str, shortened: str) -> LeaflightError:
    """Ask whether two labels such as 1.10 and 1.1 are one."""
    return LeaflightError(
        f"Cannot tell whether '{typed}' and '{shortened}' are one, in the scans and {sheet.source}: a "
        "spreadsheet turns the first into the second. If they are, spell them alike, in a column formatted "
        "as text. If they are two, give the sheet a row for each one that was scanned, even an empty one, "
        "and for no other.",
        code="join-ambiguous",
    )


def nothing_matches(sheet: LabSheet, keys: Sequence[Key], lab_labels: Array, gap: float) -> LeaflightError:
    """Refuse a key that finds no row. ``gap`` is the fewest days between a scan and a row of its name."""
    ours = pd.unique(join_labels([key.values for key in keys]))
    problem = (
        f"No scan matches a row of {sheet.source} on {key_in_words(keys)}. The scans have "
        f"{listing(ours, 3)}; the sheet has {listing(lab_labels, 3)}."
    )
    if np.isfinite(gap):
        return LeaflightError(
            f"{problem} The names agree, but their dates are at least {gap} d apart. If they are one "
            f"sampling, give {option('tolerance', gap)}. If the dates do not matter, give "
            f"{option('date', 'none')}.",
            code="nothing-joined",
            option="tolerance",
            choices=[gap],
        )
    message = f"{problem} Check {option('on')}."
    for role, kinds in (("site", ("site", "year")), ("block", ("block",))):
        if names := columns_called(kinds, lab_names(keys)):
            message += f" If {names[0]} need not agree, give {option(role, 'none')}."
    return LeaflightError(message, code="nothing-joined", option="on")
