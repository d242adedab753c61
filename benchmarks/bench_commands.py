"""Each command and its Python twin, on simulated input of the usual size and of ten times that or more.

A command's time includes starting Python, reading and writing. A twin starts from what is already read,
except for ``read``, and writes nothing, except for ``map``. Caches are warm.
"""

import logging
import shutil
import tempfile
from pathlib import Path

from bench_fit import leaves
from harness import command, seconds

import leaflight as ll


def row(job, size, arguments, twin, repeats):
    whole = seconds(lambda: command(*arguments, "--overwrite"), repeats)
    print(f"{job:<16} {size:<28} {whole:8.2f} s {seconds(twin, repeats):8.2f} s", flush=True)


def on_tables(home, scans, labelled, repeats):
    table, lab = leaves(scans, home / "scans.csv"), leaves(labelled, home / "lab.csv")
    spectra, training = ll.read(table), ll.read(lab)
    model, path, out = ll.fit(training, "cab"), home / "model.leaflight", ["-o", home / "out.csv"]
    model.save(path)
    later = ll.read(leaves(labelled // 5, home / "later.csv"))
    folder, target = ["-o", home / "out"], ["--target", "cab"]
    for job, count, arguments, twin in [
        ("read", scans, [table, "-o", home / "out.parquet"], lambda: ll.read(table)),
        ("fit", labelled, [lab, *target, *folder], lambda: ll.fit(training, "cab")),
        ("predict", scans, [path, table, *out], lambda: model.predict(spectra)),
        ("update", len(later), [path, home / "later.csv", *folder], lambda: ll.update(model, later)),
        ("estimate", scans, [table, "--level", "leaf", *out], lambda: ll.estimate(spectra, "leaf")),
        ("suggest", scans, [table, *out], lambda: ll.suggest(spectra)),
        ("indices", scans, [table, *out], lambda: ll.indices(spectra)),
        ("pairs", labelled, [lab, *target, *folder], lambda: ll.pairs(training, "cab")),
    ]:
        row(job, f"{count:,} × 2,151", [job, *arguments], twin, 1 if job == "pairs" else repeats)
    design = ["simulate", "canopy", "--rows", scans, "-o", home / "out.parquet"]
    rows = ll.simulate("canopy", bands=[550]).samples.sample(scans, replace=True)
    row("simulate", f"{scans:,} × 2,101", design, lambda: ll.simulate(rows, "canopy"), repeats)


def on_demo(home):
    demo = home / "demo"
    print(f"{'demo':<45} {seconds(lambda: command('demo', '-o', demo, '--overwrite'), 2):8.2f} s")
    image, model, many = demo / "drone.tif", demo / "fit/model.leaflight", home / "many"
    for copy in range(13):
        shutil.copytree(demo / "scans", many / f"site{copy}")
    for folder, size in ((demo / "scans", "400 files"), (many, "5,200 files")):
        row("read", size, ["read", folder, "-o", home / "out.parquet"], lambda f=folder: ll.read(f), 1)
    arguments = ["map", image, "--model", model, "-o", home / "map.tif"]
    row(
        "map",
        "4,884 pixels × 421",
        arguments,
        lambda: ll.map(image, model, home / "map.tif", overwrite=True),
        2,
    )


def run():
    logging.getLogger("leaflight").setLevel(logging.ERROR)
    print(f"{'':<45} {'command':>10} {'Python':>10}")
    with tempfile.TemporaryDirectory() as name:
        on_demo(Path(name))
        on_tables(Path(name), 200, 100, 2)
        on_tables(Path(name), 20_000, 1000, 1)
