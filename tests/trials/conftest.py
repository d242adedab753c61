import numpy as np
import pandas as pd
import pytest

import leaflight as ll


@pytest.fixture(scope="session")
def scanned():
    """``scanned(table)`` gives each row a simulated spectrum, which tells nothing about it."""

    def scan(table):
        noise = np.random.default_rng(0).normal(1, 0.03, (len(table), 5))
        values = noise * [0.04, 0.09, 0.04, 0.2, 0.45]
        return ll.Spectra(values, [475, 560, 668, 717, 842], table.reset_index(drop=True))

    return scan


@pytest.fixture
def sheet():
    """A simulated trial with all lab values: four rates in four blocks, on three dates."""
    random = np.random.default_rng(1)
    index = pd.MultiIndex.from_product(
        [["2025-05-01", "2025-05-20", "2025-06-10"], range(1, 5), [0, 60, 120, 180]]
    )
    table = index.to_frame(index=False, name=["date", "block", "rate"])
    table["plot"] = 100 * table["block"] + table["rate"] // 60 + 1
    of_plots = np.tile(random.normal(0, 1, 16), 3)
    table["y"] = (
        30
        + table["block"]
        + table["rate"] / 40 * (1 + table.index // 16)
        + of_plots
        + random.normal(0, 1.5, 48)
    )
    return table


@pytest.fixture(scope="session")
def plain():
    """``plain(table)`` makes a table with no bands."""
    return lambda table: ll.Spectra(np.empty((len(table), 0)), [], table.reset_index(drop=True))


@pytest.fixture(scope="session")
def crossed():
    """``crossed(block=4, a=3)`` has every combination once. ``y`` is noise, plus that of any ``units``."""

    def cross(seed=0, units=(), **levels):
        table = pd.MultiIndex.from_product(map(range, levels.values())).to_frame(
            index=False, name=list(levels)
        )
        random = np.random.default_rng(seed)
        table["y"] = random.normal(20, 1, len(table))
        for columns in units:
            codes = table.groupby(columns.split(":")).ngroup()
            table["y"] += random.normal(0, 1.5, codes.max() + 1)[codes]
        return table

    return cross
