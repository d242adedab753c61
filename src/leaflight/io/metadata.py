"""What is known of each scan besides its values: id, folder, date, time, position and instrument."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.io.common_axis import satellite_of
from leaflight.io.file_scans import FileScans
from leaflight.io.files import File
from leaflight.io.tables.cells import texts
from leaflight.io.tables.dates import date_in, iso_dates, parse_dates, readings, utc_offsets
from leaflight.io.tables.headers import WIDTH_COLUMN
from leaflight.spectra.bands import Bands, label
from leaflight.spectra.columns import name_key
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions
from leaflight.spectra.replicates import SEPARATOR, join_labels, varies_within

# The columns in which a table written by ``read`` keeps what ``Spectra.scans`` knew.
SAMPLE_COLUMN, EXCLUDED_COLUMN = "replicate_of", "excluded_because"
CHECKSUM = "checksum"  # a column of ``Spectra.scans`` and of assignments.csv
FILE_COLUMNS = ("folder", "date", "time", "utc_offset", "latitude", "longitude", "instrument")

Reads = Sequence[tuple[File, FileScans]]


def describe_scans(reads: Reads, options: ReadOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make the ``samples`` and ``scans`` of ``Spectra``."""
    sizes = [len(scans.values) for _, scans in reads]
    ids = pd.Index([name for file, scans in reads for name in scans.ids or [file.id]], name="id")
    facts = _file_facts(reads, options).iloc[np.repeat(np.arange(len(reads)), sizes)].reset_index(drop=True)
    samples = _user_columns(reads, sizes, options)
    for name in reversed(FILE_COLUMNS):
        if name in facts and facts[name].notna().any():
            own = next((column for column in samples if name_key(column) == name_key(name)), None)
            if own is None:
                samples.insert(0, name, facts[name])
            elif samples[own].isna().any():
                samples[own] = samples[own].astype(object).fillna(facts[name]).infer_objects()
    rows = [np.zeros(len(scans.values), int) if scans.rows is None else scans.rows for _, scans in reads]
    kept = ("file", "source", "optic", "splices", "id_column")
    known = pd.DataFrame({name: texts(facts[name]) for name in kept if name in facts})
    stated = texts(samples[SAMPLE_COLUMN]) if SAMPLE_COLUMN in samples else np.full(len(ids), "")
    names = np.where(stated == "", ids.to_numpy(object), stated)
    if (stated != "").any():  # a table that we wrote says which rows are one sample, but only of its own
        sources = known["source"].to_numpy(object)
        names = np.where(varies_within(names, sources), join_labels([names, sources]), names)
    known = known.assign(
        sample=names,
        sample_stated=stated != "",
        excluded=texts(samples[EXCLUDED_COLUMN]) if EXCLUDED_COLUMN in samples else "",
        reference_time=facts["reference_time"],
        row=np.concatenate(rows),
        numbered=facts.get("numbered", False),
    )
    if "numbered" in facts:
        known[CHECKSUM] = np.concatenate([_checksums(scans) for _, scans in reads])
    return samples.drop(columns=[SAMPLE_COLUMN, EXCLUDED_COLUMN], errors="ignore").set_axis(ids), known


