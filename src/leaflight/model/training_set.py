"""From scans and lab values to the samples that a method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.limits import check_limit
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.core.data import Data
from leaflight.evaluation.design.holdouts import Holdout
from leaflight.evaluation.design.labels import carried_down
from leaflight.evaluation.design.sampling import SamplingDesign, find_design
from leaflight.evaluation.design.spectral_space import copies_of
from leaflight.evaluation.design.units import check_units, converted, is_one_unit
from leaflight.evaluation.score_table import COLUMNS, FLIGHTS, SPECTRA
from leaflight.io.join.filters import matches
from leaflight.io.roles.applying import roles_of, with_roles
from leaflight.io.tables.lab_values import lab_values
from leaflight.model.covariates import Covariate, input_columns, with_covariates
from leaflight.model.flights.choice import APART, one_value_per_plot
from leaflight.model.flights.season import Season
from leaflight.model.flights.training import lines_to_hold_out, need_whole_plots, training_plots
from leaflight.model.table_inputs import leading_components
from leaflight.model.training_rows import TrainingRows
from leaflight.ops.basic import Op
from leaflight.physics.geometry import angles_in_columns
from leaflight.spectra.bands import Bands
from leaflight.spectra.cleaning import Cleaning, DropBands, plan_cleaning
from leaflight.spectra.columns import name_list
from leaflight.spectra.data import Spectra, need_spectra
from leaflight.spectra.level import level_name
from leaflight.spectra.replicates import average_replicates
from leaflight.spectra.screening import NO_LAB_VALUE, set_aside
from leaflight.spectra.trait_label import TraitLabel, label_of, relabelled
from leaflight.spectra.traits import TRAITS, trait_name

LEAST_SAMPLES = 8


@dataclass(frozen=True)
class Training:
    """Cleaned, labelled samples and how they may be split.

    ``data`` and ``spectra`` hold the same samples in the same order, and ``data.groups`` are those of
    ``holdouts[0]``. ``scans`` has every scan that was read, with the reason for any that is not used.
    ``test`` holds the samples that were put aside as a test set. ``label`` has the trait's name and unit.

    In a ``season``, the samples are plots without bands, but ``test`` still has a sample for each date.
    Where the inputs are no single spectrum, ``front`` takes them to a few components, and ``remembered`` is
    what the model will recognise them by.
    """

    target: str
    data: Data
    spectra: Spectra
    scans: Spectra
    source_bands: Bands
    cleaning: Cleaning
    covariates: tuple[Covariate, ...]
    design: SamplingDesign
    test: Spectra | None = None
    test_condition: str | None = None
    notes: list[str] = field(default_factory=list)
    label: TraitLabel = field(kw_only=True)
    cleaned_bands: Bands | None = None  # what cleaning left, if a study then narrowed or resampled it
    season: Season | None = None
    front: Op | None = None
    remembered: TrainingRows | None = None

    @property
    def source(self) -> str:
        """What a verdict says was learned from."""
        return FLIGHTS if self.season else SPECTRA if len(self.spectra.bands) else COLUMNS

    @property
    def size(self) -> str:
        """How much there is to learn from, as in "80 samples × 5 bands"."""
        if self.season is not None:
            return f"{len(self.data):,} plots × {len(self.season.times)} flights"
        bands = len(self.spectra.bands)
        if bands:
            return f"{len(self.data):,} {self.cleaning.level} samples × {bands:,} bands"
        return f"{len(self.data):,} samples × {len(self.covariates)} columns"

    @property
    def described(self) -> Array:
        """What the domain is learned from: the spectra, or the components of other inputs."""
        return self.spectra.values.astype(float) if self.front is None else self.front(self.data.X)

    @property
    def holdouts(self) -> list[Holdout]:
        """The ways to hold samples out, the headline's first."""
        return self.design.holdouts

    @property
    def date(self) -> str | None:
        """The column of sampling dates, if there is one."""
        return self.design.date


