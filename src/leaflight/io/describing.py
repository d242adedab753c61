"""What is known of each scan besides its values: id, folder, date, time, position and instrument."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from leaflight.errors import LeaflightError
from leaflight.io.block import Block, Options
from leaflight.io.cells import texts
from leaflight.io.dates import date_in, is_date_name, iso_dates, parse_dates, readings
from leaflight.io.files import File
from leaflight.io.keys import join_labels
from leaflight.notices import notice
from leaflight.spectra.columns import name_key
from leaflight.spectra.data import Spectra

# The columns in which a table written by ``read`` keeps what ``Spectra.scans`` knew.
SAMPLE_COLUMN, EXCLUDED_COLUMN = "replicate_of", "excluded_because"
FILE_COLUMNS = ("folder", "date", "time", "latitude", "longitude", "instrument")

_OCCASIONS = ("folder", "year", "season", "doy", "stage", "campaign", "site", "trial")


def describe_scans(
    reads: Sequence[tuple[File, Block]], options: Options
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ``samples`` and ``scans`` of ``Spectra``."""
    sizes = [len(block.values) for _, block in reads]
    ids = pd.Index([name for file, block in reads for name in block.ids or [file.id]], name="id")
    several = len({file.folder for file, _ in reads}) > 1
    facts = pd.DataFrame(
        {"file": file.path, "folder": file.folder if several or block.ids is None else None, **block.facts}
        for file, block in reads
    )
    facts["named_date"] = _named_dates([file for file, _ in reads])
    if not several:
        facts.loc[[block.ids is not None for _, block in reads], "named_date"] = ""
    facts = _with_dates(facts, options)
    facts = facts.iloc[np.repeat(np.arange(len(reads)), sizes)].reset_index(drop=True)
    samples = _user_columns(reads, sizes, options)
    for name in reversed(FILE_COLUMNS):
        if name in facts and facts[name].notna().any():
            own = next((column for column in samples if name_key(column) == name), None)
            if own is None:
                samples.insert(0, name, facts[name])
            elif samples[own].isna().any():
                samples[own] = samples[own].astype(object).fillna(facts[name]).infer_objects()
    words = facts.reindex(columns=["file", "optic", "splices"]).apply(texts)
    rows = [
        np.zeros(size, int) if block.rows is None else block.rows
        for size, (_, block) in zip(sizes, reads, strict=True)
    ]
    scans = words.assign(
        row=np.concatenate(rows),
        reference_time=facts["reference_time"],
        numbered=facts.get("numbered", False),
    )
    scans["excluded"] = texts(samples.pop(EXCLUDED_COLUMN)) if EXCLUDED_COLUMN in samples else ""
    scans["sample"] = _sample_keys(
        ids, samples, np.repeat([file.id for file, _ in reads], sizes) if len(reads) > 1 else None
    )
    return samples.drop(columns=SAMPLE_COLUMN, errors="ignore").set_axis(ids), scans


def to_table(spectra: Spectra) -> pd.DataFrame:
    """The table that ``read`` writes. Read again, it has the same replicates and leaves out the same scans."""
    scans, samples = spectra.scans, spectra.samples
    if not np.array_equal(pd.factorize(scans["sample"])[0], pd.factorize(samples.index)[0]):
        samples = samples.assign(**{SAMPLE_COLUMN: scans["sample"].to_numpy()})
    if (scans["excluded"] != "").any():
        samples = samples.assign(**{EXCLUDED_COLUMN: scans["excluded"].to_numpy()})
    return spectra.replace(samples=samples).to_frame(samples=True)


def _user_columns(reads: Sequence[tuple[File, Block]], sizes: list[int], options: Options) -> pd.DataFrame:
    """The tables' other columns. ``SampleID`` in one file and ``Sample_ID`` in the next are one column."""
    spellings: dict[str, str] = {}
    frames = []
    for start, (_, block) in zip(np.cumsum([0, *sizes]), reads, strict=False):
        if block.columns is not None and len(block.columns.columns):
            names = [spellings.get(name_key(name), name) for name in block.columns]
            names = names if len(set(names)) == len(names) else list(block.columns)
            spellings |= {name_key(name): name for name in names}
            frames.append(block.columns.set_axis(names, axis=1).set_axis(start + block.columns.index))
    samples = (pd.concat(frames) if frames else pd.DataFrame()).reindex(pd.RangeIndex(sum(sizes)))
    if "time" in samples and all(":" in time for time in filter(None, texts(samples["time"].head(20)))):
        with suppress(LeaflightError):
            samples["time"] = parse_dates(samples["time"], options.date_order)
    return samples


def _named_dates(files: Sequence[File]) -> list[str]:
    """The date in each file's nearest folder that has one, or else in its own name."""
    folders = {
        folder: next(filter(None, map(date_in, reversed(folder.split("/")))), "") or date_in(folder)
        for folder in {file.folder for file in files}
    }
    return [folders[file.folder] or date_in(file.id.rpartition("/")[2]) for file in files]


def _with_dates(facts: pd.DataFrame, options: Options) -> pd.DataFrame:
    """A date in a name is trusted over the instrument's clock, which is often unset."""
    named = facts.pop("named_date")
    days = [day for text in named.unique() for day in readings(text).values()]
    for name in ("time", "reference_time"):
        stamps = facts.get(name, pd.Series(None, facts.index, name=name))
        facts[name] = _times(stamps, options, days, options.notes if name == "time" else None)
    named = iso_dates(named.where(named != ""), options.date_order, facts["time"])
    return facts.assign(
        date=named.astype(object).fillna(facts["time"].dt.strftime("%Y-%m-%d")).infer_objects()
    )


def _times(stamps: pd.Series, options: Options, like: list[Any], notes: list[str] | None) -> pd.Series:
    """Headers follow the computer's locale, so the files settle the order of day and month together."""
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
            f"Took the month to come first in scan times such as {unsure[0]}. --date-order dmy swaps them.",
            notes,
        )
    times = [meaning.get(order) or next(iter(meaning.values()), None) for meaning in meanings]
    return pd.Series(times, dtype="datetime64[us]")


def _sample_keys(ids: pd.Index, samples: pd.DataFrame, files: Any) -> Any:
    """Equal ids are one sample, but not across days, places or files."""
    keys = ids.to_numpy(object)
    if SAMPLE_COLUMN in samples:
        stated = texts(samples[SAMPLE_COLUMN])
        keys = np.where(stated == "", keys, stated)
    elif not ids.is_unique:
        for name in samples:
            if is_date_name(name) or name_key(name) in _OCCASIONS:
                keys = _split(keys, texts(samples[name]))
    return keys if files is None else _split(keys, files.astype(object))


def _split(keys: Any, by: Any) -> Any:
    varies = pd.Series(by).mask(by == "").groupby(keys).transform("nunique").to_numpy() > 1
    return np.where(varies, join_labels([keys, by]), keys) if varies.any() else keys
