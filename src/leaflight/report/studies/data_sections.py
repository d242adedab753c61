"""The sections that describe all samples."""

from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.records import Array
from leaflight._utils.words import capitalised
from leaflight.learners.networks.pretraining import same_unit
from leaflight.physics.description import parameter_in_words
from leaflight.physics.parameters import PARAMETERS
from leaflight.report import figures
from leaflight.report.pairs.page import heat_map_figure
from leaflight.report.studies.section import BOXES, Section, boxes, count_range, panels
from leaflight.report.style import COLOURS, COLUMN, GREY, PAGE, new_figure
from leaflight.spectra.traits import TRAITS
from leaflight.studies.recipe import ShowTable
from leaflight.studies.summaries import data as summaries

_LOW_TO_HIGH = ("#c8b900", "#5ec962", "#21918c", "#3b528b", "#440154")


def target(section: Section, show: ShowTable) -> None:
    """Describe the lab values, overall and by group."""
    name, sets = section.study.training.label.axis(), summaries.lab_value_sets(section.study)
    section.table(
        summaries.lab_value_statistics(sets), f"{name}: statistics of the lab values. Kurtosis is the excess"
    )
    figure, (left, right) = panels(2, 2, max(1.8, 0.2 * len(sets)))
    left.hist(sets["all"], "sturges", rwidth=0.92, color=GREY)
    left.set(xlabel=name, ylabel="Samples")
    left.locator_params("y", integer=True)
    column = "" if section.study.labels is None else section.study.labels.name
    boxes(right, sets, {f"{column} {group}": colour for group, colour in section.group_colours().items()})
    right.set(xlabel=name)
    section.figure(figure, f"The lab values (a) of all samples, and (b) of each set. {BOXES}")


def spectra(section: Section, show: ShowTable) -> None:
    """Draw mean spectra by lab value and by group, and a few under each transform."""
    study = section.study
    nm, values = study.training.spectra.wavelengths, study.training.spectra.values
    figure = figures.spectra(nm, values, study.y, study.training.label)
    section.figure(
        figure,
        "The mean spectrum of the samples in each third of the lab values. The grey band runs from the 5th "
        "to the 95th percentile of all spectra.",
    )
    if study.labels is not None:
        figure, axes = new_figure(PAGE, 2.5)
        colours = section.group_colours()
        for group, mean in summaries.group_means(study, colours).items():
            figures.draw_spectrum(axes, nm, mean, color=colours[group], linewidth=0.9)
        axes.set(xlabel="Wavelength (nm)", ylabel="Reflectance")
        axes.legend(axes.lines, list(colours), title=study.labels.name)
        some = f", for the {len(colours)} largest groups" if len(colours) < study.labels.nunique() else ""
        section.figure(figure, f"The mean spectrum by {study.labels.name}{some}.", "groups")
    if nested := summaries.nested_means(study, len(COLOURS)):
        _nested_spectra(section, nested)
    if show.features:
        features = summaries.transformed(study, show)
        rows = np.argsort(study.y)[np.linspace(0, len(study.y) - 1, len(_LOW_TO_HIGH)).astype(int)]
        figure, each = panels(len(features), 3, 1.5, sharex=True)
        for axes, (label, data) in zip(each, features.items(), strict=True):
            nm = data.columns.need_bands("A curve").centres
            for row, colour in zip(rows, _LOW_TO_HIGH, strict=True):
                figures.draw_spectrum(axes, nm, data.X[row], color=colour, linewidth=0.5)
            axes.set_title(label)
        figure.supxlabel("Wavelength (nm)", fontsize=8)
        figure.supylabel("Reflectance, or its transform", fontsize=8)
        amounts = [study.training.label.amount(value) for value in study.y[rows]]
        figure.legend(
            each[0].lines,
            amounts,
            title=study.training.label.title,
            loc="outside upper center",
            ncols=len(rows),
        )
        caption = "Under each transform, the samples with the lowest, quartile and highest lab values."
        section.figure(figure, caption, "transforms")


