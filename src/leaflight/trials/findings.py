"""A trial's answer in plain words: which treatments differed, when, by how much, and how sure that is."""

from dataclasses import replace
from functools import cached_property
from itertools import chain

import pandas as pd

from leaflight._utils.errors import listing
from leaflight.trials.advice import advice_from
from leaflight.trials.analysis.anova import WHOLE, WITH_DATE
from leaflight.trials.analysis.comparisons import SIGNIFICANT
from leaflight.trials.design.factors import ALL, Factor
from leaflight.trials.design.layout import TIMES
from leaflight.trials.result import Finding, TrialResult
from leaflight.trials.wording import p_in_words, rounded, rows_of, shown_levels, with_shown_levels

_MOST_NAMED = 6
SLIGHT = 0.03  # a share of the uncertainty that is not worth more lab work


def with_findings(result: TrialResult) -> TrialResult:
    """Word what the tables show."""
    keys = result.means[["date"]].assign(site=result.means["site"] if result.layout.site else None)
    shown = shown_levels(result.layout)
    periods = [_Period(result, date, site, shown) for date, site in keys.drop_duplicates().to_numpy()]
    result = replace(result, findings=[period.finding(period is periods[-1]) for period in periods])
    return replace(
        result,
        headline=_headline(result, periods),
        advice=advice_from(result),
        certainty=_certainty(result),
    )


