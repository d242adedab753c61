"""Each role is decided here, by a function of its name.

What the user said comes first. Otherwise the usual names propose columns, and a column gets the role if it
nests and crosses with the others as that role must. No choice depends on the order of rows or columns, on
which scans are set aside, or on the spectra.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.records import Array
from leaflight.io.column_names import OF_A_SCAN, WHEN, columns_called, is_called
from leaflight.io.roles.dates import occasion_columns
from leaflight.io.roles.equal_ids import EqualIds, examine_ids, places_apart
from leaflight.io.roles.nesting import Nesting, repeated
from leaflight.io.roles.stated import stated_columns
from leaflight.spectra.data import Spectra, marked
from leaflight.spectra.roles import Roles

_NAME, _CHOSEN = "its name", "you chose it"
_LEAST_PLOTS = 5  # fewer values that come back on each date are treatments or blocks
_MOST_CODES = 12


def settle_roles(spectra: Spectra, strict: bool = True, **options: Any) -> Roles:
    """Settle the roles of the columns. The options are those of ``RoleOptions``, and add to earlier ones.

    Unless ``strict``, an option is passed over if its column is missing: a lab sheet may yet bring it.
    """
    earlier = spectra.roles or Roles()
    stated = dict(earlier.stated) | {name: value for name, value in options.items() if value}
    table = Nesting(spectra)
    given = stated_columns(spectra, stated, strict)
    why = {role: earlier.why[role] for role in ("sample", "key") if role in earlier.why}

    def decide(role: str, option: str, found: tuple[list[str], str]) -> list[str]:
        columns, reason = (given[option], _CHOSEN) if option in given else found
        if columns or option in given:
            why[role] = reason
        return columns

    # A column that the user gave one role is not proposed for another.
    taken = {name for option in given if option not in ("position", "average_over") for name in given[option]}
    free = [name for name in spectra.samples if isinstance(name, str) and name not in taken]
    sites = decide("sites", "site", _sites(table, free))
    year = next(iter(columns_called("year", sites)), None)
    date = _with_year(table, decide("date", "date", _date(table, free)), year)
    factors = decide("factors", "factors", _factors(table, free))

    occasion = table.groups(*date, *sites)
    named = table.with_values(columns_called(("plot", "block", "row", "column"), free))
    ids = examine_ids(table, occasion, [name for name in [*named, *factors] if name != "id"])
    samples = pd.factorize(spectra.scans["sample"])[0] if earlier.on else None
    unit = given.get("plot", _named_plot(table, free, ids, samples))
    blocks = decide("blocks", "block", _blocks(table, free, unit, ids, factors, occasion, samples))
    position = decide("position", "position", _position(table, free, unit, blocks, sites))
    found = _plot(table, unit, ids, blocks, position, factors, date, sites)
    plot = decide("plot", "plot", found)

    scan, why["scan"] = _scan(spectra, stated)
    return replace(
        earlier,
        scan=scan,
        sample=earlier.sample or (scan or "id",),
        plot="+".join(plot) or None,
        date="+".join(date) or None,
        sites=tuple(sites),
        blocks=tuple(blocks),
        position=tuple(position),
        factors=tuple(factors),
        year=year,
        variety=next(iter(columns_called("variety", factors)), None),
        instrument=next(iter(columns_called("instrument", free)), None),
        species=tuple(columns_called("species", free)),
        parts=(*ids.factors, *places_apart(table, ids.groups)),
        flags=tuple(_flags(table, free, plot, date)),
        why=why,
        stated=stated,
        columns=tuple(spectra.samples),
    )


def _scan(spectra: Spectra, stated: Mapping[str, Any]) -> tuple[str | None, str]:
    """The reader of a table has noted which column it took for the ids."""
    headings = set(spectra.scans.get("id_column", pd.Series()).dropna()) - {""}
    if len(headings) == 1:
        return headings.pop(), _CHOSEN if "scan" in stated else "it names the rows"
    if marked(spectra, "numbered").all():
        return None, "the rows go by their numbers"
    return "id", "the name of each file, row or plot"


def _sites(table: Nesting, free: list[str]) -> tuple[list[str], str]:
    """Sites, trials and seasons. A location that differs in most rows is a pair of coordinates."""
    names = table.with_values(columns_called(("site", "year"), free))
    return [name for name in names if table.levels(name) <= max(len(table.frame) / 2, 2)], _NAME


def _date(table: Nesting, free: list[str]) -> tuple[list[str], str]:
    """The likeliest column of dates or stages that tells samplings apart, or else the likeliest."""
    names = table.with_values(occasion_columns(table.frame[free]))
    names = [name for name in names if table.levels(name) > 1] or names
    if not names:
        return [], ""
    return names[:1], _NAME if is_called(WHEN, names[0]) else "it holds dates"


def _with_year(table: Nesting, date: list[str], year: str | None) -> list[str]:
    """Add the year to a day of the year, or to a stage, that comes round again each season."""
    if date and year and year not in date and table.varying(year, table.groups(*date)).any():
        return [*date, year]
    return date


def _factors(table: Nesting, free: list[str]) -> tuple[list[str], str]:
    """Treatments and varieties. Numbers that hardly repeat are a measurement, such as a rate of growth."""
    names = table.with_values(columns_called(("treatment", "variety"), free))
    few = len(table.frame) / 2
    return [name for name in names if not table.is_measured(name) or table.levels(name) <= few], _NAME


def _named_plot(table: Nesting, free: list[str], ids: EqualIds, samples: Array | None) -> list[str]:
    """The column called plot. Failing that, a pot, a plant or the like, unless it is part of a sample."""
    for name in table.with_values(columns_called(("plot", "plant"), free)):
        if table.is_measured(name):
            continue
        if is_called("plot", name):
            return [name]
        is_the_id = table.count(name, ids.groups) == ids.groups.max() + 1
        only_counts = ids.only_count and is_the_id and table.levels(name) == table.frame.index.nunique()
        names_each_row = is_called(("id", "part"), name) and table.frame[name].dropna().is_unique
        is_part_of_sample = samples is not None and table.crosses(name, samples)
        if not (only_counts or names_each_row or is_part_of_sample):
            return [name]
    return []


def _blocks(
    table: Nesting,
    free: list[str],
    unit: list[str],
    ids: EqualIds,
    factors: list[str],
    occasion: Array,
    samples: Array | None,
) -> tuple[list[str], str]:
    """Replicates, and the blocks within them.

    A column such as ``rep`` numbers scans, and not blocks, if it varies within a plot or a sample whose
    treatment and place stay the same.
    """
    blocks = table.with_values(columns_called("block", free))[:1]
    reps = table.with_values(columns_called("replicate", free))[:1]
    if not reps:
        return blocks, _NAME
    if blocks and table.count(*reps, *blocks) == table.count(*reps) == table.count(*blocks):
        return blocks, _NAME  # the two columns are the same grouping
    scanned = []  # the ways to group the scans by the plot or sample that they are of
    if not unit and not ids.only_count:
        scanned.append(ids.groups)
    if samples is not None:
        scanned.append(table.groups(samples, *blocks, occasion))
    if factors:  # a name that only spells out the treatment is shared by all its blocks
        treatments = table.groups(*factors, occasion)
        scanned = [groups for groups in scanned if table.varying(groups, treatments).any()]
    if unit:
        scanned.append(table.groups(*unit, *blocks, occasion))
    design = [*factors, *columns_called(("row", "column"), free)]
    for groups in scanned:
        if table.mostly_varies(reps[0], groups) and not any(table.crosses(name, groups) for name in design):
            return blocks, _NAME
    return [*reps, *blocks], "their names" if blocks else _NAME


def _position(
    table: Nesting, free: list[str], unit: list[str], blocks: list[str], sites: list[str]
) -> tuple[list[str], str]:
    """Two columns that give each plot a place of its own. A range and a row will do."""
    for pair in _possible_positions(table, free):
        if len(table.with_values(pair)) < 2:
            continue
        places = table.groups(*pair, *blocks, *sites)
        if unit and is_called("plot", unit[0]):
            plots = table.groups(*unit, *blocks, *sites)
            if table.crosses(places, plots) or table.crosses(plots, places):
                continue
        return pair, "their names"
    return [], ""


def _possible_positions(table: Nesting, free: list[str]) -> list[list[str]]:
    """List the pairs of columns that are named like a row and a column of the field, the likeliest first."""
    rows, columns = columns_called("row", free), columns_called("column", free)
    pairs = [[row, column] for row in rows for column in columns]
    if len(rows) > 1:  # a range and a row
        pairs.append([rows[1], rows[0]])
    if "row_scan" in free:  # the row of the plots' outlines, where a sheet has a "row" of its own
        pairs = [["row_scan", column] for column in columns] + pairs
    ys, xs = columns_called("y", free), columns_called("x", free)
    # Any two measurements may be called x and y, but they would not fill half of a grid.
    if ys and xs and table.levels(ys[0]) * table.levels(xs[0]) <= 2 * table.count(ys[0], xs[0]):
        pairs.append([ys[0], xs[0]])
    return pairs


def _plot(
    table: Nesting,
    unit: list[str],
    ids: EqualIds,
    blocks: list[str],
    position: list[str],
    factors: list[str],
    date: list[str],
    sites: list[str],
) -> tuple[list[str], str]:
    """What a treatment was given to, and what is followed from date to date."""
    treatments = list(factors)
    if ids.only_count:
        for name in sorted(ids.factors, key=table.levels):
            if table.crosses(name, table.groups(*blocks, *treatments, *date, *sites)):
                treatments.append(name)

    def restarting(columns: list[str]) -> list[str]:
        """List the columns of blocks in each of which the numbers of these columns start again."""
        return [name for name in blocks if table.crosses(name, table.groups(*columns, *sites))]

    if unit and not restarting(unit):
        return unit, _NAME
    if unit and is_called("plot", unit[0]):
        return [*restarting(unit), *unit], "its numbers start again in each block"
    if position:
        return [*restarting(position), *position], "each place in the field is a plot"
    dated_names = bool(date) and not ids.only_count
    if dated_names and table.varying(table.groups(*date), table.groups("id")).any():
        return ["id"], "the same names come back on several dates"
    if dated_names and (followed := _followed(table, date, sites)):
        return [followed], "it names each sample of a date, and its values come back"
    if blocks and treatments:
        return [*blocks, *treatments], "nothing names plots, so each treatment in each block is one"
    if unit:
        return [*restarting(unit), *unit], "its numbers start again in each block"
    if dated_names and repeated(table.groups("id")).any():
        return ["id"], "the same names come back"
    return [], ""


def _flags(table: Nesting, free: list[str], plot: list[str], date: list[str]) -> list[str]:
    """Columns that are called flags, and codes that change both within a plot and within a date.

    Such a code is of one plot on one day, so it was observed there and not laid down by the design.
    """
    flags = columns_called("flag", free)
    if not plot or not date:
        return flags
    plots, dates = table.groups(*plot), table.groups(*date)
    visits = table.groups(plots, dates)
    for name in sorted(name for name in free if table.frame[name].dtype.kind == "i"):
        if name in flags or is_called(("part", *WHEN), name) or table.frame[name].nunique() > _MOST_CODES:
            continue
        changes = table.varying(name, plots).any() and table.varying(name, dates).any()
        if changes and not table.mostly_varies(name, visits) and table.crosses(dates, plots):
            flags.append(name)
    return flags


def _followed(table: Nesting, date: list[str], sites: list[str]) -> str | None:
    """Find a column of any name that has each value once on a date, and again on other dates."""
    dates, samples = table.groups(*date), pd.factorize(table.spectra.scans["sample"])[0]
    if not dates.max():
        return None
    for name in sorted(name for name in table.frame if isinstance(name, str)):
        if name in date or is_called(OF_A_SCAN, name) or table.is_measured(name):
            continue
        if table.frame[name].dtype.kind == "M" or table.frame[name].nunique() < _LEAST_PLOTS:
            continue
        visits = table.groups(name, dates, *sites)
        once_a_date = np.all(table.codes(name) >= 0) and not table.varying(samples, visits).any()
        if once_a_date and table.crosses(dates, table.groups(name)):
            return name
    return None