def prepare(
    spectra: Spectra,
    target: str,
    *,
    group: str | Sequence[str] | None = None,
    date: str | None = None,
    covariates: str | Sequence[str] | None = None,
    test: str | None = None,
    level: str | None = None,
    trait: str | None = None,
    units: str | None = None,
    label: str | None = None,
    unit: str | None = None,
    drop_bands: DropBands = None,
    resample: Any = None,
    season: str | None = APART,
    tables: bool = False,
) -> Training:
    """Clean the labelled scans, average them into samples and decide what to hold out.

    With ``tables``, samples that have no bands are learned from by their ``covariates``.
    """
    target = str(need_spectra(spectra).column(target).name)
    spectra = _with_labels(spectra.replace(notes=spectra.notes), target, name_list(group), date)
    together = one_value_per_plot(spectra, roles_of(spectra), target, season)
    spectra = _with_values(spectra if together is None else together, target)
    one_unit = is_one_unit(units)
    named = label_of(spectra, target)
    if units and not one_unit:
        # The sheet's unit may be that of the values that are converted.
        spectra, named = converted(spectra, target, units), TraitLabel(named.name)
    named = relabelled(named, label, unit)
    notes = list(spectra.notes)
    trait = None if trait is None else trait_name(trait)
    extra = tuple(Covariate.of(spectra, name) for name in name_list(covariates))
    if target in [covariate.name for covariate in extra]:
        raise LeaflightError(
            f"'{target}' is the target, so it cannot also be a covariate.", code="covariate-is-target"
        )
    complete = extra if together is None else ()  # a season can do without some of its values
    spectra = without_covariate_gaps(spectra, complete)

    aside = _test_scans(spectra, test)
    level = level or ("canopy" if trait and TRAITS[trait].level == "canopy" else None)
    if tables and not len(spectra.bands):
        _need_covariates(spectra, target, extra)
        cleaning = Cleaning(level_name(level or "canopy"), spectra.bands)
    else:
        cleaning = plan_cleaning(
            spectra.take(~aside) if test else spectra, level, drop_bands, resample, notes
        )
    scans = cleaning.per_scan(spectra.replace(notes=notes))
    notes = scans.notes
    samples, held = usable_samples(scans, complete), None
    if test:
        samples, held = _split_off(samples, scans.scans["sample"][aside], test, notes)
    y = lab_values(samples, target)
    check_target(target, y, LEAST_SAMPLES)
    if not one_unit:
        check_units(samples, target, y)

    flights, names, front, remembered = None, samples.samples.index.to_numpy(), None, None
    if together is None:
        X, columns = with_covariates(samples, extra), input_columns(cleaning.bands, extra)
    else:
        need_whole_plots(scans, aside, group)
        flights, samples, X, names = training_plots(samples, target, extra, notes)
        y, columns = lab_values(samples, target), flights.layout(cleaning.bands, extra).side_by_side()
        check_target(target, y, LEAST_SAMPLES)
        group = group or lines_to_hold_out(samples, notes)
    data = Data(X, y, columns, None, cleaning.level, trait, _angles(samples))
    if not columns.n_bands:
        front, remembered = leading_components(data), TrainingRows.of(names, y, X)
    design = find_design(samples, y, notes, group=group, components=None if front is None else front(X))
    return Training(
        target,
        replace(data, groups=design.holdouts[0].groups),
        samples,
        scans,
        spectra.bands,
        cleaning,
        extra,
        design,
        held,
        test,
        notes,
        label=named,
        season=flights,
        front=front,
        remembered=remembered,
    )


def _need_covariates(spectra: Spectra, target: str, covariates: tuple[Covariate, ...]) -> None:
    if not covariates:
        numbers = [str(name) for name in spectra.samples.select_dtypes("float") if name != target]
        raise LeaflightError(
            f"The table has no bands, so name the columns to learn from with {option('covariates')}. Its "
            f"other measurements are {listing(numbers, 12) or 'none'}. Bands are headed by their wavelength, "
            "such as 550 or 550nm.",
            code="no-bands",
            option="covariates",
        )


def labelled(spectra: Spectra, target: str, grouping: Sequence[str] = (), date: str | None = None) -> Spectra:
    """Read the target as a number, and set aside the scans of samples without one.

    ``grouping`` lists the columns that the user named as groups, and ``date`` overrules that role.
    """
    name = str(spectra.column(target).name)
    return _with_values(_with_labels(spectra, name, grouping, date), name)


def _with_labels(spectra: Spectra, name: str, grouping: Sequence[str], date: str | None) -> Spectra:
    """Carry down labels that stand only on a group's first row, while it is still there. Settle the roles."""
    return with_roles(carried_down(spectra, name, [*grouping, *name_list(date)]), date=date)


