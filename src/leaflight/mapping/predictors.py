"""A model or a label-free estimator, made ready for the stored numbers of one image."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from leaflight.core.ops.basic import Beside, Chain, Op, can_doubt
from leaflight.core.ops.process import Process
from leaflight.errors import LeaflightError, listing, unknown
from leaflight.io.raster import Raster
from leaflight.model.covariates import with_covariates
from leaflight.model.fitted import Model, Prediction, beside_samples
from leaflight.plain import Array
from leaflight.spectra.bands import Bands, describe
from leaflight.spectra.cleaning import Cleaning, plan_cleaning
from leaflight.spectra.columns import name_key
from leaflight.spectra.cover import cover_bands
from leaflight.spectra.data import Spectra
from leaflight.spectra.jumps import USUAL_JOINS, joins_in_reach

if TYPE_CHECKING:
    from leaflight.model.estimate import Estimator

_SINGLE_TOLERANCE = 1e-4  # of the interval's half-width: how far float32 may move a sampled pixel
_JOIN_NM = 30  # the repair of a jump looks so far to each side


@dataclass(frozen=True)
class Predictor:
    """``raster`` has only the bands that are read: those of ``source`` where ``needed`` is true."""

    raster: Raster
    source: Bands
    needed: Array
    name: str
    unit: str
    trait: str | None
    method: str
    tested: bool

    def __call__(self, stored: Array) -> Prediction:
        """From valid pixels, as stored."""
        raise NotImplementedError

    def of_plots(self, means: Array, plots: Spectra) -> pd.DataFrame:
        """What ``predict`` or ``estimate`` gives for these plots, from their mean reflectance."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        """The most numbers that one pixel becomes, as far as is known."""
        return len(self.source)

    def _at_source(self, values: Array, fill: float) -> Array:
        if self.needed.all():
            return values
        wide = np.full((len(values), len(self.source)), fill, values.dtype)
        wide[:, self.needed] = values
        return wide


@dataclass(frozen=True)
class ModelPredictor(Predictor):
    """``predict``'s own steps, or for speed in float32 with the resampling as one ``matrix``."""

    model: Model
    known: dict[str, Any]
    covariates: Array
    single: bool = False
    matrix: Array | None = None

    @property
    def width(self) -> int:
        return max(len(self.source), len(self.model.bands))

    def __call__(self, stored: Array) -> Prediction:
        if self.single:
            X = self.raster.reflectance(stored, np.float32)
            X = X if self.matrix is None else X @ self.matrix
        else:
            convert = _converter(self.model.cleaning, self.source)
            X = convert(self._at_source(self.raster.reflectance(stored), 0))
        if len(self.covariates):
            X = np.hstack([X, np.tile(self.covariates.astype(X.dtype), (len(X), 1))])
        return self.model.apply(X)

    def of_plots(self, means: Array, plots: Spectra) -> pd.DataFrame:
        samples = plots.samples.assign(**self.known)
        spectra = Spectra(self._at_source(means, np.nan), self.source, samples, plots.scans)
        return self.model.predict_cleaned(self.model.cleaning.apply(spectra)).assign(
            interval_tested=lambda table: table["interval_tested"] & self.tested
        )


@dataclass(frozen=True)
class LinearPredictor(ModelPredictor):
    """The scale, the resampling, a linear model and the domain's projection, as one product."""

    weights: Any = None  # the value, then the domain's scores × bands
    offsets: Any = None

    @property
    def width(self) -> int:
        return len(self.raster.bands)

    def __call__(self, stored: Array) -> Prediction:
        scores = self.weights @ stored.astype(np.float32, copy=False).T
        scores += self.offsets[:, None]
        domain, squares = self.model.domain, []
        for centre in domain.centres:
            shift = (centre - domain.centres[0]).astype(np.float32)
            away = scores[1:] - shift[:, None] if shift.any() else scores[1:]
            squares.append(np.einsum("ij,ij->j", away, away))
        floor, reach = 0 if self.model.nonnegative else -np.inf, float(self.model.widest)
        value = np.maximum(scores[0], floor)
        inside = np.min(squares, axis=0) <= domain.limit**2
        return Prediction(value, np.maximum(value - reach, floor), value + reach, inside)

    @classmethod
    def fusing(cls, plain: ModelPredictor, matrix: Array, weights: Array, offset: float) -> Self:
        domain, count = plain.model.domain, len(plain.model.bands)
        joint = matrix @ np.column_stack([weights[:count], domain.projection])
        constant = np.r_[offset + plain.covariates @ weights[count:], -domain.centres[0]]
        return cls(
            **vars(plain),
            weights=np.ascontiguousarray(joint.T * plain.raster.gains, np.float32),
            offsets=(plain.raster.offsets @ joint + constant).astype(np.float32),
        )


@dataclass(frozen=True)
class EstimatePredictor(Predictor):
    """One of an estimator's traits. It takes the bands of ``raster`` where ``kept`` is true."""

    estimator: "Estimator"
    kept: Array

    def __call__(self, stored: Array) -> Prediction:
        return self._of(self.raster.reflectance(stored, np.float32))

    def of_plots(self, means: Array, plots: Spectra) -> pd.DataFrame:
        names = [self.name, f"{self.name}_low", f"{self.name}_high", "in_domain"]
        table = pd.DataFrame(dict(zip(names, self._of(means), strict=True)), plots.samples.index)
        return beside_samples(table.assign(interval_tested=False), plots, self.name)

    def _of(self, values: Array) -> Prediction:
        found = self.estimator(values if self.kept.all() else values[:, self.kept])
        first, last = 3 * self.estimator.traits.index(self.name), 3 * len(self.estimator.traits)
        return Prediction(found[:, first], found[:, first + 1], found[:, first + 2], found[:, last] > 0)


