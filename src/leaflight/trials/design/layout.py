"""A trial's design: its factors, and the sites, blocks and larger plots in which its plots lie."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from leaflight._utils.records import Array
from leaflight.trials.design.factors import Factor, combination
from leaflight.trials.mixed.effects import Effect, combined_codes, lies_within
from leaflight.trials.mixed.model import MixedModel

TIMES = " × "  # joins the names of factors into that of their interaction
MANY_ENTRIES = 15


@dataclass(frozen=True)
class Blocks:
    """One kind of blocks: their ``column``, and each plot's block, told apart from those of other sites.

    They lie ``within`` sites or larger blocks. ``complete`` blocks hold every treatment but for lost plots.
    """

    column: Factor
    codes: Array
    within: Array
    complete: bool

    @property
    def count(self) -> int:
        """How many there are in the whole trial."""
        return int(self.codes.max()) + 1


@dataclass(frozen=True)
class Unit:
    """Main plots, subplots or strips, and the names of the ``factors`` that were given to them."""

    kind: str
    factors: tuple[str, ...]
    codes: Array

    @property
    def error(self) -> str:
        """The name of their stratum in the analysis of variance."""
        given = f"{' and '.join(self.factors)} " if self.kind == "strip" else ""
        return f"{given}{self.kind.replace(' ', '-')} error"


@dataclass(frozen=True)
class Layout:
    """The design. Every array, and the codes of every factor, have an entry per plot.

    ``positions`` has each plot's row and column in the field, and ``trend`` says whether a smooth trend over
    them may be taken out.
    """

    plots: Array
    factors: tuple[Factor, ...]
    site: Factor | None = None
    blocks: tuple[Blocks, ...] = ()
    units: tuple[Unit, ...] = ()
    positions: pd.DataFrame | None = None
    trend: bool = False

    @cached_property
    def treatment(self) -> Factor:
        """The combinations of levels that occur."""
        return combination(self.factors, TIMES)

    @cached_property
    def combinations(self) -> Array:
        """Each treatment's level of each factor: treatments × factors."""
        first = np.unique(self.treatment.codes, return_index=True)[1]
        return np.column_stack([factor.codes[first] for factor in self.factors])

    @property
    def sites(self) -> Array:
        """The number of each plot's site, which is 0 throughout if there is only one."""
        return np.zeros(len(self.plots), dtype=int) if self.site is None else self.site.codes

    @property
    def terms(self) -> dict[str, tuple[int, ...]]:
        """The main effects and interactions by name, each with the places of its factors."""
        places = range(len(self.factors))
        terms = [term for size in places for term in combinations(places, size + 1)]
        return {TIMES.join(self.factors[place].name for place in term): term for term in terms}

    @property
    def has_many_entries(self) -> bool:
        """Whether the treatments are many and unordered, as in a variety trial."""
        factor, *others = self.factors
        return not others and len(factor.levels) >= MANY_ENTRIES and factor.amounts is None

    @property
    def has_crossed_blocks(self) -> bool:
        """Whether one kind of blocks runs across another, as rows and columns do."""
        return any(not lies_within(b.codes, a.codes) for a, b in combinations(self.blocks, 2))

    def effects(self, across_sites: bool = True) -> tuple[list[Effect], list[Effect]]:
        """List the fixed effects beside the treatments, and the random ones."""
        fixed, random = [], []
        if self.site is not None and across_sites:
            fixed.append(Effect(self.site.name, self.site.codes))
            for name, term in self.terms.items():
                codes = combined_codes(self.site.codes, *(self.factors[place].codes for place in term))
                random.append(Effect(name + TIMES + self.site.name, codes))
        for blocks in self.blocks:
            (fixed if blocks.complete else random).append(
                Effect(blocks.column.name, blocks.codes, blocks.within)
            )
        return fixed, random + [Effect(unit.error, unit.codes) for unit in self.units]

    def at_site(self, site: int) -> str:
        """Word where something was found, to end a clause. A trial with one site needs no words."""
        return "" if self.site is None else f" at {self.site.levels[site]}"

    def model(self, plots: Array, more: list[Effect] | None = None, apart: Array | None = None) -> MixedModel:
        """Make the model of some plots, with any ``more`` random effects.

        Groups that are ``apart`` have means and units of their own, even where they repeat the same plots.
        """
        fixed, random = self.effects(across_sites=apart is None and np.ptp(self.sites[plots]) > 0)
        if apart is not None and self.site is not None:
            fixed.insert(0, Effect(self.site.name, self.site.codes))
        fixed, random = ([effect.take(plots) for effect in kind] for kind in (fixed, random + (more or [])))
        if apart is not None:
            random = [effect.parted(apart) for effect in random]
        return MixedModel(self.treatment.codes[plots], fixed, random, apart)

    def random_entries(self, plots: Array, more: list[Effect]) -> MixedModel:
        """Make the model in which the treatments too are random. They come first."""
        fixed, random = self.effects(across_sites=np.ptp(self.sites[plots]) > 0)
        random = [Effect(self.treatment.name, self.treatment.codes), *random, *more]
        fixed, random = ([effect.take(plots) for effect in kind] for kind in (fixed, random))
        return MixedModel(np.zeros(len(plots), dtype=int), fixed, random)

    def table(self) -> pd.DataFrame:
        """Make a row per plot."""
        table = pd.DataFrame({"plot": self.plots})
        if self.site is not None:
            table.insert(0, "site", self.site.labels)
        if self.blocks:
            table["block"] = combination([blocks.column for blocks in self.blocks], " / ").labels
        for factor in self.factors:
            table[factor.column] = factor.labels
        if self.positions is not None:
            for name, places in self.positions.items():
                table[f"{name}_in_field" if name in table else name] = places
        return table
