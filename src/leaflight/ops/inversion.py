"""Traits from spectra alone, by networks that were trained on simulations."""

from dataclasses import replace

import numpy as np

from leaflight._utils.records import Array, Plain
from leaflight.ops.basic import Affine, product

STEEPEST = {"sza": 75, "vza": 50}  # the largest zenith angles that a network is trained to take as inputs
ANGLE_FEATURES = 7
SUMMARY_COMPONENTS = 6
_SPREAD_NEEDED = (0.15, 0.35)  # of standardised leaf area in a batch, to share nothing and to share fully
MOST_WEIGHT = 0.75  # of a summary: real batches differ from simulated ones, so none is trusted wholly
_FIRST_LOOK = 6  # most spectra resemble one of every so many simulations, and need no look at the rest
_ROWS_AT_ONCE = 8200  # more would not stay in the processor's cache, and fewer make threads wait


class Perceptron(Plain):
    """Fully connected layers with a rectifier (ReLU) after each but the last."""

    layers: tuple[Affine, ...]

    def __call__(self, X: Array, conditions: Array | None = None) -> Array:
        return self.activations(X, conditions)[-1]

    def activations(self, X: Array, conditions: Array | None = None) -> list[Array]:
        """Return the input and the output of each layer.

        ``conditions`` are the last columns of the input. If they are the same for all rows, give one row.
        """
        first, *others = self.layers
        values = product(X, first.weights[: X.shape[1]])
        values += (
            first.offset if conditions is None else conditions @ first.weights[X.shape[1] :] + first.offset
        )
        found, zeros = [X, values], np.zeros((len(X), 1), values.dtype)  # quicker to compare with than 0
        for layer in others:
            values = product(np.maximum(values, zeros, out=values), layer.weights)
            values += layer.offset
            found.append(values)
        return found


class SimulatedDomain(Plain):
    """Which spectra resemble some simulation, in shape and in brightness."""

    axes: Array  # bins × orthonormal axes
    shapes: Array  # simulations × axes, of unit length
    least_cosine: float  # of the spectral angle to the nearest of them
    brightness: tuple[float, float]  # the limits of the mean reflectance

    def cosines(self, binned: Array, step: int = 1) -> Array:
        """Compute the cosine of each spectrum's angle to the nearest of every ``step``-th simulation."""
        nearest = (self.shapes[::step] @ (binned @ self.axes).T).max(axis=0)
        return nearest / np.maximum(np.sqrt(np.einsum("ij,ij->i", binned, binned)), 1e-12)

    def holds(self, binned: Array) -> Array:
        """Tell which spectra lie inside."""
        mean = binned @ np.full(binned.shape[1], 1 / binned.shape[1], binned.dtype)
        darkest, brightest = self.brightness
        alike = self.cosines(binned, _FIRST_LOOK) >= self.least_cosine
        if not alike.all():
            alike[~alike] = self.cosines(binned[~alike]) >= self.least_cosine
        return alike & (mean >= darkest) & (mean <= brightest)


def angle_features(sza: Array, vza: Array, raa: Array) -> Array:
    """Turn angles in degrees, NaN where unknown, into inputs of about unit size that are 0 where unknown."""
    raa = np.where(vza == 0, 0, raa)  # straight down, the azimuth does not matter
    sun, view, azimuth = np.radians([sza, vza, raa])
    cos_phase = np.cos(sun) * np.cos(view) + np.sin(sun) * np.sin(view) * np.cos(azimuth)
    near_hotspot = np.exp(-5 * np.arccos(cos_phase.clip(-1, 1)))
    towards_sun = view * np.cos(azimuth)
    known = np.isfinite([sun, view, towards_sun])
    features = np.column_stack([*known, 3 * (sun - 0.7), 3 * view, 4 * towards_sun, 4 * near_hotspot])
    return np.nan_to_num(features).astype(np.float32)


