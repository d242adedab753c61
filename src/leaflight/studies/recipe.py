"""A study's recipe: the tables of its TOML as records, which pydantic checks."""

import tomllib
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from leaflight._utils.errors import LeaflightError, unknown
from leaflight.core.settings import needed
from leaflight.spectra.traits import TRAITS

Labelled = list[str] | dict[str, str]
Repeats = Annotated[int, Field(ge=1, le=10_000)]
Folds = Annotated[int, Field(ge=2, le=1_000)]
Nm = Annotated[float, Field(ge=100, le=30_000)]
# Reports put their own "After" before a reference, so that of a recipe is taken off.
Reference = Annotated[str, AfterValidator(lambda text: text.removeprefix("After "))]
Metric = Literal["r2", "rmse", "rrmse", "mae", "mape", "bias", "rpd", "rpiq"]


class RecipeTable(BaseModel):
    """A table of the recipe, which takes no keys but its own."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        strangers = [key for key in table if key not in cls.model_fields] if isinstance(table, dict) else []
        if strangers:
            raise unknown("key", strangers[0], cls.model_fields)
        return table


class DataTable(RecipeTable):
    """The bands to use, and the simulated trait where neither the user nor the target's name gives one.

    ``paper_bands`` names ranges that the paper's results rest on, so that the study can say if one is lost.
    """

    range: list[Nm] | None = None
    paper_bands: dict[str, Annotated[list[Nm], Field(min_length=2, max_length=2)]] = {}
    step: Annotated[float, Field(ge=0.1, le=500)] | None = None
    trait: Literal[*TRAITS] | None = None  # type: ignore[valid-type]


class SplitTable(RecipeTable):
    """How samples are held out."""

    kind: Literal["folds", "random", "sorted"] = "folds"
    folds: Folds = 5
    test: Annotated[float, Field(ge=0.05, le=0.5)] = 0.2
    repeats: Repeats = 1


class ChoiceTable(RecipeTable):
    """The winner is chosen by ``folds`` within each training part of the first ``repeats``.

    Without ``default``, the default method is still compared, but cannot win.
    """

    rule: Literal["error", "worst-group"] = "error"
    default: bool = True
    folds: Folds = 3
    repeats: Repeats = 1


class CompareTable(RecipeTable):
    """Each of ``features`` under each of ``learners``. A table of names gives them labels.

    With ``screen``, the features are those of that comparison which do at least as well as its first,
    each followed by ``then``. With ``design``, the features are learned from its simulations.
    """

    learners: Annotated[Labelled, Field(min_length=1)]
    features: Labelled | None = None
    title: str = ""
    text: str = ""
    repeats: Repeats | None = None
    training_metrics: list[Metric] = ["r2", "rmse"]
    optimistic: bool = False
    screen: str | None = None
    then: str = ""
    design: str | None = None


class ShowTable(RecipeTable):
    """A section about the comparison ``of``; or else about the data, or the leaders and ``methods``."""

    kind: str = ""
    of: str | None = None
    features: Labelled | None = None
    learners: list[str] | None = None
    methods: list[str] = []
    most: Repeats = 16
    shares: list[Annotated[float, Field(ge=0.01, le=0.99)]] = []
    repeats: Repeats | None = None
    seeds: Repeats = 1
    design: str | None = None
    simulations: Annotated[int, Field(ge=10, le=10_000_000)] | None = None


class PaperModelTable(RecipeTable):
    """The paper's own model: a ``learner`` of the comparison ``of``, with one of its ``features``."""

    of: str
    learner: str
    features: str | None = None


class Recipe(RecipeTable):
    """What a study compares, how it scores and chooses, and what its report shows."""

    title: Annotated[str, Field(min_length=1)]
    compare: Annotated[dict[str, CompareTable], Field(min_length=1)]
    paper: Reference = ""
    paper_model: PaperModelTable | None = None
    names: dict[str, str] = {}
    departures: list[str] = []
    metrics: list[Metric] = ["r2", "rmse"]
    classes: dict[Literal["r2", "rpd", "rpiq"], dict[str, float]] = {}
    data: DataTable = DataTable()
    split: SplitTable = SplitTable()
    choice: ChoiceTable = ChoiceTable()
    settings: dict[str, dict[str, Any]] = {}
    show: dict[str, ShowTable] = {}
    quick: dict[str, Any] = {}


def read_recipe(text: str, quick: bool = False) -> tuple[Recipe, list[str]]:
    """Read the recipe and, with ``quick``, give a line for each value that its ``quick`` table changed."""
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise LeaflightError(f"The recipe is not valid TOML: {error}.", code="bad-recipe") from None
    full = _checked(tables, [])
    cut = _checked(_merged(tables, full.quick), ["quick"])
    return (cut, list(_changes(tables, full.quick, ""))) if quick else (full, [])


def mistake(key: str, problem: object) -> LeaflightError:
    """Make the error for what stands at a key of the recipe."""
    fields = (problem.fields if isinstance(problem, LeaflightError) else {}) | {"key": key}
    return LeaflightError(f"In the recipe, at {key or 'the top'}: {problem}", code="bad-recipe", **fields)


def _checked(tables: dict[str, Any], prefix: list[str]) -> Recipe:
    """Make the recipe, or raise an error that names the key of the first mistake."""
    try:
        return Recipe.model_validate(tables)
    except ValidationError as invalid:
        errors = invalid.errors()
    first, keys = errors[0], _keys(tables, errors[0]["loc"])
    if first["type"] == "missing":
        raise mistake(
            ".".join([*prefix, *keys, str(first["loc"][-1])]), "This key is needed, but is missing."
        )
    if first["type"] == "value_error":
        stranger = first["ctx"]["error"]
        raise mistake(".".join([*prefix, *keys, stranger.fields["name"]]), stranger)
    errors = [error for error in errors if _keys(tables, error["loc"])[: len(keys)] == keys]
    value = max(errors, key=lambda error: len(error["loc"]))["input"]
    raise mistake(".".join([*prefix, *keys]), f"Got {value!r}, but needs {needed(errors)}.")


def _keys(table: Any, location: tuple[Any, ...]) -> list[str]:
    """Keep the recipe's own keys of an error's location, which also names types and places in lists."""
    if location and isinstance(table, dict) and location[0] in table:
        return [location[0], *_keys(table[location[0]], location[1:])]
    return []


def _merged(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = [key for key in changes if isinstance(changes[key], dict) and isinstance(table.get(key), dict)]
    return table | changes | {key: _merged(table[key], changes[key]) for key in both}


def _changes(table: dict[str, Any], changes: dict[str, Any], prefix: str) -> Iterator[str]:
    for key, value in changes.items():
        old = table.get(key)
        if isinstance(value, dict):
            yield from _changes(old if isinstance(old, dict) else {}, value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key} = {value}" + ("" if old is None else f" (in full: {old})")
