"""A checked request for simulations, from a table of parameters or a design."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.paths import one_path
from leaflight._utils.records import Array
from leaflight.physics.design import Design, design_names
from leaflight.physics.inputs import Values, by_parameter, complete, defaults, refuse_rows
from leaflight.physics.parameters import CHOICES, PARAMETERS, is_mean_angle, names_at
from leaflight.physics.simulator import GRID, Simulator, optics, sky_share
from leaflight.spectra.bands import Bands
from leaflight.spectra.data import Spectra
from leaflight.spectra.level import level_name
from leaflight.spectra.traits import TRAITS

_DERIVED = ("ala", "ccc", "fcover", "fapar")
_UNITS = {name: trait.unit for name, trait in TRAITS.items()}
_PAR = slice(0, 301)  # 400–700 nm
_BAND_COLUMN = re.compile(r"(\w*_)?\d{3,4}(\.\d+)?")


@dataclass(frozen=True)
class SimulationJob:
    """A checked request. Any run of its rows can be simulated on its own, here or on another machine."""

    source: Design | Values
    rows: int
    simulator: Simulator
    light: Simulator | None = None  # for fAPAR
    ids: pd.Index | None = None
    carried: pd.DataFrame | None = None
    check: bool = True

    def values(self, start: int, stop: int) -> Values:
        """Return the complete parameters of these rows."""
        if isinstance(self.source, Design):
            return self.source.values(start, stop, self.check)
        return {name: column[start:stop] for name, column in self.source.items()}

    def run(self, start: int = 0, stop: int | None = None) -> Spectra:
        """Simulate all rows, or a run of them."""
        stop = self.rows if stop is None else stop
        values = self.values(start, stop)
        cover = np.empty(stop - start) if self.simulator.level == "canopy" else None
        spectra = self.simulator(values, cover)
        if isinstance(self.source, Design):
            self.source.add_noise(spectra, start)
        results = {} if cover is None else {"fcover": cover}
        if self.light:
            results["fapar"] = _fapar(self.light, values)
        return _SamplesOnDemand(
            spectra, self.simulator.bands, partial(self._samples, values, results, start, stop)
        )

    def _samples(self, values: Values, results: Values, start: int, stop: int) -> pd.DataFrame:
        ids = (pd.RangeIndex(start, stop) if self.ids is None else self.ids[start:stop]).astype(str)
        columns: dict[str, Any] = {} if self.carried is None else dict(self.carried[start:stop].set_axis(ids))
        for name, mask in (("model", "pro"), ("lidf", "verhoef")):
            if mask in values:
                columns[name] = pd.Series(CHOICES[name]).array.take(values[mask].astype(np.intp))
        columns |= {name: values[name] for name in PARAMETERS if name in values}
        if self.simulator.level == "canopy":
            verhoefs = 45 - 360 / np.pi**2 * values["lidf_a"]  # his own approximation of the mean angle
            columns["ala"] = np.where(values["verhoef"], verhoefs, values["lidf_a"])
            columns["ccc"] = values["cab"] * values["lai"] / 100
        return pd.DataFrame(columns | results, ids.rename("id"))


class SimulatedSpectra(Spectra):
    """What simulated spectra have in common. A subclass gives ``values`` and ``samples``."""

    def __init__(self, bands: Bands) -> None:
        self.bands, self.units = bands, _UNITS
        self.notes, self._scans = ["These spectra are simulated."], None


class _SamplesOnDemand(SimulatedSpectra):
    """Builds ``samples`` on first use: for one spectrum, that takes longer than the physics."""

    def __init__(self, values: Array, bands: Bands, build: Callable[[], pd.DataFrame]) -> None:
        super().__init__(bands)
        self.values, self._build = values, build

    @cached_property
    def samples(self) -> pd.DataFrame:  # type: ignore[override]
        return self._build()


def prepare(
    params: Any,
    level: str | None,
    bands: Bands | None = None,
    output: str | None = None,
    soil: Any = None,
    fapar: bool = False,
    check: bool = True,
) -> SimulationJob:
    """Read and check the arguments of ``simulate``."""
    level = level and level_name(level)
    params = load_parameters(params, level)
    source: Design | Values
    if isinstance(params, Design):
        level, bands, output = params.level, bands or params.bands, output or params.output
        soil = params.spec.get("soil") if soil is None else soil
        source, rows, ids, carried, given = params, len(params), None, None, params.names
    else:
        level = level or "canopy"
        source, ids, carried = _from_table(params, level, check)
        rows, given = len(source["N"]), list(source)
    if level == "leaf" and (fapar or soil is not None):
        raise LeaflightError("A soil and fAPAR belong to a canopy, but the level is leaf.")
    output, soil = output or ("mix" if "skyl" in given else None), _soil(soil)
    plain = bands is None and soil is None
    simulator = _whole_range(level, output) if plain else Simulator(level, bands, output, soil)
    light = Simulator(level, Bands(GRID[_PAR]), "absorptance", soil) if fapar else None
    return SimulationJob(source, rows, simulator, light, ids, carried, check)


@cache
def _whole_range(level: str, output: str | None) -> Simulator:
    return Simulator(level, output=output)


def load_parameters(params: Any, level: str | None) -> Any:
    """Read a ``Design``, or columns by name."""
    if isinstance(params, str | Path) and Path(params).suffix.lower() not in ("", ".toml"):
        from leaflight.io.tables.table import read_table

        return read_table(one_path(params))
    if isinstance(params, str | Path | Design) or (isinstance(params, Mapping) and "parameters" in params):
        design, level = Design.of(params), level and level_name(level)
        if level and design.spec.get("level", level) != level:
            raise LeaflightError(
                f"The design is for a {design.level}, but the level asked for is {level}.", code="wrong-level"
            )
        return design.replace(level=level) if level and level != design.level else design
    if isinstance(params, list) and all(isinstance(row, Mapping) for row in params):
        return pd.DataFrame(params)
    if isinstance(params, pd.Series):
        return params.to_dict()
    if params is None or isinstance(params, pd.DataFrame | Mapping):
        return {} if params is None else params
    raise LeaflightError(
        f"Parameters cannot be a {type(params).__name__}. Give a DataFrame, a dict, a file, or one of the "
        f"designs {listing(design_names())}."
    )


def _from_table(table: Any, level: str, check: bool) -> tuple[Values, pd.Index | None, pd.DataFrame | None]:
    """Return the complete parameters, the ids, and the other columns, which are carried along."""
    framed = isinstance(table, pd.DataFrame)
    if framed and table.columns.has_duplicates:
        raise LeaflightError(f"The column {listing(table.columns[table.columns.duplicated()])} is repeated.")
    # Taking a DataFrame apart column by column is slow.
    block = table.to_numpy() if framed and len(table) < 1000 else None
    columns = dict(zip(table, block.T, strict=True)) if block is not None and block.dtype == float else table
    given, others = by_parameter(columns, level)
    if others and not given:
        raise LeaflightError(
            f"None of {listing(others)} is a {level} parameter: {listing(names_at(level), 30)}.",
            code="no-parameters",
        )
    values = complete(given or defaults(len(table) if framed else 1), level, check)
    if not len(values["N"]):
        raise LeaflightError("The table of parameters has no rows.", code="no-rows")
    for name in others:
        if level == "canopy" and is_mean_angle(name):
            same = values["verhoef"] | np.isclose(
                pd.to_numeric(table[name], errors="coerce"), values["lidf_a"]
            )
            refuse_rows(
                ~same,
                "ala and lidf_a give different leaf angles",
                "Keep one of the two columns.",
                cause="angles-differ",
            )
    ids = table.index if framed else None
    others = [name for name in others if name not in _DERIVED and not _BAND_COLUMN.fullmatch(str(name))]
    if not others:
        return values, ids, None
    carried = pd.DataFrame(
        {name: table[name] for name in others}, index=ids if framed else range(len(values["N"]))
    )
    if named := [name for name in ("id", *carried) if name in carried and str(name).casefold() == "id"]:
        ids = pd.Index(carried.pop(named[0]))
    if unused := list(carried.select_dtypes("number")):
        notice(
            f"Copied to the result, but not a {level} parameter: {listing(unused)}.", code="columns-carried"
        )
    return values, ids, carried


def _soil(soil: Any) -> Spectra | None:
    if soil is None or isinstance(soil, Spectra):
        return soil
    if np.shape(soil)[-1:] != GRID.shape:
        raise LeaflightError(
            f"The soil has shape {np.shape(soil)}, but needs a value at each of the {len(GRID)} nm from 400 "
            "to 2500. For other wavelengths, give ll.Spectra(values, nm).",
            code="soil-shape",
        )
    return Spectra(soil, GRID)


def _fapar(light: Simulator, values: Values) -> Array:
    """Compute the leaves' absorptance, weighted by the irradiance of sun and sky."""
    absorbed, sky = light(values), sky_share(values)
    sources = np.array([optics()["sun"][_PAR], optics()["sky"][_PAR]], dtype=np.float32).T
    shares = np.array([1 - sky, sky]).T
    return (absorbed @ sources * shares).sum(axis=1) / (shares @ sources.sum(axis=0))
