"""The methods that a recipe compares, built and checked before any work starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from leaflight._utils.errors import unknown
from leaflight._utils.options import split_names
from leaflight.core.step import Step
from leaflight.features.catalog import STEPS
from leaflight.learners.catalog import LEARNERS
from leaflight.learners.stacking import Stack
from leaflight.model.methods import build_step, step_name
from leaflight.model.step_names import SHORT_NAMES, step_label
from leaflight.physics.design import Design
from leaflight.spectra.data import Spectra
from leaflight.studies.recipe import CompareTable, Labelled, Recipe, mistake

DEFAULT = "default"
_DEFAULT_LABEL = "leaflight GP"


@dataclass(frozen=True)
class Contender:
    """A method: its ``name`` in ``scores.csv``, and the labels of its features and learner in the report.

    With ``design``, its ``steps`` learn from simulations. ``screened`` is the method that must do at least
    as well as ``yardstick`` for this one to take part. ``typed`` are its features and its learner as the
    recipe writes them, and ``step_labels`` name its steps.
    """

    name: str
    features_label: str
    learner_label: str
    steps: tuple[Step, ...]
    learner: Step
    design: dict[str, Any] | None = None
    screened: str | None = None
    yardstick: str | None = None
    typed: tuple[str, str] = ("", DEFAULT)
    step_labels: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return " · ".join(filter(None, (self.features_label, self.learner_label)))

    def has_learner(self, name: str) -> bool:
        """Tell whether a recipe means its learner by this label or name."""
        return name in (self.learner_label, self.typed[1])

    @property
    def selects(self) -> bool:
        """Whether its features depend on lab values."""
        return self.design is None and any(step.supervised for step in self.steps)


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Name the recipe's ``key`` in any error about what stands there."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise mistake(key, error) from None


class ContenderBuilder:
    """Builds steps and contenders by name, with the recipe's ``settings``."""

    def __init__(self, recipe: Recipe, seed: int, soil: Spectra | None = None) -> None:
        self.recipe, self.seed, self.soil = recipe, seed, soil
        self.simulates_canopies = False
        self.names = SHORT_NAMES | {DEFAULT: _DEFAULT_LABEL} | recipe.names
        for name in recipe.names.keys() - {*STEPS, *LEARNERS}:
            raise mistake(f"names.{name}", unknown("step or learner", name, [*LEARNERS, *STEPS]))
        for pattern in recipe.settings:
            with at_key(f"settings.{pattern}"):
                names = [name for name in [*STEPS, *LEARNERS] if fnmatchcase(name, pattern)]
                if not names:
                    raise unknown("step or learner", pattern, [*LEARNERS, *STEPS])
                for name in names:
                    self.step(name, name in LEARNERS)

    def step(self, text: str, learner: bool = False) -> Step:
        """Build one step. Settings written in ``text`` go before the recipe's."""
        shared: dict[str, Any] = {}
        for pattern, table in self.recipe.settings.items():
            if fnmatchcase(step_name(text), pattern):
                shared |= table
        step = build_step(text, self.seed, learner, shared)
        if isinstance(step, Stack):
            bases = [self.step(str(base), True) for base in step.bases]
            step.set_params(bases=bases, meta=self.step(str(step.meta), True))
        if getattr(step, "design", None) is not None:
            # Its content, so that an edited design file never meets results of the old one.
            step.set_params(design=self.design(step.design).spec)
        return step

    def design(self, source: Any) -> Design:
        """Load a design that the recipe names, and put its canopies over the measured soil, if any."""
        design = Design.of(source)
        if design.level != "canopy":
            return design
        self.simulates_canopies = True
        return design if self.soil is None else design.replace(soil=self.soil)

    def chain(self, text: str) -> tuple[Step, ...]:
        return tuple(self.step(part) for part in split_names(text, "+"))

    def step_labels(self, text: str) -> tuple[str, ...]:
        return tuple(step_label(part, self.names) for part in split_names(text, "+"))

    def chain_label(self, text: str) -> str:
        """Name a chain of steps as a report does."""
        return " + ".join(self.step_labels(text))

    def labelled(self, names: Labelled | None) -> dict[str, str]:
        """Give names by their labels: the recipe's own, or else their steps'. None is the plain spectrum."""
        if isinstance(names, dict):
            return dict(names)
        return {self.chain_label(name): name for name in names or [""]}

    def default(self) -> Contender:
        return Contender(DEFAULT, "", self.names[DEFAULT], (), self.step(DEFAULT, True))

    def feature_set(self, label: str, text: str) -> Contender:
        """Build features, as a contender that still lacks its own learner."""
        steps, labels = self.chain(text), self.step_labels(text)
        return replace(self.default(), name=text, features_label=label, steps=steps, step_labels=labels)

    def comparisons(self) -> dict[str, list[Contender]]:
        """Build each comparison's contenders. Neighbours differ in features, so that they can run at once."""
        found: dict[str, list[Contender]] = {}
        for name, compare in self.recipe.compare.items():
            with at_key(f"compare.{name}.learners"):
                names = self.labelled(compare.learners)
                learners = {label: self.step(text, True) for label, text in names.items()}
            feature_sets, members = self._feature_sets(name, compare, found), []
            for label, learner in learners.items():
                for features in feature_sets:
                    method = "+".join(filter(None, (features.name, names[label])))
                    typed = features.typed[0], names[label]
                    members.append(
                        replace(features, name=method, learner_label=label, learner=learner, typed=typed)
                    )
            found[name] = members
        return found

    def _feature_sets(
        self, name: str, compare: CompareTable, earlier: dict[str, list[Contender]]
    ) -> list[Contender]:
        """Build the comparison's features, as contenders that still lack their learner."""
        key = f"compare.{name}"
        with at_key(f"{key}.then"):
            self.chain(compare.then)
        with at_key(f"{key}.design"):
            design = None if compare.design is None else self.design(compare.design).spec
        source = compare
        if compare.screen is not None:
            usable = [other for other in earlier if self.recipe.compare[other].screen is None]
            if compare.screen not in usable:
                raise mistake(
                    f"{key}.screen", unknown("earlier, unscreened comparison", compare.screen, usable)
                )
            if compare.features is not None:
                raise mistake(f"{key}.features", "With screen, the features are the other comparison's.")
            source = self.recipe.compare[compare.screen]
        feature_sets = []
        for place, (label, text) in enumerate(self.labelled(source.features).items()):
            with at_key(f"{key}.features"):
                features = self.feature_set(label, "+".join(filter(None, (text, compare.then))))
            features = replace(features, typed=(text, ""), design=design)
            if design and features.name:
                features = replace(features, name=f"{features.name}@{compare.design}")
            if compare.screen is not None:
                rivals = earlier[compare.screen]
                features = replace(features, screened=rivals[place].name, yardstick=rivals[0].name)
            feature_sets.append(features)
        return feature_sets
