"""Sheets with a row per trait, as Field Book and BreedBase save them, or with a column per date."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa

from leaflight._utils.errors import listing
from leaflight._utils.records import Array
from leaflight.io.column_names import DESIGN, WHEN, columns_called, is_called, is_date_name, is_id_name
from leaflight.io.tables.cells import cell_text, is_code, to_numbers
from leaflight.io.tables.column_types import words
from leaflight.io.tables.dates import date_in, holds_dates, iso_dates, readings
from leaflight.io.tables.sheets import Sheet
from leaflight.io.tables.units import common_unit
from leaflight.spectra.columns import is_among
from leaflight.spectra.headings import name_and_unit


def with_a_column_per_trait(sheet: Sheet, averaged: Sequence[str]) -> Sheet:
    """Give a sheet that has a row per trait a row per sample and day. Any other comes back as it is.

    A column such as ``rep`` may number blocks. Among the ``averaged``, it numbers repeated readings instead.
    """
    traits, values = columns_called("trait", sheet.names), columns_called("value", sheet.names)
    if not traits or not values or len(sheet.names) < 3:
        return sheet
    cells = pd.DataFrame({name: words(sheet, place) for place, name in enumerate(sheet.names)})
    cells["_row"], trait, value = sheet.rows, traits[0], values[0]
    cells = cells[cells[trait] != ""]
    if cells.empty or any(name in sheet.names for name in cells[trait].unique()):
        return sheet
    for name in columns_called("time", sheet.names):  # each reading has its own second
        cells[name] = iso_dates(cells[name]).fillna("")
        if holds_dates(cells[name]):
            cells[name] = cells[name].str[:10]
    cells[[name for name in sheet.names if is_among(name, averaged) and is_called("replicate", name)]] = ""
    cells[trait] = _in_one_spelling(cells[trait])
    units = columns_called("unit", sheet.names)[:1]
    cells["_unit"] = cells[units[0]] if units else _unit_of_column(sheet, value)
    others = [name for name in dict.fromkeys(sheet.names) if name not in [*traits, *values, *units]]
    samples, kept = _samples(cells, others, trait)
    firsts = cells[~pd.Series(samples).duplicated().to_numpy()]
    turned = replace(sheet, names=list(kept), rows=firsts["_row"].to_numpy(), units={}, cell_rows={})
    turned.columns = [pa.array(firsts[name].tolist(), pa.string()) for name in kept]
    for name, own in cells.assign(_sample=samples).groupby(trait, sort=False):
        parts = own.groupby("_unit", sort=False)
        for unit, part in parts:  # values in two units are two columns
            title = str(name) if len(parts) == 1 else f"{name} ({unit})"
            turned.units[len(turned.names)] = str(unit)
            column, rows = _one_value_each(part, value, title, len(firsts), sheet)
            turned.names.append(title)
            turned.columns.append(column)
            turned.cell_rows[title] = rows
    sheet.notes.append(f"{sheet.source} has a row per trait. Made columns of {listing(turned.cell_rows)}.")
    return turned


def _unit_of_column(sheet: Sheet, name: str) -> str:
    """Read the unit that a heading such as ``value (mg/g)`` states, or else the cell below it."""
    return name_and_unit(name)[1] or sheet.units.get(sheet.names.index(name), "")


def _in_one_spelling(traits: pd.Series) -> pd.Series:
    """Give ``SPAD`` and ``spad`` their commoner spelling. Symbols of one letter may differ by their case."""
    keys = traits.where(traits.str.len() == 1, traits.str.normalize("NFKC").str.casefold().str.rstrip("."))
    return keys.map(traits.groupby(keys).agg(lambda names: names.mode().iloc[0]))


def _samples(cells: pd.DataFrame, others: list[str], trait: str) -> tuple[Array, list[str]]:
    """Number the rows by their sample, and list the columns that describe a sample and not one reading."""
    of_a_reading = [name for name in others if is_called(("remark", "flag", "running number"), name)]
    # An export may also give each reading an id of its own.
    of_a_reading += [name for name in others if cells[name].is_unique and cells[trait].nunique() > 1]
    labels = [name for name in others if name not in of_a_reading or is_called("time", name)] or others[:1]
    key = [name for name in labels if is_id_name(name) or is_called((*DESIGN, *WHEN, "plant"), name)]
    key = key or labels[:1]
    for name in labels:
        if cells.groupby([*key, trait, name]).ngroups > cells.groupby([*key, trait]).ngroups:
            key.append(name)
    by_sample = cells.groupby(key, sort=False)
    return by_sample.ngroup().to_numpy(), [name for name in others if by_sample[name].nunique().max() == 1]


def _one_value_each(
    own: pd.DataFrame, value: str, name: str, count: int, sheet: Sheet
) -> tuple[pa.Array, Array]:
    """Make one trait's column, and give each cell's row. Repeated readings of a sample are averaged."""
    own = own[own[value] != ""]
    numbers, unread = to_numbers(pa.array(own[value].tolist(), pa.string()), sheet.mark)
    unread = unread | (is_code(numbers) & ((numbers < 0) | (numbers > 100)))
    # A cell such as <5 or -999 goes first, so that it is asked about and does not vanish in a mean.
    own = own.assign(_number=numbers, _unread=unread).sort_values("_unread", ascending=False, kind="stable")
    by_sample = own.groupby("_sample")
    written = by_sample[value].first()
    averaged = (by_sample["_number"].count() > 1) & ~by_sample["_unread"].any()
    if averaged.any():
        means = by_sample["_number"].mean()[averaged].round(10).map(cell_text)
        written[averaged] = means.str.replace(".", sheet.mark or ".")
        sheet.notes.append(f"{sheet.source}: averaged the readings of {name} in {averaged.sum()} samples.")
    every = np.arange(count)
    rows = by_sample["_row"].first().reindex(every, fill_value=0).to_numpy()
    return pa.array(written.reindex(every, fill_value="").tolist(), pa.string()), rows


def with_a_row_per_date(sheet: Sheet) -> Sheet:
    """Give a sheet that has a column per date a row per sample and date. Any other comes back as it is.

    The trait is named by what stands beside the date in the headings, or else after the sheet or its file.
    """
    dated = {place: day for place, name in enumerate(sheet.names) if (day := _date_in_heading(name))}
    days = list(dict.fromkeys(dated.values()))
    others = [place for place in range(len(sheet.names)) if place not in dated]
    several = len(days) > 1 or any(day in sheet.names for day in days)  # or one that names no trait
    if not several or not others or columns_called("date", [sheet.names[place] for place in others]):
        return sheet
    traits: dict[str, dict[str, int]] = {}
    for place, day in dated.items():
        name = re.sub(r"\(\)|^X$", "", sheet.names[place].replace(day, " ").strip(" _.-")).strip(" _.-")
        if traits.setdefault(" ".join(name.split()) or _own_name(sheet), {}).setdefault(day, place) != place:
            return sheet
    count = len(sheet.rows)
    rows = np.tile(np.arange(count), len(days))
    columns = [sheet.columns[place].take(rows) for place in others]
    columns.append(pa.array(np.repeat(days, count).tolist(), pa.string()))
    units = {new: sheet.units[old] for new, old in enumerate(others) if old in sheet.units}
    for trait, places in traits.items():
        stated = [sheet.units.get(place, "") for place in places.values()]
        cells = [words(sheet, places[day]) if day in places else np.full(count, "") for day in days]
        units[len(columns)] = common_unit(trait, stated, sheet.source)
        columns.append(pa.array(np.concatenate(cells).tolist(), pa.string()))
    sheet.notes.append(f"{sheet.source} has a column per date. Read them as {listing(traits)} on each date.")
    names = [*(sheet.names[place] for place in others), "date", *traits]
    return replace(sheet, names=names, columns=columns, rows=sheet.rows[rows], units=units, cell_rows={})


def _date_in_heading(name: str) -> str:
    if is_date_name(name):
        return ""
    return name if readings(name) and not re.fullmatch(r"[\d.]{,7}", name) else date_in(name)


def _own_name(sheet: Sheet) -> str:
    if sheet.tab and not re.fullmatch(r"(?i)(sheet|tabelle|feuil|hoja|工作表) ?\d+", sheet.tab):
        return sheet.tab
    file = re.search(r"^(.*)\.(?:csv|tsv|txt|dat|xlsx?|xlsm|ods|parquet)\b", sheet.source, re.IGNORECASE)
    return PurePath(file[1]).name if file else "value"
