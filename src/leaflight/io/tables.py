"""Plain sheets."""

from pathlib import Path

import pandas as pd

from leaflight.outputs import PathArg


def read_table(path: PathArg) -> pd.DataFrame:
    """Any plain sheet as a DataFrame."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    if suffix == ".parquet":
        return pd.read_parquet(path)
    return pd.read_csv(path, sep="\t" if suffix == ".tsv" else ",", dtype={"id": str})
