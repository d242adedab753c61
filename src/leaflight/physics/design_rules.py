"""How a design gives one parameter its values. A rule maps numbers in (0, 1) to values."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from leaflight._utils.errors import LeaflightError
from leaflight._utils.records import Array

Rule = Callable[[Array], Array]

_FORMS = (
    "a value, a list, {from, to, step}, {uniform = [low, high]}, {loguniform = [low, high]}, "
    "{normal = [mean, sd], within = [low, high]}, {lognormal = [median, sd of the log], within = ...}, "
    "{choice = [...]} or {of = NAME, times = ...}"
)


def _number_pair(key: str, given: Any, rising: bool = True) -> tuple[float, float]:
    """Read two finite numbers."""
    match given:
        case [int() | float() as first, int() | float() as second]:
            if np.isfinite([first, second]).all() and (first <= second or not rising):
                return float(first), float(second)
    order = ", the lower first" if rising else ""
    raise LeaflightError(f"{key} needs two numbers{order}, but has {given!r}.", code="bad-pair")


def stepped_values(key: str, spec: Mapping[str, Any]) -> Array:
    """List the values of ``{from, to, step}``, with both ends."""
    start, stop = _number_pair(f"{key} (from, to)", [spec.get("from"), spec.get("to")])
    step = spec.get("step")
    if set(spec) != {"from", "to", "step"} or not isinstance(step, int | float) or not step > 0:
        raise LeaflightError(f"{key} needs just from, to and a step above 0, but has {dict(spec)}.")
    count = int(min((stop - start) / step, 1e18) + 1 + 1e-9)
    if count > 1_000_000:
        raise LeaflightError(f"{key} has {count:,} steps; the limit is 1,000,000.", code="too-many-steps")
    return np.round(start + step * np.arange(count), 12)


def random_rule(key: str, spec: Any, limits: tuple[float, float]) -> Rule:
    """Make the rule for a fixed number or a distribution. By default a normal is cut at ``limits``."""
    match spec:
        case int() | float():
            return lambda u: np.full(len(u), float(spec))
        case {"uniform": ends} if len(spec) == 1:
            low, high = _number_pair(f"{key}.uniform", ends)
            return lambda u: low + (high - low) * u
        case {"loguniform": ends} if len(spec) == 1:
            low, high = _number_pair(f"{key}.loguniform", ends)
            _require_positive(f"{key}.loguniform", low)
            return lambda u: low * (high / low) ** u
        case {"choice": [_, *_] as options} if len(spec) == 1:
            return lambda u: np.array(options, dtype=object)[(u * len(options)).astype(int)]
        case {"normal": shape} if set(spec) <= {"normal", "within"}:
            return truncated_normal(
                key,
                *_number_pair(f"{key}.normal", shape, False),
                _number_pair(key, spec.get("within", limits)),
            )
        case {"lognormal": shape} if set(spec) <= {"lognormal", "within"}:
            median, spread = _number_pair(f"{key}.lognormal", shape, False)
            _require_positive(f"{key}.lognormal", median)
            ends = np.log(np.maximum(_number_pair(key, spec.get("within", limits)), 1e-300))
            normal = truncated_normal(key, np.log(median), spread, ends)
            return lambda u: np.exp(normal(u))
    raise LeaflightError(f"{key} is {spec!r}, but must be {_FORMS}.", code="unknown-rule")


def _require_positive(key: str, value: float) -> None:
    if not value > 0:
        raise LeaflightError(f"{key} needs a value above 0, but has {value:g}.")


def truncated_normal(key: str, mean: float, spread: float, ends: Any) -> Rule:
    """Make the rule for a normal distribution that is truncated, not clipped, at ``ends``."""
    from scipy.special import ndtr, ndtri

    _require_positive(f"The standard deviation of {key}", spread)
    low, high = ndtr((np.array(ends) - mean) / spread)
    if high - low < 1e-6:
        raise LeaflightError(
            f"Almost none of the distribution of {key} lies within its range. Check the unit.",
            code="distribution-outside-range",
        )
    return lambda u: np.clip(mean + spread * ndtri(low + (high - low) * u), *ends)
