"""A Markdown extension that makes the manual's tables of indices, methods and the like from the code."""

import csv
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor

from leaflight._utils.limits import LIMITS
from leaflight.core.catalog import Entry
from leaflight.features.catalog import STEPS
from leaflight.features.index_table import SETS
from leaflight.features.index_table import table as index_table
from leaflight.learners.catalog import LEARNERS, NETWORKS
from leaflight.learners.networks.transfer import TUNINGS
from leaflight.physics.parameters import parameter_rows
from leaflight.spectra.sensors import CAMERAS, SATELLITES

MARKER = re.compile(r"<!-- The site lists the (\w+) here\. -->")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _settings(entry: Entry, without: Iterable[str] = ()) -> str:
    settings = entry.build().settings()
    return _names(
        key if value is None else f"{key}={list(value) if isinstance(value, tuple) else value!r}"
        for key, value in settings.items()
        if key not in ("seed", *without)
    )


def _indices() -> str:
    rows = (
        (index.name, f"`{index.formula}`", index.purpose, index.source) for index in index_table().values()
    )
    return _table(["Name", "Formula", "Purpose", "Source"], rows)


def _sets() -> str:
    return _table(["Set", "Indices"], ((f"`{name}`", ", ".join(SETS[name].split())) for name in SETS))


def _steps() -> str:
    rows = (
        (f"`{name}`", f"`{type(entry.build()).__name__}`", entry.summary, _settings(entry))
        for name, entry in STEPS.items()
    )
    return _table(["Step", "Class", "What it gives", "Settings and their defaults"], rows)


def _learners() -> str:
    elsewhere = ("learners.networks", "learners.stacking", "learners.default")
    names = [name for name, entry in LEARNERS.items() if not entry.location.startswith(elsewhere)]
    rows = ((f"`{name}`", LEARNERS[name].build().proper_name(), _settings(LEARNERS[name])) for name in names)
    return _table(["Name", "What it is", "Settings and their defaults"], rows)


def _stacks() -> str:
    stacks = {name: entry.build() for name, entry in LEARNERS.items() if "stacking" in entry.location}
    rows = ((f"`{name}`", _names(stack.bases), f"`{stack.meta}`") for name, stack in stacks.items())
    return _table(["Name", "Base learners", "Meta-learner"], rows)


def _networks() -> str:
    common = ("epochs", "batch", "rate", "l2", "dropout", "patience", "max_bands")
    rows = []
    for name, entry in NETWORKS.items():
        network = entry.build()
        layers, training = " ".join(network.layers_in_words()), network.plan.in_words()
        rows.append((f"`{name}`", layers, _settings(entry, common), str(network.bands), training))
    return _table(["Name", "Layers, as a report words them", "Own settings", "Most bands", "Training"], rows)


def _tunings() -> str:
    rows = []
    for name, stages in TUNINGS.items():
        words = (stage.in_words("The head was" if stage.head_only else "All layers were") for stage in stages)
        rows.append((f"`{name}`", " ".join(words) or "Nothing is trained."))
    return _table(["`tuning`", "As a report words it"], rows)


def _parameters() -> str:
    rows = ((f"`{name}`", *cells) for name, *cells in parameter_rows())
    return _table(["Name", "Meaning", "Unit", "Default", "Valid"], rows)


def _sensors() -> str:
    rows = [(_names(SATELLITES), "Their measured responses")]
    for name, bands in CAMERAS.items():
        rows.append((f"`{name}`", ", ".join(f"{centre}/{width}" for centre, width in sorted(bands.values()))))
    return _table(["`--sensor`", "Centres and widths in nm"], rows)


def _curves() -> str:
    text = files("leaflight.spectra").joinpath("tables/critical_nitrogen.csv").read_text("utf-8")
    _, *curves = csv.reader(text.splitlines())
    rows = ((f"`{name}`", *cells) for name, *cells in curves)
    return _table(["Curve", "a", "b", "Lowest mass, t/ha", "W is that of", "Source"], rows)


def _limits() -> str:
    return _table(["What", "Limit"], ((what.capitalize(), f"{count:,}") for what, count in LIMITS.items()))


TABLES = {
    "indices": _indices,
    "sets": _sets,
    "steps": _steps,
    "learners": _learners,
    "stacks": _stacks,
    "networks": _networks,
    "tunings": _tunings,
    "parameters": _parameters,
    "sensors": _sensors,
    "curves": _curves,
    "limits": _limits,
}


def with_tables(text: str) -> str:
    """Replace each marker in a page with its table."""
    return MARKER.sub(lambda found: TABLES[found[1]](), text)


class _InsertTables(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        return with_tables("\n".join(lines)).split("\n")


class CodeTables(Extension):
    """Fill in the tables that pages ask for."""

    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_InsertTables(md), "code_tables", priority=40)