class _Period:
    """The sentences on one date or season, at one site or all."""

    def __init__(self, result: TrialResult, date: str, site: str | None, shown: dict[str, str]) -> None:
        self.result, self.layout, self.date, self.site = result, result.layout, date, site
        self.shown = shown
        self.tests = rows_of(result.anova, date, site).drop_duplicates("source").set_index("source")["p"]

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = [factor.column for factor in self.layout.factors]
        return with_shown_levels(rows_of(table, self.date, self.site), columns, self.shown)

    def p(self, source: str) -> float:
        """Give the p of a row of the analysis of variance, or 1 if there is none."""
        return self.tests.get(source, 1.0)

    @cached_property
    def p_values(self) -> list[float]:
        """The p of each test by which the treatments may differ: from any control, or else at all.

        A factor counts as clear if its F test is, or one of Tukey's comparisons, which the letters show.
        """
        result = self.result
        if result.control is None:
            pairs = {}
            if result.factor_contrasts is not None:
                pairs = dict(self.rows(result.factor_contrasts).groupby("factor")["p"].min())
            elif result.ranking is None:
                pairs = {self.layout.treatment.name: self.rows(result.contrasts)["p"].min()}
            sources = [source for source in (WHOLE, *self.layout.terms) if source in self.tests]
            return [min(self.p(source), pairs.get(source, 1)) for source in sources]
        tables = [self.result.contrasts, self.result.factor_contrasts]
        rows = [self.rows(table) for table in tables if table is not None]
        if len(rows) > 1:  # only those of the factors that have the control
            rows[1] = rows[1][rows[1].groupby("factor")["b"].transform("nunique") == 1]
        return [table["p"].min() for table in rows if len(table)]

    def finding(self, is_whole: bool) -> Finding:
        result, contrasts = self.result, self.rows(self.result.contrasts)
        if result.ranking is not None and result.heritability is not None:
            first = self.entries(self.rows(result.ranking), self.rows(result.heritability).iloc[0])
            rest = (
                [*chain(*self.comparisons(contrasts, self.layout.treatment, True))] if result.control else []
            )
        elif result.factor_contrasts is None:
            first, rest = self.comparisons(contrasts, self.layout.treatment, result.control is not None)
        else:
            first, rest = self.factorial(contrasts, self.rows(result.factor_contrasts))
        sentences = first + self.changes() + rest + (self.responses() if is_whole else [])
        measured = bool(self.rows(result.means)["n_lab"].any())
        if not measured:
            sentences.insert(
                0, "This date has no lab value, so all this rests on the spectra and the other dates."
            )
        differ = bool(min(self.p_values, default=1) < SIGNIFICANT)
        return Finding(self.date, differ, " ".join(sentences), self.site, " ".join(sentences[:2]), measured)

    def comparisons(
        self, contrasts: pd.DataFrame, factor: Factor, with_control: bool
    ) -> tuple[list[str], list[str]]:
        """Word the comparisons among a factor's levels, or the combinations: in short, and in detail."""
        if contrasts.empty:
            return [f"There is no plot of the control {self.result.control}."] if with_control else [], []
        is_combined = len(self.layout.factors) > 1 and factor is self.layout.treatment
        name, p = "the combinations" if is_combined else factor.label.name, self.p(factor.name)
        clear = contrasts[contrasts["p"] < SIGNIFICANT]
        largest = (clear if len(clear) else contrasts).sort_values("difference", key=abs).iloc[-1]
        gap = self.gap(largest, factor)
        if len(contrasts) == 1:
            return [f"For {name}, {gap}." if len(clear) else f"No clear effect of {name}: {gap}."], []
        if clear.empty and p < SIGNIFICANT and not with_control:
            opening = f"There is an effect of {name} ({p_in_words(p)}), but no one comparison is clear."
        elif clear.empty:
            opening = (
                f"No level of {name} clearly differed from the control."
                if with_control
                else f"No clear effect of {name}."
            )
        elif with_control:
            opening = f"For {name}, {_against_control(contrasts, factor)}."
        elif p >= SIGNIFICANT and not is_combined:
            opening = f"No clear effect of {name} as a whole ({p_in_words(p)}), though a pair stood apart."
        else:
            pairs = f"{len(clear)} of {len(contrasts)} pairs differed"
            opening = f"For {name}, {_against_highest(contrasts, factor)} ({pairs})."
        detail = [f"The widest {'clear ' if len(clear) else ''}gap: {gap}."]
        if clear.empty and largest["low"] * largest["high"] > 0:
            detail.append(f"Among {len(contrasts)} comparisons, chance alone can give one such gap.")
        return [opening], detail

    def gap(self, row: pd.Series, factor: Factor) -> str:
        """Word one contrast with the higher mean first."""
        higher, lower, size, low, high = row[["a", "b", "difference", "low", "high"]]
        if size < 0:
            higher, lower, size, low, high = lower, higher, -size, -high, -low
        size, low, high = (rounded(value, (high - low) / 2) for value in (size, low, high))
        higher, lower = (_named([level], factor, factor.label.name) for level in (higher, lower))
        label = self.result.label
        amount = f"{size} percentage points" if label.unit == "%" else label.amount(size)
        return f"{higher} was {amount} above {lower} (95% interval {low} to {high}; {p_in_words(row['p'])})"

    def factorial(self, contrasts: pd.DataFrame, by_factor: pd.DataFrame) -> tuple[list[str], list[str]]:
        """Word each factor on average over the others, the clearest first, and then their interactions."""
        layout, first, rest = self.layout, list[str](), list[str]()
        for factor in sorted(layout.factors, key=lambda factor: self.p(factor.name) >= SIGNIFICANT):
            if len(own := by_factor[by_factor["factor"] == factor.name]):
                with_control = self.result.control is not None and own["b"].nunique() == 1
                opening, detail = self.comparisons(own, factor, with_control)
                first, rest = first + opening, rest + detail
        combined = [*chain(*self.comparisons(contrasts, layout.treatment, self.result.control is not None))]
        interactions = []
        for source, term in layout.terms.items():
            if len(term) > 1 and self.p(source) < SIGNIFICANT:
                one, *others = (layout.factors[place].label.name for place in term)
                on = others[0] if len(others) == 1 else f"the combination of {' and '.join(others)}"
                interactions.append(f"The effect of {one} depended on {on} ({p_in_words(self.p(source))}).")
        if WHOLE in self.tests:
            return combined, [
                "The rest is about the treatments that combine the factors.",
                *first,
                *interactions,
            ]
        if interactions or (_any_clear(contrasts) and not _any_clear(by_factor)):
            rest += combined
        return interactions[:1] + first + interactions[1:], rest

    def entries(self, ranking: pd.DataFrame, summary: pd.Series) -> list[str]:
        """Word the top of a variety trial's ranking."""
        margin = (ranking["high"] - ranking["low"]).mean() / 2
        best = [
            f"{entry} ({rounded(value, margin)})"
            for entry, value in ranking[[self.layout.treatment.column, "shrunken"]].to_numpy()[:3]
        ]
        guessed = (
            self.rows(self.result.means)["n_lab"].median() < 2 and not self.result.plots["measured"].all()
        )
        caution = ", though with so few lab values that is largely the model's guess" if guessed else ""
        verdict = "differed" if summary["p"] < SIGNIFICANT else "did not clearly differ"
        mean = self.result.label.amount(rounded(ranking["shrunken"].mean(), margin))
        return [
            f"The entries {verdict} ({p_in_words(summary['p'])}); heritability was "
            f"{summary['heritability']:.2f}.",
            f"Highest were {', '.join(best)}, each ±{rounded(margin, margin)}, against a mean of "
            f"{mean}{caution}.",
        ]

    def responses(self) -> list[str]:
        """Say how the values respond to an amount, if they clearly do and no best rate was asked for."""
        if self.result.response is None or self.result.optimum is not None:
            return []
        sentences, labels = [], {factor.name: factor.label for factor in self.layout.factors}
        for factor, curves in self.rows(self.result.response).groupby("factor"):
            if curves.groupby("amount").size().nunique() > 1:  # the curves span different amounts
                continue
            curve, label = curves.groupby("amount")["mean"].mean(), labels[str(factor)]
            margin = (curves["high"] - curves["low"]).mean() / 2
            bends, peak = self.p(f"{factor}, quadratic") < SIGNIFICANT, curve.idxmax()
            if bends and curve.max() - max(curve.iloc[0], curve.iloc[-1]) > margin:
                sentences.append(
                    f"The fitted response to {label.name} peaks near {label.amount(rounded(peak, peak))}."
                )
            elif self.p(f"{factor}, linear") < SIGNIFICANT:
                direction = "rose" if curve.iloc[-1] > curve.iloc[0] else "fell"
                first, last = curve.diff().abs().iloc[[1, -1]]
                ending = ", by less at each step" if bends and last < first else ""
                sentences.append(f"Values {direction} with {label.name}{ending}.")
        return sentences

    def changes(self) -> list[str]:
        """Name the factors whose effect was not the same on all dates, or at all sites."""
        endings = {WITH_DATE: "changed between dates"} if self.date == ALL else {}
        if self.layout.site is not None:
            endings[TIMES + self.layout.site.name] = "was not the same at all sites"
        sentences = []
        for suffix, ending in endings.items():
            sources = {f.name + suffix: f.label.name for f in self.layout.factors}
            if names := [
                name for s, name in sources.items() if s not in self.layout.terms and self.p(s) < SIGNIFICANT
            ]:
                sentences.append(f"The effect of {' and of '.join(names)} {ending}.")
        return sentences


