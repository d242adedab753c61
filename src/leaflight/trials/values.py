"""The value that a trial compares: a column of lab values, or an index of the spectra."""

import re

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, unknown
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.evaluation.design.labels import carried_down
from leaflight.evaluation.design.units import check_units, converted, is_one_unit
from leaflight.features.index_table import table as index_table
from leaflight.features.indices import AvailableIndices, is_formula
from leaflight.io.roles.applying import roles_of
from leaflight.io.roles.stated import stated_columns
from leaflight.io.tables.lab_values import lab_values
from leaflight.spectra.columns import is_among, own_column
from leaflight.spectra.data import Spectra
from leaflight.spectra.headings import with_unit_restored


def with_lab_values(spectra: Spectra, target: str, units: str | None) -> Spectra:
    """Read the target as numbers, and carry down labels that stand only on the first row of each group."""
    stated = roles_of(spectra).stated
    design = [name for names in stated_columns(spectra, stated, strict=False).values() for name in names]
    if is_among(target, design):
        raise LeaflightError(
            f"'{target}' is the target, so it cannot also be part of the design.", option="target"
        )
    if "in_training" in spectra.samples:
        spectra = spectra.replace(notes=spectra.notes)
        notice(
            f"These data hold a table from predict. If {target} is a prediction, its differences are too "
            "small and look too sure: give the lab values themselves as the target.",
            spectra.notes,
            code="target-predicted",
            option="target",
            weight="changes the answer",
        )
    y = lab_values(spectra, target)
    # Labels that came with the lab values are blank because a plot was not measured, and for no other reason.
    from_lab = [name for name, column in spectra.samples.items() if _only_where(column, np.isfinite(y))]
    filled = carried_down(spectra.replace(samples=spectra.samples.drop(columns=from_lab)), target, design)
    samples = pd.concat([filled.samples, spectra.samples[from_lab]], axis=1)[spectra.samples.columns]
    spectra = filled.replace(samples=samples.assign(**{target: y}))
    if units and not is_one_unit(units):
        spectra = converted(spectra, target, units)
    return spectra


def _only_where(column: pd.Series, measured: Array) -> bool:
    return not measured.all() and not (column.notna() & column.ne("")).to_numpy()[~measured].any()


def is_index(spectra: Spectra, target: str) -> bool:
    """Tell whether the target is an index or a formula. Refuse it if it is no column either."""
    if own_column(target, spectra.samples):
        return False
    if _is_formula(target) or target.casefold() in map(str.casefold, index_table()):
        return True
    if with_unit_restored(target, spectra.samples) != target:
        return False
    error = unknown("column or index", target, spectra.samples, "target")
    advice = f"Lab values, or a table from estimate, are joined with {option('traits')}."
    raise LeaflightError(f"{error} {advice}", code=error.code, option="target", choices=error.choices)


def _is_formula(target: str) -> bool:
    """Tell a formula from a mistyped heading such as ``N (%)``: it has a name, or names a band."""
    return is_formula(target) and bool(re.search(r"(?i)=|\b([RD]\d{3,4}|nir|red|edge|green|blue)\b", target))


def index_values(scans: Spectra, target: str, notes: list[str]) -> tuple[str, Array]:
    """Name an index, and compute it from the mean of each sample's usable scans."""
    found = AvailableIndices.of(scans.bands, *((None, target) if _is_formula(target) else (target, None)))
    name = next(iter(found.formulas))
    for note in found.notes():
        notice(note, notes, code="index-bands")
    usable = pd.DataFrame(np.where(scans.usable[:, None], scans.values, np.nan))
    means = usable.groupby(scans.scans["sample"].to_numpy()).transform("mean").to_numpy(dtype=float)
    return name, found.op([name])(means)[:, 0]


def check_values(scans: Spectra, target: str, y: Array, ask_units: bool) -> None:
    """Refuse a target without values or without differences, and ask if some seem to be in another unit."""
    known = np.isfinite(y)
    if not known.any():
        raise LeaflightError(
            f"None of the {len(scans)} scans has a value of {target}. Check the join ({option('on')}).",
            code="no-lab-values",
            option="on",
        )
    if not np.ptp(y[known]):
        raise LeaflightError(f"{target} is constant: {y[known][0]:g} in every plot that has a value.")
    if ask_units and (rows := known & scans.usable).any():
        _check_units_of_sheets(scans.take(rows), target, y[rows])


def _check_units_of_sheets(scans: Spectra, target: str, y: Array) -> None:
    """Ask about units only between lab sheets: treatments may truly differ manifold under like spectra."""
    try:
        check_units(scans.replace(samples=scans.samples[[]]), target, y)
    except LeaflightError as question:
        if question.choices[0].startswith("lab sheet="):
            raise
