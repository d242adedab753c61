"""The simulator for one level, set of bands, output and soil: arrays in, an array out."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from leaflight._utils.errors import LeaflightError, unknown
from leaflight._utils.parallel import for_row_blocks
from leaflight._utils.records import Array
from leaflight.physics.inputs import Values, refuse_rows
from leaflight.physics.parameters import OUTPUTS
from leaflight.physics.prosail import radiative_transfer
from leaflight.physics.prosail.canopy_structure import CANOPY, STRUCTURE, structures
from leaflight.spectra.bands import Bands, describe
from leaflight.spectra.data import Spectra
from leaflight.spectra.resampling import resampler

GRID = np.arange(400.0, 2501.0)

# Each output: what the kernel computes, and the sky's share of the light (None: the parameter skyl).
_RECIPES: dict[tuple[str, str], tuple[int, float | None]] = {
    ("leaf", "reflectance"): (radiative_transfer.REFLECTED, 0),
    ("leaf", "transmittance"): (radiative_transfer.TRANSMITTED, 0),
    ("leaf", "absorptance"): (radiative_transfer.LEAF_ABSORBED, 0),
    ("canopy", "brf"): (radiative_transfer.TO_VIEW, 0),
    ("canopy", "hdrf"): (radiative_transfer.TO_VIEW, 1),
    ("canopy", "mix"): (radiative_transfer.TO_VIEW, None),
    ("canopy", "dhr"): (radiative_transfer.TO_SKY, 0),
    ("canopy", "bhr"): (radiative_transfer.TO_SKY, 1),
    ("canopy", "albedo"): (radiative_transfer.TO_SKY, None),
    ("canopy", "absorptance"): (radiative_transfer.ABSORBED, None),
}
_ROWS_AT_ONCE = 256  # a thread's share at a time: its spectra stay in the second-level cache until averaged


@cache
def optics() -> dict[str, Array]:
    """Load the constants on ``GRID``, by their names in ``radiative_transfer.TILE``."""
    with files("leaflight.physics").joinpath("tables/optics.csv").open() as table:
        _, n, *absorption, dry, wet, sun, sky = np.loadtxt(table, delimiter=",", skiprows=1, unpack=True)
    t12 = _surface(n, 90)
    surface = {"t12": t12, "t21": t12 / n**2, "cone": _surface(n, 40) / t12}
    # The sky is black at 1900–1920 nm; the floor keeps its share defined when it is the only light.
    outdoors = {"dry": dry, "wet": wet, "sun": sun, "sky": np.maximum(sky, 1e-12)}
    return dict(zip(radiative_transfer.ABSORBERS, absorption, strict=True)) | surface | outdoors


def _surface(n: Array, cone: float) -> Array:
    """Compute Fresnel's transmittance from air into index ``n``, averaged over a cone of this half-angle."""
    nodes, weights = np.polynomial.legendre.leggauss(32)
    angle = np.radians(cone) * (nodes[:, None] + 1) / 2
    c, g = np.cos(angle), np.sqrt(n**2 - np.sin(angle) ** 2)
    weights = weights * np.sin(2 * angle[:, 0])
    return weights @ (2 * c * g * (1 / (c + g) ** 2 + n**2 / (n**2 * c + g) ** 2)) / weights.sum()


def in_reach(bands: Bands) -> Array:
    """Tell which bands the simulator covers."""
    return (bands.centres >= GRID[0]) & (bands.centres <= GRID[-1])


def sky_share(values: Values) -> Array:
    """Return ``skyl``, or derive it from the sun's height (François et al. 2002, as the authors do)."""
    if "skyl" in values:
        return values["skyl"]
    height = np.cos(np.radians(values["sza"]))
    return 0.847 - 1.61 * height + 1.04 * height**2


def canopy_structure(values: Values, rows: slice = slice(None)) -> Array:
    """Compute a ``STRUCTURE`` record for each of these rows."""
    canopies = _records(values, CANOPY, rows)
    result = np.empty(len(canopies), STRUCTURE)
    structures(canopies, result)
    return result


def _records(values: Values, kind: Any, rows: slice) -> Array:
    records = np.zeros(len(values["N"][rows]), kind)
    for name in values.keys() & kind.names:
        records[name] = values[name][rows]
    return records


