"""How the samples were taken, as far as the data show it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaflight._utils.errors import LeaflightError
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.evaluation.design.grouping import Grouping
from leaflight.evaluation.design.holdouts import (
    Holdout,
    date_to_score_within,
    later_holdouts,
    named_holdouts,
    plot_holdout,
)
from leaflight.evaluation.design.labels import codes_of
from leaflight.evaluation.design.replicates import find_replicates, occasional_repeats
from leaflight.evaluation.design.spectral_space import SpectralSpace, copies_of, equal_rows, joined
from leaflight.evaluation.design.strata import find_strata
from leaflight.evaluation.scores import Strata
from leaflight.io.roles.applying import roles_of
from leaflight.spectra.columns import name_list
from leaflight.spectra.data import Spectra

_LEAST_UNITS = 10  # a column with so many groups, held out whole, names plots rather than sites or years


@dataclass(frozen=True)
class SamplingDesign:
    """Which samples belong together, and which labels could pass for skill.

    ``holdouts`` are the ways to hold samples out, the headline's first. Samples with equal ``replicates``
    are scans of one thing at one time, and those with equal ``subjects`` are of one plot or plant at any
    time. ``date`` and ``plot`` are the columns of sampling dates and of plots that were sampled more than
    once, as ``labels_for`` takes them. Scores are also taken within each of ``strata``: ``r2_within`` is for
    the first.
    """

    holdouts: list[Holdout]
    replicates: Array
    subjects: Array
    date: str | None
    strata: list[Strata]
    plot: str | None = None

    def for_test_set(self, samples: Spectra, title: str) -> "SamplingDesign":
        """Describe other samples by the same columns, for scoring them."""
        each = np.arange(len(samples))
        plots = each if self.plot is None else codes_of(samples, self.plot) + 1
        strata = [replace(old, codes=codes_of(samples, old.column)) for old in self.strata]
        varied = [new for new in strata if np.ptp(new.codes)]
        return SamplingDesign([Holdout(plots, None, title)], each, each, self.date, varied, self.plot)


def find_design(
    samples: Spectra,
    y: Array,
    notes: list[str],
    *,
    group: str | Sequence[str] | None = None,
    components: Array | None = None,
) -> SamplingDesign:
    """Choose what to hold out of cleaned samples with the lab values ``y``. ``group`` overrules it.

    Samples that are no spectra are compared by the ``components`` of their inputs. A few columns can agree by
    chance, so those are copies only if their lab values agree too.
    """
    roles = roles_of(samples)
    copies = (
        copies_of(samples) if components is None else equal_rows(np.column_stack([components, y / y.std()]))
    )
    if not Holdout(copies).possible:
        raise LeaflightError(f"The {len(y)} samples hold only {copies.max() + 1} distinct spectra.")
    names = name_list(group)
    at_random = [name.casefold() for name in names] == ["none"]
    holdouts = [] if at_random else named_holdouts(samples, names, copies)
    dated_by, plots = date_to_score_within(samples, roles), plot_holdout(samples, roles, copies)
    space = SpectralSpace.of(samples) if components is None else SpectralSpace.of_rows(components)
    found = find_replicates(samples, y, space, roles, dated_by)
    if found and plots and roles.plot_is_assumed and not found.lies_within(plots.groups):
        plots = None  # then what looked like blocks numbers the scans of a sample
    found, replicates = _replicates(found, y, space, copies, plots, at_random)
    if plots and not names:
        notice(
            f"'{plots.column}' repeats, so each is held out whole: a random split would test on what it has "
            f"trained on. {option('group')} overrules that.",
            notes,
            code="plots-found",
            weight="record",
            option="group",
        )
        holdouts = [plots]
    holdouts = [holdouts[0].keeping_whole(replicates), *holdouts[1:]] if holdouts else [Holdout(replicates)]
    if found and not (plots and found.lies_within(plots.groups)) and found.lies_within(holdouts[0].groups):
        _announce(found, notes)
    headline = holdouts[0]
    if not at_random:
        for holdout in [*filter(None, [plots]), *later_holdouts(samples, roles, dated_by, copies)]:
            if holdout.column not in [other.column for other in holdouts]:
                holdouts.append(holdout)
    if headline.column:
        holdouts.append(Holdout(replicates))

    plot = plots.column if plots else None
    if plot is None and found and found.column in samples.samples:
        plot = found.column
    skipped = [plot, headline.column] if headline.groups.max() + 1 >= _LEAST_UNITS else [plot]
    many_plots = plots is not None and plots.groups.max() + 1 >= _LEAST_UNITS
    subjects = plots.keeping_whole(replicates).groups if plots and many_plots else replicates
    strata = find_strata(samples, y, subjects, roles, dated_by, skipped)
    return SamplingDesign(holdouts, replicates, subjects, dated_by, strata, plot)


def _replicates(
    found: Grouping | None,
    y: Array,
    space: SpectralSpace,
    copies: Array,
    plots: Holdout | None,
    at_random: bool,
) -> tuple[Grouping | None, Array]:
    """Give any grouping that runs through the samples, and a number for each sample that replicates share."""
    if found and at_random and found.disagreement > 1e-12:
        found = None  # only scans that share one lab value stay together against the user's word
    if found and plots and (not found.agrees if found.lies_within(plots.groups) else _crosses(found, plots)):
        found = None
    codes = occasional_repeats(y, space)
    if found:
        codes[found.rows] = len(y) + found.codes[found.rows]
    codes = joined(copies, codes)
    return (found, codes) if Holdout(codes).possible else (None, copies)


def _crosses(found: Grouping, plots: Holdout) -> bool:
    """Tell whether groups run across the plots, as dates do: joined, the two would leave few groups."""
    together = joined(found.codes, plots.groups).max() + 1
    return bool(together < min(found.codes.max(), plots.groups.max()) / 2)


def _announce(found: Grouping, notes: list[str]) -> None:
    notice(
        f"The rows {found.reason} look like repeat scans of one sample ({len(found.rows)} rows in "
        f"{found.count} groups), so each group is held out whole. {option('group')} overrules that.",
        notes,
        code="replicates-found",
        option="group",
        groups=found.count,
    )
