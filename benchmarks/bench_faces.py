"""Trials, seasons and zones through the command, Python and the app, on small and large simulated input.

A command's time includes starting Python, reading and writing. Python reads and computes, and writes nothing.
The app is timed from the button to the drawn result, in its first run, which also imports what it needs.
"""

import logging
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from bench_app import write_project
from bench_fields import write_image
from bench_seasons import large_season
from harness import command, seconds
from support.browser import User, chromium, running_app

import leaflight as ll

RULE = {"rule": "more-on-poor", "mean_rate": 60, "min_rate": 30, "max_rate": 90, "width": 6}


class Screen(NamedTuple):
    """Where a job is started in the app, and the words that show that it is done."""

    path: str
    button: str
    done: str
    tab: str = ""


def split_plot(path, blocks, cultivars, dates):
    """Write a trial of four rates with leaf spectra, in which a quarter of the plots have a lab value."""
    random, days = np.random.default_rng(0), pd.date_range("2025-05-01", periods=dates, freq="10D")
    plots = pd.DataFrame(
        product(range(1, blocks + 1), (0, 60, 120, 180), [f"C{k}" for k in range(cultivars)]),
        columns=["block", "n_rate", "cultivar"],
    )
    table = pd.concat([plots.assign(plot=plots.index + 1, date=day) for day in days], ignore_index=True)
    cab = 30 + table["n_rate"] / 9 + random.normal(0, 3, len(table))
    leaves = ll.simulate({"cab": cab}, "leaf", bands="400:1000:2").to_frame().reset_index(drop=True)
    leaves *= random.normal(1, 0.01, leaves.shape)
    measured = (table["block"] + table["date"].rank(method="dense") + table["plot"]) % 4 == 0
    pd.concat([table.assign(cab=cab.where(measured).round(1)), leaves.round(4)], axis=1).to_csv(
        path, index=False
    )
    return f"{len(plots):,} plots × {dates} dates"


def in_the_app(browser, folder, choices, screens):
    """Give the seconds that each screen's job takes, one after the other in a new project."""
    project, times = write_project(Path(tempfile.mkdtemp(dir=folder)), **choices), []
    with running_app(project) as address:
        user = User(browser, address)
        user.page.goto(address)
        for screen in screens:
            user.go(screen.path)
            if screen.tab:
                user.tab(screen.tab)
            user.page.get_by_role("button", name=screen.button, exact=True).first.wait_for()
            user.page.wait_for_timeout(3000)  # as long as a user takes to check the form
            start = time.perf_counter()
            user.press(screen.button)
            user.sees(screen.done)
            user.page.wait_for_function("!document.querySelector('.q-skeleton')")  # a figure's placeholder
            times.append(time.perf_counter() - start)
        user.page.close()
    return times


def row(job, size, arguments, twin, app):
    whole = seconds(lambda: command(*arguments, "--overwrite"), 2)
    print(f"{job:<28} {size:<26} {whole:7.1f} s {seconds(twin, 2):7.2f} s {app:7.1f} s", flush=True)


def flags(options):
    return [word for name, value in options.items() for word in ("--" + name.replace("_", "-"), value)]


def trial(browser, folder, *size):
    table, design = folder / "trial.csv", {"factors": "n_rate,cultivar", "block": "block"}
    size, design = split_plot(table, *size), design | {"main_plot": "n_rate"}
    choices = {"read": {"paths": [str(table)]}, "train": {"target": "cab"}, "trial": design}
    [app] = in_the_app(browser, folder, choices, [Screen("/trial", "Compare", "Means through the season")])
    arguments = ["trial", table, "-t", "cab", *flags(design), "-o", folder / "trial"]
    row("trial, a split plot", size, arguments, lambda: ll.trial(ll.read(table), "cab", **design), app)


def season(browser, folder, plots, flights):
    large_season(table := folder / "season.csv", plots, flights)
    size, model, out = f"{plots:,} plots × {flights} flights", folder / "season", ["-o", folder / "out.csv"]
    choices = {"read": {"paths": [str(table)]}, "train": {"target": "yield"}, "curves": {"target": "NDRE"}}
    screens = [
        Screen("/model", "Fit", "Which few flights would do?"),
        Screen("/model", "Predict", f"for {plots:,} plots", "Predict"),
        Screen("/explore", "Follow", "Area under NDRE", "Curves"),
    ]
    fit, predict, curves = in_the_app(browser, folder, choices, screens)
    arguments = ["fit", table, "-t", "yield", "-o", model]
    row("fit, a season", size, arguments, lambda: ll.fit(ll.read(table), "yield"), fit)
    saved = model / "model.leaflight"
    arguments = ["predict", saved, table, *out]
    row("predict, a season", size, arguments, lambda: ll.load(saved).predict(ll.read(table)), predict)
    row(
        "curves",
        size,
        ["curves", table, "-t", "NDRE", *out],
        lambda: ll.curves(ll.read(table), "NDRE"),
        curves,
    )


def zones(browser, folder, megapixels):
    write_image(image := folder / "image.tif", megapixels, 5)
    bands, ndvi = "475,560,668,717,842", folder / "ndvi.tif"
    choices = {"image": {"paths": [str(image)], "wavelengths": bands}, "zones": RULE}
    screens = [
        Screen("/map", "Make the map", "Open to print", "Map"),
        Screen("/map", "Make zones", "Save for the USB stick", "Zones"),
    ]
    _, app = in_the_app(browser, folder, choices, screens)
    ll.map(image, output=ndvi, index="NDVI", wavelengths=bands, overwrite=True)
    arguments = ["zones", ndvi, *flags(RULE), "--format", "isoxml", "-o", folder / "stick"]
    row("zones, by a rule", f"{megapixels} megapixels", arguments, lambda: ll.zones(ndvi, **RULE), app)


def run():
    logging.getLogger("leaflight").setLevel(logging.ERROR)
    print(f"{'':<55} {'command':>9} {'Python':>9} {'app':>9}")
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        for size in ((4, 3, 3), (8, 12, 8)):
            trial(browser, Path(name), *size)
        for size in ((100, 8), (2000, 15)):
            season(browser, Path(name), *size)
        for megapixels in (4, 40):
            zones(browser, Path(name), megapixels)


if __name__ == "__main__":
    run()
