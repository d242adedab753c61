"""Transforms of whole spectra, and principal components."""

from dataclasses import replace
from functools import lru_cache
from math import factorial
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Interval

from leaflight._utils.errors import LeaflightError, NotApplicableError, unknown
from leaflight._utils.records import Array
from leaflight._utils.words import numeral
from leaflight.core.data import Columns, Data, Fitted
from leaflight.core.settings import Count, NonNegative, Whole
from leaflight.core.step import Transformer
from leaflight.ops import spectral
from leaflight.ops.basic import Affine, Beside, Chain, Op, Scale, Select
from leaflight.spectra.bands import describe, segments

Window = Annotated[int, Interval(ge=3, le=501)]
Order = Annotated[int, Interval(ge=0, le=10)]

_CURVE_NAMES = {
    "sqrt": "the square root",
    "log": "the base-10 logarithm",
    "inv": "the reciprocal",
    "log-inv": "the base-10 logarithm of the reciprocal",
    "log-sqrt": "the base-10 logarithm of the square root",
    "inv-log": "the reciprocal of the base-10 logarithm",
    "sqrt-inv": "the square root of the reciprocal",
}


class Transform(Transformer):
    """Changes the bands and passes any other columns on. Without wavelengths, every column is a band.

    Unless it ``learns_from_samples``, what it makes of a spectrum does not depend on the other spectra.
    """

    supervised = False
    learns_from_samples: ClassVar[bool] = False
    least_bands: ClassVar[int] = 2
    gives_reflectance: ClassVar[bool] = False

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        """Make the operation on the bands alone. What the user should know goes into ``notes``."""
        raise NotImplementedError

    def learn(self, data: Data) -> Fitted:
        columns, total = data.columns, data.X.shape[1]
        count = columns.n_bands or total
        if count < self.least_bands:
            raise NotApplicableError(
                f"{type(self).__name__} needs {self.least_bands} or more bands, but got {count} feature(s)."
            )
        notes: list[str] = []
        if count == total:
            op = self.operation(data.X, columns, notes)
        else:
            bands, others = np.arange(count), np.arange(count, total)
            op = self.operation(data.X[:, :count], columns.take(bands), notes)
            op = Beside((Chain((Select(bands), op)), Select(others)))
        columns = replace(columns, reflectance=columns.reflectance and self.gives_reflectance)
        return Fitted(op, columns, {"notes": notes} if notes else {})


class Raw(Transform):
    """Leave the spectrum as it is.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import Raw
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Raw().fit_transform(X, y).equals(X.astype(float))
    True
    """

    least_bands = 1
    gives_reflectance = True

    known_as = "reflectance as it was measured"

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        return Chain(())


class SavitzkyGolay(Transform):
    """Smooth by a polynomial of degree ``order`` through ``window`` neighbouring bands.

    Parameters
    ----------
    window : int
        The odd number of bands in each fit.
    order : int
        The polynomial's degree.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import SavitzkyGolay
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> SavitzkyGolay(window=7).fit_transform(X, y).shape
    (30, 31)
    """

    window: Window = 5
    order: Order = 2

    least_bands = 1
    gives_reflectance = True

    known_as = "Savitzky–Golay smoothing (Savitzky and Golay 1964)"

    def describe(self, data: Data) -> list[str]:
        return [f"The window held {self.window} bands, and the polynomial was of degree {self.order}."]

    def check(self) -> None:
        super().check()
        _check_window(self.window, self.order, 0)

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        return local_polynomial(columns.need_bands("Smoothing").centres, self.window, self.order, 0)


class Derivative(Transform):
    """Take the ``n``-th derivative per nm of a polynomial of degree ``order`` through ``window`` bands.

    The defaults are plain central differences; a wider window also smooths.

    Parameters
    ----------
    n : int
        Which derivative, in reflectance per nm to that power.
    window : int
        The odd number of bands in each fit.
    order : int
        The polynomial's degree, at least ``n``.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import Derivative
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Derivative().fit_transform(X, y).mean().idxmax()  # the red edge
    '700'
    """

    n: Count = 1
    window: Window = 3
    order: Order = 2

    def proper_name(self) -> str:
        return {1: "the first derivative", 2: "the second derivative"}.get(self.n, f"derivative {self.n}")

    def describe(self, data: Data) -> list[str]:
        if (self.window, self.order) == (3, 2):
            return ["Derivatives were taken per nm, by central differences."]
        return [f"It was taken per nm, from a polynomial of degree {self.order} through {self.window} bands."]

    def check(self) -> None:
        super().check()
        _check_window(self.window, self.order, self.n)

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        nm = columns.need_bands("A derivative").centres
        op = local_polynomial(nm, self.window, self.order, self.n)
        alone = np.count_nonzero(op.weights, axis=1) == 0
        if alone.any():
            notes.append(f"The derivative is 0 at {describe(nm, alone)}: too few bands lie between gaps.")
        return op


