"""Writing tables."""

import sys

import pandas as pd

from leaflight.outputs import PathArg, whole_file


def write_table(frame: pd.DataFrame, path: PathArg | None) -> None:
    """Write CSV, TSV, xlsx or Parquet by the extension, or CSV to standard output."""
    index = any(frame.index.names)
    if path is None:
        frame.to_csv(sys.stdout, index=index)
        return
    with whole_file(path) as file:
        if file.suffix == ".parquet":
            (frame.reset_index() if index else frame).to_parquet(file, index=False)
        elif file.suffix == ".xlsx":
            frame.to_excel(file, index=index)
        else:
            frame.to_csv(file, index=index, sep="\t" if file.suffix == ".tsv" else ",")
