"""What to hold out: plots, dates and seasons, which are the kinds of new sample that can be tested."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.evaluation.design.labels import codes_of
from leaflight.evaluation.design.spectral_space import joined
from leaflight.evaluation.scores import NEW, RANDOM_SAMPLES
from leaflight.evaluation.splits import LEAST_TRAINING
from leaflight.io.join.labels import labels_for, noun_of
from leaflight.spectra.data import Spectra
from leaflight.spectra.roles import Roles


@dataclass(frozen=True)
class Holdout:
    """Samples with equal ``groups`` are held out together. ``column`` is where the groups came from."""

    groups: Array
    column: str | None = None
    description: str | None = None

    @property
    def title(self) -> str:
        """What a score under this holdout was tested on."""
        if self.description:
            return self.description
        return f"{NEW}{noun_of(self.column)}" if self.column else RANDOM_SAMPLES

    @property
    def in_words(self) -> str:
        """How the samples were split, as a methods section says it after "cross-validation"."""
        if self.column:
            return f"with all samples of one {noun_of(self.column)} in the same fold"
        if len(np.unique(self.groups)) < len(self.groups):
            return "with replicates and duplicate spectra in the same fold"
        return "with samples assigned to folds at random"

    @property
    def possible(self) -> bool:
        """Whether enough samples are left to train on without the largest group."""
        return len(self.groups) - np.bincount(self.groups).max() >= LEAST_TRAINING

    def keeping_whole(self, replicates: Array) -> "Holdout":
        """Join the groups that share replicates, unless that would chain them into a few large ones."""
        groups = joined(self.groups, replicates)
        chained = np.bincount(groups).max() > max(np.bincount(self.groups).max(), len(groups) / 5)
        return self if chained or groups.max() < 9 else Holdout(groups, self.column)


def by_column(samples: Spectra, name: str, copies: Array) -> Holdout:
    """Hold out each value of a column, with any ``copies`` of its spectra. Blanks form one group."""
    groups = joined(codes_of(samples, name), copies)
    plain = "+" not in name and not name.endswith(":year")
    return Holdout(groups, str(samples.column(name).name) if plain else name)


def named_holdouts(samples: Spectra, names: list[str], copies: Array) -> list[Holdout]:
    """Hold out the values of each column that the user named, or refuse one that leaves too few."""
    found = [by_column(samples, name, copies) for name in names]
    for holdout in found:
        if not holdout.possible:
            values = listing(pd.unique(labels_for(samples, str(holdout.column))))
            raise LeaflightError(
                f"Holding out whole values of '{holdout.column}' ({values}) leaves fewer than "
                f"{LEAST_TRAINING} samples to train on: it needs at least two groups that share no spectra. "
                f"Choose another {option('group')}, or leave it out.",
                code="too-few-groups",
                option="group",
            )
    return found


def plot_holdout(samples: Spectra, roles: Roles, copies: Array) -> Holdout | None:
    """Hold out whole plots, if they were sampled more than once."""
    if roles.plot is None:
        return None
    codes = codes_of(samples, roles.plot)
    labelled = codes[codes >= 0]
    repeats = len(labelled) > len(codes) / 2 and labelled.max() + 1 < len(labelled)
    if not repeats:
        return None
    holdout = by_column(samples, roles.plot, copies)
    return holdout if holdout.possible else None


def date_to_score_within(samples: Spectra, roles: Roles) -> str | None:
    """Give the date, if there are several with a few samples each, or if the user chose it."""
    if roles.date is None or "date" in roles.stated:
        return roles.date
    labels = labels_for(samples, roles.date)
    return roles.date if 2 <= len(set(labels)) <= len(labels) / 2 and (labels != "").mean() > 0.8 else None


def later_holdouts(samples: Spectra, roles: Roles, date: str | None, copies: Array) -> list[Holdout]:
    """Hold out whole dates and whole seasons, where the samples have several."""
    found = [by_column(samples, name, copies) for name in (date, roles.season) if name]
    return [holdout for holdout in found if holdout.possible]
