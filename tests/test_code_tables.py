"""The manual's tables of indices, methods, parameters, sensors, curves and limits come from the code."""

import runpy
from pathlib import Path

import pytest

from leaflight._utils.limits import LIMITS
from leaflight.features.catalog import STEPS
from leaflight.features.index_table import SETS, table
from leaflight.geo.zones.options import CURVES
from leaflight.learners.catalog import LEARNERS
from leaflight.physics.parameters import PARAMETERS
from leaflight.spectra.sensors import CAMERAS

ROOT = Path(__file__).parents[1]


def test_the_site_lists_all_that_the_code_offers():
    pytest.importorskip("markdown")
    with_tables = runpy.run_path(str(ROOT / "tools/code_tables.py"))["with_tables"]
    pages = (ROOT / "docs").rglob("*.md")
    text = with_tables("\n".join(page.read_text("utf-8") for page in pages))
    listed = {line.split("|")[1].strip(" `") for line in text.splitlines() if line.startswith("|")}
    in_the_prose = {"default", "bp-adaboost", *(name for name in LEARNERS if name.endswith("-tl"))}
    assert {*table(), *SETS, *STEPS, *LEARNERS, *PARAMETERS} - in_the_prose <= listed
    assert {*CAMERAS, *CURVES} <= listed
    assert all(f"| {what} | {count:,} |" in text.casefold() for what, count in LIMITS.items())
    assert "<!-- The site lists the" not in text