def _any_clear(contrasts: pd.DataFrame) -> bool:
    return bool((contrasts["p"] < SIGNIFICANT).any())


def _against_highest(contrasts: pd.DataFrame, factor: Factor) -> str:
    """Name the highest of all pairs, and those that it was and was not clearly above."""
    turned = contrasts.rename(columns={"a": "b", "b": "a"}).assign(difference=-contrasts["difference"])
    both = pd.concat([contrasts, turned]).sort_values("difference")
    own = both[both["a"] == both["a"].iloc[-1]]
    below, level = own["b"][own["p"] < SIGNIFICANT].tolist(), own["b"][own["p"] >= SIGNIFICANT].tolist()
    highest = _named([both["a"].iloc[-1]], factor)
    if not level:
        return f"{highest} was clearly the highest"
    if not below:
        return f"{highest} was highest"
    if len(level) < len(below):
        return f"{highest} was highest, and clearly above all but {_named(level, factor)}"
    return f"{highest} was highest, and clearly above {_named(below, factor)}"


def _named(levels: list[str], factor: Factor, word: str = "") -> str:
    """List levels. Numbers, which could be taken for values, get their unit or a ``word`` before them."""
    text = listing(levels, _MOST_NAMED)
    if factor.numbers is None:
        return text
    if factor.label.unit:
        return factor.label.amount(text)
    return f"{word or ('level' if len(levels) == 1 else 'levels')} {text}"