def _nested_spectra(section: Section, means: dict[str, dict[str, Array]]) -> None:
    """Draw a panel for each outer group, with a line for each main group within it."""
    nm, (main, outer, _) = section.study.training.spectra.wavelengths, section.study.groupings
    assert main is not None and outer is not None
    colours = section.group_colours()
    figure, each = panels(len(means), 2, 1.7, sharex=True, sharey=True)
    lines = {}
    for axes, (title, part) in zip(each, means.items(), strict=True):
        for name, mean in part.items():
            figures.draw_spectrum(axes, nm, mean, color=colours[name], linewidth=0.9)
            lines[name] = axes.lines[-1]
        axes.set_title(f"{outer.name} {title}")
    figure.supxlabel("Wavelength (nm)", fontsize=8)
    figure.supylabel("Reflectance", fontsize=8)
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=len(lines))
    section.figure(figure, f"The mean spectrum by {main.name} within each {outer.name}.", "within")


def spread(section: Section, show: ShowTable) -> None:
    """Draw the range of all spectra."""
    table = summaries.spectral_range(section.study)
    section.save(table, "The lowest, mean and highest reflectance in each band")
    figure, axes = new_figure(PAGE, 2.5)
    nm, (low, mean, high) = figures.broken_at_gaps(table.index.to_numpy(), table.to_numpy().T)
    axes.fill_between(nm, low, high, color=COLOURS[5], alpha=0.4, linewidth=0, label="lowest to highest")
    axes.plot(nm, mean, label="mean")
    axes.set(xlabel="Wavelength (nm)", ylabel="Reflectance")
    axes.legend()
    section.figure(figure, "The mean spectrum. The band runs from the lowest to the highest reflectance.")


def correlation(section: Section, show: ShowTable) -> None:
    """Show how each band and feature correlates with the lab values."""
    features = summaries.transformed(section.study, show)
    if bands := summaries.band_correlations(features):
        _band_correlations(section, bands)
    if named := summaries.feature_correlations(features):
        _feature_correlations(section, *named)


def _band_correlations(section: Section, found: summaries.BandCorrelations) -> None:
    p = summaries.SIGNIFICANT
    section.table(found.counts, f"Bands whose correlation has p < {p}, without allowing for their number")
    section.save(pd.DataFrame(found.curves).rename_axis("nm"), "The correlation of each band", "bands")
    figure, each = panels(len(found.curves), 1, 1.2, sharex=True)
    for axes, (label, r) in zip(each, found.curves.items(), strict=True):
        axes.axhspan(-found.limit, found.limit, color="#eeeeee")
        figures.draw_spectrum(axes, r.index.to_numpy(), r.to_numpy(), linewidth=0.6)
        axes.set(ylim=(-1, 1), ylabel="r", title=label)
    each[-1].set(xlabel="Wavelength (nm)")
    caption = f"Pearson's r of each band with the lab values, over all samples. In the grey stripe p > {p}."
    section.figure(figure, caption)


def _feature_correlations(section: Section, table: pd.DataFrame, between: pd.DataFrame) -> None:
    section.table(table, "Each feature's correlation with the lab values", "features")
    figure, axes = new_figure(COLUMN, 3.1)
    figure.colorbar(axes.imshow(between, "RdBu_r", vmin=-1, vmax=1), label="r", shrink=0.7)
    axes.set_xticks(range(len(between)), between.index, rotation=90, fontsize=6.5)
    axes.set_yticks(range(len(between)), between.index, fontsize=6.5)
    section.figure(
        figure, f"Pearson's r among the {len(between)} that correlate best with the lab values.", "features"
    )


