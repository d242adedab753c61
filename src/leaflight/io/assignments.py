"""Which scan went to which sample, as a table that the user can correct and hand back."""

import pandas as pd

from leaflight.spectra.data import Spectra


def assignments_table(spectra: Spectra) -> pd.DataFrame:
    """A row per scan: ``id`` (the index), ``file``, ``time``, ``sample``, ``kept`` and ``reason``."""
    scans = spectra.scans.set_axis(spectra.samples.index)
    return scans[["file"]].assign(
        time=spectra.samples.get("time", pd.NaT),
        sample=scans["sample"],
        kept=scans["excluded"] == "",
        reason=scans["excluded"],
    )