class Simulator:
    """Computes only the wavelengths that ``bands`` respond to, and averages the output over each band.

    ``soil`` is one spectrum, or a dry and a wet one.
    """

    def __init__(
        self, level: str, bands: Bands | None = None, output: str | None = None, soil: Spectra | None = None
    ) -> None:
        self.level, self.bands = level, Bands(GRID) if bands is None else bands
        output = output or next(iter(OUTPUTS[level]))
        if (level, output) not in _RECIPES:
            raise unknown(f"{level} output", output, OUTPUTS[level])
        self._quantity, self._sky = _RECIPES[level, output]
        self._needed, self._averages = _sampling(self.bands)
        constants = {name: column[self._needed] for name, column in optics().items()}
        if soil is not None:
            constants["dry"], constants["wet"] = _own_soil(soil, self.bands, GRID[self._needed])
        self._brightest = constants["dry"].max(), constants["wet"].max()
        self._tiles = _aligned(radiative_transfer.TILE, -(-len(self._needed) // radiative_transfer.WIDTH))
        for name, column in constants.items():
            self._tiles[name] = np.resize(column, (len(self._tiles), radiative_transfer.WIDTH))
        pigments = sum(self._tiles[name] for name in ("cab", "car", "ant", "cbrown"))
        self._tiles["pigmented"] = np.any(pigments, axis=1)

    def __call__(self, values: Values, cover: Array | None = None) -> Array:
        """Simulate float32 spectra from complete inputs. ``cover`` receives the cover fraction."""
        out = np.empty((len(values["N"]), len(self.bands)), np.float32)
        if self.level == "canopy":
            self._check_soil(values)
            sky = sky_share(values) if self._sky is None else np.broadcast_to(self._sky, len(out))
            values = {**values, "skyl": sky}

        def run(rows: slice) -> None:
            canopies = canopy_structure(values, rows) if self.level == "canopy" else np.empty(0, STRUCTURE)
            if cover is not None:
                cover[rows] = canopies["cover"]
            self._fill(_records(values, radiative_transfer.SCENE, rows), canopies, out[rows])

        for_row_blocks(run, len(out), 4 * _ROWS_AT_ONCE)
        return out

    def _fill(self, scenes: Array, canopies: Array, out: Array) -> None:
        scratch = _aligned(radiative_transfer.WORK)
        if self._averages is None:
            radiative_transfer.spectra(scenes, canopies, self._tiles, self._quantity, scratch, out)
            return
        fine = np.empty((_ROWS_AT_ONCE, len(self._needed)), np.float32)
        for start in range(0, len(out), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            radiative_transfer.spectra(
                scenes[rows], canopies[rows], self._tiles, self._quantity, scratch, fine
            )
            radiative_transfer.average(fine, *self._averages, out[rows])

    def _check_soil(self, values: Values) -> None:
        dry, wet = self._brightest
        peak = values["rsoil"] * (wet + values["psoil"] * (dry - wet))
        advice = (
            "rsoil is a factor on the soil's spectrum; with the built-in soil, up to 1.93 is always safe."
        )
        refuse_rows(
            peak > 1 + 1e-6,
            "rsoil makes the soil reflect more than all the light",
            advice,
            cause="soil-too-bright",
        )


def _aligned(kind: Any, count: int = 1) -> Array:
    """Allocate records that start on a cache line, so that no vector straddles two."""
    raw = np.empty(count * kind.itemsize + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][: count * kind.itemsize].view(kind)


def _sampling(bands: Bands) -> tuple[Array, tuple[Array, Array, Array] | None]:
    """Find the positions on ``GRID`` to compute, and any weights that average them into the bands."""
    if not len(bands) or not in_reach(bands).all():
        asked = describe(bands.centres, ~in_reach(bands))
        raise LeaflightError(
            f"The simulator covers 400–2500 nm, but was asked for {asked}.", code="outside-simulator"
        )
    if bands.widths is None and (bands.centres % 1 == 0).all():
        return (bands.centres - GRID[0]).astype(int), None
    response = bands.response(GRID).T
    first, last = (response > 0).argmax(axis=1), len(GRID) - (response > 0)[:, ::-1].argmax(axis=1)
    runs = [row[start:stop] / row.sum() for row, start, stop in zip(response, first, last, strict=True)]
    needed = np.unique(np.concatenate([np.arange(*run) for run in zip(first, last, strict=True)]))
    weights = np.concatenate(runs).astype(np.float32)
    return needed, (np.searchsorted(needed, first), np.r_[0, np.cumsum(last - first)], weights)


def _own_soil(soil: Spectra, bands: Bands, wavelengths: Array) -> tuple[Array, Array]:
    if len(soil) > 2:
        raise LeaflightError(f"Got {len(soil)} soil spectra. Give one, or two: the dry and then the wet.")
    soil = soil.take_bands(np.isfinite(soil.values).all(axis=0))
    lacking = resampler(soil.bands, Bands(bands.centres)).missing if len(soil.bands) else None
    if lacking is None or lacking.any():
        asked = describe(bands.centres, lacking)
        raise LeaflightError(
            f"The soil spectrum lacks {asked}. Ask only for bands that it covers.", code="soil-bands-missing"
        )
    spectra = np.array([np.interp(wavelengths, soil.wavelengths, row) for row in soil.values])
    if spectra.min() < 0 or spectra.max() > 1:
        raise LeaflightError(
            f"Soil reflectance runs from {spectra.min():.3g} to {spectra.max():.3g}, not within 0 to 1.",
            code="soil-out-of-range",
        )
    return spectra[0], spectra[-1]
