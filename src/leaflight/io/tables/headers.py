"""What a column's name says: a wavelength, a sample's name, or the quantity measured."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import groupby

import numpy as np

from leaflight._utils.limits import check_limit
from leaflight._utils.records import Array
from leaflight.spectra.columns import name_key

WAVELENGTH = re.compile(
    r"(wave ?l[ea]ngths?|w\.length|wave ?numbers?|wellenl\w+|longueur|wave|wvl|wl|lambda|nm|λ|波长)(?![a-z])",
    re.IGNORECASE,
)
WIDTH_COLUMN = "band_fwhm_nm"  # where a table that we write keeps the widths of its bands
WAVENUMBER = re.compile(r"wave ?number|cm\^?[-−⁻][1¹]|1/cm", re.IGNORECASE)

_ANCE = r"[aâ]n(ce|za?|cia|tie)"  # as in reflectance, Reflektanz, riflettanza and refletância
# A text names the first quantity whose words it holds, so "Abs Reflectance" is reflectance.
_QUANTITIES = [
    (quantity, re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.IGNORECASE))
    for quantity, words in (
        ("absorbance", r"log(10)?\W*1\W*r|-log"),
        ("counts", r"counts?|dn"),
        ("Kubelka–Munk values", r"kubelka"),
        ("reflectance", rf"[a-z]*r[eéi]fle[ckt]?t{_ANCE}|refl(ect(ion|ivity|ed|ie)?|exion)?|反射率?"),
        ("reflectance", r"rfr|rpc|%r|r ?\(?%"),
        ("transmittance", rf"[a-z]*tran?smitt?({_ANCE}|ed)|transmissi(on|e|vity)|透[射过]率?"),
        ("transmittance", r"trans?|tfr|tpc|%t|t ?\(?%"),
        ("absorbance", rf"[a-z]*a[bs]sorb{_ANCE}|abs|吸光度"),
        ("absorptance", r"absorptance|absorption"),
        ("irradiance", r"irrad(iance)?"),
        ("radiance", r"rad(iance)?"),
        ("counts", r"raw|intensity|scope"),
    )
]
_SPELLED_OUT = re.compile(
    r"tran?smi(tt?[aâ]n|ssi)|a[bs]sor[bp]t?[aâ]n|radiance|log(10)?\W*1\W*r|透[射过]|吸光度", re.IGNORECASE
)

_BAND = re.compile(
    r"(\D*?)[\s_.(\[]*((?:\d\d?[ ,.'’](?=\d{3}[.,]\d)|\d\d?[ '’](?=\d{3}))?\d+(?:[.,_]\d+)?(?:e[+-]?\d+)?)"
    r"[\s_(\[]*(nm|[µμu]m|cm\^?-1)?[)\]]?",
    re.IGNORECASE,
)
# What stands before the wavelength in "Band 14 (1050 nm)" and "Red edge (717 nm)".
_BAND_LABEL = re.compile(r"(?i)^(b(and)?[ _]?\d+|blue|green|red(.?edge)?|nir)[\W_]+(?=\d{3}[\d.,]* ?nm)")
_PREFIXES = re.compile(r"|[xrwbλ]|nm|wl|wvl|wave(length)?|band|ref(l(ectance)?)?|rho|brf|spec|lambda")
MANY_BANDS = 20  # so many columns with one prefix are bands, whatever the prefix
_YEARS = range(1980, 2041)


def quantity_named(text: str) -> str:
    """Return the quantity that a text names, even by an abbreviation such as ``trans``, or nothing."""
    return next((quantity for quantity, words in _QUANTITIES if words.search(text)), "")


def quantity_spelled_out(text: str) -> str:
    """Return the quantity that a text names in full. ``trans`` or ``raw`` alone may be a treatment."""
    quantity = quantity_named(text)
    return quantity if quantity == "reflectance" or _SPELLED_OUT.search(text) else ""


def nm_of_wavenumbers(per_cm: Array) -> Array:
    """Convert wavenumbers in cm⁻¹ to wavelengths in nm."""
    return np.round(1e7 / per_cm, 4)


def in_nm(numbers: Array) -> Array | None:
    """Convert numbers to nm, if all of them can be wavelengths in nm or in µm.

    Wavenumbers pass unchanged. The first pixels of a long detector array may lie below 150 nm.
    """
    if not len(numbers):
        return None
    low, high = numbers.min(), numbers.max()
    if 0.15 <= low < 2.5 and high <= 20 and (numbers % 1).any():
        return np.round(numbers * 1000, 4)
    shortest = 100 if len(numbers) >= MANY_BANDS and high >= 700 else 150
    longest = 50_000 if len(numbers) >= MANY_BANDS and low >= 3000 else 20_000
    return np.round(numbers, 4) if shortest <= low and high <= longest else None


def numbered_columns(names: tuple[str, ...]) -> dict[str, dict[int, str]]:
    """Group the names that end in a number by their prefix, giving each one's place and its figures."""
    families: dict[str, dict[int, str]] = defaultdict(dict)
    for place, name in enumerate(names):
        if name.isdecimal():
            families[""][place] = name
        elif found := _BAND.fullmatch(_BAND_LABEL.sub("", name)):
            families[name_key(found[1])][place] = found[2]
    return families


