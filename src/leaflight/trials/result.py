"""What the analysis of a trial gives: its tables, and its findings in plain words."""

from dataclasses import dataclass, field, fields

import pandas as pd

from leaflight._utils.records import Array
from leaflight.spectra.roles import Roles
from leaflight.spectra.trait_label import TraitLabel
from leaflight.trials.design.factors import ALL
from leaflight.trials.design.layout import Layout
from leaflight.trials.main_table import Column, main_table
from leaflight.trials.options import TrialOptions


@dataclass(frozen=True)
class Finding:
    """What one date shows, or the season if ``date`` is ``all``: whether any treatments differ, and how.

    Over several sites, ``site`` names one or is ``all``. ``gist`` is the opening of the ``text``. A date with
    no lab value is not ``measured``.
    """

    date: str
    differ: bool
    text: str
    site: str | None = None
    gist: str = ""
    measured: bool = True

    @property
    def title(self) -> str:
        """The date and the site, or words for all of them."""
        if self.site is None:
            return date_title(self.date)
        site = "All sites" if self.site == ALL else self.site
        return site if self.date == ALL else f"{site}, {self.date}"


def date_title(date: str) -> str:
    """Word a value of the column ``date``."""
    return "Whole season" if date == ALL else date


@dataclass(frozen=True, repr=False)
class TrialResult:
    """The answer of a trial, as ``trial`` returns it. A table that does not apply is None.

    Attributes
    ----------
    target : str
        The column or the index that was compared.
    label : TraitLabel
        Its ``name`` and ``unit``.
    headline : str
        The answer in a sentence.
    design : str
        The design in a sentence.
    findings : list of Finding
        For each date and site, and last for the whole trial: ``date``, ``site``, whether any treatments
        ``differ``, and the ``text``.
    advice : list of str
        The best rates in words, if they were asked for.
    certainty : str
        How many values came from the lab, the model's share of the uncertainty, and what more would buy.
    means, contrasts, anova, plots : DataFrame
        The treatments' means, their differences, the analysis of variance, and each plot's value.
    factor_means, factor_contrasts : DataFrame or None
        With several factors, the levels of each on average over the others.
    response : DataFrame or None
        The curve of a factor whose levels are amounts.
    optimum, curves : DataFrame or None
        The best rates by the chosen curve, and by all three.
    variances : DataFrame or None
        With units larger than plots, or a trend, the variance of each.
    ranking, heritability : DataFrame or None
        With many entries, their shrunken means from the highest down, and where the variance lies.
    lab_work : DataFrame or None
        If lab values are missing, the margin of a difference with further ones.
    cv : float
        The residual standard deviation of the whole trial, in percent of its mean.
    layout : Layout
        The plots with their factors, blocks and places in the field.
    present : array
        Which of those plots each date has.
    roles : Roles
        The columns that were taken for plots, dates, sites and blocks, and why.
    options : TrialOptions
        What was asked for, such as the test behind the ``letters``.
    control : str or None
        What the treatments were compared with, if not with each other.
    seed : int
        The seed of the draws.
    notes : list of str
        What was done to the data, a sentence each.

    Examples
    --------
    >>> import leaflight as ll
    >>> plots = ll.simulate({"cab": [30, 33, 29, 45, 49, 44]}, level="leaf", bands="400:900:20")
    >>> plots.samples["nitrogen"] = ["low"] * 3 + ["high"] * 3
    >>> result = ll.trial(plots, "cab", "nitrogen")
    >>> result.means["letters"].tolist(), list(result.tables)
    (['a', 'b'], ['means', 'contrasts', 'anova', 'plots'])
    """

    target: str
    label: TraitLabel
    design: str
    cv: float
    layout: Layout
    present: Array
    roles: Roles
    options: TrialOptions
    control: str | None
    seed: int
    notes: list[str]
    means: pd.DataFrame
    contrasts: pd.DataFrame
    anova: pd.DataFrame
    plots: pd.DataFrame
    factor_means: pd.DataFrame | None = None
    factor_contrasts: pd.DataFrame | None = None
    response: pd.DataFrame | None = None
    optimum: pd.DataFrame | None = None
    curves: pd.DataFrame | None = None
    variances: pd.DataFrame | None = None
    ranking: pd.DataFrame | None = None
    heritability: pd.DataFrame | None = None
    lab_work: pd.DataFrame | None = None
    headline: str = ""
    findings: list[Finding] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    certainty: str = ""

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that apply, by the names of their files."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pd.DataFrame)}

    @property
    def headline_findings(self) -> list[Finding]:
        """The findings that the headline rests on: those over all sites, on dates that have lab values."""
        whole = self.findings[-1]
        return [finding for finding in self.findings if finding.measured and finding.site == whole.site]

    @property
    def differ(self) -> bool:
        """Whether the headline says that treatments differed."""
        return any(finding.differ for finding in self.headline_findings)

    @property
    def detail(self) -> str:
        """Up to two sentences on the whole trial, to follow the headline."""
        whole = self.findings[-1]
        return f"{whole.title}: {whole.gist}" if len(self.findings) > 1 else whole.gist

    @property
    def main_table(self) -> pd.DataFrame:
        """The table that a paper prints: each treatment's mean ± SE and letters, the F tests and the CV."""
        return TrialResults({self.target: self}).main_table

    @property
    def dates_without_lab_values(self) -> list[str]:
        """The dates whose means rest only on the spectra and the other dates."""
        counts = self.means.groupby("date")["n_lab"].sum()
        return counts.index[counts == 0].tolist()

    @property
    def summary(self) -> str:
        """The headline, the design, each finding, any advice and the certainty, a line each."""
        lines = [
            f"{finding.title}: {finding.text}" if len(self.findings) > 1 else finding.text
            for finding in self.findings
        ]
        return "\n".join([self.headline, self.design, *lines, *self.advice, self.certainty])

    def __repr__(self) -> str:
        return f"TrialResult({self.headline!r}, tables: {', '.join(self.tables)})"


class TrialResults(dict[str, TrialResult]):
    """The answers for several traits of one trial, by the traits' names."""

    @property
    def main_table(self) -> pd.DataFrame:
        """The table that a paper prints, with a column for each trait."""
        return main_table({name: Column(r.layout, r.means, r.anova, r.cv) for name, r in self.items()})