class BatchSurvey(Plain):
    """Sums up what the canopies of a batch share, from a first look at each on its own.

    The ``network`` gives standardised estimates: leaf area first, and then leaf traits, leaf angle and soil.
    A summary holds their means, the share of sparse canopies, and the mean spectra of the sparse ones, which
    show the soil, and of the dense ones, which show the crop and the calibration. It also holds the scatter
    that leaf area does not explain, which tells one field from a mixture of several.
    """

    network: Perceptron
    no_leaves: float  # the standardised leaf area of bare soil
    centre: Array  # the mean summary of the simulated batches
    limits: Array  # the lowest and highest of each entry among them, after centring

    def __call__(self, features: Array, angles: Array) -> Array:
        """Return the summary of one batch as the main network takes it: a weight, and the centred entries.

        It takes canopies of different leaf area to tell soil from calibration, so the summary of a batch that
        is all alike fades to the zeros of a sample that stands alone.
        """
        estimates = self.network(features, angles)
        summary = self.summaries(features[None], estimates[None])[0]
        weight = np.interp(estimates[:, 0].std(dtype=float), _SPREAD_NEEDED, (0, MOST_WEIGHT))
        return (weight * np.r_[1, (summary - self.centre).clip(*self.limits)]).astype(np.float32)

    def summaries(self, features: Array, estimates: Array) -> Array:
        """Sum up arrays of batches × samples × columns."""
        features, estimates = features[..., :SUMMARY_COMPONENTS].astype(float), estimates.astype(float)
        leaf_area = estimates[..., :1]
        sparse = np.exp(-2 * np.maximum(leaf_area - self.no_leaves, 0) ** 2)
        dense = (1 + np.tanh(leaf_area)) / 2
        # The added 0.05 shrinks a mean towards 0 where few spectra bear on it.
        spectra = [
            (features * weight).mean(axis=1) / (weight.mean(axis=1) + 0.05) for weight in (sparse, dense)
        ]
        scatter = _scatter_about_line(dense, np.concatenate([features, estimates[..., 1:]], axis=-1))
        variety = [np.log(scatter + 0.1), 2 * leaf_area.std(axis=1)]
        return np.hstack([*spectra, 3 * sparse.mean(axis=1), estimates.mean(axis=1), *variety])


def _scatter_about_line(x: Array, Y: Array) -> Array:
    """Compute the standard deviation of each column's residuals from a line in ``x``, within each batch."""
    x, Y = x - x.mean(axis=1, keepdims=True), Y - Y.mean(axis=1, keepdims=True)
    slopes = (x * Y).mean(axis=1, keepdims=True) / (x.var(axis=1, keepdims=True) + 0.004)
    return (Y - slopes * x).std(axis=1)


class Inversion(Plain):
    """Gives each trait's value, low and high, and last whether some simulation resembles the spectrum.

    The network answers in square roots, whose errors are nearly normal: for each trait the posterior mean,
    and then for each the posterior standard deviation. For canopies it also takes the ``angle_features`` and
    a batch's summary, which is all zeros for a sample that stands alone.
    """

    traits: tuple[str, ...]
    bins: Array  # bands × bins
    whitening: Affine
    network: Perceptron
    survey: BatchSurvey | None
    least_spread: Array
    reach: float  # an interval's half-width, in standard deviations
    limits: Array  # the lowest and the highest value of each trait
    domain: SimulatedDomain

    def __call__(self, X: Array, conditions: Array | None) -> Array:
        count = len(self.traits)
        out = np.empty((len(X), 3 * count + 1), np.float32, "F")
        answers = np.empty((len(X), 2 * count), np.float32, "F")
        for start in range(0, len(X), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            binned = self.binned(X[rows])
            own = conditions if conditions is None or len(conditions) == 1 else conditions[rows]
            answers[rows] = self.network(np.asfortranarray(self.whitening(binned)), own)
            out[rows, -1] = self.domain.holds(binned)
        root = np.maximum(answers[:, :count], 0)
        spread = np.maximum(answers[:, count:], self.least_spread)
        out[:, 0:-1:3] = (root**2 + spread**2).clip(*self.limits)
        out[:, 1:-1:3] = (np.maximum(root - self.reach * spread, 0) ** 2).clip(*self.limits)
        out[:, 2:-1:3] = ((root + self.reach * spread) ** 2).clip(*self.limits)
        return out

    def binned(self, X: Array) -> Array:
        """Average rows of reflectance into the bins that the networks were trained on."""
        return product(X.astype(np.float32, copy=False), self.bins)

    def only(self, traits: tuple[str, ...]) -> "Inversion":
        """Return a copy that computes just these traits."""
        kept = np.array([self.traits.index(name) for name in traits], dtype=int)
        outputs = np.r_[kept, kept + len(self.traits)]
        *hidden, last = self.network.layers
        head = Affine(np.ascontiguousarray(last.weights[:, outputs]), last.offset[outputs])
        return replace(
            self,
            traits=traits,
            network=Perceptron((*hidden, head)),
            least_spread=self.least_spread[kept],
            limits=self.limits[:, kept],
        )