def for_model(raster: Raster, model: Model, known: Mapping[str, Any], level: str) -> Predictor:
    """The fastest way to apply a model that agrees with ``predict`` on a sample of the pixels."""
    if model.level != level:
        raise LeaflightError(
            f"The model was fitted to {model.level} spectra, but the image shows {level} spectra, which differ "
            "too much. Fit it to such scans (fit --bands-like IMAGE) or to the image's plots (fit IMAGE --plots), "
            f"or use --estimate. If the pixels really are of a {model.level}, pass --level {model.level}."
        )
    source, nm = raster.bands, raster.bands.centres
    matrix = _converter(model.cleaning, source)(np.eye(len(source)), False)
    joins = nm[joins_in_reach(nm, USUAL_JOINS, model.cleaning.dropped)]
    needed = _with_cover(matrix.any(axis=1) | (np.abs(nm[:, None] - joins) < _JOIN_NM).any(axis=1), source)
    known, matrix = _covariates(model, known), matrix[needed]
    blank = Spectra(np.zeros(1), [500], pd.DataFrame([known]))
    covariates = with_covariates(blank, model.covariates)[0, 1:]
    for covariate in model.covariates:
        if np.isnan(covariate.encode(blank)).any():
            raise unknown(f"value of {covariate.name} called", known[covariate.name], covariate.levels or ())
    plain = ModelPredictor(
        raster.take(needed), source, needed, model.target, _unit(model.target), model.trait, model.method,
        model.tested_on(source), model, known, covariates,
    )  # fmt: skip
    quick = None if len(joins) else _quicker(plain, matrix)
    if quick is not None:
        pixels = plain.raster.sample[:: len(raster.sample) // 256 + 1]
        with np.errstate(all="ignore"):
            error = np.abs(quick(pixels).value - plain(pixels).value).max()
        if error <= _SINGLE_TOLERANCE * model.half_width:
            return quick
    return plain


def for_estimate(
    raster: Raster, trait: str, known: Mapping[str, Any], level: str, notes: list[str]
) -> Predictor:
    """One trait from simulations alone, at the bands that ``estimate`` would keep of these pixels."""
    from leaflight.model.estimate import estimator
    from leaflight.physics.traits import traits_at

    if (trait := trait.casefold()) not in traits_at(level):
        raise unknown(f"{level} trait", trait, traits_at(level))
    source = raster.bands
    bands = plan_cleaning(Spectra(raster.reflectance(raster.sample), source), level, notes=notes).bands
    found = estimator(bands, level, known=known)
    if trait not in found.traits:
        raise LeaflightError(
            f"Bands at {describe(found.bands.centres)} cannot see {trait}. They show {listing(found.traits)}."
        )
    kept = np.isin(source.centres, found.bands.centres)
    needed = _with_cover(kept, source)
    return EstimatePredictor(
        raster.take(needed), source, needed, trait, found.units[trait], trait, "estimate from simulations", False,
        found, kept[needed],
    )  # fmt: skip


@lru_cache(maxsize=4)
def _converter(cleaning: Cleaning, source: Bands) -> Callable[..., Array]:
    return cleaning.onto_bands(source)


def _quicker(plain: ModelPredictor, matrix: Array) -> ModelPredictor | None:
    """Trees and neighbours jump where inputs are rounded, so only lines and the default method use float32."""
    op = plain.model.op
    line = None if can_doubt(op) else op.linear(matrix.shape[1] + len(plain.covariates))
    if line is not None:
        return LinearPredictor.fusing(plain, matrix, line.weights[:, 0], line.offset[0])
    if not _has_process(op):
        return None
    same = matrix.shape[0] == matrix.shape[1] and (matrix == np.eye(len(matrix))).all()
    return replace(plain, single=True, matrix=None if same else matrix.astype(np.float32))


def _has_process(op: Op) -> bool:
    return any(map(_has_process, op.ops)) if isinstance(op, Chain | Beside) else isinstance(op, Process)


def _with_cover(needed: Array, bands: Bands) -> Array:
    pair = cover_bands(bands)
    return needed if pair is None else needed | np.isin(np.arange(len(bands)), pair)


def _covariates(model: Model, known: Mapping[str, Any]) -> dict[str, Any]:
    names = {name_key(covariate.name): covariate.name for covariate in model.covariates}
    for name in known:
        if name_key(name) not in names:
            raise unknown("covariate of this model called", name, names.values())
    given = {names[name_key(name)]: value for name, value in known.items()}
    if lacking := [name for name in names.values() if name not in given]:
        raise LeaflightError(
            f"The model also takes {listing(lacking)}. Give one value for the image, as in --known {lacking[0]}=..."
        )
    return given


def _unit(target: str) -> str:
    """A model answers in the unit of the lab's column, which only that column's name can tell."""
    stated = re.search(r"[(\[]([^()\[\]]+)[)\]]\s*$", target)
    return stated[1] if stated else "m²/m²" if name_key(target) == "lai" else f"as the lab's {target}"
