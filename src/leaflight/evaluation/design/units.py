"""Noticing two campaigns whose lab values are in different units, and converting one of them."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.evaluation.design.labels import FILES, label_columns, label_texts
from leaflight.evaluation.design.spectral_space import SpectralSpace
from leaflight.io.join.filters import matches
from leaflight.spectra.data import Spectra

SAME = "same"

_LEAST_FACTOR = 3.0
_LARGE_FACTOR = 7.0  # from here on, less alike spectra and a less steady ratio are cause enough to ask
_LEAST_SAMPLES = 5
_MOST_COMPARED = 1000
_POWERS = (10.0, 100.0, 1000.0)
_LEAST_SLIPS = 3  # fewer are typing slips, which the report lists
_MOST_CUTS, _MOST_AXES = 200, 8
_TWO_INSTRUMENTS = 0.06  # the distance in shape by which two instruments may differ on one leaf


def check_units(samples: Spectra, target: str, y: Array) -> None:
    """Ask about the unit where like spectra have lab values a constant factor apart.

    Growth is no cause to ask, however large: it changes the spectra too.
    """
    positive = y > 0
    if positive.sum() < max(2 * _LEAST_SAMPLES, 0.8 * len(y)) or y.max() < _LEAST_FACTOR * y[positive].min():
        return
    if not len(samples.bands):
        return
    samples, y = samples.take(positive), y[positive]
    space = SpectralSpace.of(samples)
    for high, condition, least in _divisions(samples, target, y):
        factor = _factor(y, high, space)
        if factor is not None and factor >= least:
            power = 10.0 ** round(math.log10(factor))
            guess = power if abs(math.log(factor / power)) < math.log(1.6) else factor
            conversion = f"{condition}*{1 / guess:.3g}"
            finding = f"The {high.sum()} samples with {condition} have about {factor:.3g} times the {target}"
            raise _units_question(finding, conversion, factor)
    check_powers_of_ten(target, y, space.details[:, : min(_MOST_AXES, len(y) // 5)])


def check_powers_of_ten(target: str, y: Array, evidence: Array, usual: float | None = None) -> None:
    """Ask about the unit if the values above some limit make sense only when divided by 10, 100 or 1,000.

    ``y`` is positive, and ``evidence`` has what predicts it, a row per sample. The side that is nearer to
    the ``usual`` value is kept, or else the larger side.
    """
    found = _cut_by_a_power_of_ten(np.log(y), evidence)
    if found is None:
        return
    limit, factor = found
    high = y > limit
    keeps_low = high.mean() <= 0.5 if usual is None else usual < limit
    conversion = f"{target}>{limit:.4g}*{1 / factor:g}" if keeps_low else f"{target}<{limit:.4g}*{factor:g}"
    finding = f"The {high.sum()} values of {target} above {limit:.4g} are about {factor:g} times those"
    raise _units_question(finding, conversion, factor)


def _units_question(finding: str, conversion: str, factor: float) -> LeaflightError:
    return LeaflightError(
        f"{finding} of other samples with like spectra. Are some in another unit? If so, correct the sheet, "
        f"or convert them as in {option('units', conversion)}. If the difference is real, give "
        f"{option('units', SAME)}.",
        code="units-differ",
        option="units",
        choices=[conversion, SAME],
        factor=factor,
    )


def _cut_by_a_power_of_ten(logs: Array, evidence: Array) -> tuple[float, float] | None:
    """Find the limit and the factor that at least halve the leave-one-out error of a regression."""
    ordered = np.sort(logs)[_LEAST_SLIPS - 1 : len(logs) - _LEAST_SLIPS + 1]
    gaps = np.diff(ordered)
    places = [place for place in np.argsort(-gaps)[:_MOST_CUTS] if gaps[place] > 0.002]
    if not places:
        return None
    limits = ordered[places] + gaps[places] / 2
    axes = np.linalg.qr(np.column_stack([np.ones(len(logs)), evidence]))[0]
    freedom = np.maximum(1 - np.sum(axes**2, axis=1, keepdims=True), 1e-6)

    def errors(values: Array) -> Array:
        return np.sqrt(np.mean(((values - axes @ (axes.T @ values)) / freedom) ** 2, axis=0))

    above = logs[:, None] > limits
    after = np.array([errors(logs[:, None] - math.log(factor) * above) for factor in _POWERS])
    power, cut = np.unravel_index(after.argmin(), after.shape)
    # Converted, the values must scatter far less than the factor itself.
    if after.min() > min(errors(logs[:, None])[0] / 2, math.log(10) / 5):
        return None
    # Where the two sides lie close, only values that are then well predicted are evidence.
    converted_logs = logs - math.log(_POWERS[power]) * above[:, cut]
    if gaps[places[cut]] < math.log(3) and after.min() > 0.7 * converted_logs.std():
        return None
    return (math.exp(limits[cut]), _POWERS[power]) if _intermingled(above[:, cut], logs, evidence) else None


def _intermingled(side: Array, logs: Array, evidence: Array) -> bool:
    """Tell whether the smaller side lies among the other, unlike bare soils among crops."""
    from scipy.spatial.distance import cdist

    fewer = side if side.mean() <= 0.5 else ~side
    rows = np.flatnonzero(fewer)[:_MOST_COMPARED]
    distances = np.where(logs[rows, None] == logs, np.inf, cdist(evidence[rows], evidence))
    return bool(np.mean(~fewer[distances.argmin(axis=1)]) >= np.mean(~fewer) / 3)


def _divisions(samples: Spectra, target: str, y: Array) -> Iterator[tuple[Array, str, float]]:
    """Divide the samples at the widest gap between the values of each label, and then between all values.

    Each division comes with the condition that names its high side, and the least factor to ask about.
    """
    columns = label_columns(samples, y)
    for name in sorted(columns, key=lambda name: columns[name].max()):
        medians = pd.Series(y).groupby(columns[name]).transform("median").to_numpy()
        low, high = _widest_gap(medians)
        if high >= 2.5 * low and (columns[name][medians >= high] >= 0).all():
            labels, above = label_texts(samples, name), medians >= high
            # Between several dates and several others, a closed canopy can grow severalfold unseen.
            stands_alone = min(len(set(labels[above])), len(set(labels[~above]))) == 1
            least = _LEAST_FACTOR if stands_alone else _LARGE_FACTOR
            yield above, f"{name}={','.join(pd.unique(labels[above]))}", least
    low, high = _widest_gap(y)
    if high >= 2 * low:
        yield y >= high, f"{target}>{math.sqrt(low * high):.3g}", _LEAST_FACTOR


def _widest_gap(values: Array) -> tuple[float, float]:
    """Find the neighbouring values with the largest ratio, with enough samples on either side."""
    ordered = np.sort(values)[_LEAST_SAMPLES - 1 : len(values) - _LEAST_SAMPLES + 1]
    place = int(np.argmax(ordered[1:] / ordered[:-1]))
    return ordered[place], ordered[place + 1]


def _factor(y: Array, high: Array, space: SpectralSpace) -> float | None:
    """Give the ratio of lab values between like spectra on the two sides, if it is large and constant."""
    from scipy.spatial.distance import cdist, pdist

    fewer, more = sorted((np.flatnonzero(high), np.flatnonzero(~high)), key=len)
    fewer, more = (rows[:: math.ceil(len(rows) / _MOST_COMPARED)] for rows in (fewer, more))
    distances = cdist(space.shapes[fewer], space.shapes[more])
    nearest, distance = distances.argmin(axis=1), distances.min(axis=1)
    ratios = np.log(y[fewer] / y[more[nearest]]) * (1 if high[fewer[0]] else -1)
    own = [pdist(space.shapes[rows]) for rows in (fewer, more)]
    loose = max(min(np.median(pairs) for pairs in own), _TWO_INSTRUMENTS), _LARGE_FACTOR, 3.0
    strict = min(np.percentile(pairs, 25) for pairs in own), _LEAST_FACTOR, 1.4
    for reach, least, scatter in (loose, strict):
        alike = distance <= reach
        # Samples at the edge of a growth curve all have the same few neighbours.
        if alike.sum() >= max(_LEAST_SAMPLES, len(fewer) / 2) and len(set(nearest[alike])) >= 3:
            low, middle, upper = np.exp(np.percentile(ratios[alike], [25, 50, 75]))
            if middle >= least and upper / low < scatter:
                return float(middle)
    return None


def is_one_unit(units: str | None) -> bool:
    """Tell whether the user has said that all lab values are in one unit."""
    return (units or "").strip().casefold() == SAME


def converted(scans: Spectra, target: str, units: str) -> Spectra:
    """Multiply the lab values that meet a condition by a factor, as in ``year=2016*0.1``.

    Several conversions are separated by semicolons.
    """
    values, notes = scans.samples[target].to_numpy(dtype=float), list(scans.notes)
    factors = np.ones(len(values))
    files = {name: label_texts(scans, name) for name in FILES}
    with_files = scans.replace(samples=scans.samples.assign(**files))
    for conversion in units.split(";"):
        condition, _, number = conversion.strip().rpartition("*")
        factor = float(pd.to_numeric(number.strip().replace(",", "."), errors="coerce"))
        if not condition or not 0 < factor < math.inf:
            raise LeaflightError(
                f"Cannot read {option('units', units)}. Give {SAME}, or a condition and a factor above zero, "
                f"as in year=2016*0.1. To name the trait's unit, use {option('unit')}.",
                option="units",
            )
        rows = np.asarray(matches(with_files, condition)) & np.isfinite(values)
        if not rows.any():
            raise LeaflightError(f"No scan with a value of {target} has {condition}.", option="units")
        factors[rows] *= factor
        said = f"Multiplied {target} by {factor:g} for the {rows.sum()} scans with {condition}."
        notice(said, notes, code="units-converted", weight="record")
    return scans.replace(samples=scans.samples.assign(**{target: values * factors}), notes=notes)
