"""The inner loop of a process, compiled. Loading it takes half a second, so only large maps use it."""

from functools import cache, cached_property
from typing import Any

import numpy as np

from leaflight._utils.records import Array
from leaflight.ops.process import Process

_PIXELS = 256  # whose coordinates stay in the processor's nearest cache, for all the points
# With fewer rows, threads wait for the interpreter lock. At a power of two, all features would share a few
# lines of the cache.
_ROWS_AT_ONCE = 16_400
_WIDEST = 32  # beyond so many coordinates, a matrix product is quicker
_LINE_BYTES = 64  # of the cache: a load across two lines costs double
_FLAT = 1e-6  # the points' spread along an axis, over their largest, that is only rounding


class CompiledProcess(Process):
    """A process that keeps no matrix of distances: each is added to the total as it is computed."""

    @property
    def rows_at_once(self) -> int:
        is_narrow = (np.diff(self.covariance.spans) <= _WIDEST).all()
        return _ROWS_AT_ONCE if is_narrow else super().rows_at_once

    def weighted_distances(self, term: int, Z: Array) -> Array:
        if not 0 < len(Z) <= _WIDEST:
            return super().weighted_distances(term, Z)
        axes, to_squares, weights = (array.astype(Z.dtype) for array in self._along_axes[term])
        total, block = np.empty(Z.shape[1], Z.dtype), np.zeros((len(axes) + 3) * _PIXELS, Z.dtype)
        block = block[-block.ctypes.data % _LINE_BYTES // block.itemsize :]
        # A tuple's length is part of its type, so the loop over the coordinates is unrolled for each width.
        width = (0,) * len(axes)
        _compiled()(weights, to_squares, axes @ Z, np.einsum("ij,ij->j", Z, Z), width, block, total)
        return total

    @cached_property
    def _along_axes(self) -> list[tuple[Array, Array, Array]]:
        """Restate each distance on the axes that its points fill, as from [z, 1] to its squares less |z|².

        Those may be few: nineteen simulated traits that come from five bands fill ten. Whatever a pixel has
        outside them adds only to its own |z|².
        """
        terms = []
        for span, to_squares, weights in self._distance_terms:
            _, spreads, axes = np.linalg.svd(self.points[:, span].astype(float), full_matrices=False)
            axes = axes[spreads >= _FLAT * spreads.max(initial=0)]
            shorter = np.column_stack([to_squares[:, :-2] @ axes.T, to_squares[:, -1]])
            terms.append((axes, np.ascontiguousarray(shorter), weights))
        return terms


@cache
def _compiled() -> Any:
    from leaflight._utils.compiling import kernel

    return kernel(_add_distances)


def _add_distances(
    weights: Array,
    to_squares: Array,
    Z: Array,
    lengths: Array,
    width: tuple[int, ...],
    block: Array,
    total: Array,
) -> None:
    """Fill ``total``. ``block`` has room for some pixels' coordinates, their ``lengths`` and their sums."""
    own, sums = len(width) * _PIXELS, (len(width) + 1) * _PIXELS
    for start in range(0, len(total), _PIXELS):
        count = min(_PIXELS, len(total) - start)
        for k in range(len(width) + 1):
            row = Z[k, start:] if k < len(width) else lengths[start:]
            for pixel in range(count):
                block[k * _PIXELS + pixel] = row[pixel]
        for pixel in range(_PIXELS):
            block[sums + pixel] = 0
        for point in range(len(weights)):
            weight = weights[point]
            for pixel in range(_PIXELS):
                square = block[own + pixel] + to_squares[point, len(width)]
                for k in range(len(width)):
                    square += block[k * _PIXELS + pixel] * to_squares[point, k]
                block[sums + pixel] += weight * np.sqrt(abs(square))
        found = total[start:]
        for pixel in range(count):
            found[pixel] = block[sums + pixel]
