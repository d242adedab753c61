"""Columns such as growth stage or thermal time that a model takes beside the spectra."""

import numpy as np

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.records import Array, Plain
from leaflight.core.data import Columns
from leaflight.io.join.labels import labels_of
from leaflight.io.tables.column_types import holds_numbers
from leaflight.io.tables.lab_values import lab_values
from leaflight.spectra.bands import Bands
from leaflight.spectra.data import Spectra

_MOST_LEVELS = 50


class Covariate(Plain):
    """A number, or with ``levels`` a category that becomes one 0/1 column per level."""

    name: str
    levels: tuple[str, ...] | None = None

    @classmethod
    def of(cls, spectra: Spectra, name: str) -> "Covariate":
        """Take a column as a number if most of its cells are, and otherwise as a category."""
        column = spectra.column(name)
        name = str(column.name)
        if column.dtype.kind != "M" and holds_numbers(column):
            return cls(name)
        levels = tuple(sorted(set(labels_of(column)) - {""}))
        if len(levels) > _MOST_LEVELS:
            raise LeaflightError(
                f"The covariate '{name}' has {len(levels)} categories; the limit is {_MOST_LEVELS}."
            )
        return cls(name, levels)

    @property
    def names(self) -> list[str]:
        """The names of its columns."""
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels]

    def encode(self, spectra: Spectra) -> Array:
        """Make its columns for these samples, with NaN where the value is missing or a category is new."""
        try:
            column = spectra.column(self.name)
        except LeaflightError:
            raise LeaflightError(
                f"The model needs the covariate '{self.name}', but the samples have only "
                f"{listing(spectra.samples.columns) or 'spectra'}. Give it in the table or in a lab sheet.",
                code="covariate-missing",
            ) from None
        if self.levels is None:
            return lab_values(spectra, self.name)[:, None]
        matches = labels_of(column)[:, None] == np.array(self.levels, dtype=object)
        return np.where(matches.any(axis=1, keepdims=True), matches, np.nan)


def input_columns(bands: Bands, covariates: tuple[Covariate, ...]) -> Columns:
    """Say what the columns of ``with_covariates`` mean."""
    return Columns.of(bands).plus([name for covariate in covariates for name in covariate.names])


def with_covariates(spectra: Spectra, covariates: tuple[Covariate, ...]) -> Array:
    """Stack the bands, and then the covariates' columns."""
    values = spectra.values.astype(float, copy=False)
    return np.hstack([values, *(item.encode(spectra) for item in covariates)]) if covariates else values
