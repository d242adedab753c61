"""The default method as a scikit-learn regressor."""

import itertools

import numpy as np

from leaflight.core.data import Data, Fitted
from leaflight.core.ops.basic import Chain, Scale
from leaflight.core.ops.process import ProcessMean, matern
from leaflight.core.step import Regressor


class TraitRegressor(Regressor):
    """A Gaussian process whose kernels are weighted by marginal likelihood."""

    level: str | None = None
    trait: str | None = None
    seed: int = 0

    def learn(self, data: Data) -> Fitted:
        scale = Scale.standardising(data.X)
        scale = Scale(scale.centre, scale.scale * np.sqrt(data.X.shape[1]))
        Z, y = scale(data.X), data.y - data.y.mean()
        linear, curved = Z @ Z.T, matern(Z, Z)
        options = []
        for share in (0.01, 0.1, 1.0):
            values, vectors = np.linalg.eigh(linear + share * curved)
            for noise in itertools.chain(np.logspace(-4, 3, 15)):
                turned = vectors.T @ y
                fit = np.sum(turned**2 / (values + noise)) + 1e-300
                cost = len(y) * np.log(fit) + np.log(values + noise).sum()
                options.append((cost, share, vectors @ (turned / (values + noise))))
        _, share, alpha = min(options, key=lambda option: option[0])
        return Fitted(Chain((scale, ProcessMean(Z, Z.T @ alpha, share * alpha, float(data.y.mean())))))
