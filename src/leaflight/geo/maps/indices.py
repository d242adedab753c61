"""Vegetation indices, made ready for the stored numbers of one image."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from leaflight._utils.arithmetic import parse, terms
from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.options import split_names
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.features.index_table import index_names
from leaflight.features.index_terms import COLOURS, TermLookup
from leaflight.features.indices import AvailableIndices, Formulas, Names, is_formula
from leaflight.geo.images.image import Raster, open_raster
from leaflight.geo.maps.predictor import Predictor, with_cover
from leaflight.ops.formulas import BandFormulas
from leaflight.spectra.bands import describe
from leaflight.spectra.data import Spectra
from leaflight.spectra.options import ReadOptions
from leaflight.spectra.sensors import CAMERAS
from leaflight.spectra.trait_label import TraitLabel

if TYPE_CHECKING:
    from leaflight.model.prediction.table import Predictions

_LEAST_BANDS = 3  # it takes so many to tell a fill value from a grey surface


@dataclass(frozen=True)
class IndexPredictor(Predictor):
    """One index. It has no interval, and no pixel is out of its domain."""

    formula: BandFormulas

    has_interval: ClassVar[bool] = False

    @property
    def width(self) -> int:
        return len(self.raster.bands)

    def __call__(self, stored: Array) -> tuple[Array, ...]:
        return self.formula(self.raster.reflectance(stored, np.float32))[:, 0], np.ones(
            len(stored), dtype=bool
        )

    def of_plots(self, means: Array, plots: Spectra, notes: list[str]) -> "Predictions":
        from leaflight.model.prediction.table import Predictions, beside_samples

        values = pd.DataFrame(self.formula(means), plots.samples.index, [self.name])
        return Predictions(beside_samples(values, plots, self.name), None, 0)


def open_for_indices(paths: Any, index: Names, formula: Formulas, options: ReadOptions) -> Raster:
    """Open an image. Layers called Red, NIR and so on need no sensor if the indices use only colours."""
    reading = options.wavelengths, options.scale, options.offset, options.notes
    try:
        return open_raster(paths, options.sensor, *reading)
    except LeaflightError as question:
        asks_for_sensor = question.code == "bands-unknown" and question.option == "sensor"
        if not (asks_for_sensor and set(question.choices) <= set(CAMERAS)):
            raise
        image = open_raster(paths, question.choices[0], *reading)
        formulas = _available(image, index, formula).formulas.values()
        if any(term.upper() not in COLOURS for text in formulas for term in terms(parse(text))):
            raise
    notice(
        "No sensor was named. The layers' names give their colours, at a usual camera's centres.",
        options.notes,
        code="sensor-inferred",
    )
    return image


def for_indices(raster: Raster, index: Names, formula: Formulas, notes: list[str]) -> list[Predictor]:
    """Prepare indices and sets of the table, and formulas, in the order given. ``index`` may hold either."""
    available = _available(raster, index, formula)
    predictors = [_for_index(raster, available, name) for name in available.formulas]
    for note in available.notes():
        notice(note, notes, code="index-bands", weight="record")
    return predictors


def _available(raster: Raster, index: Names, formula: Formulas) -> AvailableIndices:
    asked = [(part, is_formula(part)) for text in _texts(index) for part in _split_list(text)]
    formulas: dict[str, str] = {}
    left_out: dict[str, str] = {}
    for text, is_own in [*asked, *((text, True) for text in _texts(formula))]:
        found = AvailableIndices.of(raster.bands, None, text) if is_own else _of_table(text, raster)
        if twice := [
            name for name in found.formulas if formulas.get(name) not in (None, found.formulas[name])
        ]:
            raise LeaflightError(
                f"Two formulas are called {twice[0]}. Give each its own name.",
                code="name-taken",
                option="index",
            )
        formulas |= found.formulas
        left_out |= found.left_out
    return AvailableIndices(formulas, left_out, TermLookup(raster.bands))


def _texts(given: Formulas) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{name}={text}" for name, text in given.items()]
    return [given] if isinstance(given, str) else list(given or ())


def _split_list(text: str) -> list[str]:
    parts = split_names(text, ",;")
    if not parts:
        raise LeaflightError(
            f"Name an index, as in {option('index', 'NDVI')}.", code="no-index", option="index"
        )
    return parts


def _of_table(text: str, raster: Raster) -> AvailableIndices:
    """Look up indices and sets. One that is asked for by name must be possible; those of a set need not."""
    possible, wanted = AvailableIndices.of(raster.bands), index_names(text)
    formulas = possible.formulas
    left_out = {name: possible.left_out[name] for name in wanted if name not in formulas}
    named = re.findall(r"[^\s,;]+", text.casefold())
    if len(left_out) == len(wanted) or any(name.casefold() in named for name in left_out):
        reasons = listing(f"{name} ({why})" for name, why in left_out.items())
        raise LeaflightError(
            f"Bands at {describe(raster.bands.centres)} cannot give {reasons}. "
            f"They give {listing(formulas, 30)}.",
            code="index-unavailable",
            option="index",
            choices=formulas,
        )
    return AvailableIndices(
        {name: formulas[name] for name in wanted if name in formulas}, left_out, possible.terms
    )


def _for_index(raster: Raster, available: AvailableIndices, name: str) -> Predictor:
    formula, source = available.op([name]), raster.bands
    used = [position for positions, _ in formula.taps.values() for position in positions]
    needed = with_cover(np.isin(np.arange(len(source)), used), source)
    others = np.flatnonzero(~needed)
    nearest = others[np.abs(others - used[0]).argsort(kind="stable")]
    needed[nearest[: max(_LEAST_BANDS - needed.sum(), 0)]] = True
    among_needed = (np.cumsum(needed) - 1).tolist()
    taps = {
        term: (tuple(among_needed[position] for position in positions), weights)
        for term, (positions, weights) in formula.taps.items()
    }
    return IndexPredictor(
        raster=raster.take(needed),
        source=source,
        needed=needed,
        name=name,
        label=TraitLabel(name),
        trait=None,
        method=available.formulas[name].strip(),
        untested="",
        verdict="",
        formula=replace(formula, taps=taps),
    )
