"""Sampling designs: which parameter sets to simulate. Any run of rows can be made on its own."""

import math
import tomllib
import zlib
from collections.abc import Mapping
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.limits import check_limit
from leaflight._utils.paths import one_path
from leaflight._utils.records import Array
from leaflight.physics.design_rules import Rule, random_rule, stepped_values
from leaflight.physics.inputs import Values, complete, defaults
from leaflight.physics.parameters import CHOICES, PARAMETERS, is_mean_angle, names_at, parameter_name
from leaflight.spectra.bands import Bands
from leaflight.spectra.data import Spectra

BLOCK = 100_000  # each block of so many rows is a Latin hypercube of its own
NOISE_ROWS = 500  # each run of so many rows has its own stream of noise

_KEYS: dict[str, type | tuple[type, ...]] = {
    "level": str,
    "rows": int,
    "seed": int,
    "output": str,
    "sensor": str,
    "bands": (list, dict),
    "widths": (list, int, float),
    "parameters": dict,
    "noise": dict,
    "soil": Spectra,  # a measured one, which only Python can give
}
_NOISES = ("additive", "relative", "gain", "offset")
_SHIPPED = files("leaflight.physics").joinpath("designs")


def design_names() -> list[str]:
    """List the designs that come with leaflight."""
    return sorted(file.name.removesuffix(".toml") for file in _SHIPPED.iterdir())


def design_text(name: str) -> str:
    """Read the TOML of a design that comes with leaflight."""
    if name not in design_names():
        raise unknown("file or design", name, design_names())
    return _SHIPPED.joinpath(f"{name}.toml").read_text("utf-8")


