"""Leaf and canopy traits from reflectance spectra."""

from leaflight.lazy import lazy_names

__version__ = "0.1.0"

__getattr__, __all__ = lazy_names(
    {
        "Bands": "spectra.bands",
        "LeaflightError": "errors",
        "Model": "model.fitted",
        "Spectra": "spectra.data",
        "TraitRegressor": "learners.default",
        "chlorophyll_per_area": "io.lab",
        "chlorophyll_per_mass": "io.lab",
        "clean": "spectra.cleaning",
        "estimate": "model.estimate",
        "fit": "model.fitting",
        "indices": "features.indices",
        "load": "model.fitted",
        "map": "mapping.run",
        "method": "model.methods",
        "pairs": "model.pairs",
        "read": "io.reading",
        "write_report": "report.results",
        "simulate": "physics.simulation",
        "spad_markwell": "io.lab",
        "spad_ratio": "io.lab",
        "spad_wheat": "io.lab",
        "study": "studies.runner",
        "suggest": "model.suggest",
        "update": "model.updating",
    }
)
