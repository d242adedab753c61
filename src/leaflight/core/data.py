"""What a step learns from, and what it hands on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from leaflight._utils.errors import NotApplicableError
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.ops.basic import Chain, Op
from leaflight.spectra.bands import Bands


@dataclass(frozen=True)
class Columns:
    """What the columns of an array mean.

    The first ``len(bands)`` columns lie on the wavelength axis, and any others (indices, components,
    covariates) follow. ``reflectance`` says that no step has changed the values on that axis. Rows that
    hold a plot's whole season have ``flights`` in place of ``bands``.
    """

    names: tuple[str, ...]
    bands: Bands | None = None
    reflectance: bool = False
    flights: "FlightLayout | None" = None

    @classmethod
    def of(cls, bands: Bands, reflectance: bool = True) -> "Columns":
        return cls(tuple(bands.labels()), bands, reflectance)

    @property
    def n_bands(self) -> int:
        return 0 if self.bands is None else len(self.bands)

    @property
    def is_table(self) -> bool:
        """Whether these are a whole season, or the columns of a table that is known to have no bands."""
        return self.flights is not None or (self.bands is not None and not len(self.bands))

    def need_bands(self, step: str) -> Bands:
        """Give the bands, for a step that works on nothing but wavelengths."""
        if self.is_table:
            raise NotApplicableError(
                f"{step} needs one spectrum for each sample, and not a table's columns or a whole season. "
                "Choose a learner such as plsr or rf or, for a season of spectra, give "
                f"{option('season', 'apart')}.",
                code="method-needs-bands",
                option="method",
            )
        if self.bands is None or len(self.bands) != len(self.names):
            raise NotApplicableError(
                f"{step} needs a wavelength for every column. Put it before steps that build features, and "
                "give X as a DataFrame headed by nm, or pass wavelengths=.",
                code="wavelengths-needed",
            )
        return self.bands

    def take(self, positions: Array) -> "Columns":
        """Keep the columns at rising ``positions``."""
        on_axis = positions[positions < self.n_bands]
        bands = self.bands.take(on_axis) if self.bands and len(on_axis) else None
        return Columns(tuple(self.names[position] for position in positions), bands, self.reflectance)

    def plus(self, names: Sequence[str]) -> "Columns":
        """Add further columns that have no wavelength."""
        return replace(self, names=(*self.names, *names))


@dataclass(frozen=True)
class FlightLayout:
    """What the columns of a plot's row mean.

    Each of the rising ``times`` has the ``columns`` in turn, with NaN if the plot missed that flight. Then
    come the ``constants``, such as the nitrogen rate, which a plot has once.
    """

    times: Array
    columns: Columns
    constants: tuple[str, ...] = ()

    @property
    def step(self) -> int:
        """The number of columns of one flight."""
        return len(self.columns.names)

    @property
    def width(self) -> int:
        """The number of columns of the whole row."""
        return len(self.times) * self.step + len(self.constants)

    def side_by_side(self) -> Columns:
        """Name every column of the row."""
        flights = range(1, len(self.times) + 1)
        names = [f"{name}, flight {flight}" for flight in flights for name in self.columns.names]
        return Columns((*names, *self.constants), flights=self)

    def positions(self, flight: int) -> Array:
        """Give a flight's columns in the row. The constants stand in the place of one more flight."""
        return flight * self.step + np.arange(self.step if flight < len(self.times) else len(self.constants))

    def by_flight(self, X: Array) -> Array:
        """Reshape rows to plots × flights × columns, without the constants."""
        return X[:, : len(self.times) * self.step].reshape(len(X), len(self.times), self.step)


@dataclass(frozen=True)
class Data:
    """Training samples: finite float64 ``X``, the target, and integer ``groups`` that folds keep together.

    ``level`` is ``leaf`` or ``canopy`` and ``trait`` the simulated trait that the target resembles, where
    known. ``known`` holds other values per sample by their simulator name (``sza``, ``lai``, ``cab``).
    After earlier steps, ``upstream`` is their operation and the columns that it takes.
    ``campaigns`` numbers the season, site or trial of each sample, for a learner that can use it.
    """

    X: Array
    y: Array
    columns: Columns
    groups: Array | None = None
    level: str | None = None
    trait: str | None = None
    known: dict[str, Array] = field(default_factory=dict)
    upstream: tuple[Op, Columns] | None = None
    campaigns: Array | None = None

    def __len__(self) -> int:
        return len(self.X)

    @property
    def layout(self) -> FlightLayout:
        """Where each flight lies in a row, for a step that works on whole seasons."""
        assert self.columns.flights is not None
        return self.columns.flights

    def take(self, rows: Array) -> "Data":
        groups = None if self.groups is None else self.groups[rows]
        known = {name: values[rows] for name, values in self.known.items()}
        campaigns = None if self.campaigns is None else self.campaigns[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups, known=known, campaigns=campaigns)

    def bands_only(self) -> "Data":
        """Drop the columns after the bands, if there are both."""
        count = self.columns.n_bands
        if count in (0, self.X.shape[1]):
            return self
        return replace(self, X=self.X[:, :count], columns=self.columns.take(np.arange(count)))

    def through(self, fitted: "Fitted") -> "Data":
        """Pass the samples through a fitted transformer."""
        before, raw = self.upstream or (None, self.columns)
        upstream = fitted.op if before is None else Chain((before, fitted.op)), raw
        X = np.asarray(fitted.op(self.X), dtype=float)
        return replace(self, X=X, columns=fitted.columns, upstream=upstream)


PREDICTION = Columns(("prediction",))


@dataclass(frozen=True)
class Fitted:
    """A learned operation, its output columns, and plain ``details`` of what was chosen.

    The report understands the details ``selected`` (wavelengths or feature names that a step kept),
    ``notes`` (sentences for the user) and any single number or word, such as ``n_components``.
    """

    op: Op
    columns: Columns = PREDICTION
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def steps(self) -> list[dict[str, Any]]:
        """The details of each step of a method, or just its own if this is a single step."""
        return self.details.get("steps", [self.details])

    def predict(self, X: Array, campaigns: Array | None = None) -> Array:
        return np.asarray(self.op.by_campaign(X, campaigns), dtype=float)[:, 0]
