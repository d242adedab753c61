"""Merging needs evidence: scans that differ in the design, in their place or in their date stay apart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.column_names import columns_called, is_called
from leaflight.io.join.labels import column_parts, labels_for
from leaflight.io.roles.dates import occasion_columns
from leaflight.io.roles.nesting import Nesting, repeated
from leaflight.io.roles.stated import stated_columns
from leaflight.spectra.data import Spectra, marked
from leaflight.spectra.replicates import join_labels, varies_within
from leaflight.spectra.roles import Roles


def design_columns(spectra: Spectra, roles: Roles) -> list[str]:
    """List the columns in which the scans of one sample must agree, those of time first."""
    frame = spectra.samples
    names = [*column_parts(roles.date, frame), *roles.sites, *column_parts(roles.plot, frame)]
    names += [*roles.factors, *roles.blocks, *roles.position]
    return _not_averaged(spectra, roles, names)


def _not_averaged(spectra: Spectra, roles: Roles, names: list[str]) -> list[str]:
    stated = {"average_over": roles.stated.get("average_over")}
    averaged = stated_columns(spectra, stated, strict=False).get("average_over", [])
    return [name for name in dict.fromkeys(names) if name in spectra.samples and name not in averaged]


def kept_apart(spectra: Spectra, notes: list[str], also: dict[str, Array] | None = None) -> Spectra:
    """Split each sample whose scans differ in a design column, or in one of the labels ``also``.

    Scans that share a row of lab values are left to ``refuse_mixed_samples``.
    """
    roles, names = spectra.roles, spectra.scans["sample"].to_numpy(object)
    assert roles is not None
    free = ~_share_a_lab_row(spectra) & ~marked(spectra, "sample_stated")
    if not (repeated(pd.factorize(names)[0]) & free).any():
        return spectra
    frame, columns = spectra.samples, design_columns(spectra, roles)
    if not roles.on:  # equal ids are weaker evidence than a key, so any sign of another thing parts them
        things = [
            name
            for name in columns_called(("plot", "plant", "row", "column"), frame)
            if not is_called("part", name)
        ]
        columns += [*occasion_columns(frame), *things, *roles.species, "folder", *roles.parts]
    labels = {name: labels_for(spectra, name) for name in _not_averaged(spectra, roles, columns)}
    # A key names all of its samples alike, whereas an id that is not repeated stays as it is.
    keyed = free & (names != frame.index) if roles.on else np.zeros(len(names), dtype=bool)
    used = []
    for column, values in (labels | (also or {})).items():
        varies = free & varies_within(names, values)
        if varies.any():
            names = np.where((varies | keyed) & (values != ""), join_labels([names, values]), names)
            used.append(column)
    if not used:
        return spectra
    notice(
        f"Scans with the same {listing(roles.sample)} differ in {listing(used)}, so they stay apart.",
        notes,
        code="samples-told-apart",
        option="average_over",
        weight="record",
    )
    why = {**roles.why, "sample": "scans are averaged only if they agree in all of these"}
    roles = replace(roles, sample=(*roles.sample, *used), why=why)
    return spectra.replace(scans=spectra.scans.assign(sample=names), roles=roles)


def refuse_mixed_samples(spectra: Spectra, folders_too: bool = False) -> None:
    """Ask about scans that share one row of lab values, but differ in a design column or in their folder."""
    roles, tied = spectra.roles, _share_a_lab_row(spectra) & spectra.usable
    assert roles is not None
    if not tied.any():
        return
    spectra = spectra.replace(values=spectra.values[:, :0], wavelengths=[]).take(tied)
    table, names = Nesting(spectra), spectra.scans["sample"].to_numpy(object)
    samples, dates = pd.factorize(names)[0], column_parts(roles.date, spectra.samples)
    columns = design_columns(spectra, roles)
    if folders_too and not any(name in roles.key for name in dates):
        columns += _not_averaged(spectra, roles, ["folder"])
    differing = [name for name in columns if table.varying(name, samples).any()]
    if not differing:
        return
    first = differing[0]
    mixed = pd.unique(names[table.varying(first, samples)])
    found = listing(filter(None, pd.unique(labels_for(spectra, first)[names == mixed[0]])), 3)
    of_time = first in [*dates, "folder"]
    spread = "Dates may also head its columns, written like 2025-05-14. "
    spread += f"If the row holds for each, as a final yield does, add {option('every_date', True)}. "
    averaged = ",".join([*differing, *filter(None, [roles.stated.get("average_over")])])
    raise LeaflightError(
        f"The scans of {listing(mixed, 3)} differ in {first} ({found}), but share one lab row. "
        f"Add {first} to the sheet, or choose with {option('where')}. {spread * of_time}If they are one "
        f"sample, give {option('average_over', averaged)}.",
        code="days-merged" if of_time else "plots-merged",
        option="average_over",
        choices=[averaged],
        samples=list(mixed),
    )


def _share_a_lab_row(spectra: Spectra) -> Array:
    scans = spectra.scans
    if "lab_row" not in scans:
        return np.zeros(len(spectra), dtype=bool)
    shared = scans["sample"].duplicated(keep=False).to_numpy()
    return shared & (scans["lab_row"] > 0).to_numpy(bool) & ~marked(spectra, "design_only")