def _checksums(scans: FileScans) -> Array:
    """Add up a few bands of each row that has no id, so that it is known again when its number changes."""
    bands = scans.values.shape[1]
    if not bands or not scans.facts.get("numbered"):
        return np.full(len(scans.values), np.nan)
    return np.nansum(scans.values[:, :: max(bands // 8, 1)], axis=1, dtype=float).round(6)


def to_table(spectra: Spectra) -> pd.DataFrame:
    """Make the table that ``read`` writes. Read again, it has the same replicates, exclusions and bands."""
    scans, samples = spectra.scans, spectra.samples
    regrouped = not np.array_equal(pd.factorize(scans["sample"])[0], pd.factorize(samples.index)[0])
    # A name such as P01|2025-05-14 also tells fit which samples are one plot.
    if regrouped or any(SEPARATOR in name for name in set(scans["sample"]) - set(samples.index)):
        samples = samples.assign(**{SAMPLE_COLUMN: scans["sample"].to_numpy()})
    if (scans["excluded"] != "").any():
        samples = samples.assign(**{EXCLUDED_COLUMN: scans["excluded"].to_numpy()})
    samples = samples.assign(**width_column(spectra.bands))
    return spectra.replace(samples=samples).to_frame(samples=True)


def width_column(bands: Bands) -> dict[str, str]:
    """Make the column that keeps the bands' widths in a table, or none if the centres say everything.

    Its cell is the one width of all bands, or each band's centre and width, as in ``560/27 668/14``.
    """
    if bands.widths is None or (bands.sensor and satellite_of(bands.centres)):
        return {}
    if np.ptp(bands.widths) == 0:
        return {WIDTH_COLUMN: label(bands.widths[0])}
    pairs = zip(bands.labels(), bands.widths.tolist(), strict=True)
    return {WIDTH_COLUMN: " ".join(f"{centre}/{label(width)}" for centre, width in pairs)}


def _user_columns(reads: Reads, sizes: list[int], options: ReadOptions) -> pd.DataFrame:
    """Stack the tables' other columns. ``SampleID`` in one file and ``Sample_ID`` in the next are one."""
    spellings: dict[str, str] = {}
    frames = []
    for start, (_, scans) in zip(np.cumsum([0, *sizes]), reads, strict=False):
        if scans.columns is not None and len(scans.columns.columns):
            names = [spellings.get(name_key(name), name) for name in scans.columns]
            names = names if len(set(names)) == len(names) else list(scans.columns)
            spellings |= {name_key(name): name for name in names}
            frames.append(scans.columns.set_axis(names, axis=1).set_axis(start + scans.columns.index))
    samples = (pd.concat(frames) if frames else pd.DataFrame()).reindex(pd.RangeIndex(sum(sizes)))
    if "time" in samples and all(":" in time for time in filter(None, texts(samples["time"].head(20)))):
        if "utc_offset" not in samples and (offsets := utc_offsets(samples["time"])).notna().any():
            samples["utc_offset"] = offsets
        with suppress(LeaflightError):
            samples["time"] = parse_dates(samples["time"], options.date_order)
    return samples


def _file_facts(reads: Reads, options: ReadOptions) -> pd.DataFrame:
    """Make a row per file. Where it lies says nothing about a lone table."""
    files = [file for file, _ in reads]
    placed = np.array([len(reads) > 1 or scans.ids is None for _, scans in reads])
    foldered = np.array([scans.ids is None for _, scans in reads]) | (len({f.folder for f in files}) > 1)
    facts = pd.DataFrame({"file": file.path, "source": file.id, **scans.facts} for file, scans in reads)
    facts["folder"] = pd.Series([file.folder for file in files]).where(foldered)
    if not placed.any() and "time" not in facts:
        return facts.assign(reference_time=np.datetime64("NaT", "us"))
    named = pd.Series(_named_dates(files), dtype=object).where(placed, "")
    days = [day for text in named.unique() for day in readings(text).values()]
    for name, notes in (("time", options.notes), ("reference_time", None)):
        facts[name] = _times(facts.get(name, pd.Series(None, facts.index)), options, days, notes)
    return facts.assign(date=_dates(named, facts["time"], options))


def _named_dates(files: Sequence[File]) -> list[str]:
    """Find the date in each file's own name, or else in its nearest folder that has one."""
    folders = {}
    for folder, root in {(file.folder, file.root) for file in files}:
        names = [*reversed(folder.split("/")), folder, root]
        names += [name.replace("_", "-") for name in names]  # in a file's name, these could be plots
        folders[folder] = next(filter(None, map(date_in, names)), "")
    return [date_in(file.id.rpartition("/")[2]) or folders[file.folder] for file in files]


def _dates(named: pd.Series, times: pd.Series, options: ReadOptions) -> pd.Series:
    """Trust a date in a name over the clock, which is often unset, unless it covers several days."""
    if (named == "").all():
        return times.dt.strftime("%Y-%m-%d").astype(object).infer_objects()
    by_name = times.groupby(named)
    collection = by_name.transform("max") - by_name.transform("min") > pd.Timedelta(days=1.5)
    named = iso_dates(named.mask((named == "") | collection), options.date_order, times)
    return named.astype(object).fillna(times.dt.strftime("%Y-%m-%d")).infer_objects()


def _times(stamps: pd.Series, options: ReadOptions, like: list[Any], notes: list[str] | None) -> pd.Series:
    """Parse times. Headers follow the computer's locale, so all files settle the order of day and month."""
    if stamps.dtype.kind == "M" or stamps.isna().all():
        return stamps.astype("datetime64[us]")
    written = pd.Series([text if readings(text) else "" for text in texts(stamps)], name="time")
    with suppress(LeaflightError):
        return parse_dates(written, options.date_order, like)
    meanings = [readings(text) for text in written]
    order = options.date_order or "mdy"
    unsure = [text for text, meaning in zip(written, meanings, strict=True) if len(set(meaning.values())) > 1]
    if unsure and notes is not None and not options.date_order:
        notice(
            f"Took the month to come first in scan times such as {unsure[0]}. "
            f"{option('date_order', 'dmy')} swaps them.",
            notes,
            code="date-order-assumed",
            option="date_order",
        )
    times = [meaning.get(order) or next(iter(meaning.values()), None) for meaning in meanings]
    return pd.Series(times, dtype="datetime64[us]")
