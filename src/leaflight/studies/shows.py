"""The tables and figures that a recipe can ask for."""

from typing import NamedTuple


class Kind(NamedTuple):
    """``home`` has a function of the kind's name, from a ``Sheet`` and a ``Show``. ``needs`` are its keys."""

    home: str
    title: str
    needs: tuple[str, ...] = ()


SHOWS = {
    "target": Kind("data_sheets", "The lab values"),
    "spectra": Kind("data_sheets", "The spectra"),
    "correlation": Kind("data_sheets", "Correlation with the lab values"),
    "lookup": Kind("data_sheets", "Matching to simulated spectra", ("design",)),
    "pairs": Kind("data_sheets", "Band pairs", ("features",)),
    "selection": Kind("model_sheets", "The selected features", ("of",)),
    "settings": Kind("model_sheets", "What the methods chose", ("of",)),
    "hidden": Kind("model_sheets", "Hidden layers", ("of",)),
    "importance": Kind("model_sheets", "Importance of each input", ("of",)),
    "equation": Kind("model_sheets", "The equation", ("of",)),
    "agreement": Kind("score_sheets", "Measured against predicted"),
    "residuals": Kind("score_sheets", "Residuals"),
    "tests": Kind("score_sheets", "Paired tests", ("of",)),
    "groups": Kind("score_sheets", "Scores per group"),
    "leaders": Kind("score_sheets", "The best of each kind"),
    "stacks": Kind("score_sheets", "What the stacks are made of", ("of",)),
}
