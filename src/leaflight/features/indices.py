"""Which indices, from the table or from the user's formulas, a set of bands can give."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from leaflight._utils.arithmetic import parse, terms
from leaflight._utils.errors import LeaflightError, NotApplicableError, listing
from leaflight.features.index_table import SETS, index_names, table
from leaflight.features.index_terms import MULTISPECTRAL, TermLookup
from leaflight.ops.formulas import BandFormulas
from leaflight.spectra.bands import Bands, describe, label

Names = str | Sequence[str] | None
Formulas = Mapping[str, str] | Sequence[str] | str | None

# Indices that users of multispectral cameras compute from the camera's own colours, whatever their centres.
_OF_CAMERAS = ("NDRE", "MCARI", "TCARI", "MTVI1", "MTVI2", "TGI")
_COLOURS = {
    "R480": "BLUE",
    "R550": "GREEN",
    "R670": "RED",
    "R700": "EDGE",
    "R720": "EDGE",
    "R790": "NIR",
    "R800": "NIR",
}


@dataclass(frozen=True)
class AvailableIndices:
    """The formulas that some bands allow, and why the others are left out."""

    formulas: dict[str, str]
    left_out: dict[str, str]
    terms: TermLookup

    @classmethod
    def of(
        cls, bands: Bands, names: Names = None, formulas: Formulas = None, *, exact: bool = False
    ) -> "AvailableIndices":
        """Look up indices. Unless ``exact``, a camera's colours serve for those that are usual on drones."""
        broad = () if exact else _in_broad_bands(bands)
        own = {name: _in_terms(formula, broad) for name, formula in _own_formulas(formulas).items()}
        asked = [] if own and names is None else index_names(names)
        wanted = {name: _spelled_out(name, broad) for name in asked} | own
        lookup = TermLookup(bands)
        left_out = {name: why for name, text in wanted.items() if (why := _obstacle(text, lookup))}
        found = cls({name: wanted[name] for name in wanted if name not in left_out}, left_out, lookup)
        if not found.formulas:
            why = found._reasons(4) or "none was named"
            raise NotApplicableError(
                f"No index can be computed from {describe(bands.centres)}: {why}.", code="index-unavailable"
            )
        return found

    def op(self, names: Sequence[str] | None = None, floor: float | None = None) -> BandFormulas:
        """Make the operation that computes the named indices, or all that are available."""
        formulas = tuple(self.formulas[name] for name in names or self.formulas)
        sums = {term: self.terms[term] for formula in formulas for term in terms(parse(formula))}
        return BandFormulas(
            formulas, {term: (part.positions, part.weights) for term, part in sums.items()}, floor
        )

    def notes(self) -> list[str]:
        """Tell which bands stood in for other wavelengths, and which indices were left out."""
        used = {term for formula in self.formulas.values() for term in terms(parse(formula))}
        served: dict[str, list[str]] = {}
        for term in sorted(used & self.terms.stand_ins.keys()):
            served.setdefault(self.terms.stand_ins[term], []).append(term)
        notes = []
        if broad := [name for name in self.formulas if _uses_colours(name, self.formulas[name])]:
            notes.append(f"For {listing(broad)}, the sensor's own colours replace the published wavelengths.")
        if served:
            stand_ins = "; ".join(f"{nm} for {', '.join(served[nm])}" for nm in sorted(served))
            notes.append(f"The indices use the nearest bands: {stand_ins}.")
        return notes + self.left_out_notes()

    def left_out_notes(self) -> list[str]:
        """Tell which indices were left out and why, if any were."""
        count = len(self.left_out)
        return [f"Left out {count} of the indices: {self._reasons(count)}."] if count else []

    def _reasons(self, most: int) -> str:
        return listing((f"{name} ({why})" for name, why in self.left_out.items()), most)


def is_formula(text: str) -> bool:
    """Tell ``NIR/RED`` and ``R717`` from names, of which only those of sets have a sign in them."""
    words = [word for word in re.findall(r"[^\s,;]+", text.casefold()) if word not in SETS]
    is_a_band = re.fullmatch(r"(?i)\s*(nir|red|edge|green|blue|[rd]\d{3,4}|b\d+a?)\s*", text)
    return bool(is_a_band or re.search(r"[-+*/^=()]", " ".join(words)))


def _obstacle(formula: str, lookup: TermLookup) -> str:
    """Say why the bands cannot give this formula, or nothing if they can."""
    sums = [lookup[term] for term in terms(parse(formula))]
    if not sums:
        raise LeaflightError(
            f"The formula '{formula}' names no band. Write R550 for reflectance at 550 nm.",
            code="bad-formula",
        )
    if absent := sorted({part.nm for part in sums if not part.positions}):
        return f"needs {', '.join(map(label, absent))} nm"
    first: dict[object, float] = {}
    for part in sums:
        other = first.setdefault((part.positions, part.weights), part.nm)
        if other != part.nm:
            return f"{label(other)} and {label(part.nm)} nm fall in one band"
    return ""


def _in_broad_bands(bands: Bands) -> tuple[str, ...]:
    """List the indices that a multispectral sensor can give from its colours, and only from those."""
    if len(bands) > MULTISPECTRAL:
        return ()
    lookup = TermLookup(bands)
    return tuple(
        name
        for name in _OF_CAMERAS
        if _obstacle(_spelled_out(name), lookup) and not _obstacle(_spelled_out(name, (name,)), lookup)
    )


def _uses_colours(name: str, formula: str) -> bool:
    return name in table() and formula != _spelled_out(name)


@cache
def _spelled_out(name: str, broad: tuple[str, ...] = ()) -> str:
    """Write an index in terms of bands, or of colours if it is one of ``broad``."""
    formula = table()[name].formula
    if name in broad:
        formula = re.sub(r"R\d+", lambda term: _COLOURS[term[0]], formula)
    return _in_terms(formula, broad)


def _in_terms(formula: str, broad: tuple[str, ...]) -> str:
    """Replace indices by their formulas, and R531.5 by a name that can be parsed."""
    known = {name.casefold(): name for name in table()}

    def replace(match: re.Match[str]) -> str:
        name = known.get(match[0].casefold())
        return f"({_spelled_out(name, broad)})" if name else re.sub(r"(?<=\d)\.(?=\d)", "_", match[0])

    return re.sub(r"\b[A-Za-z]\w*(?:\.\d+)?", replace, formula)


def _own_formulas(formulas: Formulas) -> dict[str, str]:
    """Give the user's formulas by name. A formula without ``name=`` is its own name."""
    if isinstance(formulas, Mapping):
        given = list(formulas.items())
    else:
        texts = [formulas] if isinstance(formulas, str) else formulas or ()
        parts = [text.partition("=") for text in texts]
        given = [(name.strip(), formula or name) for name, _, formula in parts]
    taken = {"", "id", *(name.casefold() for name in table())}
    for name, _ in given:
        if name.casefold() in taken:
            raise LeaflightError(
                f"The name '{name}' is empty or taken. Give each formula its own: mine=R750/R705.",
                code="name-taken",
            )
        taken.add(name.casefold())
    return dict(given)
