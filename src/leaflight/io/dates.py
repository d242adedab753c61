"""Dates in any usual spelling."""

import pandas as pd

from leaflight.errors import LeaflightError


def parse_dates(values: pd.Series) -> pd.Series:
    """The values as datetime64."""
    try:
        return pd.to_datetime(values.astype("str"), format="ISO8601")
    except ValueError:
        raise LeaflightError(f"'{values.name}' does not hold dates.") from None