def _with_values(spectra: Spectra, name: str) -> Spectra:
    values = pd.Series(lab_values(spectra, name))
    used = spectra.usable
    by_sample = values.where(used).groupby(spectra.scans["sample"].to_numpy())
    if (torn := by_sample.transform("nunique") > 1).any():
        raise LeaflightError(
            f"Scans with the same id have different values of {name}: "
            f"{listing(spectra.scans['sample'][torn].unique())}. If they are different samples, say what "
            f"tells them apart, as in {option('on', 'id,date')} when reading.",
            code="id-with-two-values",
            option="on",
        )
    y = by_sample.transform("first").to_numpy()
    if np.isnan(y).all():
        raise LeaflightError(
            f"None of the {len(spectra)} scans has a value of {name}. Check the join ({option('on')}).",
            code="no-lab-values",
            option="on",
        )
    return set_aside(spectra.replace(samples=spectra.samples.assign(**{name: y})), np.isnan(y), NO_LAB_VALUE)


def without_covariate_gaps(spectra: Spectra, covariates: tuple[Covariate, ...]) -> Spectra:
    """Set aside the scans that lack a value of any covariate."""
    for covariate in covariates:
        spectra = set_aside(spectra, np.isnan(covariate.encode(spectra)[:, 0]), f"no {covariate.name}")
    return spectra


def usable_samples(scans: Spectra, covariates: tuple[Covariate, ...] = ()) -> Spectra:
    """Make a row for each sample that cleaning left a scan of."""
    samples = average_replicates(scans)
    samples = samples.take(samples.usable)
    for covariate in covariates:
        if (torn := np.isnan(covariate.encode(samples)[:, 0])).any():
            raise LeaflightError(
                f"The scans of {listing(samples.samples.index[torn])} differ in the covariate "
                f"'{covariate.name}'. Give each sample one value, or add that column to {option('on')}.",
                code="covariate-differs",
                option="on",
            )
    return samples


def _test_scans(spectra: Spectra, condition: str | None) -> Array:
    if not condition:
        return np.zeros(len(spectra), dtype=bool)
    aside = spectra.scans["sample"].isin(spectra.scans["sample"][np.asarray(matches(spectra, condition))])
    if aside.all() or not aside.any():
        raise LeaflightError(
            f"{option('test', condition)} picks {aside.sum()} of {len(aside)} scans; it must split them.",
            code="bad-test-set",
            option="test",
        )
    return aside.to_numpy()


def _split_off(samples: Spectra, ids: pd.Series, test: str, notes: list[str]) -> tuple[Spectra, Spectra]:
    """Separate the training samples and the test set. A copy of a test spectrum is in neither."""
    held = samples.samples.index.isin(ids)
    copies = copies_of(samples) if len(samples.bands) else np.arange(len(samples))
    if held.sum() < 2:
        raise LeaflightError(
            f"{option('test', test)} leaves {held.sum()} usable samples to test on; it needs two.",
            option="test",
        )
    text = f"Kept the {held.sum()} samples with {test} out of all fitting, as a test set."
    notice(text, notes, code="test-set", weight="record")
    out = np.isin(copies, copies[held])
    if len(twins := samples.samples.index[out & ~held]):
        notice(
            f"Left out {listing(twins, 4)}: each has the same spectrum as a test sample.",
            notes,
            code="twins-left-out",
        )
    return samples.take(~out), samples.take(held)


def check_target(target: str, y: Array, least: int) -> None:
    """Refuse lab values that are too few, too many or all equal."""
    check_limit("labelled samples", len(y))
    if len(y) < least:
        raise LeaflightError(
            f"Only {len(y)} samples have both a usable scan and {target}. That is too few to learn "
            f"from and to score: it takes at least {least}. Without lab values, use estimate.",
            code="too-few-samples",
        )
    if not np.ptp(y):
        raise LeaflightError(
            f"{target} is constant: {y[0]:g} in all {len(y)} samples. There is nothing to learn.",
            code="constant-target",
        )


def _angles(samples: Spectra) -> dict[str, Array]:
    """Collect the sun and view angles that every sample has."""
    angles = angles_in_columns(samples.samples)
    return {name: values for name, values in angles.items() if np.isfinite(values).all()}
