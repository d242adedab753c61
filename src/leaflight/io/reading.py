"""From files to Spectra."""

import re
from typing import Any

import numpy as np
import pandas as pd

from leaflight.io.selection import select
from leaflight.io.tables import read_table
from leaflight.spectra.bands import Bands
from leaflight.spectra.columns import name_list
from leaflight.spectra.data import Spectra


def read(
    paths: Any, traits: Any = None, on: Any = None, *, sensor: str | None = None, where: Any = None,
    exclude: Any = None, **options: Any,
) -> Spectra:  # fmt: skip
    """A row per scan, as fractions."""
    paths = paths if isinstance(paths, list | tuple) else [paths]
    table = pd.concat([p if isinstance(p, pd.DataFrame) else read_table(p) for p in paths])
    table = table.rename(columns=str)
    table = table.set_index("id") if "id" in table else table
    columns = [c for c in table if re.fullmatch(r"[\d.]+", c)]
    if sensor and not columns:
        columns = [c for c in table if re.fullmatch(r"B\d+A?", c)]
        bands = Bands.of_sensor(sensor, columns)
        columns.sort(key=bands.position)
    else:
        bands = Bands.of([float(c) for c in columns])
    samples = table.drop(columns=columns).rename(index=str)
    keys = name_list(on) or ["id"]
    if traits is not None:
        lab = traits if isinstance(traits, pd.DataFrame) else read_table(traits)
        lab = lab.reset_index() if lab.index.name else lab
        samples = samples.rename_axis("id").reset_index().merge(lab, "left", keys).set_index("id")
    sample = samples.rename_axis("id").reset_index()[keys].astype(str).agg("/".join, axis=1)
    values = np.ascontiguousarray(table[columns].to_numpy(float))
    return select(Spectra(values, bands, samples, pd.DataFrame({"sample": sample})), where, exclude)
