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
        "clean": "spectra.cleaning",
        "estimate": "model.estimate",
        "fit": "model.fitting",
        "indices": "features.indices",
        "load": "model.fitted",
        "map": "mapping.run",
        "method": "model.methods",
        "pairs": "model.pairs",
        "read": "io.reading",
        "write_report": "report.model_report",
        "simulate": "physics.simulation",
        "study": "studies.runner",
        "suggest": "model.suggest",
        "update": "model.updating",
    }
)