def _against_control(contrasts: pd.DataFrame, factor: Factor) -> str:
    """Sort the treatments by how they stand to their control, or to any of several."""
    clear = contrasts["p"] < SIGNIFICANT
    above, below = (contrasts["a"][clear & (sign * contrasts["difference"] > 0)] for sign in (1, -1))
    control = "the control" if contrasts["a"].is_unique else "a control"
    groups = {
        f"above {control}": above,
        f"below {control}": below,
        "not clearly different": contrasts["a"][~contrasts["a"].isin([*above, *below])],
    }
    return "; ".join(
        f"{_named(levels.unique().tolist(), factor)} {'was' if levels.nunique() == 1 else 'were'} {words}"
        for words, levels in groups.items()
        if len(levels)
    )


def _headline(result: TrialResult, periods: list[_Period]) -> str:
    """Say in one sentence whether the treatments differed, and on how many dates."""
    layout, name = result.layout, result.label.name
    subject = "The treatments" if result.ranking is None else f"The {len(layout.treatment.levels)} entries"
    against = "" if result.control is None else f" from the control ({result.control})"
    sites = "" if layout.site is None else f", on average over {result.plots['site'].nunique()} sites"
    if not result.differ:
        return f"{subject} did not clearly differ{against} in {name}{sites}."
    dated = [finding for finding in result.headline_findings if finding.date != ALL]
    count = sum(finding.differ for finding in dated)
    opening = f"{'At least one treatment' if against else subject} differed{against} in {name}"
    may_be_chance = count < 2 and _corrected_p(result, periods, len(dated)) >= SIGNIFICANT
    ending = f"{sites}, which may be chance." if may_be_chance else f"{sites}."
    if len(dated) == 1 and dated[0] is result.findings[-1]:
        return f"{opening} on {dated[0].date}{ending}"
    if len(dated) < 2:
        return opening + ending
    if not count:
        return f"{opening} over the season, though on no single date{ending}"
    dates = "every date" if count == len(dated) else f"{count} of {len(dated)} dates"
    if not all(finding.measured for finding in result.findings):
        dates += " with lab values"
    return f"{opening} on {dates}{ending}"


def _corrected_p(result: TrialResult, periods: list[_Period], dates: int) -> float:
    """Give the smallest p behind the headline, after Bonferroni's correction for the dates and the tests."""
    corrected, counted = [], result.headline_findings
    for period, finding in zip(periods, result.findings, strict=True):
        if finding in counted:
            p_values = period.p_values or [1.0]
            corrected.append(min(p_values) * len(p_values) * (1 if finding.date == ALL else dates))
    return min(corrected)


def _certainty(result: TrialResult) -> str:
    measured, total = int(result.plots["measured"].sum()), len(result.plots)
    if result.lab_work is None:
        dates = "" if measured == total else " on the dates with lab values"
        return f"Every plot has a value of its own{dates}, so none was estimated."
    now, step, whole = (result.lab_work.iloc[row] for row in (0, 1, -1))
    opening = (
        f"Of {total} values, {measured} came from the lab, and the rest from the spectra and the design."
    )
    unsampled = " Dates with no lab value are far less certain." if result.dates_without_lab_values else ""
    if now["model_share"] < SLIGHT:
        where = " on the dates with lab values" if unsampled else ""
        return f"{opening} That adds next to no uncertainty{where}.{unsampled}"
    margins = [
        f"±{result.label.amount(rounded(row['margin'], whole['margin']))}" for row in (now, step, whole)
    ]
    outlook = f"with all plots in the lab it would be {margins[2]}"
    if len(result.lab_work) > 2:
        outlook = (
            f"{step['further_lab_values']:.0f} more lab values, one for each treatment and date, would make "
            f"that {margins[1]}, and all {whole['further_lab_values']:.0f} would make it {margins[2]}"
        )
    return (
        f"{opening} The intervals allow for that: {now['model_share']:.0%} of the uncertainty of a "
        "difference comes from the model, and the rest from the scatter between plots. The difference "
        f"between two treatments on one date is known to about {margins[0]}; {outlook}.{unsampled}"
    )