def lookup(section: Section, show: ShowTable) -> None:
    """Show each sample's best match among simulated spectra."""
    training, found = section.study.training, summaries.best_matches(section.study, show)
    caption = f"Each sample's best match among {found.simulations:,} simulated spectra"
    headings = {"spectral_rmse": "Spectral RMSE"}
    for name in found.table.columns.intersection(list(PARAMETERS)):
        headings[name] = capitalised(parameter_in_words(name))
    if "lidf_a" in headings and found.table["lidf_a"].max() > 1:
        headings["lidf_a"] = capitalised(parameter_in_words("ala"))
    table = found.table.assign(measured=training.data.y)
    section.table(table, caption, shown=found.summary(), headings=headings)
    figure, (left, right) = panels(2, 2, 2.6, width_ratios=(4, 3))
    nm, costs, trait = found.samples.wavelengths, found.table["spectral_rmse"].to_numpy(), training.data.trait
    for colour, row in zip(COLOURS, np.argsort(costs)[[0, len(costs) // 2, -1]], strict=False):
        figures.draw_spectrum(
            left, nm, found.samples.values[row], color=colour, label=f"RMSE {costs[row]:.3f}"
        )
        figures.draw_spectrum(left, nm, found.simulated[row], color=colour, linestyle=":")
    left.set(xlabel="Wavelength (nm)", ylabel="Reflectance")
    left.legend()
    caption = "The best, the median and the worst match: measured spectra are solid, and simulated dotted."
    if trait and trait in found.table:
        caption = f"(a) {caption} (b) {_draw_matched(section, right, trait, found.table[trait].to_numpy())}"
    else:
        right.remove()
    section.figure(figure, caption)


def _draw_matched(section: Section, axes: Any, trait: str, matched: Array) -> str:
    """Set the best matches' trait against the lab values, on equal axes if they can be compared."""
    label, y, simulated = section.study.training.label, section.study.y, TRAITS[trait]
    figures.scatter(axes, y, matched)
    axes.set(xlabel=label.axis("Measured"), ylabel=f"Best match: {simulated.meaning} ({simulated.unit})")
    caption = f"The {simulated.meaning} of each sample's best match, against its lab value."
    if label.unit != simulated.unit and (label.unit or not same_unit(y, matched)):
        return f"{caption} The two are in different units, so there is no 1:1 line."
    low, high = min(y.min(), matched.min()), max(y.max(), matched.max())
    limits = low - 0.04 * (high - low), high + 0.04 * (high - low)
    axes.plot(limits, limits, color=GREY, linewidth=0.7, zorder=0)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    return f"{caption} The line is 1:1."


def pairs(section: Section, show: ShowTable) -> None:
    """Show the best band pairs and their heat maps."""
    found, named = summaries.best_pairs(section.study, show), section.study.loaded.builder.chain_label
    table = found.table.assign(transform=found.table["transform"].map(named))
    section.page.text(_pairs_used(found))
    section.table(
        found.table,
        f"The best {len(table)} pairs on all samples. Their mean |r| is {table['r'].abs().mean():.2f}, "
        f"against {found.single:.2f} for as many single bands, but the best of so many pairs owes part of "
        "its r to chance. T is a transformed band. An unstable pair's denominator changes sign",
        shown=table,
        headings={"nm1": "Band a (nm)", "nm2": "Band b (nm)"},
    )
    for heat_map in found.heat_maps:
        name = named(heat_map.transform)
        figure = heat_map_figure(heat_map._replace(transform=name), section.study.training.label.name, table)
        caption = (
            f"Pearson's r of every pair of bands under {name}, over all samples. Rings mark up to three "
            "of the table's pairs in each panel, and grey marks gaps in the spectrum."
        )
        section.figure(figure, caption, heat_map.transform)


def _pairs_used(found: summaries.BestPairs) -> str:
    """Say how many pairs pass the limit, and what follows for the models."""
    count, passed = len(found.table), int((found.table["r"].abs() > found.limit).sum())
    limit = f"the limit of |r| > {found.limit:g}"
    if passed == count:
        text = f"All of the best {count} pairs pass {limit}."
    elif passed:
        text = (
            f"Only {passed} of the best {count} pairs {'passes' if passed == 1 else 'pass'} {limit}, so a "
            "model of all samples leaves out the others."
        )
    else:
        text = f"No pair passes {limit}, so a model of all samples uses the best {count}."
    if found.in_splits:
        text += f" Each training part made its own search, and used {count_range(found.in_splits)}."
        if 0 < passed < count and count in found.in_splits:
            text += f" A part in which no pair passes uses the best {count}."
    return text