def _check_window(window: int, order: int, derivative: int) -> None:
    if window % 2 == 0 or not derivative <= order < window:
        least = f", and the order at least {derivative}" if derivative else ""
        raise LeaflightError(
            f"Got window={window} and order={order}. The window must be odd and above the order{least}.",
            code="bad-setting",
            setting="window",
        )


def local_polynomial(nm: Array, window: int, order: int, derivative: int) -> spectral.BandFilter:
    """Find Savitzky–Golay weights for these wavelengths. At an end or a gap, the window shifts inwards."""
    return _local_polynomial(np.asarray(nm, dtype=float).tobytes(), window, order, derivative)


@lru_cache(maxsize=16)  # every fold of a cross-validation asks for the same filter
def _local_polynomial(wavelengths: bytes, window: int, order: int, derivative: int) -> spectral.BandFilter:
    nm = np.frombuffer(wavelengths)
    positions = np.repeat(np.arange(len(nm))[:, None], window, axis=1)
    weights = np.zeros(positions.shape)
    for run in segments(nm):
        size = min(window, run.stop - run.start)
        if size <= derivative:
            continue
        starts = np.clip(positions[run, :1] - size // 2, run.start, run.stop - size)
        positions[run, :size] = near = starts + np.arange(size)
        offsets = nm[near] - nm[run, None]
        unit = np.maximum(np.abs(offsets).max(axis=1, keepdims=True), 1e-9)
        powers = np.polynomial.polynomial.polyvander(offsets / unit, min(order, size - 1))
        wanted = np.eye(powers.shape[2])[:, [derivative]] * factorial(derivative)
        solved = powers @ np.linalg.solve(powers.mT @ powers, wanted)
        weights[run, :size] = solved[..., 0] / unit**derivative
    return spectral.BandFilter(positions, weights)


class Curve(Transform):
    """Take a root, base-10 logarithm or reciprocal of each value, or two in turn, as in ``log-inv``.

    Parameters
    ----------
    function : str
        ``sqrt``, ``log``, ``inv``, ``log-inv``, ``log-sqrt``, ``inv-log`` or ``sqrt-inv``.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import Curve
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Curve("log-inv").fit_transform(X, y).shape
    (30, 31)
    """

    function: str = "log"

    least_bands = 1

    def proper_name(self) -> str:
        return _CURVE_NAMES[self.function]

    def describe(self, data: Data) -> list[str]:
        passages = [f"Reflectance below {spectral.FLOOR} was first raised to that limit."]
        if self.function == "inv-log":
            passages.append(f"Reflectance above {spectral.CEILING} was first lowered to that limit.")
        return passages

    def check(self) -> None:
        super().check()
        if self.function not in spectral.CURVES:
            raise unknown("function", self.function, spectral.CURVES)

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        guarded = spectral.beyond_guard(self.function, X)
        limits = f"below {spectral.FLOOR}"
        if self.function == "inv-log":
            limits += f" or above {spectral.CEILING}"
        if columns.bands is not None and not columns.reflectance and guarded.mean() > 0.25:
            raise NotApplicableError(
                f"{self.function} needs values like reflectance, but {guarded.mean():.0%} are {limits}. Put "
                f"it first, as in {self.function}+d1, or use one of {', '.join(spectral.CURVES)} alone.",
                code="reflectance-needed",
            )
        if guarded.any():
            count = guarded.sum()
            notes.append(f"For {self.proper_name()}, {count:,} values {limits} were set to that limit.")
        return spectral.BandCurve(self.function, np.asarray(guarded.any(axis=0)))


class SNV(Transform):
    """Standard normal variate: bring each spectrum to mean 0 and standard deviation 1.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import SNV
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> SNV().fit_transform(X, y).std(axis=1, ddof=0).round(6).unique()
    array([1.])
    """

    known_as = "the standard normal variate (Barnes et al. 1989)"

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        return spectral.RowStandardise()


class MSC(Transform):
    """Multiplicative scatter correction, against the mean training spectrum.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import MSC
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> MSC().fit_transform(X, y).shape
    (30, 31)
    """

    learns_from_samples: ClassVar = True

    known_as = "multiplicative scatter correction against the mean training spectrum (Geladi et al. 1985)"

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        return spectral.RemoveScatter(X.mean(axis=0))


class Centre(Transform):
    """Subtract from each band its mean over the training samples.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import Centre
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Centre().fit_transform(X, y).mean().abs().round(6).unique()
    array([0.])
    """

    learns_from_samples: ClassVar = True
    least_bands = 1

    known_as = "the centring of each band on its training mean"

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        return Scale(X.mean(axis=0), np.ones(X.shape[1]))


class Standardise(Transformer):
    """Bring each column to mean 0 and standard deviation 1 over the training samples.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import Standardise
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Standardise().fit_transform(X, y)["560"].std(ddof=0).round(6).item()
    1.0
    """

    supervised = False

    known_as = "the scaling of each input to a training mean of 0 and a standard deviation of 1"

    def learn(self, data: Data) -> Fitted:
        return Fitted(Scale.standardising(data.X), replace(data.columns, reflectance=False))


class Detrend(Transform):
    """Subtract from each spectrum its least-squares polynomial in wavelength.

    Parameters
    ----------
    order : int
        The polynomial's degree.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import Detrend
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> Detrend().fit_transform(X, y).sum(axis=1).abs().round(6).unique()
    array([0.])
    """

    order: Whole = 2

    known_as = "detrending (Barnes et al. 1989)"

    def describe(self, data: Data) -> list[str]:
        return [f"A polynomial of degree {self.order} in wavelength was subtracted from each spectrum."]

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        nm = columns.need_bands("Detrending").centres
        if len(nm) <= self.order + 1:
            raise NotApplicableError(
                f"A trend of order {self.order} leaves nothing of {len(nm)} feature(s). Use a lower order."
            )
        powers = np.polynomial.legendre.legvander(2 * (nm - nm[0]) / np.ptp(nm) - 1, self.order)
        return spectral.RemoveTrend(np.linalg.qr(powers)[0])


class MinMax(Transform):
    """Stretch each spectrum to the range 0 to 1.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import MinMax
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> MinMax().fit_transform(X, y).max(axis=1).round(6).unique()
    array([1.])
    """

    known_as = "the scaling of each spectrum from 0 to 1"

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        return spectral.RowMinMax()


class ContinuumRemoval(Transform):
    """Divide each spectrum by its upper convex hull, so that absorption features dip below 1.

    Parameters
    ----------
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import ContinuumRemoval
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> ContinuumRemoval().fit_transform(X, y)["680"].lt(0.5).all().item()  # chlorophyll absorbs red
    True
    """

    known_as = "continuum removal (Clark and Roush 1984)"

    def operation(self, X: Array, columns: Columns, notes: list[str]) -> Op:
        if count := np.count_nonzero(X < spectral.FLOOR):
            notes.append(f"For continuum removal, {count:,} values were raised to {spectral.FLOOR}.")
        return spectral.RemoveContinuum(columns.need_bands("Continuum removal").centres)


class PCA(Transformer):
    """Principal components of the standardised columns, or of the centred ones without ``scale``.

    Without ``n_components`` it keeps those whose eigenvalue is above ``eigenvalue`` times the mean of all
    columns' variances, which is 1 after standardising.

    Parameters
    ----------
    n_components : int, optional
        How many components to keep.
    eigenvalue : float
        The least eigenvalue of a component that is kept, if there is no ``n_components``.
    scale : bool
        Standardise the columns first.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from leaflight.features import PCA
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> X, y = leaves.to_frame(), leaves.samples["cab"]
    >>> PCA(n_components=2).fit_transform(X, y).columns.tolist()
    ['PC1', 'PC2']
    """

    n_components: Count | None = None
    eigenvalue: NonNegative = 1.0
    scale: bool = True

    supervised = False

    known_as = "principal component analysis"

    def describe(self, data: Data) -> list[str]:
        kept = f"The first {self.n_components} components"
        if self.n_components is None:
            kept = f"The components with an eigenvalue above {numeral(self.eigenvalue)}"
            kept += "" if self.scale else " times the inputs' mean variance"
        return [f"The inputs were {'standardised' if self.scale else 'centred'}. {kept} were kept."]

    def learn(self, data: Data) -> Fitted:
        scaler = Scale.standardising(data.X)
        spread = scaler.scale if self.scale else np.ones_like(scaler.scale)
        X = (data.X - scaler.centre) / spread
        wide = X.shape[1] > len(X)
        values, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
        shares = values[::-1] / max(values.sum(), 1e-300)
        count = self.n_components or np.sum(shares * X.shape[1] > self.eigenvalue)
        count = max(1, int(min(count, np.sum(shares > 1e-12))))
        axes = vectors[:, ::-1][:, :count]
        axes = X.T @ axes if wide else axes
        # The largest loading is made positive, since an eigenvector's sign differs between machines.
        signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
        weights = axes * signs / np.maximum(np.linalg.norm(axes, axis=0), 1e-300) / spread[:, None]
        columns = Columns(tuple(f"PC{number + 1}" for number in range(count)))
        details = {"principal_components": count, "variance_explained": float(shares[:count].sum())}
        return Fitted(Affine(weights, -scaler.centre @ weights), columns, details)