class Design:
    """A design, from the dict that its TOML gives. ``spec`` keeps that dict, to serve as a cache key."""

    def __init__(self, spec: Mapping[str, Any]) -> None:
        _check_keys(spec)
        self.spec = dict(spec)
        self.level: str = spec.get("level", "canopy")
        self.seed: int = spec.get("seed", 0)
        self.output: str | None = spec.get("output")
        self.bands = chosen_bands(spec.get("bands"), spec.get("widths"), spec.get("sensor"))
        self.noise: dict[str, float] = spec.get("noise", {})
        self._axes: list[dict[str, Array]] = []  # of the grid; the last varies fastest
        self._rules: dict[str, Rule] = {}
        self._ties: dict[str, str] = {}
        self.names: list[str] = []
        for key, rule in spec.get("parameters", {}).items():
            self._add(key, rule)
        self._in_degrees = any(map(is_mean_angle, spec.get("parameters", {})))
        self._order = self._tie_order()
        self._grid = math.prod(len(next(iter(axis.values()))) for axis in self._axes)
        if self._rules.keys() - self._ties.keys() and not self._axes and "rows" not in spec:
            raise LeaflightError(
                "A design of random draws needs their number, such as rows = 10000.", code="design-needs-rows"
            )
        self._rows: int = spec.get("rows", self._grid)
        check_limit("design rows", self._rows)
        if self._grid > 2**52:
            raise LeaflightError(
                f"The grid has {self._grid:.1e} points. Use {{uniform = [low, high]}} instead."
            )

    @classmethod
    def of(cls, source: "Design | Mapping[str, Any] | str | Path") -> "Design":
        """Make a design from a dict, a TOML file or the name of a design that comes with leaflight."""
        if isinstance(source, Design):
            return source
        if isinstance(source, Mapping):
            return cls(source)
        source = one_path(source)
        try:
            text = Path(source).read_text("utf-8-sig") if Path(source).is_file() else design_text(str(source))
            return cls(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise LeaflightError(f"{source} is not valid TOML in UTF-8: {error}.", code="not-toml") from None

    def replace(self, parameters: Mapping[str, Any] | None = None, **changes: Any) -> "Design":
        """Make a copy with other ``rows``, ``seed`` and so on, and with these ``parameters`` set."""
        new = dict(parameters or {})
        taken = {self._name(name) for key in new for name in key.split(",")}
        old = self.spec.get("parameters", {})
        kept = {key: rule for key, rule in old.items() if taken.isdisjoint(map(self._name, key.split(",")))}
        return Design({**self.spec, **changes, "parameters": kept | new})

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return f"Design({len(self):,} {self.level} rows of {listing(self.names, 30)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Design, (self.spec,)

    def table(self, start: int = 0, stop: int | None = None) -> pd.DataFrame:
        """Tabulate the parameters that the design sets, for all rows or a run of them."""
        stop = len(self) if stop is None else min(stop, len(self))
        return pd.DataFrame(self.columns(start, stop), index=pd.RangeIndex(start, stop))

    def columns(self, start: int, stop: int) -> dict[str, Array]:
        """Draw these rows, as an array for each parameter."""
        found: dict[str, Array] = {}
        if self._axes:
            sizes = [len(next(iter(axis.values()))) for axis in self._axes]
            points = np.unravel_index(self._points(start, stop), sizes)
            for axis, places in zip(self._axes, points, strict=True):
                found |= {name: values[places] for name, values in axis.items()}
        for name, rule in self._rules.items():
            found[name] = rule(self._quantiles(name, start, stop))
        for name in self._order:
            found[name] = found[name] * found[self._ties[name]]
        return {name: found[name] for name in self.names}

    def values(self, start: int, stop: int, check: bool = True) -> Values:
        """Return the complete, checked parameters of these rows."""
        columns = self.columns(start, stop) or defaults(stop - start)
        if self._in_degrees:
            columns["ala"] = columns.pop("lidf_a")
        return complete(columns, self.level, check)

    def add_noise(self, values: Array, start: int) -> None:
        """Add the design's noise, in place, to the spectra of the rows from ``start`` on."""
        kinds = [kind for kind in ("gain", "relative", "offset", "additive") if self.noise.get(kind)]
        for kind in kinds:
            for first in range(0, len(values), NOISE_ROWS):
                part = values[first : first + NOISE_ROWS]
                random = np.random.default_rng([self.seed, _NOISES.index(kind), start + first])
                shape = (len(part), 1) if kind in ("gain", "offset") else part.shape
                error = self.noise[kind] * random.standard_normal(shape, dtype=np.float32)
                part += error * part if kind in ("gain", "relative") else error

    def _points(self, start: int, stop: int) -> Array:
        """Place each row on the grid. Fewer rows than points take one at random from each equal run."""
        rows = np.arange(start, stop)
        if len(self) >= self._grid:
            return rows % self._grid
        whole, rest = divmod(self._grid, len(self))
        low, high = (row * whole + row * rest // len(self) for row in (rows, rows + 1))
        return low + (self._quantiles("grid", start, stop) * (high - low)).astype(np.int64)

    def _quantiles(self, name: str, start: int, stop: int) -> Array:
        first = start - start % BLOCK
        blocks = [
            _latin_hypercube_column(self.seed, name, at, min(BLOCK, len(self) - at))
            for at in range(first, stop, BLOCK)
        ]
        joined = blocks[0] if len(blocks) == 1 else np.concatenate([[], *blocks])
        return joined[start - first : stop - first]

    def _name(self, spelling: str) -> str:
        name = parameter_name(spelling)
        if name is None or name not in names_at(self.level):
            raise unknown(f"{self.level} parameter", spelling, names_at(self.level))
        return name

    def _add(self, key: str, rule: Any) -> None:
        names = [self._name(name) for name in key.split(",")]
        if repeated := set(names) & set(self.names):
            raise LeaflightError(f"The design sets {listing(repeated)} twice.")
        self.names += names
        name = names[0]
        if isinstance(rule, Mapping) and {"from", "to", "step"} & rule.keys():
            rule = stepped_values(key, rule)
        if len(names) > 1 or not isinstance(rule, Mapping):
            self._axes.append(_axis(key, names, rule))
        elif "of" in rule and set(rule) <= {"of", "times"}:
            self._ties[name] = self._name(str(rule["of"]))
            self._rules[name] = random_rule(f"{key}.times", rule.get("times", 1), (0, 1e9))
        else:
            limits = (0, 0) if name in CHOICES else (PARAMETERS[name].low, PARAMETERS[name].high)
            self._rules[name] = random_rule(key, rule, limits)

    def _tie_order(self) -> list[str]:
        for name, other in self._ties.items():
            if other not in self.names or {name, other} & CHOICES.keys():
                raise LeaflightError(
                    f"{name} is tied to {other}, so the design must give {other} numbers.", code="tie-unset"
                )
        try:
            order = TopologicalSorter({name: [other] for name, other in self._ties.items()}).static_order()
            return [name for name in order if name in self._ties]
        except CycleError as error:
            raise LeaflightError(
                f"Parameters are tied in a circle: {listing(error.args[1])}.", code="tie-circular"
            ) from None


@lru_cache(maxsize=32)
def _latin_hypercube_column(seed: int, name: str, start: int, count: int) -> Array:
    """Draw a number in each of ``count`` equal parts of (0, 1), shuffled whatever the other parameters."""
    random = np.random.default_rng([seed, zlib.crc32(name.encode()), start])
    return (random.permutation(count) + random.uniform(1e-9, 1 - 1e-9, count)) / count


def _axis(key: str, names: list[str], rule: Any) -> dict[str, Array]:
    """Read the values along one axis of the grid, for one parameter or for several that move together."""
    table = np.array(rule, dtype=object, ndmin=1)
    table = table[:, None] if len(names) == 1 else table
    if table.shape[1:] != (len(names),) or not len(table):
        needed = (
            "a value or a list of values" if len(names) == 1 else f"a list of lists of {len(names)} values"
        )
        raise LeaflightError(f"{key} needs {needed}, but has {rule!r}.", code="bad-list")
    try:
        return {
            name: table[:, at].astype(object if name in CHOICES else float) for at, name in enumerate(names)
        }
    except (TypeError, ValueError):
        raise LeaflightError(f"{key} needs numbers, but has {rule!r}.") from None


def _check_keys(spec: Mapping[str, Any]) -> None:
    for key, value in spec.items():
        if key not in _KEYS:
            if parameter_name(key):
                raise LeaflightError(
                    f"{key} is a parameter. In a design it goes below the line [parameters].",
                    code="parameter-misplaced",
                )
            raise unknown("design key", key, _KEYS)
        if not isinstance(value, _KEYS[key]):
            raise LeaflightError(
                f"The design's {key} cannot be {value!r}. See the manual's page on simulating.",
                code="bad-design-value",
            )
    names_at(spec.get("level", "canopy"))
    if spec.get("rows", 1) < 1 or spec.get("seed", 0) < 0:
        raise LeaflightError("A design needs rows of at least 1 and a seed of at least 0.")
    for kind, size in spec.get("noise", {}).items():
        if kind not in _NOISES:
            raise unknown("kind of noise", kind, _NOISES)
        if not isinstance(size, int | float) or not 0 <= size <= 1:
            raise LeaflightError(
                f"noise.{kind} is {size!r}, but must be a fraction from 0 to 1.", code="bad-noise"
            )


def chosen_bands(bands: Any, widths: Any, sensor: str | None) -> Bands | None:
    """Make bands from centres (a list, or ``{from, to, step}``) and widths, or from a sensor's name."""
    if sensor is not None and bands is not None:
        raise LeaflightError("Give either bands or a sensor, not both.")
    if bands is None and widths is not None:
        raise LeaflightError("Widths need the centres of their bands. Give bands too.")
    if bands is None:
        return None if sensor is None else Bands.of_sensor(sensor)
    try:
        found = Bands.of(stepped_values("bands", bands) if isinstance(bands, Mapping) else bands)
        return found if widths is None else Bands(found.centres, widths)
    except LeaflightError:
        raise
    except (TypeError, ValueError):
        raise LeaflightError(
            f"Bands and widths must be numbers in nm, but are {bands} and {widths}."
        ) from None
