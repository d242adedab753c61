"""The feature steps that a method's name can hold."""

from typing import Any

from leaflight.core.catalog import Entry


def _step(home: str, summary: str, **settings: Any) -> Entry:
    return Entry(f"features.{home}", summary, settings or None)


def _ranked(summary: str, **settings: Any) -> Entry:
    if "extra_count" in settings:
        settings["extra"] = "paulownia-water"
    return _step("index_steps:RankedIndices", summary, names="paulownia-chlorophyll", **settings)


_CURVES = {
    "sqrt": "square root",
    "log": "base-10 logarithm",
    "inv": "reciprocal, 1/R",
    "log-inv": "log(1/R), the apparent absorbance",
    "log-sqrt": "logarithm of the square root",
    "inv-log": "reciprocal of the logarithm",
    "sqrt-inv": "square root of the reciprocal",
}
_PLACES = {"vi1st": "best", "vi2nd": "second best", "vi3rd": "third best"}

STEPS: dict[str, Entry] = {
    "raw": _step("transforms:Raw", "the spectrum as it is"),
    "savgol": _step("transforms:SavitzkyGolay", "Savitzky–Golay smoothing"),
    "d1": _step("transforms:Derivative", "first derivative per nm", n=1),
    "d2": _step("transforms:Derivative", "second derivative per nm", n=2),
    **{name: _step("transforms:Curve", summary, function=name) for name, summary in _CURVES.items()},
    "snv": _step("transforms:SNV", "standard normal variate"),
    "msc": _step("transforms:MSC", "multiplicative scatter correction"),
    "centre": _step("transforms:Centre", "each band less its training mean"),
    "scale": _step("transforms:Standardise", "each column to mean 0 and standard deviation 1"),
    "detrend": _step("transforms:Detrend", "each spectrum less its quadratic trend"),
    "minmax": _step("transforms:MinMax", "each spectrum scaled from 0 to 1"),
    "continuum": _step("transforms:ContinuumRemoval", "continuum removal"),
    "pca": _step("transforms:PCA", "principal components with an eigenvalue above 1"),
    "best-transform": _step("screen:BestTransform", "the best of 21 transforms, by the error of PLS"),
    "indices": _step("index_steps:Indices", "vegetation indices in place of the bands"),
    "with-indices": _step("index_steps:Indices", "vegetation indices beside the bands", keep_bands=True),
    "pairs": _step("pairs:BandPairs", "the ten best two-band features of an exhaustive search"),
    "cars": _step("searches:CARS", "competitive adaptive reweighted sampling"),
    "scars": _step("searches:SCARS", "CARS by the stability of coefficients"),
    "spa": _step("searches:SPA", "successive projections"),
    "uve": _step("searches:UVE", "uninformative variable elimination"),
    "vip": _step("selectors:VIP", "bands with a PLS variable importance above 1"),
    "corr": _step("selectors:TopCorrelation", "the ten most correlated bands"),
    "corr-water": _step(
        "selectors:TopCorrelation",
        "the six most correlated bands, and two from each water range",
        count=6,
        ranges=((1390, 1490), (1870, 1970)),
    ),
    "forest-screen": _step("selectors:ForestScreen", "a correlation screen, then a forest's best five"),
    "vi10": _ranked("the ten chlorophyll indices of paulownia-pls", count=10),
    "vi10-wi4": _ranked("vi10 and four water indices", count=10, extra_count=4),
    "vi6": _ranked("the six most correlated of vi10", count=6),
    "vi6-wi4": _ranked("vi6 and four water indices", count=6, extra_count=4),
}
for _first, (_name, _place) in enumerate(_PLACES.items(), 1):
    STEPS[_name] = _ranked(f"the {_place} of vi10", count=1, first=_first)
    STEPS[f"{_name}-wi"] = _ranked(f"{_name} and the best water index", count=1, first=_first, extra_count=1)

# The transforms that paulownia-pls compares: the usual notation, and the steps.
CHAINS = {
    "R": "raw", "R′": "d1", "R″": "d2", "SNV": "snv", "MSC": "msc", "FD-SNV": "d1+snv", "FD-MSC": "d1+msc",
    "√R": "sqrt", "(√R)′": "sqrt+d1",
    "log R": "log", "(log R)′": "log+d1",
    "1/R": "inv", "(1/R)′": "inv+d1",
    "log(1/R)": "log-inv", "(log(1/R))′": "log-inv+d1",
    "log √R": "log-sqrt", "(log √R)′": "log-sqrt+d1",
    "1/log R": "inv-log", "(1/log R)′": "inv-log+d1",
    "√(1/R)": "sqrt-inv", "(√(1/R))′": "sqrt-inv+d1",
}  # fmt: skip

# What the pair search covers unless told otherwise: reflectance, and the five transforms of maize-tdsi.
PAIR_TRANSFORMS = ("raw", "centre", "d1", "d2", "detrend", "minmax")