@lru_cache(maxsize=2)
def band_columns(names: tuple[str, ...]) -> tuple[list[int], Array]:
    """Find the columns that are headed by a wavelength, and return their places and their nm.

    Of several runs, such as ``R400`` and ``T400``, that of reflectance is taken.
    """
    choices = []
    for prefix, figures in numbered_columns(names).items():
        known = bool(_PREFIXES.fullmatch(prefix))
        if not known and len(figures) < MANY_BANDS:
            continue
        if not WAVELENGTH.match(names[0]):  # or else these are the numbers of scans
            check_limit("bands", len(figures))
        numbers = _band_numbers(figures)
        places = _in_runs_of_bands(numbers)
        nm = in_nm(np.array([numbers[place] for place in places]))
        if nm is not None and len(places) >= 2:
            quantity = quantity_of_band(names[places[0]])
            merit = quantity in ("", "reflectance"), len(places) >= MANY_BANDS, known, len(places)
            choices.append((merit, places, nm))
    return max(choices, key=lambda choice: choice[0])[1:] if choices else ([], np.zeros(0))


def quantity_of_band(name: str) -> str:
    """Return the quantity that the header of a band names, such as ``T550`` or ``abs_550``, or nothing."""
    prefix = name_key(re.split(r"\d", name)[0])
    return {"t": "transmittance", "tr": "transmittance", "a": "absorbance"}.get(prefix) or quantity_named(
        name
    )


def _band_numbers(figures: dict[int, str]) -> dict[int, float]:
    """Parse the figures of headers. Beside 990, a spreadsheet writes ``1,000``, ``1.000`` or ``1 000``."""
    numbers, grouped = {}, []
    for place, text in figures.items():
        if not text.isdecimal():
            text = re.sub(r"[ '’]|[.,](?=\d{3}[.,])", "", text).replace(",", ".").replace("_", ".")
            if re.fullmatch(r"[1-9]\d?\.\d{3}", text):
                grouped.append(place)
        numbers[place] = float(text)
    if any(150 <= number < 1000 for number in numbers.values()):
        numbers |= {place: round(1000 * numbers[place], 4) for place in grouped}
    return numbers


def _in_runs_of_bands(numbers: dict[int, float]) -> list[int]:
    """Leave out years, and lone numbers that stand apart from the run of bands."""
    places: list[int] = []
    for yearlike, group in groupby(numbers, lambda k: numbers[k] % 1 == 0 and int(numbers[k]) in _YEARS):
        for run in _runs(list(group)):
            ends = ((run[0], run[0] - 1), (run[-1], run[-1] + 1))
            if not yearlike or any(abs(numbers[end] - numbers.get(beside, 0)) <= 110 for end, beside in ends):
                places += run
    runs = _runs(places)
    shortest = 3 if any(len(run) >= MANY_BANDS for run in runs) else 1
    return [place for run in runs if len(run) >= shortest for place in run]


def _runs(places: list[int]) -> list[list[int]]:
    """Split rising places into runs of neighbours."""
    return [run.tolist() for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(run)]
