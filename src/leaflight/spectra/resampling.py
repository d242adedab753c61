"""From one set of bands to another, by wavelength. Nothing is extrapolated or taken across a gap."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.spectra.bands import Bands, describe, gaps, spacing
from leaflight.spectra.sensors import B5_FROM_2C, B5_TO_2C

SAME_NM = 0.051  # headers round wavelengths to a decimal place
SMALL_GAP_NM = 6.0  # a few missing bands of a fine grid may be bridged
RESAMPLING = "Resampling"  # the ``user`` of a matcher where no model is involved
COVERED = 0.85  # the share of a band's response that the source must span


@dataclass(frozen=True)
class Resampler:
    """A linear map from source bands to target bands. Called, it gives NaN for ``missing`` bands."""

    missing: Array
    picks: Array | None = None  # where every target band is one of the source's
    weights: Any = None  # otherwise a sparse matrix, target × source

    def __call__(self, values: Array) -> Array:
        if self.picks is not None:
            result = np.take(values, self.picks, axis=1)
        else:
            result = np.ascontiguousarray((self.weights.astype(values.dtype) @ values.T).T)
        result[:, self.missing] = np.nan
        return result


def resampler(source: Bands, target: Bands) -> Resampler:
    """Copy equal bands, interpolate points, and average over the response of bands that are broader."""
    if twins := between_sentinels(source, target):
        return twins
    nearest = _nearest(source.centres, target.centres)
    distance = np.abs(source.centres[nearest] - target.centres)
    same = distance <= SAME_NM
    if target.widths is not None:
        # A source band about as broad as the target's already is that average; another would blur it.
        alike = _widths(source)[nearest] > 0.6 * target.widths
        same = alike & (distance <= np.maximum(0.15 * target.widths, SAME_NM))
        if source.widths is None and len(source) <= 4 * len(target) and (distance <= SAME_NM).all():
            same[:] = same.any()
    if same.all():
        return Resampler(~same, picks=nearest)

    from scipy import sparse

    weights, covered = _interpolation(source, target.centres)
    if target.widths is not None:
        reach = 2 * target.widths.max()
        grid = np.arange(np.floor(target.centres[0] - reach), target.centres[-1] + reach + 1)
        onto_grid, spanned = _interpolation(source, grid)
        response = target.response(grid)
        inside = spanned @ response
        averages = sparse.csr_array((response / np.maximum(inside, 1e-12)).T) @ onto_grid
        whole = inside >= COVERED * response.sum(axis=0)
        # An average over half a band would lean to that half, so such a band takes the value at its centre.
        at_centre = alike | (~whole & _ends_of_even_grid(source, target))
        weights = _rows(at_centre, weights) + _rows(~at_centre, averages)
        covered = np.where(at_centre, covered, whole)
    copies = sparse.csr_array((same * 1.0, (np.arange(len(target)), nearest)), shape=weights.shape)
    weights = sparse.csr_array(_rows(~same, weights) + copies)
    weights.eliminate_zeros()
    return Resampler(~(covered | same), weights=weights)


def between_sentinels(source: Bands, target: Bands) -> Resampler | None:
    """Convert from or to Sentinel-2C, if the other satellite is its twin and the red edge is needed."""
    pair, have, wanted = {source.sensor, target.sensor}, source.names or (), target.names or ()
    if pair not in ({"sentinel2a", "sentinel2c"}, {"sentinel2b", "sentinel2c"}):
        return None
    b5 = B5_FROM_2C if source.sensor == "sentinel2c" else B5_TO_2C
    if "B5" not in wanted or not {*wanted, *b5} <= set(have):
        return None

    from scipy import sparse

    weights = [[(b5 if name == "B5" else {name: 1.0}).get(band, 0.0) for band in have] for name in wanted]
    return Resampler(np.zeros(len(target), dtype=bool), weights=sparse.csr_array(np.array(weights)))


def matcher(source: Bands, needed: Bands, user: str = "The model") -> Resampler:
    """Make a resampler that gives every ``needed`` band, or refuse and name what the source lacks."""
    result = resampler(source, needed)
    if result.picks is None or (source.widths is not None and needed.widths is not None):
        theirs = _widths(source)[_nearest(source.centres, needed.centres)]
        coarse = (theirs > np.maximum(2.5 * _widths(needed), SMALL_GAP_NM)) & ~result.missing
        if coarse.mean() > 0.5:
            advice = f" Fit it again at these bands, with {option('bands_like')} or {option('resample')}."
            raise LeaflightError(
                f"{user} uses bands about {np.median(_widths(needed)):.0f} nm wide, but these are about "
                f"{np.median(theirs):.0f} nm wide, so they cannot stand in.{_if_fitted(user, advice)}",
                code="bands-too-broad",
            )
    if result.missing.any():
        wanted, have = describe(needed.centres, result.missing), describe(source.centres)
        lack = f"{wanted}, which these spectra lack: they cover {have}."
        if partly := bool(_interpolation(source, needed.centres[result.missing])[1].any()):
            lack = f"the whole width of the bands at {wanted}, but these spectra cover only {have}."
        advice = f" Fit it again without that range, with {option('drop_bands')} or {option('bands_like')}."
        raise LeaflightError(
            f"{user} needs {lack}{_if_fitted(user, advice)}", code="bands-missing", partly=partly
        )
    return result


def _if_fitted(user: str, advice: str) -> str:
    """Keep advice on fitting out of a message about mere resampling."""
    return "" if user == RESAMPLING else advice


def same_bands(first: Bands, second: Bands) -> bool:
    """Tell whether two sets are of one sensor: most bands of the shorter are also in the longer."""
    shorter, longer = sorted((first, second), key=len)
    nearest = _nearest(longer.centres, shorter.centres)
    widths, theirs = _widths(shorter), _widths(longer)[nearest]
    near = np.abs(longer.centres[nearest] - shorter.centres) <= 0.15 * np.minimum(widths, theirs)
    alike = len(longer) <= 2 * len(shorter) or np.median(theirs / widths) > 0.6
    return bool(near.mean() > 0.7 and alike)


def _ends_of_even_grid(source: Bands, target: Bands) -> Array:
    """Mark the bands of a grid such as 400:2400:20 that reach past the first or last band of the source.

    Ranges may have been dropped from the grid, so it need only be even between most neighbours.
    """
    widths = _widths(target)
    if len(target) < 3 or np.isclose(np.diff(target.centres), widths[1:]).mean() <= 0.5:
        return np.zeros(len(target), dtype=bool)
    return (target.centres - widths < source.centres[0]) | (target.centres + widths > source.centres[-1])


def _rows(kept: Array, matrix: Any) -> Any:
    """Set the rows of a sparse matrix that are not ``kept`` to zero."""
    from scipy import sparse

    return sparse.diags_array(kept.astype(float)) @ matrix


def _widths(bands: Bands) -> Array:
    return spacing(bands.centres) if bands.widths is None else bands.widths


def _nearest(centres: Array, wanted: Array) -> Array:
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, wanted)


def _interpolation(source: Bands, wanted: Array) -> tuple[Any, Array]:
    """Write linear interpolation as a sparse matrix, and mark which of ``wanted`` the source spans."""
    from scipy import sparse

    centres = source.centres
    position = np.interp(wanted, centres, np.arange(len(centres)))
    low = np.floor(position).astype(int)
    high = np.minimum(low + 1, len(centres) - 1)
    steps = np.diff(centres)
    broken = gaps(centres) & (steps > SMALL_GAP_NM)
    if source.widths is not None:
        broken |= steps > np.maximum(source.widths[1:] + source.widths[:-1], SMALL_GAP_NM)
    between = (wanted >= centres[0]) & (wanted <= centres[-1]) & ~np.r_[broken, False][low]
    # At an edge, a band still measures half a step, or half its own width, beyond its centre.
    nearest = _nearest(centres, wanted)
    reach = np.minimum(spacing(centres), SMALL_GAP_NM) if source.widths is None else source.widths
    edge = ~between & (np.abs(wanted - centres[nearest]) <= reach[nearest] / 2 + SAME_NM)
    share = position - low
    entries = np.r_[(1 - share) * between, share * between, edge]
    places = np.tile(np.arange(len(wanted)), 3), np.r_[low, high, nearest]
    matrix = sparse.csr_array((entries, places), shape=(len(wanted), len(centres)))
    matrix.eliminate_zeros()
    return matrix, between | edge
