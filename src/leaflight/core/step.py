"""The contract of a step, and its scikit-learn interface.

A step only writes ``learn``, from ``Data`` to a ``Fitted``. Its settings are dataclass fields, and their
annotations say which values are allowed.
"""

import dataclasses
import time
from collections.abc import Sequence
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice, progress
from leaflight._utils.parallel import map_blocks, one_blas_thread
from leaflight._utils.records import Array
from leaflight._utils.run import cores
from leaflight.core.data import Columns, Data, Fitted
from leaflight.core.folds import group_codes
from leaflight.core.headers import (
    as_table,
    bands_in_headers,
    bands_in_settings,
    looks_like_reflectance,
    share_above,
)
from leaflight.core.settings import check_setting
from leaflight.spectra.resampling import matcher

_QUICK_FIT_S = 0.02  # quicker fits are mostly Python, and on several threads only wait for one another


@dataclass_transform(eq_default=False)
class _DataclassEstimator(BaseEstimator):
    def __init_subclass__(cls, **kwargs: Any) -> None:
        dataclasses.dataclass(eq=False, repr=False)(cls)
        super().__init_subclass__(**kwargs)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return {"type": "is-instance", "cls": cls}  # a step among another's settings checks itself


class Step(_DataclassEstimator):
    """A transform, selector or learner.

    ``X`` is ``Spectra``, a DataFrame headed by nm (or by band names, with ``sensor``), or an array with
    ``wavelengths``. After the fit, bands are matched by wavelength wherever both sides have one, and an
    array must have its columns in the order that the fit was given.
    """

    wavelengths: Any = dataclasses.field(default=None, kw_only=True)
    sensor: str | None = dataclasses.field(default=None, kw_only=True)

    supervised: ClassVar[bool] = True
    known_as: ClassVar[str] = ""  # its name in a sentence, with any source that ``report.references`` lists

    def learn(self, data: Data) -> Fitted:
        """Learn from ``data`` without changing ``self``."""
        raise NotImplementedError

    def learn_many(self, parts: Sequence[Data]) -> list[Fitted]:
        """Learn from each of several folds or repeats. Steps that can share work override this."""
        self.check()
        if cores() == 1:
            return [self.learn(part) for part in progress(parts, type(self).__name__)]
        with one_blas_thread():
            start = time.perf_counter()
            first = [self.learn(part) for part in parts[:1]]  # alone, so that imports and caches fill once
            threads = 1 if time.perf_counter() - start < _QUICK_FIT_S else cores()
            rest = map_blocks(self.learn, parts[1:], threads=threads)
            return [*first, *progress(rest, type(self).__name__, len(parts) - 1)]

    def check(self) -> None:
        """Refuse settings that make no sense. A step adds the rules that annotations cannot state."""
        for name, value in self.settings().items():
            check_setting(self, name)
            for item in value if isinstance(value, list | tuple) else [value]:
                if isinstance(item, Step):
                    item.check()

    def settings(self) -> dict[str, Any]:
        """Give the step's own settings, without those that only describe ``X``."""
        names = [field.name for field in dataclasses.fields(self)]  # type: ignore[arg-type]
        return {name: getattr(self, name) for name in names if name not in ("wavelengths", "sensor")}

    def proper_name(self) -> str:
        """Give the name by which the literature knows the step, with its source."""
        return self.known_as or type(self).__name__

    def describe(self, data: Data) -> list[str]:
        """Say what the step did with its settings, in passages of whole sentences for a methods section.

        ``data`` are the samples as the whole method gets them. Its ``upstream`` is set if other steps come
        first. A report prints a passage that several steps share only once.
        """
        given = [f"{name} = {value}" for name, value in self.settings().items() if name != "seed"]
        return [f"Its settings were {', '.join(given)}."] if given else []

    def takes_covariates(self) -> bool:
        """Tell whether the step makes use of any columns that stand beside the bands."""
        return True

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from spectra ``X`` and lab values ``y``. Inner folds keep the same ``groups`` together."""
        self.check()
        if self.supervised:
            values, y = validate_data(self, as_table(X), y, dtype=float, y_numeric=True, ensure_min_samples=2)
        else:
            values = validate_data(self, as_table(X), dtype=float)
            y = np.zeros(len(values))
        values, self.columns_, self.column_order_ = self._arrange(X, values)
        data = Data(values, np.asarray(y, dtype=float), self.columns_, group_codes(groups))
        with one_blas_thread():
            self.fitted_ = self.learn(data)
        self.details_ = self.fitted_.details
        for note in self.details_.get("notes", ()):
            notice(note, code="step-note")
        return self

    def _arrange(self, X: Any, values: Array) -> tuple[Array, Columns, Array]:
        """Put the bands first and rising. Give the values, their columns, and where each was in ``X``."""
        count = values.shape[1]
        names = getattr(self, "feature_names_in_", [f"x{position}" for position in range(count)])
        found = bands_in_headers(X, self.wavelengths, self.sensor)
        named = isinstance(as_table(X), pd.DataFrame)
        found = found or bands_in_settings(self.wavelengths, None if named else self.sensor)
        if found is None:
            return values, Columns(tuple(names)), np.arange(count)
        bands, order = found
        if len(bands) > count or (self.wavelengths is not None and len(bands) < count):
            raise LeaflightError(f"X has {count} columns, but {len(bands)} wavelengths.")
        order = np.r_[order, len(order) : count]
        values = _reordered(values, order)
        columns = Columns.of(bands, looks_like_reflectance(values[:, : len(bands)]))
        return values, columns.plus([names[position] for position in order[len(bands) :]]), order

    def _apply(self, X: Any) -> Array:
        check_is_fitted(self, "fitted_")
        fitted_bands = self.columns_.bands
        if fitted_bands is not None and (found := bands_in_headers(X, self.wavelengths, self.sensor)):
            (bands, order), table = found, as_table(X)
            others = list(self.columns_.names[len(fitted_bands) :])
            if missing := [name for name in others if name not in table]:
                raise LeaflightError(
                    f"X lacks {listing(missing)}, which the fit was given beside the bands.",
                    code="covariate-missing",
                )
            spectra = matcher(bands, fitted_bands)(table.iloc[:, order[: len(bands)]].to_numpy(dtype=float))
            values = check_array(np.hstack([spectra, table[others].to_numpy(dtype=float)]), input_name="X")
        else:
            values = validate_data(self, as_table(X), dtype=float, reset=False)
            values = _reordered(values, self.column_order_)
        spectra = values[:, : self.columns_.n_bands]
        if self.columns_.reflectance and share_above(spectra, 1.5) > 0.5:
            usual = np.median(spectra)
            raise LeaflightError(
                f"X holds values of about {usual:.3g}, but the fit was to fractions of 1.",
                code="scale-differs",
            )
        return np.asarray(self.fitted_.op(values), dtype=float)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        return tags


class Transformer(TransformerMixin, Step):
    """A step that gives features."""

    def transform(self, X: Any) -> Any:
        """Give the features: as a DataFrame if wavelengths are known, so that they reach the next step."""
        values = self._apply(X)
        if self.columns_.bands is None:
            return values
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(values, index=index, columns=list(self.fitted_.columns.names), copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that ``transform`` gives."""
        check_is_fitted(self, "fitted_")
        return np.array(self.fitted_.columns.names, dtype=object)


class Regressor(RegressorMixin, Step):
    """A step that gives predictions."""

    def predict(self, X: Any) -> Array:
        """Predict a value for each row of ``X``, in the unit of the lab values."""
        return self._apply(X)[:, 0]


def _reordered(values: Array, order: Array) -> Array:
    return values if (np.diff(order) == 1).all() else values[:, order]
